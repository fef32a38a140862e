"""What is not paid for twice, and that none of it lets a fault through."""

import json

import pytest
from support import row, table

from nightdesk.checks.findings import Claim
from nightdesk.pipelines.critique import Judgement
from nightdesk.pipelines.revisiting import Judged, with_earlier_support
from nightdesk.simulator.exchange import Answer
from nightdesk.simulator.sized_author import SizedAuthor
from nightdesk.snapshot import Snapshot

pytestmark = pytest.mark.slow
PAGE = row(id="notes", topic="A notepad", kind="page", language="en")
SONNET, HAIKU = "claude-sonnet-5-6", "claude-haiku-5-5"
LOOK = Answer(calls=[("use_page", {"steps": []})])


@pytest.fixture
def site(night, chromium):
    def with_a_draft_that_has(*defects):
        night.simulator.author = SizedAuthor(lambda topic: defects, page_bytes=24_000)
        night.without_scenarios()
        return night

    return with_a_draft_that_has


def builders(night):
    return [seen.model for seen in night.asked("builder") if seen.turn == 1]


def on_a_revisit(night, change, cites='"Clear the list"'):
    """The simulated evaluator's own quotation is from the flawed sentence, which a fix takes away."""

    def answer(seen, usual):
        verdicts = json.loads(usual.text)["verdicts"]
        verdicts = [it | {"evidence": cites} if it["passed"] and cites else it for it in verdicts]
        return Answer(json.dumps({"verdicts": change(verdicts) if "<change>" in seen.prompt else verdicts}))

    night.answering("evaluator", answer)


def test_a_pass_whose_evidence_the_fix_took_away_does_not_stand(site):
    night = site("judged")
    on_a_revisit(night, lambda verdicts: verdicts[-1:], cites=None)
    assert night.one(PAGE).status == "draft"


def test_a_small_fix_is_made_by_the_cheap_model_and_judged_by_its_difference(site):
    night = site("judged")
    on_a_revisit(night, lambda verdicts: verdicts[-1:])

    assert night.one(PAGE).status == "passed"

    first, again = night.asked("evaluator")
    assert (builders(night), first.model, again.model) == ([SONNET, HAIKU], SONNET, SONNET)
    assert (len(again.prompt) < len(first.prompt) / 3, again.images, "read_file" in again.tools) == (True, 2, True)


def test_a_revisit_must_prove_what_had_failed_and_may_fail_what_had_passed(site):
    silent = site("judged")
    on_a_revisit(silent, lambda verdicts: [])
    assert "not proven: looks-finished" in silent.one(PAGE).reason

    strict = site("judged")
    on_a_revisit(strict, lambda verdicts: [verdicts[0] | {"passed": False, "fix": "Undo it."}, verdicts[-1]])
    strict.one(PAGE.model_copy(update={"id": "other"}))
    revisited = table("steps").query("brief_id == 'other' and step == 'evaluate' and round == 2")
    assert revisited.failed.map(list).tolist() == [["clear-purpose"]]


@pytest.mark.parametrize("trouble", ["a bad fix", "a refusal"])
def test_when_the_cheap_model_fails_the_usual_one_takes_over_at_the_same_level(site, trouble):
    night = site("machine")
    useless = Answer(calls=[("write_file", {"path": "index.html", "content": "\n", "append": True})])
    failing = useless if trouble == "a bad fix" else Answer(stop="refusal")
    night.answering("builder", lambda seen, usual: failing if seen.model == HAIKU else usual)
    outcome = night.one(PAGE)
    assert (outcome.status, outcome.level, builders(night)) == ("passed", "full", [SONNET, HAIKU, SONNET])


def test_a_builder_that_the_settings_name_makes_its_own_fixes(site):
    night = site("machine")
    night.one(PAGE, models={"builder": SONNET})
    assert builders(night) == [SONNET, SONNET]


def test_the_evaluators_second_turn_reads_its_first_from_the_cache(site):
    night = site()
    night.answering("evaluator", lambda seen, usual: usual if seen.calls else LOOK)
    night.one(PAGE)
    first, second = table("calls").query("role == 'evaluator'").itertuples()
    assert (second.cache_read_tokens, second.cache_write_tokens) == (
        first.cache_write_tokens + first.cache_read_tokens,
        0,
    )
    assert first.input_tokens == 0


ARTICLE = row(id="bread", topic="Why bread goes stale", language="en", length="600")


def test_an_articles_fix_is_tried_with_the_least_effort_and_then_with_the_usual(night):
    night.simulator.author = SizedAuthor(lambda topic: ["machine"])
    useless = Answer(calls=[("write_file", {"path": "article.md", "content": "\n", "append": True})])
    night.answering("builder", lambda seen, usual: useless if seen.effort == "low" else usual)

    assert night.one(ARTICLE).status == "passed"

    asked = [(seen.role, seen.model, seen.effort) for seen in night.simulator.requests[1:]]
    efforts = [("builder", "medium"), ("builder", "low"), ("builder", "medium"), ("evaluator", "medium")]
    assert asked == [(role, SONNET, effort) for role, effort in efforts]


@pytest.mark.parametrize(("judged_again", "status"), [(["on-brief", "truthful"], "passed"), (["truthful"], "draft")])
def test_an_articles_own_criteria_stand_after_a_fix_but_those_of_every_article_do_not(night, judged_again, status):
    night.simulator.author = SizedAuthor(lambda topic: ["judged"])

    def answer(seen, usual):
        title = '"{}"'.format(seen.prompt.partition('<file path="article.md">\n# ')[2].partition("\n")[0])
        verdicts = [it | {"evidence": title} if it["passed"] else it for it in json.loads(usual.text)["verdicts"]]
        kept = [it for it in verdicts if it["criterion"] in judged_again or "<change>" not in seen.prompt]
        return Answer(json.dumps({"verdicts": kept}))

    night.answering("evaluator", answer)
    assert night.one(ARTICLE).status == status


def test_a_sentence_that_a_fix_leaves_alone_keeps_its_support():
    supported = Claim(text="Sales rose 12%.", source="report.txt", passage="a rise of 12%")
    earlier = Judged(Snapshot(), Judgement([], [], [supported], []))
    changed = Claim(text="Sales rose 21%.")
    assert with_earlier_support([Claim(text=supported.text), changed], earlier) == [supported, changed]
