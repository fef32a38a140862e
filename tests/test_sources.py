"""Sources, fetching, search and citations. Every server here is the test's own, on loopback."""

import asyncio
import gzip
import itertools
import json
import os
import socket
import time
from ipaddress import ip_address
from pathlib import Path

import pytest
from support import brief, table

from nightdesk.checks.article import check_article
from nightdesk.checks.findings import Demands
from nightdesk.research import fetching
from nightdesk.research.reading import read_source
from nightdesk.research.source import Source
from nightdesk.simulator.exchange import Answer

FACT = "A starter left in the fridge for a month needs two feeds before it can raise a loaf again."
PAGE = f"<html><body><nav><a href='/'>Shop menu</a></nav><article><p>{FACT * 5}</p></article></body></html>"
PDF = b"""%PDF-1.1
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /Contents 4 0 R
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >> >> >> endobj
4 0 obj <</Length 38>> stream
BT /F 12 Tf (Rye ferments fast) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
startxref
0
%%EOF"""


def serving_page(request):
    return 200, {"content-type": "text/html"}, PAGE


def fetched_by_model(url):
    return asyncio.run(read_source(url, chosen_by_user=False))


@pytest.fixture
def loopback_is_public(monkeypatch):
    monkeypatch.setattr(fetching, "is_public", lambda address: True)


def test_sources_of_every_kind_are_read_once_stored_and_shown_to_every_role(night, web):
    server = web(serving_page)
    Path("paper.pdf").write_bytes(PDF)
    Path("notes.md").write_bytes("粉は全粒粉".encode("cp932"))
    night.one(brief(sources=[server.url, "paper.pdf", "notes.md"]))

    for seen in night.simulator.requests:
        assert FACT in seen.prompt and "Rye ferments fast" in seen.prompt and "粉は全粒粉" in seen.prompt
        assert "Shop menu" not in seen.prompt
    assert len(server.requests) == 1
    assert FACT in Path("workspace/pieces/article-en/sources.json").read_text()


def test_a_long_source_is_read_in_parts(night):
    Path("long.txt").write_text("filler " * 6000 + "THE END")
    call = "read_file", {"path": "sources/1", "part": 4}
    night.answering("builder", lambda seen, usual: usual if seen.calls else Answer(calls=[call]))
    night.one(brief(sources=["long.txt"]))
    first, second = night.asked("builder")
    assert "THE END" not in first.prompt and "THE END\n[part 4 of 4]" in second.feedback[0]


def test_a_source_that_is_shown_whole_comes_with_no_tool_to_read_it(night):
    Path("short.txt").write_text(FACT)
    night.one(brief(sources=["short.txt"]))
    assert [("read_file" in seen.tools, FACT in seen.prompt) for seen in night.simulator.requests] == [
        (False, True)
    ] * 3


def test_a_brief_whose_sources_cannot_be_read_is_skipped_before_any_call(night, web):
    outcome = night.one(brief(sources=[web(lambda request: (404, {}, "")).url, "gone.txt"]))
    assert outcome.status == "skipped"
    assert "answered 404" in outcome.reason and "gone.txt" in outcome.reason
    assert night.simulator.request_count == 0


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "127.1", "[::ffff:127.0.0.1]"])
def test_a_models_address_never_reaches_loopback(web, host):
    server = web(serving_page)
    assert "not a public address" in fetched_by_model(f"http://{host}:{server.server_port}/").problem
    assert server.connections == 0


def test_a_model_cannot_name_a_local_file():
    Path("secret.txt").write_text("secret")
    for address in ("secret.txt", Path("secret.txt").resolve().as_uri()):
        assert fetched_by_model(address).problem == "only http and https addresses can be fetched"


def test_a_redirect_is_checked_like_the_first_address(web, monkeypatch):
    private = web(serving_page)
    public = web(lambda request: (302, {"location": private.url}, ""))
    verdicts = iter([True, False])
    monkeypatch.setattr(fetching, "is_public", lambda address: next(verdicts))
    assert "not a public address" in fetched_by_model(public.url).problem
    assert (public.connections, private.connections) == (1, 0)


def test_a_name_is_looked_up_once_so_that_it_cannot_change_after_the_check(web, monkeypatch, loopback_is_public):
    server, lookups, real = web(serving_page), [], socket.getaddrinfo

    def look_up(host, *arguments, **options):
        lookups.append(host)
        return real("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    assert FACT in fetched_by_model(f"http://baker.test:{server.server_port}/").text
    assert lookups == ["baker.test"]
    assert server.requests[0].headers["host"].startswith("baker.test")


def test_only_global_addresses_are_public():
    private = ["10.0.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1", "0.0.0.0", "224.0.0.1", "::1", "fd00::1"]
    assert not any(fetching.is_public(ip_address(it)) for it in [*private, "64:ff9b::a00:1", "2002:a00:1::"])
    assert fetching.is_public(ip_address("93.184.216.34"))


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (lambda: (200, {}, itertools.repeat(b"x" * 100_000)), "larger than the limit"),
        (lambda: (200, {"content-encoding": "gzip"}, gzip.compress(b"x" * 30_000_000)), "larger than the limit"),
        (lambda: (200, {}, (time.sleep(0.1) or b"x" for _ in itertools.count())), "no complete answer"),
        (lambda: (302, {"location": "/"}, ""), "redirects"),
    ],
)
def test_a_fetch_is_limited_in_size_and_time(web, monkeypatch, loopback_is_public, answer, problem):
    monkeypatch.setattr(fetching, "MAX_SECONDS", 1 if "answer" in problem else 20)
    assert problem in fetched_by_model(web(lambda request: answer()).url).problem


@pytest.mark.parametrize("engine", ["brave", "searxng"])
def test_a_search_is_billed_like_a_call_and_a_fetched_result_may_be_cited(night, web, loopback_is_public, engine):
    page = web(serving_page)
    results = {"results": [{"title": "Starters", "url": page.url, "description": "Feeds", "content": "Feeds"}]}
    search = web(lambda request: (200, {}, json.dumps({"web": results} if engine == "brave" else results)))
    os.environ.update(BRAVE_API_KEY="brave-test-key", BRAVE_BASE_URL=search.url)

    def researcher(seen, usual):
        if seen.turn < 3:
            return Answer(calls=[[("web_search", {"query": "a&b=c"}), ("fetch_url", {"url": page.url})][seen.turn - 1]])
        written = usual.calls[0][1]
        return Answer(
            calls=[("write_file", written | {"content": f"{written['content']}\n[資料]({page.url})もあります。\n"})]
        )

    night.answering("builder", researcher)
    assert night.one(brief("article-ja"), searxng_url=search.url if engine == "searxng" else None).status == "passed"
    assert ("search_lang=jp" in search.requests[0].path) == (engine == "brave")
    assert "q=a%26b%3Dc" in search.requests[0].path
    assert search.requests[0].headers["x-subscription-token"] == ("brave-test-key" if engine == "brave" else None)
    assert table("calls").query("model == 'web_search'").cost_usd.tolist() == [0.005 if engine == "brave" else 0]
    assert FACT in night.asked("evaluator")[0].prompt


def test_a_search_that_the_budget_cannot_cover_is_not_sent(night, web):
    search = web(lambda request: (200, {}, "{}"))
    night.answering("builder", lambda seen, usual: Answer(calls=[("web_search", {"query": "rye"})]))
    assert "budget" in night.one(searxng_url=search.url, search_price=1).reason
    assert search.connections == 0


@pytest.mark.parametrize(
    ("text", "failed"),
    [
        ('[One baker](https://baker.example/a) writes that it "needs two feeds before it can raise a loaf".', set()),
        ('[One baker](https://baker.example/a) writes that it "needs nine feeds before it can rise".', {"quotation"}),
        ('"It needs nine feeds before it can rise," one baker said.', {"quotation"}),
        ("> It needs nine feeds before it can rise.\n> — what one baker told us", {"quotation"}),
        ("本には「九回の餌やりをしないと膨らみません」と書いてあります。", {"quotation"}),
        ('Try asking: "You said it was slow, so when did you last feed it?"', set()),
        ("Leave a note:\n\n> I told the night shift to feed it twice before baking.", set()),
        ("瓶に「九回の餌やりをしないと膨らみません」と書いておきましょう。", set()),
        ("It needs two feeds ([source](https://baker.example/b)).", {"unretrieved-url"}),
        ("Try `curl https://elsewhere.example` yourself.", set()),
    ],
)
def test_links_and_quotations_are_held_to_what_was_read(text, failed):
    demands = Demands(sources=[Source(address="https://baker.example/a", text=FACT)])
    assert {finding.check for finding in check_article(f"# Title\n\n{text}\n", demands).findings} == failed


def test_with_no_sources_any_link_is_invented():
    (finding,) = check_article("# Title\n\nSee https://study.example/2021 now.\n", Demands(sources=[])).findings
    assert (finding.check, finding.where) == ("unretrieved-url", "line 3")


def test_a_search_engine_that_is_down_is_not_taken_for_no_results(night, web):
    search = web(lambda request: (200, {}, '{"results": [], "unresponsive_engines": [["any", "timeout"]]}'))
    night.answering(
        "builder", lambda seen, usual: usual if seen.calls else Answer(calls=[("web_search", {"query": "a"})])
    )
    assert night.one(searxng_url=search.url).status == "passed"
    assert "The search failed" in night.asked("builder")[1].feedback[0]
