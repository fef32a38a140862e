"""A shift: one brief's work at one level of the ladder. Steps run in it, and spend only through it."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import TypeVar

from nightdesk.agent.loop import Conversation, converse
from nightdesk.agent.messages import Request, Turn
from nightdesk.agent.tools import json_schema
from nightdesk.choices import Role, Saving
from nightdesk.errors import Failure, error_fields
from nightdesk.guards.levels import Level
from nightdesk.guards.model import GuardedModel
from nightdesk.guards.purse import Purse
from nightdesk.guards.recorder import Recorder
from nightdesk.guards.repeats import Repeats
from nightdesk.guards.replay import Replay
from nightdesk.guards.step import Step
from nightdesk.guards.switchboard import Switchboard
from nightdesk.guards.tool_runner import ToolRunner
from nightdesk.money import Quote
from nightdesk.providers.endpoints import Lineup
from nightdesk.settings import USUAL_MAX_TURNS
from nightdesk.storage.rows import CallRow, StepRow, StepTags

Result = TypeVar("Result")


@dataclass(frozen=True)
class Allowance:
    """The time and money that the ladder gives a shift. Moments are on the monotonic clock."""

    starts_at: float  # in economy mode this lies ahead, because waiting for batches is not counted
    ends_at: float
    last_moment: float  # which no fresh start may pass: that of a deadline that the user has set
    step_seconds: float
    kept: Callable[[], Decimal]  # what it must leave of the brief's budget


class Shift:
    def __init__(
        self,
        level: Level,
        lineup: Lineup,
        allowance: Allowance,
        switchboard: Switchboard,
        purse: Purse,
        recorder: Recorder,
    ) -> None:
        self.level, self.brief_id = level, recorder.brief_id
        self.part: str | None = None
        self.latest_step: Step | None = None
        self._lineup, self._allowance = lineup, allowance
        self._switchboard, self._purse, self._recorder = switchboard, purse, recorder

    def afresh(self, part: str | None = None) -> "Shift":
        """With its clock started again: each part of a long piece has as long as a piece, and so has the last pass."""
        allowed = self._allowance
        starts_at = max(time.monotonic(), allowed.starts_at)
        ends_at = min(starts_at + allowed.ends_at - allowed.starts_at, allowed.last_moment)
        allowed = replace(allowed, starts_at=starts_at, ends_at=ends_at)
        fresh = Shift(self.level, self._lineup, allowed, self._switchboard, self._purse, self._recorder)
        fresh.part = part
        return fresh

    @property
    def may_fix_cheaply(self) -> bool:
        return self._lineup.cheap_may_fix

    async def money_left(self) -> Decimal:
        return await self._purse.left()

    def announce_parts(self, done: int, listed: int) -> None:
        self._recorder.announce("parts", done=done, listed=listed)

    @asynccontextmanager
    async def step(
        self,
        name: str,
        round_number: int = 0,
        role: Role | None = None,
        time_share: float = 1,
        saving: Saving | None = None,
    ) -> AsyncIterator[Step]:
        """Time a step, stop it at its limit, and write its row. It may use `time_share` of the shift's time left."""
        started = time.monotonic()
        clock = max(started, self._allowance.starts_at)
        own_end = clock + self._allowance.step_seconds
        shift_end = clock + (self._allowance.ends_at - clock) * time_share
        tier = "cheap" if saving == "cheap model" else self.level.tier
        choice = self._lineup.choice(role, tier, "least" if saving == "least effort" else self.level.thinking)
        in_ledger = "builder" if role == "fixer" else role or name  # The round tells a revision from a first draft.
        whose = self._recorder.tags(self.level.name, choice.endpoint)
        tags = StepTags(**whose, part=self.part, step=name, round=round_number, role=in_ledger)
        step = Step(tags, choice, ends_at=min(own_end, shift_end), kept=self._allowance.kept)
        self.latest_step = step
        self._recorder.announce("step_started", **tags)
        try:
            if step.ends_at <= started:
                raise TimeoutError
            async with asyncio.timeout(step.ends_at - started):
                yield step
        except TimeoutError:
            cause = "step_timeout" if own_end < shift_end else "deadline"
            failure = Failure(cause, f"{name} was stopped after {time.monotonic() - started:.0f} s")
            self._recorder.record(replace(_row_of(step, started), **error_fields(failure)))
            raise failure from None
        except BaseException as error:
            if isinstance(error, Failure):  # Its text goes on to Prefect, and may quote a project's own error.
                error.detail = self._recorder.without_keys(error.detail)
            self._recorder.record(replace(_row_of(step, started), **error_fields(error)))
            raise
        self._recorder.record(_row_of(step, started))

    async def converse(self, step: Step, conversation: Conversation[Result], max_turns: int | None = None) -> Result:
        """Run the agent loop under the guards, and keep its transcript however it ends."""
        settings = self._switchboard.settings
        request = Request(
            model=step.choice.endpoint.model,
            effort=step.choice.effort,
            prompt=conversation.prompt,
            max_tokens=0,  # Each call is given what the budget allows.
            tools=conversation.declared_tools or [tool.spec for tool in conversation.tools],
            output_schema=json_schema(conversation.output) if conversation.output else None,
        )
        replay = await Replay.load(self._recorder, step.tags, request)
        model = GuardedModel(request, conversation.size, step, self._switchboard, self._purse, replay)
        tools = ToolRunner(conversation.tools, step.tags, Repeats(settings.repeat_window), self._recorder, replay)
        max_turns = max_turns or settings.max_turns or USUAL_MAX_TURNS + conversation.reading_turns
        history: list[Turn] = []
        try:
            return await converse(conversation, model, tools, history, max_turns)
        finally:
            if history:
                self._recorder.keep_transcript(step.tags, conversation.prompt, history)

    async def buy(
        self, step: Step, seller: str, service: str, price: Decimal, request: Callable[[], Awaitable[Result]]
    ) -> Result:
        """Make a request that has a fixed price, such as a web search. It is reserved and recorded like any call."""
        row = replace(CallRow(**step.tags, turn=step.turns), provider=seller, model=service)
        hold = await self._purse.reserve(row, Quote(price, kept=step.kept()))
        row, started = hold.row, time.monotonic()
        try:
            result = await request()
            row = replace(row, estimated=False)
            return result
        except BaseException as error:
            row = replace(row, **error_fields(error))
            if isinstance(error, Failure) and error.ending == "refused":
                row = replace(row, cost_usd=0, at_most_usd=0, estimated=False)
            raise
        finally:
            step.cost_usd += row.cost_usd
            self._purse.settle(replace(row, latency_s=time.monotonic() - started))


def _row_of(step: Step, started: float) -> StepRow:
    return StepRow(**step.tags, turns=step.turns, failed=step.failed, latency_s=time.monotonic() - started)
