"""`nightdesk check`."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from nightdesk.briefs.brief import Brief
from nightdesk.briefs.style import StyleGuide
from nightdesk.checks.article import examine_article
from nightdesk.checks.assets import check_links, local_paths
from nightdesk.checks.browser import Browser
from nightdesk.checks.findings import Demands, Report, trimmed
from nightdesk.cli.output import print_json, say
from nightdesk.errors import Failure, InputError, explain
from nightdesk.pipelines.dossier import Dossier
from nightdesk.pipelines.spec import Spec
from nightdesk.settings import Settings
from nightdesk.sites.configured import site_of
from nightdesk.sites.front_matter import page_in
from nightdesk.sites.index import SiteIndex
from nightdesk.sites.site import Links, Site, site_around
from nightdesk.storage.workspace import Workspace
from nightdesk.text import read_bytes, read_text

MAX_ARTICLE_CHARS = 1_000_000


def check_file(
    settings: Settings,
    file: Path,
    spec_file: Path | None,
    language: str | None,
    length: str | None,
    hosts: list[str],
    as_json: bool,
) -> int:
    if file.suffix.lower() not in (".md", ".markdown", ".html", ".htm"):
        raise InputError(f"{file}: only .md and .html files can be checked")
    try:
        brief = Brief.model_validate({"topic": "-", "language": language, "length": length, "hosts": " ".join(hosts)})
        spec = Spec.parse(read_text(spec_file), str(spec_file)) if spec_file else None
        # Nothing is known of what its author read, so links and quotations are not compared.
        demands = replace(Dossier(brief, StyleGuide.read(settings.style_guide)).demands(spec), sources=None)
        if file.suffix.lower().startswith(".htm"):
            report = asyncio.run(_check_page(settings, file, demands))
        elif len(text := read_text(file)) > MAX_ARTICLE_CHARS:
            raise InputError(f"{file}: longer than the limit of {MAX_ARTICLE_CHARS:,} characters")
        else:
            report = _check_article(settings, file, text, demands)
    except ValidationError as error:
        raise InputError(explain(error)) from None
    except Failure as failure:
        raise InputError(failure.detail) from None
    findings = report.findings
    if as_json:
        print_json({"file": str(file), "passed": not findings, "findings": [it.model_dump() for it in findings]})
    else:
        say("\n".join([*map(str, findings), f"{file}: {f'{len(findings)} to fix' if findings else 'passed'}"]))
    return 1 if findings else 0


def _check_article(settings: Settings, file: Path, text: str, demands: Demands) -> Report:
    """Its links are looked up on the site that it is in, or else in its folder and on the configured site."""
    around = site_around(file)
    site = around or site_of(settings)
    is_on_site = bool(around and around.read_post(file.resolve()))
    report = examine_article(text, demands, is_native=is_on_site or page_in(text).format is not None)
    beside = [] if is_on_site else [path for path in local_paths(text) if _is_in(file.parent, path)]
    from_post = file.resolve() if is_on_site else None
    problem = partial(_links_of(site, settings).problem, from_post=from_post) if site else None
    return Report(trimmed([*report.findings, *check_links(text, beside, problem, "")]), report.title)


def _links_of(site: Site, settings: Settings) -> Links:
    """A check makes no index, because it leaves nothing behind, but it uses one that a run has made."""
    workspace = Workspace(settings.workspace)
    if workspace.local and (index := SiteIndex(site, Path(workspace.locate(".cache")))).exists():
        return site.links(index.posts())
    return site.links(list(filter(None, map(site.read_post, site.post_files()))))


def _is_in(folder: Path, path: str) -> bool:
    """A link to a post may leave out the ending of its file's name."""
    with suppress(OSError):  # No file has a name that is too long.
        return any((folder / name).exists() for name in (path.lstrip("/"), f"{path.strip('/')}.md"))
    return False


async def _check_page(settings: Settings, file: Path, demands: Demands) -> Report:
    from nightdesk.checks.page import check_page

    folder, entry = file.parent.resolve(), read_bytes(file)

    def site(name: str) -> bytes | None:
        """The page's folder, without hidden files and without links that lead out of it."""
        try:
            path = (folder / name).resolve()
            inside = path.is_relative_to(folder) and "/." not in f"/{path.relative_to(folder).as_posix()}"
            return entry if name == file.name else read_bytes(path) if inside and path.is_file() else None
        except (InputError, OSError, ValueError):
            return None

    browser = Browser(settings.browser, settings.browser_sandbox)
    try:
        await browser.start()
        return await check_page(browser, site, file.name, demands)
    finally:
        await browser.close()
