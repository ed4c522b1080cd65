package plan

import (
	"math"
	"slices"

	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// finite makes null of what is undefined, as all of Noctua does: a period with no rows must not fail a ratio's whole chart.
func finite(number float64) any {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return nil
	}
	return number
}

func calculate(symbol string, a, b float64) float64 {
	switch symbol {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a*b + 0 // never -0
	case "/":
		return a / b
	}
	return math.Mod(a, b)
}

func (p *planner) arithmetic(symbol string, at int32, left, right *expr) *expr {
	if slices.ContainsFunc([]*expr{left, right}, func(e *expr) bool { return isTime(e.t) || e.t == pgsql.Interval }) {
		return p.timeArithmetic(symbol, at, left, right)
	}
	if !isNumber(left.t) && !isNumber(right.t) {
		left = p.coerce(left, pgsql.Float)
	}
	args := p.unify(left, right)
	if t := args[0].t; t == pgsql.Float {
		return strict(symbol, t, at, func(v []any) any { return finite(calculate(symbol, v[0].(float64), v[1].(float64))) }, args...)
	}
	return strict(symbol, args[0].t, at, func(v []any) any {
		a, b := v[0].(int64), v[1].(int64)
		rough := calculate(symbol, float64(a), float64(b))
		if finite(rough) == nil {
			return nil
		}
		toInteger(rough, args[0].t, at)
		switch symbol {
		case "+":
			return a + b
		case "-":
			return a - b
		case "*":
			return a * b
		case "/":
			return a / b
		}
		return a % b
	}, args...)
}
