"""An article as its reader will see it, with what the checks and the evaluator said beside each passage."""

import mimetypes
import posixpath
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from urllib.parse import unquote

import streamlit as st
from markdown_it.token import Token

from nightdesk.checks.evidence import Haystack
from nightdesk.checks.markdown import PARSER, Document
from nightdesk.checks.native import as_article, body_of
from nightdesk.dashboard.remarks import Remark


@dataclass
class _Passage:
    tokens: list[Token]
    lines: range  # of the file
    remarks: list[Remark]


def show_article(
    text: str, files: Mapping[str, bytes], remarks: Sequence[Remark] = (), as_checked: bool = True
) -> None:
    """Once the text has been edited, a finding's line number no longer says where it belongs."""
    body = body_of(text)
    passages = list(_passages(body, first_line=text.removesuffix(body).count("\n") + 1))
    haystacks = [Haystack(_words(it.tokens)) for it in passages] if remarks else []
    unplaced: list[Remark] = []
    for remark in remarks:
        by_line = (it for it in passages if as_checked and remark.line in it.lines)
        by_words = (
            it for quoted in remark.quoted for it, words in zip(passages, haystacks, strict=True) if words.has(quoted)
        )
        place = next(by_line, None) or next(by_words, None)
        (place.remarks if place else unplaced).append(remark)
    has_own_title = passages and passages[0].tokens[0].tag == "h1"
    title = "" if has_own_title else f"<h1>{escape(Document(as_article(text)).title)}</h1>"
    rows = [_row(title, unplaced), *(_row(_html(it.tokens, files), it.remarks) for it in passages)]
    st.html(f'<article class="{"annotated" if remarks else ""}">{"".join(rows)}</article>')


def _passages(body: str, first_line: int) -> Iterator[_Passage]:
    """The top-level blocks, in the same reading of the text that the checks and every site get."""
    tokens: list[Token] = []
    for token in PARSER.parse(body):
        tokens.append(token)
        if token.level == 0 and token.nesting < 1:
            start, end = tokens[0].map or (0, 0)
            if token.type != "html_block":  # It is a comment.
                yield _Passage(tokens, range(first_line + start, first_line + end), [])
            tokens = []


def _words(tokens: Sequence[Token]) -> list[str]:
    words = ("".join(it.content or " " * ("break" in it.type) for it in token.children or [token]) for token in tokens)
    return [" ".join(words)]


def _html(tokens: list[Token], files: Mapping[str, bytes]) -> str:
    for child in (child for token in tokens for child in token.children or ()):
        if child.type == "image":
            child.type, child.content = "html_inline", _picture(str(child.attrs["src"]), child.content, files)
        elif child.type == "link_open":
            is_on_the_web = str(child.attrs["href"]).startswith(("https://", "http://"))
            leaving = {"href": child.attrs["href"], "target": "_blank", "rel": "noreferrer"} if is_on_the_web else {}
            child.attrs = leaving | {"title": child.attrs["href"]}
        elif child.type == "text_special":
            child.type = "text"
        elif child.type == "footnote_ref":
            child.type, child.content = "html_inline", f"<sup>[{escape(child.meta['label'])}]</sup>"
    label = ""
    if tokens[0].type == "footnote_reference_open":
        label, tokens = f"<sup>[{escape(tokens[0].meta['label'])}]</sup>", tokens[1:-1]
    return f"{label}{PARSER.renderer.render(tokens, PARSER.options, {})}"


def _picture(address: str, alt: str, files: Mapping[str, bytes]) -> str:
    """Only the edition's own files are shown, so that nothing that a model wrote makes the browser send a request."""
    path = posixpath.normpath(unquote(address)).lstrip("/")
    own = [name for name in files if name == path] or [it for it in files if it.endswith(posixpath.basename(path))]
    kind = mimetypes.guess_type(path)[0] or ""
    if "://" in address or not own or not kind.startswith("image/"):
        return f'<span class="absent">A picture from outside this edition: {escape(alt)} ({escape(address)})</span>'
    return f'<img alt="{escape(alt)}" src="data:{kind};base64,{b64encode(files[own[0]]).decode()}">'


def _row(html: str, remarks: Sequence[Remark]) -> str:
    """What is in order is folded away, so that the text can be read straight through."""
    aside = "".join(remark.html for remark in remarks if remark.needs_a_look)
    flagged = " flagged" if aside else ""
    if sound := [remark.html for remark in remarks if not remark.needs_a_look]:
        aside += f"<details><summary>✓ Evidence and sources ({len(sound)})</summary>{''.join(sound)}</details>"
    return f'<div class="passage{flagged}"><div class="text">{html}</div><aside>{aside}</aside></div>'
