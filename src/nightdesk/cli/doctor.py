"""`nightdesk doctor`."""

import asyncio
import shutil
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

from nightdesk.agent.messages import Prompt, Request
from nightdesk.briefs.brief import Brief
from nightdesk.briefs.style import StyleGuide
from nightdesk.checks.browser import Browser
from nightdesk.cli.output import console, table
from nightdesk.errors import Failure, InputError, StorageError
from nightdesk.guards.levels import LADDER
from nightdesk.guards.timing import economy_margin, seconds_until
from nightdesk.keys import Keys
from nightdesk.pipelines.forecast import Forecaster
from nightdesk.pipelines.order import Order
from nightdesk.pipelines.pipeline import Pipeline, known_kinds
from nightdesk.providers.endpoints import Endpoint, connections_of, lineups_for
from nightdesk.publishing.publish import target_of
from nightdesk.settings import USUAL_MAX_TURNS, Settings, load_settings
from nightdesk.storage.pace import Paces
from nightdesk.storage.store import Store
from nightdesk.storage.workspace import Workspace
from nightdesk.text import usd

# A row of the table: ok, warning or failed; what was looked at; and what was found, with the fix.
Row = tuple[str, str, str]
LEAST_FREE_BYTES = 200_000_000
FIXES = {
    "bad_key": "put a working key in the environment or in .env",
    "unknown_model": "choose a current model, or remove `model` to use the default ladder",
    "connection": "check the network and the provider's base URL",
}


def examine(**flags: Any) -> int:
    try:
        settings = load_settings(**flags)
        rows = [("ok", "Settings", f"days begin at midnight in {settings.timezone}")]
        looks: list[tuple[str, Callable[[Settings], Iterator[Row]]]] = [
            ("Provider", _providers),
            ("Workspace", _workspace),
            ("Briefs", _briefs),
            ("Guards", _guards),
            ("Publishing", _publishing),
        ]
        for name, look in looks:
            try:
                for row in look(settings):
                    rows.append(row)
            except (InputError, StorageError) as error:
                rows.append(("failed", name, str(error)))
    except InputError as error:
        rows = [("failed", "Settings", str(error))]
    console().print(table(["", "Check", "Finding"], rows))
    return 1 if any(row[0] == "failed" for row in rows) else 0


def _providers(settings: Settings) -> Iterator[Row]:
    lineups = lineups_for(settings, Keys())

    async def ask_every_provider() -> list[Row]:
        endpoints = dict.fromkeys(endpoint for lineup in lineups for endpoint in lineup.endpoints)
        rows = [await _model(endpoint) for endpoint in endpoints]
        for connection in connections_of(lineups):
            await connection.close()
        return rows

    yield from asyncio.run(ask_every_provider())
    article = Pipeline("article", settings.pipelines)
    budget = min(settings.budget or article.definition.budget, settings.daily_budget)
    forecast = Forecaster(lineups[0], Paces(), StyleGuide(), settings.economy).of(Brief(topic="Any"), article)
    if budget < forecast.first_pass:
        yield "warning", "Budget", f"{usd(budget)} means a lower level; the full one needs {usd(forecast.enough)}"


async def _model(endpoint: Endpoint) -> Row:
    connection, model = endpoint.connection, endpoint.model
    if connection.listing.in_process:
        return "ok", "Provider", f"{connection.name}, {model}; it is downloaded by the first run"
    try:
        return await asyncio.wait_for(_ask_about(endpoint), 20)
    except InputError as error:
        return "failed", model, connection.keys.scrub(str(error))
    except Failure as failure:
        if failure.cause == "bad_request" and not connection.listing.describes_models:
            return "warning", model, f"priced, but only a run can show that it works: {connection.name} won't count it"
        fix = FIXES.get(failure.cause, "see the provider’s console")
        return "failed", model, f"{connection.keys.scrub(str(failure))}; {fix}"
    except TimeoutError:
        return "failed", model, f"no answer; {FIXES['connection']}"


async def _ask_about(endpoint: Endpoint) -> Row:
    """Each of these questions is free of charge."""
    listing, adapter, model = endpoint.connection.listing, endpoint.connection.adapter, endpoint.model
    if listing.is_free and adapter.supports_tools:
        return "ok", model, "the server answers, and the model is given tools"
    if listing.is_free:
        return "warning", model, "the server answers, but the model has no tools, so it writes at the minimal level"
    if not listing.describes_models:
        await adapter.count_tokens(Request(model, "least", Prompt(system="", context="Hello."), max_tokens=1))
        return "ok", model, f"priced, and {endpoint.connection.name} takes the login"
    if notice := await adapter.retirement(model):
        return "warning", model, f"{notice}: move to a current model"
    return "ok", model, "priced, current, and the key can use it"


def _workspace(settings: Settings) -> Iterator[Row]:
    workspace = Workspace(settings.workspace)
    workspace.write(".tmp/doctor", "writable?")
    workspace.remove(".tmp/doctor")
    if workspace.local and (free := shutil.disk_usage(workspace.root).free) < LEAST_FREE_BYTES:
        yield "failed", "Workspace", f"only {free // 10**6} MB are free: make room, or move the workspace"
    if workspace.marker() or settings.state_url:
        with Store(settings):
            pass
    yield (
        "ok",
        "Workspace",
        f"{workspace.locate()} can be written; state in {'PostgreSQL' if settings.shares_state else 'SQLite'}",
    )


def _briefs(settings: Settings) -> Iterator[Row]:
    async def browser_version() -> str:
        browser = Browser(settings.browser, settings.browser_sandbox)
        try:
            return (await browser.start()).version
        finally:
            await browser.close()

    yield "ok", "Pipelines", ", ".join(pipeline.kind for pipeline in _pipelines(settings))
    order = Order.read(settings, [settings.briefs]) if settings.briefs else Order(settings, [])
    if settings.briefs:
        yield "ok", "Briefs", f"{len(order.briefs):,} in {settings.briefs}, {len(order.due):,} due"
    try:
        yield "ok", "Browser", f"Chromium {asyncio.run(browser_version())}"
    except InputError as error:
        yield "failed" if any(it.is_page for it in order.pipelines.values()) else "warning", "Browser", str(error)


def _pipelines(settings: Settings) -> list[Pipeline]:
    return [Pipeline(kind, settings.pipelines) for kind in known_kinds(settings.pipelines)]


def _guards(settings: Settings) -> Iterator[Row]:
    budgets = [f"{usd(settings.budget or it.definition.budget)} a brief ({it.kind})" for it in _pipelines(settings)]
    month = [f"{usd(settings.monthly_budget)} a month"] if settings.monthly_budget else []
    yield "ok", "Budget", ", ".join([*budgets, f"{usd(settings.daily_budget)} a day", *month])
    turns = (
        f"{settings.max_turns} a step" if settings.max_turns else f"{USUAL_MAX_TURNS} a step, and more for long sources"
    )
    yield "ok", "Turn limit", turns
    limits = {
        "silence": settings.silence_timeout,
        "call": settings.call_timeout,
        "step": settings.step_timeout,
        "brief": settings.deadline,
    }
    fixed = [seconds for seconds in limits.values() if seconds]
    said = ", ".join(f"{name} {seconds:g} s" if seconds else f"{name} by size" for name, seconds in limits.items())
    if fixed == sorted(fixed):
        yield "ok", "Timeouts", said
    else:
        yield "warning", "Timeouts", f"{said}: put them in rising order, or a stuck call uses up the time for its retry"
    yield "ok", "Repeated calls", f"window of {settings.repeat_window}"
    pauses = f"{settings.backoff_min:g} to {settings.backoff_max:g} s apart"
    yield "ok", "Retries", f"{settings.attempts} attempts, {pauses}; fallback: {settings.fallback or 'none'}"
    yield "ok", "Logs", f"{settings.workspace}/logs"
    if settings.degrade:
        yield "ok", "Degradation", ", ".join([*(level.name for level in LADDER), "skip"])
    else:
        yield "warning", "Degradation", "off, so any limit skips the brief: remove `degrade = false`"
    until_due = seconds_until(settings.due, datetime.now(settings.timezone))
    if settings.economy and until_due <= economy_margin(settings, until_due):
        yield "warning", "Economy", f"due {settings.due} leaves no time for batches: set a later `due`"


def _publishing(settings: Settings) -> Iterator[Row]:
    if settings.site or settings.publish_to:
        yield (
            "ok",
            "Publishing",
            target_of(settings, Keys()).name + (", automatically" if settings.auto_publish else ""),
        )
