"""`nightdesk compare`."""

from nightdesk.cli.output import console, print_json, say, table
from nightdesk.cli.progress import Progress
from nightdesk.cli.run import run_until_interrupted
from nightdesk.comparing.contest import Contest
from nightdesk.comparing.standings import Standings
from nightdesk.desk import Desk
from nightdesk.reports import Ledger
from nightdesk.text import shorten, usd

MAX_HINDRANCES = 3


def compare_and_show(contest: Contest, as_json: bool) -> int:
    comparison, hindrances = contest.comparison, {}
    if any(pair.result() is None for pair in comparison.pairs(contest.workspace)):
        hindrances = _play(contest)
    ledger = Ledger(contest.settings.workspace)
    standings, simulated = Standings(comparison, ledger), bool(contest.workspace.marker().get("simulated"))
    if as_json:
        for standing in standings.all:
            about = {
                "comparison": comparison.id,
                "simulated": simulated,
                "recommended": standing is standings.recommended,
            }
            print_json(standing.as_json() | about)
    else:
        _show(standings, [Standings(comparison, ledger, kind) for kind in contest.pipelines], simulated)
    if standings.undecided:
        say(f"\n{standings.undecided:,} of {len(standings.pairs):,} pairs are not decided yet:", stderr=True)
        for reason in list(dict.fromkeys(hindrances.values()))[:MAX_HINDRANCES]:
            say(f"  {shorten(reason, 300)}", stderr=True)
        say("The same command carries on, with a higher --budget if that has run out.", stderr=True)
    return 1 if standings.undecided else 0


def _play(contest: Contest) -> dict[str, str]:
    from nightdesk.flows.compare import run_match
    from nightdesk.flows.match import Match
    from nightdesk.flows.server import prefect_server

    desk = Desk(contest.settings)
    match = Match(desk, contest, lambda pair: progress.finish(pair.place.brief_id))
    progress = Progress(match.pair_count, "pairs done")
    likely, today = contest.likely_cost(desk.store.paces), desk.store.budget.balances().day
    say(f"Comparison {contest.comparison.id}: about {usd(likely)} to go, within {usd(contest.budget)}.", stderr=True)
    if likely > today.left:
        say(f"Only {usd(today.left)} of daily_budget is left, so some of it may have to wait a day.", stderr=True)
    desk.store.journal.observers.append(progress.observe)
    with prefect_server() as server:
        desk.connect()
        try:
            with progress.shown():
                run_until_interrupted(run_match(match, server))
        finally:
            say(progress.spending(), stderr=True)
    return match.hindrances


def _show(standings: Standings, by_kind: list[Standings], simulated: bool) -> None:
    comparison = standings.comparison
    for part in [*by_kind, standings] if len(by_kind) > 1 else [standings]:
        headings, *rows = part.table()
        briefs = len({pair.brief.brief_id for pair in part.pairs})
        say(f"\n{(part.kind or 'all').capitalize()}: {briefs} {'brief' if briefs == 1 else 'briefs'}")
        console().print(table(headings, rows))
    say("\nCost, time and the judge's defects are for one piece. Passed is by the machine checks.")
    say("Preferred counts a tie as half, and has its 95% interval.\n")
    say("\n".join(standings.conclusions()))
    if (best := standings.recommended) and best.recipe.to_paste:
        say(f"\n{best.recipe.to_paste}")
    spent = f"{usd(standings.spent_usd)}, of which {usd(standings.judging_usd)} was the judge, {comparison.judge}"
    say(f"\nIt has cost {spent}{' (all simulated)' if simulated else ''}.")
    say("`nightdesk dashboard` shows the pairs under Compare, where you can vote blind.")
