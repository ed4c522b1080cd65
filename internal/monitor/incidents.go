package monitor

import (
	"cmp"
	"slices"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/monitor/band"
)

// Direction is which way a series left its band.
type Direction string

// The directions.
const (
	Drop Direction = "drop"
	Rise Direction = "rise"
)

// State is what has become of a departure or an incident.
type State string

// The states, from the most pressing.
const (
	Ongoing State = "ongoing"
	Settled State = "new_level" // it lasted, and is now what is expected
	Over    State = "over"
)

// Departure is a stretch in which the total or a segment stayed off its usual course.
type Departure struct {
	Segment   Segment   `json:"segment"`
	Label     string    `json:"label"`
	Direction Direction `json:"direction"`
	// From and To are its first and last days outside the band.
	From  calendar.Date `json:"from"`
	To    calendar.Date `json:"to"`
	State State         `json:"state"`
	First Day           `json:"first_day"`
	Last  Day           `json:"last_day"`
	// Drivers are, for the total, the segments that moved it most on its first day, out of those of the cuts Searched.
	Drivers  []Driver `json:"drivers"`
	Searched []string `json:"searched,omitempty"`

	line *Line
}

// Incident is departures that look like one event.
type Incident struct {
	From      calendar.Date `json:"from"`
	To        calendar.Date `json:"to"`
	Direction Direction     `json:"direction"`
	State     State         `json:"state"`
	// Departures has the total's first, if there is one, and then the furthest out.
	Departures []*Departure `json:"departures"`
}

// nearDays is how far apart two things can be and still be one incident.
const nearDays = 2

// departuresOf returns the lines' departures in order of time, and the total's first on any day.
func departuresOf(lines []*Line, first calendar.Date, only string) (all []*Departure) {
	for _, line := range lines {
		var last *Departure
		for i, p := range line.points {
			day := line.day(first, i)
			if p.IsOutside() {
				if p.Since == i {
					last.end()
					last = &Departure{Segment: line.Segment, Label: line.Label, Direction: Drop, From: day.Date, First: day, Drivers: []Driver{}, line: line}
					if all = append(all, last); p.Status == band.High {
						last.Direction = Rise
					}
				}
				last.To, last.Last, last.State = day.Date, day, Ongoing
			}
			if p.Settled {
				last.State = Settled
			} else if p.Status == band.Usual {
				last.end()
			}
		}
	}
	all = slices.DeleteFunc(all, func(d *Departure) bool { return only != "" && only != string(d.Direction)+"s" })
	slices.SortStableFunc(all, func(a, b *Departure) int { return cmp.Compare(a.From, b.From) })
	return all
}

func (d *Departure) end() {
	if d != nil && d.State == Ongoing {
		d.State = Over
	}
}

// belongsWith reports whether a departure is part of the same event as one that began no later.
func (d *Departure) belongsWith(earlier *Departure) bool {
	switch sameWay := d.Direction == earlier.Direction; {
	case d.From == earlier.From:
		return true
	case !sameWay || d.From > earlier.To+nearDays:
		return false
	case d.line == earlier.line:
		return true
	case d.line.isTotal():
		// A segment's trouble must not hide the total's, unless it is the cause.
		return slices.ContainsFunc(d.Drivers, func(driver Driver) bool { return driver.Label == earlier.Label && driver.Share >= 0.5 })
	}
	return earlier.line.isTotal() || d.From <= earlier.From+nearDays
}

func gather(departures []*Departure) (incidents []*Incident) {
	for _, d := range departures {
		at := slices.IndexFunc(incidents, func(i *Incident) bool { return slices.ContainsFunc(i.Departures, d.belongsWith) })
		if at < 0 {
			at, incidents = len(incidents), append(incidents, &Incident{From: d.From, To: d.To, State: Over})
		}
		i := incidents[at]
		if i.Departures, i.To = append(i.Departures, d), max(i.To, d.To); d.State == Ongoing || i.State == Over {
			i.State = d.State
		}
	}
	for _, i := range incidents {
		slices.SortStableFunc(i.Departures, func(a, b *Departure) int {
			if a.line.isTotal() || b.line.isTotal() {
				return cmp.Compare(len(a.Segment), len(b.Segment))
			}
			return cmp.Compare(b.First.bandsOut(), a.First.bandsOut())
		})
		i.Direction = i.Departures[0].Direction
	}
	return incidents
}

// bandsOut is how far a day is from what was expected, where the band's edge is 1.
func (d Day) bandsOut() float64 {
	if d.Value < d.Expected {
		return float64((d.Expected - d.Value) / (d.Expected - d.Low))
	}
	return float64((d.Value - d.Expected) / (d.High - d.Expected))
}
