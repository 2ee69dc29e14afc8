CREATE VIRTUAL TABLE record_words_index USING fts5 (
    tokens, content = '', columnsize = 0, detail = none, tokenize = 'ascii'
);
-- The server merges segments in steps of its own, off the event loop.
INSERT INTO record_words_index (record_words_index, rank) VALUES ('automerge', 0);
INSERT INTO record_words_index (record_words_index, rank) VALUES ('crisismerge', 200);
-- With more, a level that is not yet full can hold up a merge of two segments.
INSERT INTO record_words_index (record_words_index, rank) VALUES ('usermerge', 2);

CREATE TABLE record_words_removals (made BIGINT NOT NULL, scrubbed BIGINT NOT NULL);
INSERT INTO record_words_removals VALUES (0, 0)
