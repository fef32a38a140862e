"""Pydantic AI, with native structured output, an output tool that ends the builder's step, and placed cache points.

It runs without Prefect, which would only slow it. With --turns it measures its CPU under Prefect for overhead.py.
"""

import asyncio
import json
import sys
import time
from collections.abc import Sequence

from looking import Action, Image
from pydantic_ai import (
    Agent,
    BinaryContent,
    CachePoint,
    ModelRetry,
    NativeOutput,
    RunContext,
    Tool,
    ToolOutput,
    UsageLimits,
)
from usual_loop import (
    BUILDER,
    EFFORT,
    EVALUATOR,
    MAX_TOKENS,
    MODEL,
    PLANNER,
    TIMEOUT_SECONDS,
    USE_PAGE,
    Edit,
    Evaluation,
    File,
    Piece,
    Plan,
    Prompt,
    make,
    work_through,
)

SETTINGS = {
    "max_tokens": MAX_TOKENS,
    "timeout": TIMEOUT_SECONDS,
    "anthropic_effort": EFFORT,
    "anthropic_cache_instructions": True,
}


def save(ctx: RunContext[Piece], files: Sequence[File] = (), edits: Sequence[Edit] = ()) -> bool:
    """Write whole files, and replace passages that occur once. This ends your step."""
    try:
        ctx.deps.save(files, edits)
    except ValueError as error:
        raise ModelRetry(str(error)) from None
    return True


async def use_page(ctx: RunContext[Piece], steps: list[Action], fresh: bool = False, screenshot: bool = False):
    result = await ctx.deps.look.use_page(steps, fresh, screenshot)
    return [result.text, *pictures(result.images)] if result.images else result.text


def pictures(images: Sequence[Image]) -> list[BinaryContent]:
    return [BinaryContent(image.jpeg, media_type="image/jpeg") for image in images]


def agent(instructions: str, **options: object) -> Agent:
    return Agent(f"anthropic:{MODEL}", instructions=instructions, model_settings=SETTINGS, **options)


planner = agent(PLANNER)
builder = agent(BUILDER, output_type=ToolOutput(save, name="save"))
reader = agent(EVALUATOR, output_type=NativeOutput(Evaluation))
tester = agent(EVALUATOR, output_type=NativeOutput(Evaluation), tools=[Tool(use_page, description=USE_PAGE)])


class Team:
    def __init__(self, piece: Piece) -> None:
        self._piece = piece

    async def plan(self, brief: str) -> Plan:
        return (await planner.run(brief, output_type=NativeOutput(self._piece.plan_type))).output

    async def build(self, prompt: Prompt) -> None:
        await builder.run([prompt.context, CachePoint(), prompt.task], deps=self._piece)

    async def evaluate(self, prompt: Prompt) -> Evaluation:
        content = [prompt.context, CachePoint(), prompt.task]
        if not self._piece.is_page:
            return (await reader.run(content)).output
        # The turn after the probes reads all of this again. It is usually the last, so nothing later is cached.
        return (await tester.run([*content, *pictures(prompt.images), CachePoint()], deps=self._piece)).output


def look(key: int) -> str:
    """Look something up."""
    return f"Entry {key}: nothing out of the ordinary was found here. " * 4


def time_turns(shapes: list[tuple[int, int]]) -> None:
    """Print the CPU seconds for each number of conversations and of turns."""
    from prefect import flow
    from pydantic_ai.durable_exec.prefect import PrefectDurability

    looker = agent("Look things up.", name="looker", tools=[look], capabilities=[PrefectDurability()])
    options = {"usage_limits": UsageLimits(request_limit=None), "model_settings": {"anthropic_cache": True}}

    @flow
    async def turns() -> None:
        for count, length in shapes:
            started = time.process_time()
            for number in range(count):
                await looker.run(f"{length} turns, number {number}", **options)
            print(time.process_time() - started)

    asyncio.run(turns())


if sys.argv[1] == "--turns":
    time_turns(json.loads(sys.argv[2]))
else:
    asyncio.run(work_through(lambda piece: make(piece, Team(piece))))
