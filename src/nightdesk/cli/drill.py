"""`nightdesk drill`."""

import asyncio
import math
import multiprocessing
import os
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from nightdesk.agent.messages import Usage
from nightdesk.briefs.brief import Brief
from nightdesk.catalog import PROVIDERS
from nightdesk.cli.output import console, print_json, say, table
from nightdesk.cli.run import run_until_interrupted
from nightdesk.cli.simulated import empty_simulated_workspace, hurried, logged_events
from nightdesk.desk import HEARTBEAT_SECONDS, Desk
from nightdesk.errors import InputError
from nightdesk.flows.server import Server, prefect_server, ready
from nightdesk.keys import Keys
from nightdesk.pipelines.order import Order
from nightdesk.pipelines.outcome import Outcome
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.providers.endpoints import Endpoint, lineups_for
from nightdesk.settings import Settings
from nightdesk.simulator.clouds import simulated_name
from nightdesk.simulator.meter import MODELS
from nightdesk.simulator.rehearsals import REHEARSALS, Observed, Rehearsal, broken_promises, caught_by
from nightdesk.simulator.server import Simulator
from nightdesk.simulator.sized_author import filler
from nightdesk.storage.store import Store
from nightdesk.storage.workspace import Workspace
from nightdesk.text import slug, usd

FASTEST_CLOCK = 200
# The clock never runs so fast that one of the user's own limits would be shorter than this many real seconds.
SHORTEST_LIMITS = {"deadline": 20, "step_timeout": 10, "call_timeout": 3, "silence_timeout": 1}
TOKENS_PER_SECOND = 100
STAND_INS = {"claude": "claude-sonnet-5-6", "gemini": "gemini-3.8-flash"}
ANY_THINKING = ("adaptive", "effort", "enabled", "disabled", "minimal", "low", "medium", "high")


def run_drill(own: Settings, workspace: str, only: list[str], as_json: bool) -> int:
    chosen = [it for it in REHEARSALS if not only or any(word in it.name for word in only)]
    if not chosen:
        raise InputError(f"no such rehearsal; there are: {', '.join(it.name for it in REHEARSALS)}")
    folder = empty_simulated_workspace(workspace)
    update = {"workspace": str(folder), **_simulated_models(own)}
    allowed = [getattr(own, name) / seconds for name, seconds in SHORTEST_LIMITS.items() if getattr(own, name)]
    speed = max(1, min([FASTEST_CLOCK, *allowed]))
    settings = hurried(own, speed).model_copy(update=update)
    say(f"Simulated: no key is used and nothing is spent. Your time limits run {speed:g} times as fast.", stderr=True)
    with prefect_server() as server:
        results = run_until_interrupted(_rehearse_all(chosen, settings, speed, server))
    broken = [result for result in results if result["broken"]]
    if as_json:
        for result in results:
            print_json(result | {"simulated": True})
    else:
        rows = [
            (
                it["fault"],
                it["caught_by"],
                it["status"],
                it["level"],
                it["next_run"],
                usd(it["cost_usd"]),
                f"{it['seconds']:.1f} s",
                "BROKEN: " + ", ".join(it["broken"]) if it["broken"] else "kept",
            )
            for it in results
        ]
        console().print(table(["Fault", "Caught by", "Status", "Level", "Next run", "Spend", "Time", "Promises"], rows))
        verdict = f"{len(broken)} of {len(results)} broke a promise" if broken else "Every promise held"
        say(f"\n{verdict}. All figures are simulated.")
        say(f"To look closer: nightdesk dashboard --workspace {workspace}")
    return 1 if broken else 0


def _simulated_models(own: Settings) -> dict[str, Any]:
    """Claude stands in for a model on the user's own machine, which has no bill to check."""
    free = {name for name, listing in PROVIDERS.items() if listing.is_free}
    update: dict[str, Any] = {
        "fallback": None if own.fallback in free else own.fallback,
        "models": {role: asked for role, asked in own.models.items() if asked.provider not in free},
    }
    if own.provider in free:
        update |= {"provider": "anthropic", "model": None, "models": {}}
    elif not own.provider and not own.model:
        with_keys = (name for name, it in PROVIDERS.items() if it.chosen_by_key and Keys().get(*it.key_names))
        update["provider"] = next(with_keys, "anthropic")
    return update


async def _rehearse_all(
    chosen: list[Rehearsal], settings: Settings, speed: float, server: Server | None
) -> list[dict[str, Any]]:
    await ready(server)
    results: list[dict[str, Any]] = []
    for rehearsal in chosen:
        say(f"{len(results) + 1}/{len(chosen)} {rehearsal.name}", stderr=True)
        with Simulator(rehearsal.author(), tokens_per_second=TOKENS_PER_SECOND, clock_speed=speed) as simulator:
            last = server if rehearsal is chosen[-1] else None
            results.append(await _rehearse(rehearsal, settings.model_copy(update=rehearsal.settings), simulator, last))
    return results


async def _rehearse(
    rehearsal: Rehearsal, settings: Settings, simulator: Simulator, server: Server | None
) -> dict[str, Any]:
    briefs, lineups = _briefs_for(rehearsal, settings), lineups_for(settings, Keys(simulator.variables()))
    for lineup in lineups:
        for endpoint in lineup.endpoints:
            _teach_price(endpoint)
    builder = lineups[0].roles["builder"].endpoint
    if rehearsal.trouble:
        rehearsal.trouble(simulator, simulated_name(builder.model))
    if builder == lineups[0].cheap and not settings.fallback and rehearsal.blameless:
        rehearsal = replace(rehearsal, deliverable=False)  # With one model there is nothing to stand in for it.
    tonight = _on_a_new_day(settings, briefs)
    if rehearsal.kill:
        await _run_and_kill(briefs[0], tonight, simulator)
    first_run = in_the_end = await _run(briefs, tonight, simulator, server)
    within_daily_cap = simulator.meter.bill <= settings.daily_budget
    if rehearsal.blameless and any(it.status == "skipped" or it.draft_kind == "interim" for it in first_run):
        simulator.faults.clear()
        ample_day = settings.model_copy(update={"daily_budget": max(settings.daily_budget, Decimal(len(briefs)))})
        in_the_end = await _run(briefs, _on_a_new_day(ample_day, briefs), simulator, server)

    names = {brief.brief_id for brief in briefs}
    events = [event for event in logged_events(Path(settings.workspace)) if event["brief_id"] in names]
    seconds = max(event["latency_s"] for event in events if event["event"] == "outcome")
    budget = Pipeline("article", settings.pipelines).budget_for(briefs[0], settings)
    within_budgets = simulator.meter.bill <= budget * len(briefs) and all(it.cost_usd <= budget for it in in_the_end)
    overtime = seconds > (settings.deadline or math.inf)
    observed = Observed(first_run, in_the_end, events, within_daily_cap and within_budgets, overtime)
    worst = _worst(first_run)
    return {
        "fault": rehearsal.name,
        "caught_by": caught_by(events),
        "seconds": seconds,
        "broken": broken_promises(rehearsal, observed, simulator),
        "status": worst.status,
        "level": worst.level,
        "next_run": None if in_the_end is first_run else _worst(in_the_end).status,
        "cost_usd": sum(outcome.cost_usd for outcome in in_the_end),
    }


def _briefs_for(rehearsal: Rehearsal, settings: Settings) -> list[Brief]:
    name, sources = slug(rehearsal.name), []
    if rehearsal.source_bytes:
        workspace = Workspace(settings.workspace)
        workspace.write("source.txt", filler("en", rehearsal.source_bytes))
        sources = [workspace.locate("source.txt")]
    ids = [name] if rehearsal.briefs == 1 else [f"{name}-{number + 1}" for number in range(rehearsal.briefs)]
    return [Brief(id=it, topic=f"Rehearsal {it}", length=rehearsal.words or 600, sources=sources) for it in ids]


def _on_a_new_day(settings: Settings, briefs: list[Brief]) -> Settings:
    """All rehearsals share one workspace and one date, so the caps are raised by what midnight would have freed."""
    with Store(settings, simulated=True) as store:
        day = store.budget.balances().day
        held_back = max(store.budget.balances(brief.brief_id, edition=1).brief.doubt for brief in briefs)
    budget = Pipeline("article", settings.pipelines).budget_for(briefs[0], settings) + held_back
    return settings.model_copy(update={"daily_budget": settings.daily_budget + day.spent + day.doubt, "budget": budget})


async def _run(briefs: list[Brief], settings: Settings, simulator: Simulator, server: Server | None) -> list[Outcome]:
    from nightdesk.flows.produce import run_order

    order = Order(settings, briefs)
    made = await run_order(Desk(settings, Keys(simulator.variables())), order, server) if order.due else []
    return order.done + made


def _worst(outcomes: list[Outcome]) -> Outcome:
    return min(outcomes, key=lambda outcome: (outcome.path is not None, outcome.status == "passed"))


def _teach_price(endpoint: Endpoint) -> None:
    """A model that the simulator lacks behaves as the provider's default one, at its own price."""
    model, price = endpoint.model, endpoint.price
    kinds = {"input": "input_tokens", "output": "output_tokens", "cache_read": "cache_read_tokens"}
    rates = {name: str(price.cost(Usage(**{kind: 1000}), datetime.now(UTC)) * 1000) for name, kind in kinds.items()}
    known = MODELS.get(simulated_name(model))
    like = known or replace(MODELS[STAND_INS[endpoint.connection.wire]], thinking=ANY_THINKING)
    if not known or price.rates:
        MODELS[model] = replace(like, **rates)  # type: ignore[arg-type]


async def _run_and_kill(brief: Brief, settings: Settings, simulator: Simulator) -> None:
    """A real run in a process of its own, killed outright while a call is in flight."""
    from prefect.settings import get_current_settings

    arguments = settings, brief, simulator.variables(), get_current_settings().api.url
    victim = multiprocessing.get_context("spawn").Process(target=_run_alone, args=arguments)
    victim.start()
    try:
        while victim.is_alive() and not any(charge.fault for charge in simulator.meter.charges):
            await asyncio.sleep(0.02)
        await asyncio.sleep(2 * HEARTBEAT_SECONDS)  # On the fast clock, one missed heartbeat would be minutes.
    finally:
        victim.kill()
        victim.join()


def _run_alone(settings: Settings, brief: Brief, variables: dict[str, str], prefect_url: str) -> None:
    os.environ["PREFECT_API_URL"] = prefect_url
    from nightdesk.flows.produce import run_order

    asyncio.run(run_order(Desk(settings, Keys(variables)), Order(settings, [brief])))
