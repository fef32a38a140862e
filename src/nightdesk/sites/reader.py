"""Reading a site's posts: one at a time, or a sample from which to learn its habits."""

from collections import Counter, defaultdict
from functools import cached_property
from pathlib import Path

from nightdesk.sites.files import is_inside, text_of
from nightdesk.sites.front_matter import Page, page_in
from nightdesk.sites.layout import Fields, Layout, for_a_link, is_file
from nightdesk.sites.posts import SitePost
from nightdesk.sites.tongues import UNMISTAKABLE, language_of_text, mark_of, marks_in, same_language
from nightdesk.text import MAX_FILE_BYTES

SAMPLED = 200


class Reader:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._pages: dict[Path, Page] = {}

    def read(self, path: Path) -> SitePost | None:
        """None for a file that is not the site's, or that is not made into a page."""
        if not (is_file(path) and is_inside(path, self.layout.root)) or path.stat().st_size > MAX_FILE_BYTES:
            return None
        return self.post_of(path, text_of(path))

    def post_of(self, path: Path, text: str) -> SitePost | None:
        layout, page = self.layout, page_in(text)
        fields = layout.with_defaults(path, page.fields)
        if (address := layout.address(path, fields)) is None:
            return None
        title = str(fields.get("title") or path.stem)
        language = layout.language(path, fields) or language_of_text(f"{title}\n{page.body}")
        return SitePost(
            path=path,
            address=for_a_link(address),
            title=title,
            language=language,
            tags=layout.tags(fields),
            text=page.body,
            is_live=layout.is_live(path, fields),
            date=when.date().isoformat() if (when := layout.date(path, fields)) else "",
            aliases=layout.aliases(path, fields),
            listed_at=layout.listed_at(path, fields),
            pair_keys=layout.pair_keys(path, fields, language),
        )

    @cached_property
    def _stands_for(self) -> dict[Path, int]:
        """The sampled files, each with the number of posts that it was chosen from."""
        by_mark = defaultdict(list)
        for path in self.layout.post_files():
            marks = (it.written for it in marks_in(self.layout.relative(path)))
            languages = (it for it in marks if it in self.layout.languages or UNMISTAKABLE.fullmatch(it))
            by_mark[next(languages, "")].append(path)
        steps = {mark: len(paths) // SAMPLED + 1 for mark, paths in by_mark.items()}
        return {path: step for mark, step in steps.items() for path in by_mark[mark][::-step]}

    @property
    def sampled_files(self) -> list[Path]:
        """All the posts of a small site. Of a large one, an even spread of each language's."""
        return list(self._stands_for)

    @cached_property
    def sample(self) -> list[SitePost]:
        return [post for post in map(self.read, self.sampled_files) if post and post.text.strip()]

    def page_of(self, post: SitePost) -> Page:
        """It is parsed once, because each new post learns from the same few."""
        if post.path not in self._pages:
            self._pages[post.path] = page_in(text_of(post.path))
        return self._pages[post.path]

    def sampled_fields(self, language: str) -> list[Fields]:
        return [self.page_of(it).fields for it in self.sample if same_language(it.language, language)]

    @cached_property
    def languages(self) -> list[str]:
        """The default first: as the settings have them, or else as the posts do."""
        if self.layout.languages:
            return list(self.layout.languages.values())
        counts: Counter[str] = Counter()
        unmarked: Counter[str] = Counter()
        for post in self.sample:
            if post.language:
                counts[post.language] += self._stands_for[post.path]
                if not mark_of(self.layout.relative(post.path), post.language):
                    unmarked[post.language] += self._stands_for[post.path]
        stated, total = self.layout.stated_language(), counts.total()
        # A stray post in a folder of its own does not make its language the default.
        found = sorted(
            counts, key=lambda it: (-unmarked[it] if unmarked[it] > total / 10 else 0, it != stated, -counts[it])
        )
        return found or ([stated] if stated else [])

    @property
    def default_language(self) -> str | None:
        return next(iter(self.languages), None)
