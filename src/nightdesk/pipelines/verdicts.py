"""What an evaluator replies, and how much of it code accepts."""

from collections.abc import Collection, Mapping, Sequence

from pydantic import BaseModel, Field

from nightdesk.checks.claims import tie_as_told
from nightdesk.checks.evidence import Grounds, Haystack
from nightdesk.checks.findings import Claim
from nightdesk.pipelines.critique import Judgement
from nightdesk.storage.piece import Score, Verdict
from nightdesk.text import shorten

MAX_OPEN_CLAIMS = 30  # The evaluator is asked about this many, and any more are listed as unsupported.
CITE_AGAIN = (
    "code found nothing that you cite for {names}. For each, quote in quotation marks three or more words exactly as "
    "the piece has them, or on a page the whole name of a control or of a scenario. If you can't, it fails. "
    "Give the whole reply again."
)


class Evaluation(BaseModel):
    verdicts: list[Verdict]


class Support(BaseModel):
    claim: int = Field(description="its number")
    passages: list[str] = Field(description="the source's own words, copied exactly")


class SourcedEvaluation(Evaluation):
    support: list[Support] = []


class ScoredEvaluation(Evaluation):
    scores: list[Score] = []


class FullEvaluation(SourcedEvaluation, ScoredEvaluation):
    pass


def schema_for(has_open_claims: bool, is_scored: bool) -> type[Evaluation]:
    """A field that nothing would use is left out, since a model fills in whatever it is given."""
    if is_scored:
        return FullEvaluation if has_open_claims else ScoredEvaluation
    return SourcedEvaluation if has_open_claims else Evaluation


def judgement_of(
    given: FullEvaluation,
    criteria: Collection[str],
    grounds: Grounds,
    claims: Sequence[Claim],
    sources: Mapping[str, str],
    standing: Sequence[Verdict] = (),
) -> Judgement:
    """A criterion with no verdict, or passed on evidence that is not there, is unproven. Any fail stands.

    `standing` has the passes of an earlier draft that still hold.
    """
    verdicts, unproven = [], []
    for criterion in criteria:
        own = [it for it in given.verdicts if it.criterion.strip().lower() == criterion.lower()]
        failed = (verdict for verdict in own if not verdict.passed)
        proven = (verdict for verdict in own if grounds.bear_out(verdict.evidence))
        kept = (verdict for verdict in standing if verdict.criterion == criterion)
        if verdict := next(failed, None) or next(proven, None) or next(kept, None):
            verdicts.append(verdict.model_copy(update={"criterion": criterion}))
        else:
            unproven.append(criterion)
            cited = f"Not found in the piece: {shorten(own[0].evidence, 300)}" if own else "No verdict was given."
            verdicts.append(Verdict(criterion=criterion, evidence=cited, passed=False, fix=""))
    return Judgement(verdicts, unproven, _with_support(claims, given.support, sources), given.scores)


def open_claims(claims: Sequence[Claim]) -> dict[int, Claim]:
    """Those that the evaluator is asked about, by the numbers that it is given."""
    return dict(enumerate([claim for claim in claims if not claim.source][:MAX_OPEN_CLAIMS], 1))


def _with_support(claims: Sequence[Claim], support: Sequence[Support], sources: Mapping[str, str]) -> list[Claim]:
    haystacks = {address: Haystack([text]) for address, text in sources.items()} if support else {}
    tied = {
        claim: tie_as_told(claim, [text for it in support if it.claim == number for text in it.passages], haystacks)
        for number, claim in open_claims(claims).items()
    }
    return [tied.get(claim, claim) for claim in claims]
