"""Letting only the studio's own pages, and programs on this machine, drive it."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

POLICY = "default-src 'self'; img-src 'self' blob: data:; media-src blob:; frame-ancestors 'none'; base-uri 'none'"
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Guard:
    """The Host stops a page whose name was pointed at this machine; the Origin and the fetch's site stop any other."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self.app = app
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

        refusal = JSONResponse({"error": "The studio answers only its own pages, at 127.0.0.1 or localhost."}, 403)
        await (self.app if self._allows(scope) else refusal)(scope, receive, send_guarded)
