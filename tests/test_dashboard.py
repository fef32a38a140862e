"""Every page in real Chromium, with its figures checked against pandas."""

import json
import os
import re
import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

import openpyxl
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect
from screens import download, downloaded, shows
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
    page, calls, outcomes = visit("overview"), ledger("calls"), ledger("outcomes")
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
    loop = ledger("steps").query("error == 'repeated_calls' and step == 'build'")
    looped = calls.merge(loop[["brief_id", "level", "step"]])
    sums = {
        "Spent": calls.cost_usd,
        "Of which estimated": calls.cost_usd[calls.estimated],
        "Thrown away": calls.cost_usd[calls.error.notna() | calls.id.isin(looped.id)],
        "Saved by caching": calls.cache_saving_usd,
    }
    shows(page, {name: usd(amounts.sum()) for name, amounts in sums.items()})
    calls["purpose"] = calls.pipeline
    for name in ("model", "role", "purpose", "level"):
        shown = download(page, f"by-{name}").set_index(name).cost_usd
        assert shown.to_dict() == pytest.approx(calls.groupby(name).cost_usd.sum().to_dict())
    tokens = calls[["input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"]]
    assert download(page, "token-kinds").tokens.sum() == tokens.sum().sum()
    assert download(page, "token-kinds-in-dollars").cost_usd.sum() == pytest.approx(calls.cost_usd.sum())


def test_the_months_file_has_titles_and_the_total_in_a_real_spreadsheet_program(visit, ledger):
    if not shutil.which("soffice") and not os.environ.get("CI"):
        pytest.skip("LibreOffice is not installed")
    shutil.copy(downloaded(visit("spend"), "spend-by-brief"), "month.csv")
    profile = f"-env:UserInstallation={Path('office').resolve().as_uri()}"
    # The filter says only that it has commas and is in UTF-8, and that formulas are to be run.
    command = ["soffice", profile, "--headless", "--infilter=CSV:44,34,76,1,,,,true,,,,,true", "--convert-to", "xlsx"]
    subprocess.run([*command, "month.csv"], check=True, capture_output=True, timeout=180)

    headings, *rows = openpyxl.load_workbook("month.xlsx").active.iter_rows()
    columns = {heading.value: [row[at] for row in rows] for at, heading in enumerate(headings)}
    calls = ledger("calls")
    assert sum(cell.value for cell in columns["cost_usd"]) == pytest.approx(calls.cost_usd.sum())
    assert any("肩こり" in (cell.value or "") for cell in columns["title"])
    first = calls.ts.min().tz_convert("Asia/Tokyo").tz_localize(None)
    assert abs(min(cell.value for cell in columns["first_call"]) - first) < timedelta(seconds=2)
    assert not any(cell.data_type == "f" for row in rows for cell in row)


@pytest.mark.parametrize(
    ("name", "figure", "total"),
    [
        ("spend", "thrown-away", "Cost"),
        ("spend", "of-which-estimated", "Cost"),
        ("tools", "provider-errors", "Rows"),
        ("tools", "blocked-repeats", "Rows"),
        ("degradation", "stepped-down", "Briefs"),
        ("overview", "spent-this-month", "Cost"),
    ],
)
def test_a_figure_leads_to_rows_that_add_up_to_it(visit, name, figure, total):
    page = visit(f"{name}?pipeline=article")
    card = page.locator(f".st-key-figure-{figure}")
    value = card.get_by_test_id("stMetricValue").inner_text()
    card.get_by_role("link").click()
    shows(page, {total: value})
    rows = download(page, "all-pieces" if total == "Briefs" else "rows")
    assert len(rows)
    assert value == (usd(rows.cost_usd.sum()) if total == "Cost" else str(len(rows)))


def test_a_link_to_today_shows_that_day_on_any_later_one(visit, ledger):
    today = pd.Timestamp.now("Asia/Tokyo").date()
    expect(visit("spend?period=Today")).to_have_url(re.compile(f"on={today}"))
    page = visit(f"spend?period=Today&on={today - timedelta(2)}")
    shows(page, {"Spent": "$0.00"})
    expect(page).to_have_url(re.compile(f"days={today - timedelta(2)}"))


@pytest.mark.parametrize("width", [375, 1024])
def test_nothing_is_cut_off_or_covered_and_a_day_is_named(visit, width):
    page = visit("spend")
    page.set_viewport_size({"width": width, "height": 900})
    for name in "", "overview", "tools", "degradation", "pieces", "spend":
        visit(name)
        overflowing = """() => [...document.querySelectorAll("[data-testid=stMain], [data-testid=stMetric] *, .entry")]
            .filter(it => it.scrollWidth > it.clientWidth + 1 && it.clientWidth).map(it => it.innerText.slice(0, 40))"""
        assert page.evaluate(overflowing) == []
    # The cheap model's bar is less than a pixel high, which no pointer can hit.
    bars = page.locator("g.mark-rect").first.locator("path")
    expect(bars.first).to_be_attached()
    max(bars.all(), key=lambda bar: bar.bounding_box()["height"]).hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text(re.compile(r"Date\s*\w{3} \w{3} \d\d, 20\d\d"))
    assert len(download(page, "spend-over-time"))


def test_filters_are_in_the_link_and_follow_from_page_to_page(visit, ledger):
    page, calls, tools = visit("spend?pipeline=page&period=7+days"), ledger("calls"), ledger("tools")
    shows(page, {"Spent": usd(calls.cost_usd[calls.pipeline == "page"].sum())})
    page.get_by_role("link", name="Tools").click()
    shows(page, {"Tool calls": (tools.pipeline == "page").sum()})
    expect(page).to_have_url(re.compile("pipeline=page"))  # Streamlit sets the address after it has drawn the page.


@pytest.mark.parametrize("name", ["overview", "spend", "tools", "degradation", "compare", "pieces", "rows"])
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
    expect(page.locator(".st-key-limits")).to_contain_text("The setting budget is $0.01.")
    assert download(page, "carried-over-to-the-next-run").brief_id.tolist() == ["waiting"]
    page.locator(".st-key-limits .entry", has_text="Budget").get_by_role("link").click()
    assert download(page, "all-pieces").brief_id.tolist() == ["hostile"]


def test_a_piece_from_search_to_transcript(visit, ledger):
    assert download(visit("pieces?search=肩こり"), "all-pieces").brief_id.tolist() == ["article-ja"]
    page, calls = visit("pieces?brief=page-ja&tab=Timeline"), ledger("calls").query("brief_id == 'page-ja'")
    shows(page, {"Cost": usd(calls.cost_usd.sum()), "Delivered round": 3})
    assert download(page, "every-step-call-and-tool-use").cost_usd.sum() == pytest.approx(calls.cost_usd.sum())
    tabs = ("Spec", "looks-finished"), ("Rounds", "+++ index.html"), ("Transcripts", "outline"), ("Brief", "kind: page")
    for tab, text in tabs:
        page.get_by_role("tab", name=tab).click()
        expect(page.get_by_role("tabpanel").filter(visible=True)).to_contain_text(text)
        if tab == "Rounds":
            expect(page.get_by_role("tabpanel").locator("img")).to_have_count(6)


@pytest.mark.parametrize("tab", ["Text", "Transcripts"])
def test_generated_markup_is_shown_as_text(visit, tab):
    page = visit(f"pieces?brief=hostile&tab={tab}")
    expect(page.get_by_role("tabpanel").filter(visible=True)).to_contain_text('onerror="document.title=1"')


def test_a_findings_fix_is_on_a_line_of_its_own(visit):
    page = visit("pieces?brief=piece-1&tab=Rounds")
    assert "\nExpected: " in page.locator(".entry", has_text="headings").first.inner_text()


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
    aside = {name: (workspace / name).rename(workspace / f"{name}-aside") for name in ("ledger", "pieces")}
    try:
        for said in "nightdesk run --topic", "ANTHROPIC_API_KEY", "--workspace", str(workspace):
            expect(visit("").get_by_text(said)).to_be_visible()
    finally:
        for name, folder in aside.items():
            folder.rename(workspace / name)


def test_it_listens_on_loopback_only(dashboard):
    sockets = [it for child in psutil.Process(dashboard.pid).children() for it in child.net_connections()]
    assert {it.laddr.ip for it in sockets if it.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_it_is_given_no_keys(dashboard):
    names = {name for child in psutil.Process(dashboard.pid).children() for name in child.environ()}
    assert "NIGHTDESK_TIMEZONE" in names
    assert not names & {"WORDPRESS_APP_PASSWORD", "BRAVE_API_KEY", "AWS_SECRET_ACCESS_KEY"}
