CREATE TABLE dispatches (
    key TEXT PRIMARY KEY,
    job_id BIGINT NOT NULL,
    deadline TIMESTAMPTZ NOT NULL,
    cancelled_at TIMESTAMPTZ,
    verdict TEXT,
    reaping_until TIMESTAMPTZ,
    brief BLOB NOT NULL
);

CREATE TABLE request_credit (
    principal TEXT PRIMARY KEY,
    credit DOUBLE PRECISION NOT NULL,
    spent_at TIMESTAMPTZ NOT NULL
);
CREATE INDEX sessions_by_harness ON sessions (harness_id, updated_at);
CREATE INDEX sessions_being_removed ON sessions (id)
    WHERE phase IN ('deleting', 'expiring');
CREATE INDEX responses_lingering ON responses (completed_at)
    WHERE visibility IN ('passing', 'deleted');
