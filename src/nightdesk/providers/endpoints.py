"""From the settings to the models that a run calls: who plays each role, at what price, over which connection."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from nightdesk.catalog import PROVIDERS, maker_of, provider_for
from nightdesk.choices import ROLES, Effort, Role, Thinking, Tier
from nightdesk.errors import InputError
from nightdesk.keys import Keys
from nightdesk.providers.connection import Connection
from nightdesk.providers.prices import Price
from nightdesk.providers.profiles import Profile
from nightdesk.settings import Rates, RoleModel, Settings

__all__ = ["Choice", "Connection", "Endpoint", "Lineup", "Opened", "connections_of", "lineups_for"]

Opened = dict[tuple[str, str], Connection]  # by provider, and wire format or model
USUAL_EFFORT: Effort = "medium"
NO_CHARGE = Rates(input=Decimal(0), output=Decimal(0))


@dataclass(frozen=True)
class Endpoint:
    """One priced model on one connection."""

    connection: Connection
    model: str
    price: Price
    profile: Profile

    @property
    def name(self) -> str:
        return f"{self.connection.name} {self.model}"

    def __hash__(self) -> int:
        return hash((self.connection.name, self.model))


@dataclass(frozen=True)
class Choice:
    endpoint: Endpoint
    effort: Effort


@dataclass(frozen=True)
class Lineup:
    """A model for each role, and a cheap one for the bottom of the ladder."""

    usual: Endpoint  # for an agent that has none of the roles
    cheap: Endpoint
    roles: Mapping[Role, Choice]
    cheap_may_fix: bool = False  # It may not if the settings say who builds or who fixes.

    def choice(self, role: Role | None, tier: Tier, thinking: Thinking) -> Choice:
        own = self.roles[role] if role else Choice(self.usual, USUAL_EFFORT)
        if tier == "cheap":
            own = Choice(self.cheap, USUAL_EFFORT)
        return own if thinking == "deep" else Choice(own.endpoint, "least")

    @property
    def endpoints(self) -> list[Endpoint]:
        return list(dict.fromkeys([self.usual, *(choice.endpoint for choice in self.roles.values()), self.cheap]))


def lineups_for(settings: Settings, keys: Keys, opened: Opened | None = None) -> list[Lineup]:
    """The models to use, then the fallback's if there is one. Refuses whatever a run could not do as asked.

    `opened` has connections to use again, and gets the new ones.
    """
    endpoints, provider = _Endpoints(settings, keys, {} if opened is None else opened), _main_provider(settings, keys)
    lineups = [_lineup(endpoints, provider, settings.model, settings.models)]
    if settings.fallback and settings.fallback != provider:
        lineups.append(_lineup(endpoints, settings.fallback, None, {}))
    for connection in connections_of(lineups):
        if settings.economy and not (connection.has_batches or connection.listing.is_free):
            raise InputError(
                f"economy mode needs a batch API, and calls to provider {connection.name} would cost the full price: "
                "turn economy off, or use another provider"
            )
    return lineups


def connections_of(lineups: list[Lineup]) -> list[Connection]:
    return list(dict.fromkeys(endpoint.connection for lineup in lineups for endpoint in lineup.endpoints))


class _Endpoints:
    """Makes a run's endpoints, so that those of one provider and wire format share a connection."""

    def __init__(self, settings: Settings, keys: Keys, opened: Opened) -> None:
        self._prices, self._keys, self._connections = settings.prices, keys, opened

    def named(self, provider: str, name: str) -> Endpoint:
        listing = PROVIDERS[provider]
        model = listing.model_id(name)
        if not (wire := listing.wire_for(model)):
            raise InputError(f"model {name} belongs to provider {maker_of(model)}, not {provider}")
        # Free models differ in whether they have tools, which an adapter states once for all its models.
        shared_by = provider, model if listing.is_free else wire
        if shared_by not in self._connections:
            self._connections[shared_by] = Connection(provider, wire, self._keys)
        if listing.price_table:
            price = Price.of(model, listing.price_table, self._prices, listing.surcharge(self._keys.variables))
        else:
            price = Price(model, "", NO_CHARGE)
        connection = self._connections[shared_by]
        return Endpoint(connection, model, price, connection.add_model(model))

    def default(self, provider: str, tier: Tier) -> Endpoint:
        listing = PROVIDERS[provider]
        if model := listing.models.get(tier) or self._keys.get(listing.model_variable or ""):
            return self.named(provider, model)
        raise InputError(f"provider {provider} has no default model: name one, or set {listing.model_variable}")


def _lineup(endpoints: _Endpoints, provider: str, pinned: str | None, asked_for: Mapping[Role, RoleModel]) -> Lineup:
    usual = endpoints.named(provider, pinned) if pinned else endpoints.default(provider, "mid")
    cheap = usual if pinned else endpoints.default(provider, "cheap")
    roles: dict[Role, Choice] = {}
    for role in ROLES:
        asked = asked_for.get(role, RoleModel())
        if asked.model:
            own = endpoints.named(asked.provider or provider_for(asked.model, provider), asked.model)
            choice = Choice(own, USUAL_EFFORT)
        elif asked.provider:
            choice = Choice(endpoints.default(asked.provider, "mid"), USUAL_EFFORT)
        else:
            choice = roles["builder"] if role == "fixer" else Choice(usual, USUAL_EFFORT)
        roles[role] = _with_effort(role, choice.endpoint, asked.effort) if asked.effort else choice
    return Lineup(usual, cheap, roles, cheap_may_fix=cheap != usual and not asked_for.keys() & {"builder", "fixer"})


def _with_effort(role: Role, endpoint: Endpoint, effort: Effort) -> Choice:
    if not endpoint.profile.takes(effort):
        taken = ", ".join(["least", *endpoint.profile.efforts])
        raise InputError(f"models.{role}: {endpoint.model} does not take the effort {effort}, only {taken}")
    return Choice(endpoint, effort)


def _main_provider(settings: Settings, keys: Keys) -> str:
    """A cloud or a local model is never chosen unasked: AWS keys, for one, may be there for the workspace."""
    with_keys = [name for name, it in PROVIDERS.items() if it.chosen_by_key and keys.get(*it.key_names)]
    by_key = [name for name in with_keys if name != settings.fallback]
    name = next(filter(None, [settings.provider, maker_of(settings.model or ""), *by_key]), None)
    if name is None:
        raise InputError(
            "no provider: set ANTHROPIC_API_KEY for Claude, set GEMINI_API_KEY for Gemini, "
            "or pass --provider local for a model on this machine"
        )
    return name
