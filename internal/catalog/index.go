package catalog

import (
	"iter"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
)

// index is the graph's shape and words, in memory. Texts and columns stay in the database. It is changed in
// place, since a second one beside it would double the server's memory.
type index struct {
	// updating is held from reading the database to applying what was read, so that an older state never follows a
	// newer. Its holder may read the fields below without mutex.
	updating sync.Mutex
	ranking  ranking
	veils    *lru.Cache[string, *veil]

	mutex   sync.RWMutex
	today   day
	aliases *aliases
	numbers map[ID]number
	slots   []*slot
	marks   []mark
	// existing is inName for each node that exists, and else nowhere.
	existing []level
	lexicon  lexicon
	// readBy holds each person's counts of reads, by node.
	readBy map[number]map[number]int32
	// lastNamed leads from a key to a chain, in namesakes, of all nodes that have had such a name or label. It counts from 1.
	lastNamed map[uint32]int32
	namesakes []namesake
	// shape differs whenever the nodes that an access shows may.
	shape int
	// spare is memory for the next slots, so that neighbours in number are neighbours in memory.
	spare []slot
}

func newIndex() *index {
	x := &index{aliases: newAliases(nil), numbers: map[ID]number{}, lexicon: newLexicon(), readBy: map[number]map[number]int32{}, lastNamed: map[uint32]int32{}}
	x.veils, _ = lru.New[string, *veil](64) // it fails only for a size of 0
	return x
}

func (x *index) exists(n number) bool { return x.existing[n] != nowhere }

func (x *index) setExists(n number, exists bool) {
	if exists != x.exists(n) {
		x.existing[n] ^= inName
		x.shape++
	}
}

// number stands for a node in one index. Any ID that an edge names has one, whether or not the node exists.
type number int32

type slot struct {
	id        ID
	name      string
	text      text
	out, in   []arc
	reads     []reading
	lastRead  day
	described bool
	// isListed is set for a person or a team that an origin tells of, beyond how an owner's name is spelt.
	isListed bool
}

// mark is what a search looks at for every node, kept small and side by side.
type mark struct {
	// nameKey and labelKey are hashes of their letters and digits.
	nameKey, labelKey uint32
	readers           int32
	rank              float32
	kind              uint8 // in Kinds
	nameWords         uint8
	// standing is 1 for certified, and -1 for deprecated or left.
	standing        int8
	inProject, left bool
}

type namesake struct {
	node     number
	previous int32
}

// arc is an edge, as one of its ends holds it.
type arc struct {
	other    number
	relation uint8 // in relations
}

var relations = []Relation{DerivedFrom, Produces, CreatedBy, MemberOf, Pins, OwnedBy, FollowedBy}

const (
	derivedFrom uint8 = iota
	produces
	createdBy
	memberOf
	pins
	ownedBy
	followedBy
)

// reading is one person's reads of one node, in the window.
type reading struct {
	person number
	count  int32
	// days has a bit for each day with a read.
	days uint32
}

func (m *mark) is(kinds ...Kind) bool { return slices.Contains(kinds, Kinds[m.kind]) }

func positionIn[T comparable](list []T, item T) uint8 { return uint8(slices.Index(list, item)) }

// number gives an ID a number, unless it has one.
func (x *index) number(id ID) number {
	id = x.aliases.resolve(id)
	n, ok := x.numbers[id]
	if !ok {
		if len(x.spare) == 0 {
			x.spare = make([]slot, 128)
		}
		s := &x.spare[0]
		n, s.id, x.spare = number(len(x.slots)), ID(strings.Clone(string(id))), x.spare[1:]
		x.numbers[s.id], x.slots, x.marks, x.existing = n, append(x.slots, s), append(x.marks, mark{kind: positionIn(Kinds, id.Kind())}), append(x.existing, nowhere)
		x.shape++
	}
	return n
}

// put makes the index agree with a record, and takes away the node's follows and reads.
func (x *index) put(r *record) {
	n, e := x.number(r.id), r.shown()
	for _, r := range x.slots[n].reads {
		delete(x.readBy[r.person], n)
	}
	x.slots[n].reads, x.slots[n].lastRead, x.marks[n].readers = nil, 0, 0
	var out []arc
	for _, l := range e.Links {
		out = append(out, arc{x.number(l.To), positionIn(relations, l.Relation)})
	}
	for _, owner := range e.Owners {
		out = append(out, arc{x.number(owner), ownedBy})
	}
	s := x.slots[n]
	if s.described = r.isDescribed(); !s.described && !r.id.isPeople() {
		// Its lineage still carries what is hidden through it.
		out = slices.DeleteFunc(out, func(a arc) bool { return a.relation != derivedFrom && a.relation != produces })
	}
	x.relink(n, slices.Clone(union(out, nil)))
	if s.name = e.Name; strings.HasSuffix(string(s.id), e.Name) {
		s.name = string(s.id)[len(s.id)-len(e.Name):] // to share its memory
	}
	m := &x.marks[n]
	isListed := r.id.isPeople() && slices.ContainsFunc(r.accounts, func(a account) bool { return a.origin != OwnersOrigin })
	if m.inProject != r.isInProject() || s.isListed != isListed {
		s.isListed = isListed
		x.shape++
	}
	if !r.id.isPeople() {
		x.setExists(n, s.described)
	}
	m.inProject, m.left, m.standing = r.isInProject(), e.Left, 0
	switch {
	case e.Status == Deprecated || e.Left:
		m.standing = -1
	case e.Status == Certified:
		m.standing = 1
	}
	for old, name := range map[*uint32]string{&m.nameKey: e.Name, &m.labelKey: e.Label} {
		if key := nameKey(name); key != *old {
			if *old = key; key != 0 {
				x.namesakes = append(x.namesakes, namesake{n, x.lastNamed[key]})
				x.lastNamed[key] = int32(len(x.namesakes))
			}
		}
	}
	m.nameWords = x.lexicon.put(n, &s.text, e, r.accounts)
}

func (x *index) relink(n number, out []arc) {
	s := x.slots[n]
	shapes := func(a arc) bool { return a.relation != followedBy }
	old := make(map[arc]bool, len(s.out))
	for _, a := range s.out {
		old[a] = true
	}
	for _, a := range out {
		if !old[a] {
			x.slots[a.other].in = append(x.slots[a.other].in, arc{n, a.relation})
			if shapes(a) {
				x.shape++
			}
		}
		delete(old, a)
	}
	for a := range old {
		other := x.slots[a.other]
		other.in = slices.DeleteFunc(other.in, func(back arc) bool { return back == arc{n, a.relation} })
		if shapes(a) {
			x.shape++
		}
	}
	s.out = out
}

// settle makes a person or a team exist for as long as anything names it.
func (x *index) settle(n number) {
	s := x.slots[n]
	if !x.marks[n].is(Person, Team) {
		return
	}
	if s.name == "" {
		x.put(&record{id: s.id})
	}
	x.setExists(n, s.described || len(s.in)+len(s.out)+len(x.readBy[n]) > 0)
}

// apply takes in some records, with all of their nodes' uses.
func (x *index) apply(records []*record, uses []use) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	var unsettled []number
	noteNeighbours := func() {
		for _, r := range records {
			n := x.number(r.id)
			unsettled = append(unsettled, n)
			for _, a := range x.slots[n].out {
				unsettled = append(unsettled, a.other)
			}
			for _, r := range x.slots[n].reads {
				unsettled = append(unsettled, r.person)
			}
		}
	}
	noteNeighbours()
	for _, r := range records {
		x.put(r)
	}
	for _, u := range uses {
		x.addUse(u)
	}
	noteNeighbours()
	for _, n := range unsettled {
		x.settle(n)
	}
	x.ranking.isStale.Store(true)
}

// having gives the nodes whose name or label has a key, and some whose once had. One may come twice.
func (x *index) having(key uint32) iter.Seq[number] {
	return func(yield func(number) bool) {
		for at := x.lastNamed[key]; at != 0 && yield(x.namesakes[at-1].node); {
			at = x.namesakes[at-1].previous
		}
	}
}
