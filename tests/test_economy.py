"""Economy mode: the same loop, through the batch APIs. Gemini's flex tier is in test_flex.py."""

from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import select
from support import NIGHTDESK, many, process, table, wait_until, write_briefs

from nightdesk.catalog import PROVIDERS
from nightdesk.guards import batch_queue
from nightdesk.guards.timing import seconds_until
from nightdesk.settings import Settings
from nightdesk.simulator.faults import inject
from nightdesk.storage.database import holds
from nightdesk.storage.store import Store


@pytest.fixture(autouse=True)
def quick_gathering(monkeypatch):
    monkeypatch.setattr(batch_queue, "QUIET_SECONDS", 0.4)


@pytest.fixture(autouse=True)
def only_batches(monkeypatch):
    monkeypatch.setitem(PROVIDERS, "gemini", replace(PROVIDERS["gemini"], has_flex=False))


def test_concurrent_calls_share_batches_at_half_price(night, provider):
    outcomes = night.run(*many(4), provider=provider, economy=True)
    assert {outcome.status for outcome in outcomes} == {"passed"}
    assert len(night.simulator.batches.jobs) < len(night.roles) == 12
    assert table("calls").batch.all()
    night.assert_ledger_is_the_bill()


@pytest.mark.parametrize("fault", ["overloaded", "drop", "cut_off"])
@pytest.mark.slow
def test_an_items_error_or_expiry_is_retried_like_any_other(night, provider, fault):
    night.simulator.faults.append(inject(fault, 1, "builder"))
    assert night.one(provider=provider, economy=True).status == "passed"
    assert table("calls").error.count() == 1
    night.assert_ledger_is_the_bill()


def test_the_cap_holds_while_batches_are_pending(night, provider):
    night.simulator.faults.append(inject("spendthrift", None))
    outcomes = night.run(*many(5), provider=provider, economy=True, daily_budget="0.5")
    assert night.simulator.meter.bill <= Decimal("0.5")
    assert any(outcome.path for outcome in outcomes)
    night.assert_ledger_is_the_bill()


@pytest.mark.slow
def test_as_the_due_time_nears_batches_are_cancelled_and_ordinary_calls_finish(night, provider):
    night.simulator.batches.seconds = 600
    # The first batch must go out in the time between these two, which on a busy machine includes loading an SDK.
    assert night.one(provider=provider, economy=True, due="50s", deadline=30).status == "passed"
    assert [job.cancelled for job in night.simulator.batches.jobs.values()] == [True]
    assert table("calls").batch.tolist() == [True, False, False, False]


@pytest.mark.slow
def test_a_killed_run_collects_its_batch_instead_of_paying_again(night, cli, provider):
    night.simulator.batches.seconds = 1.5
    night.simulator.faults.append(inject("no_flex", None))
    command = "run", write_briefs(3), "--economy", "--provider", provider, "--json"

    def batch_is_stored():
        with Store(Settings()) as store, store.database.reading() as connection:
            return connection.execute(select(holds).where(holds.c.batch_id.is_not(None))).first()

    with process(*NIGHTDESK, *command) as first:
        wait_until(lambda: night.simulator.batches.jobs and batch_is_stored())
        first.kill()
    night.simulator.batches.seconds = 0.1
    assert [it["status"] for it in cli(*command).objects] == ["passed"] * 3
    assert [charge.role for charge in night.simulator.meter.charges].count("planner") == 3
    assert not table("calls").estimated.any()
    night.assert_ledger_is_the_bill()


@pytest.mark.parametrize(("due", "hours"), [("90m", 1.5), ("07:30", 9.5), ("23:00", 1), ("2027-01-04 22:00", 48)])
def test_a_due_time_is_read_in_the_users_zone(due, hours):
    assert seconds_until(due, datetime(2027, 1, 2, 22, tzinfo=ZoneInfo("Asia/Tokyo"))) == hours * 3600
