"""`nightdesk approve` and `revise`."""

from decimal import Decimal

from nightdesk.cli.output import say
from nightdesk.errors import InputError
from nightdesk.pipelines.decision_log import DecisionLog
from nightdesk.pipelines.review import approve, change_of, find_piece, find_pieces, send_back
from nightdesk.pipelines.sheets import PresentBriefs
from nightdesk.settings import Settings
from nightdesk.storage.store import Store


def approve_pieces(settings: Settings, names: list[str]) -> None:
    pieces = find_pieces(settings, names)
    with Store(settings) as store:
        log = DecisionLog(store, pieces)
        for piece in pieces:
            record = approve(store, piece, log=log)
            caveat = f" (a draft: {record.reason})" if record.status == "draft" else ""
            say(f'Approved {piece.brief_id}, edition {record.approved}: "{record.title}"{caveat}.')


def show_change(settings: Settings, name: str) -> None:
    piece = find_piece(settings, name)
    if not (record := piece.record()) or not record.delivered:
        raise InputError(f"{piece.brief_id} has not been delivered, so there is no change to show")
    change = change_of(piece, record)
    if change is None:
        raise InputError(f"{piece.brief_id} is a new piece: read {piece.locate(f'v{record.delivered}/{record.entry}')}")
    say(change or "Nothing has changed.")
    if record.inherited:
        say("\n".join(["", "Already in the original, and left as they are:", *map(str, record.inherited)]), stderr=True)


def revise_piece(settings: Settings, name: str, note: str, afresh: bool, budget: Decimal | None, as_json: bool) -> int:
    from nightdesk.cli.run import run_and_show
    from nightdesk.desk import Desk
    from nightdesk.pipelines.order import Order

    piece = find_piece(settings, name)
    desk = Desk(settings)  # This comes first, so that a missing key leaves the piece as it was.
    with Store(settings) as store:
        brief = PresentBriefs(settings).of(send_back(store, piece, note, afresh).brief)
    return run_and_show(Order(settings, [brief.model_copy(update={"budget": budget or brief.budget})]), as_json, desk)
