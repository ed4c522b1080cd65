package metrics

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/grid"
)

var (
	firstDate, lastDate = engine.FirstDate, engine.LastDate
	allDays             = calendar.Range{From: firstDate, To: lastDate}
)

// census is a source's rows by day, and its columns' values, as far as they have been counted.
type census struct {
	sync.Mutex
	// isWhole is set where each count takes in all days: for files, and for a table that proves small.
	isWhole, sampled bool
	counts           map[string]*dayCounts // by `of`, with "" for the rows
	expected         []configs.Text
	undated          int64
	// scattered is set where rows with no time are in partitions that have one, so that only a whole count finds all.
	scattered bool
}

type dayCounts struct {
	counted []calendar.Range
	byDay   map[calendar.Date]int64
}

// lacking returns the parts of some runs of days that have not been counted.
func (d *dayCounts) lacking(runs ...calendar.Range) (lacking []calendar.Range) {
	for _, run := range newTimeline(runs).runs {
		for _, have := range d.counted {
			if run.Intersection(have).Days() > 0 {
				if have.From > run.From {
					lacking = append(lacking, calendar.Range{From: run.From, To: have.From - 1})
				}
				run.From = have.To + 1
			}
		}
		if run.Days() > 0 {
			lacking = append(lacking, run)
		}
	}
	return lacking
}

func (d *dayCounts) within(span calendar.Range) (days []dayCount) {
	for _, day := range within(slices.Sorted(maps.Keys(d.byDay)), span) {
		days = append(days, dayCount{day, d.byDay[day]})
	}
	return days
}

func (c *census) of(column string) *dayCounts {
	if c.counts[column] == nil {
		c.counts[column] = &dayCounts{byDay: map[calendar.Date]int64{}}
	}
	return c.counts[column]
}

func (m *Model) censusOf(source *configs.Source) *census {
	c, _ := m.censuses.get(source, func() (*census, error) {
		return &census{isWhole: !m.Bounded, counts: map[string]*dayCounts{}}, nil
	})
	return c
}

// Expect says which metrics will be asked for, so that one statement can count the days of all their columns.
func (m *Model) Expect(metrics []*Metric) {
	for _, metric := range metrics {
		for _, a := range metric.Aggregates {
			if m.Bounded && a.Of.IsSet() && !a.IsDaily() {
				c := m.censusOf(a.Source)
				c.Lock()
				if !slices.Contains(c.expected, a.Of) {
					c.expected = append(c.expected, a.Of)
				}
				c.Unlock()
			}
		}
	}
}

// counter has a census to itself until it is done.
type counter struct {
	*census
	ctx    context.Context
	model  *Model
	source *configs.Source
	clock  engine.Clock
	// isOnTrial is set while a time of day only corrects the clock, since nothing rests on it yet.
	isOnTrial bool
	// isLenient is set while a column is counted again, after a value in it failed.
	isLenient bool
}

// count runs work on a source's census.
func (m *Model) count(ctx context.Context, source *configs.Source, work func(*counter) error) error {
	rows, err := m.Rows(ctx, source)
	if err != nil {
		return err
	}
	clock, err := rows.Clock()
	if err != nil {
		return err
	}
	c := &counter{census: m.censusOf(source), ctx: ctx, model: m, source: source, clock: clock}
	c.Lock()
	defer c.Unlock()
	return work(c)
}

// rows starts on the source, with the joins that its time needs.
func (c *counter) rows() (*Rows, error) {
	rows, err := c.model.Rows(c.ctx, c.source)
	if err != nil {
		return nil, err
	}
	if _, isColumn := rows.timeColumn(); !isColumn {
		_, err = rows.clock(c.source.Time)
	}
	rows.known = &c.clock
	return rows, err
}

// count makes sure that the rows of some days, and a column's values in them, have been counted.
func (c *counter) count(of configs.Text, runs ...calendar.Range) error {
	// Rows in the future are worth a word, and at either end are infinity and most text that is no date.
	runs = append(slices.Clip(runs), calendar.Range{From: firstDate, To: 0}, calendar.Range{From: c.model.Today() + 1, To: lastDate})
	if runs = c.of(of.Value).lacking(runs...); len(runs) == 0 {
		return nil
	}
	if c.isWhole {
		runs = []calendar.Range{allDays}
	}
	err := c.read(of, runs, false)
	if err == nil && !c.isWhole && !c.sampled && c.clock.Partition == nil && c.seemsSmall() {
		c.sampled = true
		err = c.read(of, []calendar.Range{allDays}, true)
	}
	return err
}

// seemsSmall reports whether so few rows have been seen that the table may not be worth sparing. None at
// all say nothing of its size, and Trino reads hundreds of files before a LIMIT stops it.
func (c *counter) seemsSmall() bool {
	rows := rowsIn(c.of("").within(allDays))
	return rows > 0 && rows*10 <= int64(c.model.SampleRows)
}

// counted is what one statement of a census found.
type counted struct {
	// ByDay has the rows, and then each column's values.
	ByDay []map[calendar.Date]int64
	// Filed has the first and last day of each partition's rows.
	Filed                map[string]calendar.Range
	Rows, Undated, Timed int64
	Scattered            bool
}

// read counts some days. A sample counts only if it turns out to be the whole table.
func (c *counter) read(of configs.Text, runs []calendar.Range, isSample bool) error {
	rows, err := c.rows()
	if err != nil {
		return err
	}
	names, conditions, err := c.columns(rows, of, runs)
	if err != nil {
		return err
	}
	rest := ""
	if isSample {
		rest = fmt.Sprint(" LIMIT ", c.model.SampleRows+1)
	} else if runs[0] != allDays {
		rest = " WHERE " + c.clock.Around(runs, c.model.Project.Timezone)
	}
	found, err := rows.countDays(c.clock, conditions, rest)
	if len(conditions) > 0 && c.model.Engine.MayBeOfARow(c.ctx, err) {
		if len(conditions) > 1 || names[1] != of.Value {
			c.expected = nil // a bad value in one of those must not fail the others
			return c.read(of, runs, isSample)
		} else if !c.isLenient {
			c.isLenient = true
			defer func() { c.isLenient = false }()
			return c.read(of, runs, isSample)
		}
	}
	if c.isOnTrial && found.Timed > 0 && err == nil {
		if c.clock.DatesOnly = false; c.clock.Zone.String() != c.model.Project.Timezone.String() { // its days were not the project's
			for _, counts := range c.counts {
				runs = append(runs, counts.counted...)
			}
			clear(c.counts)
			return c.read(of, newTimeline(runs).runs, isSample)
		}
	}
	if err == nil {
		err = c.verify(rows, found)
	}
	if err != nil || isSample && found.Rows > int64(c.model.SampleRows) {
		return err
	}
	c.isWhole = c.isWhole || isSample
	c.undated, c.scattered = max(c.undated, found.Undated), c.scattered || found.Scattered
	for i, name := range names {
		counts := c.of(name)
		counts.counted = newTimeline(slices.Concat(counts.counted, runs)).runs
		for day, n := range found.ByDay[i] {
			// A partition may also hold some of the rows of other days.
			if slices.ContainsFunc(runs, func(run calendar.Range) bool { return run.Contains(day) }) {
				counts.byDay[day] = n
			}
		}
	}
	return nil
}

// columns returns what to count, starting with the rows: a column, and the expected ones that cost no join.
func (c *counter) columns(rows *Rows, of configs.Text, runs []calendar.Range) (names, conditions []string, err error) {
	names = []string{""}
	d, size := rows.dialect(), 0
	for i, column := range append([]configs.Text{of}, c.expected...) {
		if slices.Contains(names, column.Value) || len(c.of(column.Value).lacking(runs...)) == 0 || len(names) >= d.MaxColumns/2 || size > d.MaxBytes/2 {
			continue
		}
		joins := len(rows.joins)
		present, err := rows.filled(column, c.isLenient && i == 0)
		switch {
		case i == 0 && err != nil:
			return nil, nil, err
		case i > 0 && (err != nil || len(rows.joins) > joins): // it will be asked for by itself
			rows.joins = rows.joins[:joins]
		default:
			names, conditions, size = append(names, column.Value), append(conditions, present), size+len(present)
		}
	}
	return names, conditions, nil
}

// countDays counts by day the rows that the rest of a SELECT leaves, and those of them that meet each condition.
func (r *Rows) countDays(clock engine.Clock, conditions []string, rest string) (counted, error) {
	from, err := r.From()
	if err != nil {
		return counted{}, err
	}
	query, read := r.dayCounter(clock, conditions)
	var found counted
	if rest == "" && r.isByFile() {
		found, err = r.sumOfFiles(clock, conditions)
	}
	if found.ByDay == nil || err != nil {
		found, err = fact(r.ctx, r.model, query(from+rest, ""), r.tables(), read)
	}
	found.allot(len(conditions))
	return found, err
}

// dayCounter returns countDays' query, by a further key if there is one, and what takes in its rows.
func (r *Rows) dayCounter(clock engine.Clock, conditions []string) (query func(from, further string) string, read func(*counted, engine.Row)) {
	zone := r.model.Project.Timezone
	bucket, dayOf := clock.Buckets(zone)
	keys := []string{bucket}
	if clock.Partition != nil {
		keys = append(keys, clock.Partition.Labels()...)
	}
	var inner, outer []string
	for i, key := range keys {
		inner, outer = append(inner, fmt.Sprintf("%s AS k%d", key, i)), append(outer, fmt.Sprint("k", i))
	}
	outer = append(outer, "count(*)")
	for i, condition := range append(slices.Clip(conditions), cmp.Or(clock.Timed(), "false")) {
		inner, outer = append(inner, fmt.Sprintf("CASE WHEN %s THEN 1 END AS c%d", condition, i)), append(outer, fmt.Sprintf("count(c%d)", i))
	}
	query = func(from, further string) string {
		inner, outer, groups := strings.Join(inner, ", "), strings.Join(outer, ", "), positions(len(keys))
		if further != "" {
			inner, outer, groups = inner+", "+further+" AS further", outer+", further", groups+", further"
		}
		return fmt.Sprintf("SELECT %s FROM (SELECT %s FROM %s) AS dated GROUP BY %s /* days in %s, from %s */", outer, inner, from, groups, zone, clock.Zone)
	}
	return query, func(found *counted, row engine.Row) {
		found.allot(len(conditions))
		labels, isFiled := make([]string, len(keys)-1), false
		for i := range labels {
			labels[i], isFiled = row.Text(1+i), isFiled || !row.IsNull(1+i)
		}
		found.Rows, found.Timed = found.Rows+row.Int(len(keys)), found.Timed+row.Int(len(outer)-1)
		if row.IsNull(0) {
			found.Undated, found.Scattered = found.Undated+row.Int(len(keys)), found.Scattered || isFiled
			return
		}
		day := min(max(dayOf(row.Int(0)), firstDate), lastDate)
		for i, byDay := range found.ByDay {
			if n := row.Int(len(keys) + i); n > 0 {
				byDay[day] += n
			}
		}
		if label, days := strings.Join(labels, " "), (calendar.Range{From: day, To: day}); isFiled {
			if others, ok := found.Filed[label]; ok {
				days = days.Covering(others)
			}
			found.Filed[label] = days
		}
	}
}

func (c *counted) allot(conditions int) {
	if c.ByDay == nil {
		c.Filed = map[string]calendar.Range{}
		for range 1 + conditions {
			c.ByDay = append(c.ByDay, map[calendar.Date]int64{})
		}
	}
}

// undatedNotes says that rows were left out for having no time, if any were seen.
func (c *counter) undatedNotes() []string {
	switch {
	case c.undated == 0:
		return nil
	case c.scattered && len(c.of("").lacking(allDays)) > 0:
		return []string{fmt.Sprintf("Left out of %s: rows with a blank %s, which `noctua check` counts.", c.source.Name, c.source.Time.Value)}
	}
	return []string{UndatedNote(c.source, c.undated)}
}

// UndatedNote says that rows were left out for having no time.
func UndatedNote(source *configs.Source, rows int64) string {
	return fmt.Sprintf("Left out of %s: %s with a blank %s.", source.Name, grid.Plural(rows, "row"), source.Time.Value)
}

// Survey fails if a source's rows around some days break a promise that its time filters rest on. It
// returns a note of those that have no time.
func (m *Model) Survey(ctx context.Context, source *configs.Source, days ...calendar.Range) (notes []string, err error) {
	err = m.count(ctx, source, func(c *counter) error {
		err := c.count(configs.Text{}, days...)
		notes = c.undatedNotes()
		return err
	})
	return notes, err
}
