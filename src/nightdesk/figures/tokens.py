"""What each kind of token has cost."""

from collections.abc import Mapping
from datetime import UTC, datetime

import pandas as pd

from nightdesk.agent.messages import Usage
from nightdesk.catalog import PROVIDERS
from nightdesk.errors import InputError
from nightdesk.providers.prices import Price
from nightdesk.settings import Rates

KINDS = {
    "Input, uncached": "input_tokens",
    "Read from cache": "cache_read_tokens",
    "Written to cache": "cache_write_tokens",
    "Output, visible": "output_tokens",
    "Output, thinking": "output_tokens",
}
OTHER = "Searches, and models with no price"


def token_kinds(spend: pd.DataFrame, own_prices: Mapping[str, Rates]) -> pd.DataFrame:
    """The ledger has one charge for a call. It is shared out by the model's prices, so the kinds add up to it.

    `spend` is a result of `Ledger.spend`.
    """
    tokens, dollars = dict.fromkeys([*KINDS, OTHER], 0), dict.fromkeys([*KINDS, OTHER], 0.0)
    columns = ["cost_usd", "thinking_tokens", *dict.fromkeys(KINDS.values())]
    by_model = spend.groupby(["provider", "model"], dropna=False, as_index=False)[columns].sum()
    for row in by_model.to_dict("records"):
        counts = {kind: int(row[column]) for kind, column in KINDS.items()}
        counts["Output, thinking"] = int(row["thinking_tokens"])
        counts["Output, visible"] -= counts["Output, thinking"]
        rates = _rates(row["provider"], row["model"], own_prices)
        weights = {kind: count * rates.get(kind, 0) for kind, count in counts.items()}
        for kind, count in counts.items():
            tokens[kind] += count
            dollars[kind] += row["cost_usd"] * weights[kind] / (sum(weights.values()) or 1)
        dollars[OTHER] += 0 if sum(weights.values()) else row["cost_usd"]
    kinds = [kind for kind in tokens if kind != OTHER or dollars[OTHER]]
    return pd.DataFrame([(it, dollars[it], tokens[it]) for it in kinds], columns=["kind", "cost_usd", "tokens"])


def _rates(provider: str, model: str, own_prices: Mapping[str, Rates]) -> dict[str, float]:
    if not (table := provider in PROVIDERS and PROVIDERS[provider].price_table):
        return {}
    try:
        price, now = Price.of(model, table, own_prices), datetime.now(UTC)
    except InputError:
        return {}
    return {kind: float(price.cost(Usage.model_validate({column: 1000}), now)) for kind, column in KINDS.items()}
