"""The budget: a call's worst case is reserved before it is sent, and settled afterwards."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial

from sqlalchemy import Connection, bindparam, case, func, select

from nightdesk.briefs.brief import comparison_of
from nightdesk.money import Balance, Quote, may_start, output_allowed
from nightdesk.settings import Settings
from nightdesk.storage.database import Database, holds, queue, spend
from nightdesk.storage.events import Event
from nightdesk.storage.journal import Journal, Memo
from nightdesk.storage.leases import Census, Leases
from nightdesk.storage.rows import CallRow

NANO = 10**9
BATCH_LIFETIME = timedelta(days=3)  # both providers have ended a batch by then
SCOPES = holds.c.brief_scope, holds.c.day_scope, holds.c.month_scope
# Built once: composing a statement costs more than running it.
SPENT = select(spend).where(spend.c.scope.in_(bindparam("names", expanding=True)))
HELD = select(*(func.sum(holds.c.amount).filter(column == bindparam(column.name)) for column in SCOPES))
HELD_BY_TRIALS = select(func.sum(holds.c.amount)).where(holds.c.brief_id.startswith(bindparam("folder")))
PROMISED = select(func.sum(queue.c.kept)).where(queue.c.run_id.is_not(None), queue.c.brief_id != bindparam("brief"))
CHARGE = spend.update().where(spend.c.scope == bindparam("name")).values(spent=spend.c.spent + bindparam("amount"))
OWN_HOLD = holds.c.id == bindparam("hold"), holds.c.run_id == bindparam("run")
RELEASE = holds.delete().where(*OWN_HOLD).returning(*SCOPES)
REVISE = holds.update().where(*OWN_HOLD).values(event=bindparam("row"))
OF_BRIEF = queue.update().where(queue.c.brief_id == bindparam("brief"))
PROMISE = OF_BRIEF.values(kept=bindparam("amount"))
USE_PROMISE = OF_BRIEF.values(
    kept=case((queue.c.kept > bindparam("amount"), queue.c.kept - bindparam("amount")), else_=0)
)


@dataclass
class Hold:
    row: CallRow  # the call's row as it will stand if nobody lives to settle it
    max_tokens: int = 0
    batch_id: str | None = None


@dataclass(frozen=True)
class Balances:
    brief: Balance
    day: Balance
    month: Balance | None
    comparison: Balance | None = None

    @property
    def shared(self) -> dict[str, Balance]:
        caps = {"daily_budget": self.day, "monthly_budget": self.month, "comparison_budget": self.comparison}
        return {cause: balance for cause, balance in caps.items() if balance}


@dataclass(frozen=True)
class Unsettled:
    """A call in flight, as it will be charged if its run dies now."""

    row: CallRow
    if_left_open: CallRow | None = None  # for a run that has only gone silent, whose connections may have stayed open

    def as_json(self) -> str:
        return json.dumps(self.row.as_event() | {"if_left_open": self.if_left_open and self.if_left_open.as_event()})

    @classmethod
    def from_json(cls, text: str) -> "Unsettled":
        event = json.loads(text)
        left_open = event.get("if_left_open")
        return cls(CallRow.from_event(event), CallRow.from_event(left_open) if left_open else None)


Estimator = Callable[[CallRow, int], Unsettled]  # given the reserved row, and the output tokens that it was allowed


class Budget:
    def __init__(self, database: Database, journal: Journal, leases: Leases, settings: Settings, run_id: str) -> None:
        self._database, self._journal, self._leases = database, journal, leases
        self._settings, self._run_id = settings, run_id
        self._in_flight: dict[str, Callable[[], Unsettled]] = {}
        self.comparison_caps: dict[str, Decimal] = {}  # by the ids of the comparisons that this run works on

    def try_start(self, brief_id: str, edition: int, cap: Decimal, needed: Decimal, ample: Decimal) -> bool:
        """Set some of the day's money aside for a brief, so that those which start can also finish."""
        with self._database.transaction() as connection:
            balances = self._balances(connection, brief_id, edition, datetime.now(UTC), cap)
            needed, ample = min(needed, balances.brief.left), min(ample, balances.brief.left)
            promised = _dollars(connection.execute(PROMISED, {"brief": brief_id}).scalar())
            if starts := may_start(needed, ample, promised, balances.shared):
                connection.execute(PROMISE, {"brief": brief_id, "amount": _nanos(ample)})
        return starts

    def try_reserve(
        self, row: CallRow, quote: Quote, cap: Decimal, turn_key: str = "", estimator: Estimator | None = None
    ) -> Hold | None:
        """None if the money is only held by others. Without an `estimator`, a call that dies costs its worst case."""
        now = datetime.now(UTC)  # The row's time is the reservation's, so that ledger and budget agree on the day.
        scopes = self._scopes(row.brief_id, row.edition, now)
        with self._database.transaction() as connection:
            self._leases.confirm(connection, row.brief_id)
            balances = self._balances(connection, row.brief_id, row.edition, now, cap)
            tokens = output_allowed(quote, balances.brief, balances.shared)
            if tokens is None:
                return None
            worst = quote.cost(tokens)
            reserved = replace(row, ts=now, estimated=True, cost_usd=float(worst), at_most_usd=float(worst))
            unsettled = estimator(reserved, tokens) if estimator else Unsettled(reserved)
            names = {"id": row.id, "run_id": self._run_id, "brief_id": row.brief_id, "turn_key": turn_key}
            connection.execute(holds.insert(), names | scopes | {"amount": _nanos(worst), "event": unsettled.as_json()})
        if estimator and not row.batch:
            self._in_flight[row.id] = partial(estimator, reserved, tokens)
        return Hold(unsettled.row, tokens)

    def settle(self, row: CallRow, memo: Memo | None = None) -> None:
        """Replace the call's reservation with its charge, and write its one row."""
        self._in_flight.pop(row.id, None)
        with self._database.transaction() as connection:
            self._settle(connection, row, self._run_id, memo)

    def cancel(self, hold: Hold) -> None:
        """Give back the reservation of a call that was never sent."""
        self._in_flight.pop(hold.row.id, None)
        with self._database.transaction() as connection:
            connection.execute(RELEASE, {"hold": hold.row.id, "run": self._run_id}).all()

    def note_progress(self, connection: Connection) -> None:
        """Write down what each call in flight has cost so far, which is what a kill will be charged."""
        for name, as_it_stands in self._in_flight.copy().items():
            connection.execute(REVISE, {"hold": name, "run": self._run_id, "row": as_it_stands().as_json()})

    def recover(self, connection: Connection, census: Census) -> None:
        """Charge the calls that dead runs left in flight. A pending batch is left for the brief's next run."""
        for hold in connection.execute(select(holds).where(holds.c.run_id.not_in(census.living))).all():
            unsettled = Unsettled.from_json(hold.event)
            if hold.batch_id and datetime.now(UTC) - unsettled.row.ts < BATCH_LIFETIME:
                continue
            row = (unsettled.if_left_open if hold.run_id in census.silent else None) or unsettled.row
            self._settle(connection, replace(row, error="interrupted", message="its run died"), hold.run_id)

    def assign_batch(self, members: list[Hold], batch_id: str) -> None:
        with self._database.transaction() as connection:
            ids = [hold.row.id for hold in members]
            connection.execute(holds.update().where(holds.c.id.in_(ids)).values(batch_id=batch_id))
        for hold in members:
            hold.batch_id = batch_id

    def adopt(self, brief_id: str) -> dict[str, Hold]:
        """Take over the brief's calls that an earlier run left in a batch, by turn key."""
        pending = holds.c.brief_id == brief_id, holds.c.batch_id.is_not(None)
        with self._database.transaction() as connection:
            rows = connection.execute(holds.update().where(*pending).values(run_id=self._run_id).returning(holds))
            return {row.turn_key: Hold(Unsettled.from_json(row.event).row, batch_id=row.batch_id) for row in rows}

    def balances(self, brief_id: str = "", edition: int = 0, cap: Decimal = Decimal(0)) -> Balances:
        with self._database.reading() as connection:
            return self._balances(connection, brief_id, edition, datetime.now(UTC), cap)

    def restore(self, connection: Connection, calls: Iterable[Event]) -> None:
        """Fill a new state database from the ledger, so that losing the old one does not reset any cap."""
        totals: Counter[str] = Counter()
        for call in calls:
            scopes = self._scopes(call["brief_id"], call["edition"], call["ts"]) | _comparison_scope(call["brief_id"])
            totals.update(_charges(scopes, call["cost_usd"], call.get("at_most_usd")))
        if totals:
            connection.execute(spend.insert(), [{"scope": scope, "spent": spent} for scope, spent in totals.items()])

    def _settle(self, connection: Connection, row: CallRow, holder: str, memo: Memo | None = None) -> None:
        released = connection.execute(RELEASE, {"hold": row.id, "run": holder}).mappings().first()
        if not released:  # This run was taken for dead, and the call has been charged already.
            return
        scopes = dict(released) | _comparison_scope(row.brief_id)
        for name, amount in _charges(scopes, row.cost_usd, row.at_most_usd).items():
            if not connection.execute(CHARGE, {"name": name, "amount": amount}).rowcount:
                connection.execute(spend.insert(), {"scope": name, "spent": amount})
        connection.execute(USE_PROMISE, {"brief": row.brief_id, "amount": _nanos(row.cost_usd)})
        self._journal.add(connection, row.as_event(), memo)

    def _balances(self, connection: Connection, brief_id: str, edition: int, at: datetime, cap: Decimal) -> Balances:
        scopes = self._scopes(brief_id, edition, at)
        held = dict(zip(scopes, connection.execute(HELD, scopes).one(), strict=True))
        if comparison := comparison_of(brief_id):
            scopes |= _comparison_scope(brief_id)
            held["comparison"] = connection.execute(HELD_BY_TRIALS, {"folder": scopes["comparison"]}).scalar()
        doubts = _doubt_scopes(scopes)
        amounts: dict[str, int] = dict(connection.execute(SPENT, {"names": [*scopes.values(), *doubts.values()]}).all())

        def balance(kind: str, limit: Decimal) -> Balance:
            spent, doubt = amounts.get(scopes[kind]), amounts.get(doubts[kind])
            return Balance(limit, _dollars(spent), _dollars(doubt), _dollars(held[kind]))

        monthly = self._settings.monthly_budget
        return Balances(
            brief=balance("brief_scope", cap),
            day=balance("day_scope", self._settings.daily_budget),
            month=balance("month_scope", monthly) if monthly else None,
            comparison=balance("comparison", self.comparison_caps.get(comparison, Decimal(0))) if comparison else None,
        )

    def _scopes(self, brief_id: str, edition: int, at: datetime) -> dict[str, str]:
        day = at.astimezone(self._settings.timezone).date().isoformat()
        return {"brief_scope": f"brief {edition} {brief_id}", "day_scope": day, "month_scope": day[:7]}


def _comparison_scope(brief_id: str) -> dict[str, str]:
    """It is named as the ids of the comparison's trials begin, so their holds need no column for it."""
    comparison = comparison_of(brief_id)
    return {"comparison": f"comparisons/{comparison}/"} if comparison else {}


def _doubt_scopes(scopes: dict[str, str]) -> dict[str, str]:
    """A brief's doubt is kept by the day, so that it lapses at midnight and an interruption only delays the brief."""
    doubts = {kind: f"doubt {name}" for kind, name in scopes.items()}
    return doubts | {"brief_scope": f"doubt {scopes['day_scope']} {scopes['brief_scope']}"}


def _charges(scopes: dict[str, str], cost_usd: float, at_most_usd: float | None) -> dict[str, int]:
    cost = _nanos(cost_usd)
    doubt = _nanos(at_most_usd or 0) - cost
    charges = dict.fromkeys(scopes.values(), cost)
    return charges | dict.fromkeys(_doubt_scopes(scopes).values(), doubt) if doubt > 0 else charges


def _nanos(dollars: Decimal | float) -> int:
    return math.ceil(Decimal(str(dollars)) * NANO)


def _dollars(nanos: int | None) -> Decimal:
    return Decimal(nanos or 0) / NANO
