package sheets

import (
	"slices"

	api "google.golang.org/api/sheets/v4"

	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
)

const chartRows, chartPixels, chartGapPixels, chartsAcross = 12, 480, 12, 2

// chart is a line chart. It draws hidden rows at the foot of the page and not the table itself, so that
// its lines have their own names and an undefined value is a gap, never a dash that might be drawn as zero.
type chart struct {
	title string
	// data has the axis labels, and then a row for each line. Each row starts with its name.
	data  [][]cell
	tones []grid.Tone
	// row and place say where the chart stands, and dataRow where its data does.
	row, place, dataRow int
}

// addCharts leaves empty rows for the grid's charts to cover.
func (p *page) addCharts(g *grid.Grid) error {
	drawn := 0
	for _, source := range g.Charts {
		c, err := newChart(g, source)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(slices.Concat(c.data...), func(c cell) bool { return c.isNumber }) {
			continue
		}
		if c.place = drawn % chartsAcross; c.place == 0 {
			for range chartRows + 1 {
				p.add()
			}
		}
		c.row = len(p.rows) - chartRows
		p.charts, drawn = append(p.charts, c), drawn+1
		p.fit(len(c.data[0])-1, minColumnPixels)
		p.reach(p.widths[0] + (c.place+1)*(chartPixels+chartGapPixels))
	}
	return nil
}

func newChart(g *grid.Grid, source grid.Chart) (chart, error) {
	outside := func(s grid.Series) bool { return s.Row < 0 || s.Row >= len(g.Rows) || g.IsHeading(g.Rows[s.Row]) }
	if source.First < 0 || source.First > source.End || source.End > len(g.Columns) || slices.ContainsFunc(source.Series, outside) {
		return chart{}, refuse("the chart %q draws cells that its table does not have", source.Title)
	}
	labels := []cell{{}}
	for _, column := range g.Columns[source.First:source.End] {
		labels = append(labels, textCell(column.Header, style{}))
	}
	c := chart{title: render.Printable(source.Title), data: [][]cell{labels}}
	for _, series := range source.Series {
		line := []cell{textCell(series.Name, style{})}
		for _, value := range g.Rows[series.Row].Cells[source.First:source.End] {
			point := cell{}
			if value.HasNumber() {
				point = valueCell(grid.Number(value.Number, value.Format), style{})
			}
			line = append(line, point)
		}
		c.data, c.tones = append(c.data, line), append(c.tones, series.Tone)
	}
	return c, nil
}

func (p *page) addChartData() {
	for i, c := range p.charts {
		p.charts[i].dataRow = len(p.rows)
		for _, cells := range c.data {
			p.add(cells...).hidden = true
		}
	}
	for column := range p.widths {
		p.fit(column, minColumnPixels)
	}
}

func (c chart) add(tab int64) *api.Request {
	source := func(offset int) *api.ChartData {
		line := area{top: c.dataRow + offset, bottom: c.dataRow + offset + 1, right: len(c.data[0])}
		return &api.ChartData{SourceRange: &api.ChartSourceRange{Sources: []*api.GridRange{line.on(tab)}}}
	}
	lines := &api.BasicChartSpec{ChartType: "LINE", LegendPosition: "BOTTOM_LEGEND", HeaderCount: 1, Domains: []*api.BasicChartDomain{{Domain: source(0)}}}
	for i, tone := range c.tones {
		paint, stroke := render.LineInks[i%len(render.LineInks)], &api.LineStyle{Type: "SOLID", Width: 2}
		if tone != grid.Neutral {
			paint = render.ToneInks[tone]
		}
		if tone == grid.Muted {
			stroke = &api.LineStyle{Type: "MEDIUM_DASHED", Width: 1}
		}
		lines.Series = append(lines.Series, &api.BasicChartSeries{
			Series: source(i + 1), TargetAxis: "LEFT_AXIS", ColorStyle: colourStyle(paint), LineStyle: stroke,
			PointStyle: &api.PointStyle{Shape: "CIRCLE", Size: 3}, // a value between two gaps has no line
		})
	}
	return &api.Request{AddChart: &api.AddChartRequest{Chart: &api.EmbeddedChart{
		Spec: &api.ChartSpec{Title: c.title, AltText: c.title, HiddenDimensionStrategy: "SHOW_ALL", BasicChart: lines},
		// Charts start clear of the frozen column, which would cut them in two on scrolling.
		Position: &api.EmbeddedObjectPosition{OverlayPosition: &api.OverlayPosition{
			AnchorCell: corner(tab, c.row, 1), OffsetXPixels: int64(c.place * (chartPixels + chartGapPixels)), WidthPixels: chartPixels, HeightPixels: chartRows * rowPixels,
		}},
	}}}
}
