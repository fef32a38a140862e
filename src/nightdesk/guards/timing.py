"""Time limits that follow the size of the work. A limit that the user has set always wins."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from nightdesk.errors import InputError
from nightdesk.settings import Settings

# Each limit is the time that the slowest healthy model would need for a number of tokens.
SHORTEST_REPLY_TOKENS = 8000
QUEUEING_TOKENS = 2000  # stands for the wait before a reply begins
SHORTEST_SILENCE_TOKENS = 9000
CALLS_IN_A_STEP = 4
STEPS_IN_A_BRIEF = 4
SHORTEST_ECONOMY_MARGIN, LONGEST_ECONOMY_MARGIN = 1200, 3600
FLEX_QUEUE_SECONDS = 900  # Google aims to answer a flex call within this time.


@dataclass(frozen=True)
class Timing:
    """All results are in seconds."""

    settings: Settings
    slowest_speed: float  # tokens a second

    def call(self, max_tokens: int) -> float:
        return self.settings.call_timeout or self._writing(max_tokens)

    def silence(self, longest_part: int) -> float:
        """Nothing arrives while a model thinks, or while it writes a tool call, so the longer of the two must fit."""
        return self.settings.silence_timeout or max(longest_part, SHORTEST_SILENCE_TOKENS) / self.slowest_speed

    def step(self, max_tokens: int) -> float:
        return self.settings.step_timeout or self._roomy_step(max_tokens)

    def brief(self, max_tokens: int) -> float:
        return self.settings.deadline or STEPS_IN_A_BRIEF * max(self.step(max_tokens), self._roomy_step(max_tokens))

    def _roomy_step(self, max_tokens: int) -> float:
        # A short limit on calls is no reason to hurry the browser, so it does not shorten the step.
        return CALLS_IN_A_STEP * max(self.call(max_tokens), self._writing(max_tokens))

    def _writing(self, max_tokens: int) -> float:
        return (max(max_tokens, SHORTEST_REPLY_TOKENS) + QUEUEING_TOKENS) / self.slowest_speed


def economy_margin(settings: Settings, seconds_until_due: float) -> float:
    """How long before the pieces are due economy mode ends, so that ordinary calls can still finish them."""
    return settings.deadline or min(max(seconds_until_due / 4, SHORTEST_ECONOMY_MARGIN), LONGEST_ECONOMY_MARGIN)


def seconds_until(due: str, now: datetime) -> float:
    """`due` is a span (`90m`, `12h`), the next such time of day (`07:30`), or a date and time."""
    if span := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smh])", due):
        return float(span[1]) * {"s": 1, "m": 60, "h": 3600}[span[2]]
    try:
        if clock := re.fullmatch(r"(\d\d?):(\d\d)", due):
            moment = now.replace(hour=int(clock[1]), minute=int(clock[2]), second=0, microsecond=0)
            if moment <= now:
                moment += timedelta(days=1)
        else:
            moment = datetime.fromisoformat(due)
    except ValueError:
        raise InputError(f"due: {due!r} is not a span (12h), a time (07:30) or a date and time") from None
    return moment.replace(tzinfo=moment.tzinfo or now.tzinfo).timestamp() - now.timestamp()
