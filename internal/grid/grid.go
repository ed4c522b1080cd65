// Package grid is a result laid out for people: typed cells, number formats and emphasis. Every
// output format draws the same grids, so none of them can show a different number.
package grid

import "slices"

// Document is a report, a scorecard or a query's result.
type Document struct {
	Title    string
	Subtitle string
	// Lead is what to read before any number.
	Lead []Line
	// Headlines repeat a few of the grids' figures, for formats that have room to show them large.
	Headlines []Headline
	Grids     []*Grid
	// Footnotes are cited by cells, by their number from 1.
	Footnotes []string
	// Notes hold for the whole document.
	Notes []string
	// Data has the same figures as one flat table with stable columns, for programs and formulas.
	Data *Grid
}

// Cite returns the footnotes' numbers, adding those that are new.
func (d *Document) Cite(notes ...string) []int {
	var numbers []int
	for _, note := range notes {
		d.Footnotes = AppendNew(d.Footnotes, note)
		numbers = append(numbers, slices.Index(d.Footnotes, note)+1)
	}
	return numbers
}

// Tone is what a colour should say.
type Tone int

// The tones.
const (
	Neutral Tone = iota
	Good
	Bad
	Caution
	Muted
)

// Line is a sentence with a tone.
type Line struct {
	Text string
	Tone Tone
}

// Grid is one table.
type Grid struct {
	Title   string
	Columns []Column
	Rows    []Row
	// Splits is set where the first column names the rows, so that the others can go on in a table below.
	Splits bool
	// Captions go under the table.
	Captions []string
	// Charts draw some of the rows, in formats that can.
	Charts []Chart
}

// Headline is one figure, with its changes.
type Headline struct {
	Label   string // the metric
	Period  string
	Value   Cell
	Changes []Labelled
}

// Labelled is a cell with a heading of its own.
type Labelled struct {
	Label string
	Cell
}

// Chart draws rows of its grid as lines, over the columns from First up to End, whose headers label the axis.
type Chart struct {
	Title      string
	First, End int
	Series     []Series
	// Partial lists the columns whose periods the data cover only in part.
	Partial []int `json:",omitempty"`
	Band    *Band `json:",omitempty"`
}

// Band is the area between two rows, behind a wide chart's line. The line's cells that have a tone are marked.
type Band struct {
	Name      string
	Low, High int
}

// Series is one line of a chart. A Muted one is background, such as the year before.
type Series struct {
	Name string
	Row  int
	Tone Tone
}

// Column is a column's heading. Neighbours with the same Group share it as a heading above their own.
type Column struct {
	Group  string
	Header string
	// Left aligns the column as text. Numbers align right.
	Left bool
}

// Row is a row of cells, one for each column or, as a heading inside the table, only the first.
type Row struct {
	Cells  []Cell
	Indent int
	Strong bool
}

// IsHeading reports whether the row is a heading across the grid.
func (g *Grid) IsHeading(row Row) bool { return len(row.Cells) == 1 && len(g.Columns) > 1 }

// TextRow returns a row of texts.
func TextRow(texts ...string) Row {
	row := Row{Cells: make([]Cell, len(texts))}
	for i, text := range texts {
		row.Cells[i] = Text(text)
	}
	return row
}

// HasGroups reports whether any column has a heading above its own.
func (g *Grid) HasGroups() bool {
	return slices.ContainsFunc(g.Columns, func(column Column) bool { return column.Group != "" })
}

// HasBars reports whether a column holds bars.
func (g *Grid) HasBars(column int) bool {
	return slices.ContainsFunc(g.Rows, func(row Row) bool { return column < len(row.Cells) && row.Cells[column].Kind == KindBar })
}
