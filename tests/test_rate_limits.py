"""How many briefs run at a time follows what the provider says is left of its limits."""

import asyncio
import time

import pytest
from support import brief, many

from nightdesk.providers.rate_limits import briefs_allowed
from nightdesk.simulator.quotas import Quota

SONNET = "claude-sonnet-5-6"


@pytest.mark.parametrize(
    ("left", "allowed"),
    [
        ({"requests": "999", "input-tokens": "2000000", "output-tokens": "400000"}, 32),
        ({"requests": "999", "input-tokens": "80000", "output-tokens": "16000"}, 3),
        ({"requests": "0"}, 1),
        ({"requests": "lots", "output-tokens": "-1"}, None),
        ({}, None),
    ],
)
def test_the_tightest_limit_decides(left, allowed):
    assert briefs_allowed({f"anthropic-ratelimit-{kind}-remaining": it for kind, it in left.items()}) == allowed


def with_builders_held_until(night, planned):
    """No draft is written until so many briefs have been planned, which takes that many at a time."""
    usual = night.simulator.author

    async def later(seen):
        give_up = time.monotonic() + 60
        while len(night.asked("planner")) < planned and time.monotonic() < give_up:
            await asyncio.sleep(0.05)
        return usual(seen)

    night.simulator.author = lambda seen: later(seen) if seen.role == "builder" else usual(seen)


def plans_before_the_first_verdict(night):
    return night.roles[: night.roles.index("evaluator")].count("planner")


def test_with_room_to_spare_more_than_eight_briefs_run_at_once(night):
    night.with_defects()
    night.simulator.quotas[SONNET] = Quota(per_minute=1000)
    with_builders_held_until(night, 12)
    assert {it.status for it in night.run(*many(12))} == {"passed"}
    assert plans_before_the_first_verdict(night) == 12


@pytest.mark.parametrize(("per_minute", "settings", "at_once"), [(None, {}, 8), (1000, {"concurrency": 2}, 2)])
def test_a_setting_or_a_silent_provider_keeps_the_number_fixed(night, per_minute, settings, at_once):
    night.with_defects()
    night.simulator.quotas[SONNET] = Quota(per_minute=per_minute)
    with_builders_held_until(night, at_once)
    night.run(*many(at_once + 2), **settings)
    assert plans_before_the_first_verdict(night) == at_once


def test_near_the_limit_the_briefs_that_are_left_are_made_in_turn(night, monkeypatch):
    monkeypatch.setattr("nightdesk.providers.rate_limits.USED_A_MINUTE", {"requests": 600})
    night.with_defects()
    night.simulator.quotas[SONNET] = Quota(per_minute=1000)
    night.run(*many(11))
    topics = [seen.prompt.partition("Topic: ")[2].partition("\n")[0][-2:].strip() for seen in night.simulator.requests]
    assert [it for it in topics if int(it) >= 8] == ["8"] * 3 + ["9"] * 3 + ["10"] * 3


@pytest.mark.slow
def test_pages_stay_at_eight_whatever_the_room(night, chromium):
    night.with_defects()
    night.without_scenarios()
    night.simulator.quotas[SONNET] = Quota(per_minute=1000)
    with_builders_held_until(night, 8)
    night.run(*(brief("page-todo", id=f"page-{number}") for number in range(9)))
    assert plans_before_the_first_verdict(night) == 8
