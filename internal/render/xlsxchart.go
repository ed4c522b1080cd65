package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/noctua-metrics/noctua/internal/grid"
)

const (
	chartRows, minChartPixels, chartGapPixels = 12, 420, 16
	// These are excelize's own measures, with which it pins a chart's corners to cells.
	pixelsPerDigit, pixelsPerRow = 8, 22
	// A landscape page, A4 or Letter, holds at least this height in points, and more once a wide sheet is shrunk.
	pageHeight, pageHeightPerDigit = 490.0, 3.3
)

var lineMarkers = [lineStyles]string{"circle", "square", "triangle", "diamond"}

// seriesSheet is a hidden sheet with a row for each line of a chart. It holds the line's name, which a
// chart can only take from a cell. Excel draws text as zero, so a line with a dash in it is also
// repeated here, as references to its numbers with empty cells between them.
type seriesSheet struct {
	name string
	rows [][]any
}

func reference(sheet string, row, first, last int) string {
	text := fmt.Sprintf("'%s'!%s", sheet, cellName(first, row, true))
	if last > first {
		text += ":" + cellName(last, row, true)
	}
	return text
}

// addCharts sets the charts in bands below everything else, with a page break before a band that would be split.
func (s *sheet) addCharts() error {
	pixels := int(sum(s.widths)) * pixelsPerDigit
	across := min(max(pixels/minChartPixels, 1), 3)
	width := min(pixels/across, 2*minChartPixels)
	const bandHeight = (chartRows + 1) * rowHeight
	page := max(pageHeight, sum(s.widths)*pageHeightPerDigit)
	drawn, bottom, filled := 0, 0, s.height
	for _, chart := range s.table.Charts {
		p, err := newPlot(s.table, chart)
		if err != nil {
			return err
		}
		if len(p.ticks) == 0 {
			continue
		}
		band, place := drawn/across, drawn%across
		top := s.row + 2 + band*(chartRows+1)
		if err := checkRows(top + chartRows); err != nil {
			return err
		}
		if place == 0 {
			filled += bandHeight
		}
		if filled > page {
			filled = 2*rowHeight + bandHeight // under the repeated headers
			if err := s.stream.InsertPageBreak(cellName(1, top-1)); err != nil {
				return err
			}
		}
		native, err := s.nativeChart(chart, p)
		if err != nil {
			return err
		}
		native.Dimension = excelize.ChartDimension{Width: uint(width - chartGapPixels), Height: chartRows * pixelsPerRow}
		column, offset := 0, place*width
		for ; offset >= int(s.widths[column])*pixelsPerDigit; column++ {
			offset -= int(s.widths[column]) * pixelsPerDigit
		}
		native.Format = excelize.GraphicOptions{OffsetX: offset, AltText: Printable(chart.Title)}
		if err := s.file.AddChart(s.name, cellName(column+1, top), native); err != nil {
			return err
		}
		drawn, bottom = drawn+1, top+chartRows
	}
	if drawn == 0 {
		return nil
	}
	// Without an area, printing can stop short of the last chart's edge.
	return s.file.SetDefinedName(&excelize.DefinedName{
		Name: "_xlnm.Print_Area", Scope: s.name, RefersTo: reference(s.name, 1, 1, 1) + ":" + cellName(len(s.widths), bottom, true),
	})
}

func (s *sheet) nativeChart(chart grid.Chart, p plot) (*excelize.Chart, error) {
	font := excelize.Font{Family: sheetFont, Size: 9, Color: SoftInk}
	native := &excelize.Chart{
		Type: excelize.Line, ShowBlanksAs: "gap",
		Title:  excelize.ChartTitle{Paragraph: []excelize.RichTextRun{{Text: Printable(chart.Title), Font: &excelize.Font{Family: sheetFont, Size: 11, Bold: true, Color: Ink}}}},
		Legend: excelize.ChartLegend{Position: "bottom", Font: &font},
		Border: excelize.LineOptions{Type: excelize.LineSolid, Fill: solid(Rule)},
		XAxis:  excelize.ChartAxis{Font: font, TickLabelPosition: excelize.ChartTickLabelLow},
		YAxis: excelize.ChartAxis{
			Font: font, MajorGridLines: true, Minimum: &p.ticks[0], Maximum: &p.ticks[len(p.ticks)-1], MajorUnit: p.step,
			NumFmt: excelize.ChartNumFmt{CustomNumFmt: Printable(p.tickFormat.Pattern())},
		},
	}
	first, _ := slices.BinarySearch(s.shown, chart.First)
	last, _ := slices.BinarySearch(s.shown, chart.End)
	first++
	for _, line := range p.backToFront() {
		name, err := s.textCell(line.Name, cellStyle{role: flatRole, left: true})
		if err != nil {
			return nil, err
		}
		row, copied, copyRow := s.headerRow+1+line.Row, []any{name}, len(s.series.rows)+1
		series := lineSeries(line)
		series.Name, series.Categories, series.Values = reference(s.series.name, copyRow, 1, 1), reference(s.name, s.headerRow, first, last), reference(s.name, row, first, last)
		if slices.ContainsFunc(line.cells, func(cell grid.Cell) bool { return !cell.HasNumber() }) {
			for column := first; column <= last; column++ {
				var value any
				if cell := line.cells[s.shown[column-1]-chart.First]; cell.HasNumber() {
					value = excelize.Cell{Formula: reference(s.name, row, column, column), Value: grid.SheetValue(cell.Number)}
				}
				copied = append(copied, value)
			}
			series.Values = reference(s.series.name, copyRow, 2, len(copied))
		}
		s.series.rows, native.Series = append(s.series.rows, copied), append(native.Series, series)
	}
	return native, nil
}

func lineSeries(line plotLine) excelize.ChartSeries {
	fill := solid(cmp.Or(ToneInks[line.Tone], LineInks[line.style]))
	series := excelize.ChartSeries{Line: excelize.LineOptions{Width: 2}, Marker: excelize.ChartMarker{Symbol: lineMarkers[line.style], Size: 5}}
	if line.Tone == grid.Muted {
		fill, series.Line, series.Marker.Size = solid(Frame), excelize.LineOptions{Width: 1.25, Dash: excelize.LineDashDash}, 3
	}
	series.Fill, series.Line.Fill, series.Marker.Fill = fill, fill, fill
	series.Marker.Border = excelize.LineOptions{Type: excelize.LineNone}
	return series
}

func (b *workbook) writeSeries() error {
	if b.series.name == "" {
		return nil
	}
	if err := b.file.SetSheetDimension(b.series.name, ""); err != nil {
		return err
	}
	stream, err := b.file.NewStreamWriter(b.series.name)
	if err != nil {
		return err
	}
	for i, row := range b.series.rows {
		if err := stream.SetRow(cellName(1, i+1), row); err != nil {
			return err
		}
	}
	return stream.Flush()
}
