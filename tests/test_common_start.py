"""An article's roles pay for its sources once, and each still does only its own work."""

import json
from pathlib import Path

import pytest
from support import row, table, write_files

from nightdesk.simulator.exchange import Answer, count_tokens
from nightdesk.simulator.sized_author import SizedAuthor, filler

REPORT = filler("en", 30_000)
ARTICLE = row(id="report", topic="What the report says", language="en", length="600", sources="report.txt")


@pytest.fixture
def sourced(night):
    def with_a_draft_that_has(*defects):
        Path("report.txt").write_text(REPORT)
        night.simulator.author = SizedAuthor(lambda topic: defects)
        return night

    return with_a_draft_that_has


def times_the_sources_were_paid_for():
    calls = table("calls")
    return int((calls.cache_read_tokens < count_tokens(REPORT)).sum())


@pytest.mark.parametrize("provider", ["anthropic", "gemini"])
def test_every_call_after_the_plan_reads_the_sources_from_the_cache(sourced, provider):
    night = sourced("judged")
    Path("style.md").write_text("Write as a lighthouse keeper would.")

    assert night.one(ARTICLE, provider=provider, style_guide="style.md").status == "passed"

    assert night.roles == ["planner", "builder", "evaluator", "builder", "evaluator"]
    assert times_the_sources_were_paid_for() == 1
    for seen in night.simulator.requests:
        assert (seen.prompt.count("</source>"), (seen.system + seen.prompt).count("lighthouse keeper")) == (1, 1)
    night.assert_ledger_is_the_bill()


def test_an_evaluator_that_is_shown_the_builders_tools_cannot_use_them(sourced):
    night = sourced()
    rewrite = Answer(calls=[("write_file", {"path": "article.md", "content": "# Mine now\n"})])
    night.answering("evaluator", lambda seen, usual: usual if seen.calls else rewrite)

    outcome = night.one(ARTICLE)

    assert "There is no tool write_file" in night.asked("evaluator")[-1].feedback[0]
    assert (outcome.status, "Mine now" in Path(outcome.path).read_text()) == ("passed", False)


def test_a_plan_is_still_held_to_its_own_schema(sourced):
    night = sourced()
    night.answering("planner", lambda seen, usual: usual if seen.turn > 1 else Answer('{"remark": "Looks easy."}'))
    assert night.one(ARTICLE).status == "passed"
    assert "criteria" in night.asked("planner")[-1].feedback[0]


def test_a_builder_can_still_report_a_conflict(sourced):
    night = sourced("machine")
    conflict = Answer(json.dumps({"remark": "CONFLICT: it must be both long and short."}))
    night.answering("builder", lambda seen, usual: conflict if "What failed" in seen.prompt else usual)
    assert "found a conflict: it must be both long and short." in night.one(ARTICLE).reason


def test_small_sources_and_a_role_with_a_model_of_its_own_keep_their_own_requests(sourced):
    night = sourced()
    night.one(ARTICLE, models={"evaluator": "claude-opus-5-6"})
    assert ("write_file" in night.asked("planner")[0].tools, "write_file" in night.asked("evaluator")[0].tools) == (
        True,
        False,
    )

    Path("note.txt").write_text(filler("en", 3000))
    night.one(row(id="note", topic="What the note says", language="en", sources="note.txt"))
    assert night.asked("planner")[-1].tools == []


def test_a_frame_that_shows_the_sources_in_its_own_way_is_left_as_it_is(sourced):
    night = sourced()
    own = "Plan it.\n{{ CUT }}\nTopic: {{ brief.topic }}\nLanguage: English\n{{ sources | length }} sources\n"
    write_files(Path("pipelines/article"), {"plan.md": own})

    assert night.one(ARTICLE).status == "passed"

    assert (night.asked("planner")[0].system, times_the_sources_were_paid_for()) == ("Plan it.", 2)
