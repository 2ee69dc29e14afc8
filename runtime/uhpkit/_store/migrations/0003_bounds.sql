ALTER TABLE responses ADD COLUMN answer BLOB;
