package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"
)

// write runs statements as one transaction. It is not cancelled with ctx: what has happened must be recorded.
func (s *Store) write(ctx context.Context, statements func(context.Context, *sql.Tx) error) error {
	ctx = context.WithoutCancel(ctx)
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := statements(ctx, tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func (s *Store) exec(ctx context.Context, query string, args ...any) error {
	_, err := s.db.ExecContext(context.WithoutCancel(ctx), query, args...)
	return err
}

// changes runs a statement, and reports whether it changed a row.
func (s *Store) changes(ctx context.Context, query string, args ...any) (bool, error) {
	result, err := s.db.ExecContext(context.WithoutCancel(ctx), query, args...)
	if err != nil {
		return false, err
	}
	count, err := result.RowsAffected()
	return count > 0, err
}

// collect reads all of a query's rows.
func collect[T any](ctx context.Context, s *Store, scan func(*sql.Rows, *T) error, query string, args ...any) ([]*T, error) {
	rows, err := s.db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	var all []*T
	for rows.Next() && err == nil {
		all = append(all, new(T))
		err = scan(rows, all[len(all)-1])
	}
	return all, errors.Join(err, rows.Err(), rows.Close())
}

func first[T any](all []*T, err error) (*T, error) {
	if len(all) == 0 {
		return nil, err
	}
	return all[0], err
}

func listText(names []string) string {
	text, _ := json.Marshal(append([]string{}, names...)) // texts always marshal
	return string(text)
}

// Moment is a time that is stored as seconds, with 0 for none.
type Moment struct{ time.Time }

// Scan reads the seconds.
func (m *Moment) Scan(value any) error {
	if seconds, _ := value.(int64); seconds != 0 {
		m.Time = time.Unix(seconds, 0).UTC()
	}
	return nil
}

func (m Moment) seconds() int64 {
	if m.IsZero() {
		return 0
	}
	return m.Unix()
}
