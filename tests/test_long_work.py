"""Work that is too large for one reply, through the real SDKs, Prefect and Chromium."""

import json
import re
import signal
from collections import Counter
from pathlib import Path

import pytest
from support import NIGHTDESK, process, row, table, wait_until

from nightdesk.checks.markdown import Document
from nightdesk.simulator.exchange import Answer
from nightdesk.simulator.faults import inject
from nightdesk.simulator.sized_author import SizedAuthor

FOLDER = Path("workspace/pieces/long")
GUIDE = {"id": "long", "topic": "Keeping bees", "language": "en", "length": 9200, "budget": 5}
SITE = {"id": "long", "topic": "A club's site", "kind": "page", "language": "en", "budget": 5}


@pytest.fixture
def long(night):
    night.simulator.author = SizedAuthor(lambda topic: (), page_bytes=3000, site_parts=4, part_words=2300)
    return night


def part_of(seen):
    return int(match[1]) if (match := re.search(r"(?m)^The part: (\d+)\.", seen.prompt)) else None


def built(night):
    return [part_of(seen) for seen in night.asked("builder")]


def chapters(outcome):
    blocks = Document(Path(outcome.path).read_text()).blocks
    return [block.text.partition(".")[0] for block in blocks if block.kind == "h2"]


def edit_spec(pattern, new):
    text, count = re.subn(pattern, new, (FOLDER / "spec.md").read_text(), count=1)
    assert count
    (FOLDER / "spec.md").write_text(text)


def test_a_long_article_is_made_in_parts_and_judged_whole(long, provider):
    outcome = long.one(row(**GUIDE), provider=provider)

    assert (outcome.status, outcome.level, chapters(outcome)) == ("passed", "full", ["1", "2", "3", "4"])
    assert sorted(built(long)) == [1, 2, 3, 4]
    *of_parts, whole = long.asked("evaluator")
    assert sorted(map(part_of, of_parts)) == [1, 2, 3, 4]
    assert Path(outcome.path).read_text() in whole.prompt
    assert "- not-repetitive:" in whole.prompt
    assert all(len(seen.prompt) < 5000 for seen in long.asked("builder"))
    assert set(table("calls").part.dropna()) == {f"part-{number}" for number in range(1, 5)}
    long.assert_ledger_is_the_bill()


def test_when_the_money_ends_what_is_done_comes_back_and_a_higher_budget_goes_on(long):
    draft = long.one(row(**GUIDE | {"budget": "0.2"}))
    made = chapters(draft)
    assert (draft.status, draft.draft_kind, draft.level) == ("draft", "over-budget", "full")
    assert made
    assert len(made) + len(draft.missing_parts) == 4
    assert f"missing parts: {draft.missing_parts[0]}" in draft.reason
    assert long.simulator.meter.bill <= 0.33

    assert chapters(long.one(row(**GUIDE))) == ["1", "2", "3", "4"]
    assert Counter(built(long)) == dict.fromkeys(range(1, 5), 1)


def test_with_no_money_for_one_part_the_cheap_model_writes_it_whole(long):
    draft = long.one(row(**GUIDE | {"budget": "0.05"}))
    assert (draft.status, draft.level, draft.missing_parts) == ("draft", "minimal", [])
    assert long.one(row(**GUIDE)).status == "passed"


def test_a_note_on_a_text_that_was_written_whole_adds_no_parts_to_it(long, cli):
    long.one(row(**GUIDE | {"budget": "0.05"}))
    asked = len(long.asked("builder"))
    assert cli("revise", "long", "Warmer.", "--budget", 5).code == 0
    assert built(long)[asked:] == [None]


def test_it_takes_as_many_days_as_the_cap_needs(long, cli):
    assert long.one(row(**GUIDE), daily_budget="0.2").draft_kind == "interim"
    assert re.search("carried over; [1-3] of 4 parts", cli("status").out)
    assert long.one(row(**GUIDE), daily_budget=5).status == "passed"
    assert Counter(built(long)) == dict.fromkeys(range(1, 5), 1)


def test_an_outage_lowers_no_part(long):
    long.simulator.faults.append(inject("no_credit", 1, "evaluator"))
    assert long.one(row(**GUIDE), concurrency=1).status == "skipped"
    assert long.one(row(**GUIDE)).status == "passed"
    assert set(table("calls").level) == {"full"}


def test_a_part_is_added_and_another_struck_and_a_hand_edit_stays(long):
    first = Path(long.one(row(**GUIDE)).path)
    first.write_text(first.read_text().replace("\n## 2.", "\nMy own closing words.\n\n## 2."))
    edit_spec(r"(?s)### part-3:.*?(?=### part-4)", "### 9. Wasps\n\nHow to keep them out.\n\n")

    second = long.one(row(**GUIDE))

    assert (second.status, chapters(second), built(long)[4:]) == ("passed", ["1", "2", "9", "4"], [9])
    assert "My own closing words." in Path(second.path).read_text()
    assert "\n## 3." in first.read_text()
    edit_spec(r"### (9. Wasps)", r"### ~~\1~~")
    assert (chapters(long.one(row(**GUIDE))), len(built(long))) == (["1", "2", "4"], 5)


def test_a_part_that_the_model_refuses_is_missing_until_its_words_change(long):
    def refuse(seen, usual):
        return Answer(stop="refusal") if part_of(seen) == 2 and "Gently." not in seen.prompt else usual

    long.answering("builder", refuse)
    draft = long.one(row(**GUIDE))
    assert (draft.draft_kind, chapters(draft), "refusal" in draft.reason) == ("final", ["1", "3", "4"], True)
    edit_spec(r"(### part-2:.*\n)", r"\1Gently.\n")
    assert chapters(long.one(row(**GUIDE))) == ["1", "2", "3", "4"]


def test_a_criterion_that_a_part_never_met_is_judged_again_in_the_whole(long):
    def fail(seen, usual):
        verdicts = json.loads(usual.text)["verdicts"]
        failed = {"passed": False, "fix": "More."}
        stubborn = ("its-job" if part_of(seen) == 2 else "part-2-its-job",)
        return Answer(json.dumps({"verdicts": [it | failed if it["criterion"] in stubborn else it for it in verdicts]}))

    long.answering("evaluator", fail)
    touch = {"path": "article.md", "content": "\nOne more line.\n", "append": True}
    long.answering(
        "builder", lambda seen, usual: Answer(calls=[("write_file", touch)]) if "<file" in seen.prompt else usual
    )
    draft = long.one(row(**GUIDE))
    assert (draft.status, len(chapters(draft))) == ("draft", 4)
    assert "failed criteria: part-2-its-job" in draft.reason


@pytest.mark.slow
def test_a_kill_repeats_only_the_calls_in_flight(long):
    long.simulator.latency = 0.5
    Path("briefs.jsonl").write_text(json.dumps(GUIDE))
    with process(*NIGHTDESK, "run", "briefs.jsonl", "--concurrency", 2) as running:
        wait_until(lambda: len(long.asked("builder")) >= 3)
        running.send_signal(signal.SIGKILL)
    assert "long: 0 of 4 parts done" in running.output()
    assert long.one(row(**GUIDE, origin=str(Path("briefs.jsonl").resolve()))).status == "passed"
    assert long.simulator.request_count <= 1 + 4 * 2 + 1 + 2


@pytest.mark.slow
def test_a_site_that_is_cut_short_works_and_says_what_is_missing(long, chromium, cli):
    draft = long.one(row(**SITE | {"budget": "0.16"}))
    pages = sorted(Path(draft.path).parent.glob("*.html"))
    waiting = [page for page in pages if "not ready yet" in page.read_text()]
    assert (len(pages), len(waiting), draft.draft_kind) == (4, len(draft.missing_parts), "over-budget")
    assert waiting
    assert cli("check", draft.path).code == 0

    assert long.one(row(**SITE)).status == "passed"
    assert not any("not ready yet" in page.read_text() for page in pages)
    assert Counter(built(long)) == dict.fromkeys(range(1, 5), 1)
    for seen in long.asked("builder")[1:]:
        assert set(re.findall(r'<file path="(.*?)"', seen.prompt)) == {"index.html", "styles.css"}


@pytest.mark.slow
@pytest.mark.parametrize("repairs", [True, False])
def test_a_part_that_breaks_an_earlier_scenario_is_repaired_or_taken_back(long, chromium, repairs):
    hiding = "body:has(a[href='page-3.html']) form { display: none }\n"

    def with_the_style_sheet(seen, usual):
        plan = json.loads(usual.text)
        plan["parts"][3]["files"].append("styles.css")
        return Answer(json.dumps(plan))

    def break_the_first_page(seen, usual):
        if part_of(seen) != 4:
            return usual
        if "must pass still" not in seen.prompt:
            return Answer(calls=[usual.calls[0], ("write_file", {"path": "styles.css", "content": hiding})])
        sheet = {"content": "h1 { color: #111 }\n"} if repairs else {"content": "\n", "append": True}
        return Answer(calls=[("write_file", {"path": "styles.css"} | sheet)])

    long.answering("planner", with_the_style_sheet)
    long.answering("builder", break_the_first_page)
    outcome = long.one(row(**SITE))

    assert built(long)[3:5] == [4, 4]
    assert hiding not in (FOLDER / "v1/styles.css").read_text()
    assert (outcome.status, len(outcome.missing_parts)) == (("passed", 0) if repairs else ("draft", 1))


@pytest.mark.slow
def test_a_part_writes_only_its_own_files_and_its_notes_join_the_others(long, chromium, cli):
    def overreach(seen, usual):
        notes = ("write_file", {"path": "HANDOVER.md", "content": f"Replace sample {part_of(seen)}."})
        stray = [("write_file", {"path": "index.html", "content": "Mine."})] if part_of(seen) == 3 else []
        return Answer(calls=[*usual.calls, notes, *stray]) if seen.turn == 1 else Answer("Done.")

    long.answering("builder", overreach)
    outcome = long.one(row(**SITE))
    assert (outcome.status, "Mine." in Path(outcome.path).read_text()) == ("passed", False)
    assert re.findall(r"sample (\d)", Path(outcome.handover).read_text()) == ["1", "2", "3", "4"]
    cli("approve", "long")
    Path("public").mkdir()
    assert cli("publish", "--to", "public").code == 0
    assert {it.suffix for it in Path("public/long").iterdir()} == {".html", ".css"}
