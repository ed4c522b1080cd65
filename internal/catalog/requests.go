package catalog

import (
	"context"
	"slices"
)

// RequestDescription records a wish for a description. It reports false where that person's is already open.
func (g *Graph) RequestDescription(ctx context.Context, id, person ID, note string) (isNew bool, err error) {
	if fault := person.peopleFault(); fault != "" {
		return false, refuse(ErrInvalid, "who asks: %s", fault)
	}
	if note = fromForm(note); len(note) > maxName {
		return false, refuse(ErrInvalid, "a note has at most %d bytes", maxName)
	}
	r, part, err := g.load(ctx, g.catalog.db, id)
	if err != nil {
		return false, err
	}
	description, _ := r.description(part)
	err = g.catalog.write(ctx, func(w *writer) {
		w.exec("DELETE FROM catalog_requests WHERE node = ? AND part = ? AND description <> ?", string(r.id), string(part), description)
		added, _ := w.exec("INSERT OR IGNORE INTO catalog_requests VALUES (?, ?, ?, ?, ?, ?)",
			string(r.id), string(part), string(g.aliases.resolve(person)), note, g.catalog.clock().Unix(), description)
		isNew = added > 0
	})
	return isNew && err == nil, err
}

func (r *record) description(part ID) (description string, exists bool) {
	imported, exists := r.importedPart(part)
	return r.edited(part, imported).Description, exists
}

// Requests lists the open requests about a node and its columns, or for a person or a team about what they own.
// The latest come first.
func (g *Graph) Requests(ctx context.Context, id ID) ([]Request, error) {
	type row struct {
		node, part, person ID
		note, description  string
		at                 int64
	}
	var r row
	var rows []row
	among := allNodes
	if !id.isPeople() {
		among = only(id.Holder())
	}
	query := "SELECT node, part, person, note, description, at FROM catalog_requests WHERE " + among.where + " ORDER BY at DESC, 1, 2, 3"
	err := eachRow(ctx, g.catalog.db, query, among.args, []any{&r.node, &r.part, &r.person, &r.note, &r.description, &r.at}, func() error {
		if id.Kind() != ColumnKind || r.part == id {
			rows = append(rows, r)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var ids []ID
	err = g.at(id, func(s *sight, asked number) {
		rows = slices.DeleteFunc(rows, func(r row) bool {
			n, ok := s.find(r.node)
			if ok = ok && (n == asked || slices.Contains(s.slots[n].out, arc{asked, ownedBy})); ok {
				ids = append(ids, s.slots[n].id)
			}
			return !ok
		})
	})
	if err != nil {
		return nil, err
	}
	records, err := g.records(ctx, ids, withColumns)
	if err != nil {
		return nil, err
	}
	s := g.look()
	defer s.done()
	requests := []Request{}
	for i, r := range rows {
		if description, ok := records[ids[i]].description(r.part); !ok || description != r.description {
			continue
		}
		request := Request{Node: s.ref(r.node), Person: s.ref(r.person), Note: r.note, At: moment(r.at)}
		if r.part != "" {
			column, _ := records[ids[i]].importedPart(r.part)
			request.Node = Ref{Kind: ColumnKind, Name: request.Node.Name + "." + column.Name, ID: r.part}
		}
		requests = append(requests, request)
	}
	return requests, nil
}
