"""Play a spec's scenarios, each on a page of its own, and find those that prove nothing."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from functools import partial
from typing import TypeVar

from nightdesk.agent.messages import Image
from nightdesk.checks.behaviour import Disturbed, Player
from nightdesk.checks.browser import DESKTOP_SCALE, PHONE, Browser
from nightdesk.checks.emptiness import REMEDY, is_action
from nightdesk.checks.findings import Demands, Finding, Report
from nightdesk.checks.scenarios import WINDOWS, Action, Scenario
from nightdesk.checks.targets import MODAL, best_visible
from nightdesk.checks.visit import Site, Visit, visiting
from nightdesk.text import slug

MAX_REPLAYS = 2
MAX_SCREENSHOTS = 4
SHOWN_TEXT = "document.body?.innerText ?? ''"
BRING_INTO_VIEW = "elements => elements[0]?.scrollIntoView({block: 'center', behavior: 'instant'})"

Result = TypeVar("Result")
Opener = Callable[[list[Finding]], AbstractAsyncContextManager[Visit]]


async def play_scenarios(browser: Browser, site: Site, entry: str, demands: Demands) -> Report:
    """The findings, and screenshots of the first few different states that the scenarios ended in."""
    opener, report = partial(visiting, browser, site, entry, hosts=demands.hosts), Report([])
    plays = [undisturbed(partial(_played, opener, it, number)) for number, it in enumerate(demands.scenarios, 1)]
    # Every play ends before a failure is passed on, so that none is left running beside the next attempt.
    for played in await asyncio.gather(*plays, return_exceptions=True):
        if isinstance(played, BaseException):
            raise played
        report.findings += played.findings
        report.shown += f"\n{played.shown}"
        shown = {it.jpeg for it in report.screenshots}
        report.screenshots += [it for it in played.screenshots if it.jpeg not in shown]
    del report.screenshots[MAX_SCREENSHOTS:]
    return report


async def undisturbed(attempt: Callable[[], Awaitable[Result]]) -> Result:
    for _ in range(MAX_REPLAYS):
        with suppress(Disturbed):
            return await attempt()
    return await attempt()


async def check_width(player: Player, where: str) -> None:
    """A browser scrolls to whatever a step names, so a step can work on a part that a visitor would never find."""
    visit = player.visit
    if player.window == PHONE and not visit.stand_ins.lacks_framework:
        layout = await visit.inspect("inspect.overflow()")
        if layout["width"] > PHONE[0] + 1:
            what = f"After {where}, the page is {layout['width']} px wide on a {PHONE[0]} px phone."
            visit.report("overflow", what, "No sideways scrolling.", f"{visit.path}, {layout['culprit']}")


async def photograph(player: Player, steps: Sequence[Action], caption: str) -> Image:
    """One window's worth, around the last thing that the steps expected to see."""
    visit, (width, height) = player.visit, player.window
    if steps and steps[-1].do in ("expect", "expect_count"):
        await (await best_visible(visit.page, steps[-1])).evaluate_all(BRING_INTO_VIEW)
    await visit.inspect("inspect.finishAnimations()")
    scale = 1 if player.window == PHONE else DESKTOP_SCALE
    return await visit.screenshot(caption, width, height, scale, as_scrolled=True)


async def _played(opener: Opener, scenario: Scenario, number: int) -> Report:
    report, steps, is_suspect = Report([]), scenario.steps, False
    async with opener(report.findings) as visit:
        player = Player(visit, scenario.name)
        await player.open(steps)
        # Most scenarios are cleared here, which saves opening the page again for them.
        is_suspect = any(it.do == "wait" for it in steps) or await player.all_hold(steps)
        if await player.take_all(steps) and any(map(is_action, steps)):
            async with visit.responsive():
                await visit.prepare_inspection(accessibility=False)
                await check_width(player, f'"{scenario.name}"')
                caption = f"After scenario {number} {slug(scenario.name)}".strip()
                report.screenshots.append(await photograph(player, steps, caption))
                report.shown = await visit.inspect(SHOWN_TEXT)
    has_gestures = any(is_action(it) and it.do not in ("wait", "open") for it in steps)
    if is_suspect and has_gestures and not report.findings and await _is_empty(opener, scenario):
        held = "; ".join(str(it) for it in steps if it.is_expectation)
        what = f"It passes on a fresh load with its actions left out, so it proves nothing. These hold anyway: {held}."
        report.findings.append(Finding(check="empty-scenario", where=f'"{scenario.name}"', what=what, expected=REMEDY))
    return report


async def _is_empty(opener: Opener, scenario: Scenario) -> bool:
    return await _holds_untouched(opener, scenario) and not await _is_a_round_trip(opener, scenario)


async def _holds_untouched(opener: Opener, scenario: Scenario) -> bool:
    steps = [it for it in scenario.steps if it.is_expectation or it.do in ("wait", *WINDOWS)]
    async with opener([]) as visit:
        player = Player(visit, scenario.name)
        await player.open(steps)
        for index, step in enumerate(steps):
            if not await (player.all_hold([step]) if step.is_expectation else player.take(steps, index)):
                return False
        return True
    return False


async def _is_a_round_trip(opener: Opener, scenario: Scenario) -> bool:
    """Adding and then deleting ends where it began, and so does cancelling a dialog. Both prove something."""
    steps = scenario.steps
    async with opener([]) as visit:
        player, saw_a_dialog = Player(visit, scenario.name), False
        await player.open(steps)
        held_at_first = [it for it in steps if await player.all_hold([it])]
        async with visit.responsive():
            at_first = await visit.page.evaluate(SHOWN_TEXT)
        for index, step in enumerate(steps):
            if step.is_expectation:
                continue
            if not await player.take(steps, index):
                return True  # It worked a moment ago, so nothing can be concluded.
            # A notice may be gone once the page has settled, and a slow change may not be there before.
            for is_settled in (False, True):
                async with visit.responsive():
                    if is_settled:
                        await visit.settle()
                    saw_a_dialog |= await visit.page.locator(MODAL).filter(visible=True).count() > 0
                if not await player.all_hold([it for it in steps[index:] if it in held_at_first]):
                    return True
        async with visit.responsive():
            return saw_a_dialog and await visit.page.evaluate(SHOWN_TEXT) == at_first
    return True
