"""Gather a translation's materials: its original as the translator is to see it, and its place on the site."""

import os
from pathlib import Path

from nightdesk.briefs.brief import Brief
from nightdesk.checks.native import body_of
from nightdesk.errors import InputError
from nightdesk.keys import Keys
from nightdesk.languages import language_name
from nightdesk.materials.neighbours import Neighbours, Sites
from nightdesk.materials.originals import MAX_BYTES
from nightdesk.materials.site_translations import to_be_translated
from nightdesk.materials.transcription import Faithful
from nightdesk.pipelines.decisions import Edition
from nightdesk.pipelines.gathering import Gathered, naming, own_style
from nightdesk.sites.front_matter import with_fields
from nightdesk.sites.site import Pairing
from nightdesk.sites.tongues import language_of_text
from nightdesk.snapshot import Snapshot
from nightdesk.storage.materials import TRANSLATED, Materials, Original, Translating
from nightdesk.storage.piece import HANDOVER, Piece, Record
from nightdesk.text import read_bytes

MAX_PAGE_BYTES = 100_000  # of all of a site's pages together, which one reply has to hold


def gather_for_translation(piece: Piece, record: Record, edition: Edition, sites: Sites) -> Gathered:
    brief, gathered = record.brief, Gathered()
    assert brief.translation_of and brief.language
    source = Piece(piece.workspace, brief.translation_of)
    its_original = source.materials(edition.number).original
    earlier = piece.materials(record.based_on) if record.based_on else Materials()
    original, before = earlier.original, earlier.translating.files if earlier.translating else {}

    with naming("translate"):
        files = _as_shown(
            edition.files if its_original else edition.files.without([HANDOVER]), brief, its_original, sites
        )
        if its_original and not original:
            original = _at_its_place(brief, its_original, files, sites, gathered)
            as_it_was = _as_shown(source.kept(its_original.files), brief, its_original, sites)
            # The site's own translation is taken to follow the text as it was before the change. With no change, or
            # once this piece has written there, nothing says what it follows, and the two are compared whole.
            if original.entry in original.files and as_it_was != files and not record.published:
                before = gathered.digests(as_it_was)

    gathered.materials.style, gathered.materials.original = own_style(brief), original
    gathered.materials.translating = Translating(
        edition=edition.number, digest=edition.digest, files=gathered.digests(files), before=before
    )
    return gathered


def pairing_for(brief: Brief, neighbours: Neighbours | None) -> Pairing:
    """Where the translation of a user's own post goes. Raises `InputError` if its site has no such place."""
    assert brief.base and brief.language
    post = Path(brief.source_path(brief.base)).resolve()
    if neighbours:
        return neighbours.site.translation_of(post, brief.language)
    name = post.name.partition(".")[0] if len(post.suffixes) > 1 and len(post.suffixes[-2]) == 3 else post.stem
    return Pairing(post.with_name(f"{name}.{brief.language.lower()}{post.suffix}"), {}, [])


def _as_shown(files: Snapshot, brief: Brief, its_original: Original | None, sites: Sites) -> Snapshot:
    """Code sets whatever has one right value in the translation, so that the translator only has to keep it."""
    assert brief.language
    entry = its_original.entry if its_original else next(iter(files.matching(["*.md"])), "index.html")
    if not entry.endswith(".md"):
        files = to_be_translated(files, entry) if its_original else files
        if sum(len(files[name]) for name in files.matching(TRANSLATED)) > MAX_PAGE_BYTES:
            raise InputError(
                f"its pages come to more than the limit of {MAX_PAGE_BYTES // 1000} KB for one translation"
            )
        return files
    text, neighbours = _text_of(entry, files[entry]), sites.of(brief)
    _refuse_same_language(text, brief.language)
    post = Path(brief.source_path(brief.base)).resolve() if brief.base else None
    if neighbours:
        text = neighbours.links.for_language(text, post, brief.language)
    if not post:
        return files.with_files({entry: text.encode()})
    pairing = pairing_for(brief, neighbours)  # Its pictures are on the site already, or go there with the original.
    return Snapshot({entry: with_fields(text, pairing.fields, pairing.dropped).encode()})


def _at_its_place(brief: Brief, its_original: Original, files: Snapshot, sites: Sites, gathered: Gathered) -> Original:
    """Where the translation goes, with whatever is there already."""
    assert brief.language
    home = brief.home
    if its_original.entry.endswith(".md"):
        places = {its_original.entry: Path(os.path.relpath(pairing_for(brief, sites.of(brief)).path, home)).as_posix()}
    else:
        places = {name: f"{brief.language.lower()}/{name}" for name in files}
    present = {name: read_bytes(home / place, MAX_BYTES) for name, place in places.items() if (home / place).is_file()}
    changed = {"files": gathered.digests(present), "places": places, "language": brief.language, "entry_only": False}
    return its_original.model_copy(update=changed)


def _refuse_same_language(text: str, language: str) -> None:
    if language_of_text(body_of(text)) == language:
        raise InputError(f"the original is in {language_name(language)} already")


def _text_of(name: str, content: bytes) -> str:
    """Keys stay in it here. They are hidden when a model is shown it, and put back in what the model writes."""
    if (text := Faithful(Keys({})).decoded(name, content)) is None:
        raise InputError(f"the original's {name} is not readable as text; save it as UTF-8")
    return text
