package web

import (
	"fmt"
	"html/template"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
)

type buildView struct {
	app.BuildNode
	Anchor string
}

func (b buildView) What() string {
	return map[string]string{"file": "File", "table": "Table", "rollup": "Rollup", "sql": "SQL", "sqlwhole": "SQL, kept whole", "sqlday": "SQL, kept by day"}[b.Kind+b.Materialize]
}

func (b buildView) Took() string { return fmt.Sprintf("%.1f s", b.Seconds) }

func (b buildView) Badge() string {
	if b.State == app.Building {
		return "info"
	}
	return render.ToneClass(stateTones[b.State])
}

var stateTones = map[app.BuildState]grid.Tone{app.Current: grid.Good, app.Stale: grid.Caution, app.Broken: grid.Bad, app.Blocked: grid.Muted}

type buildsView struct {
	wallClock
	Graph template.HTML
	Built []buildView
}

func buildsPage(r *request) error {
	builds, err := r.view.Builds(r.ctx)
	if err != nil {
		return err
	}
	v, graph := buildsView{wallClock: r.clock()}, render.Graph{Title: "What is built, and from what"}
	for i, n := range builds.Nodes {
		b := buildView{n, fmt.Sprint("build-", i)}
		node := render.GraphNode{ID: n.ID, Label: n.Name, Kind: b.What(), State: string(n.State), Tone: stateTones[n.State], IsActive: n.State == app.Building}
		if n.State != "" {
			v.Built, node.Link = append(v.Built, b), "#"+b.Anchor
		}
		graph.Nodes = append(graph.Nodes, node)
		for _, read := range n.Reads {
			graph.Edges = append(graph.Edges, render.GraphEdge{From: read, To: n.ID})
		}
	}
	if v.Graph, err = render.LayeredGraph(graph); err != nil {
		return err
	}
	return r.showPart("builds", page{Title: "Builds", Section: "/runs"}, v)
}
