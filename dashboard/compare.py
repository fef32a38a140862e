"""Which recipe is better or cheaper: by the judge, by the people who vote, and by the editor's own decisions."""

import pandas as pd
import streamlit as st

from nightdesk.comparing.comparison import Comparison, stored_comparisons
from nightdesk.comparing.standings import Standings
from nightdesk.dashboard import charts
from nightdesk.dashboard.pairs import show_pairs
from nightdesk.dashboard.tables import Figure, dollars, figures, rows_of, table
from nightdesk.dashboard.view import View
from nightdesk.figures.selections import SPENT
from nightdesk.learning.overruled import overruled_by_recipe

NONE_YET = """No comparison has run in this workspace. This one sets your settings against a single plain reply:

`nightdesk compare default one-reply --last 10 --budget 10`"""


def show(view: View) -> None:
    if comparisons := {it.id: it for it in stored_comparisons(view.everything.workspace)}:
        chosen = st.selectbox(
            "Comparison", list(comparisons), format_func=lambda it: _name(comparisons[it], view), key="comparison"
        )
        _comparison(Standings(comparisons[chosen], view.everything))
    else:
        st.info(NONE_YET)
    table("How often the editor overrules a pass", overruled_by_recipe(view.books.ledger))


def _name(comparison: Comparison, view: View) -> str:
    recipes = ", ".join(recipe.name for recipe in comparison.recipes)
    return f"{comparison.started_at.astimezone(view.settings.timezone):%b %d, %H:%M} · {recipes} · {comparison.id}"


def _comparison(standings: Standings) -> None:
    comparison, decided = standings.comparison, len(standings.pairs) - standings.undecided
    calls = SPENT.where(comparison=comparison.id)
    figures(
        {
            "Pairs decided": Figure(f"{decided:,} of {len(standings.pairs):,}", "Each is judged in both orders"),
            "Spent": Figure(
                dollars(standings.spent_usd),
                f"Of a budget of {dollars(comparison.budget_usd)}",
                rows_of(calls, "All time"),
            ),
            "Of which judging": Figure(
                dollars(standings.judging_usd),
                "No recipe is charged with it",
                rows_of(calls.where(role="judge"), "All time"),
            ),
        }
    )
    st.text("\n".join(standings.conclusions()))
    if (best := standings.recommended) and best.recipe.to_paste:
        st.code(best.recipe.to_paste, "toml")
    charts.cost_against_quality("Cost against quality", _points(standings))
    headings, *rows = standings.table()
    votes = [f"{it.votes_for}-{it.votes_against}" for it in standings.all]
    models = [it.recipe.models for it in standings.all]
    table("Recipes", pd.DataFrame(rows, columns=headings).assign(**{"Votes for-against": votes, "Models": models}))
    show_pairs(standings.pairs)


def _points(standings: Standings) -> pd.DataFrame:
    """The baseline is even with itself by definition, so it has no interval."""
    points = [
        (it.recipe.name, it.cost_per_piece_usd, it.share.value, it.share.low, it.share.high)
        for it in standings.challengers
        if it.share
    ]
    if points:
        points.insert(0, (standings.baseline.recipe.name, standings.baseline.cost_per_piece_usd, 0.5, 0.5, 0.5))
    return pd.DataFrame(points, columns=["recipe", "cost_usd", "share", "low", "high"])
