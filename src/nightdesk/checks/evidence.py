"""Whether what an evaluator cites for a pass is really there."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping

from nightdesk.briefs.brief import PAGE_SUFFIXES
from nightdesk.checks.markdown import Document
from nightdesk.checks.native import as_article
from nightdesk.text import CJK, tokens

QUOTED = re.compile(
    r"“([^“”]+)”|\"([^\"]+)\"|「([^「」]+)」|『([^『』]+)』|«([^«»]+)»|„([^„“]+)“|`([^`]+)`|(?<!\w)['‘](.+?)['’](?!\w)"
)
GAP = re.compile(r"…+|\.\.\.|\[[^\]]*\]|（中略）")
SELECTOR = re.compile(r"(?<![\w&])[a-z]*[#.]([A-Za-z][\w-]+)")
UNSEEN = re.compile(r"(?is)<(script|style)\b.*?</\1>|<!--.*?-->")
TAG, INLINE_TAG = re.compile(r"<[^<>]*>"), re.compile(r"(?i)</?(?:a|b|i|em|strong|span|small|code|time)\b[^<>]*>")
NAME = re.compile(r"""(?i)\s(?:aria-label|alt|placeholder|title|value)=["']([^"']+)""")
ID_OR_CLASS = re.compile(r"""(?i)\s(?:id|class)=["']?([\w -]+)""")
# In words. Anything shorter is in every text, unless it is the whole of a heading, a cell or a control's name.
SHORTEST_QUOTED, SHORTEST_UNQUOTED = 3, 6


def size_of(words: list[str]) -> float:
    """In words, of which Japanese and Chinese take about two characters each."""
    return sum(0.5 if re.match(f"[{CJK}]", word) else 1 for word in words)


def passages_of(path: str, text: str) -> list[str]:
    """What a reader sees of a file, block by block."""
    if path.endswith(".md"):
        document = Document(as_article(text))
        return [document.title, *(block.text for block in document.blocks if block.text)]
    if path.endswith(PAGE_SUFFIXES):
        parts = TAG.split(INLINE_TAG.sub("", UNSEEN.sub("", text)))
        return [html.unescape(part).strip() for part in parts if part.strip()]
    return []


class Haystack:
    """Texts to find a quotation in, whatever its case, spacing, punctuation or markup."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = [_comparable(text) for text in texts]

    def has(self, quotation: str) -> bool:
        """An ellipsis may stand for words that are left out."""
        fragments = [fragment for fragment in map(_comparable, GAP.split(quotation)) if fragment.strip()]
        whole = _comparable(quotation)
        return any(whole in text or (fragments and all(it in text for it in fragments)) for text in self._texts)


class Grounds:
    """All that evidence may cite: a piece's words and code, its elements, and the steps that a browser has taken."""

    def __init__(self, files: Iterable[Mapping[str, str]], steps: Iterable[str] = ()) -> None:
        texts = [(path, text) for version in files for path, text in version.items()]
        steps, passages = list(steps), [passages_of(path, text) for path, text in texts]
        pages = [text for path, text in texts if path.endswith((".html", ".htm", ".js"))]
        self._haystack = Haystack([*(text for _, text in texts), *map("\n".join, passages), *steps])
        names = [*(it for of_file in passages for it in of_file), *(it for page in pages for it in NAME.findall(page))]
        names += [part for page in pages for part in TAG.split(INLINE_TAG.sub("", page))]  # A script may write them.
        names += [name for step in steps for name in (step, *quotations(step))]
        self._names = {_comparable(name) for name in names} - {_comparable("")}
        self._ids = {name for page in pages for names in ID_OR_CLASS.findall(page) for name in names.split()}

    def bear_out(self, evidence: str) -> bool:
        for quotation in (*quotations(evidence), evidence):
            if _comparable(quotation) in self._names:
                return True
            longest = max(size_of(tokens(fragment)) for fragment in GAP.split(quotation))
            if longest >= SHORTEST_QUOTED and self._haystack.has(quotation):
                return True
        return any(name in self._ids for name in SELECTOR.findall(evidence)) or self._has_a_run_of(tokens(evidence))

    def _has_a_run_of(self, words: list[str]) -> bool:
        """Some models quote without the marks."""
        for start in range(len(words)):
            ends = range(start + SHORTEST_UNQUOTED, min(start + 2 * SHORTEST_UNQUOTED, len(words)) + 1)
            run = next((words[start:end] for end in ends if size_of(words[start:end]) >= SHORTEST_UNQUOTED), None)
            if run and self._haystack.has(" ".join(run)):
                return True
        return False


def quotations(text: str) -> Iterator[str]:
    for groups in QUOTED.findall(text):
        yield (quotation := "".join(groups))
        yield from quotations(quotation)


def _comparable(text: str) -> str:
    return f" {' '.join(tokens(text.replace('_', ' ')))} "
