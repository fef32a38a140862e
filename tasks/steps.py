"""The pipeline's steps. Each is a Prefect task that takes values and returns one, and stores nothing itself.

The values are plain classes. Prefect looks inside a dataclass or a list, which is slow and links the wrong tasks.
"""

from functools import partial

from nightdesk.checks.findings import Report
from nightdesk.choices import Role, Saving
from nightdesk.guards.shift import Shift
from nightdesk.pipelines.checking import run_checks
from nightdesk.pipelines.common_start import from_common_start
from nightdesk.pipelines.critique import Critique, Judgement
from nightdesk.pipelines.dossier import Dossier
from nightdesk.pipelines.environment import Environment, Equipment
from nightdesk.pipelines.library import Library
from nightdesk.pipelines.recipe import Recipe
from nightdesk.pipelines.revisiting import Judged
from nightdesk.pipelines.roles import building, judging, planning, replying, rescripting
from nightdesk.pipelines.spec import Spec
from nightdesk.snapshot import Snapshot
from nightdesk.tasks.guarded import log_step, step_task

BUILDING_TIME = 0.75  # A build may use this share of the time left. The rest is for checking and judging.


@step_task("read_sources")
async def read_sources(dossier: Dossier, shift: Shift, library: Library) -> Dossier:
    async with shift.step("read_sources") as step:
        await library.read_all(dossier.brief)
    read = dossier.with_sources(library.sources)
    log_step(step, given=", ".join(dossier.brief.sources), made=read)
    return read


@step_task("plan")
async def plan(dossier: Dossier, recipe: Recipe, shift: Shift, equipment: Equipment) -> Spec:
    async with shift.step("plan", role="planner") as step:
        environment = Environment(recipe.pipeline, dossier.outset.original, equipment, partial(shift.buy, step))
        conversation = planning(dossier, recipe, shift.level, environment)
        conversation = from_common_start(conversation, "planner", dossier, recipe, shift.level, environment)
        spec = await shift.converse(step, conversation)
    log_step(step, given=dossier, made=spec)
    return spec


@step_task("rescript")
async def rescript(
    dossier: Dossier, recipe: Recipe, spec: Spec, files: Snapshot, report: Report, round_number: int, shift: Shift
) -> Spec:
    async with shift.step("rescript", round_number, "planner") as step:
        better = await shift.converse(step, rescripting(dossier, recipe, spec, files, report, shift.level))
    log_step(step, given=report, made=better)
    return better


@step_task("build")
async def build(
    dossier: Dossier,
    recipe: Recipe,
    spec: Spec | None,
    files: Snapshot,
    critique: Critique | None,
    round_number: int,
    shift: Shift,
    equipment: Equipment,
    saving: Saving | None = None,
) -> Snapshot:
    role: Role = "fixer" if critique or (dossier.note and recipe.pipeline.entry in files) else "builder"
    async with shift.step("build", round_number, role, BUILDING_TIME, saving) as step:
        if shift.level.plain:
            conversation = replying(dossier, recipe, spec, shift.level, files)
        else:
            look = partial(run_checks, recipe.pipeline, dossier, spec, equipment=equipment, explores=False)
            environment = Environment(recipe.pipeline, files, equipment, partial(shift.buy, step), look)
            conversation = building(dossier, recipe, spec, critique, shift.level, environment)
            conversation = from_common_start(conversation, role, dossier, recipe, shift.level, environment)
        built = await shift.converse(step, conversation)
    log_step(step, given=critique or dossier.note or spec or dossier, made=built)
    return built


@step_task("check")
async def check(
    dossier: Dossier,
    recipe: Recipe,
    spec: Spec | None,
    files: Snapshot,
    round_number: int,
    shift: Shift,
    equipment: Equipment,
) -> Report:
    async with shift.step("check", round_number) as step:
        report = await run_checks(recipe.pipeline, dossier, spec, files, equipment)
        step.failed = sorted({finding.check for finding in report.findings})
    log_step(step, given=files, made=report)
    return report


@step_task("evaluate")
async def evaluate(
    dossier: Dossier,
    recipe: Recipe,
    spec: Spec,
    files: Snapshot,
    report: Report,
    round_number: int,
    shift: Shift,
    equipment: Equipment,
    earlier: Judged | None = None,
) -> Judgement:
    async with shift.step("evaluate", round_number, "evaluator") as step:
        environment = Environment(recipe.pipeline, files, equipment, partial(shift.buy, step))
        conversation = judging(dossier, recipe, spec, report, shift.level, environment, earlier)
        conversation = from_common_start(conversation, "evaluator", dossier, recipe, shift.level, environment)
        judgement = await shift.converse(step, conversation)
        step.failed = [verdict.criterion for verdict in judgement.failed]
        step.failed += [f"{criterion} (unproven)" for criterion in judgement.unproven]
    log_step(step, given=files, made=judgement)
    return judgement
