"""How a piece came to be: its notes, parts, steps, rounds and transcripts."""

import json
from collections.abc import Sequence

import pandas as pd
import streamlit as st

from nightdesk.dashboard import charts
from nightdesk.dashboard.remarks import remarks_on
from nightdesk.dashboard.tables import entry, table
from nightdesk.dashboard.view import View
from nightdesk.errors import InputError
from nightdesk.materials.differences import difference_of_files
from nightdesk.pipelines.part_states import PartState
from nightdesk.reports import records
from nightdesk.storage.piece import SPEC_EDITED, Piece, Record, Round

FIRST_COLUMNS = ["ts", "kind", "what", "round", "error", "cost_usd", "latency_s", "output_tokens", "thinking_tokens"]
PART_COLOURS = {"done": "passed", "taken back": "failed", "begun": "skipped", "waiting": "unfinished"}


def show_notes(view: View, piece: Piece, record: Record) -> None:
    if record.edition == 1:
        return
    query = "SELECT ts, edition, note FROM {decisions} WHERE brief_id = $brief AND note IS NOT NULL ORDER BY ts"
    notes = [
        (f"On edition {it['edition']}, {it['ts']:%b %d, %H:%M}", it["note"])
        for it in records(view.everything.sql(query, brief=piece.brief_id))
    ]
    if not notes and record.note not in ("", SPEC_EDITED):  # It was given before notes were kept in the ledger.
        notes = [(f"For edition {record.edition}", record.note)]
    if notes:
        st.html("".join(entry("skipped", when, note, label="note") for when, note in notes))


def show_parts(parts: Sequence[PartState]) -> None:
    st.html("".join(entry(PART_COLOURS[it.state], it.title, it.note, label=it.state) for it in parts))


def show_timeline(history: pd.DataFrame) -> None:
    charts.timeline("Steps", history[history.kind == "step"])
    table("Every step, call and tool use", history[[*FIRST_COLUMNS, *history.columns.drop(FIRST_COLUMNS)]])


def show_rounds(piece: Piece, record: Record) -> None:
    """The present edition's. Its first is shown against what it started from, and each other against the one before."""
    original = piece.materials(record.edition).original
    before = dict(piece.kept(original.files)) if original else {}
    before |= piece.edition(record.based_on) if record.based_on else {}
    for one in piece.rounds():
        is_present = one.number >= record.first_round
        with st.expander(f"Round {one.number}: {_result(one)}", expanded=is_present):
            st.html("".join(remark.html for remark in remarks_on(one)) or "It has no verdicts.")
            with st.container(horizontal=True):
                for shot in piece.screenshots(one):
                    st.image(shot.jpeg, shot.caption, width=shot.width * 2 // 3)
            if is_present:
                files = before | piece.files(one)
                if before:
                    st.code(difference_of_files(before, files) or "No change.", "diff", wrap_lines=True)
                before = files


def _result(one: Round) -> str:
    if one.findings or one.failed_criteria:
        return "failed the machine checks" if one.findings else "failed a criterion"
    if one.missing:
        return "parts were missing"
    return "passed" if one.passed else "not proven" if one.unproven else "not judged"


def show_transcripts(piece: Piece) -> None:
    names = piece.workspace.names(f"{piece.folder}/transcripts")
    if not names:
        st.caption("It has no transcripts.")
        return
    name = st.selectbox("Step", names, key="transcript", bind="query-params")
    try:
        transcript = json.loads(piece.read(f"transcripts/{name}") or b"")
    except ValueError:
        raise InputError(f"{piece.locate(f'transcripts/{name}')} is damaged") from None
    for part in ("system", "prompt"):
        st.expander(part.title()).code(transcript[part], None, wrap_lines=True)
    for turn in transcript["turns"]:
        with st.chat_message("assistant" if turn["from"] == "model" else "user"):
            said = [_laid_out(turn["text"]), *(f"{it['tool']}: {it['text']}" for it in turn.get("results", ()))]
            for call in turn.get("calls", ()):
                said += [f"{call['name']}", *(f"  {key}: {value}" for key, value in (call["arguments"] or {}).items())]
            st.code("\n".join(filter(None, said)), None, wrap_lines=True)


def _laid_out(text: str) -> str:
    """A plan or a verdict comes as one long line of JSON."""
    try:
        return json.dumps(json.loads(text), ensure_ascii=False, indent=2)
    except ValueError:
        return text
