-- +goose Up

-- What filling the catalog remembers: when each part was last read and from what, and the runs that pushes have told of.
CREATE TABLE catalog_fills (
  name TEXT PRIMARY KEY,
  value TEXT NOT NULL, -- JSON
  at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
