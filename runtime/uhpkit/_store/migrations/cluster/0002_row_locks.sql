ALTER TABLE dispatches
    ADD COLUMN principal TEXT,
    ADD COLUMN taken_at TIMESTAMPTZ,
    ADD COLUMN harness_id TEXT,
    ADD COLUMN harness_revision INTEGER;
UPDATE dispatches SET
    principal = coalesce(
        (SELECT sessions.principal FROM responses
            JOIN sessions ON sessions.id = session_id WHERE responses.id = key),
        (SELECT principal FROM environments WHERE id = split_part(key, '/', 1)),
        ''
    ),
    taken_at = CASE
        WHEN job_id NOT IN (SELECT id FROM uhpkit_jobs WHERE status = 'todo')
        THEN 'epoch'::timestamptz
    END;
ALTER TABLE dispatches ALTER COLUMN principal SET NOT NULL;
CREATE INDEX dispatches_waiting ON dispatches (principal, job_id)
    WHERE taken_at IS NULL AND cancelled_at IS NULL AND verdict IS NULL;
CREATE INDEX dispatches_taken ON dispatches (principal) WHERE taken_at IS NOT NULL;

CREATE TABLE retired_configs (
    harness_id TEXT NOT NULL,
    revision INTEGER NOT NULL,
    config BLOB NOT NULL,
    PRIMARY KEY (harness_id, revision)
);
