"""The loop that makes a piece, or one part of it: build, check and judge, until it passes or its rounds are used up."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from nightdesk.choices import Saving
from nightdesk.errors import MODEL_UNAVAILABLE, MODELS_OWN_FAULTS, Failure
from nightdesk.guards.shift import Shift
from nightdesk.pipelines.critique import UNCHANGED
from nightdesk.pipelines.dossier import Dossier
from nightdesk.pipelines.environment import Equipment
from nightdesk.pipelines.mends import mended
from nightdesk.pipelines.recipe import Recipe
from nightdesk.pipelines.rounds import Rounds
from nightdesk.pipelines.spec import Spec
from nightdesk.snapshot import Snapshot
from nightdesk.storage.piece import Round
from nightdesk.tasks.steps import build, check, evaluate, rescript


async def refine(
    rounds: Rounds,
    dossier: Dossier,
    recipe: Recipe,
    equipment: Equipment,
    shift: Shift,
    is_overtaken: Callable[[], bool] = lambda: False,
) -> None:
    """Each result is stored as it comes, and what is stored is not made again."""
    level, library = shift.level, equipment.library
    while not is_overtaken():
        spec = rounds.spec()
        spec_digest = spec.digest if spec else ""
        draft = rounds.draft(level)
        match rounds.next_step(level, spec_digest):
            case "build" if not draft and dossier.asks_for_no_change(spec):
                rounds.add(rounds.base, level, spec_digest)
            case "evaluate" if draft and dossier.asks_for_no_change(spec) and rounds.files(draft) == rounds.base:
                rounds.note_judgement(draft, UNCHANGED, level)
            case "build":
                if draft and spec and await _got_better_scenarios(rounds, draft, dossier, recipe, spec, shift):
                    continue
                critique = rounds.critique(level, spec_digest)
                files = rounds.files(draft) if critique else rounds.base
                building = partial(build, dossier, recipe, spec, files, critique, rounds.next_number, shift, equipment)
                saving = critique and rounds.may_be_mended_cheaply(critique) and _saving(dossier, recipe, shift)
                cheap_fix = await _unless_it_fails(building(saving)) if saving else None
                files, mends = await asyncio.to_thread(mended, cheap_fix or await building(), dossier, recipe.pipeline)
                rounds.add(files, level, spec_digest, mends, cheaply=cheap_fix is not None)
                dossier = dossier.with_sources(library.sources)  # The builder may have fetched more.
            case "check" if draft:
                report = await check(dossier, recipe, spec, rounds.files(draft), draft.number, shift, equipment)
                rounds.note_report(draft, report)
            case "evaluate" if draft and spec:  # This comes only once the machine checks pass.
                files, report = rounds.files(draft), rounds.report(draft)
                judgement = await evaluate(
                    dossier, recipe, spec, files, report, draft.number, shift, equipment, rounds.judged_before(draft)
                )
                rounds.note_judgement(draft, judgement, level)
            case _:
                return


def _saving(dossier: Dossier, recipe: Recipe, shift: Shift) -> Saving | None:
    """How to make the first try at a new piece's fix, which the checks and the full evaluator then verify.

    Prose stays with the model that wrote it. With sources it keeps its effort too, because the cache depends on that.
    """
    if dossier.outset.work != "make" or dossier.note or shift.level.short or not shift.may_fix_cheaply:
        return None
    if recipe.pipeline.is_page:
        return "cheap model"
    return None if dossier.sources else "least effort"


async def _unless_it_fails(cheap_fix: Awaitable[Snapshot]) -> Snapshot | None:
    """Trouble with a cheap fix is no reason to step down: the usual one is made instead."""
    try:
        return await cheap_fix
    except Failure as failure:
        if failure.cause not in MODELS_OWN_FAULTS | MODEL_UNAVAILABLE:
            raise
        return None


async def _got_better_scenarios(
    rounds: Rounds, draft: Round, dossier: Dossier, recipe: Recipe, spec: Spec, shift: Shift
) -> bool:
    """The builder can't edit a scenario, so one that proves nothing goes back to the planner, once.

    If the planner changes it, the same files are checked again. In a revision the spec may be its owner's, and stays.
    """
    if shift.level.plain or dossier.note or draft.spec != spec.digest or not rounds.has_empty_scenarios(draft):
        return False
    files = rounds.files(draft)
    better = await rescript(dossier, recipe, spec, files, rounds.report(draft), draft.number, shift)
    if better.digest == spec.digest:
        return False
    rounds.note_spec(better)
    rounds.add(files, shift.level, better.digest)
    return True
