"""What a check is asked, and what it answers."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel

from nightdesk.agent.messages import Image
from nightdesk.briefs.brief import LengthRange
from nightdesk.checks.scenarios import Scenario
from nightdesk.research.source import Source

MAX_PER_CHECK = 8
FATAL = ("hang", "memory")  # After one of these the page is not used any further.
UNUSABLE = {"hang", "memory", "crash", "blank", "language"}
BROKEN = {"script-error", "scenario", "navigation", "ending", "fence", "placeholder", "chatter", "near-copy"}
BROKEN |= {"dead-control", "broken-value", "injection", "code", "escape", "tag"}
BROKEN |= {"kept", "markup", "translation-shape", "translation-structure"}


class Finding(BaseModel, frozen=True):
    check: str
    where: str
    what: str
    expected: str = ""

    @property
    def severity(self) -> Literal["unusable", "broken", "flawed"]:
        """Any finding keeps a round from passing. This decides which of the failed rounds is delivered."""
        if self.check in UNUSABLE:
            return "unusable"
        return "broken" if self.check in BROKEN else "flawed"

    def __str__(self) -> str:
        expected = f" Expected: {self.expected}" if self.expected else ""
        return f"[{self.check}] {self.where}: {self.what}{expected}"


class Claim(BaseModel, frozen=True):
    """A sentence with a figure, a date or an attribution. Without a source, it is unsupported."""

    text: str
    source: str = ""
    passage: str = ""


@dataclass(frozen=True)
class Demands:
    """What the brief, the style guide and the spec ask of a piece."""

    language: str | None = None
    length: LengthRange | None = None
    required_phrases: Sequence[str] = ()
    banned_phrases: Sequence[str] = ()
    scenarios: Sequence[Scenario] = ()
    sources: Sequence[Source] | None = None  # None: not known, so links and quotations are not compared
    given_text: str = ""  # the user's own words, whose links need no retrieving
    hosts: Sequence[str] = ()  # the outside hosts that a page may use
    earlier: Mapping[str, str] = field(default_factory=dict)  # earlier pieces of the series, by title
    explores: bool = True  # whether code works the controls and forms of a page
    is_long: bool = False  # It was made in parts, and may have many pages.


class Report:
    """What the machine checks made of one draft."""

    def __init__(self, findings: list[Finding], title: str = "", screenshots: list[Image] | None = None) -> None:
        self.findings, self.title, self.screenshots = findings, title, screenshots or []
        self.inherited: list[Finding] = []  # the faults that the user's original had already, which block nothing
        self.claims: list[Claim] = []
        self.shown = ""  # the words that a page showed, some of which its scripts may have put together

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings)) or "Every check passed."


def trimmed(findings: Iterable[Finding]) -> list[Finding]:
    """Each finding once, and no check so often that it would flood the builder's prompt."""
    seen: Counter[str] = Counter()
    kept = []
    for finding in dict.fromkeys(findings):
        seen[finding.check] += 1
        if seen[finding.check] <= MAX_PER_CHECK:
            kept.append(finding)
    return kept
