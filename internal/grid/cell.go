package grid

import (
	"fmt"
	"strconv"
)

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

// HasNumber reports whether the cell holds a number that is defined.
func (c Cell) HasNumber() bool { return c.Kind == KindNumber && Float(c.Number).IsDefined() }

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

// MaxTextWidth is how much of a text a terminal's table shows.
const MaxTextWidth = 60
