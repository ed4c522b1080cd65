package kernel

import (
	"math"

	"github.com/noctua-metrics/noctua/internal/packed"
	"github.com/noctua-metrics/noctua/scorecard/plan"
)

// totals is the per-subject columns of one experiment in one unit, and the buffers that fill them.
type totals struct {
	columns []total
	gates   []gates
	hits    []hit
	passed  []int32
	changes []change

	// For cuts of events, whose rows are pairs of a member and a segment.
	pairs      packed.Index
	byInput    [][]hit
	rowCells   []int32
	rowMembers []int32
}

// total is a column's value for each row.
type total struct {
	values   []float64
	raw      []float64 // of a derived column, before its average and cap
	started  []bool    // of a minimum or maximum
	distinct packed.Index
}

// change is a row's value before and after a hit.
type change struct{ before, after float64 }

func (t *totals) reset(x *experiment, rows int) {
	t.columns = packed.Resized(t.columns, len(x.columns))
	for i := range x.columns {
		t.columns[i].reset(&x.columns[i], rows)
	}
}

func (t *total) reset(c *column, rows int) {
	if t.values = packed.Zeroed(t.values, rows); c.derived() {
		t.raw = packed.Zeroed(t.raw, rows)
	}
	switch c.op {
	case plan.Min, plan.Max:
		t.started = packed.Zeroed(t.started, rows)
	case plan.Distinct:
		t.distinct.Reset()
	default:
	}
}

// total adds up each member's events. It goes day by day, so that the history can follow the changes.
func (w *worker) total(x *experiment, t *tally) {
	w.totals.reset(x, len(w.roster.members))
	w.totals.gates = w.totals.gates[:0]
	for _, in := range x.inputs {
		if !x.History || in.window.settled {
			w.addHits(x, in, w.allHits(x, in), nil)
		}
	}
	if !x.History {
		w.endDay(x, t, x.endDay-1)
		return
	}
	t.history.enter(w.roster.members, w.totals.columns)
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
	t.history.leave(w.roster.members, w.roster.staying, w.totals.columns)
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

func (w *worker) addHits(x *experiment, in *input, hits []hit, today dailySums) {
	if len(hits) == 0 {
		return
	}
	t := &w.totals
	t.changes = packed.Resized(t.changes, len(hits))
	for _, c := range in.columns {
		t.columns[c].add(&x.columns[c], hits, w.values(&x.columns[c]), t.changes)
		if today != nil {
			today.follow(x, c, hits, t.changes, t.columns)
		}
	}
}

// values returns the unit's records so that a column's values stand at their offsets.
func (w *worker) values(c *column) []uint64 {
	if c.value == nil {
		return nil
	}
	records := w.loaded[c.feed.index].records
	return records[min(c.value.word, len(records)):]
}

// add takes in the hits, whose values stand at their records' offsets.
func (t *total) add(c *column, hits []hit, records []uint64, changes []change) {
	values, changes := t.values, changes[:len(hits)]
	if c.derived() {
		values = t.raw
	}
	set := func(i int, h hit, after float64) {
		changes[i] = change{values[h.row], after}
		values[h.row] = after
	}
	switch c.op {
	case plan.Count:
		for i, h := range hits {
			set(i, h, values[h.row]+1)
		}
	case plan.Any:
		for i, h := range hits {
			set(i, h, 1)
		}
	case plan.Sum:
		for i, h := range hits {
			set(i, h, values[h.row]+math.Float64frombits(records[h.record]))
		}
	case plan.Min, plan.Max:
		for i, h := range hits {
			value, best := math.Float64frombits(records[h.record]), values[h.row]
			if !t.started[h.row] || (value > best) == (c.op == plan.Max) {
				best, t.started[h.row] = value, true
			}
			set(i, h, best)
		}
	case plan.Distinct:
		for i, h := range hits {
			_, added := t.distinct.Add(pairKey(h.row, records[h.record]))
			set(i, h, values[h.row]+float64(packed.Count(added)))
		}
	}
}

// pairKey is one to one: the second word gives the row, and with it the first gives the value.
func pairKey(row int32, value uint64) packed.Key {
	return packed.Key{First: packed.Scramble(value + uint64(row)*0x9e3779b97f4a7c15), Second: uint64(row)}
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
