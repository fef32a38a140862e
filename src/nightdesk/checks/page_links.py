"""Whether the links between a site's pages, and within them, lead anywhere."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

from nightdesk.checks.browser import Browser
from nightdesk.checks.findings import Finding
from nightdesk.checks.visit import Site, own_path, served_file, visiting
from nightdesk.text import shorten

# The first link often leads to the view that is already on show.
MOST_LINKS_TRIED = 3


def dead_links(pages: dict[str, Any], site: Site, with_routes: set[str]) -> list[Finding]:
    findings = []
    for path, page in pages.items():
        for address, text in page["links"]:
            if (target := own_path(address)) is None:
                continue
            fragment = unquote(urlsplit(address).fragment)
            routed = fragment in ("", "top") or fragment.startswith(("/", "!"))
            routed = routed or served_file(site, target) in with_routes
            if (file := served_file(site, target)) is None:
                missing = target
            elif file in pages and not routed and fragment not in pages[file]["anchors"]:
                missing = f"#{fragment} in {file}"
            else:
                continue
            what = f'The link "{shorten(text, 40)}" leads to {missing}, which does not exist.'
            findings.append(Finding(check="dead-link", where=path, what=what, expected="A real target, or no link."))
    return findings


async def has_routes(browser: Browser, site: Site, pages: dict[str, Any], path: str, hosts: Sequence[str]) -> bool:
    """Whether a link to a #fragment that names no element chooses a view. Exploring finds this out for itself."""
    page = {path: pages[path]}
    if dead_links(page, site, set()) == dead_links(page, site, {path}):
        return False
    async with visiting(browser, site, path, [], hosts) as visit:
        await visit.load()
        async with visit.responsive():
            await visit.prepare_inspection(accessibility=False)
            at_first = await visit.inspect("document.body.innerText")
            for position in range(MOST_LINKS_TRIED):
                visit.begin_action()
                await visit.inspect(f"inspect.linksWithoutAnchors()[{position}]?.click()")
                await visit.settle()
                if await visit.inspect("document.body.innerText") != at_first:
                    return True
    return False
