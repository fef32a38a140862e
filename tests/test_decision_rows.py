"""Approvals, notes and hand edits in the ledger, and how often they overrule the evaluator."""

import json
import os
import shutil
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, files_of, many, table, write_files

from nightdesk import Ledger
from nightdesk.learning.overruled import overruled_by_recipe
from nightdesk.materials.passages import MAX_PASSAGE_CHARS, changed_passages
from nightdesk.pipelines import sheets
from nightdesk.pipelines.decision_log import DecisionLog
from nightdesk.pipelines.review import approve, send_back
from nightdesk.reports import records
from nightdesk.settings import Settings
from nightdesk.storage.events import new_event
from nightdesk.storage.ledger import write_events
from nightdesk.storage.materials import Materials, Original
from nightdesk.storage.piece import Piece
from nightdesk.storage.rows import CallRow, DecisionRow
from nightdesk.storage.store import Store
from nightdesk.storage.workspace import Workspace
from nightdesk.text import content_digest

DONE = Path("workspace/pieces/done/v1/article.md")


@pytest.fixture
def stored():
    shutil.copytree(ROOT / "tests/stored/format-1", "workspace")


def note_on(name, note):
    with Store(Settings()) as store:
        send_back(store, Piece(store.workspace, name), note)


def append(file, text):
    file.write_bytes(file.read_bytes() + text.encode())


def decisions(kind):
    return records(Ledger().sql("SELECT * FROM {decisions} WHERE decision = $kind ORDER BY ts", kind=kind))


def test_approving_many_reads_the_sheet_and_the_ledger_once(night, cli):
    Path("briefs.csv").write_text("id,topic\nrye,Rye\nspelt,Spelt\noat,Oat\n")
    assert cli("run", "briefs.csv").code == 0
    with (
        mock.patch.object(sheets, "listed_briefs", wraps=sheets.listed_briefs) as readings,
        mock.patch.object(Ledger, "sql", autospec=True, side_effect=Ledger.sql) as queries,
    ):
        assert cli("approve", "rye", "spelt", "oat").code == 0
    assert (readings.call_count, queries.call_count) == (1, 1)
    assert [bool(it["recipe"]) for it in decisions("approved")] == [True] * 3


def test_a_shared_log_learns_of_a_piece_that_is_delivered_meanwhile(night):
    night.run(*many(1))
    with Store(Settings()) as store:
        pieces = [Piece(store.workspace, name) for name in ("piece-0", "piece-1")]
        log = DecisionLog(store, pieces)
        approve(store, pieces[0], log=log)
        night.run(*many(2))
        approve(store, pieces[1], log=log)
    assert [bool(it["recipe"]) for it in decisions("approved")] == [True] * 2


def test_a_decision_names_what_made_its_edition_and_status_counts_it(night, cli):
    night.run(*many(2))
    append(Path("workspace/pieces/piece-0/v1/article.md"), "\nOne more thing.\n")
    assert cli("approve", "piece-0", "piece-0").code == 0
    assert cli("revise", "piece-1", "Shorter.", "--model", "claude-haiku-5-5").code == 0
    made, rows = table("outcomes").iloc[0], table("decisions")
    assert rows[["brief_id", "decision"]].to_numpy().tolist() == [
        ["piece-0", "edited"],
        ["piece-0", "approved"],
        ["piece-1", "sent_back"],
    ]
    facts = rows[["edition", "passed", "recipe", "pipeline", "model"]].drop_duplicates().to_numpy().tolist()
    assert facts == [[1, True, made.recipe, "article", made.model]]
    (shown,) = cli("status", "--json").objects[0]["overruled"]
    assert shown == {
        "recipe": made.recipe,
        "name": f"article: {made.model}",
        "pipeline": "article",
        "reviewed": 2,
        "sent_back": 1,
        "edited": 1,
        "sent_back_rate": 0.5,
        "overruled_rate": 1,
    }
    assert any(made.recipe in line and "1 (50%)" in line for line in cli("status").out.splitlines())
    assert len(table("decisions")) == 3


def test_an_edit_is_recorded_once_by_whichever_command_notices_it(stored, cli):
    Path("site").mkdir()
    commands = [
        lambda: cli("approve", "done"),
        lambda: cli("publish", "done", "--site", "hugo", "--to", "site"),
        lambda: note_on("done", "Shorter."),
        lambda: cli("learn"),
    ]
    for number, command in enumerate(commands):
        append(DONE, f"Addition {number}.\n")
        command()
        assert len(decisions("edited")) == number + 1
        command()
    edits = decisions("edited")
    assert [it["after"] for it in edits] == [[f"Addition {number}."] for number in range(4)]
    assert {(it["edition"], it["passed"], *it["paths"]) for it in edits} == {(1, True, "article.md")}
    assert [it["note"] for it in decisions("sent_back")] == ["Shorter."]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saving_a_file_again_is_no_edit(stored, cli, encoding):
    DONE.write_bytes(DONE.read_text().replace("\n", "\r\n").rstrip().encode(encoding))
    assert cli("approve", "done").code == 0
    assert decisions("edited") == []


def test_a_damaged_round_stops_no_approval_and_loses_no_edit(stored, cli):
    damaged = Path("workspace/pieces/done/rounds/01/round.json")
    whole = damaged.read_bytes()
    damaged.write_text("{")
    append(DONE, "More.\n")
    assert cli("approve", "done").code == 0
    assert "round.json is damaged" in cli("learn").err
    damaged.write_bytes(whole)
    assert cli("learn").code == 0
    assert [it["after"] for it in decisions("edited")] == [["More."]]


def test_in_a_users_own_site_only_their_edit_counts(stored):
    piece, original = Piece(Workspace("workspace"), "page"), {"about.html": b"<p>We bake.</p>", "a.css": b"p {}"}
    piece.keep(original.values())
    digests = {name: content_digest(content) for name, content in original.items()}
    piece.save_materials(1, Materials(original=Original(entry="index.html", files=digests)))
    write_files(Path(piece.locate("v1")), original | {"about.html": b"<p>We bake daily.</p>"})
    note_on("page", "Larger type.")
    (edit,) = decisions("edited")
    assert [edit[name] for name in ("paths", "before", "after")] == [
        ["about.html"],
        ["<p>We bake.</p>"],
        ["<p>We bake daily.</p>"],
    ]


def test_a_large_edit_is_bounded_and_keys_reach_neither_ledger_nor_logs(stored):
    os.environ["BRAVE_API_KEY"] = own = "plain-words-only-secret"
    shaped = "sk-" + "a1B2" * 10
    DONE.write_text("".join(f"{'x' * 285} {own} {shaped} {at}\n" for at in range(DONE.read_text().count("\n") * 9)))
    Path("workspace/pieces/done/v1/photo.png").write_bytes(b"\x89PNG")
    note_on("done", f"Take out {own} and {shaped}.")
    (edit,), (sent,) = decisions("edited"), decisions("sent_back")
    assert edit["paths"] == ["article.md", "photo.png"]
    assert max(map(len, edit["before"] + edit["after"])) == MAX_PASSAGE_CHARS
    assert sent["note"] == "Take out [BRAVE_API_KEY] and [key]."
    written = str(edit) + b"".join(files_of("workspace/logs").values()).decode()
    assert "plain-words" not in written and "sk-a1" not in written


def test_earlier_decisions_get_their_rows_once(stored, cli):
    old = [new_event("sent_back", "old", brief_id="page", edition=2, note="Larger type.") for _ in range(2)]
    write_events(Workspace("workspace"), old)
    result = Path("workspace/pieces/done/result.json")  # Its note is in no log.
    result.write_text(json.dumps(json.loads(result.read_text()) | {"edition": 2, "based_on": 1, "note": "Warmer."}))
    for _ in range(2):
        assert cli("status").code == 0
        Path("workspace/state.db").unlink()
    rows = table("decisions").fillna({"note": ""})[["brief_id", "edition", "decision", "note", "passed"]]
    assert sorted(rows.to_numpy().tolist()) == [
        ["done", 1, "approved", "", True],
        ["done", 1, "sent_back", "Warmer.", True],
        ["page", 1, "sent_back", "Larger type.", True],
    ]


def test_only_real_editions_that_passed_are_counted_and_each_once():
    def row(brief_id, decision, **fields):
        usual = {"run_id": "r", "edition": 1, "recipe": "abc", "pipeline": "page", "passed": True}
        return DecisionRow(brief_id=brief_id, decision=decision, **usual | fields)

    def call(role, model, level="full"):
        return CallRow(run_id="r", brief_id="a", edition=1, recipe="abc", role=role, model=model, level=level)

    rows = [row("a", "edited"), row("a", "sent_back"), row("a", "sent_back"), row("a", "approved", edition=2)]
    rows += [row("draft", "sent_back", passed=False), row("trial", "sent_back", comparison="c")]
    rows += [call("builder", "big"), call("builder", "tiny", "minimal"), call("evaluator", "small")]
    assert overruled_by_recipe(Ledger()).empty
    write_events(Workspace("workspace"), [it.as_event() for it in rows])
    found = overruled_by_recipe(Ledger())[["name", "reviewed", "sent_back", "edited"]]
    assert found.to_numpy().tolist() == [["page: builder big, evaluator small", 2, 1, 0]]


@settings(max_examples=40)
@given(st.text("ab 。.\n<>", max_size=700), st.text("ab 。.\n<>", max_size=700))
def test_a_changed_word_is_shown_wherever_it_is(start, end):
    ((before, after),) = changed_passages(f"{start}OLD{end}", f"{start}NEW{end}")
    assert "OLD" in before and "NEW" in after and len(before) <= MAX_PASSAGE_CHARS
