"""What a run looks like to Prefect."""

import asyncio
import gc
import json
import os
import sys
import tempfile
from collections import deque
from pathlib import Path
from types import SimpleNamespace

import pytest
from prefect.context import FlowRunContext
from prefect.events.worker import EventsWorker
from support import BOTH_DEFECTS, TOPIC, ask_prefect, brief, many, process, table, wait_until

from nightdesk import InputError, produce
from nightdesk.desk import Desk
from nightdesk.flows import deployed
from nightdesk.flows.produce import run_order
from nightdesk.flows.server import Server
from nightdesk.keys import SIMULATED_KEY
from nightdesk.pipelines.order import Order
from nightdesk.settings import Settings
from nightdesk.simulator.faults import inject
from nightdesk.tasks import logs, steps
from nightdesk.text import usd


class History:
    """What Prefect's server holds about the one run in this folder's ledger, with its tasks by name."""

    def __init__(self):
        (run_id,) = set(table("outcomes").run_id)
        (run,) = self._ask("flow_runs", {"flow_runs": {"name": {"like_": run_id}}})

        def tasks_once_ended():
            found = self._ask("task_runs", {"flow_runs": {"id": {"any_": [run["id"]]}}})
            ended = all(it["state_type"] in ("COMPLETED", "FAILED") for it in found)
            return ended and "report" in [it["name"] for it in found] and found

        self.tasks = {it["name"]: it for it in wait_until(tasks_once_ended)}
        self.logs = self._ask("logs", {"logs": {"flow_run_id": {"any_": [run["id"]]}}})
        self.everything = json.dumps([run, self.tasks, self.logs])

    def _ask(self, kind, filters):
        return ask_prefect(f"{os.environ['PREFECT_API_URL']}/{kind}/filter", filters)

    def log(self, name):
        return "\n".join(it["message"] for it in self.logs if it["task_run_id"] == self.tasks[name]["id"])

    def upstream(self, name):
        ids = {it["id"] for given in self.tasks[name]["task_inputs"].values() for it in given}
        return {other for other, task in self.tasks.items() if task["id"] in ids}


def test_a_run_reads_as_the_pipeline_and_its_lines_stay_within_each_brief(night):
    night.with_defects(*BOTH_DEFECTS)
    night.run(*many(2))
    history = History()
    fed_by = {
        "plan": [],
        "build 1": ["plan"],
        "check 1": ["plan", "build 1"],
        "build 2": ["plan", "build 1", "check 1"],
        "check 2": ["plan", "build 2"],
        "evaluate 2": ["plan", "build 2", "check 2"],
        "build 3": ["plan", "build 2", "check 2", "evaluate 2"],
        "check 3": ["plan", "build 3"],
        "evaluate 3": ["plan", "build 3", "check 3"],
    }
    for piece in "piece-0", "piece-1":
        for step, earlier in fed_by.items():
            assert history.upstream(f"{piece} · {step} · full") == {
                piece,
                *(f"{piece} · {it} · full" for it in earlier),
            }

    assert f"Given: {TOPIC} 0" in history.log("piece-0 · plan · full")
    finding = history.log("piece-0 · check 1 · full").partition("Result: ")[2]
    assert finding.startswith("[") and f"Given: {finding}" in history.log("piece-0 · build 2 · full")
    assert "FAILED" in history.log("piece-0 · evaluate 2 · full")
    cost = table("calls").query("brief_id == 'piece-0' and step == 'plan'").cost_usd.sum()
    assert history.log("piece-0 · plan · full").startswith(f"Cost: {usd(cost)} for 1 turn")
    assert history.log("report").startswith("2 passed")
    assert "Finished in state Completed()" not in history.everything


def test_a_retry_and_a_step_down_are_shown_without_tracebacks_and_roll_nothing_back(night):
    night.simulator.faults += [inject("empty", 2, "planner"), inject("empty", 4, "evaluator")]
    outcome = night.one(brief(id="rye"))
    history = History()
    shown = {name: (task["state_name"], task["run_count"]) for name, task in history.tasks.items()}
    assert outcome.level == "reduced" and shown["rye"] == ("Passed", 1)
    assert shown["rye · plan · full"] == ("Completed", 2)
    assert shown["rye · build 1 · full"] == ("Completed", 1)
    assert shown["rye · evaluate 1 · full"] == ("Failed", 2)
    assert shown["rye · evaluate 1 · reduced"] == ("Completed", 1)
    failed = history.log("rye · evaluate 1 · full")
    assert "Given: article.md" in failed and failed.count("Stopped: unusable output") == 2
    assert "Traceback" not in history.everything


def test_an_unexpected_error_keeps_its_traceback_and_loses_the_key(night, monkeypatch):
    async def broken(*_):
        raise RuntimeError(f"sent {SIMULATED_KEY}") from ValueError(SIMULATED_KEY)

    monkeypatch.setattr(steps, "run_checks", broken)
    night.one(brief(id="rye", topic=f"{TOPIC} {SIMULATED_KEY}"))
    history = History()
    assert "Traceback" in history.log("rye") and "sent [ANTHROPIC_API_KEY]" in history.log("rye")
    assert SIMULATED_KEY not in history.everything


@pytest.mark.slow
def test_prefect_does_not_keep_a_state_for_every_step_of_a_long_run(night):
    """A brief's results live on for a while in cancelled timers, which asyncio clears about every ten briefs."""
    kept = []

    def note_what_is_kept(outcome):
        context = FlowRunContext.get()
        states = [state for state, *_ in context.run_results.values()]
        kept.append({state.state_details.task_run_id for state in states} | set(context.task_run_assets))
        if len(kept) == 39:
            EventsWorker.instance().wait_until_empty()  # An event holds its task's arguments until it is sent.
            gc.collect()

    settings = Settings(concurrency=1)
    asyncio.run(run_order(Desk(settings), Order(settings, many(40)), on_outcome=note_what_is_kept))
    assert len(kept[-1]) < len(table("steps")) / 2


def test_logs_for_cloud_are_rationed_and_the_work_goes_on(night, monkeypatch):
    cloud = SimpleNamespace(connected_to_cloud=True)
    monkeypatch.setattr(logs, "get_current_settings", lambda: cloud)
    monkeypatch.setattr(logs, "CLOUD_LOGS_A_MINUTE", 3)
    monkeypatch.setattr(logs, "time", SimpleNamespace(monotonic=lambda: 100))
    monkeypatch.setattr(logs, "_sent_to_cloud", deque([10, 20, 30]))  # These were sent over a minute ago.
    assert night.one().status == "passed"
    rationed = [it["message"] for it in History().logs if it["task_run_id"]]
    assert len(rationed) == 3 and rationed[-1].endswith(logs.TOO_MANY)


@pytest.mark.parametrize(("fault", "name"), [(None, "Completed"), ("refusal", "Degraded"), ("bad_request", "Failed")])
def test_the_flows_state_tells_the_truth(night, fault, name):
    night.simulator.faults.append(inject(fault, None, "builder"))
    assert asyncio.run(produce(topic=TOPIC, return_state=True)).name == name
    assert len(table("outcomes")) == 1


def test_a_nearly_spent_budget_is_notified_and_an_unknown_block_is_refused_before_any_call(night, web):
    from prefect.blocks.notifications import CustomWebhookNotificationBlock

    with pytest.raises(InputError, match="no Prefect block"):
        night.one(notify="slack-webhook/absent")
    assert night.simulator.request_count == 0

    hook = web(lambda request: (200, {}, "ok"))
    CustomWebhookNotificationBlock(name="desk", url=hook.url, json_data={"text": "{{body}}"}).save("desk")
    night.simulator.faults.append(inject("spendthrift", None))
    spent = night.one().cost_usd
    night.one(brief(id="next"), notify="custom-webhook/desk", daily_budget=round(spent * 1.1, 4))
    assert "The daily budget is nearly spent" in json.loads(hook.requests[0].body)["text"]


def test_a_workspace_in_a_workers_temporary_folder_is_refused(monkeypatch):
    monkeypatch.setattr(deployed, "deployment", type("Deployment", (), {"id": "any"}))
    lasting = str(Path.cwd())
    with tempfile.TemporaryDirectory(suffix="prefect") as scratch:
        os.chdir(scratch)
        with pytest.raises(InputError, match="temporary folder"):
            deployed.deployment_settings()
        assert deployed.deployment_settings(workspace=lasting).workspace == lasting


def test_sharing_a_batch_without_a_shared_budget_is_refused(night):
    Path("briefs.csv").write_text("topic\nOne\nTwo")
    with pytest.raises(InputError, match="budget of its own"):
        asyncio.run(produce(briefs="briefs.csv", workers=2))
    assert night.simulator.request_count == 0


INTERRUPTED = """
from prefect.events import emit_event
from prefect.events.worker import EventsWorker
from nightdesk.flows.server import prefect_server
try:
    with prefect_server() as server:
        server.wait()
        for _ in range(200):
            emit_event("queued", {"prefect.resource.id": "test"})
        worker = EventsWorker.instance()
        raise KeyboardInterrupt
except KeyboardInterrupt:
    print("stopped" if worker._done_event.is_set() else "still sending", flush=True)
"""


@pytest.mark.slow
def test_an_interrupted_run_leaves_prefect_nothing_to_send_to_a_server_that_is_gone():
    os.environ.update(PREFECT_API_URL="", PREFECT_HOME=str(Path("prefect").resolve()))
    with process(sys.executable, "-c", INTERRUPTED) as run:
        assert run.wait(180) == 0
    assert "stopped" in run.output()


STARTING = """
import sys
from nightdesk.flows import server
class Noted:
    api_url = "http://127.0.0.1:1/api"
    def __init__(self, home):
        print("started", home.name, "late" if "prefect" in sys.modules else "early")
    def stop(self):
        print("stopped")
server.Server = Noted
with server.prefect_server() as own:
    print("own" if own else "configured")
"""


@pytest.mark.parametrize(
    ("configuration", "told"),
    [
        ("", "started home early\nown"),
        ('api.url = "http://127.0.0.1:2/api"', "started home early\nstopped\nconfigured"),
    ],
)
def test_a_server_starts_before_prefect_is_imported_and_is_stopped_if_there_is_another(configuration, told):
    Path("pyproject.toml").write_text(f"[tool.prefect]\n{configuration}")
    os.environ.update(PREFECT_HOME=str(Path("home").resolve()))
    del os.environ["PREFECT_API_URL"]
    with process(sys.executable, "-c", STARTING) as run:
        assert run.wait(180) == 0
    assert told in run.output()


@pytest.mark.slow
def test_a_server_that_cannot_start_says_why():
    os.environ.update(PREFECT_SERVER_DATABASE_CONNECTION_URL="nonsense://")
    server = Server(Path("prefect").resolve())
    try:
        with pytest.raises(InputError, match=r"did not start: .*nonsense"):
            server.wait()
    finally:
        server.stop()
