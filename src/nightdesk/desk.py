"""The desk: the parts that one run's briefs share, opened and closed together. Only flows and commands see it."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from copy import copy
from types import TracebackType
from typing import Self

from nightdesk.checks.browser import Browser
from nightdesk.errors import Failure, StorageError
from nightdesk.guards.switchboard import Switchboard
from nightdesk.keys import SIMULATED_KEY, Keys
from nightdesk.providers.base import Adapter
from nightdesk.providers.endpoints import Opened, connections_of, lineups_for
from nightdesk.settings import Settings
from nightdesk.storage.store import Store

HEARTBEAT_SECONDS = 1
EXPORT_SECONDS = 2
ECONOMY_CONCURRENCY = 200  # A brief that waits for a batch costs nothing, and each wave of them can take hours.


class Desk:
    """Making one checks the settings and spends nothing. Entering it starts a run."""

    def __init__(self, settings: Settings, keys: Keys | None = None) -> None:
        self.settings = settings
        self.keys = keys or Keys()
        self._opened: Opened = {}
        self.lineups = lineups_for(settings, self.keys, self._opened)
        self.connections = connections_of(self.lineups)
        self.simulated = self.connections[0].key == SIMULATED_KEY
        self.browser = Browser(settings.browser, settings.browser_sandbox)
        self.store = Store(settings, self.keys, self.simulated)
        self.switchboard = Switchboard(settings, self.store)

    def with_settings(self, settings: Settings) -> Self:
        """The same run with other models and limits. Only the first desk is entered, and it opens and closes both."""
        other = copy(self)
        other.settings, other.lineups = settings, lineups_for(settings, self.keys, self._opened)
        other.switchboard = Switchboard(settings, self.store)
        other.switchboard.gates = self.switchboard.gates
        self.connections += [it for it in connections_of(other.lineups) if it not in self.connections]
        return other

    @property
    def concurrency(self) -> int:
        main = self.connections[0]
        batched = self.settings.economy and main.has_batches
        return self.settings.concurrency or (ECONOMY_CONCURRENCY if batched else main.listing.concurrency)

    def room_for_briefs(self) -> int:
        """How many to make at a time now. Unless that is set, it follows what is left of the providers' rate limits."""
        if self.settings.concurrency or self.settings.economy:
            return self.concurrency
        endpoints = (choice.endpoint for choice in self.lineups[0].roles.values())
        return min(it.connection.adapter.briefs_allowed.get(it.model, self.concurrency) for it in endpoints)

    def connect(self) -> list[Adapter]:
        """Import the SDKs, or download the local model, now instead of on a brief's time."""
        return [connection.adapter for connection in self.connections]

    def closed(self) -> Failure | None:
        """Why no model can be called any more in this run, if that is so."""
        endpoints = [endpoint for lineup in self.lineups for endpoint in lineup.endpoints]
        reasons = [it.connection.failure or self.switchboard.gate(it).shut_by for it in endpoints]
        return reasons[-1] if all(reasons) else None

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            stack.enter_context(self.store)
            # Each has a thread, so that the heartbeat goes on whatever holds up the event loop or an export.
            stack.enter_context(_repeating(self.store.recover, HEARTBEAT_SECONDS))
            stack.enter_context(_repeating(self.store.export, EXPORT_SECONDS))
            stack.push_async_callback(self.browser.close)
            for connection in self.connections:
                stack.push_async_callback(connection.close)
            await asyncio.to_thread(self.connect)
            stack.push_async_callback(self.switchboard.batch_queue.close)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        await self._stack.__aexit__(kind, error, traceback)


@contextmanager
def _repeating(chore: Callable[[], object], seconds: float) -> Iterator[None]:
    closing = threading.Event()

    def repeat() -> None:
        while not closing.wait(seconds):
            with suppress(StorageError):  # The rows keep, and a lasting fault stops the briefs themselves.
                chore()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        closing.set()
        thread.join()
