"""One brief's money: its way to the shared budget, with the waiting that the budget itself never does."""

import asyncio
from decimal import Decimal
from functools import partial

from nightdesk.money import Quote
from nightdesk.storage.budget import Estimator, Hold
from nightdesk.storage.journal import Memo
from nightdesk.storage.rows import CallRow
from nightdesk.storage.store import Store

SHORTEST_PAUSE, LONGEST_PAUSE = 0.02, 1.0


class Purse:
    def __init__(self, store: Store, brief_id: str, edition: int, cap: Decimal) -> None:
        self.cap = cap
        self._budget, self._clerk = store.budget, store.clerk
        self._brief_id, self._edition = brief_id, edition
        self.batched = store.budget.adopt(brief_id)  # calls that an earlier run left in a batch, by turn key

    async def admit(self, needed: Decimal, ample: Decimal) -> None:
        """Wait until the day has room for the whole brief. Raises a `Failure` if it will have none."""
        start = partial(self._budget.try_start, self._brief_id, self._edition, self.cap, needed, ample)
        pause = SHORTEST_PAUSE
        while not self.batched and not await self._clerk.do(start):
            await asyncio.sleep(pause := min(pause * 2, LONGEST_PAUSE))

    async def left(self) -> Decimal:
        """Under the tightest of the caps."""
        balances = await self._clerk.do(self._budget.balances, self._brief_id, self._edition, self.cap)
        return min(balance.left for balance in (balances.brief, *balances.shared.values()))

    async def try_reserve(
        self, row: CallRow, quote: Quote, turn_key: str = "", estimator: Estimator | None = None
    ) -> Hold | None:
        """None if the money is there, but is held for other calls in flight."""
        reserve = partial(self._budget.try_reserve, row, quote, self.cap, turn_key, estimator)
        return await self._clerk.do_or_undo(reserve, self._budget.cancel)

    async def reserve(self, row: CallRow, quote: Quote, turn_key: str = "", estimator: Estimator | None = None) -> Hold:
        pause = SHORTEST_PAUSE
        while not (hold := await self.try_reserve(row, quote, turn_key, estimator)):
            await asyncio.sleep(pause := min(pause * 2, LONGEST_PAUSE))
        return hold

    def settle(self, row: CallRow, memo: Memo | None = None) -> None:
        """Does not wait, so that a call can be charged even while it is being cancelled."""
        self._clerk.hand_in(self._budget.settle, row, memo)

    def cancel(self, hold: Hold) -> None:
        self._clerk.hand_in(self._budget.cancel, hold)
