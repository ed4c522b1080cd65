package app

import (
	"context"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/reports"
	"github.com/noctua-metrics/noctua/scorecard"
)

// Scorecard returns an experiment's results.
func (v *View) Scorecard(ctx context.Context, name string, options scorecard.Options) (Computed[*scorecard.Scorecard], error) {
	experiment, err := v.Experiment(name)
	if err != nil {
		return Computed[*scorecard.Scorecard]{}, err
	}
	return visited[*scorecard.Scorecard](ctx, v, catalog.NewID(catalog.Experiment, experiment.Name))(compute(ctx, v, analysisWork, "scorecard", []any{experiment.Name, options}, func(ctx context.Context, a *App) (*scorecard.Scorecard, error) {
		scorecards, err := a.Scorecards(ctx, []string{experiment.Name}, options)
		if err != nil {
			return nil, err
		}
		return scorecards[0], nil
	}))
}

// Report returns a report. A nil asOf means the last day for which its sources are complete.
func (v *View) Report(ctx context.Context, name string, asOf *calendar.Date) (Computed[*reports.Report], error) {
	report, ok := v.Project.Reports.Get(name)
	if !ok {
		return Computed[*reports.Report]{}, unknown("report", name, v.Project.Reports.Names())
	}
	return visited[*reports.Report](ctx, v, catalog.NewID(catalog.Report, report.Name))(compute(ctx, v, analysisWork, "report", []any{report.Name, asOf}, func(ctx context.Context, a *App) (*reports.Report, error) {
		return a.Report(ctx, report.Name, asOf)
	}))
}

// Query answers a query.
func (v *View) Query(ctx context.Context, query metrics.Query) (Computed[*metrics.Result], error) {
	return visited[*metrics.Result](ctx, v, queried(query.Metrics, query.By)...)(compute(ctx, v, queryWork, "query", query, func(ctx context.Context, a *App) (*metrics.Result, error) {
		return a.Query(ctx, query)
	}))
}

// Metrics describes the named metrics, or all. It reads no data.
func (v *View) Metrics(names ...configs.Text) (*metrics.Listing, error) {
	return metrics.NewModel(v.Project, nil, v.Now).List(names)
}
