"""`nightdesk run --dry-run`."""

import os
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice

from nightdesk.briefs.brief import Brief
from nightdesk.cli.output import console, print_json, say, table
from nightdesk.errors import InputError
from nightdesk.keys import Keys
from nightdesk.languages import length_unit
from nightdesk.pipelines.changes import is_bookkeeping
from nightdesk.pipelines.forecast import Estimate, shortfalls
from nightdesk.pipelines.order import Order
from nightdesk.providers.endpoints import lineups_for
from nightdesk.research.reading import is_url
from nightdesk.storage.pace import Paces
from nightdesk.storage.workspace import Workspace
from nightdesk.text import shorten, usd

MAX_ROWS = 40


def show_order(order: Order, as_json: bool) -> None:
    budgets = {it.brief_id: order.pipelines[it.kind].budget_for(it, order.settings) for it in order.due}
    paces, left_today = _history(order)
    estimates = _estimates(order, paces)
    likely = {it.brief_id: it.likely for it in estimates}
    actions = dict.fromkeys(budgets, "make") | {it.brief_id: "done" if it.path else "failed" for it in order.done}
    listed = [brief for brief in order.briefs if not brief.marked_done or brief.brief_id in budgets]
    if as_json:
        enough = {it.brief_id: float(it.forecast.enough) for it in estimates if not it.covered}
        for brief in listed:
            name = brief.brief_id
            fields = brief.model_dump(exclude={"origin"}) | {"budget": brief.budget and float(brief.budget)}
            costs = {
                "max_cost_usd": float(budgets.get(name, 0)),
                "likely_cost_usd": round(float(likely.get(name, 0)), 4),
            }
            plan = {"action": actions.get(name, "later"), **costs, "needed_budget_usd": enough.get(name)}
            print_json({"brief_id": name} | fields | plan)
    else:
        _show_table(order, listed, actions, budgets, likely)
    warnings = [f"{outcome.brief_id}: {outcome.reason}" for outcome in order.done if not outcome.path][:MAX_ROWS]
    warnings += islice(_missing_sources(order), MAX_ROWS)
    if left_today < min(sum(likely.values()), order.settings.daily_budget):
        warnings.append(f"Today's cap has {usd(left_today)} left, so some of these would wait for tomorrow.")
    for warning in order.notices() + shortfalls(estimates, order.settings) + warnings:
        say(warning, stderr=True)
    try:
        lineups_for(order.settings, Keys())
    except InputError as error:
        say(f"A real run would stop: {error}", stderr=True)


def _missing_sources(order: Order) -> Iterator[str]:
    for brief in order.due:
        for address in brief.sources:
            # Path.exists would raise on a name that is too long, such as pasted text.
            if not (is_url(address) or os.path.exists(brief.source_path(address))):  # noqa: PTH110
                yield f"{brief.brief_id}: the source {address} does not exist"


def _history(order: Order) -> tuple[Paces, Decimal]:
    """How the models have been doing, and what is left of the day's cap."""
    if not (order.due and Workspace(order.settings.workspace).marker()):
        return Paces(), order.settings.daily_budget
    from nightdesk.storage.store import Store

    with Store(order.settings) as store:
        return store.paces, store.budget.balances().day.left


def _estimates(order: Order, paces: Paces) -> list[Estimate]:
    """Prices need no key, so without one they are those of the provider that the settings name, or of the first."""
    for keys in Keys(), Keys.stand_ins():
        with suppress(InputError):
            return order.estimates(lineups_for(order.settings, keys)[0], paces)
    return []


def _show_table(
    order: Order, listed: list[Brief], actions: dict[str, str], budgets: dict[str, Decimal], likely: dict[str, Decimal]
) -> None:
    shown = sorted(listed, key=lambda brief: brief.brief_id not in budgets)[:MAX_ROWS]
    labels = actions | dict.fromkeys(order.changed & budgets.keys(), "changed") | dict.fromkeys(order.kept, "kept")
    rows = []
    for brief in shown:
        money = [
            usd(round(amounts[brief.brief_id], 2)) if brief.brief_id in amounts else "" for amounts in (likely, budgets)
        ]
        rows.append([labels.get(brief.brief_id, "later"), brief.brief_id, _asked_for(brief), *money])
    console().print(table(["", "Brief", "Asks for", "Likely", "Budget"], rows))
    if len(listed) > MAX_ROWS:
        say(f"… and {len(listed) - MAX_ROWS:,} more; --json lists them all.")
    most, daily = sum(budgets.values(), Decimal(0)), order.settings.daily_budget
    done = len([outcome for outcome in order.done if outcome.path])
    counts = {
        "already done": done,
        "failed": len(order.done) - done,
        "beyond the limit": len(listed) - len(actions),
    }
    others = "".join(f", {count:,} {label}" for label, count in counts.items() if count)
    a_day = f", and {usd(daily)} a day" if most > daily else ""
    probably = f" Likely about {usd(round(sum(likely.values(), Decimal(0)), 2))}." if likely else ""
    say(f"\n{len(budgets):,} to make{others}. At most {usd(most)}{a_day}.{probably}")
    if extra := sorted({name or "#" for brief in listed for name in brief.extra if not is_bookkeeping(name)}):
        say(f"Other columns, only shown to the models: {shorten(', '.join(extra), 200)}.")


def _asked_for(brief: Brief) -> str:
    language = brief.known_language
    counts = "-".join(map(str, brief.length_range or [brief.length]))
    length = f"{counts} {length_unit(language)}" if brief.length else None
    if brief.translation_of:
        return f"A translation of {brief.translation_of}\n{brief.kind}, {language}"
    base = brief.base and f"changing {brief.base}"
    return f"{shorten(brief.topic, 60)}\n{', '.join(filter(None, [brief.kind, language, length, base]))}"
