"""The ladder: one brief's way down the levels, with the time and money that each is allowed."""

import math
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import TypeVar

from nightdesk.agent.messages import ReplySize
from nightdesk.choices import ROLES, Role
from nightdesk.errors import MODEL_UNAVAILABLE, OUTSIDE_CAUSES, Descent, Failure, Owner, error_fields
from nightdesk.guards.levels import Level
from nightdesk.guards.purse import Purse
from nightdesk.guards.recorder import Recorder
from nightdesk.guards.room import room_for
from nightdesk.guards.shift import Allowance, Shift
from nightdesk.guards.switchboard import Switchboard
from nightdesk.providers.endpoints import Choice, Lineup
from nightdesk.storage.rows import StepRow, Tags

Result = TypeVar("Result")
# Shares of a budget that may be kept for the last level. More would deny the upper levels work that fits.
USUALLY_KEPT, MOST_KEPT = Decimal("0.15"), Decimal("0.25")
DELIVERING_SECONDS = 5


@dataclass(frozen=True)
class Load:
    """What the ladder must know of the work, to share out time and money."""

    size: ReplySize  # the size of the whole piece as one reply
    plain_input: int  # a bound on the tokens of the last level's prompt
    role: Role | None = None  # the role whose model writes the piece; None for an agent of the user's
    has_draft: Callable[[], bool] = lambda: False  # whether something could be delivered already
    has_parts: Callable[[], bool] = lambda: False  # whether a long piece is under way, whose rest must match
    can_wait: bool = True  # whether a later run will take up what this one has to leave


class Ladder:
    """`lineups` has the models to use, then any to fall back on."""

    def __init__(
        self,
        levels: Sequence[Level],
        lineups: Sequence[Lineup],
        load: Load,
        switchboard: Switchboard,
        purse: Purse,
        recorder: Recorder,
    ) -> None:
        self.descents: list[Descent] = []
        self.hindered = False  # whether anything has failed for a cause outside the brief
        self._levels = list(levels if switchboard.settings.degrade else levels[:1])
        self._lineups, self._lineup, self._load = lineups, lineups[0], load
        self._switchboard, self._purse, self._recorder = switchboard, purse, recorder
        self._started = 0.0

    @property
    def level(self) -> Level:
        return self._levels[self._rung]

    @property
    def tags(self) -> Tags:
        """For a row about the brief as it now stands."""
        return self._recorder.tags(self.level.name, self._writer_at(self.level).endpoint)

    async def climb_down(
        self, work: Callable[[Shift], Awaitable[Result]], on_descent: Callable[[], None] = lambda: None
    ) -> Result:
        """Run `work` at each level in turn until it succeeds. Raises the failure that no level could absorb.

        The brief's clock starts here, so waiting for a free slot or for money does not count.
        """
        self._started = max(time.monotonic(), self._switchboard.economy_until)
        while True:
            try:
                return await self._with_any_lineup(work)
            except Failure as failure:
                if not self._would_descend_for(failure):
                    raise
                failed = self._writer_at(self.level).endpoint
                self._descend(failure)
                # Thinking less does not bring a model back, and a pass at that level would be for good.
                while failure.cause in MODEL_UNAVAILABLE and not self._at_bottom:
                    if self._writer_at(self.level).endpoint != failed:
                        break
                    self._descend(failure)
                on_descent()

    async def _with_any_lineup(self, work: Callable[[Shift], Awaitable[Result]]) -> Result:
        lineups = list(self._lineups)
        while True:
            self._lineup = lineups.pop(0)
            try:
                self._refuse_if_unusable()
                allowance = self._allowance()
                return await work(
                    Shift(self.level, self._lineup, allowance, self._switchboard, self._purse, self._recorder)
                )
            except Failure as failure:
                self.hindered = self.hindered or failure.cause in OUTSIDE_CAUSES
                if not lineups or not (failure.owner is Owner.RUN or failure.cause in MODEL_UNAVAILABLE):
                    raise
                self._recorder.record(StepRow(**self.tags, step="fall_back", **error_fields(failure)))

    def _refuse_if_unusable(self) -> None:
        for role in ROLES if self._load.role else [None]:
            self._lineup.choice(role, self.level.tier, self.level.thinking).endpoint.connection.refuse_if_failed()
        writer = self._writer_at(self.level).endpoint
        if not (self.level.plain or writer.connection.adapter.supports_tools):
            raise Failure("no_tools", f"{writer.model} has no tools, so it runs at the minimal level")

    def _would_descend_for(self, failure: Failure) -> bool:
        if self._at_bottom or failure.owner in (Owner.RUN, Owner.BRIEF) or self._load.has_parts():
            return False
        nothing_to_gain = failure.cause in MODEL_UNAVAILABLE and self._load.has_draft()
        return not (self._load.can_wait and (failure.owner is Owner.NEXT_RUN or nothing_to_gain))

    def _descend(self, failure: Failure) -> None:
        self._recorder.record(StepRow(**self.tags, step="descend", **error_fields(failure)))
        self.descents.append(Descent(failure.cause, failure.detail))

    def _allowance(self) -> Allowance:
        top = self._writer_at(self._levels[0])
        timing, longest_reply = self._switchboard.timing(top.endpoint), room_for(self._load.size, top).most
        deadline = min(timing.brief(longest_reply), self._switchboard.longest_deadline)
        usable = deadline - min(DELIVERING_SECONDS, deadline / 10)
        shares = [level.time for level in self._levels]
        ends_at = self._started + usable * sum(shares[: self._rung + 1]) / sum(shares)
        kept = self._kept()
        is_binding = self._switchboard.settings.deadline or self._switchboard.settings.economy
        return Allowance(
            starts_at=self._started,
            ends_at=ends_at,
            last_moment=self._started + usable if is_binding else math.inf,
            step_seconds=timing.step(longest_reply),
            kept=lambda: Decimal(0) if self._load.has_draft() else kept,
        )

    def _kept(self) -> Decimal:
        """Money that the upper levels must leave for the last, until they have made a draft of their own."""
        if self._at_bottom or self._load.has_draft():
            return Decimal(0)
        last, cap = self._writer_at(self._levels[-1]), self._purse.cap
        room = room_for(self._load.size, last)
        least, usual, ample = (
            last.endpoint.price.worst(self._load.plain_input, tokens, datetime.now(UTC))
            for tokens in (room.least, room.usual, room.most)
        )
        if least > cap * MOST_KEPT:
            return Decimal(0)
        with_retries = min(ample * self._switchboard.settings.attempts, cap * USUALLY_KEPT)
        return min(max(usual, with_retries), cap * MOST_KEPT)

    def _writer_at(self, level: Level) -> Choice:
        return self._lineup.choice(self._load.role, level.tier, level.thinking)

    @property
    def _rung(self) -> int:
        return min(len(self.descents), len(self._levels) - 1)

    @property
    def _at_bottom(self) -> bool:
        return self._rung == len(self._levels) - 1
