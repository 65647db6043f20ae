"""Whether to trust a camera's TLS certificate.

Python decides, since it knows the system's authorities and says what is wrong. The connection is then held to the very
certificate that was accepted, whatever its library would do by itself.
"""

import hashlib
import socket
import ssl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tck.base.addresses import Address
from tck.errors import TckError

PORTS = {"rtsps": 322, "https": 443}
PIN = "sha256="  # after the # of an address


@contextmanager
def tls_options(address: Address, seconds: float) -> Iterator[dict[str, str]]:
    """FFmpeg's options for a connection to this camera. Nothing secret is sent to one that is not trusted."""
    if address.scheme not in PORTS:
        yield {}
        return
    certificate, name = trusted(address, seconds)
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "camera.pem")).write_text(ssl.DER_cert_to_PEM_cert(certificate))
        yield {"tls_verify": "1", "ca_file": str(file), "verifyhost": name}


def trusted(address: Address, seconds: float) -> tuple[bytes, str]:
    """The certificate, and a name that it is made out to."""
    fragment = address.revealed().fragment.lower().replace(":", "")
    if not fragment.startswith(PIN):
        try:
            return _handshake(address, ssl.create_default_context(), seconds)[0], address.host
        except ssl.SSLCertVerificationError as error:
            fault = f"has a certificate that is not trusted ({error.verify_message.rstrip('.')})"
    else:
        fault = "has another certificate than the one that its address names"

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    certificate, _ = _handshake(address, context, seconds)
    pin = PIN + hashlib.sha256(certificate).hexdigest()
    if fragment != pin:
        raise TckError(f"{fault}. If that is the camera's own, trust it by ending the address with #{pin}")

    # Python reads out only a certificate that it has checked.
    context.verify_mode = ssl.CERT_REQUIRED
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.load_verify_locations(cadata=certificate)
    try:
        _, fields = _handshake(address, context, seconds)
    except ssl.SSLCertVerificationError as error:
        raise TckError(f"has a certificate that is not valid ({error.verify_message}). Make it a new one.") from None
    names = [name for kind, name in fields.get("subjectAltName", ()) if kind in ("DNS", "IP Address")]
    names += [name for part in fields["subject"] for kind, name in part if kind == "commonName"]
    if not names:
        raise TckError("has a certificate that is made out to no name. Make it a new one.")
    return certificate, names[0]


def _handshake(address: Address, context: ssl.SSLContext, seconds: float) -> tuple[bytes, Any]:
    with (
        socket.create_connection((address.host, address.port or PORTS[address.scheme]), seconds) as plain,
        context.wrap_socket(plain, server_hostname=address.host) as connection,
    ):
        return connection.getpeercert(binary_form=True) or b"", connection.getpeercert()
