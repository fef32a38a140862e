"""The recipes that a comparison is given by name: settings files, and the built-in ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import toml  # type: ignore[import-untyped]

from nightdesk.errors import InputError
from nightdesk.guards.levels import Level
from nightdesk.keys import Keys
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.providers.endpoints import Endpoint, Lineup, lineups_for
from nightdesk.settings import Settings, load_settings, read_settings_file

BUILT_IN = ("default", "thrifty", "one-reply")
ONE_REPLY = Level(name="one-reply", thinking="deep", plain=True, as_in_chat=True)
# These decide how a piece is made. A recipe may be a copy of nightdesk.toml, and its other settings have no effect.
OF_A_RECIPE = {"provider", "model", "models", "prices", "pipelines", "style_guide", "budget", "degrade"}
OF_A_RECIPE |= {"max_turns", "repeat_window", "call_timeout", "silence_timeout", "step_timeout", "deadline"}
# Nothing is published, no other provider stands in for a recipe's own, and no batch's wait is counted as its time.
IN_EVERY_COMPARISON = {"auto_publish": False, "fallback": None, "economy": False}


@dataclass(frozen=True)
class Contender:
    name: str
    settings: Settings
    lineup: Lineup
    to_paste: str  # what makes it the project's own way
    is_one_reply: bool = False

    def pipeline(self, kind: str) -> Pipeline:
        pipeline = Pipeline(kind, self.settings.pipelines)
        return pipeline.with_ladder([ONE_REPLY]) if self.is_one_reply else pipeline


def comparison_settings(**flags: Any) -> Settings:
    return load_settings(**flags).model_copy(update=IN_EVERY_COMPARISON)


def contender(name: str, flags: Mapping[str, Any], keys: Keys) -> Contender:
    """`flags` are the command's own settings, which a recipe's overrule."""
    own = _own_settings(name, flags, keys)
    try:
        settings = comparison_settings(**{**flags, **own})
        lineup = lineups_for(settings, keys)[0]
    except InputError as error:
        raise InputError(f"recipe {name}: {error}") from None
    if name == "one-reply":
        ladder = toml.dumps({"ladder": [ONE_REPLY.model_dump(by_alias=True, exclude_defaults=True)]})
        return Contender(name, settings, lineup, f"# In pipelines/KIND/pipeline.toml\n{ladder}".strip(), True)
    return Contender(name, settings, lineup, f"# In nightdesk.toml\n{toml.dumps(own)}".strip() if own else "")


def _own_settings(name: str, flags: Mapping[str, Any], keys: Keys) -> dict[str, Any]:
    if name == "thrifty":
        return _thrifty(lineups_for(comparison_settings(**flags), keys)[0])
    if name in BUILT_IN:
        return {}
    if not Path(name).is_file():
        raise InputError(f"recipe {name}: there is no such file, and it is none of {', '.join(BUILT_IN)}")
    written = read_settings_file(Path(name))
    if unknown := sorted(written.keys() - Settings.model_fields.keys()):
        raise InputError(f"recipe {name}: {', '.join(unknown)}: unknown key")
    return {key: value for key, value in written.items() if key in OF_A_RECIPE}


def _thrifty(usual: Lineup) -> dict[str, Any]:
    """The cheap model plans and drafts. The usual ones judge, and mend whatever fails."""
    if usual.cheap == usual.roles["builder"].endpoint:
        raise InputError(f"recipe thrifty: there is no cheaper model than {usual.cheap.model} in these settings")

    def entry(endpoint: Endpoint) -> str | dict[str, str]:
        provider = endpoint.connection.name
        is_at_home = provider == usual.usual.connection.name
        return endpoint.model if is_at_home else {"model": endpoint.model, "provider": provider}

    models = {role: entry(choice.endpoint) for role, choice in usual.roles.items()}
    return {"models": models | {"planner": entry(usual.cheap), "builder": entry(usual.cheap)}}
