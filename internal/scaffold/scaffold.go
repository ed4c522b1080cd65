// Package scaffold drafts a project's definitions from its files' or tables' columns and values.
//
// It gathers files into sources, profiles their columns, and then gives each column one role: time,
// assignments, subjects, and last metrics and dimensions. Every guess is written out as YAML for a
// person to read, and those that the data does not settle are also returned as cautions.
package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/engine/textfile"
)

// Request says what to draft a project from.
type Request struct {
	// Dir is the project's absolute folder. Patterns are files, folders or globs, from there unless absolute.
	Dir      string
	Patterns []string
	Reading  textfile.Options
	// Tables are those of the warehouse at the URL.
	Tables    []string
	Warehouse string
	Today     calendar.Date
}

// Draft is a project that has yet to be saved.
type Draft struct {
	YAML []byte
	// Project is what the YAML loads as.
	Project *configs.Project
	Rows    map[string]int64 // by source
	// Cautions are the guesses and omissions that could change a number.
	Cautions []string
}

// drafter holds a project while it is worked out.
type drafter struct {
	Request
	ctx    context.Context
	engine *engine.Engine

	sources     []*source
	metrics     []*metric
	experiments []*experiment
	report      *report
	cautions    []string
	// engineValue is what the YAML says for the warehouse.
	engineValue string
}

// source is a table, and what its columns are taken to mean.
type source struct {
	name     string
	words    words // of the name
	files    engine.Files
	paths    []string
	stored   string // a warehouse's table, in place of files
	table    *engine.Table
	rows     int64
	columns  []*column
	comments []string

	time                *column
	finished            bool
	variant, experiment *column
	keys                []*key
	dimensions          []dimension
	metrics             []*metric
}

// alias is what every query calls its table.
const alias = "t"

// New drafts a project. The engine must be able to read the request's patterns.
func New(ctx context.Context, e *engine.Engine, request Request) (*Draft, error) {
	d := &drafter{Request: request, ctx: ctx, engine: e}
	if err := errors.Join(d.gather(), d.openTables()); err != nil {
		return nil, err
	}
	d.nameSources()
	for _, step := range []func(*source) error{d.profile, d.findTime, d.findKeys, d.findLog} {
		var faults []error
		for _, s := range d.sources {
			faults = append(faults, step(s))
		}
		if err := errors.Join(faults...); err != nil {
			return nil, err
		}
	}
	if err := d.linkSubjects(); err != nil {
		return nil, err
	}
	for _, s := range d.sources {
		d.addMetrics(s)
		s.addDimensions()
		d.explainUnused(s)
	}
	d.nameMetrics()
	if err := d.addExperiments(); err != nil {
		return nil, err
	}
	d.addReport()
	d.nameWarehouse()

	draft := &Draft{YAML: d.yaml(), Rows: map[string]int64{}, Cautions: d.cautions}
	for _, s := range d.sources {
		draft.Rows[s.name] = s.rows
	}
	var err error
	// The warehouse's variable may be yet to be set.
	if draft.Project, err = configs.Parse(d.Dir, bytes.Replace(draft.YAML, []byte("\nengine: "), []byte("\n# "), 1)); err != nil {
		return nil, errors.Join(err, errors.New("the definitions drafted from these files do not load, so nothing was written"))
	}
	return draft, nil
}

// caution says something both in a definition's comments and on the terminal.
func (d *drafter) caution(owner string, comments *[]string, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	*comments, d.cautions = append(*comments, text), append(d.cautions, owner+": "+text)
}

// free returns the columns of the given kinds that are sound, hold values and have no role yet.
func (s *source) free(kinds ...kind) []*column {
	return filter(s.columns, func(c *column) bool {
		return !c.used && c.fault == nil && c.filled > 0 && slices.Contains(kinds, c.kind)
	})
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// ranked returns the items from the highest score down, and otherwise in their order.
func ranked[T any](items []T, score func(T) float64) []T {
	return slices.SortedStableFunc(slices.Values(items), func(a, b T) int { return cmp.Compare(score(b), score(a)) })
}

func points(holds bool, worth float64) float64 {
	if holds {
		return worth
	}
	return 0
}
