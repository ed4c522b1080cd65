package catalog

import (
	"context"
	"slices"
)

// Edges returns a node's edges, both ways, up to MaxLimit of each relation each way.
func (g *Graph) Edges(id ID) []Edge {
	edges := []Edge{}
	_ = g.at(id, func(s *sight, n number) { // a node that does not exist has none
		for _, direction := range []Direction{Out, In} {
			for _, relation := range relations {
				others, _ := s.neighbours(n, relation, direction, Page{Limit: MaxLimit}, nil)
				for _, other := range others {
					edge := Edge{s.slots[n].id, relation, s.slots[other].id}
					if direction == In {
						edge.From, edge.To = edge.To, edge.From
					}
					edges = append(edges, edge)
				}
			}
		}
	})
	return edges
}

// Neighbours lists the nodes one edge away, of some kinds or of any. Pins come in their order, and others the best first.
func (g *Graph) Neighbours(ctx context.Context, id ID, relation Relation, direction Direction, page Page, kinds ...Kind) (List, error) {
	if !slices.Contains(relations, relation) {
		return List{}, refuse(ErrInvalid, "unknown relation %.80q", relation)
	}
	return g.listAt(ctx, id, func(s *sight, n number) ([]number, int) { return s.neighbours(n, relation, direction, page, kinds) })
}

func (s *sight) neighbours(n number, relation Relation, direction Direction, page Page, kinds []Kind) (some []number, total int) {
	arcs, wanted := s.slots[n].out, positionIn(relations, relation)
	if direction == In {
		arcs = s.slots[n].in
	}
	for _, a := range arcs {
		if a.relation == wanted && s.seesAs(a.other, kinds) {
			some = append(some, a.other)
		}
	}
	if relation == Pins && direction == Out {
		return pageOf(some, page), len(some)
	}
	return best(slices.Values(some), page, s.compare)
}

func (g *Graph) listAt(ctx context.Context, id ID, pick func(*sight, number) (some []number, total int)) (list List, err error) {
	var ids []ID
	err = g.at(id, func(s *sight, n number) {
		var some []number
		some, list.Total = pick(s, n)
		ids = s.ids(some)
	})
	if err == nil {
		list.Nodes, err = g.Summaries(ctx, ids...)
	}
	return list, err
}
