package sheets

import (
	"iter"

	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
)

// Measures are in pixels.
const (
	rowPixels, linePixels          = 22, 16
	defaultColumnPixels            = 100
	characterPixels, paddingPixels = 8, 6
	indentPixels                   = 14
)

// page is all that one tab shows, with no tie to a spreadsheet.
type page struct {
	rows                      []row
	widths                    []int
	merges                    []area
	charts                    []chart
	frozenRows, frozenColumns int
	flat                      bool
}

type row struct {
	cells  []cell
	height int
	hidden bool
}

func (p *page) add(cells ...cell) *row {
	p.rows = append(p.rows, row{cells: cells, height: rowPixels})
	return &p.rows[len(p.rows)-1]
}

// fit widens a column to at least so many pixels.
func (p *page) fit(column, pixels int) {
	for len(p.widths) <= column {
		p.widths = append(p.widths, 0)
	}
	p.widths[column] = max(p.widths[column], pixels)
}

// size has a row and a column to spare, since Google will not freeze or hide them all.
func (p *page) size() (rows, columns int64) { return int64(len(p.rows) + 1), int64(len(p.widths) + 1) }

func (p *page) checkLimits() error {
	rows, columns := p.size()
	if columns > maxColumns {
		return refuse("it needs %s, and Google allows %s; ask for fewer", grid.Plural(columns, "column"), grid.Integer.Apply(maxColumns))
	}
	for r, row := range p.rows {
		for column, c := range row.cells {
			if length := render.UTF16Length(c.text); length > maxCellText {
				return refuse("row %d, column %d has %s, and a cell holds %s; shorten the text",
					r+1, column+1, grid.Plural(length, "character"), grid.Integer.Apply(maxCellText))
			}
		}
	}
	return checkCells(rows * columns)
}

// blocks covers the styled cells with rectangles of one style, which do not overlap.
func (p *page) blocks() iter.Seq2[area, style] {
	return func(yield func(area, style) bool) {
		// coveredTo has, for each column, the first row that no block covers.
		coveredTo := make([]int, len(p.widths)+1)
		matches := func(r, left, right int, look style) bool {
			if r >= len(p.rows) || right > len(p.rows[r].cells) {
				return false
			}
			for column := left; column < right; column++ {
				if coveredTo[column] > r || p.rows[r].cells[column].style != look {
					return false
				}
			}
			return true
		}
		for r, row := range p.rows {
			for column, c := range row.cells {
				if coveredTo[column] > r || c.style == (style{}) {
					continue
				}
				block := area{r, column, r + 1, column + 1}
				for matches(r, block.right, block.right+1, c.style) {
					block.right++
				}
				for matches(block.bottom, block.left, block.right, c.style) {
					block.bottom++
				}
				for covered := block.left; covered < block.right; covered++ {
					coveredTo[covered] = block.bottom
				}
				if !yield(block, c.style) {
					return
				}
			}
		}
	}
}
