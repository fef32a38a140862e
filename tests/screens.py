"""A real dashboard in real Chromium. A test file that uses these fixtures gives its own `workspace`."""

import asyncio
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from support import NIGHTDESK, process, table, wait_until

from nightdesk.checks.browser import NAMES
from nightdesk.flows.server import free_port

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def dashboard_options():
    return []


@pytest.fixture(scope="module")
def dashboard(workspace, dashboard_options):
    port = free_port(0)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(workspace.parent)
        Path(".env").write_text("WORDPRESS_APP_PASSWORD=from-the-file")
        variables = {"NIGHTDESK_TIMEZONE": "Asia/Tokyo", "BRAVE_API_KEY": "secret", "AWS_SECRET_ACCESS_KEY": "secret"}
        with process(*NIGHTDESK, "dashboard", "--port", port, *dashboard_options, env=variables | os.environ) as server:
            wait_until(lambda: "Dashboard:" in server.output())
            server.url = f"http://127.0.0.1:{port}"
            yield server


@contextmanager
def opened_browser():
    try:
        with sync_playwright() as playwright:
            path = next(filter(None, map(shutil.which, [*NAMES, playwright.chromium.executable_path])))
            # A zone far from the dashboard's own, which must not shift any day.
            yield playwright.chromium.launch(executable_path=path).new_context(timezone_id="America/Los_Angeles")
    finally:
        asyncio.set_event_loop(None)


@pytest.fixture(scope="module")
def browser(dashboard):
    with opened_browser() as opened:
        yield opened


@pytest.fixture
def visit(browser, dashboard):
    page, outside = browser.new_page(), []
    page.route(lambda url: not url.startswith(dashboard.url), lambda it: (outside.append(it.request.url), it.abort()))

    def go(path, lets_out=False):
        if lets_out:  # so that the page's own guards are what is tested
            page.unroute_all()
        page.goto(f"{dashboard.url}/{path}")
        expect(page.get_by_text("No real model was called")).to_be_visible()
        settled(page)
        return page

    yield go
    assert page.get_by_test_id("stException").count() == 0
    assert (outside, page.title() == "1") == ([], False)
    page.close()


@pytest.fixture
def ledger(workspace):
    return lambda name: table(name, workspace)


def settled(page):
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()


def on(page, text):
    expect(page.get_by_text(text).first).to_be_visible()
    settled(page)
    return page


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def note(page, text):
    page.get_by_placeholder("What should change?").fill(text)
    click(page, "Send back")


def shows(page, figures):
    for name, value in figures.items():
        metric = page.get_by_test_id("stMetric").filter(has=page.get_by_text(name, exact=True))
        expect(metric.get_by_test_id("stMetricValue")).to_have_text(str(value))


def download(page, name):
    return pd.read_csv(downloaded(page, name))


def downloaded(page, name):
    with page.expect_download() as started:
        page.locator(f".st-key-{name}").get_by_role("button", name="CSV").first.click()
    return started.value.path()
