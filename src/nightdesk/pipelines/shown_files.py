"""Which of a site's files a prompt shows. A role reaches the rest with its tools."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from nightdesk.briefs.brief import PAGE_SUFFIXES
from nightdesk.relevance import scores

SHOWN_CHARS, SHOWN_CHARS_WHEN_NEW, LARGEST_ALONE = 40_000, 70_000, 100_000
SMALL_SITE = 20_000  # Up to this size it is cheaper to show every file than to have one asked for.
MAX_LISTED, MAX_FOLDERS, MAX_RELEVANT = 80, 20, 20
LONGEST_WRITTEN_LINE = 5000  # A script or a style sheet with a longer one has been minified.


def is_small(texts: Mapping[str, str], is_new: bool = False) -> bool:
    """All of a new site is to be judged, and of a user's own only what changes."""
    return sum(map(len, texts.values())) <= (LARGEST_ALONE if is_new else SMALL_SITE)


def relevant_pages(texts: Mapping[str, str], request: str) -> list[str]:
    """Those that have most to do with the request, best first. On a large site this is slow, so it is done once."""
    pages = [path for path in texts if path.endswith(PAGE_SUFFIXES)]
    relevance = dict(zip(pages, scores(request, [f"{path} {texts[path]}" for path in pages]), strict=True))
    best = max(relevance.values(), default=0)
    return sorted((path for path in pages if relevance[path] > best / 2), key=lambda path: -relevance[path])[
        :MAX_RELEVANT
    ]


def shown_files(texts: Mapping[str, str], request: str, likely: Sequence[str], is_new: bool = False) -> dict[str, str]:
    """The files that the request names come first and then the `likely` ones, each whole or not at all."""
    if is_small(texts, is_new):
        return dict(texts)
    named = [path for path in texts if _is_named(path, request) and not _is_minified(path, texts[path])]
    shown: dict[str, str] = {}
    for path in dict.fromkeys([*named, *likely]):
        room = (
            (SHOWN_CHARS_WHEN_NEW if is_new else SHOWN_CHARS) - sum(map(len, shown.values()))
            if shown
            else LARGEST_ALONE
        )
        if path in texts and len(texts[path]) <= room:
            shown[path] = texts[path]
    return shown


def other_files(paths: Collection[str], shown: Collection[str]) -> list[str]:
    """Every page, and what is near the top. Deeper folders hold libraries, and are only named."""
    others = sorted(set(paths) - set(shown), key=lambda path: (not path.endswith(".html"), path.count("/"), path))
    listed = [path for path in others if path.endswith(".html") or path.count("/") <= 1][:MAX_LISTED]
    folders = Counter(path.partition("/")[0] if "/" in path else "." for path in set(others) - set(listed))
    return listed + [f"{count:,} more in {folder}/" for folder, count in sorted(folders.items())[:MAX_FOLDERS]]


def _is_named(path: str, request: str) -> bool:
    return path in request and bool(re.search(rf"(?<![A-Za-z0-9_/-]){re.escape(path)}", request))


def _is_minified(path: str, text: str) -> bool:
    return path.endswith((".js", ".css")) and max(map(len, text.split("\n"))) > LONGEST_WRITTEN_LINE
