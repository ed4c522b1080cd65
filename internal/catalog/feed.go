package catalog

import (
	"context"
	"encoding/json"
	"time"
)

const (
	// feedLength is how many writes the feed remembers. An index that is further behind takes a sweep.
	feedLength = 5000
	// maxRefresh is the most nodes that a request takes into the index on its way. More take a sweep.
	maxRefresh = 2000
	// An index of fewer than smallIndex nodes is swept and ranked so soon that requests wait for it.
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
	err = q.QueryRowContext(ctx, "SELECT coalesce(max(id), 0) FROM catalog_feed").Scan(&position)
	return position, err
}

// follow takes in the feed's new entries. It reports false where that takes a sweep.
func (c *Catalog) follow(ctx context.Context) (ok bool, err error) {
	if c.isBehind.Load() {
		return false, nil
	}
	if last, err := feedPosition(ctx, c.db); err != nil || last == c.position.Load() {
		return true, err
	}
	c.index.updating.Lock()
	defer c.index.updating.Unlock()
	err = c.reading(ctx, func(q querier) error {
		var id int64
		var list []byte
		var ids []ID
		position := c.position.Load()
		ok = true
		err := eachRow(ctx, q, "SELECT id, nodes FROM catalog_feed WHERE id > ? ORDER BY id", []any{position}, []any{&id, &list}, func() error {
			if ok = ok && list != nil && id == position+1; !ok {
				return nil
			}
			var more []ID
			err := json.Unmarshal(list, &more)
			position, ids = id, append(ids, more...)
			return err
		})
		defer func() { c.isBehind.CompareAndSwap(false, !ok && ctx.Err() == nil) }()
		ids = union(ids, nil)
		if ok = ok && len(ids) <= maxRefresh; err != nil || !ok {
			return err
		}
		if ok, err = c.index.keepsAliases(ctx, q, ids); err != nil || !ok {
			return err
		}
		if err = c.index.refresh(ctx, q, ids); err == nil {
			c.position.Store(position)
		}
		return err
	})
	return ok, err
}

// catchUp brings the index up to date. One that is behind may not know all that is to be hidden, so it is only
// for those from whom nothing is.
func (c *Catalog) catchUp(ctx context.Context, mayBeBehind bool) error {
	for x := c.index; ; {
		isCurrent, err := c.follow(ctx)
		if err != nil {
			return err
		}
		if isCurrent && day(c.sweptOn.Load()) == dayOf(c.clock()) && !x.isWorn() {
			c.rerank(x)
			return nil
		}
		s := c.startSweep()
		if c.servesMeanwhile.Load() && (mayBeBehind || isCurrent) {
			return nil
		}
		select {
		case <-s.done:
			if s.err != nil {
				return s.err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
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
	return x.lexicon.worn > len(x.slots)+maxRefresh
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

// takeIn shows the graph its own write, even during a sweep.
func (g *Graph) takeIn(ctx context.Context, id ID) error {
	g.index.updating.Lock()
	defer g.index.updating.Unlock()
	ctx = context.WithoutCancel(ctx)
	return g.catalog.reading(ctx, func(q querier) error {
		return g.index.refresh(ctx, q, []ID{id})
	})
}
