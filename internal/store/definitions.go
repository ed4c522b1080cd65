package store

import (
	"context"
	"database/sql"
	"errors"
)

// SaveDefinitions keeps the project's YAML, for when an edit breaks it.
func (s *Store) SaveDefinitions(ctx context.Context, snapshot []byte) error {
	return s.exec(ctx, "INSERT INTO last_good_definitions VALUES (1, ?1) ON CONFLICT DO UPDATE SET snapshot = ?1 WHERE snapshot <> ?1", snapshot)
}

// Definitions returns what SaveDefinitions last kept, or nil.
func (s *Store) Definitions(ctx context.Context) (snapshot []byte, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT snapshot FROM last_good_definitions").Scan(&snapshot)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return snapshot, err
}
