"""A model as the agent loop sees it: an endpoint inside the budget, with retries, and with replies already paid for."""

import time
from collections.abc import Sequence
from dataclasses import replace

from tenacity import AsyncRetrying, RetryCallState, RetryError, retry_if_exception, wait_exponential_jitter

from nightdesk.agent.messages import Reply, ReplySize, Request, Turn
from nightdesk.errors import Failure, Owner
from nightdesk.guards.call import Call, Terms
from nightdesk.guards.purse import Purse
from nightdesk.guards.replay import Replay
from nightdesk.guards.room import room_for
from nightdesk.guards.step import Step
from nightdesk.guards.switchboard import Switchboard
from nightdesk.storage.rows import CallRow


class GuardedModel:
    """For one conversation. `request` is its opening, and `size` that of the replies that it calls for."""

    def __init__(
        self, request: Request, size: ReplySize, step: Step, switchboard: Switchboard, purse: Purse, replay: Replay
    ) -> None:
        self._request, self._size, self._step = request, size, step
        self._switchboard, self._purse, self._replay = switchboard, purse, replay
        self._endpoint = step.choice.endpoint
        self._gate = switchboard.gate(self._endpoint)
        self._attempts_used = 0  # in the present turn; waiting out an outage or a rate limit uses none
        self._flex_attempts = 0  # These are numbered in the ledger, but use up none of the turn's attempts.
        self._replies_begun = 0  # the gate's count when this conversation last tried

    async def ask(self, turn: int, history: Sequence[Turn], cut_at: int) -> Reply:
        self._step.turns = turn
        if reply := self._replay.reply(turn):
            return reply
        request, settings = replace(self._request, history=history), self._switchboard.settings
        if reply := await self._try_flex(request, turn, cut_at):
            return reply
        self._attempts_used, self._replies_begun = 0, self._gate.replies_begun
        attempts = AsyncRetrying(
            retry=retry_if_exception(lambda error: isinstance(error, Failure) and error.owner is Owner.CALL),
            wait=wait_exponential_jitter(settings.backoff_min, settings.backoff_max, jitter=settings.backoff_min / 2),
            stop=self._should_give_up,
        )
        try:
            async for attempt in attempts:
                with attempt:
                    number = self._flex_attempts + attempt.retry_state.attempt_number
                    reply = await self._attempt(request, turn, number, cut_at)
        except RetryError as error:
            raise Failure("retries_used_up", str(error.last_attempt.exception())) from None
        assert reply
        return reply

    def forget(self, turns: range) -> None:
        self._replay.forget(turns)

    async def _try_flex(self, request: Request, turn: int, cut_at: int) -> Reply | None:
        self._flex_attempts = 0
        lane = self._switchboard.flex_lane(self._endpoint)
        if not lane or self._replay.reply_key(turn) in self._purse.batched:
            return None
        terms = self._terms(turn, 1, cut_at)
        # Reserving the full price must not cost the reply any of the room that it would have in a batch.
        room = replace(terms.room, least=terms.room.most, usual=terms.room.most)
        terms = replace(terms, room=room, flex_until=self._switchboard.economy_until)
        call = Call(request, terms, self._endpoint, self._purse, self._switchboard.batch_queue)
        try:
            reply = await lane.offer(call)
        finally:
            self._step.cost_usd += call.cost_usd
        self._flex_attempts = 1 if call.sent_at else 0
        if reply:
            self._learn_pace(turn, reply, seconds=None)
        return reply

    async def _attempt(self, request: Request, turn: int, attempt: int, cut_at: int) -> Reply:
        async with self._gate.passage(self._step.ends_at) as on_begin:
            terms = self._terms(turn, attempt, cut_at)
            call = Call(request, terms, self._endpoint, self._purse, self._switchboard.batch_queue)
            try:
                reply = await call.make(on_begin)
            except Failure as failure:
                self._note(failure, call.progress.begun)
                raise
            finally:
                self._step.cost_usd += call.cost_usd
        self._learn_pace(turn, reply, None if call.batched else call.seconds)
        return reply

    def _learn_pace(self, turn: int, reply: Reply, seconds: float | None) -> None:
        """`seconds` is None for a call that may have queued, whose time says nothing of the model's speed."""
        if turn == 1 and reply.usage:  # Later turns only follow up, and think much less.
            pace = self._switchboard.pace(self._step.choice)
            pace = pace.after(reply.usage.thinking_tokens, reply.usage.output_tokens, seconds)
            self._switchboard.learn_pace(self._step.choice, pace)

    def _terms(self, turn: int, attempt: int, cut_at: int) -> Terms:
        pace, batch = self._switchboard.pace(self._step.choice), self._switchboard.is_batching(self._endpoint)
        return Terms(
            room=room_for(self._size, self._step.choice, pace.thinking_tokens, cut_at),
            pace=pace,
            timing=self._switchboard.timing(self._endpoint),
            kept=self._step.kept(),
            turn_key=self._replay.reply_key(turn),
            row=CallRow(**self._step.tags, turn=turn, attempt=attempt, batch=batch),
        )

    def _note(self, failure: Failure, begun: bool) -> None:
        connection = self._endpoint.connection
        if failure.owner is Owner.RUN:
            connection.failure = connection.failure or failure
        # If other calls have got through meanwhile, the trouble is this request's and no outage.
        singled_out = self._gate.replies_begun > self._replies_begun
        told_to_wait = failure.wait or failure.cause in ("rate_limit", "overloaded")
        if begun or failure.ending == "hung_up" or (singled_out and not told_to_wait):
            self._attempts_used += 1
        self._replies_begun = self._gate.replies_begun

    def _should_give_up(self, state: RetryCallState) -> bool:
        out_of_time = time.monotonic() + state.upcoming_sleep >= self._step.ends_at
        return self._attempts_used >= self._switchboard.settings.attempts or out_of_time or self._gate.is_given_up
