"""Read-only links, from a shell."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from elude.core.errors import InputError
from elude_api.items import id_in
from elude_cli.connecting import connect
from elude_cli.durations import Expires, local_time, seconds_in
from elude_cli.terminal import JsonFlag, as_text, print_json, print_table

app = typer.Typer()
PANEL = "Access"


@app.command(rich_help_panel=PANEL)
def share(
    items: Annotated[
        list[str], typer.Argument(metavar="ID...", parser=id_in, help="A run, a sweep, or several runs to compare.")
    ],
    expires: Expires = None,
    as_json: JsonFlag = False,
) -> None:
    """Print a read-only link that needs no account."""
    client = connect()
    link = client.share(*items, expires_in=seconds_in(expires))
    if as_json:
        print_json(asdict(link))
        return
    print(as_text(link.url))
    print(f"Expires: {local_time(link.expires)}. 'elude unshare {as_text(link.id)}' ends it now.", file=sys.stderr)
    if client.is_local:
        print("It opens only on this machine: set ELUDE_URL to the address that others use.", file=sys.stderr)


@app.command(rich_help_panel=PANEL)
def shares(as_json: JsonFlag = False) -> None:
    """List the links that still work."""
    links = connect().call("GET", "/api/shares")
    if as_json:
        print_json(links)
    elif links:
        rows = (
            (each["id"], local_time(each["expires"]), each["owner"], each["sweep"] or ",".join(each["runs"]))
            for each in links
        )
        print_table(("id", "expires", "owner", "opens"), rows)
    else:
        print("Nothing is shared. 'elude share ID' makes a link.", file=sys.stderr)


@app.command(rich_help_panel=PANEL)
def unshare(links: Annotated[list[str], typer.Argument(metavar="ID...", help="As `elude shares` shows them.")]) -> None:
    """Revoke links, which also ends the pages that are open through them."""
    if any("/" in link for link in links):
        raise InputError("give the link's id, not its address; 'elude shares' lists the ids and what each opens")
    client = connect()
    for link in links:
        client.unshare(link)
        print(as_text(link), "revoked")
