"""The peer benchmark: recording a relay, playing it back, and the arithmetic."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BOTH_DEFECTS, ROOT

from nightdesk.briefs.reading import read_briefs
from nightdesk.simulator.author import Author, samples
from nightdesk.simulator.exchange import Counted, Refused, Seen, ToolSeen
from nightdesk.simulator.meter import Charge
from nightdesk.simulator.pacing import Pace
from nightdesk.simulator.relay import Relay
from nightdesk.simulator.request_file import ANSWER, WrittenAnswer, WrittenCall

sys.path.append(str(ROOT / "benchmarks"))  # Its files are scripts that import each other.
from figures import ECONOMY, OURS, THRIFTY, USUAL_MODEL, Run, call_rows, ratios, with_best_caching
from playback import Playback, Played, Turn, peer_steps
from record import convert
from recording import FOLDER, Recording, Step, apply, calls_between, digests, load, topic_in


class AnsweredRelay(Relay):
    """The samples' author is its stand-in. A draft has both defects."""

    def _write(self, seen):
        request, answer = super()._write(seen), Author(lambda topic: BOTH_DEFECTS)(seen)
        calls = [{"name": name, "arguments": arguments} for name, arguments in answer.calls]
        (request / ANSWER).write_text(json.dumps({"text": answer.text, "calls": calls}))
        return request


def record(night, *names):
    """The briefs' file also has one that is never made."""
    briefs = [samples()[name].brief | {"id": name} for name in names] + [{"id": "unmade", "topic": "Never begun"}]
    Path("briefs.jsonl").write_text("".join(json.dumps(it) + "\n" for it in briefs))
    night.simulator.author = AnsweredRelay("relay")
    night.run(*read_briefs([Path("briefs.jsonl")], None, ["article", "page"])[:-1])
    Path("relay/9999-judge").mkdir()
    Path("relay/9999-judge/record.json").write_text("Not read.")
    return convert(Path("relay"), Path("briefs.jsonl"), Path("workspace/pieces"), Path("recordings"))


def files_saved_by_a_peer(recording):
    files = {}
    for call in (call for step in peer_steps(recording) for call in step.calls if call.name == "save"):
        files |= {file["path"]: file["content"] for file in call.arguments.get("files", [])}
        assert all(apply(WrittenCall(name="edit_file", arguments=it), files) for it in call.arguments.get("edits", []))
    return files


def test_a_relay_is_recorded_and_a_peer_is_spared_the_round_that_only_our_checks_failed(night):
    summary = record(night, "article-en")
    (recording,) = load(Path("recordings"))
    assert "1 of 2 briefs" in summary
    assert "Left out unmade" in summary
    assert str(Path.cwd()) not in recording.model_dump_json()
    roles = ["planner", "builder", "evaluator", "builder", "evaluator"]
    assert [step.role for step in recording.steps] == ["planner", "builder", *roles[1:]]
    assert [step.role for step in peer_steps(recording)] == roles
    assert digests(files_saved_by_a_peer(recording)) == recording.accepted


def test_the_kept_recordings_take_a_peer_to_the_accepted_files():
    recordings = load(FOLDER)
    assert {recording.kind for recording in recordings} == {"article", "page"}
    for recording in recordings:
        assert digests(files_saved_by_a_peer(recording)) == recording.accepted


LINES = st.lists(st.sampled_from(["a\n", "b\n", "a b\n", "\n", "a"]), max_size=12).map("".join)


@settings(max_examples=300, derandomize=True)
@given(before=LINES, after=LINES.filter(bool))
def test_mends_turn_any_text_into_any_other(before, after):
    files = {"article.md": before}
    assert all(apply(call, files) for call in calls_between({"article.md": before}, {"article.md": after}))
    assert files == {"article.md": after}


def test_a_request_belongs_to_the_topic_that_it_names_first():
    topics = ["Tea", "Tea at work", "Coffee"]
    assert topic_in("Topic: Tea at work. Unlike Coffee", topics) == "Tea at work"
    assert topic_in("Topic: Cocoa", topics) is None


def test_playback_ignores_the_wording_and_reports_every_departure():
    steps = [Step(role="builder", replies=[WrittenAnswer(text=text)]) for text in ("draft", "fix")]
    playback = Playback([Recording(brief={"id": "tea", "topic": "Tea"}, steps=steps, accepted={})], for_peer=False)

    def ask(prompt, turn=1):
        tools = [ToolSeen("write_file", "", {})]
        return playback(Seen("anthropic", "", {}, 1, "none", prompt=prompt, tool_definitions=tools, turn=turn))

    assert ask("Any words about Tea").text == "draft"
    assert playback.departures() == ["tea: 1 of the builder's replies went unused"]
    with pytest.raises(Refused, match="turn 2 of the builder"):
        ask("Tea", turn=2)
    assert ask("Tea, in other words").text == "fix"
    with pytest.raises(Refused, match="turn 1 of the builder"):
        ask("Tea")
    assert len(playback.departures()) == 2


def bill(*calls, batch=False):
    """Each call is its work, its model and its tokens."""
    played = [Played(Turn("tea", "article", work, work, True, WrittenAnswer()), 0) for work, _, _ in calls]
    charges = [Charge(model, work, tokens, None, batch) for work, model, tokens in calls]
    return call_rows(played, charges, Pace(0, 100_000), started=0)


def test_ratios_are_over_the_best_peer_on_each_measure_and_show_what_a_cheaper_model_saved():
    million = Counted(visible=10**6)  # It costs $10 on the usual model, and $0.50 on the cheap one.
    ours = ("draft", USUAL_MODEL, million), ("evaluate", "claude-haiku-5-5", million)
    runs = {
        OURS: Run(bill(*ours), seconds=30),
        ECONOMY: Run(bill(*ours, batch=True), seconds=1),
        THRIFTY: Run(bill(*[ours[1]] * 2), seconds=1),
        "cheap": Run(bill(*[ours[0]] * 2), seconds=60),
        "fast": Run(bill(*[ours[0]] * 3), seconds=40),
    }
    found = ratios(runs, timed=True)
    headline = {"cost_ratio": 0.525, "time_ratio": 0.75, "economy_cost_ratio": 0.2625, "checking_ratio": 1.05}
    assert list(found)[-4:] == list(headline)
    assert {name: found[name] for name in headline} == pytest.approx(headline)
    assert found["cost_ratio_at_usual_model"] == pytest.approx(1)
    assert found["thrifty_cost_ratio"] == pytest.approx(0.05)
    assert found["economy_like_for_like_ratio"] == pytest.approx(0.525)
    assert ratios(runs, timed=False)["time_ratio"] is None


def test_a_peer_keeps_its_cache_only_where_it_pays():
    written, read = Counted(cache_write=10**6), Counted(cache_read=10**6)
    calls = bill(("plan", USUAL_MODEL, written), ("evaluate", USUAL_MODEL, written), ("evaluate", USUAL_MODEL, read))
    assert list(with_best_caching(calls).usd) == pytest.approx([2, 2.5, 0.1])


@pytest.mark.slow
def test_every_contender_replays_a_recording_and_other_final_files_stop_the_benchmark(night, chromium):
    record(night, "article-en", "page-todo")
    command = [sys.executable, ROOT / "benchmarks/peers.py", "--quick", "--json", "--recordings", "recordings"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    found = json.loads(ran.stdout.splitlines()[-1])
    assert found["round_trip_ratio"] == pytest.approx(6 / 5)
    assert found["cost_ratio_without_check_rounds"] < found["cost_ratio"]
    assert found["thrifty_cost_ratio"] < found["cost_ratio"]

    Path("recordings/page-todo.json").unlink()
    (article,) = load(Path("recordings"))
    article.accepted = digests({"article.md": "Something else."})
    Path("recordings/article-en.json").write_text(article.model_dump_json())
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 1
    assert "article-en: the final files are not the recorded accepted ones" in ran.stderr
