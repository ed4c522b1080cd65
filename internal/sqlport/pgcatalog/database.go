package pgcatalog

import (
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/noctua-metrics/noctua/engine/duckdb"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

//go:embed schema.sql
var schema string

// relations are all that a statement can read, as the schema names them.
var relations = sync.OnceValue(func() map[string]bool {
	names := map[string]bool{}
	for _, match := range regexp.MustCompile(`CREATE TABLE (\w+\.\w+)`).FindAllStringSubmatch(schema, -1) {
		names[match[1]] = true
	}
	return names
})

func isNumberColumn(name string) bool {
	return slices.Contains([]string{"oid", "attrelid", "attnum", "atttypid", "objoid", "objsubid", "typelem", "ordinal_position"}, name) ||
		strings.Contains(schema, "::BIGINT AS "+name+",") || strings.Contains(schema, " "+name+" BIGINT")
}

// openDatabase makes a DuckDB that holds one visitor's catalog and nothing else, and can reach no file.
func openDatabase(ctx context.Context, session *pgsql.Session) (*duckdb.DB, error) {
	var types, tables, fields []string
	for _, t := range knownTypes {
		types = append(types, row(t.oid, t.name, t.label, t.size, t.category, 0, t.list), row(t.list, "_"+t.name, t.label+"[]", -1, "A", t.oid, 0))
	}
	for i, table := range session.Tables {
		tables = append(tables, row(firstTableID+i, table.Name, table.Description, len(table.Columns)))
		for j, column := range table.Columns {
			fields = append(fields, row(firstTableID+i, j+1, column.Name, column.Type, column.Description))
		}
	}
	return duckdb.Open(ctx,
		"SET threads = 1", "SET memory_limit = '256MB'", "SET temp_directory = ''",
		"SET GLOBAL integer_division = true", "SET GLOBAL default_null_order = 'nulls_last_on_asc_first_on_desc'",
		"SET enable_external_access = false", "SET lock_configuration = true",
		"CREATE SCHEMA pg", "CREATE SCHEMA info",
		filled("visit", "database TEXT, visitor TEXT", []string{row(session.Database, session.User)}),
		filled("types", "oid BIGINT, name TEXT, label TEXT, size INTEGER, category TEXT, element BIGINT, list BIGINT", types),
		filled("relations", "oid BIGINT, name TEXT, description TEXT, width INTEGER", tables),
		filled("fields", "relation BIGINT, place INTEGER, name TEXT, type BIGINT, description TEXT", fields),
		schema)
}

func filled(table, columns string, rows []string) string {
	sql := fmt.Sprintf("CREATE TABLE %s (%s)", table, columns)
	if len(rows) > 0 {
		sql += fmt.Sprintf("; INSERT INTO %s VALUES %s", table, strings.Join(rows, ", "))
	}
	return sql
}

// row writes texts and whole numbers as a row of VALUES.
func row(values ...any) string {
	written := make([]string, len(values))
	for i, value := range values {
		if text, ok := value.(string); ok {
			written[i] = expr.Quote(strings.ReplaceAll(text, "\x00", ""))
		} else {
			written[i] = fmt.Sprintf("%d", value)
		}
	}
	return "(" + strings.Join(written, ", ") + ")"
}
