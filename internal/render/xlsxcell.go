package render

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/noctua-metrics/noctua/internal/grid"
)

const (
	sheetFont     = "Calibri"
	maxPattern    = 255
	maxIndent     = 15
	otherwiseHint = "use --format csv or json, which have no such limit"
)

// role is the part that a cell plays on its sheet.
type role int

const (
	bodyRole role = iota
	flatRole
	headingRole
	groupRole
	headerRole
	titleRole
	leadRole
	noteRole
)

// cellStyle is all that sets one cell's look apart from another's.
type cellStyle struct {
	role               role
	tone               grid.Tone
	format             grid.Format
	pattern            string // for a cell that is no number
	indent             int
	left, strong, wrap bool
	apart              bool // the first column of a group
}

func (s cellStyle) excel() *excelize.Style {
	style := &excelize.Style{
		Font:      &excelize.Font{Family: sheetFont, Size: 11, Bold: s.strong, Color: cmp.Or(ToneInks[s.tone], Ink)},
		Alignment: &excelize.Alignment{Horizontal: "right", Vertical: "center", Indent: min(s.indent, maxIndent), WrapText: s.wrap},
	}
	if s.left {
		style.Alignment.Horizontal = "left"
	}
	if pattern := cmp.Or(s.pattern, Printable(s.format.Pattern())); pattern != "General" {
		style.CustomNumFmt = &pattern
	}
	fill := ToneWashes[s.tone]
	switch s.role {
	case bodyRole, headingRole:
		style.Border = []excelize.Border{{Type: "bottom", Color: Rule, Style: 1}}
		if s.role == headingRole && s.strong {
			fill = Wash
		}
	case groupRole, headerRole:
		fill, style.Font.Color, style.Font.Bold = Accent, White, true
		if s.role == groupRole {
			style.Alignment.Horizontal = "center"
		}
	case titleRole:
		style.Font.Size, style.Font.Bold = 16, true
	case noteRole:
		style.Font.Size, style.Font.Color, style.Alignment.Vertical = 10, SoftInk, "top"
	}
	if s.apart {
		style.Border = append(style.Border, excelize.Border{Type: "left", Color: Rule, Style: 1})
	}
	style.Fill = solid(fill)
	return style
}

func solid(colour string) excelize.Fill {
	if colour == "" {
		return excelize.Fill{}
	}
	return excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{colour}}
}

func (b *workbook) styled(value any, style cellStyle) (excelize.Cell, error) {
	id, known := b.styles[style]
	if !known {
		excel := style.excel()
		if pattern := excel.CustomNumFmt; pattern != nil && UTF16Length(*pattern) > maxPattern {
			return excelize.Cell{}, fmt.Errorf("the number format takes %d characters, and Excel allows %d; shorten the text in the metric's format", UTF16Length(*pattern), maxPattern)
		}
		var err error
		if id, err = b.file.NewStyle(excel); err != nil {
			return excelize.Cell{}, err
		}
		b.styles[style] = id
	}
	return excelize.Cell{StyleID: id, Value: value}, nil
}

// textCell stores text as a string, which a spreadsheet never runs.
func (b *workbook) textCell(text string, style cellStyle) (excelize.Cell, error) {
	if text = Printable(text); text == "" {
		return b.styled(nil, style)
	}
	if length := UTF16Length(text); length > excelize.TotalCellChars {
		return excelize.Cell{}, fmt.Errorf("the text has %s, and an Excel cell holds %s; %s",
			grid.Plural(length, "character"), grid.Integer.Apply(excelize.TotalCellChars), otherwiseHint)
	}
	if strings.ContainsAny(text[:1], "=+-@") {
		style.pattern = "@" // so that it is still text after someone edits the cell
	}
	return b.styled(text, style)
}

// cell stores a value as what it is. A footnote's mark goes into the format of a number or a date.
func (b *workbook) cell(cell grid.Cell, style cellStyle) (excelize.Cell, error) {
	marks := Superscript(cell.Footnotes...)
	style.tone = cell.Tone
	if cell.HasNumber() {
		// Left to itself excelize cuts digits off, and would store 0.7+0.1 as 0.799999999999999.
		value := grid.SheetValue(cell.Number)
		style.format = cell.Format.For(value).Marked(marks)
		// Fifteen digits in every cell of a flat table would only be noise.
		if style.role == flatRole && cell.Format == (grid.Format{}) && marks == "" && value != math.Trunc(value) {
			style.format = cell.Format
		}
		return b.styled(value, style)
	}
	if serial, ok := dateSerial(cell); ok {
		if style.pattern = `yyyy\-mm\-dd`; marks != "" {
			style.pattern += `"` + marks + `"`
		}
		return b.styled(serial, style)
	}
	return b.textCell(cell.String()+marks, style)
}

// dateSerial counts days as spreadsheets do. They disagree on the days before March 1900, which stay text.
func dateSerial(cell grid.Cell) (int64, bool) {
	if cell.Kind != grid.KindDate {
		return 0, false
	}
	const unixEpoch, march1900 = 25569, 61
	day, err := time.Parse(time.DateOnly, cell.Text)
	serial := day.Unix()/(24*60*60) + unixEpoch
	return serial, err == nil && serial >= march1900
}
