package monitor

import (
	"fmt"
	"slices"

	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/monitor/band"
)

// Tone says whether a direction is good for the metric.
func (a *Anomalies) Tone(direction Direction) grid.Tone {
	if (direction == Drop) == a.lowerIsBetter {
		return grid.Good
	}
	return grid.Bad
}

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
