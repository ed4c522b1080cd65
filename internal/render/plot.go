package render

import (
	"fmt"
	"math"
	"slices"

	"github.com/noctua-metrics/noctua/internal/grid"
)

// plot is a chart with its cells looked up and its axis chosen, the same in a page and in a workbook.
type plot struct {
	labels []string
	// lines are in the order of the chart's series.
	lines []plotLine
	// ticks rise evenly. There are none where no value is defined.
	ticks      []float64
	step       float64
	tickFormat grid.Format
}

type plotLine struct {
	grid.Series
	cells []grid.Cell
	// style counts the lines before this one that are in the foreground.
	style int
}

func (l plotLine) hasPoint(i int) bool { return i >= 0 && i < len(l.cells) && l.cells[i].HasNumber() }

// isAloneAt reports whether no line would reach a point.
func (l plotLine) isAloneAt(i int) bool { return !l.hasPoint(i-1) && !l.hasPoint(i+1) }

// lineStyles is how many lines can be told apart by colour and by dash.
const lineStyles = 4

func newPlot(g *grid.Grid, chart grid.Chart) (plot, error) {
	var p plot
	if chart.First < 0 || chart.End < chart.First || chart.End > len(g.Columns) {
		return p, fmt.Errorf("chart %q runs from column %d up to %d, in a table of %s", chart.Title, chart.First, chart.End, grid.Plural(len(g.Columns), "column"))
	}
	for _, column := range g.Columns[chart.First:chart.End] {
		p.labels = append(p.labels, Printable(column.Header))
	}
	var values []float64
	style := 0
	for _, series := range chart.Series {
		if series.Row < 0 || series.Row >= len(g.Rows) || len(g.Rows[series.Row].Cells) < chart.End {
			return p, fmt.Errorf("chart %q draws %q from row %d, which has no such cells", chart.Title, series.Name, series.Row)
		}
		line := plotLine{series, g.Rows[series.Row].Cells[chart.First:chart.End], style % lineStyles}
		if p.lines = append(p.lines, line); series.Tone != grid.Muted {
			style++
		}
		for _, cell := range line.cells {
			if cell.HasNumber() {
				if values = append(values, cell.Number); len(values) == 1 {
					p.tickFormat = cell.Format
				}
			}
		}
	}
	if len(values) > 0 {
		p.ticks, p.step = niceTicks(values)
		p.tickFormat = p.tickFormat.ForAxis(p.step, max(-p.ticks[0], p.ticks[len(p.ticks)-1]))
	}
	return p, nil
}

// backToFront returns the lines with the muted ones first.
func (p plot) backToFront() []plotLine {
	var back, front []plotLine
	for _, line := range p.lines {
		if line.Tone == grid.Muted {
			back = append(back, line)
		} else {
			front = append(front, line)
		}
	}
	return append(back, front...)
}

// niceTicks returns two to six round numbers that span the values, and the step between them.
func niceTicks(values []float64) (ticks []float64, step float64) {
	low, high := slices.Min(values), slices.Max(values)
	// A flat line, or one that only rounding moves, is drawn against zero; so is one that comes near it.
	size := max(-low, high)
	if spread := high - low; spread <= size*1e-9 || spread > size*0.75 {
		low, high = min(low, 0), max(high, 0)
	}
	if size < 1e-300 {
		high = 1
	}
	exponent := int(math.Floor(math.Log10(high/5 - low/5)))
	if !slices.ContainsFunc(values, func(value float64) bool { return value != math.Trunc(value) }) {
		exponent = max(exponent, 0)
	}
	for ; ; exponent++ {
		for _, digit := range []float64{1, 2, 5} {
			step = digit * math.Pow10(exponent)
			first, last := math.Floor(low/step+1e-9), math.Ceil(high/step-1e-9)
			if last-first > 5 {
				continue
			}
			for i := range max(int(last-first), 1) + 1 {
				ticks = append(ticks, (first+float64(i))*step)
			}
			return ticks, step
		}
	}
}
