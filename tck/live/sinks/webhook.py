"""Each event as the JSON body of a POST."""

import base64
import http.client
import string
from contextlib import closing
from urllib.parse import quote

from tck.errors import first_line
from tck.live.events import Event
from tck.live.settings import WebhookSettings
from tck.live.sinks.sink import Refused, Sink, Undelivered

REFUSALS = {400, 409, 413, 415, 422}  # statuses that say that the event itself is unwelcome


class Webhook(Sink):
    """It follows no redirect. Messages name only the host, since the path is often the secret."""

    kind = "webhook"

    def __init__(self, settings: WebhookSettings) -> None:
        self._address = settings.url
        self._timeout = settings.timeout
        parts = settings.url.revealed()
        self._host = parts.netloc.rpartition("@")[2]
        self._target = quote((parts.path or "/") + (f"?{parts.query}" if parts.query else ""), string.punctuation)
        self._headers = {"Content-Type": "application/json"}
        if login := settings.url.login():
            self._headers["Authorization"] = f"Basic {base64.b64encode(':'.join(login).encode()).decode()}"

    def deliver(self, event: Event) -> None:
        host = self._host
        connect = http.client.HTTPSConnection if self._address.scheme == "https" else http.client.HTTPConnection
        try:
            with closing(connect(host, timeout=self._timeout)) as connection:
                headers = self._headers | {"Idempotency-Key": event.record["id"]}
                connection.request("POST", self._target, event.text.encode(), headers)
                status = connection.getresponse().status
        except (OSError, UnicodeError, http.client.HTTPException) as error:
            raise Undelivered(f"{host} cannot be reached ({first_line(error)})") from error
        if status in REFUSALS:
            raise Refused(f"{host} refused an event with status {status}")
        if not 200 <= status < 300:
            raise Undelivered(f"{host} answers with status {status}")
