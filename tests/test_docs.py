"""The manual is true."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import ROOT, brief, table

from nightdesk.pipelines.pipeline import Definition
from nightdesk.pipelines.spec import Spec
from nightdesk.settings import Settings
from nightdesk.simulator.exchange import Answer
from nightdesk.simulator.faults import inject
from nightdesk.simulator.rehearsals import REHEARSALS
from nightdesk.simulator.sized_author import SizedAuthor
from nightdesk.storage.rows import COLUMNS

PAGES = {page.name: page for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}


def text(page):
    return PAGES[page].read_text()


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", text(page))


def first_cells(section):
    return {name for cell in re.findall(r"(?m)^\| (`.*?`) \|", section) for name in re.findall(r"\w+", cell)}


def test_the_settings_page_has_every_setting_and_its_default():
    listed = dict(re.findall(r"(?m)^\| `(\w+)` \| `?(.*?)`? ?\|", text("settings.md")))
    fields = Settings.model_fields
    defaults = {
        name: "" if it.default_factory or it.default in (None, {}) else it.default for name, it in fields.items()
    }
    assert listed == {name: str(default).lower() for name, default in defaults.items()}


@pytest.mark.parametrize("name", COLUMNS)
def test_the_ledger_page_has_every_column(name):
    sections = [it for it in text("ledger.md").split("\n### ")[1:] if re.match(rf"Every|.*\b{name}\b", it)]
    assert first_cells("\n".join(sections)) == COLUMNS[name].keys()


def test_other_lists_are_complete():
    assert first_cells(text("pipelines.md").partition("## Prompts")[0]) == {"extends", *Definition.model_fields}
    assert f"all {len(REHEARSALS)} rehearsals" in text("guards.md")


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, fragment in re.findall(r"\]\(([^)#:]*)(?:#([\w-]+))?\)", text(page)):
        file = PAGES[page].parent / (target or page)
        assert file.exists(), target
        if fragment:
            assert fragment in [it.lower().replace(" ", "-") for it in re.findall(r"(?m)^#+ (.*)", file.read_text())]


@pytest.mark.parametrize(("page", "number"), [(it, at) for it in PAGES for at in range(len(blocks(it, "python")))])
def test_python_snippets_run(night, capsys, page, number):
    night.one()
    night.answering("plain", lambda seen, usual: Answer('{"good": false, "fix": "Shorter."}'))
    snippet, names = blocks(page, "python")[number], {"__name__": "__main__"}
    exec(compile(snippet, page, "exec"), names)
    if page == "python.md":
        assert table("outcomes").status.iloc[1:].isin(["passed", "draft"]).sum() == (5, 1)[number]
    elif page == "ledger.md":
        assert "claude-sonnet" in capsys.readouterr().out
    elif page == "simulator.md":
        assert "ANTHROPIC_BASE_URL" in capsys.readouterr().out
    else:
        assert names["names_the_shop"]({"article.md": ""}, brief())


def test_the_first_python_example_runs_on_the_simulator_as_it_is_served(night):
    night.simulator.author = SizedAuthor()
    exec(compile(blocks("python.md", "python")[0], "python.md", "exec"), {"__name__": "__main__"})
    assert table("outcomes").status.tolist() == ["draft", "draft"]  # An agent has no evaluator.


def test_sample_files_are_accepted(cli):
    for name, page, language in ("a.csv", "briefs.md", "csv"), ("style.md", "briefs.md", "markdown"):
        Path(name).write_text(blocks(page, language)[0])
    Path("nightdesk.toml").write_text('style_guide = "style.md"\n' + "\n".join(blocks("settings.md", "toml")))
    assert [it["id"] for it in cli("run", "a.csv", "--dry-run", "--json").objects] == ["rye", "split"]
    assert len(Spec.parse(blocks("checks.md", "markdown")[0], "spec.md").checks.scenarios[0].steps) == 4


@pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")
def test_the_jq_lines_give_the_right_answers(night):
    night.with_defects("machine")
    night.simulator.faults.append(inject("same_call", 2, "builder"))
    night.run(brief(), brief(id="poor", budget="0.01"))
    assert [subprocess.check_output(line, shell=True, text=True) for line in blocks("ledger.md", "sh")] == [
        "poor\n",
        "0.5\n",
    ]
