"""`nightdesk dashboard` and `nightdesk up`: servers on loopback, in the foreground."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.resources import files
from pathlib import Path

from nightdesk import children
from nightdesk.cli.output import say
from nightdesk.errors import InputError
from nightdesk.flows.server import Server, address_file, answers, free_port
from nightdesk.settings import Settings, load_settings
from nightdesk.sites.configured import kind_of_site
from nightdesk.storage.workspace import Workspace

POOL = "nightdesk"
PREFECT = (sys.executable, "-P", "-m", "prefect", "--no-prompt")
DEMO = "nightdesk-demo"
START_SECONDS = 120
# The dashboard calls no model. It needs its settings, and the ways to a shared workspace and to the user's site.
DASHBOARD_VARIABLES = ("NIGHTDESK_*", "STREAMLIT_*", *children.PYTHON)
SHARED_WORKSPACE_VARIABLES = ("AWS_*", "FSSPEC_*", *children.NETWORK)
STREAMLIT = {
    "server.address": "127.0.0.1",
    "server.allowedHosts": "127.0.0.1",  # with the next line, against DNS rebinding
    "server.headless": "true",
    "server.fileWatcherType": "none",
    "browser.gatherUsageStats": "false",
    "client.toolbarMode": "viewer",
    "client.disableDataExport": "true",  # Streamlit's own CSV export lets a cell run as a formula
    "client.showErrorLinks": "false",
    "logger.hideWelcomeMessage": "true",
    "logger.level": "warning",
    "theme.light.primaryColor": "#4263eb",
    "theme.dark.primaryColor": "#748ffc",
}


def serve_dashboard(workspace: str | None, port: int, demo: bool) -> int:
    if demo:
        from nightdesk.cli.demo import make_demo

        make_demo(workspace := workspace or DEMO)
        if load_settings().state_url:  # A decision in the demo must not reach the project's own database.
            os.environ["NIGHTDESK_STATE_URL"] = f"sqlite:///{Path(workspace, 'state.db').resolve()}"
    settings = load_settings(workspace=workspace)
    Workspace(settings.workspace).marker()  # a workspace that can't be opened is better reported here
    with _until_stopped(), _dashboard(settings, port) as process:
        return process.wait()
    return 0


def serve_everything(workspace: str | None, port: int, prefect_port: int) -> int:
    from prefect.settings import get_current_settings

    settings, home = load_settings(workspace=workspace), get_current_settings().home
    if not Path("prefect.yaml").exists():
        raise InputError("there is no prefect.yaml in this folder: `nightdesk init` writes one")
    free_port(port)
    with _until_stopped(), ExitStack() as stack:
        say("Starting Prefect…")
        server = Server(home, prefect_port, full=True)
        stack.callback(server.stop)
        server.wait()
        # Flow runs need the keys, and a project's own pipelines and prefect.yaml may read any variable.
        variables = os.environ | {
            "PREFECT_API_URL": server.api_url,
            "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
            "NIGHTDESK_WORKSPACE": Workspace(settings.workspace).locate(),
        }
        worker = stack.enter_context(
            children.child([*PREFECT, "worker", "start", "--pool", POOL, "--type", "process"], variables)
        )
        _wait_for(f"{server.api_url}/work_pools/{POOL}", worker, "Prefect's worker")
        _deploy(variables)
        address_file(home).write_text(server.api_url)
        stack.callback(address_file(home).unlink, missing_ok=True)
        say(f"Prefect:   {server.address}")
        parts = {"Prefect's server": server.process, "Prefect's worker": worker}
        parts["the dashboard"] = stack.enter_context(_dashboard(settings, port))
        say("The schedules in prefect.yaml are running. Ctrl-C stops everything.")
        while not (ended := [name for name, process in parts.items() if process.poll() is not None]):
            time.sleep(0.5)
        say(f"nightdesk: {ended[0]} has stopped, so the rest is stopped too", stderr=True)
        return 1
    return 0


@contextmanager
def _until_stopped() -> Iterator[None]:
    # A script's background job ignores SIGINT. Prefect's worker would inherit that, and it stops itself with a SIGINT.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield


@contextmanager
def _dashboard(settings: Settings, port: int) -> Iterator["subprocess.Popen[bytes]"]:
    address = f"http://127.0.0.1:{(port := free_port(port))}"
    options = [f"--{name}={value}" for name, value in STREAMLIT.items()]
    script = str(files("nightdesk.dashboard").joinpath("server.py"))
    command = [sys.executable, "-P", "-m", "streamlit", "run", script, *options, "--server.allowedHosts=localhost"]
    with children.child([*command, f"--server.port={port}"], _dashboard_environment(settings)) as process:
        _wait_for(f"{address}/_stcore/health", process, "the dashboard")
        say(f"Dashboard: {address}")
        yield process


def _dashboard_environment(settings: Settings) -> dict[str, str]:
    needed = list(DASHBOARD_VARIABLES)
    if "://" in settings.workspace:
        needed += SHARED_WORKSPACE_VARIABLES
    if kind_of_site(settings) == "wordpress":
        needed += ["WORDPRESS_*", *children.NETWORK]
    if settings.shares_state:
        needed += children.POSTGRES
    # This command has read .env already. If the dashboard read it again, it would have the keys after all.
    return children.environment(*needed) | {"NIGHTDESK_WORKSPACE": settings.workspace, "PYTHON_DOTENV_DISABLED": "1"}


def _deploy(variables: dict[str, str]) -> None:
    command = [*PREFECT, "deploy", "--all"]
    with tempfile.TemporaryFile() as log, children.child(command, variables, stdout=log, stderr=log) as process:
        try:
            process.wait(START_SECONDS)
        except subprocess.TimeoutExpired:
            raise InputError(f"prefect.yaml was not deployed within {START_SECONDS} s") from None
        if process.returncode:
            log.seek(0)
            last_words = " ".join(log.read().decode(errors="replace").split())[-400:]
            raise InputError(f"prefect.yaml could not be deployed: {last_words}")


def _wait_for(url: str, process: "subprocess.Popen[bytes]", name: str) -> None:
    give_up = time.monotonic() + START_SECONDS
    while not answers(url):
        if process.poll() is not None or time.monotonic() > give_up:
            raise InputError(f"{name} did not start")
        time.sleep(0.2)
