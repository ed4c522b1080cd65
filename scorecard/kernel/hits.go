package kernel

import (
	"math/bits"
	"slices"

	"github.com/noctua-metrics/noctua/internal/packed"
)

// gate holds the times at which a subject's events count. A subject that is not a member has none.
type gate struct {
	from   int64
	length uint64
	place
}

type gates struct {
	window
	bySubject []gate
}

// place is where a member's events are added up.
type place struct{ row, group int32 }

// hit is an event that counts.
type hit struct {
	place
	record int32
}

func (w *worker) gatesOf(x *experiment, win *window) []gate {
	all := w.totals.gates
	for i := range all {
		if all[i].window == *win {
			return all[i].bySubject
		}
	}
	all = slices.Grow(all, 1)[:len(all)+1] // with the buffer that it had before
	bySubject := packed.Zeroed(all[len(all)-1].bySubject, w.exposed)
	all[len(all)-1], w.totals.gates = gates{*win, bySubject}, all
	for row := range w.roster.members {
		m := &w.roster.members[row]
		from, to := x.bounds(win, &w.roster, m)
		bySubject[m.subject] = gate{from, uint64(max(to-from, 0)), place{int32(row), m.group}}
	}
	return bySubject
}

// allHits returns an input's events that pass their subjects' gates.
func (w *worker) allHits(x *experiment, in *input) []hit {
	first, end := x.firstDay, x.endDay
	switch {
	case in.window.timeless:
		first, end = 0, 1
	case in.window.precedes:
		first, end = x.axis.day(x.known.from), x.closeDay
	}
	return w.appendHits(0, w.loaded[in.feed.index].byFlag[in.flag].between(first, end), w.gatesOf(x, &in.window))
}

// datedHits is allHits with each group counted on from its day's place in the history.
func (w *worker) datedHits(x *experiment, in *input, daySize int) (hits []hit) {
	events, gates := &w.loaded[in.feed.index].byFlag[in.flag], w.gatesOf(x, &in.window)
	for day := x.firstDay; day < x.endDay; day++ {
		earlier := len(hits)
		hits = w.appendHits(earlier, events.between(day, day+1), gates)
		for i, today := 0, hits[earlier:]; i < len(today); i++ {
			today[i].group += int32((day - x.firstDay) * daySize)
		}
	}
	return hits
}

// dayHits returns those that count from a given day on.
func (w *worker) dayHits(x *experiment, in *input, win *window, day int) []hit {
	events := &w.loaded[in.feed.index].byFlag[in.flag]
	if win.lag == 0 {
		return w.appendHits(0, events.between(day, day+1), w.gatesOf(x, win))
	}
	due := span{max(x.axis.starts[day]-win.lag, 0), max(x.axis.starts[day+1]-win.lag, 0)}
	w.unsorted = w.unsorted[:0]
	for _, e := range events.between(x.axis.day(due.from), x.axis.day(due.to)+1) {
		if due.holds(e.time) {
			w.unsorted = append(w.unsorted, e)
		}
	}
	return w.appendHits(0, w.unsorted, w.gatesOf(x, win))
}

// appendHits returns the first few of the last hits, and then those of some events.
func (w *worker) appendHits(kept int, events []event, gates []gate) []hit {
	t := &w.totals
	t.passed = packed.Resized(t.passed, len(events))
	passed := t.passed[:letThrough(t.passed, events, gates)]
	t.hits = slices.Grow(t.hits[:kept], len(passed))[:kept+len(passed)]
	for i, hits := 0, t.hits[kept:]; i < len(hits); i++ {
		e := &events[passed[i]]
		hits[i] = hit{gates[e.subject].place, e.record}
	}
	return t.hits
}

// letThrough notes the events that pass their gates, and counts them. Inlined, it would run out of registers.
//
//go:noinline
func letThrough(passed []int32, events []event, gates []gate) (kept int) {
	for i, e := range events {
		g := &gates[e.subject]
		passed[kept] = int32(i)
		_, isWithin := bits.Sub64(uint64(e.time-g.from), g.length, 0)
		sum, _ := bits.Add64(uint64(kept), 0, isWithin)
		kept = int(sum)
	}
	return kept
}
