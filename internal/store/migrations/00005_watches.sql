-- +goose Up

-- The last look at each watched metric.
CREATE TABLE watches (
  metric TEXT PRIMARY KEY COLLATE NOCASE,
  inputs TEXT NOT NULL,
  definition TEXT NOT NULL,
  through TEXT, -- the last day that was judged
  fault TEXT NOT NULL,
  at INTEGER NOT NULL
) STRICT;

-- The unusual stretches that are no longer news.
CREATE TABLE departures (
  metric TEXT NOT NULL COLLATE NOCASE,
  series TEXT NOT NULL,
  first_day TEXT NOT NULL,
  last_day TEXT NOT NULL,
  PRIMARY KEY (metric, series, first_day)
) STRICT;

CREATE TABLE watch_alerts (
  token TEXT PRIMARY KEY,
  metric TEXT NOT NULL COLLATE NOCASE,
  destination TEXT NOT NULL,
  title TEXT NOT NULL,
  text TEXT NOT NULL,
  raised INTEGER NOT NULL,
  done INTEGER NOT NULL DEFAULT 0
) STRICT;
