"""How a peer's evaluator sees a page. It borrows Nightdesk's browser tool, so a probe shows the same to everyone.

None of Nightdesk's checks runs here.
"""

import asyncio

from nightdesk.agent.messages import Image, ToolResult
from nightdesk.checks.browser import DESKTOP, DESKTOP_SCALE, PHONE, Browser
from nightdesk.checks.page import TALLEST
from nightdesk.checks.playing import MAX_SCREENSHOTS
from nightdesk.checks.probing import probe_page
from nightdesk.checks.scenarios import Action, Scenario
from nightdesk.checks.visit import visiting
from nightdesk.pipelines.browsing import Browsing
from nightdesk.snapshot import Snapshot

ENTRY = "index.html"


class Look:
    """One evaluation's view of one draft."""

    def __init__(self, browser: Browser, files: dict[str, str], hosts: list[str]) -> None:
        self._browser, self._files, self._hosts = browser, Snapshot().updated(files), hosts
        self._browsing = Browsing(browser, lambda: self._files, ENTRY, hosts)
        self._in_turn = asyncio.Lock()  # Both frameworks start a turn's calls together, but they share one page.

    async def screenshots(self, scenarios: list[Scenario]) -> list[Image]:
        """The page as it loads, and where each of the first few scenarios ends."""
        groups = await asyncio.gather(self._as_loaded(), *map(self._after, scenarios[:MAX_SCREENSHOTS]))
        return list({image.jpeg: image for group in groups for image in group}.values())

    async def use_page(self, steps: list[Action], fresh: bool, screenshot: bool) -> ToolResult:
        async with self._in_turn:
            return await self._browsing.use_page(steps, fresh, screenshot)

    async def _as_loaded(self) -> list[Image]:
        images = []
        async with visiting(self._browser, self._files.get, ENTRY, [], self._hosts) as visit:
            await visit.load()
            await visit.prepare_inspection(accessibility=False)
            for caption, window, scale in (("Desktop", DESKTOP, DESKTOP_SCALE), ("Phone", PHONE, 1)):
                width, height = window
                await visit.page.set_viewport_size({"width": width, "height": height})
                shown = min(await visit.page.evaluate("document.documentElement.scrollHeight"), TALLEST[window])
                images.append(await visit.screenshot(caption, width, shown, scale))
        return images

    async def _after(self, scenario: Scenario) -> list[Image]:
        return (await probe_page(self._browser, self._files.get, ENTRY, scenario.steps, self._hosts)).screenshots
