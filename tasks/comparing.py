"""A comparison's own steps, as Prefect tasks."""

from prefect import task
from prefect.cache_policies import NO_CACHE

from nightdesk.checks.browser import Browser
from nightdesk.checks.findings import Report
from nightdesk.comparing.comparison import Ruling
from nightdesk.comparing.judge import Hearing, ruling_on
from nightdesk.guards.shift import Shift
from nightdesk.pipelines.checking import run_checks
from nightdesk.pipelines.dossier import Dossier
from nightdesk.pipelines.environment import Equipment
from nightdesk.pipelines.recipe import Recipe
from nightdesk.snapshot import Snapshot
from nightdesk.tasks.guarded import log_step, named_by, step_task


@task(
    name="examine",
    task_run_name=named_by(lambda parameters: f"{parameters['trial_id']} · examine"),
    cache_policy=NO_CACHE,
    persist_result=False,
)
async def examine(trial_id: str, dossier: Dossier, recipe: Recipe, files: Snapshot, equipment: Equipment) -> Report:
    return await run_checks(recipe.pipeline, dossier, None, files, equipment)


@step_task("judge")
async def judge(hearing: Hearing, round_number: int, shift: Shift, browser: Browser) -> Ruling:
    async with shift.step("judge", round_number) as step:
        ruling = await shift.converse(step, ruling_on(hearing, browser))
    log_step(step, given=hearing, made=ruling)
    return ruling
