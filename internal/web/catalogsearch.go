package web

import (
	"net/url"
	"strings"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/catalog"
)

const resultsPerPage, entriesPerPage = 20, 50

// kindTab narrows a list to a kind.
type kindTab struct {
	link
	Kind      catalog.Kind
	Count     int64
	IsCurrent bool
}

// kindTabs has one for all, and one for each kind that has any or is chosen.
func kindTabs(path string, query url.Values, counts map[catalog.Kind]int, chosen catalog.Kind) []kindTab {
	tabs := []kindTab{{link: link{strings.TrimSuffix(path+"?"+query.Encode(), "?"), "All"}, IsCurrent: chosen == ""}}
	for _, kind := range catalog.Kinds {
		if count := int64(counts[kind]); count > 0 || kind == chosen {
			tabs[0].Count += count
			tabs = append(tabs, kindTab{link{withQuery(path, query, "kind", string(kind)), kindHeading(kind)}, kind, count, kind == chosen})
		}
	}
	return tabs
}

// listView is a page of nodes.
type listView struct {
	Title, Text, Corrected string
	Crumbs                 []link
	Tabs                   []kindTab
	Entries                []entry
	Pager                  pager
}

func searchPage(r *request) error {
	paging, err := r.askedPage(resultsPerPage)
	if err != nil {
		return err
	}
	text := strings.TrimSpace(r.Query("q"))
	found, err := r.view.Search(r.ctx, text, r.kind(), paging)
	if err != nil {
		return err
	}
	v := listView{Title: "Everything", Text: text, Corrected: found.Corrected, Entries: r.results(found.Results), Pager: r.pager(paging, len(found.Results), found.Total)}
	if v.Tabs = kindTabs("/search", url.Values{"q": {text}}, found.Counts, r.kind()); text != "" {
		v.Title = "Search for “" + text + "”"
	} else if r.kind() != "" {
		v.Title = kindHeading(r.kind())
	}
	return r.show("search", page{Title: v.Title, Section: catalogSection, Search: text, Content: v})
}

func suggestionsPart(r *request) error {
	var found []catalog.Result
	var err error
	if text := r.Query("q"); strings.TrimSpace(text) != "" {
		found, err = r.view.Suggest(r.ctx, text)
	}
	if err != nil && app.CodeOf(err) != app.Invalid { // half a filter is no fault yet
		return err
	}
	return r.showPart("suggestions", page{Title: "Suggestions", Section: catalogSection}, r.results(found))
}

func catalogPage(r *request) error {
	front, err := r.view.CatalogFront(r.ctx)
	if err != nil {
		return err
	}
	return r.show("catalog", page{Title: "Catalog", Content: struct {
		app.CatalogFront
		Kinds                      []kindTab
		Used, TeamList, FollowList []entry
	}{front, kindTabs("/search", nil, front.Counts, "")[1:], r.usages(front.Popular, true), r.results(front.Teams), r.entries(front.Followed.Nodes)}})
}

func unreadPage(r *request) error {
	paging, err := r.askedPage(entriesPerPage)
	if err != nil {
		return err
	}
	found, err := r.view.Unread(r.ctx, r.kind(), paging)
	if err != nil {
		return err
	}
	counts, err := r.view.UnreadCounts(r.ctx)
	if err != nil {
		return err
	}
	v := listView{Entries: r.entries(found.Nodes), Pager: r.pager(paging, len(found.Nodes), found.Total), Tabs: kindTabs(catalogSection+"/unread", nil, counts, r.kind())}
	return r.show("unread", page{Title: "Not read in 90 days", Content: v})
}

var listTitles = map[string]string{
	"used_by": "Used by", "downstream": "Downstream", "inputs": "Inputs", "charts": "Charts", "posts": "Posts about it", "produced_by": "Produced by", "created_by": "Created by",
	"followers": "Followers", "pinned_by": "Pinned by", "owns": "Owns", "created": "Created", "follows": "Follows", "teams": "Teams", "members": "Members", "pins": "Pinned",
}

func listPage(r *request) error {
	paging, err := r.askedPage(entriesPerPage)
	if err != nil {
		return err
	}
	node, err := r.nodeView()
	if err != nil {
		return err
	}
	found, err := r.view.NodeList(r.ctx, node.ID, r.Query("of"), paging)
	if err != nil {
		return err
	}
	v := listView{Title: listTitles[r.Query("of")], Crumbs: node.Trail(), Entries: r.entries(found.Nodes), Pager: r.pager(paging, len(found.Nodes), found.Total)}
	return r.show("node_list", page{Title: node.Title() + ": " + v.Title, Content: v})
}
