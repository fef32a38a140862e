"""Whether a new part of a site has broken the scenarios of those before it."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from nightdesk.checks.browser import Browser
from nightdesk.checks.findings import Demands, Finding
from nightdesk.checks.scenarios import Scenario
from nightdesk.snapshot import Snapshot

BROKEN = "It passed before this part was made, and must pass still."


class Regression:
    """A scenario that has passed is played again only if a file that it asked for has changed since.

    Playing them all after every part would take time by the square of their number.
    """

    def __init__(self) -> None:
        self._passed_with: dict[str, dict[str, bytes | None]] = {}

    async def findings(
        self, browser: Browser, files: Snapshot, entry: str, demands: Demands, scenarios: Sequence[Scenario]
    ) -> list[Finding]:
        plays = [self._play(browser, files, entry, replace(demands, scenarios=[it])) for it in scenarios]
        findings = []
        for played in await asyncio.gather(*plays, return_exceptions=True):
            if isinstance(played, BaseException):
                raise played
            findings += [it.model_copy(update={"expected": f"{it.expected} {BROKEN}".strip()}) for it in played]
        return findings

    async def _play(self, browser: Browser, files: Snapshot, entry: str, demands: Demands) -> list[Finding]:
        from nightdesk.checks.playing import play_scenarios

        key = demands.scenarios[0].model_dump_json()
        if key in self._passed_with and all(files.get(path) == it for path, it in self._passed_with[key].items()):
            return []
        asked_for: dict[str, bytes | None] = {}
        report = await play_scenarios(browser, lambda path: asked_for.setdefault(path, files.get(path)), entry, demands)
        # Any lesser fault was there when its own part was checked, and is for the whole's last pass.
        if not (broken := [finding for finding in report.findings if finding.severity != "flawed"]):
            self._passed_with[key] = asked_for
        return broken
