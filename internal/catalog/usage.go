package catalog

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// resourceKinds are those that people read.
var resourceKinds = []Kind{Metric, Table, Source, Experiment, Report, Dashboard, Chart, Post}

type used struct {
	node          number
	reads, people int
}

// TopReaders lists who read a node most.
func (g *Graph) TopReaders(ctx context.Context, id ID, limit int) ([]Usage, error) {
	var top []used
	err := g.at(id, func(s *sight, n number) {
		for _, r := range s.slots[n].reads {
			top = append(top, used{node: r.person, reads: int(r.count)})
		}
	})
	if err != nil {
		return nil, err
	}
	return g.usage(ctx, top, limit)
}

// Popular lists what a person reads most, or a team's members, or with no ID everybody.
func (g *Graph) Popular(ctx context.Context, who ID, limit int) ([]Usage, error) {
	var top []used
	if who == "" {
		return g.usage(ctx, g.mostRead(limit), limit)
	}
	err := g.at(who, func(s *sight, n number) {
		positions := map[number]int{}
		for _, member := range s.members(n) {
			for node, count := range s.readBy[member] {
				if !s.sees(node) || s.marks[node].is(Person, Team) {
					continue
				}
				at, ok := positions[node]
				if !ok {
					at, positions[node], top = len(top), len(top), append(top, used{node: node})
				}
				top[at].reads, top[at].people = top[at].reads+int(count), top[at].people+1
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return g.usage(ctx, top, limit)
}

// mostRead returns the nodes with the most readers.
func (g *Graph) mostRead(limit int) (top []used) {
	s := g.look()
	defer s.done()
	count := func(n number) used {
		u := used{node: n, people: len(s.slots[n].reads)}
		for _, r := range s.slots[n].reads {
			u.reads += int(r.count)
		}
		return u
	}
	list := newShortlist(Page{Limit: limit}, s.compareUses)
	for n := range s.all() {
		m := &s.marks[n]
		if m.readers > 0 && list.admits(used{n, math.MaxInt32, int(m.readers)}) && !m.is(Person, Team) {
			list.add(count(n))
		}
	}
	return list.page()
}

func (x *index) compareUses(a, b used) int {
	if order := cmp.Or(b.people-a.people, b.reads-a.reads); order != 0 {
		return order
	}
	return x.compare(a.node, b.node)
}

// members returns a person, or a team and all who are in it or in a team within it.
func (x *index) members(n number) []number {
	isMember, all := map[number]bool{n: true}, []number{n}
	for i := 0; i < len(all); i++ {
		for _, a := range x.slots[all[i]].in {
			if a.relation == memberOf && !isMember[a.other] {
				isMember[a.other], all = true, append(all, a.other)
			}
		}
	}
	return all
}

func (g *Graph) usage(ctx context.Context, all []used, limit int) ([]Usage, error) {
	s := g.look()
	top, _ := best(slices.Values(all), Page{Limit: limit}, s.compareUses)
	ids := make([]ID, len(top))
	for i, u := range top {
		ids[i] = s.slots[u.node].id
	}
	s.done()
	summaries, err := g.summaries(ctx, ids)
	usage := []Usage{}
	for i, summary := range summaries {
		if summary.ID != "" {
			usage = append(usage, Usage{summary, top[i].reads, top[i].people})
		}
	}
	return usage, err
}

// Related looks at up to relatedSample of a node's readers, and of each input's outputs. Whoever reads more than
// mostByHand nodes in the window is a program, and says nothing of what goes together.
const (
	relatedSample = 100
	mostByHand    = 2000
)

// Related lists what shares a node's readers or its inputs.
func (g *Graph) Related(ctx context.Context, id ID, limit int) ([]Summary, error) {
	list, err := g.listAt(ctx, id, func(s *sight, start number) ([]number, int) {
		// A score is the cosine of two nodes' readers, and for each input that they share, more the fewer others do.
		scores, shared := map[number]float64{}, map[number]int{}
		readers := s.slots[start].reads
		step := len(readers)/relatedSample + 1
		for i := 0; i < len(readers); i += step {
			if read := s.readBy[readers[i].person]; len(read) <= mostByHand {
				for n := range read {
					shared[n] += step
				}
			}
		}
		for n, count := range shared {
			scores[n] = float64(min(count, int(s.marks[n].readers))) / math.Sqrt(float64(len(readers))*float64(s.marks[n].readers))
		}
		for _, input := range s.next([]number{start}, upstream, nil) {
			siblings := s.next([]number{input}, downstream, nil)
			closest, _ := best(slices.Values(siblings), Page{Limit: relatedSample}, s.compare)
			for _, sibling := range closest {
				scores[sibling] += 1 / math.Sqrt(float64(len(siblings)))
			}
		}
		var related []number
		for n := range scores {
			if n != start && s.seesAs(n, resourceKinds) {
				related = append(related, n)
			}
		}
		return best(slices.Values(related), Page{Limit: limit}, func(a, b number) int {
			if order := cmp.Or(trueFirst(s.marks[a].standing >= 0, s.marks[b].standing >= 0), cmp.Compare(scores[b], scores[a])); order != 0 {
				return order
			}
			return s.compare(a, b)
		})
	})
	return list.Nodes, err
}

// Unread lists the resources, of some kinds or of any, that nobody has read in 90 days, the longest unread first.
// To read a node is also to read all that it rests on.
func (g *Graph) Unread(ctx context.Context, page Page, kinds ...Kind) (list List, err error) {
	s := g.look()
	var unread []number
	unread, list.Total = best(slices.Values(s.unread(kinds)), page, func(a, b number) int {
		if x, y := s.slots[a].lastRead, s.slots[b].lastRead; x != y {
			return cmp.Compare(x, y)
		}
		return cmp.Compare(s.slots[a].id, s.slots[b].id)
	})
	ids := s.ids(unread)
	s.done()
	list.Nodes, err = g.Summaries(ctx, ids...)
	return list, err
}

// UnreadCounts says how many of each kind Unread would list.
func (g *Graph) UnreadCounts() map[Kind]int {
	s := g.look()
	defer s.done()
	perKind, counts := make([]int, len(Kinds)), map[Kind]int{}
	for _, n := range s.unread(nil) {
		perKind[s.marks[n].kind]++
	}
	for _, kind := range resourceKinds {
		counts[kind] = perKind[positionIn(Kinds, kind)]
	}
	return counts
}

func (s *sight) unread(kinds []Kind) (unread []number) {
	isUsed := make([]bool, len(s.slots))
	var queue []number
	for n := range (&sight{index: s.index, shown: s.existing}).all() { // what only hidden nodes use must not look safe to drop
		if s.slots[n].lastRead > s.today-unreadAfter {
			isUsed[n], queue = true, append(queue, n)
		}
	}
	for i := 0; i < len(queue); i++ {
		for input := range s.flows(queue[i], upstream) {
			if !isUsed[input] {
				isUsed[input], queue = true, append(queue, input)
			}
		}
	}
	for n := range s.all(orList(kinds, resourceKinds)...) {
		if !isUsed[n] {
			unread = append(unread, n)
		}
	}
	return unread
}
