"""Works through an order, several briefs at a time, leaving alone those that another run holds."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence

from prefect.logging import get_run_logger

from nightdesk.briefs.brief import Brief
from nightdesk.checks.linter import require
from nightdesk.desk import Desk
from nightdesk.errors import Failure, InputError
from nightdesk.flows.making import Maker
from nightdesk.flows.together import together
from nightdesk.pipelines.order import Order
from nightdesk.pipelines.outcome import Outcome
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.pipelines.sheets import note_moves
from nightdesk.providers.rate_limits import MOST_BRIEFS
from nightdesk.publishing.automatic import publish_waiting
from nightdesk.publishing.publish import target_of

LOOK_AGAIN_SECONDS = 0.5


async def require_tools(desk: Desk, pipelines: Sequence[Pipeline]) -> None:
    """Raises `InputError` if the browser or a linter that they need is missing."""
    if any(pipeline.is_page for pipeline in pipelines):
        await desk.browser.start()
    for pipeline in pipelines:
        for linter in pipeline.definition.linters:
            try:
                await asyncio.to_thread(require, linter, pipeline.entry)
            except Failure as failure:
                raise InputError(f"pipeline {pipeline.kind}: {failure.detail}") from None


class Dispatcher:
    def __init__(self, desk: Desk, order: Order, on_outcome: Callable[[Outcome], None] | None = None) -> None:
        self.outcomes: list[Outcome] = []
        self._desk, self._order, self._on_outcome = desk, order, on_outcome
        self._maker = Maker(desk, order)
        self._waiting = deque(order.due)
        self._put_off: deque[Brief] = deque()  # held by another run, or waiting for their originals
        self._pages_under_way = 0
        self._unended = {brief.brief_id for brief in order.due}

    async def prepare(self) -> None:
        """The last of what must be found out before any money is spent."""
        if self._desk.settings.auto_publish:
            target_of(self._desk.settings, self._desk.keys)
        await require_tools(self._desk, list(self._order.pipelines.values()))

    async def run(self) -> None:
        await asyncio.to_thread(note_moves, self._desk.store, self._order.moved)
        for problem in await asyncio.to_thread(publish_waiting, self._desk.store, self._desk.keys):
            get_run_logger().warning(problem)
        lanes = min(max(self._desk.concurrency, MOST_BRIEFS), len(self._waiting))
        await together(map(self._work, range(lanes)))

    async def _work(self, lane: int) -> None:
        store = self._desk.store
        while self._waiting or self._put_off:
            if not self._has_room(lane, (self._waiting or self._put_off)[0]):
                await asyncio.sleep(LOOK_AGAIN_SECONDS)
                continue
            first_look = bool(self._waiting)
            brief = (self._waiting or self._put_off).popleft()
            if brief.translation_of in self._unended:
                outcome = None
                self._put_off.append(brief)
            elif outcome := await self._take(brief):
                self._unended.discard(brief.brief_id)
                self.outcomes.append(outcome)
                if self._on_outcome:
                    self._on_outcome(outcome)
            else:  # It is reported when the other run finishes it, or taken over if that run dies.
                self._put_off.append(brief)
                if first_look:
                    store.journal.announce(store.event("held_elsewhere", brief_id=brief.brief_id))
            await asyncio.sleep(0 if outcome or self._waiting else LOOK_AGAIN_SECONDS)

    def _has_room(self, lane: int, brief: Brief) -> bool:
        """A page's checks are limited by this machine, however much room the provider has."""
        is_a_page_too_many = self._is_page(brief) and self._pages_under_way >= self._desk.concurrency
        return lane < self._desk.room_for_briefs() and not is_a_page_too_many

    def _is_page(self, brief: Brief) -> bool:
        return self._order.pipelines[brief.kind].is_page

    async def _take(self, brief: Brief) -> Outcome | None:
        """None if another run holds the brief."""
        store = self._desk.store
        self._pages_under_way += self._is_page(brief)
        try:
            is_ours = await store.clerk.do(store.leases.claim, brief.brief_id)
            return await self._maker.make(brief) if is_ours else None
        except Failure as failure:
            if failure.cause != "lease_lost":
                raise
            return None
        finally:
            self._pages_under_way -= self._is_page(brief)
