"""The simulated model as each contender meets it. A reply is chosen by brief, role and order, never by a prompt's text.

A peer has no machine checks, and pays for nothing that ours caused. It is given each draft as the evaluator next saw
it, so a fault that only our checks found is one that the peer never made. It also skips a second plan, a verdict that
was asked for again, the passages that support claims, and the turns spent on reading or on an edit that missed.
"""

import json
import re
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from recording import Recording, Step, apply, topic_in

from nightdesk.simulator.exchange import Answer, Refused, Seen
from nightdesk.simulator.request_file import WrittenAnswer, WrittenCall
from nightdesk.text import unfenced

# A fix follows a failed verdict. What follows a failed machine check, a fix or a second plan, is counted apart.
WORKS = ("plan", "draft", "after_checks", "fix", "evaluate")
ONLY_FOR_CHECKS = ("language", "length", "required_phrases", "support")
ADK_OUTPUT_TOOLS = ("structured_output", "set_model_response")


@dataclass(frozen=True)
class Turn:
    brief: str
    kind: str
    role: str
    work: str  # one of WORKS
    opens_step: bool
    reply: WrittenAnswer


@dataclass(frozen=True)
class Played:
    turn: Turn
    asked_at: float


class Playback:
    def __init__(self, recordings: list[Recording], for_peer: bool) -> None:
        self.played: list[Played] = []  # in the order of the simulator's charges
        self._problems: list[str] = []
        self._role_of: Callable[[Seen], str] = _peer_role if for_peer else lambda seen: seen.role
        self._briefs = {recording.brief["topic"]: recording.id for recording in recordings}
        self._left: dict[tuple[str, str], deque[Turn]] = defaultdict(deque)
        for recording in recordings:
            for turn in _turns(recording, peer_steps(recording) if for_peer else recording.steps):
                self._left[turn.brief, turn.role].append(turn)

    def __call__(self, seen: Seen) -> Answer:
        topic = topic_in(f"{seen.system}\n{seen.prompt}", list(self._briefs))
        brief, role = self._briefs.get(topic, "an unknown brief"), self._role_of(seen)
        left = self._left[brief, role]
        if not left or left[0].opens_step != (seen.turn == 1):
            self._problems.append(
                f"{brief}: turn {seen.turn} of the {role} was asked for, and is not the next recorded"
            )
            raise Refused(400, self._problems[-1])
        turn = left.popleft()
        self.played.append(Played(turn, time.monotonic()))
        output_tool = next((name for name in ADK_OUTPUT_TOOLS if name in seen.tools), None)
        if output_tool and not turn.reply.calls:
            return Answer(calls=[(output_tool, turn.reply.text)])
        return turn.reply.as_answer()

    def departures(self) -> list[str]:
        """Each way in which the finished run differed from the recorded one."""
        unused = [
            f"{brief}: {len(it)} of the {role}'s replies went unused" for (brief, role), it in self._left.items() if it
        ]
        return self._problems + unused


def _peer_role(seen: Seen) -> str:
    return re.search(r"You are the (\w+)", seen.system)[1]


def _turns(recording: Recording, steps: list[Step]) -> list[Turn]:
    turns = []
    for at, step in enumerate(steps):
        work = _work(step.role, [earlier.role for earlier in steps[:at]])
        for number, reply in enumerate(step.replies):
            turns.append(Turn(recording.id, recording.kind, step.role, work, number == 0, reply))
    return turns


def _work(role: str, earlier: list[str]) -> str:
    if role == "evaluator":
        return "evaluate"
    if role not in earlier:
        return "plan" if role == "planner" else "draft"
    return "fix" if earlier[-1] == "evaluator" else "after_checks"


def peer_steps(recording: Recording) -> list[Step]:
    """One plan, and then one build and one evaluation for each draft that the recorded evaluator saw."""
    plan: dict[str, Any] = {}
    files: dict[str, str] = {}
    rounds, saved = [], []
    for step in recording.steps:
        if step.role == "planner":
            plan |= _object_in(step.replies[-1])
        saved += [call for call in (*step.calls, *step.mends) if apply(call, files)]
        if step.role == "evaluator":
            probes = [[call for call in reply.calls if call.name == "use_page"] for reply in step.replies]
            looks = [WrittenAnswer(calls=calls) for calls in probes if calls]
            rounds.append(Step(role="builder", replies=[_one_save(saved, files)]))
            rounds.append(Step(role="evaluator", replies=[*looks, WrittenAnswer(text=_object_in(step.replies[-1]))]))
            saved = []
    return [Step(role="planner", replies=[WrittenAnswer(text=plan)]), *rounds]


def _object_in(reply: WrittenAnswer) -> dict[str, Any]:
    fields = json.loads(unfenced(reply.as_answer().text))
    return {name: value for name, value in fields.items() if name not in ONLY_FOR_CHECKS}


def _one_save(calls: list[WrittenCall], files: dict[str, str]) -> WrittenAnswer:
    """A file that was written whole is written once, with the later edits to it already made."""
    written = {call.arguments["path"] for call in calls if call.name == "write_file"}
    edits = [call.arguments for call in calls if call.arguments["path"] not in written]
    changes = {
        "files": [{"path": path, "content": files[path]} for path in sorted(written)],
        "edits": [{name: edit[name] for name in ("path", "old", "new")} for edit in edits],
    }
    return WrittenAnswer(calls=[WrittenCall(name="save", arguments={name: it for name, it in changes.items() if it})])
