"""The `compare` flow: the same briefs by several recipes, before one judge."""

import asyncio
from contextvars import ContextVar
from pathlib import Path

from prefect import State, flow, task
from prefect.artifacts import acreate_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.logging import get_run_logger
from prefect.states import Completed, Failed

from nightdesk.catalog import ProviderName
from nightdesk.comparing.contest import Contest
from nightdesk.comparing.standings import Standings
from nightdesk.desk import Desk
from nightdesk.flows.deployed import deployment_keys, deployment_settings
from nightdesk.flows.match import Match
from nightdesk.flows.report import inert, showing_progress
from nightdesk.flows.server import Server, history_recorded, ready
from nightdesk.reports import Ledger
from nightdesk.tasks.logs import own_logs

# It is no parameter of the flow, because Prefect stores those in plain text and this holds the keys.
_in_hand: ContextVar[Match | None] = ContextVar("match_in_hand", default=None)


@flow(name="compare", persist_result=False)
async def compare(
    recipes: list[str],
    budget: float,
    briefs: str | None = None,
    last: int | None = None,
    repeats: int = 1,
    judge: str | None = None,
    provider: ProviderName | None = None,
) -> State[None]:
    """Make the same briefs by several recipes, and have one judge compare them blind.

    Args:
        recipes: Settings files, or default, thrifty or one-reply. The others are measured against the first.
        budget: The most that the whole comparison may cost, in US dollars.
        briefs: A file or folder of briefs, relative to the project.
        last: Instead, the briefs of so many of the workspace's latest pieces.
        repeats: How many times each recipe makes each brief.
        judge: The judge's model.
        provider: Whose models to use.
    """
    if match := _in_hand.get():
        return await _play(match)
    deployment_settings()
    keys, path = await deployment_keys(), Path(briefs) if briefs else None
    contest = Contest.read(recipes, budget, path, last, repeats, judge, {"provider": provider}, keys)
    match = Match(Desk(contest.settings, keys), contest)
    async with match.desk:
        await match.prepare()
        return await _play(match)


async def _play(match: Match) -> State[None]:
    with own_logs(match.desk.keys):
        async with showing_progress(match.heard, match.pair_count, "pairs"):
            await match.run()
        await match.desk.store.clerk.do(match.desk.store.export)
        standings = await asyncio.to_thread(Standings, match.contest.comparison, Ledger(match.desk.settings.workspace))
        await _report(standings, match.desk.simulated)
    if standings.undecided:
        return Failed(message=f"{standings.undecided} of {len(standings.pairs)} pairs are left for the next run")
    return Completed(message=" ".join(standings.conclusions()))


@task(name="report", task_run_name="report", cache_policy=NO_CACHE, persist_result=False)
async def _report(standings: Standings, simulated: bool) -> None:
    headline = f"Comparison {standings.comparison.id}" + (" (simulated)" if simulated else "")
    headings, *rows = standings.table()
    lines = [" | ".join(headings), " | ".join("---" for _ in headings), *(" | ".join(map(inert, it)) for it in rows)]
    get_run_logger().info("\n".join([headline, *standings.conclusions()]))
    parts = [f"# {headline}", "\n".join(f"| {line} |" for line in lines), *map(inert, standings.conclusions())]
    await acreate_markdown_artifact("\n\n".join(parts), key="nightdesk-comparison")


async def run_match(match: Match, server: Server | None = None) -> None:
    """Run a comparison that is already in hand as a `compare` flow run."""
    contest = match.contest
    async with match.desk:
        await match.prepare()
        await ready(server)
        token = _in_hand.set(match)
        try:
            state = await compare([it.name for it in contest.contenders], float(contest.budget), return_state=True)
        finally:
            _in_hand.reset(token)
    finished = len(match.heard) == match.pair_count
    await history_recorded(state.state_details.flow_run_id, own_server=bool(server) and finished)
    if not finished:
        await state.aresult()  # raises what stopped it
        raise asyncio.CancelledError
