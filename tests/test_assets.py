"""A brief's own pictures, files and style guide, and what it is told of its site."""

import io
from pathlib import Path

import pytest
from PIL import Image
from support import brief, editing, files_of, row, write_files

from nightdesk.errors import InputError
from nightdesk.pictures import for_the_web, preview
from nightdesk.simulator.exchange import Answer

GPS, ORIENTATION, TURNED = 0x8825, 0x0112, 6
ARTICLE = "# Figs in pots\n\nA fig fruits well when its roots are kept tight.\n\n{}\n\nWater it weekly.\n"


def photograph(size=(3200, 2400), kind="JPEG"):
    """As a phone held upright saves one: on its side, with a note of that and of where it was taken."""
    exif = Image.Exif()
    exif[ORIENTATION], exif[GPS] = TURNED, {1: "N", 2: (35.0, 41.0, 7.0)}
    Image.new("RGB", size, "green").save(content := io.BytesIO(), kind, exif=exif.tobytes())
    return content.getvalue()


def writing(night, *middles):
    """Each draft in turn is the article around one of these."""
    editing(night, length=17)
    drafts = iter(middles)

    def write(seen, usual):
        return Answer(calls=[("write_file", {"path": "article.md", "content": ARTICLE.format(next(drafts))})])

    night.answering("builder", write)


def figs(**fields):
    return row(id="figs", topic="Growing figs in pots", language="en", length="10-60", **fields)


@pytest.mark.parametrize(("name", "kind"), [("a.jpg", "JPEG"), ("a.png", "PNG"), ("a.webp", "WEBP"), ("a.tif", "TIFF")])
@pytest.mark.parametrize(
    ("size", "wanted"), [((2000, 1000), (1000, 2000)), ((2000, 1500), (1200, 1600)), ((4, 3), (3, 4))]
)
def test_a_picture_comes_out_upright_small_and_without_its_place(name, kind, size, wanted):
    fit = for_the_web(name, photograph(size, kind))
    opened = Image.open(io.BytesIO(fit.content))
    assert (opened.size, dict(opened.getexif()), fit.name) == (wanted, {}, name.replace("tif", "jpg"))
    assert for_the_web(fit.name, fit.content).content == fit.content


@pytest.mark.parametrize(
    ("size", "wanted"),
    [
        ((3200, 2400), (1600, 1200)),
        ((3204, 2403), (1600, 1200)),
        ((3200, 6399), (800, 1600)),
        ((1000, 6600), (970, 6400)),
    ],
)
def test_a_large_photograph_with_no_notes_is_still_scaled(size, wanted):
    Image.new("RGB", size, "green").save(content := io.BytesIO(), "JPEG")
    assert Image.open(io.BytesIO(for_the_web("a.jpg", content.getvalue()).content)).size == wanted


def test_a_logo_keeps_its_bytes_and_shows_against_grey():
    logo = Image.new("RGBA", (40, 20), (255, 255, 255, 0))
    logo.save(content := io.BytesIO(), "PNG")
    assert for_the_web("logo.png", content.getvalue()).content == content.getvalue()
    assert Image.open(io.BytesIO(preview("logo.png", content.getvalue()).content)).getpixel((0, 0)) == (160, 160, 160)


def test_a_huge_picture_is_refused_unopened():
    Image.new("1", (10_000, 9000)).save(content := io.BytesIO(), "PNG")
    with pytest.raises(InputError, match="limit of 80 megapixels"):
        for_the_web("huge.png", content.getvalue())


def test_every_role_sees_the_picture_and_the_article_must_show_it_with_alt_text(night, provider):
    write_files(Path("photos"), {"My Fig (2).JPG": photograph()})
    writing(
        night, "Nothing here.", "![](my-fig-2.jpg)", "![A fig](my-fig-2.jpg) ![Pot](pot.jpg)", "![A fig](my-fig-2.jpg)"
    )
    made = night.one(figs(assets="photos/My Fig (2).JPG"), provider=provider)

    failures = [seen.prompt.partition("What failed:\n- ")[2].partition(" ")[0] for seen in night.asked("builder")]
    assert (made.status, failures) == ("passed", ["", "[asset]", "[alt-text]", "[dead-link]"])
    assert all("The picture my-fig-2.jpg" in seen.prompt and seen.images for seen in night.simulator.requests)
    delivered = Image.open(Path(made.path).with_name("my-fig-2.jpg"))
    assert (delivered.size, dict(delivered.getexif())) == ((1200, 1600), {})


def test_of_a_folder_only_what_is_used_is_delivered_and_a_revision_can_use_the_rest(night, cli):
    write_files(Path("photos"), {"a.jpg": photograph((4, 3)), "b.jpg": photograph((8, 6)), ".DS_Store": "x"})
    writing(night, "![A fig](a.jpg)", "![A pot](b.jpg)")
    assert set(files_of(Path(night.one(figs(assets="photos")).path).parent)) == {"article.md", "a.jpg"}
    assert cli("revise", "figs", "Show the pot instead.").code == 0
    assert set(files_of("workspace/pieces/figs/v2")) == {"article.md", "b.jpg"}


@pytest.mark.slow
def test_a_drawing_is_seen_too_and_no_model_can_write_over_it(night, chromium):
    logo = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 2"><title>Private note</title></svg>'
    page = "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>"
    page += "<title>Figs</title><img src=logo.svg alt='A fig leaf' width=90>"
    answers = [{"path": "logo.svg", "content": "<svg/>"}, {"path": "index.html", "content": page}]
    editing(night, scenarios=[])
    night.answering("builder", lambda seen, usual: Answer(calls=[("write_file", answers.pop(0))]))
    Path("logo.svg").write_text(logo)
    made = night.one(row(topic="A page for the fig club", kind="page", assets="logo.svg"))

    assert (made.status, Path(made.path).with_name("logo.svg").read_text()) == ("passed", logo)
    assert night.asked("planner")[0].images == 1
    assert "stays as it is" in night.asked("builder")[1].feedback[0]


def test_a_picture_that_its_owner_has_replaced_survives_a_revision(night, cli):
    Path("a.jpg").write_bytes(photograph((4, 3)))
    writing(night, "![A fig](a.jpg)", "![A ripe fig](a.jpg)")
    Path(night.one(figs(assets="a.jpg")).path).with_name("a.jpg").write_bytes(better := photograph((8, 6)))
    assert cli("revise", "figs", "Say that it is ripe.").code == 0
    assert Path("workspace/pieces/figs/v2/a.jpg").read_bytes() == better


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "no such file"),
        ({"photos/a.jpg": photograph((400, 300))[:1500]}, "a.jpg is damaged"),
        ({"photos/a.svg": "<svg><g></svg>"}, "a.svg is damaged"),
        ({f"photos/{number}.txt": "x" for number in range(41)}, "limit of 40"),
    ],
)
def test_bad_assets_are_named_before_anything_is_spent(night, files, cause):
    write_files(Path(), files)
    refused = night.one(figs(assets="photos"))
    assert (refused.status, cause in refused.reason, night.simulator.request_count) == ("failed", True, 0)


def test_a_brief_has_its_own_style_guide_or_none(night):
    write_files(Path(), {"blog.md": "---\nbanned_phrases: [fridge]\n---\nBe chatty.", "client.md": "Be formal."})
    own, without = (brief(id=name, style_guide=name) for name in ("client.md", "none"))
    for asked, wanted in (own, "<style_guide>\nBe formal.\n</style_guide>"), (without, ""):
        night.simulator.requests.clear()
        assert night.one(asked, style_guide="blog.md").status == "passed"
        assert all(wanted in seen.system and "chatty" not in seen.system for seen in night.simulator.requests)
    assert "style_guide: " in night.one(brief(id="bad", style_guide="nowhere.md")).reason


def blog(count=3):
    def post(title, text):
        return f'---\ntitle: "{title}"\ndate: 2024-01-02\n---\n{text}\n'

    posts = {f"content/posts/note-{n}.md": post(f"Bicycle note {n}", "Oil the chain often.") for n in range(count)}
    posts["content/posts/fig-pruning.md"] = post("Pruning figs in pots", "Right then, friends: figs bleed in spring.")
    write_files(Path("blog"), {"hugo.toml": 'baseURL = "https://example.com/"\n'} | posts)
    return {"site": "hugo", "publish_to": "blog"}


def test_the_roles_get_the_related_posts_and_a_link_to_no_post_is_sent_back(night):
    writing(night, "See [pruning](/posts/pruning/).", "See [pruning](/posts/fig-pruning/).")
    assert night.one(figs(), **blog()).status == "passed"
    planned = night.asked("planner")[0].prompt
    assert "[Pruning figs in pots](/posts/fig-pruning/)" in planned and "> Right then, friends" in planned
    assert "Bicycle" not in planned and "[dead-link]" in night.asked("builder")[1].prompt


def test_a_post_that_the_brief_only_describes_can_be_looked_up(night):
    writing(night, "See [the chain](/posts/note-1/).")
    looking = Answer(calls=[("find_posts", {"words": "oil chain"})])
    night.answering("planner", lambda seen, usual: looking if seen.turn == 1 else usual)
    assert night.one(figs(notes="Link to what I wrote on cycling."), **blog()).status == "passed"
    assert "[Bicycle note 1](/posts/note-1/): Oil the chain" in night.asked("planner")[1].feedback[0]


def test_a_topic_that_the_site_covers_is_named_before_anything_is_spent(simulator, cli):
    blog()
    Path("nightdesk.toml").write_text('site = "hugo"\npublish_to = "blog"\n')
    Path("briefs.csv").write_text("id,topic\nagain,How to prune figs in pots\nnew,Watering lemon trees\n")
    warnings = cli("run", "briefs.csv", "--dry-run").err
    assert 'again: the site seems to cover this already, in "Pruning figs in pots"' in warnings
    assert "new:" not in warnings
