package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/expr"
)

// subjects returns a row for each subject that an experiment exposed, whether or not it counts. It does
// from its first_day, which is null for never, until its left_day, on which it was seen in a second variant.
func (p *pipeline) subjects(feeds []Feed) table {
	t := p.entries(p.assigned(p.exposures(feeds)))
	t = p.extend(t, "dated", "with the days of those times", []item{
		{"entered_day", p.days.of("s.entered")}, {"left_day", p.days.of("s.conflicted")},
		{"earliest_day", p.days.of("greatest(s.earliest, " + p.startOf(func(e *Experiment) int64 { return p.plan.DayStart(e.Earliest) }) + ")")},
	}, p.plan.Dialect.Fence)
	t = p.extend(t, "closing", "counts is when a subject's windows have closed, or when it entered", []item{{"counts", p.each(func(e *Experiment) string {
		if !e.Waits() {
			return "s.entered"
		}
		afterEntry, afterDayStart := e.Closes()
		counts := fmt.Sprintf("greatest(%s, %s)", plus("s.entered", afterEntry), plus(p.days.start("s.entered_day"), afterDayStart))
		return when(counts, fmt.Sprintf("%s < %d", counts, p.plan.DayStart(e.Complete+1)))
	})}}, "")
	t = p.extend(t, "subjects", "first_day is null for those that never count", []item{
		{"first_day", when(p.days.of("s.counts"), "s.blanks = 0", p.isPlanned())},
		{"early", "s.earliest < " + p.startOf(func(e *Experiment) int64 { return p.plan.DayStart(e.Days.From) })},
		{"period", p.each(func(e *Experiment) string {
			var cases []string
			for period, split := range e.Splits {
				cases = append(cases, fmt.Sprint("s.exposed < ", split), fmt.Sprint(period))
			}
			return choice(append(cases, "", fmt.Sprint(len(e.Splits))))
		})},
	}, "")

	var others []item
	for _, cut := range p.cutsOf(OfExperiment) {
		variant := when("s.variant", p.among("s.experiment", []*Experiment{cut.Other}), "s.first_day IS NOT NULL", "s.left_day IS NULL")
		others = append(others, item{p.cutColumn(cut), "max(" + variant + ") OVER (PARTITION BY s.id)"})
	}
	return p.extend(t, "crossed", "with their variants in other experiments", others, "")
}

func (p *pipeline) startOf(time func(*Experiment) int64) string {
	return p.each(func(e *Experiment) string { return fmt.Sprint(time(e)) })
}

func (p *pipeline) period() string {
	if slices.ContainsFunc(p.experiments, func(e *Experiment) bool { return len(e.Splits) > 0 }) {
		return "s.period"
	}
	return "0"
}

// subjectColumns lists what results need to know of a subject.
func (p *pipeline) subjectColumns() []string {
	columns := []string{"experiment", "id", "variant", "entered_day", "first_day", "left_day", "early", "blanks"}
	if p.period() != "0" {
		columns = append(columns, "period")
	}
	if slices.ContainsFunc(p.inputs, func(in *input) bool { return in.Balance.Reading == Average && in.Window.Precedes() }) {
		columns = append(columns, "earliest_day")
	}
	return append(columns, p.cutColumns(OfExposure, OfExperiment)...)
}

// exposures pairs each row of the logs with the experiments that it is of.
func (p *pipeline) exposures(feeds []Feed) table {
	var selects []string
	var items []item
	for _, experiments := range groupBy(p.enrolled, func(e *Experiment) Log {
		return Log{Feed: e.Log.Feed, Variant: e.Log.Variant, Experiment: e.Log.Experiment}
	}) {
		log := experiments[0].Log
		r := newScan(log.Source)
		id, time, variant := p.id(r, log.Feed, p.subject()), cast("x.starts", sqlInteger), r.column("nullif("+FoldNameSQL(p.plan.Dialect, log.Variant)+", '')", "variant")
		if log.Source.Time != "" {
			time = r.column(cast(log.Source.Time, sqlInteger), "micros")
		}
		included := p.choose("x.experiment", experiments, func(e *Experiment) string {
			if e.Log.Filter == "" {
				return "true"
			}
			return r.column(e.Log.Filter, "included")
		})
		qualifies := time + " >= x.starts AND " + included
		items = []item{{"experiment", "x.experiment"}, {"id", when(id, variant+" IS NOT NULL")}, {"micros", time}, {"variant", variant}, {"on_days", time + " >= x.starts"}, {"qualified", when(time, qualifies)}}
		for _, cut := range p.cutsOf(OfExposure) {
			segment := null(sqlText)
			if label, ok := cut.Label(log.Feed); ok {
				segment = r.column("nullif("+label+", '')", cut.Name)
			}
			items = append(items, item{p.cutColumn(cut), segment})
		}
		if p.rowsAreSubjects() {
			// A table's rows have no ids that a second scan would find again, so each brings its event along.
			items[1].sql = id
			for _, it := range p.eventItems(r, log.Feed, p.eventNeeds(feeds))[1:] {
				items, p.own = append(items, item{ownPrefix + it.name, it.sql}), append(p.own, ownPrefix+it.name)
			}
		}

		var rows, keys []string
		for _, e := range experiments {
			keys = append(keys, e.Log.Key)
			rows = append(rows, fmt.Sprintf("(%d, %s, %d, %d)", p.number(e), expr.Quote(FoldName(e.Log.Key)), p.plan.DayStart(e.Days.From), p.plan.DayStart(e.Days.To+1)))
		}
		on := time + " < x.ends"
		if log.Experiment != "" {
			on = r.column(FoldNameSQL(p.plan.Dialect, log.Experiment, keys...), "experiment") + " = x.name AND " + on
		}
		selects = append(selects, fmt.Sprintf("%s\n  FROM %s JOIN %s ON %s\n  WHERE %s IS NOT NULL AND %s IS NOT NULL OR %s",
			p.selectList(items), p.read(r, "an assignment log"), values(rows, "x(experiment, name, starts, ends)"), on, id, variant, qualifies))
	}
	return p.define("exposures", "qualified is the time of one that can be a subject's first; blank rows share the null id", items, strings.Join(selects, "\n  UNION ALL\n  "))
}

// assigned reduces the exposures to a row for each subject. Two variants at its first time are a
// conflict from the outset, so it does not matter which is taken.
func (p *pipeline) assigned(exposures table) table {
	firsts := p.extend(exposures, "firsts", "with each subject's first time and variant",
		[]item{{"exposed", "first_value(s.qualified) OVER subject"}, {"first_variant", "first_value(s.variant) OVER subject"}},
		"\n  WINDOW subject AS (PARTITION BY s.id, s.experiment ORDER BY s.qualified NULLS LAST ROWS UNBOUNDED PRECEDING)")
	keys := slices.Concat(kept("id", "experiment", "exposed"), []item{{"variant", "s.first_variant"}}, kept(p.own...))
	items := append(slices.Clone(keys),
		item{"earliest", "min(s.micros)"},
		item{"conflicted", "min(" + when("greatest(s.micros, s.exposed)", "s.on_days", "s.variant <> s.first_variant") + ")"},
		item{"blanks", "count(" + when("1", "s.id IS NULL OR s.variant IS NULL") + ")"})
	for _, name := range p.cutColumns(OfExposure) {
		items = append(items, item{name, "min(" + when(p.plan.Dialect.Bytewise.Of("s."+name), "s.qualified = s.exposed") + ")"})
	}
	return p.table("assigned", "one row for each subject; conflicted is when it was first seen in a second variant", items, firsts.name+" AS s WHERE s.exposed IS NOT NULL"+groupedBy(keys))
}

// entries adds the times at which the subjects enter, which are null for those that no event activated.
func (p *pipeline) entries(assigned table) table {
	var needs eventNeeds
	for _, e := range p.enrolled {
		if e.Activation != nil {
			needs.add(*e.Activation)
		}
	}
	if len(needs.feeds) == 0 {
		return p.extend(assigned, "entries", "each enters as it is exposed", []item{{"entered", "s.exposed"}}, "")
	}
	entered := p.each(func(e *Experiment) string {
		a := e.Activation
		if a == nil {
			return "s.exposed"
		}
		activates := p.event(needs.column(*a)) + " IS NOT NULL"
		time, from := p.event("micros"), "s.exposed"
		if a.ByDay() {
			from = p.days.start("s.exposed_day")
		}
		return when("greatest(s.exposed, "+time+")", activates, time+" >= "+from, fmt.Sprintf("%s < %d", time, p.plan.DayStart(e.Days.To+1)))
	})
	assigned = p.extend(assigned, "exposure_days", "events with only a date count from that day's start", []item{{"exposed_day", p.days.of("s.exposed")}}, "")
	from := assigned.name + " AS s"
	if !p.rowsAreSubjects() {
		from = p.events("activations", needs).name + " AS e RIGHT JOIN " + from + " ON e.id = s.id"
	}
	keys := kept(assigned.columns...)
	return p.table("entries", "each enters at its first activating event", append(slices.Clone(keys), item{"entered", "min(" + entered + ")"}), from+groupedBy(keys))
}
