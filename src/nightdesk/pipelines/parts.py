"""The parts of a long piece, as spec.md lists them, and the order that they can be made in."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from nightdesk.agent.files import SAFE_PATH
from nightdesk.briefs.brief import MAX_LENGTH
from nightdesk.text import digest, fold, slug

MAX_PARTS = 80
PARTS_SECTION = re.compile(r"(?ims)^##[^\S\n]*parts:?[^\S\n]*$(.*?)(?=^##?(?!#)|\Z)")
HEADING = re.compile(r"(?m)^###(?!#) *(.*)$")
NAMED = re.compile(r"([a-z0-9][a-z0-9-]{0,39}): (.+)")
BULLET = re.compile(r"(?:[-*+]\s|\d+[.)]\s|・)\s*(.*)")
FIELD = re.compile(r"(?i)(needs|files|length)\s*[:：]\s*(.*)")


@dataclass(frozen=True)
class Part:
    id: str
    title: str
    job: str = ""
    needs: list[str] = field(default_factory=list)  # earlier parts that it builds on
    files: list[str] = field(default_factory=list)  # of a site, those that it writes; with none, it may write any
    length: int | None = None  # of an article's part
    features: dict[str, str] = field(default_factory=dict)

    @property
    def digest(self) -> str:
        return digest(str(self))

    def __str__(self) -> str:
        fields = {"Needs": ", ".join(self.needs), "Files": ", ".join(self.files), "Length": self.length}
        items = [f"- {name}: {value}" for name, value in (fields | self.features).items() if value]
        return "\n\n".join(filter(None, [f"### {self.id}: {self.title}", self.job, "\n".join(items)]))


def read_parts(body: str) -> list[Part]:
    """Raises `ValueError` for a list that could mean more than one thing."""
    listed = unicodedata.normalize("NFC", re.sub(r"[^\S\n]", " ", "\n".join(PARTS_SECTION.findall(body))))
    before, *sections = HEADING.split(listed)
    if before.strip():
        raise ValueError("under `## Parts`, each part begins with a heading such as `### Gift cards`")
    parts: list[Part] = []
    for heading, text in zip(sections[::2], sections[1::2], strict=True):
        if not re.fullmatch(r"~~.*~~", heading.strip()):
            parts.append(_part(heading.strip(), text, earlier=[part.id for part in parts]))
    if len(parts) > MAX_PARTS:
        raise ValueError(f"there are {len(parts)} parts, and the limit is {MAX_PARTS}")
    lengths = [part.length for part in parts if part.length]
    usual = sum(lengths) // len(lengths) if lengths else None
    return [replace(part, length=part.length or usual) for part in parts]


def _part(heading: str, text: str, earlier: Collection[str]) -> Part:
    named = NAMED.fullmatch(heading)
    part_id, title = named.groups() if named else (slug(heading), heading)
    if not part_id or part_id in earlier:
        raise ValueError(f"the part `### {heading}` needs a name of its own")
    job, fields, features = [], {}, {}
    for line in filter(None, map(str.strip, text.splitlines())):
        item = bullet[1] if (bullet := BULLET.fullmatch(line)) else line
        if given := FIELD.fullmatch(item):
            fields[given[1].lower()] = given[2]
        elif bullet and (feature := NAMED.fullmatch(item)):
            features[feature[1]] = feature[2]
        else:
            job.append(line)
    needs, files = (re.findall(r"[^\s,、`]+", fields.get(name, "")) for name in ("needs", "files"))
    if odd := [name for name in files if not SAFE_PATH.fullmatch(name)]:
        raise ValueError(f"part {part_id}: {odd[0]} is no plain relative path, such as shop.html")
    # A part that it needed may have been struck, and one that comes later could never be waited for.
    needs = [name for name in needs if name in earlier]
    return Part(part_id, title, "\n".join(job), needs, files, _length(part_id, fields.get("length")), features)


def _length(part_id: str, written: str | None) -> int | None:
    if not written:
        return None
    count = re.fullmatch(r"(\d[\d,]*) ?\D*", fold(written))
    if not count or not 10 <= (length := int(count[1].replace(",", ""))) <= MAX_LENGTH:
        raise ValueError(f"part {part_id}: its length, {written}, is not a count from 10 to {MAX_LENGTH:,}")
    return length


def ready_parts(parts: Sequence[Part], is_site: bool, done: Collection[str], given_up: Collection[str]) -> list[Part]:
    """Those that can be made now, side by side.

    A site's first part is what all the others stand on. A part that changes an earlier one's files is made alone, so
    two parts never write one file, and none is checked against a file that is about to change.
    """
    ready: list[Part] = []
    for part, needs, is_alone in _placed(parts, is_site):
        if part.id in done or part.id in given_up or not all(name in done for name in needs):
            continue
        if is_alone:
            return ready or [part]
        ready.append(part)
    return ready


def _placed(parts: Sequence[Part], is_site: bool) -> Iterator[tuple[Part, list[str], bool]]:
    """Each part, with all that it needs and whether it must be made alone."""
    owners: dict[str, str] = {}
    for part in parts:
        shared_with = [owners[name] for name in part.files if name in owners]
        foundation = [parts[0].id] if is_site and part is not parts[0] else []
        yield part, [*foundation, *part.needs, *shared_with], is_site and bool(shared_with or not part.files)
        owners = dict.fromkeys(part.files, part.id) | owners
