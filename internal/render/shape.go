package render

import (
	"fmt"
	"slices"

	"charm.land/lipgloss/v2"

	"github.com/noctua-metrics/noctua/internal/grid"
)

// checkShape finds the cells that have no column and the marks that have no footnote.
func checkShape(d *grid.Document) error {
	var cells []grid.Cell
	for _, headline := range d.Headlines {
		cells = append(cells, headline.Value)
		for _, change := range headline.Changes {
			cells = append(cells, change.Cell)
		}
	}
	dangles := func(cell grid.Cell) bool {
		return slices.ContainsFunc(cell.Footnotes, func(number int) bool { return number < 1 || number > len(d.Footnotes) })
	}
	if slices.ContainsFunc(cells, dangles) {
		return fmt.Errorf("a headline of %q cites a footnote that is missing", d.Title)
	}
	for _, g := range append([]*grid.Grid{d.Data}, d.Grids...) {
		for i := 0; g != nil && i < len(g.Rows); i++ {
			if cells = g.Rows[i].Cells; len(cells) > len(g.Columns) {
				return fmt.Errorf("row %d of table %q has more cells than the table has columns", i+1, g.Title)
			} else if slices.ContainsFunc(cells, dangles) {
				return fmt.Errorf("row %d of table %q cites a footnote that is missing", i+1, g.Title)
			}
		}
	}
	return nil
}

// columnShape is what a column's cells hold, and the characters that the longest of them takes.
type columnShape struct {
	width, marks        int
	hasBars, hasNumbers bool
	reach               float64
}

func shapesOf(g *grid.Grid) []columnShape {
	shapes := make([]columnShape, len(g.Columns))
	for _, row := range g.Rows {
		for i := 0; i < len(row.Cells) && !g.IsHeading(row); i++ {
			cell, shape := row.Cells[i], &shapes[i]
			if cell.Kind == grid.KindBar {
				shape.hasBars, shape.reach = true, cell.Bar.Reach
			}
			shape.hasNumbers = shape.hasNumbers || cell.HasNumber()
			width := lipgloss.Width(Printable(cell.String()))
			if i == 0 {
				width += 2 * row.Indent
			}
			shape.width, shape.marks = max(shape.width, width), max(shape.marks, lipgloss.Width(Superscript(cell.Footnotes...)))
		}
	}
	return shapes
}
