package configs

import (
	"fmt"
	"math"
	"slices"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/noctua-metrics/noctua/calendar"
)

// Checks are what must hold of a source's rows before anything that rests on them is delivered.
type Checks struct {
	Rows    *RowCheck
	NotNull []NullCheck
	// Unique holds each key's columns.
	Unique [][]Text
	// Fresh is how old the latest row may be, or 0.
	Fresh time.Duration
	// Days is how many are looked at, back from the as-of day. Except are those that pass whatever they hold.
	Days   int
	Except []calendar.Range
}

// RowCheck bounds the rows of each day or, where a source is checked whole, of all of it.
type RowCheck struct {
	Min, Max int64
	// Usual holds each day against the source's own history: by its band or, if that is set, to Within a share of what was expected.
	Usual  bool
	Within float64
}

// NullCheck lets a column or an expression be blank in at most a share of a day's rows.
type NullCheck struct {
	Column Text
	Most   float64
}

// How many days checks look at.
const (
	DefaultCheckedDays = 7
	MaxCheckedDays     = 366
)

// IsCheckedByDay reports whether a source is of events. Any row of another can bear on any day.
func (s *Source) IsCheckedByDay() bool {
	return s.Time.IsSet() && len(s.Describes) == 0 && len(s.Links) == 0 && s.Valid == nil && (s.Grain == "" || s.Grain == calendar.Day)
}

func (v value) checks(source *Source) *Checks {
	if !v.given() {
		return nil
	}
	kinds := []string{"rows", "not_null", "unique", "fresh"}
	f := v.fields("checks: {rows: usual, not_null: [customer_id], unique: [order_id]}", append(kinds, "days", "except")...)
	if !slices.ContainsFunc(kinds, func(key string) bool { return !f.lacks(key) }) {
		v.refuse("`checks` has none", "add `rows`, `not_null`, `unique` or `fresh`")
	}
	c := &Checks{Rows: f.get("rows").rowCheck(), NotNull: f.get("not_null").nullChecks(), Unique: f.get("unique").cuts(), Days: DefaultCheckedDays}
	var written Text
	if c.Fresh, written = f.get("fresh").duration(); written.IsSet() && c.Fresh == 0 {
		v.fault(written, 0, "no row can be that fresh", "write a duration above 0, such as 26h")
	} else if written.IsSet() && !source.Time.IsSet() {
		f.get("fresh").refuse("`fresh` needs to know when rows happened", "name the source's date column with `time`")
	}
	if f.has("days") {
		c.Days = int(f.get("days").wholeNumber(1, MaxCheckedDays))
	}
	for _, item := range f.get("except").items() {
		c.Except = append(c.Except, item.days())
	}
	if !source.IsCheckedByDay() {
		const why = "a source with no `time`, or with `describes`, `links`, `valid` or `grain`, is checked whole"
		for _, key := range []string{"days", "except"} {
			if f.has(key) {
				f.get(key).refuse(fmt.Sprintf("`%s` does not apply: %s", key, why), "remove it")
			}
		}
		if c.Rows != nil && c.Rows.Usual {
			f.get("rows").refuse("there is no usual number of rows a day: "+why, "bound all of its rows, as in rows: {min: 1000}")
		}
	}
	return c
}

func (v value) rowCheck() *RowCheck {
	const hint = "write `usual`, `{within: 30%}` of the usual, or `{min: 100, max: 5000}`"
	if !v.given() {
		return nil
	}
	c := &RowCheck{Max: math.MaxInt64}
	if !v.is(yaml.MappingNode) {
		t := v.text()
		if c.Usual = fold(t.Value) == "usual"; t.IsSet() && !c.Usual {
			v.invalid(t, "a check on rows", hint)
		}
		return c
	}
	keys := []string{"min", "max", "usual", "within"}
	f := v.fields(hint, keys...)
	if !slices.ContainsFunc(keys, func(key string) bool { return !f.lacks(key) }) {
		v.refuse("`rows` has no bound", hint)
	}
	c.Min, c.Within = f.get("min").wholeNumber(0, math.MaxInt64), v.fractionOf(f.get("within").text(), "a tolerance", "30%")
	if c.Usual = f.get("usual").isTrue() || f.has("within"); f.has("max") {
		c.Max = f.get("max").wholeNumber(c.Min, math.MaxInt64)
	}
	return c
}

func (v value) nullChecks() (checks []NullCheck) {
	for _, item := range v.items() {
		if !item.is(yaml.MappingNode) {
			checks = append(checks, NullCheck{Column: item.text()})
			continue
		}
		entries, _ := item.entries("not_null: {customer_id: 0%, channel: 2%}")
		for _, entry := range entries {
			column := entry.keyText()
			column.Key = v.key
			checks = append(checks, NullCheck{column, v.fractionOf(entry.text(), "a share of blanks", "2%")})
		}
	}
	return checks
}
