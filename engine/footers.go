package engine

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/noctua-metrics/noctua/internal/cache"
)

// typical returns a few of a table's Parquet files that have the columns of all, so that a new file does not
// cost a read of every footer. Where the files' schemas differ, it is all of them.
func (t *Table) typical(ctx context.Context) []printedFile {
	if len(t.files) < manyFiles || t.engine.options.NoCache {
		return t.files
	}
	schemas, err := t.schemas(ctx)
	var few []printedFile
	seen := map[string]bool{}
	for _, file := range t.files {
		if err != nil || schemas[file.print] == "" || schemas[file.print] != schemas[t.files[0].print] {
			return t.files
		}
		if kind := partitionKind(file.Path); !seen[kind] {
			seen[kind], few = true, append(few, file)
		}
	}
	return few
}

var digit = regexp.MustCompile(`\d`)

// partitionKind is the same for paths whose partitions DuckDB would give the same types.
func partitionKind(path string) (kind string) {
	const safeDigits = 15
	for _, c := range partitionsOf(path) {
		shape := digit.ReplaceAllString(c.Value, "9")
		if _, err := time.Parse(time.DateOnly, c.Value); err != nil && (len(shape) > safeDigits || slices.ContainsFunc([]byte(shape), func(b byte) bool { return b != '9' })) {
			shape = "=" + c.Value
		}
		kind += fmt.Sprintf("%q %q %t ", c.Name, shape, len(c.Value) > 1 && c.Value[0] == '0')
	}
	return kind
}

// schemas returns a hash of each file's schema, by its fingerprint.
func (t *Table) schemas(ctx context.Context) (map[string]string, error) {
	key := cache.Key("schemas", t.family)
	var known map[string]string
	if !t.engine.recallFact(key, &known) {
		known = nil
	}
	schemas, unknown := map[string]string{}, *t
	prints, paths := map[string]string{}, []string{}
	unknown.files = nil
	for _, file := range t.files {
		if schemas[file.print] = known[file.print]; known[file.print] == "" {
			prints[file.Path], paths, unknown.files = file.print, append(paths, escapeGlob(file.Path)), append(unknown.files, file)
		}
	}
	if len(paths) == 0 {
		return schemas, nil
	}
	sql := `SELECT file_name, left(md5(string_agg(field, ';' ORDER BY field)), 16)
FROM (SELECT file_name, concat_ws(' ', name, type, duckdb_type, num_children) AS field FROM parquet_schema(` + sqlList(paths) + ")) GROUP BY 1"
	err := t.engine.Rows(ctx, sql, func(row Row) error {
		schemas[prints[row.Text(0)]] = row.Text(1)
		return nil
	})
	if err == nil && unknown.Unchanged(ctx) == nil {
		t.engine.keepFact(ctx, key, schemas)
	}
	return schemas, err
}

// rememberOfMany caches what takes reading the footers of several files.
func rememberOfMany[T any](ctx context.Context, t *Table, what string, compute func() (T, error)) (T, error) {
	if len(t.files) < 2 {
		return compute()
	}
	return Remember(ctx, what, []*Table{t}, compute)
}
