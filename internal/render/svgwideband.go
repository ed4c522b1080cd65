package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/grid"
)

type wideBand struct {
	Name, Area string
	Marks      []wideMark
}

type wideMark struct {
	X, Y  float64
	Class string
}

// makeRoom stretches the axis over a band's edges, but never so far that it flattens the line.
func (p *plot) makeRoom(edges [2][]grid.Cell) {
	var values []float64
	for _, cell := range p.lines[0].cells {
		if cell.HasNumber() {
			values = append(values, cell.Number)
		}
	}
	low, high := slices.Min(values), slices.Max(values)
	for _, cell := range slices.Concat(edges[0], edges[1]) {
		if cell.HasNumber() {
			values = append(values, max(2*low-high, min(cell.Number, 2*high-low)))
		}
	}
	p.ticks, p.step = niceTicks(values)
	p.tickFormat = edges[0][0].Format.ForAxis(p.step, max(-p.ticks[0], p.ticks[len(p.ticks)-1]))
}

func (v *wideView) drawBand(name string, edges [2][]grid.Cell, line []grid.Cell, x func(int) float64, y func(float64) float64) {
	v.Band = &wideBand{Name: name}
	points := make([]BandPoint, len(line))
	for i, cell := range line {
		points[i].Low, points[i].High = edges[0][i].Number, edges[1][i].Number
		if hasInterval(points[i]) {
			v.Hovers[i].Text += fmt.Sprintf("\n%s: %s to %s", Printable(name), Printable(edges[0][i].String()), Printable(edges[1][i].String()))
		}
		if cell.Tone == grid.Good || cell.Tone == grid.Bad {
			v.Band.Marks = append(v.Band.Marks, wideMark{x(i), y(cell.Number), toneClasses[cell.Tone]})
		}
	}
	var area strings.Builder
	// A day alone between two with no band still gets some width.
	half := 25 / float64(len(line))
	inside := func(value float64) float64 { return max(0, min(y(value), 100)) }
	for first, end := range stretches(points, hasInterval) {
		fmt.Fprintf(&area, "M%.2f %g", x(first)-half, inside(points[first].High))
		for i := first; i < end; i++ {
			fmt.Fprintf(&area, "L%g %g", x(i), inside(points[i].High))
		}
		fmt.Fprintf(&area, "h%.2fV%g", half, inside(points[end-1].Low))
		for i := end - 1; i >= first; i-- {
			fmt.Fprintf(&area, "L%g %g", x(i), inside(points[i].Low))
		}
		fmt.Fprintf(&area, "h%.2fZ", -half)
	}
	v.Band.Area = area.String()
}
