"""Network addresses that the user typed. A secret may be anywhere but in the scheme, the host and the port."""

import ipaddress
import re
import socket
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import SplitResult, unquote, urlsplit

from tck.errors import TckError

SCHEME = r"[A-Za-z][\w+.-]+:/+"
# Also one that lacks its scheme, or that was taken for a path and lost a slash.
MAY_BE_ADDRESS = re.compile(rf"{SCHEME}|(..:|:[^/\\]).*@|\?.*=", re.DOTALL)
READS_ONE_WAY = re.compile(rf"\s*({SCHEME})?(?:[^/?#]*@)?((?:[\w.-]+|\[[\w:.]+\])(?::\d+)?)([/?#][^@]*)?")
# The value of a setting, in a query or a path, that is named as a user, a password or a token is.
LOGIN_SETTING = re.compile(
    r"(?<![a-z])(u|p|code|[a-z]*(?:user|usr|login|pas|pw|token|key|secret|auth|sig)\w*)=.*?(?=[&;]|_channel=|$)",
    re.IGNORECASE,
)


def is_address(given: object) -> bool:
    return isinstance(given, str) and re.match(r"\s*[A-Za-z][\w+.-]+://", given) is not None


def shown(given: object) -> str:
    """What a message may say of something that the user typed: all of a path, and of an address only where it leads."""
    text = str(given)
    if not MAY_BE_ADDRESS.search(text):
        return text
    if match := READS_ONE_WAY.fullmatch(text):
        scheme, place, rest = match.groups("")
        return f"{scheme}{place}{'/...' if rest.strip('/') else ''}"
    return f"{scheme_match[0] if (scheme_match := re.match(SCHEME, text)) else ''}..."


@dataclass(frozen=True, repr=False)
class Address:
    """However it is printed, it shows no secret. Only the code that connects calls `revealed`."""

    _text: str

    @classmethod
    def parse(cls, text: str, schemes: Collection[str]) -> "Address":
        """Refuses what could be read in two ways, since the wrong reading would send the password to a stranger."""
        try:
            parts = urlsplit(text)
            has_host = bool(parts.hostname) and parts.port != 0 and "@" not in parts.path + parts.query + parts.fragment
        except ValueError:  # its text may quote the password
            has_host = False
        name = shown(text) if MAY_BE_ADDRESS.search(text) else "The address"
        if not has_host or re.search(r"[\x00-\x20\x7f]", text):
            raise TckError(
                f"{name}: is not SCHEME://USER:PASSWORD@HOST:PORT/PATH. In a password, write / as %2F, ? as %3F, "
                "# as %23 and a space as %20; after the host, write @ as %40."
            )
        if parts.scheme not in schemes:
            raise TckError(f"{name}: must start with one of {', '.join(f'{scheme}://' for scheme in schemes)}.")
        return cls(text)

    def __repr__(self) -> str:
        return shown(self._text)

    def revealed(self) -> SplitResult:
        return urlsplit(self._text)

    @property
    def scheme(self) -> str:
        return self.revealed().scheme

    @property
    def host(self) -> str:
        return self.revealed().hostname or ""

    @property
    def port(self) -> int | None:
        return self.revealed().port

    def login(self) -> tuple[str, str] | None:
        """The user and the password before the host."""
        parts = self.revealed()
        return None if parts.username is None else (unquote(parts.username), unquote(parts.password or ""))

    def is_local(self) -> bool:
        """Whether it is on this machine or its own network, where no proxy could reach it."""
        try:
            found = [str(each[4][0]).partition("%")[0] for each in socket.getaddrinfo(self.host, None)]
        except (OSError, UnicodeError):  # behind a proxy, only the proxy may know the name
            return "." not in self.host or self.host.endswith((".local", ".lan", ".home.arpa"))
        return not all(ipaddress.ip_address(each).is_global for each in found)

    def without_login(self, in_settings_too: bool = True) -> str:
        """The same for one stream whoever logs in to it. It may still hold a secret, so it is only to be hashed."""
        text = re.sub(r"://[^/]*@", "://", self._text, count=1)
        return LOGIN_SETTING.sub(r"\1=", text.partition("#")[0]) if in_settings_too else text
