"""The commands and their options. Each imports its work only when it runs, which keeps --help quick."""

import gc
import os
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter

from nightdesk.catalog import ProviderName
from nightdesk.choices import Site
from nightdesk.errors import Failure, InputError, StorageError

MAX_PROBLEMS = 200
Numbers = Annotated[list[int] | None, Parameter(consume_multiple=True)]

app = App(
    name="nightdesk",
    help="Briefs in, checked articles and pages out, within a budget that holds.",
    help_format="plaintext",
    suppress_keyboard_interrupt=False,
    default_parameter=Parameter(negative=(), show_default=False),
)


@app.command(sort_key=1)
def init() -> None:
    """Write settings, sample briefs, a style guide and a schedule into this folder."""
    from nightdesk.cli.init import write_starter

    write_starter()


@app.command(sort_key=2)
def run(
    *briefs: Path,
    topic: str | None = None,
    kind: str | None = None,
    workspace: str | None = None,
    provider: ProviderName | None = None,
    model: str | None = None,
    budget: float | None = None,
    daily_budget: float | None = None,
    call_timeout: float | None = None,
    deadline: float | None = None,
    concurrency: int | None = None,
    limit: int | None = None,
    economy: bool | None = None,
    due: str | None = None,
    dry_run: bool = False,
    json: bool = False,
) -> int:
    """Make every brief that is due. Run it again to carry on after an interruption.

    Args:
        briefs: CSV, TSV, XLSX, YAML or JSON Lines files, or folders of Markdown. Default: the backlog.
        topic: Make one piece on this topic.
        kind: The topic's pipeline: article (default), page, or one of your own.
        workspace: Where pieces, logs and the ledger go.
        provider: Whose models to use. Default: the one whose key is set.
        model: One model for all levels. For local, a GGUF file or a hub name.
        budget: The most that a brief may cost, in US dollars, unless it has a budget of its own.
        daily_budget: The most that a day may cost.
        call_timeout: Seconds for one model call.
        deadline: Seconds for one brief.
        concurrency: How many briefs at a time. By default it follows the provider.
        limit: Make only the next so many that are due.
        economy: Take hours instead of minutes, at half the price.
        due: In economy mode, when the pieces must be ready: 07:30, 12h, or a date and time.
        dry_run: Show what would be made, its likely cost and the most it can cost. No call is made.
        json: Print one JSON object a brief.
    """
    from nightdesk.pipelines.order import Order
    from nightdesk.settings import load_settings

    if kind and topic is None:
        raise InputError("--kind goes with --topic; in a file, give the briefs a `kind` column")
    settings = load_settings(
        workspace=workspace,
        provider=provider,
        model=model,
        budget=budget,
        daily_budget=daily_budget,
        call_timeout=call_timeout,
        deadline=deadline,
        concurrency=concurrency,
        economy=economy,
        due=due,
    )
    order = Order.read(settings, briefs, topic, kind, limit)
    if dry_run:
        from nightdesk.cli.dry_run import show_order

        show_order(order, json)
        return 0
    from nightdesk.cli.run import run_and_show

    return run_and_show(order, json)


@app.command(sort_key=3)
def status(*, workspace: str | None = None, json: bool = False) -> None:
    """Show the queue, today's spend and what needs attention."""
    from nightdesk.cli.status import show_status
    from nightdesk.settings import load_settings

    show_status(load_settings(workspace=workspace), json)


@app.command(sort_key=4)
def revise(
    brief: str,
    /,
    *note: str,
    afresh: bool = False,
    workspace: str | None = None,
    provider: ProviderName | None = None,
    model: str | None = None,
    budget: float | None = None,
    json: bool = False,
) -> int:
    """Run new rounds from a piece's current text, under a fresh budget.

    Args:
        brief: Its id, or any part of the id that fits no other.
        note: What to change.
        afresh: Instead of a note, make it again from nothing.
    """
    from nightdesk.cli.review import revise_piece
    from nightdesk.settings import load_settings

    settings = load_settings(workspace=workspace, provider=provider, model=model)
    own_budget = load_settings(budget=budget).budget if budget is not None else None
    return revise_piece(settings, brief, " ".join(note), afresh, own_budget, json)


@app.command(sort_key=4)
def diff(brief: str, /, *, workspace: str | None = None) -> None:
    """Show what a piece changes in your own post or site, or in its earlier edition.

    Args:
        brief: Its id, or any part of the id that fits no other.
    """
    from nightdesk.cli.review import show_change
    from nightdesk.settings import load_settings

    show_change(load_settings(workspace=workspace), brief)


@app.command(sort_key=5)
def approve(brief: str, /, *more: str, workspace: str | None = None) -> None:
    """Mark pieces as ready to publish.

    Args:
        brief: An id, or any part of the id that fits no other.
    """
    from nightdesk.cli.review import approve_pieces
    from nightdesk.settings import load_settings

    approve_pieces(load_settings(workspace=workspace), [brief, *more])


@app.command(sort_key=6)
def publish(
    *briefs: str, site: Site | None = None, to: str | None = None, dry_run: bool = False, workspace: str | None = None
) -> int:
    """Write approved pieces into a site or a folder, or back over the originals that they change.

    Args:
        briefs: Which ones. Default: all that are approved.
        site: What kind of site it is. Default: what --to turns out to be.
        to: The site's folder, a plain folder for pages, or an address for WordPress.
        dry_run: Show what would change, and write nothing.
    """
    from nightdesk.cli.output import say
    from nightdesk.publishing.batch import publish_pieces
    from nightdesk.settings import load_settings

    settings = load_settings(workspace=workspace, site=site, publish_to=to)
    return 0 if publish_pieces(settings, list(briefs), dry_run, say) else 1


@app.command(sort_key=7)
def check(
    file: Path,
    /,
    *,
    spec: Path | None = None,
    language: str | None = None,
    length: str | None = None,
    hosts: list[str] | None = None,
    json: bool = False,
) -> int:
    """Run the machine checks on any .md or .html file, with no model. Exits 1 if one fails.

    Args:
        spec: A spec.md whose phrases and scenarios apply too.
        language: The language it should be in.
        length: Its length: 800, or 600-900. Characters for Japanese and Chinese, otherwise words.
        hosts: Outside hosts that the page may use, with commas between. Stand-ins answer for them.
    """
    from nightdesk.cli.check import check_file
    from nightdesk.settings import load_settings

    return check_file(load_settings(), file, spec, language, length, hosts or [], json)


@app.command(sort_key=7)
def compare(
    *recipes: str,
    budget: float,
    briefs: Path | None = None,
    last: int | None = None,
    repeats: int = 1,
    judge: str | None = None,
    workspace: str | None = None,
    provider: ProviderName | None = None,
    json: bool = False,
) -> int:
    """Make the same briefs by several recipes, and have one judge compare them blind. No real piece is touched.

    Args:
        recipes: Settings files, or default, thrifty or one-reply. The others are measured against the first.
        budget: The most that the whole comparison may cost, in US dollars.
        briefs: A file or folder of briefs.
        last: Instead, the briefs of so many of the workspace's latest pieces.
        repeats: How many times each recipe makes each brief. Default: 1.
        judge: The judge's model. Default: the provider's usual one.
        json: Print one JSON object a recipe.
    """
    from nightdesk.cli.compare import compare_and_show
    from nightdesk.comparing.contest import Contest

    given = {"workspace": workspace, "provider": provider}
    return compare_and_show(Contest.read(recipes, budget, briefs, last, repeats, judge, given), json)


@app.command(sort_key=7)
def learn(
    *,
    accept: Numbers = None,
    decline: Numbers = None,
    workspace: str | None = None,
    provider: ProviderName | None = None,
    model: str | None = None,
    budget: float | None = None,
    json: bool = False,
) -> int:
    """Turn your recurring notes and hand edits into proposed lines for the style guide.

    Args:
        accept: The numbers of proposals to add to their guides. Answering calls no model.
        decline: The numbers of proposals that are not to come again.
        budget: The most that one guide's call may cost, in US dollars.
        json: Print one JSON object a proposal, and ask nothing.
    """
    from nightdesk.cli.learn import learn_and_show

    if [] in (accept, decline):
        raise InputError("--accept and --decline take the numbers of proposals, as in `--accept 1 3`")
    flags = {"workspace": workspace, "provider": provider, "model": model, "budget": budget}
    return learn_and_show(flags, accept or [], decline or [], json)


@app.command(sort_key=8)
def dashboard(*, workspace: str | None = None, port: int = 8501, demo: bool = False) -> int:
    """Open the dashboard on a workspace.

    Args:
        demo: Show a month of simulated runs instead. Needs no key.
    """
    from nightdesk.cli.serve import serve_dashboard

    return serve_dashboard(workspace, port, demo)


@app.command(sort_key=9)
def up(*, workspace: str | None = None, port: int = 8501, prefect_port: int = 4200) -> int:
    """Run a Prefect server, the schedules in prefect.yaml and the dashboard, until Ctrl-C.

    Args:
        port: The dashboard's. Default: 8501.
        prefect_port: Prefect's. Default: 4200.
    """
    from nightdesk.cli.serve import serve_everything

    return serve_everything(workspace, port, prefect_port)


@app.command(sort_key=10)
def doctor(*, workspace: str | None = None, provider: ProviderName | None = None, model: str | None = None) -> int:
    """Check the set-up, with the fix beside each failure. Spends nothing."""
    from nightdesk.cli.doctor import examine

    return examine(workspace=workspace, provider=provider, model=model)


@app.command(sort_key=11)
def drill(
    *faults: str, workspace: str = "nightdesk-drill", provider: ProviderName | None = None, json: bool = False
) -> int:
    """Rehearse your settings against simulated faults. Needs no key. Exits 1 if a promise broke.

    Args:
        faults: Only the rehearsals with these words in their names.
        workspace: Where the simulated runs are written.
    """
    from nightdesk.cli.drill import run_drill
    from nightdesk.settings import load_settings

    return run_drill(load_settings(provider=provider), workspace, list(faults), json)


def main() -> None:
    gc.set_threshold(50_000)  # the imports make a million objects that all stay
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # a log may not be able to hold Japanese
    # Progress is shown by the commands. Prefect's own logs still reach its server.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        code = app(sys.argv[1:], exit_on_error=False, print_error=False, result_action="return_value")
    except (InputError, CycloptsError) as error:
        problems = str(error).splitlines()
        more = [f"and {len(problems) - MAX_PROBLEMS} more"] if len(problems) > MAX_PROBLEMS else []
        print(*(f"nightdesk: {line}" for line in problems[:MAX_PROBLEMS] + more), sep="\n", file=sys.stderr)
        code = 2
    except StorageError as error:
        print(
            f"nightdesk: stopped, because of {error}. Once that is fixed, the same command carries on.", file=sys.stderr
        )
        code = 1
    except Failure as error:
        print(f"nightdesk: {error}", file=sys.stderr)
        code = 1
    except KeyboardInterrupt:
        print("nightdesk: interrupted. The same command carries on.", file=sys.stderr)
        code = 130
    except BrokenPipeError:  # as in `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 141
    gc.freeze()  # or Python spends a second on them as it exits
    sys.exit(code or 0)
