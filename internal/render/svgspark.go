package render

import (
	"html/template"
	"math"

	"github.com/noctua-metrics/noctua/internal/grid"
)

// A sparkline's measurements, in the units of its viewBox.
const sparkWidth, sparkHeight, sparkMargin = 240, 48, 4

// Sparkline draws the first series of a chart small, with no axes, from its lowest value to its highest.
func Sparkline(g *grid.Grid, chart grid.Chart) (template.HTML, error) {
	chart.Series = chart.Series[:min(len(chart.Series), 1)]
	p, err := newPlot(g, chart)
	if err != nil || len(p.ticks) == 0 {
		return "", err
	}
	line, low, high := p.lines[0], math.Inf(1), math.Inf(-1)
	for _, cell := range line.cells {
		if cell.HasNumber() {
			low, high = min(low, cell.Number), max(high, cell.Number)
		}
	}
	if low == high {
		low, high = low-math.Abs(low)-1, high+math.Abs(high)+1
	}
	band := float64(sparkWidth) / float64(len(p.labels))
	x := func(i int) float64 { return tenths((float64(i) + 0.5) * band) }
	drawn := trace(line, x, func(value float64) float64 {
		return tenths(sparkHeight - sparkMargin - (value-low)/(high-low)*(sparkHeight-2*sparkMargin))
	})
	v := chartView{Title: chart.Title + ". " + g.Title, Width: sparkWidth, Height: sparkHeight, Lines: []chartLine{drawn}}
	for i, label := range p.labels {
		v.Hovers = append(v.Hovers, chartHover{tenths(x(i) - band/2), tenths(band), Printable(label + ": " + line.cells[i].String())})
	}
	return fragment("sparkline", v)
}
