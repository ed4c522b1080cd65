package deliver

import (
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
)

var toneMarks = map[grid.Tone]string{grid.Good: "✓ ", grid.Bad: "✗ "}

const (
	toneKey = "✓ favourable, ✗ unfavourable"
	// textWidth is where prose wraps and a table goes on below.
	textWidth = 100
)

// plain copies a document for places that may show neither drawings nor colour. Good and bad numbers
// get a mark, and columns of bars, which repeat the numbers beside them, are left out.
func plain(d *grid.Document) *grid.Document {
	out, marked := *d, false
	mark := func(cell grid.Cell) grid.Cell {
		if cell.Kind == grid.KindNumber && toneMarks[cell.Tone] != "" {
			cell.Kind, cell.Text, marked = grid.KindText, toneMarks[cell.Tone]+cell.String(), true
		}
		return cell
	}
	out.Headlines, out.Grids = nil, nil
	for _, headline := range d.Headlines {
		headline.Value, headline.Changes = mark(headline.Value), slices.Clone(headline.Changes)
		for i, change := range headline.Changes {
			headline.Changes[i].Cell = mark(change.Cell)
		}
		out.Headlines = append(out.Headlines, headline)
	}
	for _, g := range d.Grids {
		out.Grids = append(out.Grids, withoutBars(g, mark))
	}
	if marked {
		out.Notes = append(slices.Clone(d.Notes), toneKey)
	}
	return &out
}

// withoutBars copies a grid's other columns, passing each cell through change.
func withoutBars(g *grid.Grid, change func(grid.Cell) grid.Cell) *grid.Grid {
	out := &grid.Grid{Title: g.Title, Splits: g.Splits, Captions: g.Captions, Rows: slices.Clone(g.Rows)}
	for i := range out.Rows {
		out.Rows[i].Cells = nil
	}
	for at, column := range g.Columns {
		if at > 0 && g.HasBars(at) {
			continue
		}
		out.Columns = append(out.Columns, column)
		for i, row := range g.Rows {
			if at < len(row.Cells) {
				out.Rows[i].Cells = append(out.Rows[i].Cells, change(row.Cells[at]))
			}
		}
	}
	return out
}

// textLines draws a document as a terminal of that width would.
func textLines(d *grid.Document, width int) []string {
	var out strings.Builder
	_ = render.Terminal{Width: width}.Draw(&out, d) // a Builder cannot fail
	return printableLines(out.String())
}

func printableLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, render.Printable(strings.TrimRight(line, "\r\n")))
	}
	return lines
}

// shorten cuts text to at most limit bytes. It cuts between words where it can, since part of a
// number reads as another number.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	const ellipsis = " …"
	text = text[:limit-len(ellipsis)]
	if space := strings.LastIndexByte(text, ' '); space > 0 {
		text = text[:space]
	}
	return strings.ToValidUTF8(text, "") + ellipsis
}
