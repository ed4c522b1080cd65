package plan

import (
	"slices"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
	"github.com/noctua-metrics/noctua/metrics"
)

// maxBuckets bounds the metric queries that one GROUP BY can take.
const maxBuckets = 32

// part is one of the queries whose rows make up an answer.
type part struct {
	request metrics.Query
	// cut are the dimensions that it is cut by. The others have the labels of a segment that stands for its bucket.
	cut, others []*field
	standIn     metrics.Segment
}

// parts gives each bucket a query of its own, where keys such as CASE put several segments in one and a
// metric cannot be added up from them.
func (q *query) parts(keys []*expr) []part {
	whole := []part{{request: q.request, cut: q.dimensions}}
	isPlain := func(c *field) bool { return slices.ContainsFunc(keys, func(key *expr) bool { return key.field == c }) }
	isHidden := func(c *field) bool { return c.isDimension() && !isPlain(c) }
	computed := slices.DeleteFunc(slices.Clone(keys), func(key *expr) bool { return !key.uses(isHidden) })
	hidden := fieldsOf(anyField, computed...)
	if hidden == nil || slices.ContainsFunc(hidden, func(c *field) bool { return !isHidden(c) }) || fieldsOf(isHidden, q.rest...) != nil ||
		len(hidden) != len(slices.DeleteFunc(slices.Clone(q.dimensions), isPlain)) || !slices.ContainsFunc(q.measured, func(c *field) bool { return !c.fact.measure.sums }) {
		return whole
	}
	var buckets [][]metrics.Segment
	positions := map[string]int{}
	q.eachSegment(hidden, func(segment metrics.Segment, r row) {
		key := keyOf(q.evalInto(nil, computed, r)...)
		if _, ok := positions[key]; !ok {
			positions[key], buckets = len(buckets), append(buckets, nil)
		}
		buckets[positions[key]] = append(buckets[positions[key]], segment)
	})
	plain := slices.DeleteFunc(slices.Clone(q.dimensions), isHidden)
	var parts []part
	var shared []metrics.Segment
	for _, bucket := range buckets {
		if len(bucket) > 1 {
			request := picking(q.request, hidden, bucket, false)
			request.By = namesOf("GROUP BY", plain)
			parts, shared = append(parts, part{request, plain, hidden, bucket[0]}), append(shared, bucket...)
		}
	}
	switch {
	case parts == nil:
		return whole
	case len(parts) > maxBuckets:
		fail(pgsql.OverLimit, computed[0].at, "this makes more than %d groups of several segments, and each needs a query of its own; define it as a dimension", maxBuckets)
	case len(parts) < len(buckets):
		parts = append(parts, part{request: picking(q.request, hidden, shared, true), cut: q.dimensions})
	}
	return parts
}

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
	a.arg, a.filter = e.args[1], logic(false, a.filter, e.args[0])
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
	isZeroWithNoRows := value.measure.sums || value.field != nil && value.field.fact.metric.Agg == configs.Distinct
	return node("filtered", value.t, value.at, []*expr{value}, func(r row) any {
		found, ok := own.byGroup[keyOf(f.evalInto(nil, own.keys, r)...)]
		if found == nil && orZero || !ok && isZeroWithNoRows && value.eval(r) != nil {
			return 0.0
		}
		return found
	}).identified(own)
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
