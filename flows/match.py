"""Works through a comparison brief by brief, so that whatever has been paid for when it stops is in whole pairs."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from nightdesk.briefs.brief import Brief
from nightdesk.comparing.comparison import Pair, Trial
from nightdesk.comparing.contest import Contest
from nightdesk.desk import Desk
from nightdesk.errors import Failure, InputError
from nightdesk.flows.dispatcher import LOOK_AGAIN_SECONDS, require_tools
from nightdesk.flows.making import Maker
from nightdesk.flows.referee import Referee
from nightdesk.flows.together import together


class Match:
    """Making one is the last chance to refuse the comparison. `desk` is for the contest's own settings."""

    def __init__(self, desk: Desk, contest: Contest, on_pair: Callable[[Pair], None] = lambda pair: None) -> None:
        self.contest, self.desk, self._on_pair = contest, desk, on_pair
        self.heard: list[Pair] = []  # the pairs that this run is done with, decided or not
        self.hindrances: dict[str, str] = {}  # why work was left for the next run, by trial or pair
        comparison, budget = contest.comparison, desk.store.budget
        budget.comparison_caps[comparison.id] = contest.budget
        spent = budget.balances(comparison.trial_id(comparison.recipes[0], comparison.briefs[0], 1)).comparison
        if not (spent and spent.spent):  # Once it has begun, the same command must always be able to carry on.
            contest.refuse_a_small_budget(desk.store.paces)
        self._makers = {
            recipe.name: Maker(desk.with_settings(order.settings), order)
            for recipe, order in zip(comparison.recipes, contest.orders, strict=True)
        }
        self._briefs = {brief.brief_id: brief for order in contest.orders for brief in order.briefs}
        self._referee, self._slots = Referee(desk, contest), asyncio.Semaphore(desk.concurrency)

    @property
    def pair_count(self) -> int:
        comparison = self.contest.comparison
        return len(comparison.briefs) * comparison.repeats * (len(comparison.recipes) - 1)

    async def prepare(self) -> None:
        pipelines = list(self.contest.pipelines.values())
        await require_tools(
            self.desk, pipelines + [it for order in self.contest.orders for it in order.pipelines.values()]
        )
        judge = self.desk.lineups[0].usual
        if any(pipeline.is_page for pipeline in pipelines) and not judge.connection.adapter.supports_tools:
            raise InputError(f"the judge, {judge.model}, has no tools to use a page with; name another with --judge")

    async def run(self) -> None:
        comparison = self.contest.comparison
        comparison.save(self.contest.workspace)
        waiting = deque((brief, repeat) for repeat in range(1, comparison.repeats + 1) for brief in comparison.briefs)

        async def work() -> None:
            while waiting:
                await self._bout(*waiting.popleft())

        await together(work() for _ in range(min(self.desk.concurrency, len(waiting))))

    async def _bout(self, brief: Brief, repeat: int) -> None:
        pairs = self.contest.comparison.pairs_on(self.contest.workspace, brief, repeat)
        await together(self._make(trial) for trial in [pairs[0].baseline, *(pair.challenger for pair in pairs)])
        await together(self._decide(pair) for pair in pairs)

    async def _make(self, trial: Trial) -> None:
        brief_id = trial.piece.brief_id
        async with self._noting_hindrance(brief_id), self._slots:
            if not trial.ended():
                await self._claim(brief_id)
                outcome = await self._makers[trial.recipe.name].make(self._briefs[brief_id])
                if not trial.ended():
                    self.hindrances[brief_id] = outcome.reason
            if (record := trial.ended()) and record.delivered and not trial.examination():
                await self._referee.examine(trial)

    async def _decide(self, pair: Pair) -> None:
        store, brief_id = self.desk.store, pair.place.brief_id
        if pair.result() is None and pair.baseline.examination() and pair.challenger.examination():
            await self._claim(brief_id)
            await together(self._hear(pair, first) for first in (True, False) if not pair.ruling(first))
            await store.clerk.do(store.leases.release, brief_id, finished=pair.result() is not None)
        self.heard.append(pair)
        self._on_pair(pair)

    async def _hear(self, pair: Pair, baseline_first: bool) -> None:
        async with self._noting_hindrance(pair.place.brief_id), self._slots:
            await self._referee.hear(pair, baseline_first)

    async def _claim(self, brief_id: str) -> None:
        """The same command may be running in another terminal, and then this one waits for its result."""
        store = self.desk.store
        while not await store.clerk.do(store.leases.claim, brief_id):
            await asyncio.sleep(LOOK_AGAIN_SECONDS)

    @asynccontextmanager
    async def _noting_hindrance(self, brief_id: str) -> AsyncIterator[None]:
        try:
            yield
        except (Failure, InputError) as problem:
            self.hindrances[brief_id] = str(problem)
