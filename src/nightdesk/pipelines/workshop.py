"""A long piece between its plan and its last pass: which parts are due, what each is made from, and the whole so far.

Like the rounds, it is all read from the piece's files, so any run can go on where another stopped.
"""

from collections.abc import Sequence
from dataclasses import replace

from nightdesk.checks.regression import Regression
from nightdesk.checks.scenarios import Scenario
from nightdesk.errors import Failure
from nightdesk.guards.levels import Level
from nightdesk.pipelines.assembly import joined, section_of, with_holding_pages, without_part
from nightdesk.pipelines.dossier import Dossier, Placement
from nightdesk.pipelines.parts import Part, ready_parts
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.pipelines.rounds import Rounds
from nightdesk.pipelines.spec import Spec, spec_of_part
from nightdesk.snapshot import Snapshot
from nightdesk.storage.checkpoints import (
    Checkpoint,
    Move,
    MoveKind,
    Setback,
    checkpoints_of,
    folder_of_part,
    save_checkpoints,
)
from nightdesk.storage.piece import HANDOVER, Piece, Record, Round
from nightdesk.text import shorten


class Workshop:
    def __init__(self, piece: Piece, record: Record, pipeline: Pipeline, rounds: Rounds, dossier: Dossier) -> None:
        self._piece, self._record, self._pipeline, self._rounds = piece, record, pipeline, rounds
        self._dossier = dossier
        self._checkpoints, self._regression = checkpoints_of(piece, record), Regression()
        self.done = self._checkpoints.done
        self._whole: Snapshot | None = None

    def has_work(self, spec: Spec, level: Level) -> bool:
        """Whether a part is to be made or struck, or has been and is in no round yet."""
        if not self._is_in_parts(spec):
            return False
        return bool(self.ready(spec, level) or self._struck(spec) or self._moves_to_gather)

    def ready(self, spec: Spec, level: Level) -> list[Part]:
        given_up = [part.id for part in spec.parts if self._setback(part, level)]
        return ready_parts(spec.parts, self._pipeline.is_page, self.done, given_up)

    def missing(self, spec: Spec) -> list[Part]:
        return [part for part in spec.parts if part.id not in self.done] if self._is_in_parts(spec) else []

    def require_every_part(self, level: Level) -> None:
        """With none ready to be made, any that is missing was taken back or stands on one that was."""
        spec = self._rounds.spec()
        if spec and not level.plain and (missing := self.missing(spec)):
            setbacks = {part.title: self._setback(part, level) for part in missing}
            raise Failure("part_failed", "; ".join(f"{title}: {it.reason}" for title, it in setbacks.items() if it))

    @property
    def open_criteria(self) -> dict[str, str]:
        return {
            f"{part_id}-{name}": f'In the part "{checkpoint.title}": {test}'
            for part_id, checkpoint in self.done.items()
            for name, test in checkpoint.open_criteria.items()
        }

    def strike(self, spec: Spec) -> None:
        """Take out the parts that the spec no longer lists. Their rounds stay in the piece's folder."""
        for part_id in self._struck(spec):
            self._move(spec, part_id, "struck", self.done.pop(part_id))

    def begin(self, part: Part, spec: Spec, dossier: Dossier) -> tuple[Rounds, Dossier, Pipeline]:
        """A part's own rounds, all that its roles are told, and the pipeline with only its files to write."""
        whole, folder = self._whole_so_far(spec), folder_of_part(self._piece, self._record, part.id)
        planned = spec_of_part(spec, part, self._pipeline.definition.criteria).text
        if folder.read("planned.md") != planned.encode():  # Otherwise its scenarios may have been improved since.
            folder.write("spec.md", planned)
            folder.write("planned.md", planned)
        needed = [it for it in spec.parts if it.id in part.needs]
        if self._pipeline.is_page:
            others = [it for it in self.missing(spec) if it.id != part.id]
            base = self._with_holding_pages(whole, others, spec).without([HANDOVER])
            files = [name for it in (spec.parts[0], *needed) for name in self._files_of(it)]
            placement = Placement(part, spec, [*part.files, *files], {}, self._scenarios_done(spec), self._regression)
        else:
            base, article = whole.without([self._pipeline.entry]), whole[self._pipeline.entry].decode()
            placement = Placement(part, spec, [], {it.title: section_of(article, it.title) for it in needed})
        pipeline, outset = self._pipeline.for_part(part.files), replace(dossier.outset, files=base)
        rounds = Rounds(folder, Record(brief=self._record.brief), pipeline, outset, keeps_only_changes=True)
        return rounds, dossier.for_part(placement, outset, base.texts(pipeline.editable)), pipeline

    def settle(self, part: Part, level: Level, rounds: Rounds, trouble: str = "") -> None:
        """Keep the part's best round, unless something in it is broken or it breaks an earlier part."""
        spec, own_spec, best = self._rounds.spec(), rounds.spec(), rounds.best()
        assert spec and own_spec
        grave = [it for it in (best and best.findings) or [] if it.severity != "flawed"]
        if best is None or best.findings is None or grave:
            reason = shorten(str(grave[0]) if grave else trouble or "it was never checked", 200)
            self._checkpoints.taken_back[part.id] = Setback(digest=part.digest, level=level.name, reason=reason)
            save_checkpoints(self._piece, self._record, self._checkpoints)
            return
        others = [it for it in spec.checks.scenarios if it.feature not in part.features]
        if own_spec.checks.scenarios != (planned := [it for it in spec.checks.scenarios if it not in others]):
            self._rounds.note_spec(spec.with_scenarios([*others, *_as_of(own_spec.checks.scenarios, planned)]))
        own_files = [name for name in best.paths if name not in rounds.base and name != HANDOVER]
        self.done[part.id] = checkpoint = Checkpoint(
            title=part.title,
            round=best.number,
            own_files=own_files if self._pipeline.is_page else [],
            open_criteria=_not_passed(best, own_spec),
        )
        self._move(spec, part.id, "joined", checkpoint)

    def gather(self, spec: Spec, level: Level) -> None:
        """Make the whole a round of the piece. With parts missing it can be delivered, and is never judged."""
        if self._moves_to_gather:
            missing = self.missing(spec)
            files = self._with_holding_pages(self._whole_so_far(spec), missing, spec)
            self._rounds.add_whole(files, level, spec, [part.title for part in missing])
        self._whole = None

    def keep_for_next_edition(self) -> None:
        if self.done:
            save_checkpoints(self._piece, self._record, self._checkpoints)

    def _is_in_parts(self, spec: Spec) -> bool:
        """An article that was planned in parts, but then written in one reply, has them all and is only revised."""
        is_written_whole = bool(spec.checks.title) and self._pipeline.entry in self._rounds.base and not self.done
        return bool(spec.parts) and self._dossier.outset.work == "make" and not is_written_whole

    def _whole_so_far(self, spec: Spec) -> Snapshot:
        if self._whole is None:
            whole, entry = self._rounds.latest_whole(), self._pipeline.entry
            if not self._pipeline.is_page and entry not in whole:
                whole = whole.updated({entry: f"# {spec.checks.title or self._record.brief.topic}\n"})
            for move in self._moves_to_gather:
                whole = self._moved(whole, spec, move)
            self._whole = whole
        return self._whole

    def _move(self, spec: Spec, part_id: str, kind: MoveKind, checkpoint: Checkpoint) -> None:
        move = Move(part=part_id, kind=kind, checkpoint=checkpoint, for_round=self._rounds.next_number)
        self._whole = self._moved(self._whole_so_far(spec), spec, move)
        self._checkpoints.moves.append(move)
        self._checkpoints.taken_back.pop(part_id, None)
        save_checkpoints(self._piece, self._record, self._checkpoints)

    def _moved(self, whole: Snapshot, spec: Spec, move: Move) -> Snapshot:
        entry, checkpoint = self._pipeline.entry, move.checkpoint
        if move.kind == "struck":
            still_used = {entry, *(name for part in spec.parts for name in part.files)}
            return without_part(whole, entry, checkpoint.title, set(checkpoint.own_files) - still_used)
        folder, ids = folder_of_part(self._piece, self._record, move.part), [part.id for part in spec.parts]
        later = spec.parts[ids.index(move.part) + 1 :] if move.part in ids else []
        titles = [self.done[part.id].title if part.id in self.done else part.title for part in later]
        return joined(whole, entry, checkpoint.title, titles, folder.files(folder.rounds(checkpoint.round)[0]))

    @property
    def _moves_to_gather(self) -> list[Move]:
        return [move for move in self._checkpoints.moves if move.for_round == self._rounds.next_number]

    def _struck(self, spec: Spec) -> list[str]:
        listed = {part.id for part in spec.parts}
        return [part_id for part_id in self.done if part_id not in listed]

    def _setback(self, part: Part, level: Level) -> Setback | None:
        setback = self._checkpoints.taken_back.get(part.id)
        return setback if setback and (setback.digest, setback.level) == (part.digest, level.name) else None

    def _files_of(self, part: Part) -> list[str]:
        return part.files or (self.done[part.id].own_files if part.id in self.done else [])

    def _scenarios_done(self, spec: Spec) -> list[Scenario]:
        features = {name for part in spec.parts if part.id in self.done for name in part.features}
        return [scenario for scenario in spec.checks.scenarios if scenario.feature in features]

    def _with_holding_pages(self, whole: Snapshot, missing: Sequence[Part], spec: Spec) -> Snapshot:
        return with_holding_pages(whole, self._pipeline.entry, missing, self._dossier.demands(spec).language)


def _as_of(rewritten: Sequence[Scenario], planned: Sequence[Scenario]) -> list[Scenario]:
    """A scenario that was written again stays with its part, even if it no longer names its feature."""
    features = [scenario.feature for scenario in planned]
    return [it if it.feature in features else it.model_copy(update={"feature": features[0]}) for it in rewritten]


def _not_passed(one: Round, spec: Spec) -> dict[str, str]:
    passed = {verdict.criterion for verdict in one.verdicts or [] if verdict.passed}
    return {name: test for name, test in spec.criteria.items() if name not in passed}
