import http.server
import os
import random
import stat
import subprocess
import tarfile
import threading
from functools import partial

import pytest

from tests.support.archives import special, tar, zipped
from tests.support.projects import Project
from tests.support.wire import refusal

INVALID, TOO_LARGE = (422, "environment_invalid"), (413, "file_too_large")
TREE = {"é.txt": b"one\r\n", "src": None, "src/a.py": b"two", "empty": None}
PACKERS = {
    "zip": zipped,
    "tar": partial(tar, mode="w"),
    "tar.gz": tar,
    "tar.xz": partial(tar, mode="w:xz"),
    "dotted": lambda members: tar(
        {".": None} | {f"./{n}": c for n, c in members.items()}
    ),
    "windows": lambda members: zipped(
        {n.replace("/", "\\"): c for n, c in members.items()}
    ),
    "macos": lambda members: zipped(members | {"__MACOSX/._a": b"x"}),
    "finder": lambda members: zipped(members | {".DS_Store": b"x"}),
}


@pytest.mark.parametrize("wrapper", ["", "project-main/"])
@pytest.mark.parametrize("kind", PACKERS)
def test_every_kind_of_archive_gives_the_same_tree(project, kind, wrapper):  # ENV-6
    result = project.take(
        PACKERS[kind]({wrapper + n: c for n, c in TREE.items()})
    ).json()
    assert result == {
        "written": 2,
        "skipped": int(kind in ("macos", "finder")),
        "count": 2,
        "bytes": 8,
    }
    assert project.tree() == TREE


def test_an_import_lands_over_the_source_or_replaces_it(project):
    project.put("old", b"1"), project.put("a", b"1")
    assert project.take(zipped({"a": b"22"})).json()["bytes"] == 3
    assert project.tree() == {"a": b"22", "old": b"1"}
    project.take(zipped({"a/b": b"3", "c": b""}), replace=1)
    assert project.tree() == {"a": None, "a/b": b"3", "c": b""}


def test_links_devices_and_escapes_are_dropped_and_counted(project, tmp_path):
    members = {
        "top/link": special(tarfile.SYMTYPE, str(tmp_path)),
        "top/link/through": b"x",
        "top/hard": special(tarfile.LNKTYPE, "top/link/through"),
        "top/device": special(tarfile.CHRTYPE),
        "top/pipe": special(tarfile.FIFOTYPE),
        **dict.fromkeys(("../up", "top/../../up", f"{tmp_path}/up", "C:\\up"), b"x"),
    }
    assert project.take(tar(members)).json()["skipped"] == 8
    assert project.tree() == {"link": None, "link/through": b"x"}
    assert not [*tmp_path.rglob("up"), *tmp_path.rglob("through")]
    linked = zipped({"a": b"/etc", "b": b"x"}, {"a": stat.S_IFLNK | 0o777})
    assert project.take(linked, replace=1).json()["skipped"] == 1
    assert project.tree() == {"b": b"x"}


NOISE = {name: random.Random(1).randbytes(3000) for name in "abc"}
UNUSABLE = {
    "text": (b"hello", INVALID),
    "nothing": (b"", INVALID),
    "cut zip": (zipped(NOISE)[:-30], INVALID),
    "damaged zip": (zipped(NOISE).replace(NOISE["a"][:8], b"x" * 8), INVALID),
    "cut gzip": (tar(NOISE)[:-6], INVALID),
    "tar cut between members": (
        tar(NOISE, "w", format=tarfile.GNU_FORMAT)[:3584],
        INVALID,
    ),
    "file and folder": (tar({"a": b"", "a/b": b""}), INVALID),
    "latin-1": (
        tar({"é": b""}, format=tarfile.GNU_FORMAT, encoding="latin-1"),
        INVALID,
    ),
    "long header": (tar({"a" * 100_000: b""}), INVALID),
    "deep": (zipped({"a/" * 100 + "b": b""}), INVALID),
    "zip bomb": (zipped({"a": bytes(10**6)}), TOO_LARGE),
    "tar bomb": (tar({"a": bytes(10**6)}), TOO_LARGE),
    "many in a zip": (zipped({str(n): b"" for n in range(200)}), TOO_LARGE),
    "many in a tar": (tar({f"../{n}": b"" for n in range(200)}), TOO_LARGE),
    "long body": (bytes(200_000), TOO_LARGE),
}


@pytest.mark.parametrize("case", UNUSABLE)
def test_an_unusable_archive_loses_nothing_and_leaves_nothing(serve, data_dir, case):
    wire = serve(max_environment_bytes=100_000, max_environment_files=100)
    project, (archive, expected) = Project(wire, files={"kept": b"1"}), UNUSABLE[case]
    assert refusal(project.take(archive, replace=1)) == expected
    assert project.tree() == {"kept": b"1"}
    assert len(list(data_dir.glob("environments/*/blobs/*"))) == 1


class GitHandler(http.server.SimpleHTTPRequestHandler):
    """Plain files, git's own protocol under /smart, and the server's `redirects`."""

    def do_GET(self):
        self.server.paths.append(self.path)
        _, first, rest = self.path.split("/", 2)
        if first in self.server.redirects:
            self.send_response(301)
            self.send_header("location", self.server.redirects[first].format(rest))
            self.end_headers()
        elif self.path.startswith("/smart"):
            self.do_POST()
        else:
            self.path = self.path.removeprefix("/plain")
            super().do_GET()

    def do_POST(self):
        path, _, query = self.path.removeprefix("/smart").partition("?")
        request = {
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
        }
        request |= {"GIT_PROJECT_ROOT": self.directory, "GIT_HTTP_EXPORT_ALL": "1"}
        request |= {"CONTENT_TYPE": self.headers.get("content-type", "")}
        request |= {"GIT_PROTOCOL": self.headers.get("git-protocol", "")}
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        answer = subprocess.check_output(
            ["git", "http-backend"], input=body, env=os.environ | request
        )
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer)


@pytest.fixture
def forge(tmp_path):
    def git(*words):
        identity = ("-c", "user.name=test", "-c", "user.email=test@test.invalid")
        return subprocess.check_output(["git", *identity, *words], cwd=root, text=True)

    (root := tmp_path / "repository").mkdir()
    git("init")
    (root / "src").mkdir()
    (root / "src/.gitattributes").write_text("* export-ignore")
    (root / "link").symlink_to("/etc")
    commits = []
    for text in ("old", "new"):
        (root / "src/a").write_text(text)
        git("add", "."), git("commit", "-m", text), git("tag", f"v-{text}")
        commits.append(git("rev-parse", "HEAD").strip())
    git("branch", "fix/#1,(é)", "v-old")
    git("update-server-info")
    handler = partial(GitHandler, directory=str(root / ".git"))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.paths, server.commits, server.redirects = [], commits, {}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("kind", ["plain", "smart"])
def test_a_repository_is_imported_at_any_ref(serve, forge, kind, data_dir):  # ENV-6
    project, url = Project(serve(allow_hosts="127.0.0.1")), f"{forge.url}/{kind}"
    assert project.clone(url).json() == {
        "written": 2,
        "skipped": 1,
        "count": 2,
        "bytes": 18,
    }
    assert project.tree()["src/a"] == b"new"
    for ref, text in (
        ("v-old", b"old"),
        (forge.commits[1], b"new"),
        ("fix/#1,(é)", b"old"),
    ):
        assert project.clone(url, ref=ref).status_code == 200
        assert project.tree()["src/a"] == text
    refused = project.clone(url, ref="absent")
    assert refusal(refused) == INVALID and "absent" in refused.text
    assert not list((data_dir / "scratch").iterdir())


def test_a_git_url_passes_the_address_policy(project, forge, tmp_path):  # AUTH-4
    local = tmp_path / "repository"
    for url in (
        f"{forge.url}/plain",
        f"file://{local}",
        str(local),
        "ext::true",
        "--help",
    ):
        assert refusal(project.clone(url)) == INVALID
    assert not forge.paths


def test_a_ref_is_no_option(serve, forge):
    project = Project(serve(allow_hosts="127.0.0.1"))
    for ref in ("--upload-pack=true", "a:b", "a b", "$(true)"):
        assert refusal(project.clone(f"{forge.url}/plain", ref=ref)) == INVALID
    assert not forge.paths


@pytest.mark.parametrize("kind", ["plain", "smart"])
def test_a_repository_that_has_moved_is_followed(serve, forge, kind):
    forge.redirects = {"old": "/renamed/{}", "renamed": f"{forge.url}/{kind}/{{}}"}
    project = Project(serve(allow_hosts="127.0.0.1"))
    assert project.clone(f"{forge.url}/old/", ref="v-old").status_code == 200
    assert project.tree()["src/a"] == b"old"


def test_a_redirect_passes_the_address_policy_too(serve, forge):  # AUTH-4
    """Only the name is allowed, though the address is the same server's."""
    forge.redirects = {"old": f"{forge.url}/smart/{{}}"}
    project = Project(serve(allow_hosts="localhost"))
    refused = project.clone(f"http://localhost:{forge.server_port}/old")
    assert refusal(refused) == INVALID
    assert (
        f"redirects to '{forge.url}/smart', which leads to an address" in refused.text
    )
    assert forge.paths and all(each.startswith("/old") for each in forge.paths)


def test_a_redirect_that_leads_to_no_repository_is_explained(serve, forge):
    forge.redirects = {"private": "/sign-in", "loop": "/loop/{}", "odd": "//[/{}"}
    project = Project(serve(allow_hosts="127.0.0.1"))
    for path, words in {
        "private": "/sign-in', which is no repository",
        "loop": "more than 5 times",
        "odd": "which must be an http or https URL",
    }.items():
        refused = project.clone(f"{forge.url}/{path}")
        assert refusal(refused) == INVALID and words in refused.text
