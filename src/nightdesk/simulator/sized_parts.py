"""Simulated plans for long work, and a simulated site's parts."""

from html import escape

from nightdesk.simulator.commission import Commission
from nightdesk.simulator.exchange import Json
from nightdesk.simulator.prose import Prose
from nightdesk.simulator.sized_page import scenarios, write_page

FEATURES_A_PART = 4
STYLE_SHEET = "styles.css"


def article_in_parts(length: int, part_words: int, prose: Prose) -> Json:
    count = max(2, round(length / prose.words(part_words)))
    parts = [
        {"id": f"part-{number}", "title": f"{number}. {prose.heading()}", "job": prose.sentences(2), "length": 100}
        for number in range(1, count + 1)
    ]
    return {"title": prose.heading(), "outline": [], "parts": parts}


def site_in_parts(count: int, prose: Prose) -> Json:
    """A first page that links to the others, each of which has a list that works."""
    parts, features, proofs = [], [], []
    for number in range(1, count + 1):
        files = ["index.html", STYLE_SHEET] if number == 1 else [f"page-{number}.html"]
        own = [{"id": f"feature-{number}-{at}", "does": prose.sentence()} for at in range(FEATURES_A_PART)]
        about = {"id": f"part-{number}", "title": f"{number}. {prose.heading()}", "job": prose.sentences(2)}
        parts.append(about | {"features": [it["id"] for it in own], "files": files})
        features += own
        steps = [{"do": "open", "value": files[0]}, *scenarios(prose)[0]["steps"]]
        proofs.append({"name": f"A note on page {number}", "feature": own[0]["id"], "steps": steps})
    return {"look": prose.sentences(3), "features": features, "scenarios": proofs, "parts": parts}


def write_site_part(asked: Commission, prose: Prose, flaws: list[str], size: int) -> dict[str, str]:
    page, *others = asked.part_files or [f"added-{len(asked.pages)}.html"]
    linked = asked.pages if page == asked.entry else [asked.entry]
    links = "".join(f'<p><a href="{escape(name)}">{escape(name)}</a></p>\n' for name in linked if name != page)
    text = write_page(asked, prose, flaws, size).replace("</main>", f"{links}</main>")
    text = text.replace("</head>", f'<link rel="stylesheet" href="{STYLE_SHEET}">\n</head>')
    return {page: text} | dict.fromkeys(others, "h1 { letter-spacing: .01em; }\n")
