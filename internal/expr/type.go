package expr

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/noctua-metrics/noctua/internal/dialect"
)

// Type is the type of a row expression.
type Type string

// The types.
const (
	Unknown   Type = "" // of null, and of a column with no values
	Number    Type = "number"
	Text      Type = "text"
	Boolean   Type = "boolean"
	Date      Type = "date"
	Timestamp Type = "timestamp" // on the project's clock
	Interval  Type = "interval"
)

var sqlTypes = map[Type]string{
	Number: "DOUBLE PRECISION", Text: "VARCHAR", Boolean: "BOOLEAN", Date: "DATE", Timestamp: "TIMESTAMP(6)", Interval: "INTERVAL",
	Unknown: "VARCHAR",
}

// SQLName returns the engine's name for the type.
func (t Type) SQLName() string { return sqlTypes[t] }

// Value is a typed piece of SQL.
type Value struct {
	Type Type
	// Whole is set for a number of a type that has no fractions.
	Whole bool
	// Single is set for a column of 32-bit numbers.
	Single bool
	// Read, if set, prints the value as a type that its use asks for, as a column of a text file or
	// a quoted literal can be. It returns "" for a type that it has no reading of.
	Read func(Type) (string, error)
	// Inputs prints Supplied, and is set for a value that can fail to be worked out.
	Inputs func() string
	// Choice is set for a condition that has that form.
	Choice Choice

	sql     string
	literal *Literal
	seconds string // of the difference of two times, which some engines' intervals would round
}

// Choice is a condition seen as `Key IN (Among) AND Rest`, where Among are constants and Rest may be empty.
type Choice struct{ Key, Among, Rest string }

// And returns the choice under more conditions, of which any may be empty.
func (c Choice) And(conditions ...string) Choice {
	c.Rest = And(c.Rest, And(conditions...))
	return c
}

var plainConstant = regexp.MustCompile(`'(?:[^']|'')*'|CAST\((?:-?[1-9]\d*|0) AS BIGINT\)`)

// Constants returns what a choice with no rest is among, if those are texts or whole numbers, which have one spelling each.
func (c Choice) Constants() []string {
	constants := plainConstant.FindAllString(c.Among, -1)
	if c.Rest != "" || strings.Join(constants, ", ") != c.Among {
		return nil
	}
	return constants
}

// Conjunction returns the first choice among conditions that must all hold, with the SQL of the later ones as its rest.
// The earlier ones go into its key, which may be at fault where they do not hold.
func Conjunction(conditions []Value, printed []string) Choice {
	at := slices.IndexFunc(conditions, func(v Value) bool { return v.Choice.Key != "" })
	if at < 0 {
		return Choice{}
	}
	choice := conditions[at].Choice.And(printed[at+1:]...)
	choice.Key = OnlyIf(strings.Join(printed[:at], " AND "), choice.Key)
	return choice
}

// SQL returns a value of one type.
func SQL(t Type, sql string) Value { return Value{Type: t, sql: sql} }

// Map returns the value with wrap applied to whatever SQL it is printed as.
func (v Value) Map(wrap func(sql string) string) Value {
	var inputs func() string
	if v.Inputs != nil {
		inputs = func() string { return wrap(v.Inputs()) }
	}
	if v.Read == nil {
		return Value{Type: v.Type, Inputs: inputs, sql: wrap(v.sql)}
	}
	return Value{Type: v.Type, Whole: v.Whole, Single: v.Single, Inputs: inputs, Read: func(t Type) (string, error) {
		sql, err := v.Read(t)
		if sql == "" || err != nil {
			return "", err
		}
		return wrap(sql), nil
	}}
}

// Widened returns a 32-bit number as the digits that it shows, so that 0.1 equals 0.1, and ten times 0.7 is 7.
// Engines differ in which of their own operations keep to 32 bits.
func (v Value) Widened(d *dialect.Dialect) Value {
	if !v.Single {
		return v
	}
	return Value{Type: v.Type, Inputs: v.Inputs, Read: func(t Type) (string, error) {
		sql, err := v.Read(t)
		if t == Number && err == nil {
			sql = d.Widen.Of(sql)
		}
		return sql, err
	}}
}

// ErrType is wrapped by the error for a value used as a type that it is not.
var ErrType = errors.New("wrong type")

// As prints the value as the type t. True and false count as 1 and 0, and a date as its midnight.
func (v Value) As(t Type) (string, error) {
	if v.Read != nil {
		if sql, err := v.Read(t); sql != "" || err != nil {
			return sql, err
		}
	} else if t == v.Type && t != Unknown {
		return v.sql, nil
	}
	switch {
	case v.Type == Unknown && t == Number:
		return "CAST(NULL AS BIGINT)", nil // which rounds no integer beside it
	case v.Type == Unknown:
		return "CAST(NULL AS " + sqlTypes[t] + ")", nil
	case v.Type == Boolean && t == Number:
		sql, err := v.As(v.Type)
		return "CAST(CAST(" + sql + " AS INTEGER) AS BIGINT)", err
	case v.Type == Date && t == Timestamp:
		sql, err := v.As(v.Type)
		return fmt.Sprintf("CAST(%s AS %s)", sql, sqlTypes[t]), err
	}
	return "", fmt.Errorf("%w: %s where %s is needed", ErrType, v.Type.described(), t.described())
}

// Label prints the value as text for people: a segment's or a variant's name.
func (v Value) Label(d *dialect.Dialect) (string, error) {
	if sql, err := v.As(Text); !errors.Is(err, ErrType) {
		return sql, err
	}
	sql, err := v.Widened(d).As(v.Type)
	if v.Type == Number && !v.Whole || v.Type == Timestamp {
		return d.Label.Of(sql), err
	}
	return "CAST(" + sql + " AS VARCHAR)", err
}

func (t Type) described() string {
	switch t {
	case Text:
		return "text"
	case Boolean:
		return "true or false"
	case Interval:
		return "an interval"
	}
	return "a " + string(t)
}

// Quote returns text as a SQL string.
func Quote(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, "\x00") {
		return "(" + strings.ReplaceAll(quoted, "\x00", "' || chr(0) || '") + ")"
	}
	return quoted
}

func isNumber(text string) bool {
	value, err := strconv.ParseFloat(text, 64)
	return err == nil && !math.IsInf(value, 0) && strings.Trim(text, "0123456789+-.eE") == ""
}

var intervalPattern = regexp.MustCompile(`^\s*(-?\d{1,9})\s*(second|minute|hour|day|week|month|year)s?\s*$`)

func literalValue(l *Literal) Value {
	switch l.Type {
	case Text:
		return Value{Type: Text, literal: l, Read: l.read}
	case Number:
		return Value{Type: Number, literal: l, sql: numberSQL(l.Text)}
	}
	return Value{Type: l.Type, literal: l, sql: l.Text}
}

// numberSQL keeps an integer exact, for ids, and wide, so that products do not overflow.
func numberSQL(text string) string {
	if _, err := strconv.ParseInt(text, 10, 32); err == nil {
		return "CAST(" + text + " AS BIGINT)"
	}
	return "(" + text + ")"
}

// read prints a quoted literal as the type that stands beside it.
func (l *Literal) read(t Type) (string, error) {
	text := strings.TrimSpace(l.Text)
	var example string
	switch t {
	case Number:
		if example = "12.5"; isNumber(text) {
			return numberSQL(text), nil
		}
	case Boolean:
		if example = "true"; strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
			return strings.ToLower(text), nil
		}
	case Date, Timestamp:
		example = "'2026-03-01' or '2026-03-01 14:30:00'"
		for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02 15:04"} {
			if moment, err := time.Parse(layout, strings.Replace(text, "T", " ", 1)); err == nil {
				if layout == time.DateOnly && t == Date {
					return moment.Format("DATE '2006-01-02'"), nil
				}
				return moment.Format("TIMESTAMP '2006-01-02 15:04:05.999999'"), nil
			}
		}
	case Interval:
		if example = "'7 days'"; intervalPattern.MatchString(strings.ToLower(text)) {
			parts := intervalPattern.FindStringSubmatch(strings.ToLower(text))
			length, _ := strconv.ParseInt(parts[1], 10, 64) // the pattern allows nine digits
			if parts[2] == "week" {
				length, parts[2] = 7*length, "day"
			}
			return fmt.Sprintf("INTERVAL '%d' %s", length, parts[2]), nil
		}
	default:
		return Quote(norm.NFC.String(l.Text)), nil // see accents.go
	}
	return "", &Error{l.Offset(), fmt.Sprintf("%s is not %s", Quote(l.Text), t.described()), "write it like " + example}
}
