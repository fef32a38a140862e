"""The dashboard on a workspace in an object store, with its state in PostgreSQL."""

import os
from unittest import mock

import pytest
from playwright.sync_api import expect
from screens import click, note, on, shows
from support import Night, brief

from nightdesk import Ledger
from nightdesk.simulator.author import Author
from nightdesk.simulator.server import Simulator
from nightdesk.storage.piece import Piece
from nightdesk.storage.workspace import Workspace
from nightdesk.text import usd

pytestmark = pytest.mark.servers
SHARED = "s3://desk/review"


@pytest.fixture(scope="module")
def simulated():
    with Simulator(Author(lambda topic: ())) as simulator:
        yield simulator


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, prefect, chromium, simulated):
    """Only its parent, the project's folder, is used."""
    from servers import object_store, postgres

    project = tmp_path_factory.mktemp("shared")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(project)
        with postgres() as state_url, object_store() as variables:
            variables |= simulated.variables() | {"NIGHTDESK_WORKSPACE": SHARED, "NIGHTDESK_STATE_URL": state_url}
            with mock.patch.dict(os.environ, variables):
                night = Night(simulated)
                night.without_scenarios()
                night.run(brief(id="post"), brief("page-todo", id="site"), concurrency=1)
                yield project / "workspace"


def test_the_mornings_review(visit, simulated):
    page = on(visit("?reading=Edit"), "1 of 2 to read")
    page.get_by_role("textbox", name="Text").fill("# By hand\n\nA line.\n")
    click(page, "Save")
    on(page, "Saved your edit of post.").get_by_role("tab", name="Text").click()
    click(on(page, "edited by hand since it was checked"), "Approve")

    site = on(page, "site · edition 1 · unread").frame_locator("iframe").frame_locator("iframe")
    site.get_by_label("New task").fill("Feed the starter")
    site.get_by_label("New task").press("Enter")  # Playwright's clicks miss in a frame that is scaled down.
    expect(site.get_by_role("listitem")).to_contain_text("Feed the starter")
    note(page, "A darker green.")
    on(page, "Nothing is waiting to be read")

    post, sent = (Piece(Workspace(SHARED), name) for name in ("post", "site"))
    assert (post.read("v1/article.md"), post.record().approved) == (b"# By hand\n\nA line.\n", 1)
    assert sent.record().note == "A darker green."
    decisions = Ledger(SHARED).sql("SELECT decision FROM {decisions} ORDER BY ts").decision
    assert decisions.tolist() == ["edited", "approved", "sent_back"]
    shows(visit("overview"), {"Passed": "1 of 2", "To read": 0, "Approved": 1, "Sent back": 1})
    shows(visit("spend"), {"Spent": usd(simulated.meter.bill)})
    shows(visit("rows"), {"Rows": simulated.request_count})
