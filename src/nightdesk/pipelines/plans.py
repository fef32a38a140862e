"""The plan that a model returns, and how it is written down as spec.md."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

from pydantic import BaseModel, Field, field_validator

from nightdesk.agent.files import SAFE_PATH
from nightdesk.briefs.brief import MAX_LENGTH, Brief
from nightdesk.checks.scenarios import Scenario
from nightdesk.languages import language_code
from nightdesk.pipelines.parts import MAX_PARTS, Part
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.pipelines.spec import MachineChecks, front_matter_of
from nightdesk.text import fold, slug

FEATURES_IN_ONE_GO = 12
MAX_SCENARIOS = 2 * MAX_PARTS
SHORTEST_PART = 10
ID = "two or three lower-case English words joined by hyphens"
OF_A_WHOLE = {
    "consistent": "Its parts read as one maker's work: they agree in facts, names, terms, voice and look.",
    "not-repetitive": "No part says or does at length what another already has.",
}


class Criterion(BaseModel):
    id: str = Field(description=ID)
    test: str


class Plan(BaseModel):
    language: str = Field(description="a code such as en or ja")
    reader: str
    approach: str
    outline: list[str]
    required_phrases: list[str]
    criteria: list[Criterion] = Field(min_length=1, max_length=10)

    _known_language = field_validator("language")(language_code)


class ArticlePlan(Plan):
    length: int = Field(ge=10, le=MAX_LENGTH, description="words, or characters for Japanese and Chinese")


class Chapter(BaseModel):
    id: str = Field(description=ID)
    title: str
    job: str = Field(description="what it covers that no other part does")
    length: int = Field(ge=SHORTEST_PART)
    needs: list[str] = Field(default=[], description="ids of earlier parts whose very text its writer must read")


class LongArticlePlan(ArticlePlan):
    title: str
    parts: list[Chapter] = Field(min_length=2, max_length=MAX_PARTS)


class Feature(BaseModel):
    id: str = Field(description=ID)
    does: str


class SitePart(BaseModel):
    id: str = Field(description=ID)
    title: str
    job: str
    features: list[str] = Field(description="their ids")
    files: list[str] = Field(min_length=1, description="every file that it writes")
    needs: list[str] = Field(default=[], description="ids of earlier parts, besides the first, that it builds on")


class PagePlan(Plan):
    look: str = ""
    features: list[Feature] = []
    scenarios: list[Scenario] = Field(max_length=MAX_SCENARIOS)
    parts: list[SitePart] = Field(default=[], max_length=MAX_PARTS)


class Script(BaseModel):
    scenarios: list[Scenario] = Field(min_length=1, max_length=MAX_SCENARIOS)


class ChangePlan(Plan):
    may_change: list[str] = []
    leave_as_is: bool = False


class PageChangePlan(ChangePlan):
    scenarios: list[Scenario] = Field(default=[], max_length=6)


def write_spec(plan: Plan, brief: Brief, pipeline: Pipeline, standing: dict[str, str], banned: list[str]) -> str:
    """Raises `ValueError` if the plan's parts don't add up to a piece."""
    features = {_id(it.id): _line(it.does) for it in plan.features} if isinstance(plan, PagePlan) else {}
    parts = list(_chapters(plan, brief) if isinstance(plan, LongArticlePlan) else _site_parts(plan, features, pipeline))
    criteria = [(slug(it.id) or "criterion", it.test) for it in plan.criteria]
    criteria += (standing | (OF_A_WHOLE if parts else {})).items()
    sections = {
        "Reader": _line(plan.reader),
        "Approach": _line(plan.approach),
        "Look": _line(plan.look) if isinstance(plan, PagePlan) else "",
        "Outline": "\n".join(f"{number}. {_line(item)}" for number, item in enumerate(plan.outline, 1)),
        "Features": "" if parts else "\n".join(f"- {name}: {does}" for name, does in features.items()),
        "Parts": "\n\n".join(map(str, parts)),
        "Criteria": "\n".join(f"- {name}: {_line(test)}" for name, test in criteria),
    }
    body = "".join(f"\n## {heading}\n\n{text}\n" for heading, text in sections.items() if text)
    return front_matter_of(_checks(plan, brief, features, banned)) + body


def _checks(plan: Plan, brief: Brief, features: dict[str, str], banned: list[str]) -> dict[str, Any]:
    checks: dict[str, Any] = plan.model_dump(include=set(MachineChecks.model_fields), exclude_defaults=True)
    if not brief.translate:
        checks.pop("leave_as_is", None)
    for scenario in checks.get("scenarios", ()):
        # A scenario for a feature that the spec lacks is not run, and a misspelt name must not have that effect.
        if (feature := _id(scenario.pop("feature", ""))) in features:
            scenario |= {"feature": feature, "steps": scenario.pop("steps")}
    checks = {name: value for name, value in checks.items() if not getattr(brief, name, None)}
    # A phrase that is both required and banned would fail every round.
    wanted = [phrase for phrase in plan.required_phrases if not any(fold(it) in fold(phrase) for it in banned)]
    return checks | {
        "required_phrases": [it for it in wanted if it.strip() and it not in brief.keywords],
        "banned_phrases": [],
    }


def _chapters(plan: LongArticlePlan, brief: Brief) -> Iterator[Part]:
    """Their lengths are scaled to add up to the brief's, which a model's own seldom do."""
    _require_distinct([_id(it.id) for it in plan.parts])
    length_left, planned_left = brief.length or plan.length, sum(it.length for it in plan.parts)
    for it in plan.parts:
        length = max(round(length_left * it.length / planned_left), SHORTEST_PART)
        length_left, planned_left = length_left - length, planned_left - it.length
        yield Part(_id(it.id), _line(it.title), _line(it.job), list(map(_id, it.needs)), length=length)


def _site_parts(plan: Plan, features: dict[str, str], pipeline: Pipeline) -> Iterator[Part]:
    if not isinstance(plan, PagePlan) or len(features) <= FEATURES_IN_ONE_GO or not pipeline.takes_more_pages:
        return
    _require_distinct([_id(it.id) for it in plan.parts])
    unplaced = dict(features)
    for it in plan.parts:
        files = list(dict.fromkeys([pipeline.entry, *it.files] if it is plan.parts[0] else it.files))
        for name in files:
            if not (SAFE_PATH.fullmatch(name) and any(fnmatchcase(name, pattern) for pattern in pipeline.writable)):
                raise ValueError(f"{name!r} is no plain relative path of these: {', '.join(pipeline.writable)}.")
        own = {name: unplaced.pop(name) for name in map(_id, it.features) if name in unplaced}
        yield Part(_id(it.id), _line(it.title), _line(it.job), list(map(_id, it.needs)), files, features=own)
    if unplaced:
        raise ValueError(f"with over {FEATURES_IN_ONE_GO} features, each must be in a part: {', '.join(unplaced)}.")


def _require_distinct(ids: Sequence[str]) -> None:
    if len(set(ids)) < len(ids):
        raise ValueError("each part needs an id of its own.")


def _id(written: str) -> str:
    """It is read back as an id only if it is in ASCII, and is not the name of one of a part's fields."""
    name = slug(written.encode("ascii", "backslashreplace").decode())
    return f"the-{name}" if name in ("needs", "files", "length") else name


def _line(text: str) -> str:
    """A model's line breaks must not open sections of their own."""
    return " ".join(text.split()).lstrip("#")
