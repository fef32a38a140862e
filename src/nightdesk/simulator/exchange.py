"""A request as the simulator understands it, and its answer, in neither wire format."""

import base64
import hashlib
import io
import json
import math
import re
from dataclasses import dataclass, field
from typing import Any, Literal

from PIL import Image

Json = dict[str, Any]
CACHE_SECONDS, HOUR_CACHE_SECONDS = 300, 3600


class Refused(Exception):
    """An HTTP error to answer with. `kind` names a fault that has a special body, and `reason` is not sent."""

    def __init__(self, status: int, message: str, kind: str = "", wait: float | None = None, reason: str = "") -> None:
        super().__init__(message)
        self.status, self.message, self.kind, self.wait = status, message, kind, wait
        self.reason = reason or message


@dataclass
class Segment:
    """A block of the input. Caches match whole segments from the start."""

    text: str
    tokens: int | None = None  # if not counted from the text: an image, or replayed thinking
    cache_seconds: int | None = None  # if it is marked for caching


@dataclass(frozen=True)
class Said:
    """One thing in the conversation. A picture's text is its base64, and a call's is its name and arguments."""

    speaker: Literal["user", "model"]
    kind: Literal["text", "picture", "call", "result", "error"]
    text: str


@dataclass(frozen=True)
class ToolSeen:
    name: str
    description: str
    schema: Json


@dataclass(frozen=True)
class Cloud:
    """Whose cloud a request came through, if not straight to the model's maker."""

    name: Literal["bedrock", "vertex"]
    regional: bool  # Staying in one region or geography costs a tenth more.


@dataclass
class Seen:
    provider: str
    model: str
    body: Json
    max_tokens: int
    thinking: str  # none, least or deep
    effort: str = "medium"
    thinking_budget: int | None = None
    inference_geo: str | None = None
    cloud: Cloud | None = None
    service_tier: str | None = "standard"  # With None, Gemini's reply names no tier.
    system: str = ""
    prompt: str = ""  # the text of the first user turn
    tool_definitions: list[ToolSeen] = field(default_factory=list)
    schema: Json | None = None
    segments: list[Segment] = field(default_factory=list)
    transcript: list[Said] = field(default_factory=list)
    images: int = 0
    calls: list[tuple[str, Json]] = field(default_factory=list)  # every tool call so far
    feedback: list[str] = field(default_factory=list)  # every later user text and tool result
    turn: int = 1
    resumed: bool = False  # it continues a paused turn

    @property
    def tools(self) -> list[str]:
        return [tool.name for tool in self.tool_definitions]

    @property
    def role(self) -> str:
        fields = (self.schema or {}).get("properties", {})
        # Roles that share their sources have the same tools and schema, so the prompt names each.
        if "remark" in fields and (named := re.search(r'<role name="(\w+)">', self.prompt)):
            return named[1]
        if "outline" in fields or "scenarios" in fields:
            return "planner"
        if "preferred" in fields:
            return "judge"
        return "evaluator" if "verdicts" in fields else "builder" if "write_file" in self.tools else "plain"

    def signature(self, thinking_tokens: int) -> str:
        """Ties thinking to the model and to everything before it, as the strictest real models do."""
        before = json.dumps([self.model, thinking_tokens, [segment.text for segment in self.segments]])
        return f"{thinking_tokens}.{hashlib.sha256(before.encode()).hexdigest()[:32]}"

    def replay_thinking(self, signature: str) -> bool:
        """Count a signed thought as input, if the signature is the one that was given out at this point."""
        count = signature.partition(".")[0]
        if not count.isdigit() or signature != self.signature(int(count)):
            return False
        self.segments.append(Segment(signature, int(count)))
        return True


@dataclass
class Answer:
    text: str = ""
    calls: list[tuple[str, Json]] = field(default_factory=list)
    thinking_tokens: int | None = None  # None: what the request's thinking setting usually gives
    stop: str | None = None  # a wire format's own stop reason; None: the usual one
    refusal_category: str | None = None  # Claude's reason, if the stop is a refusal


@dataclass
class Counted:
    input: int = 0  # uncached
    cache_read: int = 0
    cache_write: int = 0
    hour_cache_write: int = 0  # the part of cache_write that is kept for an hour
    thinking: int = 0
    visible: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def output(self) -> int:
        return self.thinking + self.visible


def count_tokens(text: str) -> int:
    """Roughly a real tokenizer's count: 3.6 ASCII characters to a token, and a token for any other character."""
    ascii_characters = len(text.encode("ascii", "ignore"))
    return math.ceil(ascii_characters / 3.6) + len(text) - ascii_characters


def open_picture(encoded: str) -> Image.Image:
    """Takes base64 in either alphabet, as Claude's SDK uses one and Gemini's the other."""
    try:
        return Image.open(io.BytesIO(base64.urlsafe_b64decode(encoded)), formats=["JPEG", "PNG", "GIF", "WEBP"])
    except (OSError, ValueError):
        raise Refused(400, "The image could not be processed.") from None


def require(condition: object, message: str) -> None:
    if not condition:
        raise Refused(400, message)


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def seconds_text(seconds: float) -> str:
    """Rounded up to a millisecond, so that a client that waits as advised is never early."""
    return f"{math.ceil(seconds * 1000) / 1000:.3f}".rstrip("0").rstrip(".")
