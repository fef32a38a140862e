"""What the benchmarks share: a scratch project with no real key, a Prefect server, and measured processes."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from nightdesk.flows.server import Server
from nightdesk.simulator.author import samples

HERE = Path(__file__).resolve().parent
NIGHTDESK = [sys.executable, "-m", "nightdesk"]
RIVALS = [
    "env",
    f"PYTHONPATH={HERE.parent / 'src'}",
    "uv",
    "run",
    "--quiet",
    "--isolated",
    "--no-project",
    "--with-requirements",
    str(HERE / "rivals/requirements.txt"),
]
MEGABYTE = 10**6


@contextmanager
def scratch_project(prefect: bool = True) -> Iterator[None]:
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "GOOGLE_", "GEMINI_", "BRAVE_", "NIGHTDESK_", "PREFECT_")):
            del os.environ[name]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ.update(PREFECT_HOME=f"{folder}/prefect", PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="CRITICAL")
        os.environ.update(NIGHTDESK_DAILY_BUDGET="100000", OTEL_SDK_DISABLED="true")
        if not prefect:
            yield
            return
        server = Server(Path(folder, "prefect"))
        try:
            server.wait()
            os.environ["PREFECT_API_URL"] = server.api_url
            yield
        finally:
            server.stop()


def write_briefs(names: list[str], file: str = "briefs.jsonl") -> str:
    """One brief for each sample named, its topic ending in its number."""
    briefs = [samples()[name].brief for name in names]
    numbered = [it | {"id": f"piece-{at}", "topic": f"{it['topic']} #{at}"} for at, it in enumerate(briefs)]
    Path(file).write_text("".join(json.dumps(brief) + "\n" for brief in numbered))
    return file


def articles(count: int) -> str:
    return write_briefs([("article-en", "article-ja")[at % 2] for at in range(count)], f"articles-{count}.jsonl")


@dataclass
class Measured:
    seconds: float
    peak_mb: float
    output: str
    processor_seconds: float  # with its children's, which says more than the clock on a busy machine


def measure(*command: object, variables: dict[str, str] | None = None, allowed: tuple[int, ...] = (0,)) -> Measured:
    """The whole process, start-up included."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started, used, peak = time.monotonic(), _used_by_children(), 0
        process = psutil.Popen(
            list(map(str, command)), env=os.environ | (variables or {}), stdout=output, stderr=errors
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        seconds = time.monotonic() - started
        output.seek(0), errors.seek(0)
        if process.returncode not in allowed:
            raise SystemExit(f"{command} failed:\n{output.read()[-2000:]}{errors.read()[-4000:]}")
        return Measured(seconds, peak / MEGABYTE, output.read(), _used_by_children() - used)


def _used_by_children() -> float:
    return os.times().children_user + os.times().children_system


def install_rivals() -> None:
    """Into an environment of their own. The heavy modules are compiled here, before anything is timed."""
    modules = "prefect, pydantic_ai.models.anthropic, google.adk.models.anthropic_llm, google.adk.runners, looking"
    subprocess.run([*RIVALS, "python", "-c", f"import {modules}"], check=True, cwd=HERE / "rivals")
