"""The briefs that the user's files list now, each with the id of its piece."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from nightdesk.briefs.brief import Brief
from nightdesk.briefs.reading import read_briefs
from nightdesk.errors import InputError
from nightdesk.pipelines.identity import Identified, Matcher
from nightdesk.pipelines.pipeline import known_kinds
from nightdesk.pipelines.translations import translations_of
from nightdesk.settings import Settings
from nightdesk.storage.piece import Piece
from nightdesk.storage.workspace import Workspace

if TYPE_CHECKING:  # A dry run has no use for the database, which is slow to import.
    from nightdesk.storage.store import Store


def listed_briefs(
    settings: Settings, paths: Sequence[Path], topic: str | None = None, kind: str | None = None
) -> Identified:
    def read(files: Sequence[Path], topic: str | None = None) -> list[Brief]:
        return read_briefs(files, topic, known_kinds(settings.pipelines), kind, topic_column=settings.topic_column)

    today = datetime.now(settings.timezone).date()
    rows = [brief.on(today) for brief in read(paths, topic)]
    return Matcher(Workspace(settings.workspace), lambda file: read([file])).identify(rows)


class PresentBriefs:
    """Finds what the user's files now say of a stored brief: the backlog, or else the file that it came from."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._files: dict[Path, Identified] = {}

    def of(self, stored: Brief) -> Brief:
        """The stored brief itself, if no file lists it any more."""
        for listed in self._listings(stored):
            present = listed.by_id.get(stored.id)
            if stored.translation_of and stored.language:
                original = listed.by_id.get(stored.id.removesuffix(f"-{stored.language.lower()}"))
                wanted = original and original.model_copy(update={"translate": [stored.language]})
                present = next(translations_of(wanted), None) if wanted else None
            if present and present.brief_id not in listed.clashes:
                return present.model_copy(update={"period": stored.period, "translation_of": stored.translation_of})
        return stored

    def other_with_its_id(self, stored: Brief) -> Brief | None:
        """The brief whose row now has this one's id, as after a sheet has been renumbered."""
        for listed in self._listings(stored):
            if other := listed.renamed.get(stored.id):
                return other
        return None

    def _listings(self, stored: Brief) -> Iterator[Identified]:
        own_file = _where_it_is_now(Path(stored.origin)) if stored.origin else None
        for path in filter(None, [self._settings.briefs, own_file]):
            if path not in self._files:
                self._files[path] = Identified()
                with suppress(InputError):
                    self._files[path] = listed_briefs(self._settings, [path])
            yield self._files[path]


def _where_it_is_now(origin: Path) -> Path:
    """If the project's folder has been moved, the file is at the end of its old path, below the present folder."""
    tails = (Path(*origin.parts[start:]) for start in range(len(origin.parts)))
    return next((tail for tail in tails if tail.is_file()), origin)


def note_moves(store: "Store", moved: Sequence[Brief]) -> None:
    """Store which file each finished piece is listed in now, so that `revise` and `publish` look there."""
    for brief in moved:
        piece = Piece(store.workspace, brief.brief_id)
        with suppress(InputError), store.borrowing(piece):
            if record := piece.record():
                record.brief.origin = brief.origin
                piece.save(record)
