// Package grid is a result laid out for people: typed cells, number formats and emphasis. Every
// output format draws the same grids, so none of them can show a different number.
package grid

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
)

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

// Kind is what a cell holds.
type Kind int

// The kinds of cell.
const (
	KindText Kind = iota
	KindNumber
	KindDate
	KindBar
)

// Cell is one value.
type Cell struct {
	Kind Kind
	// Text is the value of a text cell, and a date as 2026-03-01. It is data, never markup or a formula.
	Text string
	// Number is NaN where the value is undefined.
	Number    float64
	Format    Format
	Bar       Bar
	Tone      Tone
	Footnotes []int
}

// Bar is an interval drawn on an axis from -Reach to Reach. Its limits are NaN where there are none.
type Bar struct{ Low, Value, High, Reach float64 }

// BarWidth is how many characters a bar takes as text. It is odd, so that zero has a place.
const BarWidth = 21

// Axis returns the heading of a column of bars of fractions: its ends and its zero, BarWidth wide.
func Axis(reach float64) string {
	end := strconv.FormatFloat(100*reach, 'g', 4, 64) + "%"
	return fmt.Sprintf("%-*s0%*s", BarWidth/2, "-"+end, BarWidth/2, "+"+end)
}

// Text returns a text cell.
func Text(text string) Cell { return Cell{Text: text} }

// Number returns a number cell.
func Number(value float64, format Format) Cell {
	return Cell{Kind: KindNumber, Number: value, Format: format}
}

// Date returns a date cell.
func Date(date fmt.Stringer) Cell { return Cell{Kind: KindDate, Text: date.String()} }

// Toned returns the cell in a tone.
func (c Cell) Toned(tone Tone) Cell {
	c.Tone = tone
	return c
}

// Undefined stands for a number that has no value.
const Undefined = "–"

// String returns the cell's value as people read it.
func (c Cell) String() string {
	if c.Kind == KindNumber {
		return c.Format.Apply(c.Number)
	}
	return c.Text
}

// Shown returns a number cell's value, or 0 where its format rounds it to nothing.
func (c Cell) Shown() float64 {
	if c.Format.roundsToZero(c.Number) {
		return 0
	}
	return c.Number
}

// Blank labels the segment of rows that have no value for a dimension.
const Blank = "(blank)"

// Label returns a segment's label as a cell shows it.
func Label(segment *string) string {
	if segment == nil {
		return Blank
	}
	return *segment
}

// Float is a number that JSON writes as null when it is undefined.
type Float float64

// IsDefined reports whether the number has a value.
func (f Float) IsDefined() bool { return !math.IsNaN(float64(f)) && !math.IsInf(float64(f), 0) }

// MarshalJSON writes the number, or null.
func (f Float) MarshalJSON() ([]byte, error) {
	if !f.IsDefined() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(f) + 0) // adding 0 turns -0 into 0
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (f *Float) UnmarshalJSON(text []byte) error {
	*f = Float(math.NaN())
	return json.Unmarshal(text, (*float64)(f))
}

// Plural returns a count with its noun: 1 row, 1,200 rows.
func Plural[N int | int64](count N, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return grouped(strconv.FormatInt(int64(count), 10)) + " " + noun
}

// MaxTextWidth is how much of a text a terminal's table shows.
const MaxTextWidth = 60

// TextRow returns a row of texts.
func TextRow(texts ...string) Row {
	row := Row{Cells: make([]Cell, len(texts))}
	for i, text := range texts {
		row.Cells[i] = Text(text)
	}
	return row
}

// AppendNew appends the notes that are not there yet.
func AppendNew(notes []string, more ...string) []string {
	for _, note := range more {
		if note != "" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}
