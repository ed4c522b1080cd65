package catalog

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
)

// index is the graph's shape and words, in memory. Texts and columns stay in the database.
type index struct {
	// today and aliases never change: a new index replaces this one.
	today   day
	aliases *aliases
	// position is the last entry of the feed that it has taken in.
	position atomic.Int64
	isBehind atomic.Bool
	// updating is held from reading the database to applying what was read, so that an older state never follows a newer.
	updating sync.Mutex
	ranking  ranking
	veils    *lru.Cache[string, *veil]

	mutex   sync.RWMutex
	numbers map[ID]number
	slots   []*slot
	marks   []mark
	lexicon lexicon
	// lastNamed leads from a name's key to a chain, in namesakes, of all nodes that have had it. It counts from 1.
	lastNamed map[uint32]int
	namesakes []namesake
	// shape differs whenever what an access hides may.
	shape int
}

// number stands for a node in one index. Any ID that an edge names has one, whether or not the node exists.
type number int32

type slot struct {
	id      ID
	name    string
	text    text
	out, in []arc
	reads   []reading
	// mentions counts a person's readings and followings.
	mentions  int32
	lastRead  day
	described bool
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
	standing                int8
	exists, inProject, left bool
}

type namesake struct {
	node     number
	previous int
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
		id = ID(strings.Clone(string(id)))
		n = number(len(x.slots))
		x.numbers[id], x.slots, x.marks = n, append(x.slots, &slot{id: id}), append(x.marks, mark{kind: positionIn(Kinds, id.Kind())})
		x.shape++
	}
	return n
}

// buildIndex reads the whole catalog.
func buildIndex(ctx context.Context, q querier, today day) (*index, error) {
	x := &index{today: today, numbers: map[ID]number{}, lexicon: newLexicon(), lastNamed: map[uint32]int{}}
	x.veils, _ = lru.New[string, *veil](64) // it fails only for a size of 0
	position, err := feedPosition(ctx, q)
	if err != nil {
		return nil, err
	}
	x.position.Store(position)
	var people []*record
	if err := eachRecord(ctx, q, peopleOnly, withColumns, func(r *record) { people = append(people, r) }); err != nil {
		return nil, err
	}
	x.aliases = newAliases(people)
	whole := map[ID]*record{}
	for _, r := range people {
		id := x.aliases.resolve(r.id)
		if whole[id] == nil {
			whole[id] = &record{id: id}
		}
		whole[id].absorb(r)
	}
	for _, r := range people {
		if merged := whole[r.id]; merged != nil {
			x.put(merged)
		}
	}
	// Decoding and indexing take about as long as each other.
	records, done := make(chan *record, 256), make(chan struct{})
	go func() {
		defer close(done)
		for r := range records {
			x.put(r)
		}
	}()
	err = eachRecord(ctx, q, exceptPeople, withColumns, func(r *record) { records <- r })
	close(records)
	if <-done; err != nil {
		return nil, err
	}
	if err := eachUse(ctx, q, allNodes, today, x.addUse); err != nil {
		return nil, err
	}
	for n := range x.slots {
		x.settle(number(n))
	}
	x.rank()
	return x, nil
}

// put makes the index agree with a record, but for its follows and reads.
func (x *index) put(r *record) {
	n, e := x.number(r.id), r.shown()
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
	x.relink(n, union(out, nil))
	if s.name = e.Name; strings.HasSuffix(string(s.id), e.Name) {
		s.name = string(s.id)[len(s.id)-len(e.Name):] // to share its memory
	}
	m := &x.marks[n]
	if m.inProject != r.isInProject() {
		x.shape++
	}
	m.exists, m.inProject, m.left, m.standing = s.described, r.isInProject(), e.Left, 0
	switch {
	case e.Status == Deprecated || e.Left:
		m.standing = -1
	case e.Status == Certified:
		m.standing = 1
	}
	if key := nameKey(e.Name); key != m.nameKey {
		x.namesakes = append(x.namesakes, namesake{n, x.lastNamed[key]})
		m.nameKey, x.lastNamed[key] = key, len(x.namesakes)
	}
	m.labelKey = nameKey(e.Label)
	m.nameWords = x.lexicon.put(n, &s.text, e, r.accounts)
}

func (x *index) relink(n number, out []arc) {
	s := x.slots[n]
	isLineage := func(a arc) bool { return a.relation == derivedFrom || a.relation == produces }
	old := make(map[arc]bool, len(s.out))
	for _, a := range s.out {
		old[a] = true
	}
	for _, a := range out {
		if !old[a] {
			x.slots[a.other].in = append(x.slots[a.other].in, arc{n, a.relation})
			if isLineage(a) {
				x.shape++
			}
		}
		delete(old, a)
	}
	for a := range old {
		other := x.slots[a.other]
		other.in = slices.DeleteFunc(other.in, func(back arc) bool { return back == arc{n, a.relation} })
		if isLineage(a) {
			x.shape++
		}
	}
	s.out = out
}

// settle makes a person or a team exist for as long as anything names it.
func (x *index) settle(n number) {
	s := x.slots[n]
	if !s.id.isPeople() {
		return
	}
	if s.name == "" {
		x.put(&record{id: s.id})
	}
	x.marks[n].exists = s.described || len(s.in)+len(s.out) > 0 || s.mentions > 0
}

// use is a follow, a day's reads by a person, or with no person the last read.
type use struct {
	node, person ID
	isFollow     bool
	day          day
	count        int64
}

// eachUse gives the reads of one node by one person together.
func eachUse(ctx context.Context, q querier, among scope, today day, visit func(use)) error {
	var u use
	for _, query := range []string{
		"SELECT node, person, true, 0, 0 FROM catalog_follows WHERE ",
		"SELECT node, '', false, day, 0 FROM catalog_last_reads WHERE ",
		"SELECT node, person, false, day, count FROM catalog_reads WHERE ",
	} {
		err := eachRow(ctx, q, query+among.where+" ORDER BY 1, 2", among.args, []any{&u.node, &u.person, &u.isFollow, &u.day, &u.count}, func() error {
			if u.count == 0 || u.day > today-readWindow {
				visit(u)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *index) addUse(u use) {
	n := x.number(u.node)
	s := x.slots[n]
	if u.person == "" {
		s.lastRead = max(s.lastRead, u.day)
		return
	}
	person := x.number(u.person)
	if u.isFollow {
		if follow := (arc{person, followedBy}); !slices.Contains(s.out, follow) {
			s.out, x.slots[person].in = append(s.out, follow), append(x.slots[person].in, arc{n, followedBy})
		}
		return
	}
	at, isKnown := slices.BinarySearchFunc(s.reads, person, func(r reading, person number) int { return int(r.person - person) })
	if !isKnown {
		s.reads = slices.Insert(s.reads, at, reading{person: person})
		x.slots[person].mentions++
		x.marks[n].readers++
	}
	r := &s.reads[at]
	r.count, r.days = int32(min(int64(r.count)+u.count, math.MaxInt32)), r.days|1<<max(x.today-u.day, 0)
}

// refresh takes in the present state of some nodes. It reports false, and changes nothing, where only a new
// index can: when people's aliases have changed.
func (x *index) refresh(ctx context.Context, q querier, ids []ID) (bool, error) {
	var people []ID
	ids = slices.Clone(ids)
	for i, id := range ids {
		if ids[i] = x.aliases.resolve(id); id.isPeople() {
			people = append(people, id)
		}
	}
	ids = union(ids, nil)
	if len(people) > 0 {
		claims := map[ID][]claim{}
		err := eachRecord(ctx, q, only(people...), withoutColumns, func(r *record) { claims[r.id] = claimsOf(r) })
		if err != nil || slices.ContainsFunc(people, func(id ID) bool { return !slices.Equal(claims[id], x.aliases.claims[id]) }) {
			return false, err
		}
	}
	records, err := loadRecords(ctx, q, x.aliases, ids, withColumns)
	if err != nil {
		return false, err
	}
	var uses []use
	if err := eachUse(ctx, q, only(x.aliases.spellings(ids...)...), x.today, func(u use) { uses = append(uses, u) }); err != nil {
		return false, err
	}

	x.mutex.Lock()
	defer x.mutex.Unlock()
	var unsettled []number
	noteNeighbours := func(n number) {
		unsettled = append(unsettled, n)
		for _, a := range x.slots[n].out {
			unsettled = append(unsettled, a.other)
		}
		for _, r := range x.slots[n].reads {
			unsettled = append(unsettled, r.person)
		}
	}
	for _, id := range ids {
		n := x.number(id)
		noteNeighbours(n)
		for _, r := range x.slots[n].reads {
			x.slots[r.person].mentions--
		}
		x.slots[n].reads, x.marks[n].readers = nil, 0
		x.put(records[id])
	}
	for _, u := range uses {
		x.addUse(u)
	}
	for _, id := range ids {
		noteNeighbours(x.number(id))
	}
	for _, n := range unsettled {
		x.settle(n)
	}
	x.ranking.isStale.Store(true)
	return true, nil
}
