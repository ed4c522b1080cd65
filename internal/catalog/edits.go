package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// editing is a person's change to a node or to one of its columns, under way.
type editing struct {
	*writer
	record   *record
	part     ID
	imported entry
	editor   ID
	at       int64
	// spellings are the IDs that earlier edits may be under.
	spellings string
	changes   []Change
}

func (g *Graph) editing(ctx context.Context, id, editor ID, change func(*editing) error) error {
	if fault := editor.peopleFault(); fault != "" {
		return refuse(ErrInvalid, "the editor: %s", fault)
	}
	e := &editing{editor: editor, at: g.catalog.clock().Unix()}
	err := g.catalog.write(ctx, func(w *writer) {
		if e.record, e.part, w.err = g.load(w.ctx, w.tx, id); w.err != nil {
			return
		}
		e.writer, e.spellings = w, jsonList(g.aliases.spellings(e.record.id))
		e.imported, _ = e.record.importedPart(e.part)
		if err := change(e); err != nil {
			w.err = err
		}
		_, batch := w.exec("INSERT INTO catalog_batches VALUES (NULL, NULL, ?, '', ?)", e.at, string(editor))
		w.addHistory(batch, e.record.id, e.changes...)
		w.finishBatch(batch)
		w.announce(e.record.id)
	})
	if err != nil {
		return err
	}
	return g.takeIn(ctx, e.record.id)
}

func (e *editing) shown(field Field) []string {
	return e.record.edited(e.part, e.imported).value(field)
}

func (e *editing) drop(field Field) {
	part := e.part
	if earlier := e.record.editOf(part, field); earlier != nil {
		part = earlier.part // which may be the column's old spelling
	}
	e.exec("DELETE FROM catalog_edits WHERE node IN (SELECT value FROM json_each(?)) AND part = ? AND field = ?", e.spellings, string(part), string(field))
}

// set stores a value. A form sends every field, so one that stays as it shows is no edit, unless it settles a conflict.
func (e *editing) set(field Field, value []string) {
	imported, earlier := e.imported.value(field), e.record.editOf(e.part, field)
	if slices.Equal(value, e.shown(field)) && (earlier == nil || !earlier.conflicts(imported)) {
		return
	}
	e.drop(field)
	e.exec("INSERT INTO catalog_edits VALUES (?, ?, ?, ?, ?, ?, ?)", string(e.record.id), string(e.part), string(field), jsonList(value), jsonList(imported), string(e.editor), e.at)
}

func (e *editing) note(field Field, value []string) {
	if old := e.shown(field); !sameValue(field, old, value) && field != PinsField {
		change := Change{Field: field, Old: wording(field, old), New: wording(field, value)}
		if e.part != "" {
			change.Column = e.imported.Name
		}
		e.changes = append(e.changes, change)
	}
}

func (e *editing) mayChange(field Field) error {
	switch {
	case !slices.Contains(editableFields, field):
		return refuse(ErrInvalid, "%.80q is no field that can be edited", field)
	case e.part != "" && !slices.Contains(columnFields, field):
		return refuse(ErrInvalid, "a column has only a description and tags; set the %s on its table", field)
	case e.part == "" && e.record.isLocked(field):
		place := cmp.Or(e.imported.File, "the project's YAML")
		if e.imported.Line > 0 {
			place += fmt.Sprint(":", e.imported.Line)
		}
		return refuse(ErrLocked, "%s %q is defined in %s; change its %s there", e.record.id.Kind(), e.imported.Name, place, field)
	}
	return nil
}

// Edit applies a person's edit. It does not ask whether they are an editor.
func (g *Graph) Edit(ctx context.Context, id, editor ID, edit Edit) error {
	typed, fields := edit.typed()
	if fault := typed.fault(); fault != "" {
		return refuse(ErrInvalid, "%s", fault)
	}
	return g.editing(ctx, id, editor, func(e *editing) error {
		for _, field := range union(fields, edit.Revert) {
			if err := e.mayChange(field); err != nil {
				return err
			}
			value := typed.value(field)
			if field == OwnersField && slices.Equal(g.resolved(value), g.resolved(e.shown(field))) {
				value = e.shown(field)
			}
			if slices.Contains(fields, field) {
				e.set(field, value)
			} else {
				value = e.imported.value(field)
				e.drop(field)
			}
			e.note(field, value)
		}
		return nil
	})
}

func (g *Graph) resolved(ids []string) (targets []ID) {
	for _, id := range ids {
		targets = append(targets, g.aliases.resolve(ID(id)))
	}
	return union(targets, nil)
}

// typed returns an edit's values as an entry, and which it has.
func (edit Edit) typed() (e entry, fields []Field) {
	e.ID = "table:edited"
	if edit.Description != nil {
		e.Description, fields = fromForm(*edit.Description), append(fields, DescriptionField)
	}
	if edit.Tags != nil {
		e.Tags, fields = *edit.Tags, append(fields, TagsField)
	}
	if edit.Owners != nil {
		e.Owners, fields = *edit.Owners, append(fields, OwnersField)
	}
	if edit.Status != nil {
		e.Status, e.StatusNote, fields = *edit.Status, fromForm(edit.StatusNote), append(fields, StatusField)
	}
	e.Node = tidied(e.Node)
	return e, fields
}

// fromForm undoes what a browser does to the ends of lines.
func fromForm(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) }
