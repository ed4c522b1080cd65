package render

import (
	"fmt"
	"html/template"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/noctua-metrics/noctua/internal/grid"
)

// Graph is things and what flows between them.
type Graph struct {
	Title string
	Nodes []GraphNode
	Edges []GraphEdge
}

// GraphNode is a box. Only ID and Label are required.
type GraphNode struct {
	ID, Label, Kind, State, Link string
	// Tone colours the state. IsActive marks a node that is at work, or that the page is about.
	Tone     grid.Tone
	IsActive bool
}

// GraphEdge is an arrow between two nodes' ids. One to an unknown id is left out.
type GraphEdge struct{ From, To string }

// Sizes are in pixels.
const (
	nodeHeight, nodeGap, laneHeight = 48.0, 14.0, 2.0
	layerGap, nodePadding           = 56.0, 12.0
	graphMargin, arrowLength        = 3.0, 7.0
	labelCell, captionCell          = 7.9, 6.3 // above most fonts' mean, since the browser's is unknown
	maxLabelCells                   = 30
)

type nodeView struct {
	GraphNode
	X, Y, Width, Height float64
	Class, Text, Hint   string
}

type edgeView struct{ Line, Head string }

// LayeredGraph draws a graph from left to right, each node after those that lead to it. chartCSS styles it.
func LayeredGraph(g Graph) (template.HTML, error) {
	l := layOut(g)
	nodes := make([]nodeView, len(g.Nodes))
	widths := make([]float64, len(l.layers))
	for i, n := range g.Nodes {
		v := nodeView{GraphNode: n, Height: nodeHeight, Class: classes("node", toneClasses[n.Tone]), Text: elided(n.Label), Hint: n.Label}
		if n.IsActive {
			v.Class += " active"
		}
		if mark := strings.TrimSpace(ToneMarks[n.Tone]); mark != "" && n.State != "" {
			v.State = mark + " " + n.State
		}
		var from []string
		for _, route := range l.routes {
			if route.to() == l.places[i] {
				from = append(from, g.Nodes[route.from().node].Label)
			}
		}
		if from != nil {
			v.Hint += ", from " + strings.Join(from, ", ")
		}
		layer := l.places[i].layer
		widths[layer] = max(widths[layer], 90, labelCell*float64(lipgloss.Width(v.Text)), captionCell*float64(lipgloss.Width(v.Kind+"   "+v.State)))
		nodes[i] = v
	}
	lefts := []float64{graphMargin}
	for i := range widths {
		widths[i] = tenths(widths[i] + 2*nodePadding)
		lefts = append(lefts, tenths(lefts[i]+widths[i]+layerGap))
	}
	for i := range nodes {
		p := l.places[i]
		nodes[i].X, nodes[i].Y, nodes[i].Width = lefts[p.layer], tenths(p.y-nodeHeight/2), widths[p.layer]
	}
	var edges []edgeView
	for _, r := range l.routes {
		edges = append(edges, r.draw(lefts, widths))
	}
	width := max(lefts[len(lefts)-1]-layerGap, 0) + graphMargin
	return fragment("graph", map[string]any{"Title": g.Title, "Width": tenths(width), "Height": tenths(l.height), "Nodes": nodes, "Edges": edges})
}

// elided keeps both ends of a long name, since names often differ only at the last.
func elided(label string) string {
	runes := []rune(Printable(label))
	if len(runes) <= maxLabelCells {
		return string(runes)
	}
	return string(runes[:maxLabelCells/2]) + "…" + string(runes[len(runes)-maxLabelCells/2+1:])
}

func (r route) draw(lefts, widths []float64) edgeView {
	first, last := r.stops[0], r.stops[len(r.stops)-1]
	x, y := lefts[first.layer]+widths[first.layer], first.y
	tipX, tipY, direction := lefts[last.layer], last.y, 1.0
	if r.isBack {
		tipX, tipY, direction = x, y, -1
	}
	line := fmt.Sprintf("M%.1f %.1f", x, y)
	for _, stop := range r.stops[1:] {
		end := lefts[stop.layer] - arrowLength
		line += fmt.Sprintf("C%.1f %.1f %.1[1]f %.1[3]f %.1[4]f %.1[3]f", (x+end)/2, y, stop.y, end)
		if x, y = lefts[stop.layer], stop.y; stop != last {
			x += widths[stop.layer]
		}
		line += fmt.Sprintf("H%.1f", x)
	}
	return edgeView{line, fmt.Sprintf("M%.1f %.1fl%.1f -3.5v7z", tipX, tipY, -direction*arrowLength)}
}
