package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/noctua-metrics/noctua/internal/cache"
)

// FilePrints returns a fingerprint of each of a table's Parquet files, and none for any other table.
func (t *Table) FilePrints() []string {
	prints := make([]string, len(t.files))
	for i, file := range t.files {
		prints[i] = file.print
	}
	return prints
}

// HasFiles reports whether the table is Parquet that is read where it lies.
func (t *Table) HasFiles() bool { return len(t.files) > 0 }

func parquetSQL(files []printedFile, byName bool) string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = escapeGlob(file.Path)
	}
	partitioned := slices.ContainsFunc(files, func(f printedFile) bool { return len(f.Constants) > 0 })
	return fmt.Sprintf("read_parquet(%s, union_by_name = %t, hive_partitioning = %t)", sqlList(paths), byName, partitioned)
}

// Only returns a table with at least some of this one's files, by their positions. It is all of them
// where those alone would give a column another type.
func (t *Table) Only(ctx context.Context, positions []int) *Table {
	if len(positions) == 0 || len(positions) == len(t.files) {
		return t
	}
	part := *t
	part.files = make([]printedFile, len(positions))
	for i, at := range positions {
		part.files[i] = t.files[at]
	}
	part.sql = t.engine.reading(parquetSQL(part.files, true), part.files)
	fields, err := t.engine.backend.Describe(ctx, "SELECT * FROM "+part.From("t"))
	types := map[string]string{}
	for _, field := range fields {
		types[Identifier(field.Name)] = field.Type
	}
	if err != nil || !maps.Equal(types, t.types) {
		return t
	}
	return &part
}

// ByFile returns what a query finds in each of a table's Parquet files, and reads only those that the
// cache does not know. The query is over a table, and gives a file's position as its last column.
func ByFile[T any](ctx context.Context, t *Table, alias string, query func(from, position string) string, read func(*T, Row)) ([]T, error) {
	position := "CAST(" + alias + ".file_index AS BIGINT)"
	key := cache.Key("by file", t.family, query("", position), t.types)
	var known map[string]T
	if !t.engine.recallFact(key, &known) { // even under NoCache, being part of what rollups are built from
		known = nil
	}
	found := make([]T, len(t.files))
	var unknown []int
	for i, file := range t.files {
		var ok bool
		if found[i], ok = known[file.print]; !ok {
			unknown = append(unknown, i)
		}
	}
	if len(unknown) == 0 {
		return found, nil
	}
	part := t.Only(ctx, unknown)
	fresh := make([]T, len(part.files))
	err := t.engine.Rows(ctx, query(part.From(alias), position), func(row Row) error {
		read(&fresh[row.Int(int(row.batch.NumCols())-1)], row)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if part == t {
		found = fresh
	}
	for i := 0; part != t && i < len(unknown); i++ {
		found[unknown[i]] = fresh[i]
	}
	known = map[string]T{}
	for i, file := range t.files {
		known[file.print] = found[i]
	}
	t.engine.keepFact(ctx, key, known)
	return found, nil
}
