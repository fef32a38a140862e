"""What a sample of wins and losses can tell. Nothing here reads or writes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, pvariance
from typing import Literal

Conclusion = Literal["better", "no worse", "worse", "can't tell"]
EVEN = 0.5
NO_WORSE_FROM = 0.4  # No sample can prove two recipes equal, so this much of a shortfall is allowed for.
Z_95 = 1.96
# Agresti and Coull's adjustment, which keeps a handful of briefs that all go one way from looking certain.
IMAGINED = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True)
class Share:
    """How often a recipe is preferred, a tie counting as half, with a 95% interval."""

    value: float
    low: float
    high: float

    @property
    def conclusion(self) -> Conclusion:
        if self.low > EVEN:
            return "better"
        if self.high < EVEN:
            return "worse"
        return "no worse" if self.low >= NO_WORSE_FROM else "can't tell"

    def __str__(self) -> str:
        return f"{self.value:.0%} ({self.low:.0%} to {self.high:.0%})"


def share_of(scores: Sequence[float]) -> Share:
    """One score a brief, from 0 to 1. Repeats of a brief go alike, so they are averaged first and not counted apart."""
    padded = [*scores, *IMAGINED]
    middle, margin = fmean(padded), Z_95 * math.sqrt(pvariance(padded) / len(padded))
    value = fmean(scores)
    return Share(value, low=min(max(middle - margin, 0), value), high=max(min(middle + margin, 1), value))
