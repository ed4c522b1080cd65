package metrics

import (
	"fmt"
	"slices"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
)

// A table's coverage is judged from a window of days, which grows until the days outside it could not
// change a number for the days that are wanted.
const (
	// steadyDays is how long rows must run, with no gap that could set strays apart, to be taken for the table's real ones.
	steadyDays = 28
	// edgeDays reaches over a long weekend.
	edgeDays = 4
	// windowDays is the least that is counted at once.
	windowDays = steadyDays + edgeDays
)

// window is the days that have been counted for some that are wanted.
type window struct {
	span, wanted calendar.Range
	days         []dayCount // with rows, through today
	steady       calendar.Range
}

func (w window) hasStart() bool { return w.span.From <= firstDate }
func (w window) hasEnd() bool   { return w.span.To >= lastDate }

// steadySpan returns the days from the start of the first steady run of rows to the end of the last.
func steadySpan(days []dayCount) calendar.Range {
	span := calendar.Range{From: lastDate, To: firstDate}
	for first, i := 0, 0; i < len(days); i++ {
		if i > 0 && days[i].Day-days[i-1].Day >= strayGapDays {
			first = i
		}
		if run := (calendar.Range{From: days[first].Day, To: days[i].Day}); run.Days() >= steadyDays {
			span = span.Covering(run)
		}
	}
	return span
}

// knowsStart reports whether the rows are known to begin before the wanted days, or else where they do.
func (w window) knowsStart() bool {
	if !w.hasStart() {
		return w.steady.From <= w.wanted.From
	}
	return w.steady.Days() > 0 && settlesStrays(w.days, w.steady.From, placeholderGapDays)
}

// knowsEnd is the same for the end.
func (w window) knowsEnd(source *configs.Source) bool {
	if !w.hasEnd() {
		return w.steady.To > w.wanted.To
	}
	backwards := slices.Clone(w.days)
	slices.Reverse(backwards)
	return w.steady.Days() > 0 && (source.Complete != configs.Completeness{} || settlesStrays(backwards, w.steady.To, strayGapDays))
}

// settlesStrays reports whether the strays ahead of a steady day would be the same among more rows.
func settlesStrays(days []dayCount, steady, shortestGap calendar.Date) bool {
	found := strays(days, shortestGap)
	for i := found; i+1 < len(days) && days[i].Day != steady; i++ {
		if gap := days[i+1].Day - days[i].Day; max(gap, -gap) >= shortestGap {
			return false
		}
	}
	return found == 0 || len(days)-found > usualGaps
}

// hasHoles reports whether a wanted day has no rows although an earlier and a later one may.
func (w window) hasHoles() bool {
	inside := w.wanted
	if len(w.days) > 0 && w.hasEnd() {
		inside.To = min(inside.To, w.days[len(w.days)-1].Day)
	}
	return len(within(datesOf(w.days), inside)) < inside.Days()
}

// relevant narrows the wanted days to those on which the source's rows have a bearing, and widens
// them to the last that it says it is complete through.
func (c *counter) relevant(wanted calendar.Range) calendar.Range {
	last := c.model.Today()
	if through := c.source.Complete.Through; through != nil {
		last = min(last, *through)
	}
	wanted = calendar.Range{From: min(wanted.From, last), To: min(wanted.To, last)}
	if c.source.Complete.Lag != nil {
		wanted.From = min(wanted.From, c.model.CompleteThrough(c.source, last, true))
	}
	return wanted
}

// bounded keeps a span within time, and lets one that reaches today go on for ever.
func (c *counter) bounded(from, to calendar.Date) calendar.Range {
	if to >= c.model.Today() {
		to = lastDate
	}
	return calendar.Range{From: max(from, firstDate), To: to}
}

// firstSpan is the least that could settle the wanted days.
func (c *counter) firstSpan(wanted calendar.Range) calendar.Range {
	wanted = c.relevant(wanted)
	last := min(wanted.To+edgeDays, c.model.Today())
	return c.bounded(min(wanted.From, last-windowDays+1), last)
}

func (c *counter) look(of configs.Text, wanted, span calendar.Range) (window, error) {
	err := c.count(of, span)
	if c.isWhole {
		span = allDays
	}
	days := c.of("").within(calendar.Range{From: span.From, To: min(span.To, c.model.Today())})
	return window{span, wanted, days, steadySpan(days)}, err
}

// widen adds the neighbouring days by which a gap or a blank is judged.
func (c *counter) widen(of configs.Text, w window) (window, error) {
	wider := c.bounded(w.wanted.From-windowDays, w.wanted.To+neighbourDays)
	return c.look(of, w.wanted, w.span.Covering(wider))
}

// settle returns a window that is enough for the wanted days. At worst it is all time.
func (c *counter) settle(of configs.Text, wanted calendar.Range) (window, error) {
	isSettled := func(w window) bool { return w.span == allDays || w.knowsStart() && w.knowsEnd(c.source) }
	w, err := c.look(of, c.relevant(wanted), c.firstSpan(wanted))
	if err == nil && len(w.days) > 0 && (!isSettled(w) || w.hasHoles()) {
		w, err = c.widen(of, w)
	}
	if err == nil && !isSettled(w) {
		w, err = c.reachRows(of, w)
	}
	if err == nil && !isSettled(w) {
		w, err = c.look(of, w.wanted, allDays)
	}
	return w, err
}

// reachRows takes a window that is near or beyond an end of the table's rows to that end.
func (c *counter) reachRows(of configs.Text, w window) (window, error) {
	span := w.span
	if w.steady.Days() > 0 {
		if !w.knowsStart() {
			span.From = firstDate
		}
		if !w.knowsEnd(c.source) {
			span = calendar.Range{From: max(span.From-windowDays, firstDate), To: lastDate}
		}
		return c.look(of, w.wanted, span)
	}
	next, found, err := c.seek(calendar.Range{From: span.To + 1, To: c.model.Today()}, false)
	if found && err == nil {
		return c.look(of, w.wanted, c.bounded(firstDate, next+windowDays))
	}
	if err == nil {
		next, found, err = c.seek(calendar.Range{From: firstDate, To: span.From - 1}, true)
	}
	if !found || err != nil {
		return w, err
	}
	return c.look(of, w.wanted, c.bounded(next-windowDays*3/2, lastDate))
}

// seek finds a day with rows that is within a window's length of the first or the last of those in a span.
func (c *counter) seek(span calendar.Range, last bool) (calendar.Date, bool, error) {
	// Counting empty days is free, and the first that are not will be needed anyway.
	const strides, strideDays = 6, 3 * windowDays
	for i := 0; i < strides && span.Days() > 0 && (last || span.From > 0); i++ {
		stride := span
		if last {
			stride.From = max(span.From, span.To-strideDays)
			span.To = stride.From - 1
		} else {
			stride.To = min(span.To, span.From+strideDays)
			span.From = stride.To + 1
		}
		if err := c.count(configs.Text{}, stride); err != nil {
			return 0, false, err
		}
		if c.isWhole {
			stride = stride.Covering(span)
		}
		if days := c.of("").within(stride); len(days) > 0 && last {
			return days[len(days)-1].Day, true, nil
		} else if len(days) > 0 {
			return days[0].Day, true, nil
		}
	}
	return c.bisect(span, last)
}

// bisect is seek for rows that may be decades away.
func (c *counter) bisect(span calendar.Range, last bool) (day calendar.Date, found bool, err error) {
	if day, found, err = c.probe(span); !found {
		return 0, false, err
	}
	// Steps that double keep a span of centuries from costing more probes than one of years.
	for step := calendar.Date(366); err == nil; step = min(2*step, lastDate) {
		if last {
			span.From = day + 1
		} else {
			span.To = day - 1
		}
		if span.Days() <= windowDays {
			break
		}
		half, further := min(calendar.Date(span.Days()/2), step), span
		if last {
			further.From += half
		} else {
			further.To -= half
		}
		var nearer calendar.Date
		switch nearer, found, err = c.probe(further); {
		case found:
			day = nearer
		case last:
			span.To = further.From - 1
		default:
			span.From = further.To + 1
		}
	}
	return day, true, err
}

// probe returns any day of a span that has rows. The engine stops at the first row that it meets.
func (c *counter) probe(span calendar.Range) (calendar.Date, bool, error) {
	if span.Days() <= 0 {
		return 0, false, nil
	}
	rows, err := c.rows()
	if err != nil {
		return 0, false, err
	}
	from, err := rows.From()
	if err != nil {
		return 0, false, err
	}
	zone := c.model.Project.Timezone
	bucket, dayOf := c.clock.Buckets(zone)
	sql := fmt.Sprintf("SELECT %s FROM %s WHERE %s LIMIT 1", bucket, from, c.clock.Within(span, zone))
	days, err := fact(c.ctx, c.model, sql, rows.tables(), func(days *[]calendar.Date, row engine.Row) {
		*days = append(*days, min(max(dayOf(row.Int(0)), span.From), span.To))
	})
	if len(days) == 0 || err != nil {
		return 0, false, err
	}
	return days[0], true, nil
}

// lastDay returns the last day with rows that is not after the given one.
func (c *counter) lastDay(through calendar.Date) (calendar.Date, bool, error) {
	span := calendar.Range{From: through - edgeDays, To: through}
	err := c.count(configs.Text{}, span)
	if c.isWhole {
		span.From = firstDate
	} else if err == nil && len(c.of("").within(span)) == 0 {
		var found bool
		if span.From, found, err = c.seek(calendar.Range{From: firstDate, To: span.From - 1}, true); !found || err != nil {
			return 0, false, err
		}
		err = c.count(configs.Text{}, span)
	}
	if days := c.of("").within(span); len(days) > 0 {
		return days[len(days)-1].Day, true, err
	}
	return 0, false, err
}
