"""How many briefs at a time fit in what is left of a model's rate limits, as Claude's response headers tell it."""

from collections.abc import Mapping

MOST_BRIEFS = 32  # A kill or a Ctrl-C wastes every call in flight, so there is a ceiling.
# About what one brief uses in a minute. A model writes some 80 tokens a second, and cached input is not counted.
USED_A_MINUTE = {"requests": 4, "input-tokens": 20_000, "output-tokens": 5000}


def briefs_allowed(headers: Mapping[str, str]) -> int | None:
    """None if they don't say. A limit refills all the time, so what is left falls only while it is being outrun."""
    left = {kind: headers.get(f"anthropic-ratelimit-{kind}-remaining", "") for kind in USED_A_MINUTE}
    fitting = [int(count) // USED_A_MINUTE[kind] for kind, count in left.items() if count.isdecimal()]
    return max(min(*fitting, MOST_BRIEFS), 1) if fitting else None
