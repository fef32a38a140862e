"""Helpers shared by the tests."""

import asyncio
import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx2
import pandas as pd
import pytest

from nightdesk.briefs.brief import Brief
from nightdesk.desk import Desk
from nightdesk.figures.books import Books
from nightdesk.figures.register import Register
from nightdesk.pipelines.order import Order
from nightdesk.reports import Ledger
from nightdesk.settings import Settings
from nightdesk.simulator.author import Author, samples
from nightdesk.simulator.exchange import Answer

ROOT = Path(__file__).parent.parent
QUICK = {"backoff_min": 0.01, "backoff_max": 0.05}
NIGHTDESK = [sys.executable, "-m", "nightdesk"]
TOPIC = samples()["article-en"].brief["topic"]
BOTH_DEFECTS = ("machine", "judged")


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def objects(self):
        return [json.loads(line) for line in self.out.splitlines()]


def brief(sample="article-en", **fields):
    return Brief(**{"id": sample} | samples()[sample].brief | fields)


def row(**fields):
    """A brief as a sheet's cells give it."""
    return Brief.model_validate(fields)


def write_files(root, files):
    root.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def files_of(folder):
    return {it.relative_to(folder).as_posix(): it.read_bytes() for it in Path(folder).rglob("*") if it.is_file()}


def edits_in_turn(*turns):
    """A builder whose every turn makes the next list of edits, and the last again and again."""
    left = list(turns)

    def edit(seen, usual):
        edits = left.pop(0) if len(left) > 1 else left[0]
        return Answer(calls=[("edit_file", {"path": path, "old": old, "new": new}) for path, old, new in edits])

    return edit


def editing(night, *turns, **plan):
    """A bare plan, and a builder that makes these edits. The evaluator passes all."""
    bare = {"language": "en", "reader": "", "approach": "", "outline": [], "required_phrases": []}
    bare["criteria"] = [{"id": "done", "test": "It is done."}]
    night.answering("planner", lambda seen, usual: Answer(json.dumps(bare | plan)))
    if turns:
        night.answering("builder", edits_in_turn(*turns))


def many(count):
    return [brief(id=f"piece-{number}", topic=f"{TOPIC} {number}") for number in range(count)]


def write_briefs(count):
    rows = [f"piece-{number},{TOPIC} {number}" for number in range(count)]
    Path("briefs.csv").write_text("\n".join(["id,topic", *rows]))
    return "briefs.csv"


def table(name, workspace="workspace"):
    rows = pd.read_parquet(f"{workspace}/ledger/{name}")
    return rows.sort_values("ts", ignore_index=True) if len(rows) else rows


def books(*filters, workspace="workspace", **named):
    return Books(ledger := Ledger(workspace, *filters, **named), Register(ledger.workspace))


def wait_until(condition, seconds=90):
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.05)
    return value


def ask_prefect(url, body=None, method="POST"):
    """Prefect's server answers 503 while its SQLite is locked, and expects its clients to ask again."""

    def answer():
        response = httpx2.request("GET" if body is None else method, url, json=body, timeout=30)
        return response.status_code != 503 and response

    response = wait_until(answer).raise_for_status()
    return response.json() if response.content else None


@contextmanager
def process(*command, env=None, **options):
    with Path(f"process-{time.monotonic_ns()}.log").open("w") as log:
        variables = os.environ | (env or {})
        started = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, env=variables, **options)
    started.output = Path(log.name).resolve().read_text
    try:
        yield started
    finally:
        started.terminate()
        try:
            started.wait(60)
        finally:
            started.kill()


class Night:
    """Runs briefs through the real flow, in the current folder's workspace."""

    def __init__(self, simulator):
        self.simulator = simulator

    def run(self, *briefs, **settings):
        from nightdesk.flows.produce import run_order

        settings = Settings(**QUICK | settings)
        order = Order(settings, briefs or [brief()])
        return order.done + (asyncio.run(run_order(Desk(settings), order)) if order.due else [])

    def one(self, *briefs, **settings):
        (outcome,) = self.run(*briefs, **settings)
        return outcome

    def with_defects(self, *defects):
        self.simulator.author = Author(lambda topic: defects)

    def answering(self, role, answer):
        """Have `answer(seen, usual)` reply for one role."""
        usual = self.simulator.author
        self.simulator.author = lambda seen: answer(seen, usual(seen)) if seen.role == role else usual(seen)

    def without_scenarios(self):
        """They take most of a page check's time."""
        self.answering("planner", lambda seen, usual: Answer(json.dumps(json.loads(usual.text) | {"scenarios": []})))

    def asked(self, role):
        return [seen for seen in self.simulator.requests if seen.role == role]

    @property
    def roles(self):
        return [seen.role for seen in self.simulator.requests]

    def assert_ledger_is_the_bill(self):
        calls, bill = table("calls"), float(self.simulator.meter.bill)
        assert calls.id.is_unique
        assert len(calls) == self.simulator.request_count
        if calls.estimated.any():
            assert calls.cost_usd[~calls.estimated].sum() <= bill + 1e-9 <= calls.at_most_usd.sum() + 2e-9
        else:
            assert calls.cost_usd.sum() == pytest.approx(bill, abs=1e-9)
