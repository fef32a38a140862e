"""Which parts of a long piece are done. Only code writes this, and only once a part has been checked."""

from typing import Literal

from pydantic import BaseModel

from nightdesk.storage.piece import Piece, Record
from nightdesk.storage.workspace import FORMAT

MoveKind = Literal["joined", "struck"]


class Checkpoint(BaseModel):
    """A part that is in the whole."""

    title: str
    round: int  # which of its own rounds was kept
    own_files: list[str]  # those that it added to a site
    open_criteria: dict[str, str] = {}  # those that it did not pass, on which the whole is judged again


class Setback(BaseModel):
    """A part that was taken back. It is tried again if the spec's words for it change, or at another level."""

    digest: str
    level: str
    reason: str


class Move(BaseModel):
    """A change to the whole."""

    part: str
    kind: MoveKind
    checkpoint: Checkpoint
    for_round: int  # the number of the piece's round that has it, or is to have it


class Checkpoints(BaseModel):
    """parts/vN.json."""

    format: int = FORMAT
    done: dict[str, Checkpoint] = {}
    taken_back: dict[str, Setback] = {}
    moves: list[Move] = []


def checkpoints_of(piece: Piece, record: Record) -> Checkpoints:
    """An edition that starts from another's text has that one's parts."""
    if own := piece.load(f"parts/v{record.edition}.json", Checkpoints):
        return own
    earlier = piece.load(f"parts/v{record.based_on}.json", Checkpoints) if record.based_on else None
    if not earlier:
        return Checkpoints()
    return Checkpoints(done={name: it.model_copy(update={"open_criteria": {}}) for name, it in earlier.done.items()})


def save_checkpoints(piece: Piece, record: Record, checkpoints: Checkpoints) -> None:
    piece.write(f"parts/v{record.edition}.json", checkpoints.model_dump_json(indent=1))


def folder_of_part(piece: Piece, record: Record, part_id: str) -> Piece:
    """A part has a spec and rounds of its own, as a piece does."""
    return piece.within(f"parts/v{record.edition}/{part_id}")
