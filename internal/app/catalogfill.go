package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/catalog/ingest"
	"github.com/noctua-metrics/noctua/internal/catalog/survey"
	"github.com/noctua-metrics/noctua/internal/store"
	"github.com/noctua-metrics/noctua/metrics"
)

// filler keeps a project's catalog current, with no command needed.
type filler struct {
	publisher
	catalog *catalog.Catalog
	// isQuick is for somebody who is waiting: it reads no source's rows, and lists a warehouse only for the first time.
	isQuick bool
	// isEager does all that it can, due or not. isForced also accepts mass removals.
	isEager, isForced bool
	results           []*ingest.Result
	recent            recentVisits
}

func newFiller(project *configs.Project, s *store.Store, c *catalog.Catalog, options Options) *filler {
	return &filler{publisher: publisher{project: project, store: s, options: options}, catalog: c}
}

// withFiller opens a project's catalog for one piece of work.
func withFiller(ctx context.Context, project *configs.Project, options Options, work func(*filler) error) error {
	return withStore(ctx, project.Dir, func(s *store.Store) error {
		c, err := catalog.Open(s, options.Clock)
		if err != nil {
			return err
		}
		f := newFiller(project, s, c, options)
		defer f.close()
		return errors.Join(work(f), c.Close())
	})
}

// fill is the last attempt at one part of the catalog.
type fill struct {
	// Basis is a hash of what it was made from.
	Basis string
	At    time.Time
	Fault string
	// IsWhole is not set for a source whose columns are known, but not their values.
	IsWhole bool
}

// retryTime is how long a part that failed is left, if nothing that it is made from changes.
const retryTime = 15 * time.Minute

func (last fill) isDue(basis string, now time.Time) bool {
	return last.Basis != basis || last.Fault != "" && now.Sub(last.At) >= retryTime
}

// The prefixes of what the store keeps. Under keptPrefix are the origins that go when the project no longer has them.
const (
	keptPrefix   = "origin "
	pushedPrefix = "pushed "
)

// once does a part if it is due, and if no other process is doing it. With waits, it waits for that one.
func (f *filler) once(ctx context.Context, name string, waits bool, isDue func(last fill) bool, work func(last fill) (fill, error)) error {
	var last fill
	if err := f.store.RecallFill(ctx, name, &last); err != nil || !isDue(last) && !f.isEager {
		return err
	}
	release, err := f.store.TryLease("fill " + name)
	if release == nil && err == nil && (waits || f.isEager) {
		release, err = f.store.WaitForLease(ctx, "fill "+name)
	}
	if release == nil || err != nil {
		return err
	}
	defer release()
	if err := f.store.RecallFill(ctx, name, &last); err != nil || !isDue(last) && !f.isEager {
		return err
	}
	done, err := work(last)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if done.At = f.options.Clock(); err != nil {
		done.Fault = Message(err)
	}
	return errors.Join(err, f.store.KeepFills(ctx, map[string]any{name: done}, done.At))
}

// fillAll does all that is due. A part that fails stops no other.
func (f *filler) fillAll(ctx context.Context) error {
	err := errors.Join(f.fillDefinitions(ctx), f.fillWarehouse(ctx), f.fillSources(ctx, false))
	// A post's ID has its import's name in it. The old must have gone for a renamed import to take over its edits.
	err = errors.Join(err, f.dropOthers(ctx, func(origin string) bool { return !strings.HasPrefix(origin, "posts:") || f.imports(origin) }))
	for _, i := range f.project.Imports.All() {
		err = errors.Join(err, f.fillImport(ctx, i))
	}
	if err = errors.Join(err, f.dropStale(ctx), f.fileVisits(ctx)); !f.isQuick {
		err = errors.Join(err, f.fillSources(ctx, true))
	}
	return err
}

func (f *filler) fillDefinitions(ctx context.Context) error {
	yaml, _ := json.Marshal(f.project.Snapshot) // the store keeps it so
	parts := []any{string(yaml), f.project.Dir, survey.Home(f.project)}
	for _, source := range f.project.Sources.All() {
		parts = append(parts, source.File.Value, source.Table.Value, source.SQL.Value) // which the environment can change
	}
	basis := cache.Key(parts...)
	return f.once(ctx, catalog.ProjectOrigin, true, func(last fill) bool { return last.Basis != basis || last.Fault != "" }, func(fill) (fill, error) {
		a, err := f.data(ctx)
		if err != nil {
			return fill{}, err
		}
		snapshot, err := survey.Definitions(ctx, a.model)
		if err == nil {
			err = f.replace(ctx, snapshot, true)
		}
		if err == nil {
			_, err = f.catalog.Replace(ctx, survey.Owners(f.project), true)
		}
		return fill{Basis: basis}, err
	})
}

func (f *filler) replace(ctx context.Context, snapshot catalog.Snapshot, force bool) error {
	outcome, err := f.catalog.Replace(ctx, snapshot, force)
	if err == nil && !strings.HasPrefix(snapshot.Origin, sourceKind+":") {
		f.results = append(f.results, &ingest.Result{Outcome: outcome, Found: map[string]int{}, Notes: []string{}})
	}
	return err
}

// sourceKind starts the origin of what a source's data show.
const sourceKind = "source"

// A file that keeps changing is profiled at most once in profilePause, and a warehouse's table once in tableProfileTime.
const (
	profilePause     = 15 * time.Minute
	tableProfileTime = 24 * time.Hour
)

func (f *filler) fillSources(ctx context.Context, profiled bool) error {
	for _, source := range f.project.Sources.All() {
		origin, now := ingest.Origin(sourceKind, source.Name), f.options.Clock()
		meaning := cache.Key(f.project.Hash(&source.Definition, nil), source.Description, source.Owner, source.File.Value, source.Table.Value)
		parts := []any{}
		for _, files := range filesBehind(f.project, source) {
			parts = append(parts, files.Fingerprint())
		}
		if f.project.Engine.IsSet() && !source.File.IsSet() {
			parts = append(parts, now.Truncate(max(tableProfileTime, f.project.Catalog.Refresh)).Unix())
		}
		basis := meaning + cache.Key(parts...)
		isDue := func(last fill) bool {
			switch {
			case !last.IsWhole:
				return last.isDue(basis, now) || profiled && last.Fault == ""
			case strings.HasPrefix(last.Basis, meaning): // its profiles stay until there are new ones
				return profiled && last.isDue(basis, now) && now.Sub(last.At) >= profilePause
			}
			return true
		}
		// Pages, checks and runs tell of a source that cannot be read. The catalog keeps what it knew.
		_ = f.once(ctx, keptPrefix+origin, false, isDue, func(fill) (fill, error) {
			a, err := f.data(ctx)
			if err != nil {
				return fill{}, err
			}
			snapshot, err := survey.Source(ctx, a.model, source, profiled)
			if snapshot.Origin = origin; err == nil {
				err = f.replace(ctx, snapshot, true)
			}
			return fill{Basis: basis, IsWhole: profiled}, err
		})
	}
	return ctx.Err()
}

func (f *filler) fillWarehouse(ctx context.Context) error {
	settings, now := f.project.Catalog, f.options.Clock()
	if !f.project.Engine.IsSet() {
		return nil
	}
	basis := cache.Key(survey.Home(f.project), settings.Schemas, settings.Profile, f.project.Scratch.Value)
	isDue := func(last fill) bool {
		return last.isDue(basis, now) || !f.isQuick && now.Sub(last.At) >= settings.Refresh
	}
	return f.apart(ctx, survey.WarehouseKind, basis, isDue, func(fill) (fill, error) {
		a, err := f.data(ctx)
		if err == nil {
			err = f.listWarehouse(ctx, a.model, basis)
		}
		if err != nil {
			err = fmt.Errorf("list the warehouse's tables for the catalog: %s", Message(err))
		}
		return fill{Basis: basis}, err
	})
}

func (f *filler) listWarehouse(ctx context.Context, model *metrics.Model, basis string) error {
	databases, err := survey.Databases(ctx, model)
	if err != nil {
		return err
	}
	var origins []string
	for _, database := range databases {
		origin := ingest.Origin(survey.WarehouseKind, database)
		origins = append(origins, origin)
		err = errors.Join(err, f.once(ctx, keptPrefix+origin, true, func(fill) bool { return true }, func(last fill) (fill, error) {
			snapshot, err := survey.Database(ctx, model, database)
			if err == nil { // other schemas than before were asked for, so it is no surprise if much goes
				err = f.replace(ctx, snapshot, f.isForced || last.Basis != basis)
			}
			if err != nil {
				return last, fmt.Errorf("%s: %w", database, withCommand(err))
			}
			return fill{Basis: basis}, nil
		}))
	}
	return errors.Join(err, f.dropOthers(ctx, func(origin string) bool {
		return !strings.HasPrefix(origin, survey.WarehouseKind+":") || slices.Contains(origins, origin)
	}))
}

// withCommand says where --force goes, to somebody who typed no command.
func withCommand(err error) error {
	if _, ok := errors.AsType[*catalog.MassRemoval](err); ok {
		return fmt.Errorf("%w with `noctua import`", err)
	}
	return err
}

func (f *filler) fillImport(ctx context.Context, i *configs.Import) error {
	request := ingest.Request{Kind: i.Kind, Name: i.Name, Path: i.Path, URL: i.URL, Home: ingest.Home{Platform: i.Platform, Database: i.Database, Schema: i.Schema}}
	basis, now := cache.Key(request), f.options.Clock()
	if i.Slots == nil {
		basis += ingest.Fingerprint(request)
	}
	isDue := func(last fill) bool {
		return last.isDue(basis, now) || i.Slots != nil && !i.Slots.Next(last.At).At.After(now)
	}
	return f.apart(ctx, keptPrefix+ingest.Origin(i.Kind, i.Name), basis, isDue, func(fill) (fill, error) {
		request.Force = f.isForced
		result, err := f.importer().Import(ctx, request)
		if err != nil {
			return fill{Basis: basis}, fmt.Errorf("import %q: %w", i.Name, withCommand(err))
		}
		f.results = append(f.results, result)
		return fill{Basis: basis}, nil
	})
}

func (f *filler) importer() *ingest.Importer {
	return &ingest.Importer{Catalog: f.catalog, Engine: survey.Home(f.project), Dir: f.project.Dir, Zone: f.project.Timezone, Now: f.options.Clock(), Progress: f.options.Progress}
}

// dropOthers empties the origins that were kept current, and are no longer wanted.
func (f *filler) dropOthers(ctx context.Context, isWanted func(origin string) bool) error {
	names, err := f.store.FillNames(ctx, keptPrefix)
	for _, name := range names {
		if origin := strings.TrimPrefix(*name, keptPrefix); err == nil && !isWanted(origin) {
			if _, err = f.catalog.Replace(ctx, catalog.Snapshot{Origin: origin}, true); err == nil {
				err = f.store.ForgetFill(ctx, *name)
			}
		}
	}
	return err
}

// staleTime is how long an entry lasts that comes only from pushes or a query log. A quarterly job outlasts it.
const staleTime = 120 * 24 * time.Hour

// dropStale removes what the project no longer asks for and, once a day, what nobody has told of for long.
func (f *filler) dropStale(ctx context.Context) error {
	wanted, now := map[string]bool{}, f.options.Clock()
	for _, source := range f.project.Sources.All() {
		wanted[ingest.Origin(sourceKind, source.Name)] = true
	}
	for _, i := range f.project.Imports.All() {
		wanted[ingest.Origin(i.Kind, i.Name)] = true
	}
	err := f.dropOthers(ctx, func(origin string) bool {
		return wanted[origin] || f.project.Engine.IsSet() && strings.HasPrefix(origin, survey.WarehouseKind+":")
	})
	if err == nil && !f.project.Engine.IsSet() {
		var last fill
		if err = f.store.RecallFill(ctx, survey.WarehouseKind, &last); last.Basis != "" {
			err = f.store.ForgetFill(ctx, survey.WarehouseKind)
		}
	}
	today := now.UTC().Format(time.DateOnly)
	return errors.Join(err, f.once(ctx, "expiry", false, func(last fill) bool { return last.isDue(today, now) }, func(fill) (fill, error) {
		origins, err := f.catalog.Origins(ctx)
		for _, origin := range origins {
			if err == nil && ingest.Expires(origin.Name) {
				_, err = f.catalog.Expire(ctx, origin.Name, now.Add(-staleTime))
			}
		}
		return fill{Basis: today}, errors.Join(err, f.store.ForgetOldFills(ctx, pushedPrefix, now.Add(-staleTime)))
	}))
}
