"""Assembles the services into an ASGI app."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Unpack

from starlette.applications import Starlette
from starlette.types import ASGIApp, Receive, Scope, Send

from uhpkit import _settings
from uhpkit._agents import bases
from uhpkit._harness_api.base import Base, HarnessFunction
from uhpkit._http import capabilities, management, openai
from uhpkit._http.app_settings import AppSettings
from uhpkit._http.authentication import callers
from uhpkit._http.authentication.app_function import Authenticate
from uhpkit._http.authentication.authenticator import Authenticator
from uhpkit._http.context import AppContext
from uhpkit._http.middleware import RequestMiddleware
from uhpkit._http.pages.routing import Pages
from uhpkit._http.services.discovery import DiscoveryService
from uhpkit._http.services.environments import EnvironmentsService
from uhpkit._http.services.files import FilesService
from uhpkit._http.services.harnesses import HarnessesService
from uhpkit._http.services.memories import MemoriesService
from uhpkit._http.services.plugins import PluginsService
from uhpkit._http.services.sessions import SessionsService
from uhpkit._http.services.tasks import TasksService
from uhpkit._sandbox import availability
from uhpkit._tasks.execution import exits
from uhpkit_api import server
from uhpkit_api._support.serving import ApiRoute


class App(Starlette):
    """A UHP server. Make one with `create_app`."""

    def __init__(
        self, context: AppContext, authenticate: Authenticate | None = None
    ) -> None:
        settings = context.settings
        harnesses = HarnessesService(context)
        environments = EnvironmentsService(context)
        sessions = SessionsService(context)
        generated = server.create_app(
            server.Services(
                discovery=DiscoveryService(context),
                harnesses=harnesses,
                tasks=TasksService(context),
                sessions=sessions,
                files=FilesService(context),
                plugins=PluginsService(context),
                environments=(
                    environments
                    if capabilities.serves_environments(settings)
                    else server.UnimplementedEnvironments()
                ),
                memories=(
                    MemoriesService(context)
                    if settings.memories
                    else server.UnimplementedMemories()
                ),
            ),
            authenticate=Authenticator(context, authenticate).authenticate,
            default_version=settings.default_version,
            features=capabilities.FEATURES,
            backported=capabilities.BACKPORTED,
            limits=_request_limits(settings),
            keep_alive=settings.keep_alive_seconds,
            before_body={
                "updateHarness": harnesses.check_preconditions,
                "putEnvironmentFile": environments.require_owned,
                "importEnvironment": environments.require_owned,
            },
        )
        (self._api,) = (each for each in generated.routes if isinstance(each, ApiRoute))
        self._api.include(openai.handlers(context))
        self._api.include(management.handlers(context))
        self._api.authorize_with(callers.authorize)
        super().__init__(routes=[self._api], lifespan=self.lifespan)
        self._api.answer_unmatched(self.router)
        self._plain: ASGIApp = self._api.handle
        if settings.pages:
            pages = Pages(self._api, sessions, settings)
            self.routes.insert(0, pages.share_route)
            # The others are no routes, so a user's route for the same path comes first.
            self.router.default = pages.before(self.router.default)
            self._plain = pages.before(self._api.handle)
        self._own_route_count = len(self.routes)
        self._context = context
        self._middleware = RequestMiddleware(self._route, context.resources, settings)

    @asynccontextmanager
    async def lifespan(self, host: object = None) -> AsyncIterator[None]:
        """Open the store, and drain tasks at the end. A host app must enter this."""
        with exits.contained():
            async with self._context.started():
                yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._middleware if scope["type"] == "http" else super().__call__
        await app(scope, receive, send)

    def _route(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        # Our routes handle their own errors. So unless a user has added to the app,
        # Starlette's layers would only add 13 µs to each request.
        is_plain = (
            len(self.routes) == self._own_route_count and not self.user_middleware
        )
        app = self._plain if is_plain else super().__call__
        return app(scope, receive, send)


def _request_limits(
    settings: _settings.Settings,
) -> Callable[[str], server.RequestLimits]:
    """Return the function that gives the bounds on a principal's request bodies."""

    def bounds(limits: _settings.Limits) -> server.RequestLimits:
        return server.RequestLimits(
            body_bytes=limits.max_body_bytes,
            upload_bytes=limits.max_upload_bytes,
            raw_body_bytes=limits.max_environment_bytes,
            json_depth=limits.max_json_depth,
            json_values=limits.max_json_values,
            form_parts=limits.max_form_parts,
        )

    usual = bounds(settings)
    own = {name: bounds(limits) for name, limits in settings.principals.items()}
    return lambda principal: own.get(principal, usual)


def create_app(
    *agents: HarnessFunction | Base,
    config: str | Path | None = None,
    authenticate: Authenticate | None = None,
    **settings: Unpack[AppSettings],
) -> App:
    """Return an app that serves these harnesses, the first by default, or else the echo one.

    `authenticate` is given each token that the server does not know itself, and returns
    its principal's name, or None to refuse it. Other keyword arguments are settings. They
    override the environment, which overrides the TOML file `config`.
    """
    loaded = _settings.load(Path(config) if config else None, settings)
    app = App(AppContext(bases.gather(agents, loaded), loaded), authenticate)
    availability.warn_if_missing(loaded)
    return app
