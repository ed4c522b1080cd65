package render

import (
	"cmp"
	"slices"
)

// The layout follows Sugiyama, Tagawa and Toda (1981): turn back the edges that close cycles, put nodes in
// layers, give long edges a lane in each layer that they pass, and order each layer by its neighbours.

// place is a node's, or a lane for an edge.
type place struct {
	node          int // -1 for a lane
	layer         int
	y             float64 // of its middle
	before, after []*place
}

func (p *place) height() float64 {
	if p.node < 0 {
		return laneHeight
	}
	return nodeHeight
}

// route is an edge's places from left to right. One that closes a cycle points the other way.
type route struct {
	stops  []*place
	isBack bool
}

func (r route) from() *place {
	if r.isBack {
		return r.stops[len(r.stops)-1]
	}
	return r.stops[0]
}

func (r route) to() *place { return route{r.stops, !r.isBack}.from() }

type layout struct {
	places []*place // of the nodes
	layers [][]*place
	routes []route
	height float64
}

func layOut(g Graph) *layout {
	l, index := &layout{}, map[string]int{}
	for i, n := range g.Nodes {
		l.places, index[n.ID] = append(l.places, &place{node: i}), i
	}
	inputs := make([][]int, len(g.Nodes))
	for _, e := range g.Edges {
		from, hasFrom := index[e.From]
		if to, hasTo := index[e.To]; hasFrom && hasTo && from != to && !slices.Contains(inputs[to], from) {
			inputs[to] = append(inputs[to], from)
		}
	}
	l.assignLayers(inputs)
	for to, froms := range inputs {
		for _, from := range froms {
			l.addRoute(l.places[from], l.places[to])
		}
	}
	l.order()
	l.align()
	return l
}

// assignLayers puts each node after its inputs, and one with none just before its first reader.
func (l *layout) assignLayers(inputs [][]int) {
	const unseen, open, closed = 0, 1, 2
	states := make([]int, len(inputs))
	var visit func(int)
	visit = func(node int) {
		states[node] = open
		for _, input := range inputs[node] {
			if states[input] == unseen {
				visit(input)
			}
			if states[input] == closed { // an open one closes a cycle
				l.places[node].layer = max(l.places[node].layer, l.places[input].layer+1)
			}
		}
		states[node] = closed
	}
	firstReader := map[int]int{}
	for node := range inputs {
		if states[node] == unseen {
			visit(node)
		}
		for _, input := range inputs[node] {
			if first, has := firstReader[input]; !has || l.places[node].layer < first {
				firstReader[input] = l.places[node].layer
			}
		}
	}
	for node, p := range l.places {
		if len(inputs[node]) == 0 {
			p.layer = max(firstReader[node]-1, 0)
		}
		l.put(p)
	}
}

func (l *layout) put(p *place) {
	for len(l.layers) <= p.layer {
		l.layers = append(l.layers, nil)
	}
	l.layers[p.layer] = append(l.layers[p.layer], p)
}

func (l *layout) addRoute(from, to *place) {
	r := route{isBack: from.layer > to.layer}
	if r.isBack {
		from, to = to, from
	}
	r.stops = []*place{from}
	for layer := from.layer + 1; layer <= to.layer; layer++ {
		last, next := r.stops[len(r.stops)-1], to
		if layer < to.layer { // the edges from one node share their lanes
			if at := slices.IndexFunc(last.after, func(p *place) bool { return p.node < 0 }); at >= 0 {
				r.stops = append(r.stops, last.after[at])
				continue
			}
			next = &place{node: -1, layer: layer}
			l.put(next)
		}
		last.after, next.before, r.stops = append(last.after, next), append(next.before, last), append(r.stops, next)
	}
	l.routes = append(l.routes, r)
}

const layoutSweeps = 8

// sweep visits the layers to the right and to the left in turn, with each place's neighbours on the side that it comes from.
func (l *layout) sweep(round int, visit func(layer []*place, wanted map[*place]float64)) {
	for i := range l.layers {
		if round%2 == 1 {
			i = len(l.layers) - 1 - i
		}
		wanted := map[*place]float64{}
		for _, p := range l.layers[i] {
			neighbours := [][]*place{p.before, p.after}[round%2]
			if len(neighbours) == 0 {
				wanted[p] = p.y
			}
			for _, other := range neighbours {
				wanted[p] += other.y / float64(len(neighbours))
			}
		}
		visit(l.layers[i], wanted)
	}
}

// order keeps the order with the fewest crossings that the sweeps come upon.
func (l *layout) order() {
	rank := func(layer []*place) {
		for i, p := range layer {
			p.y = (float64(i) + 0.5) / float64(len(layer))
		}
	}
	for _, layer := range l.layers {
		rank(layer)
	}
	var best [][]*place
	for round, fewest := 0, -1; round <= layoutSweeps; round++ {
		if count := l.crossings(); fewest < 0 || count < fewest {
			fewest, best = count, nil
			for _, layer := range l.layers {
				best = append(best, slices.Clone(layer))
			}
		}
		l.sweep(round, func(layer []*place, wanted map[*place]float64) {
			if round/2%2 == 1 { // so that ties fall the other way
				slices.Reverse(layer)
			}
			slices.SortStableFunc(layer, func(a, b *place) int { return cmp.Compare(wanted[a], wanted[b]) })
			rank(layer)
		})
	}
	l.layers = best
}

func (l *layout) crossings() (count int) {
	for _, layer := range l.layers {
		var ends []float64 // of the edges from the places above, in order
		for _, p := range layer {
			for _, next := range p.after {
				at, _ := slices.BinarySearch(ends, next.y+1e-9)
				count += len(ends) - at
			}
			for _, next := range p.after {
				at, _ := slices.BinarySearch(ends, next.y)
				ends = slices.Insert(ends, at, next.y)
			}
		}
	}
	return count
}

// align moves each place as near to its neighbours as its layer's order allows.
func (l *layout) align() {
	for _, layer := range l.layers {
		stack(layer, nil)
	}
	for round := range layoutSweeps + 1 {
		l.sweep(round, stack)
	}
	all := slices.Concat(l.layers...)
	if len(all) == 0 {
		return
	}
	highest := slices.MinFunc(all, func(a, b *place) int { return cmp.Compare(a.y-a.height()/2, b.y-b.height()/2) })
	top := highest.y - highest.height()/2 - graphMargin
	for _, p := range all {
		p.y -= top
		l.height = max(l.height, p.y+p.height()/2+graphMargin)
	}
}

// stack sets places in order and apart, with the least squared distance from where they are wanted. That is
// isotonic regression: neighbours that would collide move as one block, to their mean.
func stack(layer []*place, wanted map[*place]float64) {
	type block struct{ sum, count float64 }
	var blocks []block
	offsets := make([]float64, len(layer))
	for i, p := range layer {
		if i > 0 {
			offsets[i] = offsets[i-1] + (layer[i-1].height()+p.height())/2 + nodeGap
		}
		b := block{wanted[p] - offsets[i], 1}
		for last := len(blocks) - 1; last >= 0 && blocks[last].sum/blocks[last].count > b.sum/b.count; last-- {
			b, blocks = block{b.sum + blocks[last].sum, b.count + blocks[last].count}, blocks[:last]
		}
		blocks = append(blocks, b)
	}
	at := 0
	for _, b := range blocks {
		for range int(b.count) {
			layer[at].y = b.sum/b.count + offsets[at]
			at++
		}
	}
}
