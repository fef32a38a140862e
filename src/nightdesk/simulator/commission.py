"""What a request asks for, read from the built-in prompts as a model would read them."""

import re
from dataclasses import dataclass

from nightdesk.simulator.exchange import Seen
from nightdesk.simulator.prose import Phrasebook, phrasebook
from nightdesk.text import tokens

CITED_WORDS = 6
SCRIPT_OR_STYLE = r"(?s)<(script|style)\b.*?</\1>"
SOURCE = re.compile(r'(?s)<source address="([^\n]*)">\n(.*?)\n</source>')
NOT_THE_SOURCES_OWN = re.compile(r"(?ms)\A<outline>\n.*?^</outline>\n|^\[…[^\n]*\]$")
FILE = re.compile(r'(?s)<file path="([^"]+)">\n(.*?)\n</file>')


@dataclass(frozen=True)
class Commission:
    topic: str
    issue: str
    book: Phrasebook
    entry: str
    length: int | None
    required: list[str]
    banned: list[str]
    sources: dict[str, str]  # by address: as much as the prompt shows
    long_sources: list[str]  # the paths of those that it shows only some of
    files: dict[str, str]
    criteria: list[str]
    has_failures: bool
    part: str  # its title, if one part of a long piece is asked for
    part_files: list[str]
    pages: list[str]  # of the whole that it is a part of
    is_first_draft: bool

    @property
    def is_page(self) -> bool:
        return self.entry.endswith(".html")

    @classmethod
    def read(cls, seen: Seen) -> "Commission":
        sources = dict(SOURCE.findall(seen.prompt))
        without_sources = SOURCE.sub("", seen.prompt)
        instructions = FILE.sub("", without_sources)

        def first(pattern: str) -> str:
            return match[1] if (match := re.search(pattern, instructions, re.MULTILINE)) else ""

        def phrases(label: str) -> list[str]:
            return [phrase for phrase in first(rf"^{label}: (.*)").split(" | ") if phrase]

        usual_entry = "index.html" if is_for_a_page(seen) else "article.md"
        bounds = re.findall(r"\d+", first(r"^Length: (\d+ to \d+)") or first(r"about (\d+) \w+ long"))
        return cls(
            topic=first(r"^Topic: (.*)") or seen.prompt[:100],
            issue=first(r"^Issue: (.*)"),
            book=phrasebook(first(r"^Language: (.*)")),
            entry=first(r"^Write ([\w-]+\.(?:md|html))\.$") or usual_entry,
            length=sum(map(int, bounds)) // len(bounds) if bounds else None,
            required=phrases("(?:Must|The whole must) contain, as written"),
            banned=phrases("Must not contain"),
            sources={address: NOT_THE_SOURCES_OWN.sub("", text) for address, text in sources.items()},
            long_sources=_long_sources(sources),
            files=dict(FILE.findall(without_sources)),
            criteria=re.findall(r"(?m)^- ([\w-]+): ", first(r"(?s)^## Criteria$(.*?)^(?:## |</spec>)")),
            has_failures="What failed:" in instructions,
            part=first(r"^The part: (.*)"),
            part_files=re.findall(r"[^\s,]+", first(r"^Its files: (.*)")),
            pages=re.findall(r"[\w/-]+\.html", first(r"(?s)^<whole>(.*)^</whole>")),
            is_first_draft="Write this part's files" in instructions or not FILE.search(without_sources),
        )


def is_for_a_page(seen: Seen) -> bool:
    return "web page" in seen.system[:100] or (not seen.system and "one complete HTML document" in seen.prompt[-400:])


def citation(seen: Seen) -> str:
    """Some words of the piece that a request shows, in quotation marks, as an evaluator must give for a pass."""
    files = [text for _, text in FILE.findall(SOURCE.sub("", seen.prompt))]
    added = re.findall(r"(?m)^\+(?!\+\+)(.*)", seen.prompt.partition("<change>")[2])
    stretches = re.findall(r'(?m)(?:^|(?<=>))[^<>\n"{};]+', re.sub(SCRIPT_OR_STYLE, "", "\n".join(added or files)))
    words = max(stretches, key=lambda it: min(len(tokens(it)), CITED_WORDS), default="").split()
    return f'"{" ".join(words[:CITED_WORDS])}"'


def _long_sources(sources: dict[str, str]) -> list[str]:
    last_lines = (text.rpartition("\n")[2] for text in sources.values())
    return [path for line in last_lines for path in re.findall(r'read_file\("([^"]+)"', line)]
