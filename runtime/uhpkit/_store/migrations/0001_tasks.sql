CREATE TABLE principals (
    name TEXT PRIMARY KEY,
    bytes BIGINT NOT NULL DEFAULT 0,
    running INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE tokens (
    hash TEXT PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    principal TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT
);

CREATE TABLE seeded_bases (
    principal TEXT NOT NULL,
    base TEXT NOT NULL,
    PRIMARY KEY (principal, base)
);

CREATE TABLE harnesses (
    id TEXT PRIMARY KEY,
    principal TEXT NOT NULL,
    base TEXT NOT NULL,
    revision INTEGER NOT NULL,
    created_at BIGINT NOT NULL,
    config BLOB NOT NULL
);
CREATE INDEX harnesses_by_principal ON harnesses (principal, base, id);

CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    principal TEXT NOT NULL,
    harness_id TEXT NOT NULL,
    phase TEXT NOT NULL,
    status TEXT NOT NULL,
    turns INTEGER NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at DOUBLE PRECISION NOT NULL,
    bytes BIGINT NOT NULL,
    workspace_bytes BIGINT NOT NULL DEFAULT 0,
    state BLOB
);
CREATE INDEX sessions_by_principal ON sessions (principal, id);

CREATE TABLE responses (
    id TEXT PRIMARY KEY,
    session_id TEXT NOT NULL,
    turn INTEGER NOT NULL,
    status TEXT NOT NULL,
    visibility TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    completed_at BIGINT,
    bytes BIGINT NOT NULL,
    title BLOB,
    exchanges BLOB,
    input BLOB,
    body BLOB
);
CREATE UNIQUE INDEX responses_by_session ON responses (session_id, turn);

CREATE TABLE events (
    response_id TEXT NOT NULL,
    first_number INTEGER NOT NULL,
    payloads BLOB NOT NULL,
    PRIMARY KEY (response_id, first_number)
);

CREATE TABLE idempotency_keys (
    principal TEXT NOT NULL,
    key TEXT NOT NULL,
    response_id TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (principal, key)
);
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (created_at);

CREATE TABLE files (
    id TEXT PRIMARY KEY,
    principal TEXT NOT NULL,
    session_id TEXT,
    filename TEXT NOT NULL,
    bytes BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX files_by_session ON files (session_id, id);

CREATE TABLE shares (
    id TEXT PRIMARY KEY,
    session_id TEXT NOT NULL UNIQUE
);
