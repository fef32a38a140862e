"""What an entry of the catalog says about a provider. It imports no SDK, so that `--help` stays quick."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

from nightdesk.choices import Tier

Wire = Literal["claude", "gemini"]  # A format of requests and replies, named after the models that speak it.
Variables = Mapping[str, str]  # Those of the environment that are set, with no space around their values.

CONNECT_SECONDS = 20
ERRAND_SECONDS = 120  # This is for every request that is not a model's reply.
USUAL_SLOWEST_SPEED = 30  # A healthy model writes at least this many tokens a second.


@dataclass(frozen=True)
class Client:
    """An SDK's client, logged in."""

    sdk: Any
    close: Callable[[], Awaitable[None]]
    # A cloud's own libraries raise errors that the SDK lets through. Each is given a cause from `errors.OWNERS`.
    foreign_errors: Mapping[type[Exception], str] = field(default_factory=dict)


@dataclass(frozen=True)
class Route:
    """How a provider is reached in one wire format. The defaults assume the least."""

    connect: Callable[[Variables], Client]
    stops_on_hang_up: bool = False  # Otherwise the whole reply is written, and billed, with nobody listening.
    sends_pings: bool = False  # Otherwise nothing may arrive while a tool call is written.
    counting_id: Callable[[str], str] = str  # The id under which a model's tokens are counted.
    without_schemas: tuple[str, ...] = ()  # These models take an output schema elsewhere, but not here.


@dataclass(frozen=True)
class Extra:
    """An optional part of Nightdesk, and a module that shows whether it is installed."""

    name: str
    module: str


@dataclass(frozen=True)
class Listing:
    routes: Mapping[Wire, Route]
    models: Mapping[Tier, str]
    price_table: str | None  # This is the provider's id in genai-prices, or None if its models are free.

    key_names: tuple[str, ...] = ()  # Any one of these secrets logs in.
    other_logins: tuple[str, ...] = ()  # So does any of these variables, which are no secrets.
    other_secrets: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()  # All of these variables must be set.
    # Besides its first key, these variables point it at the simulator, whose address replaces {url}.
    simulated: Mapping[str, str] = field(default_factory=dict)
    extra: Extra | None = None
    chosen_by_key: bool = False  # Otherwise it is used only when it is named.

    model_id: Callable[[str], str] = str  # Turns a name that a user wrote into the provider's own.
    model_variable: str | None = None  # Where there are no default models, this variable may name one.
    surcharge: Callable[[Variables], Decimal] = lambda variables: Decimal(1)  # It multiplies the table's prices.
    has_batches: bool = False
    has_flex: bool = False  # Whether it sells calls at the batch price that may have to queue, or be shed.
    describes_models: bool = False  # Whether it tells if a model is current.
    in_process: bool = False  # Whether Nightdesk itself runs the model's server.
    concurrency: int = 8
    slowest_speed: float = USUAL_SLOWEST_SPEED

    @property
    def is_free(self) -> bool:
        return self.price_table is None

    @property
    def secret_names(self) -> tuple[str, ...]:
        return *self.key_names, *self.other_secrets

    def wire_for(self, model: str) -> Wire | None:
        """None if the model's name shows that it is not to be had here. A free provider may call its own anything."""
        named: Wire | None = None if self.is_free else family_of(model)
        if named is None:
            return next(iter(self.routes))
        return named if named in self.routes else None


def family_of(model: str) -> Wire | None:
    return "claude" if "claude" in model else "gemini" if "gemini" in model else None
