"""Read briefs from files and folders, reporting every bad row at once."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from nightdesk.briefs import documents, tables
from nightdesk.briefs.brief import Brief, comparison_of
from nightdesk.briefs.dates import PLAIN_DATE_HEADINGS, is_date_heading, orders_that_fit, read_date
from nightdesk.briefs.fields import Row, brief_fields, field_name, is_filled, is_undecided
from nightdesk.briefs.headings import Header, Likeness
from nightdesk.briefs.progress import is_marked_done
from nightdesk.errors import InputError, explain
from nightdesk.text import fold, shorten

MAX_BRIEFS = 100_000
TABLE_READERS: dict[str, Callable[[Path, str | None], Iterator[Row]]] = {
    ".csv": tables.csv_rows,
    ".tsv": tables.csv_rows,
    ".txt": tables.csv_rows,
    ".xlsx": tables.excel_rows,
}
DOCUMENT_READERS: dict[str, Callable[[Path], Iterator[Row]]] = {
    ".yaml": documents.yaml_rows,
    ".yml": documents.yaml_rows,
    ".json": documents.json_rows,
    ".jsonl": documents.json_lines_rows,
    ".ndjson": documents.json_lines_rows,
    ".md": documents.markdown_rows,
}
USUAL_KINDS = {
    **dict.fromkeys(("blog", "post", "blog post", "記事", "ブログ", "ブログ記事", "コラム"), "article"),
    **dict.fromkeys(("landing page", "web page", "ページ", "lp"), "page"),
}

log = logging.getLogger(__name__)


def read_briefs(
    paths: Sequence[Path],
    topic: str | None,
    kinds: Sequence[str],
    kind: str | None = None,
    topic_column: str | None = None,
) -> list[Brief]:
    """The briefs in `paths`, then one of the given `kind` for `topic`. Only those marked done may share an id."""
    reading = _Reading(kinds, topic_column)
    for path in paths:
        for file in sorted(path.glob("[!._]*.md")) if path.is_dir() else [path]:
            try:
                reading.take(_rows(file, topic_column), str(file.resolve()))
            except InputError as error:
                reading.problems.append(str(error))
    if topic is not None:
        reading.take(iter([Row("--topic", [("topic", topic), ("kind", kind)])]), None)
    if reading.problems:
        raise InputError("\n".join(reading.problems))
    if reading.undated:
        others = len(reading.undated) - 1
        rest = f"It and {others} more like it have" if others else "It has"
        log.warning("%s. %s no publishing date.", reading.undated[0], rest)
    return reading.briefs


def _rows(path: Path, topic_column: str | None) -> Iterator[Row]:
    if not path.exists():
        hint = "" if path.suffix else '; for a topic, use --topic "..."'
        raise InputError(f"{path}: no such file or folder{hint}")
    if (suffix := path.suffix.lower()) in TABLE_READERS:
        return TABLE_READERS[suffix](path, topic_column)
    if suffix in DOCUMENT_READERS:
        return DOCUMENT_READERS[suffix](path)
    suffixes = ", ".join([*TABLE_READERS, *DOCUMENT_READERS])
    raise InputError(f"{path}: briefs are read from {suffixes} files; save it as one of those")


@dataclass(frozen=True)
class _DateCell:
    heading: str
    written: str

    @property
    def must_be_a_date(self) -> bool:
        """Under a calendar's own heading, people also write "mid-March", and that must not stop the night's work."""
        return field_name(self.heading) == "publish_on"


class _Reading:
    """What has been read so far, and what was wrong with the rest."""

    def __init__(self, kinds: Sequence[str], topic_column: str | None) -> None:
        self.briefs: list[Brief] = []
        self.problems: list[str] = []
        self.undated: list[str] = []
        self._kinds = kinds
        self._topic_column = topic_column
        self._topic_headings: dict[tuple[str, ...], str] = {}  # Most rows of a file have the same headings.
        self._place_of_id: dict[str, str] = {}

    def take(self, source: Iterator[Row], origin: str | None) -> None:
        room = max(0, MAX_BRIEFS - len(self.briefs) - len(self.problems))
        rows = list(islice(source, room + 1))
        if len(rows) > room:
            raise InputError(f"{rows[-1].where}: more than the limit of {MAX_BRIEFS:,} briefs")
        dates = [self._date_cell(row) for row in rows]
        orders = orders_that_fit(cell.written for cell in dates if cell)
        for row, date_cell in zip(rows, dates, strict=True):
            is_done = is_marked_done(row.pairs)
            try:
                brief = self._finished_brief(row) if is_done else self._waiting_brief(row)
                brief.origin, brief.marked_done = origin, is_done
                if date_cell:
                    self._give_date(brief, date_cell, orders, row.where)
                self.briefs.append(brief)
            except ValueError as error:
                if not is_done:
                    cause = explain(error) if isinstance(error, ValidationError) else error
                    self.problems.append(f"{row.where}: {cause}")

    def _header(self, row: Row) -> Header:
        return Header([heading for heading, _ in row.pairs], self._topic_column)

    def _topic_heading(self, row: Row) -> str:
        headings = tuple(heading for heading, _ in row.pairs)
        if headings not in self._topic_headings:
            header = self._header(row)
            self._topic_headings[headings] = "topic" if header.likeness == Likeness.NONE else header.topic_heading()
        return self._topic_headings[headings]

    def _brief(self, fields: dict[str, Any]) -> Brief:
        if "kind" in fields and (kind := fold(str(fields["kind"]))) in USUAL_KINDS and kind not in self._kinds:
            fields = fields | {"kind": USUAL_KINDS[kind]}
        brief = Brief.model_validate(fields)
        if comparison_of(brief.id):
            raise ValueError(f"id: {brief.id} names a trial of a comparison; choose another")
        return brief

    def _waiting_brief(self, row: Row) -> Brief:
        if row.problem:
            raise ValueError(row.problem)
        brief = self._brief(brief_fields(row.pairs, self._topic_heading(row)))
        if brief.kind not in self._kinds:
            raise ValueError(f"kind: {brief.kind!r} is not one of {', '.join(self._kinds)}")
        if brief.id in self._place_of_id:
            raise ValueError(f"has the same id, {brief.id}, as {self._place_of_id[brief.id]}; give each its own")
        self._place_of_id[brief.id] = row.where
        return brief

    def _finished_brief(self, row: Row) -> Brief:
        """Nothing will be made from it, so where a cell cannot be read, its name and topic are enough."""
        topic_heading = self._topic_heading(row)
        with suppress(ValueError):
            return self._brief(brief_fields(row.pairs, topic_heading))
        naming = [pair for pair in row.pairs if field_name(pair[0]) in ("id", "kind", "language")]
        topic = ("topic", shorten(str(dict(row.pairs).get(topic_heading, "")), 1000))
        with suppress(ValueError):
            return self._brief(brief_fields([topic, *naming]))
        return Brief(topic=topic[1])

    def _date_cell(self, row: Row) -> _DateCell | None:
        """`publish_on` comes first. A bare `Date` beside `topic` may be an event's, so it counts only in a calendar."""
        cells = [
            _DateCell(heading, str(value).strip())
            for heading, value in row.pairs
            if is_date_heading(heading) and is_filled(value)
        ]
        if not cells:
            return None
        found = [cell for cell in cells if field_name(cell.heading) not in PLAIN_DATE_HEADINGS]
        if not found and self._header(row).likeness != Likeness.TOPIC:
            found = cells
        return max(found, key=lambda cell: cell.must_be_a_date, default=None)

    def _give_date(self, brief: Brief, cell: _DateCell, orders: frozenset[str], where: str) -> None:
        try:
            brief.publish_on = read_date(cell.written, orders)
        except ValueError as error:
            if brief.marked_done or is_undecided(cell.written):
                return
            if cell.must_be_a_date:
                raise ValueError(f"publish_on: {error}") from None
            self.undated.append(f"{where}: {cell.heading}: {error}")
