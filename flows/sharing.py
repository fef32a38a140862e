"""Share a batch among the work pool's workers.

Every run goes through the whole batch, each from a different point, and leases keep them from one another's
briefs. So a run that dies or never starts needs no handling: the others come to its briefs in the end.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from prefect import get_client
from prefect.deployments import arun_deployment
from prefect.states import Cancelled, Cancelling
from pydantic import BaseModel

from nightdesk.briefs.brief import Brief
from nightdesk.briefs.style import StyleGuide
from nightdesk.desk import Desk
from nightdesk.errors import InputError, Refusal
from nightdesk.pipelines.order import Order
from nightdesk.research.local import read_for_workers
from nightdesk.research.source import Source
from nightdesk.settings import Settings
from nightdesk.storage.materials import Materials
from nightdesk.storage.piece import Piece
from nightdesk.storage.workspace import FORMAT, Workspace

DEPLOYMENT = "produce-share/pool"
# These describe a machine. All other settings come from the run that shares, so that every worker has the same caps.
PER_MACHINE = {"workspace", "state_url", "browser", "browser_sandbox", "concurrency"}
PER_MACHINE |= {"briefs", "style_guide", "pipelines"}


class SharedOrder(BaseModel):
    format: int = FORMAT
    settings: dict[str, Any]
    style: StyleGuide
    briefs: list[Brief]
    local_sources: dict[str, Source]
    materials: dict[str, Materials] = {}


@asynccontextmanager
async def sharing(desk: Desk, order: Order, workers: int) -> AsyncIterator[None]:
    shares = min(workers, len(order.due))
    if shares < 2:
        yield
        return
    if not desk.settings.shares_state:
        raise InputError("workers above 1 needs a PostgreSQL state_url, or each worker would have a budget of its own")
    shared = SharedOrder(
        settings=desk.settings.model_dump(mode="json", exclude=PER_MACHINE),
        style=order.style,
        briefs=order.due,
        materials=await asyncio.to_thread(_materials, desk, order),
        local_sources=await read_for_workers(order.due),
    )
    desk.store.workspace.write(f"orders/{order.id}.json", desk.keys.scrub(shared.model_dump_json()))
    helpers = [
        await arun_deployment(
            DEPLOYMENT, parameters={"order_id": order.id, "share": share, "shares": shares}, timeout=0
        )
        for share in range(2, shares + 1)
    ]
    try:
        yield
    except BaseException:  # Cancelling this run must stop all of the batch's spending.
        with suppress(Exception):
            async with asyncio.timeout(10), get_client() as client:
                for helper in helpers:
                    state = (await client.read_flow_run(helper.id)).state
                    if state and not state.is_final():
                        await client.set_flow_run_state(
                            helper.id, Cancelled() if state.is_scheduled() else Cancelling()
                        )
        raise


def _materials(desk: Desk, order: Order) -> dict[str, Materials]:
    """Other machines lack the user's folders, so the files go into the workspace now."""
    shared = {}
    for brief in order.due:
        if not brief.translation_of:
            piece = Piece(desk.store.workspace, brief.brief_id)
            with suppress(Refusal):  # An edition that has begun has its materials already.
                gathered = order.stockroom.gathered(piece, order.record_for(brief))
                piece.keep(gathered.contents)
                shared[brief.brief_id] = gathered.materials
    return shared


def shared_order(own: Settings, order_id: str, share: int, shares: int) -> Order:
    stored = Workspace(own.workspace).read(f"orders/{order_id}.json") if order_id.isalnum() else None
    if stored is None:
        raise InputError(f"this worker's workspace, {own.workspace}, is not that of the run that shared the batch")
    shared = SharedOrder.model_validate_json(stored)
    settings = Settings(**shared.settings, **own.model_dump(include=PER_MACHINE))
    start = len(shared.briefs) * (share - 1) // shares
    briefs = shared.briefs[start:] + shared.briefs[:start]
    order = Order(settings, briefs, style=shared.style, order_id=order_id, materials=shared.materials)
    # A translation needs the user's site, which only the run that shared the batch is sure to have.
    order.due = [brief for brief in order.due if not brief.translation_of]
    order.local_sources = shared.local_sources
    return order
