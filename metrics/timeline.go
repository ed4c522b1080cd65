package metrics

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/dialect"
)

// timeline cuts time into slices at the ends of some ranges, so that each range is a run of slices
// and each row is read once, however many ranges hold it.
type timeline struct {
	bounds []calendar.Date  // each slice's first day, and the day after the last
	runs   []calendar.Range // the days that some range holds, in order
}

func newTimeline(ranges []calendar.Range) timeline {
	var t timeline
	for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b calendar.Range) int { return int(a.From - b.From) }) {
		t.bounds = append(t.bounds, r.From, r.To+1)
		if last := len(t.runs) - 1; last >= 0 && r.From <= t.runs[last].To+1 {
			t.runs[last].To = max(t.runs[last].To, r.To)
		} else {
			t.runs = append(t.runs, r)
		}
	}
	t.bounds = slices.Compact(slices.Sorted(slices.Values(t.bounds)))
	return t
}

func (t timeline) span() calendar.Range {
	return calendar.Range{From: t.bounds[0], To: t.bounds[len(t.bounds)-1] - 1}
}

// slicesOf returns the first slice of a range, and the one after its last.
func (t timeline) slicesOf(r calendar.Range) (first, end int) {
	first, _ = slices.BinarySearch(t.bounds, r.From)
	end, _ = slices.BinarySearch(t.bounds, r.To+1)
	return first, end
}

// maxBisected is how many slices are told apart by comparisons. More are looked up by the day.
const maxBisected = 64

// sliceSQL returns the slice of a row that is within the timeline.
func (t timeline) sliceSQL(d *dialect.Dialect, clock engine.Clock, zone *time.Location) string {
	count, span := len(t.bounds)-1, t.span()
	if count > maxBisected {
		day := fmt.Sprintf("%s - (%d)", clock.Day(span, zone), span.From)
		if count == span.Days() {
			return "CAST(" + day + " AS INTEGER)"
		}
		var byDay []string
		for slice := range count {
			byDay = append(byDay, slices.Repeat([]string{strconv.Itoa(slice)}, int(t.bounds[slice+1]-t.bounds[slice]))...)
		}
		return d.Element.Of(strings.Join(byDay, ","), day+" + 1")
	}
	var bisect func(first, end int) string
	bisect = func(first, end int) string {
		if end-first == 1 {
			return strconv.Itoa(first)
		}
		middle := (first + end) / 2
		return fmt.Sprintf("CASE WHEN %s < %s THEN %s ELSE %s END", clock.SQL, clock.DayStart(t.bounds[middle], zone), bisect(first, middle), bisect(middle, end))
	}
	return bisect(0, count)
}

// maxRuns is how many runs of days are worth a condition each.
const maxRuns = 32

// withinSQL keeps the rows that some range holds, and perhaps others between the ranges.
func (t timeline) withinSQL(clock engine.Clock, zone *time.Location) string {
	if len(t.runs) > maxRuns {
		return clock.Within(t.span(), zone)
	}
	return clock.WithinAny(t.runs, zone)
}

// periodsSQL is a table that pairs each range, by its index, with each of its slices.
func (t timeline) periodsSQL(d *dialect.Dialect, ranges []calendar.Range) string {
	var rows []string
	for i, r := range ranges {
		for first, end := t.slicesOf(r); first < end; first += dialect.MaxSeries {
			rows = append(rows, fmt.Sprintf("(%d, %d, %d)", i, first, min(end, first+dialect.MaxSeries)-1))
		}
	}
	return "SELECT period, CAST(step AS INTEGER) AS slice FROM (VALUES " + strings.Join(rows, ", ") + ") AS p(period, first_slice, last_slice) CROSS JOIN " +
		d.Series.Of("first_slice", "last_slice") + " AS steps(step)"
}
