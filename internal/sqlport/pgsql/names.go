package pgsql

import (
	"cmp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// Unnamed is the name of a column that nothing suggests one for.
const Unnamed = "?column?"

// LastWord returns the last part of a name with dots. That of a star is empty.
func LastWord(parts []*pg.Node) string { return parts[len(parts)-1].GetString_().GetSval() }

// ImpliedName returns what PostgreSQL calls a column that has no alias.
func ImpliedName(node *pg.Node) string {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return LastWord(n.ColumnRef.Fields)
	case *pg.Node_FuncCall:
		return LastWord(n.FuncCall.Funcname)
	case *pg.Node_TypeCast:
		if name := ImpliedName(n.TypeCast.Arg); name != Unnamed {
			return name
		}
		return LastWord(n.TypeCast.TypeName.Names)
	case *pg.Node_AIndirection:
		return cmp.Or(LastWord(n.AIndirection.Indirection), ImpliedName(n.AIndirection.Arg))
	case *pg.Node_SqlvalueFunction:
		return strings.ToLower(strings.TrimPrefix(n.SqlvalueFunction.Op.String(), "SVFOP_"))
	case *pg.Node_CaseExpr:
		return "case"
	case *pg.Node_CoalesceExpr:
		return "coalesce"
	}
	return Unnamed
}
