package plan

import (
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
	"github.com/noctua-metrics/noctua/metrics"
)

// query is the metric query behind a SELECT. Its rows have a blank, the date, the dimensions and the metrics.
type query struct {
	*facts
	request              metrics.Query
	dimensions, measured []*field
	width                int
	// isEmpty is set where the filters keep nothing, and rest are those that only the rows themselves can settle.
	isEmpty bool
	rest    []*expr
	// keys are set where several of its segments may fall in one group.
	keys []*expr
}

const blankPlace, datePlace, firstLabelPlace = 0, 1, 2

func (f *facts) newQuery(filters []*expr, g *grouping, used []*expr) *query {
	cutting := slices.Concat(g.keys, g.inputs())
	q := &query{facts: f, measured: fieldsOf((*field).isMetric, used...)}
	cuts := fieldsOf(anyField, slices.Concat(cutting, filters)...)
	if f.preview != nil {
		cutting = q.fitPreview(cutting, filters)
	}
	// The first and last dates, and the values of a dimension, are those that have rows, whatever a metric beside them leaves out.
	listsRows, bySegment := q.measured == nil || g.aggregates != nil, fieldsOf((*field).isDimension, g.keys...) != nil
	var carriers []*field
	if listsRows {
		carriers = q.carriers(cuts)
	} else if bySegment {
		carriers = q.groupCarriers()
	}
	if len(q.measured)+len(carriers) == 0 {
		fail(pgsql.BadParameter, nowhere, "no metric shows the rows that have all of these columns; choose them from the table of one source")
	}
	q.request.Metrics, q.request.RowsOf = metricNames(q.measured), metricNames(carriers)
	q.request.RowsSetRange, q.request.OnlyWithRows = listsRows, listsRows || f.preview != nil
	q.request.Grain = f.grainOf(cutting...)
	if g.aggregates != nil {
		q.checkBeside(g)
	}
	q.narrow(filters)
	// A segment whose rows are all on days that the filters drop is no group. Only a balance or a window needs the days with none.
	if q.rest != nil && bySegment && f.grainOf(g.keys...) == "" && q.readsOnlyItsRange() {
		q.request.OnlyWithRows = true
	}
	q.request.Grain = finest(q.request.Grain, f.grainOf(q.rest...))
	q.checkOpenEnds(g)
	q.place(fieldsOf((*field).isDimension, slices.Concat(cutting, q.rest)...))
	return q
}

// checkBeside refuses a metric whose days or grain are not those of the aggregates of dates and labels beside it.
func (q *query) checkBeside(g *grouping) {
	for _, c := range q.measured {
		if c.fact.isOfItsPeriod && q.request.Grain != q.grainOf(g.keys...) || c.fact.looksBack() || c.fact.needsDays() && q.request.Grain != calendar.Day {
			fail(pgsql.Grouping, g.aggregates[0].at, "%s does not add up over days, so it cannot stand beside an aggregate of dates or dimensions; ask for the two apart", c.name)
		}
	}
}

// checkOpenEnds refuses a plan whose days would not be those that it has in the plain query of the same groups.
func (q *query) checkOpenEnds(g *grouping) {
	r, grouped, plan := q.request, q.grainOf(g.keys...), q.planBesideOthers()
	if plan == nil || q.isEmpty || grouped == calendar.Day || r.Grain == "" && r.From == nil && r.To == nil {
		return
	}
	if r.RowsSetRange && (r.From == nil || r.To == nil) || r.From == nil && grouped != "" && r.Grain != grouped {
		fail(pgsql.Grouping, nowhere, "%s is read only as far as the data beside it, which this aggregate or filter would move; give both ends, as in date BETWEEN '2026-01-01' AND '2026-12-31'", plan.name)
	}
}

// planBesideOthers returns a measured metric that takes its range from other data, or nil.
func (q *query) planBesideOthers() *field {
	at := slices.IndexFunc(q.measured, func(c *field) bool { return c.fact.followsOthers })
	if at < 0 || len(q.measured) == 1 && len(q.measured[0].fact.metric.Aggregates) == 1 {
		return nil
	}
	return q.measured[at]
}

// place settles the dimensions, and where each field is in a row.
func (q *query) place(dimensions []*field) {
	for _, c := range q.fields {
		if c.index = blankPlace; c.isDate() {
			c.index = datePlace
		}
	}
	q.dimensions, q.request.By, q.width = dimensions, namesOf("GROUP BY", dimensions), firstLabelPlace
	for _, c := range slices.Concat(dimensions, q.measured) {
		c.index, q.width = q.width, q.width+1
	}
}

func namesOf(clause string, dimensions []*field) (names []configs.Text) {
	for _, c := range dimensions {
		names = append(names, app.Texts(clause, c.fact.dimension)...)
	}
	return names
}

func metricNames(fields []*field) (names []configs.Text) {
	for _, c := range fields {
		names = append(names, app.Texts("SELECT", c.fact.metric.Name)...)
	}
	return names
}

func setLabels(r row, dimensions []*field, segment metrics.Segment) {
	for i, c := range dimensions {
		r[c.index] = label(segment[i])
	}
}

// ask answers a query whole or not at all: a tool would draw a missing metric as a gap, and show no notice.
func (p *planner) ask(request metrics.Query) *metrics.Result {
	result, err := p.view.Query(p.ctx, request)
	check(err)
	checkWhole(result.Value.Failures)
	return result.Value
}

func checkWhole(failures metrics.Failures) {
	if len(failures) > 0 {
		fail(pgsql.DataFault, nowhere, "%s", strings.Join(failures.Notes(), "\n"))
	}
}

func label(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func (q *query) rows(yield func(row) bool) {
	if q.isEmpty {
		return
	}
	for _, part := range q.parts(q.keys) {
		if !q.rowsOfPart(part, yield) {
			return
		}
	}
}

func (q *query) rowsOfPart(part part, yield func(row) bool) bool {
	var result *metrics.Result
	if q.preview != nil && q.preview.isLatest && q.request.Grain == calendar.Day && q.rest == nil && part.others == nil {
		result = q.latest(part.request)
	} else {
		result = q.ask(part.request)
	}
	q.note(result.Notes...)
	q.reserve(len(result.Rows) * len(result.Columns)) // a slow client keeps it in memory, cached or not
	r, day := make(row, q.width), calendar.Date(0)
	setLabels(r, part.others, part.standIn)
	for _, from := range result.Rows {
		if q.request.Grain != "" && (from.Dates[0] != day || r[datePlace] == nil) {
			day, r[datePlace] = from.Dates[0], from.Dates[0].Midnight()
		}
		setLabels(r, part.cut, from.Segment)
		for i, c := range q.measured {
			r[c.index] = finite(from.Numbers[i])
		}
		if q.spend(1); q.holds(q.rest, r) && !yield(r) {
			return false
		}
	}
	return true
}

// isAtGrainOf reports whether no two of the rows can agree in all the keys.
func (q *query) isAtGrainOf(keys []*expr) bool {
	for _, c := range q.dimensions {
		if !slices.ContainsFunc(keys, func(key *expr) bool { return key.field == c }) {
			return false
		}
	}
	return q.request.Grain == "" || slices.ContainsFunc(keys, func(key *expr) bool {
		key = withoutTimeCasts(key)
		return isDate(key) || key.op == "date_trunc" && q.ownGrain(key) == q.request.Grain
	})
}

// merge adds up two rows that fall in one group, where that gives the metric's value.
func (q *query) merge(first, later row) {
	samePeriod := first[datePlace] == later[datePlace]
	for _, c := range q.measured {
		metric := c.fact.metric
		a, hasFirst := first[c.index].(float64)
		b, hasLater := later[c.index].(float64)
		// Where one of its parts has no data, a row has no value, and the other parts would be lost.
		if !c.fact.measure.sums || c.fact.isOfItsPeriod && !samePeriod || (!hasFirst || !hasLater) && len(metric.Aggregates) > 1 {
			fail(pgsql.Grouping, nowhere, "%s cannot be added up from its parts, which this grouping or filter needs; group by plain dimensions and date_trunc(), and filter by one run of days, or define the expression as a dimension", metric.Name)
		}
		if hasLater {
			first[c.index] = a + b
		}
	}
}
