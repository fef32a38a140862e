"""Where a post's translation is, or would go, by the site's own way of pairing languages."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from nightdesk.errors import InputError
from nightdesk.languages import language_name
from nightdesk.sites.astro import AstroLayout
from nightdesk.sites.files import is_inside, text_of
from nightdesk.sites.front_matter import Verbatim, front_matter_in, page_in
from nightdesk.sites.hugo import HugoLayout
from nightdesk.sites.jekyll import JekyllLayout
from nightdesk.sites.layout import LANGUAGE_FIELDS, Fields, Layout, for_a_link, is_file, relative_address, tidy
from nightdesk.sites.posts import SitePost
from nightdesk.sites.reader import Reader
from nightdesk.sites.tongues import UNMISTAKABLE, Mark, code_of, mark_of, marks_in, same_language
from nightdesk.sites.zenn import ZennLayout
from nightdesk.text import digest

# These say where the original is, or which it is, and would be wrong on another page.
IDENTIFYING = ("id", "guid", "uuid", "canonical", "canonical_url", "canonicalurl", "disqus_identifier")
OWN_ADDRESS_FIELDS = ("url", "permalink")
LONGEST_ZENN_SLUG = 50


@dataclass(frozen=True)
class Pairing:
    path: Path
    fields: dict[str, str] = field(default_factory=dict)  # front matter that the translation must set
    dropped: list[str] = field(default_factory=list)  # the original's fields that it must leave out


def pairing_for(reader: Reader, post: Path, language: str) -> Pairing:
    layout, page = reader.layout, page_in(text_of(post))
    require_language(layout, language)
    if not (original := reader.read(post)):
        raise InputError(f"{post} is not one of the site's pages")
    source = original.language
    if source == language or (layout.languages and layout.key_for(source) == layout.key_for(language)):
        raise InputError(f"{post} is in the site's {language_name(language)} part already")
    found = _existing(reader, original, page.fields, language)
    path = found or path_in(reader, post, source, language)
    if not is_inside(path, layout.root):
        raise InputError(f"{path} is outside the site's folder")
    fields = language_fields(reader, path, page.fields, language)
    fields |= {name: str(page.fields[name]) for name in layout.pair_fields if isinstance(page.fields.get(name), str)}
    if isinstance(layout, AstroLayout) and path.parent != post.parent:  # A cover that is not found stops the build.
        for name, value in page.fields.items():
            if (moved := _seen_from(path, post, value)) != value:
                fields[name] = (
                    moved if isinstance(moved, str) else Verbatim(json.dumps(moved, ensure_ascii=False, default=str))
                )
    dropped = [*layout.alias_fields, *IDENTIFYING]
    if path.exists() and not (found or _may_translate(reader.read(path), original, language)):
        raise InputError(f"{path} is where its translation would go, but the site does not pair the two; move one")
    if there := front_matter_in(text_of(path)):  # A translation that is on the site keeps its address.
        own = [*OWN_ADDRESS_FIELDS, "slug", *LANGUAGE_FIELDS]
        fields |= {name: there[name] for name in own if isinstance(there.get(name), str)}
        dropped += [name for name in own if name not in fields]
    else:
        fields |= _own_address(reader, original, path, page.fields | fields, language)
    spelt = {name.lower(): name for name in page.written}
    named = {spelt.get(name, name): value for name, value in fields.items()}
    return Pairing(path, named, [spelt[name] for name in dropped if name in spelt])


def _seen_from(translation: Path, original: Path, value: Any) -> Any:
    """A value of front matter, with each path to a file beside the original as it is from the translation."""
    if isinstance(value, dict):
        return {name: _seen_from(translation, original, it) for name, it in value.items()}
    if isinstance(value, list):
        return [_seen_from(translation, original, it) for it in value]
    is_path = isinstance(value, str) and not value.startswith("/") and is_file(original.parent / value)
    return relative_address(original.parent / value, translation) if is_path else value


def require_language(layout: Layout, language: str) -> None:
    if layout.languages and not layout.key_for(language):
        raise InputError(
            f"the site's languages are {', '.join(layout.languages)}, so a post in {language_name(language)} would be "
            f"shown in another language's site; add {language} to the languages in its settings"
        )


def _existing(reader: Reader, original: SitePost, fields: Fields, language: str) -> Path | None:
    layout, post = reader.layout, original.path
    keys = [str(fields[name]) for name in layout.pair_fields if fields.get(name)]
    name = layout.unmarked(post, original.language)
    stem = name.parent.name if name.stem == "index" else name.stem
    for path in layout.page_files():
        if path != post and (stem in str(path) or any(key in text_of(path) for key in keys)):
            other = reader.read(path)
            if other and same_language(other.language, language) and set(other.pair_keys) & set(original.pair_keys):
                return path
    return None


def _may_translate(post: SitePost | None, original: SitePost, language: str) -> bool:
    """For a post that is where the translation would go: whether nothing in it says that it is another."""
    if not post or (post.language and not same_language(post.language, language)):
        return False
    ours, theirs = ({key for key in it.pair_keys if not key.startswith("file:")} for it in (original, post))
    return ours == theirs


def path_in(reader: Reader, post: Path, source: str | None, language: str) -> Path:
    """The path that a post in the language `source` has in another language's part of the site."""
    layout = reader.layout
    if isinstance(layout, HugoLayout) and (key := layout.key_for(language)) and (content := layout.content(post)):
        folder = layout.content_folders[key]
        unmarked = layout.content(path := folder.joinpath(*content.folders, content.stem + post.suffix))
        beside = [it for it in reader.sampled_files if (found := layout.content(it)) and found.key == key]
        is_marked = sum(1 for it in beside if it.stem.lower().endswith(f".{key}")) * 2 > len(beside)
        return path if unmarked and unmarked.key == key and not is_marked else path.with_stem(f"{content.stem}.{key}")
    unmarked_path = layout.unmarked(post, source)
    mark = usual_mark(reader, language)
    if not mark and (own := mark_of(layout.relative(post), source)):
        if same_language(language, reader.default_language):
            return layout.root / unmarked_path
        mark = replace(own, written=layout.key_for(language) or language.lower())
    if not mark:
        others = (usual_mark(reader, it) for it in reader.languages)
        mark = replace(
            next(filter(None, others), Mark("", "-", -1)), written=layout.key_for(language) or language.lower()
        )
    path = layout.root / mark.put_in(unmarked_path)
    if isinstance(layout, ZennLayout) and len(path.stem) > LONGEST_ZENN_SLUG:
        return path.with_stem(f"{post.stem[:35]}-{digest(post.stem)[:6]}-{mark.written}")
    return path


def usual_mark(reader: Reader, language: str) -> Mark | None:
    """How the paths of most posts in a language say so, if they do."""
    posts = [it for it in reader.sample if same_language(it.language, language)]
    marks = Counter(mark_of(reader.layout.relative(it.path), language) for it in posts)
    if marks:
        return marks.most_common(1)[0][0]
    written = (mark for it in reader.sampled_files for mark in marks_in(reader.layout.relative(it)))
    plain = (mark for mark in written if not mark.separator and UNMISTAKABLE.fullmatch(mark.written))
    return next((mark for mark in plain if same_language(code_of(mark.written), language)), None)


def language_fields(reader: Reader, path: Path, original: Fields, language: str) -> dict[str, str]:
    layout = reader.layout
    peers = reader.sampled_fields(language)
    fields = {}
    for name in LANGUAGE_FIELDS:
        spellings = [str(it[name]) for it in peers if same_language(code_of(str(it.get(name))), language)]
        if spellings or code_of(str(original.get(name))):
            fields[name] = spellings[0] if spellings else layout.key_for(language) or language
    if isinstance(layout, JekyllLayout) and not fields:
        given = layout.with_defaults(path, {}).get("lang")
        if not same_language(code_of(str(given)), language):
            fields["lang"] = layout.key_for(language) or language  # Themes put it on the page's `html` element.
    return fields


def _own_address(reader: Reader, post: SitePost, path: Path, fields: Fields, language: str) -> dict[str, str]:
    """What keeps the translation from taking the original's address, or one in the original's language."""
    layout = reader.layout
    key = layout.key_for(language)
    if isinstance(layout, HugoLayout) and key and (url := str(fields.get("url", ""))).startswith("/"):
        first, _, rest = url[1:].partition("/")
        below = f"/{rest}" if first in layout.languages else url
        return {"url": layout.top(key).removeprefix(layout.top(key, with_language=False)) + below}
    name = post.path.parent.name if post.path.name.startswith("index.") else post.path.stem
    slug = str(fields.get("slug") or re.sub(r"^\d{4}-\d\d-\d\d-", "", name))
    if isinstance(layout, JekyllLayout) and layout.builds_each_language:
        # The plugin pairs posts by their addresses, and puts each language below a folder itself.
        return {} if path.stem == post.path.stem or fields.get("permalink") else {"slug": slug}
    peers = reader.sampled_fields(language)
    if isinstance(layout, JekyllLayout) and sum(1 for it in peers if it.get("permalink")) * 2 > len(peers):
        fields = {"permalink": post.address.removeprefix(layout.base_path)} | fields
    spelt_out = next((it for it in OWN_ADDRESS_FIELDS if fields.get(it)), None)
    own = _moved_to(reader, str(fields[spelt_out]), post.language, language) if spelt_out else ""
    changed = {spelt_out: own} if spelt_out else {}
    if for_a_link(layout.address(path, layout.with_defaults(path, fields | changed)) or "") != post.address:
        return changed
    ending = f"-{(key or language).lower()}"
    return {spelt_out: re.sub(r"(/|\.html?|)$", rf"{ending}\1", own, count=1)} if spelt_out else {"slug": slug + ending}


def _moved_to(reader: Reader, address: str, source: str | None, language: str) -> str:
    """An address that is spelt out, below the folder that the posts in a language have their addresses in."""

    def folder_of(address: str, language: str | None) -> str:
        first = address.lstrip("/").partition("/")[0]
        return f"/{first}" if len(first) in (2, 5) and same_language(code_of(first), language) else ""

    peers = (it for it in reader.sample if same_language(it.language, language))
    folders = Counter(folder_of(it.address.removeprefix(reader.layout.base_path), language) for it in peers)
    old = folder_of(address, source)
    new = folders.most_common(1)[0][0] if folders else old and f"/{language.lower()}"
    return new + tidy(address).removeprefix(old) if old or new else address
