package plan

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// scope is what the expressions of one SELECT can name.
type scope struct {
	*planner
	from *source
	ctes *cte
	// grouping and windows take the calls of aggregate and window functions, where those are allowed.
	grouping *grouping
	windows  *windows
}

// plain returns the scope for a place in which nothing can be aggregated.
func (s *scope) plain() *scope { return &scope{planner: s.planner, from: s.from, ctes: s.ctes} }

func words(nodes []*pg.Node) (parts []string) {
	for _, n := range nodes {
		parts = append(parts, n.GetString_().GetSval())
	}
	return parts
}

// find returns the columns that a name could mean. A dimension's path works with or without quotes
// around it and, where only one path leads to it, can be left out.
func (s *scope) find(parts []string) []column {
	if len(parts) > 2 && parts[0] == pgsql.Schema {
		parts = parts[1:]
	}
	whole, rest := strings.Join(parts, "."), strings.Join(parts[1:], ".")
	for _, matches := range []func(column) bool{
		func(c column) bool { return len(parts) == 1 && c.name == whole && !c.isShadowed },
		func(c column) bool { return len(parts) > 1 && isName(c.table, parts[0]) && c.name == rest },
		func(c column) bool { return len(parts) > 1 && isName(c.table, parts[0]) && isName(c.name, rest) },
		func(c column) bool { return isName(c.name, whole) && !c.isShadowed },
		func(c column) bool {
			return c.field != nil && c.field.isDimension() && strings.HasSuffix(strings.ToLower(c.name), "."+strings.ToLower(whole))
		},
	} {
		var found []column
		for _, c := range s.from.columns {
			if matches(c) {
				found = append(found, c)
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

func (s *scope) column(ref *pg.ColumnRef) *expr {
	parts := words(ref.Fields)
	if slices.Contains(parts, "") {
		unsupported(ref.Location, "* inside an expression")
	}
	found, name := s.find(parts), strings.Join(parts, ".")
	var known []string
	if len(found) == 0 {
		// To suggest the bare name would turn a.x = b.x into a test that always holds.
		if len(parts) == 2 && slices.ContainsFunc(s.from.columns, func(c column) bool { return isName(c.name, parts[1]) }) &&
			!slices.ContainsFunc(s.from.columns, func(c column) bool { return isName(c.table, parts[0]) }) {
			fail(pgsql.UndefinedTable, ref.Location, "this FROM clause has no table %q; a subquery cannot refer to the outer row, so group it and join it instead", parts[0])
		}
		for _, c := range s.from.columns {
			known = append(known, c.name)
		}
		fail(pgsql.UndefinedColumn, ref.Location, "column %q does not exist; %s", name, configs.Suggest(name, "columns", known))
	}
	if len(found) > 1 {
		for _, c := range found {
			known = append(known, c.table+`."`+c.name+`"`)
		}
		fail(pgsql.AmbiguousColumn, ref.Location, "column reference %q is ambiguous; write %s", name, strings.Join(known, " or "))
	}
	return s.placed(found[0], ref.Location)
}

// placed returns one more use of a column. Planning goes through all of its expression again, so all of it counts.
func (p *planner) placed(c column, at int32) *expr {
	p.step(c.size)
	if c.isOnlyForJoin {
		fail(pgsql.NotSupported, at, "a join to a table of metrics only picks its rows, so %q can stand only in ON; aggregate the metrics in a subquery, and join that", c.name)
	}
	placed := *c.expr
	placed.at = at
	return &placed
}

// targets binds the select list.
func (s *scope) targets(list []*pg.Node) (columns []column) {
	for _, item := range list {
		target := item.GetResTarget()
		ref := target.Val.GetColumnRef()
		if ref == nil || ref.Fields[len(ref.Fields)-1].GetAStar() == nil {
			c := column{name: target.Name, expr: s.bind(target.Val)}
			if c.name == "" {
				c.name = s.nameOf(target.Val)
			}
			columns = append(columns, c)
			continue
		}
		before, qualifiers := len(columns), ref.Fields[:len(ref.Fields)-1]
		for _, c := range s.from.columns {
			if len(qualifiers) == 0 && !c.isShadowed || len(qualifiers) > 0 && isName(c.table, pgsql.LastWord(qualifiers)) {
				columns = append(columns, column{name: c.name, expr: s.placed(c, ref.Location)})
			}
		}
		if len(columns) == before {
			fail(pgsql.UndefinedTable, ref.Location, "this * stands for no columns; name a table of the FROM clause")
		}
	}
	return columns
}

// nameOf names a column that has no alias. It keeps the project's spelling, and AGG(metric) goes by the metric.
func (s *scope) nameOf(tree *pg.Node) string {
	implied := pgsql.ImpliedName(tree)
	switch n := tree.Node.(type) {
	case *pg.Node_ColumnRef:
		if name := s.find(words(n.ColumnRef.Fields))[0].name; isName(name, strings.Join(words(n.ColumnRef.Fields), ".")) {
			return name
		}
	case *pg.Node_FuncCall:
		if implied == "agg" || implied == "measure" {
			return s.nameOf(n.FuncCall.Args[0])
		}
	case *pg.Node_TypeCast:
		if name := s.nameOf(n.TypeCast.Arg); name != pgsql.Unnamed {
			return name
		}
		return pgsql.LastWord(n.TypeCast.TypeName.Names)
	}
	return implied
}

// meansInput reports whether a name in GROUP BY is a column's and not an alias. As in SQL the column
// comes first, but not where it matches only without its path or in another case.
func (s *scope) meansInput(name string, targets []column) bool {
	found := s.find([]string{name})
	return len(found) == 1 && (found[0].name == name || !slices.ContainsFunc(targets, func(c column) bool {
		return c.name == name || isName(c.name, name) && !isName(found[0].name, name)
	}))
}

// output binds an item of GROUP BY or ORDER BY, which may be a position or a name in the select list.
func (s *scope) output(n *pg.Node, targets []column, targetsFirst bool) *expr {
	if c := n.GetAConst(); c.GetIval() != nil {
		if position := int(c.GetIval().Ival); position >= 1 && position <= len(targets) {
			return s.placed(targets[position-1], targets[position-1].at)
		}
		fail(pgsql.UndefinedColumn, c.Location, "position %d is not in the select list", c.GetIval().Ival)
	}
	if ref := n.GetColumnRef(); len(ref.GetFields()) == 1 && (targetsFirst || !s.meansInput(pgsql.LastWord(ref.Fields), targets)) {
		name := pgsql.LastWord(ref.Fields)
		for _, matches := range []func(column) bool{func(c column) bool { return c.name == name }, func(c column) bool { return isName(c.name, name) }} {
			if at := slices.IndexFunc(targets, matches); at >= 0 {
				if slices.ContainsFunc(targets, func(c column) bool { return matches(c) && !c.equals(targets[at].expr) }) {
					fail(pgsql.AmbiguousColumn, ref.Location, "two columns of the select list are named %q; give its position", name)
				}
				return s.placed(targets[at], targets[at].at)
			}
		}
	}
	return s.bind(n)
}
