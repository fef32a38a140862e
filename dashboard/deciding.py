"""A person's decisions on a piece. Each is made on the view that they had, and is refused if that is out of date."""

from collections.abc import Callable, Mapping, Sequence

import streamlit as st

from nightdesk.dashboard.view import View
from nightdesk.errors import InputError, StorageError
from nightdesk.pipelines.decision_log import DecisionLog
from nightdesk.pipelines.decisions import Edition, review_state
from nightdesk.pipelines.review import approve, as_seen, edit, editable_texts, send_back
from nightdesk.pipelines.sheets import PresentBriefs
from nightdesk.publishing.batch import publish_pieces
from nightdesk.storage.piece import Piece, Record
from nightdesk.storage.store import Store

Action = Callable[[Store, DecisionLog, Piece], object]
TOLD = "told"  # what the last action has to say, until the next one


def decision_bar(view: View, piece: Piece, record: Record, edition: Edition) -> None:
    # The page redraws itself when a piece changes, which the person may not have noticed.
    now, state, note_key = as_seen(piece, record), review_state(piece, record), f"note {piece.folder}"
    seen = st.session_state.setdefault(f"seen {piece.folder}", now)
    notice = st.container()  # It is always there, so that the buttons below keep their place.
    if seen != now:
        notice.warning(
            f"This piece has changed since you opened it, and is now: {state}. It is shown as it now stands."
        )
        notice.button("I have seen the change", on_click=st.session_state.pop, args=[f"seen {piece.folder}"])
    can_approve = state in ("unread", "changed since") and record.entry in edition.files
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.button("Approve", type="primary", disabled=not can_approve, on_click=approve_all, args=[view, {piece: seen}])
        if state == "approved":
            st.button("Publish", on_click=publish_all, args=[view, [piece]])
        with st.form(f"form {piece.folder}", border=False), st.container(horizontal=True):
            st.text_input("Note", key=note_key, placeholder="What should change?", label_visibility="collapsed")
            st.form_submit_button("Send back", on_click=send_all_back, args=[view, {piece: seen}, note_key])
    if record.is_sent_back:
        st.info("Sent back. The next scheduled run, or `nightdesk run`, revises it.")


def editor(view: View, piece: Piece, record: Record) -> None:
    texts = editable_texts(piece, record)
    if not texts or (record.is_sent_back and not _unsaved(piece)):
        st.caption("There is nothing to edit until it has been revised." if texts else "It has no text file to edit.")
        return
    path = st.selectbox("File", list(texts), key=f"file {piece.folder}") if len(texts) > 1 else next(iter(texts))
    key, unsaved = f"text {piece.folder} {path}", _unsaved(piece)
    if key not in st.session_state:  # From here on the box is the person's, whatever happens to the file.
        st.session_state[key] = unsaved.get(path, texts[path])
        if path not in unsaved:
            st.session_state[f"{key} from"] = as_seen(piece, record)
    st.text_area("Text", key=key, height=560, label_visibility="collapsed", on_change=_hold, args=[piece, path, key])
    with st.container(horizontal=True):
        st.button("Save", on_click=_save, args=[view, piece, path, key])
        st.button("Discard", type="tertiary", on_click=_forget, args=[piece, path, key])
    if st.session_state[f"{key} from"] != as_seen(piece, record):
        st.warning("The piece has changed since you began, so this can't be saved. Copy what you want, and discard it.")


def show_what_was_told() -> None:
    with st.container(key="told"):
        for line, is_refusal in st.session_state.get(TOLD, ()):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.badge("Not done" if is_refusal else "Done", color="red" if is_refusal else "green")
                st.text(line, width="stretch")


def approve_all(view: View, seen: Mapping[Piece, str]) -> None:
    _do(view, list(seen), lambda store, log, piece: approve(store, _saved(piece), seen[piece], log), "Approved {}.")


def send_all_back(view: View, seen: Mapping[Piece, str], note_key: str) -> None:
    """The note stays in its box unless every piece has taken it."""
    note, present = st.session_state[note_key], PresentBriefs(view.settings)

    def send(store: Store, log: DecisionLog, piece: Piece) -> None:
        send_back(store, _saved(piece), note, seen=seen[piece], log=log, present=present)

    if _do(view, list(seen), send, "Sent {} back."):
        st.session_state[note_key] = ""


def publish_all(view: View, pieces: Sequence[Piece]) -> None:
    st.session_state[TOLD] = told = []
    try:
        if view.everything.workspace.read("demo"):  # It may have been opened in a real project's folder.
            raise InputError("the demo's made-up pieces are never published")
        names = [piece.brief_id for piece in pieces]
        publish_pieces(view.settings, names, False, lambda text, stderr=False: told.append((str(text), stderr)))
    except (InputError, StorageError) as error:
        told.append((str(error), True))
    for piece in pieces:
        st.session_state.pop(f"seen {piece.folder}", None)
    view.register.refresh(pieces)


def _save(view: View, piece: Piece, path: str, key: str) -> None:
    text, seen = st.session_state[key], st.session_state[f"{key} from"]
    if _do(view, [piece], lambda store, _, piece: edit(store, piece, path, text, seen), "Saved your edit of {}."):
        _forget(piece, path, key)


def _unsaved(piece: Piece) -> dict[str, str]:
    """What was typed, by path. Streamlit forgets a box's text as soon as another tab or piece is shown."""
    texts: dict[str, str] = st.session_state.setdefault(f"unsaved {piece.folder}", {})
    return texts


def _hold(piece: Piece, path: str, key: str) -> None:
    if key in st.session_state:  # It is gone if this same click has saved it.
        _unsaved(piece)[path] = st.session_state[key]


def _forget(piece: Piece, path: str, key: str) -> None:
    _unsaved(piece).pop(path, None)
    st.session_state.pop(key, None)


def _saved(piece: Piece) -> Piece:
    """A decision would otherwise be on the text without the person's edit."""
    if paths := ", ".join(_unsaved(piece)):
        raise InputError(f"{piece.brief_id}: your edit of {paths} is not saved; save or discard it under Edit")
    return piece


def _do(view: View, pieces: Sequence[Piece], action: Action, success: str) -> bool:
    """Returns whether it was done for all of them."""
    st.session_state[TOLD] = told = []
    try:
        with Store(view.settings) as store:
            log = DecisionLog(store, pieces)
            for piece in pieces:
                try:
                    action(store, log, piece)
                except InputError as refusal:
                    told.append((str(refusal), True))
                else:
                    told.append((success.format(piece.brief_id), False))
                    st.session_state.pop(f"seen {piece.folder}", None)
    except (InputError, StorageError) as error:
        told.append((str(error), True))
    view.register.refresh(pieces)
    return not any(is_refusal for _, is_refusal in told)
