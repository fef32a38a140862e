"""The adapter for the `anthropic` SDK: the Messages API, whoever serves it."""

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, cast

import anthropic
import httpx2

from nightdesk.agent.messages import Feedback, Image, Reply, Request, Stop, ToolCall, Usage
from nightdesk.errors import CallEnding, Failure
from nightdesk.listing import CONNECT_SECONDS, Client
from nightdesk.providers.base import (
    BaseAdapter,
    BatchResults,
    Progress,
    advised_wait,
    cause_of,
    fitted,
    foreign_failure,
    transport_failure,
    unfinished,
)
from nightdesk.providers.profiles import Profile
from nightdesk.providers.rate_limits import briefs_allowed
from nightdesk.text import likely_tokens

Block = dict[str, Any]
CACHE = {"type": "ephemeral"}
STOPS: dict[str, Stop] = {
    "end_turn": "finished",
    "stop_sequence": "finished",
    "tool_use": "finished",
    "pause_turn": "paused",
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "context_overflow",
    "refusal": "refusal",
}
# An error inside a stream or a batch has a type and no status of its own.
STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "overloaded_error": 529,
    # Bedrock has names of its own.
    "validationException": 400,
    "throttlingException": 429,
    "serviceUnavailableException": 503,
}
CAUSE_OF_CODE = {
    "enforced_spend_limit_reached": "spend_cap",
    "contract_spend_limit_reached": "spend_cap",
    "linked_organization_spend_limit_reached": "spend_cap",
    "linked_billing_required": "no_credit",
    "organization_on_hold": "bad_key",
}
DELTA_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}
MIN_THINKING_BUDGET, USUAL_THINKING_BUDGET = 1024, 4096
BILLED_REFUSALS = ("bio", "frontier_llm", "reasoning_extraction")  # any other is free if nothing was written


class Claude(BaseAdapter):
    @property
    def _sdk(self) -> anthropic.AsyncAnthropic:
        """The clients for Bedrock and Vertex have the same methods, apart from batches and the list of models."""
        return cast(anthropic.AsyncAnthropic, self._client.sdk)

    async def send(self, request: Request, progress: Progress, silence: float) -> Reply:
        # The SDK's timeout is for each read, which makes it the limit on silence. The caller enforces the total.
        timeout = httpx2.Timeout(silence, connect=CONNECT_SECONDS)
        with _classified(self._client, progress):
            stream = await self._sdk.messages.create(**self.parameters(request), stream=True, timeout=timeout)
            if allowed := briefs_allowed(stream.response.headers):
                self.briefs_allowed[request.model] = allowed
            async with stream:
                return _reply(await _assemble(stream, progress))

    async def count_tokens(self, request: Request) -> int:
        parameters = self.parameters(request)
        parameters["model"] = self._route.counting_id(request.model)
        del parameters["max_tokens"]
        with _classified(self._client):
            return (await self._sdk.messages.count_tokens(**parameters)).input_tokens

    def parameters(self, request: Request, batched: bool = False) -> dict[str, Any]:
        profile = self._profiles[request.model]
        request = fitted(request, profile)
        body: dict[str, Any] = {"model": request.model, "max_tokens": request.max_tokens}
        body |= {"messages": _messages(request, batched), **_thinking(request, profile)}
        if request.prompt.system:
            body["system"] = [{"type": "text", "text": request.prompt.system, "cache_control": CACHE}]
        if request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in request.tools
            ]
        if request.output_schema:
            schema = anthropic.transform_schema(request.output_schema)
            body.setdefault("output_config", {})["format"] = {"type": "json_schema", "schema": schema}
        return body

    async def submit_batch(self, requests: Mapping[str, Request]) -> str:
        items: list[Any] = [
            {"custom_id": name, "params": self.parameters(it, batched=True)} for name, it in requests.items()
        ]
        with _classified(self._client):
            return (await self._sdk.messages.batches.create(requests=items)).id

    async def collect_batch(self, batch_id: str) -> BatchResults | None:
        with _classified(self._client):
            if (await self._sdk.messages.batches.retrieve(batch_id)).processing_status != "ended":
                return None
            items = await self._sdk.messages.batches.results(batch_id)
            return {item.custom_id: _batch_result(item.result.to_dict()) async for item in items}

    async def cancel_batch(self, batch_id: str) -> None:
        with _classified(self._client):
            await self._sdk.messages.batches.cancel(batch_id)

    async def retirement(self, model: str) -> str | None:
        with _classified(self._client):
            lifecycle = (await self._sdk.models.retrieve(model)).lifecycle
        if lifecycle == "retired":
            raise Failure("unknown_model", f"{model} is retired")
        return f"{model} is deprecated" if lifecycle == "deprecated" else None


def _thinking(request: Request, profile: Profile) -> dict[str, Any]:
    deep = request.effort != "least"
    if profile.thinking == "unsaid":
        return {}
    if profile.thinking == "budget":
        budget = min(USUAL_THINKING_BUDGET, request.max_tokens // 2)
        enabled = deep and budget >= MIN_THINKING_BUDGET
        return {"thinking": {"type": "enabled", "budget_tokens": budget}} if enabled else {}
    effort = {"output_config": {"effort": profile.own_name_for(request.effort)}}
    return {"thinking": {"type": "adaptive"}, **effort} if deep and profile.thinking == "on_request" else effort


def _messages(request: Request, batched: bool) -> list[Block]:
    """A step's next batch comes after its cache has expired, and the one-hour cache costs as much as sending twice."""
    prompt = request.prompt
    opening = _content(prompt.context)
    if opening and prompt.task and not batched:
        opening[0]["cache_control"] = CACHE
    messages: list[Block] = [{"role": "user", "content": opening + _content(prompt.task, prompt.images)}]
    for turn in request.history:
        if isinstance(turn, Feedback):
            results = [
                {
                    "type": "tool_result",
                    "tool_use_id": call.id,
                    "is_error": result.error,
                    "content": _content(result.text, result.images),
                }
                for call, result in turn.results
            ]
            messages.append({"role": "user", "content": results + _content(turn.text)})
        else:
            messages.append({"role": "assistant", "content": turn.native})
    # Writing to the cache costs extra, so the turn that is likely to be the last only reads it. The mark goes on a
    # block, because Bedrock refuses one for the whole request on older models.
    ours = [message for message in messages if message["role"] == "user"]
    marked = ours[:-1] if len(ours) == prompt.likely_turns else ours
    if marked and not batched:
        marked[-1]["content"][-1]["cache_control"] = CACHE
    return messages


def _content(text: str, images: Sequence[Image] = ()) -> list[Block]:
    blocks: list[Block] = [{"type": "text", "text": text}] if text else []
    for image in images:
        source = {"type": "base64", "media_type": "image/jpeg", "data": base64.b64encode(image.jpeg).decode()}
        blocks += [{"type": "text", "text": image.caption}, {"type": "image", "source": source}]
    return blocks


async def _assemble(stream: anthropic.AsyncStream[Any], progress: Progress) -> Block:
    """The SDK's own accumulator reparses a tool call at every delta, and makes a broken one look whole."""
    usage: Block = {}
    deltas: dict[tuple[int, str], list[str]] = {}
    blocks: dict[int, Block] = {}
    ending: Block = {}
    async for event in stream:
        if event.type == "message_start":
            usage = event.message.usage.to_dict(exclude_none=True)
            progress.answered, progress.input = True, _usage(usage | {"output_tokens": 0})
        elif event.type == "content_block_start":
            blocks[event.index] = event.content_block.to_dict(exclude_none=True)
            progress.begin()
        elif event.type == "content_block_delta" and (field := DELTA_FIELDS.get(event.delta.type)):
            deltas.setdefault((event.index, field), []).append(piece := getattr(event.delta, field))
            if field in ("text", "partial_json"):
                progress.written_tokens += likely_tokens(piece)
        elif event.type == "message_delta":
            ending = event.delta.to_dict(exclude_none=True)
            usage |= event.usage.to_dict(exclude_none=True)
    if "stop_reason" not in ending:
        raise unfinished()
    for (index, field), pieces in deltas.items():
        if field == "partial_json":
            blocks[index]["input"] = _json_object("".join(pieces) or "{}")
        else:
            blocks[index][field] = (blocks[index].get(field) or "") + "".join(pieces)
    return ending | {"content": list(blocks.values()), "usage": usage}


def _json_object(text: str) -> Block | None:
    try:
        value = json.loads(text)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def _reply(message: Block) -> Reply:
    # Half an emoji is valid in JSON, and can't be stored or sent back.
    message = json.loads(json.dumps(message, ensure_ascii=False).encode(errors="replace"))
    blocks = [block for block in message["content"] if block["type"] != "text" or block["text"].strip()]
    uses = [block for block in blocks if block["type"] == "tool_use"]
    calls = [ToolCall(id=use["id"], name=use["name"], arguments=use["input"]) for use in uses]
    for use in uses:
        use["input"] = use["input"] or {}  # only an object can be replayed
    refused_at_once = message["stop_reason"] == "refusal" and not message["content"]
    return Reply(
        stop=STOPS.get(message["stop_reason"], "unusable_output"),
        native_stop=message["stop_reason"],
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
        calls=calls,
        native=blocks,
        usage=_usage(message["usage"]),
        billed=not refused_at_once or (message.get("stop_details") or {}).get("category") in BILLED_REFUSALS,
    )


def _usage(counts: Block) -> Usage | None:
    if "output_tokens" not in counts:
        return None
    return Usage(
        input_tokens=counts.get("input_tokens") or 0,
        cache_read_tokens=counts.get("cache_read_input_tokens") or 0,
        cache_write_tokens=counts.get("cache_creation_input_tokens") or 0,
        output_tokens=counts["output_tokens"],
        thinking_tokens=(counts.get("output_tokens_details") or {}).get("thinking_tokens") or 0,
        regional=counts.get("inference_geo") == "us",
    )


def _batch_result(result: Block) -> Reply | Failure:
    if result["type"] == "succeeded":
        return _reply(result["message"])
    if result["type"] == "errored":
        error = result["error"]["error"]
        return Failure(cause_of(STATUS_OF_TYPE.get(error["type"], 500), error["message"]), error["message"])
    return Failure("server_error", f"the batch item was {result['type']}")


@contextmanager
def _classified(client: Client, progress: Progress | None = None) -> Iterator[None]:
    try:
        yield
    except anthropic.APIStatusError as error:
        mid_stream = error.status_code == 200
        status = STATUS_OF_TYPE.get(error.type or "", 500) if mid_stream else error.status_code
        message = str(error.api_message or error.message)
        cause = CAUSE_OF_CODE.get(error.error_code or "") or cause_of(status, message)
        wait = advised_wait(error.response.headers)
        # An overload often comes as a stream's first event. With no block begun, not even thinking was written.
        ending: CallEnding = "failed_midway" if progress and progress.begun else "refused"
        raise Failure(cause, f"{status} {message}", wait=wait, ending=ending) from None
    except tuple(client.foreign_errors) as error:
        raise foreign_failure(error, client) from None
    except anthropic.APIConnectionError as error:
        cause_below = error.__cause__ or error
        if isinstance(cause_below, tuple(client.foreign_errors)):  # The login could not be renewed, so nothing left.
            raise Failure("connection", error.message) from None
        raise transport_failure(cause_below) from None
    except httpx2.HTTPError as error:
        raise transport_failure(error) from None
    except (ValueError, LookupError, AttributeError, anthropic.APIResponseValidationError) as error:
        raise unfinished(f"a damaged response: {error!r}") from None
