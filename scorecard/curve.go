package scorecard

import (
	"slices"
	"strconv"

	"github.com/noctua-metrics/noctua/scorecard/plan"
)

// addCurves gives the overall results the effect on each day since the subjects' exposure, by itself.
func (a *analysis) addCurves(overall []Result) {
	for i := range overall {
		r, m := &overall[i], overall[i].measure.curve
		if m == nil {
			if a.SinceExposure {
				r.Notes = append(r.Notes, "A balance, or a metric with no time, has no effect by days since exposure.")
			}
			continue
		}
		t, days := m.track, m.track.Days.Days()
		if t.within > 0 {
			days = int((t.within-1)/plan.Day) + 2
			if !slices.ContainsFunc(m.columns(), func(c plan.Column) bool { return !c.ByDay() && !a.log.byDay() }) {
				days--
			}
		}
		var contrasts []*contrast
		for day := range min(days, maxHistoryDays) {
			in := m.inSegment(0, strconv.Itoa(day))
			in.sample = t.withZeros(in.sample, t.enteredBy(day))
			if subjectsIn(in.sample) == 0 {
				break
			}
			c := compare(m, in, a.definition.Control, slices.Index(t.Variants, r.Variant))
			c.look = a.lookAt(r.measure.track, a.days().To, 1)
			contrasts = append(contrasts, c)
		}
		settleFamily(contrasts, 0, a.definition.Alpha)
		for day, c := range contrasts {
			r.SinceExposure = append(r.SinceExposure, Offset{day, c.comparison(), c.nullNotes()})
		}
	}
}

// enteredBy counts, by stratum and variant, the subjects that have been followed for some days after their first.
func (t *track) enteredBy(days int) map[plan.Stratum][]float64 {
	counts := map[plan.Stratum][]float64{}
	for stratum, byDay := range t.result.Entered {
		counts[stratum] = make([]float64, len(t.Variants))
		for day, entered := range byDay {
			for variant, n := range entered {
				if t.within > 0 || day+days < t.Days.Days() {
					counts[stratum][variant] += n
				}
			}
		}
	}
	return counts
}

// withZeros completes a segment of events with the subjects that have none in it.
func (t *track) withZeros(segment plan.Sample, subjects map[plan.Stratum][]float64) plan.Sample {
	whole := plan.Sample{}
	for stratum, counts := range subjects {
		for variant, arms := 0, t.ArmsIn(whole, stratum); variant < len(counts); variant++ {
			if segment[stratum] != nil {
				arms[variant].Merge(segment[stratum][variant])
			}
			arms[variant].Merge(t.Shape.Zeros(counts[variant] - arms[variant].N))
		}
	}
	return whole
}
