"""Limits on how many requests each model takes."""

import math
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass

from nightdesk.simulator.exchange import Refused

MINUTE, DAY = 60, 86_400
# Google advises a wait of seconds even when the quota that ran out is the day's.
DAILY_ADVICE = 20


@dataclass(frozen=True)
class Quota:
    """Requests to one model, in any minute and in any day of simulated time. None is no limit."""

    per_minute: int | None = None
    per_day: int | None = None


class QuotaUse:
    def __init__(self) -> None:
        self._moments: defaultdict[str, list[float]] = defaultdict(list)

    def take(self, model: str, quota: Quota, now: float) -> int | None:
        """Count a request, or refuse it without counting it. Returns how many more this minute has room for."""
        moments = self._moments[model]
        del moments[: bisect_right(moments, now - DAY)]
        if quota.per_day is not None and len(moments) >= quota.per_day:
            raise Refused(429, _exceeded(model, quota.per_day), "daily_quota", DAILY_ADVICE)
        recent = moments[bisect_right(moments, now - MINUTE) :]
        if quota.per_minute is not None and len(recent) >= quota.per_minute:
            oldest = recent[-quota.per_minute] if quota.per_minute else now
            raise Refused(429, _exceeded(model, quota.per_minute), "minute_quota", math.ceil(oldest + MINUTE - now))
        moments.append(now)
        return None if quota.per_minute is None else quota.per_minute - len(recent) - 1


def _exceeded(model: str, limit: int) -> str:
    return f"You exceeded your current quota. Quota exceeded for requests, limit: {limit}, model: {model}"
