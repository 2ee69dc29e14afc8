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
