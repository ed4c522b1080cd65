package metrics

import (
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
)

// AllTime stands for every row of a source, even those with no time.
var AllTime = calendar.Range{From: firstDate - 1, To: lastDate}

// reading is how an aggregate's value for a period comes from its values over ranges of days: as their
// weighted sum, or mean. With no terms it is undefined.
type reading struct {
	terms  []term
	isMean bool
	// days are those that the value is of: a window's, or none for a closing balance.
	days calendar.Range
	// partial is set where some of the period's data has not loaded.
	partial bool
	notes   []string
}

type term struct {
	days   calendar.Range
	weight float64
}

func (r *reading) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// reader works out the readings of one aggregate.
type reader struct {
	Aggregate
	calendar calendar.Calendar
	coverage *Coverage
	// follower is the coverage of the events that a conversion waits for.
	follower *Coverage
	// inRatio is set where prorating cancels out, and needs no note.
	inRatio bool
}

// maxOpeningGap is how many days before a short period its opening balance may be from.
const maxOpeningGap = 31

// reach returns the days that a period's value comes from.
func (rd reader) reach(days calendar.Range) calendar.Range {
	if rd.Window != "" {
		days = rd.calendar.Range(rd.Window, days.To)
	}
	if rd.OverTime == Opening {
		days = calendar.Range{From: days.From - calendar.Date(max(days.Days(), maxOpeningGap)), To: days.From - 1}
	}
	return days
}

// reaches returns each period's reach, and some days after it.
func (rd reader) reaches(periods []calendar.Range, more calendar.Date) []calendar.Range {
	reaches := make([]calendar.Range, len(periods))
	for i, period := range periods {
		reaches[i] = rd.reach(period)
		reaches[i].To += more
	}
	return reaches
}

func (rd reader) read(days calendar.Range) (r reading) {
	if days == AllTime {
		return reading{terms: []term{{days, 1}}}
	}
	if days = rd.reach(days); rd.OverTime != Last && rd.OverTime != Opening {
		r.days = days
	}
	if !rd.covers(days, &r) {
		return r
	}
	switch {
	case rd.coverage.isByPeriod():
		rd.readPeriods(days, &r)
	case rd.OverTime == Last || rd.OverTime == Opening:
		rd.readClose(days, &r)
	case rd.OverTime == Average:
		rd.readAverage(days, &r)
	default:
		if through := rd.Source.Complete.Through; through != nil {
			days.To = min(days.To, *through)
		}
		r.terms = []term{{days, 1}}
	}
	if rd.Converts != nil {
		rd.followUp(days, &r)
	}
	return r
}

// covers notes what the source lacks of the days, and reports whether it has any of them.
func (rd reader) covers(days calendar.Range, r *reading) bool {
	c := rd.coverage
	onlyClose := rd.OverTime == Last || rd.OverTime == Opening
	switch r.partial = days.To > c.Loaded.To || days.From < c.Loaded.From && !onlyClose; {
	case c.Known.Days() <= 0:
		r.note("%s has no data yet.", c.Of)
		return false
	case days.Intersection(c.Known).Days() <= 0 && days.To < c.Known.From:
		r.note("%s has no data before %s.", c.Of, c.Known.From)
		return false
	case days.Intersection(c.Known).Days() <= 0:
		r.note("%s has no data after %s.", c.Of, c.Known.To)
		return false
	case rd.IsTarget && r.partial:
		r.note("%s covers only %s, so there is no target for the whole range.", c.Of, c.Known)
		return false
	case days.From < c.Loaded.From && !onlyClose:
		r.note("%s begins on %s, so it covers only part of the range.", c.Of, c.Loaded.From)
	}
	if days.To > c.Loaded.To {
		r.note("%s is complete only through %s, so it covers only part of the range.", c.Of, c.Loaded.To)
	}
	if !onlyClose {
		rd.noteHoles(c, days, r)
	}
	return true
}

// noteHoles names the days inside a source's loaded range that look like missing data.
func (rd reader) noteHoles(c *Coverage, days calendar.Range, r *reading) {
	if gaps := within(c.Gaps, days); len(gaps) > 0 {
		r.note("%s has rows nearly every day, but none on %s.", c.Source.Name, listDays(gaps))
	} else if lacking := days.Days() - len(within(c.Days, days)); rd.IsTarget && lacking > 0 && !c.isByPeriod() && c.Days != nil {
		r.note("%s has no value on %d of the range's %d days.", c.Of, lacking, days.Days())
	}
	if blanks := within(c.Blanks, days); len(blanks) > 0 {
		r.note("%s is nearly always filled, but is blank on %s.", c.Of, listDays(blanks))
	}
	if c.FilledFrom != nil && days.From < *c.FilledFrom {
		r.note("%s is blank before %s.", c.Of, c.FilledFrom)
	}
}

// isByPeriod reports whether each of the source's rows stands for a whole week, month, quarter or year.
func (c *Coverage) isByPeriod() bool { return c.Source.Grain != "" && c.Source.Grain != calendar.Day }

// within returns the dates, which are in order, that lie in a range.
func within(dates []calendar.Date, days calendar.Range) []calendar.Date {
	first, _ := slices.BinarySearch(dates, days.From)
	end, _ := slices.BinarySearch(dates, days.To+1)
	return dates[first:max(first, end)]
}

func listDays(days []calendar.Date) string {
	const named = 5
	var names []string
	for _, day := range days[:min(len(days), named)] {
		names = append(names, day.String())
	}
	if len(days) > named {
		return fmt.Sprintf("%s and %d more days through %s", strings.Join(names, ", "), len(days)-named, days[len(days)-1])
	}
	return strings.Join(names, ", ")
}

func (rd reader) daysWithRows(days calendar.Range, r *reading) []calendar.Date {
	days = days.Intersection(rd.coverage.Known)
	dates := rd.coverage.DaysWithRows(days)
	if len(dates) == 0 {
		r.note("%s has no rows in %s to read a balance from.", rd.coverage.Of, days)
	}
	return dates
}

func (rd reader) readClose(days calendar.Range, r *reading) {
	if dates := rd.daysWithRows(days, r); len(dates) > 0 {
		last := dates[len(dates)-1]
		if r.terms = []term{{calendar.Range{From: last, To: last}, 1}}; last != days.To {
			r.note("The balance for %s is that of %s, the latest day on which %s has rows.", days.To, last, rd.coverage.Of)
		}
	}
}

func (rd reader) readAverage(days calendar.Range, r *reading) {
	dates := rd.daysWithRows(days, r)
	if len(dates) > 0 && isAdditive(rd.Agg) {
		r.terms = []term{{calendar.Range{From: dates[0], To: dates[len(dates)-1]}, 1 / float64(len(dates))}}
		return
	}
	for _, day := range dates {
		r.terms, r.isMean = append(r.terms, term{calendar.Range{From: day, To: day}, 1}), true
	}
}

func (rd reader) readPeriods(days calendar.Range, r *reading) {
	grain := rd.Source.Grain
	first, last := rd.calendar.Containing(grain, days.From), rd.calendar.Containing(grain, days.To)
	// add takes in the rows of some whole periods, and reports whether there are any.
	add := func(periods calendar.Range, weight float64) bool {
		dated := periods
		if rd.coverage.byName {
			dated = rd.calendar.Namesakes(periods)
		}
		r.terms = append(r.terms, term{dated, weight})
		has := len(within(rd.coverage.Days, dated)) > 0
		if !has && !rd.IsTarget && periods.Intersection(rd.coverage.Known).Days() > 0 {
			r.note("%s has nothing for %s.", rd.coverage.Of, periods)
		}
		return has
	}
	switch {
	case rd.OverTime == Last || rd.OverTime == Opening:
		if !add(rd.calendar.Containing(grain, min(days.To, rd.coverage.Known.To)), 1) && !rd.IsTarget {
			r.terms = nil
		}
		return
	case rd.OverTime == unsplit && (first != last || first.From != days.From):
		r.note("A distinct count's target for a %s says nothing of other ranges.", grain)
		return
	case rd.OverTime == unsplit, rd.OverTime == "" && !isAdditive(rd.Agg):
		add(calendar.Range{From: first.From, To: last.To}, 1)
		return
	}
	r.isMean = rd.OverTime == Average
	for period := first; period.From <= min(days.To, rd.coverage.Known.To); period = rd.calendar.Containing(grain, period.To+1) {
		weight := float64(period.Intersection(days).Days())
		if !r.isMean {
			weight /= float64(period.Days())
		}
		if !add(period, weight) && r.isMean && !rd.IsTarget {
			r.terms = r.terms[:len(r.terms)-1]
		}
	}
	if !r.isMean && !rd.inRatio && (first.From != days.From || last.To != days.To) {
		r.note("%s is by %s, and is prorated by day.", rd.Source.Name, grain)
	}
}

// followUp notes where the events that a conversion waits for have not all had their chance.
func (rd reader) followUp(days calendar.Range, r *reading) {
	opens := days.From + calendar.Date(rd.Converts.After/dayLength)
	closes := days.To + rd.Converts.days()
	if rd.coverage.datesOnly || rd.follower.datesOnly {
		closes--
	}
	rd.noteHoles(rd.follower, calendar.Range{From: opens, To: closes}, r)
	switch c := rd.follower; {
	case closes < c.Known.From:
		r.terms = nil
		r.note("%s has no data before %s.", c.Of, c.Known.From)
	case opens > c.Known.To:
		r.terms = nil
		r.note("No window has opened yet: %s has no data after %s.", c.Of, c.Known.To)
	case closes > c.Loaded.To:
		r.note("Some windows are still open: %s is complete only through %s, so the rate may yet rise.", c.Of, c.Loaded.To)
	case opens < c.Loaded.From:
		r.note("%s begins on %s, after some windows opened, so the rate may be too low.", c.Of, c.Loaded.From)
	}
}
