"""The tools with which a model uses a page, and the record of what they showed it."""

import difflib
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from nightdesk.agent.messages import ToolResult
from nightdesk.agent.tools import read_only, restored_by, stepwise
from nightdesk.checks.browser import Browser
from nightdesk.checks.findings import trimmed
from nightdesk.checks.scenarios import MAX_STEPS, Action, Attempt
from nightdesk.errors import ToolError
from nightdesk.private_files import without_keys
from nightdesk.snapshot import Snapshot
from nightdesk.text import shorten

if TYPE_CHECKING:
    from nightdesk.checks.probing import Sight

SHOWN_CHARS = 8000
SHOWN_EFFECTS = 10
MAX_COMPARED_LINES = 2000
MAX_STEPS_ON_ONE_PAGE = 100
# A result begins with this, which is all that a resumed step needs in order to know where the page stands.
WORKED = re.compile(r"(\d+) of \d+ steps worked")
LOST = "The page did not come back to where you left it, so none of these steps ran. Your next call starts afresh."


class Browsing:
    def __init__(self, browser: Browser, files: Callable[[], Snapshot], entry: str, hosts: Sequence[str]) -> None:
        self._browser, self._files, self._entry, self._hosts = browser, files, entry, hosts
        self._attempts: list[Attempt] = []  # since use_page last started afresh
        self._seen: list[str] = []

    def seen(self) -> str:
        return "\n".join(self._seen)

    def _note_seen(self, result: ToolResult, steps: list[Action], **_: Any) -> None:
        """The problems are left out, because a step that failed quotes what was not there."""
        if worked := WORKED.match(result.text):
            self._seen += ["; ".join(map(str, steps[: int(worked[1])])), result.text.partition("\n\n")[2]]

    def _note_use(self, result: ToolResult, steps: list[Action], fresh: bool, **_: Any) -> None:
        self._note_seen(result, steps)
        worked = WORKED.match(result.text)
        if fresh or not worked:
            self._attempts = []
        if worked and (int(worked[1]) or not self._attempts):
            self._attempts.append(Attempt(steps, int(worked[1])))

    @read_only
    @stepwise
    @restored_by(_note_use)
    async def use_page(self, steps: list[Action], fresh: bool = False, screenshot: bool = False) -> ToolResult:
        """Take up to 30 steps on the page, which stays as your last call left it. fresh starts on a new desktop page.

        Stops at a step that fails. A native confirm() is accepted unless dismiss follows in the same call. Returns
        problems, downloads, dialogs and the like, and the accessibility tree (up to 8,000 characters) or its changes.
        """
        earlier = [] if fresh else self._attempts
        if sum(it.worked for it in earlier) + len(steps) > MAX_STEPS_ON_ONE_PAGE:
            raise ToolError(f"One page takes at most {MAX_STEPS_ON_ONE_PAGE} steps in all. Set fresh to start again.")
        sight = await self._probe(steps, earlier, screenshot)
        result = _result(sight, steps, _tree(sight.tree_before if steps else "", sight.tree))
        self._note_use(result, steps, fresh)
        return result

    def _note_probe(self, result: ToolResult, steps: list[Action], phone: bool) -> None:
        self._note_seen(result, _on_a_phone(steps) if phone else steps)

    @read_only
    @restored_by(_note_probe)
    async def verify_html(self, steps: list[Action], phone: bool = False) -> ToolResult:
        """Open the page afresh in a browser, run the steps, and get any failure, the page's text and a screenshot.

        Give up to 30 steps, with at least one expect step. The text stops at 8,000 characters.
        """
        if not any(step.is_expectation for step in steps):
            raise ToolError("Include at least one expect step.")
        taken = _on_a_phone(steps) if phone else steps
        sight = await self._probe(taken, earlier=[], screenshot=True)
        result = _result(sight, taken, f"The page now shows:\n{_cut(sight.text)}")
        self._note_probe(result, steps, phone)
        return result

    async def _probe(self, steps: list[Action], earlier: Sequence[Attempt], screenshot: bool) -> "Sight":
        from nightdesk.checks.probing import probe_page

        if sum(step.do != "phone" for step in steps) > MAX_STEPS:
            raise ToolError(f"Give at most {MAX_STEPS} steps in one call.")
        return await probe_page(self._browser, self._files().get, self._entry, steps, self._hosts, earlier, screenshot)


def _on_a_phone(steps: list[Action]) -> list[Action]:
    return [Action(do="phone"), *steps]


def _result(sight: "Sight", steps: list[Action], view: str) -> ToolResult:
    # The model has its own steps before it, so a failed one is not followed by the list of those before it.
    findings = [it.model_copy(update={"expected": ""}) if it.check == "scenario" else it for it in sight.findings]
    problems = [shorten(str(finding), 800) for finding in trimmed(findings)]
    if sight.worked is None:
        return ToolResult(text=without_keys("\n".join([LOST, *problems])))
    outcome = f"{sight.worked} of {len(steps)} steps worked{'.' if problems else ', with no script error.'}"
    facts = [f"Outside the page: {effect}" for effect in sight.effects[:SHOWN_EFFECTS]]
    facts.append(f"Address: {shorten(sight.address, 200)}" + (f", focus on {sight.focus}" if sight.focus else ""))
    seen = "\n".join([*facts, view]) if sight.address else ""  # A page that hangs or goes away shows nothing.
    return ToolResult(text=without_keys("\n".join([outcome, *problems, "", seen])), images=sight.screenshots)


def _tree(before: str, now: str) -> str:
    old, new = before.splitlines(), now.splitlines()
    if before == now:
        return "The accessibility tree is unchanged."
    if before and max(len(old), len(new)) <= MAX_COMPARED_LINES:
        marks = {"+": "new  ", "-": "gone ", " ": "     "}
        lines = list(difflib.unified_diff(old, new, n=1, lineterm=""))[3:]  # The first three are its heading.
        changes = "\n".join(marks[line[0]] + line[1:] if line[0] in marks else "…" for line in lines)
        if len(changes) < min(len(now), SHOWN_CHARS) or len(now) > SHOWN_CHARS >= len(changes):
            return f"What changed in the accessibility tree, which now has {len(new)} lines:\n{changes}"
    return f"The accessibility tree:\n{_cut(now)}"


def _cut(text: str) -> str:
    more = len(text) - SHOWN_CHARS
    return (
        f"{text[:SHOWN_CHARS]}\n[cut: {more} more characters, which an expect step can still test]"
        if more > 0
        else text
    )
