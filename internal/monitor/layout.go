package monitor

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/monitor/band"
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

// Tone says whether a direction is good for the metric.
func (a *Anomalies) Tone(direction Direction) grid.Tone {
	if (direction == Drop) == a.lowerIsBetter {
		return grid.Good
	}
	return grid.Bad
}

// Words returns a state as people read it.
func (s State) Words() string { return strings.ReplaceAll(string(s), "_", " ") }

func (a *Anomalies) statusTone(status band.Status) grid.Tone {
	switch status {
	case band.Low:
		return a.Tone(Drop)
	case band.High:
		return a.Tone(Rise)
	case band.Usual:
		return grid.Neutral
	}
	return grid.Muted
}

// cells returns a day's value, what was expected, and the band's edges, in one format for all of a line's days.
func (a *Anomalies) cells(line *Line) (byDay [][]grid.Cell) {
	var values []float64
	for _, day := range line.Days {
		values = append(values, float64(day.Value))
	}
	format := a.format.Or(values...)
	for _, day := range line.Days {
		cells := []grid.Cell{}
		for _, number := range []grid.Float{day.Value, day.Expected, day.Low, day.High} {
			cells = append(cells, grid.Number(float64(number), format))
		}
		cells[0].Tone = a.statusTone(day.Status)
		byDay = append(byDay, cells)
	}
	return byDay
}

// Chart lays a line out as a grid with one chart.
func (a *Anomalies) Chart(line *Line) *grid.Grid {
	g := &grid.Grid{Title: line.Label, Rows: make([]grid.Row, 4)}
	for i, cells := range a.cells(line) {
		date := line.Days[i].Date
		g.Columns = append(g.Columns, grid.Column{Group: dated(date), Header: date.Midnight().Format("2 Jan")})
		for row, cell := range cells {
			g.Rows[row].Cells = append(g.Rows[row].Cells, cell)
		}
	}
	g.Charts = []grid.Chart{{Title: a.Label + " by day: " + line.Label, End: len(g.Columns), Series: []grid.Series{{Name: a.Label}}, Band: &grid.Band{Name: "Usual range", Low: 2, High: 3}}}
	return g
}

// Charted returns the total's line, and those of the segments that lead the latest incidents.
func (a *Anomalies) Charted() []*Line {
	const most = 5
	lines := slices.Clone(a.Lines[:min(1, len(a.Lines))])
	for _, i := range slices.Backward(a.Incidents) {
		isEverywhere := i.Departures[0].line.isTotal() && len(i.Departures[0].Drivers) == 0
		if segments := i.segments(); segments != nil && !isEverywhere && len(lines) < most && !slices.Contains(lines, segments[0].line) {
			lines = append(lines, segments[0].line)
		}
	}
	return lines
}

// Document lays out the incidents, and the total's latest days with all its unusual ones.
func (a *Anomalies) Document() *grid.Document {
	const latestDays = 14
	columns := func(texts int, headers ...string) (all []grid.Column) {
		for i, header := range headers {
			all = append(all, grid.Column{Header: header, Left: i < texts})
		}
		return all
	}
	d := &grid.Document{Title: a.Label, Notes: a.Notes, Data: &grid.Grid{Columns: columns(4, "metric", "segment", "date", "status", "value", "expected", "low", "high")}}
	if a.Through == nil {
		return d
	}
	d.Subtitle = fmt.Sprintf("%s to %s: %s", a.Lines[0].Days[0].Date, a.Through, grid.Plural(len(a.Incidents), "incident"))
	for _, i := range slices.Backward(a.Incidents) {
		d.Lead = append(d.Lead, grid.Line{Tone: a.Tone(i.Direction), Text: fmt.Sprintf("%s (%s)", a.Headline(i), i.State.Words())})
		for _, detail := range a.Details(i) {
			d.Lead = append(d.Lead, grid.Line{Text: detail})
		}
	}
	table := &grid.Grid{Title: "The latest days, and the unusual ones", Columns: columns(2, "Day", "Status", "Value", "Expected", "Usual from", "To")}
	for _, line := range a.Lines {
		for i, cells := range a.cells(line) {
			day, status := line.Days[i], grid.Text(string(line.Days[i].Status)).Toned(cells[0].Tone)
			d.Data.Rows = append(d.Data.Rows, grid.Row{Cells: append([]grid.Cell{grid.Text(a.Metric), grid.Text(line.Label), grid.Date(day.Date), status}, cells...)})
			if line.isTotal() && (i >= len(line.Days)-latestDays || day.Status == band.Low || day.Status == band.High) {
				table.Rows = append(table.Rows, grid.Row{Cells: append([]grid.Cell{grid.Text(dated(day.Date)), status}, cells...)})
			}
		}
	}
	d.Grids = []*grid.Grid{table}
	return d
}

// FindingsGrid lays checks' results out.
func FindingsGrid(findings []Finding) *grid.Grid {
	g := &grid.Grid{Title: "Data checks"}
	for _, header := range []string{"Source", "Check", "Days", "Status", "Found"} {
		g.Columns = append(g.Columns, grid.Column{Header: header, Left: true})
	}
	for _, f := range findings {
		row := grid.TextRow(f.Source, f.Name(), "", string(f.Status), f.Message)
		if row.Cells[3].Tone = map[Outcome]grid.Tone{Pass: grid.Good, Fail: grid.Bad, Skipped: grid.Muted}[f.Status]; f.Days != nil {
			row.Cells[2].Text = f.Days.String()
		}
		g.Rows = append(g.Rows, row)
	}
	return g
}
