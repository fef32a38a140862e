"""A brief, and its fields as people type them."""

import re
import unicodedata
from datetime import date
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from nightdesk.languages import evident_language, language_code, length_unit
from nightdesk.text import digest, fold, slug

MAX_LENGTH = 30_000
# A trial is one brief under one recipe of a comparison. Its id is also the path of its folder in the workspace.
TRIAL_ID = re.compile(r"comparisons/([0-9a-f]{10})/[\w-]+/[\w-]+")
TOLERANCE = 0.2
POST_SUFFIXES, PAGE_SUFFIXES = (".md", ".markdown", ".mdx"), (".html", ".htm")
UNITS = {"words": r"words?|mots|wörter|語|単語", "characters": r"characters?|chars?|caractères|signes|文字|字"}
COUNT = r"\d{1,3}(?:[,.' ]\d{3})+|\d+(?:[.,]0{1,2})?"
LENGTH = re.compile(rf"(?:~|about|約)? ?({COUNT})(?: ?(?:[-–~〜]|to) ?({COUNT}))?\+? ?(\D*?)(?:程度|前後)?")
NOTHING = ("no", "none", "false", "なし")  # For Norwegian, write its name or `nb`.
REPEATS = {"毎日": "daily", "毎週": "weekly", **dict.fromkeys((*NOTHING, "never", "once"))}
# Columns about the work rather than the piece. The one with no name is a row number headed `#`.
BOOKKEEPING = {
    *("", "no", "row", "status", "done", "published", "owner", "assignee", "priority", "due", "due_date", "deadline"),
    *("番号", "ステータス", "状態", "進捗", "担当", "担当者", "優先度", "締切", "締め切り", "期限", "納期", "公開日"),
    *("url", "link", "live_url", "post_url", "published_url", "permalink", "slug", "リンク", "公開url"),
    *("date", "publish_on", "publish_date", "published_on", "published_date", "editor", "reviewer", "views"),
    *("statut", "responsable", "priorité", "échéance"),
}
SEPARATORS = {
    "keywords": r"(?<!\d),|,(?!\d{3})|[;，；、\n|]",
    # A comma may be part of an address, and a space part of a file's name.
    "sources": r"[;；\n、|]|,\s|[,\s](?=https?://)|(?<=\.md),|(?<=\.(?:txt|pdf)),|(?<=\.(?:html|docx)),",
    "assets": r"[;；，\n、|]|,\s|(?:(?<=\.\w{3})|(?<=\.\w{4})|(?<=/)),",
    "translate": r"[,;，；、・|/&\s]|\band\b",
    "hosts": r"[,;，；、|\s]",
}
HOST = re.compile(r"(?:[a-z]+://|//)?(?:\*\.)?((?:[\w-]+\.)+[\w-]{2,})(?:[:/?#].*)?")
Phrase = Annotated[str, Field(max_length=2000)]


class LengthRange(NamedTuple):
    shortest: int
    longest: int


@lru_cache(maxsize=2**17)  # Each row's is asked for several times.
def folder_for(brief_id: str) -> str:
    """Ids that differ only in case or punctuation still get folders of their own."""
    name = slug(brief_id, 70)
    return name if name == brief_id else f"{name}-{digest(brief_id)[:6]}".lstrip("-")


def comparison_of(brief_id: str) -> str | None:
    """The id of the comparison that a trial belongs to. None for a real piece."""
    return match[1] if (match := TRIAL_ID.fullmatch(brief_id)) else None


@lru_cache(maxsize=1024)  # A long sheet asks for the same few lengths again and again.
def _length_fields(written: str, language: str | None) -> dict[str, Any]:
    match = LENGTH.fullmatch(fold(written))
    unit = match and next((name for name, words in UNITS.items() if re.fullmatch(words, match[3])), None)
    if not match or (match[3] and not unit):
        raise ValueError(f"length: {written!r} is not a count such as 800 or 600-900")
    if unit and unit != length_unit(language):
        raise ValueError(
            f"length: {written!r} is in {unit}, but Japanese and Chinese are counted in characters and other "
            "languages in words; set the language, or change the count"
        )
    counts = sorted(int(re.sub(r"[.,]0{1,2}$|\D", "", count)) for count in match.groups()[:2] if count)
    return {"length": sum(counts) // len(counts), "length_range": counts if len(counts) > 1 else None}


def _path(written: str) -> str:
    """As Windows copies one too: in quotes, and with backslashes."""
    return written.strip().strip("\"'“”").replace("\\", "/").rstrip("/") or "."


def _host(written: str) -> str:
    """People paste the whole address of a font or a form."""
    if not (match := HOST.fullmatch(fold(written))):
        raise ValueError(f"{written!r} is not a host such as fonts.googleapis.com")
    return match[1]


class Brief(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    topic: str = Field(min_length=1, max_length=1000)
    id: str = Field(default="", max_length=200)
    kind: str = "article"
    language: str | None = None
    length: int | None = Field(default=None, ge=10, le=MAX_LENGTH)
    length_range: LengthRange | None = None
    keywords: list[Phrase] = Field(default=[], max_length=50)
    sources: list[Phrase] = Field(default=[], max_length=20)
    notes: str = Field(default="", max_length=20_000)
    budget: Decimal | None = Field(default=None, gt=0, le=1_000_000)
    repeat: Literal["daily", "weekly"] | None = None
    publish_on: date | None = None
    base: Phrase | None = None  # the post, page or site to change
    assets: list[Phrase] = Field(default=[], max_length=40)
    translate: list[str] = Field(default=[], max_length=20)
    style_guide: Phrase | None = None
    hosts: list[str] = Field(default=[], max_length=20)
    translation_of: str | None = None  # the id of the piece that this one translates
    marked_done: bool = Field(default=False, exclude=True)  # its row says that it has been written already
    extra: dict[str, Annotated[str, Field(max_length=20_000)]] = {}
    period: str | None = None  # which day or week of a repeating brief this is
    origin: str | None = None  # the file it came from; its folder is where relative sources are

    @model_validator(mode="before")
    @classmethod
    def _read_length(cls, fields: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(written := fields.get("length"), str):
            return fields
        language = language_code(fields["language"]) if fields.get("language") else None
        return fields | _length_fields(written, language or evident_language(str(fields.get("topic"))))

    @model_validator(mode="before")
    @classmethod
    def _kind_of_base(cls, fields: dict[str, Any]) -> dict[str, Any]:
        if "kind" in fields or not isinstance(base := fields.get("base"), str):
            return fields
        return fields | {"kind": "article" if _path(base).lower().endswith(POST_SUFFIXES) else "page"}

    @field_validator("kind", "repeat", mode="before")
    @classmethod
    def _read_word(cls, written: Any, info: Any) -> Any:
        word = fold(written) if isinstance(written, str) else written
        return REPEATS.get(word, word) if info.field_name == "repeat" and isinstance(word, str) else word

    @field_validator("language")
    @classmethod
    def _read_language(cls, written: str | None) -> str | None:
        return language_code(written) if written else None

    @field_validator("translate")
    @classmethod
    def _read_languages(cls, written: list[str]) -> list[str]:
        codes = (language_code(it) for it in written if fold(it) not in NOTHING)
        return list(dict.fromkeys("nb" if code == "no" else code for code in codes))  # so that it can be read again

    @field_validator("base", "style_guide")
    @classmethod
    def _read_path(cls, written: str | None) -> str | None:
        return written and _path(written)

    @field_validator("assets")
    @classmethod
    def _read_paths(cls, written: list[str]) -> list[str]:
        return [_path(it) for it in written if fold(it) not in NOTHING]

    @field_validator("hosts")
    @classmethod
    def _read_hosts(cls, written: list[str]) -> list[str]:
        return list(dict.fromkeys(_host(it) for it in written if fold(it) not in NOTHING))

    @field_validator("keywords", "sources", "assets", "translate", "hosts", mode="before")
    @classmethod
    def _read_list(cls, written: Any, info: Any) -> Any:
        if not isinstance(written, str):
            return written
        return [part.strip() for part in re.split(SEPARATORS[info.field_name], written) if part.strip()]

    @field_validator("budget", mode="before")
    @classmethod
    def _read_budget(cls, written: Any) -> Any:
        if not isinstance(written, str):
            return written
        amount = re.sub(r"us\$|\$ ?us|\$|usd|dollars?|米?ドル|\s", "", fold(written))
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", amount):
            raise ValueError(f"{written!r} could be thousands or a decimal; write it with a decimal point only")
        if not re.fullmatch(r"\d*[.,]?\d+(e[-+]?\d\d?)?", amount):
            raise ValueError(f"{written!r} is not an amount in US dollars, such as 0.50")
        return amount.replace(",", ".")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        self.topic = unicodedata.normalize("NFC", self.topic)
        self.id = self.id or self._default_id()
        return self

    def _default_id(self) -> str:
        what = [self.topic, self.kind, self.language, *filter(None, [self.base])]
        return f"{slug(self.topic)}-{digest(*what)[:6]}".lstrip("-")

    @property
    def has_default_id(self) -> bool:
        """Whether its id was made from its topic, with this language or another."""
        return self.id[:-6] == self._default_id()[:-6] and bool(re.fullmatch("[0-9a-f]{6}", self.id[-6:]))

    @property
    def brief_id(self) -> str:
        return f"{self.id}-{self.period}" if self.period else self.id

    @property
    def known_language(self) -> str | None:
        """The language that was given, or that the topic's script proves."""
        return self.language or evident_language(self.topic)

    @property
    def fingerprint(self) -> str:
        """Two briefs with one fingerprint ask for the very same. A new budget or status leaves it as it is."""
        asked = {name: value for name, value in self.extra.items() if name not in BOOKKEEPING}
        return digest(
            self.model_dump(exclude={"budget", "publish_on", "origin", "extra"}, exclude_defaults=True), asked
        )

    @property
    def request(self) -> str:
        """All that it says in the user's own words."""
        return "\n".join([self.topic, self.notes, *self.extra.values()])

    def source_path(self, address: str) -> str:
        return str(Path(self.origin or "").parent / Path(address).expanduser())

    @property
    def home(self) -> Path:
        """The folder that its base is, or is in."""
        base = Path(self.source_path(self.base or ""))
        return (base.parent if base.suffix.lower() in (*POST_SUFFIXES, *PAGE_SUFFIXES) else base).resolve()

    def on(self, day: date) -> "Brief":
        """The brief for the period that `day` falls in."""
        if not self.repeat:
            return self
        return self.model_copy(update={"period": f"{day:%G-w%V}" if self.repeat == "weekly" else day.isoformat()})
