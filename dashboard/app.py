"""The frame around every page: navigation, the shared filters, notices and live updates."""

from pathlib import Path

import streamlit as st

from nightdesk.dashboard import compare, degradation, overview, pieces, review, rows, spend, tools
from nightdesk.dashboard.view import View, filtered_view, moment, register_of
from nightdesk.errors import InputError, StorageError
from nightdesk.settings import Settings, load_settings
from nightdesk.storage.workspace import Workspace

REFRESH_SECONDS = 3
JUST_DRAWN = "just drawn"  # Without this rest, a page would be drawn over and over while a run is writing.
PAGES = {
    "Review": (review.show, ":material/rate_review:"),
    "Overview": (overview.show, ":material/wb_twilight:"),
    "Spend": (spend.show, ":material/payments:"),
    "Tools": (tools.show, ":material/build:"),
    "Degradation": (degradation.show, ":material/stairs:"),
    "Compare": (compare.show, ":material/balance:"),
    "Pieces": (pieces.show, ":material/article:"),
    "Rows": (rows.show, ":material/table_rows:"),
}
EMPTY = """Nothing has run in this workspace yet. This page fills in as soon as something does.

- If your pieces are elsewhere, start it in your project's folder, or with `--workspace DIR`.
- To make a piece, put `ANTHROPIC_API_KEY` or `GEMINI_API_KEY` in `.env`, and run `nightdesk run --topic "..."`.
- With no key, add `--provider local` to that, or see a simulated month with `nightdesk dashboard --demo`."""


@st.fragment(run_every=REFRESH_SECONDS)
def _follow(settings: Settings, shown: object) -> None:
    if not st.session_state.pop(JUST_DRAWN, False) and moment(settings) != shown:
        st.rerun()


def main() -> None:
    st.set_page_config(page_title="Nightdesk", page_icon="🌙", layout="wide")
    st.html(Path(__file__).with_name("style.css"))
    view: View

    def show() -> None:
        PAGES[page.title][0](view)

    page = st.navigation(
        [st.Page(show, title=name, icon=icon, url_path=name.lower()) for name, (_, icon) in PAGES.items()]
    )
    st.title(page.title, anchor=False)
    settings = load_settings()
    workspace, register, shown = Workspace(settings.workspace), register_of(settings), moment(settings)
    if workspace.marker().get("simulated"):
        st.markdown(":violet-badge[Simulated] No real model was called, and no money was spent.")
    notices = st.container()
    try:
        if len(register.table) or workspace.names("ledger/calls"):
            view = filtered_view(settings)  # The filters stand outside the page, so that they follow to the next.
            page.run()
            if damaged := view.damaged():
                notices.warning("These files are damaged, and are left out of every figure.")
                notices.text("\n".join(damaged))
        else:
            st.text(workspace.locate())
            st.info(EMPTY)
    except InputError as error:
        _cannot_show(error)
    st.session_state[JUST_DRAWN] = True
    with st.sidebar:
        _follow(settings, shown)


def _cannot_show(error: Exception) -> None:
    st.error("This can't be shown.")
    st.text(str(error))


try:
    main()
except (InputError, StorageError) as error:
    _cannot_show(error)
