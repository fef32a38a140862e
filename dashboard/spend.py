"""Where the money went."""

import streamlit as st

from nightdesk.dashboard import charts
from nightdesk.dashboard.tables import Figure, counted, dollars, figures, long_table, rows_of, side_by_side
from nightdesk.dashboard.view import View
from nightdesk.figures.selections import CACHED, ESTIMATED, SPENT, THROWN_AWAY
from nightdesk.figures.tokens import token_kinds

SPLITS = ["model", "role", "purpose", "level"]


def show(view: View) -> None:
    books = view.books
    spend, wasted = books.ledger.spend(), books.split(THROWN_AWAY, "waste")
    estimated = spend[spend.estimated.fillna(False)]
    figures(
        {
            "Spent": Figure(dollars(spend.cost_usd.sum()), counted(spend.calls.sum(), "call"), rows_of(SPENT)),
            "Of which estimated": Figure(
                dollars(estimated.cost_usd.sum()),
                f"For {counted(estimated.calls.sum(), 'call')} that sent no usage",
                rows_of(ESTIMATED),
            ),
            "Thrown away": Figure(
                dollars(wasted.cost_usd.sum()), "Work that is in no delivered piece", rows_of(THROWN_AWAY)
            ),
            "Saved by caching": Figure(
                dollars(spend.cache_saving_usd.sum()), "Net of the cost of writing to it", rows_of(CACHED)
            ),
        }
    )
    split = st.pills(
        "Split days by", [*SPLITS, "charge"], default="model", required=True, key="by", bind="query-params"
    )
    spend["charge"] = spend.estimated.map({False: "reported", True: "estimated"})
    charts.over_time("Spend over time", spend, "cost_usd", split, rows_of(SPENT))
    long_table("Spend by brief", books.spend_by_brief)
    with side_by_side():
        for name in SPLITS:
            charts.ranked(f"By {name}", spend, "cost_usd", name, rows=rows_of(SPENT))
        kinds = token_kinds(spend, view.settings.prices)
        charts.ranked("Token kinds in dollars", kinds, "cost_usd", "kind", ordered=True, rows=rows_of(SPENT))
        charts.ranked("Token kinds", kinds, "tokens", "kind", ordered=True, rows=rows_of(SPENT))
        charts.ranked("What was thrown away", wasted, "cost_usd", "waste", rows=rows_of(THROWN_AWAY))
