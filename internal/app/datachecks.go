package app

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/monitor"
	"github.com/noctua-metrics/noctua/internal/store"
)

func hasChecks(project *configs.Project) bool {
	return slices.ContainsFunc(project.Sources.All(), func(s *configs.Source) bool { return s.Checks != nil })
}

// checkData runs the checks of the sources that could be read. Each that fails is a fault.
func (a *App) checkData(ctx context.Context, c *Checkup) (faults error) {
	for _, summary := range c.Sources {
		source, _ := a.Project().Sources.Get(summary.Name)
		findings, err := monitor.Check(ctx, a.model, source, monitor.Scope{})
		c.Findings, faults = append(c.Findings, findings...), errors.Join(faults, err)
		for _, failure := range monitor.Failures(findings) {
			faults = errors.Join(faults, errors.New(failure))
		}
	}
	return faults
}

// failedChecks runs the checks of every source that a job rests on.
func (a *App) failedChecks(ctx context.Context, job store.Job, scope monitor.Scope) (failures []string, faults error) {
	lineage := a.model.Lineage(ctx)
	if e, ok := a.Project().Experiments.Get(job.Name); ok && job.Kind == experimentJob {
		if lineage.AddExperiment(e); e.End != nil && *e.End < *scope.Through {
			scope.Through = e.End
		}
	} else if r, ok := a.Project().Reports.Get(job.Name); ok {
		lineage.AddReport(r)
	}
	for _, source := range lineage.Sources {
		findings, err := monitor.Check(ctx, a.model, source, scope)
		failures, faults = append(failures, monitor.Failures(findings)...), errors.Join(faults, err)
	}
	return failures, faults
}

// checkedScope takes in all the days that no edition has shown yet.
func (p *publisher) checkedScope(ctx context.Context, job store.Job, asOf calendar.Date) (monitor.Scope, error) {
	scope := monitor.Scope{Through: &asOf}
	last, err := p.store.Shown(ctx, job, p.options.Clock().Add(time.Second))
	if last != nil {
		scope.Since = new(last.AsOf + 1)
	} else if r, ok := p.project.Reports.Get(job.Name); ok && job.Kind == reportJob && r.AsOf != "" {
		scope.Since = new(p.project.Calendar.Containing(r.AsOf, asOf).From)
	}
	return scope, err
}

func (p *publisher) failedChecks(ctx context.Context, job store.Job, asOf calendar.Date) ([]string, error) {
	if !hasChecks(p.project) {
		return nil, nil
	}
	scope, err := p.checkedScope(ctx, job, asOf)
	if err != nil {
		return nil, err
	}
	a, err := p.data(ctx)
	if err != nil {
		return nil, err
	}
	failures, err := a.failedChecks(ctx, job, scope)
	return failures, described(err)
}

// checkedAt is what the time of a request adds to the key of checks' results, since freshness passes with it.
func (v *View) checkedAt() int64 {
	if slices.ContainsFunc(v.Project.Whole().Sources.All(), func(s *configs.Source) bool { return s.Checks != nil && s.Checks.Fresh > 0 }) {
		return v.Now.Truncate(5 * time.Minute).Unix()
	}
	return 0
}

// failedChecks is of the whole project, as a delivery is. A check that cannot be run has failed.
func (v *View) failedChecks(ctx context.Context, job store.Job, asOf calendar.Date) ([]string, error) {
	if !hasChecks(v.Project.Whole()) {
		return []string{}, nil
	}
	whole, err := v.service.View(ctx, Visitor{Local: true})
	if err != nil {
		return nil, err
	}
	whole.Asked, whole.Patience = v.Asked, v.Patience
	scope, err := whole.publisher().checkedScope(ctx, job, asOf)
	if err != nil {
		return nil, err
	}
	failures, err := compute(ctx, whole, analysisWork, "failed checks", []any{job, scope, v.checkedAt()}, func(ctx context.Context, a *App) (string, error) {
		failures, err := a.failedChecks(ctx, job, scope)
		return strings.Join(append(failures, Faults(err)...), "\n"), nil
	})
	return v.knowable(failures.Value), err
}

// knowable returns the lines of some failed checks. A check can join a source that the visitor may not see.
func (v *View) knowable(failures string) []string {
	switch {
	case failures == "":
		return []string{}
	case !v.SeesEverything():
		return []string{"A check of its sources fails."}
	}
	return strings.Split(failures, "\n")
}

// HasChecks reports whether any source has data checks.
func (v *View) HasChecks() bool { return hasChecks(v.Project) }

// Checks runs every source's data checks on its latest complete days.
func (v *View) Checks(ctx context.Context) (Computed[[]monitor.Finding], error) {
	seesEverything := v.SeesEverything()
	return compute(ctx, v, analysisWork, "checks", v.checkedAt(), func(ctx context.Context, a *App) ([]monitor.Finding, error) {
		all := []monitor.Finding{}
		for _, source := range a.Project().Sources.All() {
			findings, err := monitor.Check(ctx, a.model, source, monitor.Scope{})
			if all = append(all, findings...); err != nil && seesEverything {
				all = append(all, monitor.Finding{Source: source.Name, Check: "all", Status: monitor.Fail, Message: Message(err)})
			} else if err != nil {
				all = append(all, monitor.Finding{Source: source.Name, Check: "all", Status: monitor.Skipped, Message: withheldText})
			}
		}
		return all, nil
	})
}
