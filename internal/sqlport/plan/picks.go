package plan

import (
	"slices"

	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
	"github.com/noctua-metrics/noctua/metrics"
)

// maxPicked is how many segments a filter can name to an engine.
const maxPicked = 100_000

// pickNamed takes a filter that only tells the labels that it names from all others, and so needs no look at the data.
func (q *query) pickNamed(filter *expr) bool {
	cuts, labels, isPlain := fieldsOf(anyField, filter), []string{""}, true
	filter.visit(func(e *expr) bool {
		switch e.op {
		case "and", "or", "not":
			return true
		case "=", "<>", "same", "in", "is null":
			for _, arg := range e.args {
				if arg.varies {
					isPlain = isPlain && arg.field != nil
					continue
				}
				for _, value := range valuesOf(arg) {
					text, _ := value.(string)
					labels = append(labels, text)
				}
			}
		default:
			isPlain = isPlain && !e.varies
		}
		return false
	})
	if !isPlain || len(cuts) != 1 {
		return false
	}
	q.place(cuts)
	r := make(row, q.width)
	keeps := func(text string) bool {
		r[cuts[0].index] = label(text)
		return q.holds([]*expr{filter}, r)
	}
	keepsOthers := keeps("\x00") // which no statement can name
	var segments []metrics.Segment
	for _, text := range slices.Compact(slices.Sorted(slices.Values(labels))) {
		if keeps(text) != keepsOthers {
			segments = append(segments, metrics.Segment{text})
		}
	}
	q.request = picking(q.request, cuts, segments, keepsOthers)
	return true
}

// pickFound asks which segments there are, and tries the filters on each.
func (q *query) pickFound(filters []*expr) {
	const few = 1000
	q.place(fieldsOf(anyField, filters...))
	segments := map[bool][]metrics.Segment{}
	q.eachSegment(q.dimensions, func(segment metrics.Segment, r row) {
		isKept := q.holds(filters, r)
		segments[isKept] = append(segments[isKept], segment)
	})
	excludes := len(segments[true]) > max(few, len(segments[false]))
	q.request = picking(q.request, q.dimensions, segments[!excludes], excludes)
}

// eachSegment goes through those of a cut that go into the query, with a row that has their labels.
func (q *query) eachSegment(cut []*field, each func(metrics.Segment, row)) {
	request := q.request
	request.By, request.OnlyWithRows, request.Grain = namesOf("WHERE", cut), true, finest(request.Grain, q.grainOf(q.rest...))
	requests := []metrics.Query{request}
	switch {
	case q.planBesideOthers() != nil && request.From == nil && request.To != nil: // its first period starts before the range would
	case q.readsOnlyItsRange():
		requests[0].Grain = ""
	case request.RowsOf != nil: // a count for each day could pass the limit on rows where the metrics do not
		counts := request
		counts.Metrics, counts.Grain = nil, ""
		requests[0].RowsOf = nil
		requests = append(requests, counts)
	}
	seen, r := map[string]bool{}, make(row, q.width)
	for _, request := range requests {
		for _, found := range q.ask(request).Rows {
			setLabels(r, cut, found.Segment)
			if key := keyOf(r...); !seen[key] {
				seen[key] = true
				each(found.Segment, r)
			}
		}
	}
}

// readsOnlyItsRange reports whether the segments of the whole range are those of its periods. A balance's are only its last day's.
func (q *query) readsOnlyItsRange() bool {
	return !slices.ContainsFunc(q.measured, func(c *field) bool { return c.fact.needsDays() })
}

func picking(request metrics.Query, cut []*field, segments []metrics.Segment, excludes bool) metrics.Query {
	if len(segments) > maxPicked {
		fail(pgsql.OverLimit, nowhere, "this picks more than %d segments one by one; define it as a dimension, and use that", maxPicked)
	}
	request.Picks = append(slices.Clip(request.Picks), metrics.Pick{Cut: namesOf("WHERE", cut), Segments: segments, Exclude: excludes})
	return request
}
