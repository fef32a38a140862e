"""The user's answers to proposals."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from nightdesk.errors import InputError
from nightdesk.learning.guide_file import add_to_guide
from nightdesk.learning.proposals import Proposal, held_proposals
from nightdesk.storage.store import Store


def answer(store: Store, accept: Sequence[int] = (), decline: Sequence[int] = ()) -> Iterator[Proposal]:
    """Yields each proposal once its answer is stored. A wrong number is refused before anything is changed."""
    if both := set(accept) & set(decline):
        raise InputError(f"proposal {min(both)} can't be both accepted and declined")
    with held_proposals(store) as known:
        chosen = [known.numbered(number) for number in dict.fromkeys([*accept, *decline])]
        for proposal in chosen:
            if proposal.number in decline and proposal.state == "accepted":
                raise InputError(
                    f"proposal {proposal.number} was accepted; to undo that, take it out of {proposal.guide}"
                )
        for proposal in chosen:
            if proposal.number in accept:
                add_to_guide(Path(proposal.guide), proposal.line, proposal.banned_phrases)
            proposal.state = "accepted" if proposal.number in accept else "declined"
            known.save(store.workspace)
            yield proposal
