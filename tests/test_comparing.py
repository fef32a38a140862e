"""`nightdesk compare`, through the real SDKs, Prefect and Chromium."""

import json
import random
import re
import signal
from pathlib import Path

import pytest
from support import NIGHTDESK, TOPIC, brief, files_of, process, table, wait_until, write_briefs, write_files

from nightdesk.comparing.odds import share_of
from nightdesk.simulator.author import samples
from nightdesk.simulator.exchange import Answer
from nightdesk.simulator.faults import inject
from nightdesk.simulator.judge import NO_OPINION
from nightdesk.simulator.sized_author import filler

PLAIN = samples()["article-en"].plain.strip()


@pytest.fixture
def compare(cli, night):
    def run(*arguments, count=1, budget=5):
        chosen = [] if {"--briefs", "--last"} & {*arguments} else ["--briefs", write_briefs(count)]
        return cli("compare", *arguments, *chosen, "--budget", budget)

    return run


def ruling(night, decide):
    night.answering(
        "judge", lambda seen, usual: usual if usual.calls else Answer(json.dumps(NO_OPINION | decide(seen)))
    )


def against_the_plain_reply(seen):
    plain_is_a = PLAIN in re.search(r'(?s)<piece name="A".*?</piece>', seen.prompt)[0]
    return {"preferred": "B" if plain_is_a else "A", "defects_in_a" if plain_is_a else "defects_in_b": ["One.", "Two."]}


def test_a_comparison_is_judged_blind_in_both_orders_and_leaves_real_pieces_alone(compare, night, cli):
    night.one(brief(id="piece-0", topic=f"{TOPIC} 0"))
    before, real_calls = files_of("workspace/pieces"), len(table("calls"))
    ruling(night, against_the_plain_reply)

    ours, plain = compare("default", "one-reply", "--json", count=2).objects

    assert [(it["recipe"], it["wins"], it["losses"]) for it in (ours, plain)] == [
        ("default", 2, 0),
        ("one-reply", 0, 2),
    ]
    assert (ours["passed"], ours["defects_per_piece"], plain["defects_per_piece"]) == (2, 0, 2)
    assert (plain["conclusion"], ours["recommended"]) == ("can't tell", True)
    assert sorted(against_the_plain_reply(seen)["preferred"] for seen in night.asked("judge")) == ["A", "A", "B", "B"]
    for seen in night.asked("judge"):
        assert not re.search("one-reply|Nightdesk|<spec>", seen.system + seen.prompt)
    calls = table("calls")
    assert calls.comparison.count() == len(calls) - real_calls
    assert plain["cost_usd"] == pytest.approx(calls.cost_usd[calls.brief_id.str.contains("/one-reply-1/")].sum())
    night.assert_ledger_is_the_bill()
    assert files_of("workspace/pieces") == before
    (status,) = cli("status", "--json").objects
    assert (status["queue"], status["attention"], len(status["passed"]), len(status["unread"])) == ([], [], 1, 1)
    assert status["today_usd"] == pytest.approx(calls.cost_usd.sum())
    assert status["comparisons_month_usd"] == pytest.approx(calls.cost_usd[calls.comparison.notna()].sum())
    assert "is a comparison's trial" in cli("approve", calls.brief_id.iloc[-1]).err

    asked = night.simulator.request_count
    assert "This sample can't tell" in compare("default", "one-reply", count=2).out
    assert night.simulator.request_count == asked


def test_a_judge_that_follows_the_order_makes_a_tie(compare, night):
    ruling(night, lambda seen: {"preferred": "A"})
    assert [(it["wins"], it["ties"]) for it in compare("default", "one-reply", "--json").objects] == [(0, 1), (0, 1)]


def test_one_reply_gets_all_of_every_source_at_the_builders_effort_in_one_call(compare, night):
    source = filler("en", 90_000).strip()
    write_files(Path(), {"long.txt": source, "b.csv": f"topic,sources\n{TOPIC},long.txt"})
    Path("nightdesk.toml").write_text('[models]\nbuilder = { model = "claude-opus-5-6", effort = "high" }')
    compare("default", "one-reply", "--briefs", "b.csv", budget=10)
    (plain,) = night.asked("plain")
    assert (plain.model, plain.effort, source in plain.prompt) == ("claude-opus-5-6", "high", True)
    assert {(seen.model, seen.effort) for seen in night.asked("judge")} == {("claude-sonnet-5-6", "medium")}


@pytest.mark.slow
def test_the_cheapest_recipe_that_is_no_worse_comes_with_settings_that_work(compare, night):
    Path("dear.toml").write_text('model = "claude-opus-5-6"\nauto_publish = true\ndaily_budget = 0.01')
    shown = compare("default", "thrifty", "dear.toml", count=16, budget=30).out
    assert "The cheapest recipe that is no worse than default is thrifty" in shown
    Path("nightdesk.toml").write_text(re.search(r"(?s)# In nightdesk.toml.*?\n\n", shown)[0])
    night.one()
    thrifty = table("calls").query("brief_id.str.contains('/thrifty-1/') or comparison.isna()")
    assert thrifty.comparison.isna().any()
    assert thrifty.recipe.nunique() == 1


def test_a_recipes_own_prompts_and_checks_reach_neither_the_judge_nor_the_others(compare, night):
    strict = 'def strict(files, brief):\n    return ["No."] if "Zebra" not in files["article.md"] else []\n'
    own = {"new/article/craft.md": "Mention a zebra.", "new/shared/judge.md": "Prefer A.", "strict_rules.py": strict}
    own |= {"new/article/pipeline.toml": 'checks = ["strict_rules:strict"]', "new.toml": 'pipelines = "new"'}
    write_files(Path(), own)
    _, new = compare("default", "new.toml", "--json").objects
    assert {"Mention a zebra." in seen.system for seen in night.asked("builder")} == {True, False}
    assert not any("Prefer A" in seen.system for seen in night.asked("judge"))
    assert (new["passed"], sorted(table("outcomes").status)) == (1, ["draft", "passed"])


@pytest.mark.parametrize(
    ("recipe", "arguments", "said"),
    [
        ("", ["default"], "name 2 to 10 recipes"),
        ("", ["default", "default"], "a name of its own"),
        ("", ["default", "cheep"], "there is no such file"),
        ('modle = "x"', ["default", "r.toml"], "did you mean model?"),
        ('model = "claude-nonesuch-9"', ["default", "r.toml"], "recipe r.toml"),
        ("model = ", ["default", "r.toml"], "r.toml: Invalid value"),
        ('pipelines = "nowhere"', ["default", "r.toml"], "there is no folder nowhere"),
        ('style_guide = "none.md"', ["default", "r.toml"], "none.md"),
        ("", ["default", "one-reply", "--judge", "claude-nonesuch-9"], "claude-nonesuch-9"),
        ("", ["default", "one-reply", "--repeats", 21], "repeats must be"),
        ("", ["default", "one-reply", "--last", 3], "has no pieces yet"),
        ("", ["default", "one-reply", "--repeats", 20], "a budget of $1.00 is too small"),
    ],
)
def test_what_cannot_be_compared_is_refused_before_anything_is_spent(compare, night, recipe, arguments, said):
    Path("r.toml").write_text(recipe)
    ran = compare(*arguments, budget=1)
    assert (ran.code, night.simulator.request_count, Path("workspace/comparisons").exists()) == (2, 0, False)
    assert said in ran.err


@pytest.mark.slow
def test_the_budget_holds_when_the_forecast_is_wrong_and_a_higher_one_carries_on(compare, night):
    usual = night.simulator.author
    night.simulator.author = lambda seen: Answer(**vars(usual(seen)) | {"thinking_tokens": 9000})
    stopped = compare("default", "one-reply", count=4, budget=1.3)
    assert (stopped.code, "comparison budget" in stopped.err) == (1, True)
    assert 0.5 < night.simulator.meter.bill <= 1.3

    ours, plain = compare("default", "one-reply", "--json", count=4, budget=20).objects
    assert (ours["passed"], ours["ties"], plain["pieces"]) == (4, 4, 4)
    night.assert_ledger_is_the_bill()


def test_the_days_cap_leaves_the_rest_for_later(compare, night, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_DAILY_BUDGET", "0.25")
    ran = compare("default", "one-reply", count=3)
    assert (ran.code, "daily budget" in ran.err, night.simulator.meter.bill <= 0.25) == (1, True, True)


def test_a_recipe_that_delivers_nothing_loses_without_a_ruling(compare, night):
    night.answering("plain", lambda seen, usual: Answer(stop="refusal"))
    ours, plain = compare("default", "one-reply", "--json").objects
    assert (ours["wins"], plain["passed"], plain["pieces"], night.asked("judge")) == (1, 0, 1, [])


def test_an_outage_decides_no_pair(compare, night):
    night.simulator.faults.append(inject("no_credit", 1, "judge"))
    assert compare("default", "one-reply").code == 1
    assert [it["ties"] for it in compare("default", "one-reply", "--json").objects] == [1, 1]
    assert len(night.asked("plain")) == 1


def test_the_last_pieces_and_repeats(compare, night):
    night.one(brief(id="older"))
    night.one(brief(id="newer", topic=f"{TOPIC} again"))
    assert compare("default", "one-reply", "--last", 1, "--repeats", 2, "--json").objects[1]["pieces"] == 2
    assert {name.rpartition("/")[2] for name in table("calls").dropna(subset="comparison").brief_id} == {"newer"}


@pytest.mark.slow
def test_a_kill_repeats_only_the_calls_in_flight(compare, night):
    night.simulator.latency = 0.3
    command = [*NIGHTDESK, "compare", "default", "one-reply", "--briefs", write_briefs(3), "--budget", 5]
    with process(*command, env={"NIGHTDESK_CONCURRENCY": "1"}) as running:
        wait_until(lambda: len(night.asked("judge")) >= 3)
        running.send_signal(signal.SIGKILL)
    assert [it["ties"] for it in compare("default", "one-reply", "--json", count=3).objects] == [3, 3]
    assert night.simulator.request_count <= 3 * (3 + 1 + 2) + 1


@pytest.mark.slow
def test_the_judge_must_use_both_pages(compare, night, chromium):
    night.without_scenarios()
    night.answering("judge", lambda seen, usual: Answer(json.dumps(NO_OPINION)) if seen.turn == 1 else usual)
    Path("b.jsonl").write_text(json.dumps(samples()["page-todo"].brief))
    assert compare("default", "one-reply", "--briefs", "b.jsonl").code == 0
    last = night.asked("judge")[-1]
    assert "you have not used page A or B" in last.feedback[0]
    assert [name for name, _ in last.calls] == ["use_page_a", "use_page_b"]
    assert (last.images, "<script" in last.prompt) == (4, False)
    assert len({said for said in last.feedback if "accessibility tree" in said}) == 2


@pytest.mark.parametrize("briefs", [4, 8, 20, 60])
@pytest.mark.parametrize("ties", [0, 0.5])
def test_chance_alone_seldom_gives_a_conclusion(briefs, ties):
    dice = random.Random(briefs)

    def conclusions(share):
        weights = [share - ties / 2, ties, 1 - share - ties / 2]
        return [share_of(dice.choices([1, 0.5, 0], weights, k=briefs)).conclusion for _ in range(400)]

    assert sum(it in ("better", "worse") for it in conclusions(0.5)) <= 400 * 0.09
    assert sum(it in ("better", "no worse") for it in conclusions(0.35)) <= 400 * 0.04


def test_the_sample_sizes_that_the_manual_gives():
    assert [share_of([1] * count).conclusion for count in (4, 5)] == ["no worse", "better"]
    assert [share_of([0.5] * count).conclusion for count in (15, 16)] == ["can't tell", "no worse"]
    assert [share_of([0, 1] * count).conclusion for count in (45, 50)] == ["can't tell", "no worse"]
