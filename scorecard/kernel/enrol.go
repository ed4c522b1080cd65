package kernel

import (
	"math"
	"slices"

	"github.com/noctua-metrics/noctua/internal/packed"
	"github.com/noctua-metrics/noctua/scorecard/plan"
)

const (
	blankArm = -1
	never    = math.MaxInt64
)

// member is a subject in one experiment.
type member struct {
	event            // its first exposure
	conflicted int64 // when it was first seen in a second variant
	entered    int64
	group      int32 // its arm, and then also its stratum
	entryDay   int32
	firstDay   int32 // on which it counts
	endDay     int32 // the day of its conflict, or the end of the results
}

// roster is one experiment's members in one unit.
type roster struct {
	// The first staying members are in the final result. The others count only in the history, on the
	// days before their conflict.
	members []member
	staying int
	codes   [][]uint32 // by cut of subjects, then member
	// earliest is, by subject, the first exposure of all, even before the start or outside the filter.
	earliest []int64

	numbers  []int32 // each subject's place among the members, plus one
	repeats  []event
	filtered []event // exposures that the filter keeps out, which still show a subject in a second variant
	leaving  []member
}

// enrol fills the roster, all but the members' strata and segments.
func (w *worker) enrol(x *experiment, c *counts) {
	r, log := &w.roster, &w.loaded[x.log.index]
	r.findFirstExposures(x, c, log, w.exposed)
	for _, others := range [][]event{r.repeats, r.filtered} {
		for _, e := range others {
			if number := r.numbers[e.subject]; number > 0 && x.arm(log.records, e) != r.members[number-1].group {
				m := &r.members[number-1]
				m.conflicted = min(m.conflicted, max(e.time, m.time))
			}
		}
	}
	if x.activation != nil {
		w.activate(x)
	}
	r.sortOut(x, c)
}

// activate makes each member enter at its first activating event, or never.
func (w *worker) activate(x *experiment) {
	r, in := &w.roster, x.activation
	for i := range r.members {
		r.members[i].entered = never
	}
	for _, e := range w.eventsOf(in, x.firstDay, x.closeDay) {
		if number := r.numbers[e.subject]; number > 0 {
			m := &r.members[number-1]
			if e.time >= m.time || in.window.byDay && e.time >= x.axis.starts[x.axis.day(m.time)] {
				m.entered = min(m.entered, max(e.time, m.time))
			}
		}
	}
}

// place finds the members' segments and strata.
func (w *worker) place(x *experiment) {
	r := &w.roster
	r.codes = packed.Resized(r.codes, len(x.cuts))
	for i, c := range x.cuts {
		r.codes[i] = packed.Resized(r.codes[i], len(r.members))
		switch c.kind {
		case plan.OfExposure:
			r.exposureSegments(r.codes[i], c, &w.loaded[x.log.index])
		case plan.OfSubject:
			r.profileSegments(r.codes[i], c.labels[0], &w.loaded[c.labels[0].feed.index])
		case plan.OfExperiment:
			for row, variants := 0, w.variants[c.other]; row < len(r.members); row++ {
				r.codes[i][row] = variants[r.members[row].subject]
			}
		default:
		}
	}
	if len(x.strata) == 1 {
		return
	}
	for row := range r.members {
		m := &r.members[row]
		period, _ := slices.BinarySearch(x.splits, m.time+1)
		stratum := period * len(x.strata) / (len(x.splits) + 1)
		if x.Strata != nil {
			stratum += int(r.codes[len(x.Cuts)][row])
		}
		m.group += int32(stratum * len(x.Variants))
	}
}

// count takes in the staying members' days of entry, and whether their events were found.
func (w *worker) count(x *experiment, c *counts) {
	r, groups := &w.roster, x.groups()
	for i := range r.members[:r.staying] {
		m := &r.members[i]
		c.entered[(int(m.entryDay)-x.firstDay)*groups+int(m.group)]++
		c.early += int64(packed.Count(r.earliest[m.subject] < x.span.from))
	}
	for i, f := range x.events {
		seen := w.loaded[f.index].seen[slices.Index(f.spans, x.span)]
		var sightings [4]int64
		for i := range r.members[:r.staying] {
			sightings[seen[r.members[i].subject]&3]++
		}
		c.joins[i].Matched += sightings[seenExactly] + sightings[seenExactly|seenAlike]
		c.joins[i].Alike += sightings[seenAlike]
	}
}

func (x *experiment) arm(records []uint64, e event) int32 {
	return x.armOf[x.variant.Of(records, int(e.record))]
}

// findFirstExposures makes a member of each subject, and sets its later exposures aside.
func (r *roster) findFirstExposures(x *experiment, c *counts, log *loaded, subjects int) {
	r.numbers, r.earliest = packed.Zeroed(r.numbers, subjects), packed.Resized(r.earliest, subjects)
	for i := range r.earliest {
		r.earliest[i] = never
	}
	r.members, r.repeats, r.filtered = r.members[:0], r.repeats[:0], r.filtered[:0]
	timed := x.log.timed()
	for _, e := range log.all.between(x.key, x.key+1) {
		if !timed {
			e.time = x.span.from
		}
		arm, counts := x.arm(log.records, e), x.span.holds(e.time) && x.filter.Of(log.records, int(e.record)) == 0
		if arm == blankArm {
			c.blank += int64(packed.Count(counts))
			continue
		}
		r.earliest[e.subject] = min(r.earliest[e.subject], e.time)
		switch number := r.numbers[e.subject]; {
		case !x.span.holds(e.time):
		case !counts:
			r.filtered = append(r.filtered, e)
		case number == 0:
			// Set field by field, as copying a member that was just built would stall.
			r.members = append(r.members, member{conflicted: never})
			m := &r.members[len(r.members)-1]
			m.event, m.entered, m.group = e, e.time, arm
			r.numbers[e.subject] = int32(len(r.members))
		default:
			if m := &r.members[number-1]; e.time < m.time {
				m.event, m.entered, m.group, e = e, e.time, arm, m.event
			}
			r.repeats = append(r.repeats, e)
		}
	}
}

// sortOut counts and removes the subjects that are never in a result, and moves those that leave to the end.
func (r *roster) sortOut(x *experiment, c *counts) {
	r.staying, r.leaving = 0, r.leaving[:0]
	for i := range r.members {
		m := &r.members[i]
		r.numbers[m.subject] = 0
		known := int(m.group) < len(x.Variants)
		counts := known && x.schedule(m)
		switch {
		case m.conflicted != never:
			m.endDay = int32(x.axis.day(m.conflicted))
			if c.conflicts[m.endDay]++; counts && x.History && m.endDay > m.firstDay {
				r.leaving = append(r.leaving, *m)
			}
		case !known:
			c.unknown[m.group]++
		case m.entered == never:
			c.inactive++
		case counts:
			r.numbers[m.subject] = int32(r.staying + 1)
			if r.staying < i {
				r.members[r.staying] = *m
			}
			r.staying++
		}
	}
	r.members = r.members[:r.staying]
	for _, m := range r.leaving {
		r.members = append(r.members, m)
		r.numbers[m.subject] = int32(len(r.members))
	}
}

// schedule gives a member its days, and reports whether it counts on any.
func (x *experiment) schedule(m *member) bool {
	if m.entered == never {
		return false
	}
	m.entryDay = int32(x.axis.day(m.entered))
	if m.firstDay, m.endDay = m.entryDay, int32(x.endDay); !x.waits {
		return true
	}
	closed := max(m.entered+x.afterEntry, x.axis.starts[m.entryDay]+x.afterDayStart)
	if closed >= x.known.to {
		return false
	}
	m.firstDay = int32(x.axis.day(closed))
	return true
}

func (r *roster) profileSegments(codes []uint32, l *label, from *loaded) {
	members, bySubject := r.members[:len(codes)], from.codes[slices.Index(l.feed.labels, l)]
	for i := range members {
		codes[i] = bySubject[members[i].subject]
	}
}

func (r *roster) exposureSegments(codes []uint32, c cut, from *loaded) {
	l := c.labels[0]
	for i := range codes {
		codes[i] = uint32(l.Of(from.records, int(r.members[i].record)))
	}
	for _, e := range r.repeats {
		if i := r.numbers[e.subject] - 1; i >= 0 && e.time == r.members[i].time {
			if code := uint32(l.Of(from.records, int(e.record))); codes[i] == 0 || code != 0 && c.segments[code] < c.segments[codes[i]] {
				codes[i] = code
			}
		}
	}
}

// listVariants notes each subject's variant, plus one, in the experiments that others are cut by.
func (w *worker) listVariants() {
	for other, variants := range w.variants {
		w.enrol(other, newCounts())
		variants = packed.Zeroed(variants, w.exposed)
		for _, m := range w.roster.members[:w.roster.staying] {
			variants[m.subject] = uint32(m.group) + 1
		}
		w.variants[other] = variants
	}
}
