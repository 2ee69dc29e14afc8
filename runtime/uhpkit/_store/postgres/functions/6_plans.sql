-- A function keeps its plans, and one that was made for an empty table must still go by keys.
DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['admit', 'take', 'new_jobs', 'append', 'next_events', 'finish']
    LOOP
        EXECUTE 'ALTER FUNCTION uhpkit_' || name
            || ' SET enable_seqscan = off SET enable_bitmapscan = off'
            || ' SET enable_hashjoin = off SET enable_mergejoin = off'
            || ' SET plan_cache_mode = force_generic_plan SET jit = off';
    END LOOP;
END $$;
