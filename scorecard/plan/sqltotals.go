package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
)

// isRestatedDaily reports whether a subject's totals can change on a day on which it has no event.
func (e *Experiment) isRestatedDaily() bool {
	return slices.ContainsFunc(e.Columns, func(c Column) bool {
		return c.Cap.Share > 0 || e.HasDailyTotals() && (c.expires() || c.Balance.Reading == Average && c.isOpen())
	})
}

func (c Column) isOpen() bool { return c.Window.Within == 0 && !c.Window.Precedes() }

// expires reports whether each snapshot takes the place of the last, while the subject counts.
func (c Column) expires() bool { return c.Balance.Reading == Closing && c.isOpen() }

func (p *pipeline) closeDay() string {
	return p.each(func(e *Experiment) string { return number(e.Days.To + 1) })
}

// totals returns the subjects' totals, each row with the days that it holds on: from day, and before until.
// Where cut is not 0, a row is of one segment in that cut of events, and of the last day.
func (p *pipeline) totals(j *pairing, counters []item) table {
	keys := p.subjectColumns()
	if p.cutsEvents() {
		keys = append(keys, "cut", "segment")
	}
	t := p.running(p.daily(p.taken(j, counters), keys, counters), keys, counters)
	return p.capped(p.readings(t))
}

func (p *pipeline) taken(j *pairing, counters []item) table {
	items, day, from := kept(p.subjectColumns()...), j.day(), j.from
	if p.cutsEvents() {
		cuts, segments := []string{"(0)"}, []string{}
		for _, c := range p.cutsOf(OfEvent, SinceEntry) {
			cuts, segments = append(cuts, fmt.Sprintf("(%d)", p.cutNumber(c))), append(segments, fmt.Sprint("c.cut = ", p.cutNumber(c)), j.segment(c))
		}
		items = append(items, item{"cut", "c.cut"}, item{"segment", choice(append(segments, "", "''"))})
		day, from = choice([]string{"c.cut = 0", day, "", j.lastDay}), from+"\n  CROSS JOIN "+values(cuts, "c(cut)")
	}
	items = append(items, item{"day", day})
	for _, in := range p.inputs {
		items = append(items, item{in.as("v"), j.value(in, day)})
	}
	return p.table("taken", "each subject's events, with the values that its columns take of them", append(items, counters...), from)
}

var totalFunctions = map[Op]string{Count: "sum", Any: "max", Sum: "sum", Min: "min", Max: "max", Distinct: "sum"}

// daily adds up each day's events. Those with different values of a distinct count stay apart, and the first of each value is 1.
func (p *pipeline) daily(taken table, subject []string, counters []item) table {
	keys, totals, counted := kept(append(slices.Clone(subject), "day")...), []item{}, []string{"s.cut = 0"}
	var firsts []item
	for _, in := range p.inputs {
		value := "s." + in.as("v")
		counted = append(counted, value+" IS NOT NULL")
		if in.Op != Distinct {
			function := totalFunctions[in.Op]
			if in.Op == Count {
				function = "count"
			}
			totals = append(totals, item{in.as("day"), cast(function+"("+value+")", sqlDouble)})
			continue
		}
		among := p.subjectKeys() + ", " + value
		if in.expires() {
			among += ", s.day"
		}
		keys = append(keys, kept(in.as("v"))...)
		firsts = append(firsts, item{in.as("day"), when(double(1), value+" IS NOT NULL", "row_number() OVER (PARTITION BY "+among+" ORDER BY s.day) = 1")})
	}
	for _, counter := range counters {
		totals = append(totals, item{counter.name, cast("count(s."+counter.name+")", sqlDouble)})
	}
	from := taken.name + " AS s"
	if p.cutsEvents() {
		from += "\n  WHERE s.segment IS NOT NULL AND (" + strings.Join(counted, " OR ") + ")"
	}
	t := p.table("daily", "one row for each subject and day with events", slices.Concat(keys, totals), from+groupedBy(keys)+p.plan.Dialect.OneStep.Of("s.blanks"))
	return p.extend(t, "novel", "with the first day of each distinct value", firsts, "")
}

func (p *pipeline) cutsEvents() bool { return len(p.cutsOf(OfEvent, SinceEntry)) > 0 }

// cut returns the number of the cut of events that the row s is of, or 0.
func (p *pipeline) cut() string {
	if p.cutsEvents() {
		return "s.cut"
	}
	return "0"
}

func (p *pipeline) subjectKeys() string {
	if p.cutsEvents() {
		return "s.id, s.experiment, s.cut, s.segment"
	}
	return "s.id, s.experiment"
}

// hasOneRowEach reports whether the daily table already has a subject's totals whole.
func (p *pipeline) hasOneRowEach() bool {
	return !slices.ContainsFunc(p.experiments, (*Experiment).HasDailyTotals) && !slices.ContainsFunc(p.inputs, func(in *input) bool { return in.Op == Distinct })
}

// running turns each day's totals into those so far. Of a day's several rows, all but the last hold on no day.
func (p *pipeline) running(daily table, subject []string, counters []item) table {
	if p.hasOneRowEach() {
		items := append(kept(append(slices.Clone(subject), "day")...), item{"until", p.lastDay() + " + 1"})
		for _, in := range p.inputs {
			items = append(items, item{in.as("total"), "coalesce(s." + in.as("day") + ", 0)"})
		}
		for _, counter := range counters {
			items = append(items, kept(counter.name)...)
		}
		return p.table("totals", "each subject's totals, as of the last day", items, daily.name+" AS s")
	}
	items := append(kept(append(slices.Clone(subject), "day")...), item{"until", "coalesce(lead(s.day) OVER subject, " + p.lastDay() + " + 1)"})
	order := "s.day"
	for _, in := range p.inputs {
		if in.Op == Distinct {
			order += ", s." + in.as("v")
		}
	}
	for _, in := range p.inputs {
		function, window := totalFunctions[in.Op], "so_far"
		switch {
		case in.expires():
			window = "(PARTITION BY " + p.subjectKeys() + ", " + p.snapshotOf(in, "s.day") + ")"
		case !in.isOpen() && order == "s.day":
			function = "first_value" // which has it all, and is quicker
		}
		items = append(items, item{in.as("total"), fmt.Sprintf("coalesce(%s(s.%s) OVER %s, 0)", function, in.as("day"), window)})
	}
	for _, counter := range counters {
		items = append(items, item{counter.name, "sum(s." + counter.name + ") OVER so_far"})
	}
	return p.table("totals", "each subject's totals, from a day on which they changed until the next", items,
		daily.name+" AS s\n  WINDOW subject AS (PARTITION BY "+p.subjectKeys()+" ORDER BY "+order+"), so_far AS (subject ROWS UNBOUNDED PRECEDING)")
}

// snapshotOf returns a number that tells which snapshot a balance is read from on a day.
func (p *pipeline) snapshotOf(in *input, day string) string {
	return in.Balance.before(fmt.Sprintf("least(%s + 1, %s)", day, p.closeDay()))
}

// restate adds a query with the columns of a table, of which some are replaced, and with more.
func (p *pipeline) restate(t table, name, comment string, changes []item, rest string) table {
	if len(changes) == 0 {
		return t
	}
	items := kept(t.columns...)
	for _, change := range changes {
		if at := slices.Index(t.columns, change.name); at >= 0 {
			items[at] = change
		} else {
			items = append(items, change)
		}
	}
	return p.table(name, comment, items, t.name+" AS s"+rest)
}

// readings reads the balances, and gives each day a row of its own where totals change without events.
func (p *pipeline) readings(totals table) table {
	var changes []item
	day, rest := "s.day", ""
	if p.experiments[0].isRestatedDaily() {
		var days []calendar.Date
		for _, e := range p.experiments {
			for day := e.Span().To; day == e.Span().To || e.HasDailyTotals() && day >= e.Days.From; day-- {
				days = append(days, day)
			}
		}
		slices.Sort(days)
		var rows []string
		for _, day := range slices.Compact(days) {
			rows = append(rows, "("+number(day)+")")
		}
		day, rest = "d.day", " JOIN "+values(rows, "d(day)")+" ON d.day >= s.day AND d.day < s.until"
		changes = []item{{"day", day}, {"until", day + " + 1"}}
	}
	for _, in := range p.inputs {
		switch total := "s." + in.as("total"); {
		case in.Balance.Reading == Average:
			from, to := in.balanceDays(p.closeDay())
			snapshots := in.Balance.before(fmt.Sprintf("least(%s, %s + 1)", to, day)) + " - " + in.Balance.before(from)
			changes = append(changes, item{in.as("total"), total + " / greatest(" + snapshots + ", 1)"})
		case in.expires() && rest != "":
			changes = append(changes, item{in.as("total"), choice([]string{p.snapshotOf(in, day) + " = " + p.snapshotOf(in, "s.day"), total, "", "0"})})
		}
	}
	return p.restate(totals, "readings", "as they stand at the end of a day", changes, rest)
}

// countsThatDay is whether the subject of the row s is in the results of the row's first day.
const countsThatDay = "s.first_day IS NOT NULL AND (s.left_day IS NULL OR s.day < s.left_day)"

// capped lowers the totals to their caps, which are the same for all arms and segments.
func (p *pipeline) capped(t table) table {
	const cell = "PARTITION BY s.experiment, s.day"
	var ranks, caps, changes []item
	for _, in := range p.inputs {
		total, limit := "s."+in.as("total"), "s."+in.as("cap")
		switch {
		case in.Cap.Share > 0:
			ranked := when(total, p.cut()+" = 0", total+" <> 0", countsThatDay)
			ranks = append(ranks, item{in.as("ranked"), ranked},
				item{in.as("rank"), "row_number() OVER (" + cell + " ORDER BY " + ranked + " NULLS LAST) - 1"}, item{in.as("count"), "count(" + ranked + ") OVER (" + cell + ")"})
			caps = append(caps, item{in.as("cap"), quantile("s."+in.as("ranked"), "s."+in.as("rank"), "s."+in.as("count"), double(in.Cap.Share))})
		case in.Cap.Value > 0:
			limit = double(in.Cap.Value)
			changes = append(changes, item{in.as("cap"), limit})
		default:
			continue
		}
		above := total + " <> 0 AND " + total + " > " + limit
		changes = append(changes, item{in.as("total"), choice([]string{above, limit, "", total})}, item{in.as("above"), when("1", above)})
	}
	t = p.extend(t, "ranked", "with the ranks of each day's totals that are not 0", ranks, "")
	t = p.extend(t, "caps", "with each day's caps", caps, "\n  WINDOW cell AS ("+cell+")")
	return p.restate(t, "capped", "lowered to their caps", changes, "")
}
