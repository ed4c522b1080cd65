package grid

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Plural returns a count with its noun: 1 row, 1,200 rows.
func Plural[N int | int64](count N, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return grouped(strconv.FormatInt(int64(count), 10)) + " " + noun
}

// Capitalised returns one of our own words or phrases with a capital first letter.
func Capitalised(text string) string {
	first := min(len(text), 1)
	return strings.ToUpper(text[:first]) + text[first:]
}

// AppendNew appends the notes that are not there yet.
func AppendNew(notes []string, more ...string) []string {
	for _, note := range more {
		if note != "" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}

// SortLargestFirst orders items by a size that it asks for once. Equal ones keep their order, and NaN comes last.
func SortLargestFirst[T any](items []T, size func(T) float64) {
	type sized struct {
		size float64
		at   int
	}
	order, unsorted := make([]sized, len(items)), slices.Clone(items)
	for i, item := range items {
		order[i] = sized{size(item), i}
	}
	slices.SortFunc(order, func(a, b sized) int { return cmp.Or(cmp.Compare(b.size, a.size), a.at-b.at) })
	for i, o := range order {
		items[i] = unsorted[o.at]
	}
}
