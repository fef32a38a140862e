"""Text in any language: decoding, naming, counting and comparing."""

import hashlib
import json
import re
import unicodedata
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from nightdesk.errors import InputError

KANA = "\u3040-\u30ff"
CJK = KANA + "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
# A word, or a single character of Japanese or Chinese, which have no spaces between words.
TOKEN = re.compile(rf"[{CJK}]|[^\W{CJK}]+(?:['’.,-][^\W{CJK}]+)*")
FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
MAX_FILE_BYTES = 20_000_000
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp932", "cp1252")


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path}: larger than the limit of {limit // 10**6} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def encoding_of(data: bytes, declared: str | None = None) -> str | None:
    """Of a file as editors and spreadsheets save it. chardet tries UTF-8 before it weighs anything else."""
    import chardet

    possible = [*ENCODINGS, declared] if declared else ENCODINGS
    return chardet.detect(
        data, include_encodings=possible, no_match_encoding="cp932", max_bytes=len(data) + 1, compat_names=False
    )["encoding"]


def decode(data: bytes, name: object) -> str:
    with suppress(UnicodeDecodeError):
        if encoding := encoding_of(data):
            return re.sub(r"\r\n?", "\n", data.decode(encoding))
    raise InputError(f"{name}: not readable as text; save it as UTF-8")


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def split_front_matter(text: str) -> tuple[str, str]:
    """The YAML between the opening `---` lines (empty if there is none), and the rest."""
    match = FRONT_MATTER.match(text)
    return (match[1], text[match.end() :]) if match else ("", text)


def unfenced(text: str) -> str:
    """A reply without the code fence that a model may have put around all of it."""
    fenced = re.fullmatch(r"(`{3,})(?:markdown|md|json)?\n(.*)\n\1", text.strip(), re.DOTALL)
    return fenced[2] if fenced else text.strip()


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:16]


def content_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def words_digest(text: str) -> str:
    """The same for a file that is saved again with other line ends or trailing spaces."""
    return digest(text.split())


def fold(text: str) -> str:
    """Text without the differences a reader overlooks: case, width, spacing and curly quotes."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("’", "'").replace("‘", "'")
    return " ".join(plain.split())


def tokens(text: str) -> list[str]:
    """Words, and single characters where the script has no spaces."""
    return TOKEN.findall(fold(text))


def likely_tokens(text: str) -> int:
    """About how many tokens a model makes of the text: one for 3.6 ASCII characters, and one for any other."""
    ascii_characters = len(text.encode("ascii", "ignore"))
    return round(ascii_characters / 3.6) + len(text) - ascii_characters


def slug(text: str, limit: int = 40) -> str:
    """A readable file name. Japanese stays Japanese."""
    return re.sub(r"[\W_]+", "-", fold(text))[:limit].strip("-")


def shorten(text: str, limit: int = 80) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def usd(amount: Decimal | float) -> str:
    """Dollars, with enough digits that a fraction of a cent is not shown as nothing."""
    return f"${amount:,.2f}" if abs(float(amount)) >= 0.1 or amount == round(amount, 2) else f"${amount:.4f}"
