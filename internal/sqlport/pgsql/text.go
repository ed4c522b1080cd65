package pgsql

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

// AppendText writes a value that is not null as PostgreSQL does.
func AppendText(text []byte, t Type, value any) []byte {
	switch value := value.(type) {
	case string:
		return append(text, value...)
	case bool:
		return append(text, strconv.FormatBool(value)[0])
	case int64:
		return strconv.AppendInt(text, value, 10)
	case float64:
		if size := math.Abs(value); size >= 1e15 || size < 1e-4 && size > 0 {
			return strconv.AppendFloat(text, value, 'e', -1, 64)
		}
		return strconv.AppendFloat(text, value, 'f', -1, 64)
	case time.Time:
		switch t {
		case Date:
			return value.AppendFormat(text, time.DateOnly)
		case pgtype.TimestamptzOID:
			return value.AppendFormat(text, "2006-01-02 15:04:05.999999-07:00")
		}
		return value.AppendFormat(text, "2006-01-02 15:04:05.999999")
	case pgtype.Interval:
		written, _ := value.Value() // every interval has a text
		return fmt.Append(text, written)
	}
	return fmt.Append(text, value)
}

var truths = map[string]bool{"t": true, "true": true, "yes": true, "on": true, "1": true, "f": false, "false": false, "no": false, "off": false, "0": false}

// ParseText reads a value of a type. One of timestamptz is put on the clock of zone.
func ParseText(t Type, text string, zone *time.Location) (any, error) {
	trimmed := strings.TrimSpace(text)
	switch t.Native() {
	case Bool:
		if value, ok := truths[strings.ToLower(trimmed)]; ok {
			return value, nil
		}
	case Int4, Int8:
		if value, err := strconv.ParseInt(trimmed, 10, 64); err == nil {
			return value, nil
		}
	case Float:
		if value, err := strconv.ParseFloat(trimmed, 64); err == nil && !math.IsNaN(value-value) {
			return value, nil
		}
	case Date, Timestamp:
		return parseTime(trimmed, t == pgtype.TimestamptzOID, zone)
	case Interval:
		return parseInterval(strings.ToLower(trimmed))
	default:
		return text, nil
	}
	return nil, Errorf(BadText, "%.60q is not a value of type %s", text, t.Native())
}

// WallClock returns what the clocks of a zone show at an instant, held in UTC.
func WallClock(instant time.Time, zone *time.Location) time.Time {
	_, offset := instant.In(zone).Zone()
	return instant.UTC().Add(time.Duration(offset) * time.Second)
}

var timePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{4}-\d\d?-\d\d?)(?:[ T](\d\d?:\d\d)(:\d\d(?:\.\d+)?)?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$`)
})

// parseTime keeps the time of day even of a date, so that a filter which cuts a day can be refused.
func parseTime(text string, zoned bool, zone *time.Location) (any, error) {
	if parts := timePattern().FindStringSubmatch(text); parts != nil {
		clock, offset := parts[2]+parts[3], "+0000"
		if clock == "" {
			clock = "00:00:00"
		} else if parts[3] == "" {
			clock += ":00"
		}
		if zoned = zoned && parts[4] != ""; zoned && parts[4] != "Z" && parts[4] != "UTC" {
			offset = (strings.ReplaceAll(parts[4], ":", "") + "00")[:5]
		}
		moment, err := time.Parse("2006-1-2 15:04:05-0700", parts[1]+" "+clock+offset)
		if zoned {
			moment = WallClock(moment, zone)
		}
		if err == nil && moment.Year() > 0 { // PostgreSQL has no year 0
			return moment.UTC(), nil
		}
	}
	return nil, Errorf(BadTime, "%.60q is not a date or a time; write it like '2026-03-01' or '2026-03-01 14:30:00'", text)
}

var (
	intervalPart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:([+-]?)(\d{1,6}):(\d\d):(\d\d(?:\.\d+)?)|([+-]?\d{1,6})(?:\.0+)? *([a-z]+?)s?\b) *`)
	})
	intervalUnits = map[string]pgtype.Interval{
		"year": {Months: 12}, "month": {Months: 1}, "mon": {Months: 1}, "week": {Days: 7}, "day": {Days: 1}, "hour": {Microseconds: 3600e6},
		"minute": {Microseconds: 60e6}, "min": {Microseconds: 60e6}, "second": {Microseconds: 1e6}, "sec": {Microseconds: 1e6}, "millisecond": {Microseconds: 1e3},
	}
)

func parseInterval(text string) (any, error) {
	const maxParts = 8
	sum, rest := pgtype.Interval{Valid: true}, text
	for range maxParts {
		parts := intervalPart().FindStringSubmatch(rest)
		if parts == nil {
			break
		}
		if unit, ok := intervalUnits[parts[6]]; ok {
			count, _ := strconv.ParseInt(parts[5], 10, 32) // the pattern allows six digits
			sum.Months, sum.Days, sum.Microseconds = sum.Months+unit.Months*int32(count), sum.Days+unit.Days*int32(count), sum.Microseconds+unit.Microseconds*count
		} else if clock, err := time.ParseDuration(parts[1] + parts[2] + "h" + parts[3] + "m" + parts[4] + "s"); err == nil {
			sum.Microseconds += clock.Microseconds()
		} else {
			break
		}
		if rest = rest[len(parts[0]):]; rest == "" {
			return sum, nil
		}
	}
	return nil, Errorf(BadTime, "%.60q is not an interval; write whole numbers and units, like '7 days' or '1 year 2 months'", text)
}
