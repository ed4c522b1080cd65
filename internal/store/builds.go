package store

import (
	"context"
	"database/sql"
)

// Build is the latest build of a rollup or a materialised source.
type Build struct {
	Job
	// Begun is set from the start of a build to its end, and so also after one that died.
	Begun Moment
	// These are of the last one that built something or failed.
	Finished Moment
	Millis   int64
	Error    string
	// Failures counts those in a row, and Basis is a hash of the definitions and files that the last one saw.
	Failures int
	Basis    string
}

// Builds returns the latest of each.
func (s *Store) Builds(ctx context.Context) ([]*Build, error) {
	return collect(ctx, s, func(rows *sql.Rows, b *Build) error {
		return rows.Scan(&b.Kind, &b.Name, &b.Begun, &b.Finished, &b.Millis, &b.Error, &b.Failures, &b.Basis)
	}, "SELECT kind, name, begun, finished, millis, error, failures, basis FROM builds ORDER BY kind, name")
}

// SaveBuild replaces the latest build of its kind and name.
func (s *Store) SaveBuild(ctx context.Context, b Build) error {
	return s.exec(ctx, "INSERT OR REPLACE INTO builds VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		b.Kind, b.Name, b.Begun.seconds(), b.Finished.seconds(), b.Millis, b.Error, b.Failures, b.Basis)
}

// ForgetBuild removes the record of something that is no longer built.
func (s *Store) ForgetBuild(ctx context.Context, of Job) error {
	return s.exec(ctx, "DELETE FROM builds WHERE kind = ? AND name = ?", of.Kind, of.Name)
}
