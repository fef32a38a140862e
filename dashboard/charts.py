"""The charts, with one colour for each status and level."""

from collections.abc import Iterable
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from nightdesk.dashboard.tables import COLOURS, heading, label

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
HEIGHT = 300
ROOM_FOR_LABELS = 1.3


def _format(column: str) -> str:
    return "$,.4~f" if column.endswith("_usd") else ".0%" if column in ("share", "error_rate") else ",.3~f"


def _axis(column: str) -> alt.Axis:
    whole: dict[str, Any] = {} if column.endswith(("_usd", "_s", "share", "rate")) else {"tickMinStep": 1}
    return alt.Axis(title=label(column), format=_format(column), tickCount=5, **whole)


def _tooltip(*columns: str) -> list[alt.Tooltip]:
    *names, value = columns
    return [
        *(alt.Tooltip(f"{name}:N", title=label(name)) for name in names),
        alt.Tooltip(f"{value}:Q", title=label(value), format=_format(value)),
    ]


def _colour(column: str, values: Iterable[str], legend: bool = True) -> alt.Color:
    present, fixed = set(values), COLOURS.get(column, {})
    # Dealt among all that the ledger knows, so that a filter does not change a model's colour.
    known = sorted(
        {*present, *st.session_state.get("choices", {}).get("pipeline" if column == "purpose" else column, ())}
        - fixed.keys()
    )
    others = {name: OTHERS[at % len(OTHERS)] for at, name in enumerate(known)}
    colours = {name: colour for name, colour in (fixed | others).items() if name in present}
    scale = alt.Scale(domain=list(colours), range=list(colours.values()))
    key = (
        alt.Legend(
            title=None,
            orient="bottom",
            columns={"expr": "max(1, floor(width / 150))"},
            labelLimit=200,
            offset=6,
            padding=0,
        )
        if legend
        else None
    )
    return alt.Color(f"{column}:N", scale=scale, legend=key)


def _draw(
    title: str,
    frame: pd.DataFrame,
    chart: alt.Chart | alt.LayerChart | alt.FacetChart,
    height: int = HEIGHT,
    rows: str = "",
) -> None:
    with st.container(border=True):
        if heading(title, frame, rows=rows):
            st.altair_chart(chart.properties(height=height), width="stretch", alt=title)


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
        _colour(by, days[by]),
        tooltip=_tooltip("date", by, value),
    )
    _draw(title, days, chart, rows=rows)


def ranked(title: str, frame: pd.DataFrame, value: str, by: str, ordered: bool = False, rows: str = "") -> None:
    """One bar for each of `by`, the longest first unless they have an order of their own."""
    sums = frame.groupby(by, as_index=False, sort=by == "rounds", dropna=False)[[value]].sum()
    sums = sums if ordered else sums.sort_values(value, ascending=False)
    widest = float(sums[value].max()) if len(sums) else 1
    names = alt.Axis(title=None, labelLimit=190, labelOverlap=False)
    chart = alt.Chart(sums).mark_bar(color=OTHERS[0], cornerRadiusEnd=3)
    chart = chart.encode(
        alt.X(f"{value}:Q", axis=_axis(value), scale=alt.Scale(domain=[0, widest * ROOM_FOR_LABELS])),
        alt.Y(f"{by}:N", sort=sums[by].tolist(), axis=names),
        tooltip=_tooltip(by, value),
    )
    amounts = chart.mark_text(align="left", dx=4, color="#868e96").encode(alt.Text(f"{value}:Q", format=_format(value)))
    if by in COLOURS:
        chart = chart.encode(_colour(by, sums[by], legend=False))
    _draw(title, sums, chart + amounts, 70 + 28 * max(len(sums), 4), rows)


def fitting(title: str, frame: pd.DataFrame, limit: str, by: str | None = None) -> None:
    """The share that would have fitted under each value of a limit."""
    chart = alt.Chart(frame).mark_line(point=True, interpolate="step-after", color=OTHERS[0])
    chart = chart.encode(
        alt.X(f"{limit}:Q", axis=_axis(limit), scale=alt.Scale(domainMin=0)),
        alt.Y("share:Q", axis=_axis("share"), scale=alt.Scale(domain=[0, 1])),
        tooltip=[*_tooltip(limit), *_tooltip("share")],
    )
    _draw(title, frame, chart.encode(_colour(by, frame[by])) if by else chart)


def cost_against_quality(title: str, frame: pd.DataFrame) -> None:
    """A point for each recipe, on a line that spans its interval."""
    cost = alt.X("cost_usd:Q", axis=_axis("cost_usd"), scale=alt.Scale(domainMin=0, padding=30))
    preferred = alt.Axis(title="Preferred to the baseline", format=".0%", values=[0, 0.25, 0.5, 0.75, 1])
    base = alt.Chart(frame).encode(cost, _colour("recipe", frame.recipe))
    interval = base.mark_rule(size=2).encode(alt.Y("low:Q", axis=preferred, scale=alt.Scale(domain=[0, 1])), y2="high")
    tooltip = [*_tooltip("recipe", "cost_usd"), alt.Tooltip("share:Q", title="Preferred", format=".0%")]
    _draw(title, frame, interval + base.mark_circle(size=160, opacity=1).encode(y="share:Q", tooltip=tooltip))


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
        _colour("level", bars.level),
        tooltip=_tooltip("step", "level", "latency_s"),
    )
    _draw(title, bars, chart, 110 + 24 * len(bars))
