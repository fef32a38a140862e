"""The notes and edits that a style guide could learn from, kept apart by guide."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from nightdesk.briefs.brief import NOTHING, Brief
from nightdesk.errors import InputError
from nightdesk.pipelines.sheets import PresentBriefs
from nightdesk.reports import Ledger, records
from nightdesk.settings import Settings
from nightdesk.storage.piece import stored_pieces
from nightdesk.storage.workspace import Workspace
from nightdesk.text import fold, shorten

NEW_GUIDE = Path("style.md")
MAX_CHARS = 30_000  # for each guide, as the model is shown them
MAX_NOTE_CHARS = 1500
MAX_PASSAGES = 10  # of one edit, so that one rewritten piece does not crowd out the others
LABEL_CHARS = 80  # what an item takes besides its words


class Evidence(BaseModel):
    """A note, or one passage of a hand edit."""

    id: str  # its decision's, and for a passage its place there
    brief_id: str
    piece: str  # A translation counts as the piece that it translates.
    edition: int
    pipeline: str | None = None
    note: str | None = None
    before: str | None = None
    after: str | None = None

    @property
    def size(self) -> int:
        return LABEL_CHARS + sum(len(text or "") for text in (self.note, self.before, self.after))


def evidence_by_guide(settings: Settings, on_damage: Callable[[InputError], None]) -> dict[str, list[Evidence]]:
    """Newest first. A piece counts for the guide that its brief names now, and a deleted one for none."""
    ledger = Ledger(settings.workspace)
    decisions = ledger.sql(
        """SELECT id, brief_id, edition, pipeline, note, before, after FROM {decisions}
        WHERE comparison IS NULL AND decision != 'approved' ORDER BY ts DESC, id"""
    )
    for path in ledger.damaged:
        on_damage(InputError(f"{path} is damaged"))
    present, wanted = PresentBriefs(settings), set(decisions.brief_id)
    pieces = stored_pieces(Workspace(settings.workspace), on_damage)
    briefs = {piece.brief_id: present.of(record.brief) for piece, record in pieces if piece.brief_id in wanted}
    guides = {brief_id: guide_of(brief, settings) for brief_id, brief in briefs.items()}
    found: dict[str, list[Evidence]] = defaultdict(list)
    for decision in records(decisions):
        if guide := guides.get(decision["brief_id"]):
            found[guide] += _evidence(decision, briefs[decision["brief_id"]])
    return dict(found)


def guide_of(brief: Brief, settings: Settings) -> str | None:
    """The guide's path, from the project's folder if it is in there. None for a brief that asks for no guide."""
    if brief.style_guide and fold(brief.style_guide) in NOTHING:
        return None
    path = brief.source_path(brief.style_guide) if brief.style_guide else settings.style_guide or NEW_GUIDE
    real, project = Path(os.path.realpath(path)), Path.cwd().resolve()
    return (real.relative_to(project) if real.is_relative_to(project) else real).as_posix()


def newest_that_fit(evidence: list[Evidence]) -> list[Evidence]:
    room = MAX_CHARS
    for count, item in enumerate(evidence):
        if (room := room - item.size) < 0:
            return evidence[:count]
    return evidence


def is_recurring(evidence: list[Evidence]) -> bool:
    return len({item.piece for item in evidence}) >= 2


def _evidence(decision: dict[str, Any], brief: Brief) -> Iterator[Evidence]:
    about = {name: decision[name] for name in ("brief_id", "edition", "pipeline")}
    about["piece"] = brief.translation_of or brief.brief_id
    if decision["note"]:
        yield Evidence(id=decision["id"], note=shorten(decision["note"], MAX_NOTE_CHARS), **about)
    passages = list(zip(decision["before"] or [], decision["after"] or [], strict=True))
    for place, (before, after) in enumerate(passages[:MAX_PASSAGES]):
        yield Evidence(id=f"{decision['id']}-{place}", before=before, after=after, **about)
