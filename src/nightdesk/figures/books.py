"""The books: a part of the ledger together with the register. Money is always summed from calls."""

import re
from dataclasses import dataclass

import pandas as pd
import pyarrow
from pyarrow import compute

from nightdesk.figures.register import Register
from nightdesk.figures.selections import SPENT, Selection, Table
from nightdesk.reports import PURPOSE, TOKENS, Ledger

# A step that ends in one of these is never taken up again, so what it had paid for is lost.
ABANDONED = "('turn_limit', 'repeated_calls', 'cut_off', 'refusal', 'context_overflow', 'budget')"
# Whether a call was wasted may be settled after the period, and under another model.
CALLS_WITH_WASTE = f"""
    SELECT call.*, CASE
        WHEN call.error IS NOT NULL THEN 'Failed and cut-off calls'
        WHEN ended.status = 'failed' THEN 'Briefs that failed'
        WHEN abandoned.brief_id IS NOT NULL THEN 'Steps that looped or were stopped'
        WHEN call.part IS NULL AND call.round > ended.best_round THEN 'Rounds after the best'
    END AS waste
    FROM plain_calls AS call
    LEFT JOIN (
        SELECT brief_id, edition, arg_max(status, ts) AS status, arg_max_null(best_round, ts) AS best_round
        FROM {{outcomes_onward}} GROUP BY ALL
    ) AS ended ON ended.brief_id = call.brief_id AND ended.edition = call.edition
    LEFT JOIN (
        SELECT DISTINCT run_id, brief_id, edition, level, part, step, round FROM {{steps_onward}}
        WHERE error IN {ABANDONED}
    ) AS abandoned ON abandoned.brief_id = call.brief_id AND abandoned.run_id = call.run_id
        AND abandoned.edition = call.edition AND abandoned.level = call.level AND abandoned.step = call.step
        AND abandoned.round = call.round AND abandoned.part IS NOT DISTINCT FROM call.part"""
PLAIN_CALLS = f"SELECT *, {PURPOSE} FROM {{calls}}"
# A brief is in view if one of its calls is, or if it last changed in the period and no model is asked for.
PLAIN_BRIEFS = """
    SELECT register.* EXCLUDE (changed_day, is_in_period), coalesce(cost_usd, 0) AS cost_usd,
        coalesce(calls, 0) AS calls, if(is_in_period, changed_day, last_day) AS day
    FROM register LEFT JOIN (
        SELECT brief_id, sum(cost_usd) AS cost_usd, count(*) AS calls, max(day) AS last_day FROM {calls} GROUP BY ALL
    ) AS spent USING (brief_id)
    WHERE calls IS NOT NULL OR is_in_period"""
NOT_AS_PLANNED = "descent IS NOT NULL OR status NOT IN ('passed', 'unfinished')"
CAUSES = f"""
    SELECT brief_id, budget_usd, coalesce(descent, cause, if(level = 'full', 'rounds', NULL)) AS stopped_by
    FROM plain_briefs LEFT JOIN (
        SELECT brief_id, arg_max_null(cause, ts) AS cause, arg_max(budget_usd, ts) AS budget_usd
        FROM {{outcomes_onward}} SEMI JOIN (FROM plain_briefs WHERE {NOT_AS_PLANNED}) USING (brief_id) GROUP BY ALL
    ) USING (brief_id) WHERE {NOT_AS_PLANNED}"""
SHOWN: dict[Table, str] = {
    "calls": f"""ts, brief_id, cost_usd, provider, model, role, error, message, waste, purpose, level, edition, part,
        round, attempt, estimated, batch, cache_saving_usd, {", ".join(TOKENS)}, latency_s, run_id""",
    "tools": "ts, brief_id, tool, error, message, role, model, pipeline, level, round, latency_s, run_id",
    "briefs": """brief_id, status, review, cost_usd, topic, changed_at, reason, title, pipeline, level, draft_kind,
        edition, rounds, calls""",
}
LATEST_FIRST: dict[Table, str] = {"calls": "ts DESC", "tools": "ts DESC", "briefs": "changed_at DESC, brief_id"}


@dataclass(frozen=True)
class Total:
    rows: int
    cost_usd: float


class Books:
    def __init__(self, ledger: Ledger, register: Register) -> None:
        self.ledger, self._register = ledger, register
        self._kept: set[str] = set()
        ledger.provide("register", _in_view(register.table, ledger))

    def sql(self, query: str, **parameters: object) -> pd.DataFrame:
        """It can name `calls`, `tools` and `briefs`. A column that takes a join is there only if it is named."""
        named, tables = re.findall(r"(?:FROM|JOIN) (calls|tools|briefs)\b", query), {}
        if "calls" in named:
            tables["plain_calls"] = PLAIN_CALLS
            tables["calls"] = CALLS_WITH_WASTE if "waste" in query else "FROM plain_calls"
        if "tools" in named:
            tables["tools"] = "FROM {tools}"
        if "briefs" in named:
            tables["briefs"] = f"FROM {self._keep('plain_briefs', PLAIN_BRIEFS)}"
            if re.search("stopped_by|budget_usd", query):
                tables["briefs"] += f" LEFT JOIN {self._keep('causes', CAUSES)} USING (brief_id)"
        definitions = ", ".join(f"{name} AS NOT MATERIALIZED ({text})" for name, text in tables.items())
        return self.ledger.sql(f"WITH {definitions} {query}" if tables else query, **parameters)

    def totals(self, *selections: Selection) -> list[Total]:
        """In one pass, so they must be of one table, and none can be narrowed."""
        table = selections[0].table
        assert all(it.table == table and not it.narrowed for it in selections)
        sums = (f"count(*) FILTER ({it.sql}), coalesce(sum({_cost(table)}) FILTER ({it.sql}), 0)" for it in selections)
        found = self.sql(f"SELECT {', '.join(sums)} FROM {table}").iloc[0].tolist()
        return [Total(int(rows), float(cost)) for rows, cost in zip(found[::2], found[1::2], strict=True)]

    def total(self, selection: Selection) -> Total:
        found = self.split(selection)
        return Total(int(found["count"].sum()), float(found.cost_usd.sum()))

    def split(self, selection: Selection, *by: str) -> pd.DataFrame:
        """Its `count` and `cost_usd` for each value of these columns. They add up to its total."""
        columns = ", ".join([*by, "count(*) AS count", f"coalesce(sum({_cost(selection.table)}), 0) AS cost_usd"])
        query = f"SELECT {columns} FROM {selection.table} WHERE {selection.sql} GROUP BY ALL ORDER BY ALL"
        return self.sql(query, **selection.parameters)

    def rows(self, selection: Selection, limit: int | None = None, order: str = "", search: str = "") -> pd.DataFrame:
        """`search` is for briefs: words of the id, topic, title or reason, or the id of a run."""
        table, condition, parameters = selection.table, selection.sql, selection.parameters
        books = self._of_the_latest(selection, limit) if table == "calls" and limit and not order else self
        if search := search.strip():
            condition += """ AND (contains(lower(concat_ws(' ', brief_id, topic, title, reason)), lower($search))
                OR brief_id IN (SELECT brief_id FROM {outcomes_onward} WHERE run_id = $search))"""
            parameters |= {"search": search}
        query = f"SELECT {SHOWN[table]} FROM {table} WHERE {condition} ORDER BY {order or LATEST_FIRST[table]}"
        return books.sql(query + (f" LIMIT {limit}" if limit else ""), **parameters)

    def spend_by_brief(self, limit: int | None = None) -> pd.DataFrame:
        """Dearest first. An agent's runs and a comparison's trials have lines too, so that it adds up to all spend."""
        return self.sql(
            f"""SELECT brief_id, cost_usd, title, purpose, status, review, calls, first_call, last_call, topic FROM (
                SELECT brief_id, sum(cost_usd) AS cost_usd, max(purpose) AS purpose, count(*) AS calls,
                    min(ts) AS first_call, max(ts) AS last_call
                FROM calls WHERE {SPENT.sql} GROUP BY ALL ORDER BY cost_usd DESC {f"LIMIT {limit}" if limit else ""}
            ) LEFT JOIN register USING (brief_id) ORDER BY cost_usd DESC, brief_id"""
        )

    def _keep(self, name: str, query: str) -> str:
        """A page asks many things about the briefs, so their calls are summed only for the first."""
        if name not in self._kept:
            self.ledger.sql(f"CREATE OR REPLACE TEMPORARY TABLE {name} AS {query}")
            self._kept.add(name)
        return name

    def _of_the_latest(self, selection: Selection, limit: int) -> "Books":
        """The books of only those days that have its latest calls, so that no others are read in full and joined."""
        query = f"SELECT day FROM calls WHERE {selection.sql} ORDER BY ts DESC LIMIT {limit}"
        days, whole = self.sql(query, **selection.parameters).day, self.ledger
        if days.empty:
            return self
        period = days.min().date(), days.max().date()
        part = Ledger(whole.workspace.locate(), whole.timezone, *period, whole.pipeline, whole.model)
        part.damaged = whole.damaged
        return Books(part, self._register)


def _cost(table: Table) -> str:
    return "0.0::DOUBLE" if table == "tools" else "cost_usd"


def _in_view(register: pyarrow.Table, ledger: Ledger) -> pyarrow.Table:
    """With the local day on which each brief last changed, and whether that alone puts it in view."""
    local = compute.local_timestamp(register["changed_at"].cast(pyarrow.timestamp("us", str(ledger.timezone))))
    table = register.append_column("changed_day", local.cast(pyarrow.date32()))
    holds = pyarrow.repeat(ledger.model is None, len(table))
    tests = [
        (compute.greater_equal, "changed_day", ledger.since),
        (compute.less_equal, "changed_day", ledger.until),
        (compute.equal, "pipeline", ledger.pipeline),
    ]
    for test, column, value in tests:
        holds = compute.and_(holds, test(table[column], pyarrow.scalar(value))) if value else holds
    return table.append_column("is_in_period", holds)
