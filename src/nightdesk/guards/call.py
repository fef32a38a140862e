"""One attempt at a model's reply: reserved, sent within its time, and charged as the provider bills it."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal

from nightdesk.agent.messages import Reply, Request, Usage
from nightdesk.errors import Failure, Owner, error_fields
from nightdesk.guards.batch_queue import BatchQueue
from nightdesk.guards.bounds import counted_bound, input_bound, likely_input
from nightdesk.guards.charges import (
    FREE,
    Charge,
    Sent,
    counted_row,
    estimated_row,
    flex_row,
    interrupted_charge,
    whole_reply_charge,
)
from nightdesk.guards.purse import Purse
from nightdesk.guards.room import Room
from nightdesk.guards.timing import FLEX_QUEUE_SECONDS, Timing
from nightdesk.money import Quote
from nightdesk.providers.base import Progress
from nightdesk.providers.endpoints import Endpoint
from nightdesk.storage.budget import Hold, Unsettled
from nightdesk.storage.journal import Memo
from nightdesk.storage.pace import Pace
from nightdesk.storage.rows import CallRow

USABLE_STOPS = ("finished", "paused", "cut_off")
NEGLIGIBLE_SHARE = Decimal("0.03")  # An input bound under this share of the budget is not worth counting.
COUNTING_SECONDS = 30


@dataclass(frozen=True)
class Terms:
    """What a call is allowed, and how it is to be recorded."""

    room: Room
    pace: Pace
    timing: Timing
    kept: Decimal  # what it must leave of the brief's budget, for the ladder's last level
    turn_key: str  # the key under which the reply is remembered
    row: CallRow
    flex_until: float | None = None  # A flex call is broken off at this moment, on the monotonic clock.


class Call:
    def __init__(self, request: Request, terms: Terms, endpoint: Endpoint, purse: Purse, batches: BatchQueue) -> None:
        self.progress = Progress()
        self.seconds = self.cost_usd = 0.0
        self._request, self._terms = request, terms
        self._connection, self._purse, self._batches = endpoint.connection, purse, batches
        self._price = endpoint.price
        self._input_bound = input_bound(request)
        self.batched = terms.row.batch and not terms.flex_until
        self.reply: Reply | None = None  # It is kept even if it can't be used.
        self.sent_at: float | None = None

    async def make(self, on_begin: Callable[[], None]) -> Reply:
        self.progress.on_begin = on_begin
        if hold := self._purse.batched.pop(self._terms.turn_key, None):
            self.batched = True
        else:
            hold = await self.reserve()
        return await self.complete(hold)

    async def complete(self, hold: Hold) -> Reply:
        self.sent_at = time.monotonic()
        try:
            reply = self.reply = await self._send(hold)
        except BaseException as error:
            if isinstance(error, Failure) or not hold.batch_id:  # The next run collects an interrupted batch.
                self._settle_failed(hold, error)
            raise
        self.seconds = self._seconds_open()
        self._settle(hold, reply)
        if reply.stop not in USABLE_STOPS:
            raise Failure(reply.stop, f"the model stopped with {reply.native_stop}")
        return reply

    def withdraw(self, hold: Hold) -> None:
        self._purse.cancel(hold)

    async def reserve(self) -> Hold:
        """The input is bounded by its bytes, unless that would cost the reply room. Then the provider counts it."""
        self._connection.refuse_if_failed()
        quote, hold = self._quote(), None
        if quote.fixed > self._purse.cap * NEGLIGIBLE_SHARE:
            hold = await self._reserve_at_least(quote.most_tokens)
            if not hold and (trouble := await self._count_input()):
                # Without the count the money may only seem to be short, and that must not end the level.
                hold = await self._reserve_at_least(quote.usual_tokens)
                if not hold:
                    raise trouble
        if not hold:
            row, turn_key = self._terms.row, self._terms.turn_key
            hold = await self._purse.reserve(row, self._quote(), turn_key, self._if_killed)
        if self._connection.failure:  # It has failed while this call waited for money.
            self.withdraw(hold)
            self._connection.refuse_if_failed()
        return hold

    async def _reserve_at_least(self, tokens: int) -> Hold | None:
        quote = replace(self._quote(), least_tokens=tokens)
        with suppress(Failure):
            return await self._purse.try_reserve(self._terms.row, quote, self._terms.turn_key, self._if_killed)
        return None

    async def _count_input(self) -> Failure | None:
        """Returns the failure if it is one that may pass. Where a gateway can't count at all, the bytes stand."""
        request = replace(self._request, max_tokens=self._terms.room.most)
        try:
            async with asyncio.timeout(COUNTING_SECONDS):
                counted = await self._connection.adapter.count_tokens(request)
        except TimeoutError:
            return Failure("connection", f"no count of the input in {COUNTING_SECONDS} s")
        except Failure as failure:
            return self._without_keys(failure) if failure.owner is Owner.CALL else None
        self._input_bound = min(self._input_bound, counted_bound(request, counted))
        return None

    def _quote(self) -> Quote:
        """A flex call is quoted at the full price, because only its reply says which tier served it."""
        room, now = self._terms.room, datetime.now(UTC)
        fixed = self._price.worst(self._input_bound, 0, now, self.batched)
        return Quote(
            fixed=fixed,
            per_token=self._price.worst(self._input_bound, 1, now, self.batched) - fixed,
            least_tokens=room.least,
            usual_tokens=room.usual,
            most_tokens=room.most,
            kept=self._terms.kept,
        )

    async def _send(self, hold: Hold) -> Reply:
        request, adapter = replace(self._request, max_tokens=hold.max_tokens), self._connection.adapter
        limit = self._terms.timing.call(hold.max_tokens)
        may_stay_silent = adapter.silent_while_calling_tools and request.tools
        silence = limit if may_stay_silent else self._terms.timing.silence(self._terms.room.longest_part)
        if until := self._terms.flex_until:
            limit, silence = min(limit + FLEX_QUEUE_SECONDS, until - time.monotonic()), silence + FLEX_QUEUE_SECONDS
            request = replace(request, flex_seconds=limit)
        try:
            if self.batched:
                return await self._batches.send(adapter, request, hold, self.progress)
            async with asyncio.timeout(limit):
                return await adapter.send(request, self.progress, silence)
        except TimeoutError:
            raise Failure("call_timeout", f"no complete reply in {limit:.0f} s", ending="hung_up") from None
        except Failure as failure:
            raise self._without_keys(failure) from None

    def _without_keys(self, failure: Failure) -> Failure:
        """Providers and proxies may quote the key in an error."""
        detail = self._connection.keys.scrub(failure.detail)
        return Failure(failure.cause, detail, wait=failure.wait, ending=failure.ending)

    def _settle(self, hold: Hold, reply: Reply) -> None:
        row = replace(hold.row, latency_s=self.seconds, stop=reply.native_stop)
        if reply.stop not in ("finished", "paused"):
            row = replace(row, error=reply.stop, message=reply.native_stop)
        if reply.usage and self._terms.flex_until:
            row = flex_row(row, reply.usage, self._price)
        elif reply.usage:
            row = counted_row(row, reply.usage if reply.billed else Usage(), self._price)
        elif not self.batched:
            row = self._estimated(row, whole_reply_charge(self._as_sent(hold.max_tokens), self.progress))

        counted = reply.usage or Usage(input_tokens=self._input_bound, output_tokens=self._terms.room.most)
        reply.context_tokens = counted.prompt_tokens + counted.output_tokens
        if reply.stop == "paused":  # Its other half may not count this one as input.
            reply.context_tokens += counted.output_tokens
        self.cost_usd = row.cost_usd
        usable = reply.stop in USABLE_STOPS
        self._purse.settle(row, Memo(self._terms.turn_key, reply.model_dump_json()) if usable else None)

    def _settle_failed(self, hold: Hold, error: BaseException) -> None:
        ending = error.ending if isinstance(error, Failure) else "hung_up"
        charge = interrupted_charge(self._as_sent(hold.max_tokens), ending, self.progress, self._seconds_open())
        row = replace(hold.row, latency_s=self._seconds_open(), **error_fields(error))
        if charge is FREE:
            row = counted_row(row, Usage(), self._price)
        elif not self.batched:  # A batched call keeps the estimate that it was reserved with, perhaps by another run.
            row = self._estimated(row, charge)
        self.cost_usd = row.cost_usd
        self._purse.settle(row)

    def _if_killed(self, reserved: CallRow, max_tokens: int) -> Unsettled:
        sent = self._as_sent(max_tokens)
        cut_short = interrupted_charge(sent, "hung_up", self.progress, self._seconds_open())
        left_open = whole_reply_charge(sent, self.progress)
        return Unsettled(self._estimated(reserved, cut_short), self._estimated(reserved, left_open))

    def _estimated(self, row: CallRow, charge: Charge) -> CallRow:
        return estimated_row(row, charge, self._price, surely_half=self.batched)

    def _as_sent(self, max_tokens: int) -> Sent:
        return Sent(
            likely_input=likely_input(self._request),
            input_bound=self._input_bound,
            likely_reply=self._terms.room.likely_reply,
            max_tokens=max_tokens,
            pace=self._terms.pace,
            stops_on_hang_up=self._connection.adapter.stops_on_hang_up and not self.batched,
        )

    def _seconds_open(self) -> float:
        return time.monotonic() - self.sent_at if self.sent_at else 0
