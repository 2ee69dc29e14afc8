DROP TYPE IF EXISTS uhpkit_ending CASCADE;
CREATE TYPE uhpkit_ending AS (
    response_id text, session_id text, principal text, status text, now float8, size bigint,
    first_number int, workspace_bytes bigint, artifacts json,
    payloads bytea, state bytea, body bytea, answer bytea, question bytea, checkpoint text
);

-- Does what `dispatches.finish` does for a worker, and returns the ids of the tasks it ended.
DROP FUNCTION IF EXISTS uhpkit_finish;
CREATE FUNCTION uhpkit_finish(given json) RETURNS SETOF text
LANGUAGE plpgsql AS $$
DECLARE
    endings uhpkit_ending[];
    job_ids bigint[];
    ended text[];
    charges json;
    charge record;
BEGIN
    endings := ARRAY(
        SELECT ending FROM json_populate_recordset(NULL::uhpkit_ending, given) AS ending
        WHERE uhpkit_try_lock(session_id)
    );

    WITH released AS (
        DELETE FROM dispatches USING unnest(endings) AS ending
        WHERE key = response_id AND verdict IS NULL
        RETURNING job_id, ending.*
    ),
    ending AS (
        UPDATE responses SET status = released.status, completed_at = floor(now),
            body = released.body, answer = released.answer, question = released.question,
            checkpoint = released.checkpoint, bytes = bytes + size
        FROM released WHERE id = response_id AND responses.status = 'in_progress'
        RETURNING released.*, CASE WHEN workspace_bytes IS NULL THEN 0 ELSE workspace_bytes - (
            SELECT sessions.workspace_bytes FROM sessions WHERE id = released.session_id
        ) END AS growth
    ),
    event AS (
        INSERT INTO events SELECT response_id, first_number, payloads FROM ending
        WHERE payloads != ''
    ),
    file AS (
        INSERT INTO files (id, principal, session_id, filename, bytes, created_at)
        SELECT id, principal, session_id, filename, bytes, created_at
        FROM ending, json_to_recordset(artifacts)
            AS artifact (id text, filename text, bytes bigint, created_at bigint)
    ),
    session AS (
        UPDATE sessions SET status = ending.status, updated_at = now, bytes = bytes + size,
            workspace_bytes = sessions.workspace_bytes + growth,
            state = coalesce(ending.state, sessions.state)
        FROM ending WHERE id = session_id
    )
    SELECT ARRAY(SELECT job_id FROM released), ARRAY(SELECT response_id FROM ending), (
        SELECT json_agg(own ORDER BY principal COLLATE "C") FROM (
            SELECT principal, count(*), sum(size + growth) AS size FROM ending GROUP BY principal
        ) AS own
    )
    INTO job_ids, ended, charges;

    PERFORM uhpkit_remove_jobs(job_ids);
    PERFORM pg_notify('uhpkit_events', array_to_string(ended, ' '));
    RETURN QUERY SELECT unnest(ended);

    FOR charge IN
        SELECT * FROM json_to_recordset(charges) AS own (principal text, count int, size bigint)
    LOOP
        UPDATE principals SET bytes = bytes + charge.size, running = running - charge.count
        WHERE name = charge.principal;
    END LOOP;
END $$;
