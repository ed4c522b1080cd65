package plan

import (
	"math"
	"slices"

	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// filtered is an aggregate of metrics with a filter of its own, which takes a query of its own.
type filtered struct {
	value, filter *expr
	keys          []*expr
	byGroup       map[string]any
}

// asFilter reads SUM(CASE WHEN a THEN metric END) as SUM(metric) FILTER (WHERE a), and reports whether it had ELSE 0.
func (a *aggregate) asFilter() (orZero bool) {
	e := a.arg
	if e.op != "case" || len(e.args) != 3 || e.args[0].uses((*field).isMetric) || e.args[2].op != "constant" || e.args[2].identity != nil && !isZero(e.args[2]) ||
		a.name != "sum" && e.args[2].identity != nil {
		return false
	}
	a.arg, a.filter = e.args[1], allOf(a.filter, e.args[0])
	return e.args[2].identity != nil
}

func (f *facts) withFilter(value, filter *expr, orZero bool) *expr {
	if len(f.filtered) == maxBuckets {
		fail(pgsql.OverLimit, filter.at, "a SELECT can have %d metrics with filters of their own; group by the dimension instead", maxBuckets)
	}
	// The main query would lack the segments of other days.
	if bound := fieldsOf(func(c *field) bool { return c.isMetric() && c.fact.needsDays() }, value); bound != nil && filter.uses((*field).isDate) {
		fail(pgsql.Grouping, filter.at, "%s is of its own period; filter its dates in WHERE, or group by them", bound[0].name)
	}
	own := &filtered{value: value, filter: filter}
	f.filtered = append(f.filtered, own)
	measured, isOnDays := fieldsOf((*field).isMetric, value), filter.uses((*field).isDate)
	return node("filtered", value.t, value.at, []*expr{value}, func(r row) any {
		found, ok := own.byGroup[keyOf(f.evalInto(nil, own.keys, r)...)]
		if !ok {
			sum := 0.0
			if isOnDays && len(own.byGroup) == 0 { // days on which no group has rows may have no data
				sum = math.NaN()
			}
			found = value.eval(overNoRows(r, measured, sum))
		}
		if found == nil && orZero {
			return 0.0
		}
		return found
	}).identified(own)
}

// overNoRows returns a group's row as it would be if nothing had gone into its metrics.
func overNoRows(r row, measured []*field, sum float64) row {
	empty := slices.Clone(r)
	for _, c := range measured {
		if r[c.index] != nil {
			empty[c.index] = c.fact.overNoRows(sum)
		}
	}
	return empty
}

// answerFiltered must come before the main query, as each query gives the fields new places.
func (f *facts) answerFiltered(filters, keys []*expr) {
	for _, own := range f.filtered {
		own.keys, own.byGroup = keys, map[string]any{}
		for r := range f.grouped(slices.Concat(filters, own.filter.conjuncts()), &grouping{keys: keys}, []*expr{own.value}) {
			own.byGroup[keyOf(f.hold(f.evalInto(nil, keys, r))...)] = own.value.eval(r)
		}
	}
}
