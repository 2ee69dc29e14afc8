ALTER TABLE responses ADD COLUMN question BLOB;
ALTER TABLE responses ADD COLUMN checkpoint TEXT;
ALTER TABLE responses ADD COLUMN imported_by TEXT;
ALTER TABLE sessions ADD COLUMN branched_from BLOB;

ALTER TABLE harnesses ADD COLUMN key TEXT;
ALTER TABLE harnesses ADD COLUMN request_digest TEXT;
CREATE UNIQUE INDEX harnesses_by_key ON harnesses (principal, key) WHERE key IS NOT NULL;
