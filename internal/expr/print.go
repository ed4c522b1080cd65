package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/dialect"
)

// Scope says what a name means.
type Scope func(*Name) (Value, error)

// Print checks a row expression's types and writes it as SQL. The scope's errors pass through;
// all others are of type *Error.
func Print(node Node, d *dialect.Dialect, scope Scope) (Value, error) {
	if written, repeated := terms(node); repeated-written > maxRepeated {
		return Value{}, tooComplex(node)
	}
	if hasAccents(node) {
		scope = composing(d, scope)
	}
	return printNode(node, d, scope)
}

func printNode(node Node, d *dialect.Dialect, scope Scope) (Value, error) {
	switch node := node.(type) {
	case *Name:
		return scope(node)
	case *Literal:
		return literalValue(node), nil
	}
	p := &printer{Dialect: d, call: node.(*Call)}
	for _, arg := range p.call.Args {
		value, err := printNode(arg, d, scope)
		if err != nil {
			return Value{}, err
		}
		p.args = append(p.args, value.Widened(d))
	}
	value := p.print()
	value.Inputs = func() string { return supplied(d, p.call.Function, p.args) }
	return value, p.err
}

// printer writes one call, and keeps its first error.
type printer struct {
	*dialect.Dialect
	call *Call
	args []Value
	err  error
}

func (p *printer) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// arg prints an argument as the type t.
func (p *printer) arg(i int, t Type) string {
	sql, err := p.args[i].As(t)
	if errors.Is(err, ErrType) {
		err = TypeError(p.call.Args[i], p.args[i].Type, t)
	}
	return p.bounded(i, sql, err)
}

// maxPrinted bounds an argument's SQL. Some forms repeat theirs, so nesting them multiplies it.
const maxPrinted = 8 << 20

func (p *printer) bounded(i int, sql string, err error) string {
	if p.fail(err); len(sql) > maxPrinted {
		p.fail(tooComplex(p.call.Args[i]))
		return ""
	}
	return sql
}

// TypeError describes an expression of type have that stands where the type want is needed.
func TypeError(node Node, have, want Type) *Error {
	subject := "this"
	if name, ok := node.(*Name); ok {
		subject = fmt.Sprintf("%q", name)
	}
	hint := "convert it with CAST, or quote the value that it is compared with"
	if want == Boolean {
		hint = "compare it with something"
	}
	return &Error{node.Offset(), fmt.Sprintf("%s is %s, not %s", subject, have.described(), want.described()), hint}
}

func (p *printer) all(t Type) []string {
	printed := make([]string, len(p.args))
	for i := range p.args {
		printed[i] = p.arg(i, t)
	}
	return printed
}

// common returns the type in which values can be compared or chosen between. Quoted literals take
// the type of what stands beside them.
func common(values ...Value) Type {
	for _, t := range []Type{Timestamp, Date, Interval, Number, Boolean} {
		if slices.ContainsFunc(values, func(v Value) bool { return v.Type == t }) {
			return t
		}
	}
	return Text
}

// equalityType is common, but a column of a text file is held against a literal as the literal
// is written: '007' is not 7, 'Yes' is a label, and 1 can be true.
func equalityType(values []Value) Type {
	t := common(values...)
	column, rest := values[0], values[1:]
	if column.literal != nil {
		column, rest = values[len(values)-1], values[:len(values)-1]
	}
	if column.Read == nil || t != Number && t != Boolean {
		return t
	}
	literals := func(ok func(*Literal) bool) bool {
		return !slices.ContainsFunc(rest, func(v Value) bool { return v.literal == nil || !ok(v.literal) })
	}
	if _, err := column.As(Text); err == nil && literals(isLabel) {
		return Text
	}
	if _, err := column.As(Boolean); err == nil && literals(func(l *Literal) bool { return l.Type == Boolean }) {
		return Boolean
	}
	return t
}

// isLabel reports whether a literal is text whose spelling, and not its value, is what it says.
func isLabel(l *Literal) bool {
	isFraction := isNumber(l.Text) && strings.Contains(l.Text, ".")
	return l.Type == Text && !isFraction && !strings.EqualFold(l.Text, "true") && !strings.EqualFold(l.Text, "false")
}

func boolean(format string, args ...any) Value {
	return SQL(Boolean, "("+fmt.Sprintf(format, args...)+")")
}

func (p *printer) print() Value {
	switch function := p.call.Function; function {
	case "and":
		conditions := p.all(Boolean)
		value := boolean("%s", strings.Join(conditions, " AND "))
		value.Choice = Conjunction(p.args, conditions)
		return value
	case "or":
		return boolean("%s", strings.Join(p.all(Boolean), " OR "))
	case "not":
		// Unlike SQL's, this NOT keeps the rows for which its argument is null.
		return boolean("NOT coalesce(%s, false)", p.arg(0, Boolean))
	case "is null":
		sql, err := p.args[0].As(common(p.args[0]))
		if err != nil {
			sql = p.arg(0, Text)
		}
		return boolean("%s IS NULL", sql)
	case "=", "in", "is distinct from":
		return p.equality()
	case "<", "<=", ">", ">=":
		args := p.ordered()
		return boolean("%s %s %s", args[0], function, args[1])
	case "between":
		args := p.ordered()
		return boolean("%s BETWEEN %s AND %s", args[0], args[1], args[2])
	case "+", "-":
		return p.addition()
	case "case", "case of":
		return p.caseOf()
	case "coalesce", "least", "greatest", "nullif":
		if len(p.args) < 2 || function == "nullif" && len(p.args) > 2 {
			p.fail(arityError(p.call, 2))
			return Value{}
		}
		t := common(p.args...)
		form := map[string]dialect.Form{"coalesce": "coalesce(%s)", "nullif": "nullif(%s)", "least": p.Least, "greatest": p.Greatest}[function]
		value := SQL(t, form.Of(strings.Join(p.all(t), ", ")))
		if function != "coalesce" {
			return value
		}
		return p.choice(value, func(labels *printer) string {
			parts := make([]string, len(p.args))
			for i := range parts {
				parts[i] = labels.label(i)
			}
			return "coalesce(" + strings.Join(parts, ", ") + ")"
		})
	case "||", "concat":
		return p.concatenation()
	case "date_trunc", "date_part":
		return p.dateFunction()
	}
	if target, ok := strings.CutPrefix(p.call.Function, "cast "); ok {
		return p.cast(target)
	}
	return p.plainFunction()
}

func (p *printer) refuseNulls() {
	for i, arg := range p.args {
		if arg.literal != nil && arg.Type == Unknown {
			p.fail(&Error{p.call.Args[i].Offset(), "nothing compares with NULL", "write IS NULL or IS NOT NULL"})
		}
	}
}

func (p *printer) ordered() []string {
	p.refuseNulls()
	return p.all(common(p.args...))
}

func (p *printer) equality() Value {
	args := p.all(equalityType(p.args))
	if p.call.Function == "is distinct from" {
		return boolean("%s IS DISTINCT FROM %s", args[0], args[1])
	}
	p.refuseNulls()
	// Blank text is read as null, and people test for it with ''.
	if slices.Contains(args[1:], "''") {
		args[0] = "coalesce(" + args[0] + ", '')"
	}
	among, form := strings.Join(args[1:], ", "), "%s = %s"
	if p.call.Function == "in" {
		form = "%s IN (%s)"
	}
	value := boolean(form, args[0], among)
	if p.args[0].literal == nil && !slices.ContainsFunc(p.args[1:], func(v Value) bool { return v.literal == nil }) {
		value.Choice = Choice{Key: args[0], Among: among}
	}
	return value
}

func (p *printer) addition() Value {
	left, right, symbol := p.args[0].Type, p.args[1].Type, p.call.Function
	isTime := func(t Type) bool { return t == Date || t == Timestamp }
	binary := func(result, a, b Type) Value {
		return SQL(result, fmt.Sprintf("(%s %s %s)", p.arg(0, a), symbol, p.arg(1, b)))
	}
	switch {
	case left == Date && right == Date && symbol == "-":
		return SQL(Number, p.DaysBetween.Of(p.arg(0, Date), p.arg(1, Date)))
	case isTime(left) && isTime(right) && symbol == "-":
		value := binary(Interval, Timestamp, Timestamp)
		value.seconds = inSeconds(p.Micros.Of(p.arg(0, Timestamp)) + " - " + p.Micros.Of(p.arg(1, Timestamp)))
		return value
	case left == Date && right == Number:
		return SQL(Date, p.AddDays.Of(p.arg(0, Date), symbol+p.whole(1, "INTEGER")))
	case isTime(left):
		return binary(Timestamp, Timestamp, Interval)
	}
	return binary(Number, Number, Number)
}

func (p *printer) caseOf() Value {
	first, condition := 0, Boolean
	var tested, results []Value
	if p.call.Function == "case of" {
		first, tested = 1, []Value{p.args[0]}
	}
	last := len(p.args) - 1
	for i := first; i < last; i += 2 {
		tested, results = append(tested, p.args[i]), append(results, p.args[i+1])
	}
	if first == 1 {
		condition = equalityType(tested)
	}
	result := common(append(results, p.args[last])...)
	write := func(p *printer, outcome func(int) string) string {
		cases := "CASE"
		if first == 1 {
			cases += " " + p.arg(0, condition)
		}
		for i := first; i < last; i += 2 {
			cases += " WHEN " + p.arg(i, condition) + " THEN " + outcome(i+1)
		}
		return cases + " ELSE " + outcome(last) + " END"
	}
	return p.choice(SQL(result, write(p, func(i int) string { return p.arg(i, result) })), func(labels *printer) string { return write(labels, labels.label) })
}

// choice returns a value that is one of the arguments. As a label or an id it is that argument's own
// text, which a trip through a number would change: 007, 1.10, or 20 digits.
func (p *printer) choice(value Value, asText func(*printer) string) Value {
	if value.Type != Number {
		return value
	}
	// Its use may need only the text, so a fault in reading it as a number waits until then.
	fault := p.err
	p.err = nil
	return Value{Type: Number, Read: func(t Type) (string, error) {
		labels := &printer{Dialect: p.Dialect, call: p.call, args: p.args}
		switch t {
		case Number:
			return value.sql, fault
		case Text:
			sql := asText(labels)
			return sql, labels.err
		}
		return "", nil
	}}
}
