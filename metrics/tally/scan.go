package tally

import (
	"context"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/zeebo/xxh3"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/packed"
)

// thread is what one thread of the scan has gathered.
type thread struct {
	*run
	selected *engine.Selection
	encoders []*packed.Encoder
	recent   []recentPairs
	cells    int // one more than the highest
	totals   []gathered

	cellOf, profiles []uint32
	codes            []uint64
	keys, tags       []uint64
	rows             []uint16
}

// gathered is one total's share of the rows, by its kind.
type gathered struct {
	partials []partial     // by cell
	values   [][]float64   // by cell
	distinct *packed.Store // a key, and a word with the cell in its low half
}

type partial struct {
	rows  int64
	value float64
}

func (r *run) scan(ctx context.Context, e *engine.Engine) error {
	selected := &engine.Selection{}
	selected.Column(r.Slice)
	for _, lookup := range r.Lookups {
		selected.Column(lookup.ForeignKey)
		r.order = append(r.order, lookup.Dimensions...)
	}
	var own []int
	for d, sql := range r.Dimensions {
		if !slices.Contains(r.order, d) {
			selected.Column(sql)
			own = append(own, d)
		}
	}
	r.order = append(r.order, own...)
	for _, total := range r.Totals {
		selected.Column(total.Filter)
		selected.Column(total.Value)
	}
	return e.Scan(ctx, selected.Columns, r.From, func() engine.Consumer {
		t := r.newThread(selected)
		r.threads = append(r.threads, t)
		return func(batch arrow.RecordBatch) error { return t.take(batch, own) }
	})
}

func (r *run) newThread(selected *engine.Selection) *thread {
	t := &thread{run: r, selected: selected, recent: make([]recentPairs, len(r.steps)), totals: make([]gathered, len(r.Totals))}
	for _, dictionary := range r.dictionaries {
		t.encoders = append(t.encoders, dictionary.NewEncoder())
	}
	return t
}

func (t *thread) column(batch arrow.RecordBatch, sql string) arrow.Array {
	if sql == "" {
		return nil
	}
	return batch.Column(t.selected.Column(sql))
}

func (t *thread) encode(batch arrow.RecordBatch, dimension int) {
	t.codes = packed.Zeroed(t.codes, len(t.cellOf))
	t.encoders[dimension].Encode(t.column(batch, t.Dimensions[dimension]).(*array.StringView), t.codes, 0)
}

func (t *thread) findCells(batch arrow.RecordBatch, own []int) {
	t.cellOf = append(t.cellOf[:0], arrow.GetData[uint32](batch.Column(0).Data().Buffers()[1].Bytes())...)
	for i, lookup := range t.Lookups {
		t.findProfiles(t.tables[i], t.column(batch, lookup.ForeignKey))
		t.codes = packed.Resized(t.codes, len(t.cellOf))
		for j, d := range lookup.Dimensions {
			codes, codeOf := t.codes, t.tables[i].codes[j]
			for row, profile := range t.profiles {
				codes[row] = uint64(codeOf[profile])
			}
			t.recent[d].renumber(t.steps[d], t.cellOf, codes)
		}
	}
	for _, d := range own {
		t.encode(batch, d)
		t.recent[d].renumber(t.steps[d], t.cellOf, t.codes)
	}
}

func (t *thread) take(batch arrow.RecordBatch, own []int) error {
	n := int(batch.NumRows())
	t.findCells(batch, own)
	if t.cells = max(t.cells, int(slices.Max(t.cellOf))+1); t.cells > t.MaxGroups {
		return ErrTooManyGroups
	}
	for i, total := range t.Totals {
		values := t.column(batch, total.Value)
		t.choose(n, t.column(batch, total.Filter), values)
		switch g := &t.totals[i]; total.Agg {
		case configs.Distinct:
			if err := t.fileKeys(g, values); err != nil {
				return err
			}
		case configs.Percentile:
			const valueBytes = 10 // with room to grow
			if err := t.space.Reserve(len(t.rows) * valueBytes); err != nil {
				return err
			}
			g.values = append(g.values, make([][]float64, t.cells-len(g.values))...)
			numbers := values.(*array.Float64).Float64Values()
			for _, row := range t.rows {
				g.values[t.cellOf[row]] = append(g.values[t.cellOf[row]], numbers[row])
			}
		default:
			g.partials = append(g.partials, make([]partial, t.cells-len(g.partials))...)
			t.add(g.partials, total.Agg, values)
		}
	}
	return nil
}

// choose lists the rows that pass a filter and have a value. Either may be nil.
func (t *thread) choose(n int, filter, values arrow.Array) {
	bitmaps := make([][]byte, 0, 3)
	if filter != nil {
		bitmaps = append(bitmaps, filter.Data().Buffers()[1].Bytes())
	}
	for _, column := range []arrow.Array{filter, values} {
		if column != nil && column.NullN() > 0 {
			bitmaps = append(bitmaps, column.NullBitmapBytes())
		}
	}
	rows := slices.Grow(t.rows[:0], n)
	for first := 0; first < n; first += 64 {
		chosen := ^uint64(0) >> max(first+64-n, 0)
		for _, bitmap := range bitmaps {
			var word [1]uint64
			copy(arrow.GetBytes(word[:]), bitmap[first/8:])
			chosen &= word[0]
		}
		for ; chosen != 0; chosen &= chosen - 1 {
			rows = append(rows, uint16(first+bits.TrailingZeros64(chosen)))
		}
	}
	t.rows = rows
}

func (t *thread) add(partials []partial, agg configs.Agg, values arrow.Array) {
	cellOf := t.cellOf
	if agg == configs.Count {
		for _, row := range t.rows {
			partials[cellOf[row]].rows++
		}
		return
	}
	numbers := values.(*array.Float64).Float64Values()
	if agg == configs.Sum {
		for _, row := range t.rows {
			p := &partials[cellOf[row]]
			p.rows, p.value = p.rows+1, p.value+numbers[row]
		}
		return
	}
	largest := agg == configs.Max
	for _, row := range t.rows {
		p := &partials[cellOf[row]]
		if p.rows++; p.rows == 1 || numbers[row] > p.value == largest {
			p.value = numbers[row]
		}
	}
}

// hashKeys gives each chosen row a key, and a tag with the row's cell in its low half. An integer is its
// own key; a text gets 96 bits of hash, in the key and the tag's high half.
func (t *thread) hashKeys(values arrow.Array) {
	keys, tags := packed.Resized(t.keys, len(t.cellOf)), packed.Resized(t.tags, len(t.cellOf))
	t.keys, t.tags = keys, tags
	if integers, ok := values.(*array.Int64); ok {
		for numbers, i := integers.Int64Values(), 0; i < len(t.rows); i++ {
			row := t.rows[i]
			keys[row], tags[row] = packed.Scramble(uint64(numbers[row])), uint64(t.cellOf[row])
		}
	} else {
		for texts, i := values.(*array.StringView), 0; i < len(t.rows); i++ {
			row := t.rows[i]
			hash := xxh3.HashString128(texts.Value(int(row)))
			keys[row], tags[row] = hash.Lo, hash.Hi<<32|uint64(t.cellOf[row])
		}
	}
}

func (t *thread) fileKeys(g *gathered, values arrow.Array) error {
	if t.hashKeys(values); g.distinct == nil {
		g.distinct = t.space.NewStore()
	}
	return g.distinct.Scatter([][]uint64{t.keys, t.tags}, packed.Field{}, t.rows)
}
