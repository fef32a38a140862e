"""The style guide: Markdown for the models, and banned phrases in its front matter for the checks."""

from dataclasses import dataclass, field
from pathlib import Path

from nightdesk.briefs.documents import parse_yaml
from nightdesk.briefs.fields import field_name
from nightdesk.errors import InputError
from nightdesk.languages import language_code
from nightdesk.private_files import is_private, without_keys
from nightdesk.text import read_text, split_front_matter

MAX_CHARS = 20_000
KEYS = ("voice", "audience", "banned_phrases", "glossary")
EVERY_LANGUAGE = ""


@dataclass(frozen=True)
class StyleGuide:
    text: str = ""
    banned_phrases: list[str] = field(default_factory=list)
    glossary: dict[str, dict[str, str]] = field(default_factory=dict)  # each term's translations, by language

    def glossary_for(self, language: str) -> dict[str, str]:
        choices = (language, language.partition("-")[0], EVERY_LANGUAGE)
        found = {term: next(filter(None, map(by.get, choices)), None) for term, by in self.glossary.items()}
        return {term: translation for term, translation in found.items() if translation}

    @classmethod
    def read(cls, path: Path | None) -> "StyleGuide":
        if path is None:
            return cls()
        if is_private(path.name) and path.suffix != ".md":
            raise InputError(f"{path}: a hidden file, or one of keys, is never shown to a model")
        return cls.parse(read_text(path), path)

    @classmethod
    def parse(cls, whole: str, path: Path) -> "StyleGuide":
        if len(whole) > MAX_CHARS:
            raise InputError(f"{path}: longer than the limit of {MAX_CHARS:,} characters; it is sent with every call")
        front_matter, body = split_front_matter(without_keys(whole))
        written = next(iter(parse_yaml(front_matter, path)), None) or {}
        if not isinstance(written, dict):
            raise InputError(f"{path}: the front matter must be fields such as `voice: ...`")
        fields = {field_name(name): value for name, value in written.items()}
        if unknown := fields.keys() - KEYS:
            raise InputError(f"{path}: unknown key {min(unknown)}; the keys are {', '.join(KEYS)}")
        banned = fields.pop("banned_phrases", None) or []
        if not isinstance(banned, list) or not all(isinstance(phrase, str) for phrase in banned):
            raise InputError(f"{path}: banned_phrases must be a list, such as [delve, game-changer]")
        glossary = _glossary(fields.pop("glossary", None) or {}, path)
        lines = [f"{name.title()}: {value}" for name, value in fields.items()]
        return cls("\n".join([*lines, body.strip()]).strip(), [it for it in banned if it.strip()], glossary)


def _glossary(written: object, path: Path) -> dict[str, dict[str, str]]:
    """A term has one translation for every language, or one for each that it names."""
    problem = InputError(f"{path}: glossary must be lines such as `豆: beans` or `豆: {{en: beans, fr: grains}}`")
    if not isinstance(written, dict):
        raise problem
    glossary = {}
    for term, given in written.items():
        by_language = given if isinstance(given, dict) else {EVERY_LANGUAGE: given}
        if not term.strip() or not all(isinstance(it, str) and it.strip() for it in by_language.values()):
            raise problem
        try:
            glossary[term] = {name and language_code(name): it for name, it in by_language.items()}
        except ValueError as error:
            raise InputError(f"{path}: glossary: {term}: {error}") from None
    return glossary
