// Package demo writes a sample project: a made-up travel marketplace, and definitions over it.
//
// A world is built in steps (its people and places, their visits, then experiments that alter some
// visits), and each table is a view of the finished world.
package demo

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"text/template"

	"golang.org/x/sync/errgroup"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/cache"

	"github.com/noctua-metrics/noctua/internal/demo/tabular"
)

// The definitions that the demo shows.
const (
	Winner = "new_checkout"
	Flat   = "bigger_photos"
	Broken = "map_search"
	Report = "weekly_business"
)

// Summary says what was written.
type Summary struct {
	Days calendar.Range
	Rows map[string]int // by table
}

// Write puts the project in dir, with data through the day before today. The same day gives the
// same files. The folder must be new, empty, or an earlier demo that nobody has changed.
func Write(ctx context.Context, dir string, today calendar.Date, progress engine.Progress) (*Summary, error) {
	if err := checkFolder(dir); err != nil {
		return nil, err
	}
	yaml, err := definitions(today)
	if err != nil {
		return nil, err
	}
	w, err := newWorld(ctx, today, progress)
	if err != nil {
		return nil, err
	}
	imported, err := catalogFiles(today)
	if err != nil {
		return nil, err
	}
	if err := claimFolder(ctx, dir, yaml, imported); err != nil {
		return nil, err
	}
	summary := &Summary{Days: w.days, Rows: map[string]int{}}
	var tables []tabular.Table
	for name, view := range views {
		t := view(w)
		t.Name, summary.Rows[name] = name, t.Rows
		tables = append(tables, t)
	}
	if err := writeTables(ctx, dir, tables, progress); err != nil {
		return nil, err
	}
	return summary, cache.WriteBytes(ctx, filepath.Join(dir, configs.FileName), 0o666, yaml)
}

func writeTables(ctx context.Context, dir string, tables []tabular.Table, progress engine.Progress) error {
	if err := os.MkdirAll(filepath.Join(dir, dataDir), 0o777); err != nil {
		return err
	}
	var total int64
	for _, t := range tables {
		total += int64(t.Rows)
	}
	var done atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for _, t := range tables {
		group.Go(func() error {
			return cache.WriteFile(ctx, filepath.Join(dir, dataDir, t.Name+tableEnding), 0o666, func(w io.Writer) error {
				return t.Write(ctx, w, func(rows int) { progress("Writing Parquet", done.Add(int64(rows)), total) })
			})
		})
	}
	return group.Wait()
}

// definitions returns noctua.yaml, with the days on which the world runs its experiments.
func definitions(today calendar.Date) ([]byte, error) {
	days := func(name string) (calendar.Range, error) {
		i := slices.IndexFunc(experiments, func(e experiment) bool { return e.name == name })
		if i < 0 {
			return calendar.Range{}, fmt.Errorf("the demo has no data for experiment %q", name)
		}
		return experiments[i].days(today), nil
	}
	parsed, err := template.New(configs.FileName).Funcs(template.FuncMap{
		"first": func(name string) (calendar.Date, error) { r, err := days(name); return r.From, err },
		"last":  func(name string) (calendar.Date, error) { r, err := days(name); return r.To, err },
	}).Parse(configs.Demo)
	if err != nil {
		return nil, err
	}
	var yaml bytes.Buffer
	err = parsed.Execute(&yaml, nil)
	return yaml.Bytes(), err
}
