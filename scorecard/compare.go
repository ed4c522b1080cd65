package scorecard

import (
	"cmp"
	"fmt"
	"math"

	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/scorecard/plan"
	"github.com/noctua-metrics/noctua/stats"
)

// cell is what a track found of some subjects: overall, in a segment or on a day.
type cell struct {
	sample   plan.Sample
	rankings plan.Rankings // of a percentile
}

func (m *measure) overall() cell {
	c := cell{sample: m.track.result.Overall}
	if m.percentile >= 0 {
		c.rankings = m.track.result.Percentiles[m.percentile].Overall
	}
	return c
}

// onDay counts days from the first. Once a track's own are over, it stands still.
func (m *measure) onDay(day int) cell {
	day = min(day, len(m.track.result.History)-1)
	c := cell{sample: m.track.result.History[day]}
	if m.percentile >= 0 {
		c.rankings = m.track.result.Percentiles[m.percentile].History[day]
	}
	return c
}

func (m *measure) inSegment(cut int, label string) cell {
	c := cell{sample: m.track.result.Cuts[cut][label]}
	if m.percentile >= 0 {
		c.rankings = m.track.result.Percentiles[m.percentile].Cuts[cut][label]
	}
	return c
}

// contrast is one metric in two arms.
type contrast struct {
	stats.Comparison
	measure            *measure
	variant            int
	subjects           [2]float64     // the control's, then the treatment's
	control, treatment stats.Estimate // as measured, with no adjustment
	// test decides on the difference. It is the difference's own, but for a percentile.
	test   stats.Difference
	enough bool
	// unmatched counts the subjects of strata that lack one of the arms.
	unmatched float64
	lopsided  string // the label of one such stratum

	// These are set once the contrast is judged among the others.
	look        stats.Look
	level       float64 // of a single fixed test
	delta, lift stats.Interval
	p           float64
}

func compare(m *measure, in cell, control, variant int) *contrast {
	c := &contrast{measure: m, variant: variant}
	strata, keys := in.sample.Pair(control, variant), plan.Strata(in.sample)
	whole := together(m.track.Shape, strata)
	for i, s := range strata {
		if (s.Control.N == 0) != (s.Treatment.N == 0) {
			c.unmatched, c.lopsided = c.unmatched+s.Control.N+s.Treatment.N, cmp.Or(c.lopsided, keys[i].Label)
		}
	}
	if c.subjects = [2]float64{whole.Control.N, whole.Treatment.N}; m.percentile >= 0 {
		c.comparePercentiles(in.rankings, control)
	} else {
		c.compareMeans(strata, whole)
	}
	if !c.enough {
		c.StdError, c.Freedom, c.test.Freedom = math.NaN(), math.NaN(), math.NaN()
	}
	return c
}

// together merges strata. One is left as it is, since a copy costs each metric as much as all of them.
func together(shape *stats.Shape, strata []stats.Stratum) stats.Stratum {
	if len(strata) == 1 {
		return strata[0]
	}
	whole := stats.Stratum{Control: shape.Zeros(0), Treatment: shape.Zeros(0)}
	for _, s := range strata {
		whole.Control.Merge(s.Control)
		whole.Treatment.Merge(s.Treatment)
	}
	return whole
}

func (c *contrast) compareMeans(strata []stats.Stratum, whole stats.Stratum) {
	m := c.measure
	var controlEnough bool
	c.control, controlEnough = m.estimate(whole.Control)
	c.treatment, c.enough = m.estimate(whole.Treatment)
	c.enough = c.enough && controlEnough
	c.Comparison = m.compare(strata, m.outcome.at)
	c.test = c.Difference
}

// compare tests a function of the metric's columns, with the metric's covariate.
func (m *measure) compare(strata []stats.Stratum, function stats.Function) stats.Comparison {
	var covariate *stats.Quantity
	if m.covariate != nil {
		covariate = &stats.Quantity{Columns: m.covariate.columns, Function: m.covariate.at}
	}
	sample := func(arm stats.Moments) float64 {
		n, _ := m.sample(arm)
		return n
	}
	return stats.Compare(strata, stats.Quantity{Columns: m.outcome.columns, Function: function, Sample: sample}, covariate)
}

// leastTail is how many events each arm should have beyond a percentile. With fewer, its band runs off their end.
const leastTail = 5

func (c *contrast) comparePercentiles(rankings plan.Rankings, control int) {
	m := c.measure
	share := m.track.Percentiles[m.percentile].Share
	through := func(value float64) (float64, float64) {
		value, slopes := m.metric.Formula.Gradient([]float64{value})
		return value, slopes[0]
	}
	var strata []stats.PercentileStratum
	for _, key := range plan.Strata(rankings) {
		if r := rankings[key]; (key == plan.AllStrata) != m.track.IsStratified() {
			strata = append(strata, stats.PercentileStratum{Control: r.Own[control], Treatment: r.Own[c.variant], Pooled: r.Pooled[c.variant]})
		}
	}
	raw, shares := stats.ComparePercentiles(share, strata)
	base, slope := through(raw.Base)
	moved, _ := through(raw.Base + raw.Delta)
	c.Difference, c.test, c.enough = raw.Scaled(base, moved-base, slope), shares, true
	if math.IsNaN(shares.P()) && !math.IsNaN(raw.StdError) {
		// Every event is at or below the pooled percentile, or no subject's share differs from its arm's.
		c.test.StdError, c.test.Freedom = leastShareError, max(c.subjects[0]+c.subjects[1]-2, 1)
	}
	// Where the percentile has not moved the way that the share has, the test says nothing of it.
	if raw.Delta*shares.Delta >= 0 {
		c.test.Delta = 0
	}

	for i, estimate := range []*stats.Estimate{&c.control, &c.treatment} {
		var own stats.Percentile
		if whole := rankings[plan.AllStrata].Own; whole != nil {
			own = whole[[]int{control, c.variant}[i]]
		}
		*estimate = own.Estimate(share)
		value, slope := through(estimate.Value)
		estimate.Value, estimate.Variance = value, estimate.Variance*slope*slope
		c.enough = c.enough && estimate.N >= minDenominators && own.Events()*min(share, 1-share) >= leastTail-1e-9
	}
}

const leastShareError = 1e-9

// settle gives the contrast its limits, at a level that counts at its look.
func (c *contrast) settle(level float64) {
	c.level = c.look.FixedLevel(level)
	multiplier := c.test.Multiplier(c.level)
	c.delta, c.lift = c.Interval(multiplier), c.Lift(multiplier)
	if c.measure.percentile >= 0 {
		statistic := math.Abs(c.test.Delta / c.test.StdError)
		c.delta, c.lift = c.delta.Agreeing(statistic, multiplier), c.lift.Agreeing(statistic, multiplier)
	}
}

// normalLift returns the lift with the standard error that it has if it is truly the given one. On tied values,
// a percentile's own error is too small, so it is widened until it claims no more than its test does.
func (c *contrast) normalLift(truly float64) stats.Effect {
	widen := 1.0
	if c.measure.percentile >= 0 && c.Delta != 0 {
		widen = max(math.Abs(c.Delta/c.StdError)/math.Abs(c.test.Delta/c.test.StdError), 1)
	}
	return stats.Effect{Value: c.Delta / math.Abs(c.Base), StdError: c.LiftStdError(truly) * widen}
}

func (c *contrast) comparison() Comparison {
	return Comparison{
		ControlSubjects: int64(c.subjects[0]), Subjects: int64(c.subjects[1]),
		ControlMean: grid.Float(c.control.Value), Mean: grid.Float(c.treatment.Value),
		Delta: grid.Float(c.delta.Value), DeltaLow: grid.Float(c.delta.Low), DeltaHigh: grid.Float(c.delta.High),
		Lift: grid.Float(c.lift.Value), LiftLow: grid.Float(c.lift.Low), LiftHigh: grid.Float(c.lift.High),
		StdError: grid.Float(c.StdError), PValue: grid.Float(c.p), Verdict: c.verdict(),
	}
}

func (c *contrast) plain() Plain {
	welch := stats.Welch(c.control, c.treatment)
	return Plain{grid.Float(welch.Delta), grid.Float(welch.StdError), grid.Float(welch.P())}
}

// direction is 1 where higher is better, and otherwise −1.
func (m *measure) direction() float64 {
	if m.metric.LowerIsBetter {
		return -1
	}
	return 1
}

// gain returns an interval's limits, turned so that higher is better.
func (c *contrast) gain(interval stats.Interval) (worst, best float64) {
	if c.measure.metric.LowerIsBetter {
		return -interval.High, -interval.Low
	}
	return interval.Low, interval.High
}

func (c *contrast) verdict() Verdict {
	switch worst, best := c.gain(c.delta); {
	case worst > 0:
		return Better
	case best < 0:
		return Worse
	}
	return Unclear
}

// relativeGain is gain for the lift. Where that has no interval, it is taken of the control's mean as measured.
func (c *contrast) relativeGain() (worst, best float64) {
	if worst, best = c.gain(c.lift); math.IsNaN(worst) {
		worst, best = c.gain(c.delta)
		return worst / math.Abs(c.Base), best / math.Abs(c.Base)
	}
	return worst, best
}

// guardrail says whether the interval rules out, or establishes, harm beyond the margin.
func (c *contrast) guardrail() Safety {
	switch worst, best := c.relativeGain(); {
	case worst > -c.measure.Margin:
		return Safe
	case best < -c.measure.Margin:
		return Harmed
	}
	return Unknown
}

func (c *contrast) nullNotes() []string {
	if note := c.whyUndefined(); note != "" {
		return []string{note}
	}
	return []string{}
}

func (c *contrast) notes() []string {
	notes := c.nullNotes()
	if math.IsNaN(c.p) {
		return notes
	}
	if !c.plain().PValue.IsDefined() {
		notes = append(notes, "Each arm's value is one of many that are tied, so there is no plain test.")
	}
	if c.unmatched > 0 {
		example := ""
		if c.lopsided != "" {
			example = fmt.Sprintf(", such as %q; check that each stratum is spelled one way", c.lopsided)
		}
		notes = append(notes, fmt.Sprintf("Left out of the comparison: %s in strata that lack one of the two arms%s.", grid.Plural(int64(c.unmatched), "subject"), example))
	}
	switch c.Adjustment {
	case stats.TooFewSubjects:
		notes = append(notes, fmt.Sprintf("CUPED is off: an arm has under %d subjects.", stats.MinAdjustedSubjects))
	case stats.ConstantCovariate:
		notes = append(notes, "CUPED is off: the subjects do not differ before their exposure, or there is no data from then.")
	default:
	}
	return notes
}

// whyUndefined gives the reason for the comparison's first null, if it has one.
func (c *contrast) whyUndefined() string {
	waits := c.measure.track.within > 0
	switch {
	case min(c.subjects[0], c.subjects[1]) == 0 && waits:
		return fmt.Sprintf("An arm has no subject whose %s window has closed, so there is nothing to compare yet.", length(c.measure.Within))
	case min(c.subjects[0], c.subjects[1]) == 0:
		return "An arm has no subjects, so there is nothing to compare."
	case c.unmatched == c.subjects[0]+c.subjects[1]:
		return "No stratum has both arms, so there is nothing to compare."
	case math.IsNaN(c.delta.Value) && c.measure.track.delay > 0:
		return "An arm has no first event whose window has closed, so there is nothing to compare yet."
	case math.IsNaN(c.delta.Value):
		return "The metric is undefined in an arm: it has no values there, or divides by 0."
	case !c.enough && c.measure.percentile >= 0:
		return fmt.Sprintf("A percentile has no interval until each arm has %d subjects with events, and %d events beyond it.", minDenominators, leastTail)
	case !c.enough:
		return fmt.Sprintf("A ratio has no interval until each arm has %d subjects with a denominator.", minDenominators)
	case min(c.control.N, c.treatment.N) < 2:
		return "An arm has one subject, which is too few for an interval."
	case math.IsNaN(c.p):
		return "The metric does not vary within either arm, so there is no interval."
	case math.IsNaN(c.delta.Low) && c.measure.percentile >= 0:
		return "Both arms' percentiles are at one tied value, but either could yet be at the next, so there is no interval."
	case math.IsNaN(c.lift.Value):
		return "The control's mean is 0, so there is a difference but no lift."
	case math.IsNaN(c.lift.Low):
		return "The control's mean cannot be told from 0, so the lift's interval is unbounded."
	}
	return ""
}
