package pgcatalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

const maxParams = 1000

func (p *printer) expression(node *pg.Node) string { return p.repeated(1, node) }

func (p *printer) repeated(copies int, node *pg.Node) string {
	return p.nested(copies, func() string {
		switch n := node.GetNode().(type) {
		case *pg.Node_AConst:
			return p.constant(n.AConst)
		case *pg.Node_ParamRef:
			return p.parameter(n.ParamRef, pgsql.Unknown)
		case *pg.Node_ColumnRef:
			fields := n.ColumnRef.Fields
			return strings.Join(each(fields[max(len(fields)-2, 0):], func(field *pg.Node) string { return cmp.Or(when(field.GetAStar() != nil, "*"), quotedWord(field)) }), ".")
		case *pg.Node_List:
			return "(" + clause("", p.expression, n.List.Items...) + ")"
		case *pg.Node_AExpr:
			return "(" + p.operation(n.AExpr) + ")"
		case *pg.Node_BoolExpr:
			operator := strings.TrimSuffix(n.BoolExpr.Boolop.String(), "_EXPR")
			return "(" + when(operator == "NOT", "NOT ") + strings.Join(each(n.BoolExpr.Args, p.expression), " "+operator+" ") + ")"
		case *pg.Node_NullTest:
			return "(" + p.expression(n.NullTest.Arg) + " " + strings.ReplaceAll(n.NullTest.Nulltesttype.String(), "_", " ") + ")"
		case *pg.Node_BooleanTest:
			return "(" + p.expression(n.BooleanTest.Arg) + " " + strings.ReplaceAll(n.BooleanTest.Booltesttype.String(), "_", " ") + ")"
		case *pg.Node_CaseExpr:
			return p.choice(n.CaseExpr)
		case *pg.Node_CoalesceExpr:
			return "coalesce(" + clause("", p.expression, n.CoalesceExpr.Args...) + ")"
		case *pg.Node_CollateClause: // all text is in the order of its bytes
			return p.expression(n.CollateClause.Arg)
		case *pg.Node_TypeCast:
			return p.cast(n.TypeCast)
		case *pg.Node_FuncCall:
			return p.call(n.FuncCall)
		case *pg.Node_SqlvalueFunction:
			return p.call(&pg.FuncCall{Funcname: []*pg.Node{pg.MakeStrNode(pgsql.ImpliedName(node))}})
		case *pg.Node_SubLink:
			return p.subquery(n.SubLink)
		case *pg.Node_AArrayExpr:
			return bounded("["+clause("", p.expression, n.AArrayExpr.Elements...)+"]", maxMadeBytes)
		case *pg.Node_AIndirection:
			return p.part(n.AIndirection)
		}
		return p.refuse("an expression of the kind " + strings.TrimPrefix(fmt.Sprintf("%T", node.GetNode()), "*pg_query.Node_"))
	})
}

func (p *printer) constant(c *pg.A_Const) string {
	switch value := c.Val.(type) {
	case nil:
		return "NULL"
	case *pg.A_Const_Sval:
		return expr.Quote(value.Sval.Sval)
	case *pg.A_Const_Ival:
		return fmt.Sprint(value.Ival.Ival)
	case *pg.A_Const_Boolval:
		return fmt.Sprint(value.Boolval.Boolval)
	case *pg.A_Const_Fval:
		_, err := strconv.ParseInt(value.Fval.Fval, 10, 64)
		return expr.Quote(value.Fval.Fval) + cmp.Or(when(err == nil, "::BIGINT"), "::DOUBLE")
	}
	return p.refuse("a string of bits")
}

// typed prints an expression where a parameter of no declared type would take this one.
func (p *printer) typed(n *pg.Node, t pgsql.Type) string {
	if ref := n.GetParamRef(); ref != nil {
		return p.parameter(ref, t)
	}
	return p.expression(n)
}

func (p *printer) parameter(ref *pg.ParamRef, implied pgsql.Type) string {
	i := int(ref.Number) - 1
	if i < 0 || i >= maxParams {
		return p.fail(pgsql.UndefinedParameter, "there is no parameter $%d", ref.Number)
	}
	p.params = append(p.params, make([]pgsql.Type, max(i+1-len(p.params), 0))...)
	if p.params[i].Native() == pgsql.Unknown {
		p.params[i] = cmp.Or(implied, pgsql.Text)
	}
	t, value := p.params[i].Native(), "NULL"
	if i < len(p.args) && p.args[i] != nil {
		value = expr.Quote(string(pgsql.AppendText(nil, t, p.args[i])))
	}
	if len(value) > maxMadeBytes {
		return p.fail(pgsql.OverLimit, "a parameter of a statement about the catalog can have %d bytes", maxMadeBytes)
	}
	return value + "::" + cmp.Or(findType(func(known knownType) bool { return known.oid == t }).duck, "VARCHAR")
}

// text returns the value of a string, or of a parameter that has one.
func (p *printer) text(n *pg.Node) (string, bool) {
	if i := int(n.GetParamRef().GetNumber()) - 1; i >= 0 && i < len(p.args) {
		text, ok := p.args[i].(string)
		return text, ok
	}
	value := n.GetAConst().GetSval()
	return value.GetSval(), value != nil
}

var operators = map[string]string{
	"=": "%s = %s", "<>": "%s <> %s", "<": "%s < %s", "<=": "%s <= %s", ">": "%s > %s", ">=": "%s >= %s",
	"+": "%s + %s", "-": "%s - %s", "*": "%s * %s", "/": "%s / %s", "%": "%s %% %s", "&": "%s & %s", "|": "%s | %s",
	"||": bounded("%s || %s", maxMadeBytes),
	"~":  "regexp_matches(%s, %s)", "!~": "NOT regexp_matches(%s, %s)", "~*": "regexp_matches(%s, %s, 'i')", "!~*": "NOT regexp_matches(%s, %s, 'i')",
	"~~": `%s LIKE %s ESCAPE '\'`, "!~~": `%s NOT LIKE %s ESCAPE '\'`, "~~*": `%s ILIKE %s ESCAPE '\'`, "!~~*": `%s NOT ILIKE %s ESCAPE '\'`,
}

func (p *printer) operation(e *pg.A_Expr) string {
	operator, left := builtIn(e.Name), "0"
	if e.Lexpr != nil {
		copies := len(e.Rexpr.GetList().GetItems())
		if e.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			copies = 2
		}
		left = p.repeated(copies, e.Lexpr)
	} else if operator != "-" && operator != "+" {
		return p.refuse("the operator " + operator)
	}
	right := func(n *pg.Node) string { return p.typed(n, impliedType(e.Lexpr)) }
	switch e.Kind {
	case pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_LIKE, pg.A_Expr_Kind_AEXPR_ILIKE:
		form, ok := operators[operator]
		if call := e.Rexpr.GetFuncCall(); builtIn(call.GetFuncname()) == "like_escape" && len(call.Args) == 2 && strings.Contains(form, "ESCAPE") {
			return fmt.Sprintf(strings.Replace(form, `'\'`, "%s", 1), left, right(call.Args[0]), right(call.Args[1]))
		} else if ok {
			return fmt.Sprintf(form, left, right(e.Rexpr))
		}
	case pg.A_Expr_Kind_AEXPR_IN:
		return left + when(operator == "<>", " NOT") + " IN (" + clause("", right, e.Rexpr.GetList().GetItems()...) + ")"
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		if all := e.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL; all && operator == "<>" || !all && operator == "=" {
			return when(all, "NOT ") + "list_contains(" + p.list(e.Rexpr, impliedType(e.Lexpr)) + ", " + left + ")"
		}
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return left + " IS " + when(e.Kind == pg.A_Expr_Kind_AEXPR_NOT_DISTINCT, "NOT ") + "DISTINCT FROM " + right(e.Rexpr)
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return "nullif(" + left + ", " + right(e.Rexpr) + ")"
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN:
		return left + " " + operator + " " + strings.Join(each(e.Rexpr.GetList().GetItems(), right), " AND ")
	}
	return p.refuse("the operator " + operator + " in this way")
}

// impliedType is that of a parameter which is compared with an expression.
func impliedType(n *pg.Node) pgsql.Type {
	if n.GetColumnRef() != nil && isNumberColumn(pgsql.ImpliedName(n)) {
		return pgsql.Int8
	}
	return pgsql.Text
}

// list prints an array, which may be written as text: '{a,b}'.
func (p *printer) list(n *pg.Node, element pgsql.Type) string {
	known := findType(func(t knownType) bool { return t.oid == element })
	sql := p.typed(n, known.list)
	if text, ok := p.text(n); ok {
		var items []string
		if err := pgtype.NewMap().Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, []byte(text), &items); err != nil {
			return p.fail(pgsql.BadText, "%.60q is not an array; write it like '{a,b}'", text)
		}
		for i, item := range items {
			items[i] = expr.Quote(item)
		}
		sql = "[" + strings.Join(items, ", ") + "]"
	} else if n.GetParamRef() == nil {
		return sql
	}
	return "CAST(" + sql + " AS " + known.duck + "[])"
}

func (p *printer) choice(c *pg.CaseExpr) string {
	sql := "CASE" + clause(" ", func(n *pg.Node) string { return p.repeated(len(c.Args), n) }, c.Arg)
	for _, branch := range c.Args {
		sql += " WHEN " + p.expression(branch.GetCaseWhen().Expr) + " THEN " + p.expression(branch.GetCaseWhen().Result)
	}
	return sql + clause(" ELSE ", p.expression, c.Defresult) + " END"
}

func (p *printer) subquery(link *pg.SubLink) string {
	sql := "(" + p.query(link.Subselect.GetSelectStmt()) + ")"
	switch operator := cmp.Or(builtIn(link.OperName), "="); {
	case link.SubLinkType == pg.SubLinkType_EXPR_SUBLINK:
		return sql
	case link.SubLinkType == pg.SubLinkType_EXISTS_SUBLINK:
		return "(EXISTS " + sql + ")"
	case link.SubLinkType == pg.SubLinkType_ARRAY_SUBLINK:
		return "ARRAY" + sql
	case link.SubLinkType == pg.SubLinkType_ANY_SUBLINK && operator == "=":
		return "(" + p.expression(link.Testexpr) + " IN " + sql + ")"
	}
	return p.refuse("this comparison with a subquery")
}

// part prints an element of an array, or a field of a record.
func (p *printer) part(n *pg.A_Indirection) string {
	sql, step := p.expression(n.Arg), n.Indirection[0]
	switch index := step.GetAIndices(); {
	case len(n.Indirection) > 1:
	case index != nil && !index.IsSlice:
		return "(" + sql + ")[" + p.typed(index.Uidx, pgsql.Int4) + "]"
	case word(step) != "":
		return "struct_extract(" + sql + ", " + expr.Quote(word(step)) + ")"
	}
	return p.refuse("a slice, or a part of a part")
}

func (p *printer) cast(c *pg.TypeCast) string {
	name := builtIn(c.TypeName.Names)
	if named := objects(name, p.session); named != nil {
		return p.objectID(name, named, c.Arg, true)
	}
	if name == "regproc" { // the catalog holds functions by their names
		text, _ := p.text(c.Arg)
		return cmp.Or(when(text != "", expr.Quote(strings.TrimPrefix(text, "pg_catalog."))), p.expression(c.Arg))
	}
	switch t := findType(func(t knownType) bool { return t.name == name }); {
	case t.duck == "":
		return p.refuse("the type " + name)
	case len(c.TypeName.ArrayBounds) > 0:
		return "CAST(" + p.list(c.Arg, t.oid) + " AS " + t.duck + "[])"
	case t.duck == "VARCHAR":
		return "CAST(" + p.shown(c.Arg) + " AS VARCHAR)"
	default:
		return "CAST(" + p.typed(c.Arg, t.oid) + " AS " + t.duck + ")"
	}
}

// objectID prints a cast to a type such as regclass, whose values are ids until they are shown.
func (p *printer) objectID(kind string, named map[int64]string, n *pg.Node, mustExist bool) string {
	ids := map[string]int64{}
	for id, name := range named {
		for _, spelling := range []string{name, identifier(name)} {
			for _, schema := range []string{"", "pg_catalog.", "public.", `"public".`} {
				ids[schema+spelling] = id
			}
		}
	}
	if kind == "regtype" {
		for _, t := range knownTypes {
			ids[t.name] = int64(t.oid)
		}
	}
	if text, ok := p.text(n); ok && mustExist {
		if id, err := strconv.ParseInt(text, 10, 64); err == nil || ids[text] != 0 {
			return fmt.Sprintf("CAST(%d AS BIGINT)", cmp.Or(id, ids[text]))
		}
		return p.fail(pgsql.UndefinedTable, "%s %.100q does not exist", strings.TrimPrefix(strings.Replace(kind, "class", "relation", 1), "reg"), text)
	}
	var pairs []string
	for name, id := range ids {
		pairs = append(pairs, fmt.Sprintf("%s: %d", expr.Quote(name), id))
	}
	p.nodes += p.copies * len(pairs) / 16
	return fmt.Sprintf("list_transform([CAST(%s AS VARCHAR)], lambda named: coalesce(TRY_CAST(named AS BIGINT), (MAP {%s})[named]))[1]", p.expression(n), strings.Join(pairs, ", "))
}

// shown prints an expression as it reads: an object's id becomes its name.
func (p *printer) shown(n *pg.Node) string {
	kind := cmp.Or(builtIn(n.GetTypeCast().GetTypeName().GetNames()), strings.TrimPrefix(builtIn(n.GetFuncCall().GetFuncname()), "to_"))
	if named := objects(kind, p.session); named != nil {
		return fill(lookup(named), []string{p.expression(n)})
	}
	return p.expression(n)
}

// lookup is the form of SQL that gives the name for an id.
func lookup(named map[int64]string) string {
	var pairs []string
	for _, id := range slices.Sorted(maps.Keys(named)) {
		pairs = append(pairs, fmt.Sprintf("%d: %s", id, literalForm(named[id])))
	}
	return "(MAP {" + strings.Join(pairs, ", ") + "})[CAST(%[1]s AS BIGINT)]"
}
