package web

import (
	"bytes"
	"cmp"
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
	"github.com/noctua-metrics/noctua/internal/store"
)

// Each file in templates defines "content", and is drawn inside _layout.html. Those that start with _
// hold parts that any page can use.
//
//go:embed templates/*.html
var templateFiles embed.FS

// page is what the layout needs. Its template gets Content.
type page struct {
	Title string
	// Section is the path of the navigation's current entry.
	Section string
	// Crumbs lead back from a page whose content has no heading of its own.
	Crumbs  []link
	Content any
	// IsBare asks the layout for a heading and a card.
	IsBare bool
	// IsUndated keeps the layout from saying when the results were computed. The explorer's result says so itself.
	IsUndated bool
	// Search is the text in the search box.
	Search string
}

type layoutView struct {
	page
	View       *app.View // nil before a sign-in
	Navigation []link
	Pending    bool
	Computed   *computedView
}

type link struct{ Path, Text string }

var navigation = []link{{"/", "Home"}, {"/experiments", "Experiments"}, {"/reports", "Reports"}, {"/metrics", "Metrics"}, {"/explore", "Explore"}, {"/catalog", "Catalog"}, {"/runs", "Runs"}}

var templateFunctions = template.FuncMap{
	"asset":    assetPath,
	"prose":    prose,
	"path":     pathTo,
	"jobPath":  func(job store.Job) string { return pathTo("/"+job.Kind+"s", job.Name) },
	"nodePath": nodePath,
	"nodePart": nodePart,
	"markdown": render.Prose,
	"search":   searchFor,
	"add":      func(a, b int) int { return a + b },
	"article":  render.Article,
	"plural":   grid.Plural[int],
	"integer":  func(n int64) string { return grid.Integer.Apply(float64(n)) },
}

var backticked = regexp.MustCompile("`([^`]+)`")

// prose shows a message, with what it has in backticks as code.
func prose(message string) template.HTML {
	return template.HTML(backticked.ReplaceAllString(template.HTMLEscapeString(message), "<code>$1</code>"))
}

// pathTo returns the path of a named thing in a section, such as /experiments.
func pathTo(section, name string) string { return section + "/" + url.PathEscape(name) }

var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(templateFunctions).ParseFS(templateFiles, "templates/_*.html"))
	pages := map[string]*template.Template{}
	files, _ := fs.Glob(templateFiles, "templates/[^_]*.html") // the pattern is well formed
	for _, file := range files {
		pages[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(templateFiles, file))
	}
	return pages
})

// partHeader asks for a page's content alone, to go inside another.
const partHeader = "Noctua-Part"

func (r *request) isPart() bool { return r.GetHeader(partHeader) != "" }

// section returns the first step of the path.
func (r *request) section() string {
	first, _, _ := strings.Cut(strings.TrimPrefix(r.Request.URL.Path, "/"), "/")
	return "/" + first
}

// showPart answers with what is usually a part of another page. Opened by itself, it gets a heading.
func (r *request) showPart(name string, p page, content any) error {
	p.Content, p.IsBare = content, true
	return r.show(name, p)
}

// show answers with the page in the named template.
func (r *request) show(name string, p page) error { return r.showStatus(http.StatusOK, name, p) }

func (r *request) showStatus(status int, name string, p page) error {
	r.Header("Cache-Control", "no-store")
	return r.send(status, "text/html; charset=utf-8", func(w *bytes.Buffer) error {
		p.Section = cmp.Or(p.Section, r.section())
		frame := "layout"
		if r.isPart() {
			frame = "part"
		}
		return templates()[name].ExecuteTemplate(w, frame, layoutView{p, r.view, navigation, status == http.StatusAccepted, r.computed()})
	})
}
