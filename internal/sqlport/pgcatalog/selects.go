package pgcatalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// Limits on the work of planning, which DuckDB cannot interrupt.
const (
	maxDepth     = 64
	maxRelations = 64
	maxNodes     = 20_000
)

// printer writes a statement as DuckDB's SQL. It is the allow-list: what it does not know is refused.
type printer struct {
	session *pgsql.Session
	params  []pgsql.Type
	args    []any
	// commons are the numbers of the WITH queries in scope, by their names.
	commons map[string]int
	// copies is how many times DuckDB may repeat what is being printed.
	depth, copies, nodes, relations int
	err                             error
}

// translate returns the SQL and the types of its parameters. With no args, they are null.
func translate(session *pgsql.Session, tree *pg.Node, params []pgsql.Type, args []any) (string, []pgsql.Type, error) {
	p := &printer{session: session, params: slices.Clone(params), args: args, commons: map[string]int{}, copies: 1}
	sql := p.query(tree.GetSelectStmt())
	for i, t := range p.params {
		p.params[i] = cmp.Or(t, pgsql.Text)
	}
	return sql, p.params, p.err
}

func (p *printer) fail(state pgsql.State, format string, args ...any) string {
	if p.err == nil {
		p.err = pgsql.Errorf(state, format, args...)
	}
	return ""
}

func (p *printer) refuse(what string) string {
	return p.fail(pgsql.NotSupported, "a statement about the catalog cannot use %.100s", what)
}

// nested prints a part that DuckDB may repeat.
func (p *printer) nested(copies int, write func() string) string {
	before := p.copies
	p.depth, p.copies = p.depth+1, p.copies*max(copies, 1)
	defer func() { p.depth, p.copies = p.depth-1, before }()
	if p.nodes += p.copies; p.err != nil || p.depth > maxDepth || p.nodes > maxNodes || p.relations > maxRelations {
		return p.fail(pgsql.TooComplex, "this is too complex for a statement about the catalog; split it up")
	}
	return write()
}

func each(nodes []*pg.Node, write func(*pg.Node) string) []string {
	written := make([]string, len(nodes))
	for i, node := range nodes {
		written[i] = write(node)
	}
	return written
}

// clause lists nodes after a keyword, or is empty where there are none.
func clause(keyword string, write func(*pg.Node) string, nodes ...*pg.Node) string {
	if len(nodes) == 0 || nodes[0] == nil {
		return ""
	}
	return keyword + strings.Join(each(nodes, write), ", ")
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func word(n *pg.Node) string        { return n.GetString_().GetSval() }
func identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
func quotedWord(n *pg.Node) string  { return identifier(word(n)) }

func (p *printer) query(s *pg.SelectStmt) string {
	if s == nil || s.IntoClause != nil || len(s.LockingClause) > 0 {
		return p.fail(pgsql.ReadOnly, "this port is read-only")
	}
	if s.WithClause.GetRecursive() || len(s.WindowClause) > 0 || s.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES {
		return p.refuse("RECURSIVE, WINDOW or WITH TIES")
	}
	outer := p.commons
	p.commons = maps.Clone(outer)
	defer func() { p.commons = outer }()
	count := func(n *pg.Node) string { return p.typed(n, pgsql.Int8) }
	return p.nested(1, func() string {
		return clause("WITH ", p.common, s.WithClause.GetCtes()...) + p.body(s) + clause(" ORDER BY ", p.ordering, s.SortClause...) +
			clause(" LIMIT ", count, s.LimitCount) + clause(" OFFSET ", count, s.LimitOffset)
	})
}

// common numbers a WITH query, so that no name of the client's is ever looked up as a table.
func (p *printer) common(n *pg.Node) string {
	common := n.GetCommonTableExpr()
	sql := p.query(common.Ctequery.GetSelectStmt())
	p.relations++
	p.commons[common.Ctename] = p.relations
	return fmt.Sprintf("common%d%s AS MATERIALIZED (%s) ", p.relations, columnList(common.Aliascolnames), sql)
}

func columnList(names []*pg.Node) string {
	return clause("(", quotedWord, names...) + when(len(names) > 0, ")")
}

func (p *printer) body(s *pg.SelectStmt) string {
	switch {
	case s.Larg != nil:
		return fmt.Sprintf("(%s) %s%s (%s)", p.query(s.Larg), strings.TrimPrefix(s.Op.String(), "SETOP_"), when(s.All, " ALL"), p.query(s.Rarg))
	case len(s.ValuesLists) > 0:
		return clause("VALUES ", p.expression, s.ValuesLists...)
	}
	sql := "SELECT " + when(len(s.DistinctClause) > 0, "DISTINCT ")
	if len(s.DistinctClause) > 0 && s.DistinctClause[0].GetNode() != nil {
		sql += clause("ON (", p.expression, s.DistinctClause...) + ") "
	}
	return sql + clause("", p.target, s.TargetList...) + clause(" FROM ", p.source, s.FromClause...) + clause(" WHERE ", p.expression, s.WhereClause) +
		clause(" GROUP BY ", p.expression, s.GroupClause...) + clause(" HAVING ", p.expression, s.HavingClause)
}

func (p *printer) target(n *pg.Node) string {
	name := targetName(n)
	return p.shown(n.GetResTarget().Val) + when(name != "", " AS "+identifier(name))
}

// columnNames are what PostgreSQL calls a query's columns. A star has an empty name.
func columnNames(s *pg.SelectStmt) []string {
	for s.Larg != nil {
		s = s.Larg
	}
	return each(s.TargetList, targetName)
}

func targetName(n *pg.Node) string {
	return cmp.Or(n.GetResTarget().Name, pgsql.ImpliedName(n.GetResTarget().Val))
}

func (p *printer) ordering(n *pg.Node) string {
	by := n.GetSortBy()
	if len(by.UseOp) > 0 {
		return p.refuse("ORDER BY with USING")
	}
	return p.expression(by.Node) + when(by.SortbyDir == pg.SortByDir_SORTBY_DESC, " DESC") +
		when(by.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST, " NULLS FIRST") + when(by.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_LAST, " NULLS LAST")
}

func alias(a *pg.Alias, otherwise string) string {
	name := cmp.Or(a.GetAliasname(), otherwise)
	return when(name != "", " AS "+identifier(name)+columnList(a.GetColnames()))
}

func (p *printer) source(node *pg.Node) string {
	return p.nested(1, func() string {
		switch n := node.Node.(type) {
		case *pg.Node_RangeVar:
			p.relations += p.copies
			return p.relation(n.RangeVar) + alias(n.RangeVar.Alias, n.RangeVar.Relname)
		case *pg.Node_RangeSubselect:
			return "(" + p.query(n.RangeSubselect.Subquery.GetSelectStmt()) + ")" + alias(n.RangeSubselect.Alias, "")
		case *pg.Node_RangeFunction:
			p.relations += p.copies
			return p.tableFunction(n.RangeFunction)
		case *pg.Node_JoinExpr:
			return p.join(n.JoinExpr)
		}
		return p.refuse("this in FROM")
	})
}

func (p *printer) join(j *pg.JoinExpr) string {
	left, right := p.source(j.Larg), p.source(j.Rarg)
	kind, condition := strings.TrimPrefix(j.Jointype.String(), "JOIN_"), clause(" ON ", p.expression, j.Quals)
	switch {
	case j.IsNatural:
		kind = "NATURAL " + kind
	case len(j.UsingClause) > 0:
		condition = " USING " + columnList(j.UsingClause)
	case j.Quals == nil:
		kind = "CROSS"
	}
	return fmt.Sprintf("(%s %s JOIN %s%s)%s", left, kind, right, condition, alias(j.Alias, ""))
}

var schemas = map[string]string{"": "pg.", "pg_catalog": "pg.", "information_schema": "info."}

func (p *printer) relation(r *pg.RangeVar) string {
	if number, ok := p.commons[r.Relname]; ok && r.Schemaname == "" {
		return fmt.Sprint("common", number)
	}
	prefix, ok := schemas[r.Schemaname]
	switch name := prefix + r.Relname; {
	case ok && relations()[name]:
		return name
	case ok && name == "pg.pg_settings": // the connection's own, as SHOW gives them
		rows := []string{row("", "")}
		for _, name := range slices.Sorted(maps.Keys(p.session.Settings)) {
			rows = append(rows, row(name, p.session.Settings[name]))
		}
		return "(FROM (VALUES " + strings.Join(rows, ", ") + ") AS settings(name, setting) WHERE name <> '')"
	case (r.Schemaname == "" || r.Schemaname == pgsql.Schema) && slices.ContainsFunc(p.session.Tables, func(t pgsql.Table) bool { return strings.EqualFold(t.Name, r.Relname) }):
		return p.fail(pgsql.NotSupported, "table %q cannot be read together with VALUES, RECURSIVE, a function in FROM, or the catalog's tables and functions; docs/sql.md lists what this port takes", r.Relname)
	}
	return p.fail(pgsql.UndefinedTable, "relation %.100q does not exist; information_schema.tables lists the tables", when(r.Schemaname != "", r.Schemaname+".")+r.Relname)
}

func (p *printer) tableFunction(f *pg.RangeFunction) string {
	call := f.Functions[0].GetList().GetItems()[0].GetFuncCall()
	name := builtIn(call.GetFuncname())
	if name == "pg_available_extensions" {
		return "pg." + name + alias(f.Alias, name)
	}
	if len(f.Functions) > 1 || f.Ordinality || name != "unnest" && name != "generate_series" {
		return p.refuse(cmp.Or(name, "this") + " in FROM")
	}
	named := cmp.Or(f.Alias.GetAliasname(), name)
	return name + "(" + clause("", p.expression, call.Args...) + ")" + alias(f.Alias, name) + when(len(f.Alias.GetColnames()) == 0, "("+identifier(named)+")")
}

// builtIn is the name of a function, a type or an operator, less the schema that all of PostgreSQL's are in.
func builtIn(names []*pg.Node) string {
	return strings.TrimPrefix(strings.Join(each(names, word), "."), "pg_catalog.")
}
