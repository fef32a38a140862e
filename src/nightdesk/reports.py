"""Queries on the ledger: DuckDB over the parquet files, returning pandas frames.

>>> Ledger("workspace", "Asia/Tokyo").spend().groupby("model").cost_usd.sum()
"""

import io
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

import duckdb
import pandas as pd

from nightdesk.storage.rows import COLUMNS
from nightdesk.storage.workspace import Workspace

SQL_TYPES = {
    str: "VARCHAR",
    int: "BIGINT",
    float: "DOUBLE",
    bool: "BOOLEAN",
    list: "VARCHAR[]",
    datetime: "TIMESTAMPTZ",
}
TOKENS = ["input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "thinking_tokens"]
# A brief that was skipped or left as a draft, and made later, has two outcomes, of which the later stands.
PROVISIONAL = "(status = 'skipped' OR coalesce(draft_kind, 'final') != 'final')"
PIECES = f"""(SELECT * FROM {{outcomes}} WHERE comparison IS NULL AND NOT {PROVISIONAL} UNION ALL
    SELECT * FROM {{outcomes}} earlier WHERE comparison IS NULL AND {PROVISIONAL} AND NOT EXISTS (
        SELECT 1 FROM {{outcomes}} later
        WHERE (later.brief_id, later.edition) = (earlier.brief_id, earlier.edition) AND later.ts > earlier.ts))"""


class Ledger:
    """The ledger between two days of one time zone, both included, optionally for one pipeline or model."""

    def __init__(
        self,
        workspace: str = "workspace",
        timezone: ZoneInfo | str = "UTC",
        since: date | None = None,
        until: date | None = None,
        pipeline: str | None = None,
        model: str | None = None,
    ) -> None:
        self.workspace = Workspace(workspace)
        self.timezone = ZoneInfo(str(timezone))
        self.damaged: list[str] = []  # files that could not be read, and are left out of every figure
        self._start = since and datetime.combine(since, time(), self.timezone).astimezone(UTC)
        self._end = until and datetime.combine(until + timedelta(1), time(), self.timezone).astimezone(UTC)
        self._only = {name: value for name, value in {"pipeline": pipeline, "model": model}.items() if value}
        self._files: dict[str, list[str]] = {}
        self._mixed: set[str] = set()  # the tables whose files may differ in their columns, which are slower to read

    def sql(self, query: str, **parameters: Any) -> pd.DataFrame:
        """Name the tables as {calls}, {tools}, {steps}, {outcomes} and {decisions}. Each gets a local `day` column."""
        query = query.replace("{pieces}", PIECES)
        tables = [table for table in COLUMNS if f"{{{table}}}" in query]
        for last_try in (False, False, True):
            text = query
            for table in tables:
                text = text.replace(f"{{{table}}}", self._table(table))
            try:
                frame = self._connection.execute(text, parameters).df()
                break
            except (duckdb.BinderException, duckdb.ParserException, duckdb.CatalogException):
                if last_try or not self._set_aside_damaged(tables):
                    raise
            except duckdb.Error:  # A file is damaged, or a run replaced it while it was being read.
                if last_try:
                    raise
                self._mixed.update(tables)
                self._set_aside_damaged(tables)
        for column in frame.select_dtypes("datetimetz"):
            frame[column] = frame[column].dt.tz_convert(self.timezone)
        return frame

    def spend(self) -> pd.DataFrame:
        """Calls, money and tokens by day, model, role, pipeline and level. Estimates and comparisons are apart."""
        return self.sql(f"""
            SELECT day, model, role, pipeline, level, estimated, comparison,
                count(*) AS calls, sum(cost_usd) AS cost_usd,
                coalesce(sum(cost_usd) FILTER (error IS NOT NULL), 0) AS failed_usd,
                sum(cache_saving_usd) AS cache_saving_usd, {", ".join(f"sum({it})::BIGINT AS {it}" for it in TOKENS)}
            FROM {{calls}} GROUP BY ALL ORDER BY day""")

    def daily_spend(self) -> pd.DataFrame:
        return self.sql("""
            SELECT day, if(comparison IS NULL, pipeline, 'comparisons') AS pipeline, sum(cost_usd) AS cost_usd
            FROM {calls} GROUP BY ALL ORDER BY day""")

    def unused_spend(self) -> pd.DataFrame:
        """Good calls whose work was not delivered: rounds after the best one, and briefs that failed."""
        return self.sql("""
            SELECT if(best_round IS NULL, 'Briefs that failed', 'Rounds after the best') AS what,
                sum(cost_usd) AS cost_usd
            FROM {calls} JOIN (
                SELECT brief_id, edition, arg_max_null(best_round, ts) AS best_round FROM {pieces}
                WHERE status IN ('draft', 'failed') GROUP BY ALL
            ) USING (brief_id, edition)
            WHERE error IS NULL AND (best_round IS NULL OR round > best_round) GROUP BY ALL""")

    def outcomes(self) -> pd.DataFrame:
        """Pieces and their cost by day, status, level, rounds and whether they went down the ladder."""
        return self.sql("""
            SELECT day, status, level, rounds, len(descents) > 0 AS descended,
                count(*) AS pieces, sum(cost_usd) AS cost_usd
            FROM {pieces} GROUP BY ALL ORDER BY day""")

    def pieces(
        self, search: str = "", status: str | None = None, dearest: bool = False, limit: int = 200
    ) -> pd.DataFrame:
        """The latest pieces, or the dearest."""
        return self.sql(
            f"""SELECT ts, brief_id, topic, status, level, rounds, cost_usd, budget_usd, reason, run_id FROM {{pieces}}
            WHERE ($search = '' OR contains(lower(concat_ws(' ', brief_id, topic, reason, run_id)), lower($search)))
                AND status = coalesce($status, status)
            ORDER BY {"cost_usd" if dearest else "ts"} DESC LIMIT $limit""",
            search=search.strip(),
            status=status,
            limit=limit,
        )

    def over_budget(self, limit: int = 200) -> pd.DataFrame:
        """Briefs that needed more than their own budget allowed."""
        return self.sql(
            """SELECT ts, brief_id, topic, status, level, cost_usd, budget_usd, run_id FROM {outcomes}
            WHERE comparison IS NULL AND (cause = 'budget' OR list_contains(descents, 'budget'))
            ORDER BY ts DESC LIMIT $limit""",
            limit=limit,
        )

    def attention(self, limit: int = 10, status: str | None = None) -> pd.DataFrame:
        """Briefs whose last outcome is not a pass: the failed first, then the skipped, then the drafts.

        An agent's answer is a draft with no file, and is listed only if a guard stepped in.
        """
        return self.sql(
            """SELECT ts, brief_id, topic, status, reason, run_id FROM {outcomes} own
            WHERE status != 'passed' AND status = coalesce($status, status) AND comparison IS NULL
                AND (status != 'draft' OR path IS NOT NULL OR len(descents) > 0) AND NOT EXISTS (
                SELECT 1 FROM {outcomes} later WHERE later.brief_id = own.brief_id AND later.ts > own.ts)
            ORDER BY status = 'draft', status, ts DESC LIMIT $limit""",
            status=status,
            limit=limit,
        )

    def tools(self, by_day: bool = False) -> pd.DataFrame:
        day = "day," if by_day else ""
        return self.sql(f"""
            SELECT {day} tool, calls, errors, errors / nullif(calls - blocked, 0) AS error_rate, blocked,
                latency[1] AS p50_s, latency[2] AS p95_s, latency[3] AS p99_s
            FROM (
                SELECT {day} tool, count(*) AS calls,
                    count(*) FILTER (error != 'blocked_repeat') AS errors,
                    count(*) FILTER (error = 'blocked_repeat') AS blocked,
                    quantile_cont(latency_s, [0.5, 0.95, 0.99])
                        FILTER (error IS DISTINCT FROM 'blocked_repeat') AS latency
                FROM {{tools}} GROUP BY ALL
            ) ORDER BY {day} calls DESC""")

    def tool_messages(self, limit: int = 15) -> pd.DataFrame:
        return self.sql(
            """SELECT tool, message, count(*) AS times, arg_max(brief_id, ts) AS brief_id FROM {tools}
            WHERE error != 'blocked_repeat' GROUP BY ALL ORDER BY times DESC, message LIMIT $limit""",
            limit=limit,
        )

    def provider_errors(self) -> pd.DataFrame:
        """Failed calls by day, model and class. `retries` counts second and later attempts."""
        return self.sql("""
            SELECT day, model, coalesce(error, 'recovered') AS error, count(*) AS calls,
                count(*) FILTER (attempt > 1) AS retries, sum(cost_usd) AS cost_usd
            FROM {calls} WHERE error IS NOT NULL OR attempt > 1 GROUP BY ALL ORDER BY day""")

    def model_latency(self) -> pd.DataFrame:
        return self.sql("""
            SELECT model, count(*) AS calls, count(error) / count(*) AS error_rate,
                avg(latency_s) AS mean_s, max(latency_s) AS slowest_s
            FROM {calls} GROUP BY ALL ORDER BY calls DESC""")

    def descents(self) -> pd.DataFrame:
        return self.sql("""
            SELECT error AS cause, level AS left_level, count(*) AS descents
            FROM {steps} WHERE step = 'descend' GROUP BY ALL ORDER BY descents DESC""")

    def failed_tests(self, limit: int = 15) -> pd.DataFrame:
        return self.sql(
            """SELECT name, if(step = 'check', 'machine check', 'criterion') AS kind, count(*) AS failures
            FROM (SELECT step, unnest(failed) AS name FROM {steps})
            GROUP BY ALL ORDER BY failures DESC, name LIMIT $limit""",
            limit=limit,
        )

    def fit_by_budget(self) -> pd.DataFrame:
        """For each pipeline and cent, the share of passed pieces that cost no more."""
        return self.sql("""
            SELECT pipeline, budget_usd,
                sum(pieces) OVER (PARTITION BY pipeline ORDER BY budget_usd)
                / sum(pieces) OVER (PARTITION BY pipeline) AS share
            FROM (SELECT pipeline, ceil(cost_usd * 100) / 100 AS budget_usd, count(*) AS pieces
                FROM {outcomes} WHERE status = 'passed' GROUP BY ALL)
            ORDER BY ALL""")

    def fit_by_turns(self) -> pd.DataFrame:
        """For each turn limit, the share of finished steps that needed no more."""
        return self.sql("""
            SELECT turns, sum(steps) OVER (ORDER BY turns) / sum(steps) OVER () AS share
            FROM (SELECT turns, count(*) AS steps FROM {steps} WHERE turns > 0 AND error IS NULL GROUP BY ALL)
            ORDER BY turns""")

    def timeline(self, brief_id: str) -> pd.DataFrame:
        """One brief's steps, calls and tool uses, each at the time it began."""
        shared = "run_id, edition, level, round, latency_s, error, message"
        return self.sql(
            f"""SELECT ts, 'call' AS kind, role || ' · ' || model AS what, {shared}, cost_usd, estimated,
                input_tokens + cache_read_tokens + cache_write_tokens AS input_tokens, output_tokens, thinking_tokens
            FROM {{calls}} WHERE brief_id = $brief
            UNION ALL BY NAME SELECT ts, 'tool' AS kind, tool AS what, {shared} FROM {{tools}} WHERE brief_id = $brief
            UNION ALL BY NAME SELECT ts - to_microseconds((coalesce(latency_s, 0) * 1e6)::BIGINT) AS ts, 'step' AS kind,
                step AS what, {shared} FROM {{steps}} WHERE brief_id = $brief
            ORDER BY ts""",
            brief=brief_id,
        )

    def choices(self) -> dict[str, list[str]]:
        """The pipelines and the models that there are to filter by."""
        found = self.sql("SELECT DISTINCT pipeline, model FROM {calls}")
        return {column: sorted(found[column].dropna().unique()) for column in ("pipeline", "model")}

    @cached_property
    def _connection(self) -> duckdb.DuckDBPyConnection:
        options: dict[str, Any] = {"memory_limit": "500MB", "autoinstall_known_extensions": False}
        # No cache of file contents: a run replaces each day's last file in place.
        connection = duckdb.connect(config=options | {"enable_external_file_cache": False})
        if not self.workspace.local:
            connection.register_filesystem(self.workspace.fs)
        return connection

    def _table(self, table: str) -> str:
        if table not in self._files:
            first, last = (f"date={moment:%Y-%m-%d}" if moment else "" for moment in (self._start, self._end))
            names = [name for name in self.workspace.sizes(f"ledger/{table}") if name.endswith(".parquet")]
            visible = [name for name in names if name.startswith("date=") and "/." not in name]
            self._files[table] = [name for name in visible if first <= name[:15] <= (last or "~")]
            if self._files[table] and not self._has_every_column(table, min(self._files[table])):
                self._mixed.add(table)
        nothing = ", ".join(f"NULL::{SQL_TYPES[kind]} AS {name}" for name, kind in COLUMNS[table].items())
        if not (files := self._files[table]):
            return f"(SELECT {nothing}, NULL::DATE AS day WHERE false)"
        paths = ", ".join(_literal(self.workspace.locate(f"ledger/{table}/{name}")) for name in files)
        conditions = [f"{name} = {_literal(value)}" for name, value in self._only.items()]
        conditions += [f"ts {sign} '{moment}'" for sign, moment in ((">=", self._start), ("<", self._end)) if moment]
        offsets = " ".join(
            f"WHEN ts < '{end}' THEN {seconds}" for end, seconds in self._offsets(min(files), max(files))
        )
        day = f"DATE '1970-01-01' + ((epoch_us(ts) // 1000000 + CASE {offsets} END) // 86400)::INTEGER"
        where = " AND ".join(conditions) or "true"
        rows = f"SELECT * FROM read_parquet([{paths}], hive_partitioning = false)"
        if table in self._mixed:  # A column that only later releases write is null in older files' rows.
            stored = f"read_parquet([{paths}], hive_partitioning = false, union_by_name = true)"
            rows = f"SELECT {nothing} WHERE false UNION ALL BY NAME SELECT * FROM {stored}"
        return f"(SELECT *, {day} AS day FROM ({rows}) WHERE {where})"

    def _has_every_column(self, table: str, name: str) -> bool:
        path = self.workspace.locate(f"ledger/{table}/{name}")
        try:
            columns = self._connection.read_parquet(path, hive_partitioning=False).columns
        except duckdb.Error:  # The query will find the damage, and name it.
            return False
        return set(columns) >= COLUMNS[table].keys()

    def _offsets(self, first_file: str, last_file: str) -> Iterator[tuple[datetime, int]]:
        """When each of the zone's offsets ends. Adding these is ten times as fast as DuckDB's own conversion."""
        moment, end = (datetime.fromisoformat(f"{name[5:15]}T00:00Z") for name in (first_file, last_file))

        def offset(at: datetime) -> int:
            return int((at.astimezone(self.timezone).utcoffset() or timedelta()).total_seconds())

        while moment <= end + timedelta(1):
            step = timedelta(days=1) if offset(moment) == offset(moment + timedelta(1)) else timedelta(minutes=15)
            if offset(moment) != offset(moment + step):
                yield moment + step, offset(moment)
            moment += step
        yield datetime(9999, 1, 1, tzinfo=UTC), offset(moment)

    def _set_aside_damaged(self, tables: list[str]) -> bool:
        from pyarrow import parquet

        before = len(self.damaged)
        for table in tables:
            for name in list(self._files[table]):
                try:
                    content = self.workspace.read(f"ledger/{table}/{name}") or b""
                    parquet.ParquetFile(io.BytesIO(content)).read().select(["id", "ts", "run_id", "brief_id"])
                except (ValueError, OSError, KeyError):
                    self._files[table].remove(name)
                    self.damaged.append(self.workspace.locate(f"ledger/{table}/{name}"))
        return len(self.damaged) > before


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """A frame's rows as plain values, with None for null."""
    import pyarrow

    rows: list[dict[str, Any]] = pyarrow.Table.from_pandas(frame, preserve_index=False).to_pylist()
    return rows


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
