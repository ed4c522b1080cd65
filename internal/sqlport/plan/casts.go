package plan

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

func isInteger(t pgsql.Type) bool { return t == pgsql.Int4 || t == pgsql.Int8 }
func isNumber(t pgsql.Type) bool  { return isInteger(t) || t == pgsql.Float }
func isTime(t pgsql.Type) bool    { return t == pgsql.Date || t == pgsql.Timestamp }

func (p *planner) parse(t pgsql.Type, text string, at int32) any {
	value, err := pgsql.ParseText(t, text, p.session.Zone)
	if fault, ok := errors.AsType[*pgsql.Error](err); ok {
		check(fault.At(at))
	}
	return value
}

// typed makes text of what has no type yet.
func (p *planner) typed(e *expr) *expr {
	if e.t == pgsql.Unknown {
		return e.settle(pgsql.Text)
	}
	return e
}

// coerce gives an expression a type that it can take with no CAST. Dimensions are text whatever they
// hold, so text can take any type.
func (p *planner) coerce(e *expr, t pgsql.Type) *expr {
	switch {
	case e.t == t:
		return e
	case e.t == pgsql.Unknown:
		return e.settle(t)
	case e.t == pgsql.Text:
		return strict("read", t, e.at, func(v []any) any { return p.parse(t, v[0].(string), e.at) }, e)
	case isInteger(e.t) && t == pgsql.Float && e.op == "constant" && e.identity != nil:
		return constant(t, float64(e.identity.(int64)), e.at)
	case isInteger(e.t) && t == pgsql.Float:
		return strict("cast", t, e.at, func(v []any) any { return float64(v[0].(int64)) }, e)
	case isInteger(e.t) && isInteger(t), e.t == pgsql.Date && t == pgsql.Timestamp:
		return node("cast", t, e.at, []*expr{e}, e.eval)
	}
	fail(pgsql.TypeMismatch, e.at, "this is of type %s, where %s is needed; convert it with CAST", e.t, t)
	return nil
}

// unify gives expressions one type, in which they can be compared or chosen between.
func (p *planner) unify(exprs ...*expr) []*expr {
	has := func(t pgsql.Type) bool { return slices.ContainsFunc(exprs, func(e *expr) bool { return e.t == t }) }
	common := pgsql.Text
	for _, t := range []pgsql.Type{pgsql.Bool, pgsql.Int4, pgsql.Int8, pgsql.Float, pgsql.Interval, pgsql.Date, pgsql.Timestamp} {
		if has(t) {
			common = t
		}
	}
	if isInteger(common) && has(pgsql.Text) {
		common = pgsql.Float
	}
	unified := make([]*expr, len(exprs))
	for i, e := range exprs {
		unified[i] = p.coerce(e, common)
	}
	return unified
}

var castTypes = map[string]pgsql.Type{
	"bool": pgsql.Bool, "int2": pgsql.Int4, "int4": pgsql.Int4, "int8": pgsql.Int8, "float4": pgsql.Float, "float8": pgsql.Float, "numeric": pgsql.Float,
	"text": pgsql.Text, "varchar": pgsql.Text, "date": pgsql.Date, "timestamp": pgsql.Timestamp, "timestamptz": pgtype.TimestamptzOID, "interval": pgsql.Interval,
}

// intervalFields are the units of INTERVAL '1' DAY, by the parser's masks.
var intervalFields = map[int32]string{1 << 1: "month", 1 << 2: "year", 1 << 3: "day", 1 << 10: "hour", 1 << 11: "minute", 1 << 12: "second"}

func (s *scope) typeCast(n *pg.TypeCast) *expr {
	name, sizes, at := pgsql.LastWord(n.TypeName.Names), n.TypeName.Typmods, n.TypeName.Location
	t, ok := castTypes[name]
	if !ok || len(n.TypeName.ArrayBounds) > 0 {
		unsupported(at, "the type "+name)
	}
	size := func(i int) int32 { return sizes[i].GetAConst().GetIval().GetIval() }
	if text := n.Arg.GetAConst().GetSval(); t == pgsql.Interval && len(sizes) > 0 {
		if text == nil || intervalFields[size(0)] == "" {
			unsupported(at, "this form of interval")
		}
		return constant(t, s.parse(t, text.Sval+" "+intervalFields[size(0)], at), at)
	}
	e := s.cast(s.bind(n.Arg), t, at)
	switch {
	case name == "numeric" && len(sizes) == 1:
		return s.function("round", at, e)
	case name == "numeric" && len(sizes) == 2:
		return s.function("round", at, e, constant(pgsql.Int4, int64(size(1)), at))
	case name == "varchar" && len(sizes) == 1:
		return s.function("left", at, e, constant(pgsql.Int4, int64(size(0)), at))
	}
	return e
}

func (p *planner) cast(e *expr, t pgsql.Type, at int32) *expr {
	if e.t == pgsql.Unknown {
		e = e.settle(t)
	}
	convert := func(apply func(any) any) *expr {
		return strict("cast", t.Native(), at, func(v []any) any { return apply(v[0]) }, e)
	}
	switch {
	case t == pgsql.Date && (isTime(e.t) || e.t == pgsql.Text):
		if e.t == pgsql.Text {
			e = p.coerce(e, t)
		}
		return convert(func(v any) any { return dayOf(v.(time.Time)).Midnight() })
	case t == pgtype.TimestamptzOID && e.t == pgsql.Text:
		return convert(func(v any) any { return p.parse(t, v.(string), at) })
	case t == pgsql.Text && e.t == pgsql.Bool:
		return convert(func(v any) any { return strconv.FormatBool(v.(bool)) })
	case t == pgsql.Text && e.t != t:
		return convert(func(v any) any { return string(pgsql.AppendText(nil, e.t, v)) })
	case t == pgsql.Bool && isInteger(e.t):
		return convert(func(v any) any { return v != int64(0) })
	case isInteger(t) && e.t == pgsql.Bool:
		return convert(func(v any) any { return map[any]int64{true: 1}[v] })
	case isInteger(t) && isNumber(e.t):
		return convert(func(v any) any { return toInteger(v, t, at) })
	}
	return p.coerce(e, t.Native())
}

func toInteger(value any, t pgsql.Type, at int32) int64 {
	whole, fits := value.(int64)
	if number, ok := value.(float64); ok {
		whole, fits = int64(math.Round(number)), math.Abs(number) < math.MaxInt64
	}
	if !fits || t == pgsql.Int4 && whole != int64(int32(whole)) {
		fail(pgsql.OutOfRange, at, "%v is out of range for type %s", value, t)
	}
	return whole
}
