package web

import (
	"html/template"
	"net/http"
	"net/url"
	"strings"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// nodeView is a node's page, or the catalog's parts of a page of its own.
type nodeView struct {
	entry
	Node     app.Node
	IsEditor bool

	// These are filled by surround.
	Lists                     map[string]shortList
	TopReaders, Used, Related []entry
	Graph                     template.HTML
	Changes                   []changeView
	Columns                   []columnView
	Pager                     pager
}

// shortList is the start of one of a node's lists.
type shortList struct {
	Title, Path string
	Entries     []entry
	Total       int64
}

func (l shortList) HasMore() bool { return l.Total > int64(len(l.Entries)) }

func (r *request) nodeView() (nodeView, error) {
	node, err := r.view.Node(r.ctx, r.node())
	if err != nil {
		return nodeView{}, err
	}
	return nodeView{entry: r.entry(node.Summary), Node: node, IsEditor: r.isEditor()}, nil
}

// To returns the path of a part or an action.
func (v nodeView) To(part string) string { return nodePath(v.ID) + "/" + part }

func (v nodeView) HasOwnPage() bool { return v.Path() != nodePath(v.ID) }

func (v nodeView) IsColumn() bool { return v.Kind == catalog.ColumnKind }

// Crumbs lead to the node's page, and Trail includes it.
func (v nodeView) Crumbs() []link {
	switch {
	case v.HasOwnPage():
		return crumbs(ownSections[v.Kind])
	case v.IsColumn():
		return append(crumbs(catalogSection), link{nodePath(v.ID.Holder()) + "#columns", v.Place})
	}
	return append(crumbs(catalogSection), link{"/search?" + url.Values{"kind": {string(v.Kind)}}.Encode(), kindHeading(v.Kind)})
}

func (v nodeView) Trail() []link { return append(v.Crumbs(), link{v.Path(), v.Title()}) }

// PropertyName words a key such as last_run.
func (nodeView) PropertyName(key string) string {
	return grid.Capitalised(strings.ReplaceAll(key, "_", " "))
}

// Initials stand in for a portrait.
func (e entry) Initials() string {
	name, _, _ := strings.Cut(e.Name, "@")
	var initials []rune
	for _, word := range strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(" ._-&", r) }) {
		initials = append(initials, []rune(word)[0])
	}
	return strings.ToUpper(string(initials[:min(len(initials), 2)]))
}

const shownChanges = 5

// surround adds what lies around a node.
func (r *request) surround(v *nodeView) error {
	around, err := r.view.Surroundings(r.ctx, v.ID)
	if err != nil {
		return err
	}
	v.Lists = map[string]shortList{}
	for name, list := range around.Lists {
		v.Lists[name] = shortList{listTitles[name], v.To("list?of=" + name), r.entries(list.Nodes), int64(list.Total)}
	}
	v.TopReaders, v.Used = r.usages(around.Readers, false), r.usages(around.Popular, v.Kind == catalog.Team)
	v.Related = r.entries(around.Related)
	if v.IsPeople() {
		return nil
	}
	changes, err := r.view.History(r.ctx, v.ID, app.Paging{Length: shownChanges})
	if v.Changes = r.changeViews(changes); err != nil || v.IsColumn() {
		return err
	}
	lineage, err := r.view.Walk(r.ctx, v.ID, cardWalk)
	if err != nil || len(lineage.Nodes) < 2 {
		return err
	}
	v.Graph, err = drawLineage(lineage, func(node catalog.Summary) string { return pageOf(node) + "#lineage" })
	return err
}

const columnsPerPage = 100

func nodePage(r *request) error {
	paging, err := r.askedPage(columnsPerPage)
	if err != nil {
		return err
	}
	v, err := r.nodeView()
	if err != nil {
		return err
	}
	if v.HasOwnPage() {
		r.Redirect(http.StatusFound, v.Path())
		return nil
	}
	if err := r.surround(&v); err != nil {
		return err
	}
	r.view.NoteReading(r.ctx, v.Node)
	all := v.Node.Columns
	for _, column := range all[min(paging.Offset(), len(all)):min(paging.Offset()+columnsPerPage, len(all))] {
		v.Columns = append(v.Columns, columnView{column})
	}
	v.Pager = r.pager(paging, len(v.Columns), len(all))
	name := "node"
	if v.IsPeople() {
		name = "people"
	}
	return r.show(name, page{Title: v.Title(), Content: v})
}

// standingPart heads a page of a node's own: how far to trust it, and whom to ask.
func standingPart(r *request) error {
	v, err := r.nodeView()
	if err != nil {
		return err
	}
	return r.showPart("node_standing", page{Title: v.Title(), Crumbs: v.Trail()}, v)
}

func aboutPart(r *request) error {
	v, err := r.nodeView()
	if err == nil {
		err = r.surround(&v)
	}
	if err != nil {
		return err
	}
	return r.showPart("node_about", page{Title: "About " + v.Title(), Crumbs: v.Trail()}, v)
}

// freshnessPart shows how far a source has loaded, which takes a look at its data.
func freshnessPart(r *request) error {
	v, err := r.nodeView()
	if err != nil {
		return err
	}
	if v.Kind != catalog.Source {
		return app.Errorf(app.NotFound, "only a source has a freshness of its own")
	}
	sources, err := r.view.Sources(r.ctx, v.ID.Key())
	if err != nil {
		return err
	}
	return r.showPart("sources", page{Title: "Freshness", Crumbs: v.Trail()}, sourceTable{wallClock: r.clock(), Sources: sources})
}

func thumbnail(r *request) error {
	found, err := r.view.Thumbnail(r.ctx, r.node())
	if err == nil {
		r.Data(http.StatusOK, found.MediaType, found.Image)
	}
	return err
}
