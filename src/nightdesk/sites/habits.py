"""The front matter that a site's posts have, and so that a new one should have."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from nightdesk.errors import InputError
from nightdesk.sites.astro import AstroLayout
from nightdesk.sites.dates import DateStyle, moment_in
from nightdesk.sites.files import listed
from nightdesk.sites.front_matter import Page, Verbatim
from nightdesk.sites.jekyll import JekyllLayout
from nightdesk.sites.layout import DATE_FIELDS, LANGUAGE_FIELDS
from nightdesk.sites.naming import most_common
from nightdesk.sites.pairing import language_fields
from nightdesk.sites.posts import SitePost
from nightdesk.sites.site import Site
from nightdesk.sites.tags import fitting
from nightdesk.sites.tongues import same_language
from nightdesk.sites.zenn import ZennLayout
from nightdesk.text import shorten

# The names that sites have for what every post says, the likeliest first.
NAMES = {
    "title": ("title",),
    "date": DATE_FIELDS,
    "description": ("description", "summary", "excerpt", "abstract"),
    "tags": ("tags", "topics", "tag", "keywords"),
}
CHANGED_AT = ("lastmod", "updated", "updateddate", "updatedat", "modified", "moddatetime", "last_modified_at")
CATEGORIES = ("category", "categories")
# One post is enough to learn these from. Any other value has to be the same in several.
SITE_WIDE = ("layout", "author", "authors", "template", "comments", "publication_name")
ENOUGH_FOR_A_CONSTANT = 3
PICTURE_FIELD = re.compile(r"image|img|cover|thumb|banner|hero|photo|eyecatch|teaser|ogp")
ONE_POSTS_OWN = re.compile(
    rf"{PICTURE_FIELD.pattern}|alias|redirect|series|canonical|slug|url|link|date|_at$|(?:^|[_-]|gu|uu|post)id$"
    r"|title|descr|summary|excerpt|keyword|weight|order|featured|pin|sticky|^top$|hidden|unlisted|private|menu|expir"
)


@dataclass(frozen=True)
class NewPost:
    path: Path
    name: str  # as an address would have it
    date: datetime
    is_scheduled: bool
    language: str | None
    headings: list[str]  # its title first
    picture: str | None  # the address of the first that it shows


def name_for(role: str, names: dict[str, Any]) -> str | None:
    """Which of these fields holds the title, the date, the description or the tags."""
    spelt = {name.lower(): name for name, value in names.items() if not isinstance(value, bool)}
    return next((spelt[name] for name in NAMES[role] if name in spelt), None)


def written_date(site: Site, style: DateStyle, when: datetime, is_scheduled: bool) -> Verbatim:
    """In the site's style, unless the post would show too late or too soon for want of a time or a zone."""
    written = style.write(when)
    read = moment_in(written.strip("\"'"), site.layout.zone)
    is_off = not read or read > when or (is_scheduled and read < when)
    if is_off and site.layout.hides_future_posts:
        written = DateStyle(quote=style.quote).write(when)
    return Verbatim(written)


class Habits:
    def __init__(self, site: Site, peers: list[SitePost], post: NewPost) -> None:
        self._site, self._post = site, post
        read = [(peer, site.reader.page_of(peer)) for peer in peers]
        self._peers = [peer for peer, page in read if page.written]
        self._pages = [page for _, page in read if page.written]
        collection = site.layout.collection_of(post.path) if isinstance(site.layout, AstroLayout) else None
        self._schema = collection.schema if collection else {}
        self._required = collection.required if collection else []
        counts = Counter(name for page in self._pages for name in page.written)
        self._usual = [name for name, count in counts.items() if count * 2 >= len(self._pages)]
        self._seen = {name: value for page in reversed(self._pages) for name, value in page.written.items()}

    @property
    def format(self) -> str:
        return most_common([*(it.format for it in self._pages if it.format in (".yaml", ".toml")), ".yaml"]) or ".yaml"

    def fields(self, standard: dict[str, Any]) -> dict[str, Any]:
        """`standard` is what the post would have on an empty site."""
        found = self._renamed(standard)
        for name in dict.fromkeys([*self._usual, *self._required]):
            if name not in found or name.lower() in (*SITE_WIDE, "type", "emoji"):
                value = self._value_of(name)
                found |= {} if value is None else {name: value}
        if self._post.language:
            spelt = {name.lower(): name for name in (*self._schema, *self._seen)}
            wanted = {it.lower(): self._post.language for it in (*self._usual, *self._required)}
            for name, value in language_fields(self._site.reader, self._post.path, wanted, self._post.language).items():
                if name in spelt or (len(self._site.languages) > 1 and self._site.layout.languages):
                    found[spelt.get(name, name)] = value
        found |= {name: self._required_value(name) for name in self._required if name not in found}
        order = [*self._usual, *found]
        return _within_limits(self._schema, dict(sorted(found.items(), key=lambda it: order.index(it[0]))))

    def _renamed(self, standard: dict[str, Any]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        usual = {name: self._seen[name] for name in self._usual}
        schema = {name: "boolean" in code or None for name, code in self._schema.items()}
        for name, value in standard.items():
            role = next((role for role in NAMES if name_for(role, {name: value})), None)
            own = role and (name_for(role, usual) or name_for(role, self._seen) or name_for(role, schema))
            is_unused = not own and bool(self._pages or self._schema)
            if role == "date":
                found |= self._dated(own or name, is_unused)
            elif role == "tags":
                found |= {} if is_unused and (self._schema or not value) else {own or name: self._tags(own, value)}
            elif role == "title" or (role and not is_unused):
                found[own or name] = value
            elif not role and (not self._pages or name in self._seen or name not in ("draft", "layout")):
                found[name] = value
        return found

    def _dated(self, name: str, is_unused: bool) -> dict[str, Verbatim]:
        post, layout = self._post, self._site.layout
        styles = [DateStyle.of(it.as_written(name)) for it in self._pages if name in it.written]
        is_text = re.match(r"z\s*\.string", self._schema.get(name, ""))
        style = most_common([*styles, DateStyle(quote='"' if is_text else "")])
        if is_unused and isinstance(layout, JekyllLayout):  # The file's name gives the day, if that is enough.
            written = written_date(self._site, day := DateStyle("%Y-%m-%d"), post.date, post.is_scheduled)
            return {} if written == day.write(post.date) else {name: written}
        is_in_name = "date" in layout.with_defaults(post.path, {}) and not post.is_scheduled
        if is_unused and (self._schema or is_in_name):
            return {}
        return {name: written_date(self._site, style, post.date, post.is_scheduled)}

    def _tags(self, name: str | None, tags: list[str]) -> list[str]:
        code = self._schema.get(name or "", "")
        if "enum(" in code or "reference(" in code:  # Astro stops at a value that is not on the list.
            known = {tag for it in self._site.reader.sample for tag in it.tags}
            return [tag for tag in tags if tag in known or re.search(f"[\"']{re.escape(tag)}[\"']", code)]
        return tags

    def _value_of(self, name: str) -> Any:
        """None for a field that is left out."""
        key, post = name.lower(), self._post
        values = [page.written[name] for page in self._pages if name in page.written]
        if key in ("draft", "published") and all(isinstance(it, bool) for it in values):
            return key == "published"
        if key == "slug" or key in self._site.layout.pair_fields:
            return post.name
        if key in ("url", "permalink"):
            return self._own_address(name)
        if key in (*CHANGED_AT, *DATE_FIELDS) and any(map(moment_in, values)):
            return self._dated(name, is_unused=False)[name]
        if ONE_POSTS_OWN.search(key) or key in LANGUAGE_FIELDS or not values:
            return None
        usual = most_common(json.dumps(it, default=str) for it in values)
        alike = [it for it in values if json.dumps(it, default=str) == usual]
        is_site_wide = key in SITE_WIDE or (key == "type" and isinstance(self._site.layout, ZennLayout))
        if is_site_wide and len(alike) * 2 > len(values):
            return _plain_value(alike[0])
        in_its_language = not post.language or any(same_language(it.language, post.language) for it in self._peers)
        is_constant = len(alike) >= max(ENOUGH_FOR_A_CONSTANT, len(self._pages) * 0.9)
        if is_constant and (in_its_language or usual.isascii()) and self._is_of_long_standing(name, alike[0]):
            return _plain_value(alike[0])
        if key in CATEGORIES and (found := fitting((it for value in values for it in listed(value)), post.headings)):
            return found[:1] if isinstance(values[0], list) else found[0]
        return None

    def _is_of_long_standing(self, name: str, value: Any) -> bool:
        """Whether most of the section's posts have it, and not only a recent run of one kind."""
        section_of, like = self._site.layout.section_of, self._peers[0]
        posts = (it for it in self._site.reader.sample if it.language == like.language)
        pages = [self._site.reader.page_of(it) for it in posts if section_of(it.path) == section_of(like.path)]
        return sum(1 for page in pages if page.written.get(name) == value) * 2 >= len(pages)

    def _own_address(self, name: str) -> str | None:
        """Where each post spells its address out, in a form that its name and date explain."""
        forms = [
            _form_of(str(page.written.get(name)), peer) for peer, page in zip(self._peers, self._pages, strict=True)
        ]
        form = most_common(forms) if forms else None
        return form and self._post.date.strftime(form).replace("\n", self._post.name)

    def _required_value(self, name: str) -> Any:
        code = self._schema[name]
        kind = re.match(r"(?:z\s*\.(?:coerce\s*\.)?)?(\w*)", code)
        values = [json.dumps(it.written[name], default=str) for it in self._pages if name in it.written]
        if PICTURE_FIELD.search(name.lower()) and "alt" not in name.lower() and not code.startswith("z.array"):
            if self._post.picture and "object(" not in code:
                return self._post.picture
        elif kind and kind[1] == "date":
            return self._dated(name, is_unused=False)[name]
        elif kind and kind[1] in ("array", "boolean") and not re.search(r"\.(?:min|nonempty)\(", code):
            return [] if kind[1] == "array" else False
        elif values and not ONE_POSTS_OWN.search(name.lower()):
            return json.loads(most_common(values))
        elif choice := re.search(r"""enum\(\s*\[\s*["']([^"']+)""", code):
            return choice[1]
        elif re.fullmatch(r"z\s*\.string\(\)", code):
            return ""
        raise InputError(
            f"the site's schema requires `{name}`, and the article has nothing to give it; add a picture if it is "
            "one, or make it optional in the collection's schema"
        )


def _plain_value(value: Any) -> Any:
    """None for what front matter can't hold in one line, or that says nothing."""
    values = value if isinstance(value, list) else [value]
    return value if values and all(isinstance(it, str | int | float) and it != "" for it in values) else None


def _form_of(address: str, peer: SitePost) -> str | None:
    """With `strftime`'s marks for its date, and a line break for its name."""
    found = re.fullmatch(r"(.*/)[^/]+?(/|\.html|)", address.replace("%", "%%"))
    when = moment_in(peer.date)
    if not found:
        return None
    above = found[1]
    for form in ("/%Y/%m/%d/", "/%Y/%m/", "/%Y/"):
        above = above.replace(when.strftime(form), form) if when else above
    return None if re.search(r"\d", above) else f"{above}\n{found[2]}"


def revised(site: Site, page: Page, standard: dict[str, Any], post: NewPost) -> dict[str, Any]:
    """The fields of an existing front matter that hold what `standard` says, with their new values."""
    changes: dict[str, Any] = {}
    for role in NAMES:
        ours, own = name_for(role, standard), name_for(role, page.written)
        if ours and role == "date":
            style = DateStyle.of(page.as_written(own)) if own else DateStyle()
            given = site.layout.date(post.path, site.layout.with_defaults(post.path, {}))
            is_in_name = given and timedelta() <= post.date - given < timedelta(days=1) and not post.is_scheduled
            if own or not (is_in_name or isinstance(site.layout, AstroLayout)):
                changes[own or ours] = written_date(site, style, post.date, post.is_scheduled)
        elif ours and (own or role == "title" or (role == "tags" and standard[ours])):
            changes[own or ours] = standard[ours]
    for name, value in page.written.items():  # Such as `publishDate` beside `date`.
        if name.lower() in DATE_FIELDS and value == page.written.get(name_for("date", page.written) or ""):
            changes[name] = written_date(site, DateStyle.of(page.as_written(name)), post.date, post.is_scheduled)
    collection = site.layout.collection_of(post.path) if isinstance(site.layout, AstroLayout) else None
    return _within_limits(collection.schema if collection else {}, changes)


def _within_limits(schema: dict[str, str], fields: dict[str, Any]) -> dict[str, Any]:
    """Astro builds nothing if one value is longer than its schema allows."""
    fitted = dict(fields)
    for name, value in fields.items():
        limit = re.search(r"\.max\((\d+)", schema.get(name, ""))
        if limit and isinstance(value, str) and len(value) > int(limit[1]):
            if name.lower() not in NAMES["description"]:
                raise InputError(f"the site's schema allows `{name}` {limit[1]} characters; shorten it")
            fitted[name] = shorten(value, int(limit[1]))
    return fitted
