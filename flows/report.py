"""Tell Prefect, and whoever is to be notified, how a run is going and how it ended."""

import asyncio
import re
from collections.abc import AsyncIterator, Sized
from contextlib import asynccontextmanager, suppress
from decimal import Decimal

from prefect import State, task
from prefect.artifacts import acreate_markdown_artifact, acreate_progress_artifact, aupdate_progress_artifact
from prefect.blocks.abstract import NotificationBlock
from prefect.blocks.core import Block
from prefect.blocks.webhook import Webhook
from prefect.cache_policies import NO_CACHE
from prefect.logging import get_run_logger
from prefect.states import Completed, Failed

from nightdesk.desk import Desk
from nightdesk.errors import InputError
from nightdesk.pipelines.outcome import Outcome, tally
from nightdesk.text import usd

PROGRESS_SECONDS = 3
NEARLY_SPENT = Decimal("0.8")
MAX_LISTED = 200
Notifier = NotificationBlock | Webhook


async def load_notifier(name: str | None) -> Notifier | None:
    if name is None:
        return None
    try:
        block = await Block.aload(name)
    except ValueError as error:
        raise InputError(
            f"notify: no Prefect block {name}; give its type and name, as in slack-webhook/desk"
        ) from error
    if not isinstance(block, Notifier):
        raise InputError(f"notify: {name} is neither a notification block nor a webhook")
    return block


@asynccontextmanager
async def showing_progress(ended: Sized, total: int, of_what: str = "briefs") -> AsyncIterator[None]:
    """`ended` grows as the work goes on."""
    artifact = await acreate_progress_artifact(0, description=f"{total} {of_what}")

    async def update() -> None:
        with suppress(Exception):  # a server's hiccup must not stop the work
            await aupdate_progress_artifact(artifact, 100 * len(ended) / max(total, 1))

    async def keep_updating() -> None:
        while True:
            await asyncio.sleep(PROGRESS_SECONDS)
            await update()

    updating = asyncio.create_task(keep_updating())
    try:
        yield
    finally:
        updating.cancel()
    await update()


def state_of(outcomes: list[Outcome]) -> State[None]:
    if not all(outcome.path for outcome in outcomes):
        return Failed(message=tally(outcomes))
    degraded = any(outcome.status == "draft" or outcome.reason for outcome in outcomes)
    return Completed(name="Degraded" if degraded else "Completed", message=tally(outcomes))


def alerts_for(desk: Desk) -> list[str]:
    alerts = [f"The {it.name} account has failed. {it.failure}" for it in desk.connections if it.failure]
    alerts += [
        f"{it.model} can't be called today. {gate.shut_by}"
        for it, gate in desk.switchboard.gates.items()
        if gate.shut_by
    ]
    balances = desk.store.budget.balances()
    for name, balance in ("daily", balances.day), ("monthly", balances.month):
        if balance and balance.spent >= balance.cap * NEARLY_SPENT:
            alerts.append(f"The {name} budget is nearly spent: {usd(balance.spent)} of {usd(balance.cap)}.")
    return alerts


def inert(text: str) -> str:
    """In a code span, a topic or an error can't become a link or an image in Prefect's pages."""
    return f"`{re.sub(r'[`|]', ' ', ' '.join(text.split()))}`" if text else ""


@task(name="report", task_run_name="report", cache_policy=NO_CACHE, persist_result=False)
async def report(outcomes: list[Outcome], alerts: list[str], simulated: bool, notifier: Notifier | None) -> None:
    cost = sum(outcome.cost_usd for outcome in outcomes if not outcome.already_done)
    headline = f"{tally(outcomes)}, for {usd(cost)}" + (" (simulated)" if simulated else "")
    worst_first = sorted(outcomes, key=lambda outcome: (bool(outcome.path), outcome.status == "passed"))
    rows = [
        f"| {inert(it.brief_id)} | {it.status} | {it.level} | {usd(it.cost_usd)} | {inert(it.reason)} |"
        for it in worst_first[:MAX_LISTED]
    ]
    table = "\n".join(["| Brief | Status | Level | Cost | Reason |", "|---|---|---|---|---|", *rows])
    get_run_logger().info("\n".join([headline, *alerts]))
    await acreate_markdown_artifact("\n\n".join([f"# {headline}", *map(inert, alerts), table]), key="nightdesk-summary")
    try:
        async with asyncio.timeout(30):
            if isinstance(notifier, Webhook):
                message = {"text": "\n".join([f"Nightdesk: {headline}", *alerts]), "alerts": alerts}
                response = await notifier.call(message | {"briefs": [it.as_json() for it in worst_first[:MAX_LISTED]]})
                response.raise_for_status()
            elif notifier:
                await notifier.notify("\n".join([headline, *alerts]), "Nightdesk")
    except Exception as error:  # the pieces are made; its message might hold the secret address
        get_run_logger().warning("The notification was not sent: %s", type(error).__name__)
