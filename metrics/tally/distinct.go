package tally

import (
	"cmp"
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/packed"
)

// inParallel calls a function of each thread's own for every number below n.
func inParallel(ctx context.Context, threads, n int, newWorker func() func(int) error) error {
	var next atomic.Int64
	workers, ctx := errgroup.WithContext(ctx)
	for range threads {
		work := newWorker()
		workers.Go(func() (err error) {
			for i := next.Add(1); i <= int64(n) && err == nil; i = next.Add(1) {
				err = cmp.Or(ctx.Err(), work(int(i-1)))
			}
			return err
		})
	}
	return workers.Wait()
}

// counter counts keys, one partition after another.
type counter struct {
	*run
	// A group counts a key when it was last met with another. Keys are taken one at a time.
	counts  []groupCount
	visited int64

	records                []uint64
	keys                   packed.Index
	numbers, cells, sorted []int32
	starts                 []int32
}

type groupCount struct{ lastKey, keys int64 }

func (r *run) countDistinct(ctx context.Context, total int) error {
	var counters []*counter
	const bytesPerWord = 40
	bytes := 0
	for partition := range packed.Partitions {
		words := 0
		for _, store := range r.stores(total) {
			words += store.Words(partition)
		}
		bytes = max(bytes, words*bytesPerWord)
	}
	threads, release, err := r.space.ReserveThreads(packed.OnEachCore(bytes))
	if err != nil {
		return err
	}
	defer release()
	err = inParallel(ctx, threads, packed.Partitions, func() func(int) error {
		c := &counter{run: r, counts: make([]groupCount, len(r.groups))}
		counters = append(counters, c)
		return func(partition int) error {
			err := c.load(total, partition)
			if err == nil {
				c.count()
			}
			return err
		}
	})
	for _, c := range counters {
		for group, count := range c.counts {
			if values := r.groups[group].Values; count.keys > 0 {
				values[total] = Merge(configs.Sum, values[total], float64(count.keys))
			}
		}
	}
	for _, store := range r.stores(total) {
		store.Close()
	}
	return err
}

func (r *run) stores(total int) (stores []*packed.Store) {
	for _, t := range r.threads {
		if store := t.totals[total].distinct; store != nil {
			stores = append(stores, store)
		}
	}
	return stores
}

// load sorts a partition's cells by their keys.
func (c *counter) load(total, partition int) (err error) {
	c.keys.Reset()
	records := c.records[:0]
	for _, store := range c.stores(total) {
		if records, err = store.AppendTo(records, partition); err != nil {
			return err
		}
	}
	numbers, cells := packed.Resized(c.numbers, len(records)/2), packed.Resized(c.cells, len(records)/2)
	for i := range numbers {
		numbers[i], _ = c.keys.Add(packed.Key{First: records[2*i], Second: records[2*i+1] >> 32})
		cells[i] = int32(records[2*i+1])
	}
	c.records, c.numbers, c.cells = records, numbers, cells
	c.sorted, c.starts = packed.Group(c.sorted, c.starts, cells, numbers, c.keys.Len())
	return nil
}

func (c *counter) count() {
	counts, targets := c.counts, c.targets
	for key := range c.keys.Len() {
		c.visited++
		visited := c.visited
		for _, cell := range c.sorted[c.starts[key]:c.starts[key+1]] {
			for _, group := range targets[cell] {
				count := &counts[group]
				count.keys += int64(packed.Count(count.lastKey != visited))
				count.lastKey = visited
			}
		}
	}
}
