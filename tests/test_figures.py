"""Each figure has one definition, and its rows add up to it."""

import asyncio
import random
import threading
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from itertools import product
from pathlib import Path

import pandas as pd
import pytest
from support import BOTH_DEFECTS, NIGHTDESK, books, brief, many, process, row, table, wait_until, write_briefs

from nightdesk import Agent
from nightdesk.errors import Descent
from nightdesk.figures import selections as of
from nightdesk.figures.errors import each_error, each_model, each_provider
from nightdesk.figures.limits import Limits
from nightdesk.figures.pace import MonthsPace
from nightdesk.figures.register import CACHE, Register
from nightdesk.figures.tokens import token_kinds
from nightdesk.pipelines.review import send_back
from nightdesk.settings import Settings
from nightdesk.simulator.faults import inject
from nightdesk.storage.ledger import write_events
from nightdesk.storage.piece import Piece, Record
from nightdesk.storage.rows import CallRow, OutcomeRow, StepRow, ToolRow
from nightdesk.storage.store import Store
from nightdesk.storage.workspace import Workspace

START = datetime(2027, 3, 12, tzinfo=UTC)  # New York's clocks change two days later.
MODELS = {"claude-sonnet-5-6": "anthropic", "claude-haiku-5-5": "anthropic", "web_search": "brave"}
CALL_SELECTIONS = [it for it in of.SELECTIONS.values() if it.table == "calls"]


def messy_workspace(seed):
    """Briefs that cross midnights, and are revised, carried over, stepped down or interrupted. Trials and agents."""
    dice, rows, workspace, standing = random.Random(seed), [], Workspace("workspace"), {}
    for number in range(30):
        kind = dice.choices(["piece", "trial", "agent"], [8, 1, 1])[0]
        name = f"comparisons/0123456789/default-1/b{number}" if kind == "trial" else f"b{number}"
        whose = {"brief_id": name, "pipeline": dice.choice(["article", "page"]), "level": "full"}
        whose["comparison"] = "0123456789" if kind == "trial" else None
        at, edition = START + timedelta(minutes=dice.randrange(4 * 1440)), 1
        for run in range(dice.randint(1, 3)):
            whose |= {"run_id": f"run-{run}", "edition": edition}
            for _ in range(dice.randint(0, 4)):
                at += timedelta(minutes=dice.randrange(300))
                model, error = dice.choice(list(MODELS)), dice.choice([None] * 5 + ["rate_limit", "interrupted"])
                where = whose | {"ts": at, "model": model, "step": "build", "round": dice.randint(1, 3)}
                tokens = (
                    {} if model == "web_search" else {"input_tokens": 900, "output_tokens": 70, "thinking_tokens": 9}
                )
                call = CallRow(**where, **tokens, provider=MODELS[model], role="builder", cost_usd=dice.random())
                rows.append(replace(call, error=error, estimated=error == "interrupted", batch=dice.random() < 0.2))
                rows.append(ToolRow(**where, turn=1, tool="edit_file", error=dice.choice([None, "tool_error"])))
                rows += [StepRow(**where, error="turn_limit")] * (dice.random() < 0.1)
            status = dice.choice(["passed", "passed", "draft", "skipped", "failed"])
            descents, best = ["budget"] * (dice.random() < 0.3), 2 if status in ("passed", "draft") else None
            ended = {"topic": name, "status": status, "cause": None, "reason": "", "cost_usd": 9, "budget_usd": 1}
            rows.append(OutcomeRow(**whose, **ended, ts=at, rounds=3, best_round=best, descents=descents))
            edition += best is not None
        if kind == "piece":
            record = Record(brief=row(id=name, topic=name, kind=whose["pipeline"]), status=status, finished_at=at)
            record.descents = [Descent(cause, "") for cause in descents]
            Piece(workspace, name).save(record)
            standing[name] = {"status": status, "ts": at, "pipeline": whose["pipeline"], "stepped_down": bool(descents)}
    write_events(workspace, [it.as_event() for it in rows])
    return pd.DataFrame.from_dict(standing, orient="index")


def in_view(frame, zone, since, until, pipeline):
    day = frame.ts.dt.tz_convert(zone).dt.date
    return frame[
        (day >= (since or date.min)) & (day <= (until or date.max)) & (frame.pipeline == (pipeline or frame.pipeline))
    ]


@pytest.mark.parametrize(
    ("seed", "zone"),
    [
        (1, "America/New_York"),
        *(pytest.param(*it, marks=pytest.mark.slow) for it in enumerate(["UTC", "Asia/Kathmandu"], 2)),
    ],
)
def test_every_figure_adds_up_under_every_filter(seed, zone):
    standing, every_call = messy_workspace(seed), table("calls")
    waste_of = books(zone).sql("SELECT id, waste FROM calls").set_index("id").waste
    periods = [(None, None), (date(2027, 3, 14), date(2027, 3, 14)), (date(2027, 3, 15), None)]
    for (since, until), pipeline, model in product(periods, [None, "page"], [None, "claude-haiku-5-5"]):
        kept = books(zone, since, until, pipeline, model)
        calls = in_view(every_call, zone, since, until, pipeline)
        calls = calls[calls.model == (model or calls.model)]
        spent = pytest.approx(calls.cost_usd.sum())

        for selection, total in zip(CALL_SELECTIONS, kept.totals(*CALL_SELECTIONS), strict=True):
            behind = kept.rows(selection)
            assert (total.rows, total.cost_usd) == (len(behind), pytest.approx(behind.cost_usd.sum()))
        spend = kept.ledger.spend()
        for frame in (
            spend,
            kept.spend_by_brief(),
            token_kinds(spend, {}),
            kept.split(of.SPENT, "day", "purpose", "waste"),
        ):
            assert frame.cost_usd.sum() == spent
        for day, cost in kept.split(of.SPENT, "day").set_index("day").cost_usd.items():
            assert kept.total(of.SPENT.where(day=day.date())).cost_usd == pytest.approx(cost)
        assert kept.total(of.THROWN_AWAY).cost_usd == pytest.approx(
            calls.cost_usd[calls.id.map(waste_of).notna()].sum()
        )
        assert each_provider(each_model(kept)).errors.sum() == each_error(kept).calls.sum() == calls.error.count()

        changed = [] if model else in_view(standing, zone, since, until, pipeline).index
        expected = standing[standing.index.isin({*calls.brief_id, *changed})]
        briefs = kept.rows(of.BRIEFS).set_index("brief_id")
        assert (len(briefs), briefs.status.to_dict()) == (len(expected), expected.status.to_dict())
        assert briefs.cost_usd.to_dict() == pytest.approx(
            {it: calls.cost_usd[calls.brief_id == it].sum() for it in expected.index}
        )
        assert briefs.cost_usd.sum() == pytest.approx(kept.total(of.ON_PIECES).cost_usd)
        assert kept.split(of.BRIEFS, "day", "status")["count"].sum() == len(expected)
        assert kept.total(of.STEPPED_DOWN).rows == expected.stepped_down.sum()
        assert kept.total(of.PASSED).rows + kept.total(of.NEEDS_ATTENTION).rows == len(expected)


def test_a_brief_that_spends_before_midnight_is_the_dearest_of_that_day_and_model():
    late = {"run_id": "r", "brief_id": "late", "edition": 1, "pipeline": "article"}
    calls = [
        CallRow(**late, ts=START - timedelta(minutes=5), model="claude-sonnet-5-6", cost_usd=1.8),
        CallRow(**late, ts=START + timedelta(minutes=5), model="claude-haiku-5-5", cost_usd=0.01),
        CallRow(**late | {"brief_id": "other"}, ts=START - timedelta(hours=5), model="claude-sonnet-5-6", cost_usd=0.2),
    ]
    write_events(Workspace("workspace"), [it.as_event() for it in calls])
    before = books(until=date(2027, 3, 11)).spend_by_brief()
    assert before[["brief_id", "cost_usd"]].to_numpy().tolist() == [["late", 1.8], ["other", 0.2]]
    assert books(model="claude-haiku-5-5").spend_by_brief().cost_usd.tolist() == [0.01]


def test_a_brief_counts_once_and_looping_is_waste(night, cli):
    night.simulator.faults.append(inject("same_call", 4, "builder"))
    night.run(*many(2), concurrency=1)
    looped = table("calls").query("brief_id == 'piece-0' and role == 'builder' and level == 'full'").cost_usd.sum()
    for note in "Shorter.", "Warmer.":
        assert cli("revise", "piece-1", note).code == 0
    asyncio.run(Agent("asker", "Say something.").run())

    kept = books()
    assert [it.rows for it in kept.totals(of.BRIEFS, of.PASSED, of.STEPPED_DOWN)] == [2, 2, 1]
    assert kept.rows(of.BRIEFS, search="piece-1").edition.tolist() == [3]
    waste = kept.split(of.THROWN_AWAY, "waste").set_index("waste").cost_usd.to_dict()
    assert waste == pytest.approx({"Steps that looped or were stopped": looped})
    (limit,) = Limits(kept, Settings()).that_bit()
    assert (limit.setting, limit.value, limit.briefs) == ("repeat_window", "5", 1)


def test_what_needs_attention_is_true_and_whole_and_so_are_the_review_lists(night, cli):
    night.run(*(brief(id=f"poor-{number}", budget="0.01") for number in range(13)), brief(id="good"))
    with Store(Settings()) as store:
        send_back(store, Piece(store.workspace, "poor-2"), "Longer.")
    Piece(Workspace("workspace"), "cut").save(Record(brief=brief(id="cut")))
    cli("approve", "poor-1", "good")

    (status,) = cli("status", "--json").objects
    needing = {it["brief_id"]: it["status"] for it in status["attention"]}
    assert needing == {"cut": "unfinished"} | {
        f"poor-{number}": "draft" for number in range(13) if number not in (1, 2)
    }
    assert set(books().rows(of.NEEDS_ATTENTION).brief_id) == needing.keys()
    assert "Needs attention (12)" in cli("status").out
    assert [it["brief_id"] for it in status["sent_back"]] == books().rows(of.SENT_BACK).brief_id.tolist() == ["poor-2"]
    assert (
        {it["brief_id"] for it in status["approved"]} == set(books().rows(of.APPROVED).brief_id) == {"good", "poor-1"}
    )


@pytest.mark.slow
def test_a_pending_batch_is_unfinished_costs_nothing_yet_and_loses_no_decision(night, cli):
    night.run(brief(id="earlier"))
    before, usual, released = table("calls").cost_usd.sum(), night.simulator.author, threading.Event()

    async def once_released(seen):
        while not released.is_set():
            await asyncio.sleep(0.05)
        return usual(seen)

    night.simulator.author = once_released
    with process(*NIGHTDESK, "run", write_briefs(1), "--economy") as running:
        wait_until(lambda: night.simulator.batches.jobs)
        assert cli("approve", "earlier").code == 0
        (status,) = cli("status", "--json").objects
        pending, spent = books().rows(of.BRIEFS), books().total(of.SPENT).cost_usd
        released.set()
        assert running.wait(180) == 0, running.output()

    columns = ["brief_id", "status", "review"]
    assert pending[columns].to_numpy().tolist() == [
        ["piece-0", "unfinished", "not delivered"],
        ["earlier", "passed", "approved"],
    ]
    assert [pending.cost_usd[0], spent, status["month_usd"]] == pytest.approx([0, before, before])
    collected, bill = books().rows(of.BRIEFS), float(night.simulator.meter.bill)
    assert collected[columns].to_numpy().tolist() == [
        ["piece-0", "passed", "unread"],
        ["earlier", "passed", "approved"],
    ]
    assert collected.cost_usd.tolist() == pytest.approx([bill - before, before])
    assert books().rows(of.SPENT.where(brief_id="piece-0")).batch.all()


def test_the_start_of_a_list_of_calls_is_the_start_of_the_whole_list():
    messy_workspace(4)
    kept = books("Asia/Kathmandu", pipeline="article")
    for selection in of.SPENT, of.THROWN_AWAY, of.ON_PIECES:
        pd.testing.assert_frame_equal(kept.rows(selection, 7), kept.rows(selection).head(7), check_dtype=False)


def test_the_register_follows_edits_deletions_and_damage_whatever_its_cache_says(night, cli):
    made = {it.brief_id: Path(it.path) for it in night.run(*many(3))}
    cli("approve", "piece-0")
    register = Register(Workspace("workspace"))
    made["piece-0"].write_text("# Edited\n\nBy hand.\n")
    made["piece-1"].parents[1].rename("gone")
    (made["piece-2"].parents[1] / "result.json").write_text("{")
    register.refresh()
    from_its_cache = Register(Workspace("workspace"))
    Path("workspace", CACHE).write_text("[1")
    for one in register, from_its_cache, Register(Workspace("workspace")):
        assert (one.table["review"].to_pylist(), len(one.damaged)) == (["changed since"], 1)


@pytest.mark.parametrize(
    ("spent", "cap", "said"),
    [
        (3.6, 20, "At $0.90 a day, the month comes to $27.90. The cap stops work on Jan 23. $16.40 is left."),
        (2, 20, "At $0.50 a day, the month comes to $15.50. $18.00 is left."),
        (20, 20, "At $5.00 a day, the month comes to $155.00. The cap is reached, and work has stopped."),
        (0, None, "At $0.00 a day, the month comes to $0.00."),
    ],
)
def test_the_months_pace(spent, cap, said):
    assert str(MonthsPace(spent, date(2027, 1, 4), cap)) == said


def test_a_retry_counts_under_the_error_that_it_followed(night):
    night.simulator.faults += [inject("rate_limit", 2, "planner"), inject("overloaded", 1, "evaluator")]
    night.one()
    errors = each_error(books())[["error", "calls", "retries"]].to_numpy().tolist()
    assert errors == [["rate_limit", 2, 2], ["overloaded", 1, 1]]
    assert each_provider(each_model(books())).to_numpy().tolist() == [["anthropic", 6, 3, 0.5]]
    assert books().rows(of.FAILED_CALLS.where(provider="anthropic", error="overloaded")).role.tolist() == ["evaluator"]


def test_the_budgets_that_are_advised_do_work(night):
    night.with_defects(*BOTH_DEFECTS)
    night.run(brief(id="ample"), brief(id="poor", budget="0.03"))
    limits = Limits(books(), Settings())
    (limit,), (fitting,) = limits.that_bit(), limits.fit_by_budget().budget_usd
    assert (limit.setting, limit.value, limit.briefs) == ("budget", "$0.03", 1)
    advised = limit.otherwise.split()[0].removeprefix("$")
    for outcome in night.run(brief(id="a", budget=advised), brief(id="b", budget=str(fitting))):
        assert (outcome.status, outcome.level) == ("passed", "full")


def test_token_kinds_cost_what_the_provider_bills(night):
    night.one()
    kinds, calls = token_kinds(books().ledger.spend(), {}).set_index("kind").cost_usd, table("calls")
    assert kinds["Output, thinking"] == pytest.approx(calls.thinking_tokens.sum() * 10 / 1e6)
    assert kinds["Input, uncached"] == pytest.approx(calls.input_tokens.sum() * 2 / 1e6)
