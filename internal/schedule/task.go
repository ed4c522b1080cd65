package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/store"
)

// task is work on one run. Its methods return only faults of the store, or the context's; a run's
// own go into its record.
type task struct {
	*Scheduler
	job          *Job
	run          *store.Run
	force        bool
	destinations map[string]Destination
}

func (t *task) String() string {
	return fmt.Sprintf("%s %q as of %s", t.job.Kind, t.job.Name, t.run.AsOf)
}

func (t *task) log(message string, details ...any) {
	t.Log.Info(message, append([]any{t.job.Kind, t.job.Name, "as_of", t.run.AsOf.String(), "run", t.run.ID}, details...)...)
}

// listDeliveries brings the run's deliveries in line with the job's destinations, which an edit may have changed.
func (t *task) listDeliveries() {
	t.destinations = map[string]Destination{}
	for _, destination := range t.job.Destinations(t.run.AsOf) {
		t.destinations[destination.Name] = destination
		if !slices.ContainsFunc(t.run.Deliveries, func(d *store.Delivery) bool { return d.Destination == destination.Name }) {
			t.run.Deliveries = append(t.run.Deliveries, &store.Delivery{Destination: destination.Name, Status: store.Pending})
		}
	}
	for _, d := range t.open() {
		if _, listed := t.destinations[d.Destination]; !listed {
			t.end(d, store.Cancelled)
		}
	}
}

func (t *task) open() []*store.Delivery {
	return slices.DeleteFunc(slices.Clone(t.run.Deliveries), func(d *store.Delivery) bool { return d.Status.IsEnd() })
}

func (t *task) end(d *store.Delivery, status store.Status) {
	d.Status, d.Finished.Time = status, t.Now()
}

// prepare reports whether the run's result should be worked out now.
func (t *task) prepare(ctx context.Context) (bool, error) {
	if t.listDeliveries(); t.run.Started.IsZero() {
		t.run.Started.Time = t.Now()
	}
	for _, d := range t.open() {
		newer, err := t.Store.HasNewer(ctx, t.run, d.Destination)
		if err != nil {
			return false, err
		}
		if newer {
			t.end(d, store.Superseded)
		}
	}
	if len(t.destinations) > 0 && len(t.open()) == 0 {
		return false, t.conclude(ctx)
	}
	if t.run.HasResult {
		return false, nil
	}
	var lacks, failures string
	err := shielded(func() (err error) {
		if lacks, err = t.job.Lacks(ctx, t.run.AsOf); lacks == "" && err == nil {
			failures, err = t.job.failures(ctx, t.run.AsOf)
		}
		return err
	})
	switch {
	case err != nil:
		t.run.Attempts++
		return false, t.record(ctx, Outcome{Err: err})
	case lacks != "":
		return false, t.wait(ctx, lacks)
	case failures != "":
		return false, t.hold(ctx, failures)
	}
	return true, nil
}

func (t *task) wait(ctx context.Context, lacks string) error {
	if t.run.Status != store.Waiting {
		t.log("waiting", "for", lacks)
	}
	t.run.DefinitionHash = t.job.Hash
	t.run.Status, t.run.Error, t.run.NextTry.Time = store.Waiting, lacks, t.Now().Add(max(firstPause, t.WaitPause))
	switch {
	case t.hasWaitedEnough():
		t.fail()
		return t.trouble(ctx, "abandoned", "It was given up, because its data never came: "+lacks)
	case t.Now().Sub(t.run.Slot.Time) >= t.job.Deadline:
		return t.trouble(ctx, "late", "It is late, and will be published once its data are complete: "+lacks)
	}
	return t.Store.Update(ctx, t.run)
}

func (t *task) hasWaitedEnough() bool {
	return t.Now().Sub(t.run.Slot.Time) >= maxWait && t.Now().Sub(t.run.Created.Time) >= maxRetrying
}

func (t *task) fail() {
	t.run.Status, t.run.Finished.Time, t.run.NextTry = store.Failed, t.Now(), store.Moment{}
	for _, d := range t.open() {
		t.end(d, store.Failed)
	}
}

// mayRetry reports whether a fault is to be tried again. A run that waited long for its data still gets a few tries.
func (t *task) mayRetry(attempts int) bool {
	return t.run.Scheduled && (attempts < 2*quietAttempts || t.Now().Sub(t.run.Started.Time) < maxRetrying)
}

func (t *task) pause(attempts int) {
	t.run.Status, t.run.NextTry.Time = store.Retrying, t.Now().Add(min(firstPause<<min(attempts-1, 10), maxPause))
}

// record stores a result, or why there is none.
func (t *task) record(ctx context.Context, outcome Outcome) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if t.run.DefinitionHash = t.job.Hash; outcome.Err == nil {
		t.run.Status, t.run.Error = store.Pending, ""
		return t.Store.SaveResult(ctx, t.run, outcome.Result)
	}
	if t.run.Error = outcome.Err.Error(); !t.mayRetry(t.run.Attempts) {
		t.fail()
		return t.trouble(ctx, "abandoned", "It was given up: "+t.run.Error)
	}
	t.pause(t.run.Attempts)
	return t.trouble(ctx, "error", "It could not be worked out, and will be tried again: "+t.run.Error)
}

// deliver makes one attempt at each destination that still lacks the run's result.
func (t *task) deliver(ctx context.Context) error {
	if !t.run.HasResult || t.run.Status.IsEnd() {
		return nil
	}
	// What is sent is always what was stored, so a retry sends the same bytes.
	result, err := t.Store.Result(ctx, t.run.ID)
	if err != nil {
		return err
	}
	for _, d := range t.open() {
		d.Attempts++
		if err := t.Store.Update(ctx, t.run); err != nil {
			return err
		}
		fault := shielded(func() error { return t.destinations[d.Destination].Send(ctx, t.run, result, t.force) })
		if fault != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if err := t.settle(ctx, d, fault); err != nil {
			return err
		}
	}
	return t.conclude(ctx)
}

func isFinal(err error) bool {
	var final interface{ Final() bool }
	return errors.As(err, &final) && final.Final()
}

func (t *task) settle(ctx context.Context, d *store.Delivery, fault error) error {
	if fault == nil || errors.Is(fault, ErrSuperseded) && t.run.Scheduled {
		d.Error = ""
		if t.end(d, store.Published); fault != nil {
			d.Status = store.Superseded
		}
		t.log(string(d.Status), "to", d.Destination)
		return t.Store.Update(ctx, t.run)
	}
	d.Error = fault.Error()
	switch {
	case isFinal(fault) || !t.mayRetry(d.Attempts):
		t.end(d, store.Failed)
		return t.trouble(ctx, "undelivered "+d.Destination, fmt.Sprintf("It could not be delivered to %s: %s", d.Destination, d.Error))
	case d.Attempts >= quietAttempts || t.Now().Sub(t.run.Slot.Time) >= t.job.Deadline:
		d.Status = store.Retrying
		return t.trouble(ctx, "retrying "+d.Destination, fmt.Sprintf("It has not reached %s yet, and will be tried again: %s", d.Destination, d.Error))
	}
	d.Status, t.troubles = store.Retrying, append(t.troubles, fmt.Errorf("%s: it has not reached %s, and will be tried again: %w", t, d.Destination, fault))
	return t.Store.Update(ctx, t.run)
}

// conclude gives the run the status that its deliveries add up to.
func (t *task) conclude(ctx context.Context) error {
	has := map[store.Status]bool{}
	var faults []string
	attempts := 0
	for _, d := range t.run.Deliveries {
		if has[d.Status], attempts = true, max(attempts, d.Attempts); d.Status == store.Failed || d.Status == store.Retrying {
			faults = append(faults, d.Destination+": "+d.Error)
		}
	}
	t.run.Error = strings.Join(faults, "\n")
	if len(t.open()) > 0 {
		t.pause(attempts)
		return t.Store.Update(ctx, t.run)
	}
	switch t.run.Finished.Time, t.run.NextTry = t.Now(), (store.Moment{}); {
	case has[store.Failed]:
		t.run.Status = store.Failed
	case has[store.Published] || len(t.destinations) == 0:
		t.run.Status = store.Published
	default:
		t.run.Status = store.Superseded
	}
	if len(t.destinations) == 0 || t.run.Status == store.Superseded {
		t.log(string(t.run.Status))
	}
	return t.Store.Update(ctx, t.run)
}
