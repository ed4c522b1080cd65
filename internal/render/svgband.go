package render

import (
	"fmt"
	"html/template"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/grid"
)

// Band is a series of lifts with their intervals.
type Band struct {
	Title  string
	Points []BandPoint
	Tone   grid.Tone
	// Margin, if it is not 0, is a lift to mark.
	Margin float64
	// Exact is set for values that are not estimates, and so lack no interval.
	Exact bool
}

// BandPoint is one lift of a Band. Label goes on the axis, and Name before the figures of its tooltip.
type BandPoint struct {
	Label, Name string
	grid.Bar
}

// Across a band chart places are percentages, and down it pixels, so its text keeps one size at any width.
const (
	bandHeight    = 170
	maxBandLabels = 5
	maxBandHovers = 120
	// bandSpread is how many typical half-widths of an interval the axis covers on each side. Of a skewed one, the shorter half counts.
	bandSpread = 3.0
)

type bandView struct {
	Title, Class         string
	Height, Margin       float64
	HasMargin            bool
	Ticks, Labels        []chartLabel
	Area, Whiskers, Line string
	// Hollow points lack an interval. Without a mark they would look the surest.
	Points, Hollow [][2]float64
	Hovers         []chartHover
}

// BandChart draws lifts as a line inside the band of their intervals. The widest intervals, which are
// usually the first days', run off the chart, so as not to flatten the rest.
func BandChart(b Band) (template.HTML, error) {
	v := bandView{Title: b.Title, Class: classes("series", toneClasses[b.Tone]), Height: bandHeight}
	if values := b.span(); len(values) > 0 {
		v.draw(b, values)
	}
	return fragment("band", v)
}

func finite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(value float64) bool { return !grid.Float(value).IsDefined() })
}

// span returns the values that the axis must hold: zero, the margin, the last point, and what is typical of the rest.
func (b Band) span() []float64 {
	var all, lifts, halves []float64
	var last grid.Bar
	for _, p := range b.Points {
		if !finite(p.Value) {
			continue
		}
		if all, lifts, last = append(all, p.Value), append(lifts, p.Value), p.Bar; finite(p.Low, p.High) {
			all, halves = append(all, p.Low, p.High), append(halves, min(p.High-p.Value, p.Value-p.Low))
		}
	}
	if len(all) == 0 {
		return nil
	}
	slices.Sort(lifts)
	if slices.Sort(halves); len(halves) > 0 {
		// A lift far from the others stays in view where its own interval is of the usual width.
		half := bandSpread * halves[len(halves)/2]
		low, high := lifts[len(lifts)/2]-half, lifts[len(lifts)/2]+half
		for _, p := range b.Points {
			if p.High-p.Low <= 2*half {
				low, high = min(low, p.Low), max(high, p.High)
			}
		}
		all = []float64{max(slices.Min(all), low), min(slices.Max(all), high)}
	}
	all = append(all, 0, b.Margin, last.Value)
	if slices.Min(all) == slices.Max(all) {
		all = append(all, -0.01, 0.01)
	}
	return all
}

func (v *bandView) draw(b Band, values []float64) {
	ticks, step := niceTicks(values)
	low, high := ticks[0], ticks[len(ticks)-1]
	// What lies off the chart is cut by the drawing's edge, and an infinite limit needs a place.
	y := func(value float64) float64 { return tenths(bandHeight * max(-50, min((high-value)/(high-low), 50))) }
	width := 100 / float64(len(b.Points))
	x := func(i int) float64 { return math.Round((float64(i)+0.5)*width*100) / 100 }
	format := grid.Growth.ForAxis(step, max(-low, high))
	for _, tick := range ticks {
		v.Ticks = append(v.Ticks, chartLabel{y(tick), format.Apply(tick), tick == 0})
	}
	v.HasMargin, v.Margin = b.Margin != 0, y(b.Margin)
	every := (len(b.Points) + maxBandLabels - 1) / maxBandLabels
	for i := (len(b.Points) - 1) % every; i < len(b.Points); i += every {
		v.Labels = append(v.Labels, chartLabel{At: x(i), Text: shortLabel(b.Points[i].Label)})
	}
	every = (len(b.Points) + maxBandHovers - 1) / maxBandHovers
	for i := (len(b.Points) - 1) % every; i < len(b.Points); i += every {
		first := max(i+1-every, 0)
		v.Hovers = append(v.Hovers, chartHover{tenths(float64(first) * width), tenths(float64(i+1-first) * width), Printable(b.Points[i].Name) + ": " + barText(b.Points[i].Bar)})
	}
	v.trace(b, x, y, low, high)
}

func (v *bandView) trace(b Band, x func(int) float64, y func(float64) float64, low, high float64) {
	var line, area, whiskers strings.Builder
	for first, end := range stretches(b.Points, func(p BandPoint) bool { return finite(p.Value) }) {
		command := "M"
		for i := first; i < end; i, command = i+1, "L" {
			value := b.Points[i].Value
			fmt.Fprintf(&line, "%s%g %g", command, x(i), y(value))
			switch {
			case value < low || value > high:
			case !b.Exact && !hasInterval(b.Points[i]):
				v.Hollow = append(v.Hollow, [2]float64{x(i), y(value)})
			case len(b.Points) <= maxMarkedPoints || i == end-1:
				v.Points = append(v.Points, [2]float64{x(i), y(value)})
			}
		}
	}
	for first, end := range stretches(b.Points, hasInterval) {
		if end == first+1 {
			fmt.Fprintf(&whiskers, "M%g %gV%g", x(first), y(b.Points[first].Low), y(b.Points[first].High))
			continue
		}
		command := "M"
		for i := first; i < end; i, command = i+1, "L" {
			fmt.Fprintf(&area, "%s%g %g", command, x(i), y(b.Points[i].High))
		}
		for i := end - 1; i >= first; i-- {
			fmt.Fprintf(&area, "L%g %g", x(i), y(b.Points[i].Low))
		}
		area.WriteString("Z")
	}
	v.Line, v.Area, v.Whiskers = line.String(), area.String(), whiskers.String()
}

func hasInterval(p BandPoint) bool { return !math.IsNaN(p.Low) && !math.IsNaN(p.High) }

// stretches yields the first and the end of each run of points that have something.
func stretches(points []BandPoint, has func(BandPoint) bool) iter.Seq2[int, int] {
	return func(yield func(first, end int) bool) {
		for first, end := range grid.Stretches(points, func(a, b BandPoint) bool { return has(a) == has(b) }) {
			if has(points[first]) && !yield(first, end) {
				return
			}
		}
	}
}
