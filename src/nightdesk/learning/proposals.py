"""Proposed lines for a style guide, and the workspace's record of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from pydantic import BaseModel, ValidationError

from nightdesk.errors import InputError, explain
from nightdesk.learning.evidence import Evidence
from nightdesk.storage.store import Store
from nightdesk.storage.workspace import FORMAT, Workspace

FILE = "learning.json"
LEASE = "nightdesk learn"
State = Literal["open", "accepted", "declined"]


class Proposal(BaseModel):
    number: int  # It is never given to another, so a script's `--accept 3` means what it was shown.
    guide: str
    line: str  # empty if it only bans phrases
    banned_phrases: list[str]
    evidence: list[Evidence]
    state: State = "open"


class Proposals(BaseModel):
    """learning.json."""

    format: int = FORMAT
    proposals: list[Proposal] = []
    studied: dict[str, list[str]] = {}  # the ids of the evidence that the model was last shown, by guide

    @classmethod
    def read(cls, workspace: Workspace) -> "Proposals":
        try:
            return cls.model_validate_json(workspace.read(FILE) or "{}")
        except ValidationError as error:
            raise InputError(f"{workspace.locate(FILE)} is damaged: {explain(error)}") from None

    def save(self, workspace: Workspace) -> None:
        workspace.write(FILE, self.model_dump_json(indent=1, exclude_none=True))

    @property
    def open(self) -> list[Proposal]:
        return [proposal for proposal in self.proposals if proposal.state == "open"]

    @property
    def next_number(self) -> int:
        return max((proposal.number for proposal in self.proposals), default=0) + 1

    def of(self, guide: str) -> list[Proposal]:
        return [proposal for proposal in self.proposals if proposal.guide == guide]

    def numbered(self, number: int) -> Proposal:
        if not (found := next((it for it in self.proposals if it.number == number), None)):
            raise InputError(f"there is no proposal {number}; `nightdesk learn` lists them")
        return found


@contextmanager
def held_proposals(store: Store) -> Iterator[Proposals]:
    """For one command at a time, so that two neither pay for the same call nor overwrite each other's answers."""
    if not store.leases.claim(LEASE):
        raise InputError("another `nightdesk learn` is at work; try again when it has finished")
    try:
        yield Proposals.read(store.workspace)
    finally:
        store.leases.release(LEASE, finished=True)
