package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/expr"
)

// The names of the outputs that hold a cell's sums.
func sumOf(column string) string   { return "sum_" + column }
func shiftOf(column string) string { return "shift_" + column }
func productOf(a, b string) string { return "product_" + min(a, b) + "×" + max(a, b) }

// addMoments adds the sums of the experiments' columns and of their products, with the counts of subjects.
//
// The history is not summed day by day, which would take subjects × days. A subject's totals hold from one
// of its events until the next, so they are summed once, in the cell of those two days.
func (s *statement) addMoments(experiments []*Experiment) {
	p := s.newPipeline(experiments)
	for _, e := range experiments {
		s.moments[e] = p
		for _, column := range e.Columns {
			p.addInput(e, Percentile{Column: column})
		}
	}
	j := p.pair((*Experiment).EventFeeds, true)
	counters, values := j.counters()
	cells, keys := p.cells(p.described(p.totals(j, counters)))
	for name, value := range p.cellValues() {
		values[name] = value
	}
	values["part"] = choice(append(slices.Clone(viewParts),
		"max(s.blanks) > 0", expr.Quote(partBlank), "s.until IS NOT NULL", expr.Quote(partConflict), "NOT ("+p.isPlanned()+")", expr.Quote(partUnknown),
		"s.entered_day IS NULL", expr.Quote(partInactive), "s.day IS NULL", expr.Quote(partWaiting), "", expr.Quote(partOverall)))
	values["subjects"] = cast("sum(greatest(s.blanks, 1))", sqlInteger)
	values["day"], values["until"], values["entered"] = date("s.day"), date("s.until"), date("s.entered_day")
	values[s.output("early", sqlInteger)] = "count(" + when("1", "s.early") + ")"

	var shifts []item
	terms := map[*input]string{}
	for _, in := range p.inputs {
		terms[in] = "s." + in.as("total")
		if s.shifted {
			shifts = append(shifts, item{in.as("shift"), "min(" + terms[in] + ") OVER cell"})
			terms[in] = fmt.Sprintf("(%s - s.%s)", terms[in], in.as("shift"))
			values[s.output(shiftOf(in.name), sqlDouble)] = "min(s." + in.as("shift") + ")"
		}
		values[s.output(sumOf(in.name), sqlDouble)] = "sum(" + terms[in] + ")"
		if in.Cap != (Cap{}) {
			values[s.output("cap_"+in.name, sqlDouble)] = "max(s." + in.as("cap") + ")"
			values[s.output("above_"+in.name, sqlInteger)] = "count(s." + in.as("above") + ")"
		}
	}
	for _, e := range experiments {
		for _, pair := range e.Shape.Pairs {
			a, b := p.inputsOf[e][pair[0]], p.inputsOf[e][pair[1]]
			values[s.output(productOf(a.name, b.name), sqlDouble)] = "sum(" + terms[a] + " * " + terms[b] + ")"
		}
	}
	cells = p.extend(cells, "shifted", "sums lose the digits that all their terms share, so those are taken out", shifts, "\n  WINDOW cell AS (PARTITION BY s."+strings.Join(keys, ", s.")+")")
	s.parts = append(s.parts, part{values, cells.name + " AS s" + groupedBy(kept(keys...))})
}

// counters returns, for the check of the joins, columns that count a subject's rows on the experiment's
// days, and the outputs that sum them up.
func (j *pairing) counters() (counters []item, values map[string]string) {
	values = map[string]string{}
	for i, feed := range j.needs.feeds {
		conditions := []string{fmt.Sprint(j.event("feed"), " = ", i+1)}
		if time := j.event("micros"); feed.Source.Time != "" {
			conditions = append(conditions, time+" >= "+j.starts, time+" < "+j.ends)
		}
		if len(j.needs.lags(feed)) > 1 {
			conditions = append(conditions, j.event("delay")+" = 0")
		}
		label, rows, alike := j.feedLabel(feed), fmt.Sprint("rows_", i+1), fmt.Sprint("alike_", i+1)
		counters = append(counters, item{rows, when("1", expr.And(conditions...), j.exact)})
		values[j.output("rows_"+label, sqlInteger)] = cast("sum(s."+rows+")", sqlInteger)
		values[j.output("matched_"+label, sqlInteger)] = "count(" + when("1", "s."+rows+" > 0") + ")"
		if j.exact != "" {
			counters = append(counters, item{alike, when("1", conditions...)})
			values[j.output("alike_"+label, sqlInteger)] = "count(" + when("1", "s."+rows+" = 0", "s."+alike+" > 0") + ")"
		}
	}
	return counters, values
}

// cells repeats each row of totals for the views that take it, and returns the columns that make a cell.
// Every row is in the history. A subject's last row is also in each cut, and in the overall view, where
// the days are those on which the subject counts.
func (p *pipeline) cells(totals table) (table, []string) {
	const earlier, last = -1, 0 // the rows of a cut of events go by its number
	var views []string
	for _, e := range p.experiments {
		view := func(rows, kind int) {
			if row := fmt.Sprintf("(%d, %d, %d)", p.number(e), rows, kind); !slices.Contains(views, row) {
				views = append(views, row)
			}
		}
		if view(last, viewOverall); e.HasDailyTotals() {
			view(earlier, viewHistory)
			view(last, viewHistory)
		}
		for _, cut := range e.Cuts {
			if n := p.cutNumber(cut); cut.Kind.CutsEvents() {
				view(n, n)
			} else {
				view(last, n)
			}
		}
	}
	inHistory, overall := fmt.Sprint("v.kind = ", viewHistory), fmt.Sprint("v.kind = ", viewOverall)
	items := append(p.cellKeys(func(Cut) string { return "s.segment" }), item{"variant", "s.variant"},
		item{"day", choice([]string{inHistory, "s.day", overall, "s.first_day", "", "NULL"})},
		item{"until", choice([]string{inHistory, "least(s.until, coalesce(s.left_day, s.until))", "", "s.left_day"})},
		item{"entered_day", when("s.entered_day", overall)}, item{"is_blank", "s.blanks > 0"})
	var keys []string
	for _, it := range items {
		keys = append(keys, it.name)
	}
	for _, name := range totals.columns {
		if !slices.Contains(keys, name) && !slices.Contains([]string{"id", "cut", "first_day", "left_day"}, name) && !strings.HasPrefix(name, "cut_") {
			items = append(items, kept(name)...)
		}
	}
	rows := choice([]string{p.cut() + " > 0", p.cut(), "s.until > " + p.lastDay(), fmt.Sprint(last), "", fmt.Sprint(earlier)})
	from := fmt.Sprintf("%s AS s JOIN %s\n    ON v.experiment = s.experiment AND v.takes = %s\n  WHERE s.day < s.until AND (%s OR %s AND (%s OR s.left_day IS NULL))",
		totals.name, values(views, "v(experiment, takes, kind)"), rows, overall, countsThatDay, inHistory)
	return p.table("cells", "kind is -1 for the history, 0 overall, and else a cut's number", items, from), keys
}
