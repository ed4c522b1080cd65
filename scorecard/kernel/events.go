package kernel

import (
	"math/bits"
	"slices"

	"github.com/noctua-metrics/noctua/internal/packed"
)

// eventsOf returns the events of some days that pass an input's filter, in the order of their days.
func (w *worker) eventsOf(in *input, first, end int) []event {
	flagStart := in.flag * w.axis.days()
	return w.loaded[in.feed.index].all.between(flagStart+first, flagStart+end)
}

func (w *worker) loadEvents(f *feed, l *loaded) {
	events := w.joinEvents(f, l.records)
	w.sight(f, l, events)

	// What happened before a subject's first exposure in any experiment is of no use to any.
	w.days = packed.Resized(w.days, len(events))
	kept, days, earliest, lookBack := 0, w.days, w.earliest, f.lookBack
	for _, e := range events {
		events[kept], days[kept] = e, int32(w.axis.day(e.time))
		kept += packed.Count(e.time+lookBack >= earliest[e.subject])
	}
	w.unsorted, w.groups = w.unsorted[:0], w.groups[:0]
	for i := 0; kept > 0 && i < len(f.flagWords); i++ {
		w.unsorted, w.groups = f.flagWords[i].appendPassing(w.unsorted, w.groups, events[:kept], days, l.records)
	}
	l.all.sort(w.unsorted, w.groups, len(f.flags)*w.axis.days())
}

// appendPassing appends each event, with its group, once for each flag that it passes.
func (fw *flagWord) appendPassing(passing []event, groups []int32, events []event, days []int32, records []uint64) ([]event, []int32) {
	n, flags, days := len(passing), records[fw.word:], days[:len(events)]
	passing, groups = slices.Grow(passing, len(events))[:n+len(events)], slices.Grow(groups, len(events))[:n+len(events)]
	for i := range events {
		// Most events pass one flag or none, so the first takes no branch.
		passes := (^flags[events[i].record] | fw.always) & fw.mask
		passing[n], groups[n] = events[i], fw.firstGroups[bits.TrailingZeros64(passes)]+days[i]
		n += packed.Count(passes != 0)
		for passes &= passes - 1; passes != 0; passes &= passes - 1 {
			passing, groups = append(passing, event{}), append(groups, 0)
			passing[n], groups[n] = events[i], fw.firstGroups[bits.TrailingZeros64(passes)]+days[i]
			n++
		}
	}
	return passing[:n], groups[:n]
}

// joinEvents returns the events of exposed subjects.
func (w *worker) joinEvents(f *feed, records []uint64) []event {
	w.joined = packed.Resized(w.joined, len(records)/f.fixedWords())
	events, kept, time := w.joined, 0, f.time
	for record := 0; record < len(records); record = f.next(records, record) {
		subject := w.subjects.Find(w.keyOf(records, record))
		events[kept] = event{int64(time.Of(records, record)), subject, int32(record)}
		kept += packed.Count(subject >= 0)
	}
	return events[:kept]
}

// sighting says whether a subject has a row in a span.
type sighting uint8

const (
	seenExactly sighting = 1 << iota
	seenAlike
)

// sight notes who was seen, for the join check.
func (w *worker) sight(f *feed, l *loaded, joined []event) {
	l.seen = packed.Resized(l.seen, len(f.spans))
	for i := range l.seen {
		l.seen[i] = packed.Zeroed(l.seen[i], w.exposed)
	}
	note := func(events []event, how sighting) {
		for i, s := range f.spans {
			if !f.timed() {
				s = span{0, 1}
			}
			seen := l.seen[i]
			for _, e := range events {
				seen[e.subject] |= how * sighting(packed.Count(s.holds(e.time)))
			}
		}
	}
	note(joined, seenExactly)
	if !w.textIDs {
		return
	}
	hasTwins := w.subjects.HasAlike()
	for record := 0; record < len(l.records); record = f.next(l.records, record) {
		// A subject's own event is like no other subject's id, unless those two ids are alike.
		if !hasTwins && len(joined) > 0 && int(joined[0].record) == record {
			joined = joined[1:]
			continue
		}
		w.alike = w.subjects.AppendAlike(w.alike[:0], w.keyOf(l.records, record))
		for _, subject := range w.alike {
			note([]event{{time: int64(f.time.Of(l.records, record)), subject: subject}}, seenAlike)
		}
	}
}
