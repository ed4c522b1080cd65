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
}

type gates struct {
	window
	bySubject []gate
}

// place is where a member's events are added up.
type place struct{ row, group int32 }

// origin is an event's subject and record. As one word they take one load and one store, where a struct takes two.
type origin uint64

func originOf(e event) origin    { return origin(uint32(e.subject)) | origin(uint32(e.record))<<32 }
func (o origin) subject() uint32 { return uint32(o) }
func (o origin) record() int32   { return int32(o >> 32) }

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
	x.openGates(bySubject, win, &w.roster)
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
	return w.appendHits(0, w.eventsOf(in, first, end), w.gatesOf(x, &in.window), 0)
}

// datedHits is allHits with each group counted on from its day's place in the history.
func (w *worker) datedHits(x *experiment, in *input, daySize int) (hits []hit) {
	gates := w.gatesOf(x, &in.window)
	for day := x.firstDay; day < x.endDay; day++ {
		hits = w.appendHits(len(hits), w.eventsOf(in, day, day+1), gates, (day-x.firstDay)*daySize)
	}
	return hits
}

// dayHits returns those that count from a given day on.
func (w *worker) dayHits(x *experiment, in *input, win *window, day int) []hit {
	if win.lag == 0 {
		return w.appendHits(0, w.eventsOf(in, day, day+1), w.gatesOf(x, win), 0)
	}
	due := span{max(x.axis.starts[day]-win.lag, 0), max(x.axis.starts[day+1]-win.lag, 0)}
	w.unsorted = w.unsorted[:0]
	for _, e := range w.eventsOf(in, x.axis.day(due.from), x.axis.day(due.to)+1) {
		if due.holds(e.time) {
			w.unsorted = append(w.unsorted, e)
		}
	}
	return w.appendHits(0, w.unsorted, w.gatesOf(x, win), 0)
}

// appendHits returns the first few of the last hits, and then those of some events, with their groups counted on from the given one.
func (w *worker) appendHits(kept int, events []event, gates []gate, firstGroup int) []hit {
	t := &w.totals
	t.passed = packed.Resized(t.passed, len(events))
	passed := t.passed[:letThrough(t.passed, events, gates)]
	t.hits = slices.Grow(t.hits[:kept], len(passed))[:kept+len(passed)]
	locate(t.hits[kept:], passed, t.places, int32(firstGroup))
	return t.hits
}

//go:noinline
func locate(hits []hit, passed []origin, places []place, firstGroup int32) {
	for i, o := range passed[:len(hits)] {
		p := places[o.subject()]
		hits[i] = hit{place{p.row, p.group + firstGroup}, o.record()}
	}
}

// letThrough notes the events that pass their gates, and counts them. Inlined, it would run out of registers.
//
//go:noinline
func letThrough(passed []origin, events []event, gates []gate) (kept int) {
	for _, e := range events {
		o := originOf(e)
		g := &gates[o.subject()]
		passed[kept] = o
		_, isWithin := bits.Sub64(uint64(e.time-g.from), g.length, 0)
		sum, _ := bits.Add64(uint64(kept), 0, isWithin)
		kept = int(sum)
	}
	return kept
}
