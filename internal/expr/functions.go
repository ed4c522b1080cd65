package expr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/noctua-metrics/noctua/internal/dialect"
)

// functionNames lists what can be called by name, as error messages show it.
var functionNames = []string{
	"abs", "ceil", "coalesce", "concat", "date", "date_part", "date_trunc", "exp", "extract", "floor",
	"greatest", "least", "left", "length", "ln", "lower", "nullif", "power", "replace", "right",
	"round", "split_part", "sqrt", "starts_with", "substr", "trim", "upper",
}

var functionAliases = map[string]string{
	"ceiling": "ceil", "date": "cast date", "extract": "date_part", "pow": "^", "power": "^", "substring": "substr",
}

// count stands for a number that a function takes as a whole one.
const count Type = "count"

// signature is a function whose arguments have fixed types.
type signature struct {
	params []Type
	result Type
	form   dialect.Form
}

var (
	oneNumber  = []Type{Number}
	twoNumbers = []Type{Number, Number}
	oneText    = []Type{Text}
	twoTexts   = []Type{Text, Text}
)

const (
	firstAsDouble = "CAST(%[1]s AS DOUBLE PRECISION)"
	// toTheEnd is longer than any text.
	toTheEnd = "1000000000"
)

// within returns a form whose arguments are forms themselves.
func within(form dialect.Form, args ...any) dialect.Form {
	return dialect.Form(dialect.Form(strings.ReplaceAll(string(form), "%%", "%%%%")).Of(args...))
}

func (p *printer) signatures() []signature {
	only := func(params []Type, result Type, form dialect.Form) []signature {
		return []signature{{params, result, form}}
	}
	switch function := p.call.Function; function {
	case "*":
		return only(twoNumbers, Number, "(%s * %s)")
	case "/":
		return only(twoNumbers, Number, "("+firstAsDouble+" / nullif(%[2]s, 0))")
	case "%":
		return only(twoNumbers, Number, within(p.Remainder, "%[1]s", "nullif(%[2]s, 0)"))
	case "^":
		return only(twoNumbers, Number, within(p.Power, firstAsDouble, "%[2]s"))
	case "negate":
		return only(oneNumber, Number, "(- %s)")
	case "abs", "ceil", "floor":
		return only(oneNumber, Number, dialect.Form(function+"(%s)"))
	case "exp":
		return only(oneNumber, Number, "exp("+firstAsDouble+")")
	case "sqrt":
		return only(oneNumber, Number, within(p.SquareRoot, firstAsDouble))
	case "ln":
		return only(oneNumber, Number, "ln(nullif(greatest("+firstAsDouble+", 0), 0))")
	case "round":
		toPlaces := p.Round
		if len(p.args) == 2 && p.args[1].literal == nil { // which an exact decimal's type would depend on
			toPlaces = within(p.Round, firstAsDouble, "%[2]s")
		}
		return []signature{{oneNumber, Number, within(p.Round, "%[1]s", "0")}, {[]Type{Number, count}, Number, toPlaces}}
	case "like":
		return only(twoTexts, Boolean, `(%s LIKE %s ESCAPE '\')`)
	case "ilike":
		return only(twoTexts, Boolean, within(`(%s LIKE %s ESCAPE '\')`, p.Lower.Of("%[1]s"), p.Lower.Of("%[2]s")))
	case "starts_with":
		return only(twoTexts, Boolean, "starts_with(%s, %s)")
	case "lower":
		return only(oneText, Text, p.Lower)
	case "upper":
		return only(oneText, Text, p.Upper)
	case "trim": // engines differ in what they take for a space
		return only(oneText, Text, "trim(BOTH ' \u00a0\u3000' FROM %s)")
	case "length":
		return only(oneText, Number, "CAST(length(%s) AS BIGINT)")
	case "replace":
		return only([]Type{Text, Text, Text}, Text, p.Replace)
	case "left":
		return only([]Type{Text, count}, Text, p.Left)
	case "right":
		return only([]Type{Text, count}, Text, p.Right)
	case "split_part":
		return only([]Type{Text, Text, count}, Text, p.SplitPart)
	case "substr":
		return []signature{
			{[]Type{Text, count}, Text, within(p.Substring, "%[1]s", "%[2]s", toTheEnd)},
			{[]Type{Text, count, count}, Text, within(p.Substring, "%[1]s", "%[2]s", "CASE WHEN %[3]s < 0 THEN 0 ELSE %[3]s END")},
		}
	case "is true":
		return only([]Type{Boolean}, Boolean, "coalesce(%s, false)")
	}
	return only([]Type{Boolean}, Boolean, "coalesce(NOT %s, false)") // IS FALSE
}

// whole prints a number as a type of integer. Engines' own casts differ in which way they take a half.
func (p *printer) whole(i int, sqlType string) string {
	if literal := p.args[i].literal; literal != nil {
		if _, err := strconv.ParseInt(literal.Text, 10, 64); err == nil {
			return "CAST(" + literal.Text + " AS " + sqlType + ")"
		}
	}
	return "CAST(" + p.Round.Of(p.arg(i, Number), "0") + " AS " + sqlType + ")"
}

func inSeconds(micros string) string { return "(CAST(" + micros + " AS DOUBLE PRECISION) / 1000000)" }

func arityError(call *Call, want int) *Error {
	return &Error{call.Offset(), fmt.Sprintf("wrong number of arguments: %d", len(call.Args)), fmt.Sprintf("this function takes %d", want)}
}

func (p *printer) plainFunction() Value {
	forms := p.signatures()
	for _, form := range forms {
		if len(form.params) == len(p.args) {
			args := make([]any, len(p.args))
			for i, t := range form.params {
				if t == count {
					args[i] = p.whole(i, "INTEGER")
				} else {
					args[i] = p.arg(i, t)
				}
			}
			return SQL(form.result, form.form.Of(args...))
		}
	}
	p.fail(arityError(p.call, len(forms[0].params)))
	return Value{}
}

func (p *printer) label(i int) string {
	sql, err := p.args[i].Label(p.Dialect)
	return p.bounded(i, sql, err)
}

func (p *printer) concatenation() Value {
	if len(p.args) < 2 {
		p.fail(arityError(p.call, 2))
	}
	parts := make([]string, len(p.args))
	for i := range parts {
		parts[i] = p.label(i)
	}
	if p.call.Function == "||" {
		return SQL(Text, "("+strings.Join(parts, " || ")+")")
	}
	return SQL(Text, p.Concat.Of(strings.Join(parts, ", ")))
}

var dateUnits = map[string][]string{
	"date_trunc": {"day", "week", "month", "quarter", "year"},
	"date_part":  {"year", "quarter", "month", "week", "day", "dow", "isodow", "doy", "hour", "minute", "epoch"},
}

func (p *printer) dateFunction() Value {
	if len(p.args) != 2 {
		p.fail(arityError(p.call, 2))
		return Value{}
	}
	units := dateUnits[p.call.Function]
	unit := p.args[0].literal
	if unit == nil || !slices.Contains(units, strings.ToLower(unit.Text)) {
		p.fail(&Error{p.call.Args[0].Offset(), "unknown unit of time", "the units are '" + strings.Join(units, "', '") + "'"})
		return Value{}
	}
	switch name := strings.ToLower(unit.Text); {
	case p.call.Function == "date_trunc":
		return SQL(Date, fmt.Sprintf("CAST(date_trunc('%s', %s) AS DATE)", name, p.arg(1, Timestamp)))
	case name == "epoch" && p.args[1].Type == Interval:
		return SQL(Number, cmp.Or(p.args[1].seconds, p.Seconds.Of(p.arg(1, Interval))))
	case name == "epoch":
		return SQL(Number, inSeconds(p.Micros.Of(p.arg(1, Timestamp))))
	case p.OwnDateParts[name] != "":
		return SQL(Number, p.OwnDateParts[name].Of(p.arg(1, Timestamp)))
	default:
		return SQL(Number, p.DatePart.Of(name, p.arg(1, Timestamp)))
	}
}

func (p *printer) cast(target string) Value {
	if len(p.args) != 1 {
		p.fail(arityError(p.call, 1))
		return Value{}
	}
	t, arg := Type(target), p.args[0]
	if target == "integer" {
		t = Number
	}
	sql, err := arg.As(t)
	converts := errors.Is(err, ErrType)
	switch {
	case t == Text:
		return SQL(Text, p.label(0))
	case target == "integer" && !converts:
		return SQL(Number, p.whole(0, "BIGINT"))
	case t == Interval && !converts:
		return SQL(Interval, p.arg(0, Interval))
	case !converts:
		p.fail(err)
	case t == Boolean && arg.Type == Number:
		return boolean("%s <> 0", p.arg(0, Number))
	case arg.Type == Text && (t == Date || t == Timestamp):
		sql = "CAST(" + p.TimeText.Of(p.arg(0, Text)) + " AS " + sqlTypes[Timestamp] + ")"
	case arg.Type == Text, arg.Type == Timestamp && t == Date: // the engine converts, and stops at a value that it cannot
		sql = p.arg(0, arg.Type)
	default:
		p.fail(&Error{p.call.Offset(), fmt.Sprintf("%s cannot be cast to %s", arg.Type.described(), t.described()), "take a part of a time with extract(), and write a date as text: '2026-03-01'"})
	}
	if target == "integer" {
		return SQL(Number, "CAST("+sql+" AS BIGINT)")
	}
	return SQL(t, "CAST("+sql+" AS "+sqlTypes[t]+")")
}
