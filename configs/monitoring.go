package configs

import (
	"fmt"
	"math"
	"net/mail"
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

func (v value) wholeNumber(least, most int64) int64 {
	t := v.text()
	number, ok := parseNumber(t.Value)
	if t.IsSet() && (!ok || number != math.Trunc(number) || number < float64(least) || number > min(float64(most), 1e18)) {
		hint := fmt.Sprintf("write a whole number from %d", least)
		if most < math.MaxInt64 {
			hint += fmt.Sprintf(" to %d", most)
		}
		v.invalid(t, fmt.Sprintf("a value for `%s`", v.key), hint+", in digits alone")
		return least
	}
	return int64(number)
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

// days reads a date, or {from, to}.
func (v value) days() calendar.Range {
	first, last := v, v
	if v.is(yaml.MappingNode) {
		f := v.fields("{from: 2026-12-24, to: 2026-12-26}", "from", "to")
		first, last = f.need("from", "give the first day"), f.need("to", "give the last day")
	}
	from, to := first.date(), last.date()
	if from == nil || to == nil {
		return calendar.Range{From: 1}
	}
	if *to < *from {
		last.refuse("the days end before they begin", "swap `from` and `to`")
	}
	return calendar.Range{From: *from, To: *to}
}

// Watch says how to look for a metric's anomalies, and whom to tell.
type Watch struct {
	// By holds the dimensions of each cut whose segments are watched beside the total.
	By [][]Text
	// Only is "drops", "rises" or, for both, empty.
	Only      string
	MinChange float64
	// Alerts is nil where nobody could be found to tell, and empty where nobody is to be told.
	Alerts []Delivery
}

func (v value) watch() *Watch {
	if !v.is(yaml.MappingNode) {
		if !v.isTrue() {
			return nil
		}
		return &Watch{Alerts: v.ownersAlerts()}
	}
	f := v.fields("watch: {by: [country], only: drops}", "by", "only", "min_change", "alerts")
	w := &Watch{
		By: f.get("by").cuts(), Only: f.get("only").keyword("direction", "drops", "rises").Value,
		MinChange: v.fractionOf(f.get("min_change").text(), "a change", "10%"), Alerts: v.ownersAlerts(),
	}
	if f.has("alerts") {
		w.Alerts = append([]Delivery{}, f.get("alerts").deliveries("email", "webhook")...)
	}
	return w
}

// ownersAlerts returns where the definition's owner is reached: as `owners` says, or at the address that it is.
func (v value) ownersAlerts() []Delivery {
	if listed, ok := v.owners[fold(v.definition.Owner)]; ok {
		return listed
	}
	if _, err := mail.ParseAddress(v.definition.Owner); err == nil {
		return []Delivery{{At: v.keyPlace(), Email: []string{v.definition.Owner}}}
	}
	return nil
}

func (l *loader) readOwners() {
	entries, _ := l.setting("owners").entries("owners: {Growth team: [{email: growth@example.com}]}")
	l.owners = map[string][]Delivery{}
	seen := firstPlaces{}
	for _, entry := range entries {
		if name := entry.keyText(); seen.add(entry.scope, name, "the owner %q is given twice") {
			l.owners[fold(name.Value)] = entry.deliveries("email", "webhook")
		}
	}
}
