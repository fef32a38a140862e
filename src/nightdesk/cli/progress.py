"""Live progress: each running brief's step, round and spend."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rich.console import Group
from rich.live import Live
from rich.spinner import Spinner

from nightdesk.briefs.brief import comparison_of
from nightdesk.cli.output import console, plain, table
from nightdesk.storage.events import Event
from nightdesk.text import shorten, usd

MAX_ROWS = 15


@dataclass
class _Row:
    level: str = ""
    step: str = ""
    round: int = 0
    spent: float = 0
    trouble: str = ""
    parts: str = ""  # of a long piece, how many are done


def _short_name(brief_id: str) -> str:
    comparison = comparison_of(brief_id)
    return brief_id.partition(f"{comparison}/")[2] if comparison else brief_id


class Progress:
    def __init__(self, total: int, counted: str = "done") -> None:
        self._counted = counted
        self.spent = self.estimated = 0.0
        self._total, self._finished, self._begun = total, 0, False
        self.published: list[str] = []
        self._running: dict[str, _Row] = {}
        self._held: set[str] = set()
        self._console = console(stderr=True)
        self._spinner = Spinner("dots")

    def observe(self, event: Event) -> None:
        brief_id = _short_name(event["brief_id"])
        if event["event"] == "step_started":
            self._begun = True
            row = self._running.setdefault(brief_id, _Row())
            row.level, row.round, row.trouble = event["level"], event["round"], ""
            row.step = " · ".join(filter(None, [event["part"], event["step"]]))
            step = f"{row.step} {row.round or ''}".strip()
            self._log(f"{brief_id}: {step} ({row.level}, {usd(row.spent)} so far)")
        elif event["event"] == "call" and brief_id in self._running:
            row = self._running[brief_id]
            row.spent += event["cost_usd"]
            self.spent += event["cost_usd"]
            if event.get("estimated"):
                self.estimated += event["cost_usd"]
            row.trouble = (
                f"{error.replace('_', ' ')} on try {event.get('attempt') or 1}" if (error := event.get("error")) else ""
            )
            if row.trouble:
                self._log(f"{brief_id}: {row.trouble}")
        elif event["event"] == "parts":
            row = self._running.setdefault(brief_id, _Row())
            if row.parts != (parts := f"{event['done']} of {event['listed']} parts"):
                row.parts = parts
                self._log(f"{brief_id}: {parts} done")
        elif event["event"] == "held_elsewhere":
            self._begun = True
            self._held.add(brief_id)
            self._log(f"{brief_id}: another run is making it")
        elif event["event"] == "published":
            self.published.append(f"{brief_id}: published {event['where']}")
        elif event["event"] == "outcome":
            self._running.pop(brief_id, None)

    def finish(self, brief_id: str) -> None:
        self._held.discard(brief_id)
        self._running.pop(_short_name(brief_id), None)
        self._finished += 1

    def spending(self) -> str:
        estimate = f", of which {usd(self.estimated)} is an estimate for calls that were cut short"
        return f"This run spent {usd(self.spent)}{estimate if self.estimated else ''}."

    def _log(self, line: str) -> None:
        if not self._console.is_terminal:  # A log gets lines instead of a redrawn table.
            self._console.print(plain(line), soft_wrap=True)

    def __rich__(self) -> Group:
        so_far = f"{self._finished} of {self._total} {self._counted}, {usd(self.spent)} spent"
        state = so_far if self._begun else "Starting Prefect"
        held = len(self._held - self._running.keys())
        self._spinner.update(text=f"{state}; another run is making {held}" if held else state)
        running = list(self._running.items())[:MAX_ROWS]
        rows = [
            (shorten(name, 45), it.level, it.step, it.round or "", usd(it.spent), it.trouble or it.parts)
            for name, it in running
        ]
        if not rows:
            return Group(self._spinner)
        return Group(table(["Brief", "Level", "Step", "Round", "Spend", ""], rows), self._spinner)

    @contextmanager
    def shown(self) -> Iterator[None]:
        if not self._console.is_terminal:
            yield
            return
        with Live(self, console=self._console, transient=True, redirect_stdout=False, refresh_per_second=4):
            yield
