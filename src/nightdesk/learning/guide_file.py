"""Adding an accepted proposal to a style guide. Every byte that the file has stays as it is."""

import codecs
import json
import os
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import yaml

from nightdesk.briefs.fields import field_name
from nightdesk.briefs.style import MAX_CHARS, StyleGuide
from nightdesk.errors import InputError
from nightdesk.learning.study import is_said
from nightdesk.storage.workspace import write_atomically
from nightdesk.text import FRONT_MATTER, decode, encoding_of, fold, read_bytes

MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
LINE_END = re.compile(r"\r\n?|\n")


class Insertion(NamedTuple):
    at: int  # in the text as it is read, with plain line ends
    text: str


def add_to_guide(path: Path, line: str, phrases: list[str]) -> None:
    """What the guide has already is not added again. A guide that does not exist is made."""
    old = read_bytes(path) if path.exists() else b""
    text = decode(old, path) if old else ""
    style = StyleGuide.parse(text, path)
    phrases = [phrase for phrase in phrases if fold(phrase) not in map(fold, style.banned_phrases)]
    insertions = [_banning(text, phrases)] if phrases else []
    insertions += [] if is_said(line, style.text) else [_appending(text, line)]
    if not insertions:
        return
    try:
        new = _inserted(old, insertions)
    except UnicodeEncodeError as error:
        letter = error.object[error.start]
        raise InputError(f"{path}: its encoding has no {letter!r}; save it as UTF-8, and accept again") from None
    _verify(path, style, decode(new, path), line, phrases)
    _write(path, new)


def _appending(text: str, line: str) -> Insertion:
    last_line = text.removesuffix("\n").rpartition("\n")[2]
    ends_last_line = "\n" if text and not text.endswith("\n") else ""
    gap = "\n" if last_line.strip() and not last_line.startswith("- ") else ""
    return Insertion(len(text), f"{ends_last_line}{gap}- {line}\n")


def _banning(text: str, phrases: list[str]) -> Insertion:
    """The phrases join the list in the front matter, in the form that it has."""
    quoted = [json.dumps(phrase, ensure_ascii=False) for phrase in phrases]

    def items(indent: int) -> str:
        return "".join(f"{' ' * indent}- {phrase}\n" for phrase in quoted)

    if not (front_matter := FRONT_MATTER.match(text)):
        return Insertion(0, f"---\nbanned_phrases:\n{items(2)}---\n")
    start, root = front_matter.start(1), yaml.compose(front_matter[1], yaml.BaseLoader)
    fields = {field_name(key.value): value for key, value in root.value} if root else {}
    indent = root.start_mark.column if root else 0
    if (listed := fields.get("banned_phrases")) is None:
        return Insertion(front_matter.end(1), f"{' ' * indent}banned_phrases:\n{items(indent + 2)}")

    def line_after(node: yaml.Node) -> int:
        return text.index("\n", start + node.end_mark.index - 1) + 1

    if not isinstance(listed, yaml.SequenceNode):  # The key has no value yet.
        return Insertion(line_after(listed), items(indent + 2))
    if not listed.flow_style:
        return Insertion(line_after(listed.value[-1]), items(listed.start_mark.column))
    if listed.value:
        return Insertion(start + listed.value[-1].end_mark.index, ", " + ", ".join(quoted))
    return Insertion(start + listed.start_mark.index + 1, ", ".join(quoted))


def _inserted(old: bytes, insertions: list[Insertion]) -> bytes:
    mark = next((mark for mark in MARKS if old.startswith(mark)), b"")
    encoding = MARKS.get(mark) or (None if old.isascii() else encoding_of(old)) or "utf-8"
    content = old.removeprefix(mark)
    written = content.decode(encoding)
    ending = Counter(LINE_END.findall(written) or ["\n"]).most_common(1)[0][0]
    characters = re.findall(r"(?s)\r\n|.", written)
    for at, text in reversed(insertions):
        offset = len("".join(characters[:at]).encode(encoding))
        content = content[:offset] + text.replace("\n", ending).encode(encoding) + content[offset:]
    return mark + content


def _verify(path: Path, old: StyleGuide, text: str, line: str, phrases: list[str]) -> None:
    """A guide that no longer reads would stop every run, so the new one is read before it is written."""
    if len(text) > MAX_CHARS:
        raise InputError(f"{path}: this would take it past the limit of {MAX_CHARS:,} characters; shorten it first")
    try:
        new = StyleGuide.parse(text, path)
    except InputError:
        new = old
    has_both = new.text.startswith(old.text) and is_said(line, new.text)
    if not has_both or new != replace(old, text=new.text, banned_phrases=old.banned_phrases + phrases):
        raise InputError(f"{path}: it would not read back as meant, so it is left alone; add this one by hand")


def _write(path: Path, content: bytes) -> None:
    real = path.resolve()
    if real.exists() and not os.access(real, os.W_OK):
        raise InputError(f"{path}: is read-only")
    try:
        mode = real.stat().st_mode if real.exists() else None
        write_atomically(real, content)
        if mode is not None:
            real.chmod(mode)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
