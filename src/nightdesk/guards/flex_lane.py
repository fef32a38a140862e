"""Economy mode's quicker way: a model's flex tier, which takes single calls at the batch price and may shed them."""

import asyncio
import math
import time
from contextlib import ExitStack

from nightdesk.agent.messages import Reply
from nightdesk.errors import MODELS_OWN_FAULTS, Failure, Owner
from nightdesk.guards.call import Call
from nightdesk.guards.timing import FLEX_QUEUE_SECONDS

# Flex calls count against the ordinary rate limits, so only a few at a time may run into them. A 429 comes at once,
# so a call that has been open for a while has got in, and gives its place to the next.
PLACES = 8
ADMISSION_SECONDS = 10
REST_SECONDS = 60  # Rate limits are by the minute.


class FlexLane:
    """Each model has one. A failure here says nothing of the model's other tiers, so its gate is not told."""

    def __init__(self, until: float) -> None:
        self._until = until
        self._opens_at = 0.0
        self._places = asyncio.Semaphore(PLACES)

    @property
    def is_open(self) -> bool:
        """A call that is broken off is billed, so none starts without the time to get through the queue."""
        return self._opens_at <= time.monotonic() < self._until - FLEX_QUEUE_SECONDS

    async def offer(self, call: Call) -> Reply | None:
        """None if the call has to go another way."""
        await self._places.acquire()
        with ExitStack() as place:
            place.callback(self._places.release)
            if not self.is_open:
                return None
            try:
                hold = await call.reserve()
            except Failure:  # The money may still do for a batch, which reserves only half as much.
                return None
            if not self.is_open:  # It has closed while this call waited for money.
                call.withdraw(hold)
                return None
            asyncio.get_running_loop().call_later(ADMISSION_SECONDS, place.close)
            try:
                reply = await call.complete(hold)
            except Failure as failure:
                if call.reply or failure.cause in MODELS_OWN_FAULTS:  # It would be no different in a batch.
                    raise
                self._note(failure)
                return None
        if not (reply.usage and reply.usage.flex):  # Only a batch is now sure to cost half.
            self._opens_at = math.inf
        return reply

    def _note(self, failure: Failure) -> None:
        if failure.owner is not Owner.CALL:
            self._opens_at = math.inf
        elif failure.cause == "rate_limit" or failure.wait:
            self._opens_at = max(self._opens_at, time.monotonic() + (failure.wait or REST_SECONDS))
