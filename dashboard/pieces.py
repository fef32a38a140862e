"""Every brief, once, as it now stands."""

import streamlit as st

from nightdesk.dashboard.piece import show_piece
from nightdesk.dashboard.rows import chosen_selection
from nightdesk.dashboard.tables import Figure, dollars, drop_from_address, figures, long_table
from nightdesk.dashboard.view import View


def show(view: View) -> None:
    if chosen := st.query_params.get("brief"):
        st.button(
            "All pieces", icon=":material/arrow_back:", type="tertiary", on_click=drop_from_address, args=["brief"]
        )
        show_piece(view, chosen)
        return
    selection = chosen_selection(view, "briefs")
    search = st.text_input("Search", key="search", placeholder="Title, topic, id, reason or run", bind="query-params")
    if not search:
        total = view.books.total(selection)
        cost = Figure(dollars(total.cost_usd), "Their calls, under these filters")
        figures({"Briefs": Figure(f"{total.rows:,}", selection.title), "Cost": cost})
    long_table("All pieces", lambda limit: view.books.rows(selection, limit, search=search))
