package app

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/catalog"
)

// Node is a node of the catalog, as one visitor may see it.
type Node struct {
	*catalog.Resource
	Following bool `json:"following"`
	// Asked is set while the visitor's own wish for a description is open.
	Asked    bool              `json:"asked"`
	Requests []catalog.Request `json:"requests"`
}

// Node returns all that is known of a node.
func (v *View) Node(ctx context.Context, id catalog.ID) (Node, error) {
	return inGraph(ctx, v, func(g *catalog.Graph) (n Node, err error) {
		if n.Resource, err = g.Get(ctx, id); err != nil {
			return n, err
		}
		if n.InProject && !v.SeesEverything() { // its YAML can name a target or a dimension that is hidden
			if source, ok := v.Project.Sources.Get(n.Name); !ok || n.Kind != catalog.Source || !source.SQL.IsSet() {
				n.Details.Definition = ""
			}
		}
		if err := errors.Join(v.dateMetric(ctx, g, &n.Summary), n.borrowSQL(ctx, g)); err != nil {
			return n, err
		}
		you, err := v.knownAs(ctx, g)
		if err != nil {
			return n, err
		}
		n.Following = g.Follows(n.ID.Holder(), v.Visitor.person())
		n.Requests, err = g.Requests(ctx, n.ID)
		n.Asked = slices.ContainsFunc(n.Requests, func(r catalog.Request) bool { return r.Node.ID == n.ID && r.Person.ID == you.ID })
		return n, err
	})
}

// borrowSQL gives a table that has no SQL of its own that of the one job which produces it.
func (n Node) borrowSQL(ctx context.Context, g *catalog.Graph) error {
	if n.Kind != catalog.Table || n.Details.Definition != "" {
		return nil
	}
	jobs, err := nodeList(ctx, g, n.ID, "produced_by", catalog.Page{Limit: 2})
	if len(jobs.Nodes) != 1 {
		return err
	}
	job, err := g.Get(ctx, jobs.Nodes[0].ID)
	if err == nil {
		n.Details.Definition = job.Details.Definition
	}
	return err
}

// NoteReading counts a read of a post, whose page is the thing itself. A look at any other entry is no use of it.
func (v *View) NoteReading(ctx context.Context, n Node) {
	if n.Kind == catalog.Post {
		noteVisit(ctx, v.Project, v.service.options, v.Now, v.Visitor.person(), n.ID)
	}
}

// knownAs returns the person that the visitor's name leads to.
func (v *View) knownAs(ctx context.Context, g *catalog.Graph) (catalog.Ref, error) {
	found, err := g.Summaries(ctx, v.Visitor.person())
	if len(found) == 0 {
		return catalog.Ref{Kind: catalog.Person, ID: v.Visitor.person(), Name: v.Visitor.person().Key()}, err
	}
	return found[0].Ref, err
}

// Edges returns a node's edges, both ways.
func (v *View) Edges(ctx context.Context, id catalog.ID) ([]catalog.Edge, error) {
	return inGraph(ctx, v, func(g *catalog.Graph) ([]catalog.Edge, error) { return g.Edges(id), nil })
}

// NodeNamed returns the one node of a kind that has a name.
func (v *View) NodeNamed(ctx context.Context, kind catalog.Kind, name string) (catalog.ID, error) {
	if err := checkKind(kind); err != nil {
		return "", err
	}
	return inGraph(ctx, v, func(g *catalog.Graph) (catalog.ID, error) {
		found, err := g.Named(ctx, kind, name)
		var ids []string
		for _, node := range found[:min(len(found), usualPageLength)] {
			if ids = append(ids, string(node.ID)); node.InProject {
				return node.ID, nil
			}
		}
		switch {
		case err != nil:
			return "", err
		case len(found) == 0:
			return "", Errorf(NotFound, "no %s is named %q; try a search", kind, name)
		case len(found) > 1:
			return "", Errorf(Conflict, "%d nodes of the kind %s are named %q; ask for one by its id, such as %s", len(found), kind, name, strings.Join(ids, ", "))
		}
		return found[0].ID, nil
	})
}

// Thumbnail is a picture of a dashboard or a chart.
type Thumbnail struct {
	Image     []byte `json:"image"`
	MediaType string `json:"media_type"`
}

// Thumbnail returns a node's picture.
func (v *View) Thumbnail(ctx context.Context, id catalog.ID) (Thumbnail, error) {
	return inGraph(ctx, v, func(g *catalog.Graph) (t Thumbnail, err error) {
		t.Image, t.MediaType, err = g.Thumbnail(ctx, id)
		return t, err
	})
}

// How far a walk along lineage goes.
const (
	MaxSteps     = 20
	MaxWalkNodes = 300
)

// Walk returns the nodes upstream and downstream of one, and the flows between them.
func (v *View) Walk(ctx context.Context, id catalog.ID, walk catalog.Walk) (*catalog.Lineage, error) {
	if max(walk.Upstream, walk.Downstream) > MaxSteps || walk.Nodes > MaxWalkNodes {
		return nil, Errorf(Invalid, "a walk takes at most %d steps each way, and %d nodes", MaxSteps, MaxWalkNodes)
	}
	return inGraph(ctx, v, func(g *catalog.Graph) (*catalog.Lineage, error) { return g.Lineage(ctx, id.Holder(), walk) })
}

// History lists the changes to a node and its columns, the latest first.
func (v *View) History(ctx context.Context, id catalog.ID, paging Paging) ([]catalog.Change, error) {
	return inPage(ctx, v, paging, func(g *catalog.Graph, page catalog.Page) ([]catalog.Change, error) {
		return g.History(ctx, id, page)
	})
}

// nodeLists are the lists that any node has, by name.
var nodeLists = map[string]struct {
	relation  catalog.Relation // none for all that is downstream
	direction catalog.Direction
	kinds     []catalog.Kind
}{
	"used_by":     {kinds: []catalog.Kind{catalog.Metric, catalog.Experiment, catalog.Report, catalog.Dashboard, catalog.Chart, catalog.Post}},
	"downstream":  {},
	"inputs":      {catalog.DerivedFrom, catalog.Out, nil},
	"charts":      {catalog.DerivedFrom, catalog.Out, []catalog.Kind{catalog.Chart}},
	"posts":       {catalog.DerivedFrom, catalog.In, []catalog.Kind{catalog.Post}},
	"produced_by": {catalog.Produces, catalog.In, nil},
	"created_by":  {catalog.CreatedBy, catalog.Out, nil},
	"followers":   {catalog.FollowedBy, catalog.Out, nil},
	"pinned_by":   {catalog.Pins, catalog.In, nil},
	"owns":        {catalog.OwnedBy, catalog.In, nil},
	"created":     {catalog.CreatedBy, catalog.In, nil},
	"follows":     {catalog.FollowedBy, catalog.In, nil},
	"teams":       {catalog.MemberOf, catalog.Out, nil},
	"members":     {catalog.MemberOf, catalog.In, nil},
	"pins":        {catalog.Pins, catalog.Out, nil},
}

// NodeListNames returns the names that NodeList takes.
func NodeListNames() []string { return slices.Sorted(maps.Keys(nodeLists)) }

func nodeList(ctx context.Context, g *catalog.Graph, id catalog.ID, name string, page catalog.Page) (catalog.List, error) {
	switch list, ok := nodeLists[name]; {
	case !ok:
		return catalog.List{}, Errorf(Invalid, "unknown list %q; %s", name, configs.Suggest(name, "lists", NodeListNames()))
	case list.relation == "":
		return g.Downstream(ctx, id, page, list.kinds...)
	default:
		return g.Neighbours(ctx, id, list.relation, list.direction, page, list.kinds...)
	}
}

// NodeList returns a page of one of a node's lists.
func (v *View) NodeList(ctx context.Context, id catalog.ID, name string, paging Paging) (catalog.List, error) {
	return inPage(ctx, v, paging, func(g *catalog.Graph, page catalog.Page) (catalog.List, error) {
		return nodeList(ctx, g, id.Holder(), name, page)
	})
}

// Surroundings is what lies around a node.
type Surroundings struct {
	Readers []catalog.Usage         `json:"readers" doc:"Who read it most in 28 days"`
	Popular []catalog.Usage         `json:"popular" doc:"What a person, or a team's members, read most in 28 days"`
	Related []catalog.Summary       `json:"related" doc:"What shares its readers or its inputs"`
	Lists   map[string]catalog.List `json:"lists" doc:"The start of each list that suits its kind"`
}

const surroundingsListed = 6

// longLists are those that a page is there to show.
var longLists = map[string]int{"pins": catalog.MaxLimit, "members": 30, "charts": 12}

// Surroundings returns a node's readers, related content and lists.
func (v *View) Surroundings(ctx context.Context, id catalog.ID) (Surroundings, error) {
	return inGraph(ctx, v, func(g *catalog.Graph) (s Surroundings, err error) {
		found, err := g.Summaries(ctx, id.Holder())
		if err != nil || len(found) == 0 {
			return s, cmp.Or(err, Errorf(NotFound, "the catalog has no %s", id))
		}
		var names []string
		var fault error
		switch id = found[0].ID; id.Kind() {
		case catalog.Person:
			names = []string{"owns", "created", "follows", "teams"}
			s.Popular, err = g.Popular(ctx, id, surroundingsListed)
		case catalog.Team:
			names = []string{"owns", "members", "pins"}
			s.Popular, err = g.Popular(ctx, id, surroundingsListed)
		default:
			names = []string{"used_by", "inputs", "charts", "posts", "produced_by", "created_by", "followers", "pinned_by"}
			s.Readers, err = g.TopReaders(ctx, id, surroundingsListed)
			s.Related, fault = g.Related(ctx, id, surroundingsListed)
		}
		s.Lists = map[string]catalog.List{}
		for _, name := range names {
			if err = errors.Join(err, fault); err == nil {
				s.Lists[name], fault = nodeList(ctx, g, id, name, catalog.Page{Limit: cmp.Or(longLists[name], surroundingsListed)})
			}
		}
		return s, cmp.Or(err, fault)
	})
}
