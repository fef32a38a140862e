"""`nightdesk dashboard --demo`."""

import json
from datetime import UTC, datetime

from nightdesk.cli.simulated import empty_simulated_workspace
from nightdesk.demo.month import Month
from nightdesk.demo.showpieces import write_showpieces
from nightdesk.storage.ledger import write_events
from nightdesk.storage.workspace import FORMAT, MARKER, Workspace


def make_demo(location: str) -> None:
    """It is kept for the day, with whatever has been approved in it."""
    workspace, today = Workspace(location), datetime.now(UTC).date().isoformat()
    if workspace.read("demo") == today.encode():
        return
    empty_simulated_workspace(location)
    workspace.write(MARKER, json.dumps({"format": FORMAT, "simulated": True}))
    month = Month(workspace)
    month.write_ordinary_work()
    write_showpieces(month)
    write_events(workspace, [row.as_event() for row in month.rows])
    workspace.write("demo", today)
