package metrics

import (
	"slices"

	"github.com/noctua-metrics/noctua/configs"
)

// Sums reports whether the metric for several segments is the sum of its values for each, and whether
// the same holds for several periods.
func (m *Metric) Sums() (overSegments, overPeriods bool) {
	overSegments = m.IsLinear() && m.Formula.Value(make([]float64, len(m.Aggregates))) == 0 &&
		!slices.ContainsFunc(m.Aggregates, func(a Aggregate) bool { return !isAdditive(a.Agg) })
	return overSegments, overSegments && !slices.ContainsFunc(m.Aggregates, Aggregate.NeedsDays)
}

// CountsRows reports whether the metric is the number of all its source's rows.
func (m *Metric) CountsRows() bool {
	a := m.Aggregates[0]
	return m.Agg == configs.Count && !a.Of.IsSet() && len(a.Where) == 0 && !a.NeedsDays()
}

// CompareLabels orders two of a dimension's values as results do.
func CompareLabels(a, b string) int { return compareLabels(a, b) }
