"""End a run's work on a brief: deliver its best round, or say why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal

from nightdesk.checks.assets import is_used
from nightdesk.errors import BRIEFS_OWN_FAULTS, OUTSIDE_CAUSES, Descent, Failure, Owner
from nightdesk.pipelines.decisions import latest_edition
from nightdesk.pipelines.editions import conditions, edited_files
from nightdesk.pipelines.outcome import Outcome
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.pipelines.rounds import Rounds
from nightdesk.sites.configured import publishes_automatically
from nightdesk.snapshot import Snapshot
from nightdesk.storage.journal import Memo
from nightdesk.storage.piece import HANDOVER, DraftKind, Piece, Record, Round
from nightdesk.storage.rows import OutcomeRow, Tags
from nightdesk.storage.store import Store
from nightdesk.text import shorten

MAX_ATTEMPTS = 3
MENDABLE = ("bad_spec", "broken_check", "bad_request")
NEXT_FOR: dict[DraftKind | None, str] = {
    "interim": "the next run finishes it",
    "over-budget": "a higher budget finishes it",
}


@dataclass(frozen=True)
class Ending:
    """How the work ended."""

    failure: Failure | None  # the one that no level could absorb
    descents: Sequence[Descent]
    hindered: bool  # whether anything failed for a cause outside the brief
    unread_sources: Sequence[str]
    tags: Tags
    budget: Decimal
    seconds: float


def deliver(
    store: Store, piece: Piece, record: Record, rounds: Rounds, pipeline: Pipeline, ending: Ending, order_id: str
) -> Outcome:
    """Writes the edition, the ledger's row and result.json, and lets the brief go."""
    with store.database.reading() as connection:
        store.leases.confirm(connection, piece.brief_id)
    failure, best, delivered_before = ending.failure, rounds.best(), record.delivered == record.edition
    # After an account's failure, or with a spec or a check to be mended, the rounds so far are worth finishing.
    resumable = failure and (failure.owner is Owner.RUN or failure.cause in MENDABLE)
    if delivered_before and edited_files(piece, record):
        record.draft_kind, record.reason = "final", "it was edited while a run was finishing it, and the edits stand"
    elif best and (delivered_before or not resumable):
        _write_edition(piece, record, _without_unused_assets(rounds.files(best), piece, record, pipeline))
        _note_delivered(record, best, piece.spec_digest(), ending, pipeline.entry)
        # Only `publish` writes to a user's own files.
        is_automatic = publishes_automatically(store.settings, pipeline.is_page) and not record.brief.base
        if record.status == "passed" and is_automatic:
            _clear_for_publishing(piece, record)
    else:
        assert failure
        _note_undelivered(record, failure, piece.spec_digest())
    record.reason = store.journal.keys.scrub(record.reason)
    record.descents, record.order, record.finished_at = list(ending.descents), order_id, datetime.now(UTC)
    record.conditions = conditions(record.brief, store.settings)
    record.cost_usd = float(store.budget.balances(piece.brief_id, record.edition).brief.spent)
    outcome = Outcome.of(piece, record)

    # A run that is killed between the row and result.json comes here again, and must not write a second row.
    once = f"outcome {record.edition} {order_id if record.carried_over else record.status}"
    if not store.journal.recall(piece.brief_id, once):
        store.journal.record(_row(outcome, record, len(rounds.made), ending).as_event(), Memo(once, ""))
    piece.save(record)
    own_fault = failure is not None and failure.cause in BRIEFS_OWN_FAULTS
    store.leases.release(piece.brief_id, finished=not record.is_queued, forget=own_fault)
    return outcome


def _without_unused_assets(files: Snapshot, piece: Piece, record: Record, pipeline: Pipeline) -> Snapshot:
    if not (materials := piece.materials(record.edition)).assets:
        return files
    texts, own = files.texts(pipeline.editable), materials.original.files if materials.original else {}
    unused = {it.name for it in materials.assets if it.name not in own and not is_used(it.name, texts)}
    return Snapshot({name: content for name, content in files.items() if name not in unused})


def _write_edition(piece: Piece, record: Record, files: Snapshot) -> None:
    """An earlier draft or a killed run may have left files. Those are replaced, unless their owner has edited them."""
    folder, edited = f"v{record.edition}", edited_files(piece, record)
    for path in files.keys() - edited:
        piece.write(f"{folder}/{path}", files[path])
    for path in piece.edition(record.edition).keys() - files.keys() - edited:
        piece.remove(f"{folder}/{path}")


def _note_delivered(record: Record, best: Round, spec: str, ending: Ending, entry: str) -> None:
    passed = best.passed and best.spec == spec
    record.status, record.level = "passed" if passed else "draft", best.judged_at or best.level
    record.draft_kind = None if passed else _draft_kind(ending)
    record.title, record.best_round = best.title or record.brief.topic, best.number
    record.inherited, record.unsupported = best.inherited, [it.text for it in best.claims if not it.source]
    record.missing_parts, record.has_handover = best.missing, HANDOVER in best.paths
    record.spec = best.spec or spec  # A spec that came after a plain reply is no edit.
    record.delivered, record.entry, record.delivered_brief = record.edition, entry, None
    record.reason = "; ".join(filter(None, [*_shortcomings(best, spec, ending), NEXT_FOR.get(record.draft_kind)]))


def _note_undelivered(record: Record, failure: Failure, spec: str) -> None:
    if failure.cause in BRIEFS_OWN_FAULTS:
        record.attempts += 1
    if failure.cause == "source_down":
        record.waits_for_sources += 1
    parked = record.attempts >= MAX_ATTEMPTS
    record.status, record.level = "failed" if parked or failure.cause == "bad_request" else "skipped", "skip"
    record.spec = spec
    record.reason = shorten(str(failure), 400) + (f" (given up after {MAX_ATTEMPTS} attempts)" if parked else "")


def _clear_for_publishing(piece: Piece, record: Record) -> None:
    """It is noted with the delivery itself, so that a run which dies before publishing leaves it for the next."""
    if record.opened_by in ("brief", "original") and record.approval:
        withheld = "not published: it would replace an approved edition, so it needs approving too"
    elif edited_files(piece, record):
        withheld = "not published: its files are not the ones that were checked"
    else:
        latest = latest_edition(piece, record)
        assert latest
        record.automatic, record.to_publish = latest.clearance(), True
        return
    record.reason = "; ".join(filter(None, [record.reason, withheld]))


def _draft_kind(ending: Ending) -> DraftKind:
    causes = {descent.cause for descent in ending.descents}
    if ending.failure:
        causes.add(ending.failure.cause)
    fell_back_to_less = ending.hindered and "no_tools" in causes
    if causes & {*OUTSIDE_CAUSES, "bad_spec", "broken_check"} or fell_back_to_less:
        return "interim"
    return "over-budget" if "budget" in causes else "final"


def _shortcomings(best: Round, spec: str, ending: Ending) -> list[str]:
    said = [] if best.spec == spec else ["made to an earlier spec"]
    if best.missing:
        said.append(f"missing parts: {shorten('; '.join(best.missing), 600)}")
    elif best.findings is None:
        said.append("not checked")
    elif best.findings:
        said.append(f"failed checks: {', '.join(dict.fromkeys(finding.check for finding in best.findings))}")
    if best.verdicts is None and not best.missing:
        said.append("not judged")
    elif best.failed_criteria:
        said.append(f"failed criteria: {', '.join(verdict.criterion for verdict in best.failed_criteria)}")
    if best.unproven:
        said.append(f"not proven: {', '.join(best.unproven)}")
    first = Failure(*ending.descents[0]) if ending.descents else None
    if first:
        said.append(first.detail if first.cause == "no_tools" else f"stepped down after {shorten(str(first), 200)}")
    if ending.failure and not (first and first.cause == ending.failure.cause):
        said.append(f"stopped by {shorten(str(ending.failure), 400)}")
    return said + [f"source not read: {address}" for address in ending.unread_sources]


def _row(outcome: Outcome, record: Record, rounds: int, ending: Ending) -> OutcomeRow:
    return OutcomeRow(
        **ending.tags | {"level": outcome.level or "skip"},
        topic=record.brief.topic,
        status=outcome.status,
        draft_kind=outcome.draft_kind,
        cause=ending.failure.cause if ending.failure else None,
        reason=outcome.reason,
        cost_usd=outcome.cost_usd,
        budget_usd=float(ending.budget),
        rounds=rounds,
        best_round=record.best_round,
        descents=[descent.cause for descent in ending.descents],
        path=outcome.path,
        latency_s=ending.seconds,
    )
