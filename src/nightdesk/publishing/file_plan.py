"""What putting an edition's files in a folder would change. Nothing here writes, so a dry run and a real one agree."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import unified_diff
from pathlib import Path, PurePosixPath, PureWindowsPath

from nightdesk.briefs.brief import PAGE_SUFFIXES, POST_SUFFIXES
from nightdesk.errors import InputError
from nightdesk.pictures import for_the_web, is_picture
from nightdesk.pipelines.decisions import Edition
from nightdesk.publishing.plan import Action
from nightdesk.storage.materials import Original
from nightdesk.storage.piece import HANDOVER, Piece, WrittenFile
from nightdesk.text import content_digest

MAX_SHOWN_LINE_CHARS = 2000


@dataclass(frozen=True)
class Destination:
    name: str  # of the publication in the piece's record
    home: Path
    original: Original  # A new page starts from one with no files.
    written: Mapping[str, WrittenFile]  # by place
    restores: bool  # whether to write a file again that was published, and then deleted or put back as it was
    advice: str  # for a file that somebody else has changed


@dataclass(frozen=True)
class Write:
    place: str
    path: Path
    present: bytes | None
    content: bytes

    def difference(self) -> list[str]:
        if is_picture(self.place) or b"\0" in self.content:
            return []
        before, after = (it.decode(errors="replace").splitlines() for it in (self.present or b"", self.content))
        lines = unified_diff(before, after, f"{self.place} now", f"{self.place} to publish", lineterm="")
        return [line if len(line) <= MAX_SHOWN_LINE_CHARS else f"{line[:MAX_SHOWN_LINE_CHARS]}…" for line in lines]


@dataclass(frozen=True)
class FilePlan:
    action: Action
    where: str
    name: str = ""  # of the publication
    edition: Edition | None = None  # None if the folder has a newer one than is cleared
    writes: list[Write] = field(default_factory=list)
    written: dict[str, WrittenFile] = field(default_factory=dict)  # what to remember once they are done
    note: str = ""


def plan_files(piece: Piece, edition: Edition, entry: str, destination: Destination) -> FilePlan:
    """Raises `InputError` if any file that would be written is somebody else's."""
    original, written = destination.original, dict(destination.written)
    writes: dict[Path, Write] = {}
    edited, foreign = [], []
    for name, content in _wanted(piece, edition, destination):
        place, was = original.places.get(name, name), original.files.get(name)
        path, wanted, known = _path(destination, name), content_digest(content), written.get(place)
        present = _content(path)
        found = None if present is None else content_digest(present)
        ours = known.digests if known else []
        if found != wanted:
            was_done = known is not None and known.finished == wanted and known.original == was
            is_free = found == was or found in ours
            # It started from a text that is newer than ours, so nothing of ours is there to take back.
            if wanted == was and found not in ours and known and known.original != was:
                continue
            if was_done and not (is_free and destination.restores):
                edited.append(place)
                continue
            if not is_free:
                foreign.append(_objection(path, found, was, bool(ours)))
            elif writes.setdefault(path, Write(place, path, present, content)).content != content:
                raise InputError(f"two of its files would both go to {path}")
        written[place] = WrittenFile(original=was, digests=list(dict.fromkeys([*ours, wanted])), finished=wanted)
        if wanted == was:
            del written[place]  # Once it is put back, later changes to it are no concern of this piece.
    if foreign:
        raise InputError(f"{'; '.join(foreign[:5])}, so nothing was written{destination.advice}")
    # Pictures and style sheets go first, so that no page is ever there without them.
    ordered = sorted(writes.values(), key=lambda it: it.place.endswith(POST_SUFFIXES + PAGE_SUFFIXES))
    where = _path(destination, entry) if len(edition.files) == 1 or entry.endswith(".md") else destination.home
    note = f"{', '.join(edited)} changed after it was published" if edited else ""
    return FilePlan(_action(ordered, destination), str(where), destination.name, edition, ordered, written, note)


def _action(writes: list[Write], destination: Destination) -> Action:
    finished = {place: it.finished for place, it in destination.written.items() if it.finished}
    if not writes:
        return "unchanged"
    if all(finished.get(it.place) == content_digest(it.content) for it in writes):
        return "restored"
    return "updated" if finished or any(it.present is not None for it in writes) else "published"


def _objection(path: Path, found: str | None, was: str | None, has_ours: bool) -> str:
    if found is None:
        return f"{path} is gone"
    if has_ours:
        return f"{path} was edited after it was published"
    return f"{path} has changed since this piece read it" if was else f"{path} exists, and is not ours"


def _wanted(piece: Piece, edition: Edition, destination: Destination) -> Iterator[tuple[str, bytes]]:
    """The files that differ from the original, and the original's own where an earlier edition changed them."""
    original = destination.original
    supplied = {asset.digest for asset in piece.materials(edition.number).assets}
    changed = {name: it for name, it in edition.files.items() if content_digest(it) != original.files.get(name)}
    if HANDOVER not in original.files:
        changed.pop(HANDOVER, None)
    for name, content in changed.items():
        is_added = is_picture(name) and content_digest(content) not in supplied
        if is_added and content != _content(_path(destination, name)):
            yield _fit_for_the_web(name, edition)
        else:
            yield name, content
    touched = {
        name: it for name, it in original.files.items() if original.places.get(name, name) in destination.written
    }
    yield from piece.kept({name: it for name, it in touched.items() if name not in changed}).items()


def _fit_for_the_web(name: str, edition: Edition) -> tuple[str, bytes]:
    picture = for_the_web(name, edition.files[name])
    mention = posixpath.basename(name).encode()
    if picture.name != name and any(mention in it for other, it in edition.files.items() if not is_picture(other)):
        raise InputError(f"browsers don't show {name}; refer to it as {picture.name}, which it is converted to")
    return picture.name, picture.content


def _path(destination: Destination, name: str) -> Path:
    """Only a place that was noted with the original leads upward, and no symbolic link leads further."""
    place = destination.original.places.get(name, name)
    if any(PureWindowsPath(it).anchor for it in (name, place)) or ".." in PureWindowsPath(name).parts:
        raise InputError(f"{name} would be written outside {destination.home}")
    parts = PurePosixPath(posixpath.normpath(place)).parts
    upward = parts.count("..")
    top = destination.home.joinpath(*parts[:upward]).resolve() if upward else destination.home
    direct = top.joinpath(*parts[upward:])
    try:
        path = direct.resolve()
    except (OSError, RuntimeError):  # Python 3.11 raises the second for a loop.
        raise InputError(f"{direct} is behind a symbolic link that leads nowhere") from None
    if not path.is_relative_to(top):
        raise InputError(f"a symbolic link leads {direct} out of {top}, so nothing was written")
    return path


def _content(path: Path) -> bytes | None:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} exists, and is not a file")
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
