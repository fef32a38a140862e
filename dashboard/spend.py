"""Where the money went."""

import pandas as pd
import streamlit as st

from nightdesk.dashboard import charts
from nightdesk.dashboard.tables import dollars, figures, table
from nightdesk.dashboard.view import View

SPLITS = ["model", "role", "pipeline", "level"]


def show(view: View) -> None:
    spend, unused = view.ledger.spend(), view.ledger.unused_spend()
    spend["pipeline"] = spend.pipeline.mask(spend.comparison.notna(), "comparisons")
    estimated = spend[spend.estimated]
    failed = pd.DataFrame({"what": ["Failed and cut-off calls"], "cost_usd": [spend.failed_usd.sum()]})
    wasted = pd.concat([failed, unused])
    figures(
        {
            "Spent": (dollars(spend.cost_usd.sum()), f"{spend.calls.sum():,} calls"),
            "Of which estimated": (
                dollars(estimated.cost_usd.sum()),
                f"Estimated, for calls that sent no usage ({estimated.calls.sum():,})",
            ),
            "Thrown away": (dollars(wasted.cost_usd.sum()), "Work that is in no delivered piece"),
            "Saved by caching": (dollars(spend.cache_saving_usd.sum()), "Net of the cost of writing to it"),
        }
    )
    split = st.segmented_control(
        "Split days by", [*SPLITS, "charge"], default="model", required=True, key="by", bind="query-params"
    )
    spend["charge"] = spend.estimated.map({False: "reported", True: "estimated"})
    charts.over_time("Spend over time", spend, "cost_usd", split)
    dearest = view.ledger.pieces(dearest=True, limit=10)
    table(
        "Dearest briefs", dearest[["brief_id", "cost_usd", "budget_usd", "status", "level", "rounds", "reason", "ts"]]
    )

    for pair in (SPLITS[:2], SPLITS[2:]):
        for column, name in zip(st.columns(2), pair, strict=True):
            with column:
                charts.ranked(f"By {name}", spend, "cost_usd", name)
    left, right = st.columns(2)
    with left:
        charts.ranked("Token kinds", _token_kinds(spend), "tokens", "kind")
    with right:
        charts.ranked("What was thrown away", wasted, "cost_usd", "what")
    table("Briefs that hit their budget", view.ledger.over_budget())


def _token_kinds(spend: pd.DataFrame) -> pd.DataFrame:
    kinds = {
        "Input, uncached": spend.input_tokens,
        "Read from cache": spend.cache_read_tokens,
        "Written to cache": spend.cache_write_tokens,
        "Output, visible": spend.output_tokens - spend.thinking_tokens,
        "Output, thinking": spend.thinking_tokens,
    }
    return pd.DataFrame({"kind": list(kinds), "tokens": [counts.sum() for counts in kinds.values()]})
