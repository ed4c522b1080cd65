package render

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/grid"
)

// A wide chart is laid out in percentages, so that it takes any width and its text keeps its size.
const (
	wideLabels     = 8
	wideLineStyles = 6
)

type wideView struct {
	Title         string
	Ticks         []chartLabel
	Labels        []wideLabel
	Lines, Legend []wideLine
	Hovers        []wideHover
	HasPartial    bool
	Band          *wideBand
}

type wideLabel struct {
	At          float64
	Text, Class string
}

type wideLine struct {
	Name, Class, Path string
	Points            []widePoint
}

type widePoint struct {
	X, Y    float64
	Partial bool
}

type wideHover struct {
	X, Width float64
	// Text has a line for the period, and one for each entry of the legend.
	Text    string
	Partial bool
}

// WideChart draws one of a grid's charts across a page. A Muted series is what the one before it is
// compared with, and a column's Group, if it has one, describes its period.
func WideChart(g *grid.Grid, chart grid.Chart) (template.HTML, error) {
	p, err := newPlot(g, chart)
	if err != nil {
		return "", err
	}
	v := wideView{Title: chart.Title, HasPartial: len(chart.Partial) > 0}
	if len(p.ticks) > 0 {
		partial := make([]bool, len(p.labels))
		for _, column := range chart.Partial {
			partial[column-chart.First] = true
		}
		var edges [2][]grid.Cell
		if chart.Band != nil {
			edges = [2][]grid.Cell{g.Rows[chart.Band.Low].Cells[chart.First:chart.End], g.Rows[chart.Band.High].Cells[chart.First:chart.End]}
			p.makeRoom(edges)
		}
		if x, y := v.draw(p, g.Columns[chart.First:chart.End], partial); chart.Band != nil {
			v.drawBand(chart.Band.Name, edges, p.lines[0].cells, x, y)
		}
	}
	return fragment("wide chart", v)
}

func (v *wideView) draw(p plot, columns []grid.Column, partial []bool) (x func(int) float64, y func(float64) float64) {
	low, high, band := p.ticks[0], p.ticks[len(p.ticks)-1], 100/float64(len(p.labels))
	x = func(i int) float64 { return tenths(100*(float64(i)+0.5)*band) / 100 }
	y = func(value float64) float64 { return tenths(100*100*(high-value)/(high-low)) / 100 }
	for _, tick := range p.ticks {
		v.Ticks = append(v.Ticks, chartLabel{y(tick), shortLabel(p.tickFormat.Apply(tick)), tick == 0})
	}
	every := (len(p.labels) + wideLabels - 1) / wideLabels
	for i := every / 2; i < len(p.labels); i += every {
		label := wideLabel{At: x(i), Text: shortLabel(p.labels[i])}
		if len(v.Labels)%2 == 1 && len(p.labels) > wideLabels/2 {
			label.Class = "spare" // a narrow screen leaves it out
		}
		v.Labels = append(v.Labels, label)
	}
	for i, column := range columns {
		hover := wideHover{x(i) - band/2, band, Printable(cmp.Or(column.Group, column.Header)), partial[i]}
		if partial[i] {
			hover.Text += " (partial)"
		}
		v.Hovers = append(v.Hovers, hover)
	}
	style := -1
	for n, line := range p.lines {
		if line.Tone != grid.Muted {
			style++
			v.Legend = append(v.Legend, wideLine{Name: line.Name, Class: fmt.Sprint("series s", style%wideLineStyles)})
		}
		drawn := wideLine{Class: fmt.Sprint("series s", style%wideLineStyles), Path: trace(line, x, y).Path}
		for i, cell := range line.cells {
			value := Printable(cell.String()) + Superscript(cell.Footnotes...)
			if line.Tone == grid.Muted {
				v.Hovers[i].Text += fmt.Sprintf(" (%s %s)", Printable(strings.ToLower(line.Name)), value)
			} else {
				v.Hovers[i].Text += "\n" + Printable(line.Name) + ": " + value
			}
			if line.hasPoint(i) && (line.isAloneAt(i) || line.Tone != grid.Muted && (partial[i] || len(line.cells) <= maxMarkedPoints)) {
				drawn.Points = append(drawn.Points, widePoint{x(i), y(cell.Number), partial[i] && line.Tone != grid.Muted})
			}
		}
		if line.Tone != grid.Muted {
			v.Lines = append(v.Lines, drawn)
			continue
		}
		drawn.Class += " earlier"
		if v.Lines = slices.Insert(v.Lines, 0, drawn); n == len(p.lines)-1 {
			v.Legend = append(v.Legend, wideLine{Name: line.Name, Class: "series earlier"})
		}
	}
	return x, y
}
