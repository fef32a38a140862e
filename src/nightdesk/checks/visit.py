"""One visit to an untrusted page: it is served its own files, and whatever else it tries is a finding."""

import asyncio
import base64
import json
import mimetypes
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from playwright.async_api import CDPSession, ConsoleMessage, Dialog, Error, Page, Request, Route

from nightdesk.agent.messages import Image
from nightdesk.checks.browser import Browser
from nightdesk.checks.effects import Effect
from nightdesk.checks.findings import Finding
from nightdesk.checks.libraries import follows_from_absence
from nightdesk.checks.outlets import Outlets
from nightdesk.checks.pulse import OutOfPatience, Pulse
from nightdesk.checks.sent import Form
from nightdesk.checks.standins import StandIns, script
from nightdesk.text import shorten

Site = Callable[[str], bytes | None]  # a file's content by its relative path
ORIGIN = "https://piece.invalid/"  # a secure origin, as the page will have once published
# A loop around a dialog or a reload uses next to no CPU at a stretch, so these are counted.
MAX_DIALOGS = MAX_LOADS = 50
MAX_FINDINGS = 5000  # of one visit


class Stalled(Exception):
    """The page can't be examined any further. The visit holds the finding that says why."""


def own_path(url: str) -> str | None:
    """The file that a URL on the page's own origin names."""
    if not url.startswith(ORIGIN):
        return None
    path = unquote(urlsplit(url).path).removeprefix("/")
    return f"{path}index.html" if not path or path.endswith("/") else path


def _candidates(path: str) -> tuple[str, ...]:
    """Static hosts answer /about with about.html, or else with about/index.html."""
    return path, f"{path}.html", f"{path}/index.html"


def served_file(site: Site, path: str) -> str | None:
    return next((name for name in _candidates(path) if site(name) is not None), None)


class Visit:
    def __init__(
        self, page: Page, session: CDPSession, site: Site, path: str, findings: list[Finding], hosts: Sequence[str]
    ) -> None:
        self.stand_ins = StandIns(hosts)
        self.outlets = Outlets(self._read_linked)
        # Once a visitor acts, the page may open a dialog or a tab, or lead to an allowed host.
        self.is_operated = False
        self._reported: set[Finding] = set()
        self.page, self.path, self.findings, self._site = page, path, findings, site
        self.pulse, self._session = Pulse(session), session
        self._crashed = self._left = self._hung = False
        self._dialogs = self._loads = 0
        self._loading: set[str] = set()
        self._limit: asyncio.Timeout | None = None
        self.on_action: Callable[[], None] = lambda: None

    @property
    def effects(self) -> list[Effect]:
        """What the page has done outside its window, oldest first. It is complete once the page has settled."""
        return self.outlets.effects

    def begin_action(self) -> None:
        """Call this before each thing that a visitor does. Only what one action sets off counts towards a loop."""
        self.on_action()
        self.is_operated = True
        self._dialogs = self._loads = 0

    def report(self, check: str, what: str, expected: str, where: str = "") -> None:
        finding = Finding(check=check, where=where or self.path, what=shorten(what, 600), expected=expected)
        if finding not in self._reported and len(self._reported) < MAX_FINDINGS:
            self._reported.add(finding)
            self.findings.append(finding)

    def forget_findings(self) -> None:
        self.findings.clear()
        self._reported.clear()

    def hang(self) -> None:
        """Break off whatever is waiting for the page."""
        if self._limit and not self._hung:
            self._limit.reschedule(0)
        self._hung = True

    @asynccontextmanager
    async def responsive(self) -> AsyncIterator[None]:
        """Ends the visit with a finding if the page hangs, crashes or goes away during the block."""
        try:
            async with asyncio.timeout(0 if self._hung else None) as self._limit:
                yield
        except (TimeoutError, Error) as error:
            if self._crashed or "crash" in str(error):
                self.report("memory", "The page used so much memory that it was ended.", "Bounded memory.")
            elif self._hung:
                self.report("hang", "The page stopped responding: a script never finishes.", "Every loop ends.")
            elif not self._left:
                self.report("navigation", f"The page went away: {str(error).splitlines()[0]}", "It stays loaded.")
            raise Stalled from None
        finally:
            self._limit = None

    async def load(self) -> None:
        self.is_operated = False
        async with self.responsive():
            await self.page.goto(ORIGIN + quote(self.path))
            await self.settle()

    async def settle(self, longest_milliseconds: int = 3000) -> None:
        """Wait for the short timers that loading has set, and for the files that its scripts have asked for."""
        try:
            await self.page.evaluate(f"window.__settled?.({longest_milliseconds})")
        except Error as error:
            if not (self.is_operated and "context was destroyed" in error.message):
                raise
            await self.page.wait_for_load_state()  # A visitor's action has led to another document.
        if self._loading:
            with suppress(OutOfPatience):  # A page may go on asking for ever.
                await self.pulse.patiently(self._finish_loading())

    async def _finish_loading(self) -> None:
        while self._loading:
            while self._loading:
                await asyncio.sleep(0.01)
            await self.page.evaluate("window.__settled?.()")

    async def prepare_inspection(self, accessibility: bool) -> None:
        frame = (await self._session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        self._world = (await self._session.send("Page.createIsolatedWorld", {"frameId": frame}))["executionContextId"]
        axe = script("axe/axe.min.js") if accessibility else ""
        await self.inspect(f"{axe};\n{script('inspect.js')};0")

    async def note_forms(self) -> None:
        """Sending a form may leave the page, so its labels are read beforehand."""
        if self.stand_ins.hosts and own_path(self.page.url) is not None:
            with suppress(Error):  # The page is between two documents.
                await self.prepare_inspection(accessibility=False)
                forms = [Form.model_validate(form) for form in await self.inspect("inspect.forms()")]
                # A form in several steps has taken its earlier controls away by the time that it is sent.
                self.stand_ins.forms = list({form.layout: form for form in self.stand_ins.forms + forms}.values())

    async def inspect(self, expression: str) -> Any:
        options = {"expression": expression, "contextId": self._world, "awaitPromise": True, "returnByValue": True}
        answer = await self._session.send("Runtime.evaluate", options)
        if problem := answer.get("exceptionDetails"):
            raise Error(problem.get("exception", {}).get("description") or problem["text"])
        return answer["result"].get("value")

    async def screenshot(self, caption: str, width: int, height: int, scale: float, as_scrolled: bool = False) -> Image:
        """From the page's top, or of the window alone, since reaching past it can lose a bar that follows scrolling."""
        top = await self.inspect("scrollY") if as_scrolled else 0
        clip = {"x": 0, "y": top, "width": width, "height": height, "scale": scale}
        options = {"format": "jpeg", "quality": 70, "clip": clip, "captureBeyondViewport": not as_scrolled}
        data = (await self._session.send("Page.captureScreenshot", options))["data"]
        return Image(
            caption=caption, jpeg=base64.b64decode(data), width=round(width * scale), height=round(height * scale)
        )

    async def watch(self) -> None:
        page, context = self.page, self.page.context
        await context.route("**/*", self._serve)
        await context.add_init_script(script("settle.js"))
        await self.outlets.watch(page)
        context.on("dialog", self._answer)
        context.on("page", self._close_popup)
        page.on("pageerror", self._script_error)
        page.on("console", self._console)
        page.on("websocket", lambda socket: None if self.stand_ins.cover(socket.url) else self._outside(socket.url))
        page.on("crash", self._crash)
        self._session.on("Network.requestWillBeSent", self._note_request)
        for ending in ("Network.loadingFinished", "Network.loadingFailed"):
            self._session.on(ending, lambda event: self._loading.discard(event["requestId"]))
        self._session.on("Page.frameNavigated", self._count_load)
        self._session.on("Page.windowOpen", self._note_new_tab)
        await asyncio.gather(
            self._session.send("Network.enable"), self._session.send("Page.enable"), self.pulse.start()
        )

    def _note_request(self, event: dict[str, Any]) -> None:
        # A worker's script has no loader, and its arrival is told to the worker alone. So is an outside frame's.
        is_outside_frame = event.get("type") == "Document" and own_path(event["request"]["url"]) is None
        if event["loaderId"] and not is_outside_frame:
            self._loading.add(event["requestId"])

    async def _serve(self, route: Route) -> None:
        request = route.request
        with suppress(Error):  # The page may be gone by now.
            if (path := own_path(request.url)) is not None:
                await self._serve_own(route, path)
            elif not self.stand_ins.cover(request.url) and self._is_link_in_new_tab(request):
                await route.abort("aborted")
            elif not self.stand_ins.cover(request.url):
                self._outside(request.url)
                await route.abort("aborted")
                if self._leaves_page(request):
                    await self._leave()
            elif not self.is_operated and self._leaves_page(request):
                self.report("navigation", f"The page left for {shorten(request.url, 120)}.", "It stays loaded.")
                await route.abort("aborted")
                await self._leave()
            else:
                await self.stand_ins.answer(route)

    def check_address(self, url: str) -> None:
        """Report it if the page can't have what is there."""
        if (path := own_path(url)) is None:
            if url.startswith("http") and not self.stand_ins.cover(url):
                self._outside(url)
        elif path != "favicon.ico" and served_file(self._site, path) is None:
            self.report("missing-asset", f"{path} is requested but does not exist.", "Add it, or stop using it.")

    def _leaves_page(self, request: Request) -> bool:
        return request.is_navigation_request() and request.frame == self.page.main_frame

    def _is_link_in_new_tab(self, request: Request) -> bool:
        if not (self.is_operated and request.is_navigation_request() and request.method == "GET"):
            return False
        try:
            return request.frame.page != self.page
        except Error:  # A tab has no frame until its first request is answered.
            return True

    def _read_linked(self, url: str) -> bytes | None:
        """The file that a link downloads. One on another host is taken to exist."""
        if (path := own_path(url)) is None:
            return b""
        self.check_address(url)
        return self._site(served_file(self._site, path) or path)

    async def _serve_own(self, route: Route, path: str) -> None:
        for name in _candidates(path):
            if (content := self._site(name)) is not None:
                break
        else:
            self.check_address(route.request.url)
            await route.fulfill(status=404)
            return
        kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
        if name == f"{path}/index.html" and route.request.is_navigation_request():
            # Its relative links need the slash. Playwright would not be asked for the target of an HTTP redirect.
            folder = json.dumps(f"{ORIGIN}{quote(path)}/")
            content = f"<script>location.replace({folder} + location.search + location.hash)</script>".encode()
        if kind == "text/html":  # HTML must declare its own encoding, as on a server that doesn't.
            await route.fulfill(body=self.stand_ins.without_integrity(content), content_type=kind)
        else:
            await route.fulfill(body=content, content_type=f"{kind}; charset=utf-8")

    async def _count_load(self, event: dict[str, Any]) -> None:
        if "parentId" not in event["frame"]:
            self._loads += 1
        if self._loads > MAX_LOADS and not self._left:
            self.report("navigation", "The page keeps reloading or redirecting.", "It stays loaded.")
            await self._leave()

    async def _leave(self) -> None:
        self._left = True
        with suppress(Error):
            await self.page.close()  # Its loading would never end.

    def _outside(self, url: str) -> None:
        allowed = "its own files and the allowed hosts" if self.stand_ins.hosts else "its own files"
        self.report("network", f"The page tried to reach {shorten(url, 120)}.", f"It uses only {allowed}.")

    def _script_error(self, error: Error) -> None:
        if follows_from_absence(error.message, self.stand_ins.scripts):
            return
        frames = [line.partition(ORIGIN)[2].rstrip(")") for line in (error.stack or "").splitlines() if ORIGIN in line]
        what = f"{error.name or 'Uncaught'}: {error.message.rstrip('.')}."
        self.report("script-error", what, "No uncaught error or rejection.", next(iter(frames), ""))

    def _console(self, message: ConsoleMessage) -> None:
        if message.type == "error" and message.text.startswith("Not allowed to load local resource"):
            self._outside(message.text.rpartition(" ")[2])

    async def _answer(self, dialog: Dialog) -> None:
        self._dialogs += 1
        if self._dialogs > MAX_DIALOGS:
            self.report("dialog", "The page opens one native dialog after another.", "At most a few for one action.")
            self.hang()
        elif self.is_operated or dialog.type == "beforeunload":
            await self.outlets.answer(dialog)
            return
        else:
            what = f'The page opened a native {dialog.type} while loading: "{dialog.message}".'
            self.report("dialog", what, "Show it in the page.")
        with suppress(Error):
            await dialog.dismiss()

    def _note_new_tab(self, event: dict[str, Any]) -> None:
        url = event["url"]
        if self.is_operated:
            self.outlets.record("new-tab" if url.startswith(("http", "blob:", "data:", "about:")) else "app", url)
            if own_path(url) is not None:
                self.check_address(url)

    async def _close_popup(self, popup: Page) -> None:
        if not self.is_operated:
            self.report("popup", "The page opened another window while loading.", "Only a visitor opens one.")
        with suppress(Error):
            await popup.close()

    async def _crash(self, page: Page) -> None:
        self._crashed = True
        with suppress(Error):
            await page.close()  # Otherwise the calls under way would wait for their time limit.


@asynccontextmanager
async def visiting(
    browser: Browser, site: Site, path: str, findings: list[Finding], hosts: Sequence[str] = ()
) -> AsyncIterator[Visit]:
    async with browser.page() as page:
        visit = Visit(page, await page.context.new_cdp_session(page), site, path, findings, hosts)
        visit.on_action = partial(browser.renew, page)
        await visit.watch()
        watching = asyncio.create_task(visit.pulse.watch(visit.hang))
        try:
            with suppress(Stalled):
                yield visit
        finally:
            watching.cancel()
