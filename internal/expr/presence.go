package expr

import (
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/dialect"
)

// Present prints whether a row has the value. It agrees with the sum, which makes their ratio an average.
func (v Value) Present(d *dialect.Dialect) (string, error) {
	sql, err := v.As(v.Type)
	if v.Type == Text {
		return "(" + sql + " <> '')", err
	}
	if err != nil {
		sql, err = v.Label(d)
	}
	return "(" + sql + " IS NOT NULL)", err
}

// Supplied prints whether a row has the columns that the value needs. Unlike Present, it fails on no row.
func (v Value) Supplied(d *dialect.Dialect) string {
	if v.Inputs != nil {
		return v.Inputs()
	}
	if sql, err := v.Present(d); err == nil {
		return sql
	}
	return "true"
}

// supplied is Supplied for a call.
func supplied(d *dialect.Dialect, function string, args []Value) string {
	join := " AND "
	switch function {
	case "and", "or", "not", "is null", "is true", "is false", "is distinct from", "concat":
		return "true"
	case "coalesce", "least", "greatest":
		join = " OR "
	case "nullif", "in":
		args = args[:1]
	case "case", "case of":
		var outcomes []Value
		for i := len(args) - 2; i > 0; i -= 2 {
			outcomes = append(outcomes, args[i])
		}
		outcomes = append(outcomes, args[len(args)-1])
		args, join = outcomes, " OR "
	}
	var parts []string
	for _, arg := range args {
		if arg.literal != nil && arg.Type != Unknown {
			parts = append(parts, "true")
		} else {
			parts = append(parts, arg.Supplied(d))
		}
	}
	return "(" + strings.Join(slices.Compact(parts), join) + ")"
}

// And joins the conditions that are not empty.
func And(conditions ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(conditions), func(c string) bool { return c == "" }), " AND ")
}

// OnlyIf returns SQL that works a value out where a condition holds, and is null elsewhere. In the
// condition, too, a part that is false spares those after it.
func OnlyIf(condition, value string) string {
	if condition == "" || value == "" {
		return value
	}
	return "CASE WHEN " + condition + " THEN " + value + " END"
}

// InOrder returns a condition as a column whose parts are spared as in OnlyIf, or "" for none.
func InOrder(condition string) string {
	if condition == "" {
		return ""
	}
	return OnlyIf(condition, "true")
}
