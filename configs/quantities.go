package configs

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/noctua-metrics/noctua/calendar"
)

// decimal leaves out what else strconv reads: NaN, Inf, hexadecimal and signs.
var decimal = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)

// parseNumber reads a finite number that is not negative.
func parseNumber(text string) (float64, bool) {
	text = strings.TrimSpace(text)
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && decimal.MatchString(text)
}

// parseShare is parseNumber with an optional percent sign, which does not scale the number.
func parseShare(text string) (number float64, percent, ok bool) {
	text, percent = strings.CutSuffix(strings.TrimSpace(text), "%")
	number, ok = parseNumber(text)
	return number, percent, ok
}

func (s *scope) invalid(t Text, what, hint string) {
	s.fault(t, 0, fmt.Sprintf("%q is not %s", shorten(t.Value), what), hint)
}

// fraction reads a share under 1, written as a percentage or not.
func (v value) fraction(what, example string) float64 { return v.fractionOf(v.text(), what, example) }

func (s *scope) fractionOf(t Text, what, example string) float64 {
	number, percent, ok := parseShare(t.Value)
	switch {
	case !t.IsSet():
	case !ok || number >= 100:
		s.invalid(t, what, "write it from 0% to under 100%, with no sign: "+example)
	case percent:
		return number / 100
	case number >= 1:
		s.fault(t, 0, fmt.Sprintf("%s of %s is ambiguous", what, t.Value), fmt.Sprintf("write %s%%, or a fraction under 1", t.Value))
	default:
		return number
	}
	return 0
}

func (v value) percentile() float64 {
	t := v.text()
	digits, prefixed := strings.CutPrefix(fold(t.Value), "p")
	number, percent, ok := parseShare(digits)
	switch {
	case !t.IsSet():
	case !ok || number <= 0 || number >= 100:
		v.invalid(t, "a percentile", "write a number above 0 and under 100, such as 90; for the ends, use min or max")
	case number < 1 && !prefixed && !percent:
		v.fault(t, 0, fmt.Sprintf("a percentile of %s is ambiguous", t.Value), fmt.Sprintf("percentiles run to 100: write %.10g, or p%s if you mean that", number*100, digits))
	default:
		return number
	}
	return 0
}

func (v value) cap() *Cap { return v.capOf(v.text()) }

func (s *scope) capOf(t Text) *Cap {
	digits, relative := strings.CutPrefix(fold(t.Value), "p")
	number, ok := parseNumber(digits)
	switch {
	case !t.IsSet():
	case !ok || number <= 0 || relative && number >= 100:
		s.invalid(t, "a cap", "write a percentile under 100, such as p99.9, or an amount above 0, such as 5000")
	case relative:
		return &Cap{Percentile: number}
	default:
		return &Cap{Value: number}
	}
	return nil
}

const day = 24 * time.Hour

var (
	durationForm  = regexp.MustCompile(`^(\d+) ?(m|min|minutes?|h|hours?|d|days?|w|weeks?)$`)
	durationUnits = map[byte]time.Duration{'m': time.Minute, 'h': time.Hour, 'd': day, 'w': 7 * day}
)

// duration reads a length of time, which may be zero.
func (v value) duration() (time.Duration, Text) { return v.durationOf(v.text()) }

func (s *scope) durationOf(t Text) (time.Duration, Text) {
	match := durationForm.FindStringSubmatch(fold(t.Value))
	switch {
	case !t.IsSet():
	case match == nil:
		s.invalid(t, "a duration", "write a whole number of minutes, hours, days or weeks: 30m, 2h, 7d, 2w")
	case strings.HasSuffix(strings.TrimSpace(t.Value), "M"):
		s.fault(t, 0, fmt.Sprintf("%q could be minutes or months", t.Value), "write minutes as 30m, and months in days: 90d")
	default:
		unit := durationUnits[match[2][0]]
		if count, err := strconv.ParseInt(match[1], 10, 64); err == nil && count <= int64(calendar.MaxTrailingDays*day/unit) {
			return time.Duration(count) * unit, t
		}
		s.fault(t, 0, fmt.Sprintf("%q is too long", shorten(t.Value)), fmt.Sprintf("the limit is %dd", calendar.MaxTrailingDays))
	}
	return 0, Text{}
}

// within reads the length of a window.
func (v value) within() time.Duration { return v.withinOf(v.text()) }

func (s *scope) withinOf(t Text) time.Duration {
	length, t := s.durationOf(t)
	if t.IsSet() && length == 0 {
		s.fault(t, 0, "a window of no length holds no events", "write a duration above 0, such as 7d")
	}
	return length
}

func (v value) count(most int) int {
	t := v.text()
	if !t.IsSet() {
		return 0
	}
	number, err := strconv.Atoi(strings.TrimSpace(t.Value))
	if err != nil || number < 0 || number > most {
		v.invalid(t, "a number of "+v.key, fmt.Sprintf("write a whole number from 0 to %d", most))
		return 0
	}
	return number
}

func (v value) date() *calendar.Date {
	t := v.text()
	if !t.IsSet() {
		return nil
	}
	date, err := calendar.ParseDate(strings.TrimSpace(t.Value))
	if err != nil {
		message, hint, _ := strings.Cut(err.Error(), "; ")
		v.fault(t, 0, message, hint)
		return nil
	}
	return &date
}

func (v value) isTrue() bool {
	word := v.keyword("answer", "true", "false", "yes", "no").Value
	return word == "true" || word == "yes"
}

func (v value) wholeNumber(least, most int64) int64 {
	t := v.text()
	number, ok := parseNumber(t.Value)
	if t.IsSet() && (!ok || number != math.Trunc(number) || number < float64(least) || number > min(float64(most), 1e18)) {
		hint := fmt.Sprintf("write a whole number from %d", least)
		if most < math.MaxInt64 {
			hint += fmt.Sprintf(" to %d", most)
		}
		v.invalid(t, fmt.Sprintf("a value for `%s`", v.key), hint+", in digits alone")
		return least
	}
	return int64(number)
}

// days reads a date, or {from, to}.
func (v value) days() calendar.Range {
	first, last := v, v
	if v.is(yaml.MappingNode) {
		f := v.fields("{from: 2026-12-24, to: 2026-12-26}", "from", "to")
		first, last = f.need("from", "give the first day"), f.need("to", "give the last day")
	}
	from, to := first.date(), last.date()
	if from == nil || to == nil {
		return calendar.Range{From: 1}
	}
	if *to < *from {
		last.refuse("the days end before they begin", "swap `from` and `to`")
	}
	return calendar.Range{From: *from, To: *to}
}

// wholeDays reads a duration, rounded up.
func (v value) wholeDays() int {
	length, _ := v.duration()
	return int((length + day - time.Nanosecond) / day)
}

// share reads 0% to 100%, or a fraction under 1.
func (v value) share() float64 {
	t := v.text()
	number, percent, ok := parseShare(t.Value)
	switch {
	case t.IsSet() && (!ok || number > 100):
		v.invalid(t, "a share", "write it from 0% to 100%")
		return 0
	case percent:
		// Dividing by 100 would make 0.7% differ from 0.007 in its last bit, which can be a bucket.
		number, _ = parseNumber(strconv.FormatFloat(number, 'f', -1, 64) + "e-2")
	case number >= 1:
		v.fault(t, 0, fmt.Sprintf("a share of %s is ambiguous", t.Value), "write a percentage, such as 1% or 100%")
		return 0
	}
	return number
}

// moment reads a day, which means its start, or a day and a time on the project's clock.
func (v value) moment() (time.Time, Text) {
	t := v.text()
	for _, layout := range []string{"2006-01-02 15:04", time.DateTime} {
		if at, err := time.ParseInLocation(layout, strings.Replace(t.Value, "T", " ", 1), v.project.Timezone); err == nil {
			return at, t
		}
	}
	if date, err := calendar.ParseDate(t.Value); err == nil {
		return date.Start(v.project.Timezone), t
	}
	if t.IsSet() {
		v.invalid(t, "a day or a time", "write 2026-03-08, or 2026-03-08 14:30 on the project's clock")
	}
	return time.Time{}, Text{}
}
