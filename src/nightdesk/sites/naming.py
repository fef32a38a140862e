"""Where a new post goes and what its file is called, going by the posts that the site has."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from datetime import datetime
from os.path import commonpath
from pathlib import Path
from typing import TypeVar

from nightdesk.errors import InputError
from nightdesk.sites.astro import AstroLayout
from nightdesk.sites.files import is_inside
from nightdesk.sites.hugo import HugoLayout
from nightdesk.sites.jekyll import JekyllLayout
from nightdesk.sites.pairing import path_in, require_language, usual_mark
from nightdesk.sites.posts import SitePost
from nightdesk.sites.site import Site
from nightdesk.sites.tongues import mark_of, same_language

T = TypeVar("T", bound=Hashable)
RECENT = 20
DATE_PREFIXES = {r"\d{4}-\d\d?-\d\d?([-_])": "%Y-%m-%d", r"(?:19|20)\d{6}([-_])": "%Y%m%d"}
DATE_FOLDERS = {
    r"(?<=/)(?:19|20)\d\d/\d\d/\d\d(?=/)": "%Y/%m/%d",
    r"(?<=/)(?:19|20)\d\d/\d\d(?=/)": "%Y/%m",
    r"(?<=/)(?:19|20)\d\d-\d\d(?=/)": "%Y-%m",
    r"(?<=/)(?:19|20)\d\d[01]\d(?=/)": "%Y%m",
    r"(?<=/)(?:19|20)\d\d(?=/)": "%Y",
}


def most_common(values: Iterable[T]) -> T:
    """Of equals, the first."""
    return Counter(values).most_common(1)[0][0]


def peers_of(site: Site, language: str | None) -> list[SitePost]:
    """The posts that a new one should be like, the newest first: recent ones of its section and language."""
    posts = [it for it in site.reader.sample if it.is_live] or site.reader.sample
    if site.section:
        inside = (it for it in site.post_files()[::-1] if it.is_relative_to(site.section))
        posts = [it for it in posts if it.path.is_relative_to(site.section)] or list(
            filter(None, map(site.read_post, list(inside)[:RECENT]))
        )
    alike = [it for it in posts if same_language(it.language, language or site.default_language)] or posts
    alike = [it for it in alike if it.language == alike[0].language] if site.layout.languages else alike
    if alike and not site.section:
        alike = sorted(alike, key=lambda it: it.date, reverse=True)
        sections = [site.layout.section_of(it.path) for it in alike]
        main_sections = site.layout.main_sections()
        main = [it for it in sections if it in main_sections]
        if not main and site.layout.usual_folder().is_dir():  # It has a place for posts, and none there yet.
            return []
        chosen = most_common((main or sections)[: 2 * RECENT])
        alike = [post for post, section in zip(alike, sections, strict=True) if section == chosen]
    return sorted(alike, key=lambda it: (it.date, it.path), reverse=True)[:RECENT]


def new_path(site: Site, peers: list[SitePost], name: str, when: datetime, language: str | None) -> Path:
    layout = site.layout
    if language:
        require_language(layout, language)
    if isinstance(layout, HugoLayout) and layout.with_defaults(layout.usual_folder() / f"{when:%Y-%m-%d}-a.md", {}):
        # The name gives the date, and tomorrow's in the site's zone would keep the post out of today's build.
        when = min(when, when.astimezone(layout.zone), key=datetime.date)
    is_hugo_in_several = isinstance(layout, HugoLayout) and bool(layout.languages)
    files = [layout.root / layout.unmarked(it.path, it.language) if not is_hugo_in_several else it.path for it in peers]
    is_bundle = bool(files) and most_common(it.name.startswith("index.") for it in files)
    # A bundle's folder is named as another post's file is.
    named = [it.parent if it.name.startswith("index.") else it for it in files]
    folder = _folder(site, [it.parent for it in named], when) if files else site.section or layout.usual_folder()
    prefix = "%Y-%m-%d-" if isinstance(layout, JekyllLayout) else most_common([*map(_date_prefix, named), ""])
    stem = name if _date_prefix(Path(name)) and not isinstance(layout, JekyllLayout) else when.strftime(prefix) + name
    suffix = most_common([*(it.suffix for it in files if it.suffix != ".mdx"), ".md"])
    path = folder / stem / f"index{suffix}" if is_bundle else folder / f"{stem}{suffix}"
    path = _in_its_language(site, path, peers, language or site.default_language)
    if not is_inside(path, site.root):
        raise InputError(f"{path} is outside the site's folder")
    if isinstance(layout, AstroLayout) and (collection := layout.collection_of(path)) and collection.takes_only_mdx:
        raise InputError(f"the collection {collection.name} takes only .mdx files; add .md to its pattern")
    return path


def _date_prefix(path: Path) -> str:
    return next((form + it[1] for pattern, form in DATE_PREFIXES.items() if (it := re.match(pattern, path.name))), "")


def _folder(site: Site, folders: list[Path], when: datetime) -> Path:
    def as_of_then(folder: Path) -> Path:
        below = f"/{site.layout.relative(folder).as_posix()}/"
        pattern, form = next((it for it in DATE_FOLDERS.items() if re.search(it[0], below)), ("^$", ""))
        return site.root / re.sub(pattern, when.strftime(form), below, count=1).strip("/")

    dated = list(map(as_of_then, folders))
    usual = most_common(dated)
    # Folders by subject are each a few posts' own, and a new post goes above them.
    folder = usual if dated.count(usual) > len(dated) * 0.6 else Path(commonpath(dated))
    if not site.layout.section_of(folder / "post.md"):
        folder = usual
    return folder if not site.section or folder.is_relative_to(site.section) else site.section


def _in_its_language(site: Site, path: Path, peers: list[SitePost], language: str | None) -> Path:
    layout = site.layout
    if not language:
        return path
    if isinstance(layout, HugoLayout) and layout.languages:
        return path_in(site.reader, path, None, language)
    if mark_of(layout.relative(path), language):
        return path
    mark = usual_mark(site.reader, language)
    # In a site of one language, a name that ends with `-en` is only a name.
    if mark and (mark.separator in ("", ".") or len(site.languages) > 1):
        return layout.root / mark.put_in(layout.relative(path))
    is_first_in_it = not any(same_language(it.language, language) for it in peers)
    is_parted = layout.languages or any(mark_of(layout.relative(it.path), it.language) for it in peers)
    if is_first_in_it and is_parted and not same_language(language, site.default_language):
        return path_in(site.reader, path, None, language)
    return path
