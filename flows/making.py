"""Makes one brief that this run holds: opens its edition, takes it down the ladder, and delivers what there is."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from decimal import Decimal
from operator import itemgetter

from prefect import State, task
from prefect.cache_policies import NO_CACHE
from prefect.logging import get_run_logger
from prefect.states import Completed, Failed

from nightdesk.briefs.brief import Brief
from nightdesk.desk import Desk
from nightdesk.errors import Failure, InputError, StorageError
from nightdesk.flows.bench import Bench, bench_for
from nightdesk.flows.parts import Lanes
from nightdesk.flows.piece import write
from nightdesk.guards.ladder import Ladder, Load
from nightdesk.guards.purse import Purse
from nightdesk.guards.recorder import Recorder
from nightdesk.pipelines.delivery import Ending, deliver
from nightdesk.pipelines.editions import open_edition
from nightdesk.pipelines.forecast import Forecast, Forecaster
from nightdesk.pipelines.order import Order
from nightdesk.pipelines.outcome import Outcome
from nightdesk.pipelines.recipe import Recipe
from nightdesk.pipelines.sheets import PresentBriefs
from nightdesk.pipelines.sizes import is_long, plain_input_bound, revision_size, whole_size
from nightdesk.pipelines.translations import WAITING, edition_to_translate
from nightdesk.publishing.automatic import publish_automatically
from nightdesk.storage.piece import Piece, Record
from nightdesk.tasks.guarded import named_by
from nightdesk.text import usd

AMPLE = Decimal("2.5")  # While others run beside a brief, this many times its likely cost is set aside for it.
AMPLE_FOR_A_PART = Decimal("1.5")


class Maker:
    def __init__(self, desk: Desk, order: Order) -> None:
        self._desk, self._store, self._settings, self._order = desk, desk.store, desk.settings, order
        self._recipes = {kind: Recipe(pipeline, desk.lineups[0]) for kind, pipeline in order.pipelines.items()}
        self._forecaster = Forecaster(desk.lineups[0], desk.store.paces, order.style, desk.settings.economy)
        self._present_briefs = PresentBriefs(desk.settings)
        self._part_lanes = asyncio.Semaphore(desk.concurrency)
        self._admitting = asyncio.Lock()  # When the day's money is short, it goes to the briefs that came first.

    async def make(self, brief: Brief) -> Outcome:
        piece, recipe = Piece(self._store.workspace, brief.brief_id), self._recipes[brief.kind]
        clerk = self._store.clerk
        try:
            if brief.translation_of and not await clerk.do(edition_to_translate, piece.workspace, brief.translation_of):
                await clerk.do(self._store.leases.release, brief.brief_id, finished=False)
                return Outcome(brief.brief_id, "skipped", "skip", WAITING, 0, None)
            record = await clerk.do(open_edition, piece, brief, self._settings, self._order.id)
            if record is None:
                return await clerk.do(self._made_by_another_run, piece)
            bench = await bench_for(piece, record, recipe, self._desk, self._order)
        except InputError as problem:
            await clerk.do(self._store.leases.release, brief.brief_id, finished=False)
            return Outcome.refused(brief, problem)

        recipe, rounds, equipment = bench.recipe, bench.rounds, bench.equipment
        budget = recipe.pipeline.budget_for(record.brief, self._settings)
        purse = await clerk.do(Purse, self._store, brief.brief_id, record.edition, budget)
        ladder, forecast = self._ladder(record, bench, purse), self._forecaster.of(record.brief, recipe.pipeline)
        lanes = Lanes(self._part_lanes, forecast.part * AMPLE_FOR_A_PART)

        async def work() -> None:
            await ladder.climb_down(lambda shift: write(bench, shift, lanes), save_descents)

        def save_descents() -> None:
            record.descents = ladder.descents
            piece.save(record)

        async def finish(failure: Failure | None, seconds: float) -> Outcome:
            unread = [source.address for source in equipment.library.sources if source.problem]
            ending = Ending(failure, ladder.descents, ladder.hindered, unread, ladder.tags, budget, seconds)
            return await clerk.do(deliver, self._store, piece, record, rounds, recipe.pipeline, ending, self._order.id)

        if obstacle := await self._admit(bench, forecast, purse):
            return await finish(obstacle, 0)  # There may be thousands like it, and a Prefect task is slow.
        outcome = await _as_a_task(brief.brief_id, work, finish)
        return await self._published(piece, outcome) if record.to_publish else outcome

    def _made_by_another_run(self, piece: Piece) -> Outcome:
        record = piece.record()
        assert record
        self._store.leases.release(piece.brief_id, finished=not record.is_queued)
        return Outcome.of(piece, record, already_done=record.order != self._order.id)

    def _ladder(self, record: Record, bench: Bench, purse: Purse) -> Ladder:
        rounds, dossier, recipe = bench.rounds, bench.dossier, bench.recipe
        brief, pipeline = record.brief, recipe.pipeline
        recorder = Recorder(
            self._store, brief_id=brief.brief_id, edition=record.edition, pipeline=brief.kind, recipe=recipe.hash
        )
        whole = whole_size(pipeline, dossier, None)
        is_edited = dossier.outset.work != "make" and pipeline.entry in rounds.base
        load = Load(
            size=revision_size(whole) if is_edited else whole,
            plain_input=plain_input_bound(recipe, dossier),
            role="builder",
            has_draft=lambda: bool(rounds.made or bench.workshop.done),
            has_parts=lambda: bool(bench.workshop.done),
        )
        lineups = [recipe.lineup, *self._desk.lineups[1:]]
        ladder = Ladder(pipeline.definition.ladder, lineups, load, self._desk.switchboard, purse, recorder)
        ladder.descents += record.descents
        return ladder

    async def _admit(self, bench: Bench, forecast: Forecast, purse: Purse) -> Failure | None:
        """Wait until the day's money can see the brief through. Returns what keeps it from starting, if anything."""
        if (closed := self._desk.closed()) and not bench.rounds.made:
            return closed
        needed = forecast.likely
        if bench.rounds.draft(bench.recipe.pipeline.definition.ladder[0]):
            needed = forecast.revision
        elif bench.workshop.done or is_long(bench.dossier.brief, bench.recipe.pipeline):
            needed = forecast.part  # It may take several days' money, and each part that is made is kept.
        if purse.batched:  # Its calls are under way, and hold money that others may be waiting for.
            return None
        try:
            async with self._admitting:
                await purse.admit(needed, needed * AMPLE)
        except Failure as shortage:
            return shortage
        return None

    async def _published(self, piece: Piece, outcome: Outcome) -> Outcome:
        if not self._settings.auto_publish:
            return outcome
        arguments = self._store, self._desk.keys, piece, self._present_briefs
        problem = await asyncio.to_thread(publish_automatically, *arguments)
        return replace(outcome, reason="; ".join(filter(None, [outcome.reason, problem])))


async def _as_a_task(
    brief_id: str, work: Callable[[], Awaitable[None]], finish: Callable[[Failure | None, float], Awaitable[Outcome]]
) -> Outcome:
    outcomes: list[Outcome] = []
    state = await _brief_task(brief_id, work, finish, outcomes.append, return_state=True)  # type: ignore[misc]
    if not outcomes:
        raise await state.aresult(raise_on_failure=False)
    return outcomes[0]


@task(name="brief", task_run_name=named_by(itemgetter("brief_id")), cache_policy=NO_CACHE, persist_result=False)
async def _brief_task(
    brief_id: str,
    work: Callable[[], Awaitable[None]],
    finish: Callable[[Failure | None, float], Awaitable[Outcome]],
    report: Callable[[Outcome], None],
) -> State[None]:
    """Groups a brief's steps in Prefect, and ends in a state that is named after its status.

    A failed state can carry no result, so the outcome is handed to `report`.
    """
    started, failure = time.monotonic(), None
    try:
        await work()
    except Failure as final:
        failure = final
    except StorageError:
        raise
    except Exception as error:  # A fault in Nightdesk costs one brief, and not the night.
        get_run_logger().exception("Unexpected error")
        failure = Failure("internal_error", repr(error))
    report(outcome := await finish(failure, time.monotonic() - started))
    get_run_logger().info(
        "%s at level %s, for %s. %s", outcome.status, outcome.level, usd(outcome.cost_usd), outcome.path or ""
    )
    state = Completed if outcome.path else Failed
    return state(name=outcome.status.title(), message=outcome.reason or None)
