"""A request written out for a stand-in to read, and the stand-in's answer read back."""

import json
import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError

from nightdesk.errors import InputError, explain
from nightdesk.simulator.exchange import Answer, Json, Seen, open_picture

REQUEST, NEWS, ANSWER = "request.md", "news.md", "answer.json"
HEADINGS = {"call": "You called a tool", "result": "The tool's result", "error": "The tool's error"}
HOW_TO_ANSWER = """\
Reply as the model would, by writing `answer.json` in this folder. It has any of these:

- `text`: the reply. If there is an output schema, give the JSON object itself here.
- `calls`: tool calls, in order, each with a `name` and its `arguments`.
- `thinking_tokens`: how much thinking to bill. Without it, the usual amount is billed.

`{"$file": "name"}` in place of any string stands for the text of that file in this folder, so a long text needs no
escaping. Write such files first, and `answer.json` last. For example:

    {"calls": [{"name": "write_file", "arguments": {"path": "article.md", "content": {"$file": "draft.md"}}}]}

If the answer can't be read, `error.txt` appears and says why, and you can write it again. A tool's result comes in a
new request, which repeats the conversation. `news.md` beside it has only what came after your last reply."""


class WrittenCall(BaseModel):
    model_config = ConfigDict(extra="forbid")
    name: str
    arguments: Json = {}


class WrittenAnswer(BaseModel):
    model_config = ConfigDict(extra="forbid")
    text: str | Json = ""
    calls: list[WrittenCall] = []
    thinking_tokens: NonNegativeInt | None = None

    def as_answer(self) -> Answer:
        text = self.text if isinstance(self.text, str) else json.dumps(self.text, ensure_ascii=False)
        return Answer(text, [(call.name, call.arguments) for call in self.calls], self.thinking_tokens)


def write_request(seen: Seen, folder: Path) -> None:
    thinking = "It does not think" if seen.thinking == "none" else f"It thinks with {seen.effort} effort"
    parts = [
        f"# A request to {seen.model}",
        f"{thinking}, and its reply is cut off at {seen.max_tokens} tokens, thinking included.",
    ]
    if seen.system:
        parts += ["## System text", _fenced(seen.system)]
    for tool in seen.tool_definitions:
        parts += [f"## Tool: {tool.name}", _fenced(tool.description), _fenced_json(tool.schema)]
    if seen.schema:
        parts += ["## Output schema", _fenced_json(seen.schema)]
    parts.append("## Conversation")
    pictures, seen_before = 0, 0
    for said in seen.transcript:
        parts.append("### " + HEADINGS.get(said.kind, "You" if said.speaker == "model" else "User"))
        if said.kind == "picture":
            pictures += 1
            open_picture(said.text).convert("RGBA").save(folder / f"picture-{pictures}.png")
            parts.append(f"![Picture {pictures}](picture-{pictures}.png)")
        else:
            parts.append(_fenced(said.text))
        if said.speaker == "model":
            seen_before = len(parts)
    if seen_before:
        (folder / NEWS).write_text("\n\n".join(parts[seen_before:]) + "\n", encoding="utf-8")
    parts += ["## How to answer", HOW_TO_ANSWER]
    (folder / REQUEST).write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def read_answer(folder: Path) -> WrittenAnswer | None:
    """None if there is no answer yet. One that can't be used is an InputError."""

    def with_file(value: Json) -> Any:
        if value.keys() != {"$file"}:
            return value
        path = (folder / str(value["$file"])).resolve()
        if not path.is_relative_to(folder.resolve()):
            raise ValueError(f"{value['$file']} is outside the request's folder")
        return path.read_text("utf-8")

    if not (folder / ANSWER).exists():
        return None
    try:
        return WrittenAnswer.model_validate(json.loads((folder / ANSWER).read_bytes(), object_hook=with_file))
    except (OSError, ValueError) as error:
        raise InputError(f"{ANSWER}: {explain(error) if isinstance(error, ValidationError) else error}") from None


def _fenced(text: str, language: str = "") -> str:
    """The fence is longer than any in the text, so that the text can't close it."""
    fence = "`" * (1 + max(map(len, re.findall("``+", text)), default=2))
    return f"{fence}{language}\n{text}\n{fence}"


def _fenced_json(value: Json) -> str:
    return _fenced(json.dumps(value, ensure_ascii=False, indent=1), "json")
