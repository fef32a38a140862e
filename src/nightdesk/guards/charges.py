"""What a call has cost. If its usage never arrives, that is an estimate for the ledger and a bound for the caps."""

from dataclasses import dataclass, replace

from nightdesk.agent.messages import Usage
from nightdesk.errors import CallEnding
from nightdesk.providers.base import Progress
from nightdesk.providers.prices import Price
from nightdesk.storage.pace import Pace
from nightdesk.storage.rows import CallRow

TURNED_AWAY_SECONDS = 10  # a connection that closes this soon, with no response, has not reached a model
HANG_UP_SECONDS = 2  # A provider may take this long to notice that nobody is listening.
FASTEST_PLAUSIBLE_SPEED = 250  # tokens a second, unless the model has been seen to write faster
SPEED_MARGIN = 1.25


@dataclass(frozen=True)
class Sent:
    """What was known of a call when it left. All counts are in tokens."""

    likely_input: int
    input_bound: int
    likely_reply: int  # thinking aside
    max_tokens: int
    pace: Pace
    stops_on_hang_up: bool


@dataclass(frozen=True)
class Charge:
    likely: Usage
    most_input: int
    most_output: int


FREE = Charge(Usage(), most_input=0, most_output=0)


def interrupted_charge(sent: Sent, ending: CallEnding, progress: Progress, seconds: float) -> Charge:
    """`seconds` is how long the request was open."""
    turned_away = ending == "dropped" and not progress.answered and seconds < TURNED_AWAY_SECONDS
    if ending == "refused" or turned_away:
        return FREE
    if ending == "failed_midway":  # Providers do not bill their own failures, but none says so of one inside a stream.
        return Charge(Usage(), _input_bound(sent, progress), _most_written(sent, progress, seconds))
    if not sent.stops_on_hang_up:
        return whole_reply_charge(sent, progress)

    if progress.answered:
        # Text that has arrived shows that the thinking is over.
        least = progress.written_tokens and progress.written_tokens + round(sent.pace.thinking_tokens)
        by_the_clock = round(sent.pace.tokens_per_second * seconds)
        output = min(max(by_the_clock, least), _whole_reply(sent, progress))
    else:
        output = 0
    most_output = max(output, _most_written(sent, progress, seconds))
    return Charge(_usage(sent, progress, output), _input_bound(sent, progress), most_output)


def whole_reply_charge(sent: Sent, progress: Progress) -> Charge:
    """For a reply that was written to its end with nobody there to count it."""
    usage = _usage(sent, progress, _whole_reply(sent, progress))
    return Charge(usage, _input_bound(sent, progress), sent.max_tokens)


def counted_row(row: CallRow, usage: Usage, price: Price) -> CallRow:
    cost = price.cost(usage, row.ts, row.batch)
    uncached = Usage(input_tokens=usage.prompt_tokens, output_tokens=usage.output_tokens, regional=usage.regional)
    saving = price.cost(uncached, row.ts, row.batch) - cost
    row = replace(row, cost_usd=float(cost), at_most_usd=float(cost), cache_saving_usd=float(saving))
    return replace(row, estimated=False, **usage.model_dump())


def flex_row(row: CallRow, usage: Usage, price: Price) -> CallRow:
    """The reply's own word on its tier decides. Without one, the half price is likely and the full price possible."""
    if usage.flex is not None:
        return counted_row(replace(row, batch=usage.flex), usage, price)
    return replace(counted_row(row, usage, price), estimated=True, at_most_usd=float(price.cost(usage, row.ts)))


def estimated_row(row: CallRow, charge: Charge, price: Price, surely_half: bool) -> CallRow:
    cost = price.cost(charge.likely, row.ts, row.batch)
    most = price.worst(charge.most_input, charge.most_output, row.ts, surely_half)
    return replace(row, cost_usd=float(cost), at_most_usd=float(most), estimated=True, **charge.likely.model_dump())


def _whole_reply(sent: Sent, progress: Progress) -> int:
    return min(round(sent.pace.thinking_tokens) + max(sent.likely_reply, progress.written_tokens), sent.max_tokens)


def _most_written(sent: Sent, progress: Progress, seconds: float) -> int:
    speed = max(FASTEST_PLAUSIBLE_SPEED, sent.pace.fastest * SPEED_MARGIN)
    return min(max(round(speed * (seconds + HANG_UP_SECONDS)), progress.written_tokens), sent.max_tokens)


def _input_bound(sent: Sent, progress: Progress) -> int:
    return progress.input.prompt_tokens if progress.input else sent.input_bound


def _usage(sent: Sent, progress: Progress, output_tokens: int) -> Usage:
    counted = progress.input or Usage(input_tokens=min(sent.likely_input, sent.input_bound))
    thinking_tokens = min(round(sent.pace.thinking_tokens), output_tokens)
    return counted.model_copy(update={"output_tokens": output_tokens, "thinking_tokens": thinking_tokens})
