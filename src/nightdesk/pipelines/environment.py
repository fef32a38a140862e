"""An environment: where one step's tools act. It has the draft's files, the sources, a browser and web search."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from nightdesk.agent.files import Folder, part_of
from nightdesk.agent.messages import ToolResult
from nightdesk.agent.tools import Tool, read_only
from nightdesk.checks.assets import LinkProblem
from nightdesk.checks.browser import Browser
from nightdesk.checks.findings import Report
from nightdesk.errors import ToolError
from nightdesk.guards.levels import Level
from nightdesk.pipelines.browsing import Browsing
from nightdesk.pipelines.dossier import Dossier
from nightdesk.pipelines.excerpts import shown_sources, source_files
from nightdesk.pipelines.library import Library
from nightdesk.pipelines.pipeline import BROWSER_TOOLS, Pipeline, ToolUser
from nightdesk.pipelines.shown_files import is_small
from nightdesk.research.reading import is_url
from nightdesk.research.search import Search, SearchFailed, refuse_bad_query
from nightdesk.snapshot import Snapshot
from nightdesk.storage.materials import RelatedPost

# Given a seller, a service, its price and the request for it, makes the request within the brief's budget.
Buy = Callable[[str, str, Decimal, Callable[[], Awaitable[str]]], Awaitable[str]]
Look = Callable[[Snapshot], Awaitable[Report]]  # the quick ones of the machine checks, with their screenshots


@dataclass(frozen=True)
class SiteAccess:
    """What an article may ask of the site that it is for."""

    link_problem: LinkProblem
    find_posts: Callable[[str], list[RelatedPost]]


class Equipment:
    """What a brief's tools and checks can reach besides its files."""

    def __init__(
        self,
        library: Library,
        browser: Browser,
        search: Search | None,
        hosts: Sequence[str] = (),
        site: SiteAccess | None = None,
    ) -> None:
        self.library, self.browser, self.search = library, browser, search
        self.hosts, self.site = hosts, site


class Environment:
    def __init__(
        self, pipeline: Pipeline, files: Snapshot, equipment: Equipment, buy: Buy, look: Look | None = None
    ) -> None:
        self._look = look
        self._pipeline, self._before, self._buy = pipeline, files, buy
        self._library, self._search = equipment.library, equipment.search
        texts = files.texts(pipeline.editable)
        self._folder = Folder(texts, self._source_texts, pipeline.writable, fixed=files.keys() - texts.keys())
        self._site = equipment.site
        self._browsing = Browsing(equipment.browser, self.snapshot, pipeline.entry, equipment.hosts)

    def texts(self) -> dict[str, str]:
        """The files that a model can read and write, as they now stand."""
        return dict(self._folder.files)

    def snapshot(self) -> Snapshot:
        return self._before.updated(self._folder.files)

    def tools(self, role: ToolUser, dossier: Dossier, level: Level) -> list[Tool]:
        """Those that the pipeline lists and that could be of use, since every definition is paid for on every call."""
        on_the_web = self._search is not None or any(map(is_url, dossier.brief.sources))
        all_shown = all(source["whole"] for source in shown_sources(dossier, level.short))
        is_new = dossier.outset.work == "make"
        is_shown_all = is_small(self.texts(), is_new and role != "evaluator") and not dossier.placement
        has_unshown_files = self._pipeline.is_page and not is_shown_all
        useful = {
            "read_file": on_the_web or not all_shown or has_unshown_files,
            "fetch_url": on_the_web,
            "web_search": self._search,
        }
        if dossier.outset.work == "translate":
            useful = {"read_file": has_unshown_files, "fetch_url": False, "web_search": False}
        useful["look_at_page"] = self._look is not None and is_new and not level.short
        names = [name for name in self._pipeline.definition.tools.get(role, []) if useful.get(name, True)]
        if has_unshown_files and "read_file" in names:
            names += ["search_files", "replace_in_files"] if "edit_file" in names else ["search_files"]
        if self._site and role != "evaluator" and dossier.outset.work != "translate":
            names.append("find_posts")
        return [self._pipeline.own_tools.get(name) or Tool.of(self._built_in(name)) for name in names]

    def seen_in_browser(self) -> str:
        """The steps that worked in this step's browser tools, and the text, tree and effects that those returned."""
        return self._browsing.seen()

    @read_only
    async def look_at_page(self) -> ToolResult:
        """See your files in a browser: desktop and phone, where the scenarios end, and what the quick checks find.

        Call it last in the turn that writes them, and you get a further turn.
        """
        assert self._look
        if self._pipeline.entry not in self._folder.files:
            raise ToolError(f"Write {self._pipeline.entry} first.")
        report = await self._look(self.snapshot())
        return ToolResult(text=str(report), images=report.screenshots)

    @read_only
    def find_posts(self, words: str) -> str:
        """Find the site's own posts by two or three words that they would have. Ask several ways in one turn."""
        assert self._site
        found = [f"- [{post.title}]({post.address}): {post.excerpt}" for post in self._site.find_posts(words)]
        return "\n".join(found) or "No post has those words. Try fewer, or others for the same thing."

    @read_only
    async def fetch_url(self, url: str, part: int = 1) -> str:
        """Get the main text of a public web page or PDF. Only what you have fetched, or was given, may be cited."""
        return part_of((await self._library.fetch(url)).text, part)

    @read_only
    async def web_search(self, query: str) -> str:
        """Search the web. Each search costs money, and a result must be fetched before it is cited."""
        search = self._search
        assert search
        refuse_bad_query(query)
        try:
            return await self._buy(search.engine, "web_search", search.price, lambda: search.results(query))
        except SearchFailed as failure:  # The piece can be written without, so the model decides.
            raise ToolError(f"The search failed: {failure.detail}") from None

    def _built_in(self, name: str) -> Callable[..., Any]:
        owner = self._browsing if name in BROWSER_TOOLS else self._folder if "_file" in name else self
        function: Callable[..., Any] = getattr(owner, name)
        return function

    def _source_texts(self) -> dict[str, str]:
        return {path: source.text for path, source in source_files(self._library.sources).items()}
