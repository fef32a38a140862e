"""The simulated provider's behaviour: validate, choose a fault, answer, and bill."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from types import ModuleType

from nightdesk.simulator.clock import Clock
from nightdesk.simulator.exchange import Answer, Cloud, Counted, Json, Refused, Seen, compact
from nightdesk.simulator.faults import BROKEN_STREAMS, MISBEHAVIOURS, OTHER_TIERS, REFUSALS, Chooser
from nightdesk.simulator.meter import MODELS, Charge, Meter
from nightdesk.simulator.pacing import Pace
from nightdesk.simulator.quotas import Quota, QuotaUse

AnyAuthor = Callable[[Seen], Answer | Awaitable[Answer]]
PerRequest = float | Callable[[Seen], float]

# Thinking before a fresh task, and before a turn that only follows up on a tool's result, at the default setting.
THINKING_TOKENS = {"none": (0, 0), "least": (80, 20), "deep": (500, 60)}
USUAL_THINKING = THINKING_TOKENS["deep"][0]
EFFORT_FACTORS = {"high": 2, "xhigh": 3, "max": 4}
BILLED_REFUSALS = ("bio", "frontier_llm", "reasoning_extraction")
CLAUDE_COUNT_SHARE = 0.98  # Claude's count is only an estimate


class Unanswered(Exception):
    """The request is lost on its way to the model, and costs nothing."""


def thinking_for(seen: Seen, follow_up: bool, thinking_tokens: float = USUAL_THINKING) -> int:
    """How long a model thinks here, if it takes `thinking_tokens` over a fresh task at medium effort."""
    fresh, later = THINKING_TOKENS[seen.thinking]
    share = (later if follow_up else fresh) / USUAL_THINKING
    return round(thinking_tokens * share * EFFORT_FACTORS.get(seen.effort, 1))


@dataclass
class Call:
    """A request that the model has begun on. While `pending` runs, the answer and its tokens are not yet known."""

    seen: Seen
    fault: str | None
    pace: Pace
    tokens: Counted  # of the whole reply, as the usage reports them
    charge: Charge
    answer: Answer = field(default_factory=Answer)
    pending: asyncio.Task[None] | None = None
    requests_left: int | None = None  # in this minute, if the model has a quota

    def cut_short(self, output_tokens: int) -> None:
        """The connection is lost. Anthropic stops there and bills what it has generated. The others bill it all."""
        if self.seen.provider != "anthropic" or self.seen.cloud:
            return
        if self.pending:
            self.pending.cancel()
        billed = self.charge.tokens
        thinking = min(billed.thinking, output_tokens)
        self.charge.tokens = replace(billed, thinking=thinking, visible=min(billed.visible, output_tokens - thinking))

    def waive(self) -> None:
        self.charge.tokens = Counted()


class Engine:
    def __init__(
        self,
        author: AnyAuthor,
        latency: float,
        tokens_per_second: PerRequest,
        keep_requests: bool,
        thinking_tokens: PerRequest,
        clock_speed: float,
    ) -> None:
        self.author = author
        self.latency = latency
        self.tokens_per_second = tokens_per_second
        self.keep_requests = keep_requests
        self.thinking_tokens = thinking_tokens
        self.inference_geo = "global"
        self.clock = Clock(clock_speed)
        self.meter = Meter(self.clock)
        self.faults: list[Chooser] = []
        self.quotas: dict[str, Quota] = {}
        self.requests: list[Seen] = []
        self.request_count = 0
        self.rejected: list[str] = []  # requests that a real API would have refused: each is a client's bug
        self.waited = 0.0  # the real seconds that all whole replies would take, added up
        self._quota_use = QuotaUse()
        self._pending: set[asyncio.Task[None]] = set()  # the event loop itself keeps no task alive

    @property
    def clock_speed(self) -> float:
        return self.clock.speed

    @clock_speed.setter
    def clock_speed(self, speed: float) -> None:
        self.clock.speed = speed

    def count(self, wire: ModuleType, body: Json, model: str) -> int:
        seen = self._read(wire.read_for_count, body, model)
        tokens = self.meter.count_uncached(seen).input
        return math.floor(tokens * CLAUDE_COUNT_SHARE) if seen.provider == "anthropic" else tokens

    def begin(
        self, wire: ModuleType, body: Json, model: str, key: str, batch: bool = False, cloud: Cloud | None = None
    ) -> Call:
        self.request_count += 1
        seen = self._read(wire.read, body, model)
        seen.cloud = cloud
        if seen.provider == "anthropic" and not cloud:
            seen.inference_geo = body.get("inference_geo") or self.inference_geo
        if self.keep_requests:
            self.requests.append(seen)
        fault = next(filter(None, (choose(seen) for choose in self.faults)), None)
        if fault == "hang_up" or (batch and fault in BROKEN_STREAMS):
            raise Unanswered
        requests_left = self._admit(seen, fault, key, batch)
        answer = self.author(seen)
        # In a batch, a cache hit is only a matter of luck.
        tokens = self.meter.count_uncached(seen) if batch else self.meter.count_cached(seen, self.latency)
        pace = Pace(self.latency, _value(self.tokens_per_second, seen))
        flex = seen.service_tier == "flex" and fault != "standard_tier"
        if fault in OTHER_TIERS:
            seen = replace(seen, service_tier=OTHER_TIERS[fault])
        charge = Charge(model, seen.role, tokens, fault, batch, seen.inference_geo, cloud, flex)
        call = Call(seen, fault, pace, tokens, charge, requests_left=requests_left)
        if isinstance(answer, Answer):
            self._complete(call, answer)
        else:
            call.pending = asyncio.create_task(self._complete_later(call, answer))
            self._pending.add(call.pending)
            call.pending.add_done_callback(self._pending.discard)
        if fault == "never_answer":
            call.cut_short(0)
        self.meter.charges.append(call.charge)
        return call

    def _read(self, read: Callable[[Json, str], Seen], body: Json, model: str) -> Seen:
        if model not in MODELS:
            raise Refused(404, f"model: {model} was not found")
        try:
            return read(body, model)
        except Refused as refused:
            self.rejected.append(refused.reason)
            raise

    def _admit(self, seen: Seen, fault: str | None, key: str, batch: bool) -> int | None:
        """A request that fails still uses quota, unless it is turned away with a 429."""
        status, message, wait = REFUSALS.get(fault or "", (200, "", None))
        requests_left = None
        if seen.model in self.quotas and status != 429 and not batch:
            requests_left = self._quota_use.take(seen.model, self.quotas[seen.model], self.clock.now())
        if fault in REFUSALS:
            raise Refused(status, message.format(key=key), fault, wait)
        return requests_left

    async def _complete_later(self, call: Call, answer: Awaitable[Answer]) -> None:
        self._complete(call, await answer)

    def _complete(self, call: Call, answer: Answer) -> None:
        if call.fault in MISBEHAVIOURS:
            answer = MISBEHAVIOURS[call.fault](call.seen, answer)
        call.answer = self._fit(call.seen, answer, call.tokens)
        refused_at_once = call.seen.provider == "anthropic" and call.answer.stop == "refusal" and not call.tokens.output
        if refused_at_once and answer.refusal_category not in BILLED_REFUSALS:
            call.waive()
        if not call.charge.batch:
            self.waited += self.clock.real_seconds(call.pace.latency + call.pace.seconds_for(call.tokens.output))

    def _fit(self, seen: Seen, answer: Answer, tokens: Counted) -> Answer:
        """Count the output, and cut it off where max_tokens would."""
        visible = self.meter.count(answer.text) + sum(self.meter.count(compact(call)) for call in answer.calls)
        thinking = answer.thinking_tokens
        if thinking is None:
            thinking = thinking_for(seen, seen.turn > 1, _value(self.thinking_tokens, seen))
            thinking = min(thinking, seen.thinking_budget or thinking)
        if thinking < 0:
            thinking = max(seen.max_tokens - visible, 0)
        tokens.thinking = min(thinking, seen.max_tokens)
        tokens.visible = min(visible, seen.max_tokens - tokens.thinking)
        if answer.stop != "cut_off" and tokens.visible == visible:
            return answer
        if not tokens.visible:
            return Answer(stop="cut_off")
        kept = tokens.visible / visible if tokens.visible < visible else 0.5

        def cut(value: object) -> object:
            return value[: int(len(value) * kept)] if isinstance(value, str) and len(value) > 50 else value

        calls = [(name, {key: cut(value) for key, value in arguments.items()}) for name, arguments in answer.calls]
        return replace(answer, text=str(cut(answer.text)), calls=calls, stop="cut_off")


def _value(setting: PerRequest, seen: Seen) -> float:
    return setting(seen) if callable(setting) else setting
