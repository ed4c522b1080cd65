package kernel

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/noctua-metrics/noctua/internal/packed"
)

// bitIn returns a flag's place in a group, if it is in it.
func (f flag) bitIn(group packed.Field) (bit uint, ok bool) {
	bit = f.Shift - group.Shift
	return bit, f.sql != "" && f.Word == group.Word && bit < flagGroupBits
}

// flagWord is the flags in one word of a record.
type flagWord struct {
	word   int
	mask   uint64
	always uint64 // stands in for the bit of a flag with no SQL
	// firstGroups has, by bit, where a flag's days begin among the groups of events.
	firstGroups [64 + 1]int32
}

func (f *feed) listFlagWords() (words []flagWord) {
	for i, flag := range f.flags {
		at := slices.IndexFunc(words, func(w flagWord) bool { return w.word == flag.Word })
		if at < 0 {
			at, words = len(words), append(words, flagWord{word: flag.Word})
		}
		words[at].mask |= 1 << flag.Shift
		words[at].always |= uint64(packed.Count(flag.sql == ""))
		words[at].firstGroups[flag.Shift] = int32(i * f.population.axis.days())
	}
	return words
}

// listOmissions returns, for each group of flags and each byte of them, how many of the last values no flag there reads.
func (f *feed) listOmissions() [][256]uint32 {
	tables, optional := make([][256]uint32, len(f.flagGroups)), uint32(0)
	for _, v := range f.values {
		optional += uint32(packed.Count(!v.isAlwaysRead()))
	}
	for i, group := range f.flagGroups {
		table := &tables[i]
		for fails := range table {
			table[fails] = optional
		}
		for at, v := range f.values {
			for _, reader := range v.readers {
				bit, ok := reader.bitIn(group)
				for fails := 0; ok && fails < len(table); fails++ {
					if fails>>bit&1 == 0 {
						table[fails] = min(table[fails], uint32(len(f.values)-1-at))
					}
				}
			}
		}
	}
	return tables
}

// writeFlags sets a bit for each filter that is false or null, and says how many values each record can do without.
func (w *writer) writeFlags(rows int) {
	omitted := packed.Resized(w.omittedSoFar, rows)
	w.omittedSoFar = omitted
	for i, group := range w.flagGroups {
		words, fails, omissions := w.words[group.Word], arrow.GetBytes(w.fails[i]), &w.omissions[i]
		shift, isFirst := group.Shift&63, i == 0
		for _, row := range w.rows {
			words[row] |= uint64(fails[row]) << shift
			if n := omissions[fails[row]]; isFirst {
				omitted[row] = n
			} else {
				omitted[row] = min(omitted[row], n)
			}
		}
	}
	if words, shift := w.words[w.omitted.Word], w.omitted.Shift&63; w.omitted.Mask != 0 {
		for _, row := range w.rows {
			words[row] |= uint64(omitted[row]) << shift
		}
	}
}
