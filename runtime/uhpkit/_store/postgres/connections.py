"""Addresses of PostgreSQL, the state of a connection, and the kinds of error."""

import os
import select
import socket
from contextlib import suppress
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from uhpkit._store.database import StoreError

OPTIONS: dict[str, Any] = {"autocommit": True, "prepare_threshold": None}
"""A connection keeps no state between transactions, as a pooler may lend us another."""

_DEFAULTS = {
    "application_name": "uhpkit",
    "connect_timeout": 3,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "tcp_user_timeout": 10_000,
    "target_session_attrs": "read-write",
}


def conninfo_of(url: str) -> str:
    """Return the connection string for a URL, with our defaults."""
    try:
        given = conninfo_to_dict(url) | {"client_encoding": "utf8"}
    except psycopg.Error:  # Its message would repeat the password.
        raise StoreError("the database's URL is not valid") from None
    return make_conninfo(**_DEFAULTS | given)  # type: ignore[arg-type]


def is_usable(connection: psycopg.BaseConnection[Any]) -> bool:
    """Say whether an idle connection is still open. A server speaks unasked only to end it."""
    if connection.closed:
        return False
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    return not poll.poll(0)


def sever(connection: psycopg.BaseConnection[Any]) -> None:
    """Make whatever waits on a connection fail now, though the database has frozen."""
    with (
        suppress(OSError, psycopg.Error),
        socket.socket(fileno=os.dup(connection.fileno())) as duplicate,
    ):
        duplicate.shutdown(socket.SHUT_RDWR)


def is_conflict(error: BaseException) -> bool:
    """Say whether a transaction lost to another, and may succeed if it is run again."""
    return isinstance(error, errors.SerializationFailure | errors.DeadlockDetected)


def is_outage(error: BaseException) -> bool:
    """Say whether an error means that the database cannot be reached for now."""
    # The last two come from a standby after a failover, and from a frozen transaction.
    return isinstance(
        error,
        psycopg.OperationalError
        | errors.ReadOnlySqlTransaction
        | errors.IdleInTransactionSessionTimeout,
    )


def summary(error: BaseException) -> str:
    """Return the first line of an error. The others can quote a caller's data."""
    return str(error).partition("\n")[0]
