package plan

import (
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

var comparisons = map[string]func(order int) bool{
	"=": func(o int) bool { return o == 0 }, "<>": func(o int) bool { return o != 0 },
	"<": func(o int) bool { return o < 0 }, "<=": func(o int) bool { return o <= 0 },
	">": func(o int) bool { return o > 0 }, ">=": func(o int) bool { return o >= 0 },
}

func (s *scope) operator(n *pg.A_Expr) *expr {
	symbol, at := pgsql.LastWord(n.Name), n.Location
	if n.Lexpr == nil {
		if symbol != "-" && symbol != "+" {
			unsupported(at, "the operator "+symbol)
		}
		return s.arithmetic("*", at, constant(pgsql.Int4, map[string]int64{"-": -1, "+": 1}[symbol], at), s.bind(n.Rexpr))
	}
	left := s.bind(n.Lexpr)
	switch n.Kind {
	case pg.A_Expr_Kind_AEXPR_IN:
		return negatedIf(symbol == "<>", s.in(at, left, s.bindAll(n.Rexpr.GetList().GetItems())))
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		if isAll := n.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL; symbol == "=" && !isAll || symbol == "<>" && isAll {
			return negatedIf(isAll, s.inArray(at, left, n.Rexpr))
		}
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN:
		ends := s.bindAll(n.Rexpr.GetList().GetItems())
		return negatedIf(n.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN, allOf(s.comparison(">=", at, left, ends[0]), s.comparison("<=", at, left, ends[1])))
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		args := s.unify(left, s.bind(n.Rexpr))
		return negatedIf(n.Kind == pg.A_Expr_Kind_AEXPR_DISTINCT, node("same", pgsql.Bool, at, args, func(r row) any { return args[0].eval(r) == args[1].eval(r) }))
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		args := s.unify(left, s.bind(n.Rexpr))
		return node("nullif", args[0].t, at, args, func(r row) any {
			if value := args[0].eval(r); value != args[1].eval(r) {
				return value
			}
			return nil
		})
	case pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_LIKE, pg.A_Expr_Kind_AEXPR_ILIKE:
		switch right := s.bind(n.Rexpr); {
		case comparisons[symbol] != nil:
			return s.comparison(symbol, at, left, right)
		case slices.Contains([]string{"~", "~*", "~~", "~~*"}, strings.TrimPrefix(symbol, "!")):
			return negatedIf(symbol[0] == '!', s.match(strings.TrimPrefix(symbol, "!"), at, left, right))
		case symbol == "||":
			return strict(symbol, pgsql.Text, at, func(v []any) any { return s.joined(v[0].(string), v[1].(string), at) }, s.cast(left, pgsql.Text, at), s.cast(right, pgsql.Text, at))
		case symbol == "^":
			return s.function("power", at, left, right)
		case len(symbol) == 1 && strings.ContainsAny(symbol, "+-*/%"):
			return s.arithmetic(symbol, at, left, right)
		}
	}
	unsupported(at, "this use of "+symbol)
	return nil
}

func (p *planner) comparison(symbol string, at int32, left, right *expr) *expr {
	holds := comparisons[symbol]
	return strict(symbol, pgsql.Bool, at, func(v []any) any {
		p.spend((textBytes(v[0]) + textBytes(v[1])) / bytesPerWork)
		return holds(compare(v[0], v[1]))
	}, p.unify(left, right)...)
}

func (p *planner) in(at int32, value *expr, list []*expr) *expr {
	if len(list) > 0 && slices.ContainsFunc(list, func(e *expr) bool { return e.varies }) {
		var tests []*expr
		for _, item := range list {
			tests = append(tests, p.comparison("=", at, value, item))
		}
		return anyOf(tests...)
	}
	args := p.unify(append([]*expr{value}, list...)...)
	e := member(args[0], at, func() []any { return p.evalInto(nil, args[1:], nil) })
	e.args[1].args = args[1:] // after its size was counted, as the list is read only once
	return e
}

// member is IN. Its second argument stands for all the values, which are found once.
func member(value *expr, at int32, list func() []any) *expr {
	values := node("list", value.t, at, nil, func(row) any { return list() })
	set := lazily(func() map[any]bool {
		set := map[any]bool{}
		for _, item := range values.eval(nil).([]any) {
			set[item] = true
		}
		return set
	})
	return node("in", pgsql.Bool, at, []*expr{value, values}, func(r row) any {
		switch sought, set := value.eval(r), set(); {
		case sought != nil && set[sought]:
			return true
		case set[nil] || sought == nil && len(set) > 0:
			return nil
		}
		return false
	})
}

var arrayTypes = map[pgsql.Type]pgsql.Type{pgsql.Text: pgtype.TextArrayOID, pgsql.Date: pgtype.DateArrayOID, pgsql.Float: pgtype.Float8ArrayOID}

// inArray is = ANY, which is how drivers send a list.
func (s *scope) inArray(at int32, value *expr, array *pg.Node) *expr {
	if cast := array.GetTypeCast(); len(cast.GetTypeName().GetArrayBounds()) == 1 {
		array = cast.Arg
	}
	if items := array.GetAArrayExpr(); items != nil {
		return s.in(at, value, s.bindAll(items.Elements))
	}
	value, text := s.typed(value), s.bind(array)
	if t, ok := arrayTypes[value.t]; ok && text.t == pgsql.Unknown {
		text = text.settle(t)
	}
	if text = s.typed(text); text.varies || text.t != pgsql.Text {
		unsupported(at, "this kind of array")
	}
	return member(value, at, func() []any {
		var items []*string
		written, ok := text.eval(nil).(string)
		if !ok {
			return []any{nil}
		} else if err := pgtype.NewMap().Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, []byte(written), &items); err != nil {
			fail(pgsql.BadText, at, "this is not an array; write it like '{web,app}'")
		}
		values := make([]any, len(items))
		for i, item := range items {
			if item != nil {
				values[i] = s.parse(value.t, *item, at)
			}
		}
		return values
	}).identified(array)
}
