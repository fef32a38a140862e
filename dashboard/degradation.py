"""Why quality dropped, which limit did it, and how tight the limits could be."""

import streamlit as st

from nightdesk.dashboard import charts
from nightdesk.dashboard.tables import (
    Figure,
    counted,
    dollars,
    entry,
    figures,
    long_table,
    rows_of,
    side_by_side,
    table,
)
from nightdesk.dashboard.view import View
from nightdesk.figures.errors import failed_tests
from nightdesk.figures.limits import Limit, Limits
from nightdesk.figures.selections import BRIEFS, CARRIED_OVER, HELD_BACK, PASSED, RESCUED, STEPPED_DOWN


def show(view: View) -> None:
    books, limits = view.books, Limits(view.books, view.settings)
    briefs, stepped_down, rescued, carried_over = books.totals(BRIEFS, STEPPED_DOWN, RESCUED, CARRIED_OVER)
    standing = books.split(BRIEFS, "day", "status", "level", "rounds").fillna({"level": "none yet"})
    passes = standing[standing.status == "passed"]
    rounds = f"{(passes.rounds * passes['count']).sum() / passes['count'].sum():.1f}" if len(passes) else "–"
    figures(
        {
            "Stepped down": Figure(f"{stepped_down.rows:,}", f"of {briefs.rows:,} briefs", rows_of(STEPPED_DOWN)),
            "Rescued by the ladder": Figure(f"{rescued.rows:,}", "Delivered after stepping down", rows_of(RESCUED)),
            "Cost of those": Figure(dollars(rescued.cost_usd), "The levels that failed included", rows_of(RESCUED)),
            "Rounds to pass": Figure(rounds, "On average", rows_of(PASSED)),
        }
    )
    with st.container(border=True, key="limits"):
        st.markdown("**What held briefs back**")
        st.html("".join(map(_limit, limits.that_bit())) or "Nothing in this period.")
    with side_by_side():
        for name in ("level", "status"):
            charts.over_time(f"{name.title()} over time", standing, "count", name, rows_of(BRIEFS))
        charts.ranked("Rounds needed to pass", passes, "count", "rounds", ordered=True, rows=rows_of(PASSED))
        table("What fails most", failed_tests(books))
    if carried_over.rows:
        long_table("Carried over to the next run", lambda limit: books.rows(CARRIED_OVER, limit))

    st.subheader("Tuning the limits", anchor=False)
    st.caption("A piece needs a higher `budget` than it costs, because a call is sent only if its worst case fits.")
    with side_by_side():
        charts.fitting("Passes that a budget would have allowed", limits.fit_by_budget(), "budget_usd", "pipeline")
        charts.fitting("Steps that a turn limit would have allowed", limits.fit_by_turns(), "max_turns")


def _limit(limit: Limit) -> str:
    title = limit.cause.replace("_", " ").capitalize()
    briefs = {counted(limit.briefs, "brief"): rows_of(HELD_BACK.where(stopped_by=limit.cause))}
    setting = f"The setting {limit.setting} is {limit.value}." if limit.setting else ""
    status, kind = ("draft", "limit") if limit.setting else ("failed", "fault")
    return entry(status, title, setting, limit.otherwise, links=briefs, label=kind)
