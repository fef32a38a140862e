"""What the checks and the evaluator said of one round, worst first."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nightdesk.checks.evidence import quotations
from nightdesk.checks.findings import Finding
from nightdesk.dashboard.tables import entry
from nightdesk.storage.piece import Round
from nightdesk.text import shorten


@dataclass(frozen=True)
class Remark:
    html: str
    needs_a_look: bool
    quoted: Sequence[str] = ()  # words of the passage that it is about, the likeliest first
    line: int | None = None


def remarks_on(one: Round) -> list[Remark]:
    return sorted(_remarks(one), key=lambda remark: not remark.needs_a_look)


def _remarks(one: Round) -> Iterator[Remark]:
    yield from (_of_finding(it, "failed", "finding") for it in one.findings or ())
    for verdict in one.verdicts or ():
        fix = verdict.fix and f"Fix: {verdict.fix}"
        kind = "evidence" if verdict.passed else "not proven" if verdict.criterion in one.unproven else "failed"
        html = entry("passed" if verdict.passed else "failed", verdict.criterion, verdict.evidence, fix, label=kind)
        yield Remark(html, not verdict.passed, _longest_first(verdict.evidence))
    for claim in one.claims:
        if claim.source:
            html = entry("passed", claim.source, f"“{shorten(claim.passage, 160)}”", label="sourced")
        else:
            html = entry("draft", "No source was found", claim.text, label="check")
        yield Remark(html, not claim.source, [claim.text])
    yield from (_of_finding(it, "draft", "in original") for it in one.inherited)
    for score in one.scores:
        title = f"{score.aspect}: {score.score} of 5"
        yield Remark(entry("draft" if score.asks_for_better else "passed", title, score.better, label="score"), False)
    yield from (Remark(entry("passed", "By code", note, label="mended"), False) for note in one.mended)


def _of_finding(finding: Finding, status: str, kind: str) -> Remark:
    expected = finding.expected and f"Expected: {finding.expected}"
    html = entry(status, f"{finding.check}, {finding.where}", finding.what, expected, label=kind)
    line = re.search(r"\bline (\d+)", finding.where)
    return Remark(html, True, _longest_first(finding.what), int(line[1]) if line else None)


def _longest_first(text: str) -> list[str]:
    return sorted(quotations(text), key=len, reverse=True)
