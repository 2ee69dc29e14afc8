# uhpkit generated this serving.py. Do not edit it.
"""The route that negotiates, authenticates and dispatches every request."""

import inspect
import logging
import uuid
from collections.abc import AsyncIterable, Awaitable, Callable, Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from starlette.requests import ClientDisconnect
from starlette.routing import BaseRoute, Match, NoMatchFound, Router
from starlette.types import Receive, Scope, Send

from .api import Api, Operation
from .conditions import Conditions
from .decoding import Incoming, RequestLimits, read_body, read_parameters
from .failures import (
    APIError,
    ArgumentError,
    AuthenticationError,
    InvalidRequestError,
    ServerError,
)
from .replying import Answer, Download, PendingJson, RecordedJson, close, frames
from .routing import Routes, route_path

if TYPE_CHECKING:
    from .schemas import Discovery

log = logging.getLogger(__name__)

Handler: TypeAlias = Callable[..., Awaitable[Any]]
Authenticate: TypeAlias = Callable[[str], Awaitable[str | None]]
"""Gives the principal that a bearer token belongs to, or None."""

HandlerT = TypeVar("HandlerT", bound=Handler)
_UNIMPLEMENTED: set[Handler] = set()


def unimplemented(method: HandlerT) -> HandlerT:
    """Marks a method that only refuses, so that its capability is reported false."""
    _UNIMPLEMENTED.add(method)
    return method


def not_served(what: str = "such operation") -> APIError:
    return InvalidRequestError(
        f"This server has no {what}.", code="uhpkit_no_such_route", status=404
    )


@dataclass(slots=True, kw_only=True)
class Call:
    """Who is asking, and under which terms."""

    principal: str
    """Empty in an operation that takes no token."""
    version: str
    base_url: str
    discovery: Mapping[str, Any]
    """The discovery document that is true of this server under `version`."""
    reply_headers: dict[str, str] = field(default_factory=dict)
    reply_status: int | None = None
    """Set it to choose among several declared success statuses."""
    _request: Incoming | None = field(default=None, repr=False, compare=False)

    def check_preconditions(self, etag: str | None) -> None:
        """Refuse a change with 412 if its `If-Match` or `If-None-Match` does not hold.

        `etag` is that of the object as it is now, or None if there is no such object.
        """
        if self._request is not None:
            Conditions.of(self._request).check_write(etag)


class _Binding:
    def __init__(self, handler: Handler) -> None:
        self.handler = handler
        self.implemented = getattr(handler, "__func__", None) not in _UNIMPLEMENTED
        parameters = inspect.signature(handler).parameters
        takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
        self._accepted = None if takes_any else parameters.keys()

    def __call__(self, call: Call, arguments: dict[str, Any]) -> Awaitable[Any]:
        # A method written for an older version does not know newer parameters.
        if self._accepted is not None and not arguments.keys() <= self._accepted:
            arguments = {k: v for k, v in arguments.items() if k in self._accepted}
        return self.handler(call, **arguments)


class ApiRoute(BaseRoute):
    """Answers every path of an API, and gives the error envelope for any other."""

    def __init__(
        self,
        api: Api,
        handlers: Mapping[Operation[Any], Handler],
        *,
        authenticate: Authenticate | None,
        default_version: str,
        features: Collection[str],
        limits: RequestLimits,
        keep_alive: float,
        before_body: Mapping[str, Handler],
    ) -> None:
        if default_version not in api.versions:
            raise ArgumentError(f"default_version must be one of {api.versions}")
        if unknown := set(features) - api.capabilities.keys():
            raise ArgumentError(
                f"these features are no capabilities: {sorted(unknown)}"
            )
        if not authenticate and not all(each.public for each in handlers):
            raise ArgumentError("this API takes tokens, so it needs `authenticate`")
        if unknown := before_body.keys() - {o.id for o in handlers if o.body}:
            raise ArgumentError(f"no operation with a body is called {sorted(unknown)}")
        self._before_body = {key: _Binding(each) for key, each in before_body.items()}
        self._authenticate = authenticate
        self._default_version = default_version
        self._limits = limits
        self._keep_alive = keep_alive
        self._api, self._features = api, features
        self._bindings: dict[Operation[Any], _Binding] = {}
        self._routes: dict[str, Routes] = {}
        self._discovery: dict[str, Mapping[str, Any]] = {}
        self.include(handlers)

    def include(self, handlers: Mapping[Operation[Any], Handler]) -> None:
        """Serve these operations too, with the same tokens, versions and limits."""
        self._bindings |= {
            each: _Binding(handler) for each, handler in handlers.items()
        }
        for version in self._api.versions:
            served = [each for each in self._bindings if (each.since or "") <= version]
            self._routes[version] = Routes(served)
            self._discovery[version] = self._describe(
                self._api, version, served, self._features
            )

    def answer_unmatched(self, router: Router) -> None:
        """Refuse in the envelope what none of a router's routes, ours or others, takes."""
        not_found = router.default

        async def default(scope: Scope, receive: Receive, send: Send) -> None:
            app = self.handle if scope["type"] == "http" else not_found
            await app(scope, receive, send)

        router.default = default

    def _describe(
        self,
        api: Api,
        version: str,
        served: Collection[Operation[Any]],
        features: Collection[str],
    ) -> "Discovery":
        def works(capability: str) -> bool:
            needed = [
                o for o in served if o.capability == capability and not o.optional
            ]
            if not needed:
                return capability in features
            return all(self._bindings[each].implemented for each in needed)

        capabilities: Any = {
            name: works(name)
            for name, since in api.capabilities.items()
            if since <= version
        }
        reached: Any = next(iter(api.classes), None)
        for name, adds in api.classes.items():
            if not all(capabilities.get(each) for each in adds):
                break
            reached = name
        return {
            "object": "uhp.discovery",
            "protocol": "uhp",
            "versions": list(api.versions),
            "default_version": self._default_version,
            "conformance_class": reached,
            "capabilities": capabilities,
        }

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        if scope["type"] != "http":
            return Match.NONE, {}
        newest, path = self._routes[self._api.versions[-1]], route_path(scope)
        # With a trailing slash too, which the router would otherwise redirect.
        is_ours = newest.find(path)[0] or newest.find(path.rstrip("/"))[0]
        return (Match.FULL if is_ours else Match.NONE), {}

    def url_path_for(self, name: str, /, **path_params: Any) -> Any:
        raise NoMatchFound(name, path_params)

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_head = scope["method"] == "HEAD"
        answer = Answer(receive, send, self._default_version, is_head=is_head)
        headers: dict[str, str] = {}
        try:
            await self._dispatch(Incoming(scope, receive), answer, headers)
        except ClientDisconnect:
            return
        except Exception as error:
            if answer.started:
                raise  # Only a broken connection can tell the client now.
            refusal = error if isinstance(error, APIError) else _crash(error)
            await answer.error(refusal, headers)

    async def _dispatch(
        self, request: Incoming, answer: Answer, error_headers: dict[str, str]
    ) -> None:
        version = request.first("uhp-version", self._default_version)
        if version not in self._routes:
            raise InvalidRequestError(
                "This server does not speak the requested protocol version.",
                code="unsupported_protocol_version",
                detail={"supported": list(self._routes)},
            )
        answer.version = version
        methods, path_values = self._routes[version].find(route_path(request.scope))
        if not (operation := methods.get(request.method)):
            if not any(self._bindings[each].implemented for each in methods.values()):
                raise not_served()
            error_headers["allow"] = ", ".join(sorted(methods))
            raise InvalidRequestError(
                "This path does not take that method.",
                code="uhpkit_method_not_allowed",
                status=405,
            )
        # For middleware that logs or counts requests.
        request.scope["uhp.operation"] = operation.id
        if path_values:
            named = zip(operation.placeholders, path_values, strict=True)
            request.scope["path_params"] = dict(named)
        call = Call(
            principal="" if operation.public else await self._principal(request),
            version=version,
            base_url=_base_url(request),
            discovery=self._discovery[version],
            _request=request,
        )
        binding, limits = self._bindings[operation], self._limits
        with ExitStack() as cleanup:
            if binding.implemented:
                arguments = await read_parameters(
                    operation, request, path_values, limits, cleanup
                )
                if screen := self._before_body.get(operation.id):
                    await screen(call, arguments)
                if operation.body:
                    arguments["body"] = await read_body(
                        operation, version, request, limits, cleanup
                    )
            else:
                # It refuses whatever was sent, so nothing is read or validated.
                names = [each.argument for each in operation.parameters]
                arguments = dict.fromkeys([*names, "body"])
            result = await binding(call, arguments)
        await self._reply(operation, request, call, result, answer)

    async def _principal(self, request: Incoming) -> str:
        scheme, _, token = request.first("authorization", "").partition(" ")
        if not scheme:
            raise AuthenticationError(
                "Send a bearer token in the Authorization header.",
                code="missing_credential",
            )
        if scheme.lower() == "bearer" and token.strip() and self._authenticate:
            principal = await self._authenticate(token.strip())
            if principal is not None:
                return principal
        raise AuthenticationError("The bearer token is not valid.")

    async def _reply(
        self,
        operation: Operation[Any],
        request: Incoming,
        call: Call,
        result: Any,
        answer: Answer,
    ) -> None:
        headers = call.reply_headers
        is_read = operation.method in ("GET", "HEAD")

        async def send_json(status: int, body: bytes) -> None:
            is_tagged = is_read and any(name.lower() == "etag" for name in headers)
            if not (is_tagged and await answer.settle(Conditions.of(request), headers)):
                await answer.json(status, headers, body)

        for reply in operation.replies:
            if call.reply_status not in (None, reply.status):
                continue
            if isinstance(result, RecordedJson):
                if reply.json:
                    await send_json(reply.status, result.payload)
            elif isinstance(result, PendingJson):
                if reply.json:
                    pause = self._keep_alive
                    await answer.pending_json(reply.status, headers, result, pause)
            elif isinstance(result, Download):
                if reply.binary:
                    is_plain_read = is_read and reply.status == 200
                    conditions = Conditions.of(request) if is_plain_read else None
                    await answer.download(
                        reply.status, headers, result, reply.binary, conditions
                    )
            elif isinstance(result, AsyncIterable):
                if reply.events:
                    stream = frames(result, reply.events, operation.event_id)
                    await answer.events(reply.status, headers, stream, self._keep_alive)
                    if answer.is_head:
                        await close(result)
            elif reply.json:
                try:
                    body = reply.json.dump(result)
                except ValueError:
                    if reply is operation.replies[-1]:
                        raise
                    continue
                await send_json(reply.status, body)
            elif result is None and not (reply.binary or reply.events):
                await answer.empty(reply.status, headers)
            if answer.started:
                return
        raise TypeError(f"{operation.id} declares no reply like {type(result)}")


def _base_url(request: Incoming) -> str:
    scope = request.scope
    host = request.first("host") or "localhost"
    return f"{scope['scheme']}://{host}{scope.get('root_path', '').rstrip('/')}"


def _crash(error: Exception) -> APIError:
    correlation_id = uuid.uuid4().hex
    log.error("Request failed, correlation id %s", correlation_id, exc_info=error)
    return ServerError(
        "The server failed to handle this request.",
        detail={"correlation_id": correlation_id},
    )
