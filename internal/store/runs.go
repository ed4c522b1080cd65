package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
)

// Job names a report or an experiment.
type Job struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Status is how far a run or a delivery has come.
type Status string

// The statuses. The last four are ends.
const (
	Pending    Status = "pending"
	Waiting    Status = "waiting" // for a source to be complete
	Held       Status = "held"    // by a failed check of a source
	Retrying   Status = "retrying"
	Published  Status = "published"
	Superseded Status = "superseded" // by a later slot
	Failed     Status = "failed"
	Cancelled  Status = "cancelled" // its definition is gone
)

// IsEnd reports whether nothing more will happen.
func (s Status) IsEnd() bool { return s != Pending && s != Waiting && s != Held && s != Retrying }

// Run is one slot of a schedule, or one delivery that somebody asked for.
type Run struct {
	ID int64 `json:"id"`
	Job
	// Token names the run to other systems, in which two databases' ids would clash.
	Token     string        `json:"-"`
	Scheduled bool          `json:"scheduled"`
	Slot      Moment        `json:"slot"`
	AsOf      calendar.Date `json:"as_of"`
	Status    Status        `json:"status"`
	// Attempts counts the tries to work the result out.
	Attempts       int    `json:"attempts"`
	Error          string `json:"error,omitempty"`
	DefinitionHash string `json:"definition_hash,omitempty"`
	Created        Moment `json:"created"`
	Started        Moment `json:"started,omitzero"`
	Finished       Moment `json:"finished,omitzero"`
	ComputeMillis  int64  `json:"compute_ms"`
	NextTry        Moment `json:"next_try,omitzero"`
	HasResult      bool   `json:"has_result"`

	Deliveries []*Delivery `json:"deliveries"`

	wall Moment
}

// NewRun returns a run that is yet to be added. Its wall time is zero unless it is a schedule's.
func NewRun(job Job, slot calendar.Slot, asOf calendar.Date, now time.Time) *Run {
	return &Run{
		Job: job, Token: rand.Text(), Scheduled: !slot.Wall.IsZero(), Slot: Moment{slot.At}, AsOf: asOf,
		Status: Pending, Created: Moment{now}, wall: Moment{slot.Wall},
	}
}

func insertRun(ctx context.Context, tx *sql.Tx, r *Run) error {
	err := tx.QueryRowContext(ctx, `INSERT INTO runs (token, kind, name, slot, slot_wall, as_of, status, created)
		VALUES (?, ?, ?, ?, nullif(?, 0), ?, ?, ?) ON CONFLICT DO NOTHING RETURNING id`,
		r.Token, r.Kind, r.Name, r.Slot.seconds(), r.wall.seconds(), r.AsOf.String(), r.Status, r.Created.seconds()).Scan(&r.ID)
	if errors.Is(err, sql.ErrNoRows) {
		return nil // an earlier schedule of the job had the same slot
	}
	return err
}

// AddRun stores a new run and gives it its id.
func (s *Store) AddRun(ctx context.Context, r *Run) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error { return insertRun(ctx, tx, r) })
}

func updateRun(ctx context.Context, tx *sql.Tx, r *Run) error {
	_, err := tx.ExecContext(ctx, `UPDATE runs SET status = ?, attempts = ?, error = ?, definition_hash = ?, started = ?, finished = ?, compute_millis = ?, next_try = ? WHERE id = ?`,
		r.Status, r.Attempts, r.Error, r.DefinitionHash, r.Started.seconds(), r.Finished.seconds(), r.ComputeMillis, r.NextTry.seconds(), r.ID)
	for i := 0; i < len(r.Deliveries) && err == nil; i++ {
		err = saveDelivery(ctx, tx, r.ID, r.Deliveries[i])
	}
	return err
}

// Update stores a run's state and that of its deliveries, together with any alerts that it raises.
func (s *Store) Update(ctx context.Context, r *Run, alerts ...Alert) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		err := updateRun(ctx, tx, r)
		for i := 0; i < len(alerts) && err == nil; i++ {
			err = raise(ctx, tx, r.ID, alerts[i])
		}
		return err
	})
}

func (s *Store) runs(ctx context.Context, rest string, args ...any) ([]*Run, error) {
	runs, err := collect(ctx, s, func(rows *sql.Rows, r *Run) error {
		var asOf string
		err := rows.Scan(&r.ID, &r.Token, &r.Kind, &r.Name, &r.Slot, &r.wall, &asOf, &r.Status, &r.Attempts, &r.Error, &r.DefinitionHash,
			&r.Created, &r.Started, &r.Finished, &r.ComputeMillis, &r.NextTry, &r.HasResult)
		r.Scheduled = !r.wall.IsZero()
		return errors.Join(err, r.AsOf.UnmarshalText([]byte(asOf)))
	}, `SELECT id, token, kind, name, slot, slot_wall, as_of, status, attempts, error, definition_hash,
		created, started, finished, compute_millis, next_try, id IN (SELECT run FROM results) FROM runs `+rest, args...)
	for i := 0; i < len(runs) && err == nil; i++ {
		runs[i].Deliveries, err = s.deliveries(ctx, runs[i].ID)
	}
	return runs, err
}

// OpenRuns returns a job's runs that have not ended, newest first.
func (s *Store) OpenRuns(ctx context.Context, job Job) ([]*Run, error) {
	return s.runs(ctx, "WHERE kind = ? AND name = ? AND finished = 0 ORDER BY as_of DESC, slot DESC, id DESC", job.Kind, job.Name)
}

// History returns the latest runs of the jobs with a name, or of all, newest first.
func (s *Store) History(ctx context.Context, name string, limit int) ([]*Run, error) {
	return s.runs(ctx, "WHERE ?1 = '' OR name = ?1 ORDER BY slot DESC, id DESC LIMIT ?2", name, limit)
}

// Run returns a run by its id, or nil.
func (s *Store) Run(ctx context.Context, id int64) (*Run, error) {
	return first(s.runs(ctx, "WHERE id = ?", id))
}

// Shown returns the run whose result was the current one for a name just before a time, or nil: of those
// that some destination was showing, the one with the latest as-of day. An empty kind is any.
func (s *Store) Shown(ctx context.Context, job Job, before time.Time) (*Run, error) {
	// Beside max, SQLite takes the other columns from the same row.
	return first(s.runs(ctx, `WHERE id IN (
			SELECT run FROM (SELECT run, max(sequence) FROM deliveries d JOIN runs ON id = run
				WHERE (?1 = '' OR kind = ?1) AND name = ?2 AND d.status = ?3 AND d.finished < ?4 GROUP BY destination))
		OR (?1 = '' OR kind = ?1) AND name = ?2 AND status = ?3 AND finished < ?4 AND id NOT IN (SELECT run FROM deliveries)
		ORDER BY as_of DESC, finished DESC, id DESC LIMIT 1`, job.Kind, job.Name, Published, before.Unix()))
}

// RunWithToken returns a run by its token, or nil.
func (s *Store) RunWithToken(ctx context.Context, token string) (*Run, error) {
	return first(s.runs(ctx, "WHERE token = ?", token))
}

// Tries counts all of a run's attempts: to work it out, and at each destination.
func (r *Run) Tries() int {
	tries := r.Attempts
	for _, d := range r.Deliveries {
		tries += d.Attempts
	}
	return tries
}

// Reopen makes a run that was given up, and its failed deliveries, pending again. It returns the run.
func (s *Store) Reopen(ctx context.Context, id int64) (*Run, error) {
	err := s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "UPDATE runs SET status = ?, finished = 0 WHERE id = ? AND status = ?", Pending, id, Failed)
		if err == nil {
			_, err = tx.ExecContext(ctx, "UPDATE deliveries SET status = ?, finished = 0 WHERE run = ? AND status = ?", Pending, id, Failed)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.Run(ctx, id)
}
