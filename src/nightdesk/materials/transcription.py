"""A user's own files as a model sees them, and its edits put back so that every other line keeps its bytes."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher

from nightdesk.briefs.brief import PAGE_SUFFIXES
from nightdesk.keys import Keys
from nightdesk.private_files import KEY
from nightdesk.snapshot import Transcription
from nightdesk.text import digest, encoding_of

BYTE_ORDER_MARK = b"\xef\xbb\xbf"
LINE_END = re.compile(rb"\r\n?|\n")
STAND_IN = re.compile(r"hidden-key-[0-9a-f]{8}")


class Faithful(Transcription):
    """The model gets plain line ends, and a stand-in for each key. The file keeps its own, and its encoding."""

    def __init__(self, keys: Keys, fixed: Collection[str] = ()) -> None:
        super().__init__(fixed)
        self._pattern = re.compile("|".join([*map(re.escape, keys.secrets().values()), "(?!)"]))
        self._hidden: dict[str, str] = {}  # each key, by its stand-in
        self._texts: dict[tuple[str, bytes], str | None] = {}
        self._encodings: dict[str, str] = {}  # A file's first reading settles it, so no edit can change it.

    def read(self, path: str, content: bytes) -> str | None:
        if (path, content) not in self._texts:
            text = None if path in self.fixed else self.decoded(path, content)
            self._texts[path, content] = text and KEY.sub(self._hide, self._pattern.sub(self._hide, text))
        return self._texts[path, content]

    def write(self, path: str, text: str, before: bytes | None) -> bytes:
        if before is not None and text == self.read(path, before):
            return before
        text = STAND_IN.sub(lambda match: self._hidden.get(match[0], match[0]), text)
        if not before or (old := self.decoded(path, before)) is None:
            self._encodings[path] = "utf-8"
            return text.encode(errors="replace")
        old_bytes = before.removeprefix(BYTE_ORDER_MARK).splitlines(keepends=True)
        ending = Counter(LINE_END.findall(before) or [b"\n"]).most_common(1)[0][0]
        new_lines = _lines(text)
        written = [BYTE_ORDER_MARK] if before.startswith(BYTE_ORDER_MARK) else []
        for change, old_from, old_to, new_from, new_to in _changes(_lines(old), new_lines):
            was = old_bytes[old_from:old_to]
            if change == "equal":
                written += was
                continue
            for position, line in enumerate(new_lines[new_from:new_to]):
                own_ending = LINE_END.search(was[position]) if position < len(was) else None
                encoded = line.encode(self._encodings[path], "xmlcharrefreplace")
                written.append(encoded.replace(b"\n", own_ending[0] if own_ending else ending))
        return b"".join(written)

    def decoded(self, path: str, content: bytes) -> str | None:
        """With its keys as they are."""
        if path not in self._encodings:
            if not (encoding := _encoding(path, content)):
                return None
            self._encodings[path] = encoding
        try:
            text = content.removeprefix(BYTE_ORDER_MARK).decode(self._encodings[path])
        except UnicodeDecodeError:
            return None
        return re.sub(r"\r\n?", "\n", text)

    def _hide(self, key: re.Match[str]) -> str:
        if STAND_IN.fullmatch(key[0]):
            return key[0]
        stand_in = f"hidden-key-{digest(key[0])[:8]}"
        self._hidden[stand_in] = key[0]
        return stand_in


def _encoding(path: str, content: bytes) -> str | None:
    """None for UTF-16, in which a line can't be found by its bytes."""
    from w3lib.encoding import html_body_declared_encoding

    is_page = path.endswith(PAGE_SUFFIXES)
    declared = html_body_declared_encoding(content) if is_page else None
    if content.isascii():  # On a page that names no encoding, only `&#233;` shows as `é` in every browser.
        return declared or ("ascii" if is_page else "utf-8")
    encoding = encoding_of(content, declared)
    return None if not encoding or encoding.startswith("utf-16") else encoding.removesuffix("-sig")


def _changes(old: list[str], new: list[str]) -> Iterator[tuple[str, int, int, int, int]]:
    """As difflib's opcodes. What the two begin and end with is set aside first, because comparing it would be slow."""
    head = alike_at_the_start(old, new)
    tail = alike_at_the_start(old[head:][::-1], new[head:][::-1])
    yield "equal", 0, head, 0, head
    matcher = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail], autojunk=False)
    for change, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        yield change, head + old_from, head + old_to, head + new_from, head + new_to
    yield "equal", len(old) - tail, len(old), len(new) - tail, len(new)


def alike_at_the_start(old: Sequence[str], new: Sequence[str]) -> int:
    differing = (position for position, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)
