"""The morning's answers: what it cost, what is ready, and what is not."""

from decimal import Decimal

import streamlit as st

from nightdesk.dashboard import charts
from nightdesk.dashboard.tables import (
    Figure,
    anchor,
    as_written,
    dollars,
    entry,
    figures,
    heading,
    link,
    rows_of,
    side_by_side,
)
from nightdesk.dashboard.view import View
from nightdesk.figures.pace import MonthsPace
from nightdesk.figures.selections import (
    APPROVED,
    BRIEFS,
    NEEDS_ATTENTION,
    ON_PIECES,
    PASSED,
    PUBLISHED,
    SENT_BACK,
    SPENT,
    TO_READ,
    WORST_FIRST,
)
from nightdesk.reports import records
from nightdesk.text import shorten

SHOWN_FOR_ATTENTION = 50
UNFINISHED = "It is being made, or its run was interrupted. The next run goes on with it."
REVIEW_FIGURES = {"To read": TO_READ, "Sent back": SENT_BACK, "Approved": APPROVED, "Published": PUBLISHED}


def show(view: View) -> None:
    books, settings = view.books, view.settings
    today, month = (view.month.total(it).cost_usd for it in (SPENT.where(day=view.today), SPENT))
    pace = MonthsPace(month, view.today, float(settings.monthly_budget or 0))
    briefs, passed, attention, *reviewed = books.totals(BRIEFS, PASSED, NEEDS_ATTENTION, *REVIEW_FIGURES.values())
    statuses, on_pieces = books.split(BRIEFS, "day", "status"), briefs.cost_usd
    others = statuses[statuses.status != "passed"].groupby("status")["count"].sum()
    figures(
        {
            "Spent today": Figure(dollars(today), _of(today, settings.daily_budget), rows_of(SPENT, "Today")),
            "Spent this month": Figure(
                dollars(month),
                f"{_of(month, settings.monthly_budget)} {as_written(str(pace))}",
                rows_of(SPENT, "This month"),
            ),
            "Passed": Figure(
                f"{passed.rows:,} of {briefs.rows:,}",
                ", ".join(f"{count:,} {status}" for status, count in others.items()) or "Each brief counts once",
                rows_of(PASSED),
            ),
            "Cost per passed piece": Figure(
                dollars(on_pieces / passed.rows) if passed.rows else "–",
                f"All {dollars(on_pieces)} spent on pieces, failures included",
                rows_of(ON_PIECES),
            ),
        }
    )
    totals = zip(REVIEW_FIGURES.items(), reviewed, strict=True)
    figures(
        {
            name: Figure(f"{total.rows:,}", "Under these filters", rows_of(selection))
            for (name, selection), total in totals
        }
    )
    with side_by_side():
        charts.over_time("Pieces by status", statuses, "count", "status", rows=rows_of(BRIEFS))
        charts.over_time("Spend by day", books.split(SPENT, "day", "purpose"), "cost_usd", "purpose", rows_of(SPENT))
    _attention(view, attention.rows)


def _of(spent: float, cap: Decimal | None) -> str:
    return f"{spent / float(cap):.0%} of {dollars(float(cap))}." if cap else ""


def _attention(view: View, count: int) -> None:
    with st.container(border=True):
        first = view.books.rows(NEEDS_ATTENTION, SHOWN_FOR_ATTENTION, WORST_FIRST)
        if not heading(
            f"Needs attention: {count:,}", first, lambda: view.books.rows(NEEDS_ATTENTION, None, WORST_FIRST)
        ):
            return
        items = [
            entry(
                it["status"],
                shorten(it["topic"], 120),
                it["reason"] or UNFINISHED,
                links={it["brief_id"]: link(brief=it["brief_id"])},
            )
            for it in records(first)
        ]
        more = anchor(f"See all {count:,}", rows_of(NEEDS_ATTENTION)) if count > len(first) else ""
        st.html("".join(items) + more)
