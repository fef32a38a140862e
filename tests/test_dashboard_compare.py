"""The Compare page, in real Chromium."""

import asyncio
import json
import os
from contextlib import chdir
from pathlib import Path
from unittest import mock

import pytest
from playwright.sync_api import expect
from screens import download, shows
from support import TOPIC

from nightdesk.flows.compare import compare
from nightdesk.simulator.author import Author, samples
from nightdesk.simulator.server import Simulator
from nightdesk.text import usd

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, prefect, chromium):
    folder = tmp_path_factory.mktemp("compared")
    with (
        Simulator(Author(lambda topic: ())) as simulator,
        mock.patch.dict(os.environ, simulator.variables()),
        chdir(folder),
    ):
        Path("briefs.csv").write_text(f"id,topic\nbread,{TOPIC}")
        asyncio.run(compare(["default", "one-reply"], 5, "briefs.csv"))
    return folder / "workspace"


def test_a_vote_is_blind_and_counts_for_the_side_that_was_chosen(visit, workspace, ledger):
    page, calls = visit("compare"), ledger("calls")
    shows(page, {"Pairs decided": "1 of 1", "Of which judging": usd(calls.cost_usd[calls.role == "judge"].sum())})
    assert download(page, "cost-against-quality").recipe.tolist() == ["default", "one-reply"]
    left = page.get_by_test_id("stColumn").filter(has=page.locator("article")).first
    expect(left).not_to_contain_text("claude-sonnet")
    plain = samples()["article-en"].plain.strip().splitlines()[-1][-40:]
    left_is_plain = plain in left.inner_text()

    page.get_by_role("button", name="Left is better").dblclick()

    expect(left).to_contain_text("one-reply" if left_is_plain else "default")
    expect(page.get_by_role("button", name="Right is better")).to_be_disabled()
    (vote,) = workspace.glob("comparisons/*/*/bread/votes/*.json")
    assert json.loads(vote.read_text())["preferred"] == ("challenger" if left_is_plain else "baseline")
    assert download(page, "recipes")["Votes for-against"].tolist() == ["1-0", "0-1"][:: -1 if left_is_plain else 1]


def test_a_comparison_is_its_own_spend_and_makes_no_pieces(visit, ledger):
    assert download(visit("spend"), "by-purpose").purpose.tolist() == ["comparisons"]
    shows(visit("overview"), {"Passed": "0 of 0", "Spent this month": usd(ledger("calls").cost_usd.sum())})
