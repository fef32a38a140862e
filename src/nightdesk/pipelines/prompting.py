"""The variables that a pipeline's prompts can use."""

from typing import Any

from nightdesk.checks.findings import Demands
from nightdesk.checks.kept import losses
from nightdesk.checks.wording import has_phrase
from nightdesk.errors import InputError
from nightdesk.languages import CHARACTERS_PER_WORD, language_name, length_unit
from nightdesk.materials.differences import difference
from nightdesk.pipelines.dossier import Dossier
from nightdesk.pipelines.excerpts import shown_sources
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.pipelines.shown_files import other_files, shown_files
from nightdesk.pipelines.spec import ONLY_WHAT_WAS_ASKED, MachineChecks, Spec
from nightdesk.snapshot import Snapshot
from nightdesk.storage.materials import TRANSLATED
from nightdesk.text import shorten

SHOWN_EDITS, SHOWN_EDIT_CHARS = 50, 300


def usual_length(pipeline: Pipeline, demands: Demands) -> int | None:
    words = pipeline.definition.length
    return words and round(words * (CHARACTERS_PER_WORD if length_unit(demands.language) == "characters" else 1))


def standing_criteria(pipeline: Pipeline, dossier: Dossier) -> dict[str, str]:
    return pipeline.definition.criteria | (ONLY_WHAT_WAS_ASKED if dossier.outset.work == "change" else {})


def file_variables(pipeline: Pipeline, dossier: Dossier, files: Snapshot, failures: str = "") -> dict[str, Any]:
    """What a prompt shows of a draft: its files and, where it changes a text, the difference."""
    outset, texts = dossier.outset, files.texts(pipeline.editable)
    if outset.work == "make" and not pipeline.is_page:
        return {"files": texts, "other_files": [], "change": ""}
    if dossier.placement and pipeline.is_page:
        # What other parts have made meanwhile is left out, so that a resumed step finds the prompt that it paid for.
        own = [path for path in files.differing_from(outset.files) if path in texts]
        # The largest shared files are sample data and drawings, which a part can best do without.
        shared = sorted((path for path in dossier.placement.files if path in texts), key=lambda path: len(texts[path]))
        needed = {path: texts[path] for path in [*own, *shared]}
        shown = shown_files(needed, failures, list(needed), is_new=True)
        return {"files": shown, "other_files": other_files(needed, shown), "change": ""}
    if outset.work == "make":
        shared_first = sorted(texts, key=lambda path: -sum(path in text for text in texts.values()))
        shown = shown_files(texts, f"{dossier.note} {failures}", [pipeline.entry, *shared_first], is_new=True)
        return {"files": shown, "other_files": other_files(texts, shown), "change": ""}
    if outset.work == "change":
        before = outset.original.texts(pipeline.editable)
        likely = [*files.differing_from(outset.original), *dossier.relevant_pages, pipeline.entry]
        shown = shown_files(texts, f"{dossier.brief.request} {dossier.note} {failures}", likely)
    else:
        before = dossier.base_texts if pipeline.entry in dossier.base_texts else texts
        shown = shown_files(texts, "", [pipeline.entry, *files.matching([*TRANSLATED, "*.js"])])
    return {
        "files": shown,
        "other_files": other_files(files, shown) if pipeline.is_page else [],
        "change": difference(before, texts),
        "lost": losses(before, texts),
    }


def _translation_variables(pipeline: Pipeline, dossier: Dossier) -> dict[str, Any]:
    """A translation that is brought up to date is shown only what has changed in its original."""
    now, before = (
        it.texts(pipeline.editable) for it in (dossier.outset.to_translate, dossier.outset.translated_before)
    )
    pages = dossier.outset.to_translate.texts(TRANSLATED)
    return {
        "originals": pages if dossier.note or not before else {},
        "to_write": list(pages),
        "source_change": difference(before, now) if before else "",
        "glossary": {
            term: translation
            for term, translation in dossier.glossary.items()
            if any(has_phrase(text, term, whole=False) for text in pages.values())
        },
    }


def variables(pipeline: Pipeline, dossier: Dossier, spec: Spec | None, short: bool) -> dict[str, Any]:
    """The step's own variables are left empty here, so that every template can name every one."""
    demands = dossier.demands(spec)
    return {
        "brief": dossier.brief,
        "style": dossier.style,
        "spec": spec,
        "criteria": dossier.criteria(spec),
        "standing": standing_criteria(pipeline, dossier),
        "demands": demands,
        "language": demands.language and language_name(demands.language),
        "unit": length_unit(demands.language),
        "usual_length": usual_length(pipeline, demands),
        "entry": pipeline.entry,
        "sources": shown_sources(dossier, short),
        "short": short,
        "tools": [],
        **file_variables(pipeline, dossier, dossier.outset.files),
        **_translation_variables(pipeline, dossier),
        "work": dossier.outset.work,
        "assets": dossier.materials.assets,
        "must_use": [names[0] for names in dossier.assets_to_use.values() if len(names) == 1],
        "pictures_shown": bool(dossier.outset.previews) and not short,
        "related": dossier.materials.related,
        "voice": dossier.materials.voice,
        "open_claims": {},
        "findings": [],
        "verdicts": [],
        "wishes": [],
        "present_length": None,
        "revisit": None,
        "is_scored": False,
        "is_long": False,
        "is_first_draft": True,
        "placement": dossier.placement,
        "writable": pipeline.writable,
        "tried": [],
        "note": dossier.note,
        "hand_edits": [shorten(line, SHOWN_EDIT_CHARS) for line in dossier.hand_edits[:SHOWN_EDITS]],
    }


def rehearse_prompts(pipeline: Pipeline, dossier: Dossier) -> None:
    """Find a missing variable in a project's own prompts before anything is spent."""
    known = variables(pipeline, dossier, Spec("", MachineChecks(), "", {}), short=False)
    for name in ("plan.md", "build.md", "evaluate.md", "minimal.md"):
        try:
            pipeline.prompt(name, **known)
        except InputError as error:
            raise InputError(f"{dossier.brief.brief_id}: {error}") from None
