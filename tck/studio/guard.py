"""Letting only the studio's own pages drive it, in the browser of whoever started it."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

PUBLIC = ("/api/predict", "/api/find")
POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob:; frame-ancestors 'none'; base-uri 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Tokens:
    """Each goes in the address that opens the studio, and is traded there for a cookie."""

    def __init__(self) -> None:
        self.lasting = secrets.token_urlsafe(24)
        # For the browser's command line, which every user of the machine can read.
        self.single_use: str | None = secrets.token_urlsafe(24)

    def is_lasting(self, given: str) -> bool:
        return secrets.compare_digest(ascii(given), ascii(self.lasting))

    def redeem(self, given: str) -> bool:
        if secrets.compare_digest(ascii(given), ascii(self.single_use)):
            self.single_use = None
            return True
        return self.is_lasting(given)


class Guard:
    """The Host stops a page whose name was pointed at this machine; the Origin and the fetch's site stop any other.

    The cookie stops the machine's other users and programs, who get only the public routes and the page's own files.
    """

    def __init__(self, app: ASGIApp, port: int, tokens: Tokens) -> None:
        self.app = app
        self.tokens = tokens
        self.cookie = f"tck-studio-{port}"  # a browser shares cookies between ports
        self.hosts = {
            f"{name}{suffix}" for name in ("127.0.0.1", "localhost") for suffix in (f":{port}", *[""] * (port == 80))
        }

    def _allows(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        opening = (scope.get("method"), scope["path"]) == ("GET", "/")
        return (
            host in self.hosts
            and headers.get("origin", f"http://{host}") == f"http://{host}"
            and (opening or headers.get("sec-fetch-site", "none") in ("none", "same-origin"))
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        await self._answerer(Request(scope))(scope, receive, send_guarded)

    def _answerer(self, request: Request) -> ASGIApp:
        path = request.scope["path"]
        if not self._allows(request.scope):
            return JSONResponse({"error": "The studio answers only its own pages, at 127.0.0.1 or localhost."}, 403)
        if path == "/" and "token" in request.query_params:
            response = RedirectResponse("/", 303)  # which takes the token out of the address bar
            if self.tokens.redeem(request.query_params["token"]):
                response.set_cookie(self.cookie, self.tokens.lasting, httponly=True, samesite="strict")
            return response
        is_private = path.startswith("/api/") and path not in PUBLIC
        if is_private and not self.tokens.is_lasting(request.cookies.get(self.cookie, "")):
            return JSONResponse({"error": "Open the address that tck studio printed, with its token."}, 401)
        return self.app
