ALTER TABLE responses ADD COLUMN answer BLOB;

CREATE TABLE parts (
    response_id TEXT NOT NULL,
    name TEXT NOT NULL,
    number INTEGER NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (response_id, name, number)
);

CREATE TABLE leftovers (
    response_id TEXT PRIMARY KEY,
    due_at BIGINT NOT NULL
);

ALTER TABLE idempotency_keys ADD COLUMN session_id TEXT;
UPDATE idempotency_keys
    SET session_id = (SELECT session_id FROM responses WHERE id = response_id);
CREATE INDEX idempotency_keys_by_session ON idempotency_keys (session_id);

ALTER TABLE principals ADD COLUMN storage_ceiling BIGINT;

CREATE TABLE contents (
    principal TEXT NOT NULL,
    name TEXT NOT NULL,
    bytes BIGINT NOT NULL,
    holders INTEGER NOT NULL,
    PRIMARY KEY (principal, name)
);

CREATE TABLE content_holders (
    owner_id TEXT NOT NULL,
    purpose TEXT NOT NULL,
    name TEXT NOT NULL,
    principal TEXT NOT NULL,
    PRIMARY KEY (owner_id, purpose, name)
);
