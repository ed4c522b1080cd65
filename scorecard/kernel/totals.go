package kernel

import (
	"github.com/noctua-metrics/noctua/internal/packed"
	"github.com/noctua-metrics/noctua/scorecard/plan"
)

// totals is the per-subject columns of one experiment in one unit, and the buffers that fill them.
type totals struct {
	columns []total
	gates   []gates
	hits    []hit
	places  []place // by subject
	passed  []origin
	steps   []uint64 // by record

	// For cuts of events, whose rows are pairs of a member and a segment.
	pairs      packed.Index
	byInput    [][]hit
	rowCells   []int32
	rowMembers []int32
}

func (t *totals) reset(x *experiment, rows int) {
	t.columns = packed.Resized(t.columns, len(x.columns))
	for i := range x.columns {
		t.columns[i].reset(&x.columns[i], rows)
	}
}

// total adds up each member's events.
func (w *worker) total(x *experiment, t *tally) {
	w.totals.reset(x, len(w.roster.members))
	w.totals.gates, w.totals.places = w.totals.gates[:0], packed.Resized(w.totals.places, w.exposed)
	for row := range w.roster.members {
		m := &w.roster.members[row]
		w.totals.places[m.subject] = place{int32(row), m.group}
	}
	for _, in := range x.inputs {
		if !x.HasDailyTotals() || in.window.settled {
			w.addHits(x, in, w.allHits(x, in), nil)
		}
	}
	t.history.enter(w.roster.members, w.totals.columns)
	if x.HasDailyTotals() {
		w.totalDays(x, t)
	} else {
		w.endDay(x, t, x.endDay-1)
	}
	t.history.leave(w.roster.members, w.roster.staying, w.totals.columns)
}

// totalDays goes day by day, so that the history can follow the changes.
func (w *worker) totalDays(x *experiment, t *tally) {
	w.daily = w.daily[:0]
	for _, in := range x.inputs {
		switch {
		case in.window.settled:
		case t.history != nil && x.movesAlone(in):
			w.addHits(x, in, w.datedHits(x, in, t.history.daySize), t.history.sums)
		default:
			w.daily = append(w.daily, in)
		}
	}
	for day := x.firstDay; day < x.endDay; day++ {
		for _, in := range w.daily {
			w.addDay(x, in, day, t.history.day(day))
		}
		w.endDay(x, t, day)
	}
}

// movesAlone reports whether an input's partners all stand still, so that its days need not take turns with theirs.
func (x *experiment) movesAlone(in *input) bool {
	for _, c := range in.columns {
		for _, p := range x.columns[c].partners {
			if !x.columns[p.column].window.settled {
				return false
			}
		}
	}
	return in.window.lag == 0
}

func (w *worker) addDay(x *experiment, in *input, day int, today dailySums) {
	win := in.window
	if win.closing {
		// Each snapshot takes the place of the last.
		if day >= x.closeDay || win.snapshots.latest[day] != day {
			return
		}
		for _, c := range in.columns {
			w.totals.columns[c].reset(&x.columns[c], len(w.roster.members))
		}
		win.closing = false
	}
	w.addHits(x, in, w.dayHits(x, in, &win, day), today)
}

// endDay does what is done with the totals as they stand, where the history cannot just follow their changes.
func (w *worker) endDay(x *experiment, t *tally, day int) {
	if x.restated {
		w.derive(x, day, nil, t)
	}
	if t.exactDays != nil {
		w.foldDay(x, t, day)
	}
}

// derive works out the averages and caps for a day. The rows are of the given members or, with a
// tally, the members themselves.
func (w *worker) derive(x *experiment, day int, members []int32, t *tally) {
	r := &w.roster
	for i := range x.columns {
		c, total := &x.columns[i], &w.totals.columns[i]
		if !c.derived() {
			continue
		}
		copy(total.values, total.raw)
		for row := 0; c.averages && row < len(total.values); row++ {
			m := row
			if t == nil {
				m = int(members[row])
			}
			first, end := x.balanceDays(c.window, r, &r.members[m], day)
			total.values[row] /= float64(max(c.window.snapshots.between(first, end), 1))
		}
		if c.caps == nil {
			continue
		}
		limit := c.caps[day-x.firstDay]
		if t != nil {
			t.observeCap(x, i, day, r, total.values, limit)
		}
		for row, value := range total.values {
			if value > limit && value != 0 {
				total.values[row] = limit
			}
		}
	}
}

// segmentsOf returns the way to a hit's segment in a cut of events, or nil if the feed has none.
func (w *worker) segmentsOf(c *cut, f *feed) func(hit) int32 {
	records := w.loaded[f.index].records
	if c.kind == plan.SinceEntry {
		return func(h hit) int32 {
			return int32(w.axis.day(int64(f.time.Of(records, int(h.record))))) - w.roster.members[h.row].entryDay
		}
	}
	for i, l := range c.labels {
		if l.feed == f {
			return func(h hit) int32 { return c.segmentOf[i][l.Of(records, int(h.record))] }
		}
	}
	return nil
}

// totalSegments fills the columns with a row for each segment that a staying member has events in,
// and returns the rows' cells.
func (w *worker) totalSegments(x *experiment, c *cut) []int32 {
	t := &w.totals
	t.pairs.Reset()
	t.byInput, t.rowCells, t.rowMembers = packed.Resized(t.byInput, len(x.inputs)), t.rowCells[:0], t.rowMembers[:0]
	for i, in := range x.inputs {
		t.byInput[i] = t.byInput[i][:0]
		segmentOf := w.segmentsOf(c, in.feed)
		if segmentOf == nil {
			continue
		}
		for _, h := range w.allHits(x, in) {
			if int(h.row) >= w.roster.staying {
				continue
			}
			segment := segmentOf(h)
			row, added := t.pairs.Add(pairKey(h.row, uint64(segment)))
			if added {
				t.rowCells, t.rowMembers = append(t.rowCells, segment*int32(x.groups())+h.group), append(t.rowMembers, h.row)
			}
			t.byInput[i] = append(t.byInput[i], hit{place{row, h.group}, h.record})
		}
	}
	t.reset(x, len(t.rowCells))
	for i, in := range x.inputs {
		w.addHits(x, in, t.byInput[i], nil)
	}
	w.derive(x, x.endDay-1, t.rowMembers, nil)
	return t.rowCells
}
