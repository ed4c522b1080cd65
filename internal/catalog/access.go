package catalog

import (
	"iter"
	"slices"
	"strings"
)

// Access says what a visitor may not see. The zero value hides nothing.
//
// Hidden are the definitions that Allows refuses, the tables that such a source reads, the nodes in Hidden, all that
// is downstream of any of those or of a definition that does not exist, and the jobs that produce them. A definition that Allows accepts always shows.
type Access struct {
	// Key is equal only for accesses that hide the same. What they hide is worked out once for each.
	Key string
	// Allows is asked about each source, metric, dimension, experiment and report of ProjectOrigin, by its ID's key.
	Allows func(kind Kind, name string) bool
	Hidden []ID
	// Reads gives the tables that a refused source names, as its SQL has them. Only the warehouse knows which
	// table a short name means, so all that it can mean are hidden.
	Reads func(source string) []string
}

func (a Access) hidesNothing() bool { return a.Allows == nil && len(a.Hidden) == 0 }

// veil is what an access hides, while the index keeps its shape.
type veil struct {
	shape  int
	hidden []bool
	// shown is index.existing without those.
	shown []level
}

func (x *index) veilOf(access Access) *veil {
	if access.hidesNothing() {
		return nil
	}
	if v, ok := x.veils.Get(access.Key); ok && v.shape == x.shape {
		return v
	}
	v, allowed := &veil{x.shape, make([]bool, len(x.slots)), slices.Clone(x.existing)}, make([]bool, len(x.slots))
	var refused, queue []number
	for n := range number(len(x.slots)) {
		if x.marks[n].inProject && access.Allows != nil {
			if allowed[n] = access.Allows(x.slots[n].id.Kind(), x.slots[n].id.Key()); !allowed[n] {
				refused = append(refused, n)
			}
		}
	}
	hide := func(n number) {
		if !v.hidden[n] && !allowed[n] {
			v.hidden[n], queue = true, append(queue, n)
		}
	}
	for _, n := range refused {
		hide(n)
		for input := range x.flows(n, upstream) {
			if x.marks[n].is(Source) && x.marks[input].is(Table) {
				hide(input)
			}
		}
	}
	for _, n := range refused {
		if x.marks[n].is(Source) && access.Reads != nil {
			for _, name := range access.Reads(x.slots[n].id.Key()) {
				x.eachTableMeant(name, hide)
			}
		}
	}
	for n := range number(len(x.slots)) { // nothing says who may see what rests on a renamed or mistyped definition
		if !x.exists(n) && access.Allows != nil && x.marks[n].is(definedKinds...) && len(x.slots[n].in) > 0 && !strings.Contains(x.slots[n].id.Key(), "/") {
			hide(n)
		}
	}
	for _, id := range access.Hidden {
		if n, ok := x.numbers[x.aliases.resolve(id.Holder())]; ok {
			hide(n)
		}
	}
	for done := 0; done < len(queue); { // hide adds to it
		for output := range x.flows(queue[done], downstream) {
			hide(output)
		}
		done++
	}
	for _, n := range queue { // a job's SQL shows its output's columns, but its other outputs do not rest on that one
		for input := range x.flows(n, upstream) {
			v.hidden[input] = v.hidden[input] || x.marks[input].is(Job)
		}
	}
	for n, isHidden := range v.hidden {
		if isHidden || x.isOnlyOwner(number(n), v.hidden) {
			v.shown[n] = nowhere
		}
	}
	if access.Key != "" {
		x.veils.Add(access.Key, v)
	}
	return v
}

// isOnlyOwner reports whether all that is known of a person or a team is that they own or made hidden nodes.
func (x *index) isOnlyOwner(n number, hidden []bool) bool {
	if !x.marks[n].is(Person, Team) {
		return false
	}
	s := x.slots[n]
	return !s.isListed && len(s.out)+len(x.readBy[n]) == 0 && !slices.ContainsFunc(s.in, func(a arc) bool { return !hidden[a.other] })
}

func (x *index) eachTableMeant(name string, visit func(number)) {
	short := TableID("sql", name)
	_, _, own := short.place()
	for n := range x.having(nameKey(own)) {
		id := x.slots[n].id
		if _, _, other := id.place(); x.marks[n].is(Table) && strings.EqualFold(own, other) && mayShareSchema(short, id) {
			visit(n)
		}
	}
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
