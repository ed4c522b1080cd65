package plan

import (
	"slices"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
	"github.com/noctua-metrics/noctua/metrics"
)

// measure follows a metric's values through subqueries, so that no outer query adds up what does not add up.
type measure struct {
	name string
	// sums says that values for several segments can be added up, and averages that their mean is no mean of ratios.
	sums, averages bool
	// within is set where the values add up only within one period of that query, as a balance's do.
	within *facts
}

func metricFact(metric *metrics.Metric, cuts []string) fact {
	overSegments, overPeriods := metric.Sums()
	averages := metric.IsLinear() && !slices.ContainsFunc(metric.Aggregates, func(a metrics.Aggregate) bool { return a.Agg == configs.Percentile })
	return fact{metric: metric, cuts: cuts, measure: measure{name: metric.Name, sums: overSegments, averages: averages}, isOfItsPeriod: !overPeriods}
}

// measureIn returns a metric's measure in one mention of its table, and nil for any other column.
func (f *fact) measureIn(mention *facts) *measure {
	if f.metric == nil {
		return nil
	}
	m := f.measure
	if f.isOfItsPeriod {
		m.within = mention
	}
	return &m
}

// measureOf returns what is left of the arguments' measures after an operation.
func measureOf(op string, t pgsql.Type, args []*expr) *measure {
	var combined *measure
	for i, arg := range args {
		if arg.measure == nil || t == pgsql.Bool {
			continue
		}
		if op == "/" && i == 1 || op == "*" && combined != nil || slices.Contains([]string{"%", "^", "power", "sqrt", "ln", "log", "exp"}, op) {
			return &measure{name: "a ratio or product with " + arg.measure.name}
		}
		combined = combined.and(arg.measure)
	}
	return combined
}

// and returns a measure that allows only what both do. Either may be nil.
func (m *measure) and(other *measure) *measure {
	if m == nil {
		return other
	} else if other == nil {
		return m
	}
	both := *m
	if m.sums && (!other.sums || m.within == nil && other.within != nil) {
		both = *other
	}
	both.sums = m.sums && other.sums && (m.within == nil || other.within == nil || m.within == other.within)
	both.averages = m.averages && other.averages
	return &both
}

// addsUp reports whether the values can be added up over rows that agree in the keys.
func (m *measure) addsUp(keys []*expr) bool {
	return m.sums && (m.within == nil || !m.within.hasPeriods || slices.ContainsFunc(keys, m.within.isPeriod))
}

// isPeriod reports whether a key tells the periods apart, in the metrics' own SELECT or in one around it.
func (f *facts) isPeriod(key *expr) bool {
	return f.period != nil && key.equals(f.period) || key.field != nil && key.field.period == f
}

func isZero(e *expr) bool { return e.op == "constant" && (e.identity == int64(0) || e.identity == 0.0) }

// isSumOfMetrics reports whether an expression is a weighted sum of metrics, which SUM of it can then only mean.
func isSumOfMetrics(e *expr) bool {
	switch e.op {
	case "field":
		return e.field.isMetric()
	case "+", "-":
		return !slices.ContainsFunc(e.args, func(arg *expr) bool { return !isSumOfMetrics(arg) })
	case "*":
		return isSumOfMetrics(e.args[0]) && !e.args[1].varies || isSumOfMetrics(e.args[1]) && !e.args[0].varies
	case "/":
		return isSumOfMetrics(e.args[0]) && !e.args[1].varies
	case "cast": // which changes no count
		for e.op == "cast" && isNumber(e.t) {
			e = e.args[0]
		}
		return e.field != nil && e.field.isMetric() && (e.field.fact.metric.Agg == configs.Count && e.field.fact.metric.OverTime.Value == "" || e.field.fact.metric.Agg == configs.Distinct)
	case "coalesce":
		return len(e.args) == 2 && isSumOfMetrics(e.args[0]) && isZero(e.args[1])
	}
	return false
}
