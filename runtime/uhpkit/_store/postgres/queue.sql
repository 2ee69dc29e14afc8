-- All of our SQL that names Procrastinate's tables and functions. See queue.py.
-- Each function serves many jobs, where Procrastinate's interface takes a round trip for each.

CREATE OR REPLACE VIEW uhpkit_workers AS
SELECT id, last_heartbeat FROM {queue}.procrastinate_workers;

CREATE OR REPLACE VIEW uhpkit_jobs AS
SELECT id, task_name AS kind, args ->> 'key' AS key, status, worker_id
FROM {queue}.procrastinate_jobs;

CREATE OR REPLACE FUNCTION uhpkit_defer_jobs(kind text, keys text[])
RETURNS TABLE (key text, job_id bigint)
LANGUAGE plpgsql SET search_path = {queue} AS $$
BEGIN
    RETURN QUERY
    INSERT INTO procrastinate_jobs (queue_name, task_name, args)
    SELECT 'uhpkit', kind, jsonb_build_object('key', given) FROM unnest(keys) AS given
    RETURNING args ->> 'key', id;
    IF FOUND THEN
        PERFORM pg_notify({channel}, json_build_object('type', 'job_inserted')::text);
    END IF;
END $$;

CREATE OR REPLACE FUNCTION uhpkit_start_jobs(job_ids bigint[], worker bigint) RETURNS void
LANGUAGE plpgsql SET search_path = {queue} AS $$
BEGIN
    -- A worker that was long silent has been forgotten, and its heartbeats would go nowhere.
    IF NOT EXISTS (SELECT FROM procrastinate_workers WHERE id = worker) THEN
        INSERT INTO procrastinate_workers (id) OVERRIDING SYSTEM VALUE VALUES (worker);
    END IF;
    UPDATE procrastinate_jobs SET status = 'doing', worker_id = worker
    WHERE id = ANY (job_ids) AND status = 'todo';
END $$;

-- Returns whether a worker has the job.
CREATE OR REPLACE FUNCTION uhpkit_abort_job(job_id bigint) RETURNS boolean
LANGUAGE plpgsql SET search_path = {queue} AS $$
BEGIN
    PERFORM procrastinate_cancel_job_v1(job_id, true, false);
    IF NOT EXISTS (SELECT FROM procrastinate_jobs WHERE id = job_id AND status = 'doing') THEN
        RETURN false;
    END IF;
    PERFORM pg_notify(
        {channel}, json_build_object('type', 'abort_job_requested', 'job_id', job_id)::text
    );
    RETURN true;
END $$;

CREATE OR REPLACE FUNCTION uhpkit_remove_jobs(job_ids bigint[]) RETURNS void
LANGUAGE plpgsql SET search_path = {queue} AS $$
BEGIN
    DELETE FROM procrastinate_jobs WHERE id = ANY (job_ids);
END $$;
