package tally

import (
	"context"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/packed"
)

// Lookup is a many-to-one join that only brings dimensions. Made here, it takes one small number for
// each row, where the engine's join would copy every label.
type Lookup struct {
	// From has at most one row for each Key. ForeignKey is over the plan's rows, and of the same type.
	From, Key, ForeignKey string
	// Dimensions are those of the plan whose SQL is over From. They are blank for a row with no match.
	Dimensions []int
}

// table is a lookup's rows, by key, in an open-addressing table.
type table struct {
	entries []entry
	shift   uint
	codes   [][]uint32 // by dimension of the lookup, then profile
}

// entry gives a key's profile: its combination of the dimensions' values. Profile 0 is no match.
type entry struct {
	key          uint64
	tag, profile uint32
}

func (r *run) load(ctx context.Context, e *engine.Engine, lookup Lookup) (*table, error) {
	selected := &engine.Selection{}
	selected.Column(lookup.Key)
	steps := make([]*pairs, len(lookup.Dimensions))
	for i, d := range lookup.Dimensions {
		selected.Column(r.Dimensions[d])
		steps[i] = newPairs()
	}
	var found []*[]entry
	err := e.Scan(ctx, selected.Columns, lookup.From, func() engine.Consumer {
		t, entries := r.newThread(selected), new([]entry)
		found = append(found, entries)
		return func(batch arrow.RecordBatch) error {
			t.cellOf = packed.Zeroed(t.cellOf, int(batch.NumRows()))
			for i, d := range lookup.Dimensions {
				t.encode(batch, d)
				t.recent[d].renumber(steps[i], t.cellOf, t.codes)
			}
			t.choose(len(t.cellOf), nil, batch.Column(0))
			t.hashKeys(batch.Column(0))
			for _, row := range t.rows {
				*entries = append(*entries, entry{t.keys[row], uint32(t.tags[row] >> 32), t.cellOf[row] + 1})
			}
			const keyBytes = 80 // here, and in a table that is at least a quarter full
			return r.space.Reserve(len(t.rows) * keyBytes)
		}
	})
	if err != nil {
		return nil, err
	}
	return newTable(found, steps), nil
}

func newTable(found []*[]entry, steps []*pairs) *table {
	count := 0
	for _, entries := range found {
		count += len(*entries)
	}
	size := bits.Len(uint(2*count)) + 1
	if count > 1<<16 {
		size-- // a large table is better dense than out of cache
	}
	t := &table{entries: make([]entry, 1<<size), shift: uint(64 - size), codes: make([][]uint32, len(steps))}
	packed.PreferHugePages(t.entries)
	for _, entries := range found {
		for _, e := range *entries {
			*t.probe(e.key, e.tag) = e
		}
	}
	profiles := len(steps[len(steps)-1].all)
	for i := range steps {
		t.codes[i] = make([]uint32, profiles+1)
	}
	for profile := range uint32(profiles) {
		rest := profile
		for i, step := range slices.Backward(steps) {
			rest, t.codes[i][profile+1] = step.parts(rest)
		}
	}
	return t
}

func (t *table) probe(key uint64, tag uint32) *entry {
	for at := key >> (t.shift & 63); ; at++ {
		if e := &t.entries[at&uint64(len(t.entries)-1)]; e.profile == 0 || e.key == key && e.tag == tag {
			return e
		}
	}
}

// findProfiles looks the batch's rows up.
func (t *thread) findProfiles(table *table, foreignKeys arrow.Array) {
	t.choose(len(t.cellOf), nil, foreignKeys)
	t.hashKeys(foreignKeys)
	t.profiles = packed.Zeroed(t.profiles, len(t.cellOf))
	keys, profiles := t.keys, t.profiles
	// A first pass with no branches lets the cache misses overlap.
	for _, row := range t.rows {
		profiles[row] = table.entries[keys[row]>>(table.shift&63)].profile
	}
	for _, row := range t.rows {
		profiles[row] = table.probe(keys[row], uint32(t.tags[row]>>32)).profile
	}
}
