package catalog

import (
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
	var tableNames []string
	for _, n := range refused {
		if x.marks[n].is(Source) && access.Reads != nil {
			tableNames = append(tableNames, access.Reads(x.slots[n].id.Key())...)
		}
	}
	x.eachTableMeant(tableNames, hide)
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

// eachTableMeant goes by IDs, since an origin can give a table any name, and one that only edges tell of has none.
func (x *index) eachTableMeant(names []string, visit func(number)) {
	ending := func(id ID) string { return strings.ToLower(string(id[strings.LastIndexAny(string(id), "./")+1:])) }
	byEnding := map[string][]ID{} // which spares taking every ID apart
	for _, name := range names {
		short := TableID("sql", name)
		byEnding[ending(short)] = append(byEnding[ending(short)], short)
	}
	for n := 0; n < len(x.slots) && len(names) > 0; n++ {
		if !x.marks[n].is(Table) {
			continue
		}
		id := x.slots[n].id
		for _, short := range byEnding[ending(id)] {
			_, _, own := short.place()
			if _, _, other := id.place(); strings.EqualFold(own, other) && mayShareSchema(short, id) {
				visit(number(n))
			}
		}
	}
}
