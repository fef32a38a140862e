"""Briefs a minute on one and two workers, and the state database's reservations a second. Simulated.

uv run benchmarks/worker_pool.py        needs PostgreSQL and SeaweedFS, as .ci/run installs them
"""

import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from decimal import Decimal
from pathlib import Path

from harness import HERE, scratch_project, write_briefs

from nightdesk import Ledger
from nightdesk.money import Quote
from nightdesk.settings import Settings
from nightdesk.simulator.server import Simulator
from nightdesk.storage.rows import CallRow
from nightdesk.storage.store import Store

sys.path.append(str(HERE.parent / "tests"))
from servers import deploy, object_store, postgres, worker
from support import ask_prefect, wait_until

BRIEFS, SECONDS = 96, 5


def reserve_for_a_while(number: int) -> int:
    with Store(Settings()) as store:
        store.leases.claim(name := f"brief-{number}")
        count, end = 0, time.monotonic() + SECONDS
        while time.monotonic() < end:
            row = CallRow(run_id=store.run_id, brief_id=name, edition=1)
            store.budget.settle(store.budget.try_reserve(row, Quote(Decimal("0.0001")), Decimal(10**6)).row)
            count += 1
        return count


def reservations(name: str) -> None:
    for processes in (1, 4):
        with ProcessPoolExecutor(processes) as pool:
            rate = sum(pool.map(reserve_for_a_while, range(processes))) / SECONDS
        print(f"{name}, {processes} processes: {rate:.0f} calls reserved and settled a second", flush=True)


def briefs_a_minute(workers: int, api: str) -> None:
    file, before = Path(write_briefs(["article-en"] * BRIEFS)).resolve(), made()
    file.write_text(file.read_text().replace('"piece-', f'"on-{workers}-'))
    deployment, started = ask_prefect(f"{api}/deployments/name/produce/adhoc")["id"], time.monotonic()
    parameters = {"briefs": str(file), "workers": workers}
    ask_prefect(f"{api}/deployments/{deployment}/create_flow_run", {"parameters": parameters})
    wait_until(lambda: time.sleep(1) or made() == before + BRIEFS, 900)
    print(f"{workers} workers: {BRIEFS * 60 / (time.monotonic() - started):.0f} briefs a minute", flush=True)


def made() -> int:
    return len(Ledger("s3://desk/night").sql("SELECT DISTINCT brief_id FROM {outcomes}"))


if __name__ == "__main__":
    with scratch_project(), postgres() as state_url, object_store() as store_variables:
        reservations("SQLite")
        with Simulator(latency=0.8, tokens_per_second=400, keep_requests=False) as simulator:
            shared = {"NIGHTDESK_WORKSPACE": "s3://desk/night", "NIGHTDESK_STATE_URL": state_url}
            os.environ.update(store_variables | shared | simulator.variables())
            with worker("first", {}), worker("second", {}):
                deploy(os.environ["PREFECT_API_URL"])
                for count in (1, 2):
                    briefs_a_minute(count, os.environ["PREFECT_API_URL"])
        reservations("PostgreSQL")
