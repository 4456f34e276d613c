import stat

import pytest

from elude_store import shares, tokens
from elude_store.database import Database
from elude_store.errors import Conflict
from elude_store.folder import DataFolder
from elude_store.migrations import migrate


def test_no_token_is_stored_or_logged(server, holding, account, items):
    member, link = account(), server.post("/api/shares", {"run": items.runs[0]})
    holding().get("/", params={"token": member.token}, follow_redirects=True)
    for path in ("", "/metrics?after=x", "/nothing"):
        holding().get(f"/s/{link['token']}/api/runs/{items.runs[0]}{path}")
    files = [server.log, *(path for path in server.settings["ELUDE_DATA"].rglob("*") if path.is_file())]
    written = b"".join(path.read_bytes() for path in files)
    listed = "".join(server.http.get(path).text for path in ("/api/tokens", "/api/shares", "/metrics"))
    assert member.name.encode() in written
    for token in (member.token, link["token"]):
        assert token.encode() not in written
        assert token not in listed


def test_the_data_folder_and_the_owners_token_are_private(tmp_path):
    (tmp_path / "data").mkdir(0o755)
    folder = DataFolder(tmp_path / "data")
    token = folder.token()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder.path, folder.token_file)] == [0o700, 0o600]

    folder.token_file.chmod(0o644)  # as a restore from a backup may leave it
    folder.create()
    assert (stat.S_IMODE(folder.token_file.stat().st_mode), folder.token()) == (0o600, token)


def test_an_emptied_token_file_lets_nobody_in(tmp_path):
    folder = DataFolder(tmp_path)
    folder.token_file.write_text("\n")
    assert len(folder.token()) == 48


@pytest.mark.parametrize(("name", "status"), [("Owner", 409), ("", 422), ("a\x1b[2Jb", 422), ("a\u200bb", 422)])
def test_a_name_cannot_pass_for_another(server, name, status):
    assert server.http.post("/api/tokens", json={"name": name}).status_code == status


def test_tokens_from_the_shell(server, holding):
    http = holding(server.cli("token", "add", "Équipe <b>", "--role", "viewer", "--expires", "1 day").stdout.strip())
    assert http.get("/api/me").json() == {"name": "Équipe <b>", "role": "viewer"}
    assert "Équipe <b>" in server.cli("token", "ls").stdout
    assert server.cli("token", "revoke", "e\u0301quipe <b>").returncode == 0
    assert http.get("/api/me").status_code == 401
    assert server.cli("token").stdout.strip() == server.token


def test_tokens_in_each_database(database_url):
    database = Database(database_url)
    migrate(database)
    with database.write() as connection:
        member, secret = tokens.add(connection, "Lab", "member", 60)
        link, link_secret = shares.add(connection, [], None, "Lab", member.id, "", None)
        expired = tokens.add(connection, "Gone", "viewer", -1)[1]
        found = [tokens.with_secret(connection, each, "") for each in (secret, link_secret, expired, "\0")]
        assert found == [member, link, None, None]
    with pytest.raises(Conflict, match="already"), database.write() as connection:
        tokens.add(connection, "LAB", "viewer", None)
    with database.write() as connection:
        tokens.revoke(connection, member.id)
        assert tokens.with_ids(connection, [member.id, link.id]) == []
    database.engine.dispose()
