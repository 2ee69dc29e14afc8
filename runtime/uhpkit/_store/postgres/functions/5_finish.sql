DROP TYPE IF EXISTS uhpkit_ending CASCADE;
CREATE TYPE uhpkit_ending AS (
    response_id text, session_id text, principal text, status text, now float8, size bigint,
    first_number int, workspace_bytes bigint, artifacts json,
    payloads bytea, state bytea, body bytea, answer bytea, question bytea, checkpoint text,
    day text, harness text, model text, milliseconds bigint, input_tokens bigint, output_tokens bigint
);

-- Does what `dispatches.finish` does for a worker, and returns the ids of the tasks it ended.
DROP FUNCTION IF EXISTS uhpkit_finish;
CREATE FUNCTION uhpkit_finish(given json, max_rows int, max_count bigint, other text)
RETURNS SETOF text
LANGUAGE plpgsql AS $$
DECLARE
    endings uhpkit_ending[];
    job_ids bigint[];
    ended text[];
    charges json;
    charge record;
    used record;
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

    -- As `ledger.add` does, under the locks on the principals that were just taken.
    FOR used IN
        SELECT principal, day, harness, model, count(*) AS tasks,
            sum(milliseconds) AS milliseconds,
            sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens
        FROM unnest(endings) WHERE response_id = ANY (ended)
        GROUP BY principal, day, harness, model
    LOOP
        INSERT INTO ledger
        SELECT used.principal, used.day,
            CASE WHEN has_room THEN used.harness ELSE other END,
            CASE WHEN has_room THEN used.model ELSE other END,
            used.tasks, used.milliseconds,
            least(used.input_tokens, max_count), least(used.output_tokens, max_count)
        FROM (
            SELECT EXISTS (
                SELECT FROM ledger WHERE principal = used.principal AND day = used.day
                    AND harness = used.harness AND model = used.model
            ) OR max_rows > (
                SELECT count(*) FROM ledger WHERE principal = used.principal AND day = used.day
            ) AS has_room OFFSET 0
        ) AS room
        ON CONFLICT (principal, day, harness, model) DO UPDATE SET
            tasks = ledger.tasks + excluded.tasks,
            milliseconds = least(ledger.milliseconds + excluded.milliseconds, max_count),
            input_tokens = least(ledger.input_tokens + excluded.input_tokens, max_count),
            output_tokens = least(ledger.output_tokens + excluded.output_tokens, max_count);
    END LOOP;
END $$;
