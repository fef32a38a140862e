"""One made-up piece of each further kind: a change with a picture, a translation, a page, long work, a comparison."""

from nightdesk.briefs.brief import Brief
from nightdesk.checks.findings import Claim
from nightdesk.comparing.comparison import Comparison, Entrant, Preference, Ruling
from nightdesk.demo.month import Month, deliver, spec_of, write_plainly, write_rounds
from nightdesk.pipelines.assembly import joined
from nightdesk.pipelines.parts import Part
from nightdesk.pipelines.spec import TRANSLATION_SPEC
from nightdesk.simulator.author import samples
from nightdesk.simulator.prose import Prose, phrasebook
from nightdesk.snapshot import Snapshot
from nightdesk.storage.checkpoints import Checkpoint, Checkpoints, save_checkpoints
from nightdesk.storage.materials import Materials, Original
from nightdesk.storage.piece import Verdict
from nightdesk.text import content_digest

POST = """# Our opening hours

We bake through the night and open at 7:00, from Tuesday to Saturday. The rye usually sells out by ten.
"""
REFRESHED = """# Our opening hours

We bake through the night and open at 6:30, from Tuesday to Sunday. The rye usually sells out by ten.

![A round loaf with three cuts across its top](loaf.svg)

Since we began opening early, 40% of our bread is sold before eight.
"""
TRANSLATED = """# 営業時間のご案内

夜通しパンを焼き、火曜から日曜の朝6時30分に開店します。ライ麦パンは、10時には売り切れることがほとんどです。

![表面に3本の切れ目が入った丸いパン](loaf.svg)

開店を早めてからは、パンの40%が8時前に売れています。
"""
LOAF = b"""<svg xmlns="http://www.w3.org/2000/svg" width="640" height="240" viewBox="0 0 320 120">
<rect width="320" height="120" rx="6" fill="#f3e7d3"/><path d="M80 96c-14-84 174-84 160 0z" fill="#b9772f"/>
<path d="M122 74l18-26M152 74l18-28M182 76l16-24" stroke="#f8e3b8" stroke-width="7" stroke-linecap="round"/></svg>"""
PARTS_LISTED, PARTS_DONE = 8, 5
PREFERENCES: list[Preference] = ["baseline", "baseline", "challenger", "baseline"]


def write_showpieces(month: Month) -> None:
    _change(month)
    _translation(month)
    _page(month)
    _long_guide(month)
    _comparison(month)


def _passed(criterion: str, evidence: str) -> list[Verdict]:
    return [Verdict(criterion=criterion, evidence=evidence, passed=True, fix="")]


def _change(month: Month) -> None:
    topic = "Refresh the post on our hours: 6:30 now, and Sundays too. Add the picture"
    scribe = month.scribe(Brief(id="opening-hours", topic=topic, base="content/hours.md"), days_ago=0.5)
    original = Original(entry="article.md", files={"article.md": content_digest(POST.encode())})
    scribe.piece.keep([POST.encode()])
    scribe.piece.save_materials(1, Materials(original=original))
    scribe.plan("## Criteria\n\n- new-hours: It gives the new time and the new days.\n")
    claims = [
        Claim(
            text="We bake through the night and open at 6:30", source="the brief", passage="6:30 now, and Sundays too"
        ),
        Claim(text="Since we began opening early, 40% of our bread is sold before eight."),
    ]
    verdicts = _passed("new-hours", 'It now says "open at 6:30, from Tuesday to Sunday".')
    scribe.draft({"article.md": REFRESHED.encode(), "loaf.svg": LOAF}, verdicts=verdicts, is_edit=True, claims=claims)
    scribe.deliver("article.md", "Our opening hours")


def _translation(month: Month) -> None:
    brief = Brief(id="opening-hours-ja", topic="Our opening hours, in Japanese", translation_of="opening-hours")
    scribe = month.scribe(brief, days_ago=0.4)
    scribe.piece.write("spec.md", TRANSLATION_SPEC)
    verdicts = _passed("faithful", "「火曜から日曜の朝6時30分に開店します」 has the days and the time.")
    scribe.draft({"article.md": TRANSLATED.encode(), "loaf.svg": LOAF}, verdicts=verdicts)
    scribe.deliver("article.md", "営業時間のご案内")


def _page(month: Month) -> None:
    scribe = month.scribe(Brief(**samples()["page-todo"].brief | {"id": "to-do-list"}), days_ago=0.3)
    scribe.plan(spec_of("page-todo"))
    write_rounds(scribe, "page-todo", ["judged"])
    deliver(scribe, "page-todo")


def _long_guide(month: Month) -> None:
    title, prose = "A long guide, in simulated prose", Prose(phrasebook("en"), "demo")
    scribe = month.scribe(Brief(id="long-guide", topic=title, language="en", length=12_000), days_ago=0.2)
    parts = [Part(f"part-{at}", prose.heading(), prose.sentence(), length=1500) for at in range(1, PARTS_LISTED + 1)]
    scribe.plan("\n\n".join(["## Parts", *map(str, parts), "## Criteria", "- consistent: Its parts agree.\n"]))
    whole, checkpoints = Snapshot({"article.md": f"# {title}\n".encode()}), Checkpoints()
    for part in parts[:PARTS_DONE]:
        scribe.part = part.id
        scribe.step("builder", 600, 2400, 1)
        scribe.step("evaluator", 3000, 400, 1)
        text = "\n\n".join(prose.paragraphs(part.length or 0)).encode()
        whole = joined(whole, "article.md", part.title, [], {"article.md": text})
        checkpoints.done[part.id] = Checkpoint(title=part.title, round=1, own_files=[])
    save_checkpoints(scribe.piece, scribe.record, checkpoints)
    scribe.part, missing = "", [part.title for part in parts[PARTS_DONE:]]
    scribe.draft(whole, is_edit=True, missing=missing)
    reason = f"missing parts: {'; '.join(missing)}; stopped by budget; a higher budget finishes it"
    scribe.deliver("article.md", title, reason, "budget", draft_kind="over-budget", missing_parts=missing)


def _comparison(month: Month) -> None:
    briefs = {name: Brief(**sample.brief, id=name) for name, sample in samples().items()}
    model = "claude-sonnet-5-6"
    comparison = Comparison(
        id="0123456789",
        started_at=month.scribe(briefs["article-en"], days_ago=3).at,
        recipes=[Entrant(name=name, models=model, to_paste="") for name in ("default", "one-reply")],
        briefs=list(briefs.values()),
        repeats=1,
        judge=model,
        budget_usd=5,
    )
    comparison.save(month.workspace)
    for name, pair, preferred in zip(briefs, comparison.pairs(month.workspace), PREFERENCES, strict=True):
        ours, plain, judge = (
            month.scribe(pair.brief.model_copy(update={"id": piece.brief_id}), days_ago=3)
            for piece in (pair.baseline.piece, pair.challenger.piece, pair.place)
        )
        ours.plan(spec_of(name))
        write_rounds(ours, name, ())
        write_plainly(plain, name)
        for scribe, trial in (ours, pair.baseline), (plain, pair.challenger):
            deliver(scribe, name)
            trial.note_examination([], [])
        for number, first in enumerate((True, False), 1):
            judge.step("judge", 4000, 400, number)
            said = {"reason": "A made-up ruling.", "baseline_defects": [], "challenger_defects": []}
            pair.note_ruling(Ruling.model_validate(said | {"baseline_first": first, "preferred": preferred}))
