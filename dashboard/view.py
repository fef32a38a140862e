"""The shared filters, and the part of the books that they select."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import streamlit as st

from nightdesk.errors import StorageError
from nightdesk.figures.books import Books
from nightdesk.figures.register import Register
from nightdesk.reports import Ledger
from nightdesk.settings import Settings
from nightdesk.storage.workspace import Workspace

DAYS_BACK = {"Today": 0, "7 days": 6, "30 days": 29, "12 months": 364}
PERIODS = [*DAYS_BACK, "This month", "All time", "Chosen days"]
USUAL_PERIOD = "30 days"
SHORTEST_REST_SECONDS, RESTS_TO_A_LOOK = 2, 10


@dataclass(frozen=True)
class View:
    settings: Settings
    today: date
    register: Register
    books: Books  # under the filters
    month: Books  # this month whatever the filters, as the budgets count it
    everything: Ledger

    def damaged(self) -> list[str]:
        ledgers = self.books.ledger, self.month.ledger, self.everything
        return sorted({*self.register.damaged, *(path for ledger in ledgers for path in ledger.damaged)})


@st.cache_resource(show_spinner="Reading the pieces")
def kept_register(location: str) -> Register:
    """One for all viewers. A thread keeps it current, so that no page has to look at every piece."""
    register = Register(Workspace(location))

    def keep_current() -> None:
        while True:
            started = time.monotonic()
            with suppress(StorageError):  # A lasting fault shows when a page reads the workspace itself.
                register.refresh()
            time.sleep(max(SHORTEST_REST_SECONDS, RESTS_TO_A_LOOK * (time.monotonic() - started)))

    threading.Thread(target=keep_current, daemon=True).start()
    return register


def register_of(settings: Settings) -> Register:
    return kept_register(settings.workspace)


def moment(settings: Settings) -> object:
    """Changes with whatever a page could show: the day, the ledger and the pieces."""
    today, files = datetime.now(settings.timezone).date(), Workspace(settings.workspace).sizes("ledger")
    return today, files, register_of(settings).version


def filtered_view(settings: Settings) -> View:
    """Draws the filters. Each is a parameter of the page's address, so every view has a link."""
    place, today = (settings.workspace, settings.timezone), datetime.now(settings.timezone).date()
    everything, register = Ledger(*place), register_of(settings)
    st.session_state["choices"] = choices = _choices(settings.workspace, everything.workspace.sizes("ledger/calls"))
    with st.sidebar:
        since, until = _period(today)
        pipeline, model = (
            st.selectbox(name.title(), options, None, key=name, placeholder="All", bind="query-params")
            for name, options in choices.items()
        )
        st.caption(f"Days and times are in {settings.timezone}.")
    chosen, month = Ledger(*place, since, until, pipeline, model), Ledger(*place, today.replace(day=1))
    return View(settings, today, register, Books(chosen, register), Books(month, register), everything)


@st.cache_data(max_entries=1, show_spinner=False)
def _choices(location: str, files: dict[str, int]) -> dict[str, list[str]]:
    """They take the whole ledger to find, so they are kept for as long as its files are the same."""
    return Ledger(location).choices()


def _period(today: date) -> tuple[date | None, date | None]:
    """The address says on which day a period such as "Today" was chosen, so a link to it shows those same days."""
    if "period" not in st.session_state:
        st.session_state["period"], st.session_state["linked days"] = _linked_period(today)
    period = st.selectbox("Period", PERIODS, key="period")
    for name in ("period", "on", "days"):
        st.query_params.pop(name, None)
    if period == "Chosen days":
        days = st.date_input("Days", st.session_state["linked days"], key="days", format="YYYY-MM-DD")
        st.query_params.update({"period": period, "days": [day.isoformat() for day in days]})
        return (days[0], days[-1]) if days else (None, None)
    first = _first_day(period, today)
    if period != USUAL_PERIOD:
        st.query_params.update({"period": period} | ({"on": today.isoformat()} if first else {}))
    return first, None


def _linked_period(today: date) -> tuple[str, tuple[date, date]]:
    period = st.query_params.get("period", USUAL_PERIOD)
    with suppress(ValueError):
        if period == "Chosen days" and (days := sorted(map(date.fromisoformat, st.query_params.get_all("days")))):
            return period, (days[0], days[-1])
        chosen_on = date.fromisoformat(st.query_params.get("on", ""))
        if chosen_on != today and (first := _first_day(period, chosen_on)):
            return "Chosen days", (first, chosen_on)
    return period if period in PERIODS else USUAL_PERIOD, (today, today)


def _first_day(period: str, today: date) -> date | None:
    if period in DAYS_BACK:
        return today - timedelta(DAYS_BACK[period])
    return today.replace(day=1) if period == "This month" else None
