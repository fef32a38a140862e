"""The morning's review: what is unread, oldest first, one piece after another."""

import streamlit as st

from nightdesk.dashboard.deciding import approve_all, publish_all, send_all_back, show_what_was_told
from nightdesk.dashboard.piece import show_for_review
from nightdesk.dashboard.tables import anchor, link
from nightdesk.dashboard.view import View
from nightdesk.figures.selections import APPROVED, TO_READ, Selection
from nightdesk.pipelines.review import as_seen
from nightdesk.reports import records
from nightdesk.storage.piece import Piece
from nightdesk.text import digest, shorten

PLACE = "place in the queue"
LISTED = 1000  # A list to choose from holds the oldest so many.


def show(view: View) -> None:
    queue, approved = _titles(view, TO_READ), _titles(view, APPROVED)
    show_what_was_told()
    current = _current(list(queue))
    with st.container(horizontal=True, vertical_alignment="center"):
        if current:
            _step_buttons(list(queue), current)
        if len(queue) > 1:
            with st.popover("Several at once", key="several"):
                _several(view, queue)
        if approved:
            with st.popover(f"Publish ({len(approved):,} approved)", key="publishing"):
                _publishing(view, approved)
    if current:
        show_for_review(view, Piece(view.everything.workspace, current))
        st.html(anchor("Its rounds, costs and transcripts", link(brief=current)))
    else:
        st.success("Nothing is waiting to be read.")


def _titles(view: View, selection: Selection) -> dict[str, str]:
    """Oldest first. Unread work is never hidden by the period or the model."""
    query = f"""SELECT brief_id, if(title = '', topic, title) AS title FROM register
        WHERE {selection.sql} AND pipeline = coalesce($pipeline, pipeline) ORDER BY changed_at, brief_id"""
    found = view.books.sql(query, pipeline=view.books.ledger.pipeline)
    return {it["brief_id"]: it["title"] for it in records(found)}


def _current(queue: list[str]) -> str | None:
    """The piece that is being read stays put. Once this person has decided on it, the one after it comes up."""
    brief_id: str | None
    brief_id, position = st.session_state.get(PLACE, (None, 0))
    if brief_id in queue:
        position = queue.index(brief_id)
    elif not (brief_id and f"seen {Piece.folder_of(brief_id)}" in st.session_state):  # Else another has decided.
        position = position if position < len(queue) else 0
        brief_id = queue[position] if queue else None
    st.session_state[PLACE] = brief_id, position
    return brief_id


def _step_buttons(queue: list[str], current: str) -> None:
    def go(position: int) -> None:
        st.session_state.pop(f"seen {Piece.folder_of(current)}", None)
        st.session_state.update({PLACE: (None, position), "told": []})

    position, is_listed = st.session_state[PLACE][1], current in queue
    following = position + 1 if is_listed else position
    st.button("Previous", icon=":material/chevron_left:", disabled=position == 0, on_click=go, args=[position - 1])
    st.button(
        "Next",
        icon=":material/chevron_right:",
        disabled=is_listed and following >= len(queue),
        on_click=go,
        args=[following],
    )
    st.markdown(
        f"**{position + 1:,} of {len(queue):,}** to read" if is_listed else f"{len(queue):,} others to read",
        width="content",
    )


def _several(view: View, queue: dict[str, str]) -> None:
    top = st.container()  # The list of pieces opens downwards, over whatever is below it.
    chosen = _choose("Pieces", queue, default=[])
    # Each is decided on as it was when it was chosen.
    earlier, seen = st.session_state.get("chosen as", {}), {}
    for piece in (Piece(view.everything.workspace, brief_id) for brief_id in chosen):
        if record := piece.record():
            seen[piece] = earlier.get(piece.brief_id) or as_seen(piece, record)
    st.session_state["chosen as"] = {piece.brief_id: it for piece, it in seen.items()}
    top.button(f"Approve {len(seen)}", disabled=not seen, on_click=approve_all, args=[view, seen])
    with st.form("several", border=False):
        st.text_input("One note for all", key="note for several")
        arguments = view, seen, "note for several"
        st.form_submit_button("Send all back", disabled=not seen, on_click=send_all_back, args=arguments)


def _publishing(view: View, approved: dict[str, str]) -> None:
    st.text(
        f"To {view.settings.publish_to}"
        if view.settings.publish_to
        else "publish_to is not set, so only changes to your own files can be published."
    )
    chosen = _choose("Approved pieces", approved, default=list(approved)[:LISTED])
    pieces = [Piece(view.everything.workspace, brief_id) for brief_id in chosen]
    st.button(f"Publish {len(pieces)}", disabled=not pieces, on_click=publish_all, args=[view, pieces])


def _choose(name: str, titles: dict[str, str], default: list[str]) -> list[str]:
    key = f"{name} {digest(default)}"  # Under the same key, a piece that is approved later would not be chosen.
    return st.multiselect(
        name, list(titles)[:LISTED], default, lambda it: f"{shorten(titles[it], 60)} ({it})", key=key, width=420
    )
