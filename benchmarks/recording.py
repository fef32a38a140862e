"""A recording: one brief, its sources, and the replies with which a model took it through Nightdesk."""

import hashlib
from collections.abc import Mapping
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from nightdesk.simulator.request_file import WrittenAnswer, WrittenCall

FOLDER = Path(__file__).resolve().parent / "recordings"
Role = Literal["planner", "builder", "evaluator"]


class Step(BaseModel):
    """One conversation, with a reply for each of its turns."""

    role: Role
    replies: list[WrittenAnswer]
    # Before an evaluator's step, these turn what the builder saved into what was judged. Nightdesk's code made them.
    mends: list[WrittenCall] = []

    @property
    def calls(self) -> list[WrittenCall]:
        return [call for reply in self.replies for call in reply.calls]


class Recording(BaseModel):
    written_by: str = "a model"
    brief: dict[str, Any]
    sources: dict[str, str] = {}
    steps: list[Step]
    accepted: dict[str, str]  # the SHA-256 of each file that passed

    @property
    def id(self) -> str:
        return self.brief["id"]

    @property
    def kind(self) -> str:
        return self.brief.get("kind", "article")


def load(folder: Path) -> list[Recording]:
    return [Recording.model_validate_json(file.read_bytes()) for file in sorted(folder.glob("*.json"))]


def topic_in(text: str, topics: list[str]) -> str | None:
    """The topic that a request names first. Where one topic begins with another, the longer wins."""
    return min((it for it in topics if it in text), key=lambda it: (text.index(it), -len(it)), default=None)


def files_in(folder: Path) -> dict[str, str]:
    files = (file for file in sorted(folder.rglob("*")) if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes().decode() for file in files}


def digests(files: Mapping[str, str]) -> dict[str, str]:
    return {path: hashlib.sha256(text.encode()).hexdigest() for path, text in files.items()}


def apply(call: WrittenCall, files: dict[str, str]) -> bool:
    """Carry out a call that writes or edits a file, and say whether it did. An edit must match exactly, and once."""
    given = call.arguments
    path = given.get("path", "")
    if call.name == "write_file":
        files[path] = files.get(path, "") + given["content"] if given.get("append") else given["content"]
        return True
    if call.name == "edit_file" and given["old"] and files.get(path, "").count(given["old"]) == 1:
        files[path] = files[path].replace(given["old"], given["new"])
        return True
    return False


def calls_between(before: Mapping[str, str], after: Mapping[str, str]) -> list[WrittenCall]:
    """Calls that turn one set of files into the other, editing only the lines that differ."""
    calls = []
    for path, text in after.items():
        if not before.get(path):
            calls.append(WrittenCall(name="write_file", arguments={"path": path, "content": text}))
            continue
        lines, wanted = before[path].splitlines(keepends=True), text.splitlines(keepends=True)
        # Going from the end keeps the numbers of the earlier lines valid.
        for change, start, end, new_start, new_end in reversed(SequenceMatcher(None, lines, wanted).get_opcodes()):
            if change != "equal":
                calls.append(_edit(path, lines, slice(start, end), "".join(wanted[new_start:new_end])))
                lines[start:end] = wanted[new_start:new_end]
    return calls


def _edit(path: str, lines: list[str], place: slice, new: str) -> WrittenCall:
    """It takes in lines on either side until `old` can be found in only one place."""
    text, margin = "".join(lines), 0
    while True:
        above = "".join(lines[max(place.start - margin, 0) : place.start])
        below = "".join(lines[place.stop : place.stop + margin])
        old = above + "".join(lines[place]) + below
        if old and text.find(old) == text.rfind(old):
            return WrittenCall(name="edit_file", arguments={"path": path, "old": old, "new": above + new + below})
        margin += 1
