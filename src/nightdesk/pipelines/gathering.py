"""Gather an edition's materials from the user's folders. Bad ones are refused here, before anything is spent."""

import os
import posixpath
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from nightdesk.briefs.brief import NOTHING, Brief
from nightdesk.briefs.style import StyleGuide
from nightdesk.checks.markdown import Document
from nightdesk.checks.native import as_article, body_of
from nightdesk.errors import InputError
from nightdesk.keys import Keys
from nightdesk.languages import language_name
from nightdesk.materials.assets import AssetFile, free_name, read_assets
from nightdesk.materials.neighbours import Neighbours, Sites
from nightdesk.materials.originals import read_base
from nightdesk.materials.transcription import Faithful
from nightdesk.pictures import is_picture
from nightdesk.pipelines.pipeline import Pipeline
from nightdesk.sites.tongues import language_of_text
from nightdesk.snapshot import Snapshot
from nightdesk.storage.materials import Asset, Materials, Original
from nightdesk.storage.piece import Piece, Record
from nightdesk.text import content_digest, fold


class Gathered:
    """Materials, with the contents of the files that they name."""

    def __init__(self) -> None:
        self.materials = Materials()
        self.contents: list[bytes] = []

    def digests(self, files: Mapping[str, bytes]) -> dict[str, str]:
        self.contents += files.values()
        return {name: content_digest(content) for name, content in files.items()}


def gather(piece: Piece, record: Record, pipeline: Pipeline, sites: Sites) -> Gathered:
    """For a piece that is no translation. A revision keeps the original that its text started from."""
    brief, gathered = record.brief, Gathered()
    materials, present = gathered.materials, Snapshot()
    materials.style = own_style(brief)
    neighbours = None if pipeline.is_page else sites.of(brief)
    if record.based_on and (original := piece.materials(record.based_on).original):
        materials.original, present = original, piece.kept(original.files)
    elif brief.base and not record.based_on:
        with naming("base"):
            materials.original, present = _original(brief, pipeline, neighbours, gathered)
    with naming("assets"):
        for asked_as, files in read_assets(brief).items():
            for file in files:
                asset = _placed(file, asked_as, brief, materials.original, present, neighbours)
                present = present.with_files({asset.name: file.content})
                materials.assets.append(asset)
                gathered.contents.append(file.content)
    if neighbours and (original := materials.original):
        title = Document(as_article(_text_of(original.entry, present))).title
        materials.related = neighbours.related(brief, original.language, own_posts(record), title)
    elif neighbours:
        language = brief.known_language or language_of_text(brief.topic) or neighbours.site.default_language
        materials.related = neighbours.related(brief, language, own_posts(record))
        materials.voice = neighbours.voice(brief, language, own_posts(record))
    return gathered


def own_style(brief: Brief) -> StyleGuide | None:
    if not brief.style_guide:
        return None
    with naming("style_guide"):
        is_none = fold(brief.style_guide) in NOTHING
        return StyleGuide() if is_none else StyleGuide.read(Path(brief.source_path(brief.style_guide)))


def own_posts(record: Record) -> list[Path]:
    """The files on a site that are this very piece."""
    base = [record.brief.source_path(record.brief.base)] if record.brief.base else []
    return [Path(where).resolve() for where in (*base, *(it.where for it in record.published.values()))]


@contextmanager
def naming(field: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{field}: {error}") from None


def _original(
    brief: Brief, pipeline: Pipeline, neighbours: Neighbours | None, gathered: Gathered
) -> tuple[Original, Snapshot]:
    assert brief.base
    base = read_base(Path(brief.source_path(brief.base)))
    if base.is_post == pipeline.is_page:
        raise InputError(f"{brief.base} is a {'post' if base.is_post else 'page'}, but the kind is {brief.kind}")
    if not base.is_post:
        from nightdesk.checks.hosts import hosts_named_in  # Its parser is slow to import, and only a site needs it.

        texts = Snapshot(base.files, Faithful(Keys({}))).texts(["*.html", "*.htm", "*.css", "*.js"])
        is_one_page = not Path(brief.source_path(brief.base)).is_dir()
        digests = gathered.digests(base.files)
        return Original(
            entry=base.entry, files=digests, hosts=hosts_named_in(texts), entry_only=is_one_page
        ), base.files

    files = Snapshot({pipeline.entry: base.files[base.entry]})
    language = language_of_text(body_of(_text_of(pipeline.entry, files)))
    if language and brief.language and language != brief.language.partition("-")[0]:
        raise InputError(
            f"{brief.base} reads as {language_name(language)}, but the language is {brief.language}; "
            "for a translation, put that in the `translate` column"
        )
    return Original(
        entry=pipeline.entry,
        files=gathered.digests(files),
        places={pipeline.entry: base.entry},
        language=brief.language or language,
        generator=neighbours and neighbours.site.generator,
        entry_only=True,
    ), files


def _placed(
    file: AssetFile,
    asked_as: str,
    brief: Brief,
    original: Original | None,
    present: Snapshot,
    neighbours: Neighbours | None,
) -> Asset:
    """On a user's own site a file goes where its like are, and `original` learns that place."""
    name = file.name
    if original and not original.entry.endswith(".md") and (is_picture(name) or name.endswith(".svg")):
        folders = Counter(posixpath.dirname(path) for path in original.files if is_picture(path))
        name = posixpath.join(max(folders, key=folders.__getitem__, default=""), name)
    name = address = free_name(name, file.content, present)
    if original and brief.base and original.entry.endswith(".md"):
        post = Path(brief.source_path(brief.base)).absolute()
        # Its name follows from its content, so it never takes the place of another file on the site.
        stem, suffix = posixpath.splitext(name)
        name = address = f"{stem}-{content_digest(file.content)[:8]}{suffix}"
        if neighbours:
            place = neighbours.site.place_for_file(post, name)
            original.places[name] = Path(os.path.relpath(place.path, post.parent.resolve())).as_posix()
            address = place.address
    digest = content_digest(file.content)
    return Asset(name=name, address=address, digest=digest, asked_as=asked_as, width=file.width, height=file.height)


def _text_of(name: str, files: Snapshot) -> str:
    return Faithful(Keys({})).read(name, files[name]) or ""
