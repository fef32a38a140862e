"""A delivered edition, to read or to use, and how it differs from the others."""

import streamlit as st

from nightdesk.briefs.brief import PAGE_SUFFIXES
from nightdesk.dashboard.article import show_article
from nightdesk.dashboard.frames import WIDTHS, address_of
from nightdesk.dashboard.remarks import remarks_on
from nightdesk.dashboard.tables import entry
from nightdesk.materials.differences import difference_of_files
from nightdesk.pipelines.decisions import Edition
from nightdesk.pipelines.review import versions_of
from nightdesk.storage.piece import HANDOVER, Piece, Record, Round
from nightdesk.text import decode

FRAME_HEIGHT = 720


def show_edition(piece: Piece, record: Record, edition: Edition, with_remarks: bool = True) -> None:
    if record.entry not in edition.files:
        st.error("Its main file is missing. Restore it, or send the piece back.")
        st.text(piece.locate(f"v{edition.number}/{record.entry}"))
        return
    best = delivered_round(piece, record) if with_remarks else None
    remarks, is_edited = remarks_on(best) if best else [], bool(best and hand_edits(piece, best, edition))
    if is_edited:
        st.caption("It has been edited by hand since it was checked, and the remarks are on the earlier text.")
    if not record.entry.endswith(PAGE_SUFFIXES):
        show_article(decode(edition.files[record.entry], record.entry), edition.files, remarks, not is_edited)
        return
    own = "Phone" if "Mobi" in st.context.headers.get("User-Agent", "") else "Desktop"
    window = st.pills("Window", list(WIDTHS), default=own, required=True, key=f"window {piece.folder}")
    address = address_of(piece, edition.number, record.entry, WIDTHS[window], edition.digest)
    st.iframe(address, height=FRAME_HEIGHT, alt="The page under review")
    st.caption("The page has no network here, and what you enter in it is forgotten.")
    if with_remarks and HANDOVER in edition.files:
        st.html(entry("draft", "To replace or connect", decode(edition.files[HANDOVER], HANDOVER), label="owner"))
    if remarks:
        st.html("".join(remark.html for remark in remarks))


def show_changes(piece: Piece, record: Record, edition: Edition) -> None:
    """Editions are compared as they now stand, so an edit to an earlier one is never taken for the model's work."""
    versions, best = versions_of(piece, record), delivered_round(piece, record)
    edits, names = hand_edits(piece, best, edition) if best else "", list(versions)
    if len(names) > 1:
        with st.container(horizontal=True):
            first = 0 if piece.materials(edition.number).original else len(names) - 2
            before = st.selectbox("From", names, first, width=200, key=f"from {piece.folder} {edition.number}")
            after = st.selectbox("To", names, len(names) - 1, width=200, key=f"to {piece.folder} {edition.number}")
        newer = versions[after]()
        if best and edits and after == names[-1]:
            newer = newer.with_files(piece.files(best))
        st.code(difference_of_files(versions[before](), newer) or "No change.", "diff", wrap_lines=True)
    else:
        st.caption("This is a new piece, and its first edition.")
    if edits:
        st.markdown(f"**Edited by hand in edition {edition.number}**")
        st.code(edits, "diff", wrap_lines=True)


def delivered_round(piece: Piece, record: Record) -> Round | None:
    """None while a later edition is open, since the record then speaks of that one."""
    return piece.round(record.best_round) if record.best_round and record.delivered == record.edition else None


def hand_edits(piece: Piece, best: Round, edition: Edition) -> str:
    made = piece.files(best)
    return difference_of_files(made, {name: edition.files[name] for name in made if name in edition.files})
