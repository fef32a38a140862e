"""One shared headless Chromium with no network, replaced if it dies."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from nightdesk import children
from nightdesk.errors import Failure, InputError

if TYPE_CHECKING:
    from playwright import async_api

NAMES = (
    "chromium-headless-shell",  # the same engine, without a window to build for each context
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
# Chromium reads only the last such list, so this repeats what matters in Playwright's own.
DISABLED_FEATURES = (
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "PaintHolding", "HttpsUpgrades"),
    *("AvoidCorsURLLoaderRestartOnRedirect", "MediaRouter", "OptimizationHints", "NetworkTimeServiceQuerying"),
    *("LensOverlay", "AimEnabled", "PreconnectToSearch"),
    # Each starts a renderer for every context, which doubles the CPU that a check takes.
    *("SpareRendererForSitePerProcess", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup"),
    "IsolateSandboxedIframes",  # A loop in such a frame must run where the page's CPU time is counted.
)
# A page's own files are handed to it by Playwright. These close every route that Playwright does not see.
FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://nowhere.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
    f"--disable-features={','.join(DISABLED_FEATURES)}",
    "--js-flags=--max-old-space-size=512",
)
# It finds its fonts and its sandbox by these.
VARIABLES = ("FONTCONFIG_*", "CHROME_DEVEL_SANDBOX")
MAX_PAGE_BYTES = 1_000_000_000
# A visit may go this long without an action. It is by the wall clock, so passing it is never a finding about the page.
VISIT_SECONDS = 180
CLOSE_SECONDS = 5
DESKTOP, PHONE = (1280, 800), (375, 700)
DESKTOP_SCALE = 0.6  # In a screenshot, text is still legible at a third of the tokens.


class Browser:
    def __init__(self, executable: Path | None = None, sandbox: bool = True) -> None:
        self._executable, self._sandbox = executable, sandbox
        self._driver: async_api.Playwright | None = None
        self._chromium: async_api.Browser | None = None
        self._driver_process: psutil.Process | None = None
        self._starting = asyncio.Lock()
        # A visit waits about half of its time. Many more would only slow each other down.
        self._slots = asyncio.Semaphore(min(2 * (os.cpu_count() or 1), 8))
        self._watchdog: asyncio.Task[None] | None = None
        self._limits: dict[async_api.Page, asyncio.Timeout] = {}

    async def start(self) -> "async_api.Browser":
        from playwright.async_api import Error, async_playwright

        async with self._starting:
            if self._chromium and self._chromium.is_connected():
                return self._chromium
            await self.close()
            self._driver = await async_playwright().start()
            rows = files("nightdesk.checks").joinpath("rows.js").read_text(encoding="utf-8")
            await self._driver.selectors.register("row", rows, content_script=True)
            names = [str(self._executable)] if self._executable else [*NAMES, self._driver.chromium.executable_path]
            try:
                if not (path := next(filter(None, map(shutil.which, names)), None)):
                    where = f"at {self._executable}" if self._executable else "on PATH"
                    raise InputError(f"pages need Chromium, and there is none {where}: install it, or set `browser`")
                self._chromium = await self._driver.chromium.launch(
                    executable_path=path,
                    args=FLAGS,
                    env={**children.environment(*VARIABLES)},
                    # Chromium refuses its sandbox to root.
                    chromium_sandbox=self._sandbox and not (hasattr(os, "geteuid") and os.geteuid() == 0),
                )
                session = await self._chromium.new_browser_cdp_session()
                self._driver_process = await _driver_process(session)
            except Error as error:
                about_sandbox = "sandbox" in error.message.lower()
                hint = "; if this system forbids its sandbox, set browser_sandbox = false" if about_sandbox else ""
                raise InputError(f"{path} did not start: {error.message.splitlines()[0]}{hint}") from None
            if self._driver_process:
                children.end_with_this_process(self._driver_process)
            self._watchdog = asyncio.create_task(_limit_memory(session))
            return self._chromium

    @asynccontextmanager
    async def page(self) -> AsyncIterator["async_api.Page"]:
        """A blank page, in a context that shares nothing with any other."""
        from playwright.async_api import Error

        async with self._slots:
            chromium = None
            try:
                async with asyncio.timeout(VISIT_SECONDS) as limit:
                    chromium = await self.start()
                    page = await chromium.new_page(
                        viewport={"width": DESKTOP[0], "height": DESKTOP[1]},
                        service_workers="block",
                        accept_downloads=False,
                    )
                    page.set_default_timeout(0)  # Playwright's own limits go by the wall clock.
                    self._limits[page] = limit
                    try:
                        yield page
                    finally:
                        del self._limits[page]
                        with suppress(Error, TimeoutError):
                            await asyncio.wait_for(page.context.close(), CLOSE_SECONDS)
            except TimeoutError:
                async with self._starting:
                    if chromium is self._chromium:  # A suspended browser still counts as connected.
                        await self.close()
                detail = f"Chromium did not finish with a page in {VISIT_SECONDS} s: the machine may be busy or asleep"
                raise Failure("browser_crash", detail) from None
            except (Error, InputError) as error:
                raise Failure("browser_crash", str(error).splitlines()[0]) from None
            if chromium is not self._chromium or not chromium.is_connected():  # What was seen can't be trusted.
                raise Failure("browser_crash", "Chromium died during a check")

    def renew(self, page: "async_api.Page") -> None:
        """Start its time again. On a busy machine a long visit is slow, but it has not failed while it gets on."""
        if not (limit := self._limits[page]).expired():
            limit.reschedule(asyncio.get_running_loop().time() + VISIT_SECONDS)

    async def close(self) -> None:
        if self._watchdog:
            self._watchdog.cancel()
        driver, process = self._driver, self._driver_process
        self._driver = self._driver_process = self._chromium = None
        if driver:
            with suppress(Exception):  # A Ctrl-C reaches the driver too, which is then gone already.
                await asyncio.wait_for(driver.stop(), CLOSE_SECONDS)
        if process and children.is_alive(process):
            await asyncio.to_thread(children.end, process)


async def _processes(session: "async_api.CDPSession", kind: str) -> list[int]:
    entries = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
    return [entry["id"] for entry in entries if entry["type"] == kind]


async def _driver_process(session: "async_api.CDPSession") -> psutil.Process | None:
    """Playwright's driver is our child and Chromium's ancestor. A Chromium in a container of its own hides that."""
    (browser,) = await _processes(session, "browser")
    with suppress(psutil.Error):
        return next((it for it in psutil.Process(browser).parents() if it.ppid() == os.getpid()), None)
    return None


async def _limit_memory(session: "async_api.CDPSession") -> None:
    """The heap limit leaves out buffers and the DOM. A page that is ended here is reported as crashed."""
    with suppress(Exception):
        while True:
            await asyncio.sleep(0.25)
            for pid in await _processes(session, "renderer"):
                with suppress(psutil.Error):
                    if (process := psutil.Process(pid)).memory_info().rss > MAX_PAGE_BYTES:
                        process.kill()
