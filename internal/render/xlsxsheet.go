package render

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"charm.land/lipgloss/v2"
	"github.com/xuri/excelize/v2"

	"github.com/noctua-metrics/noctua/internal/grid"
)

// Widths are in digits of the sheet's font, and heights in points.
const (
	rowHeight                    = 18.0
	lineHeight                   = 15.0
	minColumnWidth, maxTextChars = 9.0, 60
	// minSheetWidth is the room that prose and charts have, however narrow the table is.
	minSheetWidth = 110.0
	// Later columns share one width, because excelize takes cubic time to set each column's own.
	maxFittedColumns = 256
)

// sheet draws one grid, from the top down.
type sheet struct {
	*workbook
	document *grid.Document
	table    *grid.Grid
	name     string
	// A flat sheet is a header and rows only. A document's first sheet has all of its words.
	flat, first bool

	stream *excelize.StreamWriter
	shapes []columnShape
	// shown lists the grid's columns that the sheet has: all but the bars.
	shown  []int
	widths []float64
	wraps  []bool
	// row is the last row written, and headerRow the one above the grid's first.
	row, headerRow int
	// height is that of the rows written.
	height float64
}

func (s *sheet) write() error {
	if err := s.checkSize(); err != nil {
		return err
	}
	s.measure()
	above, below := s.words()
	headerRows := min(len(s.shown), 1)
	if s.table.HasGroups() && !s.flat {
		headerRows *= 2
	}
	s.headerRow = len(above) + headerRows
	if err := s.open(headerRows); err != nil {
		return err
	}
	if err := s.addProse(above); err != nil {
		return err
	}
	if err := s.addHeaders(headerRows); err != nil {
		return err
	}
	for _, row := range s.table.Rows {
		if err := s.addRow(row); err != nil {
			return err
		}
	}
	if err := s.addProse(below); err != nil {
		return err
	}
	if err := s.addCharts(); err != nil {
		return err
	}
	return s.stream.Flush()
}

func (s *sheet) checkSize() error {
	if count := len(s.table.Columns); count > excelize.MaxColumns {
		return fmt.Errorf("the table has %s, and an Excel sheet holds %s; ask for fewer, or %s",
			grid.Plural(count, "column"), grid.Integer.Apply(excelize.MaxColumns), otherwiseHint)
	}
	return checkRows(len(s.table.Rows) + 1)
}

func checkRows(count int) error {
	if count > excelize.TotalRows {
		return fmt.Errorf("the table needs at least %s with its headings, and an Excel sheet holds %s; ask for fewer, or %s",
			grid.Plural(count, "row"), grid.Integer.Apply(excelize.TotalRows), otherwiseHint)
	}
	return nil
}

// measure fits the columns to their cells. A number that does not fit would show as ####, so only
// text is made to wrap.
func (s *sheet) measure() {
	s.shapes = shapesOf(s.table)
	for i, shape := range s.shapes {
		if shape.hasBars {
			continue
		}
		header := lipgloss.Width(Printable(s.table.Columns[i].Header))
		if s.flat {
			header += 2 // the filter's button
		}
		chars := max(shape.width+shape.marks, header)
		wraps := chars > maxTextChars && !shape.hasNumbers
		if wraps {
			chars = maxTextChars
		}
		width := min(max(math.Ceil(float64(chars)*1.08)+3, minColumnWidth), excelize.MaxColumnWidth)
		s.shown, s.widths, s.wraps = append(s.shown, i), append(s.widths, width), append(s.wraps, wraps && !s.flat)
	}
	for first, end := range grid.Groups(s.columns()) {
		lacking := float64(min(lipgloss.Width(s.table.Columns[s.shown[first]].Group), maxTextChars)+3) - sum(s.widths[first:end])
		for i := first; i < end && lacking > 0; i++ {
			s.widths[i] += math.Ceil(lacking / float64(end-first))
		}
	}
	if lacking := minSheetWidth - sum(s.widths); lacking > 0 && !s.flat && len(s.widths) < excelize.MaxColumns {
		s.widths = append(s.widths, lacking)
	}
}

func (s *sheet) columns() []grid.Column {
	columns := make([]grid.Column, len(s.shown))
	for place, i := range s.shown {
		columns[place] = s.table.Columns[i]
	}
	return columns
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

// open sets all that has to be set before the first row is streamed.
func (s *sheet) open(headerRows int) (err error) {
	extent := ""
	if s.flat && len(s.shown) > 0 {
		extent = "A1:" + cellName(len(s.shown), len(s.table.Rows)+1)
		if err := s.file.AutoFilter(s.name, extent, nil); err != nil {
			return err
		}
	}
	properties, fitted := &excelize.SheetPropsOptions{FitToPage: new(true), DefaultRowHeight: new(rowHeight), CustomHeight: new(true)}, s.widths
	if len(fitted) > maxFittedColumns {
		fitted, properties.DefaultColWidth = fitted[:maxFittedColumns], new(slices.Max(fitted[maxFittedColumns:]))
	}
	if err := errors.Join(
		s.file.SetSheetProps(s.name, properties),
		// A streamed sheet would claim to end at A1, and some readers would stop there.
		s.file.SetSheetDimension(s.name, extent),
		s.file.SetSheetView(s.name, 0, &excelize.ViewOptions{ShowGridLines: new(s.flat)}),
		s.file.SetPageLayout(s.name, &excelize.PageLayoutOptions{Orientation: new("landscape"), FitToWidth: new(1), FitToHeight: new(0)}),
		s.file.SetPageMargins(s.name, &excelize.PageLayoutMarginsOptions{Left: new(0.5), Right: new(0.5), Top: new(0.5), Bottom: new(0.7), Header: new(0.3), Footer: new(0.3)}),
		s.file.SetHeaderFooter(s.name, &excelize.HeaderFooterOptions{OddFooter: "&L&A&R&P / &N"}),
	); err != nil {
		return err
	}
	if s.stream, err = s.file.NewStreamWriter(s.name); err != nil {
		return err
	}
	// excelize lists the columns in the opposite order to that in which they are set.
	for i, width := range slices.Backward(fitted) {
		if err := s.stream.SetColWidth(i+1, i+1, width); err != nil {
			return err
		}
	}
	if headerRows == 0 {
		return nil
	}
	corner := cellName(2, s.headerRow+1)
	return errors.Join(
		s.stream.SetPanes(&excelize.Panes{
			Freeze: true, XSplit: 1, YSplit: s.headerRow, TopLeftCell: corner, ActivePane: "bottomRight",
			Selection: []excelize.Selection{{Pane: "bottomRight", ActiveCell: corner, SQRef: corner}},
		}),
		s.file.SetDefinedName(&excelize.DefinedName{
			Name: "_xlnm.Print_Titles", Scope: s.name, RefersTo: fmt.Sprintf("'%s'!$%d:$%d", s.name, s.headerRow-headerRows+1, s.headerRow),
		}),
	)
}

// cellName names a cell whose place, counted from 1, is known to be within Excel's limits.
func cellName(column, row int, absolute ...bool) string {
	name, _ := excelize.CoordinatesToCellName(column, row, absolute...)
	return name
}

// nextRow writes a row of count cells, and names the cell in any fault.
func (s *sheet) nextRow(count int, height float64, cell func(place int) (excelize.Cell, error)) error {
	s.row, s.height = s.row+1, s.height+cmp.Or(height, rowHeight)
	if err := checkRows(s.row); err != nil {
		return err
	}
	values := make([]any, count)
	for place := range values {
		var err error
		if values[place], err = cell(place); err != nil {
			return fmt.Errorf("cell %s: %w", cellName(place+1, s.row), err)
		}
	}
	return s.stream.SetRow(cellName(1, s.row), values, excelize.RowOpts{Height: min(height, excelize.MaxRowHeight)})
}

// merge joins the last row's cells from first up to end, counted from 0.
func (s *sheet) merge(first, end int) error {
	if end-first < 2 {
		return nil
	}
	return s.stream.MergeCell(cellName(first+1, s.row), cellName(end, s.row))
}

// heightOf estimates the room that wrapped text needs, since no spreadsheet fits a merged cell.
func heightOf(text string, width float64) float64 {
	return rowHeight + lineHeight*float64(lipgloss.Height(lipgloss.Wrap(Printable(text), max(int(width), 1), ""))-1)
}

func (s *sheet) columnStyle(place int, role role) cellStyle {
	column := s.table.Columns[s.shown[place]]
	style := cellStyle{role: role, left: column.Left, wrap: s.wraps[place]}
	if s.flat {
		style.left = !s.shapes[s.shown[place]].hasNumbers
	} else {
		style.apart = place > 0 && column.Group != s.table.Columns[s.shown[place-1]].Group
		if place > 0 && column.Left {
			style.indent = 1
		}
	}
	return style
}

func (s *sheet) addHeaders(rows int) (err error) {
	columns := s.columns()
	if rows == 0 {
		return nil
	}
	if rows == 2 {
		err = s.nextRow(len(columns), rowHeight, func(place int) (excelize.Cell, error) {
			style := cellStyle{role: groupRole, apart: s.columnStyle(place, groupRole).apart}
			if place > 0 && !style.apart {
				return s.textCell("", style)
			}
			return s.textCell(columns[place].Group, style)
		})
		for first, end := range grid.Groups(columns) {
			if err == nil && columns[first].Group != "" {
				err = s.merge(first, end)
			}
		}
		if err != nil {
			return err
		}
	}
	height := rowHeight
	for place, column := range columns {
		height = max(height, heightOf(column.Header, s.widths[place]-2))
	}
	return s.nextRow(len(columns), height, func(place int) (excelize.Cell, error) {
		style := s.columnStyle(place, headerRole)
		if s.flat && !style.left {
			style.indent = 2 // clear of the filter's button
		}
		return s.textCell(columns[place].Header, style)
	})
}

func (s *sheet) addRow(row grid.Row) error {
	role, height := bodyRole, 0.0
	if s.flat {
		role = flatRole
	} else if s.table.IsHeading(row) {
		role = headingRole
	}
	cellAt := func(place int) grid.Cell {
		if i := s.shown[place]; i < len(row.Cells) {
			return row.Cells[i]
		}
		return grid.Cell{}
	}
	for place, wraps := range s.wraps {
		if wraps && role == bodyRole {
			height = max(height, heightOf(cellAt(place).Text, maxTextChars))
		}
	}
	return s.nextRow(len(s.shown), height, func(place int) (excelize.Cell, error) {
		style, cell := s.columnStyle(place, role), cellAt(place)
		if style.strong = row.Strong; place == 0 {
			style.indent += max(row.Indent, 0)
		}
		if role == headingRole {
			style.left, style.wrap, style.apart = true, false, false
		}
		return s.cell(cell, style)
	})
}
