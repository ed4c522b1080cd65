package catalog

import (
	"context"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

// sweep is a reading of the whole catalog into the index, under way. One fills a new index, and others follow a
// large change, a change of aliases, and the start of a day, when old reads stop counting.
type sweep struct {
	done chan struct{}
	err  error
}

// sweepStep is how many nodes a sweep takes at a time, which holds up the index's readers for a few milliseconds.
// Writers wait for sweepSteps of those.
const sweepStep, sweepSteps = 250, 8

// collectSooner is for a server with a large index. By default, Go would keep as much again for garbage.
var collectSooner = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(15)
	}
})

func (c *Catalog) startSweep() *sweep {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.sweep == nil {
		s := &sweep{done: make(chan struct{})}
		c.sweep = s
		c.background.Go(func() {
			defer close(s.done)
			if s.err = c.sweepAll(c.life); s.err != nil {
				c.isBehind.Store(true)
			}
			c.servesMeanwhile.Store(s.err == nil && !c.index.isSmall()) // after a fault, the next request waits and hears why
			c.mutex.Lock()
			defer c.mutex.Unlock()
			c.sweep = nil
		})
	}
	return c.sweep
}

func (c *Catalog) sweepAll(ctx context.Context) error {
	x, today := c.index, dayOf(c.clock())
	update := func(work func(querier) error) error {
		x.updating.Lock()
		defer x.updating.Unlock()
		return c.reading(ctx, work)
	}
	var position int64
	var ids []ID
	err := update(func(q querier) (err error) {
		if position, err = feedPosition(ctx, q); err != nil {
			return err
		}
		// It will take in changes that the feed has not told of, a part at a time.
		c.isBehind.CompareAndSwap(false, position != c.position.Load())
		ids, err = x.beginSweep(ctx, q, today)
		return err
	})
	if len(ids) >= smallIndex && c.IsLasting {
		collectSooner()
	}
	for steps := range slices.Chunk(ids, sweepSteps*sweepStep) {
		if err == nil {
			err = update(func(q querier) error { return x.refreshInSteps(ctx, q, steps) })
		}
	}
	if err != nil {
		return err
	}
	x.compact()
	x.rank()
	x.updating.Lock()
	defer x.updating.Unlock()
	c.position.Store(max(position, c.position.Load()))
	c.sweptOn.Store(int32(today))
	c.isBehind.Store(false)
	return nil
}

// beginSweep sets the day and the aliases, and returns all nodes that the index or the database knows of.
func (x *index) beginSweep(ctx context.Context, q querier, today day) ([]ID, error) {
	var people, absorbed []*record
	if err := eachRecord(ctx, q, peopleOnly, withoutColumns, func(r *record) { people = append(people, r) }); err != nil {
		return nil, err
	}
	var id ID
	ids := slices.Collect(maps.Keys(x.numbers))
	const query = "SELECT node FROM catalog_entries UNION SELECT node FROM catalog_edits UNION SELECT node FROM catalog_follows UNION SELECT node FROM catalog_last_reads"
	err := eachRow(ctx, q, query, nil, []any{&id}, func() error {
		if _, ok := x.numbers[id]; !ok {
			ids = append(ids, id)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(ids)
	names := newAliases(people)
	for alias := range names.targets {
		if _, ok := x.numbers[alias]; ok && x.aliases.resolve(alias) == alias {
			absorbed = append(absorbed, &record{id: alias})
		}
	}
	x.apply(absorbed, nil)
	x.mutex.Lock()
	defer x.mutex.Unlock()
	x.aliases, x.today = names, today
	for _, id := range ids { // numbered in the order in which their texts will lie in memory
		if !id.isPeople() {
			x.number(id)
		}
	}
	return ids, nil
}

// keepsAliases reports whether the aliases are the same after a change to some nodes.
func (x *index) keepsAliases(ctx context.Context, q querier, ids []ID) (bool, error) {
	people := slices.DeleteFunc(slices.Clone(ids), func(id ID) bool { return !id.isPeople() })
	if len(people) == 0 {
		return true, nil
	}
	claims := map[ID][]claim{}
	err := eachRecord(ctx, q, only(people...), withoutColumns, func(r *record) { claims[r.id] = claimsOf(r) })
	return !slices.ContainsFunc(people, func(id ID) bool { return !slices.Equal(claims[id], x.aliases.claims[id]) }), err
}

// refresh takes in the present state of some nodes.
func (x *index) refresh(ctx context.Context, q querier, changed []ID) error {
	records, uses, err := x.read(ctx, q, changed)
	if err == nil {
		x.apply(records, uses)
	}
	return err
}

// refreshInSteps reads each step while the last is applied.
func (x *index) refreshInSteps(ctx context.Context, q querier, changed []ID) error {
	var applying sync.WaitGroup
	defer applying.Wait()
	for step := range slices.Chunk(changed, sweepStep) {
		records, uses, err := x.read(ctx, q, step)
		if err != nil {
			return err
		}
		applying.Wait()
		applying.Go(func() { x.apply(records, uses) })
	}
	return nil
}

func (x *index) read(ctx context.Context, q querier, changed []ID) ([]*record, []use, error) {
	ids := make([]ID, len(changed))
	for i, id := range changed {
		ids[i] = x.aliases.resolve(id)
	}
	ids = union(ids, nil)
	byID, err := loadRecords(ctx, q, x.aliases, ids, withColumns)
	if err != nil {
		return nil, nil, err
	}
	var uses []use
	err = eachUse(ctx, q, only(x.aliases.spellings(ids...)...), x.today, func(u use) { uses = append(uses, u) })
	records := make([]*record, len(ids))
	for i, id := range ids {
		records[i] = byID[id]
	}
	return records, uses, err
}

// compact frees what changed texts have left, and lays the rest side by side for searches to read in order.
func (x *index) compact() {
	x.updating.Lock()
	l := &x.lexicon
	slots, terms, lists := x.slots, len(l.elsewhere), slices.Collect(maps.Values(l.inNames))
	for _, values := range l.facets {
		lists = slices.AppendSeq(lists, maps.Values(values))
	}
	x.updating.Unlock()
	briefly := func(work func()) {
		x.updating.Lock()
		defer x.updating.Unlock()
		x.mutex.Lock()
		defer x.mutex.Unlock()
		work()
	}
	for some := range slices.Chunk(slots, 1024) {
		briefly(func() {
			var texts []*string
			for _, s := range some {
				texts = append(texts, &s.text.terms)
			}
			pack(texts)
		})
	}
	for some := range slices.Chunk(lists, 64) {
		briefly(func() {
			for _, list := range some {
				l.compact(list)
			}
		})
	}
	for first := 0; first < terms; first += 64 {
		briefly(func() {
			for t := first; t < min(first+64, terms); t++ {
				l.compact(&l.elsewhere[t])
			}
		})
	}
	briefly(func() { l.worn = 0 })
}

// pack moves some texts into one piece of memory.
func pack(texts []*string) {
	copies := make([]string, len(texts))
	for i, text := range texts {
		copies[i] = *text
	}
	all := strings.Join(copies, "")
	for _, text := range texts {
		*text, all = all[:len(*text)], all[len(*text):]
	}
}
