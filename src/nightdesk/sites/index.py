"""An index of a site's posts, which finds those that bear on a brief without reading the rest."""

import json
import os
import sqlite3
from collections.abc import Callable, Collection, Iterable
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from filelock import FileLock

from nightdesk.errors import InputError
from nightdesk.private_files import without_keys
from nightdesk.relevance import rarity
from nightdesk.sites import index_file
from nightdesk.sites.likeness import (
    RELATED,
    PostTerms,
    Weights,
    coverage,
    may_cover,
    named_in,
    names_in,
    relatedness,
    subject_of,
)
from nightdesk.sites.posts import SitePost
from nightdesk.sites.site import Site
from nightdesk.sites.tongues import same_language
from nightdesk.text import digest

T = TypeVar("T")
CANDIDATES = 60  # that SQLite's ranking puts forward to be weighed
MOST_TERMS_READ, MOST_TERMS_SOUGHT = 300, 40  # of a query, however long its notes are
# So that on a site of three posts, a word that all of them have still says something.
IMAGINED_POSTS = 20
IN_LANGUAGES = "coalesce(language, '') in (select value from json_each(?))"


class Candidate(NamedTuple):
    post: SitePost
    terms: PostTerms


class SiteIndex:
    """It catches up with the site's files when it is first asked, and again on `refresh`.

    Threads and processes may share one: they take turns. Posts come with their keys masked.
    """

    def __init__(self, site: Site, cache_folder: Path) -> None:
        self._site, self._is_fresh = site, False
        self._posts: list[SitePost] | None = None
        self._file = _outside(site, cache_folder) / f"site-{digest(site.generator, site.root)}.sqlite"

    def exists(self) -> bool:
        return self._file.exists()

    def refresh(self) -> None:
        self._is_fresh = False
        self._ask(lambda database: None)
        self._posts = None

    def posts(self) -> list[SitePost]:
        """All of them, drafts too, in the order of their paths and without their text."""
        if (posts := self._posts) is None:
            posts = self._ask(lambda database: index_file.posts_of(database.execute("select post from posts")))
            self._posts = posts = sorted(posts, key=lambda post: str(post.path))
        return list(posts)

    def named(self, text: str, language: str | None, without: Collection[Path] = ()) -> list[SitePost]:
        """The live posts that the text names by title, slug, file or address, in its order and without their text.

        Of translations that share a name, only that in `language` is given.
        """
        left_out = _real(without)
        found = named_in(text, (post for post in self.posts() if post.is_live))
        named = [next((it for it in alike if same_language(it.language, language)), alike[0]) for alike in found]
        return [post for post in named if post.path not in left_out]

    def related(self, query: str, language: str | None, count: int, without: Collection[Path] = ()) -> list[SitePost]:
        """Live posts, best first: those that the query names, and then those on its subject.

        The query's first line is taken to be the topic, and counts for most.
        """

        def ask(database: sqlite3.Connection) -> list[SitePost]:
            topic, whole = _weights(database, query.strip().partition("\n")[0]), _weights(database, query)
            candidates = _candidates(database, topic, language, without)
            candidates += _candidates(database, whole, language, without) if whole != topic else []
            scored = [(relatedness(it.terms, topic, whole), it.post) for it in candidates]
            return [post for score, post in sorted(scored, key=lambda it: (-it[0], it[1].path)) if score]

        return self._with_text([*self.named(query, language, without), *self._ask(ask)], count)

    def search(self, words: str, language: str | None, count: int, without: Collection[Path] = ()) -> list[SitePost]:
        """The live posts that have any of the words, best first, for somebody who will judge them."""

        def ask(database: sqlite3.Connection) -> list[SitePost]:
            asked = _weights(database, words)
            scored = [
                (it.terms.bears_out(asked, RELATED), it.post) for it in _candidates(database, asked, language, without)
            ]
            return [post for _, post in sorted(scored, key=lambda it: (-it[0], it[1].path))]

        return self._with_text(self._ask(ask), count)

    def covering(self, topic: str, language: str | None, without: Collection[Path] = ()) -> SitePost | None:
        """A live post that is already about this very topic."""

        def ask(database: sqlite3.Connection) -> list[SitePost]:
            asked, names = _weights(database, topic), names_in(topic)
            candidates = [it for it in _candidates(database, asked, language, without) if _may_be_in(it, language)]
            candidates = [it for it in candidates if may_cover(it.terms, asked, names)]
            scored = [(coverage(it.terms, _weights(database, it.post.title), asked), it.post) for it in candidates]
            return [post for score, post in sorted(scored, key=lambda it: (-it[0], it[1].path)) if score]

        return next(iter(self._with_text(self._ask(ask), 1)), None)

    def latest(self, language: str | None, count: int, without: Collection[Path] = ()) -> list[SitePost]:
        """The newest live posts, for a sample of the site's voice. One of a line or two comes last."""

        def ask(database: sqlite3.Connection) -> list[SitePost]:
            languages = _languages(database, language)
            newest = (
                f"select post from posts where is_live and {IN_LANGUAGES} order by is_substantial desc, day desc, post"
            )
            return index_file.posts_of(database.execute(f"{newest} limit ?", [languages, 2 * count + len(without)]))

        left_out = _real(without)
        return self._with_text((post for post in self._ask(ask) if post.path not in left_out), count)

    def _with_text(self, posts: Iterable[SitePost], count: int) -> list[SitePost]:
        read = map(self._site.read_post, dict.fromkeys(post.path for post in posts))
        live = islice((post for post in read if post and post.is_live), count)
        return [replace(post, title=without_keys(post.title), text=without_keys(post.text)) for post in live]

    def _ask(self, question: Callable[[sqlite3.Connection], T]) -> T:
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self._file.with_suffix(".lock")):
                try:
                    return self._answer(question, anew=False)
                except (index_file.Outdated, sqlite3.DatabaseError, ValueError, TypeError, KeyError):
                    # SQLite does not notice all damage, so some shows only when a row is decoded.
                    self._file.unlink(missing_ok=True)
                    return self._answer(question, anew=True)
        except (OSError, sqlite3.OperationalError) as error:
            raise InputError(f"the index of {self._site.root} cannot be kept in {self._file.parent}: {error}") from None

    def _answer(self, question: Callable[[sqlite3.Connection], T], anew: bool) -> T:
        version = index_file.version_for(self._site)
        with closing(sqlite3.connect(self._file)) as database:
            if anew:
                self._is_fresh = False
                index_file.create(database, version)
            index_file.check(database, version)
            if not self._is_fresh:
                index_file.refresh(database, self._site)
                self._is_fresh = True
            return question(database)


def _outside(site: Site, cache_folder: Path) -> Path:
    """A project is often kept in its blog's repository, where an index would be committed or published."""
    users_cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "nightdesk")
    for folder in (cache_folder, users_cache):
        if not (real := folder.expanduser().resolve()).is_relative_to(site.root):
            return real
    raise InputError(f"there is nowhere outside {site.root} for its index: set XDG_CACHE_HOME to another folder")


def _real(paths: Collection[Path]) -> set[Path]:
    return {path.parent.resolve() / path.name for path in paths}


def _weights(database: sqlite3.Connection, text: str) -> dict[str, float]:
    (posts,) = database.execute("select count(*) from terms_docsize").fetchone()
    weights = {}
    for term, share in islice(subject_of(text).items(), MOST_TERMS_READ):
        (holders,) = database.execute("select doc from vocabulary where term = ?", [term]).fetchone() or (0,)
        weights[term] = share * rarity(max(holders, 1), posts + IMAGINED_POSTS)
    return weights


def _languages(database: sqlite3.Connection, language: str | None) -> str:
    """For `IN_LANGUAGES`: the site's names for the language, or all of its languages if it has no post in that one."""
    present = [it for (it,) in database.execute("select distinct coalesce(language, '') from posts where is_live")]
    alike = [it for it in present if same_language(it, language)]
    return json.dumps([*alike, ""] if alike else present)


def _may_be_in(candidate: Candidate, language: str | None) -> bool:
    """A post in one language does not cover its topic for the readers of another."""
    return not language or not candidate.post.language or same_language(candidate.post.language, language)


def _candidates(
    database: sqlite3.Connection, asked: Weights, language: str | None, without: Collection[Path]
) -> list[Candidate]:
    # A term has no quotation mark, so in quotes it is never FTS5's syntax.
    sought = " OR ".join(f'"{term}"' for term in sorted(asked, key=lambda it: -asked[it])[:MOST_TERMS_SOUGHT])
    best = f"""select posts.id from terms join posts on posts.id = terms.rowid where terms match ? and {IN_LANGUAGES}
        order by bm25(terms, 8, 4, 1), post limit ?"""
    rows = database.execute(
        f"select post, title, labels, text from posts join terms on terms.rowid = posts.id where posts.id in ({best})",
        [sought or '""', _languages(database, language), CANDIDATES + len(without)],
    ).fetchall()
    posts, left_out = index_file.posts_of((row[0],) for row in rows), _real(without)
    return [Candidate(it, PostTerms(*row[1:])) for it, row in zip(posts, rows, strict=True) if it.path not in left_out]
