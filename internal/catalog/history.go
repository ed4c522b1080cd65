package catalog

import (
	"context"
	"slices"
)

// present is the value of ExistenceField for what exists.
const present = "present"

// differences returns what history is to say of a change to an entry. What changes with every load, such as a
// count of rows, is left out.
func differences(old, next entry, isNew bool) (changes []Change) {
	if old.Supplement && !next.Supplement {
		return []Change{{Field: ExistenceField, New: present}}
	}
	if isNew {
		return nil
	}
	compare := func(column string, old, next entry, fields ...Field) {
		for _, field := range fields {
			if before, after := old.value(field), next.value(field); !sameValue(field, before, after) {
				changes = append(changes, Change{Column: column, Field: field, Old: wording(field, before), New: wording(field, after)})
			}
		}
	}
	compare("", old, next, NameField, DefinitionField, DescriptionField, TagsField, OwnersField, StatusField)
	if next.Supplement {
		return changes
	}
	oldKeys, left := columnKeys(old.Columns), map[string]Column{}
	for i, key := range oldKeys {
		left[key] = old.Columns[i]
	}
	for i, key := range columnKeys(next.Columns) {
		after := next.Columns[i]
		before, ok := left[key]
		if delete(left, key); !ok {
			changes = append(changes, Change{Column: after.Name, Field: ExistenceField, New: present})
			continue
		}
		if before.Type != after.Type {
			changes = append(changes, Change{Column: after.Name, Field: TypeField, Old: before.Type, New: after.Type})
		}
		compare(after.Name, before.entry(), after.entry(), DescriptionField, TagsField)
	}
	for _, key := range oldKeys {
		if column, ok := left[key]; ok {
			changes = append(changes, Change{Column: column.Name, Field: ExistenceField, Old: present})
		}
	}
	return changes
}

// entry returns a column as a node of its own.
func (c Column) entry() entry {
	return entry{Node: Node{Name: c.Name, Description: c.Description, Tags: c.Tags}}
}

func (w *writer) addHistory(batch int64, id ID, changes ...Change) {
	for _, c := range changes {
		w.exec("INSERT INTO catalog_history VALUES (NULL, ?, ?, ?, ?, ?, ?)", batch, string(id), c.Column, string(c.Field), c.Old, c.New)
	}
}

// History lists the changes to a node and its columns, the latest first. For pins, Old or New is the name of what
// was unpinned or pinned.
func (g *Graph) History(ctx context.Context, id ID, page Page) ([]Change, error) {
	holder, err := g.find(id.Holder())
	if err != nil {
		return nil, err
	}
	among := only(g.aliases.spellings(holder)...)
	changes, err := g.changes(ctx, among.where+" AND position IS NOT NULL ORDER BY position DESC, h.id", among.args...)
	if id.Kind() == ColumnKind {
		changes = slices.DeleteFunc(changes, func(c Change) bool { return ColumnID(holder, c.Column) != id && columnID(holder, c.Column) != id })
	}
	return pageOf(changes, page), err
}

// ChangesSince lists the changes to followed nodes after a cursor, in order, and returns the next cursor. The first is 0.
func (g *Graph) ChangesSince(ctx context.Context, cursor int64) ([]Change, int64, error) {
	var last int64
	if err := g.catalog.db.QueryRowContext(ctx, "SELECT coalesce(max(position), 0) FROM catalog_batches").Scan(&last); err != nil || last <= cursor {
		return nil, cursor, err
	}
	changes, err := g.changes(ctx, "node IN (SELECT node FROM catalog_follows) AND position > ? AND position <= ? ORDER BY position, h.id", cursor, last)
	if err != nil {
		return nil, cursor, err
	}
	return changes, last, nil
}

func (g *Graph) changes(ctx context.Context, where string, args ...any) ([]Change, error) {
	var c Change
	var at int64
	var editor ID
	var changes []Change
	query := "SELECT node, column_name, field, old, new, at, origin, editor FROM catalog_history h CROSS JOIN catalog_batches b ON b.id = h.batch WHERE " + where
	err := eachRow(ctx, g.catalog.db, query, args, []any{&c.Node.ID, &c.Column, &c.Field, &c.Old, &c.New, &at, &c.Origin, &editor}, func() error {
		if c.At, c.Editor = moment(at), nil; editor != "" {
			c.Editor = &Ref{ID: editor}
		}
		changes = append(changes, c)
		return nil
	})
	s := g.look()
	defer s.done()
	shown := []Change{}
	for _, c := range changes {
		if s.tell(&c) {
			shown = append(shown, c)
		}
	}
	return shown, err
}

// tell fills a change's names in, and reports whether the visitor may hear of it.
func (s *sight) tell(c *Change) bool {
	// A shared dimension may once have stood for a closed source's alone.
	if !s.mayName(c.Node.ID) || s.veil != nil && c.Node.ID.Kind() == Dimension && c.Origin == ProjectOrigin {
		return false
	}
	if c.Node = s.ref(c.Node.ID); c.Editor != nil {
		*c.Editor = s.ref(c.Editor.ID)
	}
	for _, text := range []*string{&c.Old, &c.New} {
		switch {
		case *text == "":
		case c.Field == PinsField && !s.mayName(ID(*text)):
			return false
		case c.Field == PinsField:
			*text = s.ref(ID(*text)).Name
		case c.Field == DefinitionField && s.veil != nil: // an earlier one can name what is hidden now
			*text = ""
		}
	}
	return true
}

// Redefinitions lists the changes to the project's definitions, followed or not, between two cursors of ChangesSince.
func (g *Graph) Redefinitions(ctx context.Context, after, through int64) ([]Change, error) {
	return g.changes(ctx, "position > ? AND position <= ? AND origin = ? AND field = ? ORDER BY position, h.id", after, through, ProjectOrigin, string(DefinitionField))
}
