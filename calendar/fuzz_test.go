package calendar

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var (
	dayLayouts = []string{
		"2006-01-02", "2006/1/2", "2006.01.02", "20060102", "2006年1月2日", "2006-Jan-02", "01/02/2006", "1-2-06", "02.01.2006", "2/1/06",
		"2 Jan 2006", "02-Jan-06", "02Jan2006", "January 2, 2006", "Mon, 02 Jan 2006", "Monday, January 2, 2006",
	}
	clockLayouts = []string{"", " 15:04", "T15:04:05", " 15:04:05.999999", ", 3:04:05 PM", " at 3pm", "T150405Z0700", "T15:04:05,000Z07:00", " 15:04:05 -0700"}
)

// Whatever the time package writes is read as it reads it, and a typed date is never taken for another day.
func FuzzWrittenDates(f *testing.F) {
	for i := range uint8(2 * len(dayLayouts)) {
		f.Add(uint64(i)*123_456_789_012_345, int8(i*7), i, i/2)
	}
	f.Fuzz(func(t *testing.T, micros uint64, quarterHours int8, day, clock uint8) {
		const century = 99 * 365 * 24 * time.Hour
		moment := time.UnixMicro(int64(micros % uint64(century.Microseconds()))).In(time.FixedZone("", int(quarterHours)%57*900))
		layout := dayLayouts[int(day)%len(dayLayouts)]
		if typed, err := ParseDate(moment.Format(layout)); err == nil && typed != NewDate(moment.Date()) {
			t.Errorf("%q is read as %s", moment.Format(layout), typed)
		}
		order := MonthFirst
		if layout == "02.01.2006" || layout == "2/1/06" {
			order = DayFirst
		}
		layout += clockLayouts[int(clock)%len(clockLayouts)]
		text := moment.Format(layout)
		want, err := time.Parse(layout, text)
		s, scanned := Scan(text)
		date, exists := s.Date(order)
		if got := date.Midnight().Add(s.Clock - s.Offset); err != nil || !scanned || !exists || !got.Equal(want) {
			t.Errorf("%q is read as %v (%t, %t), want %v (%v)", text, got, scanned, exists, want, err)
		}
	})
}

var crontabItem = regexp.MustCompile(`^(?:([*?])|(\w+)(?:-(\w+))?)(?:/(\d{1,9}))?$`)

// cronValues reads one field by the grammar of crontab(5), where also 5/15 runs to the end and ? is *.
func cronValues(field string, least, most int, names string) (values []int, isAll, ok bool) {
	ok = true
	number := func(word string) int {
		if at := slices.Index(strings.Fields(names), word); at >= 0 {
			return least + at
		}
		n, err := strconv.Atoi(word)
		ok = ok && err == nil && least <= n && n <= most
		return n
	}
	for item := range strings.SplitSeq(field, ",") {
		parts := crontabItem.FindStringSubmatch(item)
		if parts == nil {
			return nil, false, false
		}
		from, to, step := least, most, 1
		if parts[4] != "" {
			step, _ = strconv.Atoi(parts[4])
		}
		switch {
		case parts[1] != "":
			isAll = isAll || step == 1
		case parts[3] != "":
			from, to = number(parts[2]), number(parts[3])
		case parts[4] != "":
			if from = number(parts[2]); most == 7 { // the week ends on Saturday
				to = 6
			}
		default:
			from = number(parts[2])
			to = from
		}
		ok = ok && step > 0 && from <= to
		for ; ok && from <= to; from += step {
			values = append(values, from)
		}
	}
	return values, isAll, ok
}

// nextByWalking tries each day and minute in turn. It gives the zero time for a line that is wrong or never fires.
func nextByWalking(line string, after time.Time) time.Time {
	fields := strings.Fields(strings.ToLower(line))
	if len(fields) != 5 {
		return time.Time{}
	}
	minutes, _, ok1 := cronValues(fields[0], 0, 59, "")
	hours, _, ok2 := cronValues(fields[1], 0, 23, "")
	days, anyDay, ok3 := cronValues(fields[2], 1, 31, "")
	months, _, ok4 := cronValues(fields[3], 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec")
	weekdays, anyWeekday, ok5 := cronValues(fields[4], 0, 7, "sun mon tue wed thu fri sat")
	for day := after.Truncate(24 * time.Hour); ok1 && ok2 && ok3 && ok4 && ok5 && day.Year() < after.Year()+5; day = day.AddDate(0, 0, 1) {
		onDay, onWeekday := slices.Contains(days, day.Day()), slices.ContainsFunc(weekdays, func(n int) bool { return n%7 == int(day.Weekday()) })
		fires := onDay && onWeekday || (onDay || onWeekday) && !anyDay && !anyWeekday
		for minute := 0; fires && slices.Contains(months, int(day.Month())) && minute < 24*60; minute++ {
			if at := day.Add(time.Duration(minute) * time.Minute); at.After(after) && slices.Contains(hours, minute/60) && slices.Contains(minutes, minute%60) {
				return at
			}
		}
	}
	return time.Time{}
}

func FuzzSchedule(f *testing.F) {
	for i, line := range []string{
		"0 8 * * 1", "*/15 9-17 * * mon-fri", "0 0 1,15 jan-dec/3 *", "5/20 0 29 2 ?", "0 8 15 * 5-7", "0 8 */2 * */2", "0 0 30 2 *", "0 8 * * 2-6/2,7",
		"0 8 * * 1-7/2", "0 8 * * tue-7/2", "0 8 * * 7-7", "*-5 8 * * *", "0 8 1 * ,", "0 8 * * 1,",
	} {
		f.Add(line, uint32(i)*1_234_567)
	}
	f.Fuzz(func(t *testing.T, line string, minutes uint32) {
		after := time.Unix(int64(minutes%60_000_000)*60, 0).UTC() // which ends before 2100 skips a leap day
		var got time.Time
		schedule, err := ParseSchedule(line, time.UTC)
		if err == nil {
			got = schedule.After(after).At
		}
		if want := nextByWalking(line, after); !got.Equal(want) && !strings.Contains(line, "@") {
			t.Errorf("%q is next due after %v at %v (%v), want %v", line, after, got, err, want)
		}
	})
}

// A period is the days that counting back from the as-of day gives, and is compared with earlier ones.
func FuzzPeriods(f *testing.F) {
	for i, name := range append([]string{" MTD ", "3660d", "07d"}, PeriodNames...) {
		f.Add(name, uint16(19_700+41*i), uint8(i), uint8(i))
	}
	f.Fuzz(func(t *testing.T, name string, day uint16, weekStart, yearStart uint8) {
		period, ok := ParsePeriod(name)
		if !ok {
			return
		}
		c, asOf := Calendar{WeekStart: time.Weekday(weekStart % 7), YearStart: time.Month(1 + yearStart%12)}, Date(day)
		begins := func(d Date) bool {
			_, month, dayOfMonth := d.Midnight().Date()
			if length := map[byte]time.Month{'m': 1, 'q': 3, 'y': 12}[period[0]]; length > 0 {
				return dayOfMonth == 1 && (month-c.YearStart)%length == 0
			}
			return period[0] == 'd' || d.Weekday() == c.WeekStart
		}
		want := Range{asOf, asOf}
		if days, err := strconv.Atoi(strings.TrimSuffix(string(period), "d")); err == nil {
			want.From -= Date(days - 1)
		} else {
			for !strings.HasSuffix(string(period), "td") && !begins(want.To+1) {
				want.To--
			}
			for want.From = want.To; !begins(want.From); {
				want.From--
			}
		}
		if got := c.Range(period, asOf); got != want {
			t.Errorf("%s as of %s in %v is %s, want %s", period, asOf, c, got, want)
		}
		for _, name := range ComparisonNames {
			if comparison := Comparison(name); comparison.Fits(period) {
				if base := c.Base(period, want, comparison); base.To >= want.To || base.Days() < 1 || max(base.Days()-want.Days(), want.Days()-base.Days()) > 3 {
					t.Errorf("%s of %s %s is %s", name, period, want, base)
				}
			}
		}
	})
}
