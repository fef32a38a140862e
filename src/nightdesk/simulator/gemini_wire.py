"""The Gemini API's generateContent, as strictly as the real one."""

import base64
import json
from typing import Any

from pydantic.alias_generators import to_camel

from nightdesk.simulator.exchange import (
    Answer,
    Counted,
    Json,
    Refused,
    Said,
    Seen,
    Segment,
    ToolSeen,
    compact,
    open_picture,
    require,
    seconds_text,
)
from nightdesk.simulator.gemini_schema import check_schema
from nightdesk.simulator.meter import MODELS
from nightdesk.simulator.pacing import Chunk, Pace, Progress

PARAMETERS = {
    *("contents", "systemInstruction", "tools", "toolConfig"),
    *("generationConfig", "continuationToken", "serviceTier", "model"),
}
STOPS = {"cut_off": "MAX_TOKENS", "refusal": "SAFETY", "malformed": "MALFORMED_FUNCTION_CALL", "pause": "CONTINUATION"}
STATUSES = {
    400: "INVALID_ARGUMENT",
    402: "RESOURCE_EXHAUSTED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}
QUOTA_IDS = {
    "minute_quota": "GenerateRequestsPerMinutePerProjectPerModel-FreeTier",
    "daily_quota": "GenerateRequestsPerDayPerProjectPerModel-FreeTier",
}
SUMMARY = {"text": "Working it out.", "thought": True}
IMAGE_TOKENS = 1120
CONTINUATION = base64.b64encode(b"go on").decode()


def _camel(fields: Json) -> Json:
    """The API takes either spelling of a field's name, and the SDK sends both."""
    return {to_camel(name): value for name, value in fields.items()}


def _require_only(body: Json, parameters: set[str]) -> None:
    require(
        body.keys() <= parameters, f"Invalid JSON payload received. Unknown name {sorted(body.keys() - parameters)}"
    )
    require(body.get("contents"), "contents is not specified.")


def read_for_count(body: Json, model: str) -> Seen:
    """Only contents can be counted, so signatures can't be verified, and the turns may come in any order."""
    _require_only(body, {"contents"})
    seen = Seen("gemini", model, body, MODELS[model].max_output, "none")
    for content in body["contents"]:
        parts = list(map(_camel, content.get("parts", [])))
        require(parts, "contents.parts must not be empty.")
        if content.get("role") != "model":
            for part in parts:
                _content(seen, part)
            continue
        if (thinking_tokens := _signature(parts).partition(".")[0]).isdigit():
            seen.segments.append(Segment("", int(thinking_tokens)))
        _model_parts(seen, parts)
    return seen


def read(body: Json, model: str) -> Seen:
    _require_only(body, PARAMETERS)
    config = body.get("generationConfig", {})
    thinking = _camel(config.get("thinkingConfig", {}))
    level = thinking.get("thinkingLevel", MODELS[model].default_effort).lower()
    require(level in MODELS[model].thinking, f"Thinking level {level} is not supported for this model.")
    require(not {"thinkingLevel", "thinkingBudget"} <= thinking.keys(), "Set only one of thinking budget and level.")
    max_tokens = config.get("maxOutputTokens", MODELS[model].max_output)
    require(0 < max_tokens <= MODELS[model].max_output, "maxOutputTokens is out of range")
    depth = {"minimal": "none", "low": "least"}.get(level, "deep")
    seen = Seen("gemini", model, body, max_tokens, depth, level, service_tier=body.get("serviceTier", "standard"))
    require(seen.service_tier in ("standard", "flex"), "Invalid value at 'service_tier'.")
    seen.system = "\n".join(_content(seen, part) for part in body.get("systemInstruction", {}).get("parts", []))
    for declaration in (it for tool in body.get("tools", []) for it in tool["functionDeclarations"]):
        fields = _camel(declaration)
        parameters = fields.get("parametersJsonSchema") or fields.get("parameters") or {}
        check_schema(parameters, f"the tool {fields['name']}")
        seen.tool_definitions.append(ToolSeen(fields["name"], fields.get("description", ""), parameters))
        seen.segments.append(Segment(compact(declaration)))
    if schema := config.get("responseJsonSchema") or config.get("responseSchema"):
        require(config.get("responseMimeType") == "application/json", "A response schema needs the JSON MIME type.")
        check_schema(schema, "the response")
        seen.schema = schema
        seen.segments.append(Segment(compact(schema)))

    unanswered: list[str] = []
    for content in body["contents"]:
        parts = list(map(_camel, content.get("parts", [])))
        require(parts, "contents.parts must not be empty.")
        answered = [part["functionResponse"]["name"] for part in parts if "functionResponse" in part]
        require(answered == unanswered, "The function response parts must match the function call parts before them.")
        require(len(answered) in (0, len(parts)), "A turn with function responses may hold nothing else.")
        if content["role"] == "model":
            unanswered = _model_turn(seen, parts)
            continue
        unanswered, texts = [], [_content(seen, part) for part in parts]
        seen.transcript += [said for part, text in zip(parts, texts, strict=True) for said in _said(part, text)]
        if seen.prompt:
            seen.feedback += texts
        seen.prompt = seen.prompt or "\n\n".join(texts)
    require(body["contents"][-1]["role"] == "user", "Requests must end with a user turn.")
    seen.resumed = "continuationToken" in body
    require(body.get("continuationToken", CONTINUATION) == CONTINUATION, "Invalid continuation token.")
    return seen


def _content(seen: Seen, part: Json) -> str:
    for inner in part.get("functionResponse", {}).get("parts", []):
        _content(seen, _camel(inner))
    if image := part.get("inlineData"):
        open_picture(image["data"])
        seen.segments.append(Segment(image["data"], IMAGE_TOKENS))
        seen.images += 1
        return ""
    response = part.get("functionResponse", {}).get("response")
    text: str = part.get("text", "") if response is None else " ".join(map(str, response.values())) or "{}"
    require(text, "A part must have data.")
    seen.segments.append(Segment(text))
    return text


def _said(part: Json, text: str) -> list[Said]:
    if image := part.get("inlineData"):
        return [Said("user", "picture", image["data"])]
    if result := part.get("functionResponse"):
        pictures = [said for inner in result.get("parts", []) for said in _said(_camel(inner), "")]
        return [Said("user", "error" if "error" in result["response"] else "result", text), *pictures]
    return [Said("user", "text", text)]


def _signature(parts: list[Json]) -> str:
    first_call = next((part for part in parts if "functionCall" in part), {})
    return base64.urlsafe_b64decode(first_call.get("thoughtSignature", "")).decode(errors="replace")


def _model_turn(seen: Seen, parts: list[Json]) -> list[str]:
    seen.turn += 1
    called = [part["functionCall"]["name"] for part in parts if "functionCall" in part]
    if called:
        require(_signature(parts), "Function call is missing a thought_signature in functionCall parts.")
        require(seen.replay_thinking(_signature(parts)), "Corrupted thought signature.")
    _model_parts(seen, parts)
    return called


def _model_parts(seen: Seen, parts: list[Json]) -> None:
    """The texts are joined, so that the count does not depend on the pieces in which they were streamed."""
    texts = [part.get("text", "") for part in parts if "functionCall" not in part and not part.get("thought")]
    require(all(texts), "A part must have data.")
    if texts:
        seen.segments.append(Segment("".join(texts)))
        seen.transcript.append(Said("model", "text", "".join(texts)))
    for call in (part["functionCall"] for part in parts if "functionCall" in part):
        seen.calls.append((call["name"], call.get("args", {})))
        seen.segments.append(Segment(compact(seen.calls[-1])))
        seen.transcript.append(Said("model", "call", f"{call['name']} {compact(call.get('args', {}))}"))


def _wants_summaries(seen: Seen) -> bool:
    return bool(_camel(seen.body.get("generationConfig", {}).get("thinkingConfig", {})).get("includeThoughts"))


def _call_parts(seen: Seen, answer: Answer, tokens: Counted) -> list[Json]:
    calls: list[Json] = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in answer.calls]
    for first in calls[:1]:
        first["thoughtSignature"] = base64.b64encode(seen.signature(tokens.thinking).encode()).decode()
    return calls


def whole(seen: Seen, answer: Answer, tokens: Counted) -> Json:
    parts: list[Json] = [SUMMARY] if tokens.thinking and _wants_summaries(seen) else []
    if answer.text:
        parts.append({"text": answer.text})
    return _closing(seen, answer, tokens, parts + _call_parts(seen, answer, tokens))


def _closing(seen: Seen, answer: Answer, tokens: Counted, parts: list[Json]) -> Json:
    usage = {
        "promptTokenCount": tokens.prompt,
        "cachedContentTokenCount": tokens.cache_read,
        "candidatesTokenCount": tokens.visible,
        "thoughtsTokenCount": tokens.thinking,
        "totalTokenCount": tokens.prompt + tokens.output,
        "serviceTier": None if seen.cloud else seen.service_tier,
    }
    about: Json = {"usageMetadata": {name: count for name, count in usage.items() if count}, "modelVersion": seen.model}
    if answer.stop == "blocked":
        return about | {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
    candidate: dict[str, Any] = {"content": {"role": "model", "parts": parts} if parts else {}}
    candidate["finishReason"] = STOPS.get(answer.stop or "", answer.stop) or "STOP"
    if answer.stop == "pause":
        candidate["continuationToken"] = CONTINUATION
    return about | {"candidates": [candidate]}


def opening(seen: Seen, tokens: Counted) -> list[str]:
    """Gemini sends nothing until it has something to say."""
    return []


def stream(seen: Seen, answer: Answer, tokens: Counted, pace: Pace) -> list[Chunk]:
    """Summaries of the thinking if they are wanted, text as it is written, and each tool call once it is whole."""
    points = pace.summary_points(tokens.thinking) if _wants_summaries(seen) else []
    parts = [{"text": piece} for piece in pace.pieces(answer.text)] + _call_parts(seen, answer, tokens)
    written = [part.get("text") or compact(part["functionCall"]) for part in parts]
    progress = Progress(tokens, sum(map(len, written)))
    return [
        *(Chunk(point, _part_event(SUMMARY)) for point in points),
        *(Chunk(progress.write(text), _part_event(part)) for part, text in zip(parts[:-1], written, strict=False)),
        Chunk(tokens.output, event(_closing(seen, answer, tokens, parts[-1:]))),
    ]


def _part_event(part: Json) -> str:
    return event({"candidates": [{"content": {"role": "model", "parts": [part]}}]})


def event(data: Json) -> str:
    return f"data: {json.dumps(data)}\r\n\r\n"


def heartbeat(seen: Seen) -> str:
    return _part_event(SUMMARY if _wants_summaries(seen) else {"text": ""})


def error(refused: Refused) -> tuple[int, Json, dict[str, str]]:
    status, message, details = refused.status, refused.message, []
    if refused.kind == "bad_key":
        status, message = 400, f"API key not valid. {message}"
    if refused.kind == "context_overflow":
        message = "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."
    if refused.kind in QUOTA_IDS:
        violation = {"quotaId": QUOTA_IDS[refused.kind]}
        details.append({"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [violation]})
    if refused.wait:
        delay = f"{seconds_text(refused.wait)}s"
        details.append({"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay})
    body = {"code": status, "message": message, "status": STATUSES.get(status, "INTERNAL"), "details": details}
    return status, {"error": body}, {}
