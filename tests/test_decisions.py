"""A site only ever shows the latest text that was cleared for it."""

import itertools
import json
import random
import re
from contextlib import suppress
from pathlib import Path
from unittest import mock

import pytest
from support import brief

from nightdesk.errors import InputError, StorageError
from nightdesk.pipelines.decisions import review_state
from nightdesk.pipelines.review import approve, as_seen, send_back
from nightdesk.settings import Settings
from nightdesk.simulator.exchange import Answer
from nightdesk.storage.piece import Piece
from nightdesk.storage.store import Store
from nightdesk.storage.workspace import Workspace

AUTOMATIC = {"site": "hugo", "publish_to": "site", "auto_publish": True}
POST = Path("site/content/posts/article-en.md")


class Desk:
    """One piece, in which every text that is ever written has a mark of its own."""

    def __init__(self, night, cli):
        self.night, self.cli, self.marks = night, cli, itertools.count(1)
        self.piece = Piece(Workspace("workspace"), "article-en")
        Path("site").mkdir()
        night.answering("builder", self._with_a_mark)

    def _with_a_mark(self, seen, usual):
        mark = "write_file", {"path": "article.md", "content": f"\nMark {next(self.marks)}.\n", "append": True}
        return Answer(calls=[*usual.calls, mark])

    @property
    def file(self):
        return Path(self.piece.locate(f"v{self.piece.record().delivered}/article.md"))

    @property
    def state(self):
        return review_state(self.piece, self.piece.record())

    def edit(self):
        self.file.write_text(self.file.read_text() + f"\nMark {next(self.marks)}.\n")

    def edit_spec(self):
        self.piece.write("spec.md", self.piece.spec_text() + f"- extra-{next(self.marks)}: It is kind.\n")

    def send_back(self):
        with Store(Settings()) as store:
            send_back(store, self.piece, "Shorter.")

    def approve(self):
        return self.cli("approve", "article-en")

    def publish(self):
        return self.cli("publish", "--site", "hugo", "--to", "site")


def mark_in(path):
    return re.findall(r"Mark (\d+)", path.read_text())[-1] if path.exists() else None


@pytest.fixture
def desk(night, cli):
    return Desk(night, cli)


def test_a_piece_goes_through_its_states_and_status_shows_each(desk, night, cli):
    def states():
        listed = cli("status", "--json").objects[0]
        return [name for name in ("unread", "approved", "published", "changed_since", "sent_back") if listed[name]]

    seen = []
    for step in (night.one, desk.approve, desk.publish, desk.edit, desk.approve, desk.send_back):
        step()
        seen += states()
    assert seen == ["unread", "approved", "published", "changed_since", "approved", "sent_back"]


def test_an_edit_after_approval_needs_approving_but_saving_again_does_not(desk, night):
    night.one()
    desk.approve()
    desk.file.write_bytes(b"\xef\xbb\xbf" + desk.file.read_bytes().replace(b"\n", b"\r\n"))
    assert desk.publish().code == 0

    desk.edit()
    assert "changed since it was approved" in desk.publish().err and mark_in(POST) == "1"
    desk.approve()
    assert desk.publish().code == 0 and mark_in(POST) == "2"


def test_publishing_by_hand_never_rolls_back_what_went_live_automatically(desk, night):
    night.one()
    desk.approve()
    desk.edit_spec()
    night.one(**AUTOMATIC)
    live = POST.read_text()
    assert mark_in(POST) == mark_in(desk.file) and desk.file.parent.name == "v2"
    assert desk.publish().code == 0 and POST.read_text() == live


def test_an_edition_is_published_with_its_own_briefs_tags(desk, night):
    night.one(brief(keywords=["fridge"]))
    desk.approve()
    night.one(brief(keywords=["flour"]))
    desk.publish()
    assert "fridge" in (tags := re.search("tags:.*", POST.read_text())[0]) and "flour" not in tags


def test_a_changed_brief_does_not_put_an_unread_text_in_place_of_an_approved_one(desk, night):
    night.one()
    desk.approve()
    assert "needs approving" in night.one(brief(notes="For rye."), **AUTOMATIC).reason
    assert not POST.exists()


def test_a_text_that_was_sent_back_cannot_be_approved_or_published(desk, night):
    night.one()
    desk.approve()
    desk.send_back()
    assert "was sent back" in desk.approve().err
    desk.publish()
    assert not POST.exists()


def test_a_stale_view_cannot_approve(desk, night):
    night.one()
    seen = as_seen(desk.piece, desk.piece.record())
    desk.edit()
    with Store(Settings()) as store, pytest.raises(InputError, match="changed since it was shown"):
        approve(store, desk.piece, seen)


def test_a_crash_before_automatic_publishing_is_made_good_by_the_next_run(desk, night, cli):
    crash = mock.patch("nightdesk.flows.making.publish_automatically", side_effect=StorageError("the power failed"))
    with crash, pytest.raises(StorageError):
        night.one(**AUTOMATIC)
    assert [it["state"] for it in cli("status", "--json").objects[0]["queue"]] == ["to publish"]

    Path("briefs.csv").write_text("topic\n")
    Path("nightdesk.toml").write_text('briefs = "briefs.csv"\nsite = "hugo"\npublish_to = "site"\nauto_publish = true')
    assert "article-en: published" in cli("run").out
    assert desk.state == "published" and cli("status", "--json").objects[0]["queue"] == []


def test_a_number_is_never_taken_for_part_of_another(night, cli):
    night.one(brief(id="post-12"))
    assert "did you mean post-12?" in cli("approve", "post-1").err
    assert cli("approve", "pos").code == cli("approve", "12").code == 2
    assert json.loads(Path("workspace/pieces/post-12/result.json").read_text())["approved"] is None


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.slow
def test_whatever_happens_the_site_shows_only_the_latest_cleared_text(desk, night, seed):
    dice, notes = random.Random(seed), ["First."]
    cleared, withdrawn = [None], set()  # the marks of the texts that have been cleared, in order

    def run(automatic):
        before = mark_in(desk.file)
        try:
            night.one(brief(notes=notes[-1]), **AUTOMATIC if automatic else {})
        finally:
            if automatic and mark_in(desk.file) != before and "needs approving" not in desk.piece.record().reason:
                cleared.append(mark_in(desk.file))

    def approve_it():
        if desk.approve().code == 0:
            cleared.append(mark_in(desk.file))
            withdrawn.discard(cleared[-1])

    def reject():
        desk.send_back()
        withdrawn.update(cleared)

    def publish():
        if re.search(": (published|updated|restored)", desk.publish().out):
            assert mark_in(POST) == cleared[-1]

    def crash():
        """The power fails at one of the next few writes of result.json."""
        real, writes = Piece.save, iter(range(dice.randrange(4)))

        def save(piece, record):
            if next(writes, None) is None:
                raise StorageError("the power failed")
            real(piece, record)

        with mock.patch.object(Piece, "save", save), suppress(StorageError):
            dice.choice([publish, lambda: run(automatic=True)])()

    night.one(brief(notes=notes[-1]))
    actions = [lambda: run(automatic=True), lambda: run(automatic=False), approve_it, publish] * 2
    actions += [desk.edit, desk.edit_spec, reject, crash, crash, lambda: notes.append(f"Note {len(notes)}.")]
    for _ in range(30):
        before = mark_in(POST)
        dice.choice(actions)()
        if (shown := mark_in(POST)) != before:
            assert shown == cleared[-1] and shown not in withdrawn

    run(automatic=False)
    approve_it()
    publish()
    assert (desk.state, mark_in(POST)) == ("published", mark_in(desk.file))
