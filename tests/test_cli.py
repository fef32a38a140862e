"""The commands, as a user types them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import NIGHTDESK, ROOT, TOPIC, brief, table, write_briefs

from nightdesk.simulator.faults import inject
from nightdesk.text import usd


def test_run_reports_each_brief_and_a_second_run_makes_nothing(night, cli):
    first = cli("run", write_briefs(2))
    assert first.code == 0
    assert "piece-0: build 1 (full, $0." in first.err
    assert "workspace/pieces/piece-1/v1/article.md" in first.out and "2 passed. This run spent $0." in first.out

    again = cli("run", "briefs.csv", "--json")
    assert {"brief_id", "status", "level", "reason", "cost_usd", "path"} <= again.objects[0].keys()
    assert (again.code, len(again.objects), len(night.roles)) == (0, 2, 6)


def test_a_skipped_brief_exits_1_shows_in_status_and_is_picked_up_by_the_next_run(night, cli):
    night.simulator.faults.append(inject("no_credit"))
    assert cli("run", "--topic", TOPIC).code == 1
    assert "carried over" in cli("status").out and "no credit" in cli("status").out

    assert cli("run").code == 0
    (status,) = cli("status", "--json").objects
    assert status["queue"] == status["attention"] == []
    assert status["today_usd"] == pytest.approx(table("calls").cost_usd.sum())


def test_limit_takes_the_next_briefs_and_dry_run_calls_nothing(night, cli):
    cli("run", write_briefs(4), "--limit", 1)
    planned = cli("run", "briefs.csv", "--limit", 2, "--dry-run", "--json").objects
    assert [it["action"] for it in planned] == ["done", "make", "make", "later"]
    assert "3 to make, 1 already done. At most $1.50." in cli("run", "briefs.csv", "--dry-run").out
    assert len(night.roles) == 3


@pytest.mark.parametrize(
    ("arguments", "variables", "message"),
    [
        (["missing.csv"], {}, "missing.csv: no such file"),
        (["Why rye keeps"], {}, "use --topic"),
        ([], {}, "no briefs"),
        (["--topic", "x", "--model", "claude-imaginary"], {}, "unknown or has no price"),
        (["--topic", "x", "--model", "gemini-3.8-flash", "--provider", "anthropic"], {}, "belongs to provider gemini"),
        (["--topic", "x", "--budget", "0"], {}, "budget"),
        (["--topic", "x", "--budget", "nan"], {}, "budget"),
        (["--topic", "x", "--colour"], {}, "--colour"),
        (["--topic", "x", "--economy", "--due", "soon"], {}, "due: 'soon'"),
        (["--topic", "x", "--kind", "page"], {"NIGHTDESK_BROWSER": "/no/chromium"}, "pages need Chromium"),
        (["--topic", "x"], {"NIGHTDESK_BUGDET": "1"}, "NIGHTDESK_BUGDET: unknown setting"),
        (["--topic", "x"], {"NIGHTDESK_TIMEZONE": "Mars/Olympus"}, "timezone"),
        (["--topic", "x", "--workspace", "s3://bucket/desk"], {}, "budget of its own"),
        (["--topic", "x"], {"ANTHROPIC_API_KEY": "pasted\nbadly"}, "paste it again"),
        (["--topic", "x", "--provider", "gemini"], {"GEMINI_API_KEY": ""}, "needs a key: set GEMINI_API_KEY"),
        (["--topic", "x"], {"ANTHROPIC_API_KEY": "", "GEMINI_API_KEY": ""}, "for Gemini, or pass --provider local"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2_before_any_call(night, cli, arguments, variables, message):
    os.environ.update(variables)
    ran = cli("run", *arguments)
    assert (ran.code, ran.err.count("\n"), night.simulator.request_count) == (2, 1, 0)
    assert message in ran.err


def test_flags_beat_variables_which_beat_the_file(cli):
    def budget(*flags):
        return cli("run", "--topic", "x", "--dry-run", "--json", *flags).objects[0]["max_cost_usd"]

    Path("nightdesk.toml").write_text("budget = 1")
    assert budget() == 1
    Path(".env").write_text("NIGHTDESK_BUDGET=2", "utf-16")  # as PowerShell saves it
    assert (budget(), budget("--budget", 3)) == (2, 3)
    Path("nightdesk.toml").write_text("daily_bugdet = 1")
    assert "daily_bugdet: unknown key; did you mean daily_budget?" in cli("run", "--topic", "x").err
    Path("nightdesk.toml").write_text('ANTHROPIC_API_KEY = "pasted-here"')
    assert "belongs in .env" in cli("run", "--topic", "x").err


def test_init_writes_a_project_that_runs_and_never_overwrites(night, cli):
    Path("style.md").write_text("Mine.")
    assert "Kept your style.md" in cli("init").out
    assert [it["status"] for it in cli("run", "--json").objects] == ["passed", "passed"]
    assert (ROOT / "prefect.yaml").read_text() == (ROOT / "src/nightdesk/cli/starter/prefect.yaml").read_text()


def test_check_judges_anyones_file(cli, chromium):
    Path("good.md").write_text("# Title\n\nOne finished sentence.\n")
    Path("bad.md").write_text("# 題\n\nこれは**「重要なこと」**です。\n\nSee [3].\n\n[1] One\n\n[2] Two\n")
    Path("page.html").write_text('<!doctype html><html lang="en"><title>T</title><p>Hi<img alt="" src="gone.png">')

    def failed(name):
        ran = cli("check", name, "--json")
        return ran.code, {finding["check"] for finding in ran.objects[0]["findings"]}

    assert failed("good.md") == (0, set())
    assert failed("bad.md") == (1, {"emphasis", "citation"})
    assert failed("page.html") == (1, {"missing-asset", "overflow"})
    assert cli("check", "good.md", "--length", "600-900").code == 1
    assert cli("check", "absent.md").code == 2


def test_doctor_passes_a_sound_set_up_and_gives_the_fix_for_a_bad_key(simulator, cli, provider):
    assert cli("doctor", "--provider", provider).code == 0
    os.environ.update(ANTHROPIC_API_KEY="wrong-key", GEMINI_API_KEY="wrong-key")
    ran = cli("doctor", "--provider", provider)
    assert ran.code == 1 and "put a working key" in ran.out
    assert simulator.request_count == 0


def test_drill_needs_no_key_and_names_the_guard(prefect, cli):
    ran = cli("drill", "same tool", "cut off", "two-cent", "--json")
    assert ran.code == 0
    assert [it["caught_by"] for it in ran.objects] == [
        "Error classes",
        "Repeated calls, Degradation",
        "Budget, Degradation",
    ]
    assert json.loads(Path("nightdesk-drill/workspace.json").read_text())["simulated"]
    assert not Path("workspace").exists()


def test_drill_exits_1_when_the_users_settings_break_a_promise(prefect, cli):
    Path("nightdesk.toml").write_text("degrade = false")
    ran = cli("drill", "refusal")
    assert ran.code == 1 and "BROKEN: something comes back" in ran.out


def test_drill_never_clears_a_folder_that_is_not_its_own(cli):
    Path("mine/pieces").mkdir(parents=True)
    assert cli("drill", "--workspace", "mine").code == 2
    assert Path("mine/pieces").exists()


def test_a_topic_cannot_send_codes_to_the_terminal(night, cli):
    night.one(brief(id="red\x1b[31m[bold]"))
    assert "red [31m[bold]" in cli("status").out


@pytest.mark.parametrize("command", [["--help"], ["status"], ["run", "--topic", "x", "--dry-run"]])
def test_quick_commands_import_neither_prefect_nor_an_sdk(command):
    ran = subprocess.run([sys.executable, "-X", "importtime", *NIGHTDESK[1:], *command], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert ran.returncode == 0 and "cyclopts" in imported
    assert not imported & {"prefect", "anthropic", "google.genai", "streamlit"}


@pytest.mark.parametrize(
    ("column", "action"),
    [("Status", "done"), ("担当", "done"), ("#", "done"), ("_Seen by", "done"), ("Audience", "changed")],
)
def test_only_a_column_about_the_piece_makes_it_again(night, cli, column, action):
    Path("briefs.csv").write_text(f"topic,{column}\n{TOPIC},1")
    assert cli("run", "briefs.csv").code == 0
    Path("briefs.csv").write_text(f"topic,{column}\n{TOPIC},2")
    assert cli("run", "briefs.csv", "--dry-run").out.splitlines()[2].split()[0] == action


def test_a_dry_run_shows_how_a_sheet_was_read_and_what_would_stop_the_run(simulator, cli):
    Path("briefs.csv").write_text("Topic,Word count,Lang,Type,Max cost\nRye,600,ja,page,0.1")
    ran = cli("run", "briefs.csv", "--dry-run", "--model", "claude-imaginary")
    assert "article, ja, 600 characters" in ran.out and "$0.10" in ran.out and "shown to the models: type" in ran.out
    assert ran.code == 0 and "unknown or has no price" in ran.err


def test_a_dry_run_names_a_source_file_that_is_missing(simulator, cli):
    Path("notes.md").write_text("Rye is sown in autumn.")
    Path("briefs.yaml").write_text("- {id: rye, topic: Rye, sources: [notes.md, ntoes.md, 'http://127.0.0.1:1/a']}")
    assert cli("run", "briefs.yaml", "--dry-run").err.splitlines() == ["rye: the source ntoes.md does not exist"]


def test_a_failed_call_is_shown_as_it_happens_and_an_estimate_is_called_one(night, cli):
    night.simulator.faults.append(inject("drop", 1))
    Path("nightdesk.toml").write_text("backoff_min = 0.01")
    ran = cli("run", "--topic", TOPIC)
    assert "connection on try 1" in ran.err
    estimate = f"{usd(table('calls').query('estimated').cost_usd.sum())} is an estimate"
    assert estimate in ran.out and estimate in cli("status").out
