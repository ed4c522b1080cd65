package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// bind turns PostgreSQL's tree into ours. Whatever has no case here is refused.
func (s *scope) bind(tree *pg.Node) *expr {
	s.step(1)
	switch n := tree.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return s.column(n.ColumnRef)
	case *pg.Node_AConst:
		return s.literal(n.AConst)
	case *pg.Node_ParamRef:
		return s.param(int(n.ParamRef.Number)-1, n.ParamRef.Location)
	case *pg.Node_TypeCast:
		return s.typeCast(n.TypeCast)
	case *pg.Node_AExpr:
		return s.operator(n.AExpr)
	case *pg.Node_BoolExpr:
		var args []*expr
		for _, arg := range n.BoolExpr.Args {
			args = append(args, s.condition(arg))
		}
		if n.BoolExpr.Boolop == pg.BoolExprType_NOT_EXPR {
			return negatedIf(true, args[0])
		}
		return logic(n.BoolExpr.Boolop == pg.BoolExprType_OR_EXPR, args...)
	case *pg.Node_NullTest:
		return negatedIf(n.NullTest.Nulltesttype == pg.NullTestType_IS_NOT_NULL, is("null", nil, s.typed(s.bind(n.NullTest.Arg))))
	case *pg.Node_BooleanTest:
		test := n.BooleanTest.Booltesttype.String()
		word := strings.ToLower(test[strings.LastIndex(test, "_")+1:])
		return negatedIf(strings.Contains(test, "_NOT_"), is(word, map[string]any{"true": true, "false": false}[word], s.condition(n.BooleanTest.Arg)))
	case *pg.Node_CaseExpr:
		return s.caseOf(n.CaseExpr)
	case *pg.Node_CoalesceExpr:
		return s.choice("coalesce", n.CoalesceExpr.Location, n.CoalesceExpr.Args, neverBeats)
	case *pg.Node_MinMaxExpr:
		if n.MinMaxExpr.Op == pg.MinMaxOp_IS_LEAST {
			return s.choice("least", n.MinMaxExpr.Location, n.MinMaxExpr.Args, func(a, b any) bool { return compare(a, b) < 0 })
		}
		return s.choice("greatest", n.MinMaxExpr.Location, n.MinMaxExpr.Args, func(a, b any) bool { return compare(a, b) > 0 })
	case *pg.Node_FuncCall:
		return s.call(n.FuncCall)
	case *pg.Node_SqlvalueFunction:
		return s.clock(n.SqlvalueFunction)
	case *pg.Node_SubLink:
		return s.subquery(n.SubLink)
	}
	unsupported(nowhere, describeNode(tree))
	return nil
}

func describeNode(tree *pg.Node) string {
	message := tree.ProtoReflect()
	if kind := message.WhichOneof(message.Descriptor().Oneofs().Get(0)); kind != nil {
		return "this syntax (" + strings.ReplaceAll(string(kind.Name()), "_", " ") + ")"
	}
	return "this syntax"
}

func (s *scope) bindAll(trees []*pg.Node) (exprs []*expr) {
	for _, tree := range trees {
		exprs = append(exprs, s.bind(tree))
	}
	return exprs
}

func (s *scope) condition(tree *pg.Node) *expr { return s.coerce(s.bind(tree), pgsql.Bool) }

func (s *scope) literal(n *pg.A_Const) *expr {
	switch value := n.Val.(type) {
	case *pg.A_Const_Ival:
		return constant(pgsql.Int4, int64(value.Ival.Ival), n.Location)
	case *pg.A_Const_Fval:
		text := strings.ReplaceAll(value.Fval.Fval, "_", "")
		if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
			return constant(pgsql.Int8, whole, n.Location)
		}
		return constant(pgsql.Float, s.parse(pgsql.Float, text, n.Location), n.Location)
	case *pg.A_Const_Boolval:
		return constant(pgsql.Bool, value.Boolval.Boolval, n.Location)
	case *pg.A_Const_Sval:
		e := constant(pgsql.Unknown, value.Sval.Sval, n.Location)
		e.settle = func(t pgsql.Type) *expr {
			return constant(t.Native(), s.parse(t, value.Sval.Sval, n.Location), n.Location)
		}
		return e
	case *pg.A_Const_Bsval:
		unsupported(n.Location, "strings of bits")
	}
	return null(n.Location)
}

func null(at int32) *expr {
	e := constant(pgsql.Unknown, nil, at)
	e.settle = func(t pgsql.Type) *expr { return constant(t.Native(), nil, at) }
	return e
}

func (p *planner) param(index int, at int32) *expr {
	if index < 0 || index >= maxParams {
		fail(pgsql.UndefinedParameter, at, "there is no parameter $%d", index+1)
	}
	if index >= len(p.params) {
		p.params = append(p.params, make([]pgsql.Type, index+1-len(p.params))...)
	}
	e := &expr{op: "param", t: p.params[index].Native(), at: at, identity: index, size: 1, eval: func(row) any { return p.args[index] }}
	if e.t == pgsql.Unknown {
		e.settle = func(t pgsql.Type) *expr {
			if p.params[index].Native() == pgsql.Unknown {
				p.params[index] = t
			}
			return p.coerce(p.param(index, at), t.Native())
		}
	}
	return e
}

func negatedIf(negate bool, e *expr) *expr {
	if !negate {
		return e
	}
	return strict("not", pgsql.Bool, e.at, func(v []any) any { return !v[0].(bool) }, e)
}

func allOf(args ...*expr) *expr { return logic(false, args...) }
func anyOf(args ...*expr) *expr { return logic(true, args...) }

// logic returns OR, which one true argument decides, or AND, which a false one does.
func logic(isOr bool, args ...*expr) *expr {
	return node(map[bool]string{true: "or", false: "and"}[isOr], pgsql.Bool, args[0].at, args, func(r row) any {
		var outcome any = !isOr
		for _, arg := range args {
			switch arg.eval(r) {
			case isOr:
				return isOr
			case nil:
				outcome = nil
			}
		}
		return outcome
	})
}

func is(word string, value any, arg *expr) *expr {
	return node("is "+word, pgsql.Bool, arg.at, []*expr{arg}, func(r row) any { return arg.eval(r) == value })
}

func (s *scope) caseOf(n *pg.CaseExpr) *expr {
	var tests, results []*expr
	var operand *expr
	if n.Arg != nil {
		operand = s.bind(n.Arg)
	}
	for _, arg := range n.Args {
		when := arg.GetCaseWhen()
		if results = append(results, s.bind(when.Result)); operand != nil {
			tests = append(tests, s.comparison("=", when.Location, operand, s.bind(when.Expr)))
		} else {
			tests = append(tests, s.condition(when.Expr))
		}
	}
	if results = append(results, null(n.Location)); n.Defresult != nil {
		results[len(tests)] = s.bind(n.Defresult)
	}
	results = s.unify(results...)
	return node("case", results[0].t, n.Location, slices.Concat(tests, results), func(r row) any {
		for i, test := range tests {
			if test.eval(r) == true {
				return results[i].eval(r)
			}
		}
		return results[len(tests)].eval(r)
	})
}

func (s *scope) choice(op string, at int32, trees []*pg.Node, beats func(a, b any) bool) *expr {
	return chosen(op, at, s.unify(s.bindAll(trees)...), beats)
}

func neverBeats(_, _ any) bool { return false }

// chosen returns the first argument that is not null, unless a later one beats it.
func chosen(op string, at int32, args []*expr, beats func(a, b any) bool) *expr {
	return node(op, args[0].t, at, args, func(r row) (best any) {
		for _, arg := range args {
			if value := arg.eval(r); value != nil && (best == nil || beats(value, best)) {
				best = value
			}
		}
		return best
	})
}

// subquery binds one that does not depend on the row, and so is run once.
func (s *scope) subquery(n *pg.SubLink) *expr {
	inner := s.closed(s.query(n.Subselect.GetSelectStmt(), s.ctes))
	if n.SubLinkType != pg.SubLinkType_EXISTS_SUBLINK && len(inner.columns) != 1 {
		fail(pgsql.Syntax, n.Location, "this subquery must have one column")
	}
	var e *expr
	switch {
	case n.SubLinkType == pg.SubLinkType_EXISTS_SUBLINK:
		e = node("exists", pgsql.Bool, n.Location, nil, func(row) any {
			for range s.rowsOf(inner) {
				return true
			}
			return false
		})
	case n.SubLinkType == pg.SubLinkType_EXPR_SUBLINK:
		only := s.typed(inner.columns[0].expr)
		e = node("subquery", only.t, n.Location, nil, func(row) any {
			found := s.collect(s.project(inner, []*expr{only}))
			if len(found) > 1 {
				fail(pgsql.TooManyValues, n.Location, "this subquery gives more than one row; add LIMIT 1, or use IN")
			}
			return append(found, row{nil})[0][0]
		})
		e.measure = only.measure
	case n.SubLinkType == pg.SubLinkType_ANY_SUBLINK && cmp.Or(append(words(n.OperName), "=")...) == "=":
		pair := s.unify(s.bind(n.Testexpr), inner.columns[0].expr)
		e = member(pair[0], n.Location, func() (values []any) {
			for _, r := range s.collect(s.project(inner, pair[1:])) {
				values = append(values, r[0])
			}
			return values
		})
	default:
		unsupported(n.Location, "this kind of subquery")
	}
	return e.identified(n)
}

// identified makes an expression equal only to others of the same origin.
func (e *expr) identified(origin any) *expr {
	e.identity = origin
	return e
}
