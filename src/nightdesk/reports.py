"""Queries on the ledger: DuckDB over the parquet files, returning pandas frames.

>>> Ledger("workspace", "Asia/Tokyo").spend().groupby("model").cost_usd.sum()
"""

import io
import re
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
PURPOSE = "if(comparison IS NULL, pipeline, 'comparisons') AS purpose"
# With `_onward`, a table has all rows since the period began, whatever the other filters are.
TABLE = re.compile(rf"\{{({'|'.join(COLUMNS)})(_onward)?\}}")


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
        self.since, self.until, self.pipeline, self.model = since, until, pipeline or None, model or None
        self._start = since and datetime.combine(since, time(), self.timezone).astimezone(UTC)
        self._end = until and datetime.combine(until + timedelta(1), time(), self.timezone).astimezone(UTC)
        self._only = {name: value for name, value in {"pipeline": pipeline, "model": model}.items() if value}
        self._files: dict[str, list[str]] = {}
        self._mixed: set[str] = set()  # the tables whose files may differ in their columns, which are slower to read

    def sql(self, query: str, **parameters: Any) -> pd.DataFrame:
        """Name the tables as {calls}, {tools}, {steps}, {outcomes} and {decisions}. Each gets a local `day` column."""
        tables = [match[1] for match in TABLE.finditer(query)]
        for last_try in (False, False, True):
            text = TABLE.sub(lambda match: self._table(match[1], is_onward=bool(match[2])), query)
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

    def provide(self, name: str, table: object) -> None:
        """Let queries name a frame or an Arrow table."""
        self._connection.register(name, table)

    def spend(self) -> pd.DataFrame:
        """Calls, money and tokens by day, model, role, pipeline and level. Estimates and comparisons are apart."""
        return self.sql(f"""
            SELECT day, provider, model, role, pipeline, {PURPOSE}, level, estimated, comparison,
                count(*) AS calls, sum(cost_usd) AS cost_usd,
                coalesce(sum(cost_usd) FILTER (error IS NOT NULL), 0) AS failed_usd,
                sum(cache_saving_usd) AS cache_saving_usd, {", ".join(f"sum({it})::BIGINT AS {it}" for it in TOKENS)}
            FROM {{calls}} GROUP BY ALL ORDER BY day""")

    def timeline(self, brief_id: str) -> pd.DataFrame:
        """One brief's steps, calls and tool uses, each at the time it began."""
        shared = "run_id, edition, part, level, round, latency_s, error, message"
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

    def _table(self, table: str, is_onward: bool) -> str:
        end, only = (None, {}) if is_onward else (self._end, self._only)
        first, last = (f"date={moment:%Y-%m-%d}" if moment else "" for moment in (self._start, end))
        if table not in self._files:
            names = [name for name in self.workspace.sizes(f"ledger/{table}") if name.endswith(".parquet")]
            visible = [name for name in names if name.startswith("date=") and "/." not in name]
            self._files[table] = [name for name in visible if first <= name[:15]]
            if self._files[table] and not self._has_every_column(table, min(self._files[table])):
                self._mixed.add(table)
        nothing = ", ".join(f"NULL::{SQL_TYPES[kind]} AS {name}" for name, kind in COLUMNS[table].items())
        if not (files := [name for name in self._files[table] if name[:15] <= (last or "~")]):
            return f"(SELECT {nothing}, NULL::DATE AS day WHERE false)"
        paths = ", ".join(_literal(self.workspace.locate(f"ledger/{table}/{name}")) for name in files)
        conditions = [f"{name} = {_literal(value)}" for name, value in only.items()]
        conditions += [f"ts {sign} '{moment}'" for sign, moment in ((">=", self._start), ("<", end)) if moment]
        offsets = " ".join(
            f"WHEN ts < '{until}' THEN {seconds}" for until, seconds in self._offsets(min(files), max(files))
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
        for table in set(tables):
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
