"""Which tool, or which provider, is failing."""

import pandas as pd

from nightdesk.figures.books import Books
from nightdesk.figures.selections import BLOCKED, FAILED_CALLS, TOOL_ERRORS


def each_tool(books: Books, by_day: bool = False) -> pd.DataFrame:
    day = "day," if by_day else ""
    return books.sql(f"""
        SELECT {day} tool, calls, errors, errors / nullif(calls - blocked, 0) AS error_rate, blocked,
            latency[1] AS p50_s, latency[2] AS p95_s, latency[3] AS p99_s
        FROM (
            SELECT {day} tool, count(*) AS calls, count(*) FILTER ({TOOL_ERRORS.sql}) AS errors,
                count(*) FILTER ({BLOCKED.sql}) AS blocked,
                quantile_cont(latency_s, [0.5, 0.95, 0.99]) FILTER ({BLOCKED.sql} IS NOT true) AS latency
            FROM tools GROUP BY ALL
        ) ORDER BY {day} calls DESC""")


def each_model(books: Books) -> pd.DataFrame:
    return books.sql(f"""
        SELECT provider, model, count(*) AS calls, count(*) FILTER ({FAILED_CALLS.sql}) AS errors,
            errors / count(*) AS error_rate, avg(latency_s) AS mean_s, max(latency_s) AS slowest_s
        FROM calls GROUP BY provider, model ORDER BY errors DESC, count(*) DESC""")


def each_provider(models: pd.DataFrame) -> pd.DataFrame:
    providers = models.groupby("provider", as_index=False)[["calls", "errors"]].sum()
    return providers.assign(error_rate=providers.errors / providers.calls).sort_values("errors", ascending=False)


def each_error(books: Books) -> pd.DataFrame:
    """A retry is counted under the error that it followed, whatever came of it."""
    return books.sql("""
        SELECT error, count(*) AS calls, count(*) FILTER (next_attempt = attempt + 1) AS retries,
            sum(cost_usd) AS cost_usd, arg_max(message, ts) AS message
        FROM (
            SELECT error, attempt, cost_usd, message, ts,
                lead(attempt) OVER (PARTITION BY run_id, brief_id, part, step, round, turn ORDER BY ts) AS next_attempt
            FROM calls WHERE error IS NOT NULL OR attempt > 1
        ) WHERE error IS NOT NULL GROUP BY error ORDER BY count(*) DESC, error""")


def failed_tests(books: Books) -> pd.DataFrame:
    return books.sql("""
        SELECT name, if(step = 'check', 'machine check', 'criterion') AS kind, count(*) AS failures,
            arg_max(brief_id, ts) AS brief_id
        FROM (SELECT step, brief_id, ts, unnest(failed) AS name FROM {steps} WHERE comparison IS NULL)
        GROUP BY ALL ORDER BY failures DESC, name""")
