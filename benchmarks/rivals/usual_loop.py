"""The planner, builder and evaluator loop that both peers run: its prompts, its schemas and its files."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from looking import Browser, Image, Look, Scenario
from pydantic import BaseModel, ConfigDict

MODEL, EFFORT = "claude-sonnet-5-6", "medium"
MAX_TOKENS, TIMEOUT_SECONDS = 32_000, 900
ROUNDS = 6
PLANNER = (
    "You are the planner. Turn the brief into a spec, with three to five testable criteria and, for a web page, the "
    "scenarios that must work. Write no content."
)
BUILDER = (
    "You are the builder. Make what the spec describes, to a professional standard and in the brief's language, as "
    "article.md or index.html. If there is feedback, fix it all with edits. Invent no facts. Call save once."
)
EVALUATOR = (
    "You are the evaluator. Be sceptical. Judge every criterion with evidence, and also whether the work is on brief, "
    "truthful and finished. Try a page as a careless visitor would, with all your probes in one turn."
)
USE_PAGE = "Take steps on the page, which stays as your last call left it. Returns problems and the accessibility tree."


class Criterion(BaseModel):
    id: str
    test: str


class Plan(BaseModel):
    # Whatever else a recorded plan holds is passed on in the spec.
    model_config = ConfigDict(extra="allow")
    reader: str = ""
    approach: str = ""
    outline: list[str] = []
    criteria: list[Criterion]


class PagePlan(Plan):
    scenarios: list[Scenario] = []


class Verdict(BaseModel):
    criterion: str
    evidence: str = ""
    passed: bool
    fix: str = ""


class Evaluation(BaseModel):
    verdicts: list[Verdict]


class File(BaseModel):
    path: str
    content: str


class Edit(BaseModel):
    path: str
    old: str
    new: str


@dataclass(frozen=True)
class Prompt:
    context: str  # This is the same in every round, and so is worth caching.
    task: str
    images: Sequence[Image] = ()


class Piece:
    def __init__(self, brief: dict[str, Any], folder: Path, browser: Browser) -> None:
        self.brief, self.folder, self.browser = brief, folder, browser
        self.is_page = brief.get("kind") == "page"
        self.plan_type = PagePlan if self.is_page else Plan
        self.files: dict[str, str] = {}
        self.look: Look | None = None

    def save(self, files: Sequence[File], edits: Sequence[Edit]) -> None:
        """Nothing is changed unless every edit fits."""
        changed = self.files | {file.path: file.content for file in files}
        for edit in edits:
            if changed.get(edit.path, "").count(edit.old) != 1:
                raise ValueError(f"{edit.old!r} must occur exactly once in {edit.path}")
            changed[edit.path] = changed[edit.path].replace(edit.old, edit.new)
        self.files = changed

    def deliver(self) -> None:
        for path, text in self.files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_bytes(text.encode())


class Team(Protocol):
    """A framework's three agents. Each call starts a context of its own."""

    async def plan(self, brief: str) -> Plan: ...
    async def build(self, prompt: Prompt) -> None: ...
    async def evaluate(self, prompt: Prompt) -> Evaluation: ...


async def make(piece: Piece, team: Team) -> None:
    brief = _brief_text(piece.brief)
    plan = await team.plan(brief)
    context, task = f"{brief}\n\nSpec:\n{_spec_text(plan)}", "Write it."
    for _ in range(ROUNDS):
        await team.build(Prompt(context, task))
        shown, images = "\n".join(f'<file path="{path}">\n{text}\n</file>' for path, text in piece.files.items()), []
        if piece.is_page:
            piece.look = Look(piece.browser, piece.files, piece.brief.get("hosts", []))
            images = await piece.look.screenshots(plan.scenarios)
        verdicts = (await team.evaluate(Prompt(context, shown, images))).verdicts
        if not (failures := [f"- {it.criterion}: {it.evidence} Fix: {it.fix}" for it in verdicts if not it.passed]):
            piece.deliver()
            return
        task = "\n".join([shown, "Feedback:", *failures])


def _brief_text(brief: dict[str, Any]) -> str:
    fields = [f"{name}: {value}" for name, value in brief.items() if name not in ("id", "sources")]
    sources = [f'<source name="{it}">\n{Path(it).read_text("utf-8")}\n</source>' for it in brief.get("sources", [])]
    return "\n".join(fields + sources)


def _spec_text(plan: Plan) -> str:
    """Plain lines take fewer tokens than the plan's JSON."""

    def line(item: object) -> str:
        if isinstance(item, Scenario):
            return f"{item.name}: {'; '.join(map(str, item.steps))}"
        return f"{item.id}: {item.test}" if isinstance(item, Criterion) else str(item)

    fields = {name: value if isinstance(value, list) else [value] for name, value in plan if value}
    return "\n".join("\n".join([f"## {name}", *map(line, items)]) for name, items in fields.items())


async def work_through(make_one: Callable[[Piece], Awaitable[None]]) -> None:
    """Make all the briefs at once. The command's arguments are the file of briefs and the output folder."""
    briefs, browser = map(json.loads, Path(sys.argv[1]).read_text().splitlines()), Browser()
    try:
        await asyncio.gather(*(make_one(Piece(brief, Path(sys.argv[2], brief["id"]), browser)) for brief in briefs))
    finally:
        await browser.close()
