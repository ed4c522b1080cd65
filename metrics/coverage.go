package metrics

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Coverage says for which days a source has loaded. Inside that range no rows means zero; outside
// it, no data.
type Coverage struct {
	Source *configs.Source
	// Of names the source, or its column where that is filled for less time than the source.
	Of string
	// Loaded runs from the first row's day through the last complete day. It is empty (To before
	// From) while no day is complete.
	Loaded calendar.Range
	// Known also has the latest row's day, where that may be only partly loaded.
	Known calendar.Range
	// Days have rows or, for a column, values. They are nil where rows are present on every day of an interval.
	Days []calendar.Date
	// Gaps are the loaded days with no rows, where the days around them nearly all have some.
	Gaps  []calendar.Date
	Notes []string

	// Blanks are the days with rows on which a column that is nearly always filled has no value.
	Blanks []calendar.Date
	// FilledFrom is the first day of such a column, where that is after the source's.
	FilledFrom *calendar.Date

	rows      int64
	datesOnly bool
	// byName is set where a retail calendar's periods are dated by the calendar months that they are named after.
	byName bool
}

// Rows returns how many rows the source has.
func (c *Coverage) Rows() int64 { return c.rows }

// IsEmpty reports whether no day has loaded.
func (c *Coverage) IsEmpty() bool { return c.Loaded.To < c.Loaded.From }

// IsGuessed reports whether the source may be complete beyond its latest row: it has days with none,
// and does not say how far it has loaded.
func (c *Coverage) IsGuessed() bool {
	return c.Days != nil && len(c.Days) < c.Known.Days() && c.Source.Complete == configs.Completeness{}
}

// DaysWithRows returns the days of a range on which a balance can be read.
func (c *Coverage) DaysWithRows(days calendar.Range) []calendar.Date {
	days = days.Intersection(c.Known)
	dates := within(c.Days, days)
	for day := days.From; c.Days == nil && day <= days.To; day++ {
		dates = append(dates, day)
	}
	return dates
}

type dayCount struct {
	Day  calendar.Date
	Rows int64
}

type coverageKey struct {
	source   *configs.Source
	daily    bool
	of       string
	everyDay bool
}

// Coverage works out the days for which an aggregate has data.
func (m *Model) Coverage(ctx context.Context, aggregate Aggregate) (*Coverage, error) {
	coverage, err := m.sourceCoverage(ctx, aggregate.Source, aggregate.IsDaily())
	if err != nil || !aggregate.Of.IsSet() || len(coverage.Days) == 0 {
		return coverage, err
	}
	key := coverageKey{source: aggregate.Source, of: aggregate.Of.Value, everyDay: aggregate.OverTime != "" || aggregate.IsTarget || coverage.rows <= maxProfiledRows}
	return m.coverages.get(key, func() (*Coverage, error) { return m.columnCoverage(ctx, aggregate, coverage, key.everyDay) })
}

// SourceCoverage works out the days for which a source with a time, or with `valid` intervals, has loaded.
func (m *Model) SourceCoverage(ctx context.Context, source *configs.Source) (*Coverage, error) {
	return m.sourceCoverage(ctx, source, !source.Time.IsSet())
}

func (m *Model) sourceCoverage(ctx context.Context, source *configs.Source, daily bool) (*Coverage, error) {
	return m.coverages.get(coverageKey{source: source, daily: daily}, func() (*Coverage, error) {
		rows, err := m.Rows(ctx, source)
		if err != nil {
			return nil, err
		}
		if daily {
			return rows.intervalCoverage()
		}
		clock, err := rows.Clock()
		if err != nil {
			return nil, err
		}
		days, undated, err := rows.countByDay(clock, "")
		if err != nil {
			return nil, err
		}
		coverage := m.cover(source, days, clock.DatesOnly)
		if undated > 0 {
			coverage.Notes = append(coverage.Notes, UndatedNote(source, undated))
		}
		return coverage, nil
	})
}

// intervalCoverage is of rows with `valid` intervals. One with no end is current, so unless the source
// says otherwise they hold through yesterday.
func (r *Rows) intervalCoverage() (*Coverage, error) {
	i, err := r.interval()
	if err != nil {
		return nil, err
	}
	starts, _, err := r.countByDay(i.from, "")
	if err != nil {
		return nil, err
	}
	ends, _, err := r.countByDay(i.to, "")
	source, today := r.root.source, r.model.Today()
	c := &Coverage{Source: source, Of: source.Name, Loaded: calendar.Range{From: 1}, Known: calendar.Range{From: 1}}
	if err != nil || len(starts) == 0 {
		return c, err
	}
	latest := today
	if source.Complete.All {
		latest = starts[0].Day
		for _, d := range slices.Concat(starts, ends) {
			if d.Day <= today {
				latest = max(latest, d.Day)
			}
		}
	}
	c.Loaded = calendar.Range{From: starts[0].Day, To: r.model.CompleteThrough(source, latest, true)}
	c.Known = c.Loaded
	return c, nil
}

// UndatedNote says that rows were left out for having no time.
func UndatedNote(source *configs.Source, rows int64) string {
	return fmt.Sprintf("Left out of %s: %s with a blank %s.", source.Name, grid.Plural(rows, "row"), source.Time.Value)
}

func (r *Rows) countByDay(clock engine.Clock, where string) (days []dayCount, undated int64, err error) {
	from, err := r.From()
	if err != nil {
		return nil, 0, err
	}
	zone := r.model.Project.Timezone
	bucket, dayOf := clock.Buckets(zone)
	type counts struct {
		ByDay   map[calendar.Date]int64
		Undated int64
	}
	sql := fmt.Sprintf("SELECT %s, count(*) FROM %s WHERE %s GROUP BY 1 /* days in %s, from %s */", bucket, from, cmp.Or(where, "true"), zone, clock.Zone)
	found, err := fact(r.ctx, r.model, sql, r.tables(), func(found *counts, row engine.Row) {
		if found.ByDay == nil {
			found.ByDay = map[calendar.Date]int64{}
		}
		if row.IsNull(0) {
			found.Undated = row.Int(1)
		} else {
			found.ByDay[min(max(dayOf(row.Int(0)), firstDate), lastDate)] += row.Int(1)
		}
	})
	for _, day := range slices.Sorted(maps.Keys(found.ByDay)) {
		days = append(days, dayCount{day, found.ByDay[day]})
	}
	return days, found.Undated, err
}

// Dates beyond these, such as infinity, are taken as these.
var firstDate, lastDate = calendar.NewDate(1000, 1, 1), calendar.NewDate(9999, 12, 31)

func (m *Model) cover(source *configs.Source, days []dayCount, datesOnly bool) *Coverage {
	c := &Coverage{Source: source, Of: source.Name, Loaded: calendar.Range{From: 1}, Known: calendar.Range{From: 1}, rows: rowsIn(days), datesOnly: datesOnly}
	if source.Grain != "" && len(days) > 0 {
		// A plan covers the whole of its periods, and those in the future too.
		c.Days = datesOf(days)
		c.byName = m.Project.Calendar.NamesMonths(source.Grain, c.Days)
		c.Loaded = calendar.Range{From: c.periodOf(m.Project.Calendar, days[0].Day).From, To: c.periodOf(m.Project.Calendar, days[len(days)-1].Day).To}
		if source.Complete.Through != nil {
			c.Loaded.To = *source.Complete.Through
		}
		c.Known = c.Loaded
		return c
	}
	setAside := func(odd []dayCount, why string) {
		if len(odd) > 0 {
			span := calendar.Range{From: min(odd[0].Day, odd[len(odd)-1].Day), To: max(odd[0].Day, odd[len(odd)-1].Day)}
			c.Notes = append(c.Notes, fmt.Sprintf("%s has %s %s (%s), not taken as a sign of how far it has loaded.", source.Name, grid.Plural(rowsIn(odd), "row"), why, span))
		}
	}
	past := len(days)
	for past > 0 && days[past-1].Day > m.Today() {
		past--
	}
	setAside(days[past:], "dated in the future")
	if days = days[:past]; len(days) == 0 {
		return c
	}
	early := strays(days, placeholderGapDays)
	setAside(days[:early], "long before the rest")
	days = days[early:]
	slices.Reverse(days)
	if source.Complete == (configs.Completeness{}) {
		late := strays(days, strayGapDays)
		setAside(days[:late], "long after the rest")
		days = days[late:]
	}
	slices.Reverse(days)

	c.Loaded = calendar.Range{From: days[0].Day, To: m.CompleteThrough(source, days[len(days)-1].Day, datesOnly)}
	if c.Known, c.Days = c.Loaded, datesOf(days); source.Complete.Through == nil {
		c.Known.To = max(c.Known.To, days[len(days)-1].Day)
	}
	c.Gaps = gaps(calendar.Range{From: c.Loaded.From, To: min(c.Loaded.To, m.Today())}, c.Days)
	return c
}

// periodOf returns the days that a row with the given date stands for.
func (c *Coverage) periodOf(cal calendar.Calendar, day calendar.Date) calendar.Range {
	switch {
	case c.Source.Grain == "":
		return calendar.Range{From: day, To: day}
	case c.byName:
		day = calendar.Default.Containing(calendar.Month, day).From + 14
	}
	return cal.Containing(c.Source.Grain, day)
}

func datesOf(days []dayCount) []calendar.Date {
	dates := make([]calendar.Date, len(days))
	for i, d := range days {
		dates[i] = d.Day
	}
	return dates
}

// CompleteThrough returns a source's last complete day, given that of its latest row.
func (m *Model) CompleteThrough(source *configs.Source, latest calendar.Date, datesOnly bool) calendar.Date {
	switch complete := source.Complete; {
	case complete.All:
		return latest
	case complete.Through != nil:
		return *complete.Through
	case complete.Lag != nil:
		return calendar.DateOf(m.Now.Add(-*complete.Lag).Truncate(time.Second), m.Project.Timezone) - 1
	case !datesOnly:
		latest-- // its day may be partly loaded
	}
	return min(latest, m.Today()-1)
}
