"""Citations: every mark has a reference, every link was retrieved, and every quotation is in its source."""

import re
from collections.abc import Iterator

from nightdesk.checks.findings import Demands, Finding
from nightdesk.checks.markdown import HIDDEN, Block, Document
from nightdesk.research.addresses import KnownAddresses, plain_address
from nightdesk.text import CJK, shorten, tokens

REFERENCES_HEADING = re.compile(
    r"(references?|sources?|bibliograph\w+|works cited|citations|notes|footnotes|further reading|références|quellen"
    r"|literatur\w*|参考\w{0,4}|参照\w{0,3}|出典|引用\w{0,2}|脚注)( and \w+)?[:：]?",
    re.IGNORECASE,
)
# `items[1]` is an index, and `[0, 1]` an interval.
MARK = re.compile(r"[\[［](\^[\w-]+|[1-9]\d{0,2}(?:\s*[,–-]\s*\d{1,3})*)[\]］]")
INDEXED = re.compile(rf"(?:(?<![\w'’])[a-z]|[{HIDDEN}_]\w*|\b(?:arr|array|args|argv|list|items|data|row))$")
URL = re.compile(r"https?://[^\s<>\"'「」（）、。\[\]\ufffc]+")
WORDS_AFTER = re.compile(rf"(?<=[A-Za-z0-9])[{CJK}].*|(?<=/)[ぁ-ゖ].*")
LINK_ADDRESS = re.compile(r"\]\(https?://(?:[^\s()]|\([^\s()]*\))*\)")
QUOTATION = re.compile(r"“([^“”]+)”|\"([^\"]+)\"|「([^「」]+)」|«([^«»]+)»|„([^„“]+)“")
ATTRIBUTION = re.compile(
    r"(?i)\b(according to|said|says|wrote|writes|state[sd]|told|puts it)\b"
    r"|と(述べ|語っ|記し|書いて(?!あれば|お[かきくけ]|くださ|み[るまて])|記されて)|によ(ると|れば)"
)
SIGNATURE = re.compile(r"(?m)(?:^|\s)[—―].*")
SHORTEST_QUOTATION = 5  # words; anything shorter is more often a term than a quotation


def reference_entries(document: Document) -> list[Block]:
    entries, listed = [], False
    for block in document.blocks:
        titled = REFERENCES_HEADING.fullmatch(block.text.strip())
        listed = bool(titled) if block.heading_level or titled else listed
        if listed or "footnote_reference" in block.inside or re.match(r"[\[［]\d+[\]］]:? ?\S", block.prose):
            entries.append(block)
    return entries


def check_citations(document: Document, demands: Demands) -> Iterator[Finding]:
    entries = reference_entries(document)
    references: dict[str, str] = {}
    for entry in entries:
        addresses = " ".join(address for address, _ in entry.links)
        if entry.label:
            references[entry.label] = f"{entry.text} {addresses}"
        for number, line in re.findall(r"^[\[［](\d+)[\]］](.*)", entry.text, re.MULTILINE):
            references[number] = f"{line} {addresses}"
    entry_ids = set(map(id, entries))
    known = KnownAddresses(demands.sources or (), demands.given_text)
    lead_in = ""
    for block in document.blocks:
        if demands.sources is not None:
            yield from _unretrieved(block, known)
        if id(block) in entry_ids:
            continue
        marks = list(_marks(block))
        for mark in marks:
            if mark not in references:
                what = f"The mark [{mark}] has no reference."
                yield Finding(
                    check="citation", where=block.where, what=what, expected="Add the reference, or drop the mark."
                )
        referred_to = [references.get(mark, "") for mark in marks + block.footnotes]
        cited = " ".join([*referred_to, *_linked(block), *_spelled_out(block)])
        if demands.sources is not None:
            yield from _misquoted(block, cited or (lead_in if "blockquote" in block.inside else ""), demands)
        lead_in = cited if block.prose.rstrip().endswith((":", "：")) else ""


def _marks(block: Block) -> Iterator[str]:
    for match in MARK.finditer(block.prose):
        if match[1].startswith("^"):
            yield match[1]
        elif re.match(r"[a-z]", block.prose[match.end() : match.end() + 1]):
            continue  # This is an array's type, such as [3]int.
        elif not INDEXED.search(block.prose[max(0, match.start() - 30) : match.start()]):
            yield from re.findall(r"\d+", match[1])


def _linked(block: Block) -> list[str]:
    return [address for address, _ in block.links if re.match(r"(?i)(https?:)?//", address)]


def _spelled_out(block: Block) -> list[str]:
    return URL.findall(block.source if block.kind == "html" else block.prose)


def _unretrieved(block: Block, known: KnownAddresses) -> Iterator[Finding]:
    unknown = [address for address in _linked(block) if address not in known]
    # Japanese goes straight on after an address, with no space.
    unknown += [it for it in _spelled_out(block) if it not in known and WORDS_AFTER.sub("", it) not in known]
    for address in dict.fromkeys(unknown):
        what = f"{shorten(address, 120)} was never retrieved."
        expected = "Link only to sources that were read, or to addresses in them; put an example address in backticks."
        yield Finding(check="unretrieved-url", where=block.where, what=what, expected=expected)


def _letters(text: str) -> str:
    """Text as quotations are compared: without spaces, hyphens or the addresses of its links."""
    return "".join(tokens(LINK_ADDRESS.sub("]", text))).replace("-", "")


def _misquoted(block: Block, cited: str, demands: Demands) -> Iterator[Finding]:
    sources = [source for source in demands.sources or () if source.text]
    quotations = ["".join(groups) for groups in QUOTATION.findall(block.text)]
    own_words = QUOTATION.sub(" ", block.prose)
    if not quotations and "blockquote" in block.inside:
        quotations = [SIGNATURE.sub("", MARK.sub("", block.text))]
        own_words = " ".join(SIGNATURE.findall(block.prose))
    # A "said" inside the quotation names no speaker: it is as likely in wording that the writer suggests.
    if not sources or not (cited.strip() or ATTRIBUTION.search(own_words)):
        return
    mentioned = set(map(plain_address, URL.findall(cited)))
    named = [
        it
        for it in sources
        if mentioned & {plain_address(it.address), plain_address(it.final_address)} or it.address in cited
    ]
    for quotation in quotations:
        words = tokens(quotation)
        size = len(words) - len(re.findall(f"[{CJK}]", quotation)) * 2 / 3
        if size < SHORTEST_QUOTATION or any(quotation in text for _, text in block.links):
            continue
        # An ellipsis or an editor's brackets may stand for words left out.
        fragments = [_letters(part) for part in re.split(r"…+|\.\.\.|\[[^\]]*\]|（中略）", quotation)]
        texts = [_letters(text) for text in (*(it.text for it in named or sources), demands.given_text)]
        if not any(all(fragment in text for fragment in fragments) for text in texts):
            place = named[0].address if named else "any source"
            what = f'The quotation "{shorten(quotation)}" is not in {place}.'
            yield Finding(
                check="quotation",
                where=block.where,
                what=what,
                expected="Quote exactly, or paraphrase without quotation marks.",
            )
