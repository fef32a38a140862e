"""Puts a comparison's trials through the same machine checks, and its pairs before the judge."""

from nightdesk.comparing.comparison import Pair, Trial
from nightdesk.comparing.contest import Contest
from nightdesk.comparing.judge import RULING, Exhibit, Hearing
from nightdesk.desk import Desk
from nightdesk.flows.bench import Bench, bench_for
from nightdesk.flows.making import AMPLE
from nightdesk.guards.ladder import Ladder, Load
from nightdesk.guards.levels import Level
from nightdesk.guards.purse import Purse
from nightdesk.guards.recorder import Recorder
from nightdesk.pipelines.order import Order
from nightdesk.pipelines.recipe import Recipe
from nightdesk.snapshot import Snapshot
from nightdesk.tasks.comparing import examine, judge


class Referee:
    """`desk` has the judge's model. The checks and the style guide are the project's, and no trial's spec counts."""

    def __init__(self, desk: Desk, contest: Contest) -> None:
        self._desk, self._contest = desk, contest
        self._order = Order(contest.settings, [], style=contest.style)
        self._order.pipelines.update(contest.pipelines)

    async def examine(self, trial: Trial) -> None:
        bench, files = await self._delivered(trial)
        report = await examine(trial.piece.brief_id, bench.dossier, bench.recipe, files, bench.equipment)
        trial.note_examination(report.findings, report.screenshots)

    async def hear(self, pair: Pair, baseline_first: bool) -> None:
        """The caller must hold the pair's lease."""
        store, brief_id = self._desk.store, pair.place.brief_id
        hearing = await self._hearing(pair, baseline_first)
        edition = 1 if baseline_first else 2
        # A ruling is bounded by its turns and by the comparison's budget, and has no smaller budget of its own.
        purse = await store.clerk.do(Purse, store, brief_id, edition, self._contest.budget)
        likely = self._contest.likely_ruling(pair.brief, store.paces)
        await purse.admit(likely, 2 * likely * AMPLE)
        recorder = Recorder(store, brief_id=brief_id, edition=edition, pipeline=pair.brief.kind, recipe="judge")
        level = Level(name="full", thinking="deep", plain=not hearing.pipeline.is_page)
        ladder = Ladder([level], self._desk.lineups, Load(RULING, 0), self._desk.switchboard, purse, recorder)
        pair.note_ruling(await ladder.climb_down(lambda shift: judge(hearing, edition, shift, self._desk.browser)))

    async def _hearing(self, pair: Pair, baseline_first: bool) -> Hearing:
        bench, baseline = await self._delivered(pair.baseline)
        other, challenger = await self._delivered(pair.challenger)
        # Either may have fetched pages of its own. They are sorted, so that their order does not tell whose they are.
        sources = {source.address: source for source in [*other.dossier.sources, *bench.dossier.sources]}
        dossier = bench.dossier.with_sources([sources[address] for address in sorted(sources)])
        exhibits = Exhibit(baseline, pair.baseline.screenshots()), Exhibit(challenger, pair.challenger.screenshots())
        return Hearing(dossier, bench.recipe.pipeline, *exhibits, baseline_first)

    async def _delivered(self, trial: Trial) -> tuple[Bench, Snapshot]:
        record = trial.piece.record()
        assert record and record.delivered
        recipe = Recipe(self._contest.pipelines[record.brief.kind], self._desk.lineups[0])
        bench = await bench_for(trial.piece, record, recipe, self._desk, self._order)
        return bench, bench.rounds.base.only(trial.piece.edition(record.delivered))
