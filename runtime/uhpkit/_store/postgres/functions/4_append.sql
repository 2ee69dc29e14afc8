-- Does what `tasks.append` does, and returns the ids of the tasks that are not fenced.
CREATE OR REPLACE FUNCTION uhpkit_append(given json, totals_row int) RETURNS SETOF text
LANGUAGE plpgsql AS $$
DECLARE
    saved text[];
BEGIN
    WITH batch AS (
        SELECT batch.* FROM json_to_recordset(given) AS batch (
            response_id text, session_id text, first_number int, payloads bytea,
            state bytea, totals bytea, piece_number int, piece bytea
        )
        JOIN dispatches ON key = response_id AND verdict IS NULL FOR SHARE OF dispatches
    ),
    event AS (
        INSERT INTO events SELECT response_id, first_number, payloads FROM batch
        WHERE payloads != '' ON CONFLICT DO NOTHING
    ),
    shared_output AS (
        INSERT INTO events SELECT response_id, piece_number, piece FROM batch
        WHERE piece != '' ON CONFLICT DO NOTHING
    ),
    totals AS (
        INSERT INTO events SELECT response_id, totals_row, totals FROM batch
        WHERE totals IS NOT NULL
        ON CONFLICT (response_id, first_number) DO UPDATE SET payloads = excluded.payloads
    ),
    session AS (
        UPDATE sessions SET state = batch.state FROM batch
        WHERE id = session_id AND batch.state IS NOT NULL
    )
    SELECT array_agg(response_id) INTO saved FROM batch;
    PERFORM pg_notify('uhpkit_events', array_to_string(saved, ' '));
    RETURN QUERY SELECT unnest(saved);
END $$;

-- Returns a page of events for each response in `positions`, from the number given for it.
-- A response with no more has one row, without a number.
CREATE OR REPLACE FUNCTION uhpkit_next_events(positions json, max_batches int, max_bytes int)
RETURNS TABLE (response_id text, is_running boolean, first_number int, payloads bytea)
LANGUAGE plpgsql AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT wanted.id, coalesce(status = 'in_progress', false), first_number, payloads
    FROM json_each_text(positions) AS wanted (id, number)
    LEFT JOIN responses ON responses.id = wanted.id
    LEFT JOIN LATERAL (
        SELECT first_number, payloads,
            sum(length(payloads)) OVER (ORDER BY first_number ROWS UNBOUNDED PRECEDING)
                - length(payloads) AS bytes_before
        FROM events WHERE response_id = wanted.id AND first_number >= number::int
        ORDER BY first_number LIMIT max_batches
    ) AS batches ON bytes_before < max_bytes
    ORDER BY first_number;
END $$;
