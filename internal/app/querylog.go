package app

import (
	"context"
	"path/filepath"

	"github.com/noctua-metrics/noctua/internal/rollup"
	"github.com/noctua-metrics/noctua/internal/store"
	"github.com/noctua-metrics/noctua/metrics"
)

// logUse adds a read to the query log. No answer is worth failing for that.
func (a *App) logUse(ctx context.Context, use metrics.Use) {
	dir := a.model.Project.Dir
	isDue, _ := store.NewQueries.Add(filepath.Join(dir, StateDir), store.Query{
		At: a.model.Now, Source: use.Source, Metrics: use.Metrics, Dimensions: use.Dimensions, Rollable: use.Rollable, Rollup: use.Rollup, Seconds: use.Seconds,
	})
	if isDue {
		_ = withStore(ctx, dir, func(s *store.Store) error { return s.FileQueries(ctx) })
	}
}

// SuggestRollups proposes rollups for the reports and the logged queries.
func (a *App) SuggestRollups(ctx context.Context) (*rollup.Suggestions, error) {
	var uses []metrics.Use
	err := withStore(ctx, a.model.Project.Dir, func(s *store.Store) error {
		log, err := s.Queries(ctx)
		for _, q := range log {
			uses = append(uses, metrics.Use{Source: q.Source, Metrics: q.Metrics, Dimensions: q.Dimensions, Rollable: q.Rollable, Seconds: q.Seconds})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return rollup.Suggest(ctx, a.model, uses)
}
