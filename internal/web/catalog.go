package web

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/grid"
)

const catalogSection = "/catalog"

func (s *server) routeCatalog(router gin.IRouter) {
	router.GET("/search", s.page(searchPage))
	router.GET("/search/suggestions", s.page(suggestionsPart))
	router.GET("/inbox", s.page(inboxPage))
	router.POST("/inbox", s.handle(submitRead))
	router.GET(catalogSection, s.page(catalogPage))
	router.GET(catalogSection+"/unread", s.page(unreadPage))
	node := router.Group(catalogSection + "/:kind/:key")
	for path, handler := range map[string]func(*request) error{
		"": nodePage, "/standing": standingPart, "/about": aboutPart, "/lineage": lineagePage, "/history": historyPage, "/list": listPage,
		"/freshness": freshnessPart, "/preview": previewPart, "/pin": pinPart, "/thumbnail": thumbnail,
	} {
		node.GET(path, s.page(handler))
	}
	for path, handler := range map[string]func(*request) error{"/edit": submitEdit, "/follow": submitFollow, "/ask": submitAsk, "/pin": submitPin} {
		node.POST(path, s.handle(handler))
	}
}

// ownSections have the pages of the kinds that are more than entries of the catalog.
var ownSections = map[catalog.Kind]string{catalog.Metric: "/metrics", catalog.Experiment: "/experiments", catalog.Report: "/reports"}

// nodePath returns the path of a node's page in the catalog, which leads on to any page of its own.
func nodePath(id catalog.ID) string {
	return pathTo(pathTo(catalogSection, string(id.Kind())), id.Key())
}

// nodePart is nodePath for a definition of the project.
func nodePart(kind catalog.Kind, name string) string { return nodePath(catalog.NewID(kind, name)) }

// pageOf returns the path that nodePath would lead to.
func pageOf(node catalog.Summary) string {
	if section := ownSections[node.Kind]; section != "" && node.InProject {
		return pathTo(section, node.ID.Key())
	}
	return nodePath(node.ID)
}

// searchFor returns the path of a search with one filter.
func searchFor(filter, value string) string {
	if strings.ContainsAny(value, " \t") {
		value = `"` + value + `"`
	}
	return "/search?" + url.Values{"q": {filter + ":" + value}}.Encode()
}

func kindHeading(kind catalog.Kind) string {
	if kind == catalog.Person {
		return "People"
	}
	return grid.Capitalised(string(kind)) + "s"
}

// entry is a node in a list.
type entry struct {
	catalog.Summary
	wallClock
	// Note is what the list has to say of it, and Columns those that a search matched.
	Note    string
	Columns []string
}

func (e entry) Path() string  { return pageOf(e.Summary) }
func (e entry) Title() string { return cmp.Or(e.Label, e.Name) }

func (e entry) IsPeople() bool { return e.Kind == catalog.Person || e.Kind == catalog.Team }

// Where says what holds it, or under which name it is defined.
func (e entry) Where() string {
	var parts []string
	if e.Label != "" && !strings.EqualFold(e.Label, strings.ReplaceAll(e.Name, "_", " ")) {
		parts = append(parts, e.Name)
	}
	if !e.InProject && e.Platform != "" {
		parts = append(parts, e.Platform)
	}
	if e.Place != "" {
		parts = append(parts, e.Place)
	}
	return strings.Join(parts, " · ")
}

func (r *request) entry(node catalog.Summary) entry {
	return entry{Summary: node, wallClock: r.clock()}
}

func (r *request) entries(nodes []catalog.Summary) (all []entry) {
	for _, node := range nodes {
		all = append(all, r.entry(node))
	}
	return all
}

func (r *request) results(found []catalog.Result) (all []entry) {
	for _, result := range found {
		all = append(all, entry{Summary: result.Summary, wallClock: r.clock(), Columns: result.Columns})
	}
	return all
}

// usages notes how much each is read: by how many, where several people are asked about.
func (r *request) usages(found []catalog.Usage, byPeople bool) (all []entry) {
	for _, usage := range found {
		note := grid.Plural(usage.Reads, "read")
		if byPeople && usage.People > 0 {
			note = grid.Plural(usage.People, "reader")
		}
		all = append(all, entry{Summary: usage.Summary, wallClock: r.clock(), Note: note})
	}
	return all
}

// goBack answers a form by leading to a node's page.
func (r *request) goBack(id catalog.ID, anchor string, err error) error {
	if err == nil {
		r.Redirect(http.StatusSeeOther, nodePath(id)+anchor)
	}
	return err
}
