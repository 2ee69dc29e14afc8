import pytest

from uhpkit._environments.building.log import BuildLog
from uhpkit._environments.sandbox.registries import RegistryAccess

SECRET = "pässwörd-é"


def logged(*chunks, max_bytes=1000):
    log = BuildLog(max_bytes)
    log.hide_secrets(RegistryAccess({"LICENCE_KEY": SECRET, "SHORT_KEY": "short"}, []))
    for chunk in chunks:
        log.write(chunk)
    return log.content


@pytest.mark.parametrize("size", range(1, 16))
def test_a_secret_is_hidden_wherever_the_reads_split_it(size):  # AUTH-3
    output = f"é short {SECRET} é".encode()
    chunks = [output[start : start + size] for start in range(0, len(output), size)]
    assert logged(*chunks).decode() == "é short <hidden> é"


def test_bytes_that_are_not_text_are_kept():
    assert logged(b"\xff\xc3", SECRET.encode(), b"\x80") == b"\xff\xc3<hidden>\x80"


def test_a_log_over_its_limit_loses_only_its_middle():
    content = logged(b"first", *[b"." * 100] * 50, b"last", max_bytes=200)
    assert len(content) <= 200
    assert content.startswith(b"first") and content.endswith(b"last")
    assert b"its middle is left out" in content
