package app

import (
	"context"
	"slices"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/catalog"
)

// inGraph gives a use case the catalog as the visitor may see it, and its errors their codes.
func inGraph[T any](ctx context.Context, v *View, work func(*catalog.Graph) (T, error)) (found T, _ error) {
	g, err := v.graph(ctx)
	if err == nil {
		found, err = work(g)
	}
	return found, catalogError(err)
}

// Paging picks a page of a list. Its zero value is the first, of the usual length.
type Paging struct{ Number, Length int64 }

const (
	usualPageLength = 20
	maxPageNumber   = 1 << 20
)

// Offset returns how many entries come before the page.
func (p Paging) Offset() int { return int(max(p.Number, 1)-1) * p.limit() }

func (p Paging) limit() int {
	if p.Length == 0 {
		return usualPageLength
	}
	return int(p.Length)
}

func (p Paging) page() (catalog.Page, error) {
	switch {
	case p.Length > catalog.MaxLimit:
		return catalog.Page{}, Errorf(Invalid, "the limit must be from 1 to %d", catalog.MaxLimit)
	case p.Number > maxPageNumber:
		return catalog.Page{}, Errorf(Invalid, "the page must be from 1 to %d", maxPageNumber)
	}
	return catalog.Page{Offset: p.Offset(), Limit: p.limit()}, nil
}

// inPage is inGraph for a page of a list.
func inPage[T any](ctx context.Context, v *View, paging Paging, work func(*catalog.Graph, catalog.Page) (T, error)) (none T, _ error) {
	page, err := paging.page()
	if err != nil {
		return none, err
	}
	return inGraph(ctx, v, func(g *catalog.Graph) (T, error) { return work(g, page) })
}

// checkKind refuses a kind that no node has. An empty one means any.
func checkKind(kind catalog.Kind) error {
	if kind == "" || slices.Contains(catalog.Kinds, kind) {
		return nil
	}
	var names []string
	for _, known := range catalog.Kinds {
		names = append(names, string(known))
	}
	return Errorf(Invalid, "unknown kind %q; %s", kind, configs.Suggest(string(kind), "kinds", names))
}

// Search finds nodes, of one kind or of any.
func (v *View) Search(ctx context.Context, text string, kind catalog.Kind, paging Paging) (*catalog.Found, error) {
	if err := checkKind(kind); err != nil {
		return nil, err
	}
	return inPage(ctx, v, paging, func(g *catalog.Graph, page catalog.Page) (*catalog.Found, error) {
		found, err := g.Search(ctx, catalog.Query{Text: text, Kind: kind, Page: page})
		for i := 0; err == nil && i < len(found.Results); i++ {
			err = v.dateMetric(ctx, g, &found.Results[i].Summary)
		}
		return found, err
	})
}

// dateMetric makes a metric of the project as fresh as the stalest of its own sources, where all of those are known.
func (v *View) dateMetric(ctx context.Context, g *catalog.Graph, node *catalog.Summary) error {
	if _, ok := v.Project.Metrics.Get(node.Name); !ok || node.Kind != catalog.Metric || !node.InProject {
		return nil
	}
	_, metric, _ := v.metric(node.Name) // its own page tells of a fault
	if metric == nil {
		return nil
	}
	var ids []catalog.ID
	for _, source := range metric.Sources() {
		ids = append(ids, catalog.NewID(catalog.Source, source.Name))
	}
	sources, err := g.Summaries(ctx, ids...)
	if len(sources) > 0 {
		node.Updated = slices.MinFunc(sources, func(a, b catalog.Summary) int { return a.Updated.Compare(b.Updated) }).Updated
	}
	return err
}

const suggestions = 8

// Suggest finds a few nodes for a text that is still being typed.
func (v *View) Suggest(ctx context.Context, text string) ([]catalog.Result, error) {
	return inGraph(ctx, v, func(g *catalog.Graph) ([]catalog.Result, error) { return g.Suggest(ctx, text, suggestions) })
}

// Unread lists what nobody has read in 90 days, of one kind or of any.
func (v *View) Unread(ctx context.Context, kind catalog.Kind, paging Paging) (catalog.List, error) {
	if err := checkKind(kind); err != nil {
		return catalog.List{}, err
	}
	return inPage(ctx, v, paging, func(g *catalog.Graph, page catalog.Page) (catalog.List, error) {
		if kind == "" {
			return g.Unread(ctx, page)
		}
		return g.Unread(ctx, page, kind)
	})
}

// CatalogFront is where a newcomer starts.
type CatalogFront struct {
	Counts   map[catalog.Kind]int `json:"counts"`
	Popular  []catalog.Usage      `json:"popular"`
	Tags     []catalog.TagCount   `json:"tags"`
	Teams    []catalog.Result     `json:"teams"`
	Followed catalog.List         `json:"followed"`
	// You is the visitor, once the catalog knows of them.
	You *catalog.Ref `json:"you,omitempty"`
}

const frontListed, frontTags = 10, 30

// CatalogFront returns what is popular, the teams, the tags and what the visitor follows.
func (v *View) CatalogFront(ctx context.Context) (CatalogFront, error) {
	return inGraph(ctx, v, func(g *catalog.Graph) (front CatalogFront, _ error) {
		teams, err := g.Search(ctx, catalog.Query{Kind: catalog.Team, Page: catalog.Page{Limit: frontListed}})
		if err != nil {
			return front, err
		}
		front.Counts, front.Teams, front.Tags = teams.Counts, teams.Results, g.Tags(frontTags)
		if front.Popular, err = g.Popular(ctx, "", frontListed); err != nil {
			return front, err
		}
		you, err := g.Summaries(ctx, v.Visitor.person())
		if len(you) > 0 {
			front.You = &you[0].Ref
			front.Followed, err = g.Neighbours(ctx, you[0].ID, catalog.FollowedBy, catalog.In, catalog.Page{Limit: frontListed})
		}
		return front, err
	})
}

// UnreadCounts says how many of each kind Unread would list.
func (v *View) UnreadCounts(ctx context.Context) (map[catalog.Kind]int, error) {
	return inGraph(ctx, v, func(g *catalog.Graph) (map[catalog.Kind]int, error) { return g.UnreadCounts(), nil })
}
