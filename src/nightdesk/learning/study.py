"""What the model is asked about one guide, and what code lets through of its reply."""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel, Field

from nightdesk.briefs.style import StyleGuide
from nightdesk.checks.wording import has_phrase
from nightdesk.learning.evidence import Evidence, is_recurring, newest_that_fit
from nightdesk.learning.proposals import Proposal, Proposals
from nightdesk.private_files import without_keys
from nightdesk.text import fold, tokens

INSTRUCTION = files("nightdesk.learning").joinpath("propose.md").read_text("utf-8")
MAX_PROPOSALS, MAX_LINE_CHARS = 8, 300
MAX_PHRASES, MAX_PHRASE_CHARS = 10, 60
SHORTEST_INFLECTED = 5  # letters. A shorter word with an ending is too often another word.
MAX_EARLIER = 40  # proposals that the model is reminded of. Code compares with all of them.
SENTENCE_END = re.compile(r"[.!?](?:\s|$)|[。！？\n]")
JOINERS = "\u200c\u200d"  # These can't be seen, but Persian and Indic words are spelled with them.


class Suggestion(BaseModel):
    evidence: list[int] = Field(description="the numbers of the notes and edits that ask for this")
    line: str = Field(description="the line for the guide. Empty if the banned phrases say it all")
    banned_phrases: list[str] = Field(description="exact wordings that no piece may contain. Usually empty")


class Suggestions(BaseModel):
    proposals: list[Suggestion]


@dataclass(frozen=True)
class Study:
    guide: str
    style: StyleGuide
    evidence: list[Evidence]  # as the model is shown it: oldest first, and numbered from 1
    left_out: int  # older notes and passages, which are past the limit

    @classmethod
    def of(cls, guide: str, newest_first: list[Evidence]) -> "Study":
        path, shown = Path(guide), newest_that_fit(newest_first)
        # A guide that is missing from a folder that exists is yet to be made. Reading reports any other fault.
        style = StyleGuide() if path.parent.is_dir() and not path.exists() else StyleGuide.read(path)
        return cls(guide, style, shown[::-1], len(newest_first) - len(shown))

    def is_due(self, known: Proposals) -> bool:
        is_new = {item.id for item in self.evidence} - set(known.studied.get(self.guide, []))
        return bool(is_new) and is_recurring(self.evidence)

    def inputs(self, known: Proposals) -> dict[str, object]:
        """Each of the user's texts is a JSON string, so none can pass for a part of the instruction."""
        pieces = {piece: number for number, piece in enumerate(dict.fromkeys(it.piece for it in self.evidence), 1)}
        items = [
            {"number": number, "piece": f"{item.pipeline or 'piece'} {pieces[item.piece]}"}
            | item.model_dump(include={"note", "before", "after"}, exclude_none=True)
            for number, item in enumerate(self.evidence, 1)
        ]
        earlier = [it.model_dump(include={"line", "banned_phrases", "state"}) for it in known.of(self.guide)]
        return {
            "guide": _json({"text": self.style.text, "banned_phrases": self.style.banned_phrases}),
            "earlier": "\n".join(map(_json, earlier[-MAX_EARLIER:])),
            "items": "\n".join(map(_json, items)),
            "most": MAX_PROPOSALS,
            "longest": MAX_LINE_CHARS,
        }

    def take(self, reply: Suggestions, known: Proposals) -> list[str]:
        """Add the suggestions that hold up to `known`. Returns why each of the others was dropped."""
        reasons = []
        for suggestion in reply.proposals[:MAX_PROPOSALS]:
            vetted = self._vetted(suggestion, known)
            if isinstance(vetted, Proposal):
                known.proposals.append(vetted)
            else:
                reasons.append(vetted)
        known.studied[self.guide] = [item.id for item in self.evidence]
        return reasons

    def _vetted(self, suggestion: Suggestion, known: Proposals) -> Proposal | str:
        cited = [item for number, item in enumerate(self.evidence, 1) if number in suggestion.evidence]
        if not is_recurring(cited):
            return "it does not rest on two different pieces"
        line, earlier = _one_line(suggestion.line).removeprefix("- "), known.of(self.guide)
        if len(line) > MAX_LINE_CHARS or "</style_guide" in fold(line):
            return "it is no single short line of a guide"
        declined = [{item.id for item in it.evidence} for it in earlier if it.state == "declined"]
        if any({item.id for item in cited} <= ids for ids in declined):
            return "you have declined what the same notes and edits led to"
        phrases = _supported(suggestion.banned_phrases[: 2 * MAX_PHRASES], cited)
        if not phrases and not tokens(line):
            return "its notes and edits do not have the phrases that it would ban"
        banned = {*map(fold, self.style.banned_phrases), *(fold(one) for it in earlier for one in it.banned_phrases)}
        new_phrases = [phrase for folded, phrase in phrases.items() if folded not in banned][:MAX_PHRASES]
        if is_said(line, "\n".join([self.style.text, *(it.line for it in earlier)])):
            line = ""
        if not line and not new_phrases:
            return "the guide says it already, or it has been proposed before"
        return Proposal(
            number=known.next_number, guide=self.guide, line=line, banned_phrases=new_phrases, evidence=cited
        )


def is_said(line: str, text: str) -> bool:
    """Whether the text has each sentence of the line. A part of a sentence won't do: "never" may come before it."""
    return set(_sentences(line)) <= set(_sentences(text))


def _sentences(text: str) -> Iterator[str]:
    return (" ".join(words) for sentence in SENTENCE_END.split(text) if (words := tokens(sentence)))


def _supported(suggested: list[str], cited: list[Evidence]) -> dict[str, str]:
    """The phrases that the editor objected to, and those that differ from one only in their ending, by folded form."""
    phrases = {fold(it): it for it in map(_one_line, suggested)}
    objected = [it for it in phrases if _is_objected_to(it, cited)]
    stems = [re.escape(it.removesuffix("e")) for it in objected if len(it) >= SHORTEST_INFLECTED]
    return {
        folded: phrase
        for folded, phrase in phrases.items()
        if folded in objected or any(re.fullmatch(rf"{stem}\w{{1,3}}", folded) for stem in stems)
    }


def _is_objected_to(phrase: str, cited: list[Evidence]) -> bool:
    """A banned phrase fails a piece, so a note must name it, or an edit must have taken it out."""

    def is_in(text: str | None) -> bool:
        return has_phrase(text or "", phrase, whole=True)

    if not 0 < len(phrase) <= MAX_PHRASE_CHARS:
        return False
    return any(is_in(item.note) or (is_in(item.before) and not is_in(item.after)) for item in cited)


def _one_line(text: str) -> str:
    """What goes into the guide must be what the user saw, so nothing invisible stays."""
    words = " ".join(text.split())
    visible = (it for it in words if it in JOINERS or unicodedata.category(it) not in ("Cc", "Cf", "Cs"))
    return without_keys("".join(visible)).strip()


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("</", "<\\/")
