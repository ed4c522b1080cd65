package metrics

import (
	"slices"

	"github.com/noctua-metrics/noctua/calendar"
)

// Rules of thumb for telling a source's real span from its accidents.
const (
	nearlyEveryDay     = 0.9     // the share of days with rows above which an empty one is a gap
	neighbourDays      = 28      // how far to look on each side of empty days
	strayGapDays       = 14      // the shortest gap that can set rows apart as strays
	placeholderGapDays = 5 * 365 // the same before the first rows, where it takes a date like 1970-01-01
	strayGapFactor     = 3       // and how many times longer than the other gaps near it must be
	usualGaps          = 30      // and how many of those are looked at
	strayRows          = 5       // strays are at most this many rows, or 0.1% of all, and never over a tenth
)

// gaps returns the days of a span that have no rows, although they were to be expected: the days
// around them nearly all have rows, or nearly all days do. A weekday that seldom has rows, as in a shop
// that closes on Sundays, is not expected.
func gaps(span calendar.Range, filled []calendar.Date) []calendar.Date {
	var occurs, filledOn [7]int
	for day := span.From; day <= span.To; day++ {
		occurs[day.Weekday()]++
	}
	filled = within(filled, span)
	for _, day := range filled {
		filledOn[day.Weekday()]++
	}
	var empty []calendar.Date
	busiest := slices.Max(filledOn[:])
	for day := span.From; day <= span.To; day++ {
		_, has := slices.BinarySearch(filled, day)
		if weekday := day.Weekday(); !has && (occurs[weekday] < 3 || 4*filledOn[weekday] >= busiest) {
			empty = append(empty, day)
		}
	}
	if isNearlyAll(len(filled), len(empty)) {
		return empty
	}
	var found []calendar.Date
	for start, end := 0, 1; start < len(empty); start, end = end, end+1 {
		for end < len(empty) && len(within(filled, calendar.Range{From: empty[start], To: empty[end]})) == 0 {
			end++
		}
		around := calendar.Range{From: empty[start] - neighbourDays, To: empty[end-1] + neighbourDays}
		if isNearlyAll(len(within(filled, around)), len(within(empty, around))-(end-start)) {
			found = append(found, empty[start:end]...)
		}
	}
	return found
}

// isNearlyAll reports whether so many filled days make the empty ones exceptions. In a few weeks of
// data, two can be.
func isNearlyAll(filled, empty int) bool {
	return filled >= 5 && (float64(filled) >= nearlyEveryDay*float64(filled+empty) || empty <= min(2, filled/5))
}

// strays returns how many of the first days hold only a few rows, set apart from the rest by a long gap.
func strays(days []dayCount, shortestGap calendar.Date) int {
	gapAfter := func(i int) calendar.Date { return max(days[i+1].Day-days[i].Day, days[i].Day-days[i+1].Day) }
	total, found := rowsIn(days), 0
	var rows int64
	for i := range len(days) - 1 {
		if rows += days[i].Rows; rows > max(strayRows, total/1000) || rows*10 > total {
			break
		}
		var usual calendar.Date
		for j := i + 1; j < min(i+1+usualGaps, len(days)-1); j++ {
			usual = max(usual, gapAfter(j))
		}
		if gapAfter(i) >= shortestGap && gapAfter(i) > strayGapFactor*usual {
			found = i + 1
		}
	}
	return found
}

func rowsIn(days []dayCount) (rows int64) {
	for _, d := range days {
		rows += d.Rows
	}
	return rows
}
