"""A bench: everything that the steps of one edition work from, read from its piece's folder."""

import asyncio
from dataclasses import dataclass
from datetime import datetime

from nightdesk.desk import Desk
from nightdesk.pipelines.dossier import Dossier, earlier_in_series
from nightdesk.pipelines.environment import Equipment
from nightdesk.pipelines.library import Library
from nightdesk.pipelines.order import Order
from nightdesk.pipelines.outset import Outset, with_drawings
from nightdesk.pipelines.recipe import Recipe
from nightdesk.pipelines.rounds import Rounds
from nightdesk.pipelines.workshop import Workshop
from nightdesk.research.search import Search
from nightdesk.storage.piece import Piece, Record

MAX_WAITS_FOR_SOURCES = 2  # After this many runs, a piece is made from the sources that could be read.


@dataclass(frozen=True)
class Bench:
    recipe: Recipe
    rounds: Rounds
    dossier: Dossier
    equipment: Equipment
    workshop: Workshop


async def bench_for(piece: Piece, record: Record, recipe: Recipe, desk: Desk, order: Order) -> Bench:
    """Raises `InputError` if its materials are bad or its files are damaged."""

    def read_outset() -> Outset:
        return Outset.of(piece, record, order.stockroom.stock(piece, record), recipe.pipeline, desk.keys)

    def read_dossier() -> Dossier:
        return Dossier(
            record.brief,
            order.style,
            sources=library.sources,
            note=record.note,
            base_texts=rounds.base.texts(recipe.pipeline.editable),
            outset=outset,
            hand_edits=rounds.hand_edits(),
            earlier=earlier_in_series(piece.workspace, record.brief, datetime.now(desk.settings.timezone).date()),
        )

    outset = await with_drawings(await asyncio.to_thread(read_outset), desk.browser)
    recipe = recipe.with_pipeline(recipe.pipeline.for_original(outset.materials.original))
    rounds = Rounds(piece, record, recipe.pipeline, outset)
    may_wait = record.waits_for_sources < MAX_WAITS_FOR_SOURCES
    library = Library(piece, desk.keys, desk.settings.contact, order.local_sources, may_wait)
    dossier = await asyncio.to_thread(read_dossier)
    search = Search.configured(desk.settings, desk.keys, dossier.brief.known_language or "en")
    site = None if recipe.pipeline.is_page else order.stockroom.site_for(dossier)
    equipment = Equipment(library, desk.browser, search, dossier.hosts, site)
    return Bench(recipe, rounds, dossier, equipment, Workshop(piece, record, recipe.pipeline, rounds, dossier))
