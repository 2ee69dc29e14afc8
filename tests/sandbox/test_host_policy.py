"""Which addresses the proxy would connect to. Nothing here is looked up or connected to."""

import asyncio
import shutil

import pytest

import uhpkit
from uhpkit._environments.sandbox import registry_urls
from uhpkit._proxy.access import NetworkAccess
from uhpkit._proxy.policy import HostPolicy, Refusal
from uhpkit._util import destinations
from uhpkit._util.addresses import AddressPolicy

PUBLIC, PRIVATE, LOOPBACK = "93.184.216.34", "10.1.2.3", "127.0.0.1"
SPECIAL = [
    *(LOOPBACK, "::1", "::ffff:127.0.0.1", "0.0.0.0", "224.0.0.1", "fe80::1"),
    *("169.254.169.254", "64:ff9b::a9fe:a9fe", "fd00:ec2::254", "100.100.100.200"),
    "168.63.129.16",
]
EVERY_KIND = [PUBLIC, PRIVATE, *SPECIAL]


def decide(authority, listed=(), *, chosen=(), allow_hosts=(), public=True, found=None):
    """The allowed addresses of a name that has `found`, or None if it is refused."""

    async def resolve(host):
        assert found is not None, "it must not be looked up"
        return found

    callers = AddressPolicy(allow_hosts, public=public, resolve=resolve)
    policy = HostPolicy(listed, NetworkAccess(caller_urls=chosen), callers)
    try:
        return asyncio.run(policy.addresses(destinations.of_authority(authority)))
    except Refusal:
        return None


@pytest.mark.parametrize(
    "authority",
    [
        *("a.example:22", "b.a.example:443", "example:443", "b.example:443"),
        *("xb.example:443", "x.b.example:8080", "c.example:443", f"{PUBLIC}:443"),
        *("127.0.0.1:9001", "localhost:9000", "169.254.169.254:80"),
    ],
)
def test_what_is_not_listed_is_refused_and_not_looked_up(authority):
    listed = ["a.example", "*.b.example", "c.example:8443", "127.0.0.1:9000"]
    assert decide(authority, listed) is None


@pytest.mark.parametrize(
    ("listed", "allow_hosts", "allowed"),
    [
        (["A.example."], [], [PUBLIC, PRIVATE]),
        (["*.example"], [], [PUBLIC]),
        (["*.example"], ["10.0.0.0/8"], [PUBLIC, PRIVATE]),
        (["*.example"], ["*.example"], [PUBLIC, PRIVATE]),
        (["*.example", f"{PRIVATE}:443"], [], [PUBLIC, PRIVATE]),
        (["*.example", f"{PRIVATE}:444"], [], [PUBLIC]),
    ],
)
def test_a_listed_name_leads_only_to_addresses_that_suit_it(
    listed, allow_hosts, allowed
):
    options = {"allow_hosts": allow_hosts, "public": False}
    assert decide("a.EXAMPLE:443", listed, found=EVERY_KIND, **options) == allowed
    assert decide("a.example:443", listed, found=SPECIAL, **options) is None


@pytest.mark.parametrize(
    ("options", "allowed"),
    [
        ({}, [PUBLIC]),
        ({"public": False}, None),
        ({"allow_hosts": ["10.0.0.0/8"]}, [PUBLIC, PRIVATE]),
        ({"allow_hosts": ["*.example"], "public": False}, [PUBLIC, PRIVATE]),
    ],
)
def test_a_callers_host_stays_subject_to_allow_hosts(options, allowed):  # AUTH-4
    options = {"chosen": ["https://a.example/mcp"], "found": EVERY_KIND, **options}
    assert decide("a.example:443", **options) == allowed
    assert decide("a.example:80", **options) is None


def test_a_callers_host_that_is_not_found_is_left_to_no_upstream_proxy():
    assert decide("a.example:80", chosen=["http://a.example"], found=[]) is None
    assert decide("a.example:80", ["a.example"], found=[]) == []


@pytest.mark.parametrize("host", ["127.1", "0x7f.1", "2130706433", "[::ffff:7f00:1]"])
def test_an_address_is_the_same_in_every_spelling(host):
    assert decide(f"{host}:9000", ["127.0.0.1:9000"]) == [LOOPBACK]
    assert decide(f"{host}:9000", chosen=[f"http://{host}:9000"]) is None


def test_localhost_can_be_listed_by_name():
    assert decide("localhost:9000", ["localhost:9000"]) == [LOOPBACK]


@pytest.mark.parametrize(
    "entry",
    [
        "*",
        "https://a.example",
        "a.example/b",
        "a:0",
        "a:65536",
        "10.0.0.0/8",
        "*.1",
        "é",
    ],
)
def test_a_bad_entry_is_refused_at_the_start(entry, tmp_path):
    with pytest.raises(uhpkit.UHPError, match=r"sandbox_hosts.*is not like"):
        uhpkit.create_app(data_dir=tmp_path, sandbox_hosts=[entry])


def test_builds_get_the_public_registries_unless_others_replace_them():
    def hosts(urls):
        return {destinations.of_url(url).host for url in urls}

    index, downloads = registry_urls.of_pip({})
    assert index.startswith("https://") and len(hosts([index, downloads])) == 2
    again = {"PIP_INDEX_URL": "https://a.example", "PIP_EXTRA_INDEX_URL": index}
    assert downloads in registry_urls.of_pip(again)
    own = {
        "PIP_INDEX_URL": "https://me:a@a.example",
        "PIP_FIND_LINKS": "/b http://b.example",
    }
    assert hosts(registry_urls.of_pip(own)) == {"a.example", "b.example"}
    assert len(hosts(registry_urls.of_npm({}, []))) == bool(shutil.which("npm"))
    npmrc = ["registry = http://a.example", '@b:registry="http://b.example"']
    env = {"NPM_CONFIG_REGISTRY": "http://c.example"}
    assert hosts(registry_urls.of_npm(env, npmrc)) == {"b.example", "c.example"}
