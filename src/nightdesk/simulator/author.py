"""The simulated model. It plays back model-written samples, choosing its reply from the request alone."""

import json
import re
import zlib
from collections.abc import Callable, Collection
from functools import cache
from importlib.resources import files
from typing import Any

import yaml
from pydantic import BaseModel

from nightdesk.simulator.commission import citation, is_for_a_page
from nightdesk.simulator.exchange import Answer, Json, Seen
from nightdesk.simulator.judge import rule

DEFECTS = ("machine", "judged")
MIXES: tuple[tuple[str, ...], ...] = ((), ("machine",), DEFECTS, (), ("judged",), DEFECTS)


class Edit(BaseModel):
    path: str
    old: str
    new: str


class Sample(BaseModel):
    """A first draft with two defects, one for the machine checks and one for the evaluator, and the fix for each."""

    brief: dict[str, Any]
    plan: Json
    draft: dict[str, str]
    fixes: dict[str, list[Edit]]
    failing_verdicts: list[Json]
    passing_verdicts: list[Json]
    plain: str

    def first_draft(self, defects: Collection[str]) -> dict[str, str]:
        draft = dict(self.draft)
        for edit in (edit for defect in DEFECTS if defect not in defects for edit in self.fixes[defect]):
            draft[edit.path] = draft[edit.path].replace(edit.old, edit.new)
        return draft

    def has(self, defect: str, text: str) -> bool:
        return all(edit.old in text and not (edit.old in edit.new and edit.new in text) for edit in self.fixes[defect])


@cache
def samples() -> dict[str, Sample]:
    found = sorted(files("nightdesk.simulator").joinpath("samples").iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".yaml"): Sample(**yaml.safe_load(file.read_text("utf-8"))) for file in found}


def mixed_defects(topic: str) -> tuple[str, ...]:
    """A third of topics pass at once, a third after one revision and a third after two."""
    return MIXES[zlib.crc32(topic.encode()) % len(MIXES)]


def sample_for(topic: str, page: bool) -> Sample:
    """The sample whose topic this one contains, or else any of the right kind and script."""
    kind = [it for it in samples().values() if (it.brief.get("kind") == "page") == page]
    return max(kind, key=lambda it: (it.brief["topic"] in topic, it.brief["topic"].isascii() == topic.isascii()))


class Author:
    def __init__(self, defects: Callable[[str], Collection[str]] = mixed_defects) -> None:
        self.defects = defects

    def __call__(self, seen: Seen) -> Answer:
        if seen.role == "judge":
            return rule(seen)
        topic = match[1] if (match := re.search(r"(?m)^Topic: (.*)", seen.prompt)) else seen.prompt[:100]
        sample = sample_for(topic, page=is_for_a_page(seen))
        shown = dict(re.findall(r'(?s)<file path="([^"]+)">\n(.*?)\n</file>', seen.prompt))
        present = [defect for defect in DEFECTS if sample.has(defect, "\n".join(shown.values()))]
        if seen.role == "planner":
            return Answer(json.dumps(sample.plan, ensure_ascii=False))
        if seen.role == "evaluator":
            written = {
                it["criterion"]: it
                for it in (sample.failing_verdicts if "judged" in present else sample.passing_verdicts)
            }
            criteria = re.findall(
                r"(?m)^- ([\w-]+): ",
                seen.prompt.partition("## Criteria")[2].partition("## Scen")[0].partition("</spec>")[0],
            )
            unknown = {
                "evidence": "Simulated verdict on a criterion that the sample does not have.",
                "passed": True,
                "fix": "",
            }
            verdicts = [written.get(name) or {"criterion": name} | unknown for name in criteria]
            verdicts = [
                it | {"evidence": f"{it['evidence']} {citation(seen)}"} if it["passed"] else it for it in verdicts
            ]
            return Answer(json.dumps({"verdicts": verdicts}, ensure_ascii=False))
        if seen.role == "plain":
            return Answer(sample.plain)
        if not shown:
            draft = sample.first_draft(self.defects(topic))
            return Answer(calls=[("write_file", {"path": path, "content": text}) for path, text in draft.items()])
        if present:
            return Answer(calls=[("edit_file", edit.model_dump()) for edit in sample.fixes[present[0]]])
        # Asked for something that the sample has no answer to, such as an editor's note: the smallest change.
        return Answer(calls=[("write_file", {"path": next(iter(shown)), "content": "\n", "append": True})])
