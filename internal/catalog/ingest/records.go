package ingest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/engine/textfile"
)

// record is a row of a table that a person saved, by its columns' names.
type record struct {
	textfile.Record
	// columns are the names in small letters, with _ for spaces and dashes.
	columns []string
	fault   *error
}

func (r record) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(r.columns, name) })
}

// get returns the first value that any of some columns has.
func (r record) get(names ...string) string {
	for _, name := range names {
		if at := slices.Index(r.columns, name); at >= 0 {
			value, err := r.Text(at)
			if *r.fault = cmp.Or(*r.fault, err); value != "" {
				return strings.Clone(strings.ReplaceAll(value, "\u00a0", " "))
			}
		}
	}
	return ""
}

var columnSpelling = strings.NewReplacer("e-mail", "email", " ", "_", "-", "_")

// records reads a table in any of the forms that a source's file may have.
func (b *batch) records(path string, each func(record) error) error {
	var r record
	r.fault = new(error)
	notes, err := textfile.Records(b.ctx, textfile.File{Path: path, Label: b.label(path)}, func(row textfile.Record) error {
		for r.Record = row; len(r.columns) < len(row.Names); {
			r.columns = append(r.columns, columnSpelling.Replace(strings.ToLower(row.Names[len(r.columns)])))
		}
		if err := each(r); err != nil || *r.fault != nil {
			return &Fault{row.Place(), cmp.Or(*r.fault, err)}
		}
		return nil
	})
	b.notes = append(b.notes, notes...)
	return err
}
