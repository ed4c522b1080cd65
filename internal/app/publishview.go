package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/schedule"
	"github.com/noctua-metrics/noctua/internal/store"
	"github.com/noctua-metrics/noctua/sheets"
)

// Publication is when and where a report or an experiment is published.
type Publication struct {
	store.Job
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
	Owner       string `json:"owner,omitempty"`
	Schedule    string `json:"schedule,omitempty"`
	// Next is the schedule's next slot.
	Next *time.Time `json:"next"`
	// Spreadsheets are the addresses of those that it is delivered to.
	Spreadsheets []string `json:"spreadsheets"`
	Destinations int      `json:"destinations"`
	LastRun      *Run     `json:"last_run"`
}

func (v *View) job(name store.Job) (*schedule.Job, configs.Publishing, error) {
	job, publishing := v.publisher().find(name)
	switch {
	case job != nil:
		return job, publishing, nil
	case name.Kind == reportJob:
		return nil, publishing, unknown(reportJob, name.Name, v.Project.Reports.Names())
	case name.Kind == experimentJob:
		return nil, publishing, unknown(experimentJob, name.Name, v.Project.Experiments.Names())
	}
	return nil, publishing, unknownKind(name.Kind)
}

// Publication describes a job, whose kind is "report" or "experiment". It reads no data.
func (v *View) Publication(ctx context.Context, name store.Job) (Publication, error) {
	job, publishing, err := v.job(name)
	if err != nil {
		return Publication{}, err
	}
	p := Publication{Job: job.Job, Schedule: publishing.Schedule.Value, Spreadsheets: []string{}, Destinations: len(publishing.Deliver)}
	if r, ok := v.Project.Reports.Get(job.Name); ok && job.Kind == reportJob {
		p.Title, p.Description, p.Owner = r.Title, r.Description, r.Owner
	} else if e, ok := v.Project.Experiments.Get(job.Name); ok {
		p.Title, p.Description, p.Owner = e.Name, e.Description, e.Owner
	}
	if job.Slots != nil {
		p.Next = new(job.Slots.Next(v.Now).At.UTC())
	}
	for _, d := range publishing.Deliver {
		if id, err := sheets.SpreadsheetID(d.Spreadsheet); err == nil {
			p.Spreadsheets = grid.AppendNew(p.Spreadsheets, "https://docs.google.com/spreadsheets/d/"+url.PathEscape(id)+"/edit")
		}
	}
	last, err := v.service.store.Find(ctx, store.Search{Jobs: []store.Job{job.Job}, Limit: 1})
	if len(last) > 0 {
		p.LastRun = new(v.shown(last[0]))
	}
	return p, err
}

// Reports describes every report. It reads no data.
func (v *View) Reports(ctx context.Context) ([]Publication, error) {
	all := []Publication{}
	for _, name := range v.Project.Reports.Names() {
		p, err := v.Publication(ctx, store.Job{Kind: reportJob, Name: name})
		if err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	return all, nil
}

// lacking returns the names of the sources that hold a job back from a day.
func (v *View) lacking(ctx context.Context, job store.Job, asOf calendar.Date) ([]string, error) {
	names, err := compute(ctx, v, queryWork, "lacking", []any{job, asOf}, func(ctx context.Context, a *App) ([]string, error) {
		lacks, err := a.lacks(ctx, job, asOf)
		names := []string{}
		for _, lack := range lacks {
			names = grid.AppendNew(names, lack.Source)
		}
		return names, err
	})
	return names.Value, err
}

// DeliveryPlan is what delivering now would do.
type DeliveryPlan struct {
	store.Job
	AsOf         calendar.Date     `json:"as_of"`
	Destinations []PlannedDelivery `json:"destinations"`
	// NeedsForce is set where a destination shows a later day, or a check fails.
	NeedsForce   bool     `json:"needs_force"`
	FailedChecks []string `json:"failed_checks"`
	// Incomplete names the sources that have not loaded through the day.
	Incomplete []string `json:"incomplete"`
}

// Replaces reports whether a destination shows a later day.
func (p *DeliveryPlan) Replaces() bool {
	return slices.ContainsFunc(p.Destinations, func(d PlannedDelivery) bool { return d.Showing != nil && *d.Showing > p.AsOf })
}

// PlannedDelivery is a destination, and the as-of day that it shows.
type PlannedDelivery struct {
	Destination string         `json:"destination"`
	Showing     *calendar.Date `json:"showing"`
}

func (v *View) mustEdit(what string) error {
	if v.Visitor.Role != Editor {
		return Errorf(Forbidden, "only an editor can %s", what)
	}
	return nil
}

// PlanDelivery says what Deliver would do. A nil asOf means the last complete day.
func (v *View) PlanDelivery(ctx context.Context, name store.Job, asOf *calendar.Date) (*DeliveryPlan, error) {
	job, publishing, err := v.job(name)
	if err = cmp.Or(v.mustEdit("deliver"), err); err != nil {
		return nil, err
	}
	if len(publishing.Deliver) == 0 {
		return nil, &Error{Conflict, noDestinations(job.Kind, job.Name)}
	}
	plan := &DeliveryPlan{Job: job.Job}
	if plan.AsOf, err = v.dayToDeliver(ctx, job.Job, asOf); err != nil {
		return nil, err
	}
	if plan.AsOf > v.Today() {
		return nil, Errorf(Invalid, "%s %q cannot be delivered as of %s, which is in the future; choose an earlier day", job.Kind, job.Name, plan.AsOf)
	}
	for _, destination := range job.Destinations(plan.AsOf) {
		showing, err := v.service.store.Showing(ctx, job.Job, destination.Name)
		if err != nil {
			return nil, err
		}
		plan.Destinations = append(plan.Destinations, PlannedDelivery{destination.Name, showing})
	}
	if plan.FailedChecks, err = v.failedChecks(ctx, job.Job, plan.AsOf); err != nil {
		return nil, err
	}
	plan.NeedsForce = plan.Replaces() || len(plan.FailedChecks) > 0
	plan.Incomplete, err = v.lacking(ctx, job.Job, plan.AsOf)
	return plan, err
}

func (v *View) dayToDeliver(ctx context.Context, name store.Job, asked *calendar.Date) (calendar.Date, error) {
	switch {
	case asked != nil:
		return *asked, nil
	case name.Kind == reportJob:
		report, err := v.Report(ctx, name.Name, nil)
		if err != nil {
			return 0, err
		}
		return report.Value.AsOf, report.Value.Failures.Err()
	}
	day, err := compute(ctx, v, queryWork, "day to deliver", name, func(ctx context.Context, a *App) (calendar.Date, error) {
		job, _ := v.publisherOver(a).find(name)
		return dayToDeliver(ctx, job, nil, v.Today())
	})
	return day.Value, err
}

func (v *View) publisherOver(a *App) *publisher {
	p := v.publisher()
	p.project, p.app = a.Project(), a
	return p
}

// Delivery asks for a report or an experiment to be published now.
type Delivery struct {
	store.Job
	// AsOf is by default the last complete day.
	AsOf *calendar.Date `json:"as_of,omitempty"`
	// Force lets it replace a later day's edition, and go despite failed checks.
	Force bool `json:"force,omitempty"`
	// Key is any text of the caller's. Requests for one job and day that share it deliver once, and return the same run.
	Key string `json:"key,omitempty"`
}

// Deliver publishes now, with one attempt at each destination, and goes on if its caller leaves. A
// destination's fault is no error: it is in the run.
func (v *View) Deliver(ctx context.Context, delivery Delivery) (Run, error) {
	patient := *v
	patient.Patience = 0
	plan, err := patient.PlanDelivery(ctx, delivery.Job, delivery.AsOf)
	if err != nil {
		return Run{}, err
	}
	token := cache.Key(plan.Job, plan.AsOf, cmp.Or(delivery.Key, rand.Text()))
	return v.act(ctx, plan.Job, func(ctx context.Context, p *publisher, job *schedule.Job) (int64, error) {
		outcome := p.compute(ctx, []*schedule.Job{job}, plan.AsOf)[0]
		if outcome.Err != nil {
			return 0, outcome.Err
		}
		run, err := p.scheduler().Deliver(ctx, job, schedule.Request{AsOf: plan.AsOf, Result: outcome.Result, Force: delivery.Force, Token: token})
		if older, ok := errors.AsType[*schedule.OlderError](err); ok {
			return 0, Errorf(Conflict, "%s already has the edition as of %s; force the delivery to replace it with that of %s", older.Destination, older.Showing, older.AsOf)
		}
		if held, ok := errors.AsType[*schedule.HeldError](err); ok {
			return 0, Errorf(Conflict, "%s\nMend the data, or force the delivery.", strings.Join(v.knowable(held.Failures), "\n"))
		}
		if run == nil {
			return 0, err
		}
		return run.ID, nil
	})
}

// Retry tries a waiting, retrying or failed run again now, and goes on if its caller leaves. Given the run's
// Tries as the caller saw them, it does nothing where there has been another since.
func (v *View) Retry(ctx context.Context, id int64, tries *int) (Run, error) {
	run, err := v.Run(ctx, id)
	switch err = cmp.Or(v.mustEdit("retry"), err); {
	case err != nil:
		return Run{}, err
	case tries != nil && *tries != run.Tries:
		return run, nil
	case !run.CanRetry && run.Status != store.Pending:
		return Run{}, Errorf(Conflict, "run %d is %s, and cannot be tried again; deliver %s %q anew instead", id, run.Status, run.Kind, run.Name)
	}
	return v.act(ctx, run.Job, func(ctx context.Context, p *publisher, job *schedule.Job) (int64, error) {
		return id, p.scheduler().Retry(ctx, job, id, run.Tries)
	})
}

// stoppingTime is how long a delivery can go on once the service is closing.
const stoppingTime = 20 * time.Second

// act does work that ends in a run, and does not stop for a caller that leaves. The work has the whole
// project, since what is published must not depend on who asked.
func (v *View) act(ctx context.Context, name store.Job, work func(context.Context, *publisher, *schedule.Job) (int64, error)) (Run, error) {
	ctx = context.WithoutCancel(ctx)
	whole, err := v.service.View(ctx, Visitor{Role: Editor, Local: true})
	if err != nil {
		return Run{}, err
	}
	if _, _, err := whole.job(name); err != nil { // an edit has just removed it
		return Run{}, err
	}
	v.service.options.Log.Info("publishing on request", name.Kind, name.Name, "visitor", v.Visitor.Name)
	var id int64
	var fault error
	// The request is one of its kind, so it is neither shared nor answered from the cache.
	_, err = compute(ctx, whole, analysisWork, "act", rand.Text(), func(limited context.Context, a *App) (bool, error) {
		graceful, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(limited, func() { time.AfterFunc(stoppingTime, cancel) })()
		p := whole.publisherOver(a)
		job, _ := p.find(name)
		id, fault = work(graceful, p, job)
		return true, nil
	})
	if id == 0 || fault != nil {
		return Run{}, v.ownFault(name, cmp.Or(fault, err))
	}
	return v.Run(ctx, id)
}

// ownFault returns what the visitor may know of a fault that arose in the whole project.
func (v *View) ownFault(name store.Job, err error) error {
	if CodeOf(err) != Failed || v.SeesEverything() {
		return err
	}
	v.service.options.Log.Error(Message(err), name.Kind, name.Name)
	return Errorf(Failed, "%s %q could not be published; the server's log has the reason", name.Kind, name.Name)
}
