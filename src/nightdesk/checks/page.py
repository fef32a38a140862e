"""Checks on a page, in real Chromium."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

from nightdesk.agent.messages import Image
from nightdesk.briefs.brief import PAGE_SUFFIXES
from nightdesk.checks.browser import DESKTOP, DESKTOP_SCALE, PHONE, Browser
from nightdesk.checks.explore.driver import NODES_PER_RULE, RULES_ON_LOOKS, Ground
from nightdesk.checks.explore.exploration import Exploration, explore, glance
from nightdesk.checks.explore.faults import Sources
from nightdesk.checks.findings import FATAL, Demands, Finding, Report, trimmed
from nightdesk.checks.page_links import dead_links, has_routes
from nightdesk.checks.playing import play_scenarios
from nightdesk.checks.visit import ORIGIN, Site, Visit, own_path, served_file, visiting
from nightdesk.checks.wording import check_wording
from nightdesk.text import shorten

MAX_PAGES, MAX_PAGES_WHEN_LONG = 10, 200
TALLEST = {DESKTOP: 2000, PHONE: 1400}
SCROLL_PAUSE_MILLISECONDS, LONGEST_SCROLL = 120, 12_000


@dataclass(frozen=True)
class Focus:
    """The part of an existing site that a change touches."""

    pages: Sequence[str]
    text: str = ""  # a changed passage, for the screenshots to show
    explores: bool = False  # whether the controls and forms of those pages are worked too


async def check_page(browser: Browser, site: Site, entry: str, demands: Demands, focus: Focus | None = None) -> Report:
    """The entry page and those it links to, or else the focus's pages: as they load, in use, and in scenarios.

    With a focus every finding is kept, in a form that can be compared with those of the site before the change.
    """
    report = Report([])
    pages: dict[str, Any] = {}
    site = sources = Sources(site)
    explores = demands.explores and (focus is None or focus.explores)
    queue = [path for path in dict.fromkeys(focus.pages) if site(path) is not None][:MAX_PAGES] if focus else [entry]
    most_pages = MAX_PAGES_WHEN_LONG if demands.is_long else MAX_PAGES
    for path in queue:
        async with visiting(browser, site, path, report.findings, demands.hosts) as visit:
            await visit.load()
            async with visit.responsive():
                pages[path] = await _examine(visit, report if path == queue[0] else None, focus)
                if explores and not pages[path]["hasControls"]:
                    report.findings += await glance(visit, sources)
        if path in pages and not focus:
            queue += [it for it in _linked_pages(pages[path], site) if it not in queue][: most_pages - len(queue)]
    usable = [path for path, page in pages.items() if page["hasControls"]]
    explored = Exploration()
    async with _meanwhile(play_scenarios(browser, site, entry, demands)) as playing:
        if explores and usable and not _is_fatal(report.findings):
            ground = Ground(browser, sources, usable, demands.hosts, stays_on_pages=focus is not None)
            known = report.findings + dead_links(pages, site, set())
            explored = await explore(ground, known, keeps_all=focus is not None)
        elif not _is_fatal(report.findings):
            explored.routed = {path for path in usable if await has_routes(browser, site, pages, path, demands.hosts)}
        played = Report([]) if _is_fatal(report.findings + explored.findings) else await playing
    report.findings += dead_links(pages, site, explored.routed) + explored.findings
    if queue and queue[0] in pages:
        passages = [(path, page["text"]) for path, page in pages.items()]
        text = "\n".join(text for _, text in passages)
        report.shown = text
        report.findings += await asyncio.to_thread(list, check_wording(text, passages, demands))
    report.findings += played.findings
    report.screenshots += played.screenshots
    report.shown += played.shown
    if focus:
        report.findings = sorted({_comparable(it, site, entry, queue) for it in report.findings}, key=str)
    else:
        report.findings = trimmed(report.findings)
    return report


def _is_fatal(findings: Sequence[Finding]) -> bool:
    return any(finding.check in FATAL for finding in findings)


@asynccontextmanager
async def _meanwhile(work: Coroutine[Any, Any, Report]) -> AsyncIterator[asyncio.Task[Report]]:
    """It runs beside the block, and has ended by the time that the block has."""
    task = asyncio.create_task(work)
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


def _comparable(finding: Finding, site: Site, entry: str, pages: list[str]) -> Finding:
    """It begins with a path, and has neither a line number, which an edit moves, nor a query, which may be random."""
    where, what = finding.where, finding.what
    if finding.check == "script-error" and ", " in where:  # It was met while the page was being used.
        where = re.sub(r", line \d+ of [^,]*", "", where, count=1)
    elif finding.check == "script-error":
        where = unquote(re.sub(r"(?:[?#].*)?:\d+:\d+$", "", where))
        where = served_file(site, own_path(ORIGIN + quote(where)) or where) or where
    elif finding.check == "network":
        what = re.sub(r"\?.*", ".", what)
    elif not where.startswith((entry, *pages)):
        where = f"{entry if finding.check == 'scenario' else pages[0]}, {where}"
    return finding.model_copy(update={"where": where, "what": what})


def _linked_pages(page: Any, site: Site) -> list[str]:
    files = (served_file(site, path) for address, _ in page["links"] if (path := own_path(address)))
    return [name for name in dict.fromkeys(files) if name and name.endswith(PAGE_SUFFIXES)]


async def _examine(visit: Visit, shown_in: Report | None, focus: Focus | None) -> Any:
    await visit.prepare_inspection(accessibility=True)
    await visit.inspect("inspect.loadEverything()")
    await visit.settle()
    if focus:  # What fades in must have done so in both versions, or it would be examined in only one.
        height = min(await visit.inspect("document.documentElement.scrollHeight"), LONGEST_SCROLL)
        await _scroll(visit, *range(0, height, DESKTOP[1]), 0)
    content = await visit.inspect("inspect.content()")
    for address in content["icons"]:  # Chromium asks for these in its own time, which may be after the visit.
        visit.check_address(address)
    if content["blank"]:
        visit.report("blank", "Nothing is visible.", "Content that shows on load.")
    unstyled = visit.stand_ins.lacks_framework
    options = json.dumps([None if focus else NODES_PER_RULE, RULES_ON_LOOKS if unstyled else []])
    for target, rule, detail in await visit.inspect(f"inspect.accessibility(...{options})"):
        visit.report("accessibility", f"{detail}.", f"{rule}.", f"{visit.path}, {shorten(target)}")
    if shown_in:
        shown_in.title = content["title"]
        shown_in.screenshots.append(await _top(visit, "Desktop", DESKTOP, DESKTOP_SCALE, focus))

    await visit.page.set_viewport_size({"width": PHONE[0], "height": PHONE[1]})
    layout = await visit.inspect("inspect.overflow()")
    if layout["width"] > PHONE[0] + 1 and not unstyled:
        what = f"On a {PHONE[0]} px phone the page is {layout['width']} px wide."
        visit.report("overflow", what, "No sideways scrolling.", f"{visit.path}, {layout['culprit']}")
    elif not layout["hasViewport"]:
        expected = '<meta name="viewport" content="width=device-width, initial-scale=1">'
        visit.report("overflow", "With no viewport tag, a phone lays the page out 980 px wide.", expected)
    if shown_in:
        shown_in.screenshots.append(await _top(visit, "Phone", PHONE, 1, focus))
    # This comes last because the original lacks the passage, and has to be measured in the same state.
    if shown_in and focus and focus.text.strip():
        shown_in.screenshots += await _further_down(visit, focus.text)
    return content


async def _top(visit: Visit, caption: str, window: tuple[int, int], scale: float, focus: Focus | None) -> Image:
    width, height = window
    shown = min(await visit.inspect("document.documentElement.scrollHeight"), TALLEST[window])
    if focus and window == PHONE:
        await _scroll(visit, *range(height // 2, shown, height // 2), 0)
    return await visit.screenshot(caption, width, shown, scale)


async def _further_down(visit: Visit, text: str) -> list[Image]:
    """The changed passage, in each window whose first screenshot ends above it."""
    screenshots = []
    for caption, window, scale in (("Desktop", DESKTOP, DESKTOP_SCALE), ("Phone", PHONE, 1)):
        width, height = window
        await visit.page.set_viewport_size({"width": width, "height": height})
        place = await visit.inspect(f"inspect.locate({json.dumps(text)})")
        if place and place["bottom"] > TALLEST[window]:
            await _scroll(visit, place["top"] - height / 3)
            shot = await visit.screenshot(f"{caption}, at the change", width, height, scale, as_scrolled=True)
            screenshots.append(shot)
    return screenshots


async def _scroll(visit: Visit, *stops: float) -> None:
    """Many sites show a section only once it has been scrolled to, and look for that on a timer."""
    for top in stops:
        await visit.inspect(f"scrollTo({{top: {top}, behavior: 'instant'}})")
        await visit.page.evaluate("window.__drawn().then(window.__drawn)")
        await visit.page.wait_for_timeout(SCROLL_PAUSE_MILLISECONDS)
    await visit.inspect("inspect.finishAnimations()")
