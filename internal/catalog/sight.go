package catalog

import (
	"iter"
	"slices"
)

// sight is a look at the index through a veil. It holds the index still, so it must be brief, and one at a time.
type sight struct {
	*index
	veil  *veil
	shown []level
}

func (g *Graph) look() *sight {
	g.index.mutex.RLock()
	s := &sight{g.index, g.index.veilOf(g.access), g.index.existing}
	if s.veil != nil {
		s.shown = s.veil.shown
	}
	return s
}

func (s *sight) done() { s.mutex.RUnlock() }

func (s *sight) sees(n number) bool { return s.shown[n] != nowhere }

func (s *sight) find(id ID) (number, bool) {
	n, ok := s.numbers[s.aliases.resolve(id)]
	return n, ok && s.sees(n)
}

// mayName reports whether the visitor may hear of a node. Of one that is gone, nothing says what it rested on.
func (s *sight) mayName(id ID) bool {
	_, ok := s.find(id)
	return ok || s.veil == nil
}

// all gives the nodes that the visitor sees, of some kinds or of any.
func (s *sight) all(kinds ...Kind) iter.Seq[number] {
	return func(yield func(number) bool) {
		for n := range number(len(s.marks)) {
			if s.seesAs(n, kinds) && !yield(n) {
				return
			}
		}
	}
}

func (s *sight) seesAs(n number, kinds []Kind) bool {
	return s.sees(n) && (len(kinds) == 0 || slices.Contains(kinds, Kinds[s.marks[n].kind]))
}

// ref also serves for a node that does not exist, such as an editor whom nothing else names.
func (s *sight) ref(id ID) Ref {
	if n, ok := s.find(id); ok {
		return Ref{Kind: s.slots[n].id.Kind(), Name: s.slots[n].name, ID: s.slots[n].id, Left: s.marks[n].left}
	}
	_, _, name := id.place()
	return Ref{Kind: id.Kind(), Name: name, ID: id}
}

func (s *sight) ids(numbers []number) []ID {
	ids := make([]ID, len(numbers))
	for i, n := range numbers {
		ids[i] = s.slots[n].id
	}
	return ids
}
