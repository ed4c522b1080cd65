-- +goose Up

-- What followers and owners are told. person, node and cause are ids of the catalog.
CREATE TABLE notices (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  person TEXT NOT NULL,
  node TEXT NOT NULL,
  cause TEXT NOT NULL,
  title TEXT NOT NULL,
  text TEXT NOT NULL,
  at INTEGER NOT NULL,
  is_read INTEGER NOT NULL DEFAULT 0,
  is_mailed INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX notices_by_person ON notices (person);
CREATE INDEX notices_by_time ON notices (at);

-- How far the catalog's history has been told, and which sources were last told to be failing.
CREATE TABLE notice_marks (
  name TEXT PRIMARY KEY,
  value TEXT NOT NULL
) STRICT, WITHOUT ROWID;
