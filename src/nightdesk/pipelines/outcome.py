"""How a run left one brief."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from nightdesk.briefs.brief import Brief
from nightdesk.errors import InputError, Refusal
from nightdesk.storage.piece import DELIVERED, HANDOVER, DraftKind, Piece, Record, Status


@dataclass(frozen=True)
class Outcome:
    brief_id: str
    status: Status
    level: str | None
    reason: str
    cost_usd: float
    path: str | None
    already_done: bool = False
    draft_kind: DraftKind | None = None
    inherited: list[str] = field(default_factory=list)  # faults that its original had already, which blocked nothing
    unsupported: list[str] = field(default_factory=list)  # figures, dates and attributions that no source bears out
    missing_parts: list[str] = field(default_factory=list)
    handover: str | None = None  # the file that tells a site's owner what to replace or connect

    @classmethod
    def of(cls, piece: Piece, record: Record, already_done: bool = False) -> "Outcome":
        assert record.status
        path = piece.locate(f"v{record.edition}/{record.entry}") if record.status in DELIVERED else None
        return cls(
            brief_id=piece.brief_id,
            status=record.status,
            level=record.level,
            reason=record.reason,
            cost_usd=record.cost_usd,
            path=path,
            already_done=already_done,
            draft_kind=record.draft_kind,
            inherited=[f"[{it.check}] {it.where}: {it.what}" for it in record.inherited],
            unsupported=record.unsupported,
            missing_parts=record.missing_parts,
            handover=piece.locate(f"v{record.edition}/{HANDOVER}") if path and record.has_handover else None,
        )

    @classmethod
    def refused(cls, brief: Brief, problem: InputError) -> "Outcome":
        """For bad materials, or damage in the piece's folder. That is left as it is, and the other briefs go on."""
        advice = "" if isinstance(problem, Refusal) else "; restore it, or delete the piece's folder"
        return cls(brief.brief_id, "failed", "skip", f"{problem}{advice}", 0, None)

    def as_json(self) -> dict[str, Any]:
        return vars(self)


def tally(outcomes: list[Outcome]) -> str:
    counts = Counter(outcome.status for outcome in outcomes)
    return (
        ", ".join(f"{counts[it]} {it}" for it in ("passed", "draft", "skipped", "failed") if counts[it])
        or "Nothing was due"
    )
