DROP TYPE IF EXISTS uhpkit_admission CASCADE;
CREATE TYPE uhpkit_admission AS (
    response_id text, session_id text, principal text, harness_id text, harness_revision int,
    previous_id text, seen_turns int, key text, key_digest text, key_lock text, visibility text, now float8,
    size bigint, attached_bytes bigint, seconds float8,
    max_bytes bigint, max_running bigint, max_tokens bigint, day text,
    title bytea, exchanges bytea, input bytea, opening bytea, payload bytea
);

-- Does what `tasks.admit` does, queues the jobs, and returns the ids of the admitted.
-- No two of the tasks may share a session or a key.
DROP FUNCTION IF EXISTS uhpkit_admit;
CREATE FUNCTION uhpkit_admit(given json, expiry_cutoff float8, silence float8) RETURNS SETOF text
LANGUAGE plpgsql AS $$
DECLARE
    tasks uhpkit_admission[];
    claim record;
BEGIN
    IF NOT EXISTS (
        SELECT FROM uhpkit_workers WHERE last_heartbeat > now() - make_interval(secs => silence)
    ) THEN
        RETURN;
    END IF;

    tasks := ARRAY(
        SELECT task FROM json_populate_recordset(NULL::uhpkit_admission, given) AS task
        WHERE (key IS NULL OR uhpkit_try_lock(key_lock))
            AND (previous_id IS NULL OR uhpkit_try_lock(session_id))
            AND pg_try_advisory_xact_lock_shared(hashtextextended(harness_id, 0))
            -- A published harness's revision is negative, and is kept among the retired.
            AND (harness_revision > 0
                OR pg_try_advisory_xact_lock_shared(hashtextextended('retired configs', 0)))
    );

    -- This is a new statement, so it sees what the locks' last holders wrote.
    -- OFFSET 0 keeps the planner from reading a whole table for a subquery.
    tasks := ARRAY(
        SELECT task FROM (
            SELECT task,
                count(*) OVER so_far AS count, sum(size + attached_bytes) OVER so_far AS size
            FROM unnest(tasks) AS task
            WINDOW so_far AS (PARTITION BY principal ROWS UNBOUNDED PRECEDING)
        ) AS needs
        JOIN principals ON name = (task).principal
        WHERE running + count <= (task).max_running AND bytes + size <= (task).max_bytes
            AND ((task).max_tokens IS NULL OR (task).max_tokens > (
                SELECT coalesce(sum(input_tokens + output_tokens), 0) FROM ledger
                WHERE ledger.principal = name AND ledger.day = (task).day
            ))
            AND CASE WHEN (task).harness_revision > 0 THEN EXISTS (
                SELECT FROM harnesses
                WHERE id = (task).harness_id AND revision = (task).harness_revision OFFSET 0
            ) ELSE EXISTS (
                SELECT FROM retired_configs
                WHERE harness_id = (task).harness_id AND revision = (task).harness_revision
                OFFSET 0
            ) END
            AND ((task).key IS NULL OR NOT EXISTS (
                SELECT FROM idempotency_keys
                WHERE principal = name AND key IN ((task).key, (task).key_digest) OFFSET 0
            ))
            AND ((task).previous_id IS NULL OR EXISTS (
                SELECT FROM responses JOIN sessions ON sessions.id = session_id
                WHERE responses.id = (task).previous_id AND visibility = 'kept'
                    AND phase = 'live' AND sessions.status != 'in_progress'
                    AND turns = coalesce((task).seen_turns, turns) AND updated_at >= expiry_cutoff
                OFFSET 0
            ))
    );
    IF cardinality(tasks) = 0 THEN
        RETURN;
    END IF;

    WITH task AS (SELECT * FROM unnest(tasks)),
    session AS (
        INSERT INTO sessions AS old
            (id, principal, harness_id, phase, status, turns, created_at, updated_at, bytes)
        SELECT session_id, principal, harness_id, 'live', 'in_progress', 1, floor(now), now, size
        FROM task
        ON CONFLICT (id) DO UPDATE SET status = 'in_progress', turns = old.turns + 1,
            updated_at = excluded.updated_at, bytes = old.bytes + excluded.bytes
        RETURNING id, turns
    ),
    response AS (
        INSERT INTO responses (
            id, session_id, turn, status, visibility, created_at, bytes, title, exchanges, input
        )
        SELECT response_id, session_id, turns, 'in_progress', visibility, floor(now), size,
            title, exchanges, input
        FROM task JOIN session ON session.id = session_id
    ),
    event AS (INSERT INTO events SELECT response_id, 0, opening FROM task),
    idempotency_key AS (
        INSERT INTO idempotency_keys
        SELECT principal, key, response_id, floor(now), session_id FROM task WHERE key IS NOT NULL
    )
    INSERT INTO dispatches
        (key, job_id, deadline, brief, principal, harness_id, harness_revision)
    SELECT response_id, job_id, now() + make_interval(secs => seconds), payload,
        principal, harness_id, harness_revision
    FROM task
    JOIN uhpkit_defer_jobs('uhpkit.task', ARRAY(SELECT response_id FROM task)) AS job
        ON job.key = response_id;

    -- These are the subjects that `dispatches.feed_subject` gives.
    PERFORM pg_notify('uhpkit_events', string_agg(DISTINCT CASE
        WHEN harness_revision > 0 THEN harness_id
        ELSE left(encode(sha256(convert_to(harness_id || principal, 'UTF8')), 'hex'), 32)
    END, ' ')) FROM unnest(tasks);
    RETURN QUERY SELECT response_id FROM unnest(tasks);

    FOR claim IN
        SELECT principal, count(*), sum(size) AS size, sum(attached_bytes) AS attached_bytes,
            min(max_bytes) AS max_bytes, min(max_running) AS max_running
        FROM unnest(tasks) GROUP BY principal ORDER BY principal COLLATE "C"
    LOOP
        UPDATE principals SET
            bytes = bytes + claim.size, running = running + claim.count, storage_ceiling = NULL
        WHERE name = claim.principal AND running + claim.count <= claim.max_running
            AND bytes + claim.size + claim.attached_bytes <= claim.max_bytes;
        PERFORM uhpkit_require(FOUND);
    END LOOP;
END $$;
