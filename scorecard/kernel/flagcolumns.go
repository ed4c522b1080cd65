package kernel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/packed"
)

// flagColumn is a batch's column for some of a group's flags. It is true or false for one of them, or else it is
// the place of a key's value among some constants.
type flagColumn struct {
	at     int
	bit    uint
	passes []byte // by place, the bits of the flags that pass
}

// Places are the quicker way once a few filters choose by one key. They are searched in turn, so a long list is better left to IN.
const minChoosing, maxConstants = 3, 8

// choice returns the key that a flag chooses by, and among what. For any other flag, both are empty.
func (f *feed) choice(flag flag) (key string, among []string) {
	choice := f.Source.Choices[flag.sql]
	if among = choice.Constants(); among == nil || len(among) > maxConstants {
		return "", nil
	}
	return choice.Key, among
}

// selectFlags adds the flags' columns to a scan, and returns them by group. Filters that only ask for values of
// one key share a column, since handing one over is most of what a flag costs. None has nulls, which would cost more still.
func (f *feed) selectFlags(s *engine.Selection) [][]flagColumn {
	constants, choosers := map[string][]string{}, map[string]int{}
	for _, flag := range f.flags {
		if key, among := f.choice(flag); key != "" {
			constants[key] = grid.AppendNew(constants[key], among...)
			choosers[key]++
		}
	}
	byGroup := make([][]flagColumn, len(f.flagGroups))
	for i, group := range f.flagGroups {
		byKey := map[string][]byte{}
		for _, flag := range f.flags {
			bit, isInGroup := flag.bitIn(group)
			if !isInGroup {
				continue
			}
			key, among := f.choice(flag)
			if choosers[key] < minChoosing {
				byGroup[i] = append(byGroup[i], flagColumn{at: s.Column("(" + flag.sql + ") IS TRUE"), bit: bit})
				continue
			}
			all := constants[key]
			if byKey[key] == nil {
				byKey[key] = make([]byte, 1+len(all))
				// DuckDB works this out once for each value of a dictionary, which it would not do for coalesce.
				place := fmt.Sprintf("greatest(list_position([%s], %s), 0)", strings.Join(all, ", "), key)
				byGroup[i] = append(byGroup[i], flagColumn{at: s.Column(place), passes: byKey[key]})
			}
			for _, constant := range among {
				byKey[key][1+slices.Index(all, constant)] |= 1 << bit
			}
		}
	}
	return byGroup
}

// spread has, for each byte, its bits as the low bits of eight bytes.
var spread = func() (table [256]uint64) {
	for b := range table {
		for bit := range 8 {
			table[b] |= uint64(b>>bit&1) << (8 * bit)
		}
	}
	return table
}()

// gatherFlags makes each group's byte for each row, eight rows at a time.
func (w *writer) gatherFlags(batch arrow.RecordBatch) {
	rows := int(batch.NumRows())
	w.fails = packed.Resized(w.fails, len(w.flagGroups))
	for i, columns := range w.at.flags {
		lanes := packed.Zeroed(w.fails[i], (rows+7)/8)
		w.fails[i] = lanes
		for _, c := range columns {
			if c.passes != nil {
				c.addChosen(arrow.GetBytes(lanes), batch.Column(c.at).(*array.Int32).Int32Values())
				continue
			}
			for j, passes := range batch.Column(c.at).Data().Buffers()[1].Bytes()[:len(lanes)] {
				lanes[j] |= spread[passes] << (c.bit & 7)
			}
		}
		for j := range lanes {
			lanes[j] = ^lanes[j]
		}
	}
}

func (c flagColumn) addChosen(passes []byte, places []int32) {
	passes = passes[:len(places)]
	for row, place := range places {
		passes[row] |= c.passes[place]
	}
}

// keepPassing clears the rows that fail a flag from a bitmap.
func (w *writer) keepPassing(rows []uint64, f flag) {
	const lowBits, gather = 0x0101010101010101, 0x0102040810204080
	for i, group := range w.flagGroups {
		if bit, ok := f.bitIn(group); ok {
			bitmap := arrow.GetBytes(rows)[:len(w.fails[i])]
			for j, eight := range w.fails[i] {
				bitmap[j] &^= byte(eight >> (bit & 7) & lowBits * gather >> 56)
			}
		}
	}
}
