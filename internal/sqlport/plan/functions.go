package plan

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// function is one that is null where an argument is.
type function struct {
	params []pgsql.Type
	// defaults stand for the last arguments, where they are left out.
	defaults []any
	result   pgsql.Type
	apply    func(v []any) any
}

func ofNumber(apply func(float64) float64) function {
	return function{[]pgsql.Type{pgsql.Float}, nil, pgsql.Float, func(v []any) any { return finite(apply(v[0].(float64))) }}
}

func ofText(apply func(string) string) function {
	return function{[]pgsql.Type{pgsql.Text}, nil, pgsql.Text, func(v []any) any { return apply(v[0].(string)) }}
}

func trimming(trim func(string, string) string) function {
	return function{[]pgsql.Type{pgsql.Text, pgsql.Text}, []any{" "}, pgsql.Text, func(v []any) any { return trim(v[0].(string), v[1].(string)) }}
}

// rounding works on the number's decimal digits, as people and NUMERIC do: 1.005 is 1.01.
func rounding(whole func(float64) float64) function {
	return function{[]pgsql.Type{pgsql.Float, pgsql.Int4}, []any{int64(0)}, pgsql.Float, func(v []any) any {
		shift := func(number float64, places int64) float64 {
			digits, exponent, _ := strings.Cut(strconv.FormatFloat(number, 'e', -1, 64), "e")
			power, _ := strconv.ParseInt(exponent, 10, 64)
			shifted, _ := strconv.ParseFloat(digits+"e"+strconv.FormatInt(power+places, 10), 64)
			return shifted
		}
		number, places := v[0].(float64), v[1].(int64)
		if shifted := shift(number, places); math.Abs(shifted) < 1<<52 {
			return finite(shift(whole(shifted), -places) + 0)
		}
		return number
	}}
}

// characters returns those of a text from one position, counted from 0, up to another.
func characters(text any, span func(length int64) (from, to int64)) string {
	all := []rune(text.(string))
	length := int64(len(all))
	from, to := span(length)
	from = min(max(from, 0), length)
	return string(all[from:min(max(to, from), length)])
}

// fromEither turns a count that is negative, and so is of what to leave out, into one of what to keep.
func fromEither(count any, length int64) int64 {
	if count.(int64) < 0 {
		return length + count.(int64)
	}
	return count.(int64)
}

var (
	twoTexts     = []pgsql.Type{pgsql.Text, pgsql.Text}
	textAndCount = []pgsql.Type{pgsql.Text, pgsql.Int4}
)

var functions = map[string]function{
	"abs": ofNumber(math.Abs), "ceil": ofNumber(math.Ceil), "floor": ofNumber(math.Floor), "sqrt": ofNumber(math.Sqrt),
	"ln": ofNumber(math.Log), "log": ofNumber(math.Log10), "exp": ofNumber(math.Exp), "round": rounding(math.Round), "trunc": rounding(math.Trunc),
	"power": {[]pgsql.Type{pgsql.Float, pgsql.Float}, nil, pgsql.Float, func(v []any) any { return finite(math.Pow(v[0].(float64), v[1].(float64))) }},
	"lower": ofText(strings.ToLower), "upper": ofText(strings.ToUpper), "btrim": trimming(strings.Trim), "ltrim": trimming(strings.TrimLeft), "rtrim": trimming(strings.TrimRight),
	"length":      {[]pgsql.Type{pgsql.Text}, nil, pgsql.Int4, func(v []any) any { return int64(utf8.RuneCountInString(v[0].(string))) }},
	"starts_with": {twoTexts, nil, pgsql.Bool, func(v []any) any { return strings.HasPrefix(v[0].(string), v[1].(string)) }},
	"strpos": {twoTexts, nil, pgsql.Int4, func(v []any) any {
		if before, _, found := strings.Cut(v[0].(string), v[1].(string)); found {
			return int64(utf8.RuneCountInString(before) + 1)
		}
		return int64(0)
	}},
	"replace": {[]pgsql.Type{pgsql.Text, pgsql.Text, pgsql.Text}, nil, pgsql.Text, func(v []any) any {
		text, old, replacement := v[0].(string), v[1].(string), v[2].(string)
		if old == "" {
			return text
		}
		checkLength(len(text)+strings.Count(text, old)*len(replacement), nowhere)
		return strings.ReplaceAll(text, old, replacement)
	}},
	"left": {textAndCount, nil, pgsql.Text, func(v []any) any {
		return characters(v[0], func(n int64) (int64, int64) { return 0, fromEither(v[1], n) })
	}},
	"right": {textAndCount, nil, pgsql.Text, func(v []any) any {
		return characters(v[0], func(n int64) (int64, int64) { return n - fromEither(v[1], n), n })
	}},
	"substr": {[]pgsql.Type{pgsql.Text, pgsql.Int4, pgsql.Int4}, []any{int64(math.MaxInt32)}, pgsql.Text, func(v []any) any {
		return characters(v[0], func(int64) (int64, int64) { return v[1].(int64) - 1, v[1].(int64) - 1 + v[2].(int64) })
	}},
	"split_part": {[]pgsql.Type{pgsql.Text, pgsql.Text, pgsql.Int4}, nil, pgsql.Text, func(v []any) any {
		parts, at := []string{v[0].(string)}, v[2].(int64)
		if v[1] != "" {
			parts = strings.Split(v[0].(string), v[1].(string))
		}
		if at < 0 {
			at += int64(len(parts)) + 1
		}
		if at < 1 || at > int64(len(parts)) {
			return ""
		}
		return parts[at-1]
	}},
	"extract":      {[]pgsql.Type{pgsql.Text, pgsql.Timestamp}, nil, pgsql.Float, extract},
	"to_char":      {[]pgsql.Type{pgsql.Timestamp, pgsql.Text}, nil, pgsql.Text, formatTime},
	"to_date":      {twoTexts, nil, pgsql.Date, func(v []any) any { return dayOf(readTime(v)).Midnight() }},
	"to_timestamp": {twoTexts, nil, pgsql.Timestamp, func(v []any) any { return readTime(v) }},
	"make_date":    {[]pgsql.Type{pgsql.Int4, pgsql.Int4, pgsql.Int4}, nil, pgsql.Date, makeDate},
}

var functionAliases = map[string]string{"ceiling": "ceil", "pow": "power", "substring": "substr", "char_length": "length", "position": "strpos", "date_part": "extract"}

func (s *scope) call(n *pg.FuncCall) *expr {
	name := strings.ToLower(pgsql.LastWord(n.Funcname))
	switch {
	case len(n.Funcname) > 1 && n.Funcname[0].GetString_().GetSval() != "pg_catalog", n.AggOrder != nil, n.FuncVariadic:
		unsupported(n.Location, "this form of "+name+"()")
	case n.Over != nil:
		return s.window(name, n)
	case slices.Contains(aggregateNames, name):
		return s.aggregate(name, n)
	case n.AggStar || n.AggDistinct || n.AggFilter != nil:
		unsupported(n.Location, name+"() as an aggregate")
	}
	return s.function(name, n.Location, s.bindAll(n.Args)...)
}

func (p *planner) function(name string, at int32, args ...*expr) *expr {
	if alias, ok := functionAliases[name]; ok {
		name = alias
	}
	switch {
	case name == "now" && len(args) == 0:
		return p.now(pgsql.Timestamp, at)
	case name == "date" && len(args) == 1:
		return p.cast(args[0], pgsql.Date, at)
	case name == "date_trunc" && len(args) == 2:
		return strict(name, pgsql.Timestamp, at, p.truncate(args[1]), p.coerce(args[0], pgsql.Text), p.coerce(args[1], pgsql.Timestamp))
	case name == "now" || name == "date" || name == "date_trunc":
		fail(pgsql.UndefinedFunction, at, "%s() does not take %d arguments", name, len(args))
	case name == "timezone":
		fail(pgsql.NotSupported, at, "date is a day on the project's clock, and has no zone; leave out AT TIME ZONE")
	case name == "concat":
		for i, arg := range args {
			args[i] = p.cast(arg, pgsql.Text, at)
		}
		return node(name, pgsql.Text, at, args, func(r row) any {
			joined := ""
			for _, arg := range args {
				text, _ := arg.eval(r).(string)
				joined = p.joined(joined, text, at)
			}
			return joined
		})
	}
	f, ok := functions[name]
	missing := len(f.params) - len(args)
	if !ok {
		known := slices.Concat(slices.Sorted(maps.Keys(functions)), aggregateNames, []string{"concat", "date_trunc", "now"})
		fail(pgsql.UndefinedFunction, at, "function %s() does not exist here; %s", name, configs.Suggest(name, "functions", known))
	} else if missing < 0 || missing > len(f.defaults) {
		fail(pgsql.UndefinedFunction, at, "%s() takes %d arguments", name, len(f.params))
	}
	for i, t := range f.params {
		if i < len(args) {
			args[i] = p.coerce(args[i], t)
		} else {
			args = append(args, constant(t, f.defaults[len(f.defaults)-len(f.params)+i], at))
		}
	}
	return strict(name, f.result, at, func(v []any) any {
		work := 0
		for _, value := range v {
			work += textBytes(value) / 4
		}
		if strings.HasSuffix(name, "trim") { // each character is sought among all those to take off
			work += textBytes(v[0]) * textBytes(v[1]) / bytesPerWork
		}
		p.spend(work)
		return f.apply(v)
	}, args...)
}
