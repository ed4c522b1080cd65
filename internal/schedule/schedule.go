// Package schedule runs jobs on time: each slot once, only on complete data, and never an older one
// over a newer. All that it knows is in the store, so any process can carry on from any other.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/store"
)

// Scheduler runs a project's jobs.
type Scheduler struct {
	Store *store.Store
	Jobs  []*Job
	// Compute works out jobs that are due together, so that they can share a pass over the data.
	Compute func(ctx context.Context, jobs []*Job, asOf calendar.Date) []Outcome
	// Prepare, if set, is called before a tick first looks at the data, with the jobs that lack a result.
	Prepare func(context.Context, []*Job)
	Now     func() time.Time
	Log     *slog.Logger
	// Eager tries every open run, without waiting out its pause. It suits a process that something else starts.
	Eager bool
	// WaitPause, if set, is the least time between two looks for the data that a run waits for.
	WaitPause time.Duration

	troubles []error
}

// Limits on waiting and trying again.
const (
	// maxCatchUp is how many of the slots that were missed are run.
	maxCatchUp = 400
	// maxWait is how long a run waits for data, and maxRetrying how long a fault is tried again.
	maxWait     = 14 * 24 * time.Hour
	maxRetrying = 24 * time.Hour
	// quietAttempts is how often a delivery can fail before somebody is told.
	quietAttempts = 3
	firstPause    = time.Minute
	maxPause      = 30 * time.Minute
	// removalGrace is how long a schedule can be missing, as it is from a half-saved file, and lose nothing.
	removalGrace = time.Hour
)

// Tick does all that is due, and returns what went wrong. Jobs that another process is working on are left to it.
func (s *Scheduler) Tick(ctx context.Context) error {
	s.troubles = nil
	var queues []*queue
	defer func() {
		for _, q := range queues {
			q.release()
		}
	}()
	if err := s.forgetUnscheduled(ctx); err != nil {
		return err
	}
	for _, job := range s.Jobs {
		if job.Slots == nil {
			continue
		}
		if err := s.plan(ctx, job); err != nil {
			return err
		}
		q, err := s.claim(ctx, job)
		if err != nil {
			return err
		}
		if q != nil {
			queues = append(queues, q)
		}
	}
	s.prepareFor(ctx, queues)
	// Each round takes every job's newest run. That spares older ones whose destinations it has served.
	for round := 0; ; round++ {
		var tasks []*task
		for _, q := range queues {
			if round < len(q.runs) {
				tasks = append(tasks, &task{Scheduler: s, job: q.job, run: q.runs[round]})
			}
		}
		if len(tasks) == 0 {
			break
		}
		if err := s.advance(ctx, tasks); err != nil {
			return err
		}
	}
	for _, q := range queues {
		if err := s.sendAlerts(ctx, q.job); err != nil {
			return err
		}
	}
	return errors.Join(s.troubles...)
}

func (s *Scheduler) prepareFor(ctx context.Context, queues []*queue) {
	var jobs []*Job
	for _, q := range queues {
		if slices.ContainsFunc(q.runs, func(r *store.Run) bool { return !r.HasResult }) {
			jobs = append(jobs, q.job)
		}
	}
	if jobs != nil && s.Prepare != nil {
		s.Prepare(ctx, jobs)
	}
}

func leaseName(job store.Job) string { return job.Kind + " " + job.Name }

func (s *Scheduler) forgetUnscheduled(ctx context.Context) error {
	known, err := s.Store.Schedules(ctx)
	for _, old := range known {
		if slices.ContainsFunc(s.Jobs, func(j *Job) bool { return j.Slots != nil && j.Kind == old.Kind && strings.EqualFold(j.Name, old.Name) }) {
			continue
		}
		since, fault := s.Store.MarkMissing(ctx, *old, s.Now())
		if fault == nil && s.Now().Sub(since.Time) >= removalGrace {
			s.Log.Warn("the schedule is gone, so its open runs are cancelled", old.Kind, old.Name)
			fault = s.Store.Unschedule(ctx, *old, s.Now())
		}
		err = errors.Join(err, fault)
	}
	return err
}

func (s *Scheduler) plan(ctx context.Context, job *Job) error {
	now := s.Now()
	return s.Store.Plan(ctx, job.Job, job.Slots.String(), job.Slots.Next(now).Wall.Add(-time.Second), func(after time.Time) []*store.Run {
		var slots []calendar.Slot
		for slot := job.Slots.After(after); !slot.Wall.IsZero() && !slot.At.After(now); slot = job.Slots.After(slot.Wall) {
			slots = append(slots, slot)
		}
		if missed := len(slots) - maxCatchUp; missed > 0 {
			s.Log.Warn("too many slots were missed to run them all", job.Kind, job.Name, "skipped", missed)
			slots = slots[missed:]
		}
		runs := make([]*store.Run, len(slots))
		for i, slot := range slots {
			runs[i] = store.NewRun(job.Job, slot, job.AsOf(slot.Day()), now)
		}
		return runs
	})
}

// queue is the runs of a job whose lease this process holds.
type queue struct {
	job     *Job
	runs    []*store.Run
	release func()
}

func (s *Scheduler) claim(ctx context.Context, job *Job) (*queue, error) {
	release, err := s.Store.TryLease(leaseName(job.Job))
	if release == nil {
		return nil, err
	}
	runs, err := s.openRuns(ctx, job)
	if err != nil || len(runs) == 0 && !s.hasAlerts(ctx, job) {
		release()
		return nil, err
	}
	if !s.Eager {
		runs = slices.DeleteFunc(runs, func(r *store.Run) bool { return r.NextTry.After(s.Now()) })
	}
	// A run whose process died while sending may have been seen, so it is finished first, for the history's sake.
	if at := slices.IndexFunc(runs, func(r *store.Run) bool { return r.HasResult && r.Status == store.Pending }); at > 0 {
		runs = slices.Concat(runs[at:at+1], runs[:at], runs[at+1:])
	}
	return &queue{job, runs, release}, nil
}

// openRuns returns a leased job's open slots. A run on request that is still open has lost its process.
func (s *Scheduler) openRuns(ctx context.Context, job *Job) ([]*store.Run, error) {
	runs, err := s.Store.OpenRuns(ctx, job.Job)
	runs = slices.DeleteFunc(runs, func(r *store.Run) bool {
		if !r.Scheduled {
			r.Status, r.Error, r.Finished.Time = store.Failed, "interrupted", s.Now()
			err = errors.Join(err, s.Store.Update(ctx, r))
		}
		return !r.Scheduled
	})
	return runs, err
}

// advance takes runs of different jobs as far as they can go.
func (s *Scheduler) advance(ctx context.Context, tasks []*task) error {
	ready := map[calendar.Date][]*task{}
	for _, t := range tasks {
		needsResult, err := t.prepare(ctx)
		if err != nil {
			return err
		}
		if needsResult {
			ready[t.run.AsOf] = append(ready[t.run.AsOf], t)
		}
	}
	for asOf, together := range ready {
		if err := s.compute(ctx, together, asOf); err != nil {
			return err
		}
	}
	for _, t := range tasks {
		if err := t.deliver(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (s *Scheduler) compute(ctx context.Context, tasks []*task, asOf calendar.Date) error {
	jobs := make([]*Job, len(tasks))
	for i, t := range tasks {
		jobs[i] = t.job
		t.run.Attempts++
		if err := s.Store.Update(ctx, t.run); err != nil {
			return err
		}
	}
	start := time.Now()
	var outcomes []Outcome
	fault := shielded(func() error {
		outcomes = s.Compute(ctx, jobs, asOf)
		return nil
	})
	for i, t := range tasks {
		outcome := Outcome{Err: fault}
		if fault == nil {
			outcome = outcomes[i]
		}
		t.run.ComputeMillis = time.Since(start).Milliseconds()
		if err := t.record(ctx, outcome); err != nil {
			return err
		}
	}
	return nil
}

// shielded turns a panic into an error, so that one job cannot stop the others for good.
func shielded(work func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error: %v", fault)
		}
	}()
	return work()
}
