package plan

import (
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/metrics"
)

// preview is a SELECT of all a table's columns with a LIMIT, which is how tools show what a table looks like.
type preview struct {
	span func() (first, end int64)
	// isLatest is set where the last days' rows will do: with no order, or with the newest first.
	isLatest bool
}

// fitPreview leaves out what does not go together, and returns the keys that are left.
func (q *query) fitPreview(keys, filters []*expr) []*expr {
	var blank []string
	needed := append(fieldsOf((*field).isDate, keys...), fieldsOf(anyField, filters...)...)
	q.measured = slices.DeleteFunc(q.measured, func(metric *field) bool {
		isLeftOut := !metric.fact.hasAll(needed)
		if isLeftOut {
			blank = append(blank, metric.name)
		}
		return isLeftOut
	})
	keys = slices.DeleteFunc(keys, func(key *expr) bool {
		cuts := fieldsOf(anyField, key)
		isLeftOut := slices.ContainsFunc(q.measured, func(metric *field) bool { return !metric.fact.hasAll(cuts) })
		if isLeftOut {
			blank = append(blank, cuts[0].name)
		}
		return isLeftOut
	})
	if blank != nil {
		q.note("Not all of this table's columns go together, so this preview leaves these null, and totals over those that are dimensions: " + strings.Join(blank, ", ") + ".")
	}
	return keys
}

// days returns those of the query's range, in order.
func (q *query) days(onlyWithRows bool) (days []calendar.Date) {
	request := q.request
	request.By, request.Grain, request.OnlyWithRows = nil, calendar.Day, onlyWithRows
	for _, r := range q.ask(request).Rows {
		days = append(days, r.Dates[0])
	}
	return days
}

// latest reads no more of the last days than the limit needs. The newest come first, so that pages follow each other.
func (q *query) latest(request metrics.Query) *metrics.Result {
	_, wanted := q.preview.span()
	days := q.days(true)
	request.Order = app.Texts("ORDER BY", "-date")
	if at := slices.IndexFunc(q.measured, func(c *field) bool { return c.fact.metric.CountsRows() }); at >= 0 { // a day's busiest segments show the most
		request.Order = append(request.Order, app.Texts("ORDER BY", "-"+q.measured[at].fact.metric.Name)...)
	}
	for count := 1; count < len(days); count *= 8 {
		recent := request
		recent.From = &days[len(days)-count]
		if result := q.ask(recent); int64(len(result.Rows)) >= wanted {
			return result
		}
	}
	return q.ask(request)
}
