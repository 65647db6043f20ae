import logging
import signal
import threading
from contextlib import closing
from typing import Any

import click

from tck.errors import first_line

from .console import Notices, device_option, exit_at_once, say_json

REMINDER = 60.0  # seconds after which a warning is given again


@click.command()
@click.argument("model")
@click.argument("source", required=False)
@click.option("--config", metavar="FILE", help="Cameras, lines, zones and sinks, as TOML.")
@click.option("--line", metavar="X1,Y1,X2,Y2", help="Count what crosses this line, in pixels.")
@click.option("--mqtt", metavar="URL", help="Also send events to this broker: mqtt://HOST or mqtts://HOST.")
@click.option("--webhook", metavar="URL", help="Also POST each event to this address.")
@click.option("--keep", metavar="DIR", help="Save short clips of what it is unsure of, and a few others.")
@click.option("--port", type=int, metavar="N", help="Serve a live view, /health and /metrics.")
@click.option("--host", metavar="ADDRESS", help="Where --port listens.  [default: 127.0.0.1]")
@click.option("--state", metavar="FILE", help="Where counts and waiting events outlive a restart.")
@click.option("--fps", type=float, help="Frames a second to answer, at most.  [default: 12]")
@click.option(
    "--threshold", type=float, metavar="X", help="Answer unknown below this confidence.  [default: the model's]"
)
@device_option
def watch(model: str, source: str | None, **options: Any) -> None:
    """Watch cameras, and print a JSON line for each event.

    SOURCE is an rtsp:// or http:// address, a camera's number, a video or a folder of frames.
    """
    log = logging.getLogger("tck")
    log.handlers = [Notices(repeat_after=REMINDER)]
    stop = threading.Event()
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        from tck.api.watch import watch

        with closing(watch(model, source, stop=stop, **options)) as events:
            for event in events:
                try:
                    say_json(event)
                except BrokenPipeError:
                    raise
                except OSError as error:  # such as a full disk
                    log.warning("Events cannot be printed (%s). Watching goes on.", first_line(error))
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if stop.is_set():
        exit_at_once(0)
