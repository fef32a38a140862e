"""What a part of a long piece costs, at the usual number of parts and at ten times that. Takes about ten minutes.

uv run benchmarks/long_work.py [--json]
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from harness import NIGHTDESK, measure, scratch_project

from nightdesk.simulator.server import Simulator
from nightdesk.simulator.sized_author import SizedAuthor

USUAL_PARTS, MANY_PARTS = 6, 60
WORDS_A_PART = 500  # Sixty of these are the longest article that a brief can ask for.
SPEED = {"latency": 0.8, "tokens_per_second": 200}


@dataclass
class Made:
    usd_a_part: float
    seconds: float
    peak_mb: float


def make(kind: str, parts: int, words: int = WORDS_A_PART, concurrency: int = 8, **speed: float) -> Made:
    """With the plan and the last pass. The dollars are the simulator's own bill."""
    name = f"{kind}-{parts}-{concurrency}-{len(speed)}"
    brief = {"id": "long", "topic": "Keeping bees", "kind": kind, "language": "en", "budget": 100}
    Path(f"{name}.jsonl").write_text(json.dumps(brief | ({"length": parts * words} if kind == "article" else {})))
    author = SizedAuthor(lambda topic: (), page_bytes=15_000, site_parts=parts, part_words=words)
    print(f"Making {kind}, {parts} parts, {concurrency} at a time", file=sys.stderr)
    with Simulator(author, keep_requests=False, **speed) as simulator:
        command = [*NIGHTDESK, "run", f"{name}.jsonl", "--workspace", name, "--concurrency", concurrency, "--json"]
        measured = measure(*command, variables=simulator.variables())
    assert json.loads(measured.output)["status"] == "passed", measured.output
    assert pd.read_parquet(f"{name}/ledger/steps").part.nunique() == parts
    return Made(float(simulator.meter.bill) / parts, measured.seconds, measured.peak_mb)


def main() -> None:
    rows = {}
    with scratch_project():
        # An article of the usual length has parts of 1,500 words, and no brief may be ten times as long as that.
        for kind, usual_parts in ("page", USUAL_PARTS), ("article", 20):
            usual, many = make(kind, usual_parts), make(kind, MANY_PARTS)
            words = WORDS_A_PART if kind == "page" else 1500
            timed = {"kind": kind, "parts": 9 if kind == "page" else 10, "words": words, **SPEED}
            side_by_side, in_turn = make(**timed), make(**timed, concurrency=1)
            rows[kind] = {
                "parts": f"{usual_parts} and {MANY_PARTS}",
                "usd_a_part": usual.usd_a_part,
                "cost_growth": many.usd_a_part / usual.usd_a_part,
                "peak_mb": usual.peak_mb,
                "memory_growth": many.peak_mb / usual.peak_mb,
                "harness_time_growth": (many.seconds / MANY_PARTS) / (usual.seconds / usual_parts),
                "seconds": side_by_side.seconds,
                "time_ratio": side_by_side.seconds / in_turn.seconds,
            }
    table = pd.DataFrame(rows).T
    print(f"Simulated. Growth is at the larger number of parts, over the smaller.\n{table.to_string()}")
    if "--json" in sys.argv:
        print(
            json.dumps({name: round(table[name].max(), 3) for name in ("memory_growth", "cost_growth", "time_ratio")})
        )


if __name__ == "__main__":
    main()
