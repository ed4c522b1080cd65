package kernel

import (
	"math"

	"github.com/noctua-metrics/noctua/internal/packed"
	"github.com/noctua-metrics/noctua/scorecard/plan"
)

// total is a column's value for each row.
type total struct {
	values   []float64
	raw      []float64 // of a derived column, before its average and cap
	started  []bool    // whether a row has had a hit
	best     []float64 // of a minimum or maximum
	distinct packed.Index
}

func (t *total) reset(c *column, rows int) {
	if t.values = packed.Zeroed(t.values, rows); c.derived() {
		t.raw = packed.Zeroed(t.raw, rows)
	}
	switch c.op {
	case plan.Any:
		t.started = packed.Zeroed(t.started, rows)
	case plan.Min, plan.Max:
		t.started, t.best = packed.Zeroed(t.started, rows), packed.Zeroed(t.best, rows)
	case plan.Distinct:
		t.distinct.Reset()
	default:
	}
}

// steps is what each hit adds to its row. Every operation is a sum of those.
type steps struct {
	byRecord []uint64 // floats' bits
	mask     int32    // 0 where all are the first
}

var ones = steps{byRecord: []uint64{math.Float64bits(1)}}

func (s steps) of(h *hit) float64 { return math.Float64frombits(s.byRecord[h.record&s.mask]) }

func (w *worker) addHits(x *experiment, in *input, hits []hit, today dailySums) {
	if len(hits) == 0 {
		return
	}
	for _, i := range in.columns {
		c, t := &x.columns[i], &w.totals.columns[i]
		values, steps := t.values, w.stepsOf(c, t, hits)
		if c.derived() {
			values = t.raw
		}
		if today == nil {
			addUp(values, hits, steps)
		} else {
			today.addUp(x, i, hits, steps, w.totals.columns)
		}
		for j := 0; (c.op == plan.Min || c.op == plan.Max) && j < len(hits); j++ {
			values[hits[j].row] = t.best[hits[j].row] // without the steps' rounding
		}
	}
}

// addUp is not inlined, for the reason that letThrough is not.
//
//go:noinline
func addUp(values []float64, hits []hit, steps steps) {
	for i := range hits {
		values[hits[i].row] += steps.of(&hits[i])
	}
}

// values returns the unit's records so that a column's values stand at their offsets.
func (w *worker) values(c *column) []uint64 { return w.loaded[c.feed.index].records[c.value.word:] }

func (w *worker) stepsOf(c *column, t *total, hits []hit) steps {
	switch c.op {
	case plan.Count:
		return ones
	case plan.Sum:
		return steps{w.values(c), -1}
	default:
	}
	found := packed.Resized(w.totals.steps, len(w.loaded[c.feed.index].records))
	w.totals.steps = found
	switch c.op {
	case plan.Any:
		for _, h := range hits {
			found[h.record], t.started[h.row] = oneIf(!t.started[h.row]), true
		}
	case plan.Distinct:
		values := w.values(c)
		for _, h := range hits {
			_, added := t.distinct.Add(pairKey(h.row, values[h.record]))
			found[h.record] = oneIf(added)
		}
	default:
		values := w.values(c)
		for _, h := range hits {
			value, before := math.Float64frombits(values[h.record]), t.best[h.row]
			if !t.started[h.row] || (value > before) == (c.op == plan.Max) {
				t.best[h.row], t.started[h.row] = value, true
			}
			found[h.record] = math.Float64bits(t.best[h.row] - before)
		}
	}
	return steps{found, -1}
}

func oneIf(condition bool) uint64 { return math.Float64bits(1) * uint64(packed.Count(condition)) }

// pairKey is one to one: the second word gives the row, and with it the first gives the value.
func pairKey(row int32, value uint64) packed.Key {
	return packed.Key{First: packed.Scramble(value + uint64(row)*0x9e3779b97f4a7c15), Second: uint64(row)}
}
