-- +goose Up

-- The latest reads of sources, for proposing rollups. It holds names, and no value of a filter.
CREATE TABLE queries (
  id INTEGER PRIMARY KEY,
  at INTEGER NOT NULL,
  source TEXT NOT NULL,
  metrics TEXT NOT NULL, -- a JSON list, as is dimensions
  dimensions TEXT NOT NULL,
  rollable INTEGER NOT NULL, -- whether a rollup with those dimensions could have served it
  rollup TEXT NOT NULL, -- that did, if any
  seconds REAL NOT NULL
) STRICT;
