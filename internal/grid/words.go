package grid

import (
	"slices"
	"strconv"
)

// Plural returns a count with its noun: 1 row, 1,200 rows.
func Plural[N int | int64](count N, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return grouped(strconv.FormatInt(int64(count), 10)) + " " + noun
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
