"""`nightdesk run`."""

import asyncio
import os
import signal
from collections.abc import Coroutine, Iterator
from pathlib import Path
from typing import Any, TypeVar

from nightdesk.cli.output import console, print_json, say, table
from nightdesk.cli.progress import Progress
from nightdesk.desk import Desk
from nightdesk.keys import Keys
from nightdesk.pipelines.forecast import shortfalls
from nightdesk.pipelines.order import Order
from nightdesk.pipelines.outcome import Outcome, tally
from nightdesk.pipelines.sheets import note_moves
from nightdesk.storage.store import Store
from nightdesk.text import shorten, usd

Result = TypeVar("Result")
MAX_ROWS, MAX_ITEMS = 60, 3


def run_and_show(order: Order, as_json: bool, desk: Desk | None = None) -> int:
    def finish(outcome: Outcome) -> None:
        progress.finish(outcome.brief_id)
        emit(outcome)

    def emit(outcome: Outcome) -> None:
        if as_json:
            print_json(outcome.as_json())

    progress, made = Progress(len(order.due)), []
    desk = desk or (Desk(order.settings) if order.due else None)
    for notice in order.notices():
        say(notice, stderr=True)
    for outcome in order.done:
        emit(outcome)
    if desk and order.due:
        from nightdesk.flows.server import prefect_server

        for warning in shortfalls(order.estimates(desk.lineups[0], desk.store.paces), order.settings):
            say(warning, stderr=True)
        desk.store.journal.observers.append(progress.observe)
        with prefect_server() as server:  # It starts up while the rest is imported, checked and downloaded.
            from nightdesk.flows.produce import run_order

            desk.connect()
            try:
                with progress.shown():
                    made = run_until_interrupted(run_order(desk, order, server, finish))
            except KeyboardInterrupt:
                say(progress.spending(), stderr=True)
                raise
    elif order.settings.auto_publish or order.moved:
        _catch_up(order, progress)
    for line in progress.published:
        say(line, stderr=as_json)
    outcomes = made + order.done
    if not as_json:
        _show(outcomes, progress.spending())
    return 0 if all(outcome.path for outcome in outcomes) else 1


def _catch_up(order: Order, progress: Progress) -> None:
    """What a run does even when there is nothing to make."""
    from nightdesk.publishing.automatic import publish_waiting

    with Store(order.settings) as store:
        store.journal.observers.append(progress.observe)
        note_moves(store, order.moved)
        for problem in publish_waiting(store, Keys()):
            say(problem, stderr=True)


def run_until_interrupted(work: Coroutine[Any, Any, Result]) -> Result:
    """A SIGTERM ends the work as a Ctrl-C does: calls in flight get their rows, and briefs are let go."""
    from prefect.exceptions import TerminationSignal

    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        return asyncio.run(work)
    except (asyncio.CancelledError, TerminationSignal):
        raise KeyboardInterrupt from None


def _show(outcomes: list[Outcome], spending: str) -> None:
    listed = [outcome for outcome in outcomes if not (outcome.already_done and outcome.path)] or outcomes
    listed.sort(key=lambda outcome: (bool(outcome.path), outcome.status == "passed"))
    rows = [(it.brief_id, _standing(it), it.level, usd(it.cost_usd)) for it in listed[:MAX_ROWS]]
    if rows:
        console().print(table(["Brief", "Status", "Level", "Cost"], rows))
    if len(listed) > MAX_ROWS:
        say(f"… and {len(listed) - MAX_ROWS:,} more.")
    # Below the table and unfolded, so that they can be read, clicked and copied in a narrow terminal.
    reasons = [f"{it.brief_id}: {it.reason}" for it in listed[:MAX_ROWS] if it.reason]
    reasons += [line for it in listed[:MAX_ROWS] if not it.already_done for line in _for_the_editor(it)]
    paths = [it.path.removeprefix(f"{Path.cwd()}{os.sep}") for it in listed[:MAX_ROWS] if it.path]
    for lines in filter(None, [reasons, paths]):
        say("\n".join(["", *lines]))
    earlier = len([outcome for outcome in outcomes if outcome.already_done])
    made = tally([outcome for outcome in outcomes if not outcome.already_done])
    say(f"\n{made}" + (f"; {earlier:,} finished earlier" if earlier else "") + f". {spending}")
    if any(outcome.status == "skipped" for outcome in outcomes):
        say("The next run tries the skipped again.")


def _for_the_editor(outcome: Outcome) -> Iterator[str]:
    if outcome.handover:
        yield f"{outcome.brief_id}: before it goes live, read {outcome.handover.removeprefix(f'{Path.cwd()}{os.sep}')}"
    lists = {
        "the original had these faults already, and they were left as they are": outcome.inherited,
        "no source was found for these, so check them": outcome.unsupported,
    }
    for heading, items in lists.items():
        if items:
            yield f"{outcome.brief_id}: {heading}:"
            yield from (f"  {shorten(item, 160)}" for item in items[:MAX_ITEMS])
        if len(items) > MAX_ITEMS:
            yield f"  and {len(items) - MAX_ITEMS} more, which the dashboard and --json list"


def _standing(outcome: Outcome) -> str:
    return f"draft ({outcome.draft_kind})" if outcome.draft_kind else outcome.status
