CREATE OR REPLACE VIEW uhpkit_waiting AS
SELECT key, job_id, principal FROM dispatches
WHERE taken_at IS NULL AND cancelled_at IS NULL AND verdict IS NULL;

-- Gives a worker up to `wanted` jobs, so that principals take turns. Each job goes to the
-- principal with the fewest running, and among equals to the one that is least `recent`.
CREATE OR REPLACE FUNCTION uhpkit_take(worker bigint, wanted int, recent text[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    job_ids bigint[];
BEGIN
    -- This steps from one principal to the next, so a long queue costs nothing.
    WITH RECURSIVE waiting (principal) AS (
        SELECT min(principal) FROM uhpkit_waiting
        UNION ALL
        SELECT (SELECT min(principal) FROM uhpkit_waiting WHERE principal > waiting.principal)
        FROM waiting WHERE principal IS NOT NULL
    ),
    candidates AS (
        SELECT key, job_id, running + row_number() OVER own AS rank,
            coalesce(array_position(recent, waiting.principal), 0) AS recency
        FROM waiting,
        LATERAL (
            SELECT count(*) AS running FROM dispatches
            WHERE principal = waiting.principal AND taken_at IS NOT NULL
        ) AS held,
        LATERAL (
            SELECT key, job_id FROM uhpkit_waiting WHERE principal = waiting.principal
            ORDER BY job_id LIMIT wanted
        ) AS oldest
        WINDOW own AS (PARTITION BY waiting.principal ORDER BY job_id)
    ),
    chosen AS (
        SELECT dispatches.key FROM candidates JOIN dispatches USING (key)
        WHERE coalesce(taken_at, cancelled_at) IS NULL AND verdict IS NULL
        ORDER BY rank, recency, candidates.job_id LIMIT wanted
        FOR UPDATE OF dispatches SKIP LOCKED
    ),
    taken AS (
        UPDATE dispatches SET taken_at = now() WHERE key = ANY (ARRAY(TABLE chosen))
        RETURNING job_id
    )
    SELECT array_agg(job_id) INTO job_ids FROM taken;
    PERFORM uhpkit_start_jobs(job_ids, worker);
END $$;

-- Returns the jobs that a worker has been given and does not know of, so that a lost answer
-- loses none. A large payload is left out.
DROP FUNCTION IF EXISTS uhpkit_new_jobs;
CREATE FUNCTION uhpkit_new_jobs(worker bigint, known bigint[], max_bytes int)
RETURNS TABLE (
    id bigint, kind text, key text, principal text, harness_id text, harness_revision int,
    seconds_left float8, payload bytea, opening bytea
)
LANGUAGE plpgsql AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT jobs.id, kind::text, dispatches.key, principal, harness_id, harness_revision,
        extract(epoch FROM deadline - now())::float8,
        CASE WHEN length(brief) <= max_bytes THEN brief END,
        CASE WHEN length(payloads) <= max_bytes THEN payloads END
    FROM uhpkit_jobs AS jobs
    JOIN dispatches ON dispatches.key = jobs.key AND verdict IS NULL
    LEFT JOIN events ON response_id = dispatches.key AND first_number = 0
    WHERE worker_id = worker AND status = 'doing' AND jobs.id != ALL (known)
    ORDER BY jobs.id;
END $$;
