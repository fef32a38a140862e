"""Google ADK: a Workflow with isolated contexts, output schemas, and a tool that ends the builder's step."""

import asyncio

from anthropic import AsyncAnthropic
from google.adk.agents import Context, LlmAgent
from google.adk.agents.context_cache_config import ContextCacheConfig
from google.adk.apps import App
from google.adk.models.anthropic_llm import AnthropicGenerateContentConfig, AnthropicLlm
from google.adk.models.llm_request import LlmRequest
from google.adk.runners import InMemoryRunner
from google.adk.tools import ToolContext
from google.adk.workflow import START, Workflow, node
from google.genai import types
from looking import Action, Image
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

claude = AnthropicLlm(model=MODEL, max_tokens=MAX_TOKENS, client=AsyncAnthropic(timeout=TIMEOUT_SECONDS))
# Unless it is told that the model thinks, ADK forces the call that carries a schema, which this model refuses.
CONFIG = AnthropicGenerateContentConfig(effort=EFFORT, thinking_config=types.ThinkingConfig(thinking_budget=-1))


def agent(name: str, instruction: str, **options: object) -> LlmAgent:
    return LlmAgent(name=name, model=claude, instruction=instruction, generate_content_config=CONFIG, **options)


def uncached(callback_context: Context, llm_request: LlmRequest) -> None:
    """ADK caches a whole request or none of it, which pays only if the conversation goes on."""
    llm_request.cache_config = None


def picture(image: Image) -> types.Part:
    return types.Part.from_bytes(data=image.jpeg, mime_type="image/jpeg")


def content(prompt: Prompt) -> types.Content:
    texts = [types.Part(text=prompt.context), types.Part(text=prompt.task)]
    return types.Content(role="user", parts=[*texts, *map(picture, prompt.images)])


class Team:
    def __init__(self, piece: Piece, ctx: Context) -> None:
        def save(tool_context: ToolContext, files: list[File] = [], edits: list[Edit] = []) -> str:  # noqa: B006
            """Write whole files, and replace passages that occur once. This ends your step."""
            try:
                piece.save(files, edits)
            except ValueError as error:
                return str(error)
            tool_context.actions.skip_summarization = True
            return "Saved."

        async def use_page(steps: list[Action], fresh: bool = False, screenshot: bool = False):
            result = await piece.look.use_page(steps, fresh, screenshot)
            return {"result": result.text} | {f"picture {at}": picture(it) for at, it in enumerate(result.images)}

        use_page.__doc__ = USE_PAGE
        one_turn = {"before_model_callback": uncached}
        self._ctx, self._plan_type = ctx, piece.plan_type
        self._planner = agent("planner", PLANNER, output_schema=piece.plan_type, **one_turn)
        self._builder = agent("builder", BUILDER, tools=[save], **one_turn)
        looking = {"tools": [use_page]} if piece.is_page else one_turn
        self._evaluator = agent("evaluator", EVALUATOR, output_schema=Evaluation, **looking)

    async def plan(self, brief: str) -> Plan:
        return self._plan_type.model_validate(await self._ctx.run_node(self._planner, brief))

    async def build(self, prompt: Prompt) -> None:
        await self._ctx.run_node(self._builder, content(prompt))

    async def evaluate(self, prompt: Prompt) -> Evaluation:
        return Evaluation.model_validate(await self._ctx.run_node(self._evaluator, content(prompt)))


async def make_one(piece: Piece) -> None:
    @node(rerun_on_resume=True)
    async def loop(ctx: Context) -> None:
        await make(piece, Team(piece, ctx))

    workflow = Workflow(name="pipeline", edges=[(START, loop)])
    app = App(name="desk", root_agent=workflow, context_cache_config=ContextCacheConfig(ttl_seconds=300))
    runner = InMemoryRunner(app=app)
    session = await runner.session_service.create_session(app_name="desk", user_id="desk")
    message = types.Content(role="user", parts=[types.Part(text="Begin.")])
    async for _ in runner.run_async(user_id="desk", session_id=session.id, new_message=message):
        pass


asyncio.run(work_through(make_one))
