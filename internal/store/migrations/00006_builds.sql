-- +goose Up

-- The latest build of each rollup and materialised source. What they hold is in the ledger.
CREATE TABLE builds (
  kind TEXT NOT NULL,
  name TEXT NOT NULL COLLATE NOCASE,
  begun INTEGER NOT NULL, -- of a build that has not ended, and otherwise 0
  finished INTEGER NOT NULL,
  millis INTEGER NOT NULL,
  error TEXT NOT NULL,
  failures INTEGER NOT NULL, -- in a row
  basis TEXT NOT NULL, -- a hash of the definitions and files that it last saw
  PRIMARY KEY (kind, name)
) STRICT;
