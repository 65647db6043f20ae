import click

import tck

from .console import say_json


@click.command()
@click.argument("state")
@click.option("--resend", is_flag=True, help="Have tck watch send them again: now, or when it next starts.")
def refused(state: str, resend: bool) -> None:
    """Print the events that a webhook refused, a JSON line each.

    STATE is the file that tck watch names when it starts.
    """
    for record in tck.refused(state, resend=resend):
        say_json(record)
