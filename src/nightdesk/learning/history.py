"""Bringing the `decisions` table up to date: decisions from before it existed, and edits that nobody has noticed."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime

from sqlalchemy import select

from nightdesk.errors import InputError
from nightdesk.pipelines.decision_log import DecisionLog
from nightdesk.reports import Ledger, records
from nightdesk.storage.database import facts
from nightdesk.storage.piece import stored_pieces
from nightdesk.storage.rows import DecisionRow
from nightdesk.storage.store import Store
from nightdesk.text import digest

IMPORTED = "earlier decisions imported"


def import_earlier_decisions(store: Store) -> None:
    """An earlier release kept decisions only in the logs and in result.json. They are given their rows, once."""
    is_done = select(facts).where(facts.c.name == IMPORTED)
    with store.database.reading() as connection:
        if connection.execute(is_done).first() or not store.export():
            return
    log, known = DecisionLog(store), Ledger(store.settings.workspace).sql("SELECT * FROM {decisions}")
    rows = {row.id: row for row in reversed(list(_logged(store, log)))}
    decided = {(it["brief_id"], it["edition"], it["decision"]) for it in records(known)}
    decided |= {(row.brief_id, row.edition, row.decision) for row in rows.values()}
    rows |= {row.id: row for row in _stored(store, log) if (row.brief_id, row.edition, row.decision) not in decided}
    with store.database.transaction() as connection:
        if not connection.execute(is_done).first():
            for name in rows.keys() - set(known.id):
                store.journal.add(connection, rows[name].as_event())
            connection.execute(facts.insert(), {"name": IMPORTED, "value": "yes"})


def notice_all_edits(store: Store, on_damage: Callable[[InputError], None]) -> None:
    """A piece that a run is working on is left for the next time."""
    log, running = DecisionLog(store), store.leases.unfinished()
    for piece, record in stored_pieces(store.workspace, on_damage):
        for edition in () if running.get(piece.brief_id) else range(1, (record.delivered or 0) + 1):
            try:
                if log.unnoticed(piece, record, edition):
                    with store.borrowing(piece):
                        log.notice_edits(piece, piece.record() or record, edition)
            except InputError as damage:
                on_damage(damage)


def _logged(store: Store, log: DecisionLog) -> Iterator[DecisionRow]:
    for name in store.workspace.names("logs"):
        for line in (store.workspace.read(f"logs/{name}") or b"").splitlines() if name.endswith(".jsonl") else ():
            if b'"event": "approved"' not in line and b'"event": "sent_back"' not in line:
                continue
            with suppress(ValueError, KeyError):
                if "decision_id" in (event := json.loads(line)):
                    continue
                brief_id, edition = event["brief_id"], event["edition"]
                if event["event"] == "sent_back":  # The event names the edition that the note opened.
                    earlier = (it.edition for it in log.deliveries_of(brief_id) if it.edition < event["edition"])
                    edition = max(earlier, default=edition - 1)
                yield _row(
                    log, brief_id, edition, datetime.fromisoformat(event["ts"]), event["event"], event.get("note")
                )


def _stored(store: Store, log: DecisionLog) -> Iterator[DecisionRow]:
    """Logs may have been deleted, but a piece still has its approval and its latest note."""
    for piece, record in stored_pieces(store.workspace, on_damage=lambda damage: None):
        when = record.finished_at or datetime.now(UTC)
        if record.approved:
            yield _row(log, piece.brief_id, record.approved, when, "approved", None)
        if record.opened_by == "editor" and record.note and record.based_on:
            yield _row(log, piece.brief_id, record.based_on, when, "sent_back", record.note)


def _row(log: DecisionLog, brief_id: str, edition: int, when: datetime, decision: str, note: str | None) -> DecisionRow:
    """A command that was given twice was logged twice, and has one id."""
    return log.row(brief_id, edition, when, note, id=digest(brief_id, edition, decision, note), decision=decision)
