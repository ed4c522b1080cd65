package web

import (
	"fmt"
	"math"
	"slices"

	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/grid"
)

type columnView struct{ catalog.ResourceColumn }

// profileBar is a value or a range of them. Length is a percentage of the longest.
type profileBar struct {
	catalog.Bar
	Share  string
	Length float64
}

// Top is where the bar starts, in a picture 100 high.
func (b profileBar) Top() float64 { return 100 - b.Length }

// Bars draws the histogram or, with none, the commonest values.
func (c columnView) Bars() (bars []profileBar) {
	shown, most := c.Profile.Histogram, int64(1)
	if len(shown) == 0 {
		shown = c.Profile.Top
	}
	for _, bar := range shown {
		most = max(most, bar.Rows)
	}
	for _, bar := range shown {
		bars = append(bars, profileBar{bar, c.Share(bar.Rows), math.Ceil(100 * float64(bar.Rows) / float64(most))})
	}
	return bars
}

// Ends label a histogram's axis.
func (c columnView) Ends() []string {
	if p := c.Profile; p.Min == "" {
		return []string{p.Histogram[0].Label, p.Histogram[len(p.Histogram)-1].Label}
	}
	return []string{c.Profile.Min, c.Profile.Max}
}

// FirstBars are as many as a row of a table has room for.
func (c columnView) FirstBars() []profileBar {
	bars := c.Bars()
	return bars[:min(len(bars), 3)]
}

// Share never rounds to none or all of the rows what is not.
func (c columnView) Share(rows int64) string {
	switch percent := 100 * float64(rows) / float64(max(c.Profile.Rows, 1)); {
	case percent > 0 && percent < 1:
		return "<1%"
	case percent > 99 && percent < 100:
		return ">99%"
	default:
		return fmt.Sprintf("%.0f%%", percent)
	}
}

func (c columnView) Mean() string {
	if c.Profile.Mean == nil {
		return ""
	}
	return grid.Integer.WithDigits(3, *c.Profile.Mean).Apply(*c.Profile.Mean)
}

func (v nodeView) HasProfiles() bool {
	return slices.ContainsFunc(v.Columns, func(c columnView) bool { return c.Profile != nil })
}
