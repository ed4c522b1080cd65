package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/noctua-metrics/noctua/stats"
)

// Stratum is subjects that were randomised together: in one period of a constant split, counted from 0,
// and with one value of the strata's dimension.
type Stratum struct {
	Period int
	Label  string
}

// AllStrata stands for the strata together.
var AllStrata = Stratum{Period: -1}

// Strata returns a map's keys, in order.
func Strata[M ~map[Stratum]T, T any](byStratum M) []Stratum {
	return slices.SortedFunc(maps.Keys(byStratum), func(a, b Stratum) int { return cmp.Or(a.Period-b.Period, cmp.Compare(a.Label, b.Label)) })
}

// Arms holds moments for each variant, in the plan's order.
type Arms []stats.Moments

// Sample is the moments of some subjects, in the strata that have any.
type Sample map[Stratum]Arms

// Pair returns two of the variants in each stratum, in the order of Strata.
func (s Sample) Pair(control, treatment int) []stats.Stratum {
	var pairs []stats.Stratum
	for _, stratum := range Strata(s) {
		pairs = append(pairs, stats.Stratum{Control: s[stratum][control], Treatment: s[stratum][treatment]})
	}
	return pairs
}

// ArmsIn returns a stratum of a sample, adding it if it is new.
func (e *Experiment) ArmsIn(s Sample, stratum Stratum) Arms {
	if s[stratum] == nil {
		s[stratum] = make(Arms, len(e.Variants))
		for i := range e.Variants {
			s[stratum][i] = e.Shape.Zeros(0)
		}
	}
	return s[stratum]
}

// Whole returns a sample's arms with the strata together.
func (e *Experiment) Whole(s Sample) Arms {
	whole := e.ArmsIn(Sample{}, AllStrata)
	for _, stratum := range Strata(s) {
		for i, arm := range s[stratum] {
			whole[i].Merge(arm)
		}
	}
	return whole
}

// Ranking is a percentile of some events, by variant.
type Ranking struct {
	Own []stats.Percentile
	// Pooled holds, for each treatment, its and the control's shares of events at or below their joint percentile.
	Pooled []stats.Stratum
}

// Rankings is a percentile in the strata that have events, and in AllStrata.
type Rankings map[Stratum]Ranking

// RankingIn returns a stratum's ranking, adding it if it is new.
func (e *Experiment) RankingIn(r Rankings, stratum Stratum) Ranking {
	if r[stratum].Own == nil {
		r[stratum] = Ranking{make([]stats.Percentile, len(e.Variants)), make([]stats.Stratum, len(e.Variants))}
	}
	return r[stratum]
}

// IsStratified reports whether subjects can be in more than one stratum.
func (e *Experiment) IsStratified() bool { return e.Strata != nil || len(e.Splits) > 0 }

// Cells is something found overall, by segment and by day.
type Cells[T ~map[Stratum]V, V any] struct {
	Overall T
	// Cuts holds each cut's segments by label. In a cut of events, a segment holds only the subjects
	// with events in it; all the others have zeros.
	Cuts []map[string]T
	// History holds, for each day of the span, what Overall would have been as that day ended.
	History []T
}

func newCells[T ~map[Stratum]V, V any](e *Experiment) Cells[T, V] {
	c := Cells[T, V]{Overall: T{}}
	for range e.Cuts {
		c.Cuts = append(c.Cuts, map[string]T{})
	}
	for day := 0; e.History && day < e.Span().Days(); day++ {
		c.History = append(c.History, T{})
	}
	return c
}

// Segment returns a cut's segment, adding it if it is new.
func (c Cells[T, V]) Segment(cut int, label string) T {
	if c.Cuts[cut][label] == nil {
		c.Cuts[cut][label] = T{}
	}
	return c.Cuts[cut][label]
}

// all returns every cell.
func (c Cells[T, V]) all() []T {
	cells := append([]T{c.Overall}, c.History...)
	for _, segments := range c.Cuts {
		cells = slices.AppendSeq(cells, maps.Values(segments))
	}
	return cells
}

// Limits on a result's size.
const (
	maxStrata = 10_000
	// maxCells bounds the strata times the segments of a cut, or times the days.
	maxCells = 1 << 21
)

// CheckCells refuses a result that would be too large, given how many values the strata's dimension and each cut have.
func (e *Experiment) CheckCells(labels int, segments func(cut int) int) error {
	if labels > maxStrata {
		return fmt.Errorf("experiment %q: %s has more than %d values, too many for strata; name a coarser dimension", e.Name, e.Strata.Name, maxStrata)
	}
	strata := labels * (len(e.Splits) + 1)
	if strata*e.Span().Days() > maxCells {
		return fmt.Errorf("experiment %q: its %d strata on each of its days make more than %d cells; use fewer strata", e.Name, strata, maxCells)
	}
	for i, cut := range e.Cuts {
		if strata*segments(i) > maxCells {
			return fmt.Errorf("experiment %q: the %d values of %s in each of %d strata make more than %d cells; remove that dimension, or use fewer strata",
				e.Name, segments(i), cut.Name, strata, maxCells)
		}
	}
	return nil
}

// Result is what running one experiment's plan gives.
type Result struct {
	Cells[Sample, Arms]
	Percentiles []Cells[Rankings, Ranking]
	// Entered counts the subjects in Overall by their day of entry, from the first, and then by variant.
	Entered map[Stratum]stats.Table
	// Caps holds, by column, the caps that Overall has.
	Caps map[int]AppliedCap
	// Company holds the totals that the experiment asked for, by column.
	Company map[int]float64

	// Conflicts counts the subjects that were left out for being in several variants, by the day on which that was seen.
	Conflicts map[int]int64
	// Unknown counts the subjects of variants that the plan does not list, by folded name.
	Unknown map[string]int64
	// Inactive counts the other subjects that were left out, for want of an activating event.
	Inactive int64
	// Blank counts the log's rows with no id or no variant.
	Blank int64
	// Early counts the subjects in Overall that were also exposed before the first day.
	Early int64
	Joins map[Feed]Join
}

// AppliedCap is a cap's value, and how many subjects' totals were above it.
type AppliedCap struct {
	Value   float64
	Touched int64
}

// Join says how well a feed's rows, on the experiment's days, met the subjects in Overall.
type Join struct {
	// HasRows is whether any row had an id, and Latest is the time of the last of them.
	HasRows bool
	Latest  int64
	// Matched counts the subjects with a row. Alike counts the others that would have one if case
	// and leading zeros were ignored. In a large experiment, the kernel's counts may leave out subjects
	// whose rows all precede their exposure.
	Matched, Alike int64
}

// NewResult returns the result of an experiment with no rows.
func (e *Experiment) NewResult() *Result {
	r := &Result{
		Cells: newCells[Sample](e), Entered: map[Stratum]stats.Table{}, Caps: map[int]AppliedCap{}, Company: map[int]float64{},
		Conflicts: map[int]int64{}, Unknown: map[string]int64{}, Joins: map[Feed]Join{},
	}
	for range e.Percentiles {
		r.Percentiles = append(r.Percentiles, newCells[Rankings](e))
	}
	return r
}

// Enter counts subjects in a result's Entered.
func (e *Experiment) Enter(r *Result, stratum Stratum, day, variant int, subjects float64) {
	for len(r.Entered[stratum]) <= day {
		r.Entered[stratum] = append(r.Entered[stratum], make([]float64, len(e.Variants)))
	}
	r.Entered[stratum][day][variant] += subjects
}

// RepeatedKeyError says that a feed which describes subjects gave one of them two different rows.
type RepeatedKeyError struct {
	Feed    Feed
	Subject string
}

func (e *RepeatedKeyError) Error() string {
	return "source " + e.Feed.Source.Name + " has two different rows for one " + e.Subject
}
