package tally

import (
	"context"
	"iter"

	"github.com/noctua-metrics/noctua/internal/packed"
	"github.com/noctua-metrics/noctua/stats"
)

func (r *run) findPercentiles(ctx context.Context, total int) error {
	cellsOf := make([][]int32, len(r.groups))
	for cell, groups := range r.targets {
		for _, group := range groups {
			cellsOf[group] = append(cellsOf[group], int32(cell))
		}
	}
	largest := 0
	for _, cells := range cellsOf {
		count := 0
		for values := range r.valuesIn(total, cells) {
			count += len(values)
		}
		largest = max(largest, count)
	}
	threads, release, err := r.space.ReserveThreads(packed.OnEachCore(8 * largest))
	if err != nil {
		return err
	}
	defer release()
	return inParallel(ctx, threads, len(r.groups), func() func(int) error {
		values := make([]float64, 0, largest)
		return func(group int) error {
			values = values[:0]
			for more := range r.valuesIn(total, cellsOf[group]) {
				values = append(values, more...)
			}
			if len(values) > 0 {
				r.groups[group].Values[total] = stats.Quantile(values, r.Totals[total].Percentile/100)
			}
			return nil
		}
	})
}

// valuesIn yields a total's values in some cells.
func (r *run) valuesIn(total int, cells []int32) iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		for _, t := range r.threads {
			for _, cell := range cells {
				if byCell := t.totals[total].values; int(cell) < len(byCell) && !yield(byCell[cell]) {
					return
				}
			}
		}
	}
}
