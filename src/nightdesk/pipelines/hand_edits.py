"""Finding what a person has changed in a delivered edition since it was made, or since that was last noticed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from nightdesk.errors import InputError
from nightdesk.materials.differences import TEXT_FILES
from nightdesk.materials.passages import Passage, changed_passages, without_layout
from nightdesk.storage.piece import Piece, Record, Round
from nightdesk.text import content_digest, decode


@dataclass(frozen=True)
class FileEdit:
    path: str
    before: bytes
    after: bytes

    @property
    def is_real(self) -> bool:
        """Saving a file again, with other line ends or in another encoding, is no edit."""
        if self.before == self.after:
            return False
        before, after = self._text(self.before), self._text(self.after)
        return before is None or before != after

    def passages(self, without_secrets: Callable[[str], str]) -> Iterator[Passage]:
        """Secrets go before the text is cut up, because half a key would not be recognised."""
        before, after = self._text(self.before), self._text(self.after)
        if before is not None and after is not None:
            yield from changed_passages(without_secrets(before), without_secrets(after))

    def _text(self, content: bytes) -> str | None:
        if not any(fnmatchcase(self.path, pattern) for pattern in TEXT_FILES):
            return None
        try:
            return without_layout(decode(content, self.path)) if content else ""
        except InputError:
            return None


def unnoticed_edits(piece: Piece, record: Record, edition: int, best_round: int | None) -> list[FileEdit]:
    """`best_round` is the round that was delivered as this edition. Without it, nothing can be told."""
    rounds = piece.rounds()
    if not (best := next((one for one in rounds if one.number == best_round), None)):
        return []
    made, given, edits = piece.files(best), piece.materials(edition).digests, []
    # A run that was killed while it finished a draft may have delivered a later round than the record names.
    own_rounds = [one for one in rounds if edition == record.edition and one.number >= record.first_round]
    for path, content in piece.edition(edition).items():
        if content == made.get(path) or _was_written(piece, own_rounds if path in made else rounds, path, content):
            continue
        if path not in made and content_digest(content) in given:
            continue
        before = piece.read(_copy_of(edition, path)) or made.get(path) or _inherited(piece, record, edition, path)
        if (edit := FileEdit(path, before, content)).is_real:
            edits.append(edit)
    return edits


def mark_noticed(piece: Piece, edition: int, edits: list[FileEdit]) -> None:
    for edit in edits:
        piece.write(_copy_of(edition, edit.path), edit.after)


def _copy_of(edition: int, path: str) -> str:
    return f"noticed/v{edition}/{path}"


def _was_written(piece: Piece, rounds: list[Round], path: str, content: bytes) -> bool:
    return any(path in one.paths and piece.file(one, path) == content for one in rounds)


def _inherited(piece: Piece, record: Record, edition: int, path: str) -> bytes:
    """A file that this edition's rounds left alone comes from an earlier edition, or from the user's original."""
    began_afresh = edition == record.edition and not record.based_on
    for earlier in () if began_afresh else range(edition - 1, 0, -1):
        if (content := piece.read(f"v{earlier}/{path}")) is not None:
            return content
    original = piece.materials(edition).original
    return piece.kept({path: original.files[path]})[path] if original and path in original.files else b""
