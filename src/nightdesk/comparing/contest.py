"""A comparison as it is about to run. Making one reads and checks all that it needs, and spends nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, Self

from nightdesk.briefs.brief import Brief
from nightdesk.briefs.style import StyleGuide
from nightdesk.catalog import PROVIDERS, provider_for
from nightdesk.comparing.comparison import Comparison, Entrant, stored_comparison
from nightdesk.comparing.contenders import Contender, comparison_settings, contender
from nightdesk.errors import InputError
from nightdesk.keys import Keys
from nightdesk.pipelines.forecast import Forecaster, enough_for
from nightdesk.pipelines.order import Order
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.pipelines.recipe import Recipe
from nightdesk.pipelines.sheets import listed_briefs
from nightdesk.providers.endpoints import Lineup, lineups_for
from nightdesk.settings import Settings, load_settings
from nightdesk.storage.pace import Paces
from nightdesk.storage.piece import stored_pieces
from nightdesk.storage.workspace import Workspace
from nightdesk.text import digest, usd

MAX_RECIPES, MAX_REPEATS, MAX_TRIALS = 10, 20, 2000
# A trial is made once, now and in one language, whatever its row says of dates and translations.
ONCE: dict[str, Any] = {"repeat": None, "translate": [], "marked_done": False}


class Contest:
    def __init__(
        self,
        settings: Settings,
        contenders: Sequence[Contender],
        briefs: Sequence[Brief],
        budget: Decimal,
        repeats: int = 1,
        judge: str | None = None,
        keys: Keys | None = None,
    ) -> None:
        if (count := len(contenders) * len(briefs) * repeats) > MAX_TRIALS:
            raise InputError(f"that is {count:,} pieces to make, and a comparison makes at most {MAX_TRIALS:,}")
        self.contenders, self.budget, self.workspace = contenders, budget, Workspace(settings.workspace)
        self.settings = _for_the_judge(settings, judge, keys or Keys())
        self.judge = lineups_for(self.settings, keys or Keys())[0]
        # Every trial is examined by the project's own pipelines and style guide, whatever its recipe had.
        self.style = StyleGuide.read(settings.style_guide)
        self.pipelines = {kind: Pipeline(kind, settings.pipelines) for kind in sorted({it.kind for it in briefs})}
        briefs = [brief.model_copy(update=ONCE) for brief in briefs]
        comparison_id = self._id_for(briefs)
        earlier = stored_comparison(self.workspace, comparison_id)
        self.comparison = Comparison(
            id=comparison_id,
            started_at=earlier.started_at if earlier else datetime.now(UTC),
            recipes=_entrants(contenders),
            briefs=briefs,
            repeats=max(repeats, earlier.repeats if earlier else 1),
            judge=self.judge.usual.model,
            budget_usd=float(budget),
        )
        self.orders = [self._order_for(*both) for both in zip(contenders, self.comparison.recipes, strict=True)]

    @classmethod
    def read(
        cls,
        recipes: Sequence[str],
        budget: float,
        briefs: Path | None = None,
        last: int | None = None,
        repeats: int = 1,
        judge: str | None = None,
        flags: Mapping[str, Any] | None = None,
        keys: Keys | None = None,
    ) -> Self:
        if not 2 <= len(recipes) <= MAX_RECIPES:
            raise InputError(f"name 2 to {MAX_RECIPES} recipes, as in: nightdesk compare default one-reply")
        if not 1 <= repeats <= MAX_REPEATS:
            raise InputError(f"repeats must be from 1 to {MAX_REPEATS}")
        if (briefs is None) == (last is None):
            raise InputError("give either --briefs with a file, or --last with a number of the workspace's pieces")
        settings, cap = comparison_settings(**flags or {}), load_settings(budget=budget).budget
        assert cap
        keys = keys or Keys()  # The project's .env has been loaded by now.
        contenders = [contender(name, flags or {}, keys) for name in recipes]
        chosen = _listed_in(briefs, settings) if briefs else _latest(last or 0, settings)
        return cls(settings, contenders, chosen, cap, repeats, judge, keys)

    def likely_cost(self, paces: Paces) -> Decimal:
        """Of all the trials and rulings that are still to be made."""
        total = Decimal(0)
        for one, order in zip(self.contenders, self.orders, strict=True):
            total += sum(estimate.likely for estimate in order.estimates(one.lineup, paces))
        for pair in self.comparison.pairs(self.workspace):
            if pair.result() is None:
                total += (2 - len(pair.rulings())) * self.likely_ruling(pair.brief, paces)
        return total

    def likely_ruling(self, brief: Brief, paces: Paces) -> Decimal:
        return Forecaster(self.judge, paces, self.style, batch=False).of_a_ruling(brief, self.pipelines[brief.kind])

    def refuse_a_small_budget(self, paces: Paces) -> None:
        if (likely := self.likely_cost(paces)) > self.budget:
            raise InputError(
                f"a budget of {usd(self.budget)} is too small: this comparison is likely to cost {usd(likely)}. "
                f"Give it {usd(enough_for(likely))}, or fewer briefs, recipes or repeats"
            )

    def _id_for(self, briefs: Sequence[Brief]) -> str:
        """The same for the same command, so that it carries on. More repeats or money add to a comparison too."""
        recipes = [
            [
                one.name,
                one.to_paste,
                asdict(StyleGuide.read(one.settings.style_guide)),
                [Recipe(one.pipeline(kind), one.lineup).hash for kind in self.pipelines],
            ]
            for one in self.contenders
        ]
        return digest(recipes, sorted(brief.fingerprint for brief in briefs), self.judge.usual.model)[:10]

    def _order_for(self, one: Contender, entrant: Entrant) -> Order:
        trials = [
            brief.model_copy(update={"id": self.comparison.trial_id(entrant, brief, repeat), "period": None})
            for repeat in range(1, self.comparison.repeats + 1)
            for brief in self.comparison.briefs
        ]
        order = Order(one.settings, trials, pipeline_for=one.pipeline)
        if refused := [outcome for outcome in order.done if not outcome.already_done]:
            raise InputError(f"recipe {one.name}, brief {Path(refused[0].brief_id).name}: {refused[0].reason}")
        return order


def _for_the_judge(settings: Settings, judge: str | None, keys: Keys) -> Settings:
    """The project's choice of models is the default recipe's, so the judge takes none of it."""
    provider = lineups_for(settings, keys)[0].usual.connection.name
    if judge:
        provider = provider_for(judge, provider)
    model = judge or (None if PROVIDERS[provider].models else settings.model)
    return settings.model_copy(update={"provider": provider, "model": model, "models": {}, "max_turns": None})


def _entrants(contenders: Sequence[Contender]) -> list[Entrant]:
    entrants = [
        Entrant(name=it.name, models=_cast(it.lineup, it.is_one_reply), to_paste=it.to_paste) for it in contenders
    ]
    folders = [entrant.folder for entrant in entrants]
    if alike := [it.name for it in entrants if not it.folder or folders.count(it.folder) > 1]:
        raise InputError(f"recipes {' and '.join(alike)}: each needs a name of its own, in its first 30 letters")
    return entrants


def _cast(lineup: Lineup, is_one_reply: bool) -> str:
    models = {role: it.endpoint.model for role, it in lineup.roles.items() if role == "builder" or not is_one_reply}
    if len(set(models.values())) == 1:
        return models["builder"]
    return ", ".join(f"{role} {model}" for role, model in models.items())


def _listed_in(path: Path, settings: Settings) -> list[Brief]:
    """Rows that are marked as finished count too: a calendar's past is the best sample of its future."""
    if not (briefs := listed_briefs(settings, [path]).briefs):
        raise InputError(f"no briefs in {path}")
    return list({brief.brief_id: brief for brief in briefs}.values())


def _latest(count: int, settings: Settings) -> list[Brief]:
    if count < 1:
        raise InputError("last must be at least 1")
    workspace = Workspace(settings.workspace)
    records = [record for _, record in stored_pieces(workspace, on_damage=lambda damage: None)]
    ended = [(it.finished_at, it.brief) for it in records if it.finished_at and not it.brief.translation_of]
    if not ended:
        raise InputError(f"{workspace.locate()} has no pieces yet; give --briefs with a file")
    return [brief for _, brief in sorted(ended, key=lambda both: both[0], reverse=True)[:count]]
