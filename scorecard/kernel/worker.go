package kernel

import (
	"context"
	"math"
	"slices"

	"github.com/noctua-metrics/noctua/internal/packed"
	"github.com/noctua-metrics/noctua/scorecard/plan"
)

// worker reduces units, one after another, in buffers that it keeps.
type worker struct {
	*population
	pass        pass
	experiments []*experiment
	tallies     []*tally

	subjects packed.Index
	exposed  int     // how many subjects the logs have; profiles may add more
	earliest []int64 // each exposed subject's first time in any log
	loaded   []loaded

	variants map[*experiment][]uint32 // by subject
	roster   roster
	totals   totals
	daily    []*input // those that are added up a day at a time

	unsorted []event
	days     []int32
	joined   []event
	groups   []int32
	alike    []int32
	anyone   packed.Index
}

// event is a record with its time and subject at hand. Exposures take the same form.
type event struct {
	time    int64
	subject int32
	record  int32 // the offset of its first word
}

// grouped is events in groups: of an experiment, or of a day.
type grouped struct {
	events []event
	starts []int32 // of each group, and the end of the last
}

func (g *grouped) between(first, end int) []event { return g.events[g.starts[first]:g.starts[end]] }

// loaded is one feed's share of a unit.
type loaded struct {
	whole []uint64
	parts [][]uint64

	records []uint64 // of the whole, or of the part at hand
	all     grouped  // exposures by experiment, or events by each flag that they pass and then by day
	seen    [][]sighting
	profile []int32    // each subject's record, plus one
	codes   [][]uint32 // of a profile, by label and then exposed subject
}

func newWorker(p *population, pass pass, experiments []*experiment) *worker {
	w := &worker{population: p, pass: pass, experiments: experiments, loaded: make([]loaded, len(p.feeds)), variants: map[*experiment][]uint32{}}
	for _, x := range experiments {
		w.tallies = append(w.tallies, newTally(x, pass))
		for _, c := range x.cuts {
			if c.other != nil {
				w.variants[c.other] = nil
			}
		}
	}
	return w
}

// reduce works on the records that are loaded.
func (w *worker) reduce(ctx context.Context) error {
	w.subjects.Reset()
	w.earliest = w.earliest[:0]
	for _, role := range []role{exposures, events, profiles} {
		for _, f := range w.feeds {
			if f.role == role {
				if err := w.index(f); err != nil {
					return err
				}
			}
		}
	}
	w.listVariants()
	for i, x := range w.experiments {
		if err := ctx.Err(); err != nil {
			return err
		}
		t := w.tallies[i]
		w.enrol(x, &t.counts)
		w.place(x)
		if w.total(x, t); w.pass == folding {
			w.count(x, &t.counts)
			if err := w.gatherRanked(x, t); err != nil {
				return err
			}
			w.fold(x, t)
		}
	}
	return nil
}

func (w *worker) index(f *feed) error {
	l := &w.loaded[f.index]
	switch f.role {
	case exposures:
		w.loadExposures(f, l)
	case events:
		w.loadEvents(f, l)
		w.countCompanySubjects(f, l.records)
	case profiles:
		return w.loadProfiles(f, l)
	}
	return nil
}

func (w *worker) keyOf(records []uint64, record int) packed.Key {
	if w.textIDs {
		return packed.Key{First: records[record], Second: records[record+1]}
	}
	return packed.Key{First: records[record]}
}

func (w *worker) loadExposures(f *feed, l *loaded) {
	var keyField packed.Field
	if f.key != nil {
		keyField = f.key.Field
	}
	n := len(l.records) / f.width
	w.unsorted, w.groups = packed.Resized(w.unsorted, n), packed.Resized(w.groups, n)
	for i := range n {
		record := i * f.width
		subject, added := w.subjects.Add(w.keyOf(l.records, record))
		if added {
			w.earliest = append(w.earliest, math.MaxInt64)
		}
		time := int64(f.time.Of(l.records, record))
		w.earliest[subject] = min(w.earliest[subject], time)
		w.unsorted[i], w.groups[i] = event{time, subject, int32(record)}, int32(keyField.Of(l.records, record))
	}
	w.exposed = len(w.earliest)
	l.all.sort(w.unsorted, w.groups, len(f.keys)+1)
}

func (g *grouped) sort(events []event, groups []int32, size int) {
	g.events, g.starts = packed.Group(g.events, g.starts, events, groups, size)
}

func (w *worker) loadProfiles(f *feed, l *loaded) error {
	l.profile = packed.Zeroed(l.profile, w.subjects.Len()+len(l.records)/f.width)
	for record := 0; record < len(l.records); record += f.width {
		subject, _ := w.subjects.Add(w.keyOf(l.records, record))
		if other := int(l.profile[subject]) - 1; other >= 0 && !slices.Equal(l.records[other:][:f.width], l.records[record:][:f.width]) {
			return &plan.RepeatedKeyError{Feed: f.Feed, Subject: w.subject}
		}
		l.profile[subject] = int32(record + 1)
	}
	l.listCodes(f, w.exposed)
	return nil
}

// listCodes reads a profile's labels once for all experiments.
func (l *loaded) listCodes(f *feed, exposed int) {
	l.codes = packed.Resized(l.codes, len(f.labels))
	for i, label := range f.labels {
		l.codes[i] = packed.Zeroed(l.codes[i], exposed)
		for subject, record := range l.profile[:exposed] {
			if record > 0 {
				l.codes[i][subject] = uint32(label.Of(l.records, int(record-1)))
			}
		}
	}
}
