"""The spec and rounds of the edition that is being made, and what they call for next.

They are read from the piece's files, so a retry, a lower level, a restart and another worker all take the same path.
"""

from collections.abc import Sequence
from typing import Literal

from nightdesk.checks.findings import Report
from nightdesk.errors import Failure
from nightdesk.guards.levels import Level
from nightdesk.pipelines.critique import Critique, Judgement, already_tried, why_repeated, why_stuck
from nightdesk.pipelines.outset import Outset
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.pipelines.revisiting import Judged
from nightdesk.pipelines.spec import Spec
from nightdesk.snapshot import Snapshot
from nightdesk.storage.piece import Piece, Record, Round
from nightdesk.text import fold

NextStep = Literal["build", "check", "evaluate"]
ROUNDS_AFTER_A_PASS = 2  # one to make it better, and one to mend what that breaks


class Rounds:
    """Wherever a method takes `spec`, that is the digest of the spec as it now stands."""

    def __init__(
        self, piece: Piece, record: Record, pipeline: Pipeline, outset: Outset, keeps_only_changes: bool = False
    ) -> None:
        # A user's site, or the whole that a part goes into, may have hundreds of files, and a round changes a few.
        self._keeps_only_changes = keeps_only_changes or outset.work == "change"
        self.made = piece.rounds(record.first_round)
        self._piece, self._first_number, self._editable = piece, record.first_round, pipeline.editable
        self._is_page = pipeline.is_page
        self._plain_levels = {level.name for level in pipeline.definition.ladder if level.plain}
        self.base, self._outset, self._is_revision = outset.files, outset, record.based_on is not None
        # The very objects that the steps returned, from which Prefect draws the lines between its tasks.
        self._spec: Spec | None = None
        self._files: dict[int, Snapshot] = {}
        self._reports: dict[int, Report] = {}
        self._judgements: dict[int, Judgement] = {}

    @property
    def next_number(self) -> int:
        return self._first_number + len(self.made)

    def spec(self) -> Spec | None:
        """As spec.md now stands. It is the source of truth, and its owner may edit it at any time."""
        text = self._piece.spec_text()
        if text is None:
            return None
        if not self._spec or self._spec.text != text:
            self._spec = Spec.parse(text, self._piece.locate("spec.md"))
        return self._spec

    def note_spec(self, spec: Spec) -> None:
        self._piece.write("spec.md", spec.text)
        self._spec = spec

    def next_step(self, level: Level, spec: str) -> NextStep | None:
        """None when this level has done all that it can."""
        draft = self.draft(level)
        if draft and draft.spec == spec:
            if self._is_unexamined(draft, level):
                return "check" if draft.findings is None else "evaluate"
            # A plain reply is never judged, so it can't beat a draft that has passed the machine checks.
            if level.plain and any(one.sound and one.spec == spec for one in self.made):
                return None
            if self._is_good_enough(level, spec):
                return None
        used = [one for one in self.made if (one.level, one.spec) == (level.name, spec) and not one.missing]
        if self._is_page:  # The cheap model's failure takes no round from the usual one.
            used = [one for one in used if not _failed_cheaply(one)]
        return "build" if len(used) < level.rounds else None

    def draft(self, level: Level) -> Round | None:
        """The round to go on from: the latest, except that a new level starts from the best."""
        if not (usable := self._usable_at(level)):
            return None
        last = usable[-1]
        return last if last.level == level.name or self._is_unexamined(last, level) else self._best_of(usable)

    def best(self) -> Round | None:
        return self._best_of(self.made) if self.made else None

    def judged_before(self, draft: Round) -> Judged | None:
        judged = [one for one in self.made[: self.made.index(draft)] if one.verdicts and one.spec == draft.spec]
        return Judged(self.files(judged[-1]), self.judgement(judged[-1])) if judged else None

    def may_be_mended_cheaply(self, critique: Critique) -> bool:
        """Named faults are, until that has once failed."""
        return not (any(map(_failed_cheaply, self.made)) or critique.spec_edited or critique.judgement.wishes)

    def has_empty_scenarios(self, draft: Round) -> bool:
        """Whether this is the edition's first round to show that a scenario proves nothing."""
        showing = [one for one in self.made if any(it.check == "empty-scenario" for it in one.findings or [])]
        return showing == [draft]

    def critique(self, level: Level, spec: str) -> Critique | None:
        """What the next draft must put right. Raises `no_progress` if another would be wasted."""
        if level.plain or not (draft := self.draft(level)):
            return None
        if draft.unproven and not draft.failed_criteria and draft.spec == spec:  # The builder has nothing to mend.
            raise Failure("no_progress", "twice, the evaluator cited what is not in the piece")
        tries = self._tries(level, spec)
        if stuck := why_stuck(tries):
            raise Failure("no_progress", stuck)
        tried = already_tried([one for one in tries if one is not draft])
        return Critique(self.report(draft), self.judgement(draft), tried, spec_edited=draft.spec != spec)

    def add(self, files: Snapshot, level: Level, spec: str, mended: Sequence[str] = (), cheaply: bool = False) -> None:
        """Raises `no_progress` if the builder has only gone back to an earlier draft."""
        draft = self.draft(level)
        for earlier in [] if level.plain else self._tries(level, spec):
            if draft and earlier is not draft and self.files(earlier) == files:
                raise Failure("no_progress", why_repeated(earlier, draft))
        self._store(
            files,
            Round(
                number=self.next_number,
                level=level.name,
                spec=spec,
                paths=[],
                mended=list(mended),
                made_cheaply=cheaply,
            ),
        )

    def add_whole(self, files: Snapshot, level: Level, spec: Spec, missing: list[str]) -> None:
        """A long piece, as code has put it together from its parts."""
        made = Round(number=self.next_number, level=level.name, spec=spec.digest, paths=[], missing=missing)
        self._store(files, made.model_copy(update={"title": spec.checks.title}))

    def latest_whole(self) -> Snapshot:
        """What further parts are added to."""
        made = [one for one in self.made if one.level not in self._plain_levels]
        return self.files(made[-1] if made else None)

    def note_report(self, one: Round, report: Report) -> None:
        one.findings, one.inherited, one.title = report.findings, report.inherited, report.title
        one.claims = report.claims
        if report.shown:
            self._piece.write(f"rounds/{one.number:02}/shown.txt", report.shown)
        self._piece.save_round(one, shots=report.screenshots)
        self._reports[one.number] = report

    def note_judgement(self, one: Round, judgement: Judgement, level: Level) -> None:
        one.verdicts, one.judged_at = judgement.verdicts, level.name
        one.unproven, one.claims, one.scores = judgement.unproven, judgement.claims, judgement.scores
        self._piece.save_round(one)
        self._judgements[one.number] = judgement

    def files(self, one: Round | None) -> Snapshot:
        """A round's files, or with no round those that the edition starts from."""
        if one is None:
            return self.base
        return self._files.get(one.number) or self.base.without(one.removed).with_files(self._piece.files(one))

    def hand_edits(self) -> list[str]:
        """The lines that the edition starts from and that neither an earlier round nor the original has."""
        if not self._is_revision:
            return []
        earlier = [one for one in self._piece.rounds() if one.number < self._first_number]
        versions = [self.base.only(self._piece.files(one)) for one in earlier]
        given = [self._outset.original, self._outset.to_translate]
        texts = [text for files in (*versions, *given) for text in files.texts(self._editable).values()]
        written = {fold(line) for text in texts for line in text.splitlines()}
        lines = [line for text in self.base.texts(self._editable).values() for line in text.splitlines()]
        return [line for line in lines if line.strip() and fold(line) not in written]

    def report(self, one: Round) -> Report:
        if one.number not in self._reports:
            self._reports[one.number] = Report(one.findings or [], one.title, self._piece.screenshots(one))
            self._reports[one.number].claims = one.claims
            self._reports[one.number].shown = (self._piece.read(f"rounds/{one.number:02}/shown.txt") or b"").decode()
        return self._reports[one.number]

    def judgement(self, one: Round) -> Judgement:
        return self._judgements.get(one.number) or Judgement(one.verdicts or [], one.unproven, one.claims, one.scores)

    def _store(self, files: Snapshot, made: Round) -> None:
        paths = files.differing_from(self.base) if self._keeps_only_changes else files.matching(self._editable)
        made.paths, made.removed = sorted(paths), sorted(self.base.keys() - files.keys())
        self._piece.save_round(made, {path: files[path] for path in paths})
        self.made.append(made)
        self._files[made.number] = files

    def _is_good_enough(self, level: Level, spec: str) -> bool:
        """A pass is, unless it is the first verdict and asks for better. It then stands, whatever comes of that."""
        tries = self._tries(level, spec)
        if not (passes := [one for one in tries if one.passed]):
            return False
        is_first_verdict = [one for one in self.made if one.verdicts is not None] == passes[:1]
        is_being_bettered = any(score.asks_for_better for score in passes[0].scores) and len(passes) == 1
        if level.short or level.plain or not is_being_bettered:
            return True
        later = tries[tries.index(passes[0]) + 1 :]
        return len(later) >= ROUNDS_AFTER_A_PASS if later else not is_first_verdict

    def _tries(self, level: Level, spec: str) -> list[Round]:
        return [one for one in self._usable_at(level) if one.spec == spec]

    def _usable_at(self, level: Level) -> list[Round]:
        """A plain reply that stood in during an outage is no starting point for a higher level."""
        return [one for one in self.made if not one.missing and (level.plain or one.level not in self._plain_levels)]

    def _best_of(self, rounds: Sequence[Round]) -> Round:
        """Among equals a plain reply loses, and otherwise the later round wins."""
        if rounds[-1].missing:  # Its parts have been checked and judged, which no stand-in for the whole has.
            return rounds[-1]
        to_latest_spec = [one for one in rounds if one.spec == rounds[-1].spec]
        return max(to_latest_spec, key=lambda one: (one.merit, one.level not in self._plain_levels, one.number))

    def _is_unexamined(self, one: Round, level: Level) -> bool:
        return one.findings is None or (one.sound and one.verdicts is None and not level.plain)


def _failed_cheaply(one: Round) -> bool:
    return one.made_cheaply and bool(one.findings or one.failed_criteria)
