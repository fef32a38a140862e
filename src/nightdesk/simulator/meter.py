"""The simulator's own bill. It shares no code and no price table with the ledger that is checked against it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from nightdesk.simulator.clock import Clock
from nightdesk.simulator.exchange import CACHE_SECONDS, Cloud, Counted, Seen, count_tokens

LOOKBACK = 20  # blocks before a mark in which Claude looks for an entry
HIDDEN_TOOL_PROMPT = 350
CACHE_WRITE, HOUR_CACHE_WRITE, REGIONAL = Decimal("1.25"), Decimal(2), Decimal("1.1")


@dataclass(frozen=True)
class LongPrompt:
    """The prices of a whole request whose prompt has more than `above` tokens."""

    above: int
    input: str
    output: str
    cache_read: str


@dataclass(frozen=True)
class Model:
    input: str  # dollars per million tokens
    output: str
    cache_read: str
    smallest_cached: int
    thinking: tuple[str, ...]  # the settings it accepts
    max_output: int
    default_effort: str = "medium"
    long_prompt: LongPrompt | None = None


ADAPTIVE = ("adaptive", "effort")
LEVELS = ("low", "medium", "high")
MODELS = {
    "claude-opus-5-6": Model("4", "20", "0.20", 512, ADAPTIVE, 128_000),
    "claude-sonnet-5-6": Model("2", "10", "0.10", 512, ADAPTIVE, 128_000),
    "claude-haiku-5-5": Model(
        "0.10",
        "0.50",
        "0.01",
        512,
        (*ADAPTIVE, "disabled"),
        128_000,
        "medium",
        LongPrompt(100_000, "0.50", "2.50", "0.05"),
    ),
    "claude-sonnet-4-6": Model("3", "15", "0.30", 1024, (*ADAPTIVE, "enabled", "disabled"), 64_000),
    "claude-haiku-4-5": Model("1", "5", "0.10", 4096, ("enabled", "disabled"), 64_000),
    "gemini-helium": Model("1.50", "7.50", "0.075", 4096, ("minimal", *LEVELS, "xhigh"), 65_536, "high"),
    "gemini-3.8-flash": Model("1.50", "7.50", "0.15", 4096, LEVELS, 65_536),
    "gemini-3.5-flash-lite": Model("0.30", "2.50", "0.03", 4096, ("minimal", *LEVELS), 65_536, "minimal"),
    "gemini-3.1-pro-preview": Model(
        "2", "12", "0.20", 4096, LEVELS, 65_536, "high", LongPrompt(200_000, "4", "18", "0.40")
    ),
}
# In a batch or as flex, these models' cached tokens cost this share of their usual price, and not half of it.
DISCOUNTED_CACHE_SHARE = {"gemini-3.5-flash-lite": Decimal(2) / 3, "gemini-3.1-pro-preview": Decimal(1)}


@dataclass
class Charge:
    """`tokens` are those that are billed. They are lowered if the call is cut short."""

    model: str
    role: str
    tokens: Counted
    fault: str | None
    batch: bool
    inference_geo: str | None = None
    cloud: Cloud | None = None
    flex: bool = False

    @property
    def cost(self) -> Decimal:
        model, tokens = MODELS[self.model], self.tokens
        prices = model.long_prompt if model.long_prompt and tokens.prompt > model.long_prompt.above else model
        written = (tokens.cache_write - tokens.hour_cache_write) * CACHE_WRITE
        written += tokens.hour_cache_write * HOUR_CACHE_WRITE
        fresh = (tokens.input + written) * Decimal(prices.input) + tokens.output * Decimal(prices.output)
        cached = tokens.cache_read * Decimal(prices.cache_read)
        if self.batch or self.flex:
            fresh, cached = fresh / 2, cached * DISCOUNTED_CACHE_SHARE.get(self.model, Decimal("0.5"))
        cost = (fresh + cached) / 1_000_000
        regional = self.cloud.regional if self.cloud else self.inference_geo == "us"
        return cost * REGIONAL if regional else cost


@dataclass(frozen=True)
class Prefix:
    key: bytes
    tokens: int


@dataclass
class CacheEntry:
    ready: float
    life: int
    expires: float


class Meter:
    def __init__(self, clock: Clock) -> None:
        self.count: Callable[[str], int] = count_tokens
        self.charges: list[Charge] = []
        self._clock = clock
        self._cached: dict[bytes, CacheEntry] = {}

    @property
    def bill(self) -> Decimal:
        return sum((charge.cost for charge in self.charges), Decimal(0))

    def count_uncached(self, seen: Seen) -> Counted:
        return Counted(input=self._prefixes(seen)[-1].tokens)

    def count_cached(self, seen: Seen, latency: float) -> Counted:
        """Claude caches up to the marks it is given, at a surcharge. Gemini caches any long prefix, for nothing.

        An entry's life runs from the start of the request, but it can be read only once the response has begun.
        """
        claude, now, prefixes = seen.provider == "anthropic", self._clock.now(), self._prefixes(seen)
        lives = {
            at: segment.cache_seconds or CACHE_SECONDS
            for at, segment in enumerate(seen.segments)
            if (segment.cache_seconds or not claude) and prefixes[at].tokens >= MODELS[seen.model].smallest_cached
        }
        reachable = {prefix for mark in lives for prefix in prefixes[max(0, mark - LOOKBACK) : mark + 1]}
        read = 0
        for prefix in reachable:
            if (entry := self._cached.get(prefix.key)) and entry.ready <= now < entry.expires:
                read, entry.expires = max(read, prefix.tokens), now + entry.life
        for mark, life in lives.items():
            if not (entry := self._cached.get(prefixes[mark].key)) or entry.expires <= now:
                self._cached[prefixes[mark].key] = CacheEntry(now + latency, life, now + life)

        def written(least_life: int) -> int:
            ends = [prefixes[mark].tokens for mark, life in lives.items() if claude and life >= least_life]
            return max([read, *ends]) - read

        return Counted(
            input=prefixes[-1].tokens - read - written(CACHE_SECONDS),
            cache_read=read,
            cache_write=written(CACHE_SECONDS),
            hour_cache_write=written(CACHE_SECONDS + 1),
        )

    def _prefixes(self, seen: Seen) -> list[Prefix]:
        claude = seen.provider == "anthropic"
        # On Claude, a change of effort invalidates the cache.
        running = hashlib.sha256(f"{seen.model} {seen.effort if claude else ''}".encode())
        total, prefixes = HIDDEN_TOOL_PROMPT if claude and seen.tools else 0, []
        for segment in seen.segments:
            running.update(segment.text.encode(errors="replace"))
            total += 3 + (self.count(segment.text) if segment.tokens is None else segment.tokens)
            prefixes.append(Prefix(running.digest(), total))
        return prefixes
