"""Checks on the words a reader sees, in an article or on a page."""

import re
from collections.abc import Iterator, Sequence

from nightdesk.checks.findings import Demands, Finding
from nightdesk.checks.placeholders import PLACEHOLDER
from nightdesk.languages import language_name, length_unit, ranked_languages
from nightdesk.text import CJK, KANA, TOKEN, fold, shorten, tokens

Passage = tuple[str, str]  # where it is, and its prose
ENOUGH_TO_IDENTIFY = 120  # characters; the identifier guesses on less
SHINGLE, NEAR_COPY = 5, 0.5


def check_wording(text: str, passages: Sequence[Passage], demands: Demands) -> Iterator[Finding]:
    """`text` is all that is rendered; `passages` leave out inline code."""
    yield from _length(text, demands)
    yield from _language(" ".join(prose for _, prose in passages), demands.language)
    for phrase in demands.required_phrases:
        if not has_phrase(text, phrase, whole=False):
            yield Finding(
                check="required-phrase",
                where="whole text",
                what=f'"{phrase}" is missing.',
                expected="Use it as written.",
            )
    banned = [(phrase, _pattern(phrase, whole=True)) for phrase in demands.banned_phrases]
    for where, prose in passages:
        folded = fold(prose) if banned else ""
        for phrase, pattern in banned:
            if pattern.search(folded):
                yield Finding(check="banned-phrase", where=where, what=f'"{phrase}" is banned.', expected="Reword.")
        if match := PLACEHOLDER.search(prose):
            what = f'"{excerpt(prose, match)}" is a leftover placeholder.'
            yield Finding(check="placeholder", where=where, what=what, expected="Real content, or nothing.")
    yield from _near_copy(text, demands)


def excerpt(prose: str, match: re.Match[str]) -> str:
    return shorten(prose[max(0, match.start() - 15) : match.end() + 15], 100)


def has_phrase(text: str, phrase: str, whole: bool) -> bool:
    return bool(_pattern(phrase, whole).search(fold(text)))


def _pattern(phrase: str, whole: bool) -> re.Pattern[str]:
    """`art` is not in `start`. A required phrase may take an ending; Japanese has no word boundaries."""
    folded, letter = fold(phrase), rf"[^\W{CJK}]"
    body = re.sub(rf"(?<=[{CJK}])(?:\\ )?(?=[{CJK}])", " ?", re.escape(folded))  # lines may break anywhere
    before = f"(?<!{letter})" if re.match(letter, folded) else ""
    after = f"(?!{letter})" if whole and re.match(letter, folded[-1:]) else ""
    return re.compile(before + body + after)


def length_of(text: str, language: str | None) -> tuple[int, str]:
    """The count and its unit. With no language given, the text's own script decides the unit."""
    unit = length_unit(language or ("ja" if len(re.findall(f"[{CJK}]", text)) * 3 > len(text) else None))
    return len("".join(text.split())) if unit == "characters" else len(TOKEN.findall(text)), unit


def _length(text: str, demands: Demands) -> Iterator[Finding]:
    if not demands.length:
        return
    count, unit = length_of(text, demands.language)
    low, high = demands.length
    if not low <= count <= high:
        change = (low + high) // 2 - count
        expected = f"{low} to {high}: {'add' if change > 0 else 'cut'} about {abs(change)}."
        yield Finding(check="length", where="whole text", what=f"It has {count} {unit}.", expected=expected)


def _likely_languages(prose: str, ideographic_share: float) -> list[str]:
    """The likeliest first. Above that share of its words and characters, it is taken for Japanese or Chinese."""
    prose = re.sub(r"https?://\S+", "", prose)
    ideographic, kana = (len(re.findall(f"[{script}]", prose)) for script in (CJK, KANA))
    if ideographic > len(TOKEN.findall(prose)) * ideographic_share:
        return ["ja", "zh"] if kana * 10 > ideographic else ["zh", "ja"]
    if len(prose) < ENOUGH_TO_IDENTIFY or not TOKEN.search(prose):
        return []
    return ranked_languages(prose)


def _language(prose: str, wanted: str | None) -> Iterator[Finding]:
    if not wanted:
        return
    base = wanted.partition("-")[0]
    is_ideographic = base in ("ja", "zh")
    # Each such character counts as a word, and a word takes about two of them.
    ranked = _likely_languages(prose, ideographic_share=1 / 2 if is_ideographic else 2 / 3)
    if not ranked or (is_ideographic and len(prose) < ENOUGH_TO_IDENTIFY):
        return
    found = ranked[0]
    is_unknown = found not in ("ja", "zh") and base not in ranked
    if is_unknown or {base, found} <= {"no", "nb", "nn", "da"} or {base, found} <= {"id", "ms"}:
        return  # The identifier doesn't know this language, or can't tell it from a close neighbour.
    if found != base:
        what = f"It reads as {language_name(found)}."
        yield Finding(check="language", where="whole text", what=what, expected=f"{language_name(wanted)}.")


def _shingles(text: str) -> set[tuple[str, ...]]:
    words = tokens(text)
    return {tuple(words[start : start + SHINGLE]) for start in range(len(words) - SHINGLE + 1)}


def _near_copy(text: str, demands: Demands) -> Iterator[Finding]:
    own = _shingles(text) if demands.earlier else set()
    for title, earlier in demands.earlier.items():
        if own and (share := len(own & _shingles(earlier)) / len(own)) >= NEAR_COPY:
            what = f'{share:.0%} of it repeats the earlier piece "{title}".'
            yield Finding(check="near-copy", where="whole text", what=what, expected="A new angle, in new words.")
