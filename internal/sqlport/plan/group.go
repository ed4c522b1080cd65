package plan

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

var aggregateNames = []string{"agg", "measure", "sum", "avg", "min", "max", "count"}

// grouping is a GROUP BY and its aggregates. A group's row is its first one, and then the aggregates' values.
type grouping struct {
	keys       []*expr
	aggregates []*aggregate
	// isCalled is set by any aggregate function, even one that a metric answers by itself.
	isCalled bool
	// width is that of the rows that are grouped.
	width int
	// empty is the first row of a total over none, in which the metrics that count give 0 and not null.
	empty row
}

// aggregate is a call of an aggregate function on rows.
type aggregate struct {
	name        string
	arg, filter *expr
	distinct    bool
	at          int32
}

func (s *scope) aggregate(name string, n *pg.FuncCall) *expr {
	g := s.grouping
	if g == nil {
		fail(pgsql.Grouping, n.Location, "%s() is not allowed here; filter by an aggregate in HAVING, and do not nest aggregates", name)
	}
	g.isCalled = true
	a := s.plain().aggregateCall(name, n)
	if s.from.facts != nil {
		if e := s.from.facts.aggregate(a, s.from.meansAllRows()); e != nil {
			return e
		}
	}
	position := slices.IndexFunc(g.aggregates, a.equals)
	if position < 0 {
		position, g.aggregates = len(g.aggregates), append(g.aggregates, a)
	}
	return a.result("aggregate", g.aggregates[position], func(r row) any { return r[g.width+position] })
}

func (s *scope) aggregateCall(name string, n *pg.FuncCall) *aggregate {
	a := &aggregate{name: name, distinct: n.AggDistinct, at: n.Location, arg: constant(pgsql.Bool, true, n.Location)}
	if a.filter = a.arg; n.AggFilter != nil {
		a.filter = s.condition(n.AggFilter)
	}
	if name == "measure" {
		a.name = "agg"
	}
	if n.AggStar && name == "count" {
		return a
	} else if len(n.Args) != 1 {
		fail(pgsql.UndefinedFunction, n.Location, "%s() takes one argument", name)
	}
	if a.arg = s.typed(s.bind(n.Args[0])); a.name == "sum" || a.name == "avg" || a.name == "agg" {
		a.arg = s.coerce(a.arg, pgsql.Float)
	}
	return a
}

func (a *aggregate) equals(other *aggregate) bool {
	return a.name == other.name && a.distinct == other.distinct && a.arg.equals(other.arg) && a.filter.equals(other.filter)
}

func (a *aggregate) result(op string, identity any, eval func(row) any) *expr {
	e := &expr{op: op, t: a.arg.t, at: a.at, identity: identity, size: 1, varies: true, eval: eval, measure: a.arg.measure}
	if a.name == "count" {
		e.t, e.measure = pgsql.Int8, nil
	} else if a.name == "avg" && e.measure != nil {
		e.measure = &measure{name: "an average of " + e.measure.name}
	}
	return e
}

// total is an aggregate over some rows so far.
type total struct {
	count int64
	sum   float64
	best  any
	seen  map[any]bool
}

// add takes a row into a total of rows that agree in the keys.
func (p *planner) add(a *aggregate, t *total, r row, keys []*expr) {
	p.spend(a.arg.size + a.filter.size)
	value := a.arg.eval(r)
	if value == nil || a.filter.eval(r) != true || t.seen[value] {
		return
	}
	if a.distinct {
		if t.seen == nil {
			t.seen = map[any]bool{}
		}
		t.seen[p.hold(row{value})[0]] = true
	}
	switch t.count++; a.name {
	case "count":
	case "min", "max":
		if t.best == nil || compare(value, t.best) < 0 == (a.name == "min") {
			t.best = value
		}
	default:
		if m := a.arg.measure; t.count == 2 && m != nil && (a.name == "avg" && !m.averages || a.name != "avg" && !m.addsUp(keys)) {
			fail(pgsql.Grouping, a.at, "%s() over several rows of %s would not be its value for them together; ask for the metric with AGG() at the grain that you want, or pick one row for each group", a.name, m.name)
		}
		t.sum += value.(float64)
	}
}

func (a *aggregate) value(t *total) any {
	switch {
	case a.name == "count":
		return t.count
	case t.count == 0 || t.best != nil:
		return t.best
	case a.name == "avg":
		return finite(t.sum / float64(t.count))
	}
	return finite(t.sum)
}

// inputs returns what the aggregates read of each row.
func (g *grouping) inputs() (exprs []*expr) {
	for _, a := range g.aggregates {
		exprs = append(exprs, a.arg, a.filter)
	}
	return exprs
}

// check refuses a column that has no one value in a group.
func (g *grouping) check(used []*expr) {
	for _, e := range used {
		e.visit(func(part *expr) bool {
			if !part.varies || slices.ContainsFunc(g.keys, part.equals) {
				return false
			}
			if part.field != nil && !part.field.isMetric() {
				fail(pgsql.Grouping, part.at, "column %q must appear in the GROUP BY clause or be used in an aggregate function", part.field.name)
			}
			return true
		})
	}
}

// impliedGrouping groups a table of metrics by whatever a query without GROUP BY asks for beside metrics.
func impliedGrouping(used []*expr) *grouping {
	g := &grouping{}
	if fieldsOf(anyField, used...) == nil { // SELECT 1 asks whether there are rows, and is no total
		g.keys = []*expr{constant(pgsql.Bool, true, nowhere)}
	}
	for _, e := range used {
		e.visit(func(part *expr) bool {
			isKey := part.varies && !part.uses((*field).isMetric)
			part.visit(func(inner *expr) bool {
				isKey = isKey && inner.op != "window"
				return isKey && inner.varies
			})
			if isKey && !slices.ContainsFunc(g.keys, part.equals) {
				g.keys = append(g.keys, part)
			}
			return !isKey && part.varies
		})
	}
	return g
}

func (p *planner) group(from *source, g *grouping, used []*expr) *source {
	if from.facts != nil {
		return from.facts.group(from.filters, g, used)
	}
	return &source{read: func([]*expr) rows { return p.gather(p.scan(from), g, func(_, _ row) {}) }}
}

// gather gives a row for each group, in the order in which they first came. merge takes each later row into a group's first.
func (p *planner) gather(all rows, g *grouping, merge func(first, later row)) rows {
	type group struct {
		first  row
		totals []total
	}
	return func(yield func(row) bool) {
		var groups []*group
		byKey := map[string]*group{}
		var keys row
		for r := range all {
			keys = p.evalInto(keys[:0], g.keys, r)
			key := keyOf(keys...)
			in := byKey[key]
			if in == nil {
				in = &group{p.hold(r), make([]total, len(g.aggregates))}
				p.keep(3*len(g.aggregates) + len(key)/32)
				byKey[key], groups, g.width = in, append(groups, in), len(r)
			} else {
				merge(in.first, r)
			}
			for i, a := range g.aggregates {
				p.add(a, &in.totals[i], r, g.keys)
			}
		}
		if groups == nil && g.keys == nil {
			groups, g.width = append(groups, &group{g.empty, make([]total, len(g.aggregates))}), len(g.empty)
		}
		var out row
		for _, in := range groups {
			out = append(out[:0], in.first...)
			for i, a := range g.aggregates {
				out = append(out, a.value(&in.totals[i]))
			}
			if !yield(out) {
				return
			}
		}
	}
}
