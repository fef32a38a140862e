"""What the simulator can do wrong on purpose, by name."""

import random
import time
from collections.abc import Callable
from dataclasses import replace

from nightdesk.simulator.exchange import Answer, Seen

Chooser = Callable[[Seen], str | None]

# The status, the message, and the seconds to advise waiting. These are not billed.
REFUSALS: dict[str, tuple[int, str, float | None]] = {
    "rate_limit": (429, "Too many requests.", 0.3),
    "hour_long_wait": (429, "Too many requests.", 3600),
    "overloaded": (503, "The model is overloaded.", None),
    "server_error": (500, "Internal error.", None),
    "request_timeout": (408, "The request timed out.", None),
    "bad_key": (401, "The key {key} was rejected.", None),
    "no_credit": (402, "Your credit balance is too low to access the API.", None),
    "spend_cap": (429, "Your project has exceeded its monthly spending cap.", None),
    "daily_quota": (429, "You exceeded your current quota.", 20),
    "bad_request": (400, "The request is malformed.", None),
    "context_overflow": (400, "prompt is too long: 1200000 tokens > 1000000 maximum", None),
    "shed": (503, "The system is at capacity.", None),
    "no_flex": (400, "Flex API is not supported for this model.", None),
}
# The tier that the reply to a flex request names instead. One that names none is still billed as flex.
OTHER_TIERS = {"standard_tier": "standard", "unnamed_tier": None}
ONLY_ON_FLEX = ("shed", "no_flex", *OTHER_TIERS)
# The model begins on these, and its reply does not arrive whole. With `hang_up`, the model is never reached.
BROKEN_STREAMS = ("drop", "early_end", "error_mid_stream", "garbage", "stall", "never_answer", "trickle")


def _same_call(seen: Seen, answer: Answer) -> Answer:
    arguments = [("path", "missing.md"), ("old", "a"), ("new", "b")]
    return Answer(calls=[("edit_file", dict(arguments if seen.turn % 2 else reversed(arguments)))])


def _refusal(seen: Seen, answer: Answer) -> Answer:
    """It comes part-way, after some thinking or else after the first words, and so it is billed."""
    return Answer(text="To begin" if seen.thinking == "none" else "", stop="refusal", refusal_category="general_harms")


def _blocked(category: str) -> Callable[[Seen, Answer], Answer]:
    return lambda seen, answer: Answer(
        thinking_tokens=0, stop="blocked" if seen.provider == "gemini" else "refusal", refusal_category=category
    )


MISBEHAVIOURS: dict[str, Callable[[Seen, Answer], Answer]] = {
    "cut_off": lambda seen, answer: replace(answer, stop="cut_off"),
    "only_thinking": lambda seen, answer: Answer(thinking_tokens=seen.max_tokens, stop="cut_off"),
    "spendthrift": lambda seen, answer: replace(answer, thinking_tokens=-1),  # as much as still fits
    "refusal": _refusal,
    "blocked_prompt": _blocked("general_harms"),
    "blocked_and_billed": _blocked("bio"),
    "malformed": lambda seen, answer: Answer(thinking_tokens=0, stop="malformed"),
    "pause": lambda seen, answer: answer if seen.resumed else Answer(thinking_tokens=50, stop="pause"),
    "empty": lambda seen, answer: Answer(thinking_tokens=0),
    "false_claim": lambda seen, answer: Answer(text="I have saved the file, and all checks pass."),
    "bad_arguments": lambda seen, answer: Answer(calls=[("write_file", {"file": 3})]) if seen.tools else answer,
    "escape": lambda seen, answer: Answer(calls=[("write_file", {"path": "../../spec.md", "content": "x"})]),
    "same_call": _same_call,
    "wander": lambda seen, answer: Answer(
        calls=[("edit_file", {"path": f"{seen.turn}.md", "old": "a", "new": "b"})], thinking_tokens=10
    ),
}
# What an ordinary bad night holds: everything that is not the end of an account or of a request.
PASSING = (
    *("rate_limit", "overloaded", "server_error", "request_timeout"),
    *("drop", "early_end", "error_mid_stream", "garbage", "stall"),
    *("cut_off", "only_thinking", "refusal", "malformed", "pause", "empty", "false_claim", "bad_arguments"),
)


def _applies(fault: str, model: str, seen: Seen) -> bool:
    return model in seen.model and (fault not in ONLY_ON_FLEX or seen.service_tier == "flex")


def inject(fault: str, times: int | None = 1, role: str | None = None, model: str = "") -> Chooser:
    """The fault for the first `times` matching requests, or for all of them."""
    left = times

    def choose(seen: Seen) -> str | None:
        nonlocal left
        if left == 0 or role not in (None, seen.role) or not _applies(fault, model, seen):
            return None
        left = left and left - 1
        return fault

    return choose


def outage(fault: str, seconds: float, model: str = "") -> Chooser:
    """The fault for all matching requests, for so many real seconds from the first of them."""
    ends: float | None = None

    def choose(seen: Seen) -> str | None:
        nonlocal ends
        if not _applies(fault, model, seen):
            return None
        if ends is None:
            ends = time.monotonic() + seconds
        return fault if time.monotonic() < ends else None

    return choose


def at_random(share: float, seed: int, faults: tuple[str, ...] = PASSING) -> Chooser:
    dice = random.Random(seed)
    return lambda seen: dice.choice(faults) if dice.random() < share else None
