package scorecard

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/scorecard/plan"
	"github.com/noctua-metrics/noctua/stats"
)

// SegmentTest says whether a variant's lift on a metric differs among a dimension's segments at all.
type SegmentTest struct {
	Metric    string     `json:"metric"`
	Variant   string     `json:"variant"`
	Dimension string     `json:"dimension"`
	Segments  int        `json:"segments"` // that have a lift with limits
	Q         grid.Float `json:"q"`
	// PValue is corrected for peeking, and for the scorecard's other tests of segments.
	PValue  grid.Float `json:"p_value"`
	Differs bool       `json:"differs"`
	Notes   []string   `json:"notes"`
}

// A dimension's largest segments always get rows of their own, and up to maxSegments do that are not rare.
const (
	alwaysShown  = 20
	maxSegments  = 250
	rareSubjects = 100
	otherSegment = "(other)"
)

// segment is one or, folded together, several values of a dimension.
type segment struct {
	label  string
	values []string
}

// sizes counts the subjects of a cut's segments. Of events, it leaves out those seen only in the pre-period.
func (a *analysis) sizes(cut int) map[string]float64 {
	sizes := map[string]float64{}
	if !a.main.Cuts[cut].Kind.CutsEvents() {
		for label, sample := range a.main.result.Cuts[cut] {
			sizes[label] = subjectsIn(sample)
		}
		return sizes
	}
	for _, m := range a.measures {
		if m.percentile >= 0 {
			for label, rankings := range m.track.result.Percentiles[m.percentile].Cuts[cut] {
				subjects := 0.0
				for _, own := range rankings[plan.AllStrata].Own {
					subjects += own.Own.N
				}
				sizes[label] = max(sizes[label], subjects)
			}
		}
		for label, sample := range m.track.result.Cuts[cut] {
			for _, arm := range m.track.Whole(sample) {
				if slices.ContainsFunc(m.outcome.columns, func(c int) bool { return arm.Mean[c] != 0 || arm.Co[c] > 0 }) {
					sizes[label] = max(sizes[label], subjectsIn(sample))
				}
			}
		}
	}
	return sizes
}

// segments orders a cut's segments from the largest down, and folds the rare ones together.
func (a *analysis) segments(index int) []segment {
	cut, sizes := a.main.Cuts[index], a.sizes(index)
	labels := slices.Sorted(maps.Keys(sizes))
	grid.SortLargestFirst(labels, func(label string) float64 { return sizes[label] })
	if len(labels) == 1 && labels[0] == "" {
		a.notes = append(a.notes, fmt.Sprintf("%s is blank for everyone; check its column and that the sources' ids agree.", cut.Name))
	}
	var segments []segment
	for i, label := range labels {
		if i >= maxSegments || i >= alwaysShown && sizes[label] < rareSubjects && len(labels) > alwaysShown+1 {
			break
		}
		segments = append(segments, segment{label, labels[i : i+1]})
	}
	shown := len(segments)
	if rest := labels[shown:]; len(rest) > 0 {
		fate := "are left out"
		if !cut.Kind.CutsEvents() { // a subject can have events in several segments, so theirs do not merge
			fate, segments = "are together in "+otherSegment, append(segments, segment{otherSegment, rest})
		}
		a.notes = append(a.notes, fmt.Sprintf("Beyond the %d largest, %s of %s %s.", shown, grid.Plural(len(rest), "segment"), cut.Name, fate))
	}
	return segments
}

func (m *measure) inSegments(cut int, s segment, everyone map[plan.Stratum][]float64) cell {
	in := m.inSegment(cut, s.values[0])
	if m.track.Cuts[cut].Kind.CutsEvents() {
		in.sample = m.track.withZeros(in.sample, everyone)
	}
	if len(s.values) == 1 {
		return in
	}
	in = cell{sample: plan.Sample{}}
	for _, value := range s.values {
		for stratum, arms := range m.track.result.Cuts[cut][value] {
			for i, sum := 0, m.track.ArmsIn(in.sample, stratum); i < len(arms); i++ {
				sum[i].Merge(arms[i])
			}
		}
	}
	return in
}

// cutBy is one metric and treatment in each segment of a cut.
type cutBy struct {
	cut       *plan.Cut
	segments  []segment
	contrasts []*contrast
}

func (a *analysis) cutBy(index int, segments []segment) []cutBy {
	cut := &a.main.Cuts[index]
	var all []cutBy
	for _, m := range a.measures {
		columns := m.columns()
		lacking := slices.IndexFunc(columns, func(c plan.Column) bool {
			_, has := cut.Label(c.Feed)
			return cut.Kind == plan.OfEvent && !has
		})
		if lacking >= 0 {
			a.notes = append(a.notes, fmt.Sprintf("%s is not cut by %s, which source %s does not have.", m.Name, cut.Name, columns[lacking].Feed.Source.Name))
			continue
		}
		own := segments
		if last := len(own) - 1; m.percentile >= 0 && last >= 0 && len(own[last].values) > 1 {
			own = own[:last]
			a.notes = append(a.notes, fmt.Sprintf("%s is a percentile, so it has no row for %s of %s.", m.Name, otherSegment, cut.Name))
		}
		cells, everyone := make([]cell, len(own)), m.track.enteredBy(0)
		for i, s := range own {
			cells[i] = m.inSegments(index, s, everyone)
		}
		for _, variant := range a.treatments() {
			by := cutBy{cut: cut, segments: own}
			for _, in := range cells {
				by.contrasts = append(by.contrasts, compare(m, in, a.definition.Control, variant))
			}
			if len(own) > 0 {
				all = append(all, by)
			}
		}
	}
	return all
}

// addSegments adds the rows of every segment, which are one family of tests, and the tests of whether they differ.
func (a *analysis) addSegments(s *Scorecard) {
	var cuts []cutBy
	var family []*contrast
	lostBySegment, segments := len(a.lost)*len(a.treatments()), 0
	for i := range a.main.Cuts {
		own := a.segments(i)
		cuts, segments = append(cuts, a.cutBy(i, own)...), segments+len(own)
	}
	for _, by := range cuts {
		family = append(family, by.contrasts...)
	}
	a.judgeFamily(family, lostBySegment*segments, a.days().To)

	var p []float64
	for _, by := range cuts {
		for i, c := range by.contrasts {
			r := a.result(c)
			if r.Dimension = &by.cut.Name; by.segments[i].label != "" {
				r.Segment = &by.segments[i].label
			}
			s.Results = append(s.Results, r)
		}
		test := a.testSegments(by)
		s.Differences, p = append(s.Differences, test), append(p, float64(test.PValue))
	}
	p, _ = stats.BenjaminiHochberg(withLost(p, lostBySegment*len(a.main.Cuts)), a.definition.Alpha)
	for i := range s.Differences {
		s.Differences[i].PValue, s.Differences[i].Differs = grid.Float(p[i]), p[i] < a.definition.Alpha
	}
}

func (a *analysis) testSegments(by cutBy) SegmentTest {
	first := by.contrasts[0]
	test := SegmentTest{Metric: first.measure.Name, Variant: a.main.Variants[first.variant], Dimension: by.cut.Name, Notes: []string{}}
	lifts := comparableLifts(by.contrasts)
	switch {
	case by.cut.Kind.CutsEvents():
		lifts, test.Notes = nil, append(test.Notes, "Segments of events share their subjects, so they are not tested against each other.")
	case len(lifts) < 2:
		test.Notes = append(test.Notes, "Under two segments have a lift that is known well enough to compare.")
	}
	q, p := stats.Cochran(lifts)
	test.Segments, test.Q, test.PValue = len(lifts), grid.Float(q), grid.Float(first.look.P(p))
	return test
}

// comparableLifts returns the lifts that are near enough to normal for a test. Their errors are those
// that they would have at their common lift: a lift's own error shrinks as it falls, which would
// make the low ones look surer than they are.
func comparableLifts(contrasts []*contrast) []stats.Effect {
	contrasts = slices.DeleteFunc(slices.Clone(contrasts), func(c *contrast) bool {
		return math.IsNaN(c.Lift(steadyControl).Low) || !(c.StdError > 0) || min(c.control.N, c.treatment.N) < minDenominators
	})
	var sum, weights float64
	for _, c := range contrasts {
		weight := c.Base * c.Base / (c.StdError * c.StdError)
		sum, weights = sum+weight*c.Delta/math.Abs(c.Base), weights+weight
	}
	var lifts []stats.Effect
	for _, c := range contrasts {
		lifts = append(lifts, c.normalLift(sum/weights))
	}
	return lifts
}

// steadyControl is how many standard errors a control must be from 0 for a lift over it to be near normal.
const steadyControl = 4
