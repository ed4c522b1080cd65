package render

import (
	"fmt"
	"html/template"
	"math"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/noctua-metrics/noctua/internal/grid"
)

// A chart's measurements, in the units of its viewBox.
const (
	chartWidth, chartHeight = 360, 176
	chartTop, chartBottom   = 8, 152
	chartCharWidth          = 6.5
	maxAxisLabel            = 18
	// Past this many points, only those that no line reaches are marked.
	maxMarkedPoints = 26
)

type chartView struct {
	Title                    string
	Width, Height, Top, Tall float64
	Left, Right              float64
	Ticks, Labels            []chartLabel
	Lines, Legend            []chartLine
	Hovers                   []chartHover
}

type chartLabel struct {
	At   float64
	Text string
	Zero bool
}

type chartLine struct {
	Name, Class, Path string
	Points            [][2]float64
}

type chartHover struct {
	X, Width float64
	Text     string
}

// LineChart draws one of a grid's charts as a figure, with its title and legend. chartCSS styles it.
func LineChart(g *grid.Grid, chart grid.Chart) (template.HTML, error) {
	p, err := newPlot(g, chart)
	if err != nil {
		return "", err
	}
	v := chartView{Title: chart.Title, Width: chartWidth, Height: chartHeight, Top: chartTop, Tall: chartBottom - chartTop, Right: chartWidth - 2}
	if len(p.ticks) > 0 {
		v.draw(p)
	}
	return fragment("chart", v)
}

func (v *chartView) draw(p plot) {
	low, high := p.ticks[0], p.ticks[len(p.ticks)-1]
	y := func(value float64) float64 { return tenths(chartBottom - (value-low)/(high-low)*v.Tall) }
	for _, tick := range p.ticks {
		text := shortLabel(p.tickFormat.Apply(tick))
		v.Ticks = append(v.Ticks, chartLabel{y(tick), text, tick == 0})
		v.Left = max(v.Left, labelWidth(text)+10)
	}
	band := (v.Right - v.Left) / float64(len(p.labels))
	x := func(i int) float64 { return tenths(v.Left + (float64(i)+0.5)*band) }
	v.label(p.labels, band, x)

	for _, line := range p.backToFront() {
		v.Lines = append(v.Lines, trace(line, x, y))
	}
	for _, line := range p.lines {
		v.Legend = append(v.Legend, chartLine{Name: line.Name, Class: line.class()})
	}
	for i, text := range p.labels {
		for _, line := range p.lines {
			text += "\n" + Printable(line.Name+": "+line.cells[i].String()) + Superscript(line.cells[i].Footnotes...)
		}
		v.Hovers = append(v.Hovers, chartHover{tenths(x(i) - band/2), tenths(band), text})
	}
}

// label names as many periods as have room, counting back from the latest.
func (v *chartView) label(labels []string, band float64, x func(int) float64) {
	widest := 0.0
	for _, text := range labels {
		widest = max(widest, labelWidth(shortLabel(text)))
	}
	// The latest label may be moved in from the edge, towards its neighbour.
	room := widest + 6 + max(widest-band, 0)/2
	every := int(math.Ceil(room / band))
	for i := (len(labels) - 1) % every; i < len(labels); i += every {
		text := shortLabel(labels[i])
		if half := labelWidth(text) / 2; x(i) >= half {
			v.Labels = append(v.Labels, chartLabel{At: tenths(min(x(i), chartWidth-half)), Text: text})
		}
	}
}

// trace joins neighbouring points, and leaves a gap for each value that is undefined.
func trace(line plotLine, x func(int) float64, y func(float64) float64) chartLine {
	drawn := chartLine{Class: line.class()}
	var path strings.Builder
	for i, cell := range line.cells {
		if !line.hasPoint(i) {
			continue
		}
		command := "M"
		if line.hasPoint(i - 1) {
			command = "L"
		}
		fmt.Fprintf(&path, "%s%g %g", command, x(i), y(cell.Number))
		if line.isAloneAt(i) || line.Tone != grid.Muted && len(line.cells) <= maxMarkedPoints {
			drawn.Points = append(drawn.Points, [2]float64{x(i), y(cell.Number)})
		}
	}
	drawn.Path = path.String()
	return drawn
}

func (l plotLine) class() string {
	if l.Tone == grid.Muted {
		return "series muted"
	}
	return classes(fmt.Sprint("series s", l.style), toneClasses[l.Tone])
}

func shortLabel(text string) string { return ansi.Truncate(Printable(text), maxAxisLabel, "…") }

func labelWidth(text string) float64 {
	return math.Ceil(float64(lipgloss.Width(text)) * chartCharWidth)
}

func tenths(value float64) float64 { return math.Round(value*10) / 10 }
