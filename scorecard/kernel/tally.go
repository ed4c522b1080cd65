package kernel

import (
	"context"

	"github.com/noctua-metrics/noctua/internal/packed"
	"github.com/noctua-metrics/noctua/scorecard/plan"
	"github.com/noctua-metrics/noctua/stats"
)

// tally is what one worker has found of one experiment. In every cube the group varies fastest.
type tally struct {
	counts
	cubes      []*cube // of the experiment's cubes of cuts; the first gives the overall moments too
	eventCubes []*cube // by cut
	history    *history
	exactDays  *cube
	gathered   []gathered // by percentile

	tails   map[int][]tail // by column, then day
	touched []int64        // by column
}

type counts struct {
	inactive, blank, early int64
	conflicts              map[int32]int64 // by day
	unknown                map[int32]int64
	entered                []int64 // by day, then group
	joins                  []plan.Join
}

func newCounts() *counts { return &counts{conflicts: map[int32]int64{}, unknown: map[int32]int64{}} }

func newTally(x *experiment, p pass) *tally {
	t := &tally{counts: *newCounts(), touched: make([]int64, len(x.columns))}
	days, groups := x.endDay-x.firstDay, x.groups()
	switch {
	case p == surveying:
		t.tails = newTails(x)
	case x.HasDailyTotals() && (x.restated || p == refolding):
		t.exactDays = newCube(x.Shape, groups*(days+1))
	case x.History:
		t.history = newHistory(x)
	}
	if p != folding {
		return t
	}
	t.entered, t.joins = make([]int64, days*groups), make([]plan.Join, len(x.events))
	t.eventCubes, t.gathered = make([]*cube, len(x.Cuts)), make([]gathered, len(x.ranked))
	for _, cuts := range x.cubes {
		cells := groups
		for _, i := range cuts {
			cells *= len(x.cuts[i].segments)
		}
		t.cubes = append(t.cubes, newCube(x.Shape, cells))
	}
	for i, c := range x.cuts {
		if c.kind.CutsEvents() {
			t.eventCubes[i] = newCube(x.Shape, groups*len(c.segments))
		}
	}
	return t
}

// fold adds the staying members to their cells.
func (w *worker) fold(x *experiment, t *tally) {
	r := &w.roster
	cells := packed.Resized(w.groups, r.staying)
	w.groups = cells
	for i, cuts := range x.cubes {
		for row := range cells {
			cells[row] = r.members[row].group
		}
		stride := int32(x.groups())
		for _, c := range cuts {
			for row, code := range r.codes[c][:len(cells)] {
				cells[row] += int32(code) * stride
			}
			stride *= int32(len(x.cuts[c].segments))
		}
		t.cubes[i].add(cells, w.totals.columns)
	}
	for i, c := range t.eventCubes {
		if c != nil {
			segmentCells := w.totalSegments(x, &x.cuts[i])
			c.add(segmentCells, w.totals.columns)
		}
	}
}

// foldDay adds the members as they stand at the end of a day. The absent go to a day that nobody reads.
func (w *worker) foldDay(x *experiment, t *tally, day int) {
	w.groups = packed.Resized(w.groups, len(w.roster.members))
	for row := range w.roster.members {
		m, slot := &w.roster.members[row], x.endDay
		if int(m.firstDay) <= day && day < int(m.endDay) {
			slot = day
		}
		w.groups[row] = int32((slot-x.firstDay)*x.groups()) + m.group
	}
	t.exactDays.add(w.groups, w.totals.columns)
}

// collect merges the workers' tallies into the experiment's result.
func (x *experiment) collect(ctx context.Context, p pass, tallies []*tally) error {
	switch p {
	case surveying:
		x.settleCaps(tallies)
	case refolding:
		x.result.History = x.NewResult().History
		x.collectDays(tallies)
	case folding:
		x.result = x.NewResult()
		for _, t := range tallies {
			x.collectMoments(t)
			x.collectCounts(t)
		}
		x.collectDays(tallies)
		x.collectCaps(tallies)
		for i, column := range x.Company {
			x.result.Company[column] = x.company[i].result()
		}
		for i := range x.ranked {
			if err := x.rank(ctx, i, tallies); err != nil {
				return err
			}
		}
	}
	return nil
}

// moments returns a group's place in a sample.
func (x *experiment) moments(s plan.Sample, group int) *stats.Moments {
	return &x.ArmsIn(s, x.strata[group/len(x.Variants)])[group%len(x.Variants)]
}

func (x *experiment) collectMoments(t *tally) {
	r, groups := x.result, x.groups()
	merge := func(cut, segment, group int, m stats.Moments) {
		x.moments(r.Segment(cut, x.cuts[cut].segments[segment]), group).Merge(m)
	}
	for i, c := range t.cubes {
		c.each(func(cell int, m stats.Moments) {
			group, rest := cell%groups, cell/groups
			if i == 0 {
				x.moments(r.Overall, group).Merge(m)
			}
			for _, cut := range x.cubes[i] {
				segments := len(x.cuts[cut].segments)
				merge(cut, rest%segments, group, m)
				rest /= segments
			}
		})
	}
	for cut, c := range t.eventCubes {
		if c != nil {
			c.each(func(cell int, m stats.Moments) { merge(cut, cell/groups, cell%groups, m) })
		}
	}
}

func (x *experiment) collectDays(tallies []*tally) {
	if first := tallies[0].history; first != nil {
		for _, t := range tallies[1:] {
			first.merge(t.history)
		}
		x.unsteady = !first.accumulate(x.result) && x.HasDailyTotals()
	}
	for _, t := range tallies {
		if t.exactDays == nil {
			return
		}
		t.exactDays.each(func(cell int, m stats.Moments) {
			if day := cell / x.groups(); day < len(x.result.History) {
				x.moments(x.result.History[day], cell%x.groups()).Merge(m)
			}
		})
	}
}

func (x *experiment) collectCounts(t *tally) {
	r, arms := x.result, len(x.Variants)
	for day, n := range t.conflicts {
		r.Conflicts[int(day)-x.firstDay] += n
	}
	r.Inactive += t.inactive
	r.Blank += t.blank
	r.Early += t.early
	for arm, n := range t.unknown {
		r.Unknown[x.armNames[arm]] += n
	}
	for cell, n := range t.entered {
		if group := cell % x.groups(); n > 0 {
			x.Enter(r, x.strata[group/arms], cell/x.groups(), group%arms, float64(n))
		}
	}
	for i, f := range x.events {
		join := r.Joins[f.Feed]
		join.Matched += t.joins[i].Matched
		join.Alike += t.joins[i].Alike
		if latest := f.latest(x.span); latest >= 0 {
			if join.HasRows = true; f.timed() {
				join.Latest = f.population.axis.origin + latest
			}
		}
		r.Joins[f.Feed] = join
	}
}
