"""One piece: its text, its history, and a person's decision on it."""

import json

import streamlit as st
from markdown_it import MarkdownIt

from nightdesk.checks.findings import Claim
from nightdesk.checks.native import body_of
from nightdesk.dashboard import charts
from nightdesk.dashboard.tables import dollars, entry, figures, table
from nightdesk.dashboard.view import View
from nightdesk.errors import InputError
from nightdesk.materials.differences import difference_of_files
from nightdesk.pipelines.decisions import latest_edition, review_state
from nightdesk.pipelines.review import approve, change_of, send_back
from nightdesk.storage.piece import Piece, Record, Round
from nightdesk.storage.store import Store
from nightdesk.text import decode

# With neither raw HTML nor images, nothing in an article can run or load.
INERT_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")
FIRST_COLUMNS = ["ts", "kind", "what", "round", "error", "cost_usd", "latency_s", "output_tokens", "thinking_tokens"]


def show_piece(view: View, brief_id: str) -> None:
    piece, history = Piece(view.ledger.workspace, brief_id), view.everything.timeline(brief_id)
    record = piece.record()
    calls = history[history.kind == "call"]
    if record:
        st.text("\n".join(filter(None, [record.brief.topic, record.reason])))
        figures(
            {
                "Status": (record.status or "waiting", f"Edition {record.edition}, {review_state(piece, record)}"),
                "Delivered round": (str(record.best_round or "–"), f"of {len(piece.rounds())} in all"),
                "Cost": (dollars(calls.cost_usd.sum()), f"{len(calls)} calls, in all editions"),
            }
        )
        _decide(view, piece, record)
    tabs = st.tabs(
        ["Timeline", "Text", "Spec", "Rounds", "Transcripts"], key="tab", on_change="rerun", bind="query-params"
    )
    with next(tab for tab in tabs if tab.open):
        if tabs[0].open:
            charts.timeline("Steps", history[history.kind == "step"])
            table("Every step, call and tool use", history[[*FIRST_COLUMNS, *history.columns.drop(FIRST_COLUMNS)]])
        elif tabs[1].open:
            _text(piece, record)
        elif tabs[2].open:
            st.code(piece.spec_text() or "It has no spec.", "markdown", wrap_lines=True)
        elif tabs[3].open:
            _rounds(piece)
        else:
            _transcripts(piece)


def _decide(view: View, piece: Piece, record: Record) -> None:
    if not (latest := latest_edition(piece, record)):
        return
    # A click runs this page again, so the text that the person saw is the one from the run before.
    seen = st.session_state.get(f"shown {piece.folder}", latest.digest)
    st.session_state[f"shown {piece.folder}"] = latest.digest
    undecided = review_state(piece, record) in ("unread", "changed since")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        approving = st.button("Approve", type="primary", disabled=not undecided)
        with st.form(f"note {piece.folder}", clear_on_submit=True, border=False), st.container(horizontal=True):
            note = st.text_input("Note", placeholder="What should change?", label_visibility="collapsed")
            sending = st.form_submit_button("Send back")
    if record.is_sent_back:
        st.info("Sent back. The next scheduled run, or `nightdesk run`, revises it.")
    if approving or sending:
        try:
            with Store(view.settings) as store:
                approve(store, piece, seen) if approving else send_back(store, piece, note)
        except InputError as error:
            st.text(str(error))
        else:
            st.rerun()


def _text(piece: Piece, record: Record | None) -> None:
    if not record or not record.delivered:
        st.caption("Nothing has been delivered.")
        return
    name = f"v{record.delivered}/{record.entry}"
    text = decode(piece.read(name) or b"", name)
    st.code(piece.locate(name), None)
    if (change := change_of(piece, record)) is not None:
        st.subheader("What has changed")
        st.code(change or "Nothing.", "diff", wrap_lines=True)
    claims = next((one.claims for one in piece.rounds() if one.number == record.best_round), [])
    if claims:
        title = f"Figures, dates and attributions: {len(record.unsupported)} of {len(claims)} have no source"
        with st.expander(title, expanded=bool(record.unsupported)):
            st.html("".join(map(_claim, sorted(claims, key=lambda claim: bool(claim.source)))))
    if record.inherited:
        with st.expander(f"Faults that the original had already ({len(record.inherited)})"):
            st.html(
                "".join(entry("draft", f"{it.check}, {it.where}", it.what, label="left") for it in record.inherited)
            )
    if name.endswith(".md"):
        show_article(text)
    else:
        st.code(text, "html", wrap_lines=True)


def show_article(text: str) -> None:
    st.html(f'<article style="max-width:46rem">{INERT_MARKDOWN.render(body_of(text))}</article>')


def _claim(claim: Claim) -> str:
    if not claim.source:
        return entry("draft", "No source", claim.text, label="check")
    return entry("passed", claim.source, f"{claim.text} The source: “{claim.passage}”", label="tied")


def _rounds(piece: Piece) -> None:
    original = piece.materials(1).original
    before = dict(piece.kept(original.files)) if original else {}
    for one in piece.rounds():
        files = before | piece.files(one)
        with st.expander(f"Round {one.number}: {_result(one)}", expanded=True):
            items = [
                entry("failed", f"{it.check}, {it.where}", f"{it.what} {it.expected}") for it in one.findings or ()
            ]
            items += [entry("passed", "By code", note, label="mended") for note in one.mended]
            for it in sorted(one.verdicts or (), key=lambda verdict: verdict.passed):
                items.append(entry("passed" if it.passed else "failed", it.criterion, f"{it.evidence} {it.fix}"))
            st.html("".join(items) or "It has no verdicts.")
            with st.container(horizontal=True):
                for shot in piece.screenshots(one):
                    st.image(shot.jpeg, shot.caption, width=shot.width * 2 // 3)
            if before:
                st.code(difference_of_files(before, files) or "No change.", "diff", wrap_lines=True)
        before = files


def _result(one: Round) -> str:
    if one.findings or one.failed_criteria:
        return "failed the machine checks" if one.findings else "failed a criterion"
    return "passed" if one.passed else "not proven" if one.unproven else "not judged"


def _transcripts(piece: Piece) -> None:
    names = piece.workspace.names(f"{piece.folder}/transcripts")
    if not (name := st.selectbox("Step", names, key="transcript", bind="query-params")):
        return
    try:
        transcript = json.loads(piece.read(f"transcripts/{name}") or b"")
    except ValueError:
        raise InputError(f"{piece.locate(f'transcripts/{name}')} is damaged") from None
    for part in ("system", "prompt"):
        st.expander(part.title()).code(transcript[part], None, wrap_lines=True)
    for turn in transcript["turns"]:
        with st.chat_message("assistant" if turn["from"] == "model" else "user"):
            said = [turn["text"], *(f"{it['tool']}: {it['text']}" for it in turn.get("results", ()))]
            for call in turn.get("calls", ()):
                said += [f"{call['name']}", *(f"  {key}: {value}" for key, value in (call["arguments"] or {}).items())]
            st.code("\n".join(filter(None, said)), None, wrap_lines=True)
