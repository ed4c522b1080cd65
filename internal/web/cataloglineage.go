package web

import (
	"cmp"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strconv"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
)

// A card has room for fewer nodes than a page.
var (
	cardWalk = catalog.Walk{Upstream: 6, Downstream: 6, Nodes: 20}
	wideWalk = catalog.Walk{Upstream: 6, Downstream: 6, Nodes: 60}
)

// walk changes a usual walk as the URL says.
func (r *request) walk(walk catalog.Walk) (catalog.Walk, error) {
	for name, field := range map[string]*int{"steps": &walk.Upstream, "limit": &walk.Nodes} {
		if text := r.Query(name); text != "" {
			number, err := wholeNumber(name, text)
			if *field = int(number); err != nil {
				return walk, err
			}
		}
	}
	switch walk.Downstream = walk.Upstream; r.Query("direction") {
	case "":
	case "upstream":
		walk.Downstream = 0
	case "downstream":
		walk.Upstream = 0
	default:
		return walk, app.Errorf(app.Invalid, "direction is %q; write upstream or downstream, or leave it out for both", r.Query("direction"))
	}
	return walk, nil
}

var statusTones = map[catalog.Status]grid.Tone{catalog.Certified: grid.Good, catalog.Deprecated: grid.Caution}

func drawLineage(lineage *catalog.Lineage, pathOf func(catalog.Summary) string) (template.HTML, error) {
	graph := render.Graph{Title: "The lineage of " + lineage.Nodes[0].Name}
	for i, n := range lineage.Nodes {
		node := render.GraphNode{ID: string(n.ID), Label: n.Name, Kind: string(n.Kind), State: string(n.Status), Tone: statusTones[n.Status], IsActive: i == 0}
		if i > 0 {
			node.Link = pathOf(n.Summary)
		}
		if n.Kind == catalog.Table && n.Platform != "" {
			node.Kind = n.Platform + " table"
		}
		if n.More > 0 {
			node.Kind += fmt.Sprintf(" · %d more", n.More)
		}
		graph.Nodes = append(graph.Nodes, node)
	}
	for _, flow := range lineage.Flows {
		graph.Edges = append(graph.Edges, render.GraphEdge{From: string(flow.From), To: string(flow.To)})
	}
	return render.LayeredGraph(graph)
}

type lineageView struct {
	nodeView
	Upstream, Downstream []entry
	Steps, Limit         int
	Direction            string
	IsCut                bool
}

func (v lineageView) StepChoices() []int { return withChoice(v.Steps, 1, 2, 3, 6, app.MaxSteps) }

func (v lineageView) LimitChoices() []int { return withChoice(v.Limit, 20, 60, 150, app.MaxWalkNodes) }

func withChoice(choices ...int) []int { return slices.Compact(slices.Sorted(slices.Values(choices))) }

// lineagePage draws the graph so that each node leads to its own, with the same choices.
func lineagePage(r *request) error {
	walk, err := r.walk(wideWalk)
	if err != nil {
		return err
	}
	node, err := r.nodeView()
	if err != nil {
		return err
	}
	lineage, err := r.view.Walk(r.ctx, node.ID, walk)
	if err != nil {
		return err
	}
	v := lineageView{nodeView: node, Steps: max(walk.Upstream, walk.Downstream), Limit: cmp.Or(walk.Nodes, wideWalk.Nodes), Direction: r.Query("direction")}
	choices := url.Values{"steps": {strconv.Itoa(v.Steps)}, "limit": {strconv.Itoa(v.Limit)}}
	v.Graph, err = drawLineage(lineage, func(n catalog.Summary) string {
		return withQuery(nodePath(n.ID)+"/lineage", choices, "direction", v.Direction)
	})
	if err != nil {
		return err
	}
	for _, n := range lineage.Nodes {
		e := r.entry(n.Summary)
		if e.Note, v.IsCut = grid.Plural(max(n.Depth, -n.Depth), "step"), v.IsCut || n.More > 0; n.Depth < 0 {
			v.Upstream = append(v.Upstream, e)
		} else if n.Depth > 0 {
			v.Downstream = append(v.Downstream, e)
		}
	}
	return r.show("lineage", page{Title: "Lineage of " + v.Title(), Content: v})
}
