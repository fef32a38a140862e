"""The month's ordinary work: the simulator's model-written samples, with the troubles of real nights."""

import random
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cache

from nightdesk.briefs.brief import Brief
from nightdesk.checks.article import check_article
from nightdesk.checks.findings import Demands, Finding
from nightdesk.demo.scribe import Scribe
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.pipelines.plans import ArticlePlan, PagePlan, write_spec
from nightdesk.simulator.author import MIXES, samples
from nightdesk.storage.piece import Verdict
from nightdesk.storage.rows import Row
from nightdesk.storage.workspace import Workspace

DAYS, UNREAD_DAYS = 30, 2
BAD_NIGHT, LOOPING_NIGHT, CAPPED_NIGHT = 18, 11, 1  # days ago
NOTES = [
    "Open with the answer, and keep the background for later.",
    "Too formal. Write as we would talk to a customer.",
]


class Month:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.now = workspace, datetime.now(UTC)
        self.rows: list[Row] = []
        self._dice, self._count = random.Random(7), 0

    def scribe(self, brief: Brief, days_ago: float, provider: str = "anthropic") -> Scribe:
        return Scribe(self.workspace, self.rows, brief, self.now - timedelta(days_ago, minutes=40), provider)

    def write_ordinary_work(self) -> None:
        for days_ago in range(DAYS - 1, -1, -1):
            for position in range(self._dice.randrange(3, 6)):
                self._ordinary_piece(days_ago, is_first=position == 0)

    def _ordinary_piece(self, days_ago: int, is_first: bool) -> None:
        dice, self._count = self._dice, self._count + 1
        (name,) = dice.choices(list(samples()), [1 if name.startswith("page") else 4 for name in samples()])
        is_poor = days_ago % 9 == 4 and is_first
        own = {"id": f"{name}-{self._count}", "topic": f"{samples()[name].brief['topic']} ({self._count})"}
        brief = Brief(**samples()[name].brief | own, budget=Decimal("0.05") if is_poor else None)
        scribe = self.scribe(brief, days_ago, "gemini" if days_ago < 20 and dice.random() < 0.3 else "anthropic")
        scribe.batch, scribe.trouble = days_ago % 7 == 3, 0.6 if days_ago == BAD_NIGHT else scribe.trouble
        scribe.plan(spec_of(name))
        if days_ago == CAPPED_NIGHT and is_first:
            scribe.end("skipped", "daily budget: the day's money is spent", "daily_budget")
        elif days_ago == 6 and is_first:
            scribe.end("failed", "refusal: the model stopped with refusal (given up after 3 attempts)", "refusal")
        elif is_poor:
            scribe.descend("budget", "$0.03 of $0.05 is spent, and going on needs $0.04", to="minimal")
            write_plainly(scribe, name)
            reason = "not judged; stepped down after budget; a higher budget finishes it"
            deliver(scribe, name, reason=reason, draft_kind="over-budget")
        else:
            if days_ago == LOOPING_NIGHT:
                scribe.go_in_circles()
                scribe.descend("repeated_calls", "read_file was called again and again", to="reduced")
            write_rounds(scribe, name, dice.choice(MIXES))
            deliver(scribe, name)
            self._review(scribe, name, days_ago)

    def _review(self, scribe: Scribe, name: str, days_ago: int) -> None:
        if days_ago < 1:
            return
        if days_ago < UNREAD_DAYS or self._dice.random() < 0.12:
            scribe.send_back(self._dice.choice(NOTES))
            if days_ago < UNREAD_DAYS:
                return
            write_rounds(scribe, name, ())
            deliver(scribe, name)
        scribe.approve()


def write_rounds(scribe: Scribe, name: str, defects: Collection[str]) -> None:
    sample, made = samples()[name], len(scribe.rounds)
    if "machine" in defects and (findings := _findings(name)):
        scribe.draft(files_of(name, defects), findings)
    if "judged" in defects:
        failing = [Verdict(**it) for it in sample.failing_verdicts]
        scribe.draft(files_of(name, ["judged"]), verdicts=failing, is_edit=len(scribe.rounds) > made)
    scribe.draft(files_of(name), verdicts=passing_verdicts(name), is_edit=bool(scribe.rounds))


def write_plainly(scribe: Scribe, name: str) -> None:
    scribe.draft({entry_of(name): samples()[name].plain.encode()})


def deliver(scribe: Scribe, name: str, reason: str = "", draft_kind: str | None = None) -> None:
    scribe.deliver(entry_of(name), scribe.record.brief.topic, reason, draft_kind=draft_kind)


def passing_verdicts(name: str) -> list[Verdict]:
    return [Verdict(**it) for it in samples()[name].passing_verdicts]


def files_of(name: str, defects: Collection[str] = ()) -> dict[str, bytes]:
    return {path: text.encode() for path, text in samples()[name].first_draft(defects).items()}


def entry_of(name: str) -> str:
    return next(iter(samples()[name].draft))


@cache
def spec_of(name: str) -> str:
    brief = Brief(**samples()[name].brief)
    pipeline = Pipeline(brief.kind)
    plan = (PagePlan if pipeline.is_page else ArticlePlan).model_validate(samples()[name].plan)
    return write_spec(plan, brief, pipeline, pipeline.definition.criteria, [])


@cache
def _findings(name: str) -> list[Finding]:
    """A page's would take a browser, so its first defect is left out."""
    text = samples()[name].first_draft(["machine"]).get("article.md")
    return check_article(text, Demands()).findings if text else []
