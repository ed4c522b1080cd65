package plan

import (
	"slices"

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
