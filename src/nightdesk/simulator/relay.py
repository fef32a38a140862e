"""Authors that pass each request on to a stand-in through files, and that play such a run back."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from nightdesk.errors import InputError, explain
from nightdesk.simulator.exchange import Answer, Refused, Seen
from nightdesk.simulator.request_file import REQUEST, WrittenAnswer, read_answer, write_request
from nightdesk.text import digest

WAITING, ERROR, RECORD = "waiting", "error.txt", "record.json"
OPENED_IN, TAKEN_BY = "opened-in", "taken-by"  # the folder of a conversation's first request, and its stand-in
POLL_SECONDS = 0.1
log = logging.getLogger(__name__)


class Recorded(BaseModel):
    fingerprint: str
    answer: WrittenAnswer


def fingerprint(seen: Seen) -> str:
    """It leaves out the model and its limits, which follow the settings, and pictures' pixels, which vary by run."""
    conversation = [[said.speaker, said.kind, "" if said.kind == "picture" else said.text] for said in seen.transcript]
    return digest(seen.role, seen.system, seen.tools, conversation)


def request_folders(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted((it for it in folder.glob("*-*/") if it.name.partition("-")[0].isdecimal()), key=_number)


def _number(request: Path) -> int:
    return int(request.name.partition("-")[0])


class Relay:
    """Each request gets a numbered folder, and waits until `answer.json` appears there."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder).resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        earlier = request_folders(self.folder)
        for request in earlier:
            (request / WAITING).unlink(missing_ok=True)
        self._count = max(map(_number, earlier), default=0)
        # A client that gives up and asks again must not waste the answer that is being written.
        self._unanswered: dict[str, Path] = {}
        self._openings: dict[str, str] = {}

    async def __call__(self, seen: Seen) -> Answer:
        key = fingerprint(seen)
        if key not in self._unanswered:
            self._unanswered[key] = self._write(seen)
        request = self._unanswered[key]
        try:
            while (written := self._look(request)) is None:
                (request / WAITING).touch()
                await asyncio.sleep(POLL_SECONDS)
        finally:
            (request / WAITING).unlink(missing_ok=True)
        (request / ERROR).unlink(missing_ok=True)
        (request / RECORD).write_text(Recorded(fingerprint=key, answer=written).model_dump_json(indent=1), "utf-8")
        self._unanswered.pop(key, None)
        return written.as_answer()

    def _write(self, seen: Seen) -> Path:
        self._count += 1
        request = self.folder / f"{self._count:04}-{seen.role}"
        request.mkdir()
        write_request(seen, request)
        conversation = digest(seen.system, seen.tools, seen.prompt)
        if seen.turn == 1 or conversation not in self._openings:
            self._openings[conversation] = request.name
        (request / OPENED_IN).write_text(self._openings[conversation], "utf-8")
        return request

    def _look(self, request: Path) -> WrittenAnswer | None:
        try:
            return read_answer(request)
        except InputError as error:
            report, problem = request / ERROR, f"{error}\n"
            if not report.exists() or report.read_text("utf-8") != problem:
                report.write_text(problem, "utf-8")
            return None


@dataclass(frozen=True)
class StandIn:
    """One of several that share a relay. A conversation stays with the one that took its first request."""

    name: str = ""
    roles: Collection[str] = ()  # With none, it takes any.
    most: int | None = None  # how many conversations it takes in all


def next_request(folder: Path, stand_in: StandIn | None = None) -> Path | None:
    """The oldest request that is waiting and has no usable answer. A stand-in's own conversations come first."""
    stand_in = stand_in or StandIn()
    with FileLock(folder / "taking.lock"):
        requests = request_folders(folder)
        takers = {it.name: (it / TAKEN_BY).read_text("utf-8") for it in requests if (it / TAKEN_BY).exists()}
        of_its_roles = (it for it in requests if not stand_in.roles or it.name.partition("-")[2] in stand_in.roles)
        openings = {it: (it / OPENED_IN).read_text("utf-8") for it in of_its_roles if _needs_an_answer(it)}
        for request, opening in openings.items():
            if takers.get(opening) == stand_in.name:
                return request / REQUEST
        has_room = stand_in.most is None or list(takers.values()).count(stand_in.name) < stand_in.most
        for request, opening in openings.items():
            if has_room and opening not in takers:
                (folder / opening / TAKEN_BY).write_text(stand_in.name, "utf-8")
                return request / REQUEST
    return None


def _needs_an_answer(request: Path) -> bool:
    try:
        return (request / WAITING).exists() and read_answer(request) is None
    except InputError as error:
        log.warning("%s: %s", request, error)
        return True


class Replay:
    """A request that was made more than once gets its answers in order, and then the last one again."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self._answers: defaultdict[str, list[WrittenAnswer]] = defaultdict(list)
        for file in filter(Path.exists, (request / RECORD for request in request_folders(self.folder))):
            try:
                recorded = Recorded.model_validate_json(file.read_bytes())
            except ValidationError as error:
                raise InputError(f"{file}: {explain(error)}") from None
            self._answers[recorded.fingerprint].append(recorded.answer)
        if not self._answers:
            raise InputError(f"{self.folder} holds no recorded answers")

    def __call__(self, seen: Seen) -> Answer:
        if not (answers := self._answers.get(fingerprint(seen))):
            problem = (
                f"{self.folder} has no record of this request ({seen.role}, turn {seen.turn}): "
                "the brief, a source, a prompt or a tool's result differs from the recorded run"
            )
            log.warning(problem)
            raise Refused(400, problem)
        return (answers.pop(0) if len(answers) > 1 else answers[0]).as_answer()
