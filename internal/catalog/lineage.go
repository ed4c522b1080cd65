package catalog

import (
	"cmp"
	"context"
	"iter"
	"slices"
)

const defaultWalkNodes = 60

// Lineage walks upstream and downstream from a node.
func (g *Graph) Lineage(ctx context.Context, id ID, walk Walk) (*Lineage, error) {
	lineage := &Lineage{Flows: []Flow{}}
	var ids []ID
	err := g.at(id, func(s *sight, start number) {
		reached, depths := s.walk(start, walk)
		ids = s.ids(reached)
		for _, n := range reached {
			node := LineageNode{Depth: depths[n]}
			for _, way := range []int{upstream, downstream} {
				var joined []number
				for _, other := range s.next([]number{n}, way, nil) {
					if _, ok := depths[other]; ok {
						joined = append(joined, other)
					} else if node.Depth*way >= 0 {
						node.More++
					}
				}
				if way == upstream {
					slices.SortFunc(joined, s.compare)
					for _, input := range joined {
						lineage.Flows = append(lineage.Flows, Flow{s.slots[input].id, s.slots[n].id})
					}
				}
			}
			lineage.Nodes = append(lineage.Nodes, node)
		}
	})
	if err != nil {
		return nil, err
	}
	summaries, err := g.summaries(ctx, ids)
	for i, summary := range summaries {
		if lineage.Nodes[i].Summary = summary; summary.ID == "" {
			return g.Lineage(ctx, id, walk) // it went, or was hidden, just now
		}
	}
	return lineage, err
}

// walk goes a step at a time, both ways. Where a step has no room for all, each way gets its half.
func (s *sight) walk(start number, limits Walk) (reached []number, depths map[number]int) {
	size := min(cmp.Or(max(limits.Nodes, 0), defaultWalkNodes), MaxLimit)
	reached, depths = []number{start}, map[number]int{start: 0}
	isReached := func(n number) bool { _, ok := depths[n]; return ok }
	take := func(nodes []number, room, depth int) (taken []number) {
		if nodes = slices.DeleteFunc(nodes, isReached); room > 0 {
			taken, _ = best(slices.Values(nodes), Page{Limit: room}, s.compare)
		}
		for _, n := range taken {
			reached, depths[n] = append(reached, n), depth
		}
		return taken
	}
	inputs, outputs := []number{start}, []number{start}
	for depth := 1; len(inputs)+len(outputs) > 0 && len(reached) < size; depth++ {
		if depth > limits.Upstream {
			inputs = nil
		}
		if depth > limits.Downstream {
			outputs = nil
		}
		inputs, outputs = s.next(inputs, upstream, isReached), s.next(outputs, downstream, isReached)
		room := size - len(reached)
		inputs = take(inputs, max(room-len(outputs), (room+1)/2), -depth)
		outputs = take(outputs, size-len(reached), depth)
	}
	return reached, depths
}

// next returns the nodes one step on from some, each once.
func (s *sight) next(from []number, way int, skip func(number) bool) (found []number) {
	for _, n := range from {
		for other := range s.flows(n, way) {
			if s.sees(other) && (skip == nil || !skip(other)) {
				found = append(found, other)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// Downstream lists all that rests on a node, of some kinds or of any, the best first.
func (g *Graph) Downstream(ctx context.Context, id ID, page Page, kinds ...Kind) (List, error) {
	return g.listAt(ctx, id, func(s *sight, start number) ([]number, int) {
		isReached, reached := make([]bool, len(s.slots)), []number{start}
		isReached[start] = true
		for i := 0; i < len(reached); i++ {
			for output := range s.flows(reached[i], downstream) {
				if !isReached[output] && s.sees(output) {
					isReached[output], reached = true, append(reached, output)
				}
			}
		}
		return best(slices.Values(slices.DeleteFunc(reached[1:], func(n number) bool { return !s.seesAs(n, kinds) })), page, s.compare)
	})
}

// The two ways along lineage, as the sign of a step.
const (
	upstream   = -1
	downstream = 1
)

// flows gives a node's inputs or outputs, whether they exist or not. One may come twice.
func (x *index) flows(n number, way int) iter.Seq[number] {
	return func(yield func(number) bool) {
		own, others := derivedFrom, produces
		if way == downstream {
			own, others = others, own
		}
		for _, a := range x.slots[n].out {
			if a.relation == own && !yield(a.other) {
				return
			}
		}
		for _, a := range x.slots[n].in {
			if a.relation == others && !yield(a.other) {
				return
			}
		}
	}
}
