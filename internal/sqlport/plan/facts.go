package plan

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// facts is one mention of a table of metrics. It stands for all the rows behind them, so it has none of its own.
type facts struct {
	*planner
	table  *table
	fields []*field
	// notes say how the statement's aggregates were read.
	notes    []string
	preview  *preview
	filtered []*filtered
	// hasPeriods is set where it is grouped by time, and period where one key tells the periods apart.
	hasPeriods bool
	period     *expr
}

func newFacts(p *planner, t *table) *source {
	f := &facts{planner: p, table: t}
	s := &source{facts: f}
	for i, c := range t.Columns {
		f.fields = append(f.fields, &field{name: c.Name, fact: &t.facts[i]})
		s.columns = append(s.columns, column{name: c.Name, expr: f.fields[i].expr(c.Type, t.facts[i].measureIn(f))})
	}
	return s
}

// isWhole reports whether a source has all the columns of its table of metrics, as they are.
func (s *source) isWhole() bool {
	bare := slices.DeleteFunc(exprsOf(s.columns), func(e *expr) bool { return e.field == nil })
	return len(fieldsOf(anyField, bare...)) == len(s.facts.fields)
}

// meansAllRows reports whether a SELECT from a table of metrics would, in SQL, list the rows behind it. One that picks metrics asks for their values.
func (s *source) meansAllRows() bool {
	return s.isWhole() || fieldsOf((*field).isMetric, exprsOf(s.columns)...) == nil
}

// checkCondensed refuses an aggregate that depends on how many rows each condensed one stands for.
func checkCondensed(aggregates []*aggregate) {
	for _, a := range aggregates {
		if !a.distinct && (a.name == "count" || a.name == "avg" || a.name != "min" && a.name != "max" && a.arg.measure == nil) {
			fail(pgsql.Grouping, a.at, "%s() here would go over segments and days, and not over the rows behind them; aggregate the table of metrics itself, or put GROUP BY or DISTINCT in the SELECT that reads it", a.name)
		}
	}
}

func checkFilters(filters []*expr) {
	for _, filter := range filters {
		if used := fieldsOf((*field).isMetric, filter); used != nil {
			fail(pgsql.Grouping, filter.at, "%s is a metric, which has no value in a single row; filter by it with HAVING AGG(%[1]s)", used[0].name)
		}
	}
}

// aggregate returns what a call means where metrics answer it. It gives nil for one over dates or labels.
func (f *facts) aggregate(a *aggregate, hasAllRows bool) *expr {
	if a.name != "agg" && a.arg.varies && (a.distinct || a.name == "min" || a.name == "max") && fieldsOf((*field).isMetric, a.arg, a.filter) == nil {
		return nil
	}
	if a.distinct {
		fail(pgsql.Grouping, a.at, "a metric takes no DISTINCT; write AGG(the metric)")
	}
	orZero := a.asFilter()
	value := f.metricValue(a, hasAllRows)
	if a.filter.identity != true {
		checkFilters([]*expr{a.filter})
		value = f.withFilter(value, a.filter, orZero)
	}
	if a.name == "count" {
		return f.cast(value, pgsql.Int8, a.at)
	}
	return value
}

func (f *facts) metricValue(a *aggregate, hasAllRows bool) *expr {
	used, name := fieldsOf((*field).isMetric, a.arg), strings.ToUpper(a.name)
	switch {
	case a.name == "count" && a.arg.op == "constant" && a.arg.identity != nil, a.name == "sum" && a.arg.identity == 1.0:
		return f.count(a.at, hasAllRows)
	case used == nil:
		fail(pgsql.Grouping, a.at, "%s() of this has no meaning here, as the table has no single rows; use a metric, COUNT(DISTINCT …), MIN or MAX", name)
	case a.name == "agg" && a.arg.measure != nil:
		return a.arg
	}
	metric, isBare := used[0].fact.metric, a.arg.field != nil
	isAll := func(agg configs.Agg) bool { return isBare && metric.Agg == agg }
	switch {
	case a.name == "min" && isAll(configs.Min), a.name == "max" && isAll(configs.Max), a.name == "avg" && isAll(configs.Avg):
	case a.name == "sum" && isSumOfMetrics(a.arg), a.name == "avg" && isBare && !metric.IsLinear():
		if m := a.arg.measure; !m.sums || m.within != nil {
			f.notes = append(f.notes, fmt.Sprintf("%s does not add up over rows, so %s() gives its own value for each group, as AGG() does.", m.name, name))
		}
	default:
		fail(pgsql.Grouping, a.at, "%s() of this would not be a value of the metric %s, which has its own way to aggregate; write AGG(%[2]s) or, for the %[1]s of its values by day or segment, group in a subquery", name, used[0].name)
	}
	return a.arg
}

// count is COUNT(*), which can only mean the rows of one source.
func (f *facts) count(at int32, hasAllRows bool) *expr {
	position := slices.IndexFunc(f.fields, func(c *field) bool { return c.isMetric() && c.fact.metric.CountsRows() })
	if f.table.source == nil || position < 0 || !hasAllRows {
		fail(pgsql.Grouping, at, "COUNT(*) needs the table of one source that has a metric with `agg: count` and no filter; write AGG(a metric) or, to count a result's rows, group in a subquery")
	}
	counter := f.fields[position]
	return counter.expr(pgsql.Float, counter.fact.measureIn(f))
}

// group returns the metrics at the grain of a grouping.
func (f *facts) group(filters []*expr, g *grouping, used []*expr) *source {
	if times := slices.DeleteFunc(slices.Clone(g.keys), func(key *expr) bool { return !key.uses((*field).isDate) }); len(times) > 0 {
		if f.hasPeriods = true; len(times) == 1 {
			f.period = times[0]
		}
	}
	return &source{read: func([]*expr) rows {
		f.note(f.notes...)
		f.answerFiltered(filters, g.keys)
		return f.grouped(filters, g, used)
	}}
}

func (f *facts) grouped(filters []*expr, g *grouping, used []*expr) rows {
	q := f.newQuery(filters, g, used)
	if g.keys != nil && g.aggregates == nil && q.isAtGrainOf(g.keys) {
		return q.rows
	}
	if g.aggregates == nil {
		q.keys = g.keys
	}
	g.empty = make(row, q.width)
	for _, c := range q.measured {
		if !c.fact.needsDays() {
			g.empty[c.index] = c.fact.overNoRows(math.NaN())
		}
	}
	return f.gather(q.rows, g, q.merge)
}
