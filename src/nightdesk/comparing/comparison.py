"""A comparison's folder in the workspace: who took part, their trials, the judge's rulings and people's votes."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from nightdesk.agent.messages import Image
from nightdesk.briefs.brief import Brief, folder_for
from nightdesk.checks.findings import Finding
from nightdesk.storage.piece import Piece, Record
from nightdesk.storage.workspace import FORMAT, Workspace
from nightdesk.text import slug

FOLDER = "comparisons"
Preference = Literal["baseline", "challenger", "neither"]


class Entrant(BaseModel):
    name: str
    models: str  # who played the roles, in words
    to_paste: str

    @property
    def folder(self) -> str:
        return slug(self.name.removesuffix(".toml"), 30)


class Comparison(BaseModel):
    """comparison.json. The first recipe is the baseline, and each of the others is a challenger to it."""

    format: int = FORMAT
    id: str
    started_at: datetime
    recipes: list[Entrant]
    briefs: list[Brief]
    repeats: int
    judge: str
    budget_usd: float

    def save(self, workspace: Workspace) -> None:
        workspace.write(f"{FOLDER}/{self.id}/comparison.json", self.model_dump_json(indent=1, exclude_defaults=True))

    def trial_id(self, recipe: Entrant, brief: Brief, repeat: int) -> str:
        return f"{FOLDER}/{self.id}/{recipe.folder}-{repeat}/{folder_for(brief.brief_id)}"

    def pairs(self, workspace: Workspace) -> Iterator["Pair"]:
        for repeat in range(1, self.repeats + 1):
            for brief in self.briefs:
                yield from self.pairs_on(workspace, brief, repeat)

    def pairs_on(self, workspace: Workspace, brief: Brief, repeat: int) -> list["Pair"]:
        baseline, *others = (Trial(it, Piece(workspace, self.trial_id(it, brief, repeat))) for it in self.recipes)
        folders = (f"{baseline.recipe.folder}--{it.recipe.folder}-{repeat}" for it in others)
        places = (Piece(workspace, f"{FOLDER}/{self.id}/{it}/{folder_for(brief.brief_id)}") for it in folders)
        return [Pair(brief, repeat, baseline, other, place) for other, place in zip(others, places, strict=True)]


def stored_comparison(workspace: Workspace, comparison_id: str) -> Comparison | None:
    return workspace.load(f"{FOLDER}/{comparison_id}/comparison.json", Comparison)


def stored_comparisons(workspace: Workspace) -> list[Comparison]:
    """Latest first."""
    found = filter(None, (stored_comparison(workspace, name) for name in workspace.names(FOLDER)))
    return sorted(found, key=lambda comparison: comparison.started_at, reverse=True)


class Examination(BaseModel):
    """What the checks that every recipe faces found in one trial."""

    findings: list[Finding]


class Screenshots(BaseModel):
    images: list[Image]


@dataclass(frozen=True)
class Trial:
    """One brief, made once by one recipe."""

    recipe: Entrant
    piece: Piece

    def ended(self) -> Record | None:
        """Its record, once the recipe has done what it can. A cause outside the brief ends nothing."""
        record = self.piece.record()
        failed_by_itself = record and record.attempts and not record.delivered
        return record if record and record.status and (failed_by_itself or not record.carried_over) else None

    def examination(self) -> Examination | None:
        return self.piece.load("examination.json", Examination)

    def screenshots(self) -> list[Image]:
        return stored.images if (stored := self.piece.load("screenshots.json", Screenshots)) else []

    def note_examination(self, findings: list[Finding], screenshots: list[Image]) -> None:
        self.piece.write("screenshots.json", Screenshots(images=screenshots).model_dump_json())
        self.piece.write("examination.json", Examination(findings=findings).model_dump_json(indent=1))


class Ruling(BaseModel):
    """The judge's, on a pair in one order. Its words call the trial that was shown first A."""

    baseline_first: bool
    preferred: Preference
    reason: str
    baseline_defects: list[str]
    challenger_defects: list[str]


class Vote(BaseModel):
    preferred: Preference
    at: datetime


@dataclass(frozen=True)
class Pair:
    """The baseline's trial of a brief, and a challenger's. `place` is the folder for what is said of them."""

    brief: Brief
    repeat: int
    baseline: Trial
    challenger: Trial
    place: Piece

    def ruling(self, baseline_first: bool) -> Ruling | None:
        return self.place.load(_ruling_file(baseline_first), Ruling)

    def rulings(self) -> list[Ruling]:
        return list(filter(None, [self.ruling(baseline_first=True), self.ruling(baseline_first=False)]))

    def note_ruling(self, ruling: Ruling) -> None:
        self.place.write(_ruling_file(ruling.baseline_first), ruling.model_dump_json(indent=1))

    def result(self) -> Preference | Literal["void"] | None:
        """None until it is decided. A recipe that delivers nothing forfeits, and if neither does the pair is void."""
        baseline, challenger = self.baseline.ended(), self.challenger.ended()
        if not (baseline and challenger):
            return None
        if not (baseline.delivered and challenger.delivered):
            return "baseline" if baseline.delivered else "challenger" if challenger.delivered else "void"
        preferences = [ruling.preferred for ruling in self.rulings()]
        if len(preferences) < 2:
            return None
        # A judge that follows the order prefers each once, and that is a tie.
        lead = preferences.count("challenger") - preferences.count("baseline")
        return "challenger" if lead > 0 else "baseline" if lead < 0 else "neither"

    def votes(self) -> list[Vote]:
        names = self.place.workspace.names(f"{self.place.folder}/votes")
        return list(filter(None, (self.place.load(f"votes/{name}", Vote) for name in names if name.endswith(".json"))))

    def note_vote(self, vote: Vote) -> None:
        """Each vote has a file of its own, so two people who vote at once both count."""
        self.place.write(f"votes/{secrets.token_hex(8)}.json", vote.model_dump_json())


def _ruling_file(baseline_first: bool) -> str:
    return "ruling-1.json" if baseline_first else "ruling-2.json"
