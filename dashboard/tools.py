"""Which tool, or which provider, is misbehaving. Every line leads to its failing calls."""

import streamlit as st

from nightdesk.dashboard import charts
from nightdesk.dashboard.tables import SHOWN_ROWS, Figure, counted, figures, label, rows_of, table
from nightdesk.dashboard.view import View
from nightdesk.figures.errors import each_error, each_model, each_provider, each_tool
from nightdesk.figures.selections import BLOCKED, FAILED_CALLS, TOOL_CALLS, TOOL_ERRORS

MEASURES = ["calls", "error_rate", "blocked", "p50_s", "p95_s", "p99_s"]


def show(view: View) -> None:
    books = view.books
    tools, models, errors = each_tool(books), each_model(books), each_error(books)
    calls, failed, blocked = (int(tools[name].sum()) for name in ("calls", "errors", "blocked"))
    figures(
        {
            "Tool calls": Figure(f"{calls:,}", f"To {counted(len(tools), 'tool')}", rows_of(TOOL_CALLS)),
            "Tool errors": Figure(
                f"{failed:,}", f"{failed / max(calls - blocked, 1):.1%} of those that ran", rows_of(TOOL_ERRORS)
            ),
            "Blocked repeats": Figure(f"{blocked:,}", "Not run, and not counted as errors", rows_of(BLOCKED)),
            "Provider errors": Figure(
                f"{models.errors.sum():,}", f"{errors.retries.sum():,} of them were retried", rows_of(FAILED_CALLS)
            ),
        }
    )
    st.subheader("Providers", anchor=False)
    providers = each_provider(models)
    table("Each provider", providers, [rows_of(FAILED_CALLS.where(provider=it)) for it in providers.provider])
    of_model = zip(models.provider, models.model, strict=True)
    table("Each model", models, [rows_of(FAILED_CALLS.where(provider=it, model=model)) for it, model in of_model])
    table("Errors and retries by class", errors, [rows_of(FAILED_CALLS.where(error=it)) for it in errors.error])
    by_day = books.split(FAILED_CALLS, "day", "error")
    charts.over_time("Provider errors over time", by_day, "count", "error", rows_of(FAILED_CALLS))

    st.subheader("Tools", anchor=False)
    table("Each tool", tools, [rows_of(TOOL_ERRORS.where(tool=it)) for it in tools.tool])
    measure = st.pills(
        "Show", MEASURES, default="calls", required=True, format_func=label, key="of", bind="query-params"
    )
    is_a_count = measure in ("calls", "blocked")
    charts.over_time(
        "Tools over time", each_tool(books, by_day=True), measure, "tool", rows_of(TOOL_CALLS), not is_a_count
    )
    messages = (
        books.split(TOOL_ERRORS, "tool", "message").drop(columns="cost_usd").sort_values("count", ascending=False)
    )
    first = messages.head(SHOWN_ROWS)
    links = [
        rows_of(TOOL_ERRORS.where(tool=it, message=said)) for it, said in zip(first.tool, first.message, strict=True)
    ]
    table("Commonest tool errors", first, links, whole=lambda: messages)
