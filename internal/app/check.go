package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/noctua-metrics/noctua/internal/monitor"
	"github.com/noctua-metrics/noctua/internal/rollup"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/reports"
	"github.com/noctua-metrics/noctua/scorecard"
)

// Checkup is what checking a project found, short of errors.
type Checkup struct {
	Sources     []metrics.SourceSummary
	Metrics     int
	Experiments int
	Reports     int
	Warnings    []string
	// Findings are those of the sources' data checks.
	Findings []monitor.Finding
}

// Check validates the definitions, and holds all that are sound against the data. The error has
// every fault that was found.
func Check(ctx context.Context, dir string, options Options) (*Checkup, error) {
	project, loadErr := load(dir)
	if project == nil {
		return nil, loadErr
	}
	a, err := open(ctx, project, options)
	if err != nil {
		return nil, errors.Join(loadErr, err)
	}
	defer a.Close()
	a.model.Heard = nil // nobody asked for its reports

	c := &Checkup{Metrics: len(project.Metrics.All()), Experiments: len(project.Experiments.All()), Reports: len(project.Reports.All())}
	faults := []error{loadErr}
	c.Sources, err = a.model.Check(ctx)
	faults = append(faults, err)
	for _, source := range c.Sources {
		c.warn(source.Notes...)
	}
	faults = append(faults, a.checkData(ctx, c), a.checkWatches(ctx, c), a.checkExperiments(ctx, c))
	for _, report := range project.Reports.All() {
		built, err := reports.Build(ctx, a.model, report, nil)
		if faults = append(faults, err); err == nil && report.Schedule.IsSet() {
			for _, source := range built.QuietSources {
				c.warn(fmt.Sprintf("report %q is scheduled, but a day with no rows in %s cannot be told from one that has not loaded; give that source `complete`.", report.Name, source))
			}
		}
	}
	for _, node := range rollup.NewGraph(ctx, a.model).Built() {
		faults = append(faults, node.Check(ctx, a.model))
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return c, errors.Join(faults...)
}

func (c *Checkup) warn(warnings ...string) {
	for _, warning := range warnings {
		if !slices.Contains(c.Warnings, warning) {
			c.Warnings = append(c.Warnings, warning)
		}
	}
}

// checkExperiments runs the scorecards, since only that shows whether logs and events meet. A failed
// health check is a finding about the experiment, and no fault in the project.
func (a *App) checkExperiments(ctx context.Context, c *Checkup) error {
	experiments := a.model.Project.Experiments.All()
	scorecards, err := scorecard.Run(ctx, a.model, experiments, scorecard.Options{NoHistory: true})
	for _, s := range scorecards {
		for _, check := range s.Checks {
			if check.Status != scorecard.Pass {
				c.warn(fmt.Sprintf("experiment %q: %s: %s", s.Experiment, check.Check, check.Message))
			}
		}
	}
	return err
}
