"""A sandbox's own network: the ports that lead out of it, and the variables that name them."""

import asyncio
import os
import re
import socket
from collections import deque
from collections.abc import Coroutine, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from uhpkit._proxy.access import (
    MODEL_ADDRESS,
    PROXY_ADDRESS,
    NetworkAccess,
    placeholder,
)
from uhpkit._proxy.dialing import Dialer
from uhpkit._proxy.listening import Handler, TaskProxy
from uhpkit._proxy.policy import HostPolicy
from uhpkit._proxy.serving import Gateway
from uhpkit._sandbox import handover
from uhpkit._sandbox.handover import Handover, Rendezvous
from uhpkit._sandbox.spec import SandboxSpec
from uhpkit._settings import Settings
from uhpkit._util.addresses import AddressPolicy
from uhpkit._util.destinations import Destination

_FIRST_UNPRIVILEGED_PORT = 1024
_MAX_JOINED_PORTS = 32
_MAX_STARTS_SERVED = 8
_LOOPBACK = {"localhost": "127.0.0.1", "127.0.0.1": "127.0.0.1", "::1": "::1"}
# These would override the usual variables, with a proxy that is out of reach.
_OTHER_PROXY_VARIABLE = re.compile("(?i)(all|pip|npm_config(_https)?)[-_]proxy")
_PROXY_URL = f"http://{PROXY_ADDRESS}"


class NetworkRules:
    """What the operator's settings say of every sandbox's own network."""

    def __init__(self, settings: Settings, variables: Mapping[str, str]) -> None:
        self._hosts = settings.sandbox_hosts
        self._callers = AddressPolicy(
            settings.allow_hosts, public=settings.allow_public_hosts
        )
        self.dialer = Dialer({**os.environ, **variables})

    def policy(self, access: NetworkAccess) -> HostPolicy:
        """Return what a program with this access may reach."""
        return HostPolicy(self._hosts, access, self._callers)

    def proxy_variables(self, access: NetworkAccess) -> dict[str, str]:
        """Return the variables that send a program with this access to the proxy."""
        policy = self.policy(access)
        by_proxy = {d.host for d in policy.destinations - set(_joined_ports(policy))}
        direct = ",".join(host for host in _LOOPBACK if host not in by_proxy)
        usual = {
            "http_proxy": _PROXY_URL,
            "https_proxy": _PROXY_URL,
            "no_proxy": direct,
        }
        upper = {name.upper(): value for name, value in usual.items()}
        return {**usual, **upper, "NODE_USE_ENV_PROXY": "1"}


class _Plan(NamedTuple):
    """What serves each port of one sandbox, and the variables that its program gets."""

    handlers: dict[Destination, Handler]
    env: dict[str, str]

    def applied(self, spec: SandboxSpec, descriptor: int) -> SandboxSpec:
        return replace(
            spec, env=self.env, handover=Handover(descriptor, list(self.handlers))
        )


class ScopeNetwork:
    """Gives each program of a task or a build a network, and serves its way out."""

    def __init__(self, rules: NetworkRules) -> None:
        self._rules = rules
        self._proxy = TaskProxy()
        self._serving: set[asyncio.Task[None]] = set()

    @contextmanager
    def for_spawn(self, spec: SandboxSpec) -> Iterator[SandboxSpec]:
        """Give the spec with which to start a program, and serve it during the block."""
        plan = self._plan(spec)
        ours, theirs = socket.socketpair()
        serving = self._start(self._serve(ours, plan), ours)
        try:
            with theirs:
                yield plan.applied(spec, theirs.fileno())
        finally:
            serving.cancel()

    def for_command(self, spec: SandboxSpec) -> tuple[list[str], SandboxSpec]:
        """Return a prefix and a spec for a command line that someone else will start."""
        plan, rendezvous = self._plan(spec), Rendezvous()
        self._start(self._serve_each_start(rendezvous, plan), rendezvous)
        return rendezvous.outer_prefix(), plan.applied(spec, rendezvous.DESCRIPTOR)

    def close(self) -> None:
        """Close every port and connection."""
        for serving in self._serving:
            serving.cancel()

    def _start(
        self, work: Coroutine[Any, Any, None], owned: socket.socket | Rendezvous
    ) -> asyncio.Task[None]:
        serving = asyncio.create_task(work)
        self._serving.add(serving)
        serving.add_done_callback(self._serving.discard)
        serving.add_done_callback(lambda _: owned.close())
        return serving

    async def _serve(self, channel: socket.socket, plan: _Plan) -> None:
        with ExitStack() as cleanup:
            listeners = await handover.receive(channel, len(plan.handlers))
            channel.close()
            for listener in listeners:
                cleanup.enter_context(listener)
            async with asyncio.TaskGroup() as group:
                for pair in zip(listeners, plan.handlers.values(), strict=False):
                    group.create_task(self._proxy.serve(*pair))

    async def _serve_each_start(self, rendezvous: Rendezvous, plan: _Plan) -> None:
        # Nothing tells us when such a sandbox has ended, so only the latest are served.
        latest: deque[asyncio.Task[None]] = deque()
        while True:
            channel = await rendezvous.accept()
            latest.append(self._start(self._serve(channel, plan), channel))
            if len(latest) > _MAX_STARTS_SERVED:
                latest.popleft().cancel()

    def _plan(self, spec: SandboxSpec) -> _Plan:
        access, rules = spec.network, self._rules
        policy = rules.policy(access)
        gateway = Gateway(
            policy=policy,
            dialer=rules.dialer,
            model=access.model,
            on_refusal=self._proxy.log_refusal,
        )
        handlers: dict[Destination, Handler] = {PROXY_ADDRESS: gateway.serve_proxy}
        for each in _joined_ports(policy):
            inside = Destination(_LOOPBACK[each.host], each.port)
            handlers[inside] = partial(gateway.serve_port, each)
        env = {
            name: _PROXY_URL if _OTHER_PROXY_VARIABLE.fullmatch(name) else value
            for name, value in spec.env.items()
        }
        env |= rules.proxy_variables(access)
        env |= {name: placeholder(name) for name in access.withheld if name in env}
        if access.model:
            handlers[MODEL_ADDRESS] = gateway.serve_model
            env[access.model.url_variable] = access.model.url_in_sandbox
        return _Plan(handlers, env)


def _joined_ports(policy: HostPolicy) -> list[Destination]:
    """Return the ports of the server's loopback that also appear on the sandbox's.

    Programs skip the proxy for loopback, where their own servers are too.
    """
    joinable = (
        each
        for each in sorted(policy.destinations)
        if each.host in _LOOPBACK
        and each.port >= _FIRST_UNPRIVILEGED_PORT
        and each.port not in (PROXY_ADDRESS.port, MODEL_ADDRESS.port)
    )
    return list(joinable)[:_MAX_JOINED_PORTS]
