package store

import (
	"context"
	"database/sql"
)

// Alert is a run's trouble, on its way to one destination. A run raises each cause once.
type Alert struct {
	Run                      int64
	Cause, Destination, Text string
	Raised                   Moment
}

func raise(ctx context.Context, tx *sql.Tx, run int64, a Alert) error {
	_, err := tx.ExecContext(ctx, "INSERT INTO alerts (run, cause, destination, text, raised) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
		run, a.Cause, a.Destination, a.Text, a.Raised.seconds())
	return err
}

// Alerts returns a job's alerts that are still to be sent, oldest first.
func (s *Store) Alerts(ctx context.Context, job Job) ([]*Alert, error) {
	return collect(ctx, s, func(rows *sql.Rows, a *Alert) error {
		return rows.Scan(&a.Run, &a.Cause, &a.Destination, &a.Text, &a.Raised)
	}, "SELECT run, cause, destination, text, raised FROM alerts JOIN runs ON id = run WHERE kind = ? AND name = ? AND NOT done ORDER BY alerts.rowid", job.Kind, job.Name)
}

// CloseAlert marks an alert as needing no more tries.
func (s *Store) CloseAlert(ctx context.Context, a *Alert) error {
	return s.exec(ctx, "UPDATE alerts SET done = 1 WHERE run = ? AND cause = ? AND destination = ?", a.Run, a.Cause, a.Destination)
}
