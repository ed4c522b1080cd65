package metrics

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Series is a metric's values for each segment of a cut, in each of some periods.
type Series struct {
	Ask
	// Faults are those of the sources that it needs. With any, it has no segments and no values.
	Faults []*engine.Fault
	inputs []input
}

// input is where one of the metric's aggregates comes from.
type input struct {
	Aggregate
	query    *sourceQuery
	cut      *cut
	total    int
	readings []reading // by period
}

func (in *input) value(g *groups, period int) float64 {
	r := &in.readings[period]
	var sum, weights float64
	for _, t := range r.terms {
		first, end := in.query.buckets(t.days)
		switch value := g.over(in.query.totals, in.total, first, end); {
		case !math.IsNaN(value):
			sum, weights = sum+t.weight*value, weights+t.weight
		case in.IsTarget:
			return value
		case isAdditive(in.Agg) || in.Agg == configs.Distinct:
			weights += t.weight
		}
	}
	if weights == 0 {
		return math.NaN()
	}
	if r.isMean {
		return sum / weights
	}
	return sum
}

// Inputs returns the metric's aggregates for a segment and period, with NaN for one that is undefined.
func (s *Series) Inputs(segment Segment, period int) []float64 {
	key, values := segment.key(), make([]float64, len(s.inputs))
	for i := range s.inputs {
		values[i] = s.inputs[i].value(s.inputs[i].cut.segments[key], period)
	}
	return values
}

// EachInputs yields Inputs for every period in turn, in one slice that is reused.
func (s *Series) EachInputs(segment Segment) iter.Seq2[int, []float64] {
	return func(yield func(int, []float64) bool) {
		found, values := make([]*groups, len(s.inputs)), make([]float64, len(s.inputs))
		for i := range s.inputs {
			found[i] = s.inputs[i].cut.segments[segment.key()]
		}
		for period := range s.Periods {
			for i := range s.inputs {
				values[i] = s.inputs[i].value(found[i], period)
			}
			if !yield(period, values) {
				return
			}
		}
	}
}

// Value returns the metric for a segment and period, or NaN where it is undefined.
func (s *Series) Value(segment Segment, period int) float64 {
	if s.Faults != nil { // a formula could make a number of nothing
		return math.NaN()
	}
	return s.Metric.Formula.Value(s.Inputs(segment, period))
}

// HasRows reports whether any row went into a segment's value for a period.
func (s *Series) HasRows(segment Segment, period int) bool {
	return slices.ContainsFunc(s.inputs, func(in input) bool { return in.hasRows(in.cut.segments[segment.key()], period) })
}

func (in *input) hasRows(g *groups, period int) bool {
	return slices.ContainsFunc(in.readings[period].terms, func(t term) bool {
		first, end := in.query.buckets(t.days)
		return !math.IsNaN(g.over(in.query.totals, in.total, first, end))
	})
}

// Segments returns, in order of their labels, the segments that have rows for any of the series in
// any of its periods. A total always has its one.
func Segments(series ...*Series) []Segment {
	if len(series[0].Cut) == 0 {
		return []Segment{{}}
	}
	listed := map[string]bool{}
	var segments []Segment
	for _, s := range series {
		for _, in := range s.inputs {
			for key, g := range in.cut.segments {
				for period, done := 0, listed[key]; period < len(s.Periods) && !done; period++ {
					if done = in.hasRows(g, period); done {
						listed[key], segments = true, append(segments, strings.Split(key, labelSeparator))
					}
				}
			}
		}
	}
	slices.SortFunc(segments, func(a, b Segment) int { return slices.CompareFunc(a, b, compareLabels) })
	return segments
}

// Notes says where a period lacks data, or is read in a way worth knowing.
func (s *Series) Notes(period int) []string {
	var notes []string
	for _, in := range s.inputs {
		notes = grid.AppendNew(notes, in.readings[period].notes...)
	}
	return notes
}

// WhyUndefined explains a value that is NaN although its period has data, and is "" otherwise.
func (s *Series) WhyUndefined(value float64, period int) string {
	switch {
	case s.Faults != nil:
		return FaultNote(s.Faults...)
	case !math.IsNaN(value) || slices.ContainsFunc(s.inputs, func(in input) bool { return len(in.readings[period].terms) == 0 }):
		return ""
	case s.inputs[0].IsTarget:
		return s.Metric.Name + " has no value for some of the range or for this segment, so there is no target."
	}
	return s.Metric.Name + " is undefined where it has no values, or divides by 0."
}

// DayCountNote says where a period and its base rest on different numbers of days, and is otherwise "".
func (s *Series) DayCountNote(period, base int) string {
	for _, in := range s.inputs {
		if own, other := in.readings[period].days, in.readings[base].days; own.Days() != other.Days() {
			return fmt.Sprintf("This sets %d days against %d.", own.Days(), other.Days())
		}
	}
	return ""
}

// IsPartial reports whether some of a period's data has not loaded.
func (s *Series) IsPartial(period int) bool {
	return slices.ContainsFunc(s.inputs, func(in input) bool { return in.readings[period].partial })
}

// Rest returns a series whose one segment is all of this one's but those given. Where that cannot be
// put together from what is known, it has values only once the batch has run.
func (s *Series) Rest(except []Segment, batch *Batch) (*Series, error) {
	ask := s.Ask
	ask.Except = except
	if slices.ContainsFunc(s.inputs, func(in input) bool { return !in.query.totals[in.total].merges() }) {
		return batch.Add(ask)
	}
	excepted := map[string]bool{}
	for _, segment := range except {
		excepted[segment.key()] = true
	}
	rest := &Series{Ask: ask, Faults: s.Faults, inputs: slices.Clone(s.inputs)}
	for i := range rest.inputs {
		in, merged := &rest.inputs[i], &groups{}
		for _, key := range slices.Sorted(maps.Keys(in.cut.segments)) {
			if !excepted[key] {
				merged.merge(in.query.totals, in.cut.segments[key])
			}
		}
		in.cut = &cut{segments: map[string]*groups{"": merged}}
	}
	return rest, nil
}

// compareLabels puts numbers first, in their order, then text, and the blank last.
func compareLabels(a, b string) int {
	if a == "" || b == "" {
		return len(b) - len(a)
	}
	x, xIsNumber := labelNumber(a)
	y, yIsNumber := labelNumber(b)
	switch {
	case xIsNumber && yIsNumber && x != y:
		return cmp.Compare(x, y)
	case xIsNumber && !yIsNumber:
		return -1
	case yIsNumber && !xIsNumber:
		return 1
	}
	return strings.Compare(a, b)
}

func labelNumber(label string) (float64, bool) {
	if last := label[len(label)-1]; last < '0' || last > '9' || label[0] > '9' {
		return 0, false
	}
	number, err := strconv.ParseFloat(label, 64)
	return number, err == nil
}

// Growth returns the change from base as a share of base's size. From 0 it is NaN.
func Growth(value, base float64) float64 {
	if base == 0 {
		return math.NaN()
	}
	return (value - base) / math.Abs(base)
}
