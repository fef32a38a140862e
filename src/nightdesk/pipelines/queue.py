"""What is waiting, and what is being worked on."""

from dataclasses import dataclass, field
from datetime import datetime

from nightdesk.briefs.brief import comparison_of
from nightdesk.errors import InputError
from nightdesk.pipelines.editions import is_in_use
from nightdesk.pipelines.part_states import part_states, parts_done
from nightdesk.storage.piece import DELIVERED, Piece, Record
from nightdesk.storage.store import Store


@dataclass(frozen=True)
class Waiting:
    record: Record
    state: str  # running, to publish, sent back or carried over
    parts: str  # of a long piece, how many are done


@dataclass
class Queue:
    waiting: list[Waiting] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)  # what is wrong with each piece that could not be read


def read_queue(store: Store) -> Queue:
    """Each brief that has been begun and is not finished."""
    queue, today = Queue(), datetime.now(store.settings.timezone).date()
    for brief_id, run_id in store.leases.unfinished().items():
        if comparison_of(brief_id):  # Only its own `compare` command goes on with a trial.
            continue
        piece = Piece(store.workspace, brief_id)
        try:
            record = piece.record()
            if not record or not record.is_queued or (is_in_use(piece, record) and not record.to_publish):
                continue
            parts = parts_done(part_states(piece, record))
        except InputError as damage:
            queue.damaged.append(str(damage))
            continue
        if run_id:
            queue.waiting.append(Waiting(record, "running", parts))
        elif record.to_publish and record.status in DELIVERED:
            queue.waiting.append(Waiting(record, "to publish", parts))
        elif record.is_sent_back:
            queue.waiting.append(Waiting(record, "sent back", parts))
        elif record.brief.on(today) == record.brief:  # Yesterday's daily piece has lapsed.
            queue.waiting.append(Waiting(record, "carried over", parts))
    return queue
