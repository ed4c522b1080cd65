package plan

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

func (j *joiner) join(left, right *source, n *pg.JoinExpr) *source {
	if n.IsNatural {
		unsupported(nowhere, "NATURAL JOIN")
	}
	if left.facts != nil || right.facts != nil {
		return j.joinAsFilter(left, right, n)
	}
	width := len(left.columns)
	joined := &source{columns: slices.Concat(j.refer(left.columns, 0), j.refer(right.columns, width)), isCondensed: left.isCondensed || right.isCondensed}
	size := len(joined.columns)
	conditions := j.on(joined, width, n)
	checkAsOf(conditions)
	var leftKeys, rightKeys []*expr
	side := func(e *expr, isLeft bool) bool {
		return !e.uses(func(f *field) bool { return f.index < width != isLeft })
	}
	for _, c := range conditions {
		for i := 0; i < 2 && (c.op == "=" || c.op == "same"); i++ {
			if side(c.args[i], true) && side(c.args[1-i], false) {
				leftKeys, rightKeys = append(leftKeys, c.args[i]), append(rightKeys, c.args[1-i])
			}
		}
	}
	keepsLeft, keepsRight := n.Jointype == pg.JoinType_JOIN_LEFT, n.Jointype == pg.JoinType_JOIN_RIGHT
	if n.Jointype == pg.JoinType_JOIN_FULL {
		keepsLeft, keepsRight = true, true
	}
	joined.read = func([]*expr) rows {
		return func(yield func(row) bool) {
			others, byKey, both := j.collect(j.rowsOf(right)), map[string][]int{}, make(row, size)
			for i, other := range others {
				copy(both[width:], other)
				key := keyOf(j.evalInto(nil, rightKeys, both)...)
				byKey[key] = append(byKey[key], i)
			}
			met := make([]bool, len(others))
			for r := range j.rowsOf(left) {
				copy(both, r)
				alone := true
				for _, i := range byKey[keyOf(j.evalInto(nil, leftKeys, both)...)] {
					if copy(both[width:], others[i]); j.holds(conditions, both) {
						if met[i], alone = true, false; !yield(both) {
							return
						}
					}
				}
				if clear(both[width:]); alone && keepsLeft && !yield(both) {
					return
				}
			}
			clear(both)
			for i, other := range others {
				if copy(both[width:], other); keepsRight && !met[i] && !yield(both) {
					return
				}
			}
		}
	}
	return joined
}

// on binds a join's conditions. The first width of the columns are its left side's.
func (j *joiner) on(joined *source, width int, n *pg.JoinExpr) (conditions []*expr) {
	if n.Quals != nil {
		return (&scope{planner: j.planner, from: joined, ctes: j.ctes}).condition(n.Quals).conjuncts()
	}
	var merged []column
	for _, name := range words(n.UsingClause) {
		var pair []*expr
		for _, side := range [][]column{joined.columns[:width], joined.columns[width:]} {
			at := slices.IndexFunc(side, func(c column) bool { return isName(c.name, name) && !c.isShadowed })
			if at < 0 {
				fail(pgsql.UndefinedColumn, nowhere, "column %q of USING is not on both sides", name)
			}
			side[at].isShadowed, pair = true, append(pair, side[at].expr)
		}
		pair = j.unify(pair...)
		conditions = append(conditions, j.comparison("=", nowhere, pair[0], pair[1]))
		either := pair[0]
		if n.Jointype == pg.JoinType_JOIN_FULL || n.Jointype == pg.JoinType_JOIN_RIGHT {
			either = chosen("coalesce", nowhere, pair, neverBeats)
		}
		merged = append(merged, column{name: name, expr: either})
	}
	joined.columns = append(merged, joined.columns...)
	return conditions
}

// joinAsFilter joins a table of metrics to a list of segments, such as the top few. That is a filter, as long as no segment is listed twice.
func (j *joiner) joinAsFilter(table, list *source, n *pg.JoinExpr) *source {
	if table.facts == nil {
		table, list = list, table
	}
	if list.facts != nil || n.Jointype != pg.JoinType_JOIN_INNER || n.Quals == nil && n.UsingClause == nil {
		fail(pgsql.NotSupported, nowhere, "a table of metrics takes only an inner JOIN … ON that picks its segments; aggregate it in a subquery, and join that")
	}
	var current row
	listed := j.refer(list.columns, 0)
	for i, c := range listed {
		listed[i].expr = &expr{op: "listed", t: c.t, at: nowhere, identity: c.field, size: 1, varies: true, eval: func(row) any { return current[i] }}
	}
	joined := &source{columns: slices.Concat(table.columns, listed), facts: table.facts}
	conditions := j.on(joined, len(table.columns), n)
	for i, c := range joined.columns {
		joined.columns[i].isOnlyForJoin = c.op == "listed"
	}
	segments := lazily(func() []row { return j.collect(j.rowsOf(list)) })
	joined.filters = append(slices.Clip(table.filters), node("joins", pgsql.Bool, nowhere, conditions, func(r row) any {
		found := false
		for _, current = range segments() {
			if !j.holds(conditions, r) {
				continue
			} else if found {
				fail(pgsql.NotSupported, nowhere, "this join would count some rows of the metrics twice; make its other side distinct, or use IN")
			}
			found = true
		}
		return found
	}))
	checkFilters(joined.filters)
	return joined
}
