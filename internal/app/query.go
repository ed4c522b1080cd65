package app

import (
	"context"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/metrics"
)

// Query answers a query. What a failing source is needed for is left out, and listed in the result's Failures.
func (a *App) Query(ctx context.Context, query metrics.Query) (*metrics.Result, error) {
	result, err := a.model.Sparing().Query(ctx, query)
	a.noteVisit(ctx, err, queried(query.Metrics, query.By)...)
	return result, err
}

// ExplainQuery returns what a query would ask of each source.
func (a *App) ExplainQuery(ctx context.Context, query metrics.Query) ([]metrics.Statement, error) {
	return a.model.ExplainQuery(ctx, query)
}

// ListMetrics describes the named metrics of the project in dir, or all. It reads no data.
func ListMetrics(dir string, names []configs.Text, options Options) (*metrics.Listing, error) {
	project, err := load(dir)
	if err != nil {
		return nil, err
	}
	return metrics.NewModel(project, nil, options.Now).List(names)
}

// QuerySQL returns what a query would ask of each source.
func (v *View) QuerySQL(ctx context.Context, query metrics.Query) (Computed[[]metrics.Statement], error) {
	return compute(ctx, v, queryWork, "query sql", query, func(ctx context.Context, a *App) ([]metrics.Statement, error) { return a.ExplainQuery(ctx, query) })
}
