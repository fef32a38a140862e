"""Where each part of a long piece stands, for whoever is watching."""

from dataclasses import dataclass
from typing import Literal

from nightdesk.errors import Failure
from nightdesk.pipelines.spec import Spec
from nightdesk.storage.checkpoints import checkpoints_of, folder_of_part
from nightdesk.storage.piece import Piece, Record


@dataclass(frozen=True)
class PartState:
    id: str
    title: str
    state: Literal["done", "taken back", "begun", "waiting"]
    note: str = ""


def part_states(piece: Piece, record: Record) -> list[PartState]:
    """Empty for a piece that is made in one go, or whose spec can't be read."""
    try:
        parts = Spec.parse(piece.spec_text() or "", "spec.md").parts
    except Failure:
        return []
    checkpoints, states = checkpoints_of(piece, record), []
    for part in parts:
        if checkpoint := checkpoints.done.get(part.id):
            unmet = ", ".join(checkpoint.open_criteria)
            states.append(PartState(part.id, part.title, "done", unmet and f"Left for the last pass: {unmet}"))
        elif setback := checkpoints.taken_back.get(part.id):
            states.append(PartState(part.id, part.title, "taken back", setback.reason))
        else:
            has_begun = folder_of_part(piece, record, part.id).spec_text() is not None
            states.append(PartState(part.id, part.title, "begun" if has_begun else "waiting"))
    return states


def parts_done(states: list[PartState]) -> str:
    return f"{sum(it.state == 'done' for it in states)} of {len(states)} parts" if states else ""
