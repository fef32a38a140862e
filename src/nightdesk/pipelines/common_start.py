"""One start for all of an article's roles, so that a provider's cache holds its sources and they are paid for once.

A cache is of use only while requests agree from their first token: in tools, output schema, system text and effort. So
every role is sent the same ones and then the sources, and its own instructions come after those.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, Field, create_model

from nightdesk.agent.loop import Conversation
from nightdesk.agent.messages import Prompt
from nightdesk.choices import Role
from nightdesk.guards.levels import Level
from nightdesk.pipelines.dossier import Dossier
from nightdesk.pipelines.environment import Environment
from nightdesk.pipelines.excerpts import shown_sources
from nightdesk.pipelines.pipeline import ToolUser
from nightdesk.pipelines.plans import Plan
from nightdesk.pipelines.prompting import variables
from nightdesk.pipelines.recipe import Recipe
from nightdesk.pipelines.roles import plan_schema
from nightdesk.pipelines.verdicts import SourcedEvaluation
from nightdesk.text import likely_tokens

Output = TypeVar("Output")
# Below this, more is lost than saved, because a role's own instructions are no longer cached from brief to brief.
FEWEST_TOKENS = 3000


class Remark(BaseModel):
    remark: str


def from_common_start(
    conversation: Conversation[Output],
    role: Role,
    dossier: Dossier,
    recipe: Recipe,
    level: Level,
    environment: Environment,
) -> Conversation[Output]:
    """The conversation as it is, unless another role can share its sources and they are large enough to be worth it."""
    if not _has_company(role, recipe, level) or not dossier.sources:
        return conversation
    pipeline, own = recipe.pipeline, conversation.prompt
    tools = {it.spec.name: it.spec for user in get_args(ToolUser) for it in environment.tools(user, dossier, level)}
    known = variables(pipeline, dossier, None, level.short)
    known |= {"tools": list(tools), "sources": shown_sources(dossier, level.short, with_fetched=False)}
    start, style = pipeline.prompt("common-start.md", **known), pipeline.prompt("style.md", **known).context
    # A project's own frame may show the sources in a way of its own, or not at all.
    if likely_tokens(start.context) < FEWEST_TOKENS or start.context not in own.context:
        return conversation
    instructions = pipeline.prompt(
        "role.md",
        role="builder" if role == "fixer" else role,
        instructions=own.system.replace(style, "").strip(),
        tools=[tool.spec.name for tool in conversation.tools],
        fields=list((conversation.output or Remark).model_fields),
    )
    task = "\n\n".join([instructions.context, own.context.replace(start.context, "").strip(), own.task]).strip()
    return replace(
        conversation,
        prompt=Prompt(start.system, start.context, task, own.images),
        accept=conversation.accept if conversation.output else lambda reply: conversation.accept(_remark_in(reply)),
        declared_tools=list(tools.values()),
        output=_any_reply(plan_schema(dossier, pipeline)),
    )


def _has_company(role: Role, recipe: Recipe, level: Level) -> bool:
    """A site's draft outlasts the cache, and a model that costs nothing has nothing to save."""
    own, roles = recipe.lineup.roles[role], recipe.lineup.roles
    if recipe.pipeline.is_page or level.short or level.plain or own.endpoint.connection.listing.is_free:
        return False
    return sum(roles[user] == own for user in get_args(ToolUser)) > 1


@cache
def _any_reply(plan: type[Plan]) -> type[BaseModel]:
    """Every role's fields, with none required. It is only sent: a reply is read with its role's own schema."""
    fields: dict[str, Any] = {
        name: (field.annotation, Field(default_factory=str, description=field.description))
        for schema in (plan, SourcedEvaluation, Remark)
        for name, field in schema.model_fields.items()
    }
    return create_model("Reply", **fields)


def _remark_in(reply: str) -> str:
    with suppress(ValueError):
        return Remark.model_validate_json(reply).remark
    return reply
