"""Runs the simulator as a server of its own: `python -m nightdesk.simulator`."""

import math
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter
from cyclopts.types import NonNegativeFloat, NonNegativeInt, Port, PositiveFloat

from nightdesk.errors import InputError
from nightdesk.simulator.engine import USUAL_THINKING
from nightdesk.simulator.relay import POLL_SECONDS, Relay, Replay, StandIn, next_request
from nightdesk.simulator.server import Simulator
from nightdesk.simulator.sized_author import SizedAuthor

# A stand-in can take far longer than a model, so each time limit is set to the most that it allows.
PATIENCE = {f"NIGHTDESK_{name}": "86400" for name in ("CALL_TIMEOUT", "SILENCE_TIMEOUT", "STEP_TIMEOUT", "DEADLINE")}
ListenOn = Annotated[Port, Parameter(help="The loopback port. With 0, any free one.")]
Thinking = Annotated[NonNegativeInt, Parameter(help="How long the model thinks over a fresh task at medium effort.")]
app = App(name="python -m nightdesk.simulator", help="A simulated Claude and Gemini, on loopback.", version_flags=[])


@app.command
def serve(
    *, port: ListenOn = 0, thinking_tokens: Thinking = USUAL_THINKING, tokens_per_second: PositiveFloat = math.inf
) -> None:
    """Answer any brief with simulated text of the right size."""
    _run(Simulator(SizedAuthor(), 0, tokens_per_second, False, thinking_tokens, port=port), {})


@app.command
def relay(folder: Path, *, port: ListenOn = 0, thinking_tokens: Thinking = USUAL_THINKING) -> None:
    """Write each request to the folder, and wait for a stand-in to answer it there."""
    _run(Simulator(Relay(folder), keep_requests=False, thinking_tokens=thinking_tokens, port=port), PATIENCE)


@app.command
def replay(folder: Path, *, port: ListenOn = 0, thinking_tokens: Thinking = USUAL_THINKING) -> None:
    """Give the answers that a relay recorded in the folder."""
    _run(Simulator(Replay(folder), keep_requests=False, thinking_tokens=thinking_tokens, port=port), {})


@app.command(name="next")
def wait_for_request(
    folder: Path,
    *,
    timeout: NonNegativeFloat = math.inf,
    name: str = "",
    role: tuple[str, ...] = (),
    most: NonNegativeInt | None = None,
) -> None:
    """Wait until a relayed request needs an answer, and print its path. Exit with 1 after `timeout` seconds.

    Args:
        name: This stand-in's, if several share the relay. A conversation stays with the one that began it.
        role: Take only requests for planner, builder, evaluator, judge or plain. It may be given more than once.
        most: Take no more than this many conversations under the name.
    """
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; start the relay first")
    give_up = time.monotonic() + timeout
    while not (request := next_request(folder.resolve(), StandIn(name, role, most))):
        if time.monotonic() >= give_up:
            sys.exit(f"No request came in {timeout:g} seconds.")
        time.sleep(POLL_SECONDS)
    print(request)


def _run(simulator: Simulator, settings: dict[str, str]) -> None:
    """Only the settings go to standard output, so that a shell can read them."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with simulator, suppress(KeyboardInterrupt):
        lines = [f"export {name}={value}" for name, value in (simulator.variables() | settings).items()]
        print("\n".join(lines), flush=True)
        while True:
            time.sleep(1)
    print(f"Requests: {simulator.request_count}. Simulated bill: ${simulator.meter.bill:.4f}.", file=sys.stderr)


if __name__ == "__main__":
    try:
        app()
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
