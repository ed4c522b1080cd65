// Package tally aggregates a source's rows in Go, for several cuts and overlapping ranges at once.
//
// SQL can do that for sums, by adding up slices of time. For a distinct count or a percentile it has to
// repeat each row for every range and cut that holds it. Here a row is read once, into a cell of one
// slice and one value of each dimension, and each cell knows the groups that it belongs to.
package tally

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/packed"
)

// Plan is what to aggregate. Its SQL is over From, which is all that follows FROM.
type Plan struct {
	From       string
	Slice      string   // an INTEGER
	Dimensions []string // VARCHARs
	Lookups    []Lookup
	Totals     []Total
	Cuts       [][]int // each one's dimensions
	Ranges     []Range
	// MaxGroups bounds the cells, and the groups.
	MaxGroups int
}

// Range is the slices from First up to End.
type Range struct{ First, End int }

// Total is an aggregate of the rows that pass Filter and have a Value. A count needs no Value.
type Total struct {
	Agg           configs.Agg
	Filter, Value string
	Percentile    float64 // from 0 to 100
}

// Group is one segment of a cut in one range, with its totals. One with no rows is NaN.
type Group struct {
	Cut, Range int
	Labels     []string
	Values     []float64
}

// ErrTooManyGroups says that a plan passed its MaxGroups.
var ErrTooManyGroups = errors.New("too many groups")

type run struct {
	Plan
	space        *packed.Space
	dictionaries []*packed.Dictionary
	// A cell is numbered in steps: the pairs of a slice and the first dimension, then of those and the second.
	steps   []*pairs
	order   []int    // of the dimensions in those steps: the lookups' first
	tables  []*table // by lookup
	threads []*thread

	groups  []Group
	targets [][]int32 // each cell's groups
}

// Run returns the groups that have rows.
func Run(ctx context.Context, e *engine.Engine, plan Plan) ([]Group, error) {
	return engine.InSpace(ctx, e, func(ctx context.Context, space *packed.Space) ([]Group, error) {
		return runIn(ctx, e, plan, space)
	})
}

func runIn(ctx context.Context, e *engine.Engine, plan Plan, space *packed.Space) ([]Group, error) {
	r := &run{Plan: plan, space: space}
	for range plan.Dimensions {
		r.dictionaries, r.steps = append(r.dictionaries, packed.NewDictionary()), append(r.steps, newPairs())
	}
	for _, lookup := range plan.Lookups {
		table, err := r.load(ctx, e, lookup)
		if err != nil {
			return nil, err
		}
		r.tables = append(r.tables, table)
	}
	if err := r.scan(ctx, e); err != nil {
		return nil, err
	}
	if err := r.findGroups(); err != nil {
		return nil, err
	}
	for i, total := range plan.Totals {
		var err error
		switch total.Agg {
		case configs.Distinct:
			err = r.countDistinct(ctx, i)
		case configs.Percentile:
			err = r.findPercentiles(ctx, i)
		default:
			r.merge(i)
		}
		if err != nil {
			return nil, err
		}
	}
	return r.groups, nil
}

func (r *run) findGroups() error {
	var rangesOf [][]int // by slice
	for i, within := range r.Ranges {
		rangesOf = append(rangesOf, make([][]int, max(within.End-len(rangesOf), 0))...)
		for slice := within.First; slice < within.End; slice++ {
			rangesOf[slice] = append(rangesOf[slice], i)
		}
	}
	cells := 0
	for _, t := range r.threads {
		cells = max(cells, t.cells)
	}
	r.targets = make([][]int32, cells)
	segments, groups, codes := newPairs(), newPairs(), make([]uint32, len(r.steps))
	for cell := range r.targets {
		slice := uint32(cell)
		for _, d := range slices.Backward(r.order) {
			slice, codes[d] = r.steps[d].parts(slice)
		}
		if int(slice) >= len(rangesOf) {
			continue
		}
		for cut, dimensions := range r.Cuts {
			segment := segments.number(math.MaxUint32, uint32(cut))
			labels := make([]string, len(dimensions))
			for i, d := range dimensions {
				segment, labels[i] = segments.number(segment, codes[d]), r.dictionaries[d].Texts[codes[d]]
			}
			for _, within := range rangesOf[slice] {
				group := groups.number(segment, uint32(within))
				if int(group) == len(r.groups) {
					r.groups = append(r.groups, Group{cut, within, labels, slices.Repeat([]float64{math.NaN()}, len(r.Totals))})
				}
				r.targets[cell] = append(r.targets[cell], int32(group))
			}
		}
		if len(r.groups) > r.MaxGroups {
			return ErrTooManyGroups
		}
	}
	return nil
}

// Merge returns a count, sum, minimum or maximum over two sets of rows. NaN stands for a set with no values.
func Merge(agg configs.Agg, a, b float64) float64 {
	switch {
	case math.IsNaN(a):
		return b
	case math.IsNaN(b):
		return a
	case agg == configs.Min:
		return min(a, b)
	case agg == configs.Max:
		return max(a, b)
	}
	return a + b
}

func (r *run) merge(total int) {
	for _, t := range r.threads {
		for cell, partial := range t.totals[total].partials {
			if partial.rows == 0 {
				continue
			}
			value := partial.value
			switch {
			case r.Totals[total].Agg == configs.Count:
				value = float64(partial.rows)
			case math.IsNaN(value): // the rows had values, so this must not pass for having none
				value = math.Inf(1)
			}
			for _, group := range r.targets[cell] {
				values := r.groups[group].Values
				values[total] = Merge(r.Totals[total].Agg, values[total], value)
			}
		}
	}
}
