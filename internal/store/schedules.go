package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// Plan adds the runs that due finds after the wall time up to which a job's slots were last planned.
// A schedule that is new, or has changed, starts from the wall time start.
func (s *Store) Plan(ctx context.Context, job Job, line string, start time.Time, due func(after time.Time) []*Run) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		var through, missing Moment
		err := tx.QueryRowContext(ctx, "SELECT planned_through_wall, missing_since FROM schedules WHERE kind = ? AND name = ? AND line = ?", job.Kind, job.Name, line).Scan(&through, &missing)
		isNew := errors.Is(err, sql.ErrNoRows)
		if isNew {
			through = Moment{start}
		} else if err != nil {
			return err
		}
		runs := due(through.Time)
		if !isNew && len(runs) == 0 && missing.IsZero() {
			return nil
		}
		for _, r := range runs {
			if err := insertRun(ctx, tx, r); err != nil {
				return err
			}
			through = r.wall
		}
		_, err = tx.ExecContext(ctx, "INSERT OR REPLACE INTO schedules VALUES (?, ?, ?, ?, 0)", job.Kind, job.Name, line, through.seconds())
		return err
	})
}

// Schedules returns the jobs whose slots are being planned.
func (s *Store) Schedules(ctx context.Context) ([]*Job, error) {
	return collect(ctx, s, func(rows *sql.Rows, j *Job) error { return rows.Scan(&j.Kind, &j.Name) }, "SELECT kind, name FROM schedules")
}

// MarkMissing notes that the definitions lack a job's schedule, and returns since when they have.
func (s *Store) MarkMissing(ctx context.Context, job Job, now time.Time) (since Moment, err error) {
	err = s.db.QueryRowContext(ctx, `UPDATE schedules SET missing_since = coalesce(nullif(missing_since, 0), ?) WHERE kind = ? AND name = ?
		RETURNING missing_since`, now.Unix(), job.Kind, job.Name).Scan(&since)
	if errors.Is(err, sql.ErrNoRows) {
		return Moment{now}, nil // another process has just forgotten it
	}
	return since, err
}

// Unschedule forgets a job's schedule, and cancels its open runs.
func (s *Store) Unschedule(ctx context.Context, job Job, now time.Time) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "DELETE FROM schedules WHERE kind = ? AND name = ?", job.Kind, job.Name); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "UPDATE runs SET status = ?, finished = ?, next_try = 0 WHERE kind = ? AND name = ? AND finished = 0", Cancelled, now.Unix(), job.Kind, job.Name)
		return err
	})
}
