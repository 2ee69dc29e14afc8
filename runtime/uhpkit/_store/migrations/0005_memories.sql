ALTER TABLE files ADD COLUMN media_type TEXT;
ALTER TABLE harnesses ADD COLUMN was_granted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN memory_id TEXT;

CREATE TABLE memories (
    id TEXT PRIMARY KEY,
    path TEXT NOT NULL,
    depth INTEGER NOT NULL,
    phase TEXT NOT NULL,
    principal TEXT NOT NULL,
    is_restricted INTEGER NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    bytes BIGINT NOT NULL DEFAULT 0,
    records BIGINT NOT NULL DEFAULT 0,
    clock BIGINT NOT NULL DEFAULT 0,
    name BLOB NOT NULL,
    description BLOB NOT NULL
);
CREATE INDEX memories_by_path ON memories (path, depth);
CREATE INDEX memories_by_principal ON memories (principal);
CREATE INDEX memories_being_deleted ON memories (id) WHERE phase = 'deleting';

CREATE TABLE memory_grants (
    memory_id TEXT NOT NULL,
    grantee TEXT NOT NULL,
    id TEXT NOT NULL,
    privileges INTEGER NOT NULL,
    PRIMARY KEY (memory_id, grantee)
);
CREATE INDEX memory_grants_by_grantee ON memory_grants (grantee);

CREATE TABLE harness_memories (
    member TEXT PRIMARY KEY,
    harness_id TEXT NOT NULL,
    default_memory_id TEXT,
    observes INTEGER NOT NULL
);

CREATE TABLE memory_keys (
    digest TEXT PRIMARY KEY,
    memory_id TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    result BLOB NOT NULL
);
CREATE INDEX memory_keys_by_age ON memory_keys (created_at);

CREATE TABLE memory_snapshots (
    memory_id TEXT NOT NULL,
    id TEXT NOT NULL,
    instant BIGINT NOT NULL,
    name BLOB NOT NULL,
    message BLOB NOT NULL,
    PRIMARY KEY (memory_id, id)
);

CREATE TABLE record_bodies (
    number INTEGER PRIMARY KEY,
    memory_id TEXT NOT NULL,
    record_id TEXT NOT NULL,
    bytes BIGINT NOT NULL,
    links BLOB NOT NULL,
    body BLOB NOT NULL
);
CREATE INDEX record_bodies_by_memory ON record_bodies (memory_id, number);

CREATE TABLE record_versions (
    record_id TEXT NOT NULL,
    version INTEGER NOT NULL,
    memory_id TEXT NOT NULL,
    body_number BIGINT NOT NULL,
    type TEXT NOT NULL,
    is_forgotten INTEGER NOT NULL,
    is_standing INTEGER NOT NULL,
    written_at BIGINT NOT NULL,
    invalidated_at BIGINT,
    valid_from BIGINT,
    valid_to BIGINT,
    match_key TEXT,
    value_key TEXT,
    writer BLOB NOT NULL,
    PRIMARY KEY (record_id, version)
);
CREATE INDEX record_versions_by_memory ON record_versions (memory_id, record_id);
CREATE INDEX record_versions_by_body ON record_versions (body_number);
CREATE INDEX record_versions_standing ON record_versions (memory_id, written_at)
    WHERE is_standing = 1 AND invalidated_at IS NULL;
CREATE INDEX record_versions_by_match
    ON record_versions (match_key, (coalesce(valid_to, 9000000000000000000)))
    WHERE match_key IS NOT NULL AND invalidated_at IS NULL;

CREATE TABLE record_attributes (
    body_number BIGINT NOT NULL,
    path TEXT NOT NULL,
    is_item INTEGER NOT NULL,
    kind TEXT NOT NULL,
    string TEXT,
    amount DOUBLE PRECISION
);
CREATE INDEX record_attributes_by_body ON record_attributes (body_number);

CREATE TABLE record_words (
    number BIGINT NOT NULL,
    part INTEGER NOT NULL,
    length INTEGER NOT NULL,
    scope TEXT NOT NULL,
    terms TEXT NOT NULL,
    PRIMARY KEY (number, part)
);

CREATE TABLE word_totals (
    memory_id TEXT PRIMARY KEY,
    bodies BIGINT NOT NULL,
    length BIGINT NOT NULL
);

CREATE TABLE record_vectors (
    body_number INTEGER PRIMARY KEY,
    memory_id TEXT NOT NULL,
    vectors BLOB NOT NULL
);
CREATE INDEX record_vectors_by_memory ON record_vectors (memory_id, body_number);

CREATE TABLE memory_vector_spans (
    memory_id TEXT PRIMARY KEY,
    model TEXT NOT NULL,
    dimensions INTEGER NOT NULL,
    low BIGINT NOT NULL,
    high BIGINT NOT NULL,
    generation TEXT NOT NULL
);

CREATE TABLE record_links (
    record_id TEXT NOT NULL,
    rel TEXT NOT NULL,
    to_memory_id TEXT NOT NULL,
    to_record_id TEXT NOT NULL,
    memory_id TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (record_id, rel, to_memory_id, to_record_id)
);
CREATE INDEX record_links_by_target
    ON record_links (to_record_id, rel, memory_id, to_memory_id);

CREATE TABLE record_files (
    id TEXT PRIMARY KEY,
    record_id TEXT,
    file_id TEXT NOT NULL,
    principal TEXT NOT NULL,
    content_name TEXT NOT NULL
);
CREATE INDEX record_files_by_record ON record_files (record_id, file_id);

CREATE TABLE record_erasures (
    record_id TEXT PRIMARY KEY,
    memory_id TEXT NOT NULL
)
