"""A conversation, in no provider's format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from nightdesk.choices import Effort

Stop = Literal["finished", "paused", "cut_off", "unusable_output", "refusal", "context_overflow", "bad_request"]


class Image(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
    caption: str
    jpeg: bytes
    width: int
    height: int


@dataclass(frozen=True)
class Prompt:
    """Ordered from the most stable part to the least, which is what a provider's cache needs."""

    system: str  # the same for every brief
    context: str  # the same for every round of one brief
    task: str = ""
    images: Sequence[Image] = ()
    likely_turns: int = 1  # What the last turn adds is not worth writing to a cache.


class Usage(BaseModel):
    """Disjoint counts, apart from `thinking_tokens`, which is a part of the output."""

    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    thinking_tokens: int = 0
    regional: bool = Field(default=False, exclude=True)  # served in one region only, which costs more
    flex: bool | None = Field(default=None, exclude=True)  # This is None if the reply did not name its tier.

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens


class ToolCall(BaseModel):
    id: str | None
    name: str
    arguments: dict[str, Any] | None  # None: not a JSON object


class Reply(BaseModel):
    stop: Stop
    native_stop: str
    usage: Usage | None  # None: it never arrived
    text: str = ""
    calls: list[ToolCall] = []
    native: list[dict[str, Any]] = []  # the provider's own blocks, replayed whole with their signatures
    continuation: str | None = None
    billed: bool = True  # some refusals report their usage and are free all the same
    context_tokens: int | None = None  # at most this many, hidden thinking included, once the reply is sent back

    def continuing(self, paused: "Reply") -> "Reply":
        """One turn from its two halves."""
        joined = {name: getattr(paused, name) + getattr(self, name) for name in ("text", "calls", "native")}
        return self.model_copy(update=joined)


class ToolResult(BaseModel):
    """What a tool may return instead of plain text."""

    text: str
    images: list[Image] = []
    error: bool = False
    final: bool = False  # the step needs no further turn


@dataclass(frozen=True)
class Feedback:
    """Our side's turn: a result for every call, or a correction."""

    results: Sequence[tuple[ToolCall, ToolResult]] = ()
    text: str = ""


Turn = Reply | Feedback


@dataclass(frozen=True)
class ReplySize:
    """How many tokens a reply may take, thinking aside."""

    least: int
    likely: int
    most: int


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Request:
    model: str
    effort: Effort
    prompt: Prompt
    max_tokens: int
    history: Sequence[Turn] = ()
    tools: Sequence[ToolSpec] = ()
    output_schema: dict[str, Any] | None = None
    flex_seconds: float | None = None  # If this is set, the flex tier is asked for, and may take so long in all.
