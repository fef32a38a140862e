"""The agent loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from nightdesk.agent.messages import Feedback, Prompt, Reply, ReplySize, ToolCall, ToolResult, ToolSpec, Turn
from nightdesk.agent.tools import Tool
from nightdesk.errors import Failure, explain

Output = TypeVar("Output")
MAX_CUT_OFFS = 3
CUT_OFF = (
    "Your last reply hit the output limit. It was discarded and none of its tool calls ran. "
    "Think less, and write anything long in several smaller calls."
)


@dataclass(frozen=True)
class Conversation(Generic[Output]):
    """One step's work for a model."""

    prompt: Prompt
    accept: Callable[[str], Output]  # turns the final text into the output; ValueError tells the model why not
    size: ReplySize
    tools: Sequence[Tool] = ()
    output: type[BaseModel] | None = None
    reading_turns: int = 0  # the extra turns that it may need to read long sources
    declared_tools: Sequence[ToolSpec] = ()  # what the request lists, if that is more than the model may use


class Model(Protocol):
    async def ask(self, turn: int, history: Sequence[Turn], cut_at: int) -> Reply:
        """The next reply. `cut_at` is the most tokens at which an earlier one was cut off, or 0."""

    def forget(self, turns: range) -> None:
        """Do not hand these turns' replies to a later try."""


class Tools(Protocol):
    async def use(self, turn: int, index: int, call: ToolCall) -> ToolResult: ...


async def converse(
    conversation: Conversation[Output], model: Model, tools: Tools, history: list[Turn], max_turns: int
) -> Output:
    """Run turns until there is an acceptable output. `history` is the caller's, so it survives a failure."""
    cut_offs: list[int] = []
    rejected_turn = 0
    for turn in range(1, max_turns + 1):
        reply = await model.ask(turn, history, max(cut_offs, default=0))
        if history and isinstance(paused := history[-1], Reply):
            history.pop()
            reply = reply.continuing(paused)

        if reply.stop == "cut_off":
            # Never replayed: its thinking may be unsigned, and half a tool call can look whole.
            cut_offs.append(reply.usage.output_tokens if reply.usage else conversation.size.most)
            if len(cut_offs) == MAX_CUT_OFFS:
                raise Failure("cut_off", f"{MAX_CUT_OFFS} replies hit the output limit")
            history.append(Feedback(text=CUT_OFF))
            continue
        if reply.native:  # Providers reject an empty model turn.
            history.append(reply)
        if reply.stop == "paused":
            continue

        if reply.calls:
            results = [(call, await tools.use(turn, index, call)) for index, call in enumerate(reply.calls)]
            history.append(Feedback(results))
            if not all(result.final for _, result in results):
                continue

        try:
            return conversation.accept(reply.text)
        except ValueError as error:
            problem = explain(error) if isinstance(error, ValidationError) else str(error)
            if rejected_turn:
                model.forget(range(rejected_turn, turn + 1))
                raise Failure("unusable_output", problem) from None
            rejected_turn = turn
            history.append(Feedback(text=f"That can't be accepted: {problem}"))
    raise Failure("turn_limit", f"no result after {max_turns} turns")
