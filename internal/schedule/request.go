package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/store"
)

// Request is a result that somebody wants published now.
type Request struct {
	AsOf   calendar.Date
	Result store.Result
	// Force lets it replace a later day's, and go despite failed checks.
	Force bool
	// Token, if set, makes a repeat of the request give the first one's run, and send nothing.
	Token string
}

// OlderError refuses to replace a later day's edition.
type OlderError struct {
	Destination, Name string
	Showing, AsOf     calendar.Date
}

func (e *OlderError) Error() string {
	return fmt.Sprintf("%s already has %s as of %s; add --force to deliver %s over it", e.Destination, e.Name, e.Showing, e.AsOf)
}

// Deliver publishes a result now, with one attempt at each destination. It returns the run even if a delivery fails.
func (s *Scheduler) Deliver(ctx context.Context, job *Job, request Request) (*store.Run, error) {
	release, err := s.Store.WaitForLease(ctx, leaseName(job.Job))
	if err != nil {
		return nil, err
	}
	defer release()
	if _, err := s.openRuns(ctx, job); err != nil {
		return nil, err
	}
	if earlier, err := s.Store.RunWithToken(ctx, request.Token); earlier != nil || err != nil {
		return earlier, err
	}
	if !request.Force {
		if failures, err := job.failures(ctx, request.AsOf); failures != "" || err != nil {
			return nil, cmp.Or[error](err, &HeldError{job.Name, failures})
		}
	}
	for _, destination := range job.Destinations(request.AsOf) {
		showing, err := s.Store.Showing(ctx, job.Job, destination.Name)
		if err != nil {
			return nil, err
		}
		if showing != nil && *showing > request.AsOf && !request.Force {
			return nil, &OlderError{destination.Name, job.Name, *showing, request.AsOf}
		}
	}
	t := &task{Scheduler: s, job: job, run: store.NewRun(job.Job, calendar.Slot{At: s.Now()}, request.AsOf, s.Now()), force: request.Force}
	t.run.Token, t.run.Attempts, t.run.Started.Time, s.troubles = cmp.Or(request.Token, t.run.Token), 1, s.Now(), nil
	if err := s.Store.AddRun(ctx, t.run); err != nil {
		return nil, err
	}
	t.listDeliveries()
	if err := t.record(ctx, Outcome{Result: request.Result}); err != nil {
		return nil, err
	}
	if err := t.deliver(ctx); err != nil {
		return nil, err
	}
	return t.run, errors.Join(s.troubles...)
}

// CanRetry reports whether another try could get a run further.
func (j *Job) CanRetry(r *store.Run) bool {
	if !r.Scheduled {
		return r.Status == store.Failed && r.HasResult && len(j.Destinations(r.AsOf)) > 0
	}
	return j.Slots != nil && (r.Status == store.Failed || r.Status == store.Retrying || r.Status == store.Waiting || r.Status == store.Held)
}

// Retry tries a run again now, unless it has had other than the given tries, so that a repeated request
// does nothing. It sends to no destination that has the run's result, or a newer one. What goes wrong is in the run's record.
func (s *Scheduler) Retry(ctx context.Context, job *Job, id int64, tries int) error {
	release, err := s.Store.WaitForLease(ctx, leaseName(job.Job))
	if err != nil {
		return err
	}
	defer release()
	run, err := s.Store.Run(ctx, id)
	if err != nil || run.Tries() != tries || !job.CanRetry(run) {
		return err
	}
	if run, err = s.Store.Reopen(ctx, id); err != nil {
		return err
	}
	t := &task{Scheduler: s, job: job, run: run}
	t.listDeliveries()
	// Its stored figures must not replace those that were worked out for the same day since.
	for _, d := range t.open() {
		overtaken, err := s.Store.IsOvertaken(ctx, run, d.Destination)
		if err != nil {
			return err
		}
		if overtaken && run.HasResult {
			t.end(d, store.Superseded)
		}
	}
	return s.advance(ctx, []*task{t})
}
