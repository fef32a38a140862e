"""The `produce` flow: one run for one order of briefs."""

import asyncio
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from prefect import State, flow
from prefect.context import FlowRunContext
from prefect.logging import get_run_logger
from prefect.utilities.annotations import opaque

from nightdesk.catalog import ProviderName
from nightdesk.desk import Desk
from nightdesk.flows.deployed import deployment_keys, deployment_settings
from nightdesk.flows.dispatcher import Dispatcher
from nightdesk.flows.report import alerts_for, load_notifier, report, showing_progress, state_of
from nightdesk.flows.server import Server, history_recorded, ready
from nightdesk.flows.sharing import shared_order, sharing
from nightdesk.pipelines.forecast import shortfalls
from nightdesk.pipelines.order import Order
from nightdesk.pipelines.outcome import Outcome
from nightdesk.tasks.logs import own_logs
from nightdesk.text import shorten


@dataclass(frozen=True)
class _InHand:
    """What a command has prepared before it starts the flow."""

    desk: Desk
    order: Order
    dispatcher: Dispatcher


# It is no parameter of the flow, because Prefect stores those in plain text and this holds the keys.
_in_hand: ContextVar[_InHand | None] = ContextVar("in_hand", default=None)


def _run_name() -> str:
    from prefect.runtime import flow_run

    if in_hand := _in_hand.get():
        return f"{len(in_hand.order.due)} due · {in_hand.desk.store.run_id}"
    given = flow_run.parameters
    subject = given.get("topic") or Path(given.get("briefs") or "backlog").name
    return f"{shorten(subject, 50)} · {flow_run.scheduled_start_time:%Y-%m-%d %H:%M} UTC"


@flow(name="produce", flow_run_name=_run_name, persist_result=False)
async def produce(
    topic: str | None = None,
    briefs: str | None = None,
    kind: str | None = None,
    limit: int | None = None,
    budget: float | None = None,
    provider: ProviderName | None = None,
    economy: bool | None = None,
    due: str | None = None,
    workers: int = 1,
) -> State[None]:
    """Turn briefs into checked articles and pages.

    Args:
        topic: Make one piece on this topic.
        briefs: A file or folder of briefs, relative to the project. With no topic either, the project's backlog.
        kind: The topic's pipeline: article, page, or one of your own.
        limit: Make only the next so many briefs that are due.
        budget: The most that one brief may cost, in US dollars.
        provider: Whose models to use.
        economy: Take hours instead of minutes, at half the price.
        due: In economy mode, when the pieces must be ready: 07:30, 12h, or a date and time.
        workers: Share the batch among this many runs on the work pool.
    """
    if in_hand := _in_hand.get():
        return await _work_through(in_hand.desk, in_hand.order, in_hand.dispatcher)
    settings = deployment_settings(budget=budget, provider=provider, economy=economy, due=due)
    order = Order.read(settings, [Path(briefs)] if briefs else [], topic or None, kind, limit, once=_schedule_slot())
    async with Desk(settings, await deployment_keys()) as desk:
        dispatcher = _dispatcher(desk, order)
        await dispatcher.prepare()
        async with sharing(desk, order, workers):
            return await _work_through(desk, order, dispatcher)


@flow(name="produce-share", flow_run_name="share {share} of {shares}", persist_result=False)
async def produce_share(order_id: str, share: int, shares: int) -> State[None]:
    """Work on a batch that another run has shared out. Started by `produce`.

    Args:
        order_id: The batch, as stored in the workspace.
        share: Which part of it to begin with.
        shares: How many runs are working on it.
    """
    order = shared_order(deployment_settings(), order_id, share, shares)
    async with Desk(order.settings, await deployment_keys()) as desk:
        dispatcher = _dispatcher(desk, order)
        await dispatcher.prepare()
        return await _work_through(desk, order, dispatcher, notify=False)


def _dispatcher(desk: Desk, order: Order, on_outcome: Callable[[Outcome], None] | None = None) -> Dispatcher:
    def brief_ended(outcome: Outcome) -> None:
        _forget_unused_results()
        if on_outcome:
            on_outcome(outcome)

    return Dispatcher(desk, order, brief_ended)


def _forget_unused_results() -> None:
    """To draw its lines, Prefect keeps a state for every result until the run ends, even once the result is gone."""
    context = FlowRunContext.get()
    assert context
    for key, (_state, _run_type, weak_reference) in list(context.run_results.items()):
        if weak_reference and weak_reference() is None:
            del context.run_results[key]
    context.task_run_assets.clear()  # No step has assets, yet each leaves an empty set here.


async def _work_through(desk: Desk, order: Order, dispatcher: Dispatcher, notify: bool = True) -> State[None]:
    notifier = await load_notifier(desk.settings.notify if notify else None)
    for notice in order.notices():
        get_run_logger().info(notice)
    for warning in shortfalls(order.estimates(desk.lineups[0], desk.store.paces), desk.settings):
        get_run_logger().warning(warning)
    with own_logs(desk.keys):
        async with showing_progress(dispatcher.outcomes, len(order.due)):
            await dispatcher.run()
        await report(opaque(dispatcher.outcomes), alerts_for(desk), desk.simulated, notifier)  # type: ignore[call-overload]
    return state_of(dispatcher.outcomes)


def _schedule_slot() -> str | None:
    """The same for two runs that one tick of a schedule has started."""
    run = (context := FlowRunContext.get()) and context.flow_run
    return f"{run.deployment_id} {run.expected_start_time}" if run and run.deployment_id else None


async def run_order(
    desk: Desk, order: Order, server: Server | None = None, on_outcome: Callable[[Outcome], None] | None = None
) -> list[Outcome]:
    """Run an order that is already in hand as a `produce` flow run."""
    dispatcher = _dispatcher(desk, order, on_outcome)
    async with desk:
        await dispatcher.prepare()
        await ready(server)
        token = _in_hand.set(_InHand(desk, order, dispatcher))
        try:
            state = await produce(return_state=True)
        finally:
            _in_hand.reset(token)
    finished = len(dispatcher.outcomes) == len(order.due)
    await history_recorded(state.state_details.flow_run_id, own_server=bool(server) and finished)
    if not finished:
        await state.aresult()  # raises what stopped it
        raise asyncio.CancelledError
    return dispatcher.outcomes
