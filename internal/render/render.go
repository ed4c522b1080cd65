// Package render draws documents of grids, in each of the output formats.
package render

import (
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/noctua-metrics/noctua/internal/grid"
)

var formatByEnding = map[string]string{
	".txt": "table", ".json": "json", ".csv": "csv", ".md": "markdown", ".html": "html", ".htm": "html", ".xlsx": "xlsx",
}

// FormatOf returns the format that a file's ending asks for, or "".
func FormatOf(path string) string { return formatByEnding[strings.ToLower(filepath.Ext(path))] }

// JSON writes a result for programs.
func JSON(w io.Writer, result any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

// Draw writes documents in a format other than JSON, which is made from a result and not from its layout.
func Draw(w io.Writer, format string, documents ...*grid.Document) error {
	switch format {
	case "csv":
		return CSV(w, documents...)
	case "markdown":
		return Markdown(w, documents...)
	case "html":
		return HTML(w, documents...)
	case "xlsx":
		return XLSX(w, documents...)
	}
	return Terminal{}.Draw(w, documents...)
}

// Printable makes text safe for one line of a terminal: what would move the cursor, change colours or
// reorder the line is shown as a symbol instead.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\r' || r == '\t':
			return ' '
		case r < ' ':
			return '␀' + r
		case r <= '~': // the commonest, for which the tables below are slow
		case unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Superscript writes footnote numbers as they follow a cell.
func Superscript(numbers ...int) string {
	var marks []rune
	for i, number := range numbers {
		if i > 0 {
			marks = append(marks, '˒')
		}
		marks = appendDigits(marks, number)
	}
	return string(marks)
}

func appendDigits(marks []rune, number int) []rune {
	if number >= 10 {
		marks = appendDigits(marks, number/10)
	}
	return append(marks, []rune("⁰¹²³⁴⁵⁶⁷⁸⁹")[number%10])
}
