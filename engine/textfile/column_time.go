package textfile

import (
	"math"
	"math/bits"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
)

const (
	orderFix     = "set `date_order` to mdy or dmy"
	microsPerDay = 24 * 60 * 60 * 1_000_000
	// Bare numbers count as Unix times from 2000 to 2100, where the units' ranges lie far apart.
	firstEpoch, lastEpoch = 946_684_800, 4_102_444_800
)

// timeJudge decides whether a column is dates or timestamps, and in which order of day and month.
type timeJudge struct {
	declared string
	zone     *time.Location
	fault    witness
	order    calendar.Order // once settled

	spelled         witness // the first date that is not a bare number
	hasClock, zoned bool
	hasDays         bool // some value is more than a month
	respelled       bool // some value is not YYYY-MM-DD
	mayBeVersions   bool // 1.2.24

	needs  [2]witness // by calendar.Order: values that only it can read
	either witness    // a value that differs under the two
	short  shortYears

	epoch         witness
	epochUnit     int64 // in microseconds
	epochNotHours bool  // some value cannot be YYYYMMDDHH
}

func (j *timeJudge) observe(b *batch, cells []cell) {
	previous := ""
	for i, c := range cells {
		if j.fault.seen() {
			return
		}
		if c.text == previous || isMissing(c.text) {
			continue
		}
		previous = c.text
		if s, ok := calendar.Scan(c.text); ok {
			j.observeSpelling(b, i, c, s)
		} else {
			j.observeOther(b, i, c)
		}
	}
}

func (j *timeJudge) observeSpelling(b *batch, i int, c cell, s calendar.Spelling) {
	monthFirst, okMonthFirst := s.Date(calendar.MonthFirst)
	dayFirst, okDayFirst := monthFirst, okMonthFirst
	if s.Swappable() {
		dayFirst, okDayFirst = s.Date(calendar.DayFirst)
	}
	switch {
	case !okMonthFirst && !okDayFirst:
		j.fault = faultAt(b, i, c, "is not a day of the calendar; correct it or leave the cell empty")
	case j.declared == "mdy" && !okMonthFirst || j.declared == "dmy" && !okDayFirst:
		j.fault = faultAt(b, i, c, "is not a date when `date_order` is %s; correct the value or `date_order`", j.declared)
	case !okDayFirst:
		j.needs[calendar.MonthFirst].note(b, i, c)
	case !okMonthFirst:
		j.needs[calendar.DayFirst].note(b, i, c)
	case monthFirst != dayFirst:
		j.either.note(b, i, c)
	}
	if s.ShortYear {
		if okDayFirst {
			monthFirst = dayFirst
		}
		j.short.observe(b, i, c, s, monthFirst)
		j.mayBeVersions = j.mayBeVersions || len(c.text) < len("01.02.24") && strings.Count(c.text, ".") == 2
	}
	j.spelled.note(b, i, c)
	j.hasClock = j.hasClock || s.Clock != 0 || s.Zoned
	j.zoned = j.zoned || s.Zoned
	j.hasDays = j.hasDays || !s.MonthOnly
	j.respelled = j.respelled || len(c.text) != len(time.DateOnly) || c.text[4] != '-' || c.text[7] != '-'
}

func (j *timeJudge) observeOther(b *batch, i int, c cell) {
	n, plain := scanPlain(c.text)
	if plain {
		if unit := epochUnit(n.value(c.text)); unit != 0 && (j.epochUnit == 0 || unit == j.epochUnit) {
			j.epoch.note(b, i, c)
			j.epochUnit = unit
			j.epochNotHours = j.epochNotHours || !isDateAndHour(c.text)
			return
		}
	}
	why := "is not a date; write it as YYYY-MM-DD, with any time as HH:MM:SS and any offset as +HH:MM"
	switch value, _, isNumber := parseNumber(c, point); {
	case plain && j.epoch.seen():
		why = "is not a Unix time in the same unit as " + j.epoch.cite() + "; correct it or leave the cell empty"
	case isNumber && value >= 10_000 && value < 100_000:
		why = "looks like a spreadsheet's serial number for a date; give the column a date format in the spreadsheet, and save it again"
	}
	j.fault = faultAt(b, i, c, "%s", why)
}

// epochUnit returns the microseconds in one unit of a Unix time, or 0 if value is not one.
func epochUnit(value float64) int64 {
	for _, unit := range [...]int64{1_000_000, 1000, 1} {
		if seconds := value * float64(unit) / 1e6; seconds >= firstEpoch && seconds < lastEpoch {
			return unit
		}
	}
	return 0
}

func isDateAndHour(digits string) bool {
	s, _ := calendar.Scan(digits[:8])
	_, isDate := s.Date(calendar.MonthFirst)
	return isDate && len(digits) == len("2024013123") && digits[8:] < "24"
}

func (j *timeJudge) settle() {
	monthFirst, dayFirst := j.needs[calendar.MonthFirst], j.needs[calendar.DayFirst]
	if j.declared == "dmy" || dayFirst.seen() {
		j.order = calendar.DayFirst
	}
	switch {
	case j.fault.seen():
	case j.epoch.seen() && j.spelled.seen():
		j.fault = j.epoch.blame("is a bare number among dates such as %s; write it as a date", j.spelled.cite())
	case j.epoch.seen() && !j.epochNotHours:
		j.fault = j.epoch.blame("could be a Unix time or a date and hour; write it as YYYY-MM-DD HH:MM")
	case j.short.monthsMayBeDays():
		j.fault = j.short.month.blame("could end in a day or in a year; write the year in four digits")
	case j.declared != "":
	case j.short.yearMayComeFirst():
		j.fault = j.short.numeric.blame("could have its year first or last; write the year in four digits or, if it comes last, %s", orderFix)
	case monthFirst.seen() && dayFirst.seen():
		const conflict = "has the %s first, but %s has the %s first; write the whole column one way, which `date_order` can name"
		if j.fault = dayFirst.blame(conflict, "day", monthFirst.cite(), "month"); dayFirst.before(monthFirst) {
			j.fault = monthFirst.blame(conflict, "month", dayFirst.cite(), "day")
		}
	case !monthFirst.seen() && !dayFirst.seen() && j.either.seen():
		j.fault = j.either.blame("could have the month or the day first, and no date in the column settles it; %s", orderFix)
	}
}

// whole reports whether the settled column is written as dates throughout.
func (j *timeJudge) whole() bool { return j.spelled.seen() && !j.fault.seen() }

func (j *timeJudge) encoder() encoder {
	switch {
	case j.epoch.seen():
		return timestampEncoder(j.readEpoch, true)
	case j.hasClock:
		return timestampEncoder(j.readMicros, j.zoned)
	}
	return dateEncoder(j.readDate)
}

func (j *timeJudge) readEpoch(c cell) (int64, bool) {
	value, _, ok := parseNumber(c, point)
	return int64(math.Round(value * float64(j.epochUnit))), ok
}

func (j *timeJudge) readDate(c cell) (int32, bool) {
	s, _ := calendar.Scan(c.text)
	date, ok := s.Date(j.order)
	return int32(date), ok
}

func (j *timeJudge) readMicros(c cell) (int64, bool) {
	s, _ := calendar.Scan(c.text)
	date, ok := s.Date(j.order)
	micros := int64(date)*microsPerDay + (s.Clock - s.Offset).Microseconds()
	switch {
	case !j.zoned || s.Zoned:
		return micros, ok
	case s.Clock == 0:
		return date.Start(j.zone).UnixMicro(), ok
	}
	t := time.UnixMicro(micros).UTC()
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), j.zone).UnixMicro(), ok
}

// appendLabel writes 2024-01, 2024-01-31, 2024-01-31 10:30:00 or 2024-01-31 10:30:00Z.
func (j *timeJudge) appendLabel(dst []byte, c cell) ([]byte, bool) {
	const day = len(time.DateOnly)
	if isMissing(c.text) {
		return dst, false
	}
	start := len(dst)
	switch {
	case !j.respelled:
		return append(dst, c.text...), true
	case j.hasClock:
		if text, ok := plainMoment(c.text, j.zoned); ok {
			dst = append(dst, text...)
			if dst[start+day] = ' '; j.zoned {
				dst = append(dst, 'Z')
			}
			return dst, true
		}
	}
	micros, ok := j.readMicros(c)
	dst = time.UnixMicro(micros).UTC().AppendFormat(dst, time.RFC3339Nano)
	dst[start+day] = ' '
	switch {
	case j.zoned:
		return dst, ok
	case j.hasClock:
		return dst[:len(dst)-len("Z")], ok
	case j.hasDays:
		return dst[:start+day], ok
	}
	return dst[:start+len("2006-01")], ok
}

// plainMoment returns a sound time that is already spelled as its label, less any Z and the zeros that end its fraction.
func plainMoment(text string, zoned bool) (string, bool) {
	const clock, micros = len(time.DateTime), len(time.DateTime + ".000000")
	text, inUTC := strings.CutSuffix(text, "Z")
	if inUTC != zoned || len(text) < clock || len(text) > micros || text[4] != '-' || text[7] != '-' || text[16] != ':' || !isDigit(rune(text[11])) || text[11:13] == "24" {
		return "", false
	}
	end := clock
	for i := clock + 1; i < len(text); i++ {
		if !isDigit(rune(text[i])) {
			return "", false
		} else if text[i] != '0' {
			end = i + 1
		}
	}
	return text[:end], len(text) == clock || text[clock] == '.'
}

// shortYears watches for two-digit years that may be something else. A day taken for a year scatters
// the column over many years, which is how it shows.
type shortYears struct {
	numeric             witness // 24-01-31
	yearIsLast          bool    // some value cannot have its year first
	yearFirst, yearLast span

	month         witness // Jan-24
	months, years uint64  // sets of bits
}

type span struct {
	from, to calendar.Date
	started  bool
}

func (s *span) add(date calendar.Date) {
	if !s.started {
		*s = span{date, date, true}
	}
	s.from, s.to = min(s.from, date), max(s.to, date)
}

func (y *shortYears) observe(b *batch, i int, c cell, s calendar.Spelling, date calendar.Date) {
	switch {
	case s.MonthOnly:
		y.month.note(b, i, c)
		y.months |= 1 << date.Midnight().Month()
		y.years |= 1 << (date.Midnight().Year() % 64)
	case s.Swappable():
		y.numeric.note(b, i, c)
		yearFirst, ok := s.YearFirst()
		y.yearIsLast = y.yearIsLast || !ok
		y.yearFirst.add(yearFirst)
		y.yearLast.add(date)
	}
}

func (y *shortYears) yearMayComeFirst() bool {
	return y.numeric.seen() && !y.yearIsLast && y.yearFirst.to-y.yearFirst.from <= y.yearLast.to-y.yearLast.from
}

func (y *shortYears) monthsMayBeDays() bool {
	return y.month.seen() && bits.OnesCount64(y.years) >= bits.OnesCount64(y.months)
}
