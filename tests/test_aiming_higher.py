"""A site's features and look, the builder's sight of its own page, and the evaluator's scores."""

import json
from pathlib import Path

import pytest
from support import row

from nightdesk.simulator.exchange import Answer
from nightdesk.simulator.sized_author import SizedAuthor

pytestmark = pytest.mark.slow
PAGE = row(id="notes", topic="A notepad", kind="page", language="en")
BOLDER = ("edit_file", {"path": "index.html", "old": "background: #f7f5f0", "new": "background: #fde9b8"})
BROKEN = ("write_file", {"path": "index.html", "content": "<script>oops()</script>", "append": True})


@pytest.fixture
def site(night, chromium):
    night.simulator.author = SizedAuthor(lambda topic: (), page_bytes=3000)
    return night


def adding(night, role, **fields):
    night.answering(role, lambda seen, usual: Answer(json.dumps(json.loads(usual.text) | fields)))


@pytest.mark.parametrize(
    ("score", "change", "builds", "is_bolder"), [(4, BOLDER, 1, False), (3, BOLDER, 2, True), (3, BROKEN, 3, False)]
)
def test_a_low_score_gets_one_more_go_and_never_costs_the_pass(site, score, change, builds, is_bolder):
    site.without_scenarios()
    adding(site, "evaluator", scores=[{"aspect": "design", "score": score, "better": "Use a warmer ground."}])
    site.answering("builder", lambda seen, usual: Answer(calls=[change]) if "<file" in seen.prompt else usual)

    outcome = site.one(PAGE)

    text = Path(outcome.path).read_text()
    assert (outcome.status, len(site.asked("builder")), "#fde9b8" in text) == ("passed", builds, is_bolder)
    assert "oops" not in text
    assert all("Use a warmer ground." in seen.prompt for seen in site.asked("builder")[1:2])


def test_the_builder_sees_its_page_and_its_faults_before_handing_it_in(site):
    def look(seen, usual):
        mend = ("edit_file", {"path": "index.html", "old": "oops()", "new": ""})
        return Answer(calls=[*usual.calls, BROKEN, ("look_at_page", {})] if seen.turn == 1 else [mend])

    adding(site, "planner", look="Like a yellow pad.", features=[{"id": "Add note", "does": "Keeps a note."}])
    site.answering("builder", look)

    assert site.one(PAGE).status == "passed"
    first, second = site.asked("builder")
    assert "## Look\n\nLike a yellow pad." in first.prompt
    assert "- add-note: Keeps a note." in first.prompt
    assert ("oops is not defined" in second.feedback[-1], second.images >= 2) == (True, True)


def test_words_that_a_script_has_put_together_are_evidence(site):
    script = "<script>document.querySelector('main').append(['Seven', 'notes', 'kept'].reverse().join(' '))</script>"
    more = ("write_file", {"path": "index.html", "content": script, "append": True})

    def cite(seen, usual):
        verdicts = [it | {"evidence": '"kept notes Seven"'} for it in json.loads(usual.text)["verdicts"]]
        return Answer(json.dumps({"verdicts": verdicts}))

    site.without_scenarios()
    site.answering("builder", lambda seen, usual: Answer(calls=[*usual.calls, more]))
    site.answering("evaluator", cite)
    assert (site.one(PAGE).status, len(site.asked("evaluator"))) == ("passed", 1)
