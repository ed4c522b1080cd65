package plan

import (
	"iter"

	"github.com/noctua-metrics/noctua/stats"
)

// timeline finds each day's moments from samples that each hold on a run of days. It only ever merges,
// for taking a sample out again would lose digits.
type timeline struct {
	shape *stats.Shape
	// nodes is a binary tree whose leaves, the second half, are the days. Node n is the parent of 2n and 2n+1.
	nodes []stats.Moments
	// arrivals holds how each day changed the number of subjects. Those in no sample have only zeros.
	arrivals []int64
}

func newTimeline(shape *stats.Shape, days int) *timeline {
	return &timeline{shape: shape, nodes: make([]stats.Moments, 2*days), arrivals: make([]int64, days+1)}
}

// add takes in a sample that holds from one day until before another.
func (t *timeline) add(from, until int, m stats.Moments) {
	days := len(t.nodes) / 2
	for from, until = from+days, until+days; from < until; from, until = (from+1)/2, until/2 {
		if from%2 == 1 {
			t.merge(from, m)
		}
		if until%2 == 1 {
			t.merge(until-1, m)
		}
	}
}

func (t *timeline) merge(node int, m stats.Moments) {
	if t.nodes[node].Shape == nil {
		t.nodes[node] = t.shape.Zeros(0)
	}
	t.nodes[node].Merge(m)
}

// count takes in subjects that count from one day until before another.
func (t *timeline) count(from, until int, subjects int64) {
	if from < until {
		t.arrivals[from] += subjects
		t.arrivals[until] -= subjects
	}
}

// days yields the moments of each day that has subjects.
func (t *timeline) days() iter.Seq2[int, stats.Moments] {
	return func(yield func(int, stats.Moments) bool) {
		var subjects int64
		days := len(t.nodes) / 2
		for day := range days {
			m := t.shape.Zeros(0)
			for node := day + days; node > 0; node /= 2 {
				m.Merge(t.nodes[node])
			}
			subjects += t.arrivals[day]
			if m.Merge(t.shape.Zeros(float64(subjects) - m.N)); subjects > 0 && !yield(day, m) {
				return
			}
		}
	}
}
