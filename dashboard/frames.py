"""Serves a delivered page so that it can be used in a frame, with no network and none of the dashboard's rights.

The page is sandboxed into an origin of its own, and may load and send only below its own secret address. A policy can't
stop a page from leaving by a link or a script, but its parent's can. So it is shown inside a holder of ours.
"""

import mimetypes
import re
import secrets
from importlib.resources import files
from string import Template
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from nightdesk.briefs.brief import PAGE_SUFFIXES
from nightdesk.storage.piece import STRAY, Piece

SANDBOX = "allow-scripts allow-forms allow-modals allow-downloads"
HOLDER = Template(files("nightdesk.dashboard").joinpath("holder.html").read_text("utf-8"))
PRELUDE = b"<script>%s</script>" % files("nightdesk.dashboard").joinpath("prelude.js").read_bytes()
# Before any script of the page's, but after its doctype and its charset, which must come first.
OPENING = re.compile(rb"(?is)\A(?:(?!<script).)*?<meta[^>]*charset[^>]*>|\A[^<]*(?:<!--.*?-->\s*)*<!doctype[^>]*>|\A")
FROM_THE_ROOT = re.compile(rb"""(?i)(\s(?:href|src|action)=["']?|url\(["']?)/(?!/)""")
HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-DNS-Prefetch-Control": "off"}
WIDTHS = {"Desktop": 1280, "Phone": 375}

_tokens: dict[str, str] = {}  # by the edition's folder
_editions: dict[str, tuple[Piece, int]] = {}  # by token


def address_of(piece: Piece, edition: int, entry: str, width: int, version: str) -> str:
    """The holder's. It differs with `version`, so that an edited page is loaded again."""
    token = _tokens.setdefault(piece.locate(f"v{edition}"), secrets.token_hex(16))
    _editions[token] = piece, edition
    return f"/holder/{token}/{width}/{quote(entry)}?{version}"


def _holder(request: Request) -> Response:
    token, width, entry = (request.path_params[name] for name in ("token", "width", "path"))
    if token not in _editions:
        return Response("This view has expired. Load the dashboard again.", 404)
    policy = f"default-src 'none'; style-src 'unsafe-inline'; frame-src {_home(request, token)}"
    page = HOLDER.substitute(width=width, sandbox=SANDBOX, address=f"/page/{token}/{quote(entry)}")
    return HTMLResponse(page, headers=HEADERS | {"Content-Security-Policy": policy})


def _page(request: Request) -> Response:
    token, path = request.path_params["token"], request.path_params["path"]
    if token not in _editions:
        return Response("This view has expired. Load the dashboard again.", 404)
    piece, edition = _editions[token]
    home, names = _home(request, token), piece.workspace.sizes(f"{piece.folder}/v{edition}")
    policy = f"sandbox {SANDBOX}; default-src {home} 'unsafe-inline' 'unsafe-eval' data: blob:; form-action {home}"
    # From its own origin, even its own modules and data are requests across origins.
    headers = HEADERS | {"Content-Security-Policy": policy, "Access-Control-Allow-Origin": "*"}
    # Only a name from the listing is read, so no path can lead out of the edition.
    candidates = path, f"{path}.html", f"{path.rstrip('/')}/index.html".lstrip("/")
    if not (name := next((it for it in candidates if it in names and not STRAY.search(it)), None)):
        return Response("This edition has no such file.", 404, headers, "text/plain")
    content = piece.read(f"v{edition}/{name}") or b""
    if name.endswith((*PAGE_SUFFIXES, ".css")):
        content = FROM_THE_ROOT.sub(rb"\1/page/%s/" % token.encode(), content)
    if name.endswith(PAGE_SUFFIXES):
        content = OPENING.sub(lambda opening: opening[0] + PRELUDE, content, count=1)
    # Given as a header, the type gets no charset, and the page's own holds.
    return Response(content, headers=headers | {"Content-Type": mimetypes.guess_type(name)[0] or "text/plain"})


def _home(request: Request, token: str) -> str:
    return f"{request.url.netloc}/page/{token}/"


ROUTES = [
    Route("/holder/{token}/{width:int}/{path:path}", _holder),
    Route("/page/{token}/{path:path}", _page, methods=["GET", "POST"]),
]
