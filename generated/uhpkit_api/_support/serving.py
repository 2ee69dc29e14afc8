# uhpkit generated this serving.py. Do not edit it.
"""The route that negotiates, authenticates and dispatches every request."""

import asyncio
import inspect
import logging
import uuid
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.routing import BaseRoute, Match, NoMatchFound, Router
from starlette.types import Receive, Scope, Send

from .api import ApiDescription, Operation
from .authentication import Authenticate, Authenticator
from .conditions import Conditions
from .decoding import RequestLimits, RequestReader, first_header
from .discovery import describe_server
from .failures import (
    APIError,
    ArgumentError,
    InvalidRequestError,
    ServerError,
)
from .refusals import ErrorBody
from .replying import Responder
from .routing import RouteTable, route_path
from .versioning import choose_version

log = logging.getLogger(__name__)

Handler: TypeAlias = Callable[..., Awaitable[Any]]
"""A service's method for one operation. It takes a `Call` and keyword arguments."""

HandlerT = TypeVar("HandlerT", bound=Handler)
_UNIMPLEMENTED: set[Handler] = set()


def unimplemented(method: HandlerT) -> HandlerT:
    """Mark a method that only refuses, so that its capability is reported false."""
    _UNIMPLEMENTED.add(method)
    return method


def not_served(what: str = "such operation") -> APIError:
    """The 404 for an operation that this server does not have."""
    return InvalidRequestError(
        f"This server has no {what}.", code="uhpkit_no_such_route", status=404
    )


@dataclass(slots=True, kw_only=True)
class Call:
    """A request's caller and protocol version, and the headers and status to reply with."""

    principal: str
    """Empty if the operation needs no credential, and none was sent for it."""
    version: str
    base_url: str
    discovery: Mapping[str, Any]
    """The discovery document that is true of this server under `version`."""
    reply_headers: dict[str, str] = field(default_factory=dict)
    reply_status: int | None = None
    """Set it to choose among several declared success statuses."""
    _request: Request | None = field(default=None, repr=False, compare=False)
    _on_close: list[Callable[[], object]] = field(
        default_factory=list, repr=False, compare=False
    )

    @property
    def headers(self) -> Headers:
        """The request's headers, read-only and by a name in any case."""
        return Headers() if self._request is None else self._request.headers

    def check_preconditions(self, etag: str | None) -> None:
        """Refuse a change with 412 if its `If-Match` or `If-None-Match` does not hold.

        `etag` is that of the object as it is now, or None if there is no such object.
        """
        if self._request is not None:
            Conditions(self._request, etag).check_write()

    def on_close(self, callback: Callable[[], object]) -> None:
        """Have a function called once the reply has ended, in whatever way."""
        self._on_close.append(callback)

    async def wait_for_disconnect(self) -> None:
        """Wait until the client has gone. Only for use before a reply is returned."""
        if self._request is None:
            await asyncio.Event().wait()
            return
        while (await self._request.receive())["type"] != "http.disconnect":
            pass


class _BoundHandler:
    """Calls a handler with those of a request's arguments that it declares."""

    def __init__(self, handler: Handler) -> None:
        self._handler = handler
        self.is_implemented = getattr(handler, "__func__", None) not in _UNIMPLEMENTED
        self._declared = inspect.signature(handler).parameters
        self._takes_any = any(p.kind is p.VAR_KEYWORD for p in self._declared.values())

    def __call__(self, call: Call, arguments: dict[str, Any]) -> Awaitable[Any]:
        # A method written for an older version does not know newer parameters.
        if not self._takes_any:
            arguments = {k: v for k, v in arguments.items() if k in self._declared}
        return self._handler(call, **arguments)


class ApiRoute(BaseRoute):
    """Answers every path of an API, and gives the error envelope for any other."""

    def __init__(
        self,
        api: ApiDescription,
        handlers: Mapping[Operation[Any], Handler],
        *,
        authenticate: Authenticate | Mapping[str, Authenticate] | None,
        default_version: str,
        features: Collection[str],
        limits: RequestLimits | Callable[[str], RequestLimits],
        keep_alive: float,
        before_body: Mapping[str, Handler],
        error_body: ErrorBody | None,
        backported: Collection[str] = (),
        multipart_reader: type[RequestReader] = RequestReader,
    ) -> None:
        if default_version not in api.versions:
            raise ArgumentError(f"default_version must be one of {api.versions}")
        unknown = sorted({*features, *backported} - api.capabilities.keys())
        if unknown:
            raise ArgumentError(f"these features are no capabilities: {unknown}")
        if not authenticate and not all(each.public for each in handlers):
            raise ArgumentError("this API takes tokens, so it needs `authenticate`")
        unknown = sorted(before_body.keys() - {o.id for o in handlers if o.body})
        if unknown:
            raise ArgumentError(f"no operation with a body is called {unknown}")
        self._api = api
        self._authenticator = Authenticator(api, authenticate)
        self._default_version = default_version
        self._features = features
        self._backported = backported
        self._limits_of = limits if callable(limits) else lambda _: limits
        self._keep_alive = keep_alive
        self._error_body = error_body
        self._multipart_reader = multipart_reader
        self._before_body = {key: _BoundHandler(h) for key, h in before_body.items()}
        self._handlers: dict[Operation[Any], _BoundHandler] = {}
        self._routes = {version: RouteTable() for version in api.versions}
        self._discovery: dict[str, Mapping[str, Any]] = {}
        self._authorize: Callable[[Operation[Any]], None] | None = None
        self.include(handlers)

    def include(self, handlers: Mapping[Operation[Any], Handler]) -> None:
        """Serve these operations too, with the same tokens, versions and limits."""
        self._handlers |= {each: _BoundHandler(handlers[each]) for each in handlers}
        for version, routes in self._routes.items():
            routes.add(each for each in handlers if self._is_routed(each, version))
            implemented = {
                operation: handler.is_implemented
                for operation, handler in self._handlers.items()
                if self._is_routed(operation, version)
            }
            self._discovery[version] = describe_server(
                self._api, version, self._default_version, implemented, self._features
            )

    def authorize_with(self, check: Callable[[Operation[Any]], None]) -> None:
        """Have a function see each authenticated request before any of its body is read.

        It refuses a request by raising.
        """
        self._authorize = check

    def _is_routed(self, operation: Operation[Any], version: str) -> bool:
        return operation.exists_in(version) or operation.capability in self._backported

    def implemented(self, version: str) -> list[Operation[Any]]:
        """The operations that do more than refuse under a version."""
        if version not in self._routes:
            raise ArgumentError(f"{version} is not among {self._api.versions}")
        return [
            operation
            for operation, handler in self._handlers.items()
            if handler.is_implemented and self._is_routed(operation, version)
        ]

    def answer_unmatched(self, router: Router) -> None:
        """Make a router answer with the error envelope where none of its routes match."""
        not_found = router.default

        async def default(scope: Scope, receive: Receive, send: Send) -> None:
            app = self.handle if scope["type"] == "http" else not_found
            await app(scope, receive, send)

        router.default = default

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        """Tell Starlette whether the path is one of the newest version's."""
        if scope["type"] != "http":
            return Match.NONE, {}
        routes = self._routes[self._api.versions[-1]]
        path = route_path(scope)
        # With a trailing slash too, which the router would otherwise redirect.
        is_ours = routes.find(path) or routes.find(path.rstrip("/"))
        return (Match.FULL if is_ours else Match.NONE), {}

    def url_path_for(self, name: str, /, **path_params: Any) -> Any:
        raise NoMatchFound(name, path_params)

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer one HTTP request, with its operation's result or the error envelope."""
        request = Request(scope, receive)
        responder = Responder(request, send, self._default_version, self._keep_alive)
        try:
            await self._dispatch(request, responder)
        except ClientDisconnect:
            return
        except Exception as error:
            if responder.has_started:
                raise  # Only a broken connection can tell the client now.
            refusal = error if isinstance(error, APIError) else log_crash(error)
            try:
                await responder.send_error(refusal, self._error_body)
            except Exception as failure:
                if responder.has_started:
                    raise
                await responder.send_error(log_crash(failure))

    async def _dispatch(self, request: Request, responder: Responder) -> None:
        responder.version = choose_version(self._api, request, self._default_version)
        operation = responder.operation = self._route(request, responder)
        principal = await self._authenticator.principal(
            request, operation, responder.error_headers
        )
        if principal and self._authorize:
            self._authorize(operation)
        on_close: list[Callable[[], object]] = []
        call = Call(
            principal=principal,
            version=responder.version,
            base_url=_base_url(request),
            discovery=self._discovery[responder.version],
            _request=request,
            _on_close=on_close,
        )
        try:
            result = await self._call_handler(request, operation, call)
            await responder.send_result(
                operation, result, call.reply_status, call.reply_headers
            )
        finally:
            for callback in on_close:
                callback()

    async def _call_handler(
        self, request: Request, operation: Operation[Any], call: Call
    ) -> Any:
        """Return an operation's result. A long reply does not keep its request's body."""
        reader_class = self._multipart_reader if operation.multipart else RequestReader
        is_backported = operation.capability in self._backported
        version = self._api.versions[-1] if is_backported else call.version
        limits = self._limits_of(call.principal)
        with ExitStack() as cleanup:
            reader = reader_class(
                request, operation, version, call.principal, limits, cleanup
            )
            reader.invalid_body = self._api.errors.get(operation.invalid_body or "")
            arguments = await self._read_arguments(operation, call, reader)
            return await self._handlers[operation](call, arguments)

    def _route(self, request: Request, responder: Responder) -> Operation[Any]:
        """Find a request's operation, and put its id and path parameters in the scope."""
        found = self._routes[responder.version].find(route_path(request.scope))
        if not found:
            raise not_served()
        operations = found.operations
        if request.method not in operations:
            if not any(self._handlers[o].is_implemented for o in operations.values()):
                raise not_served()
            responder.error_headers["allow"] = ", ".join(sorted(operations))
            raise InvalidRequestError(
                "This path does not take that method.",
                code="uhpkit_method_not_allowed",
                status=405,
            )
        operation = operations[request.method]
        if found.with_query:
            chosen = found.choose(request.method, request.scope["query_string"])
            if chosen is None:
                raise not_served()
            operation = chosen
        # For middleware that logs or counts requests.
        request.scope["uhp.operation"] = operation.id
        if found.values:
            named = zip(operation.placeholders, found.values, strict=True)
            request.scope["path_params"] = dict(named)
        return operation

    async def _read_arguments(
        self, operation: Operation[Any], call: Call, reader: RequestReader
    ) -> dict[str, Any]:
        if not self._handlers[operation].is_implemented:
            # It refuses whatever was sent, so nothing is read or validated.
            names = [each.argument for each in operation.parameters]
            return dict.fromkeys([*names, "body"])
        arguments = await reader.read_parameters()
        if operation.id in self._before_body:
            await self._before_body[operation.id](call, arguments)
        if operation.body:
            arguments["body"] = await reader.read_body(operation.body)
        return arguments


def _base_url(request: Request) -> str:
    scope = request.scope
    host = first_header(request, b"host") or "localhost"
    return f"{scope['scheme']}://{host}{scope.get('root_path', '').rstrip('/')}"


def log_crash(error: Exception) -> APIError:
    """Log an unexpected exception, and return a 500 that shows only where to find it."""
    correlation_id = uuid.uuid4().hex
    log.error("Request failed, correlation id %s", correlation_id, exc_info=error)
    return ServerError(
        "The server failed to handle this request.",
        detail={"correlation_id": correlation_id},
    )
