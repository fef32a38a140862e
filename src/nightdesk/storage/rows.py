"""The ledger's rows. Each class is one table, and its fields are the columns that docs/ledger.md describes."""

import uuid
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from types import NoneType, UnionType
from typing import Any, ClassVar, Self, TypedDict, get_args, get_origin, get_type_hints

from nightdesk.storage.events import Event, new_event, timestamp


class Tags(TypedDict):
    """Whose row it is."""

    run_id: str
    brief_id: str
    edition: int
    pipeline: str
    recipe: str
    comparison: str | None
    level: str
    provider: str
    model: str


class StepTags(Tags):
    part: str | None
    step: str
    round: int
    role: str


@dataclass(frozen=True, kw_only=True)
class Row:
    kind: ClassVar[str]  # its `event` in the logs; the table's name is the plural

    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    ts: datetime = field(default_factory=lambda: datetime.now(UTC))
    run_id: str
    brief_id: str
    edition: int
    pipeline: str | None = None
    recipe: str | None = None
    comparison: str | None = None
    level: str | None = None
    provider: str | None = None
    model: str | None = None
    latency_s: float | None = None

    def as_event(self) -> Event:
        return new_event(self.kind, **vars(self) | {"ts": timestamp(self.ts)})

    @classmethod
    def from_event(cls, event: Event) -> Self:
        """A column that the release which wrote the event lacked gets its default."""
        known: dict[str, Any] = {column.name: event[column.name] for column in fields(cls) if column.name in event}
        known["ts"] = datetime.fromisoformat(event["ts"])
        return cls(**known)

    @classmethod
    def columns(cls) -> dict[str, type]:
        hints = get_type_hints(cls)
        return {column.name: _plain_type(hints[column.name]) for column in fields(cls)}


@dataclass(frozen=True, kw_only=True)
class _InStep(Row):
    part: str | None = None
    round: int | None = None
    step: str | None = None
    role: str | None = None
    error: str | None = None
    message: str | None = None


@dataclass(frozen=True, kw_only=True)
class CallRow(_InStep):
    kind = "call"

    turn: int | None = None
    attempt: int = 1
    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    thinking_tokens: int = 0
    cost_usd: float = 0
    at_most_usd: float | None = None
    cache_saving_usd: float = 0
    estimated: bool = False
    batch: bool = False
    stop: str | None = None


@dataclass(frozen=True, kw_only=True)
class ToolRow(_InStep):
    kind = "tool"

    turn: int
    tool: str


@dataclass(frozen=True, kw_only=True)
class StepRow(_InStep):
    kind = "step"

    turns: int | None = None
    failed: list[str] | None = None


@dataclass(frozen=True, kw_only=True)
class OutcomeRow(Row):
    kind = "outcome"

    topic: str
    status: str
    draft_kind: str | None = None
    cause: str | None
    reason: str
    cost_usd: float
    budget_usd: float
    rounds: int
    best_round: int | None = None
    descents: list[str]
    path: str | None = None


@dataclass(frozen=True, kw_only=True)
class DecisionRow(Row):
    """A person's decision. Its edition is the one that was decided on, and its recipe is the one that made that."""

    kind = "decision"

    decision: str
    passed: bool | None = None
    note: str | None = None
    paths: list[str] | None = None
    before: list[str] | None = None
    after: list[str] | None = None


def _plain_type(hint: Any) -> type:
    """`list` for `list[str] | None`."""
    if isinstance(hint, UnionType):
        (hint,) = (option for option in get_args(hint) if option is not NoneType)
    plain: type = get_origin(hint) or hint
    return plain


ROWS = CallRow, ToolRow, StepRow, OutcomeRow, DecisionRow
TABLE_OF = {row.kind: f"{row.kind}s" for row in ROWS}
COLUMNS = {TABLE_OF[row.kind]: row.columns() for row in ROWS}
