package catalog

import (
	"math"
	"math/bits"
	"sync"
	"sync/atomic"
	"time"
)

type ranking struct {
	mutex   sync.Mutex
	isStale atomic.Bool
	at      atomic.Pointer[time.Time]
}

// vote is an edge along which rank flows.
type vote struct {
	from, to number
	weight   float32
}

// voteWeights are by relation. A read weighs 1 for each day that has one, so a dashboard that refreshes itself
// all day gains nothing by that.
var voteWeights = []float32{derivedFrom: 5, produces: 5, createdBy: 1, memberOf: 1, pins: 10, ownedBy: 1, followedBy: 10}

// votes has people vouch for what they read, follow and pin, and a resource for its inputs and its makers.
func (x *index) votes() (votes []vote, nodes int) {
	x.mutex.RLock()
	defer x.mutex.RUnlock()
	count := 0
	for _, s := range x.slots {
		count += len(s.out) + len(s.reads)
	}
	votes = make([]vote, 0, count)
	for n := range number(len(x.slots)) {
		if !x.exists(n) {
			continue
		}
		for _, a := range x.slots[n].out {
			v := vote{n, a.other, voteWeights[a.relation]}
			if a.relation == produces || a.relation == followedBy {
				v.from, v.to = v.to, v.from
			}
			if x.exists(a.other) {
				votes = append(votes, v)
			}
		}
		for _, r := range x.slots[n].reads {
			votes = append(votes, vote{r.person, n, float32(bits.OnesCount32(r.days))})
		}
	}
	return votes, len(x.slots)
}

func (x *index) rank() {
	x.ranking.mutex.Lock()
	defer x.ranking.mutex.Unlock()
	x.ranking.isStale.Store(false)
	x.ranking.at.Store(new(time.Now()))
	ranks := pageRank(x.votes())
	x.mutex.Lock()
	defer x.mutex.Unlock()
	for n, rank := range ranks {
		x.marks[n].rank = float32(rank) // which also drops what the order of a sum decides
	}
}

const damping = 0.85

// pageRank solves r = (1 − d) + d·Wᵀr, where each row of W is a node's votes as shares (Brin and Page 1998).
// Scaled to a sum of 1, that is the usual PageRank. Gonum's starts from random ranks, so it would order equal
// nodes differently each time; a test holds the two equal.
func pageRank(votes []vote, nodes int) []float64 {
	totals, ranks, next := make([]float64, nodes), make([]float64, nodes), make([]float64, nodes)
	for _, v := range votes {
		totals[v.from] += float64(v.weight)
	}
	for range 100 {
		for n := range next {
			next[n] = 1 - damping
		}
		for _, v := range votes {
			next[v.to] += damping * ranks[v.from] * float64(v.weight) / totals[v.from]
		}
		change := 0.0
		for n := range next {
			change = max(change, math.Abs(next[n]-ranks[n])/next[n])
		}
		if ranks, next = next, ranks; change < 1e-5 {
			break
		}
	}
	return ranks
}
