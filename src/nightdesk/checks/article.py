"""Checks on an article, as rendered."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

from nightdesk.checks.citations import MARK, QUOTATION, check_citations, reference_entries
from nightdesk.checks.emphasis import raw_marks
from nightdesk.checks.escapes import check_escapes
from nightdesk.checks.findings import Demands, Finding, Report, trimmed
from nightdesk.checks.markdown import HIDDEN, Block, Document
from nightdesk.checks.native import as_article, without_raw_code
from nightdesk.checks.register import check_register
from nightdesk.checks.samples import check_samples
from nightdesk.checks.wording import check_wording, excerpt
from nightdesk.text import shorten

PIECE = r"(?:article|draft|post|piece|version|text|essay)"
CHATTER = re.compile(
    r"(?i)^(?:sure|certainly|of course|absolutely|okay)[!,.] +(?:here|i)\b"
    rf"|^here(?:'s|’s| is) (?:the|your|an?) (?:(?!for |of |in )\S+ ){{0,4}}{PIECE}\b"
    r"|\bas an ai\b(?: language model| assistant|,)|\bas requested\b.{0,20}\b(?:here|i)\b"
    r"|\bi hope this (?:helps|meets|draft|article meets)|^\W*word count\b"
    r"|\blet me know if you(?:'d|’d| would)? (?:like|want|need) (?:me|any|a )"
    r"|\bwould you like me to|\bwant me to (?:make|add|revise|expand)"
    r"|^(?:承知(?:いた)?しました|かしこまりました|もちろんです)|ご(?:依頼|要望|指定)の.{0,20}(?:記事|原稿)"
    r"|(?:以下|こちら)(?:が|に|は).{0,30}(?<!さんの)(?<!氏の)(?<!前回の)(?<!アナウンス)(?<!紹介)(?<!参考)(?<!関連)(?:記事|原稿)(?:です|になります|を作成)"
    r"|(?:修正|調整|変更).{0,25}(?:お申し付け|お知らせください)|^好的[，,].{0,10}以下"
    r"|^(?:bien sûr|gerne)\W+(?:voici|hier)|^voici (?:l'|l’|votre )article|^hier ist (?:der|ihr|dein) artikel"
)
FINISHED = re.compile(rf"[.!?。！？…।؟{HIDDEN}♪][\s\"'”’“»」』）)\]]*$|[」』）]$")
DANGLING = re.compile(r"(?i)(?:[,、:：]|\b(?:the|an?|and|or|but|of|because|which)|[をがは])$")
LONGEST_SIGN_OFF = 60  # characters in a line
BESIDE_A_NAME = {"&", "and", "at", "of", "for", "the", "us", "team", "board", "committee", "staff"}


def check_article(markdown: str, demands: Demands, is_native: bool = False) -> Report:
    report = examine_article(markdown, demands, is_native)
    return Report(trimmed(report.findings), report.title)


def examine_article(markdown: str, demands: Demands, is_native: bool = False) -> Report:
    """With every finding, however many there are. A native post is in its site's own Markdown."""
    document = Document(as_article(without_raw_code(markdown)) if is_native else markdown)
    passages = [(block.where, block.prose) for block in document.blocks if block.prose]
    # A required address is there if it is linked to, and a required command if it is in a code block.
    linked = {address for block in document.blocks for address, _ in block.links}
    code = "\n".join(block.source for block in document.blocks if block.kind == "code")
    wanted = [it for it in demands.required_phrases if it not in linked and it not in code]
    demands = replace(demands, required_phrases=wanted)
    findings = [
        *_headings(document),
        *_marks_and_chatter(document),
        *_ending(document),
        *check_samples(document),
        *check_register(document),
        *check_escapes(document, is_native),
        *check_citations(document, demands),
        *check_wording(document.text, passages, demands),
    ]
    return Report(findings, document.title)


def _headings(document: Document) -> Iterator[Finding]:
    def finding(block: Block | None, what: str, expected: str) -> Finding:
        return Finding(check="headings", where=block.where if block else "line 1", what=what, expected=expected)

    blocks = [block for block in document.blocks if not block.source.startswith("<!--")]
    titled = bool(re.search(r"(?m)^title:", document.front_matter))  # a site's post keeps its title there
    if not blocks or not (titled or blocks[0].kind == "h1"):
        yield finding(next(iter(blocks), None), "The article does not open with its title.", "A first line `# Title`.")
    previous, titles = 1, 0
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if not (level := block.heading_level):
            continue
        name = f'"{shorten(block.text)}"'
        if level == 1 and (titles := titles + 1) > 1:
            yield finding(block, f"{name} is a second title.", "`##` for sections.")
        if level > previous + 1:
            yield finding(block, f"{name} jumps from level {previous} to {level}.", f"`{'#' * (previous + 1)}`.")
        if not following or 0 < following.heading_level <= level:
            yield finding(block, f"The section {name} is empty.", "Text under it, or no heading.")
        previous = level


def _marks_and_chatter(document: Document) -> Iterator[Finding]:
    for line in document.unclosed_fences:
        what = "This code fence is never closed, so the rest shows as code."
        yield Finding(check="fence", where=f"line {line}", what=what, expected="A closing fence after the code.")
    for block, following in zip_longest(document.blocks, document.blocks[1:]):
        if match := raw_marks(block.prose):
            what = f'"{excerpt(match.string, match)}" shows its raw marks.'
            expected = "No space or punctuation just inside the marks: 「**語**」, not **「語」**."
            if "__" in match[0]:
                expected = "Backticks around a name such as `__init__.py`, or ** for emphasis."
            yield Finding(check="emphasis", where=block.where, what=what, expected=expected)
        unquoted = "" if "blockquote" in block.inside else QUOTATION.sub(HIDDEN, block.prose)
        is_before_a_sample = following and (following.kind == "code" or "blockquote" in following.inside)
        if is_before_a_sample and block is not document.blocks[0]:  # as in "Here is the fixed version:"
            unquoted = re.sub(r"(?i)^here|以下|こちら", HIDDEN, unquoted)
        if match := CHATTER.search(unquoted):
            what = f'"{excerpt(unquoted, match)}" speaks to whoever ordered the text.'
            yield Finding(check="chatter", where=block.where, what=what, expected="Only the article.")


def _closes_a_letter(body: list[Block]) -> bool:
    """A line of names alone, or a name after one that ends in a comma, in one paragraph or in two."""
    lines = [line.strip() for block in body[-2:] for line in block.source.splitlines() if line.strip()]
    if len(lines) < 2:
        return False
    farewell, name = lines[-2:]
    if len(name) > LONGEST_SIGN_OFF or DANGLING.search(name):
        return False
    words = name.replace(",", " ").split()
    is_a_signature = len(words) > 1 and all(word[0].isupper() or word in BESIDE_A_NAME for word in words)
    follows_a_farewell = farewell.endswith(",") and len(farewell) <= LONGEST_SIGN_OFF
    return is_a_signature or (follows_a_farewell and (name[0].isupper() or len(words) <= 2))


def _ending(document: Document) -> Iterator[Finding]:
    entries = set(map(id, reference_entries(document)))
    body = [block for block in document.blocks if id(block) not in entries and block.kind != "html"]
    if not body or (last := body[-1]).kind != "p":
        return
    text = MARK.sub("", last.prose).rstrip()
    # These categories hold the emoji.
    if not text or FINISHED.search(text) or unicodedata.category(text[-1]) in ("So", "Mn"):
        return
    if "list_item" in last.inside:  # Items often go without a full stop, but then all of them do.
        siblings = [block.prose for block in body[-3:-1] if block.inside == last.inside]
        unfinished = bool(DANGLING.search(text)) or (len(siblings) == 2 and all(map(FINISHED.search, siblings)))
    else:
        signed_off = re.search(
            r"(?m)^(?:[—―–]|--).*\Z|[:;]-?[)D]$|[*_]$|https?://\S+$|\]\([^)]*\)$|\S@\S+$",
            last.source,
        )
        unfinished = not (signed_off or _closes_a_letter(body))
    if unfinished:
        what = f'The text stops at "…{text[-50:]}".'
        yield Finding(check="ending", where=last.where, what=what, expected="A finished last sentence.")
