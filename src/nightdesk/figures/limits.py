"""The limits that have held briefs back: each with its setting, its value, and what another value would have done."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import pandas as pd

from nightdesk.briefs.brief import Brief
from nightdesk.briefs.style import StyleGuide
from nightdesk.errors import InputError
from nightdesk.figures.books import Books
from nightdesk.figures.selections import BRIEFS, HELD_BACK, PASSED
from nightdesk.keys import Keys
from nightdesk.pipelines.forecast import USABLE_SHARE, Forecaster
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.providers.endpoints import lineups_for
from nightdesk.reports import records
from nightdesk.settings import USUAL_MAX_TURNS, Settings
from nightdesk.storage.pace import Paces
from nightdesk.storage.piece import Piece
from nightdesk.text import usd

MAX_FORECAST = 50  # briefs, of those that hit their budget
SETTING_OF = {
    "budget": "budget",
    "daily_budget": "daily_budget",
    "cap_too_small": "daily_budget",
    "monthly_budget": "monthly_budget",
    "turn_limit": "max_turns",
    "repeated_calls": "repeat_window",
    "deadline": "deadline",
    "step_timeout": "step_timeout",
    "retries_used_up": "fallback",
    "daily_quota": "fallback",
    "rounds": "rounds, in pipeline.toml",
}
ADVICE = {
    "repeat_window": "A model was going in circles, so no other value would have helped. Read a transcript.",
    "fallback": "The provider kept failing. With another as the fallback, these would have been tried there.",
}
NO_SETTING = "No limit is at fault. Each brief's reason says what happened."


@dataclass(frozen=True)
class Limit:
    cause: str
    briefs: int
    setting: str
    value: str
    otherwise: str


class Limits:
    def __init__(self, books: Books, settings: Settings) -> None:
        self._books, self._settings = books, settings

    def that_bit(self) -> list[Limit]:
        found = records(self._books.split(HELD_BACK, "stopped_by"))
        limits = [self._limit(row["stopped_by"], row["count"]) for row in found]
        return sorted(limits, key=lambda limit: -limit.briefs)

    def fit_by_budget(self) -> pd.DataFrame:
        """For each pipeline and budget, the share of the pieces that passed in full which would have done so under it.

        A call is sent only if its worst case fits, so a piece needs more than it costs, and at least a usual forecast.
        """
        costs = self._books.sql("""
            SELECT pipeline, ceil(cost_usd * 100) / 100 AS cost_usd, count(*) AS pieces FROM {outcomes}
            WHERE status = 'passed' AND level = 'full' AND edition = 1 AND comparison IS NULL GROUP BY ALL""")
        floors = {kind: float(self._enough(Brief(topic="Any", kind=kind)) or 0) for kind in costs.pipeline.unique()}
        needed = (costs.cost_usd / float(USABLE_SHARE)).clip(lower=costs.pipeline.map(floors).astype(float))
        fitting = costs.assign(budget_usd=needed.round(2)).groupby(["pipeline", "budget_usd"], as_index=False)
        fit = fitting[["pieces"]].sum()
        pieces = fit.groupby("pipeline").pieces
        return fit.assign(share=pieces.cumsum() / pieces.transform("sum")).drop(columns="pieces")

    def fit_by_turns(self) -> pd.DataFrame:
        """For each value of `max_turns`, the share of finished steps that needed no more."""
        steps = self._finished_steps[self._finished_steps.turns > 0]
        return pd.DataFrame({"max_turns": steps.turns, "share": steps.steps.cumsum() / steps.steps.sum()})

    def _limit(self, cause: str, briefs: int) -> Limit:
        setting = SETTING_OF.get(cause, "")
        value = getattr(self._settings, setting, None)
        if setting == "budget":
            return Limit(cause, briefs, setting, *self._of_budgets())
        if setting.endswith("_budget"):
            passed, every = self._books.totals(PASSED, BRIEFS)
            said = "A later run does this work anyway."
            if passed.rows:
                said = f"About {usd(briefs * every.cost_usd / passed.rows)} more would have been enough. {said}"
            return Limit(cause, briefs, setting, usd(value) if value else "none", said)
        if setting == "max_turns":
            said = f"No step that finished took over {self._most('turns'):.0f}. Far above that, a model is lost."
            return Limit(cause, briefs, setting, str(value or USUAL_MAX_TURNS), said)
        if setting in ("deadline", "step_timeout"):
            said = (
                f"The slowest step that finished took {self._most('latency_s'):,.0f} s. The next run goes on with them."
            )
            return Limit(cause, briefs, setting, f"{value:,.0f} s" if value else "follows the piece's size", said)
        if cause == "rounds":
            return Limit(cause, briefs, setting, *self._of_rounds())
        return Limit(cause, briefs, setting, str(value or "none") if setting else "", ADVICE.get(setting, NO_SETTING))

    def _of_budgets(self) -> tuple[str, str]:
        query = "SELECT brief_id, budget_usd FROM briefs WHERE stopped_by = 'budget' ORDER BY changed_at DESC"
        hit, amounts = self._books.sql(query), []
        for row in records(hit.head(MAX_FORECAST)):
            record = Piece(self._books.ledger.workspace, row["brief_id"]).record()
            # One that had what its forecast asks for, and still ran out, needs at least a few more rounds.
            if record and (enough := self._enough(record.brief)):
                amounts.append(max(float(enough), (row["budget_usd"] or 0) / float(USABLE_SHARE)))
        budgets = sorted(hit.budget_usd.dropna().unique())
        value = " to ".join(dict.fromkeys(usd(it) for it in [*budgets[:1], *budgets[-1:]]))
        if not amounts:
            return value, "`nightdesk run --dry-run` says what each would need."
        middle = sorted(amounts)[len(amounts) // 2]
        most = f"{usd(middle)} would probably have covered {sum(it <= middle for it in amounts)} of "
        latest = f"the latest {len(amounts)}" if len(amounts) < len(hit) else str(len(amounts))
        return value, most + latest + (f", and {usd(max(amounts))} all." if max(amounts) > middle else ".")

    def _of_rounds(self) -> tuple[str, str]:
        passes, limit = self._books.split(PASSED, "rounds"), self._full_rounds()
        late = int(passes["count"][passes.rounds >= limit].sum())
        return str(limit), f"Of {passes['count'].sum():,} pieces that passed, {late:,} needed that many."

    def _full_rounds(self) -> int:
        return Pipeline(self._books.ledger.pipeline or "article", self._settings.pipelines).definition.ladder[0].rounds

    def _most(self, column: str) -> float:
        return float(max(self._finished_steps[column].dropna(), default=0))

    @cached_property
    def _finished_steps(self) -> pd.DataFrame:
        return self._books.sql("""
            SELECT coalesce(turns, 0) AS turns, count(*) AS steps, max(latency_s) AS latency_s
            FROM {steps} WHERE error IS NULL GROUP BY ALL ORDER BY ALL""")

    def _enough(self, brief: Brief) -> Decimal | None:
        try:
            pipeline = Pipeline(brief.kind, self._settings.pipelines)
            return self._forecaster.of(brief, pipeline).enough
        except InputError:  # Its pipeline or its model is no longer in the project.
            return None

    @cached_property
    def _forecaster(self) -> Forecaster:
        """No call is made, so no real key is needed. The provider may have been chosen by one, and is in the ledger."""
        latest = "SELECT provider FROM calls WHERE role = 'builder' ORDER BY ts DESC LIMIT 1"
        provider = self._settings.provider or next(iter(self._books.sql(latest).provider.dropna()), None)
        lineup = lineups_for(self._settings.model_copy(update={"provider": provider}), Keys.stand_ins())[0]
        return Forecaster(lineup, Paces(), StyleGuide(), self._settings.economy)
