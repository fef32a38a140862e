"""A simulated model that answers any brief, in English or Japanese, at the size that a real one would."""

import json
import random
import re
from collections.abc import Callable, Collection

from nightdesk.simulator.author import DEFECTS, mixed_defects
from nightdesk.simulator.commission import Commission, citation
from nightdesk.simulator.exchange import Answer, Json, Seen
from nightdesk.simulator.judge import rule
from nightdesk.simulator.prose import Prose, phrasebook
from nightdesk.simulator.sized_article import USUAL_WORDS, section_count, write_article
from nightdesk.simulator.sized_page import scenarios, write_page
from nightdesk.simulator.sized_parts import article_in_parts, site_in_parts, write_site_part

CRITERIA = ("clear-purpose", "concrete-detail", "honest-limits", "next-step")
FEWEST_PARTS = 4


def filler(language: str, size_in_bytes: int, seed: int = 0) -> str:
    """Simulated prose to use as a source: exactly so many bytes of UTF-8."""
    prose, text = Prose(phrasebook(language), f"filler {seed}"), bytearray()
    while len(text) < size_in_bytes:
        text += f"{prose.sentences(5)}\n\n".encode()
    whole_characters = text[:size_in_bytes].decode(errors="ignore")
    return whole_characters + "\n" * (size_in_bytes - len(whole_characters.encode()))


class SizedAuthor:
    """Its reply depends on the seed and the request alone, so a resumed run gets the same one.

    `defects` gives those of a topic's first draft: "machine" fails a check, and "judged" fails a verdict.
    With `reads_sources`, every part of each long source is read for the plan, the first draft and each verdict.
    A site is planned in `site_parts` parts, which takes four or more, and a long article in parts of `part_words`.
    """

    def __init__(
        self,
        defects: Callable[[str], Collection[str]] = mixed_defects,
        page_bytes: int | Callable[[str], int] = 8000,
        fix_failure_rate: float = 0,
        reads_sources: bool = False,
        seed: int = 0,
        site_parts: int = 0,
        part_words: int = 1500,
    ) -> None:
        self.site_parts, self.part_words = site_parts, part_words
        self.defects = defects
        self.page_bytes = page_bytes
        self.fix_failure_rate = fix_failure_rate
        self.reads_sources = reads_sources
        self.seed = seed

    def __call__(self, seen: Seen) -> Answer:
        if seen.role == "judge":
            return rule(seen)
        asked = Commission.read(seen)
        if seen.role == "plain" and seen.schema:
            return Answer(json.dumps(_of_schema(seen.schema, seen.schema, Prose(asked.book, seen.prompt))))
        revising = seen.role == "builder" and not asked.is_first_draft
        if self.reads_sources and not revising and (reads := _unread_parts(seen, asked)):
            return Answer(calls=reads)
        # A failed fix changes the files, so the next attempt is a new throw of the dice.
        seed = json.dumps([self.seed, seen.role, asked.topic, asked.issue + asked.part, asked.files])
        prose = Prose(asked.book, seed, asked.banned)
        if seen.role == "planner":
            return Answer(json.dumps(_plan(seen, asked, prose) | self._parts(seen, asked, prose), ensure_ascii=False))
        if seen.role == "evaluator":
            return Answer(json.dumps({"verdicts": _verdicts(asked, prose, citation(seen))}, ensure_ascii=False))
        if seen.role == "plain":
            return Answer(self._write(asked, prose, ())[asked.entry])
        if revising:
            return Answer(calls=[self._revise(asked, prose, random.Random(f"fix {seed}"))])
        draft = self._write(asked, prose, self.defects(asked.topic))
        return Answer(calls=[("write_file", {"path": path, "content": text}) for path, text in draft.items()])

    def _parts(self, seen: Seen, asked: Commission, prose: Prose) -> Json:
        if "title" in (fields := (seen.schema or {})["properties"]):
            return article_in_parts(asked.length or 0, self.part_words, prose)
        return site_in_parts(self.site_parts, prose) if self.site_parts and "features" in fields else {}

    def _write(self, asked: Commission, prose: Prose, defects: Collection[str]) -> dict[str, str]:
        flaws = [asked.book.flaws[defect] + prose.sentence() for defect in DEFECTS if defect in defects]
        if not asked.is_page:
            return {asked.entry: write_article(asked, prose, flaws)}
        size = self.page_bytes(asked.topic) if callable(self.page_bytes) else self.page_bytes
        if asked.part:
            return write_site_part(asked, prose, flaws, size)
        return {asked.entry: write_page(asked, prose, flaws, size)}

    def _revise(self, asked: Commission, prose: Prose, dice: random.Random) -> tuple[str, Json]:
        """Only the first defect is known: a draft that fails a check is not judged."""
        path = next(name for name in [*asked.part_files, asked.entry, *asked.files] if name in asked.files)
        for defect in DEFECTS:
            if flawed := _flawed_sentence(asked, defect):
                kept_flaw = asked.book.flaws[defect] if dice.random() < self.fix_failure_rate else ""
                return "edit_file", {"path": path, "old": flawed, "new": kept_flaw + prose.sentence()}
        if asked.has_failures:
            return "write_file", {"path": path, "content": next(iter(self._write(asked, prose, ()).values()))}
        # An editor's note can't be understood, and gets the smallest change.
        return "write_file", {"path": path, "content": "\n", "append": True}


def _of_schema(part: Json, whole: Json, prose: Prose) -> object:
    """The least that fits the output of a user's own agent."""
    if "$ref" in part:
        return _of_schema(whole["$defs"][part["$ref"].rpartition("/")[2]], whole, prose)
    if "anyOf" in part:
        return _of_schema(part["anyOf"][0], whole, prose)
    if "enum" in part:
        return part["enum"][0]
    if part.get("type") == "object":
        return {name: _of_schema(part["properties"][name], whole, prose) for name in part.get("required", ())}
    return {"string": prose.sentence(), "boolean": True, "integer": 1, "number": 1, "array": []}.get(
        part.get("type", "")
    )


def _flawed_sentence(asked: Commission, defect: str) -> str | None:
    match = re.search(re.escape(asked.book.flaws[defect]) + r"[^.。]*[.。]", "\n".join(asked.files.values()))
    return match[0] if match else None


def _unread_parts(seen: Seen, asked: Commission) -> list[tuple[str, Json]]:
    """The first part of each long source tells how many more there are."""
    counts = dict.fromkeys(asked.long_sources, 1)
    results = [said.text for said in seen.transcript if said.kind in ("result", "error")]
    for (_, arguments), result in zip(seen.calls, results, strict=True):
        if arguments.get("path") in counts and (told := re.search(r"\[part \d+ of (\d+)\]\s*\Z", result)):
            counts[arguments["path"]] = int(told[1])
    reads: list[tuple[str, Json]] = [
        ("read_file", {"path": path, "part": part}) for path, count in counts.items() for part in range(1, count + 1)
    ]
    return [read for read in reads if read not in seen.calls]


def _plan(seen: Seen, asked: Commission, prose: Prose) -> Json:
    length = asked.length or prose.words(USUAL_WORDS)
    plan = {
        "language": asked.book.code,
        "reader": prose.sentences(2),
        "approach": prose.sentences(4),
        "outline": [prose.sentences(2) for _ in range(max(FEWEST_PARTS, section_count(length, prose)))],
        "required_phrases": [],
        "criteria": [{"id": name, "test": prose.sentences(2)} for name in CRITERIA],
    }
    wants_scenarios = "scenarios" in (seen.schema or {})["properties"]
    return plan | ({"scenarios": scenarios(prose)} if wants_scenarios else {"length": length})


def _verdicts(asked: Commission, prose: Prose, cited: str) -> list[Json]:
    verdicts = [
        {"criterion": it, "evidence": f"{cited} {prose.sentences(2)}", "passed": True, "fix": ""}
        for it in asked.criteria
    ]
    if verdicts and (flawed := _flawed_sentence(asked, "judged")):
        verdicts[-1] |= {"evidence": flawed, "passed": False, "fix": prose.sentences(3)}
    return verdicts
