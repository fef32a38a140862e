"""The register: one line for each brief in the workspace, as it now stands.

A piece's folder is the truth. A line is kept, here and in a cache file, for as long as its files are unchanged.
"""

import json
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import pyarrow

from nightdesk.errors import InputError, StorageError
from nightdesk.pipelines.decisions import review_state
from nightdesk.storage.piece import Piece, Record
from nightdesk.storage.workspace import Workspace
from nightdesk.text import digest

SCHEMA = pyarrow.schema(
    dict.fromkeys(("brief_id", "topic", "title", "pipeline", "status", "draft_kind", "level"), pyarrow.string())
    | dict.fromkeys(("review", "reason", "descent"), pyarrow.string())
    | dict.fromkeys(("edition", "delivered", "rounds"), pyarrow.int64())
    | {"has_sources": pyarrow.bool_(), "changed_at": pyarrow.timestamp("us", "UTC")}
)
CACHE = f".cache/register-{digest(str(SCHEMA))[:8]}.json"
SAVE_SECONDS = 60
Line = dict[str, Any]


class Register:
    def __init__(self, workspace: Workspace) -> None:
        self.table = SCHEMA.empty_table()
        self.damaged: list[str] = []  # what is wrong with each piece that could not be read
        self.version = 0  # goes up with every change
        self._workspace, self._turn, self._saved_at = workspace, threading.Lock(), -float("inf")
        self._lines: dict[str, Line] = {}
        with suppress(ValueError):  # A damaged cache is only rebuilt.
            self._lines = dict(json.loads(workspace.read(CACHE) or "{}"))
        self.refresh()

    def refresh(self, pieces: Iterable[Piece] | None = None) -> None:
        """Look at every piece again, or only at these."""
        stamp_of, names = self._workspace.stamps("pieces"), self._workspace.names("pieces")
        folders = names if pieces is None else [piece.folder.removeprefix("pieces/") for piece in pieces]
        outdated = [
            it for it in folders if (old := self._lines.get(it)) is None or old["stamp"] != _stamp(it, old, stamp_of)
        ]
        with self._turn:
            gone = self._lines.keys() - names
            if self.version and not (outdated or gone):
                return
            lines = {folder: line for folder, line in self._lines.items() if folder not in gone}
            self._lines = lines | {folder: self._read(folder, stamp_of) for folder in outdated}
            self.table = pyarrow.Table.from_pylist([it for it in self._lines.values() if "brief_id" in it], SCHEMA)
            self.damaged = [line["damage"] for line in self._lines.values() if "damage" in line]
            self.version += 1
            if outdated and time.monotonic() - self._saved_at > SAVE_SECONDS:
                self._saved_at = time.monotonic()
                with suppress(StorageError):  # A workspace that can only be read is still shown.
                    self._workspace.write(CACHE, json.dumps(self._lines))

    def _read(self, folder: str, stamp_of: Callable[[str], str]) -> Line:
        """Each stamp is taken before what it stands for is read, so a change in between is seen at the next look."""
        piece, stamp = Piece(self._workspace, folder, folder), stamp_of(f"{folder}/result.json")
        try:
            if not (record := piece.record()):
                return {"stamp": stamp}
            watched = f"v{record.delivered}" if record.approval or record.automatic or record.published else ""
            stamp += stamp_of(f"{folder}/{watched}") if watched else ""
            return _line(piece, record) | {"stamp": stamp, "watched": watched}
        except InputError as damage:
            return {"stamp": stamp, "damage": str(damage)}


def _stamp(folder: str, line: Line, stamp_of: Callable[[str], str]) -> str:
    """An edit withdraws an approval, so a cleared edition's own files count too."""
    return stamp_of(f"{folder}/result.json") + (stamp_of(f"{folder}/{line['watched']}") if line.get("watched") else "")


def _line(piece: Piece, record: Record) -> Line:
    has_ended = record.status and record.finished_at
    changed_at = record.finished_at if has_ended else piece.workspace.modified(f"{piece.folder}/result.json")
    assert changed_at
    return {
        "brief_id": record.brief.brief_id,
        "topic": record.brief.topic,
        "title": record.title,
        "pipeline": record.brief.kind,
        "status": record.status or "unfinished",
        "draft_kind": record.draft_kind,
        "level": record.level if record.status else None,
        "review": review_state(piece, record),
        "reason": record.reason if record.status else "",
        "descent": record.descents[0].cause if record.descents else None,
        "edition": record.edition,
        "delivered": record.delivered,
        "rounds": record.best_round and record.best_round - record.first_round + 1,
        "has_sources": bool(record.brief.sources),
        "changed_at": round(changed_at.timestamp() * 1_000_000),
    }
