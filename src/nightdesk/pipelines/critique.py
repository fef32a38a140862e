"""What the builder is told of a failed draft and of those before it, and whether the rounds are getting anywhere."""

from collections.abc import Sequence
from dataclasses import dataclass

from nightdesk.checks.findings import Claim, Report
from nightdesk.storage.piece import Round, Score, Verdict
from nightdesk.text import shorten

STUCK_ROUNDS = 4
MAX_SHOWN = 6  # failures of each earlier round


@dataclass(frozen=True)
class Tried:
    """An earlier round, as a prompt shows it."""

    number: int
    failures: list[str]


class Judgement:
    """The evaluator's verdict on each criterion. One that is `unproven` has not passed, but no fault was found."""

    def __init__(
        self,
        verdicts: list[Verdict],
        unproven: Sequence[str] = (),
        claims: Sequence[Claim] = (),
        scores: Sequence[Score] = (),
    ) -> None:
        self.verdicts, self.unproven, self.claims, self.scores = verdicts, list(unproven), list(claims), list(scores)
        self.wishes = [score for score in scores if score.asks_for_better]
        self.failed = [it for it in verdicts if not it.passed and it.criterion not in unproven]

    def __str__(self) -> str:
        lines = [
            f"[{it.criterion}] {'passed' if it.passed else 'FAILED'}: {it.evidence} {it.fix}" for it in self.verdicts
        ]
        lines += [f"[{it.aspect}] {it.score} of 5. {it.better}" for it in self.scores]
        return "\n".join(line.strip() for line in lines)


UNCHANGED = Judgement(
    [
        Verdict(
            criterion="unchanged",
            evidence="No words were to change, and code found that none has.",
            passed=True,
            fix="",
        )
    ]
)


@dataclass(frozen=True)
class Critique:
    report: Report
    judgement: Judgement
    tried: list[Tried]
    spec_edited: bool  # since the draft was made

    def __str__(self) -> str:
        failures = [*map(str, self.report.findings), *(f"[{it.criterion}] {it.fix}" for it in self.judgement.failed)]
        failures += [f"[{it.aspect}] {it.better}" for it in self.judgement.wishes]
        return "\n".join(failures) or "an edited spec"


def already_tried(rounds: Sequence[Round]) -> list[Tried]:
    tried = []
    for one in rounds:
        failures = [f"[{finding.check}] {finding.what}" for finding in one.findings or []]
        failures += [f"[{verdict.criterion}] {verdict.evidence} Fix: {verdict.fix}" for verdict in one.failed_criteria]
        if failures:
            tried.append(Tried(one.number, [shorten(failure, 300) for failure in failures[:MAX_SHOWN]]))
    return tried


def why_stuck(rounds: Sequence[Round]) -> str | None:
    """Why another round would be wasted, if it would. `rounds` were built to one spec, and all of them failed."""
    recent = rounds[-STUCK_ROUNDS:]
    if len(recent) < STUCK_ROUNDS:
        return None
    names = [_failed(one) for one in recent]
    counts = [len(one.findings or []) + len(one.failed_criteria) for one in recent]
    if len(set(names)) == 1 and counts[-1] >= counts[0]:
        return f"{STUCK_ROUNDS} rounds in a row failed {names[0]}"
    if names[:2] == names[2:] and names[0] != names[1] and counts[-1] >= counts[1]:
        return f"meeting {names[0]} breaks {names[1]}, and the other way round"
    return None


def why_repeated(earlier: Round, latest: Round) -> str:
    return (
        f"to meet {_failed(latest)}, the builder went back to round {earlier.number}, which failed {_failed(earlier)}"
    )


def _failed(one: Round) -> str:
    names = {finding.check for finding in one.findings or []} | {verdict.criterion for verdict in one.failed_criteria}
    return " and ".join(sorted(names))
