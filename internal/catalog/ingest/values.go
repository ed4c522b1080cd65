package ingest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/noctua-metrics/noctua/calendar"
)

var zoneAbbreviation = regexp.MustCompile(`^[A-Z]{1,4}T$`)

// moment reads a date or a time as people and tools write them. One with no offset is in the zone given.
func moment(text string, zone *time.Location) (time.Time, error) {
	text = strings.TrimSpace(text)
	s, ok := calendar.Scan(text)
	if cut := strings.LastIndexByte(text, ' '); !ok && cut > 0 { // Trino ends one in a zone's name, and PostgreSQL in an abbreviation
		if named, err := time.LoadLocation(text[cut+1:]); err == nil && strings.Contains(text, "/") {
			zone = named
		} else if !zoneAbbreviation.MatchString(text[cut+1:]) {
			cut = 0
		}
		s, ok = calendar.Scan(text[:cut])
	}
	day, isReal := s.Date(calendar.MonthFirst)
	other, isOtherReal := s.Date(calendar.DayFirst)
	switch {
	case !ok || !isReal && !isOtherReal:
		return time.Time{}, fmt.Errorf("%.60q is not a date or a time; write it like 2026-03-01 or 2026-03-01T08:00:00Z", text)
	case isReal && isOtherReal && day != other:
		return time.Time{}, fmt.Errorf("%q could be %s or %s; write the year first", text, day, other)
	case !isReal:
		day = other
	}
	wall := day.Start(time.UTC).Add(s.Clock)
	switch {
	case s.Zoned:
		return wall.Add(-s.Offset), nil
	case s.Clock == 0: // a day is the same day in the catalog, which counts in UTC
		return wall, nil
	}
	return time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), zone).UTC(), nil
}

// text returns a JSON string or number. It is a copy, so that the entry around it can be freed.
func text(value gjson.Result) string {
	if value.Type != gjson.String && value.Type != gjson.Number {
		return ""
	}
	return strings.Clone(value.String())
}

// texts returns the items of a list, or a single value as one.
func texts(value gjson.Result) (all []string) {
	for _, item := range value.Array() {
		if t := text(item); t != "" {
			all = append(all, t)
		}
	}
	return all
}

// properties makes a map of the pairs that have a value.
func properties(pairs ...string) (all map[string]string) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			if all == nil {
				all = map[string]string{}
			}
			all[pair[0]] = pair[1]
		}
	}
	return all
}

// splitList cuts at semicolons, bars and line ends or, with none of those, at commas.
func splitList(text string) (items []string) {
	separators := ";|\n"
	if !strings.ContainsAny(text, separators) {
		separators = ","
	}
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func isYes(text string) bool {
	return slices.Contains([]string{"true", "yes", "y", "1", "x"}, strings.ToLower(text))
}

func isNo(text string) bool {
	return slices.Contains([]string{"false", "no", "n", "0"}, strings.ToLower(text))
}
