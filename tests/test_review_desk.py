"""The Review page, in real Chromium."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect
from screens import click, note, on, settled
from support import brief, write_files

from nightdesk.demo.month import Month, deliver, write_rounds
from nightdesk.demo.showpieces import write_showpieces
from nightdesk.settings import Settings
from nightdesk.storage.ledger import write_events
from nightdesk.storage.store import Store
from nightdesk.storage.workspace import Workspace

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, chromium):
    project = tmp_path_factory.mktemp("desk")
    write_files(project, {"nightdesk.toml": 'publish_to = "blog"\nsite = "hugo"', "blog/hugo.toml": ""})
    with Store(Settings(workspace=str(project / "workspace")), simulated=True):
        return project / "workspace"


@pytest.fixture
def made(workspace, dashboard):
    """Gives each test an empty desk. `made(...)` puts pieces on it, the oldest first."""
    shutil.rmtree(workspace / "pieces", ignore_errors=True)

    def make(*names, sample="article-en", showpieces=False):
        month = Month(Workspace(str(workspace)))
        for age, name in enumerate(reversed(names), 2):
            write_rounds(scribe := month.scribe(brief(sample, id=name), days_ago=age), sample, ())
            deliver(scribe, sample)
        if showpieces:
            write_showpieces(month)
        write_events(month.workspace, [it.as_event() for it in month.rows])
        return workspace / "pieces"

    return make


def record(pieces, name):
    return json.loads((pieces / name / "result.json").read_text())


def test_the_unread_come_oldest_first_one_after_another_and_then_go_out(made, visit, workspace):
    pieces = made("first", "second", "third")
    page = on(visit(""), "1 of 3 to read")
    click(on(page, "first · edition 1 · unread"), "Approve")
    note(on(page, "second · edition 1 · unread"), "もっと短く")
    click(on(page, "third · edition 1 · unread"), "Approve")
    on(page, "Nothing is waiting to be read")
    assert (record(pieces, "first")["approved"], record(pieces, "second")["note"]) == (1, "もっと短く")

    page.get_by_role("button", name="Publish (2 approved)").click()
    click(page, "Publish 2")
    on(page, "first: published")
    assert len(list((workspace.parent / "blog").rglob("first*"))) == 1


def test_several_are_decided_at_once(made, visit):
    pieces = made("one", "two", "three")
    page = on(visit(""), "1 of 3 to read")
    page.get_by_role("button", name="Several at once").click()
    for count, name in enumerate(["(one)", "(three)"], 1):
        page.get_by_role("combobox", name="Pieces").fill(name)
        page.get_by_role("option", name=name).click()
        on(page, f"Approve {count}")
    page.get_by_role("button", name="Approve 2").click()
    on(page, "Approved three.")
    assert [record(pieces, name)["approved"] for name in ("one", "two", "three")] == [1, None, 1]


def test_an_article_has_its_picture_and_its_remarks_beside_the_passages(made, visit):
    made(showpieces=True)
    page = on(visit(""), "opening-hours · edition 1")
    assert page.get_by_alt_text("A round loaf").evaluate("picture => picture.naturalWidth") == 640
    expect(page.locator(".passage.flagged .text")).to_have_text(
        "Since we began opening early, 40% of our bread is sold before eight."
    )
    expect(page.locator(".passage", has_text="rye").locator("aside")).to_contain_text("new-hours")
    page.get_by_role("tab", name="Changes").click()
    expect(page.get_by_role("tabpanel").filter(visible=True)).to_contain_text(
        "-We bake through the night and open at 7:00"
    )


def test_two_people_never_overwrite_each_other_or_act_on_a_stale_view(made, visit, browser, dashboard):
    file = made("shared") / "shared/v1/article.md"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    ann, bob = on(visit("?reading=Edit"), "shared · edition 1"), browser.new_page()
    bob.goto(f"{dashboard.url}/?reading=Edit")
    for page, words in (on(bob, "shared · edition 1"), "Bob's"), (ann, "Ann's"):
        page.get_by_role("textbox", name="Text").fill(f"# {words} title\n\nA line.\n")
    click(ann, "Save")
    on(ann, "Saved your edit")

    click(bob, "Save")
    on(bob, "has changed since it was shown")
    expect(bob.get_by_role("textbox", name="Text")).to_have_value("# Bob's title\n\nA line.\n")
    assert file.read_bytes() == b"# Ann's title\r\n\r\nA line.\r\n"
    click(bob, "Discard")
    expect(bob.get_by_role("textbox", name="Text")).to_have_value(re.compile("Ann's title"))
    expect(bob.get_by_text("since you began")).to_have_count(0)
    click(bob, "Approve")
    settled(bob)
    assert record(file.parents[2], "shared")["approved"] is None

    click(bob, "I have seen the change")
    expect(bob.get_by_text("since you opened it")).to_have_count(0)
    click(bob, "Approve")
    on(bob, "Nothing is waiting to be read")
    on(ann, "and is now: approved")
    bob.close()


def test_an_unsaved_edit_outlasts_a_look_at_another_tab_and_is_never_passed_over(made, visit):
    pieces = made("edited")
    page = on(visit("?reading=Edit"), "edited · edition 1")
    box = page.get_by_role("textbox", name="Text")
    box.fill("# Mine\n")
    click(page, "Approve")
    on(page, "your edit of article.md is not saved").get_by_role("tab", name="Changes").click()
    on(page, "This is a new piece").get_by_role("tab", name="Edit").click()
    expect(box).to_have_value("# Mine\n")
    assert record(pieces, "edited")["approved"] is None
    click(page, "Discard")
    expect(box).to_have_value((pieces / "edited/v1/article.md").read_text())
    box.fill("# Mine, again\n")
    click(page, "Save")
    click(on(page, "Saved your edit"), "Approve")
    on(page, "Approved edited.")
    assert (pieces / "edited/v1/article.md").read_text() == "# Mine, again\n"


def test_no_note_is_lost_and_all_are_shown(made, visit, workspace):
    pieces = made("noted")
    page = on(visit("pieces?brief=noted"), "noted · edition 1")
    with Store(Settings(workspace=str(workspace))) as running:
        assert running.leases.claim("noted")
        note(page, "Do not shorten the intro")
        on(page, "is being worked on")
        expect(page.get_by_placeholder("What should change?")).to_have_value("Do not shorten the intro")
    click(page, "Send back")
    note(on(page, "The next scheduled run"), "shorten the intro")
    expect(page.locator(".entry", has_text="On edition 1")).to_have_count(2)
    assert record(pieces, "noted")["note"] == "Do not shorten the intro\nshorten the intro"


def test_editions_are_compared_and_a_hand_edit_is_not_the_models(made, visit, workspace):
    month = Month(Workspace(str(workspace)))
    write_rounds(scribe := month.scribe(brief(id="revised"), days_ago=1), "article-en", ["judged"])
    deliver(scribe, "article-en")
    pieces = made()
    edited = (pieces / "revised/v1/article.md").read_text() + "\nAn early hand edit.\n"
    (pieces / "revised/v1/article.md").write_text(edited)
    scribe.send_back("Add a line.")
    scribe.draft({"article.md": f"{edited}\nThe model's line.\n".encode()})
    deliver(scribe, "article-en")
    (pieces / "revised/v2/article.md").write_text(f"{edited}\nThe model's line.\n\nA late hand edit.\n")

    page = on(visit("pieces?brief=revised&tab=Changes"), "Edited by hand in edition 2")
    expect(page.get_by_test_id("stCode")).to_have_count(2)
    between, by_hand = (
        [it for it in code.inner_text().splitlines() if it[:1] in "+-" and len(it) > 16 and "article.md" not in it]
        for code in page.get_by_test_id("stCode").all()
    )
    assert (between, by_hand) == (["+The model's line."], ["+A late hand edit."])


def test_a_missing_file_and_an_unknown_brief_are_said_plainly(made, visit):
    (made("lost") / "lost/v1/article.md").unlink()
    page = on(visit("pieces?brief=lost"), "Its main file is missing")
    expect(page.get_by_role("button", name="Approve")).to_be_disabled()
    expect(on(visit("pieces?brief=nosuch"), "no such piece").get_by_role("tab")).to_have_count(0)


def test_a_page_can_be_used_but_reaches_neither_the_network_nor_the_dashboard(made, visit, web, dashboard):
    outside = web(lambda request: (200, {"content-type": "text/html"}, "Outside"))
    tries = f"""
        const tried = async (attempt) => {{ try {{ await attempt(); return "reached" }} catch {{ return "blocked" }} }};
        new Image().src = "{outside.url}/picture";
        navigator.sendBeacon("{outside.url}/beacon");
        const attempts = [() => parent.parent.document.title, () => fetch("{outside.url}", {{mode: "no-cors"}}),
            () => fetch("{dashboard.url}/_stcore/health", {{mode: "no-cors"}}), () => fetch("data.json")];
        document.querySelector("output").textContent = (await Promise.all(attempts.map(tried))).join(" ");"""
    first = """<!doctype html><meta charset="utf-8"><title>One</title><script type="module" src="/tries.js"></script>
        <output></output><button onclick="localStorage.setItem('kept', 'a note')">Keep</button><a href="two">On</a>"""
    second = f"""<!doctype html><p></p><script>document.querySelector("p").append(localStorage.kept)</script>
        <a href="{outside.url}/link">Away</a>"""
    files = {"index.html": first, "two.html": second, "tries.js": tries, "data.json": "{}"}
    write_files(made("site", sample="page-todo") / "site/v1", files)
    page = visit("", lets_out=True)
    on(page, "site · edition 1")
    site = page.frame_locator("iframe").frame_locator("iframe")

    expect(site.locator("output")).to_have_text("blocked blocked blocked reached")
    assert site.locator("html").evaluate("() => innerWidth") == 1280
    page.get_by_text("Phone", exact=True).click()
    expect(page.frame_locator("iframe").locator("iframe")).to_have_css("width", "375px")
    site.get_by_role("button", name="Keep").click()
    site.get_by_role("link", name="On").click()
    expect(site.locator("p")).to_have_text("a note")
    site.get_by_role("link", name="Away").click()
    expect(site.get_by_role("link", name="Away")).to_have_count(0)
    assert outside.requests == []
    home = page.locator("iframe").get_attribute("src").split("/")[2]
    for path in "../result.json", "%2e%2e/result.json", "..%2fresult.json":
        assert '"brief"' not in page.request.get(f"{dashboard.url}/page/{home}/{path}").text()
