package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
)

// record is all that is stored of a node: what each origin says, and people's edits.
type record struct {
	id       ID
	accounts []account
	edits    []edit
}

// account is an entry, with where it is from.
type account struct {
	entry
	origin       string
	precedence   int
	batch        int64
	hasThumbnail bool
}

type edit struct {
	// part is a column's ID, or empty.
	part           ID
	field          Field
	value, covered []string
	editor         ID
	at             int64
}

type detail bool

const (
	withColumns    detail = true
	withoutColumns detail = false
)

// eachRecord visits the records in a scope, in one pass.
func eachRecord(ctx context.Context, q querier, among scope, wanted detail, visit func(*record)) error {
	edits, err := loadEdits(ctx, q, among)
	if err != nil {
		return err
	}
	columns := "NULL"
	if wanted == withColumns {
		columns = "columns"
	}
	var id ID
	var a account
	var s encoded
	var r *record
	finish := func() {
		if r != nil {
			r.edits = edits[r.id]
			delete(edits, r.id)
			r.sort()
			visit(r)
		}
	}
	query := "SELECT node, origin_name, precedence, born, length(thumbnail) IS NOT NULL, facts, " + columns + " FROM catalog_current WHERE " + among.where + " ORDER BY node"
	err = eachRow(ctx, q, query, among.args, []any{&id, &a.origin, &a.precedence, &a.batch, &a.hasThumbnail, &s.facts, &s.columns}, func() (err error) {
		if r == nil || r.id != id {
			finish()
			r = &record{id: id}
		}
		if a.entry, err = s.decode(); err != nil {
			return fmt.Errorf("the catalog's entry for %s: %w", id, err)
		}
		r.accounts = append(r.accounts, a)
		return nil
	})
	if err != nil {
		return err
	}
	finish()
	for id, edits := range edits {
		visit(&record{id: id, edits: edits})
	}
	return nil
}

func loadEdits(ctx context.Context, q querier, among scope) (map[ID][]edit, error) {
	var id ID
	var e edit
	var value, covered []byte
	edits := map[ID][]edit{}
	query := "SELECT node, part, field, value, covered, editor, at FROM catalog_edits WHERE " + among.where
	return edits, eachRow(ctx, q, query, among.args, []any{&id, &e.part, &e.field, &value, &covered, &e.editor, &e.at}, func() error {
		e.value, e.covered = nil, nil
		err := cmp.Or(json.Unmarshal(value, &e.value), json.Unmarshal(covered, &e.covered))
		edits[id] = append(edits[id], e)
		return err
	})
}

// loadRecords returns a record for each of some nodes, with those of its aliases taken in.
func loadRecords(ctx context.Context, q querier, names *aliases, ids []ID, wanted detail) (map[ID]*record, error) {
	records, homes := make(map[ID]*record, len(ids)), make(map[ID]*record, len(ids))
	for _, id := range ids {
		records[id] = &record{id: id}
		for _, spelling := range names.spellings(id) {
			homes[spelling] = records[id]
		}
	}
	return records, eachRecord(ctx, q, only(names.spellings(ids...)...), wanted, func(r *record) { homes[r.id].absorb(r) })
}

func (r *record) absorb(other *record) {
	r.accounts, r.edits = append(r.accounts, other.accounts...), append(r.edits, other.edits...)
	r.sort()
}

// sort puts first the account that has the say, and the latest edit.
func (r *record) sort() {
	slices.SortFunc(r.accounts, func(a, b account) int {
		return cmp.Or(trueFirst(a.ID == r.id, b.ID == r.id), trueFirst(a.origin == ProjectOrigin, b.origin == ProjectOrigin),
			cmp.Compare(b.precedence, a.precedence), cmp.Compare(a.origin, b.origin), cmp.Compare(a.ID, b.ID))
	})
	slices.SortStableFunc(r.edits, func(a, b edit) int { return cmp.Compare(b.at, a.at) })
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// isDescribed reports whether some origin has the node itself, and not only additions to it.
func (r *record) isDescribed() bool {
	return slices.ContainsFunc(r.accounts, func(a account) bool { return !a.Supplement })
}

var definedKinds = []Kind{Source, Metric, Dimension, Experiment, Report}

func (r *record) isInProject() bool {
	return slices.Contains(definedKinds, r.id.Kind()) && slices.ContainsFunc(r.accounts, func(a account) bool { return a.origin == ProjectOrigin && !a.Supplement })
}

func (r *record) isLocked(field Field) bool {
	return (field == DescriptionField || field == TagsField || field == OwnersField) && r.isInProject()
}

// imported merges the accounts.
func (r *record) imported() (e entry) {
	if len(r.accounts) == 1 {
		e = r.accounts[0].entry
	} else {
		e = r.merged()
	}
	platform, _, name := r.id.place()
	e.ID, e.Name, e.Platform = r.id, cmp.Or(e.Name, name), cmp.Or(e.Platform, platform)
	return e
}

func (r *record) merged() entry {
	e := entry{Node: Node{Supplement: true}}
	var columns [][]Column
	for _, a := range r.accounts {
		columns, a.Columns = append(columns, a.Columns), nil
		e = e.over(a.entry)
	}
	// Of two whole lists of columns, the newer knows what has been dropped.
	var entries []entry
	for _, a := range slices.SortedStableFunc(slices.Values(r.accounts), func(a, b account) int {
		if a.AllColumns && b.AllColumns {
			return cmp.Compare(b.batch, a.batch)
		}
		return trueFirst(a.AllColumns, b.AllColumns)
	}) {
		entries = append(entries, a.entry)
	}
	e.Columns = filled(columnList(entries...), columns...)
	return e
}

// editOf returns the edit that shows, or nil.
func (r *record) editOf(part ID, field Field) *edit {
	at := slices.IndexFunc(r.edits, func(e edit) bool { return e.part == part && e.field == field })
	if at < 0 && part != "" {
		return r.columnEditOf(part, field)
	}
	if at < 0 || part == "" && r.isLocked(field) {
		return nil
	}
	return &r.edits[at]
}

var (
	editableFields = []Field{DescriptionField, TagsField, OwnersField, StatusField, PinsField}
	columnFields   = []Field{DescriptionField, TagsField}
)

func (r *record) edited(part ID, e entry) entry {
	for _, field := range editableFields {
		if change := r.editOf(part, field); change != nil {
			e.set(field, change.value)
		}
	}
	return e
}

// shown returns the node as people see it.
func (r *record) shown() entry {
	e := r.imported()
	if len(r.edits) == 0 {
		return e
	}
	e = r.edited("", e)
	e.Columns = slices.Clone(e.Columns)
	for i, key := range columnKeys(e.Columns) {
		column := r.edited(columnID(r.id, key), e.Columns[i].entry())
		e.Columns[i].Description, e.Columns[i].Tags = column.Description, column.Tags
	}
	return e
}

// importedPart returns the imported node, or with a column's ID that column.
func (r *record) importedPart(part ID) (entry, bool) {
	e := r.imported()
	if part == "" {
		return e, true
	}
	for i, key := range columnKeys(e.Columns) {
		if columnID(r.id, key) == part {
			return e.Columns[i].entry(), true
		}
	}
	return entry{}, false
}

// conflicts reports whether an import has said something new since the edit.
func (e *edit) conflicts(imported []string) bool {
	return len(imported) > 0 && !sameValue(e.field, imported, e.covered) && !sameValue(e.field, imported, e.value)
}

func sameValue(field Field, a, b []string) bool {
	if field == TagsField || field == OwnersField {
		a, b = slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b))
	}
	return slices.Equal(a, b)
}
