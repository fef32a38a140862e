"""Publish a piece, without ever overwriting what somebody else wrote."""

from dataclasses import replace
from datetime import datetime, timedelta

from nightdesk.briefs.brief import Brief
from nightdesk.briefs.progress import is_cancelled
from nightdesk.errors import InputError
from nightdesk.keys import Keys
from nightdesk.pipelines.decision_log import DecisionLog
from nightdesk.pipelines.sheets import PresentBriefs
from nightdesk.publishing.file_plan import FilePlan
from nightdesk.publishing.files import PageFolder, has_original, is_page, plan_in_folder, plan_in_place, write_files
from nightdesk.publishing.folders import SiteFolder
from nightdesk.publishing.plan import Plan, Target, plan_for
from nightdesk.publishing.wordpress import WordPress
from nightdesk.settings import Settings
from nightdesk.sites.configured import kind_of_site
from nightdesk.storage.piece import Piece, Publication, Record, stored_pieces
from nightdesk.storage.store import Store
from nightdesk.storage.workspace import Workspace
from nightdesk.text import digest

NOWHERE = "say where to publish: --to, or publish_to in nightdesk.toml"
PAGES_GO = "goes to a plain folder: `nightdesk publish --site folder --to DIR`"


def target_of(settings: Settings, keys: Keys) -> Target | PageFolder:
    if not ((kind := kind_of_site(settings)) and settings.publish_to):
        raise InputError(NOWHERE)
    if kind == "wordpress":
        return WordPress(settings.publish_to, keys)
    return PageFolder(settings.publish_to) if kind == "folder" else SiteFolder(kind, settings.publish_to)


def preview(
    settings: Settings, target: Target | PageFolder | None, piece: Piece, briefs: PresentBriefs, named: bool = False
) -> Plan | FilePlan:
    record = _record_of(piece)
    return _plan(target, piece, record, _still_wanted(briefs.of(record.brief)), _now(settings), named=named)


def publish(
    store: Store,
    target: Target | PageFolder | None,
    piece: Piece,
    briefs: PresentBriefs,
    automatic: bool = False,
    named: bool = False,
    log: DecisionLog | None = None,
) -> Plan | FilePlan:
    """Returns what was done. A piece that has an original goes back there, and needs no target."""
    with store.borrowing(piece):
        record, now = _record_of(piece), _now(store.settings)
        (log or DecisionLog(store, [piece])).notice_edits(piece, record)
        present = _still_wanted(briefs.of(record.brief))
        # The date may be moved without a new approval. It is stored, so that it holds even if its row is lost.
        record.brief.publish_on = present.publish_on
        plan = _plan(target, piece, record, present, now, automatic, named)
        if isinstance(plan, FilePlan):
            write_files(piece, record, plan, now)
        else:
            assert isinstance(target, Target)
            plan = _write_post(target, piece, record, plan, now)
    if plan.edition and plan.action not in ("unchanged", "held"):
        facts = {"brief_id": piece.brief_id, "edition": plan.edition.number, "where": plan.where}
        store.journal.record(store.event("published", **facts))
    return plan


def _plan(
    target: Target | PageFolder | None,
    piece: Piece,
    record: Record,
    present: Brief,
    now: datetime,
    automatic: bool = False,
    named: bool = False,
) -> Plan | FilePlan:
    if has_original(piece, record):
        if automatic:
            raise InputError("auto_publish never writes to an original; approve it, and run `nightdesk publish`")
        return plan_in_place(piece, record, present, now, named)
    if target is None:
        raise InputError(NOWHERE)
    if isinstance(target, PageFolder):
        return plan_in_folder(target, piece, record, present, now, automatic)
    if record.delivered and is_page(record):
        raise InputError(f"it is a page, which {PAGES_GO}")
    return plan_for(target, piece, record, present.publish_on, now, automatic)


def _write_post(target: Target, piece: Piece, record: Record, plan: Plan, now: datetime) -> Plan:
    if plan.action not in ("unchanged", "held"):
        return replace(plan, where=_send(target, piece, record, plan, now).where)
    if plan.earlier:
        record.published[target.name] = plan.earlier
        if plan.edition and plan.action == "unchanged":
            plan.earlier.edition, plan.earlier.text = plan.edition.number, plan.edition.digest
    piece.save(record)
    return plan


def _send(target: Target, piece: Piece, record: Record, plan: Plan, now: datetime) -> Publication:
    assert plan.post and plan.edition
    for picture in plan.pictures:
        target.add_picture(picture)
    content = target.render(plan.post)[1]  # WordPress says where a picture is only once it has it
    # Noted first, so that after a crash the next attempt knows either version for its own.
    record.published[target.name] = noted = Publication(
        date=plan.post.date,
        scheduled=plan.post.scheduled,
        created=plan.earlier.created if plan.earlier else now,
        where=plan.where if plan.present is not None else target.place_again(plan.where, plan.post),
        digests=[*(plan.earlier.digests if plan.earlier else []), digest(content)],
        edition=plan.edition.number,
    )
    piece.save(record)
    noted.where, stored = target.write(noted.where, content, plan.post)
    noted.digests, noted.sent, noted.text = [digest(stored)], digest(content), plan.edition.digest
    piece.save(record)
    return noted


def daily_cap_warning(settings: Settings, target: Target | PageFolder, still_to_send: int = 0) -> str | None:
    """Zenn does not say what its cap is, so any second new post in a day could meet it."""
    if kind_of_site(settings) != "zenn":
        return None
    since = _now(settings) - timedelta(days=1)
    records = (record for _, record in stored_pieces(Workspace(settings.workspace), lambda damage: None))
    posts = (post for record in records if (post := record.published.get(target.name)))
    count = still_to_send + sum(1 for post in posts if (post.created or post.date) > since)
    if count < 2:
        return None
    return (
        f"That makes {count} new posts in 24 hours. Zenn has a daily cap, and its deploy succeeds even when it holds "
        "posts back: check zenn.dev/dashboard/deploys, and push again a day later for any that are missing"
    )


def _record_of(piece: Piece) -> Record:
    if not (record := piece.record()):
        raise InputError("it is not approved")
    return record


def _still_wanted(brief: Brief) -> Brief:
    if brief.marked_done and is_cancelled(brief.extra):
        raise InputError(f"its row in {brief.origin} says that it is cancelled")
    return brief


def _now(settings: Settings) -> datetime:
    return datetime.now(settings.timezone).replace(microsecond=0)
