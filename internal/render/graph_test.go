package render

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func graphOf(edges ...string) (g Graph) {
	seen := map[string]bool{}
	for _, edge := range edges {
		from, to, _ := strings.Cut(edge, ">")
		g.Edges = append(g.Edges, GraphEdge{from, to})
		for _, id := range []string{from, to} {
			if !seen[id] {
				seen[id], g.Nodes = true, append(g.Nodes, GraphNode{ID: id, Label: id})
			}
		}
	}
	return g
}

func TestAnyGraphIsLaidOutInLayersWithNoOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 8))
	for round := range 200 {
		var edges []string
		hasCycles := round%2 == 0
		for range random.IntN(30) {
			a, b := random.IntN(14), random.IntN(14)
			if !hasCycles {
				a, b = min(a, b), max(a, b)
			}
			edges = append(edges, fmt.Sprint(a, ">", b))
		}
		l := layOut(graphOf(edges...))
		for _, layer := range l.layers {
			bottom := 0.0
			for _, p := range layer {
				if p.y-p.height()/2 < bottom || p.y+p.height()/2 > l.height {
					t.Fatalf("%v: a place overlaps another, or the edge", edges)
				}
				bottom = p.y + p.height()/2
			}
		}
		for _, r := range l.routes {
			if len(r.stops) < 2 || r.stops[len(r.stops)-1].layer-r.stops[0].layer != len(r.stops)-1 || r.isBack && !hasCycles {
				t.Fatalf("%v: an edge does not go through each layer to the right", edges)
			}
		}
	}
}

func TestEdgesThatNeedNotCrossDoNot(t *testing.T) {
	if count := layOut(graphOf("a>x", "b>y", "c>z", "a>z", "x>p", "y>q", "z>r", "b>q")).crossings(); count != 0 {
		t.Errorf("there are %d crossings", count)
	}
	if count := layOut(graphOf("a>x", "a>y", "b>x", "b>y")).crossings(); count != 1 {
		t.Errorf("two nodes that both lead to two others cross %d times, want 1", count)
	}
}

func TestAGraphsTextStaysText(t *testing.T) {
	g := graphOf("<b>>a")
	g.Nodes[0].Link, g.Nodes[1].Link, g.Nodes[1].State = "javascript:alert(1)", "/metrics/a", `"><i>`
	g.Edges = append(g.Edges, GraphEdge{"unknown", "a"})
	html, err := LayeredGraph(g)
	for text, count := range map[string]int{"<b": 0, "<i>": 0, "javascript": 0, `href="/metrics/a"`: 1, `class="head"`: 1, "NaN": 0} {
		if err != nil || strings.Count(string(html), text) != count {
			t.Errorf("%q is not there %d times: %v\n%s", text, count, err, html)
		}
	}
}
