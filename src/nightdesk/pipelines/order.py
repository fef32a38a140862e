"""An order: the briefs of one run, sorted into those that are due and those that are done."""

import uuid
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

from nightdesk.briefs.brief import Brief, comparison_of
from nightdesk.briefs.style import StyleGuide
from nightdesk.errors import InputError
from nightdesk.pipelines.dossier import Dossier
from nightdesk.pipelines.editions import changes_to, work_due
from nightdesk.pipelines.forecast import Estimate, Forecast, Forecaster, size_of
from nightdesk.pipelines.outcome import Outcome
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.pipelines.prompting import rehearse_prompts
from nightdesk.pipelines.sheets import PresentBriefs, listed_briefs
from nightdesk.pipelines.stockroom import Stockroom
from nightdesk.pipelines.translations import edition_to_translate, with_translations
from nightdesk.providers.endpoints import Lineup
from nightdesk.research.source import Source
from nightdesk.settings import Settings
from nightdesk.storage.materials import Materials
from nightdesk.storage.pace import Paces
from nightdesk.storage.piece import DELIVERED, Piece, Record
from nightdesk.storage.workspace import Workspace
from nightdesk.text import digest

MAX_NAMED = 5


class Order:
    """Making one reads and checks all that a run needs from the user. It changes no piece, and spends nothing."""

    def __init__(
        self,
        settings: Settings,
        briefs: Iterable[Brief],
        limit: int | None = None,
        style: StyleGuide | None = None,
        order_id: str | None = None,
        clashes: Mapping[str, str] | None = None,
        materials: Mapping[str, Materials] | None = None,
        pipeline_for: Callable[[str], Pipeline] | None = None,
    ) -> None:
        """Two orders with one id are the same order: what the first has made counts towards the second's limit."""
        self.id = order_id or uuid.uuid4().hex
        self.settings = settings
        self.style = style or StyleGuide.read(settings.style_guide)
        self.local_sources: dict[str, Source] = {}  # files that another machine has read for this one
        self.briefs = list(with_translations(briefs))
        self.due: list[Brief] = []
        self.done: list[Outcome] = []
        self.changed: set[str] = set()  # due although they were made before
        self.kept: dict[str, list[str]] = {}  # not made again, although these fields of theirs have changed
        self.moved: list[Brief] = []  # made before, from another file than the one that lists them now
        self.marked_done: list[Brief] = []  # left out, because their rows say that they are finished
        self.waiting: list[str] = []  # translations that are left out until their originals are ready
        self.pipelines: dict[str, Pipeline] = {}  # of the briefs that are due
        self.stockroom = Stockroom(settings, self.pipelines, materials or {})
        self._pipeline_for = pipeline_for or partial(Pipeline, project=settings.pipelines)
        self._workspace = Workspace(settings.workspace)
        self._workspace.marker()
        self._folders = set(self._workspace.names("pieces"))
        self._room = len(self.briefs) if limit is None else limit
        self._work: dict[str, Record | None] = {}  # for each brief that is due; None for one that is new
        clashes = _clashing_translations(self.briefs) | dict(clashes or {})
        for brief in self.briefs:
            if brief.brief_id in clashes and not brief.marked_done:
                self.done.append(Outcome(brief.brief_id, "failed", "skip", clashes[brief.brief_id], 0, None))
                continue
            try:
                self._sort(brief)
            except InputError as damage:
                self.done.append(Outcome.refused(brief, damage))
        self._admit()

    def _sort(self, brief: Brief) -> None:
        piece = Piece(self._workspace, brief.brief_id)
        may_exist = piece.folder.removeprefix("pieces/") in self._folders or comparison_of(brief.brief_id)
        record = piece.record() if may_exist else None
        due = work_due(piece, record, brief, self.settings, self.id) if record else None
        if record and brief.origin and brief.origin != record.brief.origin and (brief.marked_done or not due):
            self.moved.append(brief)
        if brief.marked_done and not (record and record.is_sent_back):
            self.marked_done.append(brief)
        elif record and not due and brief.translation_of not in self._work:
            self.done.append(Outcome.of(piece, record, already_done=True))
            if record.order == self.id:
                self._room -= 1
            if record.delivered and (fields := changes_to(piece, record, brief).names):
                self.kept[brief.brief_id] = fields
        else:
            self.due.append(brief)
            self._work[brief.brief_id] = due
            remade = record and due and record.status in DELIVERED and due.edition != record.edition
            if remade and not brief.translation_of:
                self.changed.add(brief.brief_id)

    def _admit(self) -> None:
        """Keep as many of the due briefs as there is room for, leaving out those whose materials are bad."""
        candidates, self.due, admitted = self.due, [], set[str]()
        for brief in candidates:
            if len(self.due) >= self._room:
                break
            if brief.kind not in self.pipelines:
                self.pipelines[brief.kind] = self._pipeline_for(brief.kind)
            if self.pipelines[brief.kind].customised:
                rehearse_prompts(self.pipelines[brief.kind], Dossier(brief, self.style))
            try:
                original = brief.translation_of
                if original and original not in admitted and not edition_to_translate(self._workspace, original):
                    self.waiting.append(brief.brief_id)
                    continue
                if brief.base or brief.assets or brief.style_guide or brief.translate:
                    self.stockroom.vet(Piece(self._workspace, brief.brief_id), self.record_for(brief))
            except InputError as problem:
                self.done.append(Outcome.refused(brief, problem))
            else:
                self.due.append(brief)
                admitted.add(brief.brief_id)

    def record_for(self, brief: Brief) -> Record:
        """What a due brief's work would start from, as things stood when the order was made."""
        return self._work[brief.brief_id] or Record(brief=brief)

    @cached_property
    def already_covered(self) -> list[str]:
        """A warning for each new article whose topic the user's site has a post on."""
        if not self.settings.publish_to:
            return []
        return list(filter(None, (self.stockroom.already_covered(self.record_for(brief)) for brief in self.due)))

    def notices(self) -> list[str]:
        """What a run does, or leaves undone, that its owner might not expect."""
        remade = [brief.brief_id for brief in self.due if brief.brief_id in self.changed]
        kept = [f"{name} ({', '.join(fields)})" for name, fields in self.kept.items()]
        notices = []
        if self.marked_done:
            notices.append(f"Left out, because their rows are marked as finished: {len(self.marked_done):,}.")
        if remade:
            notices.append(f"Made again, because the brief or the spec has changed: {_some(remade)}.")
        if kept:
            advice = "To make one again: nightdesk revise BRIEF --afresh"
            notices.append(f"Kept as they are, although their briefs have changed: {_some(kept)}. {advice}")
        if self.waiting:
            notices.append(f"Not translated until the original has passed or is approved: {_some(self.waiting)}.")
        return notices + self.already_covered

    def estimates(self, lineup: Lineup, paces: Paces) -> list[Estimate]:
        forecaster = Forecaster(lineup, paces, self.style, self.settings.economy)
        forecasts: dict[Hashable, Forecast] = {}  # A large sheet has many briefs of the same size.
        estimates = []
        for brief in self.due:
            pipeline, size = self.pipelines[brief.kind], size_of(brief)
            if size not in forecasts:
                forecasts[size] = forecaster.of(brief, pipeline)
            estimates.append(Estimate(brief.brief_id, pipeline.budget_for(brief, self.settings), forecasts[size]))
        return estimates

    @classmethod
    def read(
        cls,
        settings: Settings,
        paths: Sequence[Path] = (),
        topic: str | None = None,
        kind: str | None = None,
        limit: int | None = None,
        once: str | None = None,
    ) -> "Order":
        """The given files and topic. With neither: whatever was carried over or sent back, then the backlog."""
        if limit is not None and limit < 1:
            raise InputError("limit must be at least 1")
        whole_desk = not paths and topic is None
        if whole_desk and settings.briefs:
            paths = [settings.briefs]
        listed = listed_briefs(settings, paths, topic, kind)
        briefs = listed.briefs
        if whole_desk:
            briefs = _carried_over(settings, briefs) + briefs
        if not briefs and not settings.briefs:
            files = ", ".join(map(str, paths))
            raise InputError(f"no briefs in {files}" if paths else 'no briefs: name a file, or pass --topic "..."')
        return cls(settings, briefs, limit, order_id=once and digest(once, paths, topic), clashes=listed.clashes)


def _clashing_translations(briefs: list[Brief]) -> dict[str, str]:
    originals = {brief.brief_id: brief.translation_of for brief in briefs if brief.translation_of}
    own = [brief.brief_id for brief in briefs if not brief.translation_of and brief.brief_id in originals]
    return {name: f"a row has this id, and so would a translation of {originals[name]}; change one" for name in own}


def _some(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else ""
    return ", ".join(names[:MAX_NAMED]) + more


def _carried_over(settings: Settings, backlog: list[Brief]) -> list[Brief]:
    from nightdesk.pipelines.queue import read_queue
    from nightdesk.storage.store import Store

    if not Workspace(settings.workspace).marker():
        return []
    listed = {brief.brief_id for brief in backlog}
    with Store(settings) as store:
        waiting = [it.record for it in read_queue(store).waiting if it.state != "to publish"]
    present = PresentBriefs(settings)
    unlisted = [record for record in waiting if record.brief.brief_id not in listed]
    return [present.of(it.brief) for it in unlisted if it.is_sent_back or not is_from(settings.briefs, it.brief)]


def is_from(backlog: Path | None, brief: Brief) -> bool:
    """A brief that came from the backlog and is no longer listed has been deleted by its owner."""
    return bool(backlog and brief.origin and Path(brief.origin).is_relative_to(backlog.resolve()))
