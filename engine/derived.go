package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/engine/textfile"
	"github.com/noctua-metrics/noctua/internal/expr"
)

const rowNumberColumn = "noctua_row"

// OpenQuery opens a SELECT in the engine's own dialect, over the inputs by name.
func (e *Engine) OpenQuery(ctx context.Context, label, sql string, zone *time.Location, inputs map[string]*Table) (*Table, error) {
	sql = strings.TrimRight(sql, "; \t\r\n")
	table := &Table{engine: e, Label: label, derivation: &derivation{sql, zone, inputs}}
	var views []string
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		views = append(views, Identifier(name)+" "+e.Dialect.Inline+" ("+inputs[name].view()+")")
		table.Notes = append(table.Notes, inputs[name].Notes...)
	}
	with := ""
	if len(views) > 0 {
		with = "WITH " + strings.Join(views, ", ") + " "
	}
	if !e.IsEmbedded() { // where numbering the rows would keep filters from reaching the tables
		table.sql = fmt.Sprintf("(%sSELECT * FROM (%s\n) AS query)", with, sql)
		table.leaveUnnumbered()
		return table, table.describe(ctx, zone)
	}
	table.numberRows(with, sql)
	table.collates = collated.MatchString(table.sql)
	if err := table.describe(ctx, zone); err != nil {
		return nil, err
	}
	table.Columns = table.Columns[:len(table.Columns)-1]
	delete(table.types, Identifier(rowNumberColumn))
	return table, nil
}

// numberRows makes the table a query's rows, each known by its number.
func (t *Table) numberRows(with, sql string) {
	// The line break ends a comment on the query's last line.
	t.sql = fmt.Sprintf("(%sSELECT *, row_number() OVER () AS %s FROM (%s\n))", with, rowNumberColumn, sql)
	t.rowID = rowAlias + "." + rowNumberColumn
	t.place = expr.Quote(t.Label+", row ") + " || " + t.rowID
}

// view returns the table as a query sees it: each column under its name, as the type that it looks
// like. A column that cannot be read so raises its fault if the query uses it.
func (t *Table) view() string {
	if t.plain != "" {
		return t.plain
	}
	return "SELECT " + t.selectList("t") + " FROM " + t.From("t")
}

func (t *Table) selectList(alias string) string {
	var items []string
	for _, column := range t.Columns {
		sql, err := column.natural(alias)
		if err != nil {
			fail := t.engine.Dialect.Fail.Of(expr.Quote(err.Error()), "BIGINT", "now()")
			sql = fmt.Sprintf("CAST(CAST(%s AS VARCHAR) AS %s)", fail, column.Type.SQLName())
		}
		items = append(items, sql+" AS "+Identifier(column.Name))
	}
	return strings.Join(items, ", ")
}

// Reads is where a query takes its rows from.
type Reads struct {
	// Tables are those that it names, and Own those that its WITH clauses define. Both are in lower case.
	Tables, Own []string
	// Elsewhere is set where it names a file or a schema, or calls a table function that could read anything.
	Elsewhere bool
}

// generators are the table functions that make rows from their arguments alone.
var generators = []string{"range", "generate_series", "unnest", "repeat", "repeat_row", "json_each", "json_tree"}

var afterFrom = regexp.MustCompile(`\b(?:from|join)\s+"?([\pL\pN_]+)"?(\.?)`)

// Reads parses one SELECT.
func (e *Engine) Reads(ctx context.Context, sql string) (reads Reads, err error) {
	var parsed struct {
		Message    string `json:"error_message"`
		Statements []any
	}
	err = e.local.Rows(ctx, "SELECT CAST(json_serialize_sql("+expr.Quote(sql)+") AS VARCHAR)", func(row Row) error {
		return json.Unmarshal([]byte(row.Text(0)), &parsed)
	})
	switch {
	case err != nil:
		return reads, err
	case strings.Contains(parsed.Message, "Only SELECT"), parsed.Message == "" && len(parsed.Statements) != 1:
		return reads, errors.New("it must be exactly one SELECT")
	case parsed.Message != "" && !e.IsEmbedded(): // syntax of the warehouse's own, which it judges itself
		for _, match := range afterFrom.FindAllStringSubmatch(strings.ToLower(sql), -1) {
			if match[2] == "" {
				reads.Tables = append(reads.Tables, match[1])
			}
		}
		reads.Elsewhere = true
	case parsed.Message != "":
		return reads, errors.New(parsed.Message)
	}
	var walk func(any)
	walk = func(node any) {
		switch node := node.(type) {
		case []any:
			for _, child := range node {
				walk(child)
			}
		case map[string]any:
			reads.note(node)
			for _, child := range node {
				walk(child)
			}
		}
	}
	walk(parsed.Statements)
	reads.Tables = slices.Compact(slices.Sorted(slices.Values(reads.Tables)))
	return reads, nil
}

// note takes in one node of DuckDB's tree.
func (r *Reads) note(node map[string]any) {
	text := func(node any, key string) string {
		fields, _ := node.(map[string]any)
		value, _ := fields[key].(string)
		return strings.ToLower(value)
	}
	switch node["type"] {
	case "BASE_TABLE":
		if text(node, "schema_name") == "" {
			r.Tables = append(r.Tables, text(node, "table_name"))
		}
		r.Elsewhere = r.Elsewhere || text(node, "schema_name") != "" || strings.Contains(text(node, "table_name"), ".")
	case "TABLE_FUNCTION":
		r.Elsewhere = r.Elsewhere || !slices.Contains(generators, text(node["function"], "function_name"))
	case "SHOW_REF":
		r.Elsewhere = true
	}
	with, _ := node["cte_map"].(map[string]any)
	defined, _ := with["map"].([]any)
	for _, entry := range defined {
		r.Own = append(r.Own, text(entry, "key"))
	}
}

// OpeningAll says that a query may read any of the files that it is allowed to.
func (e *Engine) OpeningAll() {
	var all []textfile.File
	for _, files := range e.options.Readable {
		listed, _ := e.listOnce(files) // reading them reports it
		e.hold(listed)
		e.openingListed(files, listed)
		all = append(all, listed...)
	}
	e.readers.Store("", all) // which every statement holds
}
