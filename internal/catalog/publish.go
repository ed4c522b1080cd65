package catalog

import (
	"context"
	"maps"
	"slices"
	"time"
)

// draft is a snapshot by node.
type draft struct {
	nodes map[ID][]*Node
	links map[ID][]link
}

func draftOf(s *Snapshot) draft {
	d := draft{make(map[ID][]*Node, len(s.Nodes)), map[ID][]link{}}
	for i := range s.Nodes {
		d.nodes[s.Nodes[i].ID] = append(d.nodes[s.Nodes[i].ID], &s.Nodes[i])
	}
	for _, edge := range s.Edges {
		if from, to := edge.From.Holder(), edge.To.Holder(); from != to { // an incremental model reads itself
			d.links[from] = append(d.links[from], link{edge.Relation, to})
			d.include(from)
		}
	}
	return d
}

func (d draft) include(id ID) {
	if _, ok := d.nodes[id]; !ok {
		d.nodes[id] = nil
	}
}

// ids are in order, which keeps the writes to each index together.
func (d draft) ids() []ID { return slices.Sorted(maps.Keys(d.nodes)) }

func (d draft) entry(id ID) entry {
	e := entry{Node: Node{ID: id, Supplement: true}}
	for i, node := range d.nodes[id] {
		if next := (entry{Node: scrubbed(tidied(*node))}); i == 0 {
			e = next
		} else {
			e = next.over(e)
		}
	}
	e.Links = union(d.links[id], nil)
	return e
}

func (d draft) outcome(s *Snapshot) Outcome {
	outcome := Outcome{Origin: s.Origin, Kinds: map[Kind]int{}, Reads: len(s.Reads)}
	for id := range d.nodes {
		e := d.entry(id)
		if outcome.Edges += len(e.Links); !e.Supplement {
			outcome.Kinds[id.Kind()]++
		}
		if len(e.Columns) > 0 {
			outcome.Kinds[ColumnKind] += len(e.Columns)
		}
	}
	return outcome
}

// Replace makes a snapshot all that its origin says, at once or not at all. Unless forced, it refuses with a
// *MassRemoval to drop much. It holds the database only for moments at a time, and writes only what differs.
func (c *Catalog) Replace(ctx context.Context, s Snapshot, force bool) (Outcome, error) {
	if err := s.validate(); err != nil {
		return Outcome{}, err
	}
	d := draftOf(&s)
	return c.inBatch(ctx, d.outcome(&s), func(b *batch) error {
		held, err := b.held(ctx, allNodes)
		if err != nil {
			return err
		}
		if removal := d.massRemoval(s.Origin, held); removal != nil && !force {
			return removal
		}
		if b.moves, err = b.respellings(ctx, d, held); err != nil {
			return err
		}
		b.precedence, b.replaced = s.Precedence, b.at
		for _, id := range d.ids() {
			if err := b.put(ctx, d.entry(id), held[id]); err != nil {
				return err
			}
			delete(held, id)
		}
		if err := b.remove(ctx, held); err != nil {
			return err
		}
		return b.addReads(ctx, s.Reads)
	})
}

// A removal is a mass removal where it takes all, or over a quarter and more than a few.
const (
	fewEntries = 10
	fewColumns = 100
)

func (d draft) massRemoval(origin string, held map[ID]heldEntry) *MassRemoval {
	entries, columns := &MassRemoval{Origin: origin, What: "entries", Of: len(held)}, &MassRemoval{Origin: origin, What: "columns"}
	for id, old := range held {
		columns.Of += old.columns
		if _, ok := d.nodes[id]; !ok {
			entries.Removed, entries.Examples = entries.Removed+1, append(entries.Examples, id)
		} else if lost := old.columns - len(d.entry(id).Columns); lost > 0 {
			columns.Removed, columns.Examples = columns.Removed+lost, append(columns.Examples, id)
		}
	}
	isMass := func(r *MassRemoval, few int) bool {
		slices.Sort(r.Examples)
		r.Examples = r.Examples[:min(len(r.Examples), 3)]
		return r.Removed > few && r.Removed*4 > r.Of
	}
	switch {
	case isMass(entries, fewEntries), entries.Removed > 0 && len(d.nodes) == 0:
		return entries
	case isMass(columns, fewColumns):
		return columns
	}
	return nil
}

// Upsert applies a push, at once or not at all.
func (c *Catalog) Upsert(ctx context.Context, u Update) (Outcome, error) {
	if err := u.validate(); err != nil {
		return Outcome{}, err
	}
	d, relinked := draftOf(&u.Snapshot), map[ID]bool{}
	for _, id := range u.Relink {
		relinked[id] = true
		d.include(id)
	}
	for _, id := range u.Remove {
		delete(d.nodes, id)
	}
	return c.inBatch(ctx, d.outcome(&u.Snapshot), func(b *batch) error {
		b.precedence = u.Precedence
		ids := d.ids()
		held, err := b.held(ctx, only(slices.Concat(ids, u.Remove)...))
		if err != nil {
			return err
		}
		for _, id := range ids {
			e := d.entry(id)
			if old, ok := held[id]; ok {
				before, err := b.entry(ctx, old)
				if err != nil {
					return err
				}
				if relinked[id] {
					before.Links = nil
				}
				e = e.updating(before)
				b.pending = append(b.pending, func(w *writer) { w.exec("UPDATE catalog_entries SET pushed = ? WHERE id = ?", b.at, old.row) })
			} else if d.nodes[id] == nil && d.links[id] == nil {
				continue
			}
			if err := b.put(ctx, e, held[id]); err != nil {
				return err
			}
			delete(held, id)
		}
		if err := b.remove(ctx, held); err != nil {
			return err
		}
		return b.addReads(ctx, u.Reads)
	})
}

// Expire removes the nodes that an origin has not pushed since a moment.
func (c *Catalog) Expire(ctx context.Context, origin string, before time.Time) (Outcome, error) {
	return c.inBatch(ctx, Outcome{Origin: origin}, func(b *batch) error {
		if b.isExpiry = true; b.replaced >= before.Unix() {
			return nil
		}
		held, err := b.held(ctx, scope{where: "pushed < ?", args: []any{before.Unix()}})
		if err != nil {
			return err
		}
		return b.remove(ctx, held)
	})
}

// Origins lists where the catalog has been filled from.
func (c *Catalog) Origins(ctx context.Context) (origins []Origin, err error) {
	var o Origin
	var at int64
	const query = `SELECT name, at, (SELECT count(*) FROM catalog_current e WHERE e.origin = o.id) FROM catalog_origins o WHERE at > 0 ORDER BY name`
	err = eachRow(ctx, c.db, query, nil, []any{&o.Name, &at, &o.Nodes}, func() error {
		o.At = moment(at)
		origins = append(origins, o)
		return nil
	})
	return origins, err
}

func moment(seconds int64) time.Time { return time.Unix(seconds, 0).UTC() }
