"""A made-up year that ends today: its ledger, a register to match, and piece folders."""

from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import parquet

from nightdesk.briefs.brief import Brief
from nightdesk.demo.month import Month, deliver, write_rounds
from nightdesk.figures.register import SCHEMA
from nightdesk.simulator.author import samples
from nightdesk.storage.ledger import arrow_schema
from nightdesk.storage.rows import COLUMNS
from nightdesk.storage.workspace import Workspace

DAYS, REGISTER = 365, "register.parquet"
ROWS_PER_BRIEF = {"calls": 5, "tools": 2.5, "steps": 7.5, "outcomes": 1}
WORDS = {
    "level": ["full"] * 18 + ["reduced", "minimal"],
    "provider": ["anthropic"],
    "model": ["claude-sonnet-5-6"] * 9 + ["claude-haiku-5-5"],
    "role": ["planner", "builder", "evaluator"],
    "step": ["plan", "build", "check", "evaluate"],
    "tool": ["write_file", "edit_file", "read_file", "verify_html"],
    "error": [None] * 80 + ["rate_limit", "tool_error", "blocked_repeat", "turn_limit"],
    "message": [None] * 40 + ["No such file.", "Too many requests."],
    "comparison": [None],
    "part": [None],
    "cause": [None, "budget", "daily_budget", "turn_limit"],
    "status": ["passed"] * 30 + ["draft", "draft", "skipped", "failed"],
    "review": ["published"] * 16 + ["approved", "approved", "unread", "sent back"],
    "descent": [None] * 18 + ["budget", "repeated_calls"],
}
dice = np.random.default_rng(1)


def write_year(calls: int) -> None:
    a_day, today, lines = round(calls / ROWS_PER_BRIEF["calls"] / DAYS), datetime.now(UTC).date(), []
    for number in range(DAYS):
        day, numbers = today - timedelta(DAYS - 1 - number), range(number * a_day, (number + 1) * a_day)
        briefs = pd.DataFrame({name: dice.choice(WORDS[name], a_day) for name in ("status", "level")}).assign(
            brief_id=[f"piece-{it}" for it in numbers],
            topic=[f"A made-up topic {it}, of about the usual length for one" for it in numbers],
            pipeline=dice.choice(["article", "article", "page"], a_day),
            edition=1,
        )
        for table in ROWS_PER_BRIEF:
            _write_rows(table, day, briefs)
        standing = {name: dice.choice(WORDS[name], a_day) for name in ("review", "descent")}
        standing |= {"rounds": dice.integers(1, 4, a_day), "changed_at": _moments(day, a_day), "title": briefs.topic}
        lines.append(briefs.assign(**standing, draft_kind=None, reason="", delivered=1, has_sources=False))
    parquet.write_table(pyarrow.Table.from_pandas(pd.concat(lines), SCHEMA, preserve_index=False), REGISTER)


def write_pieces(count: int) -> None:
    """Copies of one delivered article, of which every other one is approved."""
    month, folders = Month(Workspace("patterns")), []
    for name in "pattern-unread", "pattern-approved":
        scribe = month.scribe(Brief(**samples()["article-en"].brief | {"id": name}), days_ago=1)
        write_rounds(scribe, "article-en", ())
        deliver(scribe, "article-en")
        if name == "pattern-approved":
            scribe.approve()
        folders.append(Path("patterns/pieces", name))
    patterns = [
        (folder.name, {it.relative_to(folder): it.read_bytes() for it in folder.rglob("*") if it.is_file()})
        for folder in folders
    ]
    for number in range(count):
        name, contents = patterns[number % 2]
        for path, content in contents.items():
            (target := Path(f"workspace/pieces/piece-{number}", path)).parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content.replace(name.encode(), f"piece-{number}".encode()))


def _write_rows(table: str, day: date, briefs: pd.DataFrame) -> None:
    count = round(len(briefs) * ROWS_PER_BRIEF[table])
    made = {
        str: lambda name: dice.choice(WORDS.get(name, ["same"]), count),
        int: lambda name: dice.integers(1, 4000 if "tokens" in name else 4, count),
        float: lambda name: dice.random(count) / 10,
        bool: lambda name: dice.random(count) < 0.02,
        list: lambda name: [["headings"] if it else [] for it in dice.random(count) < 0.1],
        datetime: lambda name: _moments(day, count),
    }
    columns = {name: made[kind](name) for name, kind in COLUMNS[table].items()}
    whose = briefs.iloc[np.arange(count) * len(briefs) // count]
    columns |= {name: whose[name].to_numpy() for name in columns.keys() & set(briefs)}
    columns["id"] = [dice.bytes(16).hex() for _ in range(count)]
    if table == "calls":
        columns["attempt"] = np.where(dice.random(count) < 0.05, 2, 1)
    (folder := Path(f"workspace/ledger/{table}/date={day}")).mkdir(parents=True)
    parquet.write_table(pyarrow.table(columns, arrow_schema(table)), folder / "part-0000.parquet", compression="zstd")


def _moments(day: date, count: int) -> pd.DatetimeIndex:
    return pd.Timestamp(day, tz="UTC") + pd.to_timedelta(np.sort(dice.integers(0, 86400, count)), "s")
