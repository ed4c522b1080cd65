package sheets

import (
	"cmp"
	"strconv"
	"strings"

	api "google.golang.org/api/sheets/v4"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
)

// cell holds a number or text. It has no place for a formula, so no data can become one.
type cell struct {
	text     string
	number   float64
	isNumber bool
	style    style
}

func (c cell) data() *api.CellData {
	switch {
	case c.isNumber:
		return &api.CellData{UserEnteredValue: &api.ExtendedValue{NumberValue: &c.number}}
	case c.text != "":
		return &api.CellData{UserEnteredValue: &api.ExtendedValue{StringValue: &c.text}}
	}
	return &api.CellData{}
}

func textCell(text string, look style) cell {
	if text = render.Printable(text); text != "" && strings.ContainsAny(text[:1], "=+-@") {
		look.kind, look.pattern = "TEXT", "@" // so that it is still text after someone edits the cell
	}
	return cell{text: text, style: look}
}

const isoDate = "yyyy-mm-dd"

func dateCell(day calendar.Date, pattern string, look style) cell {
	const unixEpoch = 25569 // days since 1899-12-30
	look.kind, look.pattern = "DATE", pattern
	return cell{number: float64(day) + unixEpoch, isNumber: true, style: look}
}

// valueCell stores a value as what it is. A footnote's mark goes into the format of a number or a date.
func valueCell(value grid.Cell, look style) cell {
	marks := render.Superscript(value.Footnotes...)
	look.tone = value.Tone
	if value.HasNumber() {
		// A format for every length of fraction would break a flat table's columns into single cells.
		if look.role != plainRole || value.Format != (grid.Format{}) {
			look.kind, look.pattern = "NUMBER", render.Printable(value.Format.For(grid.SheetValue(value.Number)).Marked(marks).Pattern())
		}
		if value.Number == 0 {
			value.Number = 0 // drops the sign of -0
		}
		return cell{number: value.Number, isNumber: true, style: look}
	}
	var day calendar.Date
	if value.Kind == grid.KindDate && day.UnmarshalText([]byte(value.Text)) == nil {
		if marks != "" {
			marks = `"` + marks + `"`
		}
		return dateCell(day, isoDate+marks, look)
	}
	return textCell(value.String()+marks, look)
}

// role is the part that a cell plays on its tab.
type role int

const (
	plainRole role = iota
	bodyRole
	headingRole
	headerRole
	titleRole
	sectionRole
	leadRole
	noteRole
)

// style is all that sets one cell's look apart. The zero style is Google's default.
type style struct {
	role          role
	tone          grid.Tone
	kind, pattern string // of the number format
	align         string
	indent        int
	strong        bool
}

var fontSizes = map[role]int64{titleRole: 16, sectionRole: 12, noteRole: 9}

func colourStyle(rrggbb string) *api.ColorStyle {
	c, _ := strconv.ParseUint(rrggbb, 16, 24) // they are the palette's constants
	part := func(shift int) float64 { return float64(int(c>>shift&0xFF)*1000/255) / 1000 }
	return &api.ColorStyle{RgbColor: &api.Color{Red: part(16), Green: part(8), Blue: part(0)}}
}

func (s style) format() *api.CellFormat {
	format := &api.CellFormat{}
	if s.kind != "" {
		format.NumberFormat = &api.NumberFormat{Type: s.kind, Pattern: s.pattern}
	}
	if s.role == plainRole {
		return format
	}
	text, fill := cmp.Or(render.ToneInks[s.tone], render.Ink), ""
	format.HorizontalAlignment, format.VerticalAlignment, format.WrapStrategy = cmp.Or(s.align, "LEFT"), "MIDDLE", "OVERFLOW_CELL"
	switch s.role {
	case bodyRole:
		format.Borders = &api.Borders{Bottom: &api.Border{Style: "SOLID", ColorStyle: colourStyle(render.Rule)}}
		format.WrapStrategy, fill = "WRAP", render.ToneWashes[s.tone]
	case headingRole:
		if s.strong {
			fill = render.Wash
		}
	case headerRole:
		format.WrapStrategy, text, fill = "WRAP", render.White, render.Accent
	}
	if fill != "" {
		format.BackgroundColorStyle = colourStyle(fill)
	}
	if s.indent > 0 {
		format.Padding = &api.Padding{Top: 2, Right: 3, Bottom: 2, Left: int64(3 + s.indent*indentPixels)}
	}
	format.TextFormat = &api.TextFormat{Bold: s.strong, FontSize: fontSizes[s.role], ForegroundColorStyle: colourStyle(text)}
	return format
}
