package kernel

import (
	"encoding/binary"
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/noctua-metrics/noctua/internal/packed"
	"github.com/noctua-metrics/noctua/scorecard/plan"
)

// companyTotal is a column's total over all of its feed's rows in a span. Counts and sums are taken as
// the rows go by. A count of subjects needs its rows to pass the sieve and meet in their partitions.
type companyTotal struct {
	companyKey
	index    int // in the feed
	subjects atomic.Int64
}

type companyKey struct {
	feed  *feed
	op    plan.Op
	flag  int
	value *value
	span  span
}

func (c *column) companyTotal(s span) *companyTotal {
	key := companyKey{c.feed, c.op, c.flag, c.value, s}
	for _, total := range c.feed.company {
		if total.companyKey == key {
			return total
		}
	}
	total := &companyTotal{companyKey: key, index: len(c.feed.company)}
	c.feed.company = append(c.feed.company, total)
	return total
}

func (t *companyTotal) result() float64 {
	total := float64(t.subjects.Load())
	for _, w := range t.feed.writers {
		total += w.companySums[t.index]
	}
	return total
}

func (w *writer) addToCompany(batch arrow.RecordBatch) {
	var inSpan []uint64
	w.needed = w.needed[:0]
	for i, total := range w.company {
		if i == 0 || total.span != w.company[i-1].span {
			inSpan = w.rowsIn(batch.Column(w.at.time), total.span)
		}
		if len(inSpan) == 0 {
			continue
		}
		w.chosen = append(w.chosen[:0], inSpan...)
		w.keepPassing(w.chosen, w.flags[total.flag])
		w.companySums[i] += w.totalChosen(batch, total)
	}
}

func intersect(chosen []uint64, bitmap []byte) {
	whole := min(len(chosen), len(bitmap)/8)
	for i := range whole {
		chosen[i] &= binary.NativeEndian.Uint64(bitmap[8*i:])
	}
	for i, bytes := 8*whole, arrow.GetBytes(chosen); i < len(bytes) && i < len(bitmap); i++ {
		bytes[i] &= bitmap[i]
	}
}

// rowsIn returns a bit for each row whose time is in the span, or nothing if no row's is.
func (w *writer) rowsIn(times arrow.Array, s span) []uint64 {
	origin := w.population.axis.origin
	if w.times.to < origin+s.from || w.times.from >= origin+s.to {
		return nil
	}
	w.inSpan = packed.Zeroed(w.inSpan, (times.Len()+63)/64)
	if w.times.from >= origin+s.from && w.times.to < origin+s.to {
		for word := range w.inSpan {
			w.inSpan[word] = math.MaxUint64 >> max(64*(word+1)-times.Len(), 0)
		}
	} else {
		for row, time := range micros(times) {
			w.inSpan[row/64] |= uint64(packed.Count(s.holds(time-origin))) << (row % 64)
		}
	}
	if times.NullN() > 0 {
		intersect(w.inSpan, times.NullBitmapBytes())
	}
	return w.inSpan
}

func (w *writer) totalChosen(batch arrow.RecordBatch, total *companyTotal) (sum float64) {
	var values []float64
	if total.op == plan.Sum {
		column := batch.Column(w.at.values[total.value.word-w.fixedWords()]).(*array.Float64)
		if values = column.Float64Values(); column.NullN() > 0 {
			intersect(w.chosen, column.NullBitmapBytes())
		}
	}
	for word, chosen := range w.chosen {
		switch total.op {
		case plan.Sum:
			for ; chosen != 0; chosen &= chosen - 1 {
				sum += values[64*word+bits.TrailingZeros64(chosen)]
			}
		case plan.Any:
			if word == len(w.needed) {
				w.needed = append(w.needed, 0)
			}
			w.needed[word] |= chosen
		default:
			sum += float64(bits.OnesCount64(chosen))
		}
	}
	return sum
}

func (w *worker) countCompanySubjects(f *feed, records []uint64) {
	for _, total := range f.company {
		if total.op != plan.Any || w.pass != folding {
			continue
		}
		w.anyone.Reset()
		for record, fails := 0, f.flags[total.flag].Field; record < len(records); record = f.next(records, record) {
			if fails.Of(records, record) == 0 && total.span.holds(int64(f.time.Of(records, record))) {
				w.anyone.Add(w.keyOf(records, record))
			}
		}
		total.subjects.Add(int64(w.anyone.Len()))
	}
}
