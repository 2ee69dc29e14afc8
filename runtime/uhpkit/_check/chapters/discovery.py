"""Checks of the discovery document, and of the choice of a version."""

from uhpkit._check.assertions import assume, expect, expect_equal
from uhpkit._check.client import ServerUnderTest, paths
from uhpkit._check.declarations import Chapter
from uhpkit._check.fixtures import unknown
from uhpkit_api import models

chapter = Chapter("discovery")

_CORE = ("streaming", "sessions", "cancellation")
_EXTENDED = (*_CORE, "files_input", "files_output", "session_listing")
_CLASSES = {
    "core": _CORE,
    "extended": _EXTENDED,
    "full": (*_EXTENDED, "harness_management"),
}
# Not `resume`, which only later revisions of 2026-10-19 have.
_OPTIONAL_FEATURES = (
    "harness_retirement",
    "harness_idempotency",
    "input_history",
    "input_requests",
    "session_branching",
)


@chapter.check("VER-3", official="D-01 D-03")
async def document(server: ServerUnderTest) -> str:
    """Discovery is served and fits its schema."""
    found = await server.read("/v1/uhp", models.Discovery)
    return f"class {found['conformance_class']}, versions {found['versions']}"


@chapter.check("VER-3", official="D-02")
async def public(server: ServerUnderTest) -> str:
    """Discovery needs no token, and is the same with one."""
    found = await server.anonymous.read("/v1/uhp")
    expect(found == server.discovery, "discovery differs with and without a token")
    return "the same document with and without a token"


@chapter.check("VER-3", official="D-04")
async def default_version(server: ServerUnderTest) -> str:
    """The default version is among those listed."""
    found = await server.read("/v1/uhp")
    default = found["default_version"]
    listed = found["versions"]
    expect(default in listed, f"the default {default!r} is not in {listed}")
    return f"{default} is listed"


@chapter.check("VER-5", official="D-05")
async def class_capabilities(server: ServerUnderTest) -> str:
    """The server has the capabilities of its class."""
    claimed = (await server.read("/v1/uhp")).get("conformance_class")
    expect(claimed in _CLASSES, f"{claimed!r} is no class")
    missing = [name for name in _CLASSES[str(claimed)] if not server.has(name)]
    expect(not missing, f"class {claimed} is claimed without {', '.join(missing)}")
    return f"all that class {claimed} needs"


@chapter.check("VER-1", official="V-01")
async def version_header(server: ServerUnderTest) -> str:
    """Answers and refusals name their version, the default if none was asked for."""
    caller = server.with_version(None)
    found = await caller.get("/v1/uhp")
    default = found.expect_ok()["default_version"]
    for reply in (
        found,
        await caller.get("/v1/harnesses"),
        await caller.get(f"/v1/responses/{unknown.RESPONSE}"),
        await caller.anonymous.get("/v1/harnesses"),
    ):
        subject = f"UHP-Version on the {reply.status} for {reply.request}"
        expect_equal(reply.headers.get("uhp-version"), default, subject)
    return f"{default} on answers and refusals"


@chapter.check("VER-2", official="V-02")
async def listed_versions(server: ServerUnderTest) -> str:
    """Each listed version is served on request."""
    versions = (await server.read("/v1/uhp"))["versions"]
    expect(versions, "no version is listed")
    for version in versions:
        for path in ("/v1/uhp", "/v1/harnesses"):
            reply = await server.with_version(version).get(path)
            reply.expect_status(200)
            served = reply.headers.get("uhp-version")
            expect_equal(served, version, f"UHP-Version for {path}")
    return f"served {versions}"


@chapter.check("VER-2", official="V-03")
async def unknown_version(server: ServerUnderTest) -> str:
    """Any other version is refused with the list of those supported."""
    for path in ("/v1/uhp", "/v1/harnesses"):
        reply = await server.with_version("1999-01-01").get(path)
        reply.expect_error(400, "unsupported_protocol_version")
        supported = reply.error_detail().get("supported")
        expect(supported, f"expected detail.supported, but {reply}")
    return f"refused, offering {supported}"


@chapter.check("NEW-1", needs="2026-10-19")
async def optional_features(server: ServerUnderTest) -> str:
    """Each optional feature of 2026-10-19 is reported as true or false."""
    reported = server.discovery["capabilities"]
    unclear = [n for n in _OPTIONAL_FEATURES if not isinstance(reported.get(n), bool)]
    expect(not unclear, f"neither true nor false: {', '.join(unclear)}")
    return f"it has {[*filter(server.has, _OPTIONAL_FEATURES)] or 'none of them'}"


@chapter.check("MEM-1", needs="2026-10-04")
async def no_memories(server: ServerUnderTest) -> str:
    """A server that does not report memories answers 404 to their operations."""
    assume(not server.has("memories"), "the server has memories")
    listed = await server.list_harnesses()
    # Only reads, since a memory that a write made could not be removed.
    reads = [f"/v1/memories{tail}" for tail in ("", "/providers", "/types")]
    reads += [f"{paths.of_harness(harness)}/memories" for harness in listed[:1]]
    for path in reads:
        (await server.get(path)).expect_status(404)
    return f"404 for {len(reads)} reads"
