"""How a part's files become some of the whole, and leave it again. Nothing here reads or writes."""

import posixpath
from collections.abc import Collection, Mapping, Sequence
from html import escape

from nightdesk.briefs.brief import PAGE_SUFFIXES
from nightdesk.checks.markdown import PARSER
from nightdesk.pipelines.parts import Part
from nightdesk.snapshot import Snapshot
from nightdesk.storage.piece import HANDOVER
from nightdesk.text import fold

DEEPEST_HEADING = 6
HOLDING_MARK = b"<!-- This page stands in for a part that has not been made yet. -->"
HOLDING_PAGE = """<!doctype html>
<html lang="{language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<main style="font: 1.1rem/1.6 system-ui, sans-serif; max-width: 36rem; margin: 15vh auto; padding: 0 1rem">
<h1>{title}</h1>
<p>{not_ready}</p>
<p><a href="{home}">{back}</a></p>
</main>
</html>
"""
HOLDING_WORDS = {
    "en": {"not_ready": "This part of the site is not ready yet.", "back": "Back to the start"},
    "ja": {"not_ready": "このページは準備中です。", "back": "トップへ戻る"},
}


def joined(
    whole: Snapshot, entry: str, title: str, later_titles: Sequence[str], files: Mapping[str, bytes]
) -> Snapshot:
    """With a part's files. Its article, or its notes for the owner, become a section ahead of any later part's."""
    texts = {
        name: _with_section(whole.get(name, b"").decode(), title, files[name].decode(), later_titles)
        for name in _sectioned(entry)
        if name in files
    }
    return whole.with_files(files).updated(texts)


def without_part(whole: Snapshot, entry: str, title: str, own_files: Collection[str]) -> Snapshot:
    texts = {}
    for name in (name for name in _sectioned(entry) if name in whole):
        texts[name] = "".join(text for heading, text in _sections(whole[name].decode()) if heading != fold(title))
    return whole.without(own_files).updated(texts)


def section_of(article: str, title: str) -> str:
    return "".join(text for heading, text in _sections(article) if heading == fold(title))


def with_holding_pages(whole: Snapshot, entry: str, missing: Sequence[Part], language: str | None) -> Snapshot:
    """Each page of a missing part says so, and no link to it is dead."""
    made = whole.without([name for name, content in whole.items() if content.rstrip().endswith(HOLDING_MARK)])
    language = language if language in HOLDING_WORDS else "en"
    pages = {}
    for part in reversed(missing):
        for name in (it for it in part.files if it.endswith(PAGE_SUFFIXES) and it not in made):
            home = posixpath.relpath(entry, posixpath.dirname(name) or ".")
            words = HOLDING_WORDS[language] | {"language": language, "title": escape(part.title), "home": home}
            pages[name] = HOLDING_PAGE.format(**words).encode() + HOLDING_MARK
    return made.with_files(pages)


def _sectioned(entry: str) -> list[str]:
    return [entry] if entry.endswith(".md") else [HANDOVER]


def _with_section(text: str, title: str, part: str, later_titles: Sequence[str]) -> str:
    sections, later = _sections(text), set(map(fold, later_titles))
    place = next((at for at, (heading, _) in enumerate(sections) if heading in later), len(sections))
    texts = [text for _, text in sections]
    texts.insert(place, f"## {title}\n\n{_one_level_down(part, title)}")
    return "\n\n".join(filter(None, (it.strip("\n") for it in texts))) + "\n"


def _sections(text: str) -> list[tuple[str | None, str]]:
    """Each `##` heading, folded, with its whole section. What comes before the first has no heading."""
    lines = text.split("\n")
    starts: dict[int, str | None] = {0: None}
    starts |= {first: fold(words) for level, words, first, _ in _headings(text) if level == 2}
    ends = [*list(starts)[1:], len(lines)]
    return [
        (heading, "".join(f"{line}\n" for line in lines[start:end]))
        for (start, heading), end in zip(starts.items(), ends, strict=True)
    ]


def _one_level_down(text: str, title: str) -> str:
    """Its own title goes, since the part's heading takes that place."""
    lines = text.split("\n")
    for level, words, first, end in reversed(_headings(text)):
        is_title = level == 1 or (first == 0 and fold(words) == fold(title))
        lines[first:end] = [] if is_title else [f"{'#' * min(level + 1, DEEPEST_HEADING)} {words}"]
    return "\n".join(lines).strip("\n")


def _headings(text: str) -> list[tuple[int, str, int, int]]:
    """The level, words, first line and end of each that is not in a code block, a list or a quotation."""
    tokens = PARSER.parse(text)
    return [
        (int(token.tag[1]), " ".join(tokens[at + 1].content.split()), token.map[0], token.map[1])
        for at, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]
