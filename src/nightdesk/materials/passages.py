"""What a person has changed in a text, as short passages before and after."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from nightdesk.materials.transcription import alike_at_the_start

MAX_PASSAGE_CHARS = 300
CONTEXT_CHARS = 60
MAX_SENTENCES = 5000  # Comparing takes time that grows with the square of this.
SENTENCE_END = re.compile(r"(?<=\n)(?!\n)|(?<=[。！？])(?![\n」』])|(?<=[.!?] )|(?<=>)(?=<)")


class Passage(NamedTuple):
    before: str  # empty if the words were added
    after: str  # empty if they were removed


def without_layout(text: str) -> str:
    """Text without what an editor changes merely by saving it: spaces at the ends of lines, and the last line's end."""
    return "\n".join(line.rstrip() for line in text.splitlines()).strip()


def changed_passages(before: str, after: str) -> Iterator[Passage]:
    """In the order of the text. There are none if the changes span more than `MAX_SENTENCES`."""
    old, new = (SENTENCE_END.split(text) for text in (before, after))
    for _ in ("the start", "the end"):
        alike = alike_at_the_start(old, new)
        old, new = old[alike:][::-1], new[alike:][::-1]
    if max(len(old), len(new)) > MAX_SENTENCES:
        return
    matcher = SequenceMatcher(None, [it.strip() for it in old], [it.strip() for it in new])
    for change, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        if change == "equal":
            continue
        was, now = old[old_from:old_to], new[new_from:new_to]
        pairs = zip(was, now, strict=True) if len(was) == len(now) else [("".join(was), "".join(now))]
        yield from (_narrowed(one, other) for one, other in pairs if one.split() != other.split())


def _narrowed(before: str, after: str) -> Passage:
    """A long passage is cut to begin shortly before its first difference."""
    is_long = max(len(before), len(after)) > MAX_PASSAGE_CHARS
    start = max(alike_at_the_start(before, after) - CONTEXT_CHARS, 0) if is_long else 0

    def cut(text: str) -> str:
        rest = ("…" if start else "") + text[start:].strip()
        return rest if len(rest) <= MAX_PASSAGE_CHARS else f"{rest[: MAX_PASSAGE_CHARS - 1]}…"

    return Passage(cut(before), cut(after))
