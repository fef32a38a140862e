"""A model uses a page step by step: its state lasts, a loop is stopped, and a resumed step pays nothing again."""

import asyncio
import re
from pathlib import Path

import pytest
from support import brief, table

from nightdesk.agent.messages import ToolCall
from nightdesk.agent.tools import Tool
from nightdesk.checks.browser import Browser
from nightdesk.errors import Failure
from nightdesk.guards.repeats import Repeats
from nightdesk.pipelines.browsing import SHOWN_CHARS, Browsing
from nightdesk.simulator.exchange import Answer
from nightdesk.snapshot import Snapshot

APP = (Path(__file__).parent / "pages/stockroom.html").read_text()
MORE = {"do": "click", "by": "button", "name": "More", "within": "Milk"}


class Judge:
    def __init__(self, runner, browser, page=APP):
        self.files, self._runner = {"index.html": page.encode()}, runner
        self.browsing = Browsing(browser, lambda: Snapshot(self.files), "index.html", ())
        self.calls = []

    def call(self, *steps, tool="use_page", **more):
        arguments = {"steps": list(steps), **more}
        result = self._runner.run(Tool.of(getattr(self.browsing, tool)).run(arguments))
        self.calls.append((tool, arguments, result))
        return result.text

    def resume(self, calls):
        for tool, arguments, result in calls:
            self._runner.run(Tool.of(getattr(self.browsing, tool)).restore(arguments, result))


@pytest.fixture(scope="module")
def judge(chromium):
    with asyncio.Runner() as runner:
        browser = Browser()
        yield lambda page=APP: Judge(runner, browser, page)
        runner.run(browser.close())


def test_the_page_stays_as_it_was_left_and_only_changes_are_shown(judge):
    one = judge()
    first, second = one.call(MORE), one.call(MORE)
    assert 'heading "Stockroom"' in first and "Stockroom" not in second
    assert re.search(r'new +- cell "3"', second) and re.search(r'gone +- cell "2"', second)


@pytest.mark.slow
def test_a_resumed_step_has_the_same_page_and_has_seen_the_same(judge):
    killed, resumed = judge(), judge()
    killed.call(MORE)
    killed.call({"do": "phone"}, MORE, fresh=True)
    killed.call({"do": "click", "name": "Ticket"}, {"do": "expect", "name": "Unicorn"}, MORE)
    killed.call({"do": "click", "name": "Export"}, {"do": "expect_download"}, tool="verify_html", phone=True)
    resumed.resume(killed.calls)

    seen = resumed.browsing.seen()
    assert seen == killed.browsing.seen()
    assert 'click text "Ticket"' in seen and 'download "stock.csv"' in seen and "Unicorn" not in seen
    tree = resumed.call()
    assert re.search(r"Ticket \d+", seen)[0] in tree and re.search(r'"Milk"\s+- cell "2"', tree)


@pytest.mark.slow
def test_a_dialog_cannot_be_dismissed_after_it_was_accepted(judge):
    one = judge()
    assert 'dialog "Delete Milk?"' in one.call(MORE | {"name": "Delete"})
    assert "it must follow the action" in one.call({"do": "dismiss"})


@pytest.mark.slow
def test_a_page_that_cannot_be_brought_back_starts_afresh(judge):
    one = judge()
    one.call(MORE)
    one.files["index.html"] = b"<h1>Closed</h1>"
    assert "none of these steps ran" in one.call()
    assert 'heading "Closed"' in one.call()


@pytest.mark.slow
def test_a_link_to_another_document_is_followed_and_left_again(judge):
    one = judge('<a href="about.html">About</a>')
    one.files["about.html"] = b"<h1>Since 1990</h1>"
    assert "Since 1990" in one.call({"do": "click", "name": "About"})
    assert "Address: /index.html" in one.call({"do": "back"})


@pytest.mark.slow
def test_what_is_returned_and_what_is_asked_are_bounded(judge):
    one = judge("".join(f"<p>Line {number}</p>" for number in range(3000)))
    assert "more characters" in (text := one.call()) and len(text) < SHOWN_CHARS + 300
    assert "at most 30 steps" in one.call(*[MORE] * 31)


def test_a_menus_grouped_options_are_shown_unless_they_are_hidden(judge):
    groups = '<optgroup label="Saws"><option>Jigsaw</optgroup><optgroup label="Gone" hidden><option>Adze</optgroup>'
    tree = judge(f'<select aria-label="Tool"><option>Choose{groups}</select>').call()
    assert 'option "Jigsaw"' in tree and 'option "Adze"' not in tree


def refusals(results):
    repeats, call, refused = Repeats(5), ToolCall(id="1", name="use_page", arguments={"steps": [MORE]}), []
    for turn, result in enumerate(results):
        refused.append(repeats.blocks(call, turn))
        if not refused[-1]:
            repeats.note_step(call, result)
    return refused


def test_a_click_may_be_repeated_for_as_long_as_it_shows_something_new():
    assert not any(refusals("123456789"))
    assert refusals("aaaa") == [False, False, False, True]
    assert refusals("ababa") == [False, False, False, False, True]
    with pytest.raises(Failure, match="again and again"):
        refusals("a" * 6)


@pytest.mark.slow
def test_a_retried_evaluation_goes_on_from_the_same_page_without_asking_again(night, chromium, monkeypatch):
    adding = [{"do": "fill", "by": "label", "name": "New task", "value": "Tea"}, {"do": "press", "value": "Enter"}]
    probe, probes = Browsing._probe, []

    async def dying_once(self, steps, earlier, screenshot):
        probes.append(len(earlier))
        if len(probes) == 3:
            raise Failure("browser_crash", "Chromium died")
        return await probe(self, steps, earlier, screenshot)

    monkeypatch.setattr(Browsing, "_probe", dying_once)
    night.without_scenarios()
    use = Answer(calls=[("use_page", {"steps": adding})])
    night.answering("evaluator", lambda seen, usual: use if seen.turn < 4 else usual)

    assert night.one(brief("page-todo")).level == "full"
    assert probes == [0, 1, 2, 2]
    assert len(night.asked("evaluator")) == 4
    assert "blocked_repeat" not in set(table("tools").error)


@pytest.mark.slow
def test_a_pipeline_that_lists_verify_html_still_has_it(night, chromium):
    Path("pipelines/page").mkdir(parents=True)
    Path("pipelines/page/pipeline.toml").write_text('[tools]\nevaluator = ["verify_html"]')
    probing = Answer(calls=[("verify_html", {"steps": [{"do": "expect", "name": "Add task"}], "phone": True})])
    night.without_scenarios()
    night.answering("evaluator", lambda seen, usual: usual if seen.calls else probing)
    night.one(brief("page-todo"))

    second = night.asked("evaluator")[1]
    assert "2 of 2 steps worked" in "".join(second.feedback) and "use_page" not in second.prompt


def test_a_rows_text_is_shown_once(judge):
    tree = judge(
        "<table><tr><td>Milk: 'whole'</td><td><button>More</button> <button>Less</button></td></tr></table>"
    ).call()
    assert (tree.count("Milk"), tree.count("More")) == (1, 1)
