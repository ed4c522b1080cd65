package app

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/rollup"
	"github.com/noctua-metrics/noctua/internal/schedule"
	"github.com/noctua-metrics/noctua/internal/store"
	"github.com/noctua-metrics/noctua/metrics"
)

// buildPatience is how long jobs that are due wait for their builds. They then read the sources themselves.
const buildPatience = 2 * time.Minute

// recheckTime is how often a service looks at a node whose definitions and files seem the same. Only that
// finds a change on a warehouse, or a cache that has been deleted.
const recheckTime = tableWatchTime

// basisOf returns a hash that changes when a build may have something new to do.
func basisOf(project *configs.Project, files []engine.Files, now time.Time) string {
	definitions, _ := json.Marshal(project.Snapshot) // the store keeps it so
	parts := []any{string(definitions), now.Truncate(recheckTime).Unix()}
	for _, f := range files {
		parts = append(parts, f.Fingerprint())
	}
	return cache.Key(parts...)
}

// keeper makes the builds that nobody asks for.
type keeper struct {
	store    *store.Store
	options  Options
	patience time.Duration
	// running has the builds that jobs have stopped waiting for.
	running sync.WaitGroup
	// failed hears of each build's faults, from any goroutine.
	failed func(error)
}

type restRule func(last store.Build, basis string) bool

// build brings the wanted nodes up to date, or with none all, and then clears out what is no longer built.
func (k *keeper) build(ctx context.Context, project *configs.Project, rests restRule, jobs []*schedule.Job) {
	if builds, _ := k.store.Builds(ctx); !rollup.HasWork(project) && (jobs != nil || len(builds) == 0) { // the scheduler tells of the store's faults
		return
	}
	options := k.options
	options.Now = options.Clock()
	a, err := open(ctx, project, options)
	if err != nil {
		k.failed(err)
		return
	}
	defer a.Close()
	graph, wanted := rollup.NewGraph(ctx, a.model), a.neededBy(ctx, jobs)
	if jobs == nil {
		wanted, err = func(*rollup.Node) bool { return true }, a.sweep(ctx, k.store, graph)
	}
	p := a.pipeline(k.store, func(*rollup.Node) bool { return false })
	p.Rests, p.Patience = rests, k.patience
	tables, buildErr := p.Run(ctx, graph.Only(wanted))
	for _, t := range tables {
		if t.Status == rollup.Made {
			options.Log.Info("built", t.Kind, t.Name, "days", t.Built, "rows", t.Rows)
		}
	}
	if err = errors.Join(err, buildErr); err != nil && ctx.Err() == nil {
		k.failed(err)
	}
}

// neededBy tells the nodes that jobs can read. Scorecards read no rollups.
func (a *App) neededBy(ctx context.Context, jobs []*schedule.Job) func(*rollup.Node) bool {
	reported, scored := a.model.Lineage(ctx), a.model.Lineage(ctx)
	for _, job := range jobs {
		if report, ok := a.Project().Reports.Get(job.Name); ok && job.Kind == reportJob {
			reported.AddReport(report)
		} else if experiment, ok := a.Project().Experiments.Get(job.Name); ok {
			scored.AddExperiment(experiment)
		}
	}
	return func(n *rollup.Node) bool {
		return slices.Contains(reported.Sources, n.Source) || n.Rollup == nil && slices.Contains(scored.Sources, n.Source)
	}
}

// preparer returns what builds for jobs that are about to run. It waits only so long, and a failure stops no job.
func (k *keeper) preparer(project *configs.Project, eager bool) func(context.Context, []*schedule.Job) {
	rests := k.isPausing
	if eager {
		rests = nil
	}
	return func(ctx context.Context, jobs []*schedule.Job) {
		done := make(chan struct{})
		k.running.Go(func() {
			defer close(done)
			k.build(ctx, project, rests, jobs)
		})
		select {
		case <-done:
		case <-time.After(k.patience):
			k.options.Log.Warn("a build is taking long, so what is due reads the sources themselves")
		}
	}
}

// isPausing reports whether a build has failed too lately to be tried on the same data.
func (k *keeper) isPausing(last store.Build, basis string) bool {
	return last.Failures > 0 && last.Basis == basis && k.options.Clock().Sub(last.Finished.Time) < time.Minute<<min(last.Failures-1, 4)
}

// runThenBuild runs what is due, and then builds all that those jobs did not need. It returns the faults of both.
func runThenBuild(ctx context.Context, dir string, s *store.Store, options Options) error {
	var mutex sync.Mutex
	var faults []error
	k := &keeper{store: s, options: options, patience: buildPatience, failed: func(err error) {
		mutex.Lock()
		defer mutex.Unlock()
		faults = append(faults, err)
	}}
	before, _ := s.Builds(ctx) // tick tells of the store's faults, and of the definitions'
	_, err := tick(ctx, dir, s, options, k, true)
	k.running.Wait()
	if project, _ := definitions(ctx, dir, s); project != nil && ctx.Err() == nil {
		k.build(ctx, project, func(last store.Build, _ string) bool { // it has just failed
			return last.Failures > 0 && !slices.ContainsFunc(before, func(b *store.Build) bool { return *b == last })
		}, nil)
	}
	return errors.Join(append(faults, err)...)
}

func (s *Service) newKeeper() *keeper {
	return &keeper{store: s.store, options: s.options, patience: buildPatience, failed: func(err error) {
		s.options.Log.Error("a build failed, so its source is read instead: " + Message(err))
	}}
}

// keepBuilding keeps all nodes up to date: soon after an edit, and otherwise when it next looks at the files.
func (s *Service) keepBuilding(ctx context.Context, k *keeper) {
	var next time.Time
	for version, seen := -1, ""; ; {
		if current, err := s.definitions(ctx); err == nil && (current.version != version || time.Now().After(next)) {
			began := time.Now()
			if basis := k.wholeBasis(ctx, current.project); basis != seen {
				seen = basis
				k.build(ctx, current.project, func(last store.Build, basis string) bool {
					return last.Failures == 0 && last.Basis == basis || k.isPausing(last, basis)
				}, nil)
			}
			// Files that never stop changing must not keep the machine building.
			version, next = current.version, time.Now().Add(max(watchTime, 3*time.Since(began)))
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollTime):
		}
	}
}

// wholeBasis changes when any node's may have, and when a failed one's pause ends.
func (k *keeper) wholeBasis(ctx context.Context, project *configs.Project) string {
	var files []engine.Files
	for _, source := range project.Sources.All() {
		if source.File.IsSet() && rollup.HasWork(project) {
			files = append(files, metrics.Files(source))
		}
	}
	parts := []any{basisOf(project, files, k.options.Clock())}
	builds, _ := k.store.Builds(ctx) // the scheduler tells of the store's faults
	for _, b := range builds {
		parts = append(parts, b.Failures, k.isPausing(*b, b.Basis), b.Begun.IsZero())
	}
	return cache.Key(parts...)
}
