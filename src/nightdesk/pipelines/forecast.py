"""What a brief will probably cost, worked out before anything is spent."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

from nightdesk.agent.messages import Usage
from nightdesk.briefs.brief import Brief
from nightdesk.briefs.style import StyleGuide
from nightdesk.choices import Role
from nightdesk.errors import InputError
from nightdesk.pipelines.dossier import Dossier
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.pipelines.sizes import LIKELY_EDITS, VERDICTS, draft_size, is_long, part_size, plan_size
from nightdesk.providers.endpoints import Lineup
from nightdesk.research.local import folder_files, media_kind
from nightdesk.research.reading import is_url
from nightdesk.settings import Settings
from nightdesk.storage.pace import Paces
from nightdesk.text import likely_tokens, usd

INSTRUCTION_TOKENS = 1400  # a role's own prompt, with its tools or schema
SCREENSHOT_TOKENS, PICTURE_TOKENS = 4500, 600
USING_A_PAGE = Usage(input_tokens=12_000, output_tokens=2500)  # over all of a judge's turns, after caching
SHOWN_TOKENS = 10_000  # about as much of the sources as a prompt holds; the rest is read through a tool
UNSEEN_SOURCE_TOKENS = 3500  # for a page or a document, whose size says little of its text
BYTES_PER_TOKEN = 3.3
USABLE_SHARE = Decimal("0.7")  # A piece that costs under this share of its budget is never stepped down.
MAX_NAMED = 5
NO_STYLE = StyleGuide()


@dataclass(frozen=True)
class Forecast:
    """In dollars, at the ladder's top level."""

    first_pass: Decimal  # a plan, a draft and a verdict
    revision: Decimal  # with its verdict
    reading: Decimal  # of the sources that do not fit the prompt
    part: Decimal = Decimal(0)  # one part of it, if it should turn out long, with its verdict and a fix

    @property
    def likely(self) -> Decimal:
        return self.first_pass + self.reading + self.revision

    @property
    def enough(self) -> Decimal:
        return enough_for(self.likely)


def enough_for(likely: Decimal) -> Decimal:
    """A budget that would cover work of this likely cost, in round cents."""
    return Decimal(math.ceil(likely / USABLE_SHARE * 20) * 5) / 100


class Forecaster:
    def __init__(self, lineup: Lineup, paces: Paces, style: StyleGuide, batch: bool) -> None:
        self._lineup, self._paces = lineup, paces
        self._style_tokens = likely_tokens(style.text)
        # Looking a price up is slow, and a dry run may have 100,000 briefs.
        now = datetime.now(UTC)
        self._per_input, self._per_output = (
            {it.model: it.price.cost(thousand, now, batch) / 1000 for it in lineup.endpoints}
            for thousand in (Usage(input_tokens=1000), Usage(output_tokens=1000))
        )

    def of(self, brief: Brief, pipeline: Pipeline) -> Forecast:
        level = pipeline.definition.ladder[0]
        draft = draft_size(pipeline, Dossier(brief, NO_STYLE).demands(None)).likely
        sources = sum(_source_tokens(brief, address) for address in brief.sources)
        asked = likely_tokens(brief.request) + PICTURE_TOKENS * len(brief.assets)
        if brief.translation_of:
            asked += (draft := _base_tokens(brief) or draft)
        elif brief.base:
            asked, draft = asked + _base_tokens(brief), LIKELY_EDITS
        context = INSTRUCTION_TOKENS + self._style_tokens + asked + min(sources, SHOWN_TOKENS)

        def call(role: Role, added_input: int, reply: int) -> Decimal:
            choice = self._lineup.choice(role, level.tier, level.thinking)
            model = choice.endpoint.model
            thinking = round(self._paces.of(choice.endpoint.name, choice.effort).thinking_tokens)
            return (context + added_input) * self._per_input[model] + (thinking + reply) * self._per_output[model]

        if level.plain:
            unshown = max(sources - SHOWN_TOKENS, 0) if level.as_in_chat else 0
            return Forecast(first_pass=call("builder", unshown, draft), revision=Decimal(0), reading=Decimal(0))
        screenshots = SCREENSHOT_TOKENS if pipeline.is_page else 0
        planned = plan_size(brief, pipeline).likely
        verdict = call("evaluator", planned + draft + screenshots, VERDICTS.likely)
        builder = self._lineup.choice("builder", level.tier, level.thinking).endpoint.model
        plan = Decimal(0) if brief.translation_of else call("planner", 0, planned)
        tokens = part_size(pipeline)
        part = call("builder", planned, tokens) + call("evaluator", planned + tokens + screenshots, VERDICTS.likely)
        making = part * draft / tokens if is_long(brief, pipeline) else call("builder", planned, draft)
        return Forecast(
            first_pass=plan + making + verdict,
            part=part + call("fixer", planned + tokens, LIKELY_EDITS),
            revision=call("fixer", planned + draft, LIKELY_EDITS) + verdict,
            reading=max(sources - SHOWN_TOKENS, 0) * self._per_input[builder],
        )

    def of_a_ruling(self, brief: Brief, pipeline: Pipeline) -> Decimal:
        """For a comparison's judge, which reads two articles or uses two pages."""
        choice = self._lineup.choice(None, "mid", "deep")
        sources = min(sum(_source_tokens(brief, address) for address in brief.sources), SHOWN_TOKENS)
        article = _base_tokens(brief) or draft_size(pipeline, Dossier(brief, NO_STYLE).demands(None)).likely
        given = INSTRUCTION_TOKENS + self._style_tokens + likely_tokens(brief.request) + sources
        given += 2 * (USING_A_PAGE.input_tokens if pipeline.is_page else article)
        written = round(self._paces.of(choice.endpoint.name, choice.effort).thinking_tokens) + VERDICTS.likely
        written += 2 * USING_A_PAGE.output_tokens if pipeline.is_page else 0
        return given * self._per_input[choice.endpoint.model] + written * self._per_output[choice.endpoint.model]


def size_of(brief: Brief) -> Hashable:
    """Briefs for which this is equal have the same forecast, to within a fraction of a cent."""
    written = len(brief.notes) + sum(map(len, brief.extra.values()))
    asked = brief.kind, brief.known_language, brief.length, brief.length_range, written // 200
    return asked, brief.origin, tuple(brief.sources), brief.base, len(brief.assets), bool(brief.translation_of)


def _base_tokens(brief: Brief) -> int:
    """A post is shown whole. Of a site, a prompt holds about as much as of sources."""
    if not brief.base:
        return 0
    path = Path(brief.source_path(brief.base))
    return round(path.stat().st_size / BYTES_PER_TOKEN) if path.is_file() else SHOWN_TOKENS


def _source_tokens(brief: Brief, address: str) -> int:
    if is_url(address):
        return UNSEEN_SOURCE_TOKENS
    path = Path(brief.source_path(address))
    try:
        if not path.is_dir():
            return _file_tokens(path)
        files = [file for file in folder_files(path, address).values() if not media_kind(file)]
        # A model looks things up in a large folder, and does not read it through.
        return min(sum(map(_file_tokens, files)), 4 * SHOWN_TOKENS)
    except (OSError, InputError):  # Reading it will name the problem.
        return 0


def _file_tokens(path: Path) -> int:
    if path.suffix.lower() in (".pdf", ".html", ".htm", ".docx"):
        return UNSEEN_SOURCE_TOKENS
    return round(path.stat().st_size / BYTES_PER_TOKEN)


@dataclass(frozen=True)
class Estimate:
    brief_id: str
    budget: Decimal
    forecast: Forecast

    @property
    def covered(self) -> bool:
        return self.forecast.first_pass <= self.budget

    @property
    def likely(self) -> Decimal:
        return min(self.forecast.likely, self.budget)


def shortfalls(estimates: Sequence[Estimate], settings: Settings) -> list[str]:
    """A sentence for each limit that is too low for the work, with the amount that would do."""
    short = [estimate for estimate in estimates if not estimate.covered]
    warnings = [
        f"{it.brief_id}: its budget of {usd(it.budget)} is too low for a checked piece, so expect a draft. "
        f"{usd(it.forecast.enough)} would cover it."
        for it in short[:MAX_NAMED]
    ]
    if others := short[MAX_NAMED:]:
        enough = max(it.forecast.enough for it in others)
        warnings.append(f"So are the budgets of {len(others):,} more. {usd(enough)} would cover any of them.")
    for name, cap in ("daily_budget", settings.daily_budget), ("monthly_budget", settings.monthly_budget):
        too_dear = [it.forecast.enough for it in estimates if cap and it.covered and it.forecast.first_pass > cap]
        if cap and too_dear:
            warnings.append(
                f"{name} is {usd(cap)}, which is too low to finish {len(too_dear):,} of these briefs. "
                f"{usd(max(too_dear))} would cover any one of them."
            )
    return warnings
