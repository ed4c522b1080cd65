package reports

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/metrics"
)

// Breakdown splits a change among a cut's segments. The contributions add up to it.
type Breakdown struct {
	By     string  `json:"by"`
	Movers []Mover `json:"segments"`
}

// Mover is a segment's share of a change. After the largest come Other, for the remaining segments,
// and Overlap.
type Mover struct {
	Segment      Segment    `json:"segment"`
	Base         grid.Float `json:"base"`
	Value        grid.Float `json:"value"`
	Contribution grid.Float `json:"contribution"`
	// A ratio's contribution is Mix, from the segment's changing weight, plus Rate, from its own ratio changing.
	Mix  *grid.Float `json:"mix,omitempty"`
	Rate *grid.Float `json:"rate,omitempty"`

	label string
}

// Overlap labels the part of a distinct count's change that comes of values being in several segments.
const Overlap = "(overlap)"

// namedMovers is how many segments a breakdown names.
const namedMovers = 3

// share is what some rows add to a change.
type share struct {
	segment           metrics.Segment
	contribution, mix float64
}

// whatMoved breaks a total's change down by each cut. Only a weighted sum of counts, sums and distinct
// counts, or a ratio of two, can be.
func (s *section) whatMoved(m *measure, period, base int, change float64) []Breakdown {
	shape, ok := m.metric.Formula.Shape(len(m.metric.Aggregates))
	if !ok || slices.ContainsFunc(m.metric.Aggregates, func(a metrics.Aggregate) bool {
		return a.Agg != configs.Count && a.Agg != configs.Sum && a.Agg != configs.Distinct
	}) {
		return nil
	}
	totals := [2][]float64{m.series[0].Inputs(nil, base), m.series[0].Inputs(nil, period)}
	var breakdowns []Breakdown
	for cut := 1; cut < len(s.cuts); cut++ {
		series := m.series[cut]
		if series.Faults != nil {
			continue
		}
		shares := make([]share, len(s.segments[cut]))
		for i, segment := range s.segments[cut] {
			shares[i] = shareOf(shape, totals, [2][]float64{series.Inputs(segment, base), series.Inputs(segment, period)})
			shares[i].segment = segment
		}
		grid.SortLargestFirst(shares, func(sh share) float64 { return math.Abs(sh.contribution) })

		b := Breakdown{By: cutName(s.cuts[cut])}
		add := func(sh share, label string) {
			mover := Mover{Segment: named(s.cuts[cut], sh.segment, label), Base: undefined, Value: undefined, Contribution: grid.Float(sh.contribution), label: label}
			if sh.segment != nil {
				mover.Base, mover.Value = grid.Float(series.Value(sh.segment, base)), grid.Float(series.Value(sh.segment, period))
			}
			if shape.Denominator != nil {
				mover.Mix, mover.Rate = new(grid.Float(sh.mix)), new(grid.Float(sh.contribution-sh.mix))
			}
			b.Movers = append(b.Movers, mover)
		}
		for _, sh := range gather(shares, change) {
			add(sh.share, sh.label)
		}
		breakdowns = append(breakdowns, b)
	}
	return breakdowns
}

var undefined = grid.Float(math.NaN())

type labelledShare struct {
	share
	label string
}

// gather keeps the largest shares, and adds up the others.
func gather(shares []share, change float64) []labelledShare {
	count := min(len(shares), namedMovers)
	if len(shares) == count+1 {
		count++ // one segment is better named
	}
	var kept []labelledShare
	other, unexplained, size := labelledShare{label: Other}, change, math.Abs(change)
	for i, sh := range shares {
		unexplained, size = unexplained-sh.contribution, size+math.Abs(sh.contribution)
		if i < count {
			kept = append(kept, labelledShare{sh, sh.segment.String()})
		} else {
			other.contribution, other.mix = other.contribution+sh.contribution, other.mix+sh.mix
		}
	}
	if count < len(shares) {
		kept = append(kept, other)
	}
	const roundoff = 1e-7
	if math.Abs(unexplained) > roundoff*size && size > 0 {
		return append(kept, labelledShare{share{contribution: unexplained}, Overlap})
	}
	if len(kept) > 0 {
		kept[len(kept)-1].contribution += unexplained
	}
	return kept
}

// shareOf returns a segment's share of a change, from the aggregates before and after.
//
// A ratio R is Σ w·r over segments, each with weight w in the denominator and a ratio r of its own.
// With bars for the means of before and after, ΔR = Σ w̄·Δr + Σ Δw·(r̄ − R̄) exactly: rate and mix.
// Taking R̄ off changes no total, as Σ Δw is 0, and makes growth in an average segment count for nothing.
func shareOf(shape expr.Shape, totals, own [2][]float64) share {
	if shape.Denominator == nil {
		return share{contribution: shape.Scale * (floats.Dot(shape.Numerator, own[1]) - floats.Dot(shape.Numerator, own[0]))}
	}
	var part, weight, overall [2]float64
	var ratios, periods float64
	for i := range 2 {
		all := floats.Dot(shape.Denominator, totals[i])
		numerator, denominator := floats.Dot(shape.Numerator, own[i]), floats.Dot(shape.Denominator, own[i])
		part[i], weight[i], overall[i] = numerator/all, denominator/all, floats.Dot(shape.Numerator, totals[i])/all
		if denominator != 0 { // a segment that comes or goes has one ratio, and is all mix
			ratios, periods = ratios+numerator/denominator, periods+1
		}
	}
	shift, average := weight[1]-weight[0], (overall[0]+overall[1])/2
	sh := share{contribution: shape.Scale * (part[1] - part[0] - shift*average)}
	if periods > 0 {
		sh.mix = shape.Scale * shift * (ratios/periods - average)
	}
	return sh
}
