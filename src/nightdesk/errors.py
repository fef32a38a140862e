"""Everything that can go wrong, and the one owner of each failure."""

from enum import StrEnum
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict

if TYPE_CHECKING:
    from pydantic import ValidationError

# How a call ended without its usage, which decides what it is charged.
#   refused: it was never sent, or was answered with an error.
#   failed_midway: the provider reported an error after the reply had begun.
#   dropped: the connection broke, or the stream was damaged.
#   hung_up: we stopped listening.
CallEnding = Literal["refused", "failed_midway", "dropped", "hung_up"]


class InputError(Exception):
    """Bad input or settings. The message names the cause and, where it can, the fix."""


class Refusal(InputError):
    """Something that one brief names can't be used. The other briefs go on."""


class StorageError(Exception):
    """The workspace or the state database cannot be written. Ends the run, and is no brief's fault."""


class Owner(StrEnum):
    """Who acts on a failure. There is only ever one, so retries cannot multiply."""

    CALL = "call"  # backs off and sends again
    STEP = "step"  # runs the step again, reusing the replies already paid for
    LADDER = "ladder"  # goes down a level
    BRIEF = "brief"  # ends the brief
    NEXT_RUN = "next_run"  # carries the brief over as it stands
    RUN = "run"  # stops calling the provider


OWNERS = {
    "rate_limit": Owner.CALL,
    "overloaded": Owner.CALL,
    "server_error": Owner.CALL,
    "connection": Owner.CALL,
    "unfinished_stream": Owner.CALL,
    "call_timeout": Owner.CALL,
    "step_timeout": Owner.STEP,
    "browser_crash": Owner.STEP,
    "unusable_output": Owner.STEP,
    "retries_used_up": Owner.LADDER,
    "daily_quota": Owner.LADDER,
    "budget": Owner.LADDER,
    "cap_too_small": Owner.LADDER,
    "turn_limit": Owner.LADDER,
    "repeated_calls": Owner.LADDER,
    "deadline": Owner.LADDER,
    "cut_off": Owner.LADDER,
    "refusal": Owner.LADDER,
    "context_overflow": Owner.LADDER,
    "no_tools": Owner.LADDER,
    "part_failed": Owner.LADDER,
    "bad_request": Owner.BRIEF,
    "bad_spec": Owner.BRIEF,
    "broken_check": Owner.BRIEF,
    "no_sources": Owner.BRIEF,
    "no_progress": Owner.BRIEF,
    "lease_lost": Owner.BRIEF,
    "internal_error": Owner.BRIEF,
    "daily_budget": Owner.NEXT_RUN,
    "monthly_budget": Owner.NEXT_RUN,
    "comparison_budget": Owner.NEXT_RUN,
    "doubtful_charges": Owner.NEXT_RUN,
    "source_down": Owner.NEXT_RUN,
    "bad_key": Owner.RUN,
    "no_credit": Owner.RUN,
    "spend_cap": Owner.RUN,
    "unknown_model": Owner.RUN,
}

# These would happen again tomorrow, so they count towards parking a brief.
BRIEFS_OWN_FAULTS = {
    "budget",
    "turn_limit",
    "repeated_calls",
    "cut_off",
    "refusal",
    "context_overflow",
    "unusable_output",
    "no_sources",
    "internal_error",
    "part_failed",
}
# These end only the work that one model was given: a part of a long piece, or the cheap model's try at a fix.
MODELS_OWN_FAULTS = BRIEFS_OWN_FAULTS - {"budget", "internal_error"} | {"no_progress"}
# The model can't be had at present, whatever is asked of it.
MODEL_UNAVAILABLE = {"retries_used_up", "daily_quota"}
# These say nothing about the brief, so they may delay a piece and never settle its quality.
OUTSIDE_CAUSES = {
    *MODEL_UNAVAILABLE,
    *("deadline", "step_timeout", "browser_crash", "cap_too_small"),
    *(cause for cause, owner in OWNERS.items() if owner in (Owner.NEXT_RUN, Owner.RUN)),
}


class Failure(Exception):
    """A classified failure. `cause` is a key of `OWNERS`, and is what the ledger records."""

    def __init__(self, cause: str, detail: str, *, wait: float | None = None, ending: CallEnding = "refused") -> None:
        super().__init__(cause, detail)
        self.cause = cause
        self.owner = OWNERS[cause]
        self.detail = " ".join(detail.split())
        self.wait = wait  # seconds the provider asked for
        self.ending = ending

    def __str__(self) -> str:
        return f"{self.cause.replace('_', ' ')}: {self.detail}"


class Descent(NamedTuple):
    """The failure that took a brief down one level."""

    cause: str
    detail: str


class ErrorFields(TypedDict):
    error: str
    message: str


def error_fields(error: BaseException) -> ErrorFields:
    """The ledger's two columns for whatever ended a call, a tool or a step."""
    if isinstance(error, Failure):
        return {"error": error.cause, "message": error.detail[:500]}
    if isinstance(error, Exception):
        return {"error": "internal_error", "message": repr(error)[:500]}
    return {"error": "interrupted", "message": "stopped by a time limit or a signal"}


class ToolError(Exception):
    """Raised by a tool to tell the model what it got wrong."""


PLAINER = {"extra_forbidden": "unknown key", "missing": "is missing", "float_parsing": "must be a number, with no unit"}


def explain(error: "ValidationError") -> str:
    """A validation error on one line, for a person or a model."""
    problems = []
    for problem in error.errors():
        message = PLAINER.get(problem["type"], problem["msg"])
        where = ".".join(map(str, problem["loc"]))
        message = message.removeprefix("Value error, ")
        problems.append(f"{where}: {message}" if where else message)
    return "; ".join(problems)
