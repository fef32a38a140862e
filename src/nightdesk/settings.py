"""Settings: flags first, then NIGHTDESK_* variables and .env, then nightdesk.toml."""

import io
import os
import tomllib
from collections.abc import Iterator
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from dotenv import load_dotenv
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError, model_validator
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)
from tzlocal import get_localzone_name

from nightdesk.catalog import PROVIDERS, ProviderName, provider_for
from nightdesk.choices import Effort, Role, Site
from nightdesk.errors import InputError, explain
from nightdesk.keys import SECRET_NAMES
from nightdesk.text import read_text

Dollars = Annotated[Decimal, Field(gt=0, le=1_000_000)]
Rate = Annotated[Decimal, Field(ge=0)]
Seconds = Annotated[PositiveFloat, Field(le=86_400)]
USUAL_MAX_TURNS = 15
SETTINGS_FILE, ENV_FILE, PIPELINES_FOLDER = Path("nightdesk.toml"), Path(".env"), Path("pipelines")


class Rates(BaseModel):
    """A model's price in dollars per million tokens."""

    model_config = ConfigDict(extra="forbid")
    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None


class RoleModel(BaseModel):
    """One entry of `[models]`: a table, or just the model's id."""

    model_config = ConfigDict(extra="forbid")
    model: Annotated[str, Field(min_length=1)] | None = None
    effort: Effort | None = None
    provider: ProviderName | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_id(cls, written: Any) -> Any:
        return {"model": written} if isinstance(written, str) else written

    def stays_with(self, provider: str) -> bool:
        """Whether this entry still makes sense when `provider` is to be the only one."""
        if self.provider:
            return self.provider == provider
        return provider_for(self.model, provider) == provider if self.model else not PROVIDERS[provider].is_free


class ModelsTable(BaseModel):
    """`[models]` alone, so that it can be read before the other settings are."""

    models: dict[Role, RoleModel]


class Settings(BaseSettings):
    """docs/settings.md describes every field."""

    model_config = SettingsConfigDict(env_prefix="NIGHTDESK_", extra="forbid", env_ignore_empty=True, frozen=True)

    briefs: Path | None = None
    topic_column: str | None = None
    style_guide: Path | None = None
    pipelines: Path = PIPELINES_FOLDER
    workspace: str = "workspace"
    state_url: str | None = Field(default=None, repr=False)
    timezone: ZoneInfo = Field(default_factory=lambda: ZoneInfo(get_localzone_name() or "UTC"))

    provider: ProviderName | None = None
    model: str | None = None
    models: dict[Role, RoleModel] = {}
    fallback: ProviderName | None = None
    prices: dict[str, Rates] = {}
    concurrency: Annotated[PositiveInt, Field(le=1000)] | None = None

    budget: Dollars | None = None
    daily_budget: Dollars = Decimal(10)
    monthly_budget: Dollars | None = None
    max_turns: PositiveInt | None = None
    repeat_window: PositiveInt = 5
    call_timeout: Seconds | None = None
    silence_timeout: Seconds | None = None
    step_timeout: Seconds | None = None
    deadline: Seconds | None = None
    slowest_speed: Annotated[float, Field(ge=0.1, le=1_000_000)] | None = None
    attempts: Annotated[PositiveInt, Field(le=10)] = 3
    backoff_min: Seconds = 4
    backoff_max: Seconds = 60
    degrade: bool = True

    economy: bool = False
    due: str = "12h"

    browser: Path | None = None
    browser_sandbox: bool = True
    contact: str | None = None
    searxng_url: str | None = None
    search_price: Rate | None = None

    site: Site | None = None
    publish_to: str | None = None
    auto_publish: bool = False
    notify: str | None = None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        from_project = read_settings_file(SETTINGS_FILE) if SETTINGS_FILE.exists() else {}
        layers = _without_overruled_models([init_settings(), env_settings(), from_project])
        return tuple(InitSettingsSource(settings_cls, layer) for layer in layers)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.auto_publish and not self.publish_to:
            raise ValueError("auto_publish needs publish_to")
        if self.pipelines != PIPELINES_FOLDER and not self.pipelines.is_dir():
            raise ValueError(f"pipelines: there is no folder {self.pipelines}")
        if self.shares_workspace and not self.shares_state:
            raise ValueError(
                "a workspace in an object store needs a PostgreSQL state_url, "
                "or every machine would have a budget of its own"
            )
        return self

    @property
    def shares_workspace(self) -> bool:
        return "://" in self.workspace and not self.workspace.startswith("file://")

    @property
    def shares_state(self) -> bool:
        return (self.state_url or "").startswith("postgres")


def _without_overruled_models(layers: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """The strongest layer comes first. Its `models` or `model` sets a weaker one's `models` aside, whole, and its
    `provider` sets aside the roles that would go to another.
    """
    above: dict[str, Any] = {}
    for layer in layers:
        kept = dict(layer)
        if "models" in above or above.get("model"):
            kept.pop("models", None)
        elif "models" in layer and (provider := above.get("provider")) in list(PROVIDERS):
            roles = ModelsTable(models=layer["models"]).models
            kept["models"] = {role: asked for role, asked in roles.items() if asked.stays_with(str(provider))}
        above = layer | above
        yield kept


def read_settings_file(path: Path) -> dict[str, Any]:
    try:
        fields = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from None
    for name in fields:
        if name.upper() in SECRET_NAMES:
            raise InputError(f"{path}: {name} belongs in {ENV_FILE}, which stays out of version control")
        if name not in Settings.model_fields and (meant := get_close_matches(name, Settings.model_fields, 1)):
            raise InputError(f"{path}: {name}: unknown key; did you mean {meant[0]}?")
    return fields


def load_settings(**flags: Any) -> Settings:
    """Settings for the project in the current folder. A flag that is None was not given."""
    if ENV_FILE.is_file():  # into the environment, where the keys are looked for too
        load_dotenv(stream=io.StringIO(read_text(ENV_FILE)))
    for name in os.environ:
        if name.startswith("NIGHTDESK_") and name.removeprefix("NIGHTDESK_").lower() not in Settings.model_fields:
            raise InputError(f"{name}: unknown setting")
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        raise InputError(f"settings: {explain(error)}") from None
    except SettingsError as error:
        raise InputError(f"settings: {error}") from None
