package catalog

import (
	"context"
	"slices"
	"strings"
)

// spelling is what stays of an ID when only its case, punctuation or qualifiers change.
func (id ID) spelling() string {
	key := id.Key()
	switch id.Kind() {
	case Table:
		_, _, key = id.place()
	case Post: // less its import's name
		key = key[strings.IndexByte(key, '/')+1:]
	}
	return string(id.Kind()) + ":" + squeezed(key)
}

// mayShareSchema reports whether two IDs' databases and schemas agree, as far as both give them.
func mayShareSchema(a, b ID) bool {
	_, x, _ := a.place()
	_, y, _ := b.place()
	shared := min(len(x), len(y))
	return a.Kind() != Table || slices.EqualFunc(x[len(x)-shared:], y[len(y)-shared:], func(p, q string) bool { return squeezed(p) == squeezed(q) })
}

// respellings finds, for the nodes that people have worked on and that a snapshot ends, the one new node that is
// plainly the same. held is what the origin had before.
func (b *batch) respellings(ctx context.Context, d draft, held map[ID]heldEntry) (map[ID]ID, error) {
	const query = `SELECT node FROM catalog_edits UNION SELECT node FROM catalog_follows UNION SELECT node FROM catalog_requests
		UNION SELECT pin.value FROM catalog_edits e, json_each(e.value) pin WHERE field = 'pins'`
	var id ID
	var ending []ID
	err := eachRow(ctx, b.catalog.db, query, nil, []any{&id}, func() error {
		_, stays := d.nodes[id]
		if _, wasHeld := held[id]; !stays && (wasHeld || id.Kind() == Post) { // a renamed import is another origin
			ending = append(ending, id)
		}
		return nil
	})
	if err != nil || ending == nil {
		return nil, err
	}
	records, err := loadRecords(ctx, b.catalog.db, newAliases(nil), ending, withoutColumns)
	if err != nil {
		return nil, err
	}
	added := map[string][]ID{}
	for id, nodes := range d.nodes {
		if _, wasHeld := held[id]; !wasHeld && slices.ContainsFunc(nodes, func(n *Node) bool { return !n.Supplement }) {
			added[id.spelling()] = append(added[id.spelling()], id)
		}
	}
	moves := map[ID]ID{}
	for _, old := range ending {
		livesOn := slices.ContainsFunc(records[old].accounts, func(a account) bool { return !a.Supplement && a.origin != b.outcome.Origin })
		heirs := slices.DeleteFunc(slices.Clone(added[old.spelling()]), func(id ID) bool { return !mayShareSchema(old, id) })
		if !livesOn && len(heirs) == 1 {
			moves[old] = heirs[0]
		}
	}
	return moves, nil
}

// move hands what people have done to a node on to another, and returns the nodes that this changes. The heir's own edits stand.
func (w *writer) move(old, heir ID) (changed []ID) {
	const part = "iif(part = '', '', 'column:' || ?2 || substr(part, length('column:' || ?1) + 1))"
	for _, statement := range []string{
		"UPDATE OR IGNORE catalog_edits SET node = ?2, part = " + part + " WHERE node = ?1",
		"UPDATE OR IGNORE catalog_requests SET node = ?2, part = " + part + " WHERE node = ?1",
		"UPDATE OR IGNORE catalog_follows SET node = ?2 WHERE node = ?1",
		"UPDATE catalog_history SET node = ?2 WHERE node = ?1 AND batch IN (SELECT id FROM catalog_batches WHERE editor <> '')",
	} {
		w.exec(statement, string(old), string(heir))
	}
	if w.err != nil {
		return nil
	}
	var team ID
	const repin = "UPDATE catalog_edits SET value = replace(value, ?1, ?2) WHERE field = 'pins' AND instr(value, ?1) RETURNING node"
	inList := func(id ID) any { return strings.Trim(jsonList([]ID{id}), "[]") }
	w.err = eachRow(w.ctx, w.tx, repin, []any{inList(old), inList(heir)}, []any{&team}, func() error {
		changed = append(changed, team)
		return nil
	})
	return append(changed, old, heir)
}

// columnEditOf returns an edit that was made under a spelling which none of the table's columns has any longer.
func (r *record) columnEditOf(part ID, field Field) *edit {
	spelling := func(column ID) string { return squeezed(string(column[strings.LastIndexByte(string(column), '#')+1:])) }
	for i, e := range r.edits {
		if e.part != "" && e.field == field && spelling(e.part) == spelling(part) {
			if _, exists := r.importedPart(e.part); !exists {
				return &r.edits[i]
			}
		}
	}
	return nil
}
