"""Judging a site's revision by what has changed. The machine checks and every scenario have run on all of it again."""

from dataclasses import dataclass

from nightdesk.checks.evidence import Grounds
from nightdesk.materials.differences import difference
from nightdesk.pipelines.critique import Judgement
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.snapshot import Snapshot
from nightdesk.storage.piece import Verdict

SMALL_CHANGE = 0.15  # of the site's text. After a larger one, it is judged whole.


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
    if len(change := difference(before, texts)) > SMALL_CHANGE * sum(map(len, texts.values())):
        return None
    then, now = Grounds([before]), Grounds([texts])
    passes = (verdict for verdict in earlier.judgement.verdicts if verdict.passed)
    # A pass whose evidence the change has taken away is judged again.
    standing = [it for it in passes if now.bear_out(it.evidence) or not then.bear_out(it.evidence)]
    return Revisit(change, earlier.judgement.failed, standing)
