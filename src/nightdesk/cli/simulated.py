"""What the drill and the demo share: a simulated workspace, and settings that can touch nothing real."""

import json
import shutil
from pathlib import Path
from typing import Any

from nightdesk.errors import InputError
from nightdesk.listing import USUAL_SLOWEST_SPEED
from nightdesk.settings import Settings
from nightdesk.storage.events import Event
from nightdesk.storage.workspace import Workspace

HARMLESS: dict[str, Any] = {
    **dict.fromkeys(("briefs", "state_url", "notify", "searxng_url", "site", "publish_to", "monthly_budget")),
    **dict.fromkeys(("auto_publish", "economy"), False),
}


def empty_simulated_workspace(location: str) -> Path:
    """Clears an earlier simulation away, and nothing else."""
    if "://" in location:
        raise InputError("simulated runs are written to a local folder")
    folder = Path(location).resolve()
    if folder.is_dir() and any(folder.iterdir()):
        if not Workspace(location).marker().get("simulated"):
            raise InputError(f"{folder} is not empty, and is not a simulated workspace: name another")
        for name in ("pieces", "comparisons", "ledger", "logs", ".cache"):
            shutil.rmtree(folder / name, ignore_errors=True)
        for file in folder.glob("state.db*"):
            file.unlink()
    return folder


def hurried(settings: Settings, speed: float) -> Settings:
    """The same limits on a clock that runs `speed` times as fast, so that a timeout takes seconds to show."""
    names = ("silence_timeout", "call_timeout", "step_timeout", "deadline", "backoff_min", "backoff_max")
    shorter = {name: seconds / speed for name in names if (seconds := getattr(settings, name))}
    slowest_speed = (settings.slowest_speed or USUAL_SLOWEST_SPEED) * speed
    return settings.model_copy(update=HARMLESS | shorter | {"slowest_speed": slowest_speed})


def logged_events(workspace: Path) -> list[Event]:
    return [
        json.loads(line) for file in sorted(workspace.glob("logs/*.jsonl")) for line in file.read_bytes().splitlines()
    ]
