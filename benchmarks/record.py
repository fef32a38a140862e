"""Turn a run through the simulator's relay into recordings for peers.py, one for each brief that passed.

uv run benchmarks/record.py RELAY BRIEFS PIECES [--into FOLDER]

PIECES holds the pieces that the run made: workspace/pieces, or workspace/comparisons/ID/default-1. The relay must have
made each brief once. Its `plain` and `judge` requests are skipped. The folder's earlier recordings are replaced.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from typing import get_args

from recording import FOLDER, Recording, Role, Step, apply, calls_between, digests, files_in, topic_in

from nightdesk.briefs.brief import Brief
from nightdesk.briefs.reading import read_briefs
from nightdesk.simulator.relay import RECORD, Recorded, request_folders
from nightdesk.simulator.request_file import NEWS, REQUEST

TEXT_SUFFIXES = (".md", ".txt", ".csv")


class LeftOut(Exception):
    """The brief can't be recorded, for the reason given."""


def steps_by_topic(relay: Path, topics: list[str]) -> dict[str, list[Step]]:
    steps: dict[str, list[Step]] = defaultdict(list)
    for request in request_folders(relay):
        role = request.name.partition("-")[2]
        if role not in get_args(Role) or not (request / RECORD).exists():
            continue
        if not (topic := topic_in((request / REQUEST).read_text("utf-8"), topics)):
            raise SystemExit(f"{request} is about none of the briefs")
        if not (request / NEWS).exists():  # Only the later turns of a conversation have news.
            steps[topic].append(Step(role=role, replies=[]))
        answer = Recorded.model_validate_json((request / RECORD).read_bytes()).answer
        # Thinking is billed at playback, by the effort that each request asks for.
        steps[topic][-1].replies.append(answer.model_copy(update={"thinking_tokens": None}))
    return steps


def recording_of(brief: Brief, steps: list[Step], piece: Path | None) -> Recording:
    if brief.base or brief.assets or brief.translate or brief.style_guide:
        raise LeftOut("the peers have no base, assets, translations or style guide")
    if not all(Path(name).suffix in TEXT_SUFFIXES and _is_beside(name, brief) for name in brief.sources):
        raise LeftOut("its sources are not all text files in the briefs' folder")
    result = json.loads((piece / "result.json").read_bytes()) if piece else {"status": "not made"}
    if not piece or result["status"] != "passed" or result["level"] != "full":
        raise LeftOut(f"it did not pass at the full level ({result['status']})")
    rounds = sorted(piece.glob("rounds/*/round.json"))
    judged = [files_in(it.parent / "files") for it in rounds if json.loads(it.read_bytes())["verdicts"] is not None]
    if len(judged) != (evaluations := sum(step.role == "evaluator" for step in steps)):
        raise SystemExit(f"{brief.brief_id}: the relay has {evaluations} evaluations, and the piece {len(judged)}")
    files: dict[str, str] = {}
    for step in steps:
        for call in step.calls:
            apply(call, files)
        if step.role == "evaluator":
            step.mends, files = calls_between(files, judged[0]), judged.pop(0)
    fields = brief.model_dump(mode="json", exclude_defaults=True, exclude={"origin", "extra", "length_range"})
    if brief.length_range:
        fields["length"] = "{}-{}".format(*brief.length_range)
    return Recording(
        written_by="a model, through the simulator's relay",
        brief=fields | brief.extra | {"id": brief.brief_id},
        sources={name: Path(brief.source_path(name)).read_text("utf-8") for name in brief.sources},
        steps=steps,
        accepted=digests(files_in(piece / f"v{result['delivered']}")),
    )


def _is_beside(name: str, brief: Brief) -> bool:
    return not Path(name).is_absolute() and ".." not in Path(name).parts and Path(brief.source_path(name)).is_file()


def convert(relay: Path, briefs_file: Path, pieces: Path, into: Path) -> str:
    """Returns the summary, which is also kept beside the recordings."""
    briefs = read_briefs([briefs_file], None, ["article", "page"])
    steps = steps_by_topic(relay, [brief.topic for brief in briefs])
    made = {json.loads(file.read_bytes())["brief"]["topic"]: file.parent for file in pieces.glob("*/result.json")}
    recordings, left_out = [], []
    for brief in briefs:
        try:
            recordings.append(recording_of(brief, steps[brief.topic], made.get(brief.topic)))
        except LeftOut as reason:
            left_out.append(f"Left out {brief.brief_id}: {reason}.")
    summary = "\n".join([f"Model-written replies for {len(recordings)} of {len(briefs)} briefs.", *left_out])
    if not recordings:
        raise SystemExit(summary)
    into.mkdir(parents=True, exist_ok=True)
    for earlier in into.glob("*.json"):
        earlier.unlink()
    for recording in recordings:
        (into / f"{recording.id}.json").write_text(recording.model_dump_json(exclude_defaults=True) + "\n", "utf-8")
    (into / "README.txt").write_text(summary + "\n", "utf-8")
    return summary


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("relay", "briefs", "pieces"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--into", type=Path, default=FOLDER)
    given = parser.parse_args()
    print(convert(given.relay, given.briefs, given.pieces, given.into))
