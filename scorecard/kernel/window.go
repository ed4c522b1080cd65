package kernel

import (
	"math"
	"slices"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/packed"
	"github.com/noctua-metrics/noctua/scorecard/plan"
)

// window is an input's bounds, as offsets from each subject's anchor: microseconds, or days for a balance.
type window struct {
	from, to, lag int64
	snapshots     *snapshots // of a balance

	timeless, byDay, precedes, closes bool
	// closing keeps only the window's last snapshot.
	closing bool
	// settled is set where the totals are already known on the first day that a subject counts.
	settled bool
}

func newWindow(c plan.Column, days *snapshots) window {
	if c.Feed.Source.Time == "" {
		return window{timeless: true, settled: true}
	}
	w := window{lag: c.Lag(), snapshots: days, byDay: c.ByDay(), precedes: c.Window.Precedes(), closing: c.Balance.Reading == plan.Closing}
	if w.from, w.to, w.closes = c.Offsets(); days != nil {
		from, to, _ := c.DayOffsets()
		w.from, w.to = int64(from), int64(to)
	}
	w.settled = w.closes
	return w
}

// lookBack returns how long before an exposure the window can open.
func (w window) lookBack() int64 {
	const longestDay = microsPerDay * 26 / 24
	switch {
	case w.timeless:
		return math.MaxInt64 / 2
	case w.snapshots != nil:
		return longestDay - w.from*microsPerDay
	case w.byDay:
		return longestDay - w.from
	}
	return -w.from
}

// snapshots says which days of the axis a balance can be read on.
type snapshots struct {
	latest []int // the last such day up to each, or -1
	before []int // how many there are before each, and before the end
}

func (a *axis) snapshots(dates []calendar.Date) *snapshots {
	s, latest := &snapshots{before: []int{0}}, -1
	for day := range a.days() {
		_, has := slices.BinarySearch(dates, a.first+calendar.Date(day))
		if has {
			latest = day
		}
		s.latest, s.before = append(s.latest, latest), append(s.before, s.before[day]+packed.Count(has))
	}
	return s
}

func (s *snapshots) between(first, end int) int { return s.before[end] - s.before[first] }

// balanceDays returns a member's half-open window, as far as it has come at the end of a day.
func (x *experiment) balanceDays(w window, r *roster, m *member, day int) (first, end int) {
	anchor := int(m.entryDay)
	if w.precedes {
		anchor = x.axis.day(r.earliest[m.subject])
	}
	if first, end = max(anchor+int(w.from), x.axis.day(x.known.from)), x.closeDay; w.closes {
		end = anchor + int(w.to)
	}
	return first, max(min(end, day+1), first)
}

// openGates gives each member the times at which its events count, by its last day in the results.
func (x *experiment) openGates(gates []gate, w *window, r *roster) {
	open := func(m *member, from, to int64) { gates[m.subject] = gate{from, uint64(max(to-from, 0))} }
	starts, members := x.axis.starts, r.members
	switch {
	case w.timeless:
		for i := range members {
			open(&members[i], 0, 1)
		}
	case w.snapshots != nil:
		for i := range members {
			m := &members[i]
			first, end := x.balanceDays(*w, r, m, int(m.endDay)-1)
			if w.closing && end > first {
				end = max(w.snapshots.latest[end-1]+1, first)
				first = max(end-1, first)
			}
			open(m, starts[first], starts[end])
		}
	default:
		reach, latest := w.to, int64(never)
		if !w.closes {
			reach, latest = never/2, x.span.to
		}
		if w.lag > 0 {
			latest = min(latest, x.known.to-w.lag)
		}
		for i := range members {
			m := &members[i]
			anchor := m.entered
			if w.precedes {
				anchor = r.earliest[m.subject]
			}
			if w.byDay {
				anchor = starts[x.axis.day(anchor)]
			}
			open(m, max(anchor+w.from, x.known.from), min(anchor+reach, latest, starts[m.endDay]-w.lag))
		}
	}
}
