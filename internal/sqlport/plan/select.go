package plan

import (
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

func (p *planner) query(n *pg.SelectStmt, ctes *cte) *source {
	if n == nil || n.IntoClause != nil || n.LockingClause != nil {
		fail(pgsql.ReadOnly, nowhere, "this port is read-only; it takes a plain SELECT")
	}
	for _, item := range n.WithClause.GetCtes() {
		if ctes = (&cte{item.GetCommonTableExpr(), ctes}); ctes.Ctequery.GetSelectStmt() == nil {
			fail(pgsql.ReadOnly, ctes.Location, "this port is read-only; it takes a plain SELECT")
		}
	}
	switch {
	case n.WithClause.GetRecursive() || n.ValuesLists != nil || n.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES:
		unsupported(nowhere, "RECURSIVE, VALUES or WITH TIES")
	case n.Op != pg.SetOperation_SETOP_NONE:
		s := &scope{planner: p, from: p.union(n, ctes), ctes: ctes}
		return s.finish(n, s.from, s.from.columns, s.orderBy(n.SortClause, s.from.columns))
	}
	// Where it can, a query goes through a subquery to the metrics themselves, and so gets each at its own grain.
	var result *source
	j := &joiner{planner: p, ctes: ctes, flattens: true}
	if err := try(func() { result = j.selection(n) }); !j.flattened {
		check(err)
	} else if err != nil || result == nil {
		return (&joiner{planner: p, ctes: ctes}).selection(n)
	}
	return result
}

// selection binds one SELECT. It gives nil if that went through a subquery whose own rows it needs.
func (j *joiner) selection(n *pg.SelectStmt) *source {
	from := j.clause(n.FromClause)
	s := &scope{planner: j.planner, from: from, ctes: j.ctes, grouping: &grouping{}, windows: &windows{definitions: n.WindowClause}}
	if n.WhereClause != nil {
		from.filters = slices.Concat(from.filters, s.plain().condition(n.WhereClause).conjuncts())
		checkFilters(from.filters)
		checkAsOf(from.filters)
	}
	targets := s.targets(n.TargetList)
	if len(targets) > maxColumns {
		fail(pgsql.OverLimit, nowhere, "a result can have %d columns; name those that you need", maxColumns)
	}
	g := s.grouping
	for _, item := range n.GroupClause {
		key := s.plain().output(item, targets, false)
		key.visit(func(part *expr) bool {
			if part.op == "aggregate" || part.op == "window" || part.field != nil && part.field.isMetric() {
				fail(pgsql.Grouping, key.at, "a metric or an aggregate cannot be grouped by; group by dimensions and dates, and leave metrics out of GROUP BY")
			}
			return part.varies
		})
		g.keys = append(g.keys, key)
	}
	var having []*expr
	if n.HavingClause != nil {
		having = (&scope{planner: s.planner, from: from, ctes: s.ctes, grouping: g}).condition(n.HavingClause).conjuncts()
	}
	order := s.orderBy(n.SortClause, targets)
	used := slices.Concat(exprsOf(targets), having, order.keys)
	checkAsOfIsAsked(slices.Concat(used, g.keys, g.inputs()))
	isPlain := n.DistinctClause == nil && n.SortClause == nil && n.LimitCount == nil && n.LimitOffset == nil && s.windows.calls == nil
	switch isGrouped := g.keys != nil || g.isCalled || having != nil; {
	case isGrouped:
		if g.check(used); from.isCondensed {
			checkCondensed(g.aggregates)
		}
		from = j.group(from, g, used)
		from.filters = having
	case j.flattened:
		return nil
	case isPlain:
		return &source{columns: targets, filters: from.filters, read: from.read, facts: from.facts, isCondensed: from.isCondensed}
	case from.facts != nil:
		isWhole := (&source{columns: targets, facts: from.facts}).isWhole()
		// A window looks at rows beyond the limit, which a preview does not read.
		if isWhole && n.LimitCount != nil && s.windows.calls == nil {
			from.facts.preview = &preview{span: s.span(n), isLatest: order.keys == nil || isDate(order.keys[0]) && order.descending[0]}
		}
		from = j.group(from, impliedGrouping(used), used)
		from.isCondensed = isWhole || fieldsOf((*field).isMetric, used...) == nil
	}
	if s.windows.calls != nil {
		// Beside the table's own metrics, a window is plainly over their values.
		if from.isCondensed && fieldsOf((*field).isMetric, used...) == nil {
			checkCondensed(s.windows.aggregates)
		}
		from = j.windowed(from, s.windows)
	}
	return s.finish(n, from, targets, order)
}

// closed returns a source that has rows of its own. For a table of metrics they are at the grain of the columns chosen.
func (p *planner) closed(s *source) *source {
	if s.facts == nil {
		return s
	}
	used := exprsOf(s.columns)
	grouped := p.group(s, impliedGrouping(used), used)
	return &source{columns: p.results(s.columns, s.facts), isCondensed: s.meansAllRows(), read: func([]*expr) rows { return p.project(grouped, used) }}
}

// results returns columns that read the values which the targets gave.
func (p *planner) results(targets []column, of *facts) []column {
	columns := p.refer(targets, 0)
	for i, c := range targets {
		if of != nil && of.isPeriod(c.expr) {
			columns[i].field.period = of
		}
	}
	return columns
}

// span binds OFFSET and LIMIT, and gives the positions of the first row and of the one after the last.
func (s *scope) span(n *pg.SelectStmt) func() (first, end int64) {
	count := func(tree *pg.Node, otherwise int64) func() int64 {
		e := null(nowhere)
		if tree != nil {
			e = (&scope{planner: s.planner, from: &source{}, ctes: s.ctes}).bind(tree)
		}
		e = s.cast(e, pgsql.Int8, e.at)
		return func() int64 {
			value, ok := e.eval(nil).(int64)
			if !ok {
				return otherwise
			} else if value < 0 {
				fail(pgsql.BadParameter, e.at, "LIMIT and OFFSET must not be negative")
			}
			return min(value, math.MaxInt64/2)
		}
	}
	offset, limit := count(n.LimitOffset, 0), count(n.LimitCount, math.MaxInt64/2)
	return func() (int64, int64) { return offset(), offset() + limit() }
}

// finish works out the select list, and applies DISTINCT, ORDER BY and LIMIT.
func (s *scope) finish(n *pg.SelectStmt, from *source, targets []column, order ordering) *source {
	exprs, span := exprsOf(targets), s.span(n)
	for _, item := range n.DistinctClause {
		if item.Node != nil {
			unsupported(nowhere, "DISTINCT ON")
		}
	}
	for _, key := range order.keys {
		if n.DistinctClause != nil && key.varies && !slices.ContainsFunc(exprs, key.equals) {
			fail(pgsql.UndefinedColumn, key.at, "for SELECT DISTINCT, ORDER BY expressions must appear in select list")
		}
	}
	return &source{columns: s.results(targets, s.from.facts), isCondensed: from.isCondensed && n.DistinctClause == nil, read: func([]*expr) rows {
		return func(yield func(row) bool) {
			first, end := span()
			if first == end {
				return
			}
			all := s.project(from, slices.Concat(exprs, order.keys))
			if n.DistinctClause != nil {
				all = s.distinct(all)
			}
			if order.keys != nil {
				kept := s.collect(all)
				s.sort(kept, order)
				all = slices.Values(kept)
			}
			var position int64
			for r := range all {
				if position++; position > first && !yield(r[:len(exprs)]) || position == end {
					return
				}
			}
		}
	}}
}

func (p *planner) distinct(all rows) rows {
	return func(yield func(row) bool) {
		seen := map[string]bool{}
		for r := range all {
			if key := keyOf(r...); !seen[key] {
				if seen[key] = true; !yield(p.hold(r)) {
					return
				}
			}
		}
	}
}

func (p *planner) union(n *pg.SelectStmt, ctes *cte) *source {
	left, right := p.closed(p.query(n.Larg, ctes)), p.closed(p.query(n.Rarg, ctes))
	if n.Op != pg.SetOperation_SETOP_UNION {
		unsupported(nowhere, "INTERSECT or EXCEPT")
	} else if len(left.columns) != len(right.columns) {
		fail(pgsql.Syntax, nowhere, "each UNION query must have the same number of columns")
	}
	united := &source{isCondensed: n.All && (left.isCondensed || right.isCondensed)}
	for i, c := range left.columns {
		pair := p.unify(c.expr, right.columns[i].expr)
		left.columns[i].expr, right.columns[i].expr = pair[0], pair[1]
		united.columns = append(united.columns, column{name: c.name, expr: (&field{name: c.name, index: i, asOf: asOfBehind(pair...)}).expr(pair[0].t, pair[0].measure.and(pair[1].measure))})
	}
	all := func(yield func(row) bool) {
		for _, side := range []*source{left, right} {
			for r := range p.rowsOf(side) {
				if !yield(r) {
					return
				}
			}
		}
	}
	if united.read = func([]*expr) rows { return all }; !n.All {
		united.read = func([]*expr) rows { return p.distinct(all) }
	}
	return united
}
