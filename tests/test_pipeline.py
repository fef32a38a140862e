"""Plan, build, check, evaluate and deliver, through both real SDKs."""

import json
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from support import BOTH_DEFECTS, brief, many, table

from nightdesk.simulator.author import samples
from nightdesk.simulator.exchange import Answer
from nightdesk.simulator.faults import inject


def approving(seen, usual):
    verdicts = json.loads(usual.text)["verdicts"]
    return Answer(json.dumps({"verdicts": [verdict | {"passed": True} for verdict in verdicts]}))


@pytest.mark.parametrize(
    ("provider", "name"),
    [
        ("anthropic", "article-en"),
        ("gemini", "article-ja"),
        pytest.param("anthropic", "page-todo", marks=pytest.mark.slow),
        pytest.param("gemini", "page-ja", marks=pytest.mark.slow),
    ],
)
def test_a_flawed_draft_is_revised_until_it_passes(night, provider, name, request):
    if name.startswith("page"):
        request.getfixturevalue("chromium")
    night.with_defects(*BOTH_DEFECTS)
    outcome = night.one(brief(name), provider=provider)

    assert (outcome.status, outcome.level, outcome.reason) == ("passed", "full", "")
    # A failed machine check skips the evaluator, no step takes a second turn, and a pass ends the loop.
    assert night.roles == ["planner", "builder", "builder", "evaluator", "builder", "evaluator"]
    assert Path(outcome.path).read_text() == samples()[name].first_draft(())[Path(outcome.path).name]
    assert night.asked("evaluator")[0].images in (range(3, 7) if name.startswith("page") else [0])
    assert outcome.cost_usd == pytest.approx(float(night.simulator.meter.bill))
    night.assert_ledger_is_the_bill()


def test_the_ledger_equals_the_bill_with_cached_and_thinking_tokens(night, provider):
    Path("style.md").write_text("Prefer the plain word, and give one example for each rule. " * 300)
    night.with_defects(*BOTH_DEFECTS)
    night.run(*many(3), provider=provider, style_guide="style.md")

    calls = table("calls")
    assert calls.cache_read_tokens.sum() and calls.thinking_tokens.sum() and not calls.estimated.any()
    assert bool(calls.cache_write_tokens.sum()) == (provider == "anthropic")
    night.assert_ledger_is_the_bill()


@pytest.mark.parametrize("model", ["claude-sonnet-4-6", "claude-haiku-4-5", "gemini-3.1-pro-preview"])
def test_older_models_get_the_thinking_settings_they_accept_at_every_level(night, model):
    night.simulator.faults += [inject("bad_arguments", 1, "builder"), inject("refusal", 2, "evaluator")]
    outcome = night.one(model=model)

    assert outcome.path
    assert {seen.model for seen in night.simulator.requests} == {model}
    assert set(table("calls").level) == {"full", "reduced"}
    night.assert_ledger_is_the_bill()


@pytest.mark.slow
def test_an_approving_evaluator_passes_a_page_only_once_its_script_error_is_gone(night, provider, chromium):
    def broken_at_first(seen, usual):
        page = samples()["page-todo"].first_draft(())["index.html"]
        if "<file" not in seen.prompt:
            page = page.replace("</body>", "<script>missing()</script></body>")
        return Answer(calls=[("write_file", {"path": "index.html", "content": page})])

    night.without_scenarios()
    night.answering("builder", broken_at_first)
    night.answering("evaluator", approving)
    outcome = night.one(brief("page-todo"), provider=provider)

    assert night.roles == ["planner", "builder", "builder", "evaluator"]
    assert outcome.status == "passed" and "missing()" not in Path(outcome.path).read_text()


def test_five_failing_rounds_deliver_the_best_as_a_draft(night, provider):
    def failing(seen, usual):
        count = 1 if len(night.asked("evaluator")) == 2 else 2
        verdicts = json.loads(usual.text)["verdicts"]
        return Answer(json.dumps({"verdicts": [it | {"passed": at >= count} for at, it in enumerate(verdicts)]}))

    night.answering("evaluator", failing)
    outcome = night.one(provider=provider)

    assert outcome.status == "draft" and outcome.reason.startswith("failed criteria: ")
    assert table("outcomes")[["rounds", "best_round"]].to_numpy().tolist() == [[5, 2]]
    rounds = Path("workspace/pieces/article-en/rounds")
    assert Path(outcome.path).read_text() == (rounds / "02/files/article.md").read_text()
    assert Path(outcome.path).read_text() != (rounds / "05/files/article.md").read_text()


@pytest.mark.parametrize("change", [lambda all: all[1:], lambda all: [all[0] | {"evidence": " "}, *all[1:]]])
def test_a_criterion_without_a_verdict_or_without_evidence_fails(night, change):
    night.answering(
        "evaluator", lambda seen, usual: Answer(json.dumps({"verdicts": change(json.loads(usual.text)["verdicts"])}))
    )
    assert night.one().status == "draft"


@pytest.mark.slow
def test_steps_share_only_their_outputs_and_each_role_has_its_own_tools(night, chromium):
    night.without_scenarios()
    night.answering("builder", lambda seen, usual: Answer("This is my masterpiece.", usual.calls))
    night.one(brief("page-todo"))

    builders = ["write_file", "edit_file", "look_at_page"]
    assert [seen.tools for seen in night.simulator.requests] == [[], builders, ["use_page"]]
    assert all(seen.turn == 1 for seen in night.simulator.requests)
    assert "masterpiece" not in json.dumps(night.asked("evaluator")[0].body)


@pytest.mark.slow
def test_the_evaluator_can_try_the_page_itself(night, provider, chromium):
    steps = [{"do": "expect", "by": "text", "name": "No such words"}]
    night.without_scenarios()
    night.answering(
        "evaluator",
        lambda seen, usual: usual if seen.calls else Answer(calls=[("use_page", {"steps": steps, "screenshot": True})]),
    )
    night.one(brief("page-todo"), provider=provider)

    second = night.asked("evaluator")[1]
    assert 'expect text "No such words": the target is missing' in "".join(second.feedback)
    assert second.images == 3


def test_the_builder_cannot_write_outside_its_folder(night, provider):
    night.simulator.faults.append(inject("escape", 1, "builder"))
    assert night.one(provider=provider).status == "passed"
    assert [path.as_posix() for path in Path().rglob("spec.md")] == ["workspace/pieces/article-en/spec.md"]
    assert "You can't write '../../spec.md'" in table("tools").message[0]


def test_what_the_brief_demands_holds_whatever_the_planner_says(night):
    outcome = night.one(brief(keywords=["zymurgy"], length=100))
    assert outcome.reason.startswith("failed checks: length, required-phrase")


def test_a_finished_brief_is_made_again_only_when_it_changes(night):
    first = night.one()
    assert night.one(brief(budget=2)).already_done
    assert len(night.roles) == 3

    changed = night.one(brief(notes="For a rye starter."))
    assert changed.path != first.path and Path(first.path).exists()
    assert night.roles.count("planner") == 2


def test_an_edited_spec_is_built_to_by_the_next_run(night):
    night.one()
    spec = Path("workspace/pieces/article-en/spec.md")
    spec.write_bytes(b"\xef\xbb\xbf" + spec.read_bytes().replace(b"\n", b"\r\n"))
    assert night.one().already_done

    spec.write_text(spec.read_text("utf-8-sig") + "- names-a-flour: It says which flour to use.\n")
    assert night.one().status == "passed"
    assert night.roles.count("planner") == 1
    assert (
        "names-a-flour" in night.asked("builder")[-1].prompt and "names-a-flour" in night.asked("evaluator")[-1].prompt
    )


@pytest.mark.parametrize(
    ("top", "problem"),
    [("---\nlenght: 3\n---", "lenght: unknown key"), ("Hi\n---\nlength: 30\n---", "length belongs between")],
)
def test_a_broken_spec_is_named_and_costs_nothing(night, top, problem):
    night.one()
    Path("workspace/pieces/article-en/spec.md").write_text(f"{top}\n## Criteria\n- a: b\n")
    outcome = night.one()
    assert outcome.status == "skipped" and f"spec.md: {problem}" in outcome.reason
    assert len(night.roles) == 3


def test_briefs_run_concurrently(night):
    night.simulator.latency = 0.3
    night.run(*many(4), concurrency=4)
    assert night.roles[:4] == ["planner"] * 4


def test_the_style_guide_reaches_all_three_roles_and_its_banned_phrases_are_checked(night):
    Path("style.md").write_text("---\nvoice: Like a lighthouse keeper.\n---\n")
    night.one(style_guide="style.md")
    assert ["lighthouse keeper" in seen.system for seen in night.simulator.requests] == [True] * 3

    Path("style.md").write_text("---\nbanned_phrases: [starter]\n---\n")
    assert "banned-phrase" in night.one(brief(id="other"), style_guide="style.md").reason


def test_a_repeating_brief_is_told_earlier_titles_and_may_not_copy_them(night):
    series, today = brief(repeat="daily"), datetime.now().astimezone().date()
    yesterday = night.one(series.on(today - timedelta(1)))
    title = Path(yesterday.path).read_text().splitlines()[0].removeprefix("# ")

    assert "near-copy" in night.one(series.on(today)).reason
    assert title in night.asked("planner")[-1].prompt
    assert night.one(series.on(today)).already_done


def test_a_spec_edit_that_needs_no_change_has_the_same_text_judged_again(night):
    text = Path(night.one().path).read_text()
    spec = Path("workspace/pieces/article-en/spec.md")
    spec.write_text(spec.read_text() + "\n### Legal\n\n-\xa0no-cures: It makes no medical claim.\n")
    night.answering("builder", lambda seen, usual: Answer("It already fits."))
    outcome = night.one()
    assert (outcome.status, Path(outcome.path).read_text()) == ("passed", text)
    assert night.roles[3:] == ["builder", "evaluator"]
    assert '"no-cures"' in Path("workspace/pieces/article-en/rounds/02/round.json").read_text()


def test_a_pass_against_a_spec_that_has_since_been_edited_is_no_pass(night):
    def edit_meanwhile(seen, usual):
        spec = Path("workspace/pieces/article-en/spec.md")
        spec.write_text(spec.read_text() + "- late: One more thing.\n")
        night.simulator.faults.append(inject("refusal", None))
        return usual

    night.answering("evaluator", lambda seen, usual: usual if night.simulator.faults else edit_meanwhile(seen, usual))
    outcome = night.one()
    assert outcome.status == "draft" and outcome.reason.startswith("made to an earlier spec")


@pytest.mark.parametrize("name", ["result.json", "rounds/01/round.json"])
def test_a_damaged_piece_is_named_and_stops_no_other(night, name):
    night.simulator.faults.append(inject("no_credit", 1, "evaluator"))
    night.one(many(1)[0])
    Path("workspace/pieces/piece-0", name).write_text("{")
    damaged, sound = night.run(*many(2), concurrency=1)
    assert (damaged.status, sound.status) == ("failed", "passed")
    assert f"{name} is damaged" in damaged.reason
