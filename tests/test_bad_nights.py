"""A cause outside the brief only delays a piece."""

import asyncio
import json
import os
import signal
import sqlite3
import threading
import time
from decimal import Decimal
from pathlib import Path

import pytest
from filelock import FileLock
from support import NIGHTDESK, TOPIC, books, brief, many, process, table, wait_until

from nightdesk import Agent, open_desk
from nightdesk.figures.selections import BRIEFS
from nightdesk.settings import Settings
from nightdesk.simulator.faults import inject, outage
from nightdesk.simulator.quotas import Quota
from nightdesk.storage import database
from nightdesk.storage.store import Store

PATIENT = {"backoff_min": 0.05, "backoff_max": 5}


def standings(outcomes):
    return {(outcome.status, outcome.level, outcome.draft_kind) for outcome in outcomes}


def leave_an_interim_draft(night, *briefs):
    night.simulator.faults.append(inject("overloaded", None, model="sonnet"))
    outcome = night.one(*briefs, backoff_max=0.01)
    night.simulator.faults.clear()
    night.simulator.requests.clear()
    assert standings([outcome]) == {("draft", "minimal", "interim")}
    return outcome


@pytest.mark.parametrize("fault", ["hang_up", "overloaded"])
def test_the_batch_waits_out_an_outage_behind_one_probe_and_pays_nothing_for_it(night, provider, fault):
    night.simulator.faults.append(outage(fault, 1))
    outcomes = night.run(*many(8), provider=provider, **PATIENT)

    assert standings(outcomes) == {("passed", "full", None)}
    failed = table("calls").dropna(subset="error")
    assert failed.at_most_usd.sum() == 0
    assert len(failed) <= 8 + 6, "after its first try, each brief must wait for the probe"
    night.assert_ledger_is_the_bill()


def test_a_request_that_fails_while_others_get_through_is_not_taken_for_an_outage(night):
    night.simulator.latency = 0.02
    night.simulator.faults.append(lambda seen: "server_error" if f"{TOPIC} 0" in seen.prompt else None)
    outcomes = night.run(*many(6), backoff_max=0.1)
    assert sorted(outcome.status for outcome in outcomes) == ["passed"] * 5 + ["skipped"]


def test_what_the_day_can_pay_for_is_made_in_full_and_the_rest_is_untouched(night, provider):
    outcomes = night.run(*many(8), provider=provider, daily_budget="0.3")

    assert standings(outcomes) == {("passed", "full", None), ("skipped", "skip", None)}
    assert sum(outcome.status == "passed" for outcome in outcomes) >= 4
    assert {outcome.cost_usd for outcome in outcomes if outcome.status == "skipped"} == {0}
    assert standings(night.run(*many(8), provider=provider)) == {("passed", "full", None)}


def test_the_next_run_finishes_an_interim_draft_and_it_counts_as_one_piece(night, cli):
    draft = leave_an_interim_draft(night)
    assert draft.reason.endswith("the next run finishes it")
    assert [it["state"] for it in cli("status", "--json").objects[0]["queue"]] == ["carried over"]
    stand_in = Path(draft.path).read_text()

    (finished,) = cli("run", "--json").objects
    assert (finished["status"], finished["level"], finished["path"]) == ("passed", "full", draft.path)
    assert Path(draft.path).read_text() != stand_in
    assert "<file" not in night.asked("builder")[0].prompt, "the stand-in's text must not be built on"
    assert cli("status", "--json").objects[0]["queue"] == []

    assert books().rows(BRIEFS).status.tolist() == ["passed"]


def test_a_piece_is_finished_from_where_it_stood(night, provider):
    night.simulator.faults.append(inject("overloaded", None, "evaluator"))
    assert standings([night.one(provider=provider, backoff_max=0.01)]) == {("draft", "full", "interim")}
    night.simulator.faults.clear()
    night.simulator.requests.clear()
    assert night.one(provider=provider).status == "passed"
    assert night.roles == ["evaluator"]


def test_a_second_bad_night_leaves_the_interim_draft_in_place(night):
    draft = leave_an_interim_draft(night)
    night.simulator.faults.append(inject("no_credit", None))
    again = night.one()
    assert (again.draft_kind, again.path, again.cost_usd) == ("interim", draft.path, draft.cost_usd)


@pytest.mark.parametrize("decision", ["approve", "edit", "add a picture"])
def test_an_interim_draft_that_a_person_has_taken_up_is_left_alone(night, cli, decision):
    path = Path(leave_an_interim_draft(night).path)
    if decision == "approve":
        cli("approve", "article-en")
    elif decision == "edit":
        path.write_text(path.read_text() + "\nMy own ending.\n")
    else:
        path.with_name("loaf.png").write_bytes(b"picture")
    text = path.read_text()

    assert night.one().already_done
    assert (night.roles, path.read_text()) == ([], text)
    assert cli("status", "--json").objects[0]["queue"] == []


def test_an_edit_made_while_the_draft_is_being_finished_stands(night):
    path = Path(leave_an_interim_draft(night).path)
    night.answering("evaluator", lambda seen, usual: path.write_text("# Mine\n") and usual)
    assert standings([night.one()]) == {("draft", "minimal", "final")}
    assert path.read_text() == "# Mine\n"


def test_the_fallback_takes_over_at_the_same_level(night):
    night.simulator.faults.append(inject("overloaded", None, model="claude"))
    outcome = night.one(provider="anthropic", fallback="gemini", backoff_max=0.01)
    assert standings([outcome]) == {("passed", "full", None)}


@pytest.mark.slow
def test_a_run_that_was_suspended_past_its_deadline_is_finished_by_the_next(night):
    night.simulator.faults.append(inject("stall", 1, "builder"))
    with process(*NIGHTDESK, "run", "--topic", TOPIC, "--deadline", 4, "--json") as run:
        wait_until(lambda: night.asked("builder") or run.poll() is not None)
        run.send_signal(signal.SIGSTOP)
        time.sleep(4)
        run.send_signal(signal.SIGCONT)
        run.wait(90)
    assert "deadline" in run.output() and "Error" not in run.output()
    assert standings([night.one(brief(id="", topic=TOPIC, language=None))]) == {("passed", "full", None)}


def test_an_advised_wait_is_no_attempt(night):
    night.simulator.clock_speed = 100
    night.simulator.quotas["gemini-3.8-flash"] = Quota(per_minute=5, per_day=100)
    assert standings(night.run(*many(5), provider="gemini", attempts=1, **PATIENT)) == {("passed", "full", None)}
    assert "rate_limit" in table("calls").error.tolist()


def test_one_models_daily_quota_leaves_the_other_to_stand_in(night):
    night.simulator.quotas["gemini-3.8-flash"] = Quota(per_minute=100, per_day=3)
    outcomes = night.run(*many(3), provider="gemini", concurrency=1)
    assert [outcome.draft_kind for outcome in outcomes] == [None, "interim", "interim"]
    assert table("calls").error.dropna().tolist() == ["daily_quota"]


def test_a_source_that_is_down_is_waited_for_but_not_for_ever(night, web):
    Path("notes.txt").write_text("Rye keeps longer than wheat.")
    asked = brief(sources=["notes.txt", web(lambda request: (503, {}, "")).url])
    outcomes = [night.one(asked) for _ in range(3)]
    assert [outcome.status for outcome in outcomes] == ["skipped", "skipped", "passed"]
    assert outcomes[0].cost_usd == 0 and "source not read" in outcomes[2].reason


def test_a_cancelled_agent_can_be_run_again(night):
    night.simulator.faults.append(inject("stall", 1))

    async def cancel_and_rerun():
        async with open_desk():
            first = asyncio.create_task(Agent("writer", "Say hello.").run())
            await asyncio.to_thread(wait_until, lambda: night.simulator.requests)
            first.cancel()
            await asyncio.wait([first])
            return await asyncio.wait_for(Agent("writer", "Say hello.").run(), 60)

    assert asyncio.run(cancel_and_rerun()).level == "full"


def test_a_stuck_export_holds_nobody_up_and_loses_no_row(night, cli, monkeypatch):
    monkeypatch.setattr(database, "EXPORT_LOCK_SECONDS", 0.1)
    with Store(Settings(), simulated=True):
        pass
    with FileLock("workspace/state.db.lock"):
        assert night.one().status == "passed"
        assert "stuck" in cli("status").out
    assert "stuck" not in cli("status").out
    night.assert_ledger_is_the_bill()


def test_a_locked_database_does_not_stop_the_event_loop(night):
    locked, ticked = threading.Event(), threading.Event()

    def lock_until_the_loop_has_run():
        with sqlite3.connect("workspace/state.db") as connection:
            connection.execute("BEGIN IMMEDIATE")
            locked.set()
            return ticked.wait(20)

    async def run():
        async with open_desk():
            holder = asyncio.create_task(asyncio.to_thread(lock_until_the_loop_has_run))
            await asyncio.to_thread(locked.wait)
            answer = asyncio.create_task(Agent("writer", "Say hello.").run())
            await asyncio.sleep(0.3)
            ticked.set()
            return await holder and await answer

    assert asyncio.run(run()).level == "full"


def test_a_database_that_stays_locked_is_named(cli, monkeypatch):
    monkeypatch.setattr(database, "LOCK_SECONDS", 0.1)
    with Store(Settings()):
        pass
    with sqlite3.connect("workspace/state.db") as connection:
        connection.execute("BEGIN IMMEDIATE")
        ran = cli("status")
    assert ran.code == 1 and "another program is holding it" in ran.err


def test_damage_is_named_and_the_rest_goes_on(night, cli):
    night.run(*many(2))
    night.simulator.faults.append(inject("no_credit"))
    night.one(many(3)[2])
    cli("approve", "piece-0")
    pieces = Path("workspace/pieces")
    (pieces / "Thumbs.db").write_bytes(b"\0\1")
    (pieces / "piece-1/spec.md").write_bytes(b"\x81\x00\xff\xfe\x00\xd8")
    (pieces / "piece-2/result.json").write_text("")
    Path("briefs.xlsx").write_bytes(b"PK\x03\x04 cut short")
    Path("site/content").mkdir(parents=True)
    Path("site/hugo.toml").write_text("")

    outcomes = {outcome.brief_id: outcome for outcome in night.run(*many(4))}
    assert outcomes["piece-3"].status == "passed"
    assert "spec.md" in outcomes["piece-1"].reason and "result.json" in outcomes["piece-2"].reason

    published = cli("publish", "--site", "hugo", "--to", "site")
    assert "piece-0: published" in published.out and "piece-2/result.json" in published.err

    os.environ["NIGHTDESK_BRIEFS"] = "briefs.xlsx"
    status = cli("status", "--json")
    damaged = json.dumps(status.objects[0]["damaged"])
    assert status.code == 0 and "briefs.xlsx" in damaged and "piece-2/result.json" in damaged


def test_with_the_state_lost_and_the_ledger_damaged_the_spend_comes_from_the_logs(night):
    cost = night.one().cost_usd
    for file in Path("workspace").glob("state.db*"):
        file.unlink()
    next(Path("workspace/ledger/calls").rglob("*.parquet")).write_bytes(b"PAR1")
    with Store(Settings()) as store:
        assert store.budget.balances().day.spent == pytest.approx(Decimal(str(cost)))
