"""Economy mode on Gemini: flex first, and a batch for whatever flex does not serve."""

import asyncio
import signal
import threading
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from sqlalchemy import select
from support import NIGHTDESK, many, process, table, wait_until, write_briefs

from nightdesk.agent.messages import Usage
from nightdesk.guards import batch_queue, flex_lane
from nightdesk.guards.gate import Gate
from nightdesk.providers.prices import Price
from nightdesk.settings import Settings
from nightdesk.simulator import server
from nightdesk.simulator.exchange import Counted
from nightdesk.simulator.faults import inject
from nightdesk.simulator.meter import MODELS, Charge
from nightdesk.storage.database import holds
from nightdesk.storage.store import Store

ECONOMY = {"provider": "gemini", "economy": True}
COMMAND = "--economy", "--provider", "gemini", "--json"


@pytest.fixture(autouse=True)
def quick_gathering(monkeypatch):
    monkeypatch.setattr(batch_queue, "QUIET_SECONDS", 0.05)


def as_flex(night):
    return [seen.service_tier == "flex" for seen in night.simulator.requests]


def hold_back(night, until):
    """No reply is written before `until()` is true."""
    usual = night.simulator.author

    async def later(seen):
        while not until():
            await asyncio.sleep(0.02)
        return usual(seen)

    night.simulator.author = later


def test_a_night_on_flex_needs_no_batch_and_costs_half(night, monkeypatch):
    patience, key_of = [], server._key
    monkeypatch.setattr(server, "_key", lambda it: patience.append(it.headers.get("x-server-timeout")) or key_of(it))
    assert {outcome.status for outcome in night.run(*many(2), **ECONOMY)} == {"passed"}
    assert as_flex(night) == [True] * 6 and not night.simulator.batches.jobs
    assert min(map(int, filter(None, patience))) > 900
    calls = table("calls")
    assert calls.batch.all() and not calls.estimated.any()
    night.assert_ledger_is_the_bill()


def test_flex_is_only_for_economy_mode(night):
    night.one(provider="gemini")
    assert not any(as_flex(night)) and not table("calls").batch.any()


@pytest.mark.parametrize(
    ("fault", "sent_as_flex"),
    [
        ("shed", [True, False, True, True]),
        ("error_mid_stream", [True, False, True, True]),
        ("no_flex", [True, False, False, False]),
        ("daily_quota", [True, False, False, False]),
        ("bad_key", [True, False, False, False]),
        ("hour_long_wait", [True, False, False, False]),
    ],
)
def test_a_call_that_flex_turns_away_joins_a_batch_for_nothing(night, monkeypatch, fault, sent_as_flex):
    monkeypatch.delattr(Gate, "_note")  # Telling the gate of a failure would now end the brief.
    night.simulator.faults.append(inject(fault))
    assert night.one(**ECONOMY, attempts=1).status == "passed"
    assert as_flex(night) == sent_as_flex
    calls = table("calls")
    assert calls.attempt.tolist() == [1, 2, 1, 1] and calls.batch.all()
    assert calls.cost_usd[calls.error.notna()].tolist() == [0]
    assert calls.cost_usd.sum() == pytest.approx(float(night.simulator.meter.bill))


def test_a_models_refusal_is_not_bought_again_in_a_batch(night):
    night.simulator.faults.append(inject("refusal", 1, "builder"))
    night.one(**ECONOMY)
    assert all(as_flex(night))
    night.assert_ledger_is_the_bill()


@pytest.mark.parametrize(("fault", "half", "doubted"), [("standard_tier", False, False), ("unnamed_tier", True, True)])
def test_a_reply_that_does_not_confirm_flex_is_charged_as_billed_and_is_the_last(night, fault, half, doubted):
    night.simulator.faults.append(inject(fault))
    assert night.one(**ECONOMY).status == "passed"
    assert as_flex(night) == [True, False, False]
    calls = table("calls")
    first = calls.iloc[0]
    assert (first.batch, first.estimated) == (half, doubted)
    assert first.at_most_usd == pytest.approx(first.cost_usd * (2 if doubted else 1))
    assert calls.cost_usd.sum() == pytest.approx(float(night.simulator.meter.bill))


@pytest.mark.parametrize(("budget", "tries_flex"), [("0.14", False), ("0.25", True)])
def test_the_cap_holds_if_flex_calls_use_all_their_room_at_the_full_price(night, budget, tries_flex):
    night.simulator.thinking_tokens = -1  # The model thinks for as long as it is allowed.
    night.simulator.faults.append(inject("standard_tier", None))
    night.one(**ECONOMY, budget=budget)
    assert night.simulator.meter.bill <= Decimal(budget)
    assert as_flex(night)[0] == tries_flex
    night.assert_ledger_is_the_bill()


def test_a_budget_that_only_does_at_half_the_price_goes_by_batch(night):
    assert night.one(**ECONOMY, budget="0.14").status == "passed"
    assert not any(as_flex(night)) and table("calls").attempt.max() == 1


def test_a_rate_limit_is_met_by_a_few_calls_and_not_by_every_brief(night, monkeypatch):
    monkeypatch.setattr(flex_lane, "PLACES", 2)
    monkeypatch.setattr(flex_lane, "ADMISSION_SECONDS", 3600)
    night.simulator.faults.append(lambda seen: "hour_long_wait" if seen.service_tier == "flex" else None)
    assert {outcome.status for outcome in night.run(*many(6), **ECONOMY)} == {"passed"}
    assert 1 <= sum(as_flex(night)) <= 2
    night.assert_ledger_is_the_bill()


def test_a_call_in_the_queue_does_not_keep_others_from_joining_it(night, monkeypatch):
    monkeypatch.setattr(flex_lane, "PLACES", 1)
    monkeypatch.setattr(flex_lane, "ADMISSION_SECONDS", 0)
    hold_back(night, until=lambda: night.simulator.request_count >= 3)
    assert {outcome.status for outcome in night.run(*many(3), **ECONOMY)} == {"passed"}
    assert all(as_flex(night))


def test_no_flex_call_starts_without_time_to_get_through_the_queue(night):
    assert night.one(**ECONOMY, due="30m", deadline=1200).status == "passed"
    assert not any(as_flex(night))


def test_a_flex_call_is_broken_off_when_the_margin_begins(night, monkeypatch):
    monkeypatch.setattr(flex_lane.FlexLane, "is_open", True)
    night.simulator.faults.append(lambda seen: "never_answer" if seen.service_tier == "flex" else None)
    assert night.one(**ECONOMY, due="603s", deadline=600).status == "passed"
    calls = table("calls")
    assert calls.batch[calls.error.isna()].tolist() == [False] * 3
    assert set(calls.error.dropna()) <= {"call_timeout"} and not night.simulator.batches.jobs
    assert calls.at_most_usd.sum() >= float(night.simulator.meter.bill) - 1e-9


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_a_stopped_run_counts_its_open_flex_call_at_the_most_it_can_cost(night, cli, stop):
    night.simulator.faults.append(inject("never_answer", 1, "builder"))
    command = "run", write_briefs(1), *COMMAND
    with process(*NIGHTDESK, *command) as first:
        wait_until(lambda: night.asked("builder"))
        first.send_signal(stop)
        assert first.wait(60) == (130 if stop == signal.SIGINT else -stop)
    assert cli(*command).objects[0]["status"] == "passed"
    assert night.roles == ["planner", "builder", "builder", "evaluator"]
    (lost,) = table("calls").query("estimated").itertuples()
    assert lost.error == "interrupted" and lost.batch
    assert lost.at_most_usd > night.asked("builder")[0].max_tokens * float(MODELS[lost.model].output) / 1e6
    night.assert_ledger_is_the_bill()


@pytest.mark.slow
def test_a_stored_batch_is_collected_and_not_sent_again_as_flex(night, cli):
    def batch_is_stored():
        with Store(Settings()) as store, store.database.reading() as connection:
            return connection.execute(select(holds).where(holds.c.batch_id.is_not(None))).first()

    killed, command = threading.Event(), ("run", write_briefs(1), *COMMAND)
    hold_back(night, until=killed.is_set)
    night.simulator.faults.append(inject("shed"))
    with process(*NIGHTDESK, *command) as first:
        wait_until(lambda: night.simulator.batches.jobs and batch_is_stored())
        first.kill()
    killed.set()
    assert cli(*command).objects[0]["status"] == "passed"
    assert as_flex(night) == [True, False, True, True]
    night.assert_ledger_is_the_bill()


@pytest.mark.parametrize("model", [name for name in MODELS if "gemini" in name])
def test_ledger_and_simulator_agree_on_the_price_of_flex_with_cached_input(model):
    billed = Charge(model, "plain", Counted(input=1000, cache_read=9000, visible=500), None, batch=False, flex=True)
    usage = Usage(input_tokens=1000, cache_read_tokens=9000, output_tokens=500)
    assert Price.of(model, "google", {}).cost(usage, datetime.now(UTC), batch=True) == pytest.approx(billed.cost)
