"""What each role is asked, and which answers are accepted. Each function makes a conversation, and calls no model."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from pydantic import BaseModel, Field

from nightdesk.agent.edits import replace_once
from nightdesk.agent.loop import Conversation
from nightdesk.agent.messages import Image
from nightdesk.agent.tools import Tool
from nightdesk.checks.assets import is_used
from nightdesk.checks.emptiness import why_it_proves_nothing
from nightdesk.checks.evidence import Grounds
from nightdesk.checks.findings import Report
from nightdesk.checks.markdown import Document
from nightdesk.checks.wording import length_of
from nightdesk.errors import Failure, ToolError
from nightdesk.guards.levels import Level
from nightdesk.pipelines.critique import Critique, Judgement
from nightdesk.pipelines.dossier import Dossier
from nightdesk.pipelines.environment import Environment
from nightdesk.pipelines.excerpts import reading_turns, shown_sources, whole_sources
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.pipelines.plans import (
    ArticlePlan,
    ChangePlan,
    LongArticlePlan,
    PageChangePlan,
    PagePlan,
    Plan,
    Script,
    write_spec,
)
from nightdesk.pipelines.prompting import file_variables, standing_criteria, variables
from nightdesk.pipelines.recipe import Recipe
from nightdesk.pipelines.revisiting import Judged, revisit, with_earlier_support
from nightdesk.pipelines.shown_files import is_small
from nightdesk.pipelines.sizes import SITE_PLAN, is_long, plan_size, revision_size, verdicts_size, whole_size
from nightdesk.pipelines.spec import Spec
from nightdesk.pipelines.verdicts import CITE_AGAIN, FullEvaluation, judgement_of, open_claims, schema_for
from nightdesk.snapshot import Snapshot
from nightdesk.storage.piece import SPEC_EDITED
from nightdesk.text import unfenced

CONFLICT = re.compile(r"(?s)\W*CONFLICT\W*:\W*(.+)")


class Edit(BaseModel):
    path: str
    old: str
    new: str


class Edits(BaseModel):
    edits: list[Edit] = Field(min_length=1)


def planning(dossier: Dossier, recipe: Recipe, level: Level, environment: Environment) -> Conversation[Spec]:
    brief, pipeline, schema = dossier.brief, recipe.pipeline, plan_schema(dossier, recipe.pipeline)
    tools = environment.tools("planner", dossier, level)
    replies = count(1)

    def accept(reply: str) -> Spec:
        is_first_reply = next(replies) == 1
        plan = schema.model_validate_json(unfenced(reply))
        scenarios = plan.scenarios if isinstance(plan, PagePlan | PageChangePlan) else []
        if is_first_reply and (reasons := list(filter(None, map(why_it_proves_nothing, scenarios)))):
            raise ValueError(" ".join([*reasons, "Give the whole plan again."]))
        text = write_spec(plan, brief, pipeline, standing_criteria(pipeline, dossier), dossier.style.banned_phrases)
        return Spec.parse(text, "the plan")

    own = {"tools": _names(tools), "is_long": schema is LongArticlePlan}
    prompt = recipe.prompt("plan.md", dossier, None, level.short, _pictures(dossier, level), **own)
    return Conversation(prompt, accept, plan_size(brief, pipeline), tools, schema, reading_turns(dossier.sources))


def plan_schema(dossier: Dossier, pipeline: Pipeline) -> type[Plan]:
    if dossier.outset.work == "change":
        return PageChangePlan if pipeline.is_page else ChangePlan
    if pipeline.is_page:
        return PagePlan
    return LongArticlePlan if is_long(dossier.brief, pipeline) else ArticlePlan


def rescripting(
    dossier: Dossier, recipe: Recipe, spec: Spec, files: Snapshot, report: Report, level: Level
) -> Conversation[Spec]:
    def accept(reply: str) -> Spec:
        return spec.with_scenarios(Script.model_validate_json(unfenced(reply)).scenarios)

    known = variables(recipe.pipeline, dossier, spec, level.short) | file_variables(recipe.pipeline, dossier, files)
    known["findings"] = [finding for finding in report.findings if finding.check == "empty-scenario"]
    return Conversation(recipe.pipeline.prompt("rescript.md", **known), accept, SITE_PLAN, output=Script)


def building(
    dossier: Dossier,
    recipe: Recipe,
    spec: Spec | None,
    critique: Critique | None,
    level: Level,
    environment: Environment,
) -> Conversation[Snapshot]:
    """A first draft if the environment has none, and otherwise a change to what is in it."""
    entry, before = recipe.pipeline.entry, environment.texts()
    tools = environment.tools("builder", dossier, level)
    asked: dict[str, Any] = {"tools": _names(tools), "note": dossier.note}
    asked |= file_variables(recipe.pipeline, dossier, environment.snapshot(), str(critique or ""))
    # The builder fetches as it goes, and a retry must find the prompt that it has paid for.
    asked["sources"] = shown_sources(dossier, level.short, with_fetched=False)
    if critique:
        asked |= {"findings": critique.report.findings, "verdicts": critique.judgement.failed, "tried": critique.tried}
        asked["wishes"] = critique.judgement.wishes
        asked["note"] = SPEC_EDITED if critique.spec_edited else ""
    if entry in before and not recipe.pipeline.is_page:
        asked["present_length"] = length_of(Document(before[entry]).text, dossier.demands(spec).language)[0]
    # An edited spec may call for no change, and then the same text is checked and judged again.
    # Nor need a translation change if it is right already, as after a typo is corrected in its original.
    is_catching_up = dossier.outset.work == "translate" and not (critique or dossier.note)
    must_change = asked["note"] != SPEC_EDITED and not is_catching_up
    asked["is_first_draft"] = not critique if dossier.placement else entry not in before

    def accept(reply: str) -> Snapshot:
        """Only the files count, whatever the model says of them."""
        texts = environment.texts()
        if texts == before and critique and (conflict := CONFLICT.match(reply)):
            raise Failure("no_progress", f"the builder found a conflict: {conflict[1]}")
        if entry not in texts or (must_change and texts == before):
            raise ValueError(
                "no tool call has changed a file." if entry in before else f"no tool call has written {entry}."
            )
        own_files = dossier.placement.part.files if dossier.placement else []
        if unwritten := [name for name in own_files if name.endswith(".html") and name not in texts]:
            raise ValueError(f"no tool call has written {unwritten[0]}, to which other pages link.")
        return environment.snapshot()

    prompt = recipe.prompt("build.md", dossier, spec, level.short, _pictures(dossier, level), **asked)
    if asked["is_first_draft"] and "look_at_page" in asked["tools"]:
        prompt = replace(prompt, likely_turns=2)
    whole = whole_size(recipe.pipeline, dossier, spec)
    size = whole if asked["is_first_draft"] else revision_size(whole)
    return Conversation(prompt, accept, size, tools, reading_turns=reading_turns(dossier.sources))


def replying(
    dossier: Dossier, recipe: Recipe, spec: Spec | None, level: Level, base: Snapshot
) -> Conversation[Snapshot]:
    """The whole piece in one reply, with no tools. A user's own text is never written out again, only edited."""
    entry = recipe.pipeline.entry
    whole = {"sources": whole_sources(dossier)} if level.as_in_chat else {}
    name = "one-reply.md" if level.as_in_chat and dossier.outset.work == "make" else "minimal.md"
    prompt = recipe.prompt(name, dossier, spec, level.short, _pictures(dossier, level), **whole)
    size = whole_size(recipe.pipeline, dossier, spec)
    if dossier.outset.work != "make" and entry in base:
        return Conversation(prompt, lambda reply: _edited(base, reply, recipe.pipeline), revision_size(size))
    return Conversation(prompt, lambda reply: base.updated({entry: _whole_file(reply, entry)}), size)


def judging(
    dossier: Dossier,
    recipe: Recipe,
    spec: Spec,
    report: Report,
    level: Level,
    environment: Environment,
    earlier: Judged | None = None,
) -> Conversation[Judgement]:
    tools, texts = environment.tools("evaluator", dossier, level), environment.texts()
    citable = _citable(environment.snapshot(), dossier, recipe.pipeline)
    claims = with_earlier_support(report.claims, earlier)
    asked_about, replies = open_claims(claims), count(1)
    shown = file_variables(recipe.pipeline, dossier, environment.snapshot())
    change = None
    if _may_be_revisited(dossier, recipe.pipeline, tools, texts):
        shown["revisit"] = change = revisit(earlier, texts, recipe.pipeline) if earlier else None
    if change and recipe.pipeline.is_page:
        shown |= {"files": {}, "other_files": [*shown["files"], *shown["other_files"]]}
    standing = change.standing if change else []

    def accept(reply: str) -> Judgement:
        is_first_reply = next(replies) == 1
        given = FullEvaluation.model_validate_json(unfenced(reply))
        steps = [it for scenario in spec.checks.scenarios for it in (scenario.name, *map(str, scenario.steps))]
        grounds = Grounds(citable, [*steps, report.shown, environment.seen_in_browser()])
        judgement = judgement_of(given, dossier.criteria(spec), grounds, claims, dossier.grounding, standing)
        # With a real fault there is another round anyway, and then another verdict.
        if is_first_reply and judgement.unproven and not judgement.failed:
            raise ValueError(CITE_AGAIN.format(names=", ".join(judgement.unproven)))
        return judgement

    is_scored = recipe.pipeline.is_page and dossier.outset.work == "make" and not (level.short or dossier.note)
    shown |= {"tools": _names(tools), "open_claims": asked_about, "is_scored": is_scored}
    images = [*report.screenshots, *_pictures(dossier, level, used_in=texts)]
    prompt = recipe.prompt("evaluate.md", dossier, spec, level.short, images, **shown)
    prompt = replace(prompt, likely_turns=2 if "use_page" in _names(tools) else 1)
    schema = schema_for(bool(asked_about), is_scored)
    return Conversation(prompt, accept, verdicts_size(len(asked_about)), tools, schema, reading_turns(dossier.sources))


def _may_be_revisited(dossier: Dossier, pipeline: Pipeline, tools: Sequence[Tool], texts: dict[str, str]) -> bool:
    """A large site's files are then left out, for the evaluator to read if it must. A project's own frame shows all."""
    if dossier.outset.work != "make" or pipeline.has_own("evaluate.md", "part-evaluate.md"):
        return False
    return not pipeline.is_page or (not is_small(texts) and "read_file" in _names(tools))


def _citable(draft: Snapshot, dossier: Dossier, pipeline: Pipeline) -> list[dict[str, str]]:
    """Of a user's own site, what has changed and the pages nearest to it. What was taken out is evidence too."""
    original = dossier.outset.original
    changed = set(draft.differing_from(original))
    near = {*changed, *dossier.relevant_pages, pipeline.entry}
    now, before = (files.texts(pipeline.editable) for files in (draft, original))
    return [
        {path: text for path, text in now.items() if path in near},
        {path: text for path, text in before.items() if path in changed},
    ]


def _pictures(dossier: Dossier, level: Level, used_in: dict[str, str] | None = None) -> list[Image]:
    previews = {} if level.short else dossier.outset.previews
    return [image for name, image in previews.items() if used_in is None or is_used(name, used_in)]


def _edited(files: Snapshot, reply: str, pipeline: Pipeline) -> Snapshot:
    texts = files.texts(pipeline.writable)
    for edit in Edits.model_validate_json(unfenced(reply)).edits:
        if edit.path not in texts:
            raise ValueError(f"there is no file {edit.path!r} to edit.")
        try:
            texts[edit.path] = replace_once(texts[edit.path], edit.old, edit.new, edit.path)
        except ToolError as error:
            raise ValueError(str(error)) from None
    return files.updated(texts)


def _names(tools: Sequence[Tool]) -> list[str]:
    return [tool.spec.name for tool in tools]


def _whole_file(reply: str, entry: str) -> str:
    if entry.endswith(".html"):
        if not (page := re.search(r"(?is)<(!doctype html|html).*</html>", reply)):
            raise ValueError("reply with one complete HTML document.")
        return page[0] + "\n"
    if not reply.strip():
        raise ValueError("the reply was empty.")
    return unfenced(reply) + "\n"
