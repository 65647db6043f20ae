"""The live view, `/health` and `/metrics`. Nothing here changes anything."""

import ipaddress
import json
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST

from tck.errors import TckError, first_line
from tck.live.status import Status

log = logging.getLogger(__name__)

PAGE = Path(__file__).with_name("page")
FILES = {
    "/": ("index.html", "text/html; charset=utf-8"),
    "/view.js": ("view.js", "text/javascript; charset=utf-8"),
    "/view.css": ("view.css", "text/css; charset=utf-8"),
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, host: str, port: int, status: Status) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), Handler)
        self.status = status
        self._local_names = {"localhost", host.lower(), str(self.server_address[0])}
        self._is_local = ipaddress.ip_address(str(self.server_address[0])).is_loopback

    def answers_to(self, host: str) -> bool:
        """On loopback, not to a web page whose own name was pointed at this machine."""
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        return not self._is_local or name.lower() in self._local_names


class Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 10  # seconds that a silent client may hold a thread

    def handle(self) -> None:
        with suppress(ConnectionError):  # the page was closed
            super().handle()

    def do_GET(self) -> None:
        code, kind, body = self._reply(self.path.partition("?")[0])
        self.send_response(code)
        for name, value in (HEADERS | {"Content-Type": kind, "Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def _reply(self, path: str) -> tuple[HTTPStatus, str, bytes]:
        status = self.server.status
        if not self.server.answers_to(self.headers.get("Host", "localhost")):
            return _json(HTTPStatus.FORBIDDEN, {"error": "Use 127.0.0.1 or localhost, or start tck watch with --host."})
        if path in FILES:
            name, kind = FILES[path]
            return HTTPStatus.OK, kind, (PAGE / name).read_bytes()
        if path == "/view":
            return _json(HTTPStatus.OK, status.view())
        if path == "/health":
            health = status.health()
            return _json(HTTPStatus.OK if health["ok"] else HTTPStatus.SERVICE_UNAVAILABLE, health)
        if path == "/metrics":
            return HTTPStatus.OK, CONTENT_TYPE_LATEST, status.metrics()
        return _json(HTTPStatus.NOT_FOUND, {"error": "There are only /, /health and /metrics."})

    def log_message(self, format: str, *arguments: Any) -> None:
        """Requests are not logged: an open page makes ten a second."""


def _json(code: HTTPStatus, value: object) -> tuple[HTTPStatus, str, bytes]:
    return code, "application/json", json.dumps(value).encode()


@contextmanager
def serving(host: str, port: int, status: Status) -> Iterator[None]:
    try:
        server = Server(host, port, status)
    except (OSError, TypeError) as error:  # a name that cannot be encoded is a TypeError
        raise TckError(f"Port {port} of {host} cannot be used ({first_line(error)}). Give another --port.") from error
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        log.info("The live view is at http://%s:%d", f"[{host}]" if ":" in host else host, server.server_address[1])
        try:
            yield
        finally:
            server.shutdown()
