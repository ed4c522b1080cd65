package configs

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/noctua-metrics/noctua/calendar"
)

// Limits on a trend: ten years of each.
const (
	MaxTrendWeeks  = 520
	MaxTrendMonths = 120
)

// How many segments of a cut get rows of their own.
const (
	DefaultTop = 50
	MaxTop     = 100_000
)

var (
	tableKeys  = []string{"title", "metrics", "by", "where", "periods", "compare", "trend", "top", "what_moved", "experiments"}
	reportKeys = definitionKeys(slices.Concat(tableKeys, []string{"sections", "as_of"}, publishingKeys)...)
)

// table is a section while it is read.
type table struct {
	Section
	compare []*comparison
	// unsure is set where the periods had a fault, so that nothing can be said of what fits them.
	unsure bool
}

// comparison is an item of `compare`. Sections that inherit it share it, and it must fit one of them.
type comparison struct {
	name   calendar.Comparison
	text   Text // unset for a default
	misfit bool // it fits none of some section's periods
	fitted bool
}

func readReport(entry value) {
	r := &Report{}
	f := define(&entry.project.Reports, r, "report", entry.keyText(), entry).definitionFields("{metrics: [orders, revenue]}", reportKeys)
	defaults := table{
		Section: Section{Periods: []calendar.Period{"week", "mtd", "qtd", "ytd"}, Top: DefaultTop, WhatMoved: true},
		compare: []*comparison{{name: calendar.WoW}, {name: calendar.MoM}, {name: calendar.YoY}},
	}
	whole := defaults.overriddenBy(f)
	r.Title, whole.Title = cmp.Or(whole.Title, r.Name), ""
	r.AsOf = calendar.Grain(f.get("as_of").keyword("period to report on", "week", "month", "quarter").Value)
	r.Publishing = f.publishing()

	tables := readSections(f, whole)
	for _, t := range tables {
		r.Sections = append(r.Sections, t.section())
	}
	for _, t := range tables {
		for _, c := range t.compare {
			if c.text.IsSet() && c.misfit && !c.fitted {
				f.fault(c.text, 0, fmt.Sprintf("%s fits none of the periods", c.name), "it applies to "+strings.Join(periodsFor(c.name), ", "))
			}
		}
	}
}

func readSections(f fields, whole table) []table {
	const hint = "list the metrics to show, as in `metrics: [orders, revenue]`"
	items := f.get("sections").items()
	if len(items) == 0 {
		if (f.has("sections") || f.lacks("sections")) && f.lacks("experiments") {
			f.need("metrics", hint)
		}
		return []table{whole}
	}
	f.forbid("sections", "move it into a section of its own", "experiments")
	var tables []table
	inherited := false
	for _, item := range items {
		section := item.fields("sections: [{title: Sales, metrics: [orders]}]", tableKeys...)
		if f.lacks("metrics") && f.lacks("experiments") && section.lacks("experiments") {
			section.need("metrics", hint)
		}
		inherited = inherited || !section.has("metrics") && !section.has("experiments")
		tables = append(tables, whole.overriddenBy(section))
	}
	if f.has("metrics") && !inherited {
		f.get("metrics").refuse("no section shows these metrics, since each lists its own", "move them into a section")
	}
	return tables
}

// overriddenBy returns the table with the keys that f gives.
func (t table) overriddenBy(f fields) table {
	t.Title = f.get("title").prose()
	if f.has("experiments") {
		f.forbid("experiments", "the sums are company-wide and stand alone; move this key to a section of metrics", "by", "where", "compare", "trend", "top", "what_moved")
		t = table{Section: Section{Title: t.Title, Where: t.Where, Periods: t.Periods, Experiments: f.get("experiments").selection()}}
	}
	if f.has("metrics") {
		t.Metrics = f.get("metrics").filledList()
		for _, name := range t.Metrics {
			refer(f.scope, &f.project.Metrics, "metric", name)
		}
	}
	if f.has("periods") {
		t.Periods, t.unsure = f.get("periods").periods()
	} else if !f.lacks("periods") {
		t.unsure = true
	}
	if t.Experiments != nil {
		return t
	}
	if f.has("by") {
		t.By = f.get("by").cuts()
	}
	if where := f.get("where").text(); where.IsSet() {
		t.Where = append(slices.Clone(t.Where), where)
	}
	if f.has("compare") {
		t.compare, t.CompareTarget = f.get("compare").comparisons()
	}
	if f.has("trend") {
		t.Trend = f.get("trend").trend()
	}
	if top := f.get("top"); top.given() {
		var err error
		if t.Top, err = strconv.Atoi(fold(top.text().Value)); top.text().IsSet() && (err != nil || t.Top < 1 || t.Top > MaxTop) {
			top.invalid(top.text(), "a number of segments", fmt.Sprintf("write a whole number from 1 to %d", MaxTop))
		}
	}
	if f.has("what_moved") {
		t.WhatMoved = f.get("what_moved").isTrue()
	}
	return t
}

// section returns the finished section, with the comparisons that fit its periods.
func (t table) section() Section {
	for _, c := range t.compare {
		if slices.ContainsFunc(t.Periods, c.name.Fits) {
			t.Compare, c.fitted = append(t.Compare, c.name), true
		} else if !t.unsure {
			c.misfit = true
		}
	}
	return t.Section
}

func periodsFor(c calendar.Comparison) []string {
	return slices.DeleteFunc(slices.Clone(calendar.PeriodNames), func(name string) bool { return !c.Fits(calendar.Period(name)) })
}

// selection reads `true`, or names and tags of experiments.
func (v value) selection() *Selection {
	s, all := &Selection{}, v.project.Experiments.All()
	var words []Text
	switch written := fold(v.node.Value); {
	case v.is(yaml.ScalarNode) && (written == "false" || written == "no"):
		v.refuse("`experiments` cannot be "+written, "remove the key, or write `true` or a list of experiments or tags")
	case !v.is(yaml.ScalarNode) || written != "true" && written != "yes":
		words = v.filledList()
	}
	var known []string
	for _, e := range all {
		known = slices.Concat(known, []string{e.Name}, e.Tags)
		if e.End != nil && (words == nil || slices.ContainsFunc(words, e.goesBy)) {
			s.Ending = append(s.Ending, e)
		}
	}
	for _, word := range words {
		s.Written = append(s.Written, word.Value)
		e, isName := v.project.Experiments.Get(word.Value)
		switch {
		case isName && e.End == nil && !e.Broken:
			v.fault(word, 0, fmt.Sprintf("experiment %q has no `end`, so it finishes in no period", e.Name), "give it one, or take it off this list")
		case !slices.ContainsFunc(all, func(e *Experiment) bool { return e.goesBy(word) }):
			v.fault(word, 0, fmt.Sprintf("no experiment has the name or tag %q", word.Value), Suggest(word.Value, "experiments and tags", slices.Compact(slices.Sorted(slices.Values(known)))))
		}
	}
	return s
}

func (e *Experiment) goesBy(word Text) bool {
	return slices.ContainsFunc(append([]string{e.Name}, e.Tags...), func(name string) bool { return fold(name) == fold(word.Value) })
}

func (v value) cuts() [][]Text {
	var cuts [][]Text
	seen := firstPlaces{}
	for _, item := range v.items() {
		cut := item.filledList()
		if len(cut) > 0 && seen.add(v.scope, cut[0].with(strings.Join(Values(cut), ", ")), "the cut by %q is listed twice") {
			cuts = append(cuts, cut)
		}
	}
	return cuts
}

func (v value) periods() (periods []calendar.Period, faulty bool) {
	for _, t := range v.filledList() {
		if period, ok := calendar.ParsePeriod(t.Value); ok {
			periods = append(periods, period)
		} else {
			v.unknownWord(t, "period", calendar.PeriodNames)
		}
	}
	return periods, len(periods) == 0 || len(periods) < len(v.items())
}

func (v value) comparisons() (comparisons []*comparison, target Text) {
	for _, t := range v.texts() {
		name, ok := calendar.ParseComparison(t.Value)
		switch {
		case ok:
			comparisons = append(comparisons, &comparison{name: name, text: t})
		case fold(t.Value) == "target":
			target = t
		default:
			v.unknownWord(t, "comparison", slices.Concat(calendar.ComparisonNames, []string{"target"}))
		}
	}
	return comparisons, target
}

// trend returns nil for one of no weeks and no months, which is how a section declines the report's.
func (v value) trend() *Trend {
	f := v.fields("trend: {weeks: 6, months: 12}", "weeks", "months")
	trend := &Trend{At: v.keyPlace(), Weeks: f.get("weeks").count(MaxTrendWeeks), Months: f.get("months").count(MaxTrendMonths)}
	if trend.Weeks == 0 && trend.Months == 0 {
		return nil
	}
	return trend
}
