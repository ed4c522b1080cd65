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
	err := g.at(id, func(s sight, n number) {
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
	s := g.look()
	var counts []bool // by person; nil for all
	if who != "" {
		n, ok := s.find(who)
		if !ok {
			s.done()
			return nil, notFound(who)
		}
		counts = s.members(n)
	}
	var top []used
	for n := range s.all() {
		if s.marks[n].readers == 0 || s.marks[n].is(Person, Team) {
			continue
		}
		u := used{node: n}
		for _, r := range s.slots[n].reads {
			if counts == nil || counts[r.person] {
				u.reads, u.people = u.reads+int(r.count), u.people+1
			}
		}
		if u.people > 0 {
			top = append(top, u)
		}
	}
	s.done()
	return g.usage(ctx, top, limit)
}

// members marks a person, or a team and all who are in it or in a team within it.
func (s sight) members(n number) []bool {
	isMember, queue := make([]bool, len(s.slots)), []number{n}
	isMember[n] = true
	for i := 0; i < len(queue); i++ {
		for _, a := range s.slots[queue[i]].in {
			if a.relation == memberOf && !isMember[a.other] {
				isMember[a.other], queue = true, append(queue, a.other)
			}
		}
	}
	return isMember
}

func (g *Graph) usage(ctx context.Context, all []used, limit int) ([]Usage, error) {
	s := g.look()
	top, _ := best(slices.Values(all), Page{Limit: limit}, func(a, b used) int {
		if order := cmp.Or(b.people-a.people, b.reads-a.reads); order != 0 {
			return order
		}
		return s.compare(a.node, b.node)
	})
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

// Related lists what shares a node's readers or its inputs.
func (g *Graph) Related(ctx context.Context, id ID, limit int) ([]Summary, error) {
	list, err := g.listAt(ctx, id, func(s sight, start number) ([]number, int) {
		// A score is the cosine of two nodes' readers, and for each input that they share, more the fewer others do.
		scores := make([]float32, len(s.slots))
		for _, input := range s.next([]number{start}, upstream, nil) {
			siblings := s.next([]number{input}, downstream, nil)
			for _, sibling := range siblings {
				scores[sibling] += float32(1 / math.Sqrt(float64(len(siblings))))
			}
		}
		isReader := make([]bool, len(s.slots))
		for _, r := range s.slots[start].reads {
			isReader[r.person] = true
		}
		readers := float64(s.marks[start].readers)
		var related []number
		for n := range s.all() {
			if s.marks[n].readers > 0 && readers > 0 {
				shared := 0.0
				for _, r := range s.slots[n].reads {
					if isReader[r.person] {
						shared++
					}
				}
				scores[n] += float32(shared / math.Sqrt(readers*float64(s.marks[n].readers)))
			}
			if scores[n] > 0 && n != start && s.marks[n].is(resourceKinds...) {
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
	isUsed := make([]bool, len(s.slots))
	var queue, unread []number
	for n := range (sight{index: s.index}).all() { // what only hidden nodes use must not look safe to drop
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
	unread, list.Total = best(slices.Values(unread), page, func(a, b number) int {
		return cmp.Or(cmp.Compare(s.slots[a].lastRead, s.slots[b].lastRead), cmp.Compare(s.slots[a].id, s.slots[b].id))
	})
	ids := s.ids(unread)
	s.done()
	list.Nodes, err = g.Summaries(ctx, ids...)
	return list, err
}
