"""A person's decisions on a piece."""

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import partial

from nightdesk.briefs.brief import comparison_of
from nightdesk.errors import InputError
from nightdesk.keys import Keys
from nightdesk.materials.differences import TEXT_FILES, difference_of_files
from nightdesk.materials.transcription import Faithful
from nightdesk.pipelines.decision_log import DecisionLog
from nightdesk.pipelines.decisions import latest_edition, review_state
from nightdesk.pipelines.editions import changes_to, next_edition
from nightdesk.pipelines.sheets import PresentBriefs
from nightdesk.pipelines.source_changes import changed_sources
from nightdesk.private_files import without_keys
from nightdesk.settings import Settings
from nightdesk.snapshot import Snapshot
from nightdesk.storage.piece import Piece, Record, stored_pieces
from nightdesk.storage.store import Store
from nightdesk.storage.workspace import Workspace
from nightdesk.text import digest, slug

MAX_NOTE_CHARS = 5000


def find_pieces(settings: Settings, names: Iterable[str]) -> list[Piece]:
    present = PresentBriefs(settings)
    return [find_piece(settings, name, present) for name in names]


def find_piece(settings: Settings, name: str, present: PresentBriefs | None = None) -> Piece:
    """By its id, or by whole words of its id or topic that fit no other. `post-1` is never taken for `post-12`."""
    if comparison_of(name):
        raise InputError(f"{name} is a comparison's trial, and no piece")
    workspace = Workspace(settings.workspace)
    if record := (piece := Piece(workspace, name)).record():
        if other := (present or PresentBriefs(settings)).other_with_its_id(record.brief):
            raise InputError(
                f'{name} is the piece "{record.brief.topic}", but that id is now on the row "{other.topic}"; '
                "name the one you mean by words of its topic"
            )
        return piece
    folders, part = workspace.names("pieces"), slug(name, 70)
    whole_words = re.compile(rf"(?<![a-z0-9]){re.escape(part)}(?![a-z0-9])")
    matches = [folder for folder in folders if whole_words.search(folder)] if part and not part[-1].isdigit() else []
    records = [record for folder in matches[:20] if (record := Piece(workspace, folder, folder).record())]
    if not records and part and not part[-1].isdigit():
        everything = stored_pieces(workspace, on_damage=lambda damage: None)
        records = [record for _, record in everything if whole_words.search(slug(record.brief.topic, 1000))][:20]
    originals = {record.brief.brief_id for record in records}
    records = [record for record in records if record.brief.translation_of not in originals]
    if len(records) == 1:
        return Piece(workspace, records[0].brief.brief_id)
    if not records:
        close = [folder for folder in folders if part and part in folder] or get_close_matches(name, folders, 1)
        hint = f"did you mean {close[0]}?" if close else "`nightdesk status` lists recent ones"
        raise InputError(f"no piece {name} in {workspace.locate()}; {hint}")
    raise InputError(f"{name} could be any of: {', '.join(record.brief.brief_id for record in records)}")


def change_of(piece: Piece, record: Record) -> str | None:
    """How the delivered text differs from the user's original, or else from the edition before. None with neither."""
    *earlier, latest = versions_of(piece, record).values()
    if not earlier:
        return None
    before = earlier[0] if piece.materials(record.delivered or 0).original else earlier[-1]
    return difference_of_files(before(), latest())


def versions_of(piece: Piece, record: Record) -> dict[str, Callable[[], Snapshot]]:
    """The user's original if there is one, then each delivered edition as it now stands. Each is read when asked."""
    assert record.delivered
    original, folders = piece.materials(record.delivered).original, piece.workspace.names(piece.folder)
    numbers = [it for it in range(1, record.delivered + 1) if f"v{it}" in folders or it == record.delivered]
    editions = {f"Edition {number}": partial(piece.edition, number) for number in numbers}
    return {
        **({"Your original": partial(piece.kept, original.files)} if original and original.files else {}),
        **editions,
    }


def as_seen(piece: Piece, record: Record) -> str:
    """Changes with the piece's text and with every decision on it, so that nobody acts on an older view."""
    latest = latest_edition(piece, record)
    return digest(latest and latest.digest, record.edition, record.note, review_state(piece, record))


def _require_unchanged(piece: Piece, record: Record, seen: str | None) -> None:
    if seen not in (None, as_seen(piece, record)):
        raise InputError(f"{piece.brief_id} has changed since it was shown; read it again")


def editable_texts(piece: Piece, record: Record) -> dict[str, str]:
    """The delivered files that `edit` can change, the main one first."""
    files = Snapshot(piece.edition(record.delivered or 0), Faithful(Keys()))
    return dict(sorted(files.texts(TEXT_FILES).items(), key=lambda item: item[0] != record.entry))


def edit(store: Store, piece: Piece, path: str, text: str, seen: str) -> None:
    """Replace one delivered file's text, in its own encoding and line ends. An approval does not outlast that."""
    with store.borrowing(piece):
        record = piece.record()
        assert record and record.delivered
        _require_unchanged(piece, record, seen)
        if record.is_sent_back:
            raise InputError(f"{piece.brief_id} was sent back; edit it once it has been revised")
        files = Snapshot(piece.edition(record.delivered), Faithful(Keys()))
        if path not in files.texts(TEXT_FILES) or not text.strip():
            raise InputError(f"{path} is no text file of this edition" if text.strip() else "the text is empty")
        piece.write(f"v{record.delivered}/{path}", files.updated({path: text})[path])
        DecisionLog(store, [piece]).notice_edits(piece, record)


def approve(store: Store, piece: Piece, seen: str | None = None, log: DecisionLog | None = None) -> Record:
    """Approve the latest edition as it now stands. `seen` is `as_seen` of what the person was shown."""
    with store.borrowing(piece):
        record = piece.record()
        if not record or not (latest := latest_edition(piece, record)):
            raise InputError(f"{piece.brief_id} has not been delivered, so there is nothing to approve")
        if record.is_sent_back:
            raise InputError(f"{piece.brief_id} was sent back; approve it once `nightdesk run` has revised it")
        if record.entry not in latest.files:
            raise InputError(f"{piece.locate(f'v{latest.number}/{record.entry}')} is missing")
        _require_unchanged(piece, record, seen)
        log, is_repeated = log or DecisionLog(store, [piece]), latest.is_cleared_by(record.approval)
        log.notice_edits(piece, record)
        record.approval = latest.clearance()
        if record.draft_kind:
            record.draft_kind = "final"
        piece.save(record)
        decision_id = None if is_repeated else log.record(record, "approved")
    facts = {"brief_id": piece.brief_id, "edition": record.approved, "decision_id": decision_id}
    store.journal.record(store.event("approved", **facts))
    return record


def send_back(
    store: Store,
    piece: Piece,
    note: str,
    afresh: bool = False,
    seen: str | None = None,
    log: DecisionLog | None = None,
    present: PresentBriefs | None = None,
) -> Record:
    """Open a new edition, with a fresh budget, for the next run to make. No text of the piece stays cleared.

    With a note it starts from the delivered text, and `afresh` from nothing. Either way it takes the brief and the
    sources as their files now have them.
    """
    note = note.strip()
    if afresh and note:
        raise InputError("a note is about the present text, so it can't go with --afresh; put it in the brief")
    if not afresh and not 0 < len(note) <= MAX_NOTE_CHARS:
        raise InputError(f"a note says what to change, in at most {MAX_NOTE_CHARS:,} characters")
    with store.borrowing(piece):
        record = piece.record()
        if not record or not record.delivered:
            raise InputError(f"{piece.brief_id} has not been delivered, so there is nothing to revise: run it first")
        _require_unchanged(piece, record, seen)
        log, decision_id = log or DecisionLog(store, [piece]), None
        log.notice_edits(piece, record)
        pending = record.note if record.is_sent_back and not afresh else ""
        wanted = pending if f"\n{note}\n" in f"\n{pending}\n" else f"{pending}\n{note}".strip()
        if not record.is_sent_back or wanted != record.note:  # The same command again carries on.
            brief = (present or PresentBriefs(store.settings)).of(record.brief)
            changes = changes_to(piece, record, brief)
            if "base" in changes.asked and not afresh:
                raise InputError(f"{piece.brief_id} now has another base than its text started from; use --afresh")
            if changes.asked or (afresh and (changes.names or brief.base)):
                piece.set_aside(record.edition)
            elif changed_sources(piece, brief):
                piece.set_aside(record.edition, ["sources.json"])
            decided_on, record = record, next_edition(piece, record, brief, "editor", wanted)
            record.approval, record.automatic, record.to_publish = None, None, False
            piece.save(record)
            decision_id = log.record(decided_on, "sent_back", note)
    facts = {"brief_id": piece.brief_id, "edition": record.edition, "decision_id": decision_id}
    store.journal.record(store.event("sent_back", note=without_keys(note), **facts))
    return record
