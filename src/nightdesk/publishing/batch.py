"""Publishing several pieces, and saying what became of each. The command and the dashboard both come here."""

from contextlib import nullcontext
from typing import Protocol

from nightdesk.errors import InputError
from nightdesk.keys import Keys
from nightdesk.pipelines.decision_log import DecisionLog
from nightdesk.pipelines.decisions import review_state
from nightdesk.pipelines.review import find_pieces
from nightdesk.pipelines.sheets import PresentBriefs
from nightdesk.publishing.file_plan import FilePlan
from nightdesk.publishing.files import PageFolder, has_original, is_page
from nightdesk.publishing.plan import OriginalFirst, Plan, Target
from nightdesk.publishing.publish import PAGES_GO, daily_cap_warning, preview, publish, target_of
from nightdesk.settings import Settings
from nightdesk.storage.piece import Piece, Record, stored_pieces
from nightdesk.storage.store import Store
from nightdesk.storage.workspace import Workspace


class Say(Protocol):
    def __call__(self, text: object, stderr: bool = False) -> None: ...


def publish_pieces(settings: Settings, names: list[str], dry_run: bool, say: Say) -> bool:
    """With no names, all that are approved. Returns whether none was refused."""
    damaged: list[InputError] = []
    chosen = _named(settings, names) if names else _approved(Workspace(settings.workspace), damaged)
    in_place = {piece for piece, record in chosen.items() if has_original(piece, record)}
    target = None
    try:
        if not in_place or (len(in_place) < len(chosen) and (settings.site or settings.publish_to)):
            target = target_of(settings, Keys())
    except InputError as error:
        if not in_place:
            raise
        damaged.append(error)  # The originals need no site, so they still go.
    for damage in damaged:
        say(f"Left out: {damage}", stderr=True)
    if not chosen:
        say("Nothing is approved yet: `nightdesk approve BRIEF` comes first.")
    pieces = [it for it in chosen if names or it in in_place or _belongs_in(target, it, chosen[it], say)]
    pieces.sort(key=lambda piece: chosen[piece].brief.translation_of is not None)
    all_went = not pieces or _publish_each(settings, target, pieces, bool(names), dry_run, say)
    return all_went and not damaged


def _publish_each(
    settings: Settings, target: Target | PageFolder | None, pieces: list[Piece], named: bool, dry_run: bool, say: Say
) -> bool:
    """Returns whether none was refused."""
    all_went, new, present = True, 0, PresentBriefs(settings)
    would_go: list[str] = []
    with nullcontext() if dry_run else Store(settings) as store:
        log = DecisionLog(store, pieces) if store else None
        for piece in pieces:
            try:
                if store:
                    plan = publish(store, target, piece, present, named=named, log=log)
                else:
                    plan = preview(settings, target, piece, present, named)
            except InputError as error:
                if dry_run and isinstance(error, OriginalFirst) and error.original in would_go:
                    say(f"{piece.brief_id}: new, beside {error.original} once that is there")
                    continue
                say(f"{piece.brief_id}: {'refused' if dry_run else 'not published'}: {error}", stderr=True)
                all_went = False
                continue
            _show(target, piece, plan, dry_run, say)
            would_go += [] if plan.action == "held" else [piece.brief_id]
            new += 1 if isinstance(plan, Plan) and plan.action == "published" else 0
    if new and target and (warning := daily_cap_warning(settings, target, still_to_send=new if dry_run else 0)):
        say(f"{warning}.")
    if dry_run:
        say("This was a dry run: nothing was written.")
    return all_went


def _show(target: Target | PageFolder | None, piece: Piece, plan: Plan | FilePlan, dry_run: bool, say: Say) -> None:
    if plan.action == "held":
        say(f"{piece.brief_id}: held {plan.note}. Publish again on that day.")
        return
    notes = [plan.note] if plan.note else []
    if (record := piece.record()) and review_state(piece, record) == "changed since":
        notes.append("a newer edition is not approved yet")
    action = "new" if dry_run and plan.action == "published" else plan.action
    say(f"{piece.brief_id}: {action} {plan.where}" + (f" ({'; '.join(notes)})" if notes else ""))
    shows_difference = dry_run and plan.action == "updated"
    if isinstance(plan, FilePlan):
        lines = [f"  {'adds' if it.present is None else 'changes'} {it.place}" for it in plan.writes]
        lines += [line for write in plan.writes if shows_difference for line in write.difference()]
    else:
        assert isinstance(target, Target)
        lines = [f"  with the picture {picture.path}" for picture in plan.pictures]
        lines += plan.difference(target) if shows_difference else []
    for line in lines:
        say(line)


def _named(settings: Settings, names: list[str]) -> dict[Piece, Record]:
    return {piece: record for piece in find_pieces(settings, names) if (record := piece.record())}


def _approved(workspace: Workspace, damaged: list[InputError]) -> dict[Piece, Record]:
    approved = {}
    for piece, record in stored_pieces(workspace, damaged.append):
        if record.approval:
            try:
                piece.materials(record.approval.edition)
                approved[piece] = record
            except InputError as damage:
                damaged.append(damage)
    return approved


def _belongs_in(target: Target | PageFolder | None, piece: Piece, record: Record, say: Say) -> bool:
    """If it does not, and has not been published elsewhere, this says how to publish it."""
    if target and is_page(record) == isinstance(target, PageFolder):
        return True
    if review_state(piece, record) != "published":
        article = "an article goes to a site: `nightdesk publish --to SITE`"
        say(f"{piece.brief_id}: left out, because {f'a page {PAGES_GO}' if is_page(record) else article}")
    return False
