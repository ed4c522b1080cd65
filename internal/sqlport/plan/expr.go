package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
	"github.com/noctua-metrics/noctua/metrics"
)

// expr is a typed expression, ready to be evaluated on rows.
type expr struct {
	op   string
	args []*expr
	t    pgsql.Type
	at   int32
	eval func(row) any
	// identity tells leaves of one op apart.
	identity any
	size     int
	// varies is set unless the value is the same on every row.
	varies bool
	// settle gives a quoted literal, a null or a parameter the type that its place asks for.
	settle  func(pgsql.Type) *expr
	field   *field
	measure *measure
}

// field is a place in the rows that a source reads.
type field struct {
	name  string
	index int
	// fact is set in a table of metrics, whose fields get their places only once it is known which are used.
	fact *fact
	// period is set for the one column that tells apart the periods of a metric query's rows.
	period *facts
	// asOf is set for the as-of day of reports or scorecards.
	asOf *asOfColumn
}

func (f *field) isMetric() bool    { return f.fact != nil && f.fact.metric != nil }
func (f *field) isDate() bool      { return f.fact != nil && f.fact.isDate }
func (f *field) isDimension() bool { return f.fact != nil && f.fact.dimension != "" }

func (f *field) expr(t pgsql.Type, m *measure) *expr {
	return &expr{op: "field", t: t, at: nowhere, identity: f, size: 1, varies: true, field: f, measure: m, eval: func(r row) any { return r[f.index] }}
}

func constant(t pgsql.Type, value any, at int32) *expr {
	return &expr{op: "constant", t: t, at: at, identity: value, size: 1, eval: func(row) any { return value }}
}

// node returns an operation on arguments. One that does not vary is worked out once.
func node(op string, t pgsql.Type, at int32, args []*expr, eval func(row) any) *expr {
	e := &expr{op: op, args: args, t: t, at: at, eval: eval, size: 1, measure: measureOf(op, t, args)}
	for _, arg := range args {
		e.size, e.varies = e.size+arg.size, e.varies || arg.varies
	}
	if e.size > maxExprSize {
		fail(pgsql.TooComplex, at, "the expression is too complex; list fewer values, or nest fewer subqueries")
	}
	if !e.varies {
		value := lazily(func() any { return eval(nil) })
		e.eval = func(row) any { return value() }
	}
	return e
}

// strict returns an operation that is null where any argument is.
func strict(op string, t pgsql.Type, at int32, apply func(values []any) any, args ...*expr) *expr {
	values := make([]any, len(args))
	return node(op, t, at, args, func(r row) any {
		for i, arg := range args {
			if values[i] = arg.eval(r); values[i] == nil {
				return nil
			}
		}
		return apply(values)
	})
}

func (e *expr) equals(other *expr) bool {
	return e == other || e.op == other.op && e.t == other.t && e.identity == other.identity && slices.EqualFunc(e.args, other.args, (*expr).equals)
}

// visit goes through an expression from the top, and into the arguments of each part for which enter is true.
func (e *expr) visit(enter func(*expr) bool) {
	if enter(e) {
		for _, arg := range e.args {
			arg.visit(enter)
		}
	}
}

// fieldsOf returns the fields of some kind that expressions use, each once.
func fieldsOf(wanted func(*field) bool, exprs ...*expr) (fields []*field) {
	seen := map[*field]bool{}
	for _, e := range exprs {
		e.visit(func(part *expr) bool {
			if part.field != nil && wanted(part.field) && !seen[part.field] {
				fields, seen[part.field] = append(fields, part.field), true
			}
			return part.varies
		})
	}
	return fields
}

func anyField(*field) bool { return true }

func (e *expr) uses(kind func(*field) bool) bool { return fieldsOf(kind, e) != nil }

// conjuncts returns the conditions that must all hold.
func (e *expr) conjuncts() (parts []*expr) {
	e.visit(func(part *expr) bool {
		if part.op != "and" {
			parts = append(parts, part)
		}
		return part.op == "and"
	})
	return parts
}

func (p *planner) holds(filters []*expr, r row) bool {
	return !slices.ContainsFunc(filters, func(filter *expr) bool {
		p.spend(filter.size)
		return filter.eval(r) != true
	})
}

func (p *planner) evalInto(values row, exprs []*expr, r row) row {
	bytes := 0
	for _, e := range exprs {
		value := e.eval(r)
		p.spend(e.size + textBytes(value)/bytesPerWork)
		if values, bytes = append(values, value), bytes+textBytes(value); bytes > maxRowBytes {
			fail(pgsql.OverLimit, e.at, "a row's texts are too long; the limit is %d bytes", maxRowBytes)
		}
	}
	return values
}

func textBytes(value any) int {
	text, _ := value.(string)
	return len(text)
}

// compare orders two values of one type, neither null. Text goes as labels do everywhere, so 9 is before 10.
func compare(a, b any) int {
	switch a := a.(type) {
	case string:
		if a == "" || b == "" {
			return len(a) - len(b.(string))
		}
		return metrics.CompareLabels(a, b.(string))
	case float64:
		return cmp.Compare(a, b.(float64))
	case int64:
		return cmp.Compare(a, b.(int64))
	case time.Time:
		return a.Compare(b.(time.Time))
	case pgtype.Interval:
		return cmp.Compare(seconds(a), seconds(b.(pgtype.Interval)))
	}
	return strings.Compare(strconv.FormatBool(a.(bool)), strconv.FormatBool(b.(bool)))
}

// keyOf returns text that is the same for equal rows, with nulls equal.
func keyOf(values ...any) string {
	var key []byte
	for _, value := range values {
		switch value := value.(type) {
		case nil:
		case time.Time:
			key = strconv.AppendInt(key, value.UnixMicro(), 36)
		case float64:
			key = strconv.AppendFloat(key, value+0, 'x', -1, 64) // the sum makes -0 into 0
		case pgtype.Interval:
			key = fmt.Append(key, seconds(value))
		default:
			key = pgsql.AppendText(append(key, '='), pgsql.Unknown, value)
		}
		key = append(key, 0)
	}
	return string(key)
}
