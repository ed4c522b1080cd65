package kernel

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"runtime"
	"slices"

	"github.com/noctua-metrics/noctua/internal/packed"
)

// A reduction is worth at least unitWords of records, so smaller partitions go together. One of more than
// cachedWords would leave a core's cache, so it is taken in parts.
const unitWords, cachedWords = 40 << 10, 160 << 10

// bytesPerWord is about what a worker's buffers take for each word of its largest unit.
const bytesPerWord = 48

// unit is a run of partitions.
type unit struct{ from, to, words int }

func (p *population) units() (units []unit) {
	var u unit
	for ; u.to < packed.Partitions; u = (unit{from: u.to, to: u.to}) {
		for ; u.words < unitWords && u.to < packed.Partitions; u.to++ {
			for _, f := range p.feeds {
				u.words += f.words(u.to)
			}
		}
		units = append(units, u)
	}
	return units
}

// reserveWorkers returns how many workers there is memory for, each with one of the largest units.
func (p *population) reserveWorkers(units []unit) (workers int, release func(), err error) {
	largest := slices.SortedFunc(slices.Values(units), func(a, b unit) int { return b.words - a.words })
	if largest[0].words > math.MaxInt32/2 {
		return 0, nil, fmt.Errorf("one %s has hundreds of millions of rows, more than a scorecard can take; check that its id is not a placeholder", p.subject)
	}
	wanted := runtime.GOMAXPROCS(0)
	if p.space.HasSpilled() {
		wanted += (wanted + 1) / 2 // to work while others wait for the disk
	}
	needs := make([]int, min(wanted, len(largest)))
	for i := range needs {
		needs[i] = largest[i].words * bytesPerWord
	}
	if slices.ContainsFunc(p.experiments, func(x *experiment) bool { return len(x.ranked) > 0 }) {
		if err := p.space.MakeRoom(p.space.Half() * 3 / 2); err != nil { // for the events of percentiles
			return 0, nil, err
		}
	}
	return p.space.ReserveThreads(needs)
}

// reduceUnit loads a unit, and reduces it whole or in parts.
func (w *worker) reduceUnit(ctx context.Context, u unit) (err error) {
	partBits := bits.Len(uint(u.words / cachedWords))
	for _, f := range w.feeds {
		l := &w.loaded[f.index]
		if l.whole, err = f.load(u, l.whole[:0]); err != nil {
			return err
		}
		if partBits > 0 {
			l.split(f, partBits)
		}
	}
	for part := range 1 << partBits {
		for i := range w.loaded {
			l := &w.loaded[i]
			if l.records = l.whole; partBits > 0 {
				l.records = l.parts[part]
			}
		}
		if err := w.reduce(ctx); err != nil {
			return err
		}
	}
	return nil
}

// split deals the records out by the bits of their keys that follow the partition's.
func (l *loaded) split(f *feed, partBits int) {
	parts, shift := packed.Resized(l.parts, 1<<partBits), uint(64-partBits)&63
	for i, part := range parts {
		if parts[i] = part[:0]; cap(part) > 2*cachedWords { // so that each giant subject does not leave its buffer behind
			parts[i] = nil
		}
	}
	// Copying omitted words too takes the same branches for every record.
	l.whole = slices.Grow(l.whole, f.width)
	width, padded := f.width, l.whole[:len(l.whole)+f.width]
	for record := 0; record < len(padded)-width; {
		part, end := &parts[padded[record]<<packed.PartitionBits>>shift], f.next(padded, record)
		at := len(*part)
		if cap(*part)-at < width {
			*part = slices.Grow(*part, width)
		}
		copied := (*part)[at : at+width]
		for i, word := range padded[record:][:len(copied)] {
			copied[i] = word
		}
		*part, record = (*part)[:at+end-record], end
	}
	l.parts = parts
}
