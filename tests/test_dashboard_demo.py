"""`nightdesk dashboard --demo`, opened in the folder of a project that has a site."""

import pytest
from playwright.sync_api import expect
from screens import click, on, shows
from support import files_of, write_files

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, chromium):
    files = {"nightdesk.toml": 'publish_to = "blog"\nsite = "hugo"', "blog/hugo.toml": ""}
    return write_files(tmp_path_factory.mktemp("demo"), files) / "nightdesk-demo"


@pytest.fixture(scope="module")
def dashboard_options():
    return ["--demo"]


def test_every_page_has_something_to_show(visit):
    said = {"overview": "Needs attention: ", "spend": "Token kinds in dollars", "tools": "Commonest tool errors"}
    said |= {"degradation": "The setting repeat_window", "compare": "The pairs", "pieces": "All briefs"}
    for path, words in (said | {"rows": "The sum of these rows"}).items():
        page = on(visit(path), words)
        for fault in page.get_by_test_id("stException"), page.get_by_text("None in this period."):
            expect(fault).to_have_count(0)


def test_it_has_a_change_a_translation_long_work_and_a_page(visit):
    on(visit("pieces?brief=opening-hours&tab=Changes"), "open at 7:00")
    on(visit("pieces?brief=opening-hours-ja"), "営業時間のご案内")
    shows(visit("pieces?brief=long-guide&tab=Parts"), {"Parts": "5 of 8 parts"})
    site = on(visit("pieces?brief=to-do-list"), "edition 1 · unread").frame_locator("iframe").frame_locator("iframe")
    expect(site.get_by_role("button", name="Add task")).to_be_visible()


def test_it_publishes_nothing(visit, workspace):
    page = on(visit("pieces?brief=opening-hours-ja"), "edition 1 · unread")
    click(page, "Approve")
    click(on(page, "edition 1 · approved"), "Publish")
    on(page, "made-up pieces are never published")
    assert files_of(workspace.parent / "blog") == {"hugo.toml": b""}
    assert not (workspace.parent / "workspace").exists()
