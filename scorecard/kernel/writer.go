package kernel

import (
	"cmp"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/zeebo/xxh3"

	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/packed"
)

// positions says where in a batch a feed's expressions are.
type positions struct {
	id, time       int
	labels, values []int
	flags          [][]flagColumn // by group
}

func (f *feed) selectFrom(s *engine.Selection) positions {
	id := f.ID.SQL
	if f.population.textIDs {
		id = f.ID.Text()
	}
	at := positions{id: s.Column(id)}
	if f.timed() {
		at.time = s.Column(cmp.Or(f.Source.Stamp, f.Source.Time))
	}
	at.flags = f.selectFlags(s)
	for _, l := range f.labels {
		at.labels = append(at.labels, s.Column(l.sql))
	}
	for _, v := range f.values {
		at.values = append(at.values, s.Column(v.sql))
	}
	return at
}

// writer turns one thread's batches into a feed's records. It fills each word for a whole batch,
// and then files the rows that it keeps.
type writer struct {
	*feed
	at       positions
	store    *packed.Store
	encoders []*packed.Encoder
	scratch  [][]uint64 // by word
	words    [][]uint64 // the scratch, or a batch's own memory
	rows     []uint16
	all      []uint16
	fails    [][]uint64 // by group of flags, a byte for each row

	omittedSoFar []uint32 // by row

	latest []int64 // by span; -1 with no row

	companySums    []float64 // by the feed's company totals
	inSpan, chosen []uint64  // a bit for each row
	times          span      // the batch's least and greatest, since 1970

	sieve          *sieve
	sifted, passed int
	sieveWords     []uint64 // by row
	needed         []uint64 // a bit for each row that must pass, for a count of subjects
}

func newWriter(f *feed, at positions) *writer {
	w := &writer{feed: f, at: at, store: f.population.space.NewStore(), scratch: make([][]uint64, f.width), words: make([][]uint64, f.width), companySums: make([]float64, len(f.company))}
	for _, l := range f.labels {
		w.encoders = append(w.encoders, l.dictionary.NewEncoder())
	}
	for range f.spans {
		w.latest = append(w.latest, -1)
	}
	if f.role == events {
		w.sieve = f.population.sieve
	}
	return w
}

func (w *writer) write(batch arrow.RecordBatch) error {
	n := int(batch.NumRows())
	for word := range w.words {
		w.scratch[word] = packed.Resized(w.scratch[word], n)
		w.words[word] = w.scratch[word]
		if word >= w.population.keyWords() && word < w.fixedWords() {
			clear(w.words[word])
		}
	}
	for len(w.all) < n {
		w.all = append(w.all, uint16(len(w.all)))
	}
	w.rows = append(w.rows[:0], w.all[:n]...)

	ids := batch.Column(w.at.id)
	w.writeKeys(ids)
	if w.role != exposures {
		w.dropNulls(ids)
	}
	if w.timed() {
		w.surveyTimes(batch.Column(w.at.time))
	} else if len(w.rows) > 0 {
		for i, s := range w.spans {
			w.latest[i] = s.from
		}
	}
	w.gatherFlags(batch)
	w.addToCompany(batch)
	if w.sift(); w.timed() {
		w.writeTimes(batch.Column(w.at.time))
	}
	w.writeFlags(n)
	if err := w.writeLabels(batch, ids); err != nil {
		return err
	}
	for i, position := range w.at.values {
		w.writeValues(batch.Column(position), w.fixedWords()+i)
	}
	return w.store.Scatter(w.words, w.omitted, w.rows)
}

// keep drops the rows that fail a test.
func (w *writer) keep(test func(row uint16) bool) {
	kept, rows := 0, w.rows
	for _, row := range rows {
		rows[kept] = row
		kept += packed.Count(test(row))
	}
	w.rows = rows[:kept]
}

func (w *writer) dropNulls(column arrow.Array) {
	if column.NullN() > 0 {
		w.keep(func(row uint16) bool { return column.IsValid(int(row)) })
	}
}

func (w *writer) writeKeys(ids arrow.Array) {
	first := w.words[0]
	if integers, ok := ids.(*array.Int64); ok {
		for row, id := range integers.Int64Values()[:len(first)] {
			first[row] = packed.Scramble(uint64(id))
		}
		return
	}
	texts, second := ids.(*array.StringView), w.words[1]
	for row := range first {
		k := packed.TextKey(texts.Value(row))
		first[row], second[row] = k.First, k.Second
	}
}

// micros returns a column of timestamps or of their numbers.
func micros(column arrow.Array) []int64 { return arrow.GetValues[int64](column.Data(), 1) }

// bounds returns the least and the greatest of some times. Each end of the list has its own, so that their steps overlap.
func bounds(times []int64) (low, high int64) {
	low, high = math.MaxInt64, math.MinInt64
	lastLow, lastHigh := low, high
	for i, j := 0, len(times)-1; i <= j; i, j = i+1, j-1 {
		low, high, lastLow, lastHigh = min(low, times[i]), max(high, times[i]), min(lastLow, times[j]), max(lastHigh, times[j])
	}
	return min(low, lastLow), max(high, lastHigh)
}

func (w *writer) writeTimes(column arrow.Array) {
	words, times := w.words[w.time.Word], micros(column)
	origin, shift := w.population.axis.origin, w.time.Shift&63
	for _, row := range w.rows {
		// An exposure from before the axis is still an exposure before every start.
		words[row] |= uint64(max(times[row], origin)-origin) << shift
	}
}

// surveyTimes notes the batch's times, and drops the rows that are off the axis.
func (w *writer) surveyTimes(column arrow.Array) {
	w.dropNulls(column)
	axis, times := w.population.axis, micros(column)
	origin := axis.origin
	low, high := bounds(times)
	w.times = span{low, high}
	if end := origin + axis.end(); high >= end || low < origin && w.role == events {
		w.keep(func(row uint16) bool { return times[row] < end && (times[row] >= origin || w.role == exposures) })
	}
	for i, s := range w.spans {
		switch {
		case high < origin+max(s.from, w.latest[i]) || low >= origin+s.to:
		case len(w.rows) == len(times) && s.holds(high-origin):
			w.latest[i] = high - origin
		default:
			for _, row := range w.rows {
				if time := times[row] - origin; time > w.latest[i] && s.holds(time) {
					w.latest[i] = time
				}
			}
		}
	}
}

func (w *writer) writeLabels(batch arrow.RecordBatch, ids arrow.Array) error {
	for i, l := range w.labels {
		words := w.words[l.Word]
		w.encoders[i].Encode(batch.Column(w.at.labels[i]).(*array.StringView), words, l.Shift)
		switch {
		case uint64(w.encoders[i].Highest()) > l.Mask:
			return fmt.Errorf("source %q: %s has more than %d different values, the most that a scorecard can take; check that it is the right column", w.Source.Name, l.name, l.Mask)
		case l == w.key:
			mask := l.Mask << l.Shift
			w.keep(func(row uint16) bool { return words[row]&mask != 0 })
		case w.role == exposures && ids.NullN() > 0:
			// An exposure with no id goes on as one with no variant, to be counted with those.
			for row := range words {
				if ids.IsNull(row) {
					words[row] &^= l.Mask << l.Shift
				}
			}
		}
	}
	return nil
}

func (w *writer) writeValues(column arrow.Array, word int) {
	words := w.words[word]
	if texts, ok := column.(*array.StringView); ok {
		for _, row := range w.rows {
			words[row] = xxh3.HashString(texts.Value(int(row)))
		}
		return
	}
	bits := arrow.GetData[uint64](column.Data().Buffers()[1].Bytes())
	if column.NullN() == 0 {
		w.words[word] = bits
		return
	}
	for row := range words {
		words[row] = bits[row] * uint64(packed.Count(column.IsValid(row)))
	}
}
