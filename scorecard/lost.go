package scorecard

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/metrics"
)

// losses are what a scorecard goes without, because a source failed. They still count in every correction.
type losses struct {
	lost []lostMetric
	// cutFaults lose all the segments: they are one family of tests, whose size is then unknown.
	cutFaults []*engine.Fault
}

type lostMetric struct {
	*measure
	faults []*engine.Fault
}

var errLost = errors.New("the plan has to be made again")

func (l losses) lossCount() int { return len(l.lost) + len(l.cutFaults) }

func (l losses) isLost(use configs.ExperimentMetric) bool {
	return slices.ContainsFunc(l.lost, func(m lostMetric) bool { return m.Name == use.Name })
}

func (a *analysis) loseMetric(use configs.ExperimentMetric, faults []*engine.Fault) {
	metric, _ := a.model.Metric(use.Metric) // it was lowered before its source was opened
	a.lost = append(a.lost, lostMetric{&measure{ExperimentMetric: use, metric: metric, format: metric.NumberFormat}, faults})
}

// faultsOfCut returns those that keep a dimension's segments from being known: its own or, where it cuts events, a lost metric's.
func (a *analysis) faultsOfCut(name configs.Text, err error) []*engine.Fault {
	has := func(source *configs.Source) bool {
		_, found, _ := a.model.FindDimension(source, name)
		return found
	}
	for _, l := range a.lost {
		if !has(a.log.rows.Source()) && slices.ContainsFunc(l.metric.Sources(), has) {
			return l.faults
		}
	}
	return a.model.Spared(err)
}

// checkLosses fails an experiment that has no metric left, or only those with no time: read as one fixed
// test, they would get narrower intervals than they are due.
func (a *analysis) checkLosses(known int) error {
	switch {
	case a.lossCount() > known:
		return errLost
	case len(a.lost) > 0 && len(a.measures) == 0,
		len(a.timedReads()) == 0 && slices.ContainsFunc(a.lost, func(l lostMetric) bool { return slices.ContainsFunc(l.metric.Sources(), hasDates) }):
		return a.failures().Err()
	}
	return nil
}

func hasDates(source *configs.Source) bool { return source.Time.IsSet() || source.Valid != nil }

// lostDeciding returns the goals and guardrails that are lost.
func (l losses) lostDeciding() (deciding []lostMetric) {
	for _, m := range l.lost {
		if m.Role != configs.Other {
			deciding = append(deciding, m)
		}
	}
	return deciding
}

// awaitsLostWindow reports whether the final test waits for a window that cannot be seen to have closed.
func (l losses) awaitsLostWindow() bool {
	return slices.ContainsFunc(l.lostDeciding(), func(m lostMetric) bool {
		return m.Within > 0 || slices.ContainsFunc(m.metric.Aggregates, func(a metrics.Aggregate) bool { return a.Delay > 0 })
	})
}

// lostTests counts the overall comparisons of a role that cannot be made.
func (a *analysis) lostTests(role configs.Role) (tests int) {
	for _, m := range a.lost {
		if m.Role == role {
			tests += len(a.treatments())
		}
	}
	return tests
}

// withLost adds tests that found nothing, which is the most that unknown ones can cost the others.
func withLost(p []float64, lost int) []float64 {
	return append(p, slices.Repeat([]float64{1}, lost)...)
}

// addLostResults gives each lost metric its place among the overall results.
func (a *analysis) addLostResults(s *Scorecard) {
	none := grid.Float(math.NaN())
	for _, m := range a.lost {
		for _, variant := range a.treatments() {
			r := Result{
				Metric: m.Name, Role: m.Role, Variant: a.definition.Variants[variant].Name, Plain: Plain{none, none, none}, Notes: []string{metrics.FaultNote(m.faults...)}, measure: m.measure,
				Comparison: Comparison{s.Variants[a.definition.Control].Subjects, s.Variants[variant].Subjects, none, none, none, none, none, none, none, none, none, none, Unclear},
			}
			if m.Role == configs.Guardrail {
				r.Guardrail, r.Margin = Unknown, &m.Margin
			}
			s.Results = append(s.Results, r)
		}
	}
	place := func(r Result) int {
		return slices.IndexFunc(a.definition.Metrics, func(use configs.ExperimentMetric) bool { return use.Name == r.Metric })
	}
	if len(a.lost) > 0 {
		slices.SortStableFunc(s.Results, func(x, y Result) int { return place(x) - place(y) })
	}
}

func (l losses) failures() (failures metrics.Failures) {
	for _, m := range l.lost {
		failures.Add(m.Name, m.faults...)
	}
	failures.Add("the segments", l.cutFaults...)
	return failures
}

func (a *analysis) addFailures(s *Scorecard) {
	if s.Failures = a.failures(); len(s.Failures) > 0 {
		s.Checks = append(s.Checks, Check{Check: "sources", Status: Warn, Message: strings.Join(s.Failures.Notes(), " ")})
	}
}

// FailuresOf returns what any of the scorecards lacks.
func FailuresOf(scorecards []*Scorecard) (failures metrics.Failures) {
	for _, s := range scorecards {
		failures.Merge(s.Failures)
	}
	return failures
}
