"""`nightdesk learn`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nightdesk.cli.output import console, plain, print_json, say
from nightdesk.errors import Failure, InputError
from nightdesk.learning.answers import answer
from nightdesk.learning.evidence import MAX_CHARS, NEW_GUIDE, Evidence, evidence_by_guide
from nightdesk.learning.history import import_earlier_decisions, notice_all_edits
from nightdesk.learning.proposals import Proposal, Proposals, held_proposals
from nightdesk.learning.study import INSTRUCTION, Study, Suggestions
from nightdesk.settings import Settings, load_settings
from nightdesk.storage.store import Store
from nightdesk.storage.workspace import Workspace
from nightdesk.text import fold, shorten, usd

MAX_SHOWN, SHOWN_CHARS = 6, 300


def learn_and_show(flags: dict[str, Any], accept: Sequence[int], decline: Sequence[int], as_json: bool) -> int:
    settings = load_settings(**flags)
    if not (workspace := Workspace(settings.workspace)).marker():
        raise InputError(f"nothing has run in {workspace.locate()} yet, so there is nothing to learn from")
    with Store(settings) as store:
        if accept or decline:
            _answer(store, accept, decline, as_json)
            return 0
        with held_proposals(store) as known:
            all_went = _propose(store, known, flags)
        if as_json:
            for proposal in known.open:
                print_json(_as_json(proposal))
        elif known.open and sys.stdin.isatty() and sys.stdout.isatty():
            all_went = _ask_about_each(store, known.open) and all_went
        elif known.open:
            for proposal in known.open:
                _show(proposal)
            say("\nAnswer with `nightdesk learn --accept NUMBER... --decline NUMBER...`.")
        elif all_went:
            say("Nothing to propose.")
    return 0 if all_went else 1


def _propose(store: Store, known: Proposals, flags: dict[str, Any]) -> bool:
    """Returns whether every guide with something new was studied."""
    damaged: list[InputError] = []
    import_earlier_decisions(store)
    notice_all_edits(store, damaged.append)
    if not store.export():
        raise InputError("another nightdesk command is stuck, perhaps suspended, while writing the ledger")
    studies = []
    for guide, evidence in evidence_by_guide(store.settings, damaged.append).items():
        try:
            studies.append(Study.of(guide, evidence))
        except InputError as damage:
            damaged.append(damage)
    for problem in dict.fromkeys(map(str, damaged)):
        say(f"Left out: {problem}", stderr=True)
    if due := [study for study in studies if study.is_due(known)]:
        return _study(store, due, known, flags) and not damaged
    if any(study.guide in known.studied for study in studies):
        say("No new notes or edits to study, so no model was called.", stderr=True)
    elif not damaged:
        say("It takes notes or hand edits on two pieces with the same style guide; no model was called.", stderr=True)
    return not damaged


def _study(store: Store, due: list[Study], known: Proposals, flags: dict[str, Any]) -> bool:
    """Each guide has a call of its own, so that one client's notes never meet another's guide."""
    from nightdesk.cli.run import run_until_interrupted
    from nightdesk.flows.server import prefect_server, ready
    from nightdesk.tasks.agent import Agent, open_desk

    async def ask(agent: Agent[Suggestions], study: Study) -> bool:
        pieces = len({item.piece for item in study.evidence})
        say(f"{study.guide}: studying {len(study.evidence):,} notes and edits on {pieces:,} pieces…", stderr=True)
        if study.left_out:
            say(f"  {study.left_out:,} older ones are past the limit of {MAX_CHARS:,} characters.", stderr=True)
        try:
            reply = await agent.run(**study.inputs(known))
        except Failure as failure:
            say(f"  Stopped by {failure}. The same command tries again.", stderr=True)
            return False
        dropped = study.take(reply.output, known)
        known.save(store.workspace)
        lower = f", at level {reply.level} after {reply.reason}" if reply.reason else ""
        say(f"  That cost {usd(reply.cost_usd)}{lower}.", stderr=True)
        for reason in dropped:
            say(f"  A suggestion was dropped: {reason}.", stderr=True)
        return True

    async def ask_all() -> bool:
        agent = Agent("learn", INSTRUCTION, output=Suggestions, expected_tokens=1000)
        async with open_desk(**flags):
            await ready(server)
            return all([await ask(agent, study) for study in due])

    with prefect_server() as server:
        return run_until_interrupted(ask_all())


def _ask_about_each(store: Store, proposals: list[Proposal]) -> bool:
    """Returns whether every answer could be carried out."""
    all_went = True
    for proposal in proposals:
        _show(proposal)
        if (choice := _choice(proposal)) == "q":
            break
        try:
            if choice == "y":
                _answer(store, [proposal.number], [], as_json=False)
            elif choice == "n":
                _answer(store, [], [proposal.number], as_json=False)
        except InputError as error:
            say(f"nightdesk: {error}", stderr=True)
            all_went = False
    if left := len(Proposals.read(store.workspace).open):
        say(f"\n{left} left for later. Run `nightdesk learn` again to answer.")
    return all_went


def _choice(proposal: Proposal) -> str:
    choices = {word: name[0] for name in ("yes", "no", "later", "quit") for word in (name, name[0])} | {"": "l"}
    while True:
        try:
            typed = fold(input(f"Add {proposal.number} to the guide? [y]es, [n]o, [l]ater (default), [q]uit: "))
        except EOFError:
            return "q"
        if typed in choices:
            return choices[typed]


def _answer(store: Store, accept: Sequence[int], decline: Sequence[int], as_json: bool) -> None:
    for proposal in answer(store, accept, decline):
        if as_json:
            print_json(_as_json(proposal))
        elif proposal.state == "accepted":
            say(f"Added {proposal.number} to {proposal.guide}.")
        else:
            say(f"Declined {proposal.number}. It won't be proposed again.")
        if proposal.state == "accepted" and _is_unused(proposal.guide, store.settings):
            say(f'For runs to use it, put style_guide = "{NEW_GUIDE}" at the top of nightdesk.toml.', stderr=True)


def _is_unused(guide: str, settings: Settings) -> bool:
    return not settings.style_guide and Path(guide).resolve() == NEW_GUIDE.resolve()


def _show(proposal: Proposal) -> None:
    is_new = "" if Path(proposal.guide).exists() else " (a new file)"
    say(f"\n{proposal.number}. For {proposal.guide}{is_new}")
    if proposal.line:
        _indented(f"Line: {proposal.line}", 3, "bold")
    if phrases := ", ".join(f'"{phrase}"' for phrase in proposal.banned_phrases):
        _indented(f"Ban, as a machine check: {phrases}", 3, "bold")
    _indented(f"Because, on {len({item.piece for item in proposal.evidence})} pieces:", 3)
    first_of_each = list({item.piece: item for item in reversed(proposal.evidence)}.values())[::-1]
    in_order = first_of_each + [item for item in proposal.evidence if item not in first_of_each]
    for item in in_order[:MAX_SHOWN]:
        _indented(f"{item.brief_id}: {_described(item)}", 5)
    if len(in_order) > MAX_SHOWN:
        _indented(f"and {len(in_order) - MAX_SHOWN} more, which --json lists", 5)


def _indented(text: str, columns: int, style: str = "none") -> None:
    screen = console()
    for line in plain(text).wrap(screen, screen.width - columns):
        screen.print(" " * columns + line.plain.rstrip(), style=style, soft_wrap=True)


def _described(item: Evidence) -> str:
    note, before, after = (shorten(text or "", SHOWN_CHARS) for text in (item.note, item.before, item.after))
    if note:
        return f'you noted "{note}"'
    if before and after:
        return f'you changed "{before}"\n  to "{after}"'
    return f'you removed "{before}"' if before else f'you added "{after}"'


def _as_json(proposal: Proposal) -> dict[str, Any]:
    return proposal.model_dump(exclude={"evidence": {"__all__": {"id", "piece", "pipeline"}}})
