"""A recipe: a pipeline's prompts and checks, with a model and an effort for each role."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from nightdesk.agent.messages import Image, Prompt
from nightdesk.pipelines.dossier import Dossier
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.pipelines.prompting import variables
from nightdesk.pipelines.spec import Spec
from nightdesk.providers.endpoints import Lineup
from nightdesk.text import digest


class Recipe:
    def __init__(self, pipeline: Pipeline, lineup: Lineup) -> None:
        self.pipeline, self.lineup = pipeline, lineup

    @cached_property
    def hash(self) -> str:
        """Changes with whatever decides how a piece is made, and with nothing else. Every ledger row carries it."""
        models = {role: [choice.endpoint.model, choice.effort] for role, choice in self.lineup.roles.items()}
        definition = self.pipeline.definition.model_dump(exclude={"budget"})
        cheap = self.lineup.cheap.model, self.lineup.cheap_may_fix
        return digest(definition, self.pipeline.sources(), models, *cheap)[:12]

    def with_pipeline(self, pipeline: Pipeline) -> "Recipe":
        """For the same pipeline, adapted to one piece or part. It is still the same recipe."""
        adapted = Recipe(pipeline, self.lineup)
        adapted.hash = self.hash
        return adapted

    def prompt(
        self, name: str, dossier: Dossier, spec: Spec | None, short: bool, images: Sequence[Image] = (), **own: Any
    ) -> Prompt:
        """A part, a change and a translation have prompts of their own. `own` has this step's own variables."""
        work = "part" if dossier.placement else dossier.outset.work
        name = name if work == "make" else f"{work}-{name}"
        known = variables(self.pipeline, dossier, spec, short)
        return replace(self.pipeline.prompt(name, **known | own), images=images)
