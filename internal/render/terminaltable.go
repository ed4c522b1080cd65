package render

import (
	"math"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/noctua-metrics/noctua/internal/grid"
)

const (
	columnGap = 2
	groupGap  = 3
)

// textColumn is a column's measurements. Footnote marks hang in a margin, so that digits line up.
type textColumn struct{ gap, width, margin int }

func cellText(row grid.Row, i int) string {
	cell := row.Cells[i]
	if cell.Kind == grid.KindBar {
		return bar(cell.Bar)
	}
	text := Printable(cell.String())
	if len(text) > grid.MaxTextWidth {
		text = ansi.Truncate(text, grid.MaxTextWidth, "…")
	}
	if i == 0 {
		text = spaces(2*row.Indent) + text
	}
	return text
}

func spanWidth(columns []textColumn) int {
	width := -columns[0].gap
	for _, c := range columns {
		width += c.gap + c.width + c.margin
	}
	return width
}

func measure(g *grid.Grid) []textColumn {
	columns := make([]textColumn, len(g.Columns))
	for i, column := range g.Columns {
		columns[i] = textColumn{gap: columnGap, width: lipgloss.Width(Printable(column.Header))}
	}
	for _, row := range g.Rows {
		for i := 0; i < len(row.Cells) && !g.IsHeading(row); i++ {
			width, marks := lipgloss.Width(cellText(row, i)), lipgloss.Width(Superscript(row.Cells[i].Footnotes...))
			if g.Columns[i].Left {
				width, marks = width+marks, 0
			}
			columns[i].width, columns[i].margin = max(columns[i].width, width), max(columns[i].margin, marks)
		}
	}
	for first, end := range grid.Groups(g.Columns) {
		columns[first].gap = groupGap
		columns[first].width += max(lipgloss.Width(Printable(g.Columns[first].Group))-spanWidth(columns[first:end]), 0)
	}
	columns[0].gap = 0
	return columns
}

// fitted splits a table that is too wide into several, each with the first column, between groups of columns.
func (t Terminal) fitted(g *grid.Grid) []*grid.Grid {
	if t.Width == 0 || !g.Splits {
		return []*grid.Grid{g}
	}
	columns, starts := measure(g), []int{1}
	for i := 2; i < len(columns); i++ {
		end := i + 1
		for end < len(columns) && g.Columns[i].Group != "" && g.Columns[end].Group == g.Columns[i].Group {
			end++
		}
		startsGroup := g.Columns[i].Group == "" || g.Columns[i].Group != g.Columns[i-1].Group
		if startsGroup && spanWidth(columns[:1])+groupGap+spanWidth(columns[starts[len(starts)-1]:end]) > t.Width {
			starts = append(starts, i)
		}
	}
	parts := make([]*grid.Grid, len(starts))
	for i, end := range append(starts[1:], len(columns)) {
		parts[i] = &grid.Grid{Columns: slices.Concat(g.Columns[:1], g.Columns[starts[i]:end]), Rows: slices.Clone(g.Rows)}
		for j, row := range g.Rows {
			if !g.IsHeading(row) {
				parts[i].Rows[j].Cells = slices.Concat(row.Cells[:1], row.Cells[starts[i]:end])
			}
		}
	}
	parts[0].Title, parts[len(parts)-1].Captions = g.Title, g.Captions
	return parts
}

func (t Terminal) table(g *grid.Grid) []string {
	columns := measure(g)
	var lines []string
	add := func(line string) { lines = append(lines, strings.TrimRight(line, " ")) }
	cell := func(i int, text, marks string, tone grid.Tone, strong bool) string {
		c, padding := columns[i], columns[i].width-lipgloss.Width(text)
		before, after := c.gap+padding, c.margin-lipgloss.Width(marks)
		if g.Columns[i].Left {
			before, after = c.gap, after+padding
		}
		return spaces(before) + t.paint(text, tone, strong) + t.paint(marks, grid.Muted, false) + spaces(after)
	}

	if g.Title != "" {
		add(t.paint(Printable(g.Title), grid.Neutral, true))
	}
	var above, headers, rule strings.Builder
	for first, end := range grid.Groups(g.Columns) {
		group, width := Printable(g.Columns[first].Group), spanWidth(columns[first:end])
		padding := width - lipgloss.Width(group)
		above.WriteString(spaces(columns[first].gap+padding/2) + t.paint(group, grid.Neutral, true) + spaces(padding-padding/2))
		rule.WriteString(spaces(columns[first].gap) + strings.Repeat("─", width))
	}
	for i, column := range g.Columns {
		headers.WriteString(cell(i, Printable(column.Header), "", grid.Muted, false))
	}
	if strings.TrimSpace(above.String()) != "" {
		add(above.String())
	}
	add(headers.String())
	add(t.paint(rule.String(), grid.Muted, false))

	for _, row := range g.Rows {
		if g.IsHeading(row) {
			add(t.paint(cellText(row, 0), row.Cells[0].Tone, row.Strong) + Superscript(row.Cells[0].Footnotes...))
			continue
		}
		var line strings.Builder
		for i, c := range row.Cells {
			line.WriteString(cell(i, cellText(row, i), Superscript(c.Footnotes...), c.Tone, row.Strong))
		}
		add(line.String())
	}
	for _, caption := range g.Captions {
		lines = append(lines, t.prose("", caption, grid.Muted)...)
	}
	return lines
}

// bar draws an interval around the axis's zero. It touches zero only if it includes it.
func bar(b grid.Bar) string {
	const half = grid.BarWidth / 2
	marks := []rune(spaces(grid.BarWidth))
	marks[half] = '│'
	place := func(value float64, crossesZero bool) int {
		steps := min(math.Round(math.Abs(value)/b.Reach*half), half)
		if !crossesZero && value != 0 {
			steps = max(steps, 1)
		}
		return half + int(math.Copysign(steps, value))
	}
	crosses := b.Low <= 0 && b.High >= 0
	if !math.IsNaN(b.Low) && !math.IsNaN(b.High) {
		for i := place(b.Low, crosses); i <= place(b.High, crosses); i++ {
			if marks[i] = '━'; i == half {
				marks[i] = '┿'
			}
		}
	}
	if !math.IsNaN(b.Value) {
		marks[place(b.Value, crosses)] = '●'
	}
	if b.Low < -b.Reach || b.Value < -b.Reach {
		marks[0] = '◀'
	}
	if b.High > b.Reach || b.Value > b.Reach {
		marks[grid.BarWidth-1] = '▶'
	}
	return string(marks)
}
