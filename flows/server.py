"""Find a Prefect server for a command, or start one on loopback for as long as the command runs.

Run as a module, this waits for its turn and then becomes `prefect server start`.
"""

import asyncio
import gc
import io
import os
import runpy
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import cache
from pathlib import Path

import httpx2

from nightdesk import children
from nightdesk.errors import InputError
from nightdesk.turns import turn

START_SECONDS, HISTORY_SECONDS = 180, 120
# The server needs its settings, its database, and a way out for the notifications of automations.
VARIABLES = ("PREFECT_*", "OTEL_SDK_DISABLED", *children.PYTHON, *children.POSTGRES, *children.NETWORK)
STANDARD_ERROR = 2
# A command's own server has no workers to look after. It needs no catalogue of blocks either, which takes seconds to
# enter in a new database: a block's type is entered when one is saved. The memo would say that the catalogue is there.
LEFT_OUT = (
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION",
    "PREFECT_SERVER_SERVICES_FOREMAN_ENABLED",
    "PREFECT_SERVER_SERVICES_CLEANUP_RECONCILER_ENABLED",
)


@cache
def _client() -> httpx2.Client:
    """It is made once, because loading its certificates for each poll would slow the server that is starting."""
    return httpx2.Client(timeout=2, trust_env=False, headers={"Connection": "close"})


def answers(url: str) -> bool:
    try:
        return _client().get(url).is_success
    except httpx2.HTTPError:
        return False


def free_port(wanted: int) -> int:
    """The port, if nothing listens on it. For 0, any free one."""
    try:
        with socket.create_server(("127.0.0.1", wanted)) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError):
        raise InputError(
            f"port {wanted} is in use or not allowed: choose another with --port or --prefect-port"
        ) from None


class Server:
    """`full` adds the scheduler and the UI. Making one starts it; `wait` returns when it answers."""

    def __init__(self, home: Path, port: int = 0, full: bool = False) -> None:
        port = free_port(port)
        self.address = f"http://127.0.0.1:{port}"
        self.api_url = f"{self.address}/api"
        home.mkdir(parents=True, exist_ok=True)
        inherited = children.environment(*VARIABLES)
        inherited.pop("PREFECT_API_KEY", None)  # It is the key to Prefect Cloud.
        own = {"PREFECT_HOME": str(home), "PREFECT_API_URL": self.api_url}
        # By default any web page open in the user's browser may call the API, and so have a worker run commands.
        own |= {"PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"{self.address},http://localhost:{port}"}
        own |= {"PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false"}
        own |= {} if full else dict.fromkeys(LEFT_OUT, "false")
        options = ["--host=127.0.0.1", f"--port={port}", "--log-level=ERROR"]
        options += ["--ui"] if full else ["--no-ui", "--no-scheduler", "--no-late-runs"]
        command = [sys.executable, "-P", "-m", __name__, *options]
        with ExitStack() as stack:
            # The server's errors are kept for `wait` to quote. What it has to tell the user is passed straight on.
            self._log = stack.enter_context(tempfile.TemporaryFile())
            self.process = stack.enter_context(
                children.child(command, inherited | own, stdout=STANDARD_ERROR, stderr=self._log)
            )
            self._running = stack.pop_all()

    def wait(self) -> None:
        give_up = time.monotonic() + START_SECONDS
        while not answers(f"{self.api_url}/health"):
            if self.process.poll() is not None or time.monotonic() > give_up:
                self._log.seek(0)
                last_words = self._log.read().decode(errors="replace").strip().splitlines()[-1:]
                raise InputError(f"Prefect's server did not start: {''.join(last_words) or 'no answer'}")
            time.sleep(0.1)

    def stop(self) -> None:
        self._running.close()


def address_file(home: Path) -> Path:
    """Where `nightdesk up` leaves its server's address for other commands."""
    return home / "nightdesk-server"


@contextmanager
def prefect_server() -> Iterator[Server | None]:
    """Use the configured server, or that of `nightdesk up`. Failing both, start one and yield it, not yet ready."""
    with ExitStack() as stack:

        def start(home: Path) -> Server:
            server = Server(home)
            stack.callback(server.stop)
            return server

        # Reading Prefect's settings imports Prefect, which takes a good part of the time that a server needs to start.
        server, likely_home = None, _home_if_unconfigured()
        with suppress(OSError):  # If that is the real home, the second attempt reports it.
            server = start(likely_home) if likely_home else None
        from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings

        settings = get_current_settings()
        url = settings.api.url or _left_by_up(settings.home)
        if server and (url or settings.home != likely_home):
            server.stop()
            server = None
        if not url:
            server = server or start(settings.home)
            stack.callback(_send_queued, 10)  # or Prefect tries at exit, for minutes, on a server that is gone
            url = server.api_url
        if not settings.api.url:
            stack.enter_context(temporary_settings({PREFECT_API_URL: url}))
        yield server


def _home_if_unconfigured() -> Path | None:
    """None at any sign of another server. It is only a guess, since pyproject.toml can configure Prefect too."""
    home = Path(os.environ.get("PREFECT_HOME") or "~/.prefect").expanduser()
    signs = home / "profiles.toml", Path("prefect.toml"), address_file(home)
    return None if os.environ.get("PREFECT_API_URL") or any(map(os.path.exists, signs)) else home


def _left_by_up(home: Path) -> str | None:
    left = address_file(home)
    return url if left.exists() and answers(f"{(url := left.read_text())}/health") else None


async def ready(server: Server | None) -> None:
    from prefect import get_client

    if server:
        await asyncio.to_thread(server.wait)
    async with get_client() as client:
        if await client.api_healthcheck():
            raise InputError(
                f"the Prefect server at {client.api_url} does not answer: start it, or unset PREFECT_API_URL"
            )


async def history_recorded(flow_run_id: object, own_server: bool) -> None:
    """Send what Prefect still has queued. A server about to be stopped also gets time to write it down."""
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter

    with suppress(TimeoutError):
        async with asyncio.timeout(HISTORY_SECONDS), get_client() as client:
            await asyncio.to_thread(_send_queued, HISTORY_SECONDS)
            # Events are recorded in order, and the report is a run's last task.
            last = TaskRunFilter(name={"any_": ["report"]}, state={"type": {"any_": ["COMPLETED", "FAILED"]}})
            of_run = FlowRunFilter(id={"any_": [flow_run_id]})
            while own_server and not await client.read_task_runs(flow_run_filter=of_run, task_run_filter=last):
                await asyncio.sleep(0.1)


def _send_queued(seconds: float) -> None:
    """Prefect has no public way to flush its events, and its way to flush logs can't be given a time limit."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for worker in (EventsWorker, APILogWorker):
        worker.drain_all(seconds)


def _serve(options: list[str]) -> None:
    # Two servers that set up a new database at the same time both fail. The server takes its own turn, so that a
    # command that is suspended, or busy with something else, keeps nobody waiting.
    starting = ExitStack()
    try:
        with redirect_stderr(sys.stdout):
            lock_file = Path(os.environ["PREFECT_HOME"], "nightdesk-start.lock")
            starting.enter_context(turn(lock_file, "starting Prefect's server"))
    except InputError as error:
        sys.exit(str(error))

    def end_turn_once_started() -> None:
        with starting:
            while not answers(f"{os.environ['PREFECT_API_URL']}/health"):
                time.sleep(0.1)
        gc.freeze()
        gc.enable()

    gc.disable()  # Nearly all that start-up builds is kept, and not collecting meanwhile saves about 0.4 s of 3.5.
    threading.Thread(target=end_turn_once_started, daemon=True).start()
    sys.argv = ["prefect", "--no-prompt", "server", "start", *options]
    with redirect_stdout(io.StringIO()):  # This hides Prefect's banner.
        runpy.run_module("prefect", run_name="__main__")


if __name__ == "__main__":
    _serve(sys.argv[1:])
