"""One piece: where it stands, its text, a person's decision on it, and its history."""

from collections.abc import Callable, Mapping

import streamlit as st

from nightdesk.briefs.brief import Brief, comparison_of
from nightdesk.dashboard.deciding import decision_bar, editor, show_what_was_told
from nightdesk.dashboard.history import show_notes, show_parts, show_rounds, show_timeline, show_transcripts
from nightdesk.dashboard.reading import show_changes, show_edition
from nightdesk.dashboard.tables import Figure, counted, dollars, entry, figures, rows_of
from nightdesk.dashboard.view import View
from nightdesk.figures.selections import SPENT
from nightdesk.pipelines.decisions import latest_edition, review_state
from nightdesk.pipelines.part_states import part_states, parts_done
from nightdesk.storage.piece import Piece, Record

Tabs = Mapping[str, Callable[[], object]]


def show_for_review(view: View, piece: Piece) -> None:
    if record := piece.record():
        _show_tabs(_desk(view, piece, record), key="reading")


def show_piece(view: View, brief_id: str) -> None:
    piece, history = Piece(view.everything.workspace, brief_id), view.everything.timeline(brief_id)
    record, calls = piece.record(), history[history.kind == "call"]
    if not record and history.empty:
        st.warning("This workspace has no such piece.")
        st.text(brief_id)
        return
    show_what_was_told()
    cost = Figure(
        dollars(calls.cost_usd.sum()),
        f"{counted(len(calls), 'call')}, in all editions",
        rows_of(SPENT.where(brief_id=brief_id), "All time"),
    )
    tabs: dict[str, Callable[[], object]] = {"Timeline": lambda: show_timeline(history)}
    if record:
        parts = part_states(piece, record)
        status = Figure(record.status or "unfinished", f"Edition {record.edition}, {review_state(piece, record)}")
        rounds = Figure(str(record.best_round or "–"), f"of {len(piece.rounds())} in all")
        made = {"Parts": Figure(parts_done(parts), "are done")} if parts else {"Delivered round": rounds}
        figures({"Status": status} | made | {"Cost": cost})
        tabs = {**_desk(view, piece, record), **({"Parts": lambda: show_parts(parts)} if parts else {}), **tabs}
        tabs["Spec"] = lambda: st.code(piece.spec_text() or "It has no spec.", "markdown", wrap_lines=True)
        tabs["Rounds"] = lambda: show_rounds(piece, record)
    else:
        st.text(f"{brief_id} is in the ledger, and is no piece: an agent's run, a judge's, or one that was deleted.")
        figures({"Cost": cost})
    _show_tabs(tabs | {"Transcripts": lambda: show_transcripts(piece)}, key="tab")


def _desk(view: View, piece: Piece, record: Record) -> Tabs:
    """Draws what an editor needs above the text, and returns the tabs for it."""
    about = f"{piece.brief_id} · edition {record.edition} · {review_state(piece, record)}"
    st.html(entry(record.status or "unfinished", record.brief.topic, about, record.reason))
    if not (edition := latest_edition(piece, record)):
        return {}
    tabs = {"Text": lambda: show_edition(piece, record, edition)}
    if comparison_of(piece.brief_id):
        return tabs
    decision_bar(view, piece, record, edition)
    show_notes(view, piece, record)
    return tabs | {
        "Edit": lambda: editor(view, piece, record),
        "Changes": lambda: show_changes(piece, record, edition),
        "Brief": lambda: st.text(_as_asked(record.brief)),
    }


def _as_asked(brief: Brief) -> str:
    """Each field that was filled in, under the name that its column has."""
    fields = brief.model_dump(mode="json", exclude_defaults=True, exclude={"extra", "length_range"}) | brief.extra
    if brief.length_range:
        fields["length"] = "{}-{}".format(*brief.length_range)
    return "\n".join(f"{name}: {', '.join(it) if isinstance(it, list) else it}" for name, it in fields.items())


def _show_tabs(tabs: Tabs, key: str) -> None:
    """Only the open one is worked out."""
    if not tabs:
        return
    drawn = st.tabs(list(tabs), key=key, on_change="rerun", bind="query-params")
    for tab, show in zip(drawn, tabs.values(), strict=True):
        if tab.open:
            with tab:
                show()
