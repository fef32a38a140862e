"""The examples, and pipelines of one's own."""

import asyncio
import json
import runpy
import shutil
from pathlib import Path

import pytest
from support import ROOT, books, brief, table

from nightdesk.errors import InputError
from nightdesk.figures.selections import BRIEFS
from nightdesk.simulator.exchange import Answer


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def test_the_code_review_example(night):
    write("code/sums.py", "def mean(values): return sum(values) / 0")

    def reviewer(seen):
        if not seen.calls:
            return Answer(calls=[("read_code", {"path": "sums.py"})])
        return Answer(json.dumps({"bugs": [seen.feedback[0].strip()[-3:]], "ready_to_merge": False}))

    night.simulator.author = reviewer
    example = ROOT / "examples/code_review.py"
    assert asyncio.run(runpy.run_path(str(example))["review"]("code")).bugs == ["/ 0"]
    assert table("outcomes").budget_usd.tolist() == [2]
    assert books().total(BRIEFS).rows == 0
    assert len(example.read_text().splitlines()) < 40


def test_the_newsletter_example(night, cli):
    def builder(seen, usual):
        if "[signed_off]" in seen.prompt:
            return Answer(
                calls=[("write_file", {"path": "article.md", "content": "\nSee you at the oven.\n", "append": True})]
            )
        return usual if seen.calls else Answer(calls=[("upcoming_events", {})])

    shutil.copytree(ROOT / "examples/newsletter", ".", dirs_exist_ok=True)
    night.answering("builder", builder)
    (outcome,) = cli("run", "briefs.yaml", "--json").objects

    assert outcome["status"] == "passed"
    assert Path(outcome["path"]).read_text().endswith("See you at the oven.\n")
    assert "Write to home bakers" in night.asked("builder")[0].system
    assert "starter swap" in night.asked("builder")[1].feedback[0]
    assert "one-action" in night.asked("evaluator")[0].prompt


def test_one_prompt_file_can_be_changed_alone(night):
    write("pipelines/article/craft.md", "Write in iambs.\n")
    night.one(brief(notes="Keep {{ braces }} and {% these %}."))
    assert "Write in iambs." in night.asked("builder")[0].system
    assert "Keep {{ braces }} and {% these %}." in night.asked("builder")[0].prompt


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("craft.md", "{{ brief.extra.reader }}", "craft.md: the brief has nothing in column 'reader'"),
        ("pipeline.toml", "bugdet = 1", "bugdet: unknown key"),
        ("pipeline.toml", 'checks = ["nowhere:check"]', "No module named 'nowhere'"),
        ("pipeline.toml", '[tools]\nevaluator = ["write_file"]', "only the builder"),
    ],
)
def test_a_mistake_in_a_pipeline_is_found_before_any_call(night, name, text, message):
    write(f"pipelines/article/{name}", text)
    with pytest.raises(InputError, match=message):
        night.one()
    assert night.simulator.request_count == 0


def test_a_check_that_crashes_is_named_and_its_brief_carries_on_once_it_is_mended(night):
    write("crashing.py", "def check(files, brief):\n    assert brief.id != 'unlucky'\n")
    write("pipelines/article/pipeline.toml", 'checks = ["crashing:check"]')
    outcomes = night.run(brief(id="unlucky"), brief(id="lucky"), concurrency=1)
    assert [outcome.status for outcome in outcomes] == ["skipped", "passed"]
    assert "check raised AssertionError() at" in outcomes[0].reason and "crashing.py, line 2" in outcomes[0].reason

    write("pipelines/article/pipeline.toml", "checks = []")
    assert night.one(brief(id="unlucky")).status == "passed"
    assert night.roles.count("builder") == 2
