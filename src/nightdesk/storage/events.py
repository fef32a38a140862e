"""Events: the lines of the JSON logs. Each ledger row is one, and so is each change in a piece's review state."""

import uuid
from datetime import UTC, datetime
from typing import Any

Event = dict[str, Any]


def timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="microseconds").replace("+00:00", "Z")


def new_event(kind: str, run_id: str, **fields: Any) -> Event:
    now = timestamp(datetime.now(UTC))
    every = {"brief_id": None, "step": None, "turn": None}
    return {"id": uuid.uuid4().hex, "ts": now, "event": kind, "format": 1, "run_id": run_id} | every | fields
