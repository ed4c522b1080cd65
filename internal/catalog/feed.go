package catalog

import (
	"context"
	"encoding/json"
	"time"
)

const (
	// feedLength is how many writes the feed remembers. An index that is further behind is built anew.
	feedLength = 5000
	// maxRefresh is the most nodes that are taken into an index in place, which holds up its readers.
	maxRefresh = 2000
	// An index of fewer than smallIndex nodes is built and ranked so soon that requests wait for it. While a
	// larger one is, they get the last.
	smallIndex = 20_000
)

// announce tells every process that some nodes have changed.
func (w *writer) announce(ids ...ID) {
	if ids = union(ids, nil); len(ids) > maxRefresh {
		w.announceAll()
	} else if len(ids) > 0 {
		w.feed(jsonList(ids))
	}
}

func (w *writer) announceAll() { w.feed(nil) }

func (w *writer) feed(nodes any) {
	_, id := w.exec("INSERT INTO catalog_feed VALUES (NULL, ?)", nodes)
	w.exec("DELETE FROM catalog_feed WHERE id <= ?", id-feedLength)
}

func feedPosition(ctx context.Context, q querier) (position int64, err error) {
	return position, q.QueryRowContext(ctx, "SELECT coalesce(max(id), 0) FROM catalog_feed").Scan(&position)
}

// follow takes in the feed's new entries, or marks the index as behind where only a new one can.
func (c *Catalog) follow(ctx context.Context, x *index) error {
	if last, err := feedPosition(ctx, c.db); err != nil || last == x.position.Load() || x.isBehind.Load() {
		return err
	}
	x.updating.Lock()
	defer x.updating.Unlock()
	return c.reading(ctx, func(q querier) error {
		var id int64
		var list []byte
		var ids []ID
		position, ok := x.position.Load(), true
		err := eachRow(ctx, q, "SELECT id, nodes FROM catalog_feed WHERE id > ? ORDER BY id", []any{position}, []any{&id, &list}, func() error {
			if ok = ok && list != nil && id == position+1; !ok {
				return nil
			}
			var more []ID
			err := json.Unmarshal(list, &more)
			position, ids = id, append(ids, more...)
			return err
		})
		if ids = union(ids, nil); err != nil || ok && len(ids) == 0 {
			return err
		}
		if ok = ok && len(ids) <= maxRefresh; ok {
			if ok, err = x.refresh(ctx, q, ids); err != nil {
				return err
			}
		}
		if x.isBehind.Store(!ok); ok {
			x.position.Store(position)
		}
		return nil
	})
}

// building is an index on its way.
type building struct {
	done chan struct{}
	err  error
}

// current returns the index, brought up to date. One that is behind may not know all that is to be hidden, so
// it is only for those from whom nothing is.
func (c *Catalog) current(ctx context.Context, mayBeBehind bool) (*index, error) {
	for {
		c.mutex.Lock()
		x := c.index
		c.mutex.Unlock()
		if x != nil {
			if err := c.follow(ctx, x); err != nil {
				return nil, err
			}
			if !x.isBehind.Load() && x.today == dayOf(c.clock()) && !x.isWorn() {
				c.rerank(x)
				return x, nil
			}
		}
		b := c.rebuild(x)
		if b == nil {
			continue
		}
		if x != nil && !x.isSmall() && !c.hasFailed.Load() && (mayBeBehind || !x.isBehind.Load()) {
			return x, nil
		}
		select {
		case <-b.done:
			if b.err != nil {
				return nil, b.err
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// rebuild starts on an index to replace old, unless one is on its way. It returns nil if one has come already.
func (c *Catalog) rebuild(old *index) *building {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.building != nil || c.index != old {
		return c.building
	}
	b := &building{done: make(chan struct{})}
	c.building = b
	c.background.Go(func() {
		defer close(b.done)
		var x *index
		b.err = c.reading(c.life, func(q querier) (err error) {
			x, err = buildIndex(c.life, q, dayOf(c.clock()))
			return err
		})
		c.hasFailed.Store(b.err != nil) // then the next request waits, and hears why
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if c.building = nil; b.err == nil {
			c.index = x
		}
	})
	return b
}

func (x *index) isSmall() bool {
	x.mutex.RLock()
	defer x.mutex.RUnlock()
	return len(x.slots) < smallIndex
}

// isWorn reports whether most of the lexicon is for texts that have since changed.
func (x *index) isWorn() bool {
	x.mutex.RLock()
	defer x.mutex.RUnlock()
	return len(x.lexicon.documents) > 2*len(x.slots)+maxRefresh
}

// rankPause is how long a large index keeps its ranks, whatever changes.
const rankPause = time.Minute

func (c *Catalog) rerank(x *index) {
	r := &x.ranking
	switch {
	case !r.isStale.Load():
	case x.isSmall():
		x.rank()
	case time.Since(*r.at.Load()) > rankPause && r.isStale.Swap(false):
		c.background.Go(x.rank)
	}
}

// takeIn shows the graph its own write, even while a new index is being built.
func (g *Graph) takeIn(ctx context.Context, id ID) error {
	g.index.updating.Lock()
	defer g.index.updating.Unlock()
	ctx = context.WithoutCancel(ctx)
	return g.catalog.reading(ctx, func(q querier) error {
		_, err := g.index.refresh(ctx, q, []ID{id})
		return err
	})
}
