package plan

import (
	"fmt"
	"slices"
	"strings"
)

// eventNeeds is what a table of events holds.
type eventNeeds struct {
	feeds    []Feed
	measures []measure
	cuts     []Cut
}

// measure is a value of the events that a column can take, and null in the others. Windows come later.
type measure struct {
	feed         Feed
	sql, sqlType string
	lag          int64
}

func measureOf(c Column) measure {
	m := measure{c.Feed, "1", "INTEGER", c.Lag()}
	switch c.Op {
	case Count, Any:
	case Distinct:
		m.sql, m.sqlType = cast(c.Value, sqlText), sqlText
	case Sum:
		m.sql, m.sqlType = "coalesce("+c.Value+", 0)", sqlDouble // a row with no value still puts its subject in a segment
	case Min, Max:
		m.sql, m.sqlType = c.Value, sqlDouble
	}
	if m.sqlType == "INTEGER" {
		m.sql = when(m.sql, c.Condition())
	} else {
		m.sql = when(m.sql, c.Filter)
	}
	return m
}

func (n *eventNeeds) add(c Column) {
	if !slices.Contains(n.feeds, c.Feed) {
		n.feeds = append(n.feeds, c.Feed)
	}
	if m := measureOf(c); !slices.Contains(n.measures, m) {
		n.measures = append(n.measures, m)
	}
}

func (n *eventNeeds) column(c Column) string {
	return fmt.Sprint("value_", 1+slices.Index(n.measures, measureOf(c)))
}

// lags returns how long after their times a feed's events count, beginning with 0.
func (n *eventNeeds) lags(feed Feed) []int64 {
	lags := []int64{0}
	for _, m := range n.measures {
		if m.feed == feed && !slices.Contains(lags, m.lag) {
			lags = append(lags, m.lag)
		}
	}
	return lags
}

// eventNeeds returns what the inputs and the cuts need of some feeds.
func (p *pipeline) eventNeeds(feeds []Feed) eventNeeds {
	needs := eventNeeds{feeds: slices.Clone(feeds), cuts: p.cutsOf(OfEvent)}
	for _, e := range p.enrolled {
		if p.rowsAreSubjects() && e.Activation != nil {
			needs.add(*e.Activation)
		}
	}
	for _, in := range p.inputs {
		needs.add(in.Column)
	}
	return needs
}

const ownPrefix = "own_"

// event returns a column of the event that is paired with the subject s.
func (p *pipeline) event(column string) string {
	switch {
	case !p.rowsAreSubjects():
		return "e." + column
	case column == "id":
		return "s.id"
	case slices.Contains(p.own, ownPrefix+column):
		return "s." + ownPrefix + column
	}
	return null(sqlInteger)
}

// eventItems returns a feed's share of a table of events, the id first. Events with no time have no days either.
func (p *pipeline) eventItems(r *scan, feed Feed, needs eventNeeds) []item {
	items := []item{{"id", p.id(r, feed, p.subject())}, {"feed", fmt.Sprint(1 + slices.Index(needs.feeds, feed))}, {"micros", null(sqlInteger)}, {"delay", "0"}}
	if feed.Source.Time != "" {
		items[2].sql = r.column(cast(feed.Source.Time, sqlInteger), "micros")
	}
	delayed := len(needs.lags(feed)) > 1
	if delayed {
		items[3].sql = "d.delay"
	}
	for i, m := range needs.measures {
		value := null(m.sqlType)
		if m.feed == feed {
			if value = r.column(m.sql, "value"); delayed {
				value = when(value, fmt.Sprint("d.delay = ", m.lag))
			}
		}
		items = append(items, item{fmt.Sprint("value_", i+1), value})
	}
	for _, cut := range needs.cuts {
		segment := null(sqlText)
		if label, ok := cut.Label(feed); ok {
			segment = r.column("coalesce("+label+", '')", cut.Name)
		}
		items = append(items, item{p.cutColumn(cut), segment})
	}
	return items
}

// events stacks the feeds' rows. One that counts after several delays is there once for each.
func (p *pipeline) events(name string, needs eventNeeds) table {
	var selects []string
	var items []item
	for _, feed := range needs.feeds {
		r := newScan(feed.Source)
		items = p.eventItems(r, feed, needs)
		from, where := p.read(r, "events"), items[0].sql+" IS NOT NULL"
		if feed.Source.Time != "" {
			where += " AND " + items[2].sql + " IS NOT NULL"
		}
		if lags := needs.lags(feed); len(lags) > 1 {
			rows := make([]string, len(lags))
			for i, lag := range lags {
				rows[i] = fmt.Sprintf("(%d)", lag)
			}
			from += " CROSS JOIN " + values(rows, "d(delay)")
		}
		selects = append(selects, p.selectList(items)+"\n  FROM "+from+" WHERE "+where)
	}
	return p.define(name, "the rows of all the feeds", items, strings.Join(selects, "\n  UNION ALL\n  "))
}

// pairing is SQL over the subject s and one of its events. A subject with none is paired with nulls.
type pairing struct {
	*pipeline
	needs eventNeeds
	from  string
	// exact is whether the event is the subject's own, where those of ids that look alike are paired too.
	exact string
	// These are the bounds of the subject's experiment.
	starts, ends, complete, closeDay, lastDay string
}

// pair joins the subjects to those events of some feeds that can matter to them.
func (p *pipeline) pair(feedsOf func(*Experiment) []Feed, loosely bool) *pairing {
	var feeds []Feed
	for _, e := range p.experiments {
		for _, feed := range feedsOf(e) {
			if !slices.Contains(feeds, feed) {
				feeds = append(feeds, feed)
			}
		}
	}
	j, subjects := &pairing{pipeline: p, needs: p.eventNeeds(feeds)}, p.subjects(feeds)
	var items []item
	// What differs among the experiments is worked out for each subject, and not for each event.
	bound := func(name string, value func(*Experiment) int64) string {
		if len(groupBy(p.experiments, value)) == 1 {
			return fmt.Sprint(value(p.experiments[0]))
		}
		items = append(items, item{name, p.startOf(value)})
		return "s." + name
	}
	j.starts = bound("starts", func(e *Experiment) int64 { return p.plan.DayStart(e.Days.From) })
	j.ends = bound("ends", func(e *Experiment) int64 { return p.plan.DayStart(e.Days.To + 1) })
	j.complete = bound("complete", func(e *Experiment) int64 { return p.plan.DayStart(e.Complete + 1) })
	j.closeDay = bound("close_day", func(e *Experiment) int64 { return int64(e.Days.To + 1) })
	j.lastDay = bound("last_day", func(e *Experiment) int64 { return int64(e.Span().To) })
	stops := bound("stops", func(e *Experiment) int64 { return p.plan.DayStart(e.Span().To + 1) })
	items = append(items, p.anchors()...)
	rest := ""
	if len(p.enrolled) > len(p.experiments) {
		rest = " WHERE " + p.among("s.experiment", p.experiments)
	}
	j.from = p.extend(subjects, "anchored", "with the bounds of their events, and of the days on which their totals can change", items, rest+p.plan.Dialect.Fence).name + " AS s"
	if p.rowsAreSubjects() || len(feeds) == 0 {
		return j
	}

	on := "e.id = s.id"
	if loosely && p.plan.HasTextIDs(p.subject()) {
		on, j.exact = "ltrim(lower(e.id), '0') = ltrim(lower(s.id), '0')", on
	}
	reads := p.choose("s.experiment", p.experiments, func(e *Experiment) string {
		var numbers []string
		for _, feed := range feedsOf(e) {
			numbers = append(numbers, fmt.Sprint(1+slices.Index(feeds, feed)))
		}
		if slices.Sort(numbers); len(numbers) == len(feeds) {
			return "true"
		}
		return "e.feed IN (" + strings.Join(append(numbers, "0"), ", ") + ")"
	})
	// The subjects are on the right, which is the side that Trino holds in memory.
	j.from = fmt.Sprintf("%s AS e RIGHT JOIN %s\n    ON %s AND (e.micros IS NULL OR e.micros >= s.opens AND e.micros < %s) AND %s", p.events("events", j.needs).name, j.from, on, stops, reads)
	return j
}

func (p *pipeline) anchors() []item {
	since := func(e *Experiment) string {
		if !e.HasDailyTotals() {
			return number(e.Span().To)
		}
		return "coalesce(s.first_day, " + number(e.Span().To) + ")"
	}
	return []item{
		{"entered_start", p.days.start("s.entered_day")}, {"earliest_start", p.days.start("s.earliest_day")},
		{"opens", p.each(func(e *Experiment) string {
			const slack = 2 * microsPerDay // for windows that are anchored at the start of a day
			var reach int64
			for _, c := range e.Inputs() {
				if c.Window.Precedes() {
					reach = max(reach, (c.Window.Before+c.Window.Delay).Microseconds()+slack)
				}
			}
			return fmt.Sprintf("greatest(least(%s, %d), %d)", plus("s.earliest", -reach), p.plan.DayStart(e.Days.From), p.plan.DayStart(e.Earliest))
		})},
		{"since", p.each(since)},
		{"settles", p.each(func(e *Experiment) string {
			if e.Waits() {
				return since(e)
			}
			return number(e.Span().To)
		})},
	}
}

// event is the pipeline's, but null where there are no feeds.
func (j *pairing) event(column string) string {
	if len(j.needs.feeds) == 0 {
		return null(sqlInteger)
	}
	return j.pipeline.event(column)
}

func (j *pairing) eventDay() string { return j.days.of(j.event("micros")) }

// day returns the day from which the event counts. What a subject did before it counted is all on its first.
func (j *pairing) day() string {
	due := j.event("micros")
	if slices.ContainsFunc(j.needs.measures, func(m measure) bool { return m.lag > 0 }) {
		due += " + " + j.event("delay")
	}
	return fmt.Sprintf("least(greatest(coalesce(%s, s.since), s.since), s.settles)", j.days.of(due))
}

func (j *pairing) segment(cut Cut) string {
	if cut.Kind == SinceEntry {
		return cast(j.eventDay()+" - s.entered_day", sqlText)
	}
	return cast(j.event(j.cutColumn(cut)), sqlText)
}

// value returns the event's value for an input, or null if that does not count it on the given day.
func (j *pairing) value(in *input, day string) string {
	conditions := []string{j.exact}
	if len(in.users) < len(j.experiments) {
		conditions = append(conditions, j.among("s.experiment", in.users))
	}
	switch c, time := in.Column, j.event("micros"); {
	case c.Feed.Source.Time == "":
	case c.Balance.Reading != NoBalance:
		from, to := c.balanceDays(j.closeDay)
		own := j.eventDay()
		conditions = append(conditions, own+" >= "+from, own+" < "+to)
		if c.Balance.Reading == Closing {
			through := c.Balance.before(own + " + 1")
			conditions = append(conditions, through+" > "+c.Balance.before(own), through+" = "+c.Balance.before(fmt.Sprintf("least(%s, %s + 1)", to, day)))
		}
	default:
		anchor := c.anchor()
		if c.ByDay() {
			anchor += "_start"
		}
		from, to, closes := c.Offsets()
		end := plus(anchor, to)
		if !closes {
			end = j.ends
		}
		conditions = append(conditions, time+" >= "+plus(anchor, from), time+" < "+end)
		if c.Lag() > 0 {
			conditions = append(conditions, time+" < "+plus(j.complete, -c.Lag()))
		}
	}
	return when(j.event(j.needs.column(in.Column)), conditions...)
}

func (c Column) anchor() string {
	if c.Window.Precedes() {
		return "s.earliest"
	}
	return "s.entered"
}

// balanceDays returns the first day of the subject's window for a balance, and the day after its last.
func (c Column) balanceDays(closeDay string) (from, to string) {
	first, end, closes := c.DayOffsets()
	if from, to = plus(c.anchor()+"_day", int64(first)), plus(c.anchor()+"_day", int64(end)); !closes {
		to = closeDay
	}
	return from, to
}
