"""`uhpkit env`, from a first push to a deletion."""

from tests.support.commands import aim_at, as_json, complaint, printed


def test_an_environment_is_managed_by_its_name(wire, monkeypatch, tmp_path):
    aim_at(wire.base_url, monkeypatch)
    (folder := tmp_path / "My Shop").mkdir()
    for version, text in enumerate(("old", "new"), 1):
        (folder / "a").write_text(text)
        build = as_json("env", "push", folder)
        assert build["version"] == version
    _, row = printed("env").splitlines()
    assert row.split(None, 3) == [build["id"], "ready", "2", "My Shop"]
    assert printed("env", "logs", "my-shop") == build["log"]
    assert as_json("env", "logs", "my-shop", 1, "--follow")["version"] == 1

    reading = ("run", "cat /env/my-shop/a")
    assert printed(*reading, "--environment", "My Shop") == "new\n"
    assert as_json("env", "activate", "My Shop", 1)["version"] == 1
    assert "version 1  ready (active)" in printed("env", "show", "My Shop")
    printed("harnesses", "create", "Clerk", "--environment", "my-shop")
    assert printed(*reading, "--harness", "Clerk") == "old\n"
    assert "not been built" in complaint("env", "activate", "My Shop", 9)

    printed("harnesses", "update", "Clerk", "--unset", "environment")
    assert not as_json("harnesses", "show", "Clerk").get("environment")
    assert printed("env", "delete", "My Shop") == f"{build['id']}: deleted\n"
    assert as_json("env", "list") == {"environments": []}
