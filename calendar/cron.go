package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Schedule is a cron line, read on the wall clock of a zone.
type Schedule struct {
	line string
	zone *time.Location
	cron cron.Schedule
}

// Slot is one firing of a schedule.
type Slot struct {
	// Wall is what the clock on the wall says, held in UTC. It tells slots apart, even where a clock
	// change puts several at one instant.
	Wall time.Time
	At   time.Time
}

// Day returns the day of the slot's wall clock.
func (s Slot) Day() Date { return DateOf(s.Wall, time.UTC) }

// ParseSchedule reads five cron fields, or a word such as @daily.
func ParseSchedule(line string, zone *time.Location) (*Schedule, error) {
	line = strings.Join(strings.Fields(line), " ")
	switch {
	case strings.Contains(line, "TZ="):
		return nil, errors.New("a schedule runs in the project's `timezone`")
	case strings.HasPrefix(strings.ToLower(line), "@every"):
		return nil, errors.New("@every has no fixed slots")
	}
	fields, err := forLibrary(strings.ToLower(line))
	if err != nil {
		return nil, err
	}
	// The library skips and repeats times at clock changes, so it only ever sees UTC.
	parsed, err := cron.ParseStandard("CRON_TZ=UTC " + fields)
	if err != nil {
		return nil, err
	}
	s := &Schedule{line, zone, parsed}
	if s.After(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)).Wall.IsZero() {
		return nil, errors.New("it would never fire")
	}
	return s, nil
}

// cronItem is one item of a field's list. The library lets more pass: it reads *-5 as *, and a lone comma as no day.
var cronItem = regexp.MustCompile(`^(?:[*?]|(\w+)(?:-(\w+))?)(?:/(\d{1,9}))?$`)

// forLibrary checks the shape of five fields, and rewrites a weekday of 7, which cron takes and the library does not.
func forLibrary(line string) (string, error) {
	fields := strings.Fields(line)
	if len(fields) != 5 {
		return line, nil // a word, or else the library counts them
	}
	for f, field := range fields {
		items := strings.Split(field, ",")
		for i, item := range items {
			parts := cronItem.FindStringSubmatch(item)
			if parts == nil {
				return "", fmt.Errorf("%q is not a list of values, ranges such as 1-5, or steps such as */15", field)
			} else if f == len(fields)-1 {
				items[i] = withSundayAsZero(item, parts[1], parts[2], parts[3])
			}
		}
		fields[f] = strings.Join(items, ",")
	}
	return strings.Join(fields, " "), nil
}

func withSundayAsZero(item, from, to, step string) string {
	first, err := strconv.Atoi(from)
	if err != nil {
		first = nameNumber(weekdayNames, from) % 7
	}
	last, _ := strconv.Atoi(to)
	every, _ := strconv.Atoi(cmp.Or(step, "1"))
	switch {
	case first == 7 && (to+step == "" || last == 7 && every > 0):
		return "0"
	case last != 7 || every == 0:
		return item
	case (last-first)%every == 0:
		return fmt.Sprintf("%s-6/%d,0", from, every)
	}
	return fmt.Sprintf("%s-6/%d", from, every)
}

// String returns the line and the zone, which together decide the slots.
func (s *Schedule) String() string { return fmt.Sprintf("%s in %s", s.line, s.zone) }

// Next returns the first slot after an instant.
func (s *Schedule) Next(now time.Time) Slot {
	_, offset := now.In(s.zone).Zone()
	slot := s.After(now.Add(time.Duration(offset) * time.Second).UTC())
	for !slot.Wall.IsZero() && !slot.At.After(now) { // in an hour that the clocks repeat
		slot = s.After(slot.Wall)
	}
	return slot
}

// After returns the first slot after a time on the wall clock.
func (s *Schedule) After(wall time.Time) Slot {
	next := s.cron.Next(wall)
	return Slot{next, place(next, s.zone)}
}

// place returns the first instant at which a zone's wall clock says a time or, where the clock skips
// it, the instant of the skip. time.Date leaves both cases open.
func place(wall time.Time, zone *time.Location) time.Time {
	// No zone is a day and a half from UTC.
	_, before := wall.Add(-36 * time.Hour).In(zone).Zone()
	instant := wall.Add(-time.Duration(before) * time.Second).In(zone)
	_, after := instant.Zone()
	if after == before {
		return instant
	}
	changed, _ := instant.ZoneBounds()
	if instant = instant.Add(time.Duration(before-after) * time.Second); instant.Before(changed) {
		return changed
	}
	return instant
}
