"""Which stored piece each row of a sheet is, however the sheet has been edited, sorted, copied or renamed.

A row is matched by the first of these that holds, and each piece is matched once:
1. It has the piece's id and topic.
2. It has the piece's topic, and its id is no name of its own: none, a row number, or one that another topic has taken.
3. It has the piece's id, in the same file, and the id is a name or the topic is only reworded.
4. Its topic respells that of an approved or published piece from the same file, and its id is no name of its own.
Any other row is a new piece. If its id is taken, its topic is added to it.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from nightdesk.briefs.brief import Brief, folder_for
from nightdesk.errors import InputError
from nightdesk.pipelines.changes import changes_between, is_correction, is_rewording
from nightdesk.storage.piece import Piece
from nightdesk.storage.workspace import Workspace
from nightdesk.text import digest, fold, slug, tokens

ReadFile = Callable[[Path], list[Brief]]


@dataclass
class Identified:
    briefs: list[Brief] = field(default_factory=list)  # in the rows' order, each with its piece's id
    clashes: dict[str, str] = field(default_factory=dict)  # why a brief can't be told from another, by its id
    renamed: dict[str, Brief] = field(default_factory=dict)  # the briefs that lost their row's id, by that id

    @cached_property
    def by_id(self) -> dict[str, Brief]:
        return {brief.id: brief for brief in self.briefs}


class Matcher:
    """`read_file` gives the briefs that a file lists now."""

    def __init__(self, workspace: Workspace, read_file: ReadFile) -> None:
        self._workspace, self._read_file = workspace, read_file
        self._folders = set(workspace.names("pieces"))
        self._stored: dict[str, Brief | None] = {}
        self._claimed: set[str] = set()  # folders
        self._decided: set[str] = set()  # the ids of the approved and published pieces read so far
        self._listed: dict[str, set[str]] = {}

    def identify(self, rows: Sequence[Brief]) -> Identified:
        if not self._folders:
            return Identified(list(rows))
        found: dict[int, Brief] = {}
        for rule in (self._by_id_and_topic, self._by_topic, self._by_id, self._by_spelling):
            for position, row in enumerate(rows):
                if position not in found and (made := rule(row)):
                    found[position] = made
                    self._claimed.add(folder_for(made.brief_id))
        identified = Identified()
        for position, row in enumerate(rows):
            if made := found.get(position):
                identified.briefs.append(row if row.id == made.id else row.model_copy(update={"id": made.id}))
                if self._asks_otherwise_elsewhere(made, row):
                    identified.clashes[made.brief_id] = (
                        f"{row.origin} and {made.origin} both list it, and ask for different things. For a second "
                        "piece give it an id of its own; to change this one, take it out of the other file"
                    )
            elif self._at_its_id(row):
                name = f"{row.id[:150]}-{slug(row.topic, 30)}-{digest(row.topic, row.kind, row.language)[:6]}"
                identified.briefs.append(row.model_copy(update={"id": name}))
            else:
                identified.briefs.append(row)
            if identified.briefs[-1].id != row.id:
                identified.renamed[row.id] = identified.briefs[-1]
        return identified

    def _by_id_and_topic(self, row: Brief) -> Brief | None:
        made = self._at_its_id(row)
        return made if made and fold(made.topic) == fold(row.topic) else None

    def _by_topic(self, row: Brief) -> Brief | None:
        if not row.origin:
            return None
        alike = self._unclaimed_by_topic.get(fold(row.topic))
        return self._first_free(row, alike) if alike else None

    def _by_id(self, row: Brief) -> Brief | None:
        made = self._at_its_id(row)
        if not made or folder_for(made.brief_id) in self._claimed:
            return None
        is_a_name = not row.id[-1].isdigit()
        old_file = Path(made.origin or "")
        renamed = not old_file.exists() and (is_a_name or old_file.name == Path(row.origin or "").name)
        same_file = made.origin == row.origin or renamed
        return made if same_file and (is_a_name or is_rewording(made.topic, row.topic)) else None

    def _by_spelling(self, row: Brief) -> Brief | None:
        if not (row.origin and self._decided_by_initials):
            return None
        alike = self._decided_by_initials.get(_initials(row.topic), [])
        respelt = [it for it in alike if it.origin == row.origin and is_correction(it.topic, row.topic)]
        return self._first_free(row, respelt) if respelt else None

    def _first_free(self, row: Brief, candidates: list[Brief]) -> Brief | None:
        has_no_name = row.has_default_id or row.id.isdigit() or self._at_its_id(row)
        for made in candidates:
            one_language = not (made.known_language and row.known_language) or made.known_language == row.known_language
            alike = one_language and (made.kind, made.period, made.base) == (row.kind, row.period, row.base)
            free = folder_for(made.brief_id) not in self._claimed
            if (
                alike
                and free
                and (has_no_name or made.has_default_id)
                and not self._asks_otherwise_elsewhere(made, row)
            ):
                return made
        return None

    def _asks_otherwise_elsewhere(self, made: Brief, row: Brief) -> bool:
        """Whether the piece's own file still lists it, while this row of another file asks for something else."""
        if not (made.origin and row.origin) or made.origin == row.origin:
            return False
        changes = changes_between(made, row)
        if not (changes.asked or changes.doubtful):
            return False
        if made.origin not in self._listed:
            self._listed[made.origin] = set()
            with suppress(InputError):
                self._listed[made.origin] = {fold(brief.topic) for brief in self._read_file(Path(made.origin))}
        return fold(made.topic) in self._listed[made.origin]

    def _at_its_id(self, row: Brief) -> Brief | None:
        return self._brief_in(folder_for(row.brief_id))

    def _brief_in(self, folder: str) -> Brief | None:
        """None for a damaged piece too, so that its row keeps its id and the damage is reported."""
        if folder in self._folders and folder not in self._stored:
            self._stored[folder] = None
            with suppress(InputError):
                record = Piece(self._workspace, folder, folder).record()
                self._stored[folder] = record.brief if record else None
                if record and (record.approval or record.published):
                    self._decided.add(record.brief.brief_id)
        return self._stored.get(folder)

    @cached_property
    def _unclaimed_by_topic(self) -> dict[str, list[Brief]]:
        return self._unclaimed_by(fold)

    @cached_property
    def _decided_by_initials(self) -> dict[str, list[Brief]]:
        groups = self._unclaimed_by(_initials)
        decided = {key: [it for it in group if it.brief_id in self._decided] for key, group in groups.items()}
        return {key: group for key, group in decided.items() if group}

    def _unclaimed_by(self, key: Callable[[str], str]) -> dict[str, list[Brief]]:
        groups = defaultdict(list)
        for folder in sorted(self._folders - self._claimed):
            if (made := self._brief_in(folder)) and not made.translation_of:
                groups[key(made.topic)].append(made)
        return groups


def _initials(topic: str) -> str:
    """A correction seldom changes these, so only a few topics have to be compared with each other."""
    return " ".join(word if word.isdigit() else word[0] for word in tokens(topic))
