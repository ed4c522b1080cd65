package schedule

import (
	"context"
	"errors"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/store"
)

// Job is a report or an experiment, as far as publishing goes.
type Job struct {
	store.Job
	// Slots is nil for a job that is only delivered on request.
	Slots *calendar.Schedule
	// AsOf gives the as-of day for a slot on a day.
	AsOf     func(slotDay calendar.Date) calendar.Date
	Deadline time.Duration
	Hash     string
	// Lacks says which of the job's sources are not complete through a day, and is "" if all are.
	Lacks func(context.Context, calendar.Date) (string, error)
	// FailedChecks, if set, says which checks of the job's sources fail on the days that an edition would bring.
	FailedChecks func(ctx context.Context, asOf calendar.Date) ([]string, error)
	Destinations func(asOf calendar.Date) []Destination
	Alerters     []Alerter
}

// Destination is a place to publish at.
type Destination struct {
	Name string
	// Send makes one attempt. An error with a method Final that returns true is not retried.
	Send func(ctx context.Context, run *store.Run, result store.Result, force bool) error
}

// ErrSuperseded is what Send returns where the destination itself knows that it shows something newer.
var ErrSuperseded = errors.New("it shows a later edition")

// Alerter is a place to tell of trouble.
type Alerter struct {
	Name  string
	Alert func(ctx context.Context, id, title, text string) error
}

// Outcome is a job's result, or why it has none.
type Outcome struct {
	store.Result
	Err error
}

// NextSlot returns when the first of the jobs is next due, or the zero time.
func NextSlot(jobs []*Job, now time.Time) (next time.Time) {
	for _, job := range jobs {
		if job.Slots != nil {
			if at := job.Slots.Next(now).At; next.IsZero() || at.Before(next) {
				next = at
			}
		}
	}
	return next
}
