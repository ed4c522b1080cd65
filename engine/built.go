package engine

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/engine/warehouse"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// Undated stands for the day of rows that have no time.
var Undated = FirstDate - 1

// Exec runs a statement that writes: into the cache, or on a warehouse.
func (e *Engine) Exec(ctx context.Context, sql string) error {
	if remote, ok := e.backend.(*warehouse.Warehouse); ok {
		return e.explain(ctx, sql, remote.Exec(ctx, sql))
	}
	return e.conclude(ctx, sql, e.inTurn(ctx, func(ctx context.Context) error { return e.db.Exec(ctx, sql) }))
}

// CacheDir returns the folder that the embedded engine may write to.
func (e *Engine) CacheDir() string { return e.options.CacheDir }

// ParquetSQL returns a file that Noctua wrote as an item of a FROM clause.
func ParquetSQL(path string) string {
	return "read_parquet(" + expr.Quote(escapeGlob(path)) + ", hive_partitioning = false)"
}

// AnyOf joins conditions with OR, as a tree that is too shallow for any parser's limit.
func AnyOf(conditions []string) string {
	const flat = 16
	if len(conditions) <= flat {
		return anyOf(conditions)
	}
	return anyOf([]string{AnyOf(conditions[:len(conditions)/2]), AnyOf(conditions[len(conditions)/2:])})
}

var schemaNamePattern = regexp.MustCompile(`^(?:` + namePart + `)(?:\.(?:` + namePart + `))?$`)

// ErrSchemaName is a name that is not schema or catalog.schema.
var ErrSchemaName = errors.New("this is not a schema's name")

// SchemaSQL returns the parts of a schema's name as SQL.
func SchemaSQL(name string) ([]string, error) {
	if !schemaNamePattern.MatchString(strings.TrimSpace(name)) {
		return nil, ErrSchemaName
	}
	sql, err := TableSQL(name + ".t")
	parts := namePartPattern.FindAllString(sql, -1)
	return parts[:max(len(parts)-1, 0)], err
}

// TypeOf returns the type of a query's one column.
func (e *Engine) TypeOf(ctx context.Context, sql string) (string, error) {
	fields, err := e.backend.Describe(ctx, sql)
	if err != nil {
		return "", err
	}
	return fields[0].Type, nil
}

// IsStorable reports whether values of a type come back from a built table as they went in.
func IsStorable(sqlType string) bool {
	return !strings.Contains(sqlType, "HUGEINT") && sqlType != "UBIGINT"
}

// Keeps reports whether a reading of the column can be stored, and fails on no value that its label allows.
func (c *Column) Keeps(t expr.Type) bool {
	return c.readings[t].sql != "" && (c.stored == "" || t == c.Type) && IsStorable(c.table.types[Identifier(c.Name)])
}

const dayNumbers = "BIGINT"

// DayNumberClock returns the clock of a column of days since 1970. It serves only to tell days apart.
func (e *Engine) DayNumberClock(sql string) Clock {
	return Clock{SQL: sql, DatesOnly: true, Zone: time.UTC, sqlType: dayNumbers, dialect: e.Dialect}
}

// OpeningCached says that a result depends on some files in the cache.
func (e *Engine) OpeningCached(pattern string) {
	e.opening(Files{Dir: e.options.CacheDir, Pattern: pattern})
}
