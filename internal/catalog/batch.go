package catalog

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"time"
)

// batch is a change to an origin, under way. Its rows are stamped with its ID, and show only once the origin
// has that ID as its last. So it needs no long transaction, and one that dies leaves nothing that shows.
type batch struct {
	catalog *Catalog
	outcome Outcome
	// id and origin are 0 until they have rows.
	id, origin int64
	at         int64
	isExpiry   bool

	precedence int
	replaced   int64

	pending      []func(*writer)
	pendingBytes int
	touched      []ID
	// moves leads from nodes that end to those which take over people's work on them.
	moves map[ID]ID
}

// A batch writes what is pending once it is this much.
const (
	maxPending      = 2000
	maxPendingBytes = 8 << 20
)

func (c *Catalog) inBatch(ctx context.Context, outcome Outcome, fill func(*batch) error) (Outcome, error) {
	release, err := c.store.WaitForLease(ctx, "catalog origin "+outcome.Origin)
	if err != nil {
		return Outcome{}, err
	}
	defer release()
	b := &batch{catalog: c, outcome: outcome, at: c.clock().Unix()}
	err = c.db.QueryRowContext(ctx, "SELECT id, precedence, replaced FROM catalog_origins WHERE name = ?", outcome.Origin).Scan(&b.origin, &b.precedence, &b.replaced)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return Outcome{}, err
	}
	if err := b.undoUnfinished(ctx); err != nil {
		return Outcome{}, err
	}
	precedence, isKnown := b.precedence, b.origin != 0
	if err := fill(b); err != nil {
		return Outcome{}, err
	}
	if b.isExpiry && b.outcome.Removed == 0 {
		return b.outcome, nil
	}
	if err := b.finish(ctx, isKnown && precedence != b.precedence); err != nil {
		return Outcome{}, err
	}
	if b.outcome.Changed+b.outcome.Removed > 0 {
		// The batch stands whatever becomes of this, and the next one clears what it leaves.
		_ = c.purge(ctx, "DELETE FROM catalog_entries WHERE id IN (SELECT id FROM catalog_entries WHERE origin = ? AND died IS NOT NULL LIMIT 500)", b.origin)
	}
	return b.outcome, nil
}

// undoUnfinished takes back what a batch of the same origin left when it failed or was killed.
func (b *batch) undoUnfinished(ctx context.Context) error {
	var id int64
	err := b.catalog.db.QueryRowContext(ctx, "SELECT id FROM catalog_batches WHERE position IS NULL AND origin = ?", b.outcome.Origin).Scan(&id)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	for _, statement := range []string{
		"DELETE FROM catalog_entries WHERE id IN (SELECT id FROM catalog_entries WHERE origin = ?1 AND born = ?2 LIMIT 500)",
		"UPDATE catalog_entries SET died = NULL WHERE id IN (SELECT id FROM catalog_entries WHERE origin = ?1 AND died = ?2 LIMIT 500)",
		"DELETE FROM catalog_history WHERE id IN (SELECT id FROM catalog_history WHERE batch = ?2 LIMIT 500)",
		"DELETE FROM catalog_batches WHERE id = ?2",
	} {
		if err == nil {
			err = b.catalog.purge(ctx, statement, b.origin, id)
		}
	}
	return err
}

// heldEntry is enough of a stored entry to tell whether a new one differs.
type heldEntry struct {
	row, digest int64
	columns     int
}

func (b *batch) held(ctx context.Context, among scope) (map[ID]heldEntry, error) {
	origin := "origin"
	if among.isList {
		origin = "+origin" // so that the index on nodes is the one used
	}
	query := "SELECT node, id, digest, column_count FROM catalog_entries WHERE died IS NULL AND " + among.where + " AND " + origin + " = ?"
	var id ID
	var old heldEntry
	held := map[ID]heldEntry{}
	return held, eachRow(ctx, b.catalog.db, query, append(slices.Clone(among.args), b.origin), []any{&id, &old.row, &old.digest, &old.columns}, func() error {
		held[id] = old
		return nil
	})
}

func (b *batch) entry(ctx context.Context, old heldEntry) (entry, error) {
	var s encoded
	if err := b.catalog.db.QueryRowContext(ctx, "SELECT facts, columns, thumbnail FROM catalog_entries WHERE id = ?", old.row).Scan(&s.facts, &s.columns, &s.thumbnail); err != nil {
		return entry{}, err
	}
	return s.decode()
}

func (b *batch) put(ctx context.Context, e entry, old heldEntry) error {
	s, err := e.encode()
	if err != nil {
		return err
	}
	digest, before := s.digest(), entry{Node: Node{Supplement: true}}
	switch {
	case old.row == 0:
		b.outcome.Added++
	case digest == old.digest:
		b.outcome.Unchanged++
		return nil
	default:
		b.outcome.Changed++
		if before, err = b.entry(ctx, old); err != nil {
			return err
		}
	}
	id, columns, changes := e.ID, len(e.Columns), differences(before, e, old.row == 0)
	b.touched, b.pendingBytes = append(b.touched, id), b.pendingBytes+len(s.facts)+len(s.columns)+len(s.thumbnail)
	return b.add(ctx, func(w *writer) {
		b.retire(w, old)
		w.exec("INSERT INTO catalog_entries VALUES (NULL, ?, ?, ?, NULL, ?, ?, ?, ?, ?, ?)", string(id), b.origin, b.id, b.at, digest, columns, s.facts, orNull(s.columns), orNull(s.thumbnail))
		w.addHistory(b.id, id, changes...)
	})
}

func orNull(data []byte) any {
	if len(data) == 0 {
		return nil
	}
	return data
}

func (b *batch) retire(w *writer, old heldEntry) {
	if old.row != 0 {
		w.exec("UPDATE catalog_entries SET died = ? WHERE id = ?", b.id, old.row)
	}
}

func (b *batch) remove(ctx context.Context, gone map[ID]heldEntry) error {
	for _, id := range slices.Sorted(maps.Keys(gone)) {
		old := gone[id]
		before, err := b.entry(ctx, old)
		if err != nil {
			return err
		}
		b.outcome.Removed, b.touched = b.outcome.Removed+1, append(b.touched, id)
		wasThere := !before.Supplement
		err = b.add(ctx, func(w *writer) {
			if b.retire(w, old); wasThere {
				w.addHistory(b.id, id, Change{Field: ExistenceField, Old: present})
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) add(ctx context.Context, write func(*writer)) error {
	if b.pending = append(b.pending, write); len(b.pending) < maxPending && b.pendingBytes < maxPendingBytes {
		return nil
	}
	return b.flush(ctx, nil)
}

// flush writes what is pending, and then in the same transaction as the last of it, what `last` does.
func (b *batch) flush(ctx context.Context, last func(*writer)) error {
	pending := b.pending
	if b.pending, b.pendingBytes = nil, 0; last != nil {
		pending = append(pending, last)
	}
	err := b.catalog.inTurns(ctx, func(w *writer) bool {
		if b.origin == 0 {
			_, b.origin = w.exec("INSERT INTO catalog_origins VALUES (NULL, ?, ?, 0, 0, 0)", b.outcome.Origin, b.precedence)
		}
		if b.id == 0 {
			_, b.id = w.exec("INSERT INTO catalog_batches VALUES (NULL, NULL, ?, ?, '')", b.at, b.outcome.Origin)
		}
		pending[0](w)
		pending = pending[1:]
		return len(pending) > 0
	})
	if last == nil {
		time.Sleep(gap)
	}
	return err
}

func (b *batch) finish(ctx context.Context, touchesAll bool) error {
	return b.flush(ctx, func(w *writer) {
		w.exec("UPDATE catalog_origins SET batch = ?, precedence = ?, replaced = ?, at = iif(?, at, ?) WHERE id = ?", b.id, b.precedence, b.replaced, b.isExpiry, b.at, b.origin)
		w.finishBatch(b.id)
		for _, old := range slices.Sorted(maps.Keys(b.moves)) {
			b.touched = append(b.touched, w.move(old, b.moves[old])...)
		}
		if touchesAll {
			w.announceAll()
		} else {
			w.announce(b.touched...)
		}
	})
}

// finishBatch gives a batch its position, or forgets one that made no history.
func (w *writer) finishBatch(id int64) {
	w.exec("DELETE FROM catalog_batches WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM catalog_history WHERE batch = ?1)", id)
	w.exec("UPDATE catalog_batches SET position = (SELECT coalesce(max(position), 0) + 1 FROM catalog_batches) WHERE id = ?", id)
}
