"""The dashboard's own pages on a year of made-up rows, and its Review page on made-up piece folders.

uv run benchmarks/ledger_queries.py [--calls 1000000] [--pieces 10000]

Each page is run whole by Streamlit's test runner, so its queries, charts and tables are timed, and no browser is.
"""

import argparse
import logging
import os
import runpy
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from pathlib import Path
from unittest import mock

import streamlit
from harness import measure, scratch_project
from made_up_year import REGISTER, write_pieces, write_year
from pyarrow import parquet
from streamlit.testing.v1 import AppTest

from nightdesk.dashboard import view
from nightdesk.figures.register import Register
from nightdesk.storage.workspace import Workspace

PAGES = ["Review", "Overview", "Spend", "Tools", "Degradation", "Compare", "Pieces", "Rows"]
REPEATS = 3


@dataclass(frozen=True)
class Taken:
    seconds: float
    processor_seconds: float  # of all threads together, which says more than the clock on a busy machine


def timed(work: Callable[[], object]) -> Taken:
    started, used = time.monotonic(), time.process_time()
    work()
    return Taken(time.monotonic() - started, time.process_time() - used)


def open_page(title: str, register: Register, **address: str) -> Taken:
    """The test runner's own start is left out."""
    app = AppTest.from_string("import streamlit; streamlit.session_state.run()", default_timeout=600)
    app.query_params.update(address)
    script, page, taken = str(files("nightdesk.dashboard").joinpath("app.py")), streamlit.Page, []
    app.session_state["run"] = lambda: taken.append(timed(lambda: runpy.run_path(script)))
    with (
        mock.patch.object(streamlit, "Page", lambda show, **it: page(show, **it, default=it["title"] == title)),
        mock.patch.object(view, "kept_register", lambda location: register),
    ):
        app.run()
    assert not app.exception and not app.error and app.title[0].value == title, (app.exception, app.error)
    return taken[0]


def report(name: str, run: Callable[[], Taken], repeats: int = REPEATS) -> None:
    middle = sorted((run() for _ in range(repeats)), key=lambda it: it.seconds)[repeats // 2]
    print(f"  {name}: {middle.seconds:.2f} s ({middle.processor_seconds:.2f} s of processor)", flush=True)


def time_year() -> None:
    """Only ten pieces have folders. The register's table is read from a file that was written with the ledger."""
    register = Register(Workspace("workspace"))
    register.table = parquet.read_table(REGISTER)
    open_page("Overview", register, period="Today")  # Its modules are loaded once, as in a server.
    views = [(title, title, {}) for title in PAGES]
    views += [("A search", "Pieces", {"search": "topic 12"}), ("A piece", "Pieces", {"brief": "piece-7"})]
    for period in "12 months", "30 days":
        for name, title, address in views:
            report(f"{name}, {period}", partial(open_page, title, register, period=period, **address))


def time_review() -> None:
    workspace = Workspace("workspace")
    report("Reading the pieces, the first time ever", lambda: timed(partial(Register, workspace)), repeats=1)
    report("Reading the pieces, with the cache", lambda: timed(partial(Register, workspace)))
    register = Register(workspace)
    report("Looking for changes, in the background", lambda: timed(register.refresh))
    report("The server's first view of Review", lambda: open_page("Review", register), repeats=1)
    report("Each later view of Review", lambda: open_page("Review", register))


def main(calls: int, pieces: int) -> None:
    for part, size, unit in ("year", calls, "calls"), ("review", pieces, "pieces"):
        with scratch_project(prefect=False):
            Path("nightdesk.toml").write_text('timezone = "America/New_York"')
            write_year(calls if part == "year" else pieces * 5)
            write_pieces(10 if part == "year" else pieces)
            measured = measure(sys.executable, __file__, "--time", part)
            print(f"{size:,} {unit}: peak {measured.peak_mb:.0f} MB, at a load of {os.getloadavg()[0]:.1f}")
            print(measured.output)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1_000_000)
    parser.add_argument("--pieces", type=int, default=10_000)
    parser.add_argument("--time", choices=["year", "review"], help="time the workspace in this folder")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    if arguments.time:
        {"year": time_year, "review": time_review}[arguments.time]()
    else:
        main(arguments.calls, arguments.pieces)
