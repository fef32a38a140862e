"""Makes the parts of a long piece, side by side where they don't depend on each other."""

import asyncio
from dataclasses import dataclass
from decimal import Decimal

from nightdesk.errors import MODELS_OWN_FAULTS, Failure
from nightdesk.flows.bench import Bench
from nightdesk.flows.refining import refine
from nightdesk.flows.report import inert, showing_progress
from nightdesk.guards.shift import Shift
from nightdesk.pipelines.dossier import Dossier
from nightdesk.pipelines.parts import MAX_PARTS, Part
from nightdesk.pipelines.spec import Spec


@dataclass(frozen=True)
class Lanes:
    """How many parts may be under way."""

    of_the_run: asyncio.Semaphore
    ample_cost: Decimal  # A part begins beside others only if the budget has this much for each, so that all can end.

    def affordable_with(self, money: Decimal) -> int:
        return max(1, int(money / self.ample_cost)) if self.ample_cost else MAX_PARTS


async def make_parts(bench: Bench, dossier: Dossier, shift: Shift, lanes: Lanes) -> None:
    """However it ends, short of a kill, what is done has become a round that can be delivered."""
    workshop, level = bench.workshop, shift.level
    running: dict[asyncio.Task[None], str] = {}
    stopped_by: BaseException | None = None
    spec = _spec(bench)
    try:
        async with showing_progress(workshop.done, len(spec.parts), f"parts of {inert(shift.brief_id)}"):
            while True:
                try:
                    workshop.strike(spec := _spec(bench))
                except Failure as bad_spec:
                    stopped_by = stopped_by or bad_spec
                shift.announce_parts(len(workshop.done), len(spec.parts))
                affordable = lanes.affordable_with(await shift.money_left())
                for part in [] if stopped_by else workshop.ready(spec, level):
                    if part.id not in running.values() and len(running) < affordable:
                        running[asyncio.create_task(_make(part, bench, dossier, shift, lanes))] = part.id
                if not running:
                    break
                # When one part is stopped the others go on, because their calls in flight are paid for.
                ended, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                for task in ended:
                    del running[task]
                    error = task.exception()
                    stopped_by = stopped_by or error
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
    workshop.gather(spec, level)
    if stopped_by:
        raise stopped_by


async def _make(part: Part, bench: Bench, dossier: Dossier, shift: Shift, lanes: Lanes) -> None:
    async with lanes.of_the_run:
        dossier = dossier.with_sources(bench.equipment.library.sources)
        rounds, dossier, pipeline = bench.workshop.begin(part, _spec(bench), dossier)
        try:
            await refine(rounds, dossier, bench.recipe.with_pipeline(pipeline), bench.equipment, shift.afresh(part.id))
        except Failure as failure:
            if failure.cause not in MODELS_OWN_FAULTS:
                raise
            bench.workshop.settle(part, shift.level, rounds, str(failure))
        else:
            bench.workshop.settle(part, shift.level, rounds)


def _spec(bench: Bench) -> Spec:
    if not (spec := bench.rounds.spec()):
        raise Failure("bad_spec", "spec.md was deleted while its parts were being made")
    return spec
