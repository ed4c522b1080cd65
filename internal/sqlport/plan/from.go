package plan

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// source is a table, a join or a subquery. A subquery that only picks rows and columns keeps its table's
// fields, so that the query around it can still choose the grain and narrow what is read.
type source struct {
	columns []column
	filters []*expr
	// read gives the rows that the fields are places in. It may use the filters to read less.
	read func(filters []*expr) rows
	// facts is set in place of read for a table of metrics, which has rows only once a grain is chosen.
	facts *facts
	// isCondensed is set where SQL would have a row for each of those behind a table of metrics, and this has one for many.
	isCondensed bool
}

type column struct {
	*expr
	table, name string
	// isShadowed is set for a column of USING, which only its table's name reaches.
	isShadowed, isOnlyForJoin bool
}

func exprsOf(columns []column) (exprs []*expr) {
	for _, c := range columns {
		exprs = append(exprs, c.expr)
	}
	return exprs
}

// refer returns columns that read, from some offset on, the values that others gave.
func (p *planner) refer(columns []column, offset int) []column {
	p.step(len(columns))
	referring := slices.Clone(columns)
	for i, c := range columns {
		f := &field{name: c.name, index: offset + i, asOf: asOfBehind(c.expr)}
		if c.field != nil {
			f.period = c.field.period
		}
		referring[i].expr = f.expr(p.typed(c.expr).t, c.measure)
	}
	return referring
}

func (p *planner) scan(s *source) rows {
	return func(yield func(row) bool) {
		for r := range s.read(s.filters) {
			if p.spend(1); p.holds(s.filters, r) && !yield(r) {
				return
			}
		}
	}
}

func (p *planner) project(s *source, exprs []*expr) rows {
	return func(yield func(row) bool) {
		var values row
		for r := range p.scan(s) {
			if values = p.evalInto(values[:0], exprs, r); !yield(values) {
				return
			}
		}
	}
}

func (p *planner) rowsOf(s *source) rows { return p.project(s, exprsOf(s.columns)) }

// cte is a query of a WITH clause, and through outer all those before it. It is bound anew wherever it is named.
type cte struct {
	*pg.CommonTableExpr
	outer *cte
}

// joiner binds a FROM clause.
type joiner struct {
	*planner
	ctes *cte
	// flattens says that a subquery with some of a table's metrics and dimensions may stand for the table itself.
	flattens, flattened bool
}

func (j *joiner) clause(items []*pg.Node) *source {
	if len(items) == 0 {
		return &source{read: func([]*expr) rows { return slices.Values([]row{{}}) }}
	}
	from := j.item(items[0])
	for _, item := range items[1:] {
		from = j.join(from, j.item(item), &pg.JoinExpr{Jointype: pg.JoinType_JOIN_INNER})
	}
	return from
}

func (j *joiner) item(tree *pg.Node) *source {
	switch n := tree.Node.(type) {
	case *pg.Node_RangeVar:
		return named(j.table(n.RangeVar), cmp.Or(n.RangeVar.Alias.GetAliasname(), n.RangeVar.Relname), n.RangeVar.Alias.GetColnames())
	case *pg.Node_RangeSubselect:
		alias := n.RangeSubselect.Alias
		return named(j.subquery(n.RangeSubselect.Subquery, j.ctes), alias.GetAliasname(), alias.GetColnames())
	case *pg.Node_JoinExpr:
		joined := j.join(j.item(n.JoinExpr.Larg), j.item(n.JoinExpr.Rarg), n.JoinExpr)
		if alias := n.JoinExpr.Alias; alias != nil {
			return named(joined, alias.Aliasname, alias.Colnames)
		}
		return joined
	}
	unsupported(nowhere, describeNode(tree)+" in FROM")
	return nil
}

func named(s *source, table string, names []*pg.Node) *source {
	for i := range s.columns {
		if s.columns[i].table = table; i < len(names) {
			s.columns[i].name = names[i].GetString_().GetSval()
		}
	}
	return s
}

func (j *joiner) subquery(tree *pg.Node, ctes *cte) *source {
	s := j.query(tree.GetSelectStmt(), ctes)
	for i, c := range s.columns {
		s.columns[i].expr = j.typed(c.expr)
	}
	if s.facts != nil && !s.isWhole() {
		if j.flattened = j.flattens; !j.flattens {
			return j.closed(s)
		}
	}
	return s
}

func (j *joiner) table(n *pg.RangeVar) *source {
	for c := j.ctes; c != nil && n.Schemaname == ""; c = c.outer {
		if c.Ctename == n.Relname {
			return named(j.subquery(c.Ctequery, c.outer), "", c.Aliascolnames)
		}
	}
	t := j.schema.table(n.Relname)
	if t == nil || n.Schemaname != "" && n.Schemaname != pgsql.Schema {
		j.isOurs = j.isOurs || n.Schemaname != "information_schema" && n.Schemaname != "pg_catalog" && !strings.HasPrefix(n.Relname, "pg_")
		var known []string
		for _, t := range j.schema.tables {
			known = append(known, t.Name)
		}
		name := strings.TrimPrefix(n.Schemaname+"."+n.Relname, ".")
		fail(pgsql.UndefinedTable, n.Location, "relation %q does not exist; %s", name, configs.Suggest(name, "tables", known))
	}
	j.isOurs = true
	j.step(len(t.Columns))
	if t.list == nil {
		return newFacts(j.planner, t)
	}
	s, fields := &source{}, make([]*field, len(t.Columns))
	for i, c := range t.Columns {
		fields[i] = &field{name: c.Name, index: i}
		var m *measure
		if c.Type == pgsql.Float || c.Type == pgsql.Int8 { // its rows overlap: totals and their segments, or periods within periods
			m = &measure{name: t.Name + "." + c.Name}
		}
		s.columns = append(s.columns, column{name: c.Name, expr: fields[i].expr(c.Type, m)})
	}
	fields[asOfPlace].asOf = &asOfColumn{own: fields[asOfPlace]}
	s.read = func(filters []*expr) rows { return t.list(j.planner, fields, filters) }
	return s
}
