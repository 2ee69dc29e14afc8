CREATE TABLE environments (
    id TEXT PRIMARY KEY,
    principal TEXT NOT NULL,
    slug TEXT NOT NULL,
    phase TEXT NOT NULL,
    config BLOB NOT NULL,
    active INTEGER,
    latest INTEGER NOT NULL DEFAULT 0,
    is_building INTEGER NOT NULL DEFAULT 0,
    entries INTEGER NOT NULL DEFAULT 0,
    files INTEGER NOT NULL DEFAULT 0,
    file_bytes BIGINT NOT NULL DEFAULT 0,
    bytes BIGINT NOT NULL DEFAULT 0,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX environments_by_slug ON environments (principal, slug)
    WHERE phase = 'live';

CREATE TABLE sources (
    environment_id TEXT NOT NULL,
    is_retired INTEGER NOT NULL,
    path TEXT NOT NULL,
    blob TEXT,
    bytes BIGINT NOT NULL,
    is_program INTEGER NOT NULL,
    modified_at BIGINT NOT NULL,
    after_version INTEGER NOT NULL,
    PRIMARY KEY (environment_id, is_retired, path)
);

CREATE TABLE builds (
    environment_id TEXT NOT NULL,
    version INTEGER NOT NULL,
    status TEXT NOT NULL,
    stage TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    finished_at BIGINT,
    error TEXT NOT NULL DEFAULT '',
    files BIGINT NOT NULL DEFAULT 0,
    bytes BIGINT NOT NULL DEFAULT 0,
    package_count INTEGER NOT NULL DEFAULT 0,
    config BLOB NOT NULL,
    packages BLOB,
    log BLOB,
    PRIMARY KEY (environment_id, version)
);

ALTER TABLE sessions ADD COLUMN environment_id TEXT;
ALTER TABLE sessions ADD COLUMN environment_version INTEGER;
CREATE INDEX sessions_by_environment ON sessions (environment_id)
    WHERE environment_id IS NOT NULL;
