"""Deployments, on the real server and worker that `nightdesk up` starts."""

import json
import os
import signal
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import httpx2
import psutil
import pytest
from screens import note, on, opened_browser
from support import NIGHTDESK, TOPIC, ask_prefect, process, table, wait_until, write_briefs

from nightdesk.flows.server import answers, free_port
from nightdesk.keys import SIMULATED_KEY
from nightdesk.simulator.author import Author
from nightdesk.simulator.faults import inject
from nightdesk.simulator.server import Simulator

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    """A project whose daily schedule makes one brief and is due at once. Its key is only in a Secret block."""
    folder, ports = tmp_path_factory.mktemp("project"), (free_port(0), free_port(0))
    api = f"http://127.0.0.1:{ports[0]}/api"
    with Simulator(Author(lambda topic: ())) as simulator, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        own = {"PREFECT_HOME": str(folder / "prefect"), "ANTHROPIC_BASE_URL": simulator.url, "PREFECT_API_URL": ""}
        own |= {
            "WORDPRESS_APP_PASSWORD": "for-the-worker",
            "MY_TOKEN": "for-the-worker",
            "PREFECT_WORKER_QUERY_SECONDS": "1",
            "PREFECT_SERVER_SERVICES_SCHEDULER_RECENT_DEPLOYMENTS_LOOP_SECONDS": "1",
        }

        def prefect(*arguments):
            command = [sys.executable, "-m", "prefect", "--no-prompt", *arguments]
            return subprocess.run(
                command,
                cwd=folder,
                env=os.environ | own | {"PREFECT_API_URL": api},
                capture_output=True,
                text=True,
                timeout=180,
            )

        def call(path, body=None):
            return ask_prefect(api + path, body)

        subprocess.run([*NIGHTDESK, "init"], check=True, capture_output=True)
        write_briefs(4)
        Path("prefect.yaml").write_text(Path("prefect.yaml").read_text().replace("limit: 5", "limit: 1"))
        with process(*NIGHTDESK, "up", "--prefect-port", ports[0], "--port", ports[1], env=own) as running:
            wait_until(lambda: "Ctrl-C" in running.output() or running.poll() is not None, 240)
            assert running.poll() is None, running.output()
            parts = {"folder": folder, "simulator": simulator, "running": running, "variables": own, "api": api}
            started = SimpleNamespace(prefect=prefect, call=call, dashboard=f"http://127.0.0.1:{ports[1]}", **parts)
            save_block(started, "secret", "anthropic-api-key", {"value": SIMULATED_KEY})
            yield started


def save_block(up, kind, name, data):
    block_type = up.call(f"/block_types/slug/{kind}")["id"]
    schema = up.call("/block_schemas/filter", {"block_schemas": {"block_type_id": {"any_": [block_type]}}})[0]["id"]
    up.call("/block_documents/", {"name": name, "data": data, "block_type_id": block_type, "block_schema_id": schema})


def start(up, name, when=None, **parameters):
    state = {"type": "SCHEDULED", "state_details": {"scheduled_time": (when or datetime.now(UTC)).isoformat()}}
    deployment = up.call(f"/deployments/name/{name}")["id"]
    return up.call(f"/deployments/{deployment}/create_flow_run", {"parameters": parameters, "state": state})["id"]


def ended(up, run):
    def state():
        now = up.call(f"/flow_runs/{run}")["state"]
        return now["type"] in ("COMPLETED", "FAILED", "CANCELLED", "CRASHED") and now

    return wait_until(state, 150)


def outcomes(up):
    return table("outcomes", up.folder / "workspace")


def test_an_adhoc_run_makes_its_piece_and_is_readable_in_prefect(up):
    ran = up.prefect(
        "deployment", "run", "produce/adhoc", "--param", f"topic={TOPIC}", "--watch", "--watch-interval", "1"
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    made = outcomes(up).query("topic == @TOPIC").iloc[0]
    assert made.status == "passed" and Path(made.path).is_relative_to(up.folder) and Path(made.path).exists()

    wait_until(
        lambda: f"{made.brief_id} · evaluate 1 · full" in [it["name"] for it in up.call("/task_runs/filter", {})]
    )
    artifacts = {it["type"]: it["data"] for it in up.call("/artifacts/filter", {})}
    assert artifacts["progress"] == 100 and artifacts["markdown"].startswith("# 1 passed")
    assert SIMULATED_KEY not in json.dumps([up.call(f"/{name}/filter", {}) for name in ("flow_runs", "logs")])
    described = up.call("/deployments/name/produce/adhoc")["parameter_openapi_schema"]["properties"]
    assert all(parameter["description"] for parameter in described.values())


def fire_the_schedule(up):
    """Moves the daily run to a moment from now, and returns that run once it has ended."""
    daily = up.call("/deployments/name/produce/daily")["id"]
    soon = f"DTSTART:{datetime.fromtimestamp(datetime.now(UTC).timestamp() + 12, UTC):%Y%m%dT%H%M%SZ}"
    once = {"schedule": {"rrule": f"{soon}\nRRULE:FREQ=DAILY"}, "active": True}
    ask_prefect(f"{up.api}/deployments/{daily}", {"schedules": [once]}, "PATCH")
    due = {"deployment_id": {"any_": [daily]}, "state": {"type": {"any_": ["COMPLETED", "FAILED"]}}}
    due["expected_start_time"] = {"after_": datetime.now(UTC).isoformat()}
    (fired,) = wait_until(lambda: up.call("/flow_runs/filter", {"flow_runs": due}), 150)
    assert fired["auto_scheduled"] and fired["state_name"] == "Completed"
    return fired


def test_a_schedule_fires_and_a_second_firing_of_its_slot_makes_nothing(up):
    fired = fire_the_schedule(up)
    twin = start(up, "produce/daily", datetime.fromisoformat(fired["expected_start_time"]))
    assert ended(up, twin)["message"] == "Nothing was due"
    assert [name for name in outcomes(up).brief_id if name.startswith("piece-")] == ["piece-0"]


def test_a_note_from_the_dashboard_is_picked_up_by_the_schedule(up, chromium):
    assert ended(up, start(up, "produce/adhoc", topic="Noted"))["type"] == "COMPLETED"
    (name,) = outcomes(up).query("topic == 'Noted'").brief_id
    usual, asked = up.simulator.author, []
    up.simulator.author = lambda seen: asked.append(repr(seen)) or usual(seen)
    with opened_browser() as browser:
        page = browser.new_page()
        page.goto(f"{up.dashboard}/pieces?brief={name}")
        note(on(page, "edition 1 · unread"), "Open with the answer.")
        on(page, "The next scheduled run")
        fire_the_schedule(up)
        on(on(page, "edition 2 · unread"), "Open with the answer.")
    assert any("Open with the answer." in request for request in asked)
    assert outcomes(up).query("topic == 'Noted'").edition.tolist() == [1, 2]


def test_cancelling_stops_the_spending_and_the_call_in_flight_gets_its_row(up):
    up.simulator.faults[:] = [inject("trickle")]
    before = up.simulator.request_count
    run = start(up, "produce/adhoc", topic="Cancelled")
    wait_until(lambda: up.simulator.request_count > before)
    up.call(f"/flow_runs/{run}/set_state", {"state": {"type": "CANCELLING"}})
    assert ended(up, run)["type"] == "CANCELLED"

    assert ended(up, start(up, "maintain/hourly"))["type"] == "COMPLETED"
    assert up.simulator.request_count == before + 1
    assert table("calls", up.folder / "workspace").error.iloc[-1] == "interrupted"


def test_a_failed_account_fails_the_run_and_is_notified_through_the_same_server(up, web):
    hook = web(lambda request: (200, {}, "ok"))
    save_block(up, "webhook", "desk", {"url": hook.url, "method": "POST"})
    up.simulator.faults[:] = [inject("no_credit")]
    variables = os.environ | up.variables | {"ANTHROPIC_API_KEY": SIMULATED_KEY, "NIGHTDESK_NOTIFY": "webhook/desk"}
    assert subprocess.run([*NIGHTDESK, "run", "--topic", "Unpaid"], env=variables, capture_output=True).returncode == 1

    assert "The anthropic account has failed" in json.loads(hook.requests[0].body)["text"]
    failed = up.call("/flow_runs/filter", {"flow_runs": {"state": {"type": {"any_": ["FAILED"]}}}})
    assert [run["state"]["message"] for run in failed] == ["1 skipped"]


def test_only_the_worker_is_given_secrets(up):
    parts = psutil.Process(up.running.pid).children()
    for name in ("WORDPRESS_APP_PASSWORD", "MY_TOKEN"):
        (given,) = [part for part in parts if name in part.environ()]
        assert "worker" in given.cmdline()


def test_only_prefects_own_pages_may_call_its_api_from_a_browser(up):
    def is_allowed(origin):
        asking = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        return httpx2.options(f"{up.api}/flow_runs/filter", headers=asking, trust_env=False, timeout=30).is_success

    assert is_allowed(up.api.removesuffix("/api")) and not is_allowed(up.dashboard)


def test_ctrl_c_stops_everything(up):
    assert answers(up.dashboard) and answers(up.api.removesuffix("api"))
    family = psutil.Process(up.running.pid).children(recursive=True)
    listening = [it for child in family for it in child.net_connections() if it.status == psutil.CONN_LISTEN]
    assert {it.laddr.ip for it in listening} == {"127.0.0.1"}
    up.running.send_signal(signal.SIGINT)
    assert up.running.wait(90) == 0
    assert psutil.wait_procs(family, 10)[1] == []
