-- The functions in this folder serve many tasks in one call, and never wait for a step.
-- A task that is locked or unusual in any way is left out, and the shared step decides on it.

-- Fails as a lost race does, so that the transaction is run again.
CREATE OR REPLACE FUNCTION uhpkit_require(condition boolean) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF condition IS NOT TRUE THEN
        RAISE serialization_failure USING MESSAGE = 'what the step read has changed';
    END IF;
END $$;

-- Takes the lock that `Sql.lock` does, if it is free.
CREATE OR REPLACE FUNCTION uhpkit_try_lock(name text) RETURNS boolean
LANGUAGE sql AS 'SELECT pg_try_advisory_xact_lock(hashtextextended(name, 0))';

-- A job names its harness's configuration by revision, so that must outlast a change.
CREATE OR REPLACE FUNCTION uhpkit_retire_config() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO retired_configs SELECT OLD.id, OLD.revision, OLD.config
    WHERE EXISTS (
        SELECT FROM dispatches WHERE harness_id = OLD.id AND harness_revision = OLD.revision
    );
    RETURN NULL;
END $$;

DROP TRIGGER IF EXISTS retire_config ON harnesses;
CREATE TRIGGER retire_config AFTER UPDATE OF revision OR DELETE ON harnesses
FOR EACH ROW EXECUTE FUNCTION uhpkit_retire_config();
