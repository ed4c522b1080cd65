package app

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/store"
	"github.com/noctua-metrics/noctua/metrics"
)

// isWatched reports whether a source's last complete day moves with its loads, and not with the clock.
func isWatched(source *configs.Source) bool {
	byClock := source.Complete.Lag != nil || !source.Time.IsSet() && source.Complete == configs.Completeness{}
	return isDated(source) && source.Grain == "" && !byClock
}

// filesBehind returns a source's files or, for a query, those of every source that it may name.
func filesBehind(project *configs.Project, source *configs.Source) (files []engine.Files) {
	for found, i := []*configs.Source{source}, 0; i < len(found); i++ {
		if found[i].File.IsSet() {
			files = append(files, metrics.Files(found[i]))
		}
		for _, other := range project.Sources.All() {
			if strings.Contains(strings.ToLower(found[i].SQL.Value), strings.ToLower(other.Name)) && !slices.Contains(found, other) {
				found = append(found, other)
			}
		}
	}
	return files
}

// watchTime is how often a service looks at its sources.
const watchTime = time.Minute

// A look at a table is a query, so it is rarer, and more so where no load is likely.
const (
	tableWatchTime   = 15 * time.Minute
	stalledWatchTime = time.Hour
	stalledDays      = 3
)

// tableWaitTime is how often a run that waits for a table looks at it.
const tableWaitTime = 5 * time.Minute

func (s *Service) watchSources(ctx context.Context) {
	for {
		current, err := s.definitions(ctx)
		if err == nil {
			err = lookAtSources(ctx, current.project, s.store, s.options)
		}
		if err != nil && ctx.Err() == nil {
			s.options.Log.Error("the sources' arrivals could not be recorded: " + Message(err))
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchTime):
		}
	}
}

// lookAtSources records which sources have advanced. It reads one only if it can advance, and its files or
// the day have changed or, on a warehouse, some time has passed.
func lookAtSources(ctx context.Context, project *configs.Project, s *store.Store, options Options) error {
	earlier, err := s.Looks(ctx)
	if err != nil {
		return err
	}
	p, now := &publisher{project: project, store: s, options: options}, options.Clock()
	defer p.close()
	today := calendar.DateOf(now, project.Timezone)
	var looks []store.Look
	for _, source := range project.Sources.All() {
		if !isWatched(source) {
			continue
		}
		look := store.Look{Source: source.Name}
		if at := slices.IndexFunc(earlier, func(l *store.Look) bool { return strings.EqualFold(l.Source, source.Name) }); at >= 0 {
			look = *earlier[at]
		}
		if look.Through == nil || *look.Through < today-1 || source.Complete.All {
			if err := p.lookAgain(ctx, source, today, &look); err != nil {
				return err
			}
		}
		look.At.Time = now
		looks = append(looks, look)
	}
	return s.SaveLooks(ctx, looks)
}

func (p *publisher) lookAgain(ctx context.Context, source *configs.Source, today calendar.Date, look *store.Look) error {
	parts := []any{today, p.project.Hash(&source.Definition, nil)}
	if p.project.Engine.IsSet() && !source.File.IsSet() {
		pause := tableWatchTime
		if source.Complete.All || look.Through == nil || *look.Through < today-stalledDays {
			pause = stalledWatchTime
		}
		parts = append(parts, p.options.Clock().Truncate(pause).Unix())
	}
	for _, files := range filesBehind(p.project, source) {
		parts = append(parts, files.Fingerprint())
	}
	if fingerprint := cache.Key(parts...); fingerprint != look.Fingerprint {
		a, err := p.data(ctx)
		if err != nil {
			return err
		}
		// A source that cannot be read may be half written, and keeps its last day. Pages and runs tell of the fault.
		look.Fingerprint, look.Through = fingerprint, cmp.Or(a.sourceStatus(ctx, source).CompleteThrough, look.Through)
	}
	return ctx.Err()
}
