"""Sends one reply at the model's pace, breaks it if a fault says so, and notices a client that hangs up."""

import asyncio
import json
import math
from collections.abc import Callable
from types import ModuleType

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from nightdesk.simulator.clock import Clock
from nightdesk.simulator.engine import Call
from nightdesk.simulator.exchange import Refused
from nightdesk.simulator.faults import BROKEN_STREAMS

PING_SECONDS = 30
KEEP_ALIVE_SECONDS = 5
TRICKLE_REAL_SECONDS = 0.1
BREAKING_POINT = 0.9  # of the visible output
OVERLOADED = Refused(503, "The model is overloaded.", "overloaded")


async def client_gone(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


class HangUp(Response):
    """Closes the connection with no response."""

    def __init__(self, close: Callable[[], None]) -> None:
        self._close = close

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._close()
        await client_gone(receive)


class Delivery(Response):
    stream_type = b"text/event-stream"

    def __init__(
        self, wire: ModuleType, call: Call, clock: Clock, streamed: bool, pings: bool, close: Callable[[], None]
    ) -> None:
        self._wire, self._call, self._clock, self._streamed, self._close = wire, call, clock, streamed, close
        self._output_begins = clock.now() + call.pace.latency
        pinged = pings and streamed and call.seen.provider == "anthropic" and not call.seen.cloud
        self._next_ping = self._output_begins + PING_SECONDS if pinged else math.inf
        self._unsent: list[str] = []
        self._status = 200
        self._responded = False
        self._generating = True

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._send = send
        replying, watching = asyncio.create_task(self._reply()), asyncio.create_task(client_gone(receive))
        try:
            await asyncio.wait([replying, watching], return_when=asyncio.FIRST_COMPLETED)
            if replying.done():
                replying.result()
        finally:
            replying.cancel()
            watching.cancel()
            if self._generating:
                elapsed = self._clock.now() - self._output_begins
                generated = elapsed * self._call.pace.tokens_per_second if elapsed > 0 else 0
                self._call.cut_short(int(min(generated, self._call.tokens.output)))

    async def _reply(self) -> None:
        call, wire = self._call, self._wire
        if call.fault == "never_answer":
            self._generating = False
            await _for_ever()
        await self._clock.sleep_until(self._output_begins)
        if self._streamed:
            self._unsent += wire.opening(call.seen, call.tokens)
        if call.pending:
            await self._wait_for_author(call.pending)
        broken = call.fault in BROKEN_STREAMS
        end = call.tokens.thinking + call.tokens.visible * (BREAKING_POINT if broken else 1)
        if self._streamed:
            *chunks, closing = wire.stream(call.seen, call.answer, call.tokens, call.pace)
            last = closing.data
        else:
            chunks, last = [], json.dumps(wire.whole(call.seen, call.answer, call.tokens))
        for chunk in chunks:
            if not broken or chunk.after_tokens <= end:
                await self._generate(chunk.after_tokens)
                self._unsent.append(chunk.data)
        await self._generate(end)
        self._generating = False
        if broken:
            await self._break(last, int(end))
        else:
            self._unsent.append(last)
        await self._flush(finished=True)

    async def _wait_for_author(self, pending: asyncio.Task[None]) -> None:
        """An author that answers later, such as a person, must not look like a dead connection."""
        while not pending.done():
            await self._flush()
            done, _ = await asyncio.wait([pending], timeout=self._clock.real_seconds(KEEP_ALIVE_SECONDS))
            if self._streamed and not done:
                self._unsent.append(self._wire.heartbeat(self._call.seen))
        pending.result()
        waited = self._clock.now() - self._output_begins
        self._output_begins += waited
        self._next_ping += waited

    async def _generate(self, tokens: float) -> None:
        """Wait until so many tokens have been generated. What is due together goes out in one write."""
        moment = self._output_begins + self._call.pace.seconds_for(tokens)
        while self._next_ping < moment:
            await self._flush()
            await self._clock.sleep_until(self._next_ping)
            self._unsent.append(self._wire.heartbeat(self._call.seen))
            self._next_ping += PING_SECONDS
        if moment > self._clock.now():
            await self._flush()
            await self._clock.sleep_until(moment)

    async def _break(self, last: str, generated: int) -> None:
        call, wire = self._call, self._wire
        if self._streamed and not self._responded and not self._unsent:
            self._unsent.append(wire.heartbeat(call.seen))
        if call.fault == "error_mid_stream":
            call.waive()
            status, body, _ = wire.error(OVERLOADED)
            self._status = 200 if self._streamed else status
            self._unsent.append(wire.event(body) if self._streamed else json.dumps(body))
            return
        call.cut_short(generated)
        await self._flush()
        match call.fault:
            case "garbage":
                self._unsent.append(last[: len(last) // 3] + "\n\n")
            case "drop":
                self._close()
                await _for_ever()
            case "stall":
                await _for_ever()
            case "trickle":
                while True:
                    await asyncio.sleep(min(TRICKLE_REAL_SECONDS, self._clock.real_seconds(KEEP_ALIVE_SECONDS)))
                    self._unsent.append(wire.heartbeat(call.seen) if self._streamed else " ")
                    await self._flush()

    def _encode(self, text: str) -> bytes:
        return text.encode()

    async def _flush(self, finished: bool = False) -> None:
        """Not even the headers are sent until there is something to follow them."""
        if not self._unsent and not finished:
            return
        if not self._responded:
            self._responded = True
            headers = [(b"content-type", self.stream_type if self._streamed else b"application/json")]
            call = self._call
            if call.requests_left is not None and call.seen.provider == "anthropic" and not call.seen.cloud:
                headers.append((b"anthropic-ratelimit-requests-remaining", b"%d" % call.requests_left))
            await self._send({"type": "http.response.start", "status": self._status, "headers": headers})
        body, self._unsent = self._encode("".join(self._unsent)), []
        await self._send({"type": "http.response.body", "body": body, "more_body": not finished})


async def _for_ever() -> None:
    """Ends when the client goes, which cancels the reply."""
    await asyncio.Event().wait()
