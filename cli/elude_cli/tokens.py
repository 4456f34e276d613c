"""`elude token`: the owner's token, and named ones for a lab."""

import os
import sys
import unicodedata
from typing import Annotated

import typer

from elude.core.errors import InputError, suggest
from elude_cli.connecting import connect
from elude_cli.durations import Expires, local_time, seconds_in
from elude_cli.terminal import JsonFlag, as_text, print_json, print_table

app = typer.Typer()
token_app = typer.Typer()
app.add_typer(token_app, name="token", rich_help_panel="Access")


@token_app.callback(invoke_without_command=True)
def token(context: typer.Context) -> None:
    """Print the owner's token, or manage named ones."""
    if not context.invoked_subcommand:
        from elude_store.folder import DataFolder

        folder, given = DataFolder(), os.environ.get("ELUDE_TOKEN", "").strip()
        if not given and not folder.token_file.exists():
            note = f"This token is new, and opens only a server that you start with the data in {folder.path}."
            print(as_text(note), file=sys.stderr)
        print(given or folder.token())


@token_app.command()
def add(
    name: Annotated[str, typer.Argument(help="Whose it is; shown on their runs.")],
    role: Annotated[str, typer.Option(help="owner, member or viewer.")] = "member",
    expires: Expires = None,
    as_json: JsonFlag = False,
) -> None:
    """Make a token for one person and print it, this once."""
    wanted = {"name": name, "role": role.lower(), "expires_in": seconds_in(expires)}
    made = connect().call("POST", "/api/tokens", json=wanted)
    if as_json:
        print_json(made)
    else:
        print(made["token"])
        whose = f"This {made['role']} token for {as_text(made['name'])}"
        print(f"{whose} cannot be shown again. Expires: {local_time(made['expires'])}.", file=sys.stderr)


@token_app.command("ls")
def list_tokens(as_json: JsonFlag = False) -> None:
    """List the named tokens."""
    tokens = connect().call("GET", "/api/tokens")
    if as_json:
        print_json(tokens)
    elif tokens:
        rows = ((t["id"], t["role"], local_time(t["created"]), local_time(t["expires"]), t["name"]) for t in tokens)
        print_table(("id", "role", "created", "expires", "name"), rows)
    else:
        print("No named tokens yet. 'elude token add NAME' makes one.", file=sys.stderr)


@token_app.command()
def revoke(name: Annotated[str, typer.Argument(help="The token's name or id.")]) -> None:
    """End a token, with its sign-ins, streams and share links. Its runs stay."""
    client, wanted = connect(), unicodedata.normalize("NFC", name).strip().casefold()
    tokens = client.call("GET", "/api/tokens")
    found = next((each for each in tokens if wanted in {each["id"], each["name"].casefold()}), None)
    if found is None:
        raise InputError(f"there is no token {name!r}; {suggest(name, (each['name'] for each in tokens))}")
    client.call("DELETE", f"/api/tokens/{found['id']}")
    print(as_text(found["name"]), "revoked")
