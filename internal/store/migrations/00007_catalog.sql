-- +goose Up

-- A batch is one import, push or edit. A large one is written in many short transactions, and none of it
-- shows until the last gives it a position.
CREATE TABLE catalog_batches (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  position INTEGER UNIQUE,
  at INTEGER NOT NULL,
  origin TEXT NOT NULL, -- or else
  editor TEXT NOT NULL
) STRICT;

CREATE TABLE catalog_origins (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  precedence INTEGER NOT NULL,
  batch INTEGER NOT NULL, -- its last finished one
  at INTEGER NOT NULL,
  replaced INTEGER NOT NULL -- when it last gave a whole snapshot
) STRICT;

-- What one origin says of one node, from the batch `born` until the batch `died`.
CREATE TABLE catalog_entries (
  id INTEGER PRIMARY KEY,
  node TEXT NOT NULL,
  origin INTEGER NOT NULL,
  born INTEGER NOT NULL,
  died INTEGER,
  pushed INTEGER NOT NULL, -- when
  digest INTEGER NOT NULL,
  column_count INTEGER NOT NULL,
  facts BLOB NOT NULL, -- JSON, as are columns
  columns BLOB,
  thumbnail BLOB
) STRICT;
CREATE INDEX catalog_entries_by_node ON catalog_entries (node);
CREATE INDEX catalog_entries_by_origin ON catalog_entries (origin, born);
CREATE INDEX catalog_entries_dead ON catalog_entries (origin, died) WHERE died IS NOT NULL;

CREATE VIEW catalog_current AS
SELECT e.*, o.name AS origin_name, o.precedence
FROM catalog_entries e CROSS JOIN catalog_origins o ON o.id = e.origin
WHERE e.born <= o.batch AND (e.died IS NULL OR e.died > o.batch);

-- No import touches edits, follows or requests. `part` is a column's ID, or empty.
CREATE TABLE catalog_edits (
  node TEXT NOT NULL,
  part TEXT NOT NULL,
  field TEXT NOT NULL,
  value TEXT NOT NULL, -- a JSON list of texts, as is covered
  covered TEXT NOT NULL, -- the imported value at the time
  editor TEXT NOT NULL,
  at INTEGER NOT NULL,
  PRIMARY KEY (node, part, field)
) STRICT, WITHOUT ROWID;

CREATE TABLE catalog_follows (
  node TEXT NOT NULL,
  person TEXT NOT NULL,
  PRIMARY KEY (node, person)
) STRICT, WITHOUT ROWID;

CREATE TABLE catalog_requests (
  node TEXT NOT NULL,
  part TEXT NOT NULL,
  person TEXT NOT NULL,
  note TEXT NOT NULL,
  at INTEGER NOT NULL,
  description TEXT NOT NULL, -- as it was; the request is open while it stays so
  PRIMARY KEY (node, part, person)
) STRICT, WITHOUT ROWID;

CREATE TABLE catalog_history (
  id INTEGER PRIMARY KEY,
  batch INTEGER NOT NULL,
  node TEXT NOT NULL,
  column_name TEXT NOT NULL,
  field TEXT NOT NULL,
  old TEXT NOT NULL,
  new TEXT NOT NULL
) STRICT;
CREATE INDEX catalog_history_by_node ON catalog_history (node);
CREATE INDEX catalog_history_by_batch ON catalog_history (batch);

-- The last 28 days. A day is counted from 1970, in UTC.
CREATE TABLE catalog_reads (
  day INTEGER NOT NULL,
  node TEXT NOT NULL,
  person TEXT NOT NULL,
  origin INTEGER NOT NULL, -- 0 for what Noctua served
  count INTEGER NOT NULL,
  PRIMARY KEY (node, person, day, origin)
) STRICT, WITHOUT ROWID;
CREATE INDEX catalog_reads_by_day ON catalog_reads (day);

CREATE TABLE catalog_last_reads (
  node TEXT PRIMARY KEY,
  day INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The latest writes, by which each process keeps its index current.
CREATE TABLE catalog_feed (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  nodes TEXT -- a JSON list; null for too many to list
) STRICT;
