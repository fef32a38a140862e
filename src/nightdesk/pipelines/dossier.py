"""A dossier: a brief, with everything else that the roles are told about it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from datetime import date, timedelta

from nightdesk.briefs.brief import TOLERANCE, Brief, LengthRange
from nightdesk.briefs.style import StyleGuide
from nightdesk.checks.findings import Demands
from nightdesk.checks.regression import Regression
from nightdesk.checks.scenarios import Scenario
from nightdesk.languages import evident_language
from nightdesk.pipelines.outset import Outset
from nightdesk.pipelines.parts import Part
from nightdesk.pipelines.shown_files import relevant_pages
from nightdesk.pipelines.spec import MachineChecks, Spec
from nightdesk.research.source import Source
from nightdesk.storage.materials import TRANSLATED
from nightdesk.storage.piece import SPEC_EDITED, Piece
from nightdesk.storage.workspace import Workspace
from nightdesk.text import decode

EARLIER_PERIODS = 30
PART_TOLERANCE = 0.15
NEIGHBOURS = 10


@dataclass(frozen=True)
class Placement:
    """One part of a long piece, in its place."""

    part: Part
    whole: Spec
    files: Sequence[str]  # of a site: its own, and those that it builds on
    reading: Mapping[str, str]  # of an article: the earlier parts that it builds on, by title
    earlier_scenarios: Sequence[Scenario] = ()
    regression: Regression = field(default_factory=Regression)

    @property
    def near(self) -> list[str]:
        """The ids of the parts that it could most easily repeat. In a very long piece, the rest are only named."""
        ids = [part.id for part in self.whole.parts]
        block = ids.index(self.part.id) // NEIGHBOURS * NEIGHBOURS if self.part.id in ids else 0
        # Neighbours get the same list, and so share a cached prompt.
        return ids[max(block - NEIGHBOURS, 0) : block + 2 * NEIGHBOURS]


class Dossier:
    def __init__(
        self,
        brief: Brief,
        style: StyleGuide,
        *,
        sources: Sequence[Source] = (),
        note: str = "",
        base_texts: Mapping[str, str] | None = None,
        hand_edits: Sequence[str] = (),
        earlier: Mapping[str, str] | None = None,
        outset: Outset | None = None,
    ) -> None:
        self.outset = outset or Outset()
        self.materials = self.outset.materials
        self.brief, self.style, self.sources = brief, self.materials.style or style, list(sources)
        self.note = note  # what this edition should change
        self.base_texts = dict(base_texts or {})  # the files that it starts from, by path
        self.hand_edits = list(hand_edits)  # the lines in those files that a person wrote
        self.earlier = dict(earlier or {})  # the earlier pieces of its series, by title
        self.placement: Placement | None = None  # set while one part of it is being made
        self._more_criteria: Mapping[str, str] = {}
        is_a_change = self.outset.work == "change"
        self.relevant_pages = relevant_pages(self.base_texts, f"{brief.request} {note}") if is_a_change else []

    def __str__(self) -> str:
        sources = f", {sum(len(it.text) for it in self.sources):,} characters of sources" if self.sources else ""
        return f"{self.brief.topic}{sources}"

    @property
    def needs_sources(self) -> bool:
        return bool(self.brief.sources) and not any(it.text and not it.fetched_by_model for it in self.sources)

    @property
    def editors_note(self) -> str:
        return "" if self.note == SPEC_EDITED else self.note

    @property
    def glossary(self) -> dict[str, str]:
        return self.style.glossary_for(self.brief.language or "")

    @property
    def assets_to_use(self) -> dict[str, list[str]]:
        """Their names, by the brief's entry that they come from. An editor's note may ask to have one taken out."""
        asked = defaultdict(list)
        for asset in [] if self.editors_note or self.placement else self.materials.assets:
            asked[asset.asked_as].append(asset.name)
        return asked

    @property
    def hosts(self) -> list[str]:
        """The outside hosts that the brief or its base names."""
        return sorted({*self.brief.hosts, *(self.materials.original.hosts if self.materials.original else ())})

    @property
    def grounding(self) -> dict[str, str]:
        """The texts that can bear a claim out, by their addresses. Empty for a piece with no sources."""
        read = {source.address: source.text for source in self.sources if source.text}
        own = "\n\n".join([self.brief.request, self.editors_note, *self.hand_edits])
        return read and read | {"the brief": own}

    def with_sources(self, sources: Sequence[Source]) -> "Dossier":
        if list(sources) == self.sources:
            return self
        changed = copy(self)
        changed.sources = list(sources)
        return changed

    def with_criteria(self, criteria: Mapping[str, str]) -> "Dossier":
        if not criteria:
            return self
        changed = copy(self)
        changed._more_criteria = criteria
        return changed

    def for_part(self, placement: Placement, outset: Outset, base_texts: Mapping[str, str]) -> "Dossier":
        """An editor's note and edits are about the whole, and are left for its last pass."""
        own = Dossier(self.brief, self.style, sources=self.sources, base_texts=base_texts, outset=outset)
        own.placement = placement
        return own

    def demands(self, spec: Spec | None) -> Demands:
        """What the brief demands holds whatever the spec says."""
        brief, checks = self.brief, spec.checks if spec else MachineChecks()
        banned = list(dict.fromkeys(self.style.banned_phrases + checks.banned_phrases))
        if self.outset.work == "translate":  # It is held to its original, which has met the brief.
            return Demands(brief.language, None, checks.required_phrases, banned, checks.scenarios, hosts=self.hosts)
        original = self.materials.original
        # The topic of a change is an instruction, and may be in another language than the text.
        usual_language = original.language if original else checks.language or evident_language(brief.topic)
        given = [brief.request, self.style.text, self.note, *self.base_texts.values()]
        given += [post.address for post in self.materials.related]
        return Demands(
            language=brief.language or usual_language,
            length=self._length(spec),
            required_phrases=[] if self.placement else list(dict.fromkeys(brief.keywords + checks.required_phrases)),
            banned_phrases=banned,
            scenarios=checks.scenarios,
            sources=self.sources,
            given_text="\n".join(given),
            hosts=self.hosts,
            earlier=self.earlier,
            is_long=bool(spec and spec.parts),
        )

    def _length(self, spec: Spec | None) -> LengthRange | None:
        if self.placement:
            return _around(self.placement.part.length, PART_TOLERANCE)
        length = self.brief.length or (spec.checks.length if spec else None)
        asked = self.brief.length_range or _around(length, TOLERANCE)
        if asked and length and spec and (planned := sum(part.length or 0 for part in spec.parts)):
            # Whoever adds or strikes a part does not mean the others to make up for it.
            return LengthRange(*(round(bound * planned / length) for bound in asked))
        return asked

    def asks_for_no_change(self, spec: Spec | None) -> bool:
        """As when a base is only to be translated, or the original of a translation has only a new picture."""
        if self.note:
            return False
        if before := self.outset.translated_before:
            worded = [*TRANSLATED, "*.js"]
            return before.texts(worded) == self.outset.to_translate.texts(worded)
        return bool(spec and spec.checks.leave_as_is and self.outset.work == "change")

    def criteria(self, spec: Spec | None) -> dict[str, str]:
        criteria = {**spec.criteria, **self._more_criteria} if spec else {}
        if self.editors_note:
            criteria["editors-note"] = f"This note from the editor has been carried out: {self.note}"
        return criteria


def _around(length: int | None, tolerance: float) -> LengthRange | None:
    return LengthRange(round(length * (1 - tolerance)), round(length * (1 + tolerance))) if length else None


def earlier_in_series(workspace: Workspace, brief: Brief, today: date) -> dict[str, str]:
    """The text of each piece that a repeating brief has had lately, by title and latest first."""
    if not brief.repeat:
        return {}
    from nightdesk.checks.markdown import Document  # A dry run has no use for the parser, which is slow to import.

    period, texts = timedelta(weeks=1) if brief.repeat == "weekly" else timedelta(days=1), {}
    for back in range(1, EARLIER_PERIODS + 1):
        piece = Piece(workspace, brief.on(today - period * back).brief_id)
        if piece.brief_id != brief.brief_id and (record := piece.record()) and record.delivered:
            text = decode(piece.read(f"v{record.delivered}/{record.entry}") or b"", piece.brief_id)
            title = record.title if record.title not in texts else f"{record.title} ({record.brief.period})"
            texts[title] = Document(text).text if record.entry.endswith(".md") else text
    return texts
