-- With a list of pending entries, each search would read everyone's newest words.
CREATE INDEX record_words_index ON record_words USING gin (
    array_to_tsvector(string_to_array(scope || replace(terms, ' ', ' ' || scope), ' '))
) WITH (fastupdate = off);

-- The planner's statistics would keep samples of erased words.
ALTER INDEX record_words_index ALTER COLUMN 1 SET STATISTICS 0;
ALTER TABLE record_words ALTER COLUMN terms SET STATISTICS 0;
ALTER TABLE record_vectors ALTER COLUMN vectors SET STATISTICS 0;
