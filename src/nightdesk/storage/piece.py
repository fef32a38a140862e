"""A piece's folder: its spec, sources, rounds, delivered editions and result."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field, RootModel, computed_field, model_validator

from nightdesk.agent.messages import Image
from nightdesk.briefs.brief import Brief, comparison_of, folder_for
from nightdesk.checks.findings import Claim, Finding
from nightdesk.errors import Descent, InputError
from nightdesk.research.source import Source
from nightdesk.snapshot import Snapshot
from nightdesk.storage.materials import Materials
from nightdesk.storage.workspace import FORMAT, Stored, Workspace
from nightdesk.text import content_digest, decode, words_digest

Status = Literal["passed", "draft", "skipped", "failed"]
# interim: a cause outside the brief left it, and the next run finishes it.
# over-budget: its own budget ran out, and a higher one finishes it.
# final: the pipeline has done what it can.
DraftKind = Literal["interim", "over-budget", "final"]
OpenedBy = Literal["brief", "spec", "editor", "original"]  # the last is for a translation whose original has changed
SPEC_EDITED = "The spec has been edited. Change only what no longer fits it, which may be nothing."
DELIVERED = ("passed", "draft")
HANDOVER = "HANDOVER.md"  # tells a new site's owner what to replace or connect, and is never published
GOOD_SCORE = 4
Sources = RootModel[list[Source]]
STRAY = re.compile(r"(^|/)(\.|~\$|Thumbs\.db$|desktop\.ini$)|~$", re.IGNORECASE)  # left by file managers and editors


class Verdict(BaseModel):
    criterion: str = Field(description="its id")
    evidence: str = Field(description="what settles it, with an exact quotation in quotation marks")
    passed: bool
    fix: str = Field(description="if it failed: where, and what to change. Otherwise empty")


class Score(BaseModel):
    aspect: Literal["design", "completeness", "craft"]
    score: int = Field(description="1 to 5")
    better: str = Field(description="below 4: the few changes that would raise it most. Otherwise empty")

    @property
    def asks_for_better(self) -> bool:
        return self.score < GOOD_SCORE and bool(self.better.strip())


class Screenshot(NamedTuple):
    caption: str
    width: int
    height: int


class Round(BaseModel):
    format: int = FORMAT
    number: int
    level: str
    spec: str  # the digest of the spec it was built to
    paths: list[str]
    removed: list[str] = []  # files that the edition started from, and that went with a struck part
    missing: list[str] = []  # the titles of the parts that a long piece still lacks
    title: str = ""
    findings: list[Finding] | None = None  # None: not checked
    inherited: list[Finding] = []  # faults that the user's original had already
    screenshots: list[Screenshot] = []
    verdicts: list[Verdict] | None = None  # None: not judged. Otherwise one for every criterion
    unproven: list[str] = []  # criteria that did not pass only because their evidence was not found
    scores: list[Score] = []
    claims: list[Claim] = []
    mended: list[str] = []  # what code put right in it
    judged_at: str | None = None
    made_cheaply: bool = False  # by the cheap model, or with the least effort

    @property
    def sound(self) -> bool:
        return self.findings == []

    @property
    def failed_criteria(self) -> list[Verdict]:
        return [
            verdict for verdict in self.verdicts or [] if not verdict.passed and verdict.criterion not in self.unproven
        ]

    @property
    def passed(self) -> bool:
        return self.sound and bool(self.verdicts) and not self.failed_criteria and not self.unproven

    @property
    def merit(self) -> tuple[int, ...]:
        """Higher is better. Graver findings count first, then what is known to be right."""
        found = Counter(finding.severity for finding in self.findings or [])
        met = len(self.verdicts or []) - len(self.failed_criteria) - len(self.unproven)
        checked = self.findings is not None
        score = sum(it.score for it in self.scores)
        return -len(self.missing), -found["unusable"], checked, -found["broken"], -found["flawed"], met, score


class WrittenFile(BaseModel):
    """A file that `publish` has written as it is, by the digests of its contents."""

    original: str | None = None  # that the edition started from; None for a new file
    digests: list[str]  # that are ours
    finished: str = ""  # that the last publish left there, unless it was cut short


class Publication(BaseModel):
    date: datetime
    scheduled: bool = False  # `publish_on` has given it a date
    created: datetime | None = None  # when it was first sent; format 1 did not say
    where: str  # a path, or a post's slug until it has an address
    digests: list[str]  # of the versions there that are ours
    sent: str = ""  # of the last version that was sent in full
    edition: int | None = None  # that was last sent; format 1 did not say
    text: str = ""  # that edition's digest when it was sent
    files: dict[str, WrittenFile] = {}  # of an original or a page, by their paths from its folder


class Clearance(BaseModel):
    """Leave to publish one exact text, with its own brief. An approval from format 1 has only the edition."""

    edition: int
    digest: str | None = None
    brief: Brief | None = None


class Record(BaseModel):
    """result.json. An edition is one budget's worth of work: the first, or one after a change or a note."""

    format: int = FORMAT
    brief: Brief
    edition: int = 1
    first_round: int = 1
    opened_by: OpenedBy = "brief"  # whose change this edition answers
    note: str = ""  # what this edition should change
    based_on: int | None = None  # the edition whose text it starts from
    descents: list[Descent] = []
    attempts: int = 0
    waits_for_sources: int = 0  # runs that left it because a source was down
    status: Status | None = None  # None: under way
    draft_kind: DraftKind | None = None
    level: str | None = None
    reason: str = ""
    cost_usd: float = 0
    finished_at: datetime | None = None
    order: str = ""  # the batch that last ended it
    conditions: str = ""  # a failed brief is tried again when these change
    spec: str = ""
    title: str = ""
    best_round: int | None = None
    inherited: list[Finding] = []  # that round's
    unsupported: list[str] = []  # its claims that no source bears out
    missing_parts: list[str] = []
    has_handover: bool = False
    delivered: int | None = None  # the latest edition that has been delivered
    entry: str = ""
    delivered_brief: Brief | None = None  # the one that edition was made to, once a later edition is open
    approval: Clearance | None = None  # by a person, for any site
    automatic: Clearance | None = None  # by `auto_publish`, for its site
    to_publish: bool = False  # `auto_publish` has yet to send it
    published: dict[str, Publication] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and "approved" in fields and "approval" not in fields:
            note = fields.get("note", "")
            fields["approval"] = fields["approved"] and {"edition": fields["approved"]}
            fields["opened_by"] = "spec" if note == SPEC_EDITED else "editor" if note else "brief"
        return fields

    @computed_field  # type: ignore[prop-decorator]
    @property
    def approved(self) -> int | None:
        """The edition that a person has approved."""
        return self.approval.edition if self.approval else None

    @property
    def is_sent_back(self) -> bool:
        """An editor has turned the delivered text down, and the revision has been neither made nor given up."""
        return self.opened_by == "editor" and self.delivered != self.edition and self.status != "failed"

    @property
    def is_queued(self) -> bool:
        """Whether a run has anything left to do for it."""
        return self.status is None or self.carried_over or self.to_publish

    @property
    def carried_over(self) -> bool:
        """A run has ended it, and the next one takes it up again."""
        return self.status == "skipped" or self.draft_kind == "interim"


class Piece:
    def __init__(self, workspace: Workspace, brief_id: str, folder: str | None = None) -> None:
        self.workspace = workspace
        self.brief_id = brief_id
        self._decoded: dict[bytes, str] = {}
        self.folder = f"pieces/{folder}" if folder else self.folder_of(brief_id)

    @staticmethod
    def folder_of(brief_id: str) -> str:
        return brief_id if comparison_of(brief_id) else f"pieces/{folder_for(brief_id)}"

    def within(self, folder: str) -> "Piece":
        inner = Piece(self.workspace, self.brief_id)
        inner.folder = f"{self.folder}/{folder}"
        return inner

    def read(self, name: str) -> bytes | None:
        return self.workspace.read(f"{self.folder}/{name}")

    def write(self, name: str, content: bytes | str) -> None:
        self.workspace.write(f"{self.folder}/{name}", content)

    def remove(self, name: str) -> None:
        self.workspace.remove(f"{self.folder}/{name}")

    def locate(self, name: str) -> str:
        return self.workspace.locate(f"{self.folder}/{name}")

    def record(self) -> Record | None:
        return self.load("result.json", Record)

    def save(self, record: Record) -> None:
        self.write("result.json", record.model_dump_json(indent=1))

    def spec_text(self) -> str | None:
        content = self.read("spec.md")
        if content is None:
            return None
        if content not in self._decoded:  # The file is read before every step, and seldom changes.
            self._decoded[content] = decode(content, self.locate("spec.md"))
        return self._decoded[content]

    def spec_digest(self) -> str:
        text = self.spec_text()
        return "" if text is None else words_digest(text)

    def set_aside(self, edition: int, names: Sequence[str] = ("spec.md", "sources.json")) -> None:
        """Make way for a changed brief or source, keeping what the old edition used."""
        for name in names:
            if (content := self.read(name)) is not None:
                self.write(f"earlier/v{edition}-{name}", content)
                self.remove(name)

    def sources(self) -> list[Source]:
        return stored.root if (stored := self.load("sources.json", Sources)) else []

    def save_sources(self, sources: list[Source]) -> None:
        self.write("sources.json", Sources(sources).model_dump_json(indent=1))

    def materials(self, edition: int) -> Materials:
        return self.load(f"given/v{edition}.json", Materials) or Materials()

    def save_materials(self, edition: int, materials: Materials) -> None:
        """The files that they name must have been kept first."""
        self.write(f"given/v{edition}.json", materials.model_dump_json(indent=1, exclude_defaults=True))

    def keep(self, contents: Iterable[bytes]) -> None:
        """Store files that the piece was given, each under its digest."""
        if by_digest := {content_digest(content): content for content in contents}:
            for name in by_digest.keys() - self.workspace.names(f"{self.folder}/given/files"):
                self.write(f"given/files/{name}", by_digest[name])

    def kept(self, digests: Mapping[str, str]) -> Snapshot:
        files = {}
        for name, stored in digests.items():
            if (content := self.read(f"given/files/{stored}")) is None or content_digest(content) != stored:
                raise InputError(f"{self.locate(f'given/files/{stored}')}, the copy of {name}, is missing or damaged")
            files[name] = content
        return Snapshot(files)

    def round(self, number: int) -> Round | None:
        return self.load(f"rounds/{number:02}/round.json", Round)

    def rounds(self, first: int = 1) -> list[Round]:
        found: list[Round] = []
        while one := self.round(first + len(found)):
            found.append(one)
        return found

    def save_round(
        self, one: Round, files: Mapping[str, bytes] | None = None, shots: list[Image] | None = None
    ) -> None:
        """round.json goes last: a round without it does not exist."""
        for path, content in (files or {}).items():
            self.write(f"rounds/{one.number:02}/files/{path}", content)
        for image in shots or []:
            self.write(f"rounds/{one.number:02}/{image.caption.lower()}.jpg", image.jpeg)
            one.screenshots.append(Screenshot(image.caption, image.width, image.height))
        self.write(f"rounds/{one.number:02}/round.json", one.model_dump_json(indent=1))

    def files(self, one: Round) -> dict[str, bytes]:
        return {path: self.file(one, path) for path in one.paths}

    def file(self, one: Round, path: str) -> bytes:
        return self.read(f"rounds/{one.number:02}/files/{path}") or b""

    def screenshots(self, one: Round) -> list[Image]:
        return [
            Image(caption=caption, width=width, height=height, jpeg=jpeg)
            for caption, width, height in one.screenshots
            if (jpeg := self.read(f"rounds/{one.number:02}/{caption.lower()}.jpg"))
        ]

    def edition(self, number: int) -> Snapshot:
        """A delivered edition as it is now, with whatever its owner has changed or added."""
        names = [name for name in self.workspace.sizes(f"{self.folder}/v{number}") if not STRAY.search(name)]
        return Snapshot({name: self.read(f"v{number}/{name}") or b"" for name in names})

    def load(self, name: str, model: type[Stored]) -> Stored | None:
        return self.workspace.load(f"{self.folder}/{name}", model)


def stored_pieces(workspace: Workspace, on_damage: Callable[[InputError], None]) -> Iterator[tuple[Piece, Record]]:
    for folder in workspace.names("pieces"):
        try:
            record = Piece(workspace, folder, folder).record()
        except InputError as damage:
            on_damage(damage)
        else:
            if record:
                yield Piece(workspace, record.brief.brief_id, folder), record
