"""A comparison's pairs side by side. Whose they are is hidden until the viewer has voted or asked."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime

import streamlit as st

from nightdesk.comparing.comparison import Pair, Preference, Trial, Vote
from nightdesk.dashboard.reading import show_edition
from nightdesk.dashboard.tables import entry
from nightdesk.pipelines.decisions import latest_edition
from nightdesk.text import shorten


def show_pairs(pairs: Sequence[Pair]) -> None:
    ready = [pair for pair in pairs if pair.baseline.examination() and pair.challenger.examination()]
    if not ready:
        return
    st.subheader("The pairs", anchor=False)
    topics = [f"{number}. {shorten(pair.brief.topic)}" for number, pair in enumerate(ready, 1)]
    pair = ready[topics.index(st.selectbox("Brief", topics, key="pair"))]
    st.text(pair.brief.notes)
    # Each viewer gets their own sides, so that nobody can learn which side is whose.
    sides: list[Preference] = ["baseline", "challenger"]
    sides = st.session_state.setdefault(f"sides {pair.place.brief_id}", secrets.SystemRandom().sample(sides, 2))
    is_revealed = f"revealed {pair.place.brief_id}" in st.session_state
    with st.container(horizontal=True):
        choices: dict[str, Preference] = {"Left is better": sides[0], "Even": "neither", "Right is better": sides[1]}
        for name, preferred in choices.items():
            st.button(name, disabled=is_revealed, on_click=_reveal, args=(pair, preferred))
        st.button("Reveal without voting", type="tertiary", disabled=is_revealed, on_click=_reveal, args=(pair, None))
    if is_revealed:
        st.html("".join(_rulings(pair)))
    for column, side, name in zip(st.columns(2, border=True), sides, ("Left", "Right"), strict=True):
        with column:
            st.caption(name)  # On a phone, one stands above the other.
            trial = pair.baseline if side == "baseline" else pair.challenger
            if is_revealed:
                _unmasked(pair, trial)
            _exhibit(trial)


def _reveal(pair: Pair, vote: Preference | None) -> None:
    key = f"revealed {pair.place.brief_id}"
    if vote and key not in st.session_state:  # A double click is one vote.
        pair.note_vote(Vote(preferred=vote, at=datetime.now(UTC)))
    st.session_state[key] = True


def _rulings(pair: Pair) -> list[str]:
    names = {"baseline": pair.baseline.recipe.name, "challenger": pair.challenger.recipe.name, "neither": "neither"}
    return [
        entry(
            "skipped",
            f"Preferred {names[it.preferred]}, with {names['baseline' if it.baseline_first else 'challenger']} as A",
            it.reason,
            label="judge",
        )
        for it in pair.rulings()
    ]


def _unmasked(pair: Pair, trial: Trial) -> None:
    examination = trial.examination()
    assert examination
    items = [entry("failed", f"{it.check}, {it.where}", it.what, label="check") for it in examination.findings]
    for ruling in pair.rulings():
        defects = ruling.baseline_defects if trial is pair.baseline else ruling.challenger_defects
        items += [entry("draft", f"Ruling {1 if ruling.baseline_first else 2}", it, label="defect") for it in defects]
    st.html(entry("passed", trial.recipe.name, trial.recipe.models, label="recipe") + "".join(items))


def _exhibit(trial: Trial) -> None:
    record = trial.piece.record()
    assert record
    edition = latest_edition(trial.piece, record)
    assert edition
    show_edition(trial.piece, record, edition, with_remarks=False)
