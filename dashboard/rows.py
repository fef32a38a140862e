"""The rows behind any figure, which add up to it."""

import streamlit as st

from nightdesk.dashboard.tables import Figure, dollars, drop_from_address, figures, label, long_table
from nightdesk.dashboard.view import View
from nightdesk.figures.selections import NARROWED_BY, SELECTIONS, Selection, Table

TOO_MANY_TO_LIST = ("brief_id", "message")


def show(view: View) -> None:
    selection = chosen_selection(view, "calls", "tools")
    total = view.books.total(selection)
    cost = {"Cost": Figure(dollars(total.cost_usd), "The sum of these rows")} if selection.table == "calls" else {}
    figures({"Rows": Figure(f"{total.rows:,}", selection.title)} | cost)
    long_table("Rows", lambda limit: view.books.rows(selection, limit))


def chosen_selection(view: View, *tables: Table) -> Selection:
    """As the address gives it, with controls to change it and to narrow it."""
    names = [name for name, selection in SELECTIONS.items() if selection.table in tables]
    given = st.query_params.get("show")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = names.index(given) if given in names else 0
        name = st.selectbox("Show", names, first, lambda it: SELECTIONS[it].title, width=320)
        selection, columns = SELECTIONS[name], NARROWED_BY[SELECTIONS[name].table]
        if name != names[first]:
            st.query_params["show"] = name
            st.rerun()
        selection = selection.where(**{it: value for it in columns if (value := st.query_params.get(f"of_{it}"))})
        free = [it for it in columns if it not in (*selection.narrowed, *TOO_MANY_TO_LIST)]
        if column := st.selectbox("Narrow by", free, None, label, placeholder="Nothing", width=180):
            found = view.books.split(selection, f"{column}::VARCHAR").iloc[:, 0].dropna()
            if value := st.selectbox(label(column), found, None, placeholder="Choose", width=260):
                st.query_params[f"of_{column}"] = value
                st.rerun()
    for column, value in selection.narrowed.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"{label(column)}: {value}")
            st.button("Remove", f"remove {column}", on_click=drop_from_address, args=[f"of_{column}"], type="tertiary")
    return selection
