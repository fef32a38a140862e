"""Each figure is a count or a sum over one of these selections, and the rows behind it are that same selection."""

from dataclasses import dataclass, field, replace
from typing import Literal

Table = Literal["calls", "tools", "briefs"]
# A selection can be narrowed to one value of any of these.
NARROWED_BY: dict[Table, tuple[str, ...]] = {
    "calls": ("day", "provider", "model", "role", "purpose", "level", "error", "waste", "comparison", "brief_id"),
    "tools": ("day", "tool", "error", "message", "brief_id"),
    "briefs": ("day", "status", "review", "level", "rounds", "stopped_by"),
}


@dataclass(frozen=True)
class Selection:
    name: str  # in a link
    title: str
    table: Table
    condition: str = "true"
    narrowed: dict[str, str] = field(default_factory=dict)

    def where(self, **values: object) -> "Selection":
        assert values.keys() <= {*NARROWED_BY[self.table]}
        return replace(self, narrowed=self.narrowed | {name: str(value) for name, value in values.items()})

    @property
    def sql(self) -> str:
        """The values go in as parameters."""
        return " AND ".join([f"({self.condition})", *(f"{name}::VARCHAR = $of_{name}" for name in self.narrowed)])

    @property
    def parameters(self) -> dict[str, str]:
        return {f"of_{name}": value for name, value in self.narrowed.items()}


SPENT = Selection("spent", "All calls", "calls")
ON_PIECES = Selection("on-pieces", "Calls for pieces", "calls", "brief_id IN (SELECT brief_id FROM register)")
ON_COMPARISONS = Selection("on-comparisons", "Calls for comparisons", "calls", "comparison IS NOT NULL")
ESTIMATED = Selection("estimated", "Calls whose charge is an estimate", "calls", "estimated")
THROWN_AWAY = Selection("thrown-away", "Calls that were thrown away", "calls", "waste IS NOT NULL")
CACHED = Selection("cached", "Calls that used the cache", "calls", "cache_saving_usd != 0")
FAILED_CALLS = Selection("failed-calls", "Calls that failed", "calls", "error IS NOT NULL")

TOOL_CALLS = Selection("tool-calls", "All tool calls", "tools")
TOOL_ERRORS = Selection("tool-errors", "Tool calls that failed", "tools", "error != 'blocked_repeat'")
BLOCKED = Selection("blocked", "Tool calls that were blocked as repeats", "tools", "error = 'blocked_repeat'")

BRIEFS = Selection("briefs", "All briefs", "briefs")
PASSED = Selection("passed", "Passed", "briefs", "status = 'passed'")
TO_READ = Selection("to-read", "To read", "briefs", "review IN ('unread', 'changed since')")
APPROVED = Selection("approved", "Approved, and not yet published", "briefs", "review = 'approved'")
SENT_BACK = Selection("sent-back", "Sent back", "briefs", "review = 'sent back'")
PUBLISHED = Selection("published", "Published", "briefs", "review = 'published'")
# A draft that a person has approved is settled, and so is a piece that only waits for its revision.
NEEDS_ATTENTION = Selection(
    "attention",
    "Needs attention",
    "briefs",
    """status != 'passed' AND NOT (status = 'draft' AND review IN ('approved', 'published'))
    AND NOT (status = 'unfinished' AND review = 'sent back')""",
)
WORST_FIRST = "list_position(['failed', 'skipped', 'unfinished', 'draft'], status), changed_at DESC, brief_id"
STEPPED_DOWN = Selection("stepped-down", "Stepped down", "briefs", "descent IS NOT NULL")
RESCUED = Selection(
    "rescued", "Rescued by the ladder", "briefs", "descent IS NOT NULL AND status IN ('passed', 'draft')"
)
HELD_BACK = Selection("held-back", "Held back by a limit or a fault", "briefs", "stopped_by IS NOT NULL")
CARRIED_OVER = Selection("carried-over", "Carried over", "briefs", "status = 'skipped' OR draft_kind = 'interim'")

SELECTIONS = {it.name: it for it in list(globals().values()) if isinstance(it, Selection)}
