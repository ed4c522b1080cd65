package monitor

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/metrics"
)

// namedSegments is how many of an incident's segments are named.
const namedSegments = 5

// against sets a value against what was expected, in the format that suits the value.
func (a *Anomalies) against(value, expected grid.Float) string {
	format := a.format.Or(float64(value))
	if math.Abs(float64(expected)) < 10 {
		format = format.WithDigits(2, float64(expected))
	}
	text := fmt.Sprintf("%s against %s expected", format.Apply(float64(value)), format.Apply(float64(expected)))
	if growth := metrics.Growth(float64(value), float64(expected)); math.Abs(growth) < 10 {
		text += " (" + grid.Growth.Apply(growth) + ")"
	}
	return text
}

func dated(day calendar.Date) string { return day.Midnight().Format("Mon 2006-01-02") }

// Headline says in a line what happened.
func (a *Anomalies) Headline(i *Incident) string {
	lead, where := i.Departures[0], ""
	if segments := len(i.segments()); !lead.line.isTotal() && segments == 1 {
		where = " for " + lead.Label
	} else if !lead.line.isTotal() {
		where = " in " + grid.Plural(segments, "segment")
	}
	return fmt.Sprintf("%s %s%s on %s", a.Label, map[Direction]string{Drop: "dropped", Rise: "rose"}[i.Direction], where, dated(lead.From))
}

// segments returns one departure for each segment that is part of the incident.
func (i *Incident) segments() (found []*Departure) {
	for _, d := range i.Departures {
		if !d.line.isTotal() && !slices.ContainsFunc(found, func(have *Departure) bool { return have.line == d.line }) {
			found = append(found, d)
		}
	}
	return found
}

// Details are the sentences that follow a headline.
func (a *Anomalies) Details(i *Incident) (lines []string) {
	segments := i.segments()
	if total := i.Departures[0]; total.line.isTotal() {
		format := a.format.Or(float64(total.First.Value))
		lines = append(lines, fmt.Sprintf("It was %s; the usual range was %s to %s.", a.against(total.First.Value, total.First.Expected), format.Apply(float64(total.First.Low)), format.Apply(float64(total.First.High))))
		for _, driver := range total.Drivers {
			line := fmt.Sprintf("Driven by %s: %s", driver.Label, a.against(driver.Value, driver.Expected))
			if driver.Share.IsDefined() {
				line += fmt.Sprintf(", %.0f%% of the change", 100*driver.Share)
			}
			lines = append(lines, line+".")
			segments = slices.DeleteFunc(segments, func(d *Departure) bool { return d.Label == driver.Label })
		}
		if len(total.Drivers) == 0 && total.Searched != nil {
			lines = append(lines, "No segment stands out by "+strings.Join(total.Searched, "; ")+".")
		}
	}
	for _, d := range segments[:min(len(segments), namedSegments)] {
		lines = append(lines, fmt.Sprintf("Unusual for %s: %s on %s.", d.Label, a.against(d.First.Value, d.First.Expected), d.From))
	}
	if more := len(segments) - namedSegments; more > 0 {
		lines = append(lines, fmt.Sprintf("And for %s.", grid.Plural(more, "more segment")))
	}
	if i.To > i.From {
		lines = append(lines, fmt.Sprintf("It was still unusual on %s.", dated(i.To)))
	}
	return lines
}

// Words returns a state as people read it.
func (s State) Words() string { return strings.ReplaceAll(string(s), "_", " ") }

func whole(number float64) string { return grid.Integer.Apply(number) }

func on(day calendar.Date) string {
	if day == metrics.NoDay {
		return ""
	}
	return " on " + day.String()
}

func joined(texts []configs.Text) string { return strings.Join(configs.Values(texts), ", ") }

func inWords(length time.Duration) string {
	if length%time.Hour == 0 {
		return grid.Plural(int(length.Hours()), "hour")
	}
	return grid.Plural(int(length.Minutes()), "minute")
}
