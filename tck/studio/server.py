"""Starting the studio on this machine's own address."""

import gc
import os
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn

from tck.base.files import delete
from tck.errors import TckError, first_line
from tck.studio.app import Studio, application
from tck.studio.intake import legacy
from tck.studio.intake.uploads import ARRIVING

HOST = "127.0.0.1"
USUAL_PORT = 8765
PORTS_TRIED = 20
# New objects between collections. An edit of a large model makes very many, and at the usual 700 collecting slows it.
GARBAGE_THRESHOLD = 100_000


def serve(folder: Path, port: int | None, ready: Callable[[str, str], None]) -> None:
    """Until Ctrl-C. With no `port`, the first free one from the usual.

    `ready` is told the address to show, and one that works once, to start a browser with.
    """
    if folder.exists() and not folder.is_dir():
        raise TckError(f"{folder}: is a file. Give a folder to work in, or a model.")
    with listening(port) as listener:
        port = listener.getsockname()[1]
        server = server_of(studio := Studio(folder), port)
        gc.set_threshold(GARBAGE_THRESHOLD)
        address = f"http://{HOST}:{port}/?token="
        ready(f"{address}{studio.tokens.lasting}", f"{address}{studio.tokens.single_use}")
        server.run([listener])


def server_of(studio: Studio, port: int) -> uvicorn.Server:
    studio.workspace.prepare()
    studio.watching.addresses.follow_desk()
    legacy.carry_candidate_over(studio.workspace)
    delete(studio.workspace.notes / ARRIVING)
    app = application(studio, port)
    return uvicorn.Server(
        uvicorn.Config(app, log_level="error", lifespan="off", ws="none", timeout_graceful_shutdown=2)
    )


def listening(port: int | None) -> socket.socket:
    for candidate in range(USUAL_PORT, USUAL_PORT + PORTS_TRIED) if port is None else [port]:
        try:
            listener = socket.create_server((HOST, candidate))
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else first_line(error)
            continue
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms between its parts
        return listener
    raise TckError(f"Port {candidate} cannot be used ({cause}). Close the program that has it, or give another --port.")
