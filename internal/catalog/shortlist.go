package catalog

import (
	"iter"
	"slices"
)

func (p Page) bounds() (first, end int) {
	if p.Limit <= 0 {
		p.Limit = 20
	}
	first = min(max(p.Offset, 0), 1<<30)
	return first, first + min(p.Limit, MaxLimit)
}

func pageOf[T any](all []T, page Page) []T {
	first, end := page.bounds()
	return all[min(first, len(all)):min(end, len(all))]
}

// best returns a page of some items in order, and how many there are, without sorting them all.
func best[T any](items iter.Seq[T], page Page, compare func(a, b T) int) (some []T, total int) {
	top := newShortlist(page, compare)
	for item := range items {
		if total++; top.admits(item) {
			top.add(item)
		}
	}
	return top.page(), total
}

// shortlist keeps the items that may yet be on a page. Whenever it has twice enough, it drops the worse half.
type shortlist[T any] struct {
	wanted  Page
	size    int
	compare func(a, b T) int
	items   []T
	isFull  bool
}

func newShortlist[T any](page Page, compare func(a, b T) int) *shortlist[T] {
	_, size := page.bounds()
	return &shortlist[T]{wanted: page, size: size, compare: compare}
}

func (l *shortlist[T]) admits(item T) bool {
	return !l.isFull || l.compare(item, l.items[l.size-1]) < 0
}

func (l *shortlist[T]) add(item T) {
	if l.items = append(l.items, item); len(l.items) == 2*l.size {
		slices.SortFunc(l.items, l.compare)
		l.items, l.isFull = l.items[:l.size], true
	}
}

func (l *shortlist[T]) page() []T {
	slices.SortFunc(l.items, l.compare)
	return pageOf(l.items, l.wanted)
}
