package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/noctua-metrics/noctua/engine/textfile"
	"github.com/noctua-metrics/noctua/engine/warehouse"
	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// Table is files, a warehouse's table or a query, with what is known of the columns.
type Table struct {
	// Label names the table in messages.
	Label   string
	Columns []*Column
	// Notes are caveats that hold for every result from the table.
	Notes []string

	engine      *Engine
	source      string
	sql         string
	types       map[string]string        // of its fields, by their quoted names
	fingerprint func() (string, error)   // nil but for files and what is watched
	family      string                   // of files: which they are, and how they are read
	files       []printedFile            // of Parquet that is read where it lies
	inputs      []*Table                 // of a watched query
	sign        func() (sign, error)     // of a watched table
	prints      func() ([]string, error) // of the inputs of a watched query
	fields      []warehouse.Field
	texts       []textfile.Column // of text files
	isCopy      bool              // of a query's rows
	// In these two, rowAlias stands for the table's alias.
	rowID, place string
	// derivation is set for a query. plain, if set, is the table as a query sees it.
	derivation *derivation
	plain      string
	// collates is set for an embedded query whose texts may have a collation, which DuckDB would follow and Go would not.
	collates bool
}

// rowAlias marks where a table's alias goes in stored SQL. No quoted text can hold it.
const rowAlias = "\x00"

func withAlias(sql, alias string) string { return strings.ReplaceAll(sql, rowAlias, alias) }

// From returns the table as an item of a FROM clause.
func (t *Table) From(alias string) string { return t.sql + " AS " + alias }

// RowID returns an id that no two rows share.
func (t *Table) RowID(alias string) ID { return ID{SQL: withAlias(t.rowID, alias), Integer: true} }

// Place returns SQL for where a row came from, as messages give it: data/users.csv:17.
func (t *Table) Place(alias string) string { return withAlias(t.place, alias) }

// Column finds a column by name, ignoring case and how it is spaced.
func (t *Table) Column(name string) (*Column, bool) {
	name = FoldName(name)
	for _, column := range t.Columns {
		if column.folded == name {
			return column, true
		}
	}
	return nil, false
}

// ColumnNames returns the names of the columns, in order.
func (t *Table) ColumnNames() []string {
	names := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = column.Name
	}
	return names
}

// FoldName returns the form in which two spellings of one name are equal.
func FoldName(name string) string {
	return strings.ToLower(norm.NFC.String(strings.Join(strings.Fields(name), " ")))
}

// OpenFiles opens Parquet where it lies, and text files and workbooks through the cache.
func (e *Engine) OpenFiles(ctx context.Context, files Files) (*Table, error) {
	if !e.IsEmbedded() {
		return e.sendFiles(ctx, files)
	}
	listed, err := e.listOnce(files)
	e.hold(listed)
	prints := e.openingListed(files, listed)
	if err != nil {
		return nil, err
	}
	table := &Table{engine: e, Label: listed[0].Label}
	if len(listed) > 1 {
		table.Label = files.Pattern
	}
	table.family = cache.Key(textfile.Version, e.options.Dir, files.Dir, files.Pattern, files.Encoding, files.DateOrder, files.Decimal, files.Sheet, files.Zone.String())
	table.fingerprint = sync.OnceValues(func() (string, error) { return fingerprintOf(listed) })
	if i := slices.IndexFunc(listed, func(f textfile.File) bool { return !isData(f.Path) }); i >= 0 {
		return nil, fmt.Errorf("%s: unknown kind of file; save it as .parquet, .csv, .tsv, .jsonl or .xlsx (text may end in .gz)", listed[i].Label)
	}
	parquet := slices.IndexFunc(listed, func(f textfile.File) bool { return isParquet(f.Path) })
	text := slices.IndexFunc(listed, func(f textfile.File) bool { return !isParquet(f.Path) })
	switch {
	case parquet >= 0 && text >= 0:
		return nil, fmt.Errorf("%s names both Parquet (%s) and other files (%s); narrow it with a glob such as **/*.parquet", files.Pattern, listed[parquet].Label, listed[text].Label)
	case parquet >= 0:
		err = table.openParquet(ctx, listed, prints, files.Options)
	default:
		err = table.openText(ctx, listed, files)
	}
	if err != nil { // which a change would explain
		return table, cmp.Or(e.stillHeld(listed), err)
	}
	return table, nil
}

// describe reads the columns of a table that has types of its own.
func (t *Table) describe(ctx context.Context, zone *time.Location) error {
	fields, err := rememberOfMany(ctx, t, "describe "+t.sql, func() ([]warehouse.Field, error) {
		from := t.sql
		if len(t.files) > 1 {
			from = parquetSQL(t.typical(ctx), true)
		}
		return t.engine.backend.Describe(ctx, "SELECT * FROM "+from+" AS t")
	})
	t.types, t.fields = map[string]string{}, fields
	for i, field := range fields {
		t.Columns = append(t.Columns, t.typedColumn(field.Name, field.Type, zone))
		if t.types[Identifier(field.Name)] = field.Type; !t.engine.IsEmbedded() { // where columns can trade names
			t.types[Identifier(field.Name)] += fmt.Sprint(" ", i)
		}
	}
	t.refuseNamesakes()
	return t.engine.explain(ctx, "", err)
}

// refuseNamesakes fails the use of columns that no name tells apart, since names ignore case and spacing.
func (t *Table) refuseNamesakes() {
	named := map[string]*Column{}
	for _, column := range t.Columns {
		if other := named[column.folded]; other != nil {
			column.fault = fmt.Errorf("%s: columns %q and %q have one name, since names ignore case; rename one, or read the table through a view that does", t.Label, other.Name, column.Name)
			other.fault = column.fault
		}
		named[column.folded] = column
	}
}

func (t *Table) openParquet(ctx context.Context, files []textfile.File, prints []string, options textfile.Options) (err error) {
	if prints == nil {
		prints, err = t.printFiles(ctx, files)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", t.Label, err)
	}
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i], t.files = escapeGlob(file.Path), append(t.files, printedFile{file, prints[i]})
	}
	fingerprint := joinPrints(prints)
	t.fingerprint = func() (string, error) { return fingerprint, nil }
	partitioned := slices.ContainsFunc(files, func(f textfile.File) bool { return len(f.Constants) > 0 })
	// Without union_by_name, every file is cast to the first one's types, which rounds.
	t.sql = t.engine.reading(parquetSQL(t.files, len(files) > 1), t.files)
	t.rowID = "(CAST(" + rowAlias + ".file_index AS BIGINT) * 1099511627776 + " + rowAlias + ".file_row_number)"
	t.place = fileLabel(files, "CAST("+rowAlias+".file_index AS BIGINT)") + " || ', row ' || (" + rowAlias + ".file_row_number + 1)"
	if err := t.describe(ctx, options.Zone); err != nil {
		return t.unreadable(ctx, files, err)
	}
	if slices.ContainsFunc(t.Columns, func(c *Column) bool { return c.folded == "file_row_number" || c.folded == "file_index" }) {
		t.numberRows("", "SELECT * FROM "+t.sql) // these hide the reader's own
		plain := *t
		t.files, t.inputs = nil, []*Table{&plain}
	}
	if len(files) == 1 && !partitioned {
		return nil
	}
	return t.compareSchemas(ctx, files, paths)
}

// unreadable finds which of the files made the table fail to open.
func (t *Table) unreadable(ctx context.Context, files []textfile.File, cause error) error {
	for _, file := range files {
		err := t.engine.db.Exec(ctx, "DESCRIBE SELECT * FROM read_parquet("+expr.Quote(escapeGlob(file.Path))+")")
		if err != nil && ctx.Err() == nil {
			return fmt.Errorf("%s: cannot be read as Parquet; it may be cut short or still being written, so export it again\n    %w", file.Label, t.engine.explain(ctx, "", err))
		}
	}
	return fmt.Errorf("%s: %w", t.Label, cause)
}

// compareSchemas finds the columns that reading the files as one table would change.
func (t *Table) compareSchemas(ctx context.Context, files []textfile.File, paths []string) error {
	stored := map[*Column]bool{}
	type field struct {
		Name, Types string
		Files       int
	}
	fields, err := rememberOfMany(ctx, t, "schemas", func() (fields []field, err error) {
		read := paths
		if typical := t.typical(ctx); len(typical) < len(t.files) {
			read = []string{escapeGlob(typical[0].Path)}
		}
		sql := "SELECT lower(name), count(DISTINCT file_name), string_agg(DISTINCT duckdb_type, ';' ORDER BY duckdb_type) FROM parquet_schema(" + sqlList(read) + ") GROUP BY 1"
		err = t.engine.Rows(ctx, sql, func(row Row) error {
			fields = append(fields, field{row.Text(0), row.Text(2), int(row.Int(1)) + len(paths) - len(read)})
			return nil
		})
		return fields, err
	})
	for _, f := range fields {
		column, ok := t.Column(f.Name)
		if !ok {
			continue
		}
		if stored[column] = true; f.Files < len(paths) {
			column.Note = fmt.Sprintf("%d of the %d files of %s have no column %q, which counts as blank in their rows.", len(paths)-f.Files, len(paths), t.Label, column.Name)
		}
		if types := strings.Split(f.Types, ";"); isLossyMix(types) {
			column.fault = fmt.Errorf("%s: column %q is %s in different files, and no one type holds both faithfully; write them alike, or make a source of each kind",
				t.Label, column.Name, strings.Join(types, " and "))
		}
	}
	// DuckDB takes partitions from the whole path, also from the folders that merely hold the project.
	all, own := partitionsOf(files[0].Path), files[0].Constants
	for i := 0; len(own) > 0 && i < len(all)-len(own); i++ {
		column, ok := t.Column(all[i].Name)
		if ok && (stored[column] || slices.ContainsFunc(own, func(c textfile.Constant) bool { return FoldName(c.Name) == column.folded })) {
			column.fault = fmt.Errorf("%s: the folder %s=%s above it would pass for a partition, and replace column %q; rename that folder", t.Label, all[i].Name, all[i].Value, column.Name)
		}
	}
	return err
}

// isLossyMix reports whether widening the types to one would round numbers or move times.
func isLossyMix(types []string) bool {
	has := func(prefixes ...string) bool {
		return slices.ContainsFunc(types, func(t string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(t+".", prefix) })
		})
	}
	dates, wallClocks, instants := has("DATE"), has("TIMESTAMP.", "TIMESTAMP_"), has("TIMESTAMP WITH")
	return has("FLOAT") && !has("DOUBLE") && len(types) > 1 || dates && (wallClocks || instants) || wallClocks && instants
}

// fileLabel returns SQL for the label of the file with the given index.
func fileLabel(files []textfile.File, index string) string {
	labels := make([]string, len(files))
	for i, file := range files {
		labels[i] = file.Label
	}
	return sqlList(labels) + "[" + index + " + 1]"
}
