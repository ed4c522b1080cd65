package render

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"charm.land/lipgloss/v2"

	"github.com/noctua-metrics/noctua/internal/grid"
)

var (
	//go:embed page/*.html
	templateFiles embed.FS
	//go:embed page/page.css
	pageCSS string
	// chartCSS holds the colours, light and dark, and styles LineChart, IntervalBar and IntervalAxis.
	//
	//go:embed page/svg.css
	chartCSS string
)

var toneClasses = map[grid.Tone]string{grid.Good: "good", grid.Bad: "bad", grid.Caution: "caution", grid.Muted: "muted"}

// ToneClass returns the class that gives a tone its colour.
func ToneClass(tone grid.Tone) string { return toneClasses[tone] }

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"text":   Printable,
		"tone":   ToneClass,
		"mark":   func(tone grid.Tone) string { return strings.TrimSpace(ToneMarks[tone]) },
		"noteID": noteID,
	}).ParseFS(templateFiles, "page/*.html"))
})

func fragment(name string, view any) (template.HTML, error) {
	var out strings.Builder
	err := templates().ExecuteTemplate(&out, name, view)
	return template.HTML(out.String()), err
}

type pageView struct {
	Title, Policy string
	CSS           template.CSS
	Documents     []*documentView
}

type documentView struct {
	*grid.Document
	Number int
	Tiles  []tileView
	// TileClass tells the style sheet how many tiles there are, and how long their longest figure is.
	TileClass string
	Tables    []tableView
	// HasKey is set once a number is shown as good or bad.
	HasKey bool
	sizes  sizeClasses
}

type tileView struct {
	Label, Period string
	Value         cellView
	Changes       []cellView
}

type cellView struct {
	Label, Text, Tone, Class string
	Drawing                  template.HTML
	Marks                    []markView
	Words                    []string // of a header that may wrap
	Span                     int
	IsLabel                  bool
}

type markView struct {
	Number   int
	ID, Note string
}

// HTML writes the documents as one page that runs nothing and fetches nothing.
func HTML(w io.Writer, documents ...*grid.Document) error {
	var page pageView
	var titles []string
	sizes := sizeClasses{}
	for i, d := range documents {
		view := &documentView{Document: d, Number: i + 1, sizes: sizes}
		if err := view.build(); err != nil {
			return err
		}
		if page.Documents = append(page.Documents, view); d.Title != "" {
			titles = append(titles, d.Title)
		}
	}
	// A browser hashes the style sheet after it has dropped carriage returns.
	css := strings.ReplaceAll("\n"+chartCSS+pageCSS+sizes.css(), "\r", "")
	hash := sha256.Sum256([]byte(css))
	page.Title, page.CSS = cmp.Or(strings.Join(titles, ", "), "Noctua"), template.CSS(css)
	page.Policy = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'; base-uri 'none'; form-action 'none'"

	out := bufio.NewWriter(w)
	if err := templates().ExecuteTemplate(out, "page", page); err != nil {
		return err
	}
	return out.Flush()
}

// Article draws a document as a part of a page that has the Stylesheet. The number keeps its footnotes
// apart from those of the page's other documents.
func Article(d *grid.Document, number int) (template.HTML, error) {
	view := &documentView{Document: d, Number: number, sizes: sizeClasses{}}
	if err := view.build(); err != nil {
		return "", err
	}
	return fragment("document", view)
}

// sizeLimits bounds each measurement, so that one style sheet can hold them all.
var sizeLimits = map[string]int{"tiles": 12, "ems": 300, "marks": 12, "indent": 8}

// Stylesheet returns the styles of any Article.
func Stylesheet() string {
	sizes := sizeClasses{}
	for variable, limit := range sizeLimits {
		for value := range limit {
			sizes.class(variable, value+1)
		}
	}
	return chartCSS + pageCSS + sizes.css()
}

func (d *documentView) build() error {
	if err := checkShape(d.Document); err != nil {
		return err
	}
	longest := 1
	for _, headline := range d.Headlines {
		longest = max(longest, lipgloss.Width(headline.Value.String())+len(headline.Value.Footnotes))
		tile := tileView{Label: headline.Label, Period: headline.Period, Value: d.value(headline.Value)}
		for _, change := range headline.Changes {
			view := d.value(change.Cell)
			view.Label = change.Label
			tile.Changes = append(tile.Changes, view)
		}
		d.Tiles = append(d.Tiles, tile)
	}
	d.TileClass = classes(d.sizes.class("tiles", len(d.Tiles)), d.sizes.class("ems", int(math.Ceil(float64(longest)*charEms))))
	for _, g := range d.Grids {
		table, err := d.table(g)
		if err != nil {
			return err
		}
		d.Tables = append(d.Tables, table)
	}
	return nil
}

func (d *documentView) value(cell grid.Cell) cellView {
	view := cellView{Text: Printable(cell.String())}
	if view.Text != "" {
		view.Tone = toneClasses[cell.Tone]
	}
	d.HasKey = d.HasKey || cell.Kind == grid.KindNumber && (cell.Tone == grid.Good || cell.Tone == grid.Bad)
	for _, number := range cell.Footnotes {
		view.Marks = append(view.Marks, markView{number, noteID(d.Number, number-1), d.Footnotes[number-1]})
	}
	return view
}

func noteID(document, index int) string { return fmt.Sprintf("note-%d-%d", document, index+1) }

func classes(names ...string) string {
	return strings.Join(strings.Fields(strings.Join(names, " ")), " ")
}

// sizeClasses hands measurements to the style sheet, since the page's policy forbids style attributes.
type sizeClasses map[string]string

// class returns a class that sets a CSS variable.
func (s sizeClasses) class(variable string, value int) string {
	if value = min(value, sizeLimits[variable]); value <= 0 {
		return ""
	}
	name := fmt.Sprintf("%s-%d", variable, value)
	s[name] = fmt.Sprintf(".%s { --%s: %d; }\n", name, variable, value)
	return name
}

func (s sizeClasses) css() string { return strings.Join(slices.Sorted(maps.Values(s)), "") }
