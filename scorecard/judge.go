package scorecard

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/scorecard/plan"
	"github.com/noctua-metrics/noctua/stats"
)

const (
	// runningShare is the share of alpha that is spent before a planned end. The rest goes to the final test.
	runningShare = 0.2
	// usualDays stands in for the length of an experiment with no end.
	usualDays = 28
	// tuningSubjects is how many subjects it takes to estimate an experiment's size from.
	tuningSubjects = 100
)

// finalDay returns the day on which the scorecard is final, if it has an end, and whether that has come.
func (a *analysis) finalDay() (day calendar.Date, reached bool) {
	day, reached = a.main.closes, a.main.final
	for _, m := range a.measures {
		if m.Role != configs.Other {
			day, reached = max(day, m.track.closes), reached && m.track.final
		}
	}
	return day, reached && !a.awaitsLostWindow()
}

func (a *analysis) final() bool {
	_, reached := a.finalDay()
	return reached
}

// lookAt returns the price of reading a track on a day, as one of so many tests.
func (a *analysis) lookAt(t *track, day calendar.Date, tests int) stats.Look {
	share := 1 / float64(tests)
	finalDay, reached := a.finalDay()
	switch {
	case !a.timed:
		return stats.Fixed(share)
	case reached && t.final && day >= max(finalDay, t.closes):
		return stats.Fixed(share * (1 - runningShare))
	case a.definition.End != nil:
		share *= runningShare
	}
	subjects, tuning := a.progress(t, day)
	return stats.Sequential(share, a.definition.Alpha, subjects, tuning)
}

// progress returns a track's subjects on a day, and the size that its sequence is tuned to. That
// should be near half the final size, and is fixed on the first day with enough subjects to tell.
// Enrolment lies between growing by the day and not growing, so the estimate is their geometric mean.
func (a *analysis) progress(t *track, day calendar.Date) (subjects, tuning float64) {
	if t.sizes == nil {
		for _, sample := range t.result.History {
			t.sizes = append(t.sizes, subjectsIn(sample))
		}
	}
	if len(t.sizes) == 0 {
		subjects = subjectsIn(t.result.Overall)
		return subjects, max(subjects/2, 1)
	}
	sizes := t.sizes[:min(int(day-t.Days.From)+1, len(t.sizes))]
	planned := usualDays
	if end := a.definition.End; end != nil {
		planned = int(*end-t.Days.From) + 1
	}
	subjects, tuning = sizes[len(sizes)-1], tuningSubjects
	if first := slices.IndexFunc(sizes, func(n float64) bool { return n >= tuningSubjects }); first >= 0 {
		days := first - slices.IndexFunc(sizes, func(n float64) bool { return n > 0 }) + 1
		tuning = sizes[first] * math.Sqrt(max(float64(planned)/2/float64(days), 1))
	}
	return subjects, tuning
}

func subjectsIn(sample plan.Sample) (n float64) {
	for _, arms := range sample {
		for _, arm := range arms {
			n += arm.N
		}
	}
	return n
}

func withRole(contrasts []*contrast, role configs.Role) []*contrast {
	return slices.DeleteFunc(slices.Clone(contrasts), func(c *contrast) bool { return c.measure.Role != role })
}

// judgeOverall settles the overall contrasts of one day. Any goal can ship a variant, so the goals share
// alpha. Every guardrail must pass, so they need no correction.
func (a *analysis) judgeOverall(contrasts []*contrast, day calendar.Date) {
	goals := withRole(contrasts, configs.Goal)
	for _, c := range goals {
		c.judgeAlone(a.lookAt(c.measure.track, day, len(goals)+a.lostTests(configs.Goal)), a.definition.Alpha)
	}
	for _, c := range withRole(contrasts, configs.Guardrail) {
		c.judgeAlone(a.lookAt(c.measure.track, day, 1), a.definition.Alpha)
	}
	a.judgeFamily(withRole(contrasts, configs.Other), a.lostTests(configs.Other), day)
}

func (c *contrast) judgeAlone(look stats.Look, alpha float64) {
	c.look, c.p = look, look.P(c.test.P())
	c.settle(alpha)
}

// judgeFamily settles contrasts that are searched for discoveries, along with some tests that could not be made.
func (a *analysis) judgeFamily(contrasts []*contrast, lost int, day calendar.Date) {
	looks := map[*track]stats.Look{}
	for _, c := range contrasts {
		t := c.measure.track
		if _, known := looks[t]; !known {
			looks[t] = a.lookAt(t, day, 1)
		}
		c.look = looks[t]
	}
	settleFamily(contrasts, lost, a.definition.Alpha)
}

func settleFamily(contrasts []*contrast, lost int, alpha float64) {
	p := make([]float64, len(contrasts))
	for i, c := range contrasts {
		p[i] = c.look.P(c.test.P())
	}
	p, level := stats.BenjaminiHochberg(withLost(p, lost), alpha)
	for i, c := range contrasts {
		c.p = p[i]
		c.settle(level)
	}
}

// method says in words how the limits were set.
func (a *analysis) method(overall []*contrast) []string {
	sentence := "Intervals are %s however often they are read, so they are wider than those of a test that is read once."
	switch {
	case !a.timed:
		sentence = "Intervals are %s, for one fixed test."
	case a.final():
		sentence = "Intervals are %s over the whole experiment: a fifth of the error rate went to the days before this final test."
	}
	method := []string{fmt.Sprintf(sentence, exactly(1-a.definition.Alpha))}
	var corrections, adjustments []string
	if goals := len(withRole(overall, configs.Goal)) + a.lostTests(configs.Goal); goals > 1 {
		corrections = append(corrections, fmt.Sprintf("The %d comparisons on goals share the error rate.", goals))
	}
	if len(a.main.Cuts) > 0 || len(withRole(overall, configs.Other)) > 1 {
		corrections = append(corrections, "Other metrics and segments are corrected for false discoveries.")
	}
	if len(corrections) > 0 {
		method = append(method, strings.Join(corrections, " "))
	}
	if slices.ContainsFunc(overall, func(c *contrast) bool { return c.Adjustment == stats.Adjusted }) {
		adjustments = append(adjustments, "how subjects differed beforehand (CUPED)")
	}
	if a.main.Strata != nil {
		adjustments = append(adjustments, "the strata of "+a.main.Strata.Name)
	}
	if len(a.main.Splits) > 0 {
		adjustments = append(adjustments, "the changes of split")
	}
	if len(adjustments) > 0 {
		method = append(method, "Deltas and lifts are adjusted for "+listOf(adjustments, func(s string) string { return s })+"; the means are as measured.")
	}
	return method
}
