"""The frame around every page: navigation, the shared filters, notices and live updates."""

import streamlit as st

from nightdesk.dashboard import compare, degradation, overview, pieces, spend, tools
from nightdesk.dashboard.view import View, filtered_view
from nightdesk.errors import InputError, StorageError
from nightdesk.settings import load_settings
from nightdesk.storage.workspace import Workspace

REFRESH_SECONDS = 3
PAGES = {
    "Overview": (overview.show, ":material/wb_twilight:"),
    "Spend": (spend.show, ":material/payments:"),
    "Tools": (tools.show, ":material/build:"),
    "Degradation": (degradation.show, ":material/stairs:"),
    "Compare": (compare.show, ":material/balance:"),
    "Pieces": (pieces.show, ":material/article:"),
}
EMPTY = """Nothing has run in this workspace yet. This page fills in as soon as something does.

- `nightdesk run --topic "..."` makes a piece.
- `nightdesk dashboard --demo` shows a month of simulated runs, and needs no key."""


@st.fragment(run_every=REFRESH_SECONDS)
def _follow(workspace: Workspace, seen: dict[str, int]) -> None:
    if workspace.sizes("ledger") != seen:
        st.rerun()


def main() -> None:
    st.set_page_config(page_title="Nightdesk", page_icon="🌙", layout="wide")
    st.html("<style>[data-testid=stMainBlockContainer] { padding: 2.5rem 3rem 4rem; max-width: 90rem }</style>")
    view: View

    def show() -> None:
        PAGES[page.title][0](view)

    page = st.navigation(
        [st.Page(show, title=name, icon=icon, url_path=name.lower()) for name, (_, icon) in PAGES.items()]
    )
    st.title(page.title, anchor=False)
    settings = load_settings()
    workspace = Workspace(settings.workspace)
    if workspace.marker().get("simulated"):
        st.markdown(":violet-badge[Simulated] No real model was called, and no money was spent.")
    notices = st.container()
    if files := workspace.sizes("ledger"):
        view = filtered_view(settings)  # The filters stand outside the page, so that they follow to the next.
        page.run()
        if damaged := view.damaged():
            notices.warning("These files are damaged, and are left out of every figure.")
            notices.text("\n".join(damaged))
    else:
        st.info(EMPTY)
    with st.sidebar:
        _follow(workspace, files)


try:
    main()
except (InputError, StorageError) as error:
    st.error("This can't be shown.")
    st.text(str(error))
