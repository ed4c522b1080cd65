package app

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
	"github.com/noctua-metrics/noctua/internal/schedule"
	"github.com/noctua-metrics/noctua/internal/store"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/reports"
	"github.com/noctua-metrics/noctua/scorecard"
)

// The kinds of job.
const (
	reportJob     = "report"
	experimentJob = "experiment"
)

// publisher turns a project's reports and experiments into jobs.
type publisher struct {
	project *configs.Project
	store   *store.Store
	options Options
	app     *App // opened once a job needs the data
}

func (p *publisher) data(ctx context.Context) (_ *App, err error) {
	if p.app == nil {
		options := p.options
		options.Now = options.Clock()
		p.app, err = open(ctx, p.project, options)
	}
	return p.app, err
}

func (p *publisher) close() {
	if p.app != nil {
		p.app.Close()
	}
}

func (p *publisher) scheduler() *schedule.Scheduler {
	s := &schedule.Scheduler{Store: p.store, Compute: p.compute, Now: p.options.Clock, Log: p.options.Log}
	if p.project.Engine.IsSet() {
		s.WaitPause = tableWaitTime
	}
	for _, r := range p.project.Reports.All() {
		if r.Slots != nil || len(r.Deliver) > 0 {
			s.Jobs = append(s.Jobs, p.reportJob(r))
		}
	}
	for _, e := range p.project.Experiments.All() {
		if e.Slots != nil || len(e.Deliver) > 0 {
			s.Jobs = append(s.Jobs, p.experimentJob(e))
		}
	}
	return s
}

func (p *publisher) job(kind string, definition *configs.Definition, publishing configs.Publishing) *schedule.Job {
	name := store.Job{Kind: kind, Name: definition.Name}
	job := &schedule.Job{
		Job: name, Slots: publishing.Slots, Deadline: publishing.Deadline, Alerters: p.alerters(publishing.Alerts),
		AsOf:  func(day calendar.Date) calendar.Date { return day - 1 },
		Lacks: func(ctx context.Context, asOf calendar.Date) (string, error) { return p.lacks(ctx, name, asOf) },
	}
	job.FailedChecks = func(ctx context.Context, asOf calendar.Date) ([]string, error) {
		return p.failedChecks(ctx, name, asOf)
	}
	job.Destinations = func(asOf calendar.Date) (destinations []schedule.Destination) {
		for _, delivery := range publishing.Deliver {
			destinations = append(destinations, p.destination(name, delivery, asOf).Destination)
		}
		return destinations
	}
	return job
}

func (p *publisher) reportJob(r *configs.Report) *schedule.Job {
	job := p.job(reportJob, &r.Definition, r.Publishing)
	var named []configs.Text
	var experiments []*configs.Experiment
	for _, section := range r.Sections {
		if named = append(named, section.Metrics...); section.Experiments != nil {
			experiments = append(experiments, section.Experiments.Ending...)
		}
	}
	if job.Hash = p.project.Hash(&r.Definition, named, experiments...); r.AsOf != "" {
		job.AsOf = func(day calendar.Date) calendar.Date {
			return p.project.Calendar.Range(calendar.Period(r.AsOf), day-1).To
		}
	}
	return job
}

func (p *publisher) experimentJob(e *configs.Experiment) *schedule.Job {
	job := p.job(experimentJob, &e.Definition, e.Publishing)
	job.Hash = p.project.Hash(&e.Definition, nil, e)
	return job
}

// find returns the job of a report or an experiment, with its publishing, or nil.
func (p *publisher) find(name store.Job) (*schedule.Job, configs.Publishing) {
	if r, ok := p.project.Reports.Get(name.Name); ok && name.Kind == reportJob {
		return p.reportJob(r), r.Publishing
	}
	if e, ok := p.project.Experiments.Get(name.Name); ok && name.Kind == experimentJob {
		return p.experimentJob(e), e.Publishing
	}
	return nil, configs.Publishing{}
}

// lacks returns those of a job's sources that hold it back from a day.
func (a *App) lacks(ctx context.Context, job store.Job, asOf calendar.Date) ([]metrics.Lack, error) {
	if job.Kind == experimentJob {
		e, _ := a.Project().Experiments.Get(job.Name)
		if e.Start != nil && asOf < *e.Start {
			return nil, nil
		}
		if e.End != nil {
			asOf = min(asOf, *e.End)
		}
		log, _ := a.Project().Sources.Get(e.Assignments.Value)
		return a.model.Incomplete(ctx, e.MetricNames(), []*configs.Source{log}, asOf)
	}
	r, _ := a.Project().Reports.Get(job.Name)
	var queried []configs.Text
	for _, section := range r.Sections {
		if section.Experiments == nil {
			queried = append(queried, section.Metrics...)
		}
	}
	if lacking, err := a.model.Incomplete(ctx, queried, nil, asOf); lacking != nil || err != nil {
		return lacking, err
	}
	return reports.Awaited(ctx, a.model, r, asOf), ctx.Err()
}

func (p *publisher) lacks(ctx context.Context, job store.Job, asOf calendar.Date) (string, error) {
	a, err := p.data(ctx)
	if err != nil {
		return "", err
	}
	lacking, err := a.lacks(ctx, job, asOf)
	var texts []string
	for _, lack := range lacking {
		texts = grid.AppendNew(texts, lack.Text)
	}
	return strings.Join(texts, "; "), described(err)
}

// described returns an error whose text has each fault once, as a run's record keeps it.
func described(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(Message(err))
}

func (p *publisher) compute(ctx context.Context, jobs []*schedule.Job, asOf calendar.Date) []schedule.Outcome {
	outcomes := make([]schedule.Outcome, len(jobs))
	a, openErr := p.data(ctx)
	var experiments []*configs.Experiment
	var places []int
	for i, job := range jobs {
		noteVisit(ctx, p.project, p.options, p.options.Clock(), "", catalog.NewID(catalog.Kind(job.Kind), job.Name)) // what is delivered is in use
		switch {
		case openErr != nil:
			outcomes[i].Err = openErr
		case job.Kind == experimentJob:
			e, _ := p.project.Experiments.Get(job.Name)
			experiments, places = append(experiments, e), append(places, i)
		default:
			report, err := p.report(ctx, job, &asOf)
			if outcomes[i].Err = described(err); err == nil {
				outcomes[i] = reportOutcome(report)
			}
		}
	}
	if len(experiments) == 0 {
		return outcomes
	}
	for i, outcome := range scorecard.RunEach(ctx, a.model, experiments, scorecard.Options{AsOf: &asOf}) {
		if outcomes[places[i]].Err = described(outcome.Err); outcome.Err == nil {
			outcomes[places[i]] = scorecardOutcome(outcome.Scorecard)
		}
	}
	return outcomes
}

func outcomeOf(result any, document *grid.Document) schedule.Outcome {
	var text bytes.Buffer
	err := render.JSON(&text, result)
	return schedule.Outcome{Result: store.Result{JSON: text.Bytes(), Documents: []*grid.Document{document}}, Err: err}
}

func reportOutcome(report *reports.Report) schedule.Outcome {
	return outcomeOf(report, report.Document())
}

func scorecardOutcome(s *scorecard.Scorecard) schedule.Outcome {
	return outcomeOf(map[string]any{"scorecards": []*scorecard.Scorecard{s}}, s.Document(scorecard.Layout{}))
}

// report builds a whole report or none, with notes on what has changed in the edition that it follows.
func (p *publisher) report(ctx context.Context, job *schedule.Job, asOf *calendar.Date) (*reports.Report, error) {
	definition, _ := p.project.Reports.Get(job.Name)
	report, err := reports.Build(ctx, p.app.model, definition, asOf)
	if err != nil {
		return nil, err
	}
	// The process that delivered the last edition may have had a clock that was ahead of this one.
	last, err := p.store.Shown(ctx, job.Job, p.options.Clock().Add(time.Hour))
	if err != nil || last == nil || last.AsOf > report.AsOf {
		return report, err
	}
	stored, err := p.store.Result(ctx, last.ID)
	var earlier reports.Report
	if err == nil {
		err = json.Unmarshal(stored.JSON, &earlier)
	}
	again := report
	if err == nil && last.AsOf != report.AsOf {
		again, err = reports.Build(ctx, p.app.model, definition, &last.AsOf)
	}
	if err != nil {
		return nil, fmt.Errorf("look for figures restated since run %d: %w", last.ID, err)
	}
	report.NoteRestatements(&earlier, again, last.DefinitionHash != job.Hash)
	return report, nil
}
