"""Take a model's steps on a page, and say what came of them.

No page stays open between calls, where it would hold a browser slot for as long as a model thinks. The earlier steps
are taken again on a fresh one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from playwright.async_api import Page

from nightdesk.agent.messages import Image
from nightdesk.checks.behaviour import Player
from nightdesk.checks.browser import Browser
from nightdesk.checks.effects import Effect
from nightdesk.checks.findings import Finding
from nightdesk.checks.playing import SHOWN_TEXT, check_width, photograph, undisturbed
from nightdesk.checks.scenarios import Action, Attempt
from nightdesk.checks.standins import script
from nightdesk.checks.visit import ORIGIN, Site, visiting

GLANCE_MILLISECONDS = 700  # This is long enough for a debounce, and short enough to catch a notice.
# The name of a row, or of a cell with several things in it, only repeats the lines below it.
NAMED_BY_ITS_CHILDREN = re.compile(r"""(?m)^( *- )'?(row|cell|gridcell) ".*"((?: \[[^\]]*\])*)'?:$""")
FOCUSED = """(element => !element || element === document.body ? '' : element.localName + ' "' +
    (element.ariaLabel || element.labels?.[0]?.innerText || element.innerText || '').trim().slice(0, 40) + '"'
)(document.activeElement)"""
# A closed menu's groups have no box, so Playwright leaves them out with their options unless they are marked boxless.
REVEAL_OPTION_GROUPS = """for (const group of document.querySelectorAll('select:not([multiple], [size]) optgroup'))
    if (getComputedStyle(group).display !== 'none') group.style.display = 'contents'"""


@dataclass
class Sight:
    """What a probe saw. `worked` counts its own steps, and is None if the earlier ones could not be taken again."""

    worked: int | None = None
    findings: list[Finding] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    address: str = ""
    focus: str = ""
    text: str = ""
    tree_before: str = ""
    tree: str = ""
    screenshots: list[Image] = field(default_factory=list)


async def probe_page(
    browser: Browser,
    site: Site,
    entry: str,
    steps: Sequence[Action],
    hosts: Sequence[str] = (),
    earlier: Sequence[Attempt] = (),
    screenshot: bool = True,
) -> Sight:
    return await undisturbed(partial(_probed, browser, site, entry, steps, hosts, earlier, screenshot))


async def _probed(
    browser: Browser,
    site: Site,
    entry: str,
    steps: Sequence[Action],
    hosts: Sequence[str],
    earlier: Sequence[Attempt],
    screenshot: bool,
) -> Sight:
    sight = Sight(worked=None if earlier else 0)
    async with visiting(browser, site, entry, sight.findings, hosts) as visit:
        player, page = Player(visit, "your steps"), visit.page
        await page.add_init_script(script("seeded.js"))
        await player.open([*(step for attempt in earlier for step in attempt.steps), *steps])
        if earlier:
            if not await _retrace(player, earlier):
                return sight
            async with visit.responsive():
                sight.tree_before = await _tree_of(page)
            visit.forget_findings()  # The model has been told of these.
        sight.worked, effects_before = 0, len(visit.effects)
        while sight.worked < len(steps) and await player.take(steps, sight.worked):
            sight.worked += 1
        await _glance(player)
        async with visit.responsive():
            sight.effects, sight.address = visit.effects[effects_before:], page.url.replace(ORIGIN, "/")
            await visit.prepare_inspection(accessibility=False)
            sight.text, sight.focus = await visit.inspect(SHOWN_TEXT), await visit.inspect(FOCUSED)
            sight.tree = await _tree_of(page)
            await check_width(player, "your steps")
            if screenshot:
                sight.screenshots.append(await photograph(player, steps[: sight.worked], "After your steps"))
    return sight


async def _tree_of(page: Page) -> str:
    await page.evaluate(REVEAL_OPTION_GROUPS)
    return NAMED_BY_ITS_CHILDREN.sub(r"\1\2\3:", await page.aria_snapshot())


async def _retrace(player: Player, attempts: Sequence[Attempt]) -> bool:
    for attempt in attempts:
        for index in range(attempt.worked):
            if not await player.take(attempt.steps, index):
                return False
        await _glance(player)
    return True


async def _glance(player: Player) -> None:
    async with player.visit.responsive():
        await player.visit.settle(GLANCE_MILLISECONDS)
