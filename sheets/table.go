package sheets

import (
	"slices"

	"charm.land/lipgloss/v2"

	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
)

const (
	maxTextCharacters = 44
	maxTextPixels     = maxTextCharacters*characterPixels + 2*paddingPixels
	minColumnPixels   = 72
	maxIndent         = 8
)

// table draws one grid at the foot of a page.
type table struct {
	*page
	grid *grid.Grid
	// shown lists the grid's columns that the page has: all but the bars, whose limits are in other columns.
	shown []int
}

func newTable(p *page, g *grid.Grid) table {
	t := table{page: p, grid: g}
	for i := range g.Columns {
		if !g.HasBars(i) {
			p.fit(len(t.shown), minColumnPixels)
			t.shown = append(t.shown, i)
		}
	}
	return t
}

func (t table) align(place int) string {
	if t.grid.Columns[t.shown[place]].Left {
		return "LEFT"
	}
	return "RIGHT"
}

// fitText widens a column for text, up to a limit past which the last row grows instead.
func (t table) fitText(place int, text string, indent int) {
	t.fit(place, min(pixelsOf(text), maxTextPixels)+indent*indentPixels)
	if lipgloss.Width(text) > maxTextCharacters {
		last := &t.rows[len(t.rows)-1]
		last.height = max(last.height, heightOf(lipgloss.Height(lipgloss.Wrap(text, maxTextCharacters, ""))))
	}
}

func (t table) addHeaders() {
	if slices.ContainsFunc(t.shown, func(i int) bool { return t.grid.Columns[i].Group != "" }) {
		t.addGroups()
	}
	header := t.add()
	for place, i := range t.shown {
		c := textCell(t.grid.Columns[i].Header, style{role: headerRole, strong: true, align: t.align(place)})
		header.cells = append(header.cells, c)
		t.fitText(place, c.text, 0)
	}
}

func (t table) addGroups() {
	look := style{role: headerRole, strong: true, align: "CENTER"}
	top, groups := len(t.rows), t.add(slices.Repeat([]cell{{style: look}}, len(t.shown))...)
	// The frozen first column stands alone, since no merge may cross its edge.
	together := func(a, b int) bool { return a != t.shown[0] && t.grid.Columns[a].Group == t.grid.Columns[b].Group }
	for first, end := range grid.Stretches(t.shown, together) {
		name := textCell(t.grid.Columns[t.shown[first]].Group, look)
		groups.cells[first] = name
		for place := first; place < end; place++ {
			t.fit(place, min(pixelsOf(name.text)/(end-first)+1, maxTextPixels))
		}
		if end-first > 1 && name.text != "" {
			t.merges = append(t.merges, area{top, first, top + 1, end})
		}
	}
}

func (t table) addRow(r grid.Row) {
	added, heading := t.add(), t.grid.IsHeading(r)
	for place, i := range t.shown {
		look, value := style{role: bodyRole, strong: r.Strong, align: t.align(place)}, grid.Cell{}
		if i < len(r.Cells) {
			value = r.Cells[i]
		}
		if place == 0 {
			look.indent = min(max(r.Indent, 0), maxIndent)
		}
		if heading {
			look.role, look.align = headingRole, "LEFT"
		}
		c := valueCell(value, look)
		added.cells = append(added.cells, c)
		switch {
		case c.isNumber:
			// A number that is cut off reads as another number.
			t.fit(place, pixelsOf(value.String()+render.Superscript(value.Footnotes...))+look.indent*indentPixels)
		case !heading:
			t.fitText(place, c.text, look.indent)
		}
	}
}
