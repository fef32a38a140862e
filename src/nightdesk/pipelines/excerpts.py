"""Which parts of a piece's sources a prompt shows. The same dossier always gives the same text."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from nightdesk.agent.parts import PART_CHARS, parts, passages
from nightdesk.pipelines.dossier import Dossier
from nightdesk.private_files import without_keys
from nightdesk.relevance import scores
from nightdesk.research.excerpt import Excerpt, best_first, choose
from nightdesk.research.source import Source
from nightdesk.text import likely_tokens, shorten

# How much of all the sources together a prompt holds.
SHOWN_CHARS, SHOWN_CHARS_WHEN_SHORT = 36_000, 6000
# One or two sources are held to this too, since a character of Japanese costs as much as several of English.
SHOWN_TOKENS = 12_000
FRAME_CHARS = 150  # a source's tags and its closing note
OUTLINES_SHARE, LIST_SHARE = 0.12, 0.06  # of the room
PASSAGES_SHOWN = 40  # about how many fill the room, where they are not too short for a paragraph
PARAGRAPH_CHARS, SMALLEST_PASSAGE = 500, 120
LIST_PATH = "sources/list"


class Readable(NamedTuple):
    path: str
    address: str
    folder: str
    text: str

    @property
    def frame(self) -> int:
        """A brief names few sources, but a folder has any number, so their frames count against the room."""
        return FRAME_CHARS + len(self.address) if self.folder else 0


@dataclass(frozen=True)
class Shown:
    """One item of the prompts' `sources` variable."""

    path: str  # for `read_file`
    address: str
    text: str
    whole: bool
    parts: int
    next_part: int = 1  # the first that has something which is not shown
    outline: str = ""
    is_list: bool = False  # It names the files of folders of which nothing is shown.


def source_files(sources: Sequence[Source]) -> dict[str, Source]:
    """What `read_file` can read, by path. With a folder, that includes a list of its files."""
    files = {f"sources/{number}": source for number, source in enumerate(sources, 1) if source.text}
    if listed := [_listed(path, it.address, it.text) for path, it in files.items() if it.folder]:
        files[LIST_PATH] = Source(address=LIST_PATH, text="\n".join(listed))
    return files


def shown_sources(dossier: Dossier, short: bool, with_fetched: bool = True) -> list[dict[str, Any]]:
    """As much of the sources as a prompt has room for. Fetched pages have a room of their own, and displace nothing."""
    brief, files = dossier.brief, source_files(dossier.sources)
    query = "\n".join([brief.topic, brief.notes, *brief.keywords, *brief.extra.values()])
    if dossier.placement:
        query = str(dossier.placement.part)
    listing = files.pop(LIST_PATH, Source(address=LIST_PATH)).text
    shown: list[Shown] = []
    for fetched in (False, True) if with_fetched else (False,):
        alike = [(path, it) for path, it in files.items() if it.fetched_by_model == fetched]
        readable = tuple(Readable(path, without_keys(it.address), it.folder, it.text) for path, it in alike)
        shown += _shown(query, readable, short, len(parts(listing))) if readable else []
    return [asdict(it) for it in shown]


def whole_sources(dossier: Dossier) -> list[dict[str, Any]]:
    """All of every source, as a person would paste them into a chat."""
    files = {path: it for path, it in source_files(dossier.sources).items() if path != LIST_PATH}
    return [asdict(_whole(Readable(path, without_keys(it.address), it.folder, it.text))) for path, it in files.items()]


def reading_turns(sources: Sequence[Source]) -> int:
    """How many more turns it takes to read every source, one part at a time."""
    return sum(len(parts(it.text)) - (0 if it.folder else 1) for it in source_files(sources).values())


@lru_cache(maxsize=64)  # Every step asks several times.
def _shown(query: str, files: tuple[Readable, ...], short: bool, list_parts: int) -> list[Shown]:
    named: dict[str, list[Readable]] = {}
    for file in files:
        named.setdefault(file.folder or file.path, []).append(file)
    room = SHOWN_CHARS_WHEN_SHORT if short else _room(files, len(named))
    sizes = {name: sum(len(it.text) + it.frame for it in members) for name, members in named.items()}
    shares = _shares(sizes, room)
    long = [members for name, members in named.items() if shares[name] < sizes[name]]
    room -= sum(size for name, size in sizes.items() if shares[name] == size)
    list_room = round(room * LIST_SHARE) if any(members[0].folder for members in long) else 0
    excerpts = _excerpts(query, long, room - list_room) if long else {}
    left_out = {it.path: it for members in long for it in members if it.path not in excerpts}
    shown = [excerpts.get(it.path) or _whole(it) for it in files if it.path not in left_out]
    return [*shown, _list_of(query, list(left_out.values()), list_room, list_parts)] if left_out else shown


def _room(files: Sequence[Readable], named: int) -> int:
    characters, tokens = sum(len(it.text) for it in files), sum(likely_tokens(it.text) for it in files)
    return min(SHOWN_CHARS, max(PART_CHARS * named, SHOWN_TOKENS * characters // max(tokens, 1)))


def _shares(sizes: Mapping[str, int], room: int) -> dict[str, int]:
    """Equal shares, except that what a small one cannot use goes to the larger."""
    shares: dict[str, int] = {}
    for name in sorted(sizes, key=sizes.__getitem__):
        shares[name] = min(sizes[name], room // (len(sizes) - len(shares)))
        room -= shares[name]
    return shares


def _whole(file: Readable) -> Shown:
    return Shown(file.path, file.address, file.text, whole=True, parts=len(parts(file.text)))


def _excerpts(query: str, named: Sequence[Sequence[Readable]], room: int) -> dict[str, Shown]:
    """Half of the room is shared equally, so that a source in another language than the brief's is still seen.

    The other half goes to the best passages, wherever they are. A folder's file from which none is chosen is left out.
    """
    size = max(SMALLEST_PASSAGE, min(max(room // PASSAGES_SHOWN, PARAGRAPH_CHARS), room // len(named) // 4))
    excerpts = {it: Excerpt(it.address, it.text, size, it.frame) for members in named for it in members}
    candidates = best_first(query, list(excerpts.values()))
    for_outlines = min(round(room * OUTLINES_SHARE), sum(len(it.outline(room)) for it in excerpts.values()))
    left = room - for_outlines
    assured = left // 2 // len(named)
    for members in named:
        own = {excerpts[it] for it in members}
        left -= choose((it for it in candidates if it.excerpt in own), assured)
    left -= choose(candidates, left)
    seen = {file: it for file, it in excerpts.items() if it.chosen or not file.folder}
    wanted = {file.path: 0 if it.is_whole else len(it.outline(room)) for file, it in seen.items()}
    outline_room = _shares(wanted, for_outlines + left)
    return {
        file.path: Shown(
            path=file.path,
            address=file.address,
            text=it.shown(),
            whole=it.is_whole,
            parts=len(it.part_ends),
            next_part=it.first_unshown_part,
            outline=it.outline(outline_room[file.path]),
        )
        for file, it in seen.items()
    }


def _listed(path: str, address: str, text: str) -> str:
    title = next((heading.title for it in passages(text[:1000], 1000) for heading in it.headings), "")
    return f"{path}: {address}" + (f" ({shorten(title, 60)})" if title else "")


def _list_of(query: str, files: Sequence[Readable], room: int, list_parts: int) -> Shown:
    """As many names as there is room for, the likeliest first."""
    scored = scores(query, [f"{it.address}\n{it.text}" for it in files])
    lines = []
    room -= 2 * FRAME_CHARS
    for position in sorted(range(len(files)), key=lambda it: -scored[it]):
        line = _listed(files[position].path, files[position].address, files[position].text)
        if (room := room - len(line) - 1) < 0:
            break
        lines.append(line)
    lines += [f"[… {len(files) - len(lines)} more files]"] if len(lines) < len(files) else []
    return Shown(LIST_PATH, LIST_PATH, "\n".join(lines), whole=False, parts=list_parts, is_list=True)
