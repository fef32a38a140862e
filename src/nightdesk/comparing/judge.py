"""What the judge of a pair is shown and asked. It learns nothing of how either piece was made."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from nightdesk.agent.files import Folder
from nightdesk.agent.loop import Conversation
from nightdesk.agent.messages import Image, ReplySize
from nightdesk.agent.tools import Tool
from nightdesk.checks.browser import Browser
from nightdesk.comparing.comparison import Preference, Ruling
from nightdesk.materials.differences import difference
from nightdesk.pipelines.browsing import Browsing
from nightdesk.pipelines.dossier import Dossier
from nightdesk.pipelines.excerpts import reading_turns, source_files
from nightdesk.pipelines.pipeline import BUILT_IN, Pipeline
from nightdesk.pipelines.prompting import variables
from nightdesk.pipelines.templates import Templates
from nightdesk.snapshot import Snapshot
from nightdesk.text import digest, unfenced

# A project's own prompts belong to its recipe, so none of them is looked for here.
TEMPLATES = Templates("the judge", [Path(__file__).parent, BUILT_IN / "shared"])
RULING = ReplySize(least=300, likely=700, most=3000)


class Decision(BaseModel):
    defects_in_a: list[str] = Field(description="one line each")
    defects_in_b: list[str] = Field(description="one line each")
    reason: str = Field(description="what decides it, in two to four sentences")
    preferred: Literal["A", "B", "neither"]


@dataclass(frozen=True)
class Exhibit:
    """One trial's delivered files."""

    files: Snapshot
    screenshots: Sequence[Image]


class Hearing:
    """One pair in one order, with the brief and the sources of both."""

    def __init__(
        self, dossier: Dossier, pipeline: Pipeline, baseline: Exhibit, challenger: Exhibit, baseline_first: bool
    ) -> None:
        self.dossier, self.pipeline, self.baseline_first = dossier, pipeline, baseline_first
        self.exhibits = {"A": baseline, "B": challenger} if baseline_first else {"A": challenger, "B": baseline}

    def __str__(self) -> str:
        return "; ".join(f"{letter}: {exhibit.files}" for letter, exhibit in self.exhibits.items())


def ruling_on(hearing: Hearing, browser: Browser) -> Conversation[Ruling]:
    dossier, pipeline = hearing.dossier, hearing.pipeline
    pages = {
        letter: Browsing(browser, lambda files=exhibit.files: files, pipeline.entry, dossier.hosts)  # type: ignore[misc]
        for letter, exhibit in hearing.exhibits.items()
        if pipeline.is_page
    }
    tools = [_tool_for(letter, page) for letter, page in pages.items()]
    known = variables(pipeline, dossier, None, short=False)
    if not all(source["whole"] for source in known["sources"]):
        texts = {path: source.text for path, source in source_files(dossier.sources).items()}
        tools.append(Tool.of(Folder({}, lambda: texts).read_file))

    def accept(reply: str) -> Ruling:
        decision = Decision.model_validate_json(unfenced(reply))
        if unused := [letter for letter, page in pages.items() if not page.seen()]:
            raise ValueError(f"you have not used page {' or '.join(unused)}. Use it, and then decide.")
        return _as_ruling(decision, hearing.baseline_first)

    known |= {"tools": [tool.spec.name for tool in tools], "noun": pipeline.definition.noun}
    prompt = TEMPLATES.prompt("judge.md", **known, is_page=pipeline.is_page, exhibits=_shown(hearing))
    images = [
        image.model_copy(update={"caption": f"{letter}: {image.caption}"})
        for letter, exhibit in hearing.exhibits.items()
        for image in exhibit.screenshots
    ]
    images += dossier.outset.previews.values()
    return Conversation(
        replace(prompt, images=images, likely_turns=2 if pages else 1),
        accept,
        RULING,
        tools,
        Decision,
        reading_turns(dossier.sources),
    )


def _tool_for(letter: str, page: Browsing) -> Tool:
    tool = Tool.of(page.use_page)
    description = f"For page {letter}. {tool.spec.description}"
    return replace(tool, spec=replace(tool.spec, name=f"use_page_{letter.lower()}", description=description))


def _shown(hearing: Hearing) -> dict[str, dict[str, Any]]:
    """An article is read, and a page is used. Of a change to either, the difference is shown too."""
    pipeline, original = hearing.pipeline, hearing.dossier.outset.original
    shown = {}
    for letter, exhibit in hearing.exhibits.items():
        texts = exhibit.files.texts(pipeline.editable)
        change = difference(original.texts(pipeline.editable), texts) if original else ""
        text = "" if pipeline.is_page else texts[pipeline.entry]
        # A piece must not be able to close its own frame, and then speak as the brief or as the other piece.
        framed = {name: it.replace("</piece", "<\\/piece") for name, it in {"text": text, "change": change}.items()}
        # Without the id, the two orders of a pair of pages would be requests with the very same text.
        shown[letter] = framed | {"id": digest(texts)[:6]}
    return shown


def _as_ruling(decision: Decision, baseline_first: bool) -> Ruling:
    a: Preference = "baseline" if baseline_first else "challenger"
    b: Preference = "challenger" if baseline_first else "baseline"
    sides: dict[str, Preference] = {"A": a, "B": b, "neither": "neither"}
    defects = {a: decision.defects_in_a, b: decision.defects_in_b}
    return Ruling(
        baseline_first=baseline_first,
        preferred=sides[decision.preferred],
        reason=decision.reason,
        baseline_defects=defects["baseline"],
        challenger_defects=defects["challenger"],
    )
