"""The levels that a brief can run at."""

from pydantic import BaseModel, ConfigDict, Field

from nightdesk.choices import Thinking, Tier


class Level(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
    name: str
    tier: Tier = Field(default="mid", alias="model")  # pipeline.toml calls it `model`
    thinking: Thinking = "least"
    rounds: int = Field(default=1, ge=1, le=10)
    short: bool = False  # prompts leave out examples and craft advice
    plain: bool = False  # one reply, no tools, no evaluator
    as_in_chat: bool = False  # a plain reply gets the whole brief and its sources, and none of our advice
    time: float = Field(default=1, gt=0)  # its share of the deadline; what a level leaves passes down


LADDER = (
    Level(name="full", thinking="deep", rounds=5, time=65),
    Level(name="reduced", rounds=2, short=True, time=20),
    Level(name="minimal", model="cheap", short=True, plain=True, time=15),
)
