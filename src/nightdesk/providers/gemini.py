"""The adapter for the `google-genai` SDK."""

import asyncio
import base64
import json
import logging
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import httpx2
from google import genai
from google.genai import errors, types

from nightdesk.agent.messages import Feedback, Image, Reply, Request, Stop, ToolCall, ToolResult, Usage
from nightdesk.errors import CallEnding, Failure
from nightdesk.listing import Client, Route
from nightdesk.providers.base import (
    BaseAdapter,
    BatchResults,
    Progress,
    advised_wait,
    cause_of,
    fitted,
    foreign_failure,
    system_with_schema,
    transport_failure,
    unfinished,
)
from nightdesk.providers.gemini_schema import accepted_schema
from nightdesk.providers.profiles import Profile
from nightdesk.text import likely_tokens

REFUSALS = (
    "SAFETY",
    "RECITATION",
    "LANGUAGE",
    "BLOCKLIST",
    "PROHIBITED_CONTENT",
    "SPII",
    "ESCALATION",
    "MODEL_ARMOR",
    "IMAGE_SAFETY",
    "IMAGE_PROHIBITED_CONTENT",
    "IMAGE_RECITATION",
)
STOPS: dict[str, Stop] = {
    "STOP": "finished",
    "CONTINUATION": "paused",
    "MAX_TOKENS": "cut_off",
    "MISSING_THOUGHT_SIGNATURE": "bad_request",
    "PUP_LIMITED_DISABLED": "bad_request",
    **dict.fromkeys(REFUSALS, "refusal"),
}
# A batch item's error has a gRPC code.
STATUS_OF_CODE = {3: 400, 5: 404, 7: 403, 8: 429, 9: 400, 14: 503, 16: 401}
ENDED = {"SUCCEEDED", "PARTIALLY_SUCCEEDED", "FAILED", "CANCELLED", "EXPIRED"}


class Gemini(BaseAdapter):
    def __init__(self, client: Client, route: Route, profiles: Mapping[str, Profile]) -> None:
        super().__init__(client, route, profiles)
        self._sdk: genai.Client = client.sdk
        # Given a schema, the SDK parses every reply as text, and warns when one is a tool call.
        logging.getLogger("google_genai.types").setLevel(logging.ERROR)

    async def send(self, request: Request, progress: Progress, silence: float) -> Reply:
        chunks: list[types.GenerateContentResponse] = []
        with _classified(self._client, progress):
            async with asyncio.timeout(silence) as limit:
                async for chunk in await self._sdk.aio.models.generate_content_stream(
                    model=request.model, **self._parameters(request)
                ):
                    chunks.append(chunk)
                    _note(chunk, progress)
                    limit.reschedule(asyncio.get_running_loop().time() + silence)
        return _reply(chunks)

    async def count_tokens(self, request: Request) -> int:
        # Only contents can be counted with an API key, so the instructions, tools and schema go in as text.
        definitions = json.dumps([[vars(tool) for tool in request.tools], request.output_schema], ensure_ascii=False)
        contents = _contents(request)
        contents[0].parts += _parts(f"{system_with_schema(request)}\n{definitions}")
        with _classified(self._client):
            counted = await self._sdk.aio.models.count_tokens(model=request.model, contents=contents)
        if counted.total_tokens is None:
            raise unfinished("the count was missing")
        return counted.total_tokens

    async def submit_batch(self, requests: Mapping[str, Request]) -> str:
        items = [
            types.InlinedRequest(**self._parameters(request), metadata={"key": name})
            for name, request in requests.items()
        ]
        with _classified(self._client):
            model = next(iter(requests.values())).model
            job = await self._sdk.aio.batches.create(model=model, src=items, config={"display_name": "nightdesk"})
        return str(job.name)

    async def collect_batch(self, batch_id: str) -> BatchResults | None:
        with _classified(self._client):
            job = await self._sdk.aio.batches.get(name=batch_id)
        if not job.state or job.state.name.removeprefix("JOB_STATE_") not in ENDED:
            return None
        items = (job.dest and job.dest.inlined_responses) or []
        return {item.metadata["key"]: _batch_result(item) for item in items if item.metadata}

    async def cancel_batch(self, batch_id: str) -> None:
        if await self.collect_batch(batch_id) is None:  # cancelling one that has ended erases its results
            with _classified(self._client):
                await self._sdk.aio.batches.cancel(name=batch_id)

    async def retirement(self, model: str) -> str | None:
        with _classified(self._client):
            await self._sdk.aio.models.get(model=model)  # a retired model is a 404
        return None

    def _parameters(self, request: Request) -> dict[str, Any]:
        profile = self._profiles[request.model]
        request = fitted(request, profile)
        return {"contents": _contents(request), "config": _config(request, profile)}


def _note(chunk: types.GenerateContentResponse, progress: Progress) -> None:
    progress.begin()
    if usage := _usage(chunk.usage_metadata):
        progress.input = Usage(input_tokens=usage.input_tokens, cache_read_tokens=usage.cache_read_tokens)
    for part in chunk.parts or []:
        if part.function_call:
            progress.written_tokens += likely_tokens(json.dumps(part.function_call.args, ensure_ascii=False))
        elif part.text and not part.thought:
            progress.written_tokens += likely_tokens(part.text)


def _config(request: Request, profile: Profile) -> types.GenerateContentConfig:
    paused = request.history[-1] if request.history else None
    token = paused.continuation if isinstance(paused, Reply) else None
    declarations = [
        types.FunctionDeclaration(
            name=tool.name, description=tool.description, parameters_json_schema=accepted_schema(tool.parameters)
        )
        for tool in request.tools
    ]
    config = types.GenerateContentConfig(
        system_instruction=system_with_schema(request) or None,  # batches are reported to ignore the schema
        max_output_tokens=request.max_tokens,
        # Thought summaries are free, and keep a long think from looking like a stall.
        thinking_config=types.ThinkingConfig(
            thinking_level=types.ThinkingLevel(profile.own_name_for(request.effort).upper()),
            include_thoughts=True,
        ),
        tools=[types.Tool(function_declarations=declarations)] if declarations else None,
        response_mime_type="application/json" if request.output_schema else None,
        response_json_schema=request.output_schema and accepted_schema(request.output_schema),
        continuation_token=base64.b64decode(token) if token else None,
        # Both would make further paid requests behind the budget's back.
        automatic_continuation=False,
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
    )
    if request.flex_seconds:
        config.service_tier = types.ServiceTier.FLEX
        # This tells the server how long it may keep the request in its queue.
        config.http_options = types.HttpOptions(headers={"X-Server-Timeout": str(math.ceil(request.flex_seconds))})
    return config


def _contents(request: Request) -> list[Any]:
    prompt = request.prompt
    contents = [types.Content(role="user", parts=_parts(prompt.context) + _parts(prompt.task, prompt.images))]
    for turn in request.history:
        if isinstance(turn, Feedback):
            parts = [_response(call, result) for call, result in turn.results]
            contents.append(types.Content(role="user", parts=parts + _parts(turn.text)))
        elif turn.stop != "paused":  # a paused turn is carried by its token
            contents.append(types.Content.model_validate_json(json.dumps({"role": "model", "parts": turn.native})))
    return contents


def _response(call: ToolCall, result: ToolResult) -> types.Part:
    """Images go inside the response: newer models refuse a turn that has anything beside one."""
    images = [types.FunctionResponsePart.from_bytes(data=it.jpeg, mime_type="image/jpeg") for it in result.images]
    response = {"error" if result.error else "output": result.text}
    return types.Part(
        function_response=types.FunctionResponse(id=call.id, name=call.name, response=response, parts=images or None)
    )


def _parts(text: str, images: Sequence[Image] = ()) -> list[types.Part]:
    parts = [types.Part(text=text)] if text else []
    for image in images:
        parts += [types.Part(text=image.caption), types.Part.from_bytes(data=image.jpeg, mime_type="image/jpeg")]
    return parts


def _reply(chunks: Sequence[types.GenerateContentResponse]) -> Reply:
    usage = _usage(next((chunk.usage_metadata for chunk in reversed(chunks) if chunk.usage_metadata), None))
    for chunk in chunks:
        if chunk.prompt_feedback and (blocked := chunk.prompt_feedback.block_reason):
            return Reply(stop="refusal", native_stop=f"prompt blocked, {blocked.name}", usage=usage)
    candidates = [chunk.candidates[0] for chunk in chunks if chunk.candidates]
    last = next((candidate for candidate in candidates if candidate.finish_reason), None)
    if not last or not last.finish_reason:
        raise unfinished()
    parts = [part for candidate in candidates if candidate.content for part in candidate.content.parts or []]
    parts = [part for part in parts if part != types.Part(text="")]  # rejected if sent back
    calls = [part.function_call for part in parts if part.function_call]
    return Reply(
        stop=STOPS.get(last.finish_reason.name, "unusable_output"),
        native_stop=last.finish_reason.name,
        usage=usage,
        text="".join(part.text for part in parts if part.text and not part.thought),
        calls=[ToolCall(id=call.id, name=call.name or "", arguments=call.args or {}) for call in calls],
        native=[part.model_dump(mode="json", exclude_none=True) for part in parts],
        continuation=base64.b64encode(last.continuation_token).decode() if last.continuation_token else None,
    )


def _usage(counts: types.GenerateContentResponseUsageMetadata | None) -> Usage | None:
    if not counts or counts.prompt_token_count is None:
        return None
    cached = counts.cached_content_token_count or 0
    thinking = counts.thoughts_token_count or 0
    return Usage(
        input_tokens=counts.prompt_token_count - cached + (counts.tool_use_prompt_token_count or 0),
        cache_read_tokens=cached,
        output_tokens=(counts.candidates_token_count or 0) + thinking,
        thinking_tokens=thinking,
        flex=counts.service_tier == types.ServiceTier.FLEX if counts.service_tier else None,
    )


def _batch_result(item: types.InlinedResponse) -> Reply | Failure:
    if item.error:
        message = item.error.message or "the batch item failed"
        return Failure(cause_of(STATUS_OF_CODE.get(item.error.code or 0, 500), message), message)
    try:
        return _reply([item.response] if item.response else [])
    except Failure as failure:
        return failure


@contextmanager
def _classified(client: Client, progress: Progress | None = None) -> Iterator[None]:
    try:
        yield
    except errors.APIError as error:
        message, details = error.message or "", json.dumps(error.details, default=str)
        cause = cause_of(error.code or 500, message)
        if cause == "rate_limit" and re.search(r"PerDay|limit: 0\b", details):
            cause = "daily_quota"
        elif cause == "rate_limit" and re.search(r"spend(ing)? cap|prepayment credits", message):
            cause = "spend_cap"
        delay = re.search(r'"retryDelay": "(\d+(?:\.\d+)?)s"', details)
        waits = [delay and float(delay[1]), advised_wait(getattr(error.response, "headers", None) or {})]
        ending: CallEnding = "failed_midway" if progress and progress.begun else "refused"
        wait = max(filter(None, waits), default=None)
        raise Failure(cause, f"{error.code} {message}", wait=wait, ending=ending) from None
    except tuple(client.foreign_errors) as error:
        raise foreign_failure(error, client) from None
    except (httpx2.HTTPError, TimeoutError) as error:
        raise transport_failure(error) from None
    except ValueError as error:
        raise unfinished(f"a damaged response: {error}") from None
