package render

import (
	"html/template"
	"math"
	"regexp"

	"charm.land/lipgloss/v2"

	"github.com/noctua-metrics/noctua/internal/grid"
)

const (
	// These are the characters past which a column of text wraps, and a header does.
	wrappedWidth, wrappedHeader = 32, 14
	// shortTable is the rows up to which a table or a block is printed on one page.
	shortTable = 18
	// Widths in ems. A character's is that of a bold digit in the widest of the usual system fonts.
	charEms, markEms, paddingEms, apartEms, barEms = 0.64, 0.4, 1.1, 0.8, 15
)

// headerWord lets a name such as gbv_yoy_growth wrap after an underscore.
var headerWord = regexp.MustCompile(`[^_ ]*[_ ]|.+`)

type tableView struct {
	Title, Class    string
	Charts          []template.HTML
	Groups, Headers []cellView
	Blocks          []blockView
	Captions        []string
}

// blockView is a row and the rows indented under it, which a printer keeps together if they are few.
type blockView struct{ Rows []rowView }

// IsShort reports whether the block is worth moving to the next page whole.
func (b blockView) IsShort() bool { return len(b.Rows) <= shortTable }

type rowView struct {
	Class string
	Cells []cellView
}

func (d *documentView) table(g *grid.Grid) (tableView, error) {
	t := tableView{Title: g.Title, Captions: g.Captions}
	for _, chart := range g.Charts {
		figure, err := LineChart(g, chart)
		if err != nil {
			return t, err
		}
		t.Charts = append(t.Charts, figure)
	}
	if err := d.addHeaders(&t, g); err != nil {
		return t, err
	}
	if len(g.Rows) <= shortTable {
		t.Class = classes(t.Class, "short")
	}
	for i, row := range g.Rows {
		if opens := row.Indent == 0 && i+1 < len(g.Rows) && g.Rows[i+1].Indent > 0; i == 0 || opens {
			t.Blocks = append(t.Blocks, blockView{})
		}
		view, err := d.row(g, row, t.Headers)
		if err != nil {
			return t, err
		}
		block := &t.Blocks[len(t.Blocks)-1]
		block.Rows = append(block.Rows, view)
	}
	return t, nil
}

// addHeaders gives each column its classes, and the table its width, from which the style sheet
// chooses a size of type that fits.
func (d *documentView) addHeaders(t *tableView, g *grid.Grid) (err error) {
	ems := 0.0
	for i, shape := range shapesOf(g) {
		column := g.Columns[i]
		header := cellView{Text: Printable(column.Header), Class: d.sizes.class("marks", shape.marks)}
		width := lipgloss.Width(header.Text)
		if width > max(shape.width, wrappedHeader) && !shape.hasBars {
			header.Words, header.Class = headerWord.FindAllString(header.Text, -1), classes(header.Class, "long-header")
			width = wrappedHeader
			for _, word := range header.Words {
				width = max(width, lipgloss.Width(word))
			}
		}
		width = max(width, shape.width)
		if column.Left {
			header.Class = classes(header.Class, "left")
		}
		if width > wrappedWidth && !shape.hasBars {
			width, header.Class = wrappedWidth, classes(header.Class, "long-text")
		}
		if i > 0 && column.Group != g.Columns[i-1].Group {
			ems, header.Class = ems+apartEms, classes(header.Class, "apart")
		}
		if shape.hasBars {
			ems, header.Class = ems+barEms, classes(header.Class, "bars")
			if header.Drawing, err = IntervalAxis(shape.reach); err != nil {
				return err
			}
		} else {
			ems += float64(width)*charEms + float64(shape.marks)*markEms + paddingEms
		}
		t.Headers = append(t.Headers, header)
	}
	t.Class = d.sizes.class("ems", int(math.Ceil(ems)))
	if g.HasGroups() {
		for first, end := range grid.Groups(g.Columns) {
			t.Groups = append(t.Groups, cellView{Text: Printable(g.Columns[first].Group), Span: end - first, Class: "apart"})
		}
	}
	return nil
}

func (d *documentView) row(g *grid.Grid, row grid.Row, headers []cellView) (view rowView, err error) {
	if view.Class = d.sizes.class("indent", row.Indent); row.Strong {
		view.Class = classes(view.Class, "strong")
	}
	if g.IsHeading(row) {
		heading := d.value(row.Cells[0])
		heading.Span, heading.Class = len(g.Columns), "left"
		return rowView{classes(view.Class, "heading"), []cellView{heading}}, nil
	}
	view.Cells = make([]cellView, len(g.Columns))
	for i, cell := range row.Cells {
		view.Cells[i] = d.value(cell)
		view.Cells[i].Class, view.Cells[i].IsLabel = headers[i].Class, i == 0 && g.Columns[0].Left
		if cell.Kind == grid.KindBar {
			if view.Cells[i].Drawing, err = IntervalBar(cell.Bar, cell.Tone); err != nil {
				return view, err
			}
		}
	}
	return view, nil
}
