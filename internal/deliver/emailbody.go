package deliver

import (
	_ "embed"
	"html/template"
	"strings"
	"sync"

	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
)

// The full page relies on a style sheet and on SVG, which mail clients drop. This one has only
// tables and style attributes.
//
//go:embed emailbody.html
var mailPage string

func toneStyle(tone grid.Tone) template.CSS {
	if tone == grid.Neutral {
		return ""
	}
	return template.CSS("color:#" + strings.ToLower(render.ToneInks[tone]))
}

var mailTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("mail").Funcs(template.FuncMap{
		"text":   render.Printable,
		"style":  toneStyle,
		"mark":   func(tone grid.Tone) string { return toneMarks[tone] },
		"indent": func(levels int) string { return strings.Repeat("\u2003", levels) },
		"next":   func(i int) int { return i + 1 },
		"groups": columnGroups,
	}).Parse(mailPage))
})

type columnGroup struct {
	Title string
	Span  int
}

// columnGroups returns the headings above the columns' own, or nothing if no column has one.
func columnGroups(columns []grid.Column) []columnGroup {
	var groups []columnGroup
	for first, end := range grid.Groups(columns) {
		groups = append(groups, columnGroup{columns[first].Group, end - first})
	}
	if len(groups) == 1 && groups[0].Title == "" {
		return nil
	}
	return groups
}

// mailBodies lays an edition out as plain text and as HTML.
func mailBodies(edition Edition) (text, page string, err error) {
	view := struct {
		Heading, Closing string
		Documents        []*grid.Document
	}{
		Heading: edition.heading(),
		Closing: "As of " + edition.AsOf.String() + ". The attached page and workbook hold the same figures, with any charts.",
	}
	var lines []string
	for _, d := range edition.Documents {
		d = plain(d)
		view.Documents = append(view.Documents, d)
		lines = append(append(lines, textLines(d, textWidth)...), "")
	}
	var out strings.Builder
	err = mailTemplate().Execute(&out, view)
	return strings.Join(append(lines, view.Closing, ""), "\n"), out.String(), err
}
