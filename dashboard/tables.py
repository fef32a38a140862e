"""Tables and figures. Text from a brief, a model or an error goes only where it is never read as markup."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any
from urllib.parse import urlencode

import pandas as pd
import streamlit as st

from nightdesk.figures.selections import Selection
from nightdesk.figures.sheet import as_csv
from nightdesk.text import slug, usd

# Mid-tones, which stand out on a light page and on a dark one.
COLOURS = {
    "status": {
        "passed": "#2f9e44",
        "draft": "#f59f00",
        "skipped": "#15aabf",
        "failed": "#e03131",
        "unfinished": "#868e96",
    },
    "level": {"full": "#4263eb", "reduced": "#9775fa", "minimal": "#f06595", "skip": "#e03131", "none yet": "#868e96"},
}
LABELS = {
    "ts": "When",
    "changed_at": "When",
    "brief_id": "Brief",
    "run_id": "Run",
    "cost_usd": "Cost (USD)",
    "budget_usd": "Budget (USD)",
    "cache_saving_usd": "Saved by caching (USD)",
    "latency_s": "Time (s)",
    "share": "Share that fits",
    "max_turns": "max_turns",
    **{f"p{rank}_s": f"p{rank} (s)" for rank in (50, 95, 99)},
}
WIDTHS = {"brief_id": 170, "review": 110, "topic": 300, "title": 300, "reason": 400, "error": 130, "message": 360}
FILTERS = ("period", "on", "days", "pipeline", "model")
SHOWN_ROWS = 1000


@dataclass(frozen=True)
class Figure:
    value: str
    note: str
    rows: str = ""  # the link to what is behind it


def label(column: str) -> str:
    words = f"{column[:-2]} (s)" if column.endswith("_s") else column
    return LABELS.get(column) or words.replace("_", " ").capitalize()


def as_written(text: str) -> str:
    """Our own words for Markdown, in which two dollar signs would enclose a formula."""
    return text.replace("$", r"\$")


def dollars(amount: float) -> str:
    return as_written(usd(amount))


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}" if count == 1 else f"{count:,} {thing}s"


def figures(values: Mapping[str, Figure]) -> None:
    """Headline figures, each with a line that explains it. They wrap, so that none is ever cut short."""
    grid = st.grid(len(values), min_column_width=115, border=True)
    for name, figure in values.items():
        with grid.container(key=f"figure-{slug(name)}", gap="xsmall"):
            st.metric(name, figure.value)
            if figure.note:
                st.caption(figure.note)
            if figure.rows:
                st.html(anchor("See the rows", figure.rows))


def side_by_side() -> Any:
    return st.grid(2, min_column_width=400)


def link(page: str = "pieces", **parameters: str) -> str:
    """A page under the present filters."""
    filters = {name: st.query_params.get_all(name) for name in FILTERS}
    return f"{page}?{urlencode(filters | parameters, doseq=True)}"


def drop_from_address(name: str) -> None:
    st.query_params.pop(name, None)


def rows_of(selection: Selection, period: str = "") -> str:
    """The link to a figure's rows. With a `period`, the figure is one that ignores the filters."""
    page, parameters = "pieces" if selection.table == "briefs" else "rows", {"show": selection.name}
    parameters |= selection.parameters
    return f"{page}?{urlencode({'period': period} | parameters)}" if period else link(page, **parameters)


def anchor(text: str, address: str) -> str:
    return f'<a class="rows" href="{escape(address)}">{escape(text)}</a>'


def entry(status: str, title: str, *lines: str, links: Mapping[str, str] | None = None, label: str = "") -> str:
    """HTML for an item whose text is too long for a table's cell. Everything in it is escaped."""
    anchors = [f'<a href="{escape(to)}">{escape(name)}</a>' for name, to in (links or {}).items()]
    words = "<br>".join([" · ".join([f"<b>{escape(title)}</b>", *anchors]), *map(escape, filter(None, lines))])
    badge = f'<span class="badge" style="--colour:{COLOURS["status"][status]}">{escape(label or status)}</span>'
    return f'<div class="entry">{badge}<span class="words">{words}</span></div>'


def heading(title: str, frame: pd.DataFrame, whole: Callable[[], pd.DataFrame] | None = None, rows: str = "") -> bool:
    """The title, with a button for the data: `whole`, if the frame is only its start. Returns whether there is any."""
    # The button stays at the left, because a chart's or a table's own toolbar appears at the right.
    with st.container(horizontal=True, vertical_alignment="center", key=slug(title, 80)):
        st.markdown(f"**{title}**", width="content")
        if not frame.empty:
            name, data = f"{slug(title, 80)}.csv", lambda: as_csv(whole() if whole else frame)
            st.download_button("CSV", data, name, "text/csv", key=name, on_click="ignore", type="tertiary")
            if rows:
                st.html(anchor("Rows", rows), width="content")
    if frame.empty:
        st.caption("None in this period.")
    return not frame.empty


def long_table(title: str, rows: Callable[[int | None], pd.DataFrame]) -> None:
    """`rows` takes a limit. The start of a long list is shown, and its download is whole."""
    table(title, first := rows(SHOWN_ROWS), whole=lambda: rows(None))
    if len(first) == SHOWN_ROWS:
        st.caption(f"These are the first {SHOWN_ROWS:,}. The CSV has them all.")


def table(
    title: str, frame: pd.DataFrame, links: Sequence[str] = (), whole: Callable[[], pd.DataFrame] | None = None
) -> None:
    """Each row opens its link, or else its brief."""
    with st.container(border=True):
        if not heading(title, frame, whole):
            return
        shown, columns = frame.copy(), {name: _column(name) for name in frame.columns}
        if not links and "brief_id" in frame:
            filtered = link()
            links = [f"{filtered}&{urlencode({'brief': brief_id})}" for brief_id in frame.brief_id]
        if links:
            shown.insert(0, "open", list(links))
            columns["open"] = st.column_config.LinkColumn("", display_text="Open", width=55, pinned=True)
        for name in COLOURS.keys() & set(frame.columns):
            shown[name] = [[] if pd.isna(value) else [value] for value in frame[name]]
        height = min(35 * len(frame) + 38, 600)
        st.dataframe(shown, hide_index=True, column_config=columns, placeholder="", alt=title, height=height)


def _column(name: str) -> Any:
    kinds = st.column_config
    if colours := COLOURS.get(name):
        return kinds.MultiselectColumn(label(name), options=list(colours), color=list(colours.values()), width=100)
    if name in ("ts", "changed_at", "first_call", "last_call"):
        return kinds.DatetimeColumn(label(name), format="YYYY-MM-DD HH:mm:ss")
    if name.endswith(("_usd", "_s", "_rate")):
        formats = {"usd": "$%.4f", "s": "%.2f", "rate": "percent"}
        return kinds.NumberColumn(label(name), format=formats[name.rpartition("_")[2]])
    return kinds.Column(label(name), width=WIDTHS.get(name))
