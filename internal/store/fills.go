package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"
)

// RecallFill reads what KeepFills last kept under a name. With nothing there, value stays as it is.
func (s *Store) RecallFill(ctx context.Context, name string, value any) error {
	var text []byte
	err := s.db.QueryRowContext(ctx, "SELECT value FROM catalog_fills WHERE name = ?", name).Scan(&text)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	return json.Unmarshal(text, value)
}

// KeepFills keeps values by name.
func (s *Store) KeepFills(ctx context.Context, values map[string]any, now time.Time) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for name, value := range values {
			text, err := json.Marshal(value)
			if err == nil {
				_, err = tx.ExecContext(ctx, "REPLACE INTO catalog_fills VALUES (?, ?, ?)", name, string(text), now.Unix())
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// FillNames lists the names that start with a prefix.
func (s *Store) FillNames(ctx context.Context, prefix string) ([]*string, error) {
	return collect(ctx, s, func(rows *sql.Rows, name *string) error { return rows.Scan(name) },
		"SELECT name FROM catalog_fills WHERE name >= ?1 AND name < ?1 || char(0x10FFFF) ORDER BY 1", prefix)
}

// ForgetFill drops one value.
func (s *Store) ForgetFill(ctx context.Context, name string) error {
	return s.exec(ctx, "DELETE FROM catalog_fills WHERE name = ?", name)
}

// ForgetOldFills drops the values under a prefix that have not been kept since a moment.
func (s *Store) ForgetOldFills(ctx context.Context, prefix string, before time.Time) error {
	return s.exec(ctx, "DELETE FROM catalog_fills WHERE name >= ?1 AND name < ?1 || char(0x10FFFF) AND at < ?2", prefix, before.Unix())
}
