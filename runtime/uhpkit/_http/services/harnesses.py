"""The Harnesses chapter: each principal's harnesses, and the models that they run."""

import hashlib
import json
from functools import partial

from uhpkit._environments.store import environments
from uhpkit._harness_api.base import Base
from uhpkit._harnesses import configuration, presentation, stored_form, unknown_fields
from uhpkit._harnesses.configured import ConfiguredHarness
from uhpkit._http import capabilities, json_lists
from uhpkit._http.context import Service
from uhpkit._store import harnesses
from uhpkit._store.database import Essential, Sql
from uhpkit._tasks.response.feeds import FeedKey
from uhpkit._util import threads
from uhpkit._util.errors import invalid
from uhpkit_api import errors, models
from uhpkit_api.server import Call, HarnessesApi


class HarnessesService(Service, HarnessesApi):
    """Reads and writes harnesses, as the call's protocol version has them."""

    async def list_harnesses(self, call: Call) -> json_lists.Reply:
        pages = self._harnesses.map_pages(
            call.principal,
            lambda page: json_lists.encode(_shown(call, each) for each in page),
        )
        empty = models.HarnessList(harnesses=[])
        return await json_lists.of_pages(empty, "harnesses", pages)

    async def get_harness(self, call: Call, *, harness_id: str) -> json_lists.Reply:
        harness = await self._harnesses.get(call.principal, harness_id)
        _send_etag(call, harness.row)
        return await _reply(call, harness)

    async def create_harness(
        self,
        call: Call,
        *,
        body: models.HarnessCreate,
        idempotency_key: str | None = None,
    ) -> json_lists.Reply:
        if not self._resources.settings.own_harnesses:
            raise errors.InsufficientScopeError(
                "This server offers only the harnesses that its operator publishes."
            )
        principal, key = call.principal, None
        if idempotency_key:
            digest = await threads.run_computation(_digest, body)
            key = harnesses.CreationKey(idempotency_key, digest)
            # A repeat gets its harness even if the request would be refused by now.
            if earlier := await self._database.read(harnesses.for_key, principal, key):
                return await self.get_harness(call, harness_id=earlier.id)
        base = self._harnesses.base(body.base)
        config = await self._checked(call, body, base, None)
        stored = await self._encoded(config)
        allowance = self._resources.settings.allowance_of(principal)
        new = (principal, base.name, stored, allowance)
        if key:
            row = await self._database.write(harnesses.create_once, *new, key)
            return await self.get_harness(call, harness_id=row.id)
        row = await self._database.write(harnesses.create, *new)
        return await _reply(call, ConfiguredHarness(row, config, base, len(stored)))

    async def check_preconditions(
        self, call: Call, *, harness_id: str
    ) -> ConfiguredHarness:
        """Return the harness, if it is the caller's and as they last read it (NEW-8)."""
        self._refuse_published(call, harness_id)
        harness = await self._harnesses.get(call.principal, harness_id)
        call.check_preconditions(_etag(harness.row))
        return harness

    async def update_harness(
        self,
        call: Call,
        *,
        harness_id: str,
        body: models.HarnessCreate,
        if_match: str | None = None,
    ) -> json_lists.Reply:
        allowance = self._resources.settings.allowance_of(call.principal)
        # Credentials are carried over from what was read, so a lost race starts again.
        while True:
            old = await self.check_preconditions(call, harness_id=harness_id)
            base = self._harnesses.base(body.base)
            if base.name != old.row.base:
                raise invalid(
                    "base", "cannot change; create another harness", status=422
                )
            config = await self._checked(call, body, base, old.config)
            stored = await self._encoded(config)
            row = await self._database.write(
                harnesses.replace, call.principal, old.row, stored, allowance
            )
            if row:
                _send_etag(call, row)
                new = ConfiguredHarness(row, config, base, len(stored))
                return await _reply(call, new)

    def _refuse_published(self, call: Call, harness_id: str) -> None:
        if self._harnesses.published.find(call.principal, harness_id):
            raise errors.InsufficientScopeError(
                "This harness is published by the server's operator, and only the "
                "server's settings can change or remove it."
            )

    async def _encoded(self, config: models.HarnessCreate) -> bytes:
        keyring = self._resources.keyring
        return await threads.run_computation(stored_form.encode, config, keyring)

    async def _checked(
        self,
        call: Call,
        body: models.HarnessCreate,
        base: Base,
        old: models.HarnessCreate | None,
    ) -> models.HarnessCreate:
        if capabilities.refuses_unknown_harness_fields(call):
            await threads.run_computation(unknown_fields.refuse, body, base, old)
        # A version without plugins can neither install them nor, unawares, remove them.
        if not capabilities.offers("plugins", call):
            body = body.model_copy(update={"plugins": old.plugins if old else None})
        old_environment = old.environment if old else None
        if not capabilities.knows("environments", call):
            body = body.model_copy(update={"environment": old_environment})
        # ENV-12. A harness keeps the id of a deleted one, and must still save (NEW-3).
        elif body.environment and body.environment != old_environment:
            await self._database.read(
                environments.get, call.principal, body.environment, "environment"
            )
        config = await threads.run_computation(configuration.checked, body, base, old)
        await configuration.check_addresses(config, self._resources.addresses)
        return config

    async def delete_harness(
        self, call: Call, *, harness_id: str
    ) -> models.HarnessDeleted:
        def delete(sql: Sql) -> None:
            row = harnesses.get_locked(sql, call.principal, harness_id)
            call.check_preconditions(_etag(row))
            harnesses.delete(sql, call.principal, harness_id)

        self._refuse_published(call, harness_id)
        await self._database.write(Essential(delete))
        self._components.dispatcher.feeds.close(FeedKey(call.principal, harness_id))
        await self._database.checkpoint()
        return models.HarnessDeleted(id=harness_id, deleted=True)

    async def get_skill_files(
        self, call: Call, *, harness_id: str, skill_name: str
    ) -> json_lists.Reply:
        harness = await self._harnesses.get(call.principal, harness_id)
        for skill in harness.config.skills or ():
            if skill.name == skill_name:
                show = partial(presentation.file_list, skill.files)
                return await json_lists.of_model(harness.size, show)
        raise errors.FileNotFoundError("The harness has no such skill.")

    async def list_models(self, call: Call) -> models.ModelCatalog:
        backends = {
            name: models.Backend(
                default=base.models[0], models=_models(base, base.models[0])
            )
            for name, base in self._harnesses.bases.items()
        }
        return models.ModelCatalog(backends=backends)

    async def list_harness_models(
        self, call: Call, *, harness_id: str
    ) -> models.HarnessModels:
        row, config, base, *_ = await self._harnesses.get(call.principal, harness_id)
        default = config.default_model or (base.models[0] if base else None)
        return models.HarnessModels(
            harness_id=row.id,
            backend=row.base,
            default=default,
            fallback=default,
            models=_models(base, default) if base and default else [],
        )


def _etag(row: harnesses.HarnessRow) -> str:
    return f'"{row.id}.{row.revision}"'


def _send_etag(call: Call, row: harnesses.HarnessRow) -> None:
    """Set the ETag under every version, since most clients name none and any may send If-Match."""
    call.reply_headers["etag"] = _etag(row)
    call.reply_headers["vary"] = "UHP-Version"  # It decides which fields are shown.


async def _reply(call: Call, stored: ConfiguredHarness) -> json_lists.Reply:
    return await json_lists.of_model(stored.size, partial(_shown, call, stored))


def _shown(call: Call, stored: ConfiguredHarness) -> models.Harness:
    harness = presentation.harness(stored.row, stored.config, stored.base)
    if not capabilities.offers("plugins", call):
        harness.plugins = None
    if not capabilities.knows("environments", call):
        harness.environment = None
    return harness


def _models(base: Base, default: str) -> list[models.Model]:
    return [
        models.Model(
            id=name,
            label=name,
            backend=base.name,
            available=base.can_run(name),  # HARN-7
            default=name == default,
        )
        for name in dict.fromkeys([*base.models, default])
    ]


def _digest(body: models.HarnessCreate) -> str:
    """Return the same digest for requests that differ only in how they are written (GAP-49)."""
    digest = hashlib.sha256()
    for piece in json.JSONEncoder(sort_keys=True).iterencode(
        body.model_dump(mode="json")
    ):
        digest.update(piece.encode())
    return digest.hexdigest()
