package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/noctua-metrics/noctua/calendar"
)

// Delivery is a run's result on its way to one destination.
type Delivery struct {
	// Destination says where, without any secret. Runs that share it replace each other's results.
	Destination string `json:"destination"`
	Status      Status `json:"status"`
	Attempts    int    `json:"attempts"`
	Error       string `json:"error,omitempty"`
	Finished    Moment `json:"finished,omitzero"`
}

func saveDelivery(ctx context.Context, tx *sql.Tx, run int64, d *Delivery) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO deliveries
		VALUES (?1, ?2, ?3, ?4, ?5, ?6, (SELECT coalesce(max(sequence), 0) + 1 FROM deliveries WHERE destination = ?2))
		ON CONFLICT DO UPDATE SET status = ?3, attempts = ?4, error = ?5, finished = ?6, sequence = excluded.sequence WHERE finished = 0`,
		run, d.Destination, d.Status, d.Attempts, d.Error, d.Finished.seconds())
	return err
}

func (s *Store) deliveries(ctx context.Context, run int64) ([]*Delivery, error) {
	deliveries, err := collect(ctx, s, func(rows *sql.Rows, d *Delivery) error {
		return rows.Scan(&d.Destination, &d.Status, &d.Attempts, &d.Error, &d.Finished)
	}, "SELECT destination, status, attempts, error, finished FROM deliveries WHERE run = ? ORDER BY rowid", run)
	return append([]*Delivery{}, deliveries...), err
}

// HasNewer reports whether a destination shows a later run of the same job, or a later slot's result has
// set out for it: even a failed e-mail can have reached some. A run on request may have had incomplete
// data, so it does not stand in for its own day's slot.
func (s *Store) HasNewer(ctx context.Context, r *Run, destination string) (newer bool, err error) {
	err = s.db.QueryRowContext(ctx, `WITH sent AS (
			SELECT id, as_of, slot, slot_wall, sequence, d.status, d.finished + runs.finished = 0 OR d.status = ?8 AS was_due
			FROM deliveries d JOIN runs ON id = run WHERE destination = ?1 AND kind = ?2 AND name = ?3)
		SELECT EXISTS (SELECT 1 FROM sent WHERE (as_of > ?4 OR slot_wall IS NOT NULL AND (as_of, slot, id) > (?4, ?5, ?6)) AND (
			sequence = (SELECT max(sequence) FROM sent WHERE status = ?7) OR was_due AND slot_wall IS NOT NULL AND id IN (SELECT run FROM results)))`,
		destination, r.Kind, r.Name, r.AsOf.String(), r.Slot.seconds(), r.ID, Published, Failed).Scan(&newer)
	return newer, err
}

// IsOvertaken reports whether a run that was made after this one, for its day or a later, has been published at a destination.
func (s *Store) IsOvertaken(ctx context.Context, r *Run, destination string) (overtaken bool, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM deliveries d JOIN runs ON id = run
		WHERE destination = ? AND kind = ? AND name = ? AND d.status = ? AND id > ? AND as_of >= ?)`,
		destination, r.Kind, r.Name, Published, r.ID, r.AsOf.String()).Scan(&overtaken)
	return overtaken, err
}

// Showing returns the as-of day of what a job last published at a destination, or nil.
func (s *Store) Showing(ctx context.Context, job Job, destination string) (*calendar.Date, error) {
	var day []byte
	err := s.db.QueryRowContext(ctx, `SELECT as_of FROM deliveries d JOIN runs ON id = run
		WHERE destination = ? AND kind = ? AND name = ? AND d.status = ? ORDER BY sequence DESC LIMIT 1`, destination, job.Kind, job.Name, Published).Scan(&day)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	asOf := new(calendar.Date)
	return asOf, errors.Join(err, asOf.UnmarshalText(day))
}
