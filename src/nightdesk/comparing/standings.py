"""A comparison's results so far, and what follows from them. The command and the dashboard both show these."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from nightdesk.comparing.comparison import Comparison, Entrant, Pair, Preference, Trial
from nightdesk.comparing.odds import NO_WORSE_FROM, Share, share_of
from nightdesk.reports import Ledger
from nightdesk.text import usd

SCORES = {"challenger": 1.0, "neither": 0.5, "baseline": 0.0}
PASS_RATE_SLACK = 0.1  # A recipe that passes the checks this much less often than the baseline is not recommended.
USED = """
    SELECT brief_id, coalesce(sum(cost_usd), 0) AS cost_usd, coalesce(sum(seconds), 0) AS seconds FROM (
        SELECT brief_id, cost_usd, NULL AS seconds FROM {calls} WHERE comparison = $id
        UNION ALL SELECT brief_id, NULL, latency_s FROM {steps} WHERE comparison = $id
    ) GROUP BY ALL"""


@dataclass(frozen=True)
class Standing:
    """One recipe's. A challenger's wins are over the baseline, and the baseline's are over all the challengers."""

    recipe: Entrant
    pieces: int  # its trials that have ended
    passed: int
    cost_usd: float  # all that it has spent
    cost_per_piece_usd: float | None
    seconds_per_piece: float | None
    defects_per_piece: float | None  # that the judge found
    findings_per_piece: float | None  # of the machine checks
    wins: int
    losses: int
    ties: int
    share: Share | None  # None for the baseline, and before any pair is decided
    votes_for: int
    votes_against: int

    @property
    def pass_rate(self) -> float:
        return self.passed / self.pieces if self.pieces else 0

    def cells(self) -> list[str]:
        cost, seconds, defects = self.cost_per_piece_usd, self.seconds_per_piece, self.defects_per_piece
        return [
            self.recipe.name,
            "" if cost is None else usd(cost),
            "" if seconds is None else f"{seconds:,.0f} s",
            f"{self.passed} of {self.pieces}",
            "" if defects is None else f"{defects:.1f}",
            f"{self.wins}-{self.ties}-{self.losses}",
            str(self.share or ""),
        ]

    def as_json(self) -> dict[str, Any]:
        share = self.share and {"value": self.share.value, "low": self.share.low, "high": self.share.high}
        named = {"recipe": self.recipe.name, "models": self.recipe.models, "settings": self.recipe.to_paste}
        return vars(self) | named | {"share": share, "conclusion": self.share and self.share.conclusion}


class Standings:
    """With `kind`, only the briefs of that pipeline count."""

    def __init__(self, comparison: Comparison, ledger: Ledger, kind: str | None = None) -> None:
        self.comparison, self.kind = comparison, kind
        self.pairs = [pair for pair in comparison.pairs(ledger.workspace) if kind in (None, pair.brief.kind)]
        self.results = {pair.place.brief_id: pair.result() for pair in self.pairs}
        used = ledger.sql(USED, id=comparison.id).set_index("brief_id")
        self._cost, self._seconds = used.cost_usd.to_dict(), used.seconds.to_dict()
        self.judging_usd = sum(self._cost.get(pair.place.brief_id, 0.0) for pair in self.pairs)
        self.baseline = self._standing(comparison.recipes[0], self.pairs, is_baseline=True)
        self.challengers = [
            self._standing(recipe, [pair for pair in self.pairs if pair.challenger.recipe == recipe], is_baseline=False)
            for recipe in comparison.recipes[1:]
        ]
        self.all = [self.baseline, *self.challengers]

    @property
    def undecided(self) -> int:
        return list(self.results.values()).count(None)

    @property
    def spent_usd(self) -> float:
        return self.judging_usd + sum(standing.cost_usd for standing in self.all)

    @property
    def recommended(self) -> Standing | None:
        """The cheapest recipe that is shown to be no worse than the baseline, which may be the baseline itself."""
        if not any(standing.share for standing in self.challengers):
            return None
        as_good = [self.baseline, *filter(self._is_as_good, self.challengers)]
        return min(as_good, key=lambda standing: standing.cost_per_piece_usd or 0)

    def table(self) -> list[list[str]]:
        """The headings come first."""
        headings = ["Recipe", "Cost", "Time", "Passed", "Defects", "Won-tied-lost", "Preferred"]
        return [headings, *(standing.cells() for standing in self.all)]

    def conclusions(self) -> list[str]:
        """In plain sentences."""
        said = [self._conclusion(standing) for standing in self.challengers]
        if best := self.recommended:
            name, baseline = best.recipe.name, self.baseline.recipe.name
            cost = f"at {usd(best.cost_per_piece_usd or 0)} a piece"
            kept = f"Keep {name}, {cost}: no cheaper recipe is shown to be as good."
            found = f"The cheapest recipe that is no worse than {baseline} is {name}, {cost}."
            said.append(kept if best is self.baseline else found)
        return said

    def _is_as_good(self, standing: Standing) -> bool:
        is_preferred_enough = standing.share and standing.share.conclusion in ("better", "no worse")
        return bool(is_preferred_enough) and standing.pass_rate >= self.baseline.pass_rate - PASS_RATE_SLACK

    def _conclusion(self, standing: Standing) -> str:
        name, baseline, share = standing.recipe.name, self.baseline.recipe.name, standing.share
        if not share:
            return f"No pair of {baseline} and {name} has been decided."
        if share.conclusion == "can't tell":
            return (
                f"This sample can't tell whether {name} is as good as {baseline}: it could be preferred anywhere from "
                f"{share.low:.0%} to {share.high:.0%} of the time, and {NO_WORSE_FROM:.0%} would do. "
                "More briefs narrow that, and repeats help less."
            )
        is_let_down = share.conclusion != "worse" and not self._is_as_good(standing)
        but = ", but it passes the machine checks less often" if is_let_down else ""
        return f"To the judge, {name} is {share.conclusion} than {baseline}{but}."

    def _standing(self, recipe: Entrant, pairs: Sequence[Pair], is_baseline: bool) -> Standing:
        side: Preference = "baseline" if is_baseline else "challenger"
        other: Preference = "challenger" if is_baseline else "baseline"
        trials: dict[str, Trial] = {}
        defects, scores = defaultdict(list), defaultdict(list)
        for pair in pairs:
            trial = pair.baseline if is_baseline else pair.challenger
            trials[trial.piece.brief_id] = trial
            for ruling in pair.rulings():
                found = ruling.baseline_defects if is_baseline else ruling.challenger_defects
                defects[trial.piece.brief_id].append(len(found))
            if (result := self.results[pair.place.brief_id]) and result != "void":
                scores[pair.brief.brief_id].append(SCORES[result])
        ended = [name for name, trial in trials.items() if trial.ended()]
        findings = [len(examination.findings) for name in ended if (examination := trials[name].examination())]
        results = Counter(self.results[pair.place.brief_id] for pair in pairs)
        votes = Counter(vote.preferred for pair in pairs for vote in pair.votes())
        return Standing(
            recipe=recipe,
            pieces=len(ended),
            passed=findings.count(0),
            cost_usd=sum(self._cost.get(name, 0.0) for name in trials),
            cost_per_piece_usd=_mean([self._cost.get(name, 0.0) for name in ended]),
            seconds_per_piece=_mean([self._seconds.get(name, 0.0) for name in ended]),
            defects_per_piece=_mean([fmean(counts) for counts in defects.values()]),
            findings_per_piece=_mean(findings),
            wins=results[side],
            losses=results[other],
            ties=results["neither"],
            share=share_of([fmean(it) for it in scores.values()]) if scores and not is_baseline else None,
            votes_for=votes[side],
            votes_against=votes[other],
        )


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
