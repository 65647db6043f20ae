"""Network addresses that the user typed, which may hold a password."""

import re
from collections.abc import Collection
from urllib.parse import SplitResult, urlsplit

from tck.errors import TckError


def is_address(given: object) -> bool:
    return isinstance(given, str) and re.match(r"\s*[A-Za-z][\w+.-]+://", given) is not None


def without_secrets(address: str) -> str:
    """Without its user and password, and without any settings: some cameras take the password as one."""
    if re.search(r"([?#]|://[^/]*/.*[=&;]).*@", address, flags=re.DOTALL):  # a password on either side of the @
        return re.sub(r"^([^:@?#=&;]*:/+)?.*", r"\1...", address, count=1, flags=re.DOTALL)
    return re.split(r"[?#=&;]", re.sub(r"^([^:@]*:/+)?.*@", r"\1", address, flags=re.DOTALL))[0]


def without_credentials(address: str) -> str:
    """Without its user and password alone, so it is not fit to be shown."""
    return re.sub(r"://[^/]*@", "://", address, count=1)


def parse_address(address: str, schemes: Collection[str]) -> SplitResult:
    """Refuses what could be read in two ways, since the wrong reading would send the password to a stranger."""
    shown = without_secrets(address)
    try:
        parts = urlsplit(address)
        has_host = bool(parts.hostname) and parts.port != 0 and "@" not in parts.path + parts.query + parts.fragment
    except ValueError:  # its text may quote the password
        has_host = False
    if not has_host or re.search(r"[\x00-\x20\x7f]", address):
        raise TckError(
            f"{shown}: is not SCHEME://USER:PASSWORD@HOST:PORT/PATH. In a password, write / as %2F, ? as %3F, "
            "# as %23 and a space as %20; after the host, write @ as %40."
        )
    if parts.scheme not in schemes:
        raise TckError(f"{shown}: must start with one of {', '.join(f'{scheme}://' for scheme in schemes)}.")
    return parts
