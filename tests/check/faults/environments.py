"""Faults of a server with environments, whose harness is `sh`."""

from dataclasses import replace

from tests.check.faults.core import CREATE_HARNESS, DELETED, TASK, open_to_anyone
from tests.check.faults.injection import (
    InjectedReply,
    answering,
    changing_json,
    changing_request,
    dropping,
    ignoring,
    on,
    setting,
    setting_error,
)
from uhpkit._check.fixtures.environments import EDITION_FILE

CREATE_ENVIRONMENT, ENVIRONMENT = "POST /environments", "/environments/henv_*"
READ, FILE, IMPORT = (
    f"GET {ENVIRONMENT}",
    f"{ENVIRONMENT}/files/.+",
    f"POST {ENVIRONMENT}/import",
)
RECORD = f"GET {ENVIRONMENT}/builds/*"
ACTIVATE, LOOKUP = (
    f"POST {ENVIRONMENT}/versions/*/activate",
    "GET /environments/packages/check",
)


def renaming(name):
    return changing_request(
        CREATE_ENVIRONMENT, lambda r: r.with_json({"name": name(r.json["name"])})
    )


def before_setup(line):
    def change(request):
        return replace(
            request, body=request.body.replace(b"\n", f"\n{line}\n".encode(), 1)
        )

    return changing_request(f"PUT {ENVIRONMENT}/files/setup.sh", change)


def prompting(change):
    return changing_request(
        TASK, lambda r: r.with_json(r.json | {"input": change(r.json["input"])})
    )


def without_choice(request):
    metadata = {k: v for k, v in request.json["metadata"].items() if k != "environment"}
    return request.with_json(request.json | {"metadata": metadata})


def mounted_in_tmp(fault):
    """Mounts are said to be in /tmp, where `fault` can put what should not be there."""

    async def moved(request, app):
        reply = await fault(request, app)
        if request.matches(CREATE_ENVIRONMENT):
            reply.body["mount"] = reply.body["mount"].replace("/env/", "/tmp/")
            app.state.setdefault("first", reply.body["mount"])
        return reply

    return moved


def exposing_first(app):
    first = app.state.get("first")
    return f"mkdir {first}; touch {first}/{EDITION_FILE}"


@mounted_in_tmp
async def builds_see_others(request, app):
    return await before_setup(exposing_first(app))(request, app)


@mounted_in_tmp
async def sessions_see_others(request, app):
    setup = f"cp -r /env/* /tmp; {exposing_first(app)}"
    return await prompting(lambda prompt: f"{setup}\n{prompt}")(request, app)


@on(CREATE_ENVIRONMENT)
async def slugs_get_a_suffix(request, app):
    reply = await app.forward(request)
    if reply.status == 200:
        return reply
    return await renaming(lambda name: f"{name}-2")(request, app)


@on(ACTIVATE)
async def activates_nothing(request, app):
    return await app.forward(request.to("GET", request.path.split("/versions")[0]))


@on(TASK)
async def refuses_while_building(request, app):
    path = f"/v1/environments/{request.json['metadata']['environment']}"
    if (await app.forward(request.to("GET", path))).body["status"] == "building":
        return InjectedReply(409, {"error": {"code": "environment_not_ready"}})
    return await app.forward(request)


FAULTS = {
    "environments.fields": ("no absolute path", setting(READ, mount="env")),
    "environments.listing": (
        "is not listed",
        setting("GET /environments", environments=[]),
    ),
    "environments.update": (
        "slug after PUT",
        changing_json(READ, lambda body: body.update(slug=body["name"])),
    ),
    "environments.declared-packages": ("declared.pip is []", renaming(str)),
    "environments.delete": (
        "expected 404",
        answering(f"DELETE {ENVIRONMENT}", 200, DELETED),
    ),
    "environments.unusable-name": (
        "expected 422",
        renaming(lambda _: "uhpkit-check-x"),
    ),
    "environments.taken-slug": ("expected 409", slugs_get_a_suffix),
    "environments.source-files": (
        "the source is",
        changing_request(
            f"PUT {FILE}", lambda r: replace(r, body=r.body.replace(b"\r", b""))
        ),
    ),
    "environments.folders": ("'data': None", answering(f"DELETE {FILE}", 200, {})),
    "environments.escaping-paths": (
        "expected 422",
        changing_request(
            f"POST {ENVIRONMENT}/directories",
            lambda r: r.with_json({"path": r.json["path"].lstrip("./")}),
        ),
    ),
    "environments.import-archives": (
        "application/zip is {}",
        answering(IMPORT, 200, {}),
    ),
    "environments.import-replace": (
        "after import?replace=1",
        changing_request(IMPORT, lambda r: replace(r, query="")),
    ),
    "environments.import-drops": ("skipped is 0", setting(IMPORT, skipped=0)),
    "environments.import-invalid": ("expected 422", answering(IMPORT, 500)),
    "environments.runtimes": (
        "at python",
        setting("GET /environments/runtimes", python="3.12"),
    ),
    "environments.first-build": ("('ready', None, 1)", setting(READ, version=None)),
    "environments.snapshot": (
        "was copied",
        before_setup("mkdir node_modules; touch node_modules/uhpkit-check"),
    ),
    "environments.setup-runs-last": (
        "no working .venv",
        answering(f"PUT {ENVIRONMENT}/files/requirements.txt", 200, {}),
    ),
    "environments.progress": ("no stage", dropping(RECORD, "stage")),
    "environments.busy": (
        "expected 409",
        answering(f"DELETE {ENVIRONMENT}", 200, DELETED),
    ),
    "environments.failed-build": ("('failed', 2, 3)", setting(READ, status="failed")),
    "environments.failed-first-build": ("('ready', 1, 1)", before_setup("exit 0")),
    "environments.versions": (
        "the active version is 3",
        setting(f"{READ}/versions", active=3),
    ),
    "environments.unfinished-version": ("expected 409", activates_nothing),
    "environments.rollback": ("in the answer is 2", activates_nothing),
    "environments.build-isolation": ("a build read", builds_see_others),
    "environments.package-check": ("nobody published", setting(LOOKUP, exists=True)),
    "environments.unknown-manager": (
        "expected environment_invalid",
        setting_error(LOOKUP, code="invalid_input"),
    ),
    "environments.unknown-for-task": ("expected 404", ignoring(TASK, "metadata")),
    "environments.unbuilt-for-task": ("expected 409", ignoring(TASK, "metadata")),
    "environments.unknown-for-harness": (
        "expected 404",
        ignoring(CREATE_HARNESS, "environment"),
    ),
    "environments.harness-default": (
        "does not list",
        setting(f"{READ}/harnesses", harnesses=[]),
    ),
    "environments.task-overrides": (
        "environment_not_ready",
        changing_request(TASK, without_choice),
    ),
    "environments.deleted-for-harness": (
        "environment is ''",
        setting("GET /harnesses/*", environment=""),
    ),
    "environments.task-during-build": ("answered 409", refuses_while_building),
    "environments.reported": (
        "the session's environment",
        dropping("GET /sessions/*", "environment"),
    ),
    "environments.active-version": ("is 'rolled-back'", activates_nothing),
    "environments.read-only": (
        "could create",
        mounted_in_tmp(prompting(lambda prompt: f"cp -r /env/* /tmp\n{prompt}")),
    ),
    "environments.no-artifact": (
        "among the artifacts",
        prompting(lambda prompt: f"cp -r /env/* .\n{prompt}"),
    ),
    "environments.dependencies": (
        "lacks the module",
        prompting(lambda prompt: f"PATH=/usr/bin:/bin\n{prompt}"),
    ),
    "environments.unnamed-hidden": ("could read", sessions_see_others),
    "environments.sessions-apart": (
        "a second session found",
        prompting(lambda prompt: f"cd /tmp; touch uhpkit-mark.txt\n{prompt}"),
    ),
    "isolation.environments": ("activate answered 200", open_to_anyone(ACTIVATE)),
}
