"""What every adapter offers, and the error classes that mean the same for all of them."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Protocol

import httpx2

from nightdesk.agent.messages import Feedback, Reply, Request, Turn, Usage
from nightdesk.errors import Failure
from nightdesk.listing import Client, Route
from nightdesk.providers.profiles import Profile

BatchResults = dict[str, Reply | Failure]


@dataclass
class Progress:
    """What has arrived of a reply, filled in by the adapter. It is all there is to charge an interrupted call by."""

    on_begin: Callable[[], None] = lambda: None
    answered: bool = False  # the provider has accepted the request
    begun: bool = False  # the model has started to think or write
    input: Usage | None = None  # the provider's own count
    written_tokens: int = 0

    def begin(self) -> None:
        if not self.begun:
            self.answered = self.begun = True
            self.on_begin()


class Adapter(Protocol):
    """Methods raise `Failure` and nothing else, and never retry."""

    supports_tools: bool
    stops_on_hang_up: bool  # otherwise the whole reply is written, and billed, with nobody listening
    silent_while_calling_tools: bool  # so silence on a request with tools is no sign of trouble
    briefs_allowed: dict[str, int]  # by model, where its latest response told what is left of its rate limits

    async def send(self, request: Request, progress: Progress, silence: float) -> Reply:
        """Stream one reply, giving up after `silence` seconds in which nothing arrives."""

    async def count_tokens(self, request: Request) -> int:
        """The provider's own estimate of the request's input, free of charge."""

    async def submit_batch(self, requests: Mapping[str, Request]) -> str:
        """Queue requests for one model, by call id. Returns the batch's id."""

    async def collect_batch(self, batch_id: str) -> BatchResults | None:
        """Results by call id, or None while the batch is running. A call with no result was not run."""

    async def cancel_batch(self, batch_id: str) -> None: ...

    async def retirement(self, model: str) -> str | None:
        """Ask, free of charge, whether the key can use the model. Returns a notice if it is on its way out."""

    async def close(self) -> None: ...


class BaseAdapter:
    """An adapter is handed a client that is logged in, the route's habits, and a profile for each of its models."""

    def __init__(self, client: Client, route: Route, profiles: Mapping[str, Profile]) -> None:
        self._client, self._route, self._profiles = client, route, profiles
        self.supports_tools = all(profile.tools for profile in profiles.values())
        self.stops_on_hang_up = route.stops_on_hang_up
        self.silent_while_calling_tools = not route.sends_pings
        self.briefs_allowed: dict[str, int] = {}

    async def close(self) -> None:
        await self._client.close()


# Providers send these as a plain 400, so only the wording tells them from a malformed request.
MEANINGS = {
    "no_credit": r"credit balance|prepayment credits|enable billing",
    "spend_cap": r"usage limits|spend(ing)? (limit|cap)",
    "bad_key": r"api[ _]key (not valid|expired|invalid)|organization has been disabled|location is not supported",
    "context_overflow": r"(prompt|input) is too long|context (window|length|size|limit)|input token count.*exceeds",
    "unknown_model": r"model identifier is invalid|on-demand throughput isn.t supported",
    "refusal": r"content filtering",
}
BY_STATUS = {
    401: "bad_key",
    402: "no_credit",
    403: "bad_key",
    404: "unknown_model",
    408: "server_error",
    409: "server_error",
    413: "context_overflow",
    424: "server_error",
    429: "rate_limit",
    499: "server_error",
    503: "overloaded",
    529: "overloaded",
}
UNSENT = (
    *(httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout),
    *(httpx2.UnsupportedProtocol, httpx2.LocalProtocolError, httpx2.ProxyError),
)


def system_with_schema(request: Request) -> str:
    """For servers that may ignore the parameter which carries the schema."""
    if not request.output_schema:
        return request.prompt.system
    schema = json.dumps(request.output_schema, ensure_ascii=False)
    return f"{request.prompt.system}\n\nYour final reply is one JSON object of this schema, and nothing else:\n{schema}"


def fitted(request: Request, profile: Profile) -> Request:
    """The request without what the model does not take."""
    if not profile.schemas:
        prompt = replace(request.prompt, system=system_with_schema(request))
        request = replace(request, prompt=prompt, output_schema=None)
    if not profile.pictures:
        history = [_without_pictures(turn) for turn in request.history]
        request = replace(request, prompt=replace(request.prompt, images=()), history=history)
    return request if profile.tools else replace(request, tools=())


def _without_pictures(turn: Turn) -> Turn:
    if not isinstance(turn, Feedback):
        return turn
    return replace(turn, results=[(call, result.model_copy(update={"images": []})) for call, result in turn.results])


def cause_of(status: int, message: str) -> str:
    if status == 400:
        for cause, wording in MEANINGS.items():
            if re.search(wording, message, re.IGNORECASE):
                return cause
    return BY_STATUS.get(status, "server_error" if status >= 500 else "bad_request")


def advised_wait(headers: Mapping[str, str]) -> float | None:
    if re.fullmatch(r"\d+(\.\d+)?", milliseconds := headers.get("retry-after-ms", "")):
        return float(milliseconds) / 1000
    if re.fullmatch(r"\d+(\.\d+)?", advice := headers.get("retry-after", "")):
        return float(advice)
    try:
        return (parsedate_to_datetime(advice) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        return None


def transport_failure(error: BaseException) -> Failure:
    if isinstance(error, httpx2.ReadTimeout | TimeoutError):
        return Failure("call_timeout", "the provider went silent", ending="hung_up")
    detail = str(error) or type(error).__name__
    return Failure("connection", detail, ending="refused" if isinstance(error, UNSENT) else "dropped")


def foreign_failure(error: Exception, client: Client) -> Failure:
    cause = next(cause for kind, cause in client.foreign_errors.items() if isinstance(error, kind))
    return unfinished(str(error)) if cause == "unfinished_stream" else Failure(cause, str(error))


def unfinished(detail: str = "the stream ended without a stop reason") -> Failure:
    return Failure("unfinished_stream", detail, ending="dropped")
