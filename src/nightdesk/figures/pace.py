"""Where the month's spend is heading. Nothing here reads or writes."""

import calendar
import math
from dataclasses import dataclass
from datetime import date, timedelta

from nightdesk.text import usd


@dataclass(frozen=True)
class MonthsPace:
    spent: float
    today: date
    cap: float | None

    @property
    def a_day(self) -> float:
        """The average of the month's days so far, today included."""
        return self.spent / self.today.day

    @property
    def projected(self) -> float:
        """What the month would come to if no cap stopped it."""
        return self.a_day * calendar.monthrange(self.today.year, self.today.month)[1]

    @property
    def stops_on(self) -> date | None:
        if not self.cap or self.projected <= self.cap:
            return None
        return max(self.today, self.today.replace(day=1) + timedelta(math.ceil(self.cap / self.a_day) - 1))

    def __str__(self) -> str:
        pace = f"At {usd(self.a_day)} a day, the month comes to {usd(round(self.projected, 2))}."
        if not self.cap:
            return pace
        if self.spent >= self.cap:
            return f"{pace} The cap is reached, and work has stopped."
        stop = f" The cap stops work on {self.stops_on:%b} {self.stops_on.day}." if self.stops_on else ""
        return f"{pace}{stop} {usd(self.cap - self.spent)} is left."
