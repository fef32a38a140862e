"""Every test runs in an empty folder, with no real key, against the simulator and one real Prefect server."""

import asyncio
import gc
import os
import shutil
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings as hypothesis_settings

OUTSIDE = ("ANTHROPIC_", "GOOGLE_", "GEMINI_", "AWS_", "MODEL_SERVER_", "BRAVE_", "WORDPRESS_", "NIGHTDESK_")
hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")
pytest.register_assert_rewrite("support")
pytest_plugins = ["screens"]
gc.set_threshold(50_000)  # as the command line does


def pytest_configure(config):
    if hasattr(config, "workerinput"):  # parallel workers inherit all of this
        return
    from nightdesk.keys import SECRET_NAMES

    for name in [name for name in os.environ if name.startswith((*OUTSIDE, *SECRET_NAMES, "PREFECT_"))]:
        del os.environ[name]
    home = Path(tempfile.mkdtemp(prefix="nightdesk-tests-"))
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    os.environ.update(PREFECT_HOME=str(home), PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="CRITICAL")
    from nightdesk.flows.server import Server

    server = Server(home)
    config.add_cleanup(server.stop)
    os.environ["PREFECT_API_URL"] = server.api_url


@pytest.fixture(scope="session")
def prefect():
    from support import wait_until

    from nightdesk.flows.server import answers

    wait_until(lambda: answers(f"{os.environ['PREFECT_API_URL']}/health"), 180)


@pytest.fixture(scope="session")
def chromium():
    from nightdesk.checks.browser import Browser
    from nightdesk.errors import InputError

    async def launch():
        browser = Browser()
        try:
            await browser.start()
        finally:
            await browser.close()

    try:
        asyncio.run(launch())
    except InputError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def shared(chromium):
    """An event loop and a browser for all of a file's tests."""
    from nightdesk.checks.browser import Browser

    with asyncio.Runner() as runner:
        browser = Browser()
        yield runner, browser
        runner.run(browser.close())


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ):  # a project's .env is loaded into it
        yield tmp_path


@pytest.fixture(params=["anthropic", "gemini"])
def provider(request):
    return request.param


@pytest.fixture
def simulator():
    from nightdesk.simulator.author import Author
    from nightdesk.simulator.server import Simulator

    with Simulator(Author(lambda topic: ())) as running:
        os.environ.update(running.variables())
        yield running
    assert running.rejected == [], "a real API would have refused these requests"


@pytest.fixture
def night(simulator, prefect):
    from support import Night

    return Night(simulator)


@pytest.fixture
def cli(capfd, monkeypatch):
    """Run a command in this process. Returns its exit code, output and errors."""
    from support import Ran

    from nightdesk.cli.app import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["nightdesk", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main()
        return Ran(stopped.value.code, *capfd.readouterr())

    return run


@pytest.fixture
def web():
    """Start a loopback server. `answer(request)` returns a status, headers and a body."""
    servers = []

    def start(answer, host="127.0.0.1"):
        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
                server.requests.append(self)
                status, headers, body = answer(self)
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                for chunk in [body] if isinstance(body, bytes | str) else body:
                    self.wfile.write(chunk.encode() if isinstance(chunk, str) else chunk)

            do_GET = do_POST = respond

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            def verify_request(self, request, address):
                self.connections += 1
                return True

            def handle_error(self, request, address):  # clients hang up on purpose
                pass

        servers.append(server := Server((host, 0), Handler))
        server.requests, server.connections, server.url = [], 0, f"http://{host}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
