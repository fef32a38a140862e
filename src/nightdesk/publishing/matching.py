"""Making a post like those that its site has: its place, front matter, tags, links and pictures."""

from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from nightdesk.publishing.generators import Generator
from nightdesk.publishing.pictures import DOWNLOADS
from nightdesk.publishing.post import Post
from nightdesk.sites.files import listed, text_of
from nightdesk.sites.front_matter import front_matter_of, page_in, with_fields
from nightdesk.sites.habits import Habits, NewPost, name_for, revised
from nightdesk.sites.links import Links
from nightdesk.sites.naming import new_path, peers_of
from nightdesk.sites.places import FilePlace, place_for
from nightdesk.sites.posts import SitePost
from nightdesk.sites.site import Site
from nightdesk.sites.tags import as_the_site_spells, fitting
from nightdesk.sites.tongues import language_of_text, same_language

ENOUGH_TO_BE_SURE = 300  # characters, for a text to be taken for one in a language that the site lacks
SCHEDULE_FIELD = "published_at"


class Matcher:
    def __init__(self, site: Site, generator: Generator) -> None:
        self._site, self._generator = site, generator
        self._posts: dict[Path, SitePost] | None = None
        self._peers_in = cache(partial(peers_of, site))

    def settled(self, post: Post, where: Path | None, original: Path | None) -> Post:
        """With its path, and the front matter that it keeps to, if it is on the site or translates a post that is."""
        post = replace(post, language=post.language or self._language_of(post))
        kept = _front_matter_at(where) if where else ""
        if original and post.language and not kept:
            pairing = self._site.translation_of(original, post.language)
            kept, where = (
                with_fields(_front_matter_at(original), pairing.fields, pairing.dropped),
                where or pairing.path,
            )
        if not where:
            peers = self._peers_in(post.language)
            where = self._generator.allowed_path(new_path(self._site, peers, post.slug, post.date, post.language))
        post = replace(post, path=where, front_matter=kept, tags=self._tags(post, kept, original))
        return post.with_links(lambda address: self._working(address, post.language if original else None))

    def _language_of(self, post: Post) -> str | None:
        text = "\n".join([post.title, *(it.content for it in post.tokens if it.type == "inline")])
        found = language_of_text(text)
        is_the_sites = any(same_language(found, it) for it in self._site.languages)
        return found if is_the_sites or found == "ja" or len(text) >= ENOUGH_TO_BE_SURE else None

    def _tags(self, post: Post, kept: str, original: Path | None) -> list[str]:
        if original or (kept and not post.tags):
            fields = page_in(_front_matter_at(original) if original else kept).fields
            return self._site.layout.tags(fields) or listed(fields.get(name_for("tags", fields) or ""))
        posts = list(self._all_posts().values())
        alike = [it for it in posts if same_language(it.language, post.language)] or posts
        known = [tag for it in alike if it.is_live for tag in it.tags]
        return as_the_site_spells(post.tags, known) if post.tags else fitting(known, [post.title, *post.headings])

    def _working(self, address: str, translated_to: str | None) -> str:
        """A link as it has to be on the built site: below its base path, and in a translation's own language."""
        base = self._site.layout.base_path
        lacks_base = bool(base) and address.startswith("/") and not address.startswith(("//", f"{base}/"))
        if lacks_base and self._links.leads_to_a_page_or_file(base + address):
            address = base + address
        return self._links.address_in(address, translated_to) if translated_to else address

    def _all_posts(self) -> dict[Path, SitePost]:
        if self._posts is None:
            self._posts = {it.path: it for it in map(self._site.reader.read, self._site.post_files()) if it}
        return self._posts

    @cached_property
    def _links(self) -> Links:
        return self._site.links(list(self._all_posts().values()))

    def note_written(self, path: Path) -> None:
        """The next post of this run may link to it."""
        if self._posts is not None and (post := self._site.reader.read(path)):
            self._posts[path] = post
        vars(self).pop("_links", None)

    def places(self, post: Post) -> dict[str, FilePlace]:
        """Those of a settled post's pictures and files, by their names."""
        assert post.path
        linked = {it.name for it in post.linked_pictures()}
        places = {}
        for picture in post.distinct_pictures():
            self._generator.check(picture)
            places[picture.name] = place_for(self._site.reader, post.path, picture.name, picture.name not in linked)
        return places

    def content(self, post: Post) -> str:
        assert post.path
        places, standard = self.places(post), self._generator.front_matter(post)
        shown = (places[it.name].address for it in post.distinct_pictures() if it.suffix not in DOWNLOADS)
        headings = [post.title, *post.headings]
        new = NewPost(post.path, post.slug, post.date, post.scheduled, post.language, headings, next(shown, None))
        head = self._revised(post.front_matter, standard, new) if post.front_matter else self._learnt(standard, new)
        return head + "\n" + self._generator.dialect(post.tokens_for(lambda it: places[it.name].address)).write()

    def _learnt(self, standard: dict[str, Any], new: NewPost) -> str:
        habits = Habits(self._site, self._peers_in(new.language), new)
        return front_matter_of(habits.fields(standard), habits.format)

    def _revised(self, head: str, standard: dict[str, Any], new: NewPost) -> str:
        changes = revised(self._site, page_in(head), standard, new)
        if SCHEDULE_FIELD in standard:
            changes[SCHEDULE_FIELD] = standard[SCHEDULE_FIELD]
        return with_fields(head, changes)


def _front_matter_at(path: Path) -> str:
    """With its fences. Empty if there is none that can be read."""
    page = page_in(text := text_of(path))
    return text.removesuffix(page.body) if page.written else ""
