"""The charts, with one colour for each status and level."""

from collections.abc import Iterable
from html import escape
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from nightdesk.dashboard.tables import COLOURS, heading, label
from nightdesk.text import usd

OTHERS = [
    "#1c7ed6",
    "#e8590c",
    "#0ca678",
    "#ae3ec9",
    "#a1887f",
    "#74b816",
    "#66d9e8",
    "#d6336c",
    "#adb5bd",
    "#5f3dc4",
    "#fcc419",
]
HEIGHT = 260
PADDING = {"left": 2, "top": 6, "right": 18, "bottom": 2}  # The last label of an axis overhangs it.
ROOM_FOR_LABELS = 1.3


def _format(column: str) -> str:
    return "$,.4~f" if column.endswith("_usd") else ".0%" if column in ("share", "error_rate") else ",.3~f"


def _axis(column: str) -> alt.Axis:
    whole: dict[str, Any] = {} if column.endswith(("_usd", "_s", "share", "rate")) else {"tickMinStep": 1}
    if column.endswith("_usd"):  # Tenths of a dollar are written as cents.
        whole["labelExpr"] = "datum.label + (test(/[.][0-9]$/, datum.label) ? '0' : '')"
    return alt.Axis(title=label(column), format=_format(column), tickCount=5, **whole)


def _tooltip(*columns: str) -> list[alt.Tooltip]:
    *names, value = columns
    return [
        *(alt.Tooltip(f"{name}:N", title=label(name)) for name in names),
        alt.Tooltip(f"{value}:Q", title=label(value), format=_format(value)),
    ]


def _colours(column: str, values: Iterable[str]) -> dict[str, str]:
    present, fixed = set(values), COLOURS.get(column, {})
    # Dealt among all that the ledger knows, so that a filter does not change a model's colour.
    known = {*present, *st.session_state.get("choices", {}).get("pipeline" if column == "purpose" else column, ())}
    others = {name: OTHERS[at % len(OTHERS)] for at, name in enumerate(sorted(known - fixed.keys()))}
    return {name: colour for name, colour in (fixed | others).items() if name in present}


def _draw(
    title: str,
    frame: pd.DataFrame,
    chart: alt.Chart | alt.LayerChart | alt.FacetChart,
    height: int = HEIGHT,
    rows: str = "",
    coloured_by: str | None = None,
) -> None:
    """The legend is our own, because Vega's does not wrap, and is cut off on a phone."""
    with st.container(border=True):
        if not heading(title, frame, rows=rows):
            return
        colours = _colours(coloured_by, frame[coloured_by].dropna()) if coloured_by else {}
        if colours:
            scale = alt.Scale(domain=list(colours), range=list(colours.values()))
            chart = chart.encode(alt.Color(f"{coloured_by}:N", scale=scale, legend=None))
        st.altair_chart(chart.properties(height=height, padding=PADDING), width="stretch", alt=title)
        if colours:
            keys = (f'<span style="--colour:{colour}">{escape(name)}</span>' for name, colour in colours.items())
            st.html(f'<div class="legend">{"".join(keys)}</div>')


def over_time(title: str, frame: pd.DataFrame, value: str, by: str, rows: str = "", lines: bool = False) -> None:
    """Stacked bars of each day's sums or, for what can't be added up, lines."""
    days = frame.groupby(["day", by], as_index=False)[[value]].sum(min_count=1).dropna()
    days["day"] = days.day.dt.strftime("%Y-%m-%d")  # As text, the browser's own time zone can't shift it.
    spread = (frame.day.max() - frame.day.min()).days + 1 if len(days) else 1
    width = alt.RelativeBandSize(min(spread / 8, 1))  # Otherwise a single day's bar would fill the chart.
    # Vega reads `day` as a time, which a tooltip would show as a number.
    base = alt.Chart(days.assign(date=pd.to_datetime(days.day).dt.strftime("%a %b %d, %Y")))
    chart = base.mark_line(point=True) if lines else base.mark_bar(width=width)
    ticks: Any = {"interval": "day", "step": 1} if spread < 8 else 6
    chart = chart.encode(
        alt.X(
            "utcyearmonthdate(day):T",
            bandPosition=0,
            axis=alt.Axis(title=None, format="%b %-d", tickCount=ticks, grid=False),
        ),
        alt.Y(f"{value}:Q", axis=_axis(value)),
        tooltip=_tooltip("date", by, value),
    )
    _draw(title, days, chart, rows=rows, coloured_by=by)


def ranked(title: str, frame: pd.DataFrame, value: str, by: str, ordered: bool = False, rows: str = "") -> None:
    """One bar for each of `by`, the longest first unless they have an order of their own."""
    sums = frame.groupby(by, as_index=False, sort=by == "rounds", dropna=False)[[value]].sum()
    sums = sums if ordered else sums.sort_values(value, ascending=False)
    widest = float(sums[value].max()) if len(sums) else 1
    names = alt.Axis(title=None, labelLimit=190, labelOverlap=False)
    amount = sums[value].map(usd if value.endswith("_usd") else "{:,.0f}".format)
    chart = alt.Chart(sums.assign(amount=amount)).mark_bar(color=OTHERS[0], cornerRadiusEnd=3)
    chart = chart.encode(
        alt.X(f"{value}:Q", axis=_axis(value), scale=alt.Scale(domain=[0, widest * ROOM_FOR_LABELS])),
        alt.Y(f"{by}:N", sort=sums[by].tolist(), axis=names),
        tooltip=_tooltip(by, value),
    )
    amounts = chart.mark_text(align="left", dx=4, color="#868e96").encode(text="amount:N")
    _draw(title, sums, chart + amounts, 70 + 28 * max(len(sums), 4), rows)


def fitting(title: str, frame: pd.DataFrame, limit: str, by: str | None = None) -> None:
    """The share that would have fitted under each value of a limit."""
    # Each line runs from nothing to past its last step, so that even a single step can be read.
    lines = frame[[by]].drop_duplicates() if by else frame[[]].head(1)
    ends = [lines.assign(**{limit: at, "share": share}) for at, share in ((0, 0), (frame[limit].max() * 2, 1))]
    chart = alt.Chart(pd.concat([frame, *ends])).mark_line(point=True, interpolate="step-after", color=OTHERS[0])
    chart = chart.encode(
        alt.X(f"{limit}:Q", axis=_axis(limit), scale=alt.Scale(domainMin=0)),
        alt.Y("share:Q", axis=_axis("share"), scale=alt.Scale(domain=[0, 1])),
        tooltip=[*_tooltip(limit), *_tooltip("share")],
    )
    _draw(title, frame, chart, coloured_by=by)


def cost_against_quality(title: str, frame: pd.DataFrame) -> None:
    """A point for each recipe, on a line that spans its interval."""
    cost = alt.X("cost_usd:Q", axis=_axis("cost_usd"), scale=alt.Scale(domainMin=0, padding=30))
    preferred = alt.Axis(title="Preferred to the baseline", format=".0%", values=[0, 0.25, 0.5, 0.75, 1])
    base = alt.Chart(frame).encode(cost)
    interval = base.mark_rule(size=2).encode(alt.Y("low:Q", axis=preferred, scale=alt.Scale(domain=[0, 1])), y2="high")
    tooltip = [*_tooltip("recipe", "cost_usd"), alt.Tooltip("share:Q", title="Preferred", format=".0%")]
    points = base.mark_circle(size=160, opacity=1).encode(y="share:Q", tooltip=tooltip)
    _draw(title, frame, interval + points, coloured_by="recipe")


def timeline(title: str, steps: pd.DataFrame) -> None:
    """Each step as a bar, from the seconds that all earlier steps took: time between runs is left out."""
    bars = steps[["what", "round", "level", "latency_s"]].dropna(subset="latency_s").reset_index(drop=True)
    bars["step"] = [f"{at + 1}. {it['what']} {it['round'] or ''}" for at, it in enumerate(bars.to_dict("records"))]
    bars["elapsed_s"] = bars.latency_s.cumsum()
    bars["start_s"] = bars.elapsed_s - bars.latency_s
    chart = alt.Chart(bars).mark_bar(cornerRadius=3)
    chart = chart.encode(
        alt.X("start_s:Q", axis=_axis("elapsed_s")),
        alt.X2("elapsed_s"),
        alt.Y("step:N", sort=None, axis=alt.Axis(title=None, labelOverlap=False)),
        tooltip=_tooltip("step", "level", "latency_s"),
    )
    _draw(title, bars, chart, 70 + 24 * len(bars), coloured_by="level")
