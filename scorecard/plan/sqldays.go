package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
)

// In SQL a day is its number from 1970, and a time is microseconds from then.

const microsPerDay = 24 * 60 * 60 * 1_000_000

// days converts between the two by arithmetic, which is exact on the days that some experiments use.
type days []dayRun

// dayRun is days that begin at the same time in UTC. The last may be longer or shorter than the others.
type dayRun struct {
	calendar.Range
	offset int64 // of their starts from midnight in UTC
	ends   int64
}

func newDays(p *Plan, experiments []*Experiment) days {
	var used []calendar.Date
	for _, e := range experiments {
		for day := e.Earliest; day <= e.Span().To; day++ {
			used = append(used, day)
		}
	}
	slices.Sort(used)
	var runs days
	for _, day := range slices.Compact(used) {
		offset := p.DayStart(day) - int64(day)*microsPerDay
		if last := len(runs) - 1; last < 0 || runs[last].offset != offset || runs[last].isLong() {
			runs = append(runs, dayRun{Range: calendar.Range{From: day}, offset: offset})
		}
		run := &runs[len(runs)-1]
		run.To, run.ends = day, p.DayStart(day+1)
	}
	return runs
}

func (r dayRun) isLong() bool { return r.ends > int64(r.To+1)*microsPerDay+r.offset }

// of returns SQL for the day of a time.
func (d days) of(time string) string {
	var cases []string
	for _, run := range d {
		day := cast(fmt.Sprintf("floor(%s / %d)", cast(plus(time, -run.offset), sqlDouble), int64(microsPerDay)), sqlInteger)
		if run.isLong() {
			day = when(fmt.Sprintf("least(%s, %d)", day, run.To), time+" IS NOT NULL") // only Trino's least minds a null
		}
		cases = append(cases, fmt.Sprintf("%s < %d", time, run.ends), day)
	}
	return choice(cases)
}

// start returns SQL for the time at which a day begins.
func (d days) start(day string) string {
	var cases []string
	for _, run := range d {
		cases = append(cases, fmt.Sprintf("%s <= %d", day, run.To), plus(fmt.Sprintf("%s * %d", day, int64(microsPerDay)), run.offset))
	}
	return choice(cases)
}

// choice returns a CASE of conditions and values in turn. The last value needs no condition.
func choice(cases []string) string {
	last := cases[len(cases)-1]
	if len(cases) == 2 {
		return last
	}
	var sql strings.Builder
	for pair := range slices.Chunk(cases[:len(cases)-2], 2) {
		fmt.Fprintf(&sql, " WHEN %s THEN %s", pair[0], pair[1])
	}
	return "CASE" + sql.String() + " ELSE " + last + " END"
}

// before returns SQL for how many of a balance's snapshots precede a day.
func (b Balance) before(day string) string {
	var cases []string
	snapshots := *b.Days
	first := 0 // of a run of days
	for last, date := range snapshots {
		if last+1 < len(snapshots) && snapshots[last+1] == date+1 {
			continue
		}
		count := fmt.Sprintf("greatest(%s, %d)", plus(day, int64(first)-int64(snapshots[first])), first)
		cases, first = append(cases, fmt.Sprintf("%s <= %d", day, date), count), last+1
	}
	return cast(choice(append(cases, "", fmt.Sprint(len(snapshots)))), sqlInteger)
}

func date(day string) string {
	return cast("DATE '1970-01-01' + "+day+" * INTERVAL '1' DAY", sqlDate)
}

func number(day calendar.Date) string { return fmt.Sprintf("%d", day) }
