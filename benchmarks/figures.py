"""The arithmetic of the peer benchmark, from the simulator's own bill."""

from dataclasses import dataclass, replace

import pandas as pd
from playback import WORKS, Played

from nightdesk.simulator.exchange import Counted
from nightdesk.simulator.meter import Charge
from nightdesk.simulator.pacing import Pace

USUAL_MODEL = "claude-sonnet-5-6"
OURS, ECONOMY, THRIFTY = "Nightdesk", "Nightdesk, economy", "Nightdesk, thrifty"
UNTIMED = ECONOMY, THRIFTY
DOLLARS = ["input_usd", "thinking_usd", "writing_usd", "usd"]


@dataclass(frozen=True)
class Run:
    calls: pd.DataFrame  # a row for each call
    seconds: float  # for the whole batch, start-up included


def call_rows(played: list[Played], charges: list[Charge], pace: Pace, started: float) -> pd.DataFrame:
    rows = []
    for one, charge in zip(played, charges, strict=True):
        turn, tokens = one.turn, charge.tokens
        uncached = Counted(input=tokens.prompt, thinking=tokens.thinking, visible=tokens.visible)
        waited = pace.latency + pace.seconds_for(tokens.output)
        rows.append(
            {"brief": turn.brief, "kind": turn.kind, "role": turn.role, "work": turn.work, "round_trips": 1}
            | {
                "usd": float(charge.cost),
                "thinking_usd": float(charge.cost - replace(charge, tokens=replace(tokens, thinking=0)).cost),
                "writing_usd": float(charge.cost - replace(charge, tokens=replace(tokens, visible=0)).cost),
                "uncached_usd": float(replace(charge, tokens=uncached).cost),
                "batch_usd": float(replace(charge, tokens=uncached, batch=True).cost),
                "usual_model_usd": float(replace(charge, model=USUAL_MODEL).cost),
                "waited_s": waited,
                "answered_s": one.asked_at + waited - started,
            }
        )
    return _with_input(pd.DataFrame(rows))


def _with_input(calls: pd.DataFrame) -> pd.DataFrame:
    return calls.assign(input_usd=calls.usd - calls.thinking_usd - calls.writing_usd)


def with_best_caching(calls: pd.DataFrame) -> pd.DataFrame:
    """For each role and kind of piece, the cache is turned off if it cost more than it saved."""
    totals = calls.groupby(["role", "kind"])[["usd", "uncached_usd"]].transform("sum")
    return _with_input(calls.assign(usd=calls.usd.where(totals.usd <= totals.uncached_usd, calls.uncached_usd)))


def ratios(runs: dict[str, Run], timed: bool) -> dict[str, float | None]:
    """Each is over whichever peer is best on that measure. The last four are the headline."""
    ours, economy = runs[OURS].calls, runs[ECONOMY].calls
    peers = [run for name, run in runs.items() if name not in (OURS, *UNTIMED)]

    def best(column: str) -> float:
        return min(peer.calls[column].sum() for peer in peers)

    times = {
        "piece_time_ratio": _piece_seconds(ours) / min(_piece_seconds(peer.calls) for peer in peers),
        "time_ratio": runs[OURS].seconds / min(peer.seconds for peer in peers),
    }
    least_possible = min(peer.calls.groupby("brief").waited_s.sum().max() for peer in peers)
    return {
        "round_trip_ratio": len(ours) / best("round_trips"),
        "cost_ratio_without_check_rounds": ours.usd[ours.work != "after_checks"].sum() / best("usd"),
        "cost_ratio_at_usual_model": ours.usual_model_usd.sum() / best("usd"),
        "economy_cost_ratio_at_usual_model": economy.usual_model_usd.sum() / best("usd"),
        "economy_like_for_like_ratio": economy.usd.sum() / best("batch_usd"),
        "thrifty_cost_ratio": runs[THRIFTY].calls.usd.sum() / best("usd"),
        "piece_time_ratio": times["piece_time_ratio"] if timed else None,
        "time_over_peer_waiting_ratio": runs[OURS].seconds / least_possible if timed else None,
        "cost_ratio": ours.usd.sum() / best("usd"),
        "time_ratio": times["time_ratio"] if timed else None,
        "economy_cost_ratio": economy.usd.sum() / best("usd"),
        "checking_ratio": ours.usd.sum() / ours.usd[ours.work == "draft"].sum(),
    }


def _piece_seconds(calls: pd.DataFrame) -> float:
    """From the start of the batch to a piece's last reply, on average."""
    return calls.groupby("brief").answered_s.max().mean()


def _of_kind(run: Run, kind: str) -> Run:
    calls = run.calls[run.calls.kind == kind]
    return Run(calls, calls.answered_s.max())


def report(runs: dict[str, Run], timed: bool) -> str:
    ours = runs[OURS].calls
    groups = {kind: {name: _of_kind(run, kind) for name, run in runs.items()} for kind in sorted(set(ours.kind))}
    groups = {"all": runs} | groups
    parts = [f"For each accepted piece ({label}):\n{_table(group, timed)}" for label, group in groups.items()]
    table = pd.DataFrame({label: ratios(group, timed) for label, group in groups.items()}, dtype=float)
    saved = (ours.usual_model_usd.sum() - ours.usd.sum()) / ours.brief.nunique()
    parts.append(f"Nightdesk's ratios:\n{table.dropna().round(2).to_string()}")
    parts.append(f"Models cheaper than {USUAL_MODEL} save Nightdesk ${saved:.4f} a piece.")
    return "\n\n".join(parts)


def _table(runs: dict[str, Run], timed: bool) -> str:
    rows = {}
    for name, run in runs.items():
        calls, pieces = run.calls, run.calls.brief.nunique()
        by_work = calls.groupby("work").usd.sum().reindex(WORKS, fill_value=0)
        rows[name] = (pd.concat([calls[["round_trips", *DOLLARS]].sum(), by_work]) / pieces).round(4).to_dict()
        if timed and name not in UNTIMED:
            seconds = {
                "waited_s": calls.waited_s.sum() / pieces,
                "piece_s": _piece_seconds(calls),
                "batch_s": run.seconds,
            }
            rows[name] |= {column: round(value) for column, value in seconds.items()}
    return pd.DataFrame(rows).T.to_string(na_rep="")
