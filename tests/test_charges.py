"""Failed and interrupted calls are charged as they are billed, and the arithmetic of caps holds."""

from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import brief, table

from nightdesk.agent.messages import Usage
from nightdesk.errors import Failure
from nightdesk.guards.charges import Sent, interrupted_charge
from nightdesk.money import Balance, Quote, output_allowed
from nightdesk.providers.base import Progress
from nightdesk.providers.prices import Price
from nightdesk.simulator.faults import inject
from nightdesk.simulator.sized_author import SizedAuthor
from nightdesk.storage.pace import Pace

CENTS = st.integers(0, 200).map(lambda cents: Decimal(cents) / 100)
BALANCES = st.builds(Balance, cap=CENTS, spent=CENTS.map(lambda it: it / 3), doubt=CENTS.map(lambda it: it / 9))
TOKENS = st.integers(1, 40_000)


def ledger_over_bill(night):
    return table("calls").cost_usd.sum() / float(night.simulator.meter.bill)


@pytest.mark.parametrize("fault", ["error_mid_stream", "drop", "early_end"])
def test_a_broken_stream_leaves_the_ledger_near_the_bill(night, provider, fault):
    simulator = night.simulator
    simulator.author, simulator.thinking_tokens = SizedAuthor(lambda topic: ()), 3000
    simulator.tokens_per_second, simulator.clock_speed = 100, 300
    simulator.faults.append(inject(fault, 1, "builder"))
    assert night.one(brief(length=3000, length_range=None), provider=provider, budget=1).level == "full"
    assert ledger_over_bill(night) == pytest.approx(1, abs=0.1)
    night.assert_ledger_is_the_bill()


def test_a_hang_up_is_charged_by_its_time_where_the_provider_stops_and_whole_where_it_does_not():
    def output(stops_on_hang_up):
        sent = Sent(1000, 4000, 5000, 25_000, Pace(thinking_tokens=3000, tokens_per_second=60), stops_on_hang_up)
        charge = interrupted_charge(sent, "hung_up", Progress(answered=True, begun=True), seconds=20)
        return charge.likely.output_tokens, charge.most_output

    assert output(True) == (1200, 5500)
    assert output(False) == (8000, 25_000)


@pytest.mark.parametrize("ending", ["FAILED", "EXPIRED"])
@pytest.mark.slow
def test_a_batch_that_never_ran_costs_nothing(night, provider, ending):
    night.simulator.batches.fail_next = ending
    night.simulator.faults.append(inject("no_flex"))
    assert night.one(provider=provider, economy=True).status == "passed"
    calls = table("calls").query("error != 'bad_request'")
    assert calls.at_most_usd[calls.error.notna()].tolist() == [0]
    assert ledger_over_bill(night) == pytest.approx(1)


def test_inference_in_one_region_is_charged_its_surcharge(night):
    night.simulator.inference_geo = "us"
    night.one(provider="anthropic")
    assert ledger_over_bill(night) == pytest.approx(1)


@given(BALANCES, BALANCES, CENTS, st.lists(TOKENS, min_size=3, max_size=3).map(sorted), CENTS)
def test_no_call_is_granted_more_than_every_cap_can_bear(own, day, fixed, tokens, kept):
    quote = Quote(fixed / 10, Decimal("0.00001"), *tokens, kept=kept / 10)
    with suppress(Failure):
        granted = output_allowed(quote, own, {"daily_budget": day})
        assert quote.least_tokens <= granted <= quote.most_tokens
        assert quote.cost(granted) <= min(own.left - quote.kept, day.left)


@given(
    st.builds(Sent, TOKENS, TOKENS, TOKENS, TOKENS, st.builds(Pace, thinking_tokens=TOKENS), st.booleans()),
    st.sampled_from(["refused", "failed_midway", "dropped", "hung_up"]),
    st.builds(Progress, answered=st.booleans(), written_tokens=st.integers(0, 40_000)),
    st.floats(0, 2000),
)
def test_an_estimate_is_within_its_bound_and_the_bound_within_what_was_reserved(sent, ending, progress, seconds):
    charge = interrupted_charge(sent, ending, progress, seconds)
    assert charge.likely.output_tokens <= charge.most_output <= sent.max_tokens
    assert charge.likely.prompt_tokens <= charge.most_input <= sent.input_bound


@given(
    st.sampled_from(["claude-sonnet-5-6", "claude-haiku-5-5", "gemini-3.8-flash", "gemini-2.5-pro"]),
    st.sampled_from([0, 1, 3000, 99_999, 100_000, 100_001, 200_000, 200_001]),
    st.integers(0, 100),
    TOKENS,
    st.booleans(),
)
def test_remembered_rates_give_the_price_tables_own_answer(model, prompt, percent_cached, output, batch):
    table, now, cached = (
        "google" if "gemini" in model else "anthropic",
        datetime.now(UTC),
        prompt * percent_cached // 100,
    )
    listed = genai_prices.calc_price(
        genai_prices.Usage(input_tokens=prompt, cache_read_tokens=cached, output_tokens=output),
        model,
        provider_id=table,
        genai_request_timestamp=now,
        price_context={"processing": "batch"} if batch else None,
    )
    usage = Usage(input_tokens=prompt - cached, cache_read_tokens=cached, output_tokens=output)
    assert Price.of(model, table, {}).cost(usage, now, batch) == listed.total_price
