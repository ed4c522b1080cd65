// Package metrics gives a project's definitions their meaning: it lowers metrics to base
// aggregates, resolves names to columns and joins, and aggregates over ranges of days.
package metrics

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/engine/textfile"
	"github.com/noctua-metrics/noctua/engine/warehouse"
)

// Model is a project's definitions over its data as they are at one moment. It remembers what it
// learns of the data, and is safe for concurrent use.
type Model struct {
	Project *configs.Project
	Engine  *engine.Engine
	Now     time.Time
	// DimensionsOnly keeps a filter that is not from the YAML from naming anything but dimensions.
	DimensionsOnly bool
	// Bounded has a source's days counted only around those that are wanted, unless it proves to have at
	// most SampleRows rows. It is for tables: what files hold is counted once, and cached.
	Bounded    bool
	SampleRows int
	// BatchRows is how many of a source's rows go into a rollup at once, and so the most work that a crash loses.
	BatchRows int64
	// AuditRows is the most input rows with which every build by day holds all of a copy against its SQL.
	AuditRows int64
	// Heard, if set, hears of each read of a source for a query or a report, from any goroutine.
	Heard func(context.Context, Use)

	whole *Model // for names only, where Project is a part of another
	// These are set in the copies that Sparing and Retry make.
	sparing   bool
	failed    []*engine.Fault
	noRollups bool
	noCopies  bool
	*learned
}

// learned is what a model knows of the definitions and the data.
type learned struct {
	reads            memo[*configs.Source, engine.Reads]
	filePaths        memo[*configs.Source, map[string]bool]
	describing       map[string][]*configs.Source // by subject
	targets          map[string]bool              // the metrics that are some metric's target, in lower case
	tables           memo[tableKey, *engine.Table]
	paths            memo[*configs.Source, []Path]
	coverages        memo[coverageKey, *Coverage]
	sharedDimensions memo[string, []string] // by the sources
	censuses         memo[*configs.Source, *census]
	partitions       memo[*configs.Source, *engine.Partition]
	sourceClocks     memo[*configs.Source, engine.Clock]
	clocks           memo[*engine.Column, engine.Clock]
	rollups          memo[rollupKey, *builtRollup]
	prints           memo[*configs.Source, string]
	dayPrints        memo[string, dayPrints]
	facts            memo[string, any] // by the query that found them
	uncopiable       memo[*configs.Source, string]
	copies           sync.Map // a copyUse for each materialised source that has been opened
}

type tableKey struct {
	source   *configs.Source
	noCopies bool
}

// NewModel returns a model that reads through the engine.
func NewModel(project *configs.Project, e *engine.Engine, now time.Time) *Model {
	m := &Model{Project: project, Engine: e, Now: now, learned: &learned{describing: map[string][]*configs.Source{}}}
	m.targets, m.BatchRows, m.AuditRows = map[string]bool{}, 10_000_000, 5_000_000
	m.Bounded, m.SampleRows = e != nil && !e.IsEmbedded(), 5000
	if whole := project.Whole(); whole != project {
		m.whole = NewModel(whole, nil, now)
	}
	for _, metric := range project.Whole().Metrics.All() {
		m.targets[strings.ToLower(metric.Target.Value)] = metric.Target.IsSet()
	}
	for _, source := range project.Sources.All() {
		for _, key := range source.Describes {
			m.describing[key.Subject] = append(m.describing[key.Subject], source)
		}
	}
	return m
}

// IsTarget reports whether the named metric is another's target.
func (m *Model) IsTarget(name string) bool { return m.targets[strings.ToLower(name)] }

// Today returns the current day in the project's zone.
func (m *Model) Today() calendar.Date { return calendar.DateOf(m.Now, m.Project.Timezone) }

// ErrBroken stands for a definition whose own problem was reported when the project was loaded.
var ErrBroken = errors.New("it depends on a definition that has an error")

// Files returns where a source's files are and how to read them.
func Files(source *configs.Source) engine.Files {
	return engine.Files{Dir: source.Dir, Pattern: source.Pattern, Options: textfile.Options{
		Encoding: source.Encoding, DateOrder: source.DateOrder, Decimal: source.Decimal, Sheet: source.Sheet, Zone: source.Timezone,
	}}
}

// Table opens a source's data.
func (m *Model) Table(ctx context.Context, source *configs.Source) (*engine.Table, error) {
	return m.table(ctx, source, nil)
}

// table opens a source for the `sql:` sources that are waiting on it.
func (m *Model) table(ctx context.Context, source *configs.Source, waiting []string) (*engine.Table, error) {
	table, err := m.openSource(ctx, source, waiting)
	if err != nil {
		return nil, err
	}
	return m.withoutFailed(source, table)
}

// opened opens a source's table once. What goes wrong in that, or in reading it later, is the source's fault.
func (m *Model) opened(ctx context.Context, source *configs.Source, open func() (*engine.Table, error)) (*engine.Table, error) {
	return m.tables.get(tableKey{source, m.noCopies && source.SQL.IsSet()}, func() (*engine.Table, error) {
		table, err := open()
		if err == nil {
			table.Name(source.Name)
		} else if SourceFaults(err) == nil && !m.Engine.IsOwn(ctx, err) {
			err = &engine.Fault{Source: source.Name, Err: err}
		}
		return table, err
	})
}

func (m *Model) openSource(ctx context.Context, source *configs.Source, waiting []string) (*engine.Table, error) {
	if err := m.checkOpening(ctx, source); err != nil {
		return nil, err
	}
	switch {
	case source.Broken:
		return nil, ErrBroken
	case source.Table.IsSet() && m.Engine.IsEmbedded():
		return nil, source.Table.Problem(-1, "the embedded engine reads files, not tables", "name the warehouse with `engine`, or export the table and name it with `file`")
	case source.Table.IsSet():
		return m.openStored(ctx, source)
	case source.SQL.IsSet():
		return m.openQuery(ctx, source, waiting)
	}
	return m.opened(ctx, source, func() (*engine.Table, error) {
		table, err := m.Engine.OpenFiles(ctx, Files(source))
		if missing, ok := errors.AsType[*engine.MissingError](err); ok {
			hint := "check the path, which is relative to the file that holds it"
			if len(missing.Nearby) > 0 && m.whole == nil { // a withheld source's file may be among them
				hint = configs.Suggest(missing.Pattern, "files there", missing.Nearby)
			}
			return nil, source.File.Problem(-1, err.Error(), hint)
		}
		return table, err
	})
}

func (m *Model) openStored(ctx context.Context, source *configs.Source) (*engine.Table, error) {
	if _, err := engine.TableSQL(source.Table.Value); err != nil {
		return nil, source.Table.Problem(-1, err.Error(), "write schema.name or catalog.schema.name")
	}
	return m.opened(ctx, source, func() (*engine.Table, error) {
		table, err := m.Engine.OpenTable(ctx, source.Table.Value, source.Timezone)
		if err != nil && !m.Engine.IsOwn(ctx, err) {
			hint := ""
			if name := source.Table.Value; errors.Is(err, warehouse.ErrNotFound) && name != strings.ToLower(name) && !strings.Contains(name, `"`) {
				hint = `a name's capitals count only in double quotes, as in shop."Orders"`
			}
			err = source.Table.Problem(-1, err.Error(), hint)
		} else if err == nil {
			m.watch(ctx, source, table)
		}
		return table, err
	})
}

func (m *Model) openQuery(ctx context.Context, source *configs.Source, waiting []string) (*engine.Table, error) {
	chain := append(slices.Clip(waiting), source.Name)
	if slices.Contains(waiting, source.Name) {
		return nil, source.SQL.Problem(-1, "it reads itself: "+strings.Join(chain, " -> "), "give the source that holds the raw rows another name")
	}
	// The inputs open outside the memo's lock, so that a cycle is an error and never a deadlock.
	reads, err := m.readsOf(ctx, source)
	if m.readsFiles(reads) {
		m.Engine.OpeningAll()
	}
	inputs := map[string]*engine.Table{}
	for _, name := range reads.Tables {
		if input, ok := m.Project.Sources.Get(name); ok {
			if inputs[name], err = m.table(ctx, input, chain); err != nil {
				return nil, err
			}
		}
	}
	located := func(err error) error {
		if err == nil || SourceFaults(err) != nil || m.Engine.IsOwn(ctx, err) {
			return err
		}
		message, _, _ := strings.Cut(err.Error(), "\nDid you mean")
		return source.SQL.Problem(-1, message, "write one SELECT in "+m.Engine.Dialect.Name+"'s dialect, over other sources by name")
	}
	if err != nil {
		return nil, located(err)
	}
	return m.opened(ctx, source, func() (*engine.Table, error) {
		table, err := m.Engine.OpenQuery(ctx, "source "+source.Name, source.SQL.Value, source.Timezone, inputs)
		isRolled := m.Engine.IsEmbedded() && len(m.Project.Rollups.All()) > 0
		if err == nil && !m.readsFiles(reads) && (isRolled || m.isCopied(ctx, source) && m.isSteady(ctx, source)) {
			table.WatchQuery(ctx)
		}
		if err == nil {
			err = m.adoptCopy(ctx, source, table)
		}
		return table, located(err)
	})
}

// memo computes each key's value once.
type memo[K comparable, V any] struct{ entries sync.Map }

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	entry, _ := m.entries.LoadOrStore(key, sync.OnceValues(compute))
	return entry.(func() (V, error))()
}

// fact runs a query that learns something small about the tables, once for as long as they stay the same.
func fact[T any](ctx context.Context, m *Model, sql string, tables []*engine.Table, read func(*T, engine.Row)) (T, error) {
	found, err := m.facts.get(sql, func() (any, error) {
		return engine.Remember(ctx, sql, tables, func() (found T, err error) {
			err = m.Engine.Rows(ctx, sql, func(row engine.Row) error {
				read(&found, row)
				return nil
			})
			return found, err
		})
	})
	return found.(T), err
}
