"""A workspace that an earlier release stored opens whole. Never regenerate these fixtures."""

import json
import shutil
from pathlib import Path

import pytest
from support import ROOT, books, table

from nightdesk import Ledger
from nightdesk.figures.errors import each_tool, failed_tests
from nightdesk.figures.selections import BRIEFS
from nightdesk.storage.piece import Piece
from nightdesk.storage.workspace import Workspace


@pytest.fixture(autouse=True)
def stored():
    shutil.copytree(ROOT / "tests/stored/format-1", "workspace")


def test_its_ledger_and_pieces_are_read():
    ledger = Ledger()
    assert dict(books().rows(BRIEFS)[["brief_id", "status"]].to_numpy()) == {
        "done": "passed",
        "page": "passed",
        "waiting": "skipped",
    }
    assert ledger.spend().cost_usd.sum() == pytest.approx(table("outcomes").cost_usd.sum())
    assert (each_tool(books()).calls.sum(), len(failed_tests(books())), ledger.damaged) == (5, 1, [])
    page = Piece(Workspace("workspace"), "page")
    assert len(page.screenshots(page.rounds()[0])) == 2


def test_its_work_goes_on(night, cli):
    Path("site").mkdir()
    assert ": published" in cli("publish", "--site", "hugo", "--to", "site").out
    assert [(it["brief_id"], it["status"]) for it in cli("run", "--json").objects] == [("waiting", "passed")]
    assert night.roles == ["evaluator"]
    assert cli("revise", "done", "Shorter.").code == 0


def test_a_newer_format_is_refused(cli):
    marker = Path("workspace/workspace.json")
    marker.write_text(json.dumps(json.loads(marker.read_text()) | {"format": 2}))
    assert "written by a newer Nightdesk" in cli("status").err
