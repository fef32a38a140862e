"""Nightdesk against Google ADK and Pydantic AI, on the same recorded replies. Takes over half an hour.

uv run benchmarks/peers.py [--json] [--quick] [--thinking-tokens N] [--recordings FOLDER]

playback.py says which replies a peer is spared, and record.py makes the recordings.
"""

import argparse
import json
import math
import os
import sys
import time
from functools import partial
from pathlib import Path

from figures import ECONOMY, OURS, THRIFTY, UNTIMED, Run, call_rows, ratios, report, with_best_caching
from harness import HERE, NIGHTDESK, RIVALS, install_rivals, measure, scratch_project
from playback import Playback
from recording import FOLDER, Recording, digests, files_in, load

from nightdesk.comparing.contenders import contender
from nightdesk.keys import Keys
from nightdesk.simulator.meter import MODELS
from nightdesk.simulator.pacing import Pace
from nightdesk.simulator.quotas import Quota
from nightdesk.simulator.server import Simulator
from nightdesk.text import slug

REAL, INSTANT = Pace(latency=2, tokens_per_second=70), Pace(latency=0, tokens_per_second=math.inf)
THINKING_TOKENS = 1000  # assumed, for a fresh task at medium effort
PEERS = {"Google ADK": HERE / "rivals/with_adk.py", "Pydantic AI": HERE / "rivals/with_pydantic_ai.py"}
BRIEFS = "briefs.jsonl"
USUAL_QUOTA = Quota(per_minute=1000)  # that of Anthropic's lowest published tier


def write_inputs(recordings: list[Recording]) -> None:
    Path(BRIEFS).write_text("".join(json.dumps(recording.brief) + "\n" for recording in recordings))
    for recording in recordings:
        for name, text in recording.sources.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, "utf-8")


def contend(name: str, recordings: list[Recording], pace: Pace, thinking_tokens: int) -> Run:
    """Peers make all the briefs at once, and we keep our defaults. Departing from the recordings ends the benchmark."""
    print(f"Running {name}", file=sys.stderr)
    folder, playback = slug(name), Playback(recordings, for_peer=name in PEERS)
    if name in PEERS:
        command, delivered = [*RIVALS, "python", PEERS[name], BRIEFS, folder], "{}"
    else:
        command = [*NIGHTDESK, "run", BRIEFS, "--workspace", folder, "--json"]
        command, delivered = [*command, "--economy"] if name == ECONOMY else command, "pieces/{}/v1"
    with Simulator(playback, pace.latency, pace.tokens_per_second, False, thinking_tokens) as simulator:
        simulator.quotas = dict.fromkeys(MODELS, USUAL_QUOTA)
        variables = simulator.variables()
        if name == THRIFTY:
            settings = contender("thrifty", {}, Keys(variables)).settings
            variables["NIGHTDESK_MODELS"] = json.dumps(settings.model_dump(mode="json")["models"])
        started = time.monotonic()
        try:
            seconds = measure(*command, variables=variables).seconds
            problems = []
        except SystemExit as failure:
            problems = [str(failure)]
    problems += playback.departures() + simulator.rejected
    for recording in recordings:
        if digests(files_in(Path(folder, delivered.format(recording.id)))) != recording.accepted:
            problems.append(f"{recording.id}: the final files are not the recorded accepted ones")
    if problems:
        raise SystemExit("\n".join([f"{name} departed from the recordings:", *problems]))
    calls = call_rows(playback.played, simulator.meter.charges, pace, started)
    return Run(with_best_caching(calls) if name in PEERS else calls, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--json", action="store_true", help="end with the ratios as JSON")
    parser.add_argument("--quick", action="store_true", help="dollars only, with an instant model")
    parser.add_argument("--thinking-tokens", type=int, default=THINKING_TOKENS)
    parser.add_argument("--recordings", type=Path, default=FOLDER)
    options = parser.parse_args()
    if not (recordings := load(options.recordings)):
        parser.error(f"{options.recordings} holds no recordings")

    timed = not options.quick
    run = partial(contend, recordings=recordings, thinking_tokens=options.thinking_tokens)
    pace = REAL if timed else INSTANT
    # No Prefect server is running, so Nightdesk's time includes starting its own.
    with scratch_project(prefect=False):
        install_rivals()
        write_inputs(recordings)
        runs, loads = {name: run(name, pace=INSTANT) for name in UNTIMED}, []
        # They run in turn, because side by side one's browser would slow another's.
        for name in (OURS, *PEERS):
            runs[name] = run(name, pace=pace)
            loads.append(f"{os.getloadavg()[0]:.1f} after {name}")

    print("Simulated. These figures are about the harness, and say nothing about the quality of the writing.")
    print(f"{len(recordings)} recordings, with {options.thinking_tokens} tokens of thinking over a fresh task.")
    if timed:
        print(f"Load on {os.cpu_count()} cores: {', '.join(loads)}.")
    else:
        print(
            "With an instant model no cache entry expires, and each can be read at once, so dollars are a little low."
        )
    print(f"\n{report(runs, timed)}")
    if options.json:
        print(json.dumps({name: ratio and round(ratio, 3) for name, ratio in ratios(runs, timed).items()}))


if __name__ == "__main__":
    main()
