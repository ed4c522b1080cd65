package grid

import "iter"

// Stretches yields the bounds of each stretch of neighbours that are alike.
func Stretches[T any](items []T, alike func(a, b T) bool) iter.Seq2[int, int] {
	return func(yield func(first, end int) bool) {
		for first, end := 0, 1; first < len(items); first, end = end, end+1 {
			for end < len(items) && alike(items[first], items[end]) {
				end++
			}
			if !yield(first, end) {
				return
			}
		}
	}
}

// Groups yields the bounds of each stretch of columns under one group heading, which may be empty.
func Groups(columns []Column) iter.Seq2[int, int] {
	return Stretches(columns, func(a, b Column) bool { return a.Group == b.Group })
}
