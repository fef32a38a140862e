"""Each feature through each interface that offers it, on a small input and on ten times that, with an instant model.

uv run benchmarks/interfaces.py [FEATURE ...] [INTERFACE ...]

A command, a script or a deployment's run is timed as a whole process, with Prefect's server running. A worker's polling
is left out. In the dashboard, the time is from the click until the page is drawn again, without a browser.
"""

import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from harness import HERE, NIGHTDESK, Measured, articles, measure, scratch_project
from PIL import Image
from prefect.client.orchestration import SyncPrefectClient

from nightdesk.simulator.commission import FILE
from nightdesk.simulator.exchange import Answer, Seen
from nightdesk.simulator.server import Simulator
from nightdesk.simulator.sized_author import SizedAuthor, filler

sys.path.append(str(HERE.parent / "tests"))
from documents import drawn, pdf

OLD, NEW, NOTE = "We close at five.", "We close at six.", "Say it more plainly."
SHEET, PIECES = "briefs.jsonl", "workspace/pieces"
Step = Callable[[int], object]  # It adds something of the given size to the project.
Way = Callable[[int], Measured]
Evidence = Callable[[int, str], bool]  # It is given the size and the output, and may look at the project's files.
Count = Callable[[int], int]
sized = SizedAuthor(lambda topic: ())


def author(seen: Seen) -> Answer:
    """The simulator's filler, which here also translates, makes the one change that is asked for and uses a photo."""
    if seen.role == "planner" and OLD in seen.prompt:  # Its usual scenarios are for a page of its own making.
        return Answer(re.sub(r'"scenarios": .*', '"scenarios": []}', sized(seen).text))
    if seen.role != "builder":
        return sized(seen)
    files = dict(FILE.findall(seen.prompt))
    if seen.system.startswith("You translate"):
        lines = Path("post.md").read_text().split("\n")
        japanese = (re.sub(r"[A-Z].*", filler("ja", len(it), at).split("\n")[0], it) for at, it in enumerate(lines))
        return Answer(calls=[("write_file", {"path": "article.md", "content": "\n".join(japanese)})])
    if edits := [("edit_file", {"path": path, "old": OLD, "new": NEW}) for path in files if OLD in files[path]]:
        return Answer(calls=edits)
    answer = sized(seen)
    for name in dict.fromkeys(re.findall(r"photo-\d+\.jpg", seen.prompt)):
        answer.calls[0][1]["content"] += f"\n![A loaf on a board]({name})\n"
    return answer


# What a project has before it is timed.


def write(path: str, content: str, mode: str = "w") -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open(mode) as file:
        file.write(content)


def brief(**fields: object) -> Step:
    row = {"id": "it", "topic": "Our opening hours", "language": "en", "budget": 20} | fields
    return lambda size: write(SHEET, json.dumps(row))


def prose(kilobytes: int, seed: int = 0) -> str:
    return filler("en", kilobytes * 1000, seed).rpartition("\n\n")[0]


def post(kilobytes: int) -> None:
    write("post.md", f"# Our opening hours\n\n{OLD}\n\n{prose(kilobytes)}\n")


def page(kilobytes: int, name: str = "index", text: str = OLD) -> None:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Our opening hours</title>'
    body = "".join(f"<p>{it}</p>\n" for it in [text, *prose(kilobytes).split("\n\n")])
    main = f'<main><h1>Our opening hours</h1>\n{body}<a href="index.html">Home</a></main>'
    write(f"shop/{name}.html", f'<!doctype html><html lang="en"><head>{head}</head><body>{main}</body></html>')


def shop(pages: int) -> None:
    page(4)
    for number in range(1, pages):
        page(4, f"shelf-{number}", "This is a shelf.")


def blog(posts: int) -> None:
    write("blog/hugo.toml", "")
    for number in range(posts):
        matter, link = f"---\ntitle: Post {number}\ndate: 2024-01-01\n---", "See [the first](/posts/post-0/)."
        write(f"blog/content/posts/post-{number}.md", f"{matter}\n{prose(6, number)}\n\n{link}\n")
    write("nightdesk.toml", 'publish_to = "blog"\n', "a")


def photos(count: int) -> None:
    Path("photos").mkdir()
    for number in range(count):
        Image.effect_noise((200, 150), 50).resize((4000, 3000)).convert("RGB").save(f"photos/photo-{number}.jpg")


def notes(files: int) -> None:
    for number in range(files):
        write(f"notes/note-{number}.md", prose(5, number))


def report(pages: int) -> None:
    texts = (re.findall(r".{1,90}\s", re.sub(r"\s+", " ", prose(4, number))) for number in range(pages))
    drawings = ("".join(drawn(line, y=760 - 14 * at) for at, line in enumerate(lines)) for lines in texts)
    Path("report.pdf").write_bytes(pdf(*drawings))


def sheet(rows: int) -> None:
    Path(articles(rows)).rename(SHEET)


def backlog(made: int) -> None:
    sheet(50 * made)


def edited(pieces: int) -> None:
    for name in names(pieces):
        write(f"{PIECES}/{name}/v1/article.md", f"\n{NOTE}\n", "a")


def names(pieces: int) -> list[str]:
    return [f"piece-{number}" for number in range(pieces)]


# The interfaces.


def command(*words: object, each: bool = False) -> Way:
    """With `each`, every piece is named."""
    return lambda size: measure(*NIGHTDESK, *words, *(names(size) if each else []))


def python(flow: str, **parameters: object) -> Way:
    script = f"import asyncio; from nightdesk.flows.{flow} import {flow}; asyncio.run({flow}(**{parameters}))"
    return lambda size: measure(sys.executable, "-c", script)


def deployment(flow: str, **parameters: object) -> Way:
    def run(size: int) -> Measured:
        # Prefect's client tries again when the server's database is busy.
        with SyncPrefectClient(os.environ["PREFECT_API_URL"]) as client:
            entrypoint = f"nightdesk.flows.{flow}.{flow}"
            deployed = client.create_deployment(client.create_flow_from_name(flow), "timed", entrypoint=entrypoint)
            flow_run = client.create_flow_run_from_deployment(deployed, parameters=parameters).id
        return measure(sys.executable, "-m", "prefect.engine", flow_run)  # This is what a process worker starts.

    return run


def dashboard(page: str, button: str) -> Way:
    def click(size: int) -> Measured:
        measured = measure(sys.executable, HERE / "clicking.py", page, button, NOTE)
        return replace(measured, **json.loads(measured.output))

    return click


# The evidence that the work was done.


def found(pattern: str, text: str = "") -> int:
    return sum(text.encode() in file.read_bytes() for file in Path().glob(pattern))


def all_passed() -> bool:
    return found(f"{PIECES}/*/result.json", '"status": "passed"') == found(f"{PIECES}/*/result.json") > 0


def one(size: int) -> int:
    return 1


def every(size: int) -> int:
    return size


def made(pattern: str, text: str = "", count: Count = one) -> Evidence:
    return lambda size, output: all_passed() and found(f"{PIECES}/{pattern}", text) == count(size)


def wrote(pattern: str, text: str = "", count: Count = one) -> Evidence:
    return lambda size, output: found(pattern, text) == count(size)


def noted(text: str, count: Count = one) -> Evidence:
    return wrote(f"{PIECES}/*/result.json", text, count)


def said(text: str, count: Count = one) -> Evidence:
    return lambda size, output: output.count(text) == count(size)


def read(kilobytes_each: int) -> Evidence:
    stored = Path(PIECES, "it/sources.json")
    return lambda size, output: all_passed() and stored.stat().st_size > 800 * kilobytes_each * size


@dataclass(frozen=True)
class Feature:
    name: str
    small: int
    unit: str
    steps: tuple[Step, ...]
    ways: dict[str, Way]
    is_done: Evidence


def typed(*words: object) -> dict[str, Way]:
    return {"command": command(*words)}


def clicked(button: str, page: str = "Review") -> dict[str, Way]:
    return {"dashboard": dashboard(page, button)}


RUN, APPROVE_IT, APPROVE_ALL = command("run"), command("approve", "it"), command("approve", each=True)
PRODUCE = {"command": RUN, "python": python("produce"), "deployment": deployment("produce")}
CONTEST = {"recipes": ["default", "one-reply"], "budget": 100, "briefs": SHEET}
COMPARE = typed("compare", *CONTEST["recipes"], "--budget=100", f"--briefs={SHEET}")
COMPARE |= {"python": python("compare", **CONTEST), "deployment": deployment("compare", **CONTEST)}
PUBLISH, APPROVE = typed("publish") | clicked(r"Publish \d+"), {"command": APPROVE_ALL} | clicked(r"Approve \d+")
SHOP, MADE = (shop, brief(base="shop", notes="Change index.html")), (sheet, RUN)
APPROVED, COMPARED = (*MADE, APPROVE_ALL, blog), (sheet, COMPARE["command"])

FEATURES = [
    Feature("change-post", 9, "KB", (post, brief(base="post.md")), PRODUCE, made("it/v1/article.md", NEW)),
    Feature("change-site", 50, "pages", SHOP, PRODUCE, made("it/v1/index.html", NEW)),
    Feature("assets", 3, "photos", (photos, brief(assets="photos")), PRODUCE, made("it/v1/*.jpg", count=every)),
    Feature("translate", 4, "KB", (post, brief(base="post.md", translate="ja")), PRODUCE, made("it-ja/v1/*.md")),
    Feature("folder-source", 20, "files", (notes, brief(sources="notes")), PRODUCE, read(5)),
    Feature("pdf-source", 10, "pages", (report, brief(sources="report.pdf")), PRODUCE, read(4)),
    Feature("compare", 2, "briefs", (sheet,), COMPARE, wrote("workspace/**/ruling-2.json", count=every)),
    Feature("vote", 2, "pairs", COMPARED, clicked("Even", "Compare"), wrote("workspace/**/votes/*")),
    Feature("check-article", 20, "KB", (post,), typed("check", "post.md"), said("passed")),
    Feature("check-post", 100, "posts", (blog,), typed("check", "blog/content/posts/post-1.md"), said("passed")),
    Feature("check-page", 8, "KB", (page,), typed("check", "shop/index.html"), said("passed")),
    Feature("diff", 50, "pages", (*SHOP, RUN), typed("diff", "it"), said(NEW)),
    Feature("publish-in-place", 50, "pages", (*SHOP, RUN, APPROVE_IT), PUBLISH, wrote("shop/index.html", NEW)),
    Feature("dry-run", 20, "made of 1,000", (*MADE, backlog), typed("run", "--dry-run"), said("already done")),
    Feature("status", 20, "pieces", MADE, typed("status", "--json"), said('"edition"', every)),
    Feature("approve", 20, "pieces", MADE, typed("approve", "piece-0") | clicked("Approve"), noted('"approved": 1')),
    Feature("approve-all", 20, "pieces", MADE, APPROVE, noted('"approved": 1', every)),
    Feature("revise", 20, "pieces", MADE, typed("revise", "piece-0", NOTE), made("*/v2/article.md")),
    Feature("send-all-back", 20, "pieces", MADE, clicked("Send all back"), noted(NOTE, every)),
    Feature("edit", 20, "pieces", MADE, clicked("Save"), made("*/v1/article.md", NOTE)),
    Feature("learn", 20, "edits", (*MADE, edited), typed("learn"), wrote("workspace/learning.json", "style.md")),
    Feature("publish-dry-run", 20, "pieces", APPROVED, typed("publish", "--dry-run"), said(": new ", every)),
    Feature("publish", 20, "pieces", APPROVED, PUBLISH, wrote("blog/content/posts/piece-*", count=every)),
]


@cache
def prepared(steps: tuple[Step, ...], size: int) -> Path:
    """A copy of the project after these steps. They run where it is timed, since a piece knows its sheet's path."""
    if steps:
        with chdir(restored(steps[:-1], size)):
            steps[-1](size)
    else:
        shutil.rmtree("project", ignore_errors=True)
        write("project/nightdesk.toml", f'briefs = "{SHEET}"\n')
        write(f"project/{SHEET}", "")
    return Path("project").rename(Path(tempfile.mkdtemp(dir="."), "project"))


def restored(steps: tuple[Step, ...], size: int) -> Path:
    kept = prepared(steps, size)
    shutil.rmtree("project", ignore_errors=True)
    return shutil.copytree(kept, Path("project"))


def timed(feature: Feature, interface: str, size: int) -> Measured:
    with chdir(restored(feature.steps, size)):
        measured = feature.ways[interface](size)
        if not feature.is_done(size, measured.output):
            raise SystemExit(f"{feature.name} was not done, by {interface} at {size}:\n{measured.output[-2000:]}")
    return measured


def main(words: set[str]) -> None:
    features, interfaces = {it.name for it in FEATURES}, {name for it in FEATURES for name in it.ways}
    if unknown := words - features - interfaces:
        raise SystemExit(f"{', '.join(unknown)}: choose from {', '.join([*sorted(features), *sorted(interfaces)])}")
    chosen = (words & features or features) | (words & interfaces or interfaces)
    print("| Feature | Small input | Interface | Small | Ten times | Ratio | Processor | Peak memory |")
    print("|---" * 8 + "|")
    with scratch_project(), Simulator(author, keep_requests=False) as simulator:
        os.environ.update(simulator.variables())
        for feature, interface in ((it, way) for it in FEATURES for way in it.ways if {it.name, way} <= chosen):
            small, large = (timed(feature, interface, feature.small * times) for times in (1, 10))
            print(
                f"| {feature.name} | {feature.small} {feature.unit} | {interface} | {small.seconds:.2f} s "
                f"| {large.seconds:.2f} s | {large.seconds / small.seconds:.1f} "
                f"| {small.processor_seconds:.2f}; {large.processor_seconds:.2f} s "
                f"| {small.peak_mb:.0f}; {large.peak_mb:.0f} MB |",
                flush=True,
            )
    print(f"\nSimulated, at a load of {os.getloadavg()[1]:.1f}.")


if __name__ == "__main__":
    main(set(sys.argv[1:]))
