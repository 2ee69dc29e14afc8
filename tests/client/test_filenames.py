"""The name that a client reads from a download's Content-Disposition."""

import httpx2
import pytest

from tests.support.clients import Mock, both_clients, connected


@both_clients
@pytest.mark.parametrize(
    ("parameters", "name"),
    [
        ("filename=\"ete.txt\"; filename*=UTF-8''%C3%A9t%C3%A9.txt", "été.txt"),
        ("FILENAME*=utf-8'fr'%C3%A9t%C3%A9.txt; filename=ete.txt", "été.txt"),
        ("filename*=iso-8859-1''%E9t%E9.txt", "été.txt"),
        ("filename*=UTF-8''%22a%22%3B%25", '"a";%'),
        ("filename=plain.txt; filename*=UTF-8''%FF", "plain.txt"),
        ("filename=plain.txt; filename*=klingon''a", "plain.txt"),
        ("filename=plain.txt; filename*=", "plain.txt"),
        ('filename="a; filename*=UTF-8\'\'b"', "a; filename*=UTF-8''b"),
        ('filename="say \\"hi\\".txt"', 'say "hi".txt'),
        ('filename="été.txt"', "été.txt"),
        ("size=3", None),
    ],
)  # fmt: skip
def test_the_extended_name_wins_where_it_can_be_read(kind, parameters, name):
    headers = {b"content-disposition": f"attachment; {parameters}".encode()}
    answer = httpx2.Response(200, headers=headers, content=b"abc")
    mock = Mock({"/v1/containers/c/files/f/content": answer})
    with connected(kind, mock) as client, client.download_file("c", "f") as download:
        assert download.filename == name
