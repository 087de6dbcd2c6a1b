"""Keeping other accounts and other web sites out.

Any account on this machine can call a loopback address, and any site can make a browser call one. This server shows
private contracts and spends money, so every request needs its secret token.
"""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_BODY = 32_000
_NEEDS_TOKEN = (
    "this page needs its token, which changes at every start. "
    "Open the whole address that `lexeval contracts serve` printed, including ?token=."
)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    """Refuses a request that lacks the token, names another host (DNS rebinding), or comes from another site."""

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app = app
        self._token = token
        # Browsers share cookies between ports. With one name, a second server would replace the first one's cookie.
        self._cookie = f"lexeval-token-{port}"
        self._hosts = [f"{name}:{port}" if port != 80 else name for name in ("127.0.0.1", "localhost")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app if scope["type"] == "lifespan" else self._choose_app(scope)
        await app(scope, receive, send_guarded)

    def _choose_app(self, scope: Scope) -> ASGIApp:
        if refusal := self._refusal(scope):
            status, message = refusal
            return JSONResponse({"error": message}, status)
        request = HTTPConnection(scope)
        has_token = self._is_token(request.query_params.get("token", ""))
        if not has_token and not self._is_token(request.cookies.get(self._cookie, "")):
            return JSONResponse({"error": _NEEDS_TOKEN}, 403)
        if scope["path"] == "/" and "token" in request.query_params:
            # The redirect takes the token out of the address bar. The browser keeps the view, which follows the "#".
            response = RedirectResponse("/", 303)
            response.set_cookie(self._cookie, self._token, httponly=True, samesite="lax")
            return response
        return self._app

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), self._token.encode())

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if host not in self._hosts:
            return 403, f"this page answers only at http://{self._hosts[0]}/."
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and scope["path"] != "/"
        if foreign or headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "another site's page may not call this one."
        if scope["method"] in ("GET", "HEAD"):
            return None
        if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            return 415, "send JSON, with Content-Type: application/json."
        length = headers.get("content-length", "")
        if "transfer-encoding" in headers or not length.isdecimal() or int(length) > LARGEST_BODY:
            return 413, f"send a body of at most {LARGEST_BODY:,} bytes, with its Content-Length."
        return None
