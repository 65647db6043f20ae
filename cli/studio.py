import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread

import click

from .console import say


@click.command()
@click.argument("folder", default="tck-studio", type=click.Path(path_type=Path))
@click.option(
    "--port", type=click.IntRange(0, 65535), help="The port to listen on.  [default: the first free from 8765]"
)
@click.option("--no-browser", is_flag=True, help="Do not open the page.")
def studio(folder: Path, port: int | None, no_browser: bool) -> None:
    """Do the whole job in a browser, on this machine.

    FOLDER is a new or existing workspace, or a model.  [default: tck-studio]
    """
    from tck.studio.server import serve

    def ready(address: str, single_use: str) -> None:
        say(f"The studio for {folder} is at {address} until Ctrl-C.")
        if not no_browser:
            Thread(target=webbrowser.open, args=[single_use], daemon=True).start()

    with suppress(KeyboardInterrupt):
        serve(folder, port, ready)
