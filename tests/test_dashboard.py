"""Every page in real Chromium, with its figures checked against pandas."""

import json
import os
import re
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect
from screens import download, shows
from support import BOTH_DEFECTS, Night, brief, many

from nightdesk.simulator.author import Author
from nightdesk.simulator.faults import inject
from nightdesk.simulator.server import Simulator
from nightdesk.storage.events import new_event
from nightdesk.storage.ledger import write_events
from nightdesk.storage.workspace import Workspace
from nightdesk.text import usd

pytestmark = pytest.mark.slow

HOSTILE = '=<img src="http://127.0.0.1:9/a" onerror="document.title=1"> ![b](http://127.0.0.1:9/b)'


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, prefect, chromium):
    """A varied night."""
    folder = tmp_path_factory.mktemp("night") / "workspace"
    with Simulator(Author(lambda topic: BOTH_DEFECTS)) as simulator, mock.patch.dict(os.environ, simulator.variables()):
        night = Night(simulator)
        night.without_scenarios()
        simulator.faults += [inject("drop"), inject("same_call", 4, "builder"), inject("rate_limit", 1, "evaluator")]
        night.run(*many(2), brief("page-ja"), workspace=str(folder), concurrency=1)
        hostile = brief(id="hostile", topic=HOSTILE, budget="0.01")
        _, made = night.run(brief("article-ja"), hostile, workspace=str(folder), provider="gemini", concurrency=1)
        Path(made.path).write_text(f"# Hostile\n\n{HOSTILE}\n\n<script>document.title=1</script>\n")
        simulator.faults.append(inject("no_credit"))
        night.run(brief(id="waiting"), workspace=str(folder))
    return folder


def test_overview(visit, ledger):
    page, calls, outcomes = visit(""), ledger("calls"), ledger("outcomes")
    passed = (outcomes.status == "passed").sum()
    shows(page, {"Passed": f"{passed} of {len(outcomes)}", "Cost per passed piece": usd(calls.cost_usd.sum() / passed)})
    days = calls.cost_usd.groupby(calls.ts.dt.tz_convert("Asia/Tokyo").dt.strftime("%Y-%m-%d")).sum()
    assert download(page, "spend-by-day").groupby("day").cost_usd.sum().to_dict() == pytest.approx(days.to_dict())
    shows(page, {"Spent today": usd(days.get(f"{pd.Timestamp.now('Asia/Tokyo'):%Y-%m-%d}", 0))})

    expect(page.get_by_text(HOSTILE[:60])).to_be_visible()
    page.get_by_role("link", name="hostile").click()
    shows(page, {"Status": "draft"})


def test_spend(visit, ledger):
    page, calls = visit("spend"), ledger("calls")
    sums = {
        "Spent": calls.cost_usd,
        "Of which estimated": calls.cost_usd[calls.estimated],
        "Thrown away": calls.cost_usd[calls.error.notna()],
        "Saved by caching": calls.cache_saving_usd,
    }
    shows(page, {name: usd(amounts.sum()) for name, amounts in sums.items()})
    for name in ("model", "role", "pipeline", "level"):
        shown = download(page, f"by-{name}").set_index(name).cost_usd
        assert shown.to_dict() == pytest.approx(calls.groupby(name).cost_usd.sum().to_dict())
    tokens = calls[["input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"]]
    assert download(page, "token-kinds").tokens.sum() == tokens.sum().sum()
    assert download(page, "briefs-that-hit-their-budget").topic.tolist() == [f"'{HOSTILE}"]


def test_filters_are_in_the_link_and_follow_from_page_to_page(visit, ledger):
    page, calls, tools = visit("spend?pipeline=page&period=7+days"), ledger("calls"), ledger("tools")
    shows(page, {"Spent": usd(calls.cost_usd[calls.pipeline == "page"].sum())})
    page.get_by_role("link", name="Tools").click()
    shows(page, {"Tool calls": (tools.pipeline == "page").sum()})
    expect(page).to_have_url(re.compile("pipeline=page"))  # Streamlit sets the address after it has drawn the page.


@pytest.mark.parametrize("name", ["", "spend", "tools", "degradation", "compare", "pieces"])
def test_a_period_with_nothing_in_it_breaks_no_page(visit, name):
    page = visit(f"{name}?period=Chosen+days&days=2025-01-01&days=2025-01-02")
    expect(page.get_by_text("None in this period.").first).to_be_visible()


def test_tools(visit, ledger):
    page, tools, calls = visit("tools"), ledger("tools"), ledger("calls")
    blocked = tools.error == "blocked_repeat"
    errors = {"Tool errors": tools.error[~blocked].count(), "Provider errors": calls.error.count()}
    shows(page, {"Tool calls": len(tools), "Blocked repeats": blocked.sum()} | errors)
    shown, ran = download(page, "each-tool").set_index("tool"), tools[~blocked].groupby("tool")
    assert shown.p95_s.to_dict() == pytest.approx(ran.latency_s.quantile(0.95).to_dict())
    assert shown.error_rate.to_dict() == pytest.approx((ran.error.count() / ran.size()).to_dict())


def test_degradation(visit, ledger):
    page, outcomes = visit("degradation"), ledger("outcomes")
    rescued = outcomes[outcomes.descents.map(len).gt(0) & outcomes.path.notna()]
    shows(page, {"Rescued by the ladder": len(rescued), "Cost of those": usd(rescued.cost_usd.sum())})
    causes = download(page, "what-caused-each-descent").set_index("cause").descents
    assert causes.to_dict() == outcomes.descents.explode().value_counts().to_dict()
    assert download(page, "carried-over-to-the-next-run").brief_id.tolist() == ["waiting"]
    for row in download(page, "passed-pieces-that-cost-no-more-than-a-budget").itertuples():
        costs = outcomes.cost_usd[(outcomes.status == "passed") & (outcomes.pipeline == row.pipeline)]
        assert row.share == pytest.approx((costs <= row.budget_usd).mean())


def test_a_piece_from_search_to_transcript(visit, ledger):
    assert download(visit("pieces?search=肩こり"), "all-pieces").brief_id.tolist() == ["article-ja"]
    page, calls = visit("pieces?brief=page-ja"), ledger("calls").query("brief_id == 'page-ja'")
    shows(page, {"Cost": usd(calls.cost_usd.sum()), "Delivered round": 3})
    assert download(page, "every-step-call-and-tool-use").cost_usd.sum() == pytest.approx(calls.cost_usd.sum())
    for tab, text in ("Spec", "looks-finished"), ("Rounds", "+++ index.html"), ("Transcripts", "outline"):
        page.get_by_role("tab", name=tab).click()
        expect(page.get_by_role("tabpanel").filter(visible=True)).to_contain_text(text)
        if tab == "Rounds":
            expect(page.get_by_role("tabpanel").locator("img")).to_have_count(6)


@pytest.mark.parametrize("tab", ["Text", "Transcripts"])
def test_generated_markup_is_shown_as_text(visit, tab):
    page = visit(f"pieces?brief=hostile&tab={tab}")
    expect(page.get_by_role("tabpanel").filter(visible=True)).to_contain_text('onerror="document.title=1"')


def test_approving_and_sending_back(visit, workspace):
    def record():
        return json.loads((workspace / "pieces/piece-1/result.json").read_text())

    page = visit("pieces?brief=piece-1")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("Edition 1, approved")).to_be_visible()
    assert record()["approved"] == 1
    page.get_by_placeholder("What should change?").fill("もっと短く")
    page.get_by_role("button", name="Send back").click()
    expect(page.get_by_text("Sent back.")).to_be_visible()
    assert [record()[name] for name in ("edition", "note", "approved")] == [2, "もっと短く", None]


def test_new_rows_appear_and_a_damaged_file_is_named(visit, ledger, workspace):
    page, total = visit("spend"), ledger("calls").cost_usd.sum()
    fields = ledger("calls").iloc[0].drop(["id", "ts", "run_id"]).dropna().to_json()
    write_events(Workspace(str(workspace)), [new_event("call", "run", **json.loads(fields) | {"cost_usd": 5})])
    shows(page, {"Spent": usd(total + 5)})

    damaged = workspace / f"ledger/calls/date={datetime.now(UTC):%Y-%m-%d}/part-0009.parquet"
    damaged.write_text("not parquet")
    try:
        expect(page.get_by_text(str(damaged))).to_be_visible()
        shows(page, {"Spent": usd(total + 5)})
    finally:
        damaged.unlink()


def test_an_empty_workspace_says_how_to_fill_it(visit, workspace):
    aside = (workspace / "ledger").rename(workspace / "aside")
    try:
        expect(visit("").get_by_text(re.compile("nightdesk run --topic"))).to_be_visible()
    finally:
        aside.rename(workspace / "ledger")


def test_it_listens_on_loopback_only(dashboard):
    sockets = [it for child in psutil.Process(dashboard.pid).children() for it in child.net_connections()]
    assert {it.laddr.ip for it in sockets if it.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_it_is_given_no_keys(dashboard):
    names = {name for child in psutil.Process(dashboard.pid).children() for name in child.environ()}
    assert "NIGHTDESK_TIMEZONE" in names
    assert not names & {"WORDPRESS_APP_PASSWORD", "BRAVE_API_KEY", "AWS_SECRET_ACCESS_KEY"}
