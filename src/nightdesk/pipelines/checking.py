"""Run a pipeline's machine checks on a draft: the built-in ones for its kind, then the project's own."""

import traceback
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from anyio import to_thread

from nightdesk.briefs.brief import PAGE_SUFFIXES, Brief
from nightdesk.checks.article import examine_article
from nightdesk.checks.assets import check_assets, check_links
from nightdesk.checks.claims import tie_claims
from nightdesk.checks.findings import Demands, Finding, Report, trimmed
from nightdesk.checks.inherited import new_and_inherited
from nightdesk.checks.kept import check_kept, losses
from nightdesk.checks.linter import run_linter
from nightdesk.checks.native import check_markup
from nightdesk.checks.translation import check_translation, check_update
from nightdesk.errors import Failure
from nightdesk.materials.differences import changes_behaviour, first_new_words
from nightdesk.pipelines.dossier import Dossier
from nightdesk.pipelines.environment import Equipment
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.pipelines.spec import Spec
from nightdesk.private_files import without_keys
from nightdesk.sites.front_matter import front_matter_in
from nightdesk.snapshot import Snapshot

in_a_thread = partial(to_thread.run_sync, abandon_on_cancel=True)


async def run_checks(
    pipeline: Pipeline,
    dossier: Dossier,
    spec: Spec | None,
    files: Snapshot,
    equipment: Equipment,
    explores: bool = True,
) -> Report:
    """A change or a translation answers only for the faults that what it was made from did not have."""
    outset, demands = dossier.outset, replace(dossier.demands(spec), explores=explores and pipeline.definition.explore)
    examiner = _Examiner(pipeline, dossier, files, equipment)
    report = await examiner.examine(files, demands)
    if report.findings and (before := outset.to_translate or outset.original):
        is_translated = outset.work == "translate"
        as_it_was = replace(demands, scenarios=(), language=None if is_translated else demands.language)
        found = report.findings
        # A page with a carousel or a slow script shows other faults at each visit, so a new one gets a second look.
        for _ in range(2 if pipeline.is_page else 1):
            old = (await examiner.examine(before, as_it_was)).findings
            new, inherited = new_and_inherited(found, old, is_translated)
            if len(new) <= len(report.findings):
                report.findings, report.inherited = new, inherited
            if not report.findings:
                break
    report.findings += await in_a_thread(list, _against_the_outset(pipeline, dossier, spec, files))
    if grounding := dossier.grounding:
        texts, original = (it.texts(pipeline.editable) for it in (files, outset.original))
        report.claims = await in_a_thread(tie_claims, texts, original, grounding)
    # A finding may quote an address from the user's own page, with a key in it.
    report.findings, report.inherited = (
        trimmed(it.model_copy(update={"what": without_keys(it.what)}) for it in findings)
        for findings in (report.findings, report.inherited)
    )
    return report


class _Examiner:
    """Puts a draft, and then what it was made from, through the very same checks."""

    def __init__(self, pipeline: Pipeline, dossier: Dossier, draft: Snapshot, equipment: Equipment) -> None:
        self._pipeline, self._dossier, self._draft, self._equipment = pipeline, dossier, draft, equipment

    async def examine(self, files: Snapshot, demands: Demands) -> Report:
        entry, texts = self._pipeline.entry, files.texts(self._pipeline.editable)
        if self._pipeline.is_page:
            report = await self._page(files, demands)
        else:
            report = await in_a_thread(self._article, texts[entry], demands)
        for linter in self._pipeline.definition.linters if entry in texts else ():
            report.findings += await in_a_thread(run_linter, linter, texts, entry)
        for check in [] if self._dossier.placement else self._pipeline.checks:  # They were written for a whole piece.
            problems = await in_a_thread(_problems_found, check, texts, self._dossier.brief)
            report.findings += [Finding(check=check.__name__, where=entry, what=problem) for problem in problems]
        return report

    def _article(self, text: str, demands: Demands) -> Report:
        is_native = self._dossier.materials.original is not None
        report = examine_article(text, demands, is_native)
        if is_native:  # Its heading may be a template tag.
            report.title = str(front_matter_in(text).get("title") or report.title)
        if self._dossier.outset.work == "translate":  # It ends as its original does, which its shape shows.
            report.findings = [finding for finding in report.findings if finding.check != "ending"]
        site = self._equipment.site
        report.findings += check_links(text, self._draft, site.link_problem if site else None, demands.given_text)
        return report

    async def _page(self, files: Snapshot, demands: Demands) -> Report:
        from nightdesk.checks.page import Focus, check_page

        entry, outset, focus = self._pipeline.entry, self._dossier.outset, None
        if placement := self._dossier.placement:
            changed = files.differing_from(outset.files)
            pages = [path for path in dict.fromkeys([*placement.part.files, *changed]) if path.endswith(PAGE_SUFFIXES)]
            browser = self._equipment.browser
            report = await check_page(browser, files.get, entry, demands, Focus(pages or [entry], explores=True))
            report.findings += await placement.regression.findings(
                browser, files, entry, demands, placement.earlier_scenarios
            )
            return report
        if outset.work != "make":
            changed = self._draft.differing_from(outset.original)
            pages = [path for path in changed if path.endswith(PAGE_SUFFIXES)]
            if entry not in pages and (not pages or any(path.endswith((".css", ".js")) for path in changed)):
                pages.append(entry)
            pages.sort(key=lambda path: path != entry or path not in changed)
            versions = outset.original, outset.to_translate, self._draft
            original, source, draft = (it.texts(self._pipeline.editable) for it in versions)
            old, new = original.get(pages[0], ""), draft.get(pages[0], "")
            explores = changes_behaviour(source or original, draft)
            focus = Focus([path for path in pages if path in files], first_new_words(old, new) if old else "", explores)
            if not focus.pages:
                return Report([])
        return await check_page(self._equipment.browser, files.get, entry, demands, focus)


def _against_the_outset(pipeline: Pipeline, dossier: Dossier, spec: Spec | None, files: Snapshot) -> Iterator[Finding]:
    outset, entry = dossier.outset, pipeline.entry
    texts, original, source = (it.texts(pipeline.editable) for it in (files, outset.original, outset.to_translate))
    yield from check_assets(dossier.assets_to_use, texts, entry)
    if dossier.materials.original and not pipeline.is_page:
        written_by_the_user = original.get(entry, "") + source.get(entry, "")
        yield from check_markup(texts[entry], written_by_the_user, dossier.materials.original.generator)
    # The spec was written before an editor's note, so the evaluator settles what the note asks to have removed.
    if outset.work == "change" and not dossier.editors_note:
        before = dossier.base_texts  # Its owner's own edits are no loss.
        yield from check_kept(losses(before, texts), spec.checks.may_change if spec else [], dossier.brief.request)
    if outset.work == "translate":
        yield from _translation(pipeline, dossier, source, texts)


def _translation(pipeline: Pipeline, dossier: Dossier, source: dict[str, str], texts: dict[str, str]) -> list[Finding]:
    """Where a person has made the earlier translation depart from its original, that stands."""
    language, entry = dossier.brief.language or "", pipeline.entry
    old_source, glossary = dossier.outset.translated_before.texts(pipeline.editable), dossier.glossary
    before = list(check_translation(old_source, dossier.base_texts, language, glossary))
    findings = list(check_translation(source, texts, language, glossary))
    findings = new_and_inherited(findings, before)[0]
    if entry in old_source and not pipeline.is_page and not dossier.editors_note:
        findings += check_update(old_source[entry], source[entry], dossier.base_texts[entry], texts[entry])
    return findings


def _problems_found(check: Callable[..., Any], texts: dict[str, str], brief: Brief) -> list[str]:
    try:
        problems = check(dict(texts), brief) or []
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[:2][-1]  # The first frame is this function's.
        raise Failure(
            "broken_check", f"{check.__name__} raised {error!r} at {frame.filename}, line {frame.lineno}"
        ) from error
    return [problems] if isinstance(problems, str) else list(problems)
