package render

import (
	"html/template"
	"math"
	"strconv"
	"strings"

	"github.com/noctua-metrics/noctua/internal/grid"
)

// Places along a bar are percentages of its width, so it stretches with its column.
const (
	barZero, barHalf = 50.0, 40.0
	// barClearance keeps an interval that misses zero visibly off it.
	barClearance = 1.0
	// barOverhang shows harm beyond a margin that is at the end of the axis.
	barOverhang = 5.0
)

var barTicks = []float64{barZero - barHalf, barZero - barHalf/2, barZero, barZero + barHalf/2, barZero + barHalf}

type barView struct {
	Class, Text           string
	Guides                []float64
	Low, High, Value      float64
	HasInterval, HasValue bool
	PastLow, PastHigh     bool
	Start, End            float64
	// Margin is the place of a margin, or 0. Harm lies beyond it.
	Margin, Harm float64
}

// IntervalBar draws an estimate and its interval around zero. What runs past the reach ends in an
// arrow. chartCSS styles it.
func IntervalBar(b grid.Bar, tone grid.Tone) (template.HTML, error) { return MarginBar(b, tone, 0) }

// MarginBar is IntervalBar with the lifts beyond a margin, on its side of zero, marked as harm.
func MarginBar(b grid.Bar, tone grid.Tone, margin float64) (template.HTML, error) {
	v := barView{Class: classes("interval", toneClasses[tone]), Text: barText(b), Guides: barTicks, Start: barZero - barHalf, End: barZero + barHalf}
	if b.Reach > 0 && !math.IsInf(b.Reach, 0) {
		crosses := b.Low <= 0 && b.High >= 0
		place := func(value float64) float64 {
			distance := min(math.Abs(value)/b.Reach, 1) * barHalf
			if !crosses && value != 0 {
				distance = max(distance, barClearance)
			}
			return tenths(barZero + math.Copysign(distance, value))
		}
		v.Low, v.High, v.Value = place(b.Low), place(b.High), place(b.Value)
		v.HasInterval = !math.IsNaN(b.Low) && !math.IsNaN(b.High)
		// A dot at the end of the axis would claim a value that the estimate does not have.
		v.HasValue = math.Abs(b.Value) <= b.Reach
		v.PastLow, v.PastHigh = b.Low < -b.Reach || b.Value < -b.Reach, b.High > b.Reach || b.Value > b.Reach
		if margin != 0 && math.Abs(margin) <= b.Reach {
			v.Margin, v.Text = place(margin), v.Text+"; the margin is at "+grid.Growth.WithDigits(3, margin).Apply(margin)
			v.Harm = barZero + math.Copysign(barHalf+barOverhang, margin)
		}
	}
	return fragment("bar", v)
}

func barText(b grid.Bar) string {
	percent := func(value float64) string {
		if math.IsInf(value, 0) {
			return strings.Replace(grid.Exact(value), "Inf", "∞", 1)
		}
		return grid.Growth.WithDigits(3, value).Apply(value)
	}
	if math.IsNaN(b.Low) && math.IsNaN(b.High) {
		return percent(b.Value)
	}
	return percent(b.Value) + ", from " + percent(b.Low) + " to " + percent(b.High)
}

// IntervalAxis draws the axis of a column of bars of fractions.
func IntervalAxis(reach float64) (template.HTML, error) {
	return fragment("axis", map[string]any{"Reach": strconv.FormatFloat(100*reach, 'g', 4, 64), "Ticks": barTicks})
}
