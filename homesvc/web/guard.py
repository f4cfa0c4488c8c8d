"""Stands before every route, so that none can forget a check."""

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from homesvc.web.access import RefusalError
from homesvc.web.addresses import is_own_name
from homesvc.web.site import Site

CARE_API = "/care/api"
LARGEST_PUBLIC_BODY, LARGEST_BODY = 4_000, 2_500_000

HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app = app
        self._site = site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                lasts = scope["path"].startswith("/static/") and message["status"] < 400
                headers["cache-control"] = "max-age=31536000, immutable" if lasts else "no-store"
            await send(message)

        try:
            self._check(HTTPConnection(scope))
        except RefusalError as refusal:
            if scope["type"] == "websocket":
                await send({"type": "websocket.close"})  # Before the handshake, this is a 403.
            else:
                answer = JSONResponse({"error": str(refusal)}, refusal.status)
                await answer(scope, receive, send_with_headers)
        else:
            await self._app(scope, receive, send_with_headers)

    def _check(self, visitor: HTTPConnection) -> None:
        headers, path = visitor.headers, visitor.scope["path"]
        host = headers.get("host", "")
        if not is_own_name(host, self._site.home.config.web):
            advice = 'Use its address, or add the name to "names" under [web] in config.toml.'
            raise RefusalError(400, f"The box does not go by this name. {advice}")
        # A link from elsewhere may open a page, which holds nothing until it has asked the API.
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and "/api/" in path
        if foreign or headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            raise RefusalError(403, "A page from another site may not use the box.")
        private = path.startswith(CARE_API)
        if private and not self._site.is_caretaker(visitor):
            raise RefusalError(401, "Sign in first.")
        if "transfer-encoding" in headers:
            raise RefusalError(411, "The request must state its length.")
        largest = LARGEST_BODY if private else LARGEST_PUBLIC_BODY
        if int(headers.get("content-length", 0)) > largest:
            raise RefusalError(413, f"That is too large. The limit is {largest // 1000} kB.")
