"""What every step has in common as a Prefect task: its name, its one retry, and its log."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.context import TaskRunContext
from prefect.logging import get_run_logger
from prefect.transactions import CommitMode, atransaction

from nightdesk.errors import Failure, Owner
from nightdesk.guards.step import Step
from nightdesk.tasks.logs import own_logs, without_keys
from nightdesk.text import usd

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
StepFunction = Callable[Parameters, Awaitable[Result]]
MAX_LOGGED_CHARS = 4000
SHOWN_ON_FAILURE = ("dossier", "files", "critique")  # the parameters that say what a step was working on


def step_task(name: str) -> Callable[[StepFunction[Parameters, Result]], StepFunction[Parameters, Result]]:
    """Makes each call a task run. It is for a function with a `shift` parameter, and perhaps a `round_number`.

    It has no Prefect timeout, because the shift's own follows the work's size and what is left of the deadline.
    Nothing is cached, because Prefect's cache would not survive a kill as the workspace does.
    """

    def run_name(parameters: dict[str, Any]) -> str:
        step = f"{name} {parameters['round_number']}" if "round_number" in parameters else name
        shift = parameters["shift"]
        return " · ".join(filter(None, [shift.brief_id, shift.part, step, shift.level.name]))

    def decorate(function: StepFunction[Parameters, Result]) -> StepFunction[Parameters, Result]:
        task: StepFunction[Parameters, Result] = Task(
            _logging_failures(function),
            name=name,
            task_run_name=named_by(run_name),
            retries=1,
            retry_condition_fn=_is_owned_by_the_step,
            cache_policy=NO_CACHE,
            persist_result=False,
        )

        @wraps(function)
        async def run(*arguments: Parameters.args, **named: Parameters.kwargs) -> Result:
            with own_logs():
                async with _failing_alone():
                    return await task(*arguments, **named)

        return run

    return decorate


def named_by(name: Callable[[dict[str, Any]], str]) -> Any:
    """Names a task's runs from their parameters. A format string would trip over braces in a brief's id."""
    return lambda parameters: name(parameters)


def log_step(step: Step, given: object, made: object) -> None:
    """Prefect's pages show neither a task's arguments nor its result, so both are put in its log."""
    get_run_logger().info("\n".join([*_cost(step), f"Given: {_excerpt(given)}", f"Result: {_excerpt(made)}"]))


def _cost(step: Step) -> list[str]:
    """A line for the log, if the step has asked a model."""
    if not step.turns:
        return []
    turns = "1 turn" if step.turns == 1 else f"{step.turns} turns"
    return [f"Cost: {usd(step.cost_usd)} for {turns} of {step.tags['model']}, effort {step.choice.effort}"]


def _excerpt(value: object) -> str:
    text = without_keys(str(value)).strip()  # This comes first, because half a key would not be recognised.
    return text if len(text) <= MAX_LOGGED_CHARS else f"{text[:MAX_LOGGED_CHARS]}…"


def _logging_failures(function: StepFunction[Parameters, Result]) -> StepFunction[Parameters, Result]:
    @wraps(function)
    async def attempt(*arguments: Parameters.args, **named: Parameters.kwargs) -> Result:
        try:
            return await function(*arguments, **named)
        except Exception as error:
            # Prefect copies these into the task's state, which no log filter sees.
            error.args = tuple(without_keys(it) if isinstance(it, str) else it for it in error.args)
            _log_failure(error)
            raise

    return attempt


def _log_failure(error: Exception) -> None:
    context = TaskRunContext.get()
    assert context
    given = [f"Given: {_excerpt(value)}" for name in SHOWN_ON_FAILURE if (value := context.parameters.get(name))]
    step = context.parameters["shift"].latest_step
    get_run_logger().warning("\n".join([*(_cost(step) if step else []), *given, f"Stopped: {_excerpt(error)}"]))


@asynccontextmanager
async def _failing_alone() -> AsyncIterator[None]:
    """When a task fails, even once, Prefect marks the task around it and all its other steps "RolledBack".

    Their work is kept, so that would be untrue. A rollback goes no further than a transaction that is committed.
    """
    async with atransaction(commit_mode=CommitMode.EAGER) as transaction:
        await transaction.commit()
        yield


def _is_owned_by_the_step(task: Any, run: Any, state: Any) -> bool:
    return isinstance(state.data, Failure) and state.data.owner is Owner.STEP
