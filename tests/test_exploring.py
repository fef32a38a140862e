"""Exploration in real Chromium, on a model-written app that is sound until one line of it is changed."""

import asyncio
from pathlib import Path

import pytest

from nightdesk.checks.browser import Browser
from nightdesk.checks.explore.inputs import value_for
from nightdesk.checks.explore.seen import Control, Field
from nightdesk.checks.findings import Demands
from nightdesk.checks.inherited import new_and_inherited
from nightdesk.checks.page import Focus, check_page

PANTRY = (Path(__file__).parent / "pantry.html").read_text(encoding="utf-8")
# Each is the line as it stands, what it becomes, the check that fails, and words that the finding has.
DEFECTS = {
    "throws": ("print()", "printList()", "script-error", 'after: click "Settings"; click "Print"'),
    "unwired": ("copy() {", "copied() {", "dead-control", '"Copy list" does nothing'),
    "deletes-nothing": ("it.id !== Number(id)", "it.id !== id", "dead-control", '"Remove Rice" does nothing'),
    "unwired-sort": ("$('sort').onchange = draw;", "", "dead-control", '"Sort by" does nothing'),
    "nothing-left": ("items.length ? total / items.length : 0", "total / items.length", "broken-value", "NaN"),
    "zero": ("people >= 1 ?", "$('people').value && people >= 0 ?", "broken-value", 'type `0` in "People"'),
    "markup": ("<span>${escaped(it.name)}", "<span>${it.name}", "injection", "<b typed>"),
    "long": ("overflow-wrap: anywhere;", "", "overflow", "https://docs.example.com"),
    "clipped": ("overflow-wrap: anywhere;", "overflow: hidden; white-space: nowrap;", "overflow", "cut off"),
    "unnamed": (' aria-label="Close"', "", "accessibility", 'click "Settings"; click "About"'),
    "endless": ("print()", "for (;;);", "hang", 'click "Print"'),
}


@pytest.fixture(scope="module")
def check(chromium):
    def run(files, focus=None, **demands):
        site = {name: text.encode() for name, text in files.items()}
        return runner.run(check_page(browser, site.get, "index.html", Demands(**demands), focus)).findings

    with asyncio.Runner() as runner:
        browser = Browser()
        yield run
        runner.run(browser.close())


def page(body):
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Shop</title>'
    return {"index.html": f'<!doctype html><html lang="en">{head}<h1>Shop</h1>{body}'}


def test_a_button_that_throws_and_one_that_does_nothing_are_found(check):
    findings = check(page('<button onclick="pay()">Pay</button><button>Share</button>'))
    assert [(it.check, it.where.partition("after: ")[2]) for it in findings] == [
        ("script-error", 'click "Pay"'),
        ("dead-control", 'click "Share"'),
    ]


@pytest.mark.slow
def test_controls_that_rightly_do_nothing_for_now_pass(check):
    assert check({"index.html": PANTRY}) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", DEFECTS)
def test_a_planted_defect_is_found_with_its_steps(check, name):
    sound, faulty, failing, words = DEFECTS[name]
    assert PANTRY.count(sound) == 1
    findings = check({"index.html": PANTRY.replace(sound, faulty)})
    assert {it.check for it in findings} == {failing}, findings
    assert any(words in str(it) for it in findings), findings


@pytest.mark.slow
def test_chance_and_the_clock_give_the_same_findings_each_time(check):
    files = page('<button onclick="throw new Error(Math.random() + Date())">Draw</button>')
    assert check(files) == check(files) != []


@pytest.mark.slow
def test_what_is_entered_on_one_page_is_seen_on_the_next(check):
    files = page('<a href="cart.html">Cart</a> <button onclick="localStorage.cart = `{}`">Add</button>')
    shown = "<script>if (localStorage.cart) sum.textContent = JSON.parse(localStorage.cart).price * 2</script>"
    files["cart.html"] = page(f'<a href="index.html">Shop</a><p id="sum"></p>{shown}')["index.html"]
    (finding,) = check(files)
    assert finding.where == 'cart.html, p#sum shows "NaN", after: open index.html; click "Add"; click "Cart"'


@pytest.mark.slow
def test_an_authors_own_words_are_not_broken_values(check):
    body = "<p>Our Infinity pool makes other offers null and void.</p><p id=sum></p>"
    assert check(page(body)) == []
    (finding,) = check(page(f"{body}<script>sum.textContent = 'Total: ' + window.total</script>"))
    assert finding.check == "broken-value"


def test_links_that_choose_a_view_are_not_dead_in_a_page_that_is_not_explored(check):
    assert check({"index.html": PANTRY}, explores=False) == []
    unrouted = PANTRY.replace("addEventListener('hashchange', route);", "")
    assert [it.check for it in check({"index.html": unrouted}, explores=False)] == ["dead-link"] * 3


@pytest.mark.slow
def test_a_change_is_explored_on_request_and_old_faults_stay_old(check):
    old = '<button onclick="pay()">Pay</button><button>Share</button>'
    assert check(page(old), Focus(["index.html"])) == check(page(old), explores=False) == []
    focus = Focus(["index.html"], explores=True)
    before, after = (check(page(body), focus) for body in (old, f"\n<button>Save</button>\n{old}"))
    new, inherited = new_and_inherited(after, before)
    assert ([it.what for it in new], len(inherited)) == (['"Save" does nothing.'], 2)


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("Guests", Field(type="number", min="4", max="12", step="2"), "4"),
        ("Age", Field(type="number", max="17"), "17"),
        ("Your e-mail", Field(type="text"), "ann.lee@example.com"),
        ("Day", Field(type="date", min="2030-01-05"), "2030-01-05"),
        ("Code", Field(type="text", pattern="[A-Z]{3}", placeholder="e.g. LHR"), "LHR"),
    ],
)
def test_an_ordinary_value_suits_its_field(name, field, value):
    control = Control(key=name, identity=name, number=1, family="", kind="field", name=name, field=field)
    assert value_for(control, "ordinary") == value
