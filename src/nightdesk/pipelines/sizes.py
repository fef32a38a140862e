"""How many tokens each step takes, thinking aside."""

from nightdesk.agent.messages import ReplySize
from nightdesk.briefs.brief import Brief
from nightdesk.checks.findings import Demands
from nightdesk.guards.bounds import text_bound
from nightdesk.languages import CHARACTERS_PER_WORD, length_unit
from nightdesk.pipelines.dossier import Dossier
from nightdesk.pipelines.excerpts import SHOWN_CHARS_WHEN_SHORT
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.pipelines.prompting import usual_length
from nightdesk.pipelines.recipe import Recipe
from nightdesk.pipelines.spec import Spec
from nightdesk.storage.materials import TRANSLATED
from nightdesk.text import likely_tokens

PLAN = ReplySize(least=400, likely=700, most=2500)
SITE_PLAN = ReplySize(least=400, likely=2000, most=16_000)
LONG_PLAN = ReplySize(least=800, likely=2000, most=10_000)
VERDICTS = ReplySize(least=300, likely=600, most=2500)
PAGE = ReplySize(least=2000, likely=13_000, most=36_000)
SITE_PART = ReplySize(least=1500, likely=6000, most=20_000)
WORDS_IN_ONE_GO, USUAL_PART_WORDS = 9000, 1500
TOKENS_PER = {
    "words": ReplySize(least=1000, likely=1600, most=2200),
    "characters": ReplySize(least=600, likely=1100, most=1800),
}
PER_UNITS = 1000  # the figures above are for this many words or characters
LEAST_EDITS, LIKELY_EDITS = 300, 800
MARKUP_TOKENS, PASSAGE_TOKENS = 200, 100
LONGEST_TRANSLATION = 3  # times the original's tokens, as from English into Japanese
BYTES_PER_CHARACTER = 3  # in Japanese


def is_long(brief: Brief, pipeline: Pipeline) -> bool:
    """Whether it is an article to make in parts. Of a site, only its plan can tell."""
    per_word = CHARACTERS_PER_WORD if length_unit(brief.known_language) == "characters" else 1
    is_new = not (brief.base or brief.translation_of)
    return is_new and not pipeline.is_page and (brief.length or 0) > WORDS_IN_ONE_GO * per_word


def plan_size(brief: Brief, pipeline: Pipeline) -> ReplySize:
    if is_long(brief, pipeline):
        return LONG_PLAN
    return SITE_PLAN if pipeline.is_page and not brief.base else PLAN


def part_size(pipeline: Pipeline) -> int:
    """The likely tokens of a usual part."""
    return SITE_PART.likely if pipeline.is_page else USUAL_PART_WORDS * TOKENS_PER["words"].likely // PER_UNITS


def draft_size(pipeline: Pipeline, demands: Demands) -> ReplySize:
    usual = usual_length(pipeline, demands) or 0
    shortest, longest = demands.length or (usual, usual)
    rate = TOKENS_PER[length_unit(demands.language)]
    text = ReplySize(
        least=shortest * rate.least // PER_UNITS,
        likely=(shortest + longest) // 2 * rate.likely // PER_UNITS,
        most=longest * rate.most // PER_UNITS + MARKUP_TOKENS,
    )
    if not pipeline.is_page:
        return text
    return ReplySize(text.least + PAGE.least, text.likely + PAGE.likely, text.most + PAGE.most)


def whole_size(pipeline: Pipeline, dossier: Dossier, spec: Spec | None) -> ReplySize:
    """Of a reply that writes the whole piece. For a translation or a change, that follows from the present text."""
    outset, asked = dossier.outset, draft_size(pipeline, dossier.demands(spec))
    if dossier.placement and pipeline.is_page:
        return SITE_PART
    if outset.work == "translate":
        tokens = sum(map(likely_tokens, outset.to_translate.texts(TRANSLATED).values()))
        return ReplySize(least=tokens // 2, likely=tokens, most=tokens * LONGEST_TRANSLATION + MARKUP_TOKENS)
    if outset.work == "change":  # An edit spells out the old passage as well as the new.
        rewritten = 2 * likely_tokens(dossier.base_texts[pipeline.entry])
        return ReplySize(asked.least, asked.likely, asked.most if pipeline.is_page else asked.most + rewritten)
    return asked


def verdicts_size(open_claims: int) -> ReplySize:
    support = open_claims * PASSAGE_TOKENS
    return ReplySize(VERDICTS.least, VERDICTS.likely + support // 2, VERDICTS.most + support)


def revision_size(draft: ReplySize) -> ReplySize:
    """A revision is usually a few edits, but may write the whole piece again."""
    return ReplySize(min(LEAST_EDITS, draft.least), min(LIKELY_EDITS, draft.likely), draft.most)


def plain_input_bound(recipe: Recipe, dossier: Dossier) -> int:
    """A bound on the tokens of the plain level's prompt, with room for sources that have not been read yet."""
    prompt = recipe.prompt("minimal.md", dossier, None, short=True)
    unread = BYTES_PER_CHARACTER * SHOWN_CHARS_WHEN_SHORT if dossier.needs_sources else 0
    return sum(map(text_bound, (prompt.system, prompt.context, prompt.task))) + unread
