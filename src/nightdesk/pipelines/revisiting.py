"""Judging a revision by what has changed. The machine checks and every scenario have run on all of it again."""

from collections.abc import Sequence
from dataclasses import dataclass

from nightdesk.checks.evidence import Grounds
from nightdesk.checks.findings import Claim
from nightdesk.materials.differences import difference
from nightdesk.pipelines.critique import Judgement
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.snapshot import Snapshot
from nightdesk.storage.piece import Verdict

# These are shares of the piece's text, after a larger change to which it is judged afresh. An article's difference has
# each changed paragraph twice, and the evaluator still reads all of the article beside it.
SMALL_CHANGE_TO_A_SITE, SMALL_CHANGE_TO_AN_ARTICLE = 0.15, 1


class Judged:
    """An earlier draft to the same spec, and what the evaluator made of it."""

    def __init__(self, files: Snapshot, judgement: Judgement) -> None:
        self.files, self.judgement = files, judgement


@dataclass(frozen=True)
class Revisit:
    change: str
    failed: list[Verdict]
    standing: list[Verdict]  # passes that hold unless the evaluator finds that the change has undone them


def revisit(earlier: Judged, texts: dict[str, str], pipeline: Pipeline) -> Revisit | None:
    before = earlier.files.texts(pipeline.editable)
    share = SMALL_CHANGE_TO_A_SITE if pipeline.is_page else SMALL_CHANGE_TO_AN_ARTICLE
    if len(change := difference(before, texts)) > share * sum(map(len, texts.values())):
        return None
    then, now = Grounds([before]), Grounds([texts])
    passes = (verdict for verdict in earlier.judgement.verdicts if verdict.passed)
    # A pass whose evidence the change has taken away is judged again.
    standing = [it for it in passes if now.bear_out(it.evidence) or not then.bear_out(it.evidence)]
    if not pipeline.is_page:  # No code can tell whether a new sentence is true, or keeps to the brief.
        standing = [it for it in standing if it.criterion not in pipeline.definition.criteria]
    return Revisit(change, earlier.judgement.failed, standing)


def with_earlier_support(claims: Sequence[Claim], earlier: Judged | None) -> list[Claim]:
    """A sentence that has not changed keeps the passages that were found for it."""
    supported = {claim.text: claim for claim in earlier.judgement.claims if claim.source} if earlier else {}
    return [claim if claim.source else supported.get(claim.text, claim) for claim in claims]
