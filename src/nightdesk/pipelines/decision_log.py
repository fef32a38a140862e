"""Putting a person's approvals, notes and hand edits into the ledger, each with what made the edition."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from typing import Any

from nightdesk.errors import InputError
from nightdesk.pipelines.hand_edits import FileEdit, mark_noticed, unnoticed_edits
from nightdesk.private_files import without_keys
from nightdesk.storage.piece import Piece, Record
from nightdesk.storage.rows import DecisionRow
from nightdesk.storage.store import Store
from nightdesk.text import content_digest, digest

MAX_PASSAGES = MAX_PATHS = 20
MAKER = ("pipeline", "recipe", "level", "provider", "model")


@dataclass(frozen=True)
class Delivery:
    """An edition, as the ledger's `outcomes` have it."""

    ts: datetime
    edition: int
    passed: bool
    best_round: int | None
    maker: dict[str, Any]


class DecisionLog:
    """For some pieces, or by default for any. Whoever records an edit must hold the piece's lease.

    It asks the ledger once for all of them, so decisions on many pieces should share one.
    """

    def __init__(self, store: Store, pieces: Sequence[Piece] = ()) -> None:
        self._store, self._brief_ids = store, [piece.brief_id for piece in pieces]

    def record(self, record: Record, decision: str, note: str | None = None) -> str:
        """An approval or a note on the edition that `record` has as delivered. Returns the row's id."""
        assert record.delivered
        row = self._row_on(record, record.delivered, decision=decision, note=note)
        self._store.journal.record(row.as_event())
        return row.id

    def unnoticed(self, piece: Piece, record: Record, edition: int) -> list[FileEdit]:
        if edition == record.edition:
            return unnoticed_edits(piece, record, edition, record.best_round)
        delivery = self._delivery(piece.brief_id, edition)
        return unnoticed_edits(piece, record, edition, delivery.best_round if delivery else None)

    def notice_edits(self, piece: Piece, record: Record, edition: int | None = None) -> None:
        """Record what has been edited in an edition, by default the latest, since that was last done."""
        edition, edits = edition or record.delivered or 0, []
        with suppress(InputError):  # A damaged round must not stop an approval. The edit keeps, and `learn` names it.
            edits = self.unnoticed(piece, record, edition) if edition else []
        if not edits:
            return
        passages = list(islice((it for edit in edits for it in edit.passages(self._without_secrets)), MAX_PASSAGES))
        contents = [[edit.path, content_digest(edit.before), content_digest(edit.after)] for edit in edits]
        row = self._row_on(
            record,
            edition,
            # After a kill between the row and the mark, the same id comes again, and the day's file takes it once.
            id=digest(piece.brief_id, edition, contents, datetime.now(UTC).date()),
            decision="edited",
            paths=[edit.path for edit in edits[:MAX_PATHS]],
            before=[passage.before for passage in passages],
            after=[passage.after for passage in passages],
        )
        self._store.journal.record(row.as_event())
        mark_noticed(piece, edition, edits)

    def row(self, brief_id: str, edition: int, ts: datetime, note: str | None = None, **own: Any) -> DecisionRow:
        """A row about the edition as it had been delivered by `ts`."""
        delivery = self._delivery(brief_id, edition, ts)
        known = delivery.maker | {"passed": delivery.passed} if delivery else {}
        fields: dict[str, Any] = {"run_id": self._store.run_id} | own | known
        return DecisionRow(
            brief_id=brief_id, edition=edition, ts=ts, note=self._without_secrets(note or "") or None, **fields
        )

    def deliveries_of(self, brief_id: str) -> list[Delivery]:
        """Oldest first. A draft that a later run finished is there twice."""
        return self._deliveries.get(brief_id, [])

    def _row_on(self, record: Record, edition: int, **own: Any) -> DecisionRow:
        self._catch_up(record)
        # The piece's own record speaks where the ledger has lost the outcome.
        passed = record.status == "passed" if edition == record.edition else None
        now = datetime.now(UTC)
        return self.row(record.brief.brief_id, edition, now, pipeline=record.brief.kind, passed=passed, **own)

    def _catch_up(self, record: Record) -> None:
        """A run may have delivered the piece since the ledger was asked."""
        brief_id = record.brief.brief_id
        if record.finished_at and all(it.ts < record.finished_at for it in self.deliveries_of(brief_id)):
            self._deliveries.update(self._read([brief_id]))

    def _delivery(self, brief_id: str, edition: int, by: datetime | None = None) -> Delivery | None:
        of_edition = [it for it in self.deliveries_of(brief_id) if it.edition == edition]
        in_time = [it for it in of_edition if not by or it.ts <= by] or of_edition  # Two machines' clocks may differ.
        return in_time[-1] if in_time else None

    def _without_secrets(self, text: str) -> str:
        return without_keys(self._store.journal.keys.scrub(text))

    @cached_property
    def _deliveries(self) -> dict[str, list[Delivery]]:
        return self._read(self._brief_ids)

    def _read(self, brief_ids: list[str]) -> dict[str, list[Delivery]]:
        from nightdesk.reports import Ledger, records  # DuckDB and pandas are slow to import, and often not needed.

        self._store.export()
        outcomes = Ledger(self._store.settings.workspace).sql(
            f"""SELECT ts, brief_id, edition, status, best_round, {", ".join(MAKER)} FROM {{outcomes}}
            WHERE status IN ('passed', 'draft') AND comparison IS NULL
                AND (len($briefs) = 0 OR brief_id IN (SELECT unnest($briefs::VARCHAR[])))
            ORDER BY ts""",
            briefs=brief_ids,
        )
        deliveries = defaultdict(list)
        for it in records(outcomes):
            maker = {name: it[name] for name in MAKER}
            delivery = Delivery(it["ts"], it["edition"], it["status"] == "passed", it["best_round"], maker)
            deliveries[it["brief_id"]].append(delivery)
        return deliveries
