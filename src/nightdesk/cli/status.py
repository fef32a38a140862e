"""`nightdesk status`."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any

from nightdesk.cli.output import console, print_json, say, table
from nightdesk.errors import InputError
from nightdesk.figures.books import Books
from nightdesk.figures.pace import MonthsPace
from nightdesk.figures.register import Register
from nightdesk.figures.selections import ESTIMATED, NEEDS_ATTENTION, ON_COMPARISONS, PASSED, SPENT, WORST_FIRST
from nightdesk.learning.history import import_earlier_decisions
from nightdesk.learning.overruled import overruled_by_recipe
from nightdesk.pipelines.decisions import ReviewState
from nightdesk.pipelines.queue import Queue, read_queue
from nightdesk.reports import Ledger, records
from nightdesk.settings import Settings
from nightdesk.storage.piece import Piece
from nightdesk.storage.store import Store
from nightdesk.storage.workspace import Workspace
from nightdesk.text import shorten, usd

RECENT_DAYS = 7
DECISION_DAYS = 90
MAX_ROWS = 10
REVIEW_STATES: list[ReviewState] = ["unread", "changed since", "sent back", "approved", "published"]


def show_status(settings: Settings, as_json: bool) -> None:
    workspace = Workspace(settings.workspace)
    marker, found, backlog, exported = workspace.marker(), Queue(), None, True
    if marker:
        with Store(settings) as store:  # This also brings in the rows of a run that was killed.
            found = read_queue(store)
            import_earlier_decisions(store)
        exported = store.exported
    dropped: set[str] = set()  # carried over from the backlog, which has since cancelled or lost their rows
    if settings.briefs:
        from nightdesk.pipelines.order import Order, is_from

        try:
            due = {brief.brief_id for brief in Order.read(settings, [settings.briefs]).due}
        except InputError as damage:
            found.damaged.append(shorten(str(damage), 400))
        else:
            carried_over = [it.record.brief for it in found.waiting if it.state == "carried over"]
            backlog, dropped = len(due), {it.brief_id for it in carried_over if is_from(settings.briefs, it)} - due
    queue = [
        {"brief_id": it.record.brief.brief_id, "state": it.state, "reason": it.record.reason, "parts": it.parts}
        for it in found.waiting
        if it.record.brief.brief_id not in dropped
    ]
    register, today = Register(workspace), datetime.now(settings.timezone).date()
    lines, reviewed = register.table.to_pylist(), defaultdict(list)
    for line in lines:
        reviewed[line["review"]].append({"brief_id": line["brief_id"], "edition": line["delivered"]})
    with_sources = [line["brief_id"] for line in lines if line["delivered"] and line["has_sources"]]
    outdated = _outdated(settings, with_sources, found.damaged) if with_sources else []
    month, recent = (
        Books(Ledger(settings.workspace, settings.timezone, since), register)
        for since in (today.replace(day=1), today - timedelta(RECENT_DAYS - 1))
    )
    spent_today = month.total(SPENT.where(day=today)).cost_usd
    spent_month, estimated, compared = (it.cost_usd for it in month.totals(SPENT, ESTIMATED, ON_COMPARISONS))
    attention = recent.rows(NEEDS_ATTENTION, order=WORST_FIRST)[["brief_id", "status", "reason"]]
    running = {it["brief_id"] for it in queue if it["state"] == "running"}
    attention = attention[~attention.brief_id.isin(dropped | running)]
    ready = recent.rows(PASSED, MAX_ROWS)[["brief_id", "cost_usd"]]
    quarter = Ledger(settings.workspace, settings.timezone, since=today - timedelta(DECISION_DAYS - 1))
    overruled = records(overruled_by_recipe(quarter))
    damaged = sorted(
        {*month.ledger.damaged, *recent.ledger.damaged, *quarter.damaged, *found.damaged, *register.damaged}
    )
    if as_json:
        spend = {"today_usd": spent_today, "month_usd": spent_month, "daily_budget_usd": float(settings.daily_budget)}
        spend["comparisons_month_usd"] = compared
        lists: dict[str, Any] = {
            "queue": queue,
            "attention": attention.to_dict("records"),
            "passed": ready.to_dict("records"),
            "overruled": overruled,
        }
        lists |= {state.replace(" ", "_"): reviewed[state] for state in REVIEW_STATES} | {"source_changed": outdated}
        print_json({"simulated": bool(marker.get("simulated")), "due": backlog, "damaged": damaged} | spend | lists)
        return

    if not marker:
        say(f"Nothing has run in {workspace.locate()} yet.")
    elif marker["simulated"]:
        say("This workspace is simulated: no real model was called, and no money was spent.")
    monthly = f" of {usd(settings.monthly_budget)}" if settings.monthly_budget else ""
    daily = f"{usd(spent_today)} of {usd(settings.daily_budget)}"
    say(f"Spent today ({settings.timezone}): {daily}. This month: {usd(spent_month)}{monthly}.")
    if settings.monthly_budget and spent_month:
        say(MonthsPace(spent_month, today, float(settings.monthly_budget)))
    if estimated:
        say(f"Of the month's, {usd(estimated)} is an estimate for calls that were cut short.")
    if compared:
        say(f"Of the month's, {usd(compared)} went on comparisons.")
    if backlog is not None:
        say(f"Due in {settings.briefs}: {backlog:,}.")
    if not exported:
        say("These figures may lag: another nightdesk command is stuck, perhaps suspended, while writing the ledger.")
    for path in damaged:
        say(f"Damaged, and left out of these figures: {path}")
    sections: list[tuple[str, list[str], list[Any]]] = [
        (
            f"Queue ({len(queue):,})",
            ["Brief", "State"],
            [(it["brief_id"], "; ".join(filter(None, [it["state"], it["parts"]]))) for it in queue[:MAX_ROWS]],
        ),
        (
            f"Needs attention ({len(attention):,})",
            ["Brief", "Status", "Why"],
            [(*row[:2], shorten(row[2], 200)) for row in attention.head(MAX_ROWS).to_numpy()],
        ),
        (
            "A source has changed since; `nightdesk revise` reads it again",
            ["Brief", "Source"],
            [(it["brief_id"], ", ".join(it["sources"])) for it in outdated[:MAX_ROWS]],
        ),
        (
            "Review",
            ["State", "Pieces", "Briefs"],
            [
                (state, f"{len(pieces):,}", shorten(", ".join(str(it["brief_id"]) for it in pieces[:MAX_ROWS]), 200))
                for state in REVIEW_STATES
                if (pieces := reviewed[state])
            ],
        ),
        (
            f"What you made of editions that had passed, in the last {DECISION_DAYS} days",
            ["Recipe", "Hash", "Reviewed", "Sent back", "Only edited"],
            [
                (it["name"], it["recipe"], f"{it['reviewed']:,}", _share(it, "sent_back"), _share(it, "edited"))
                for it in overruled[:MAX_ROWS]
            ],
        ),
        ("Passed lately", ["Brief", "Cost"], [(name, usd(cost)) for name, cost in ready.to_numpy()]),
    ]
    for title, headings, rows in sections:
        if rows:
            console().print(f"\n{title}", style="bold")
            console().print(table(headings, rows))
    if max(len(attention), len(queue)) > MAX_ROWS:
        say(f"\nEach list shows its first {MAX_ROWS}. The dashboard and --json have the rest.")
    if (attention.status == "draft").any():
        say("\nA draft can be approved, revised with a note, or made again: nightdesk revise BRIEF --afresh")
    if marker and not queue and not outdated and attention.empty:
        say(f"\nNothing is waiting, and nothing from the last {RECENT_DAYS} days needs attention.")


def _share(recipe: dict[str, Any], column: str) -> str:
    return f"{recipe[column]:,} ({recipe[column] / recipe['reviewed']:.0%})"


def _outdated(settings: Settings, brief_ids: list[str], damaged: list[str]) -> list[dict[str, Any]]:
    """The pieces whose source files have changed. What can't be read is added to `damaged`."""
    from nightdesk.pipelines.sheets import PresentBriefs
    from nightdesk.pipelines.source_changes import changed_sources

    workspace, present, outdated = Workspace(settings.workspace), PresentBriefs(settings), []
    for piece in (Piece(workspace, brief_id) for brief_id in brief_ids):
        try:
            if (record := piece.record()) and (sources := changed_sources(piece, present.of(record.brief))):
                outdated.append({"brief_id": piece.brief_id, "sources": sources})
        except InputError as damage:
            damaged.append(str(damage))
    return outdated
