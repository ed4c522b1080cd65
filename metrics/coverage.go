package metrics

import (
	"cmp"
	"context"
	"fmt"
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
	// These are set where it has to be right only for some days, and its column for some of those.
	bounded      bool
	days, filled calendar.Range
}

// Coverage works out the days for which an aggregate has data, over all time.
func (m *Model) Coverage(ctx context.Context, aggregate Aggregate) (*Coverage, error) {
	coverage, err := m.sourceCoverage(ctx, aggregate.Source, aggregate.IsDaily())
	if err != nil || !aggregate.Of.IsSet() || len(coverage.Days) == 0 {
		return coverage, err
	}
	key := coverageKey{source: aggregate.Source, of: aggregate.Of.Value, everyDay: aggregate.OverTime != "" || aggregate.IsTarget || coverage.rows <= maxProfiledRows}
	return m.coverages.get(key, func() (*Coverage, error) { return m.columnCoverage(ctx, aggregate, coverage, key.everyDay) })
}

// SourceCoverage works out how far a source with a time, or with `valid` intervals, has loaded.
func (m *Model) SourceCoverage(ctx context.Context, source *configs.Source) (*Coverage, error) {
	if !source.Time.IsSet() {
		return m.sourceCoverage(ctx, source, true)
	}
	return m.Latest(ctx, Aggregate{Source: source})
}

func (m *Model) sourceCoverage(ctx context.Context, source *configs.Source, daily bool) (*Coverage, error) {
	return m.coverages.get(coverageKey{source: source, daily: daily}, func() (coverage *Coverage, err error) {
		if daily {
			rows, err := m.Rows(ctx, source)
			if err != nil {
				return nil, err
			}
			return rows.intervalCoverage()
		}
		err = m.count(ctx, source, func(c *counter) error {
			c.isWhole = true
			err := c.count(configs.Text{}, allDays)
			coverage = c.cover(window{span: allDays})
			return err
		})
		return coverage, err
	})
}

// intervalCoverage is of rows with `valid` intervals. One with no end is current, so unless the source
// says otherwise they hold through yesterday.
func (r *Rows) intervalCoverage() (*Coverage, error) {
	i, err := r.interval()
	if err != nil {
		return nil, err
	}
	starts, err := r.countByDay(i.from, "")
	if err != nil {
		return nil, err
	}
	ends, err := r.countByDay(i.to, "")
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

func (r *Rows) countByDay(clock engine.Clock, where string) ([]dayCount, error) {
	found, err := r.countDays(clock, nil, " WHERE "+cmp.Or(where, "true"))
	if err != nil {
		return nil, err
	}
	return (&dayCounts{byDay: found.ByDay[0]}).within(allDays), nil
}

// cover judges a source by its rows on each day. Those after seen, through today, were not counted.
func (m *Model) cover(source *configs.Source, days []dayCount, datesOnly bool, seen calendar.Date) *Coverage {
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
	if source.Complete == (configs.Completeness{}) && seen == m.Today() {
		late := strays(days, strayGapDays)
		setAside(days[:late], "long after the rest")
		days = days[late:]
	}
	slices.Reverse(days)

	c.Loaded = calendar.Range{From: days[0].Day, To: m.CompleteThrough(source, days[len(days)-1].Day, datesOnly)}
	if c.Known, c.Days = c.Loaded, datesOf(days); source.Complete.Through == nil {
		c.Known.To = max(c.Known.To, days[len(days)-1].Day)
	}
	c.Gaps = gaps(calendar.Range{From: c.Loaded.From, To: min(c.Loaded.To, seen)}, c.Days)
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
