"""One brief's way through the pipeline, from its sources to a judged draft."""

from nightdesk.flows.bench import Bench
from nightdesk.flows.parts import Lanes, make_parts
from nightdesk.flows.refining import refine
from nightdesk.guards.shift import Shift
from nightdesk.pipelines.spec import TRANSLATION_SPEC, Spec
from nightdesk.tasks.steps import plan, read_sources


async def write(bench: Bench, shift: Shift, lanes: Lanes) -> None:
    """The pipeline at one level. A long piece is made part by part, and the whole is then refined like any draft."""
    rounds, recipe, equipment, workshop = bench.rounds, bench.recipe, bench.equipment, bench.workshop
    dossier = bench.dossier.with_sources(equipment.library.sources)
    if dossier.needs_sources:
        dossier = await read_sources(dossier, shift, equipment.library)
    if dossier.outset.work == "translate" and rounds.spec() is None:  # Its original is all the plan that it needs.
        rounds.note_spec(Spec.parse(TRANSLATION_SPEC, "the spec"))
    elif not shift.level.plain and rounds.spec() is None:
        rounds.note_spec(await plan(dossier, recipe, shift, equipment))

    def has_parts_to_make() -> bool:  # The spec's owner may add or strike one at any time.
        spec = rounds.spec()
        return bool(spec and not shift.level.plain and workshop.has_work(spec, shift.level))

    workshop.keep_for_next_edition()
    while True:
        if has_parts_to_make():
            await make_parts(bench, dossier, shift, lanes)
            dossier, shift = dossier.with_sources(equipment.library.sources), shift.afresh()
        workshop.require_every_part(shift.level)
        await refine(rounds, dossier.with_criteria(workshop.open_criteria), recipe, equipment, shift, has_parts_to_make)
        if not has_parts_to_make():
            return
