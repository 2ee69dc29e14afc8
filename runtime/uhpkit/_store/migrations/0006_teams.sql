ALTER TABLE tokens ADD COLUMN label TEXT;
ALTER TABLE tokens ADD COLUMN expires_at DOUBLE PRECISION;
ALTER TABLE tokens ADD COLUMN last_used_at BIGINT;
ALTER TABLE tokens ADD COLUMN is_read_only INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tokens ADD COLUMN is_operator INTEGER NOT NULL DEFAULT 0;

CREATE TABLE published_harnesses (
    id TEXT PRIMARY KEY,
    secret TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE encryption_keys (
    id TEXT PRIMARY KEY
);

CREATE TABLE ledger (
    principal TEXT NOT NULL,
    day TEXT NOT NULL,
    harness TEXT NOT NULL,
    model TEXT NOT NULL,
    tasks BIGINT NOT NULL,
    milliseconds BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    PRIMARY KEY (principal, day, harness, model)
)
