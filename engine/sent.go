package engine

import (
	"context"
	"fmt"
	"strings"

	"github.com/noctua-metrics/noctua/internal/expr"
)

// Limits on files that go to a warehouse inside each statement. One statement may hold several copies.
const (
	MaxSentRows  = 5_000
	MaxSentBytes = 200_000
)

// sentTypes stand in for those of the embedded engine that warehouses lack, or name otherwise.
var sentTypes = map[string]string{
	"TINYINT": "BIGINT", "SMALLINT": "BIGINT", "INTEGER": "BIGINT", "BIGINT": "BIGINT", "UTINYINT": "BIGINT", "USMALLINT": "BIGINT", "UINTEGER": "BIGINT",
	"UBIGINT": "DECIMAL(38,0)", "HUGEINT": "DECIMAL(38,0)", "FLOAT": "REAL", "DOUBLE": "DOUBLE PRECISION", "BOOLEAN": "BOOLEAN", "DATE": "DATE",
}

// sendFiles reads small files in this process, and makes a warehouse's table of their values.
func (e *Engine) sendFiles(ctx context.Context, files Files) (*Table, error) {
	local, err := e.local.OpenFiles(ctx, files)
	if err != nil {
		return nil, err
	}
	var values, names, items []string
	faults := make([]error, len(local.Columns))
	for i, column := range local.Columns {
		value, err := column.natural("t")
		if faults[i] = err; err != nil {
			value = "NULL"
		}
		values, names = append(values, value), append(names, fmt.Sprint("c", i))
	}
	fields, err := e.local.backend.Describe(ctx, "SELECT "+strings.Join(values, ", ")+" FROM "+local.From("t"))
	if err != nil {
		return nil, e.local.explain(ctx, "", err)
	}
	for i, field := range fields {
		var item string
		values[i], item = e.sendAs(field.Type, values[i], names[i])
		items = append(items, item+" AS "+Identifier(local.Columns[i].Name))
	}
	rows, err := e.literalRows(ctx, local, values)
	if err != nil {
		return nil, err
	}
	// A row of nulls, which is then left out, stands for a list that may not be empty.
	where := ""
	if len(rows) == 0 {
		rows, where = []string{"(NULL" + strings.Repeat(", NULL", len(names)-1) + ")"}, " WHERE false"
	}
	table := &Table{engine: e, Label: local.Label, Notes: local.Notes}
	table.sql = fmt.Sprintf("(SELECT %s FROM (VALUES %s) AS sent (%s)%s)", strings.Join(items, ", "), strings.Join(rows, ", "), strings.Join(names, ", "), where)
	table.leaveUnnumbered()
	if err := table.describe(ctx, files.Zone); err != nil {
		return nil, err
	}
	for i, column := range table.Columns {
		column.keepFaults(local.Columns[i], faults[i])
	}
	return table, nil
}

// sendAs returns the embedded engine's SQL for a value as text, and the warehouse's for reading that back.
func (e *Engine) sendAs(sqlType, value, name string) (text, back string) {
	cast := func(sql, to string) string { return "CAST(" + sql + " AS " + to + ")" }
	switch {
	case sqlType == "TIMESTAMP WITH TIME ZONE":
		return cast(cast(value, "TIMESTAMP"), "VARCHAR"), e.Dialect.Instant.Of(cast(name, "TIMESTAMP(6)"), "'UTC'")
	case strings.HasPrefix(sqlType, "TIMESTAMP"):
		return cast(cast(value, "TIMESTAMP"), "VARCHAR"), cast(name, "TIMESTAMP(6)")
	case strings.HasPrefix(sqlType, "DECIMAL"):
		return cast(value, "VARCHAR"), cast(name, sqlType)
	case sentTypes[sqlType] != "":
		return cast(value, "VARCHAR"), cast(name, sentTypes[sqlType])
	}
	return cast(value, "VARCHAR"), cast(name, "VARCHAR")
}

func (e *Engine) literalRows(ctx context.Context, local *Table, values []string) (rows []string, err error) {
	size := 0
	err = e.local.Rows(ctx, fmt.Sprintf("SELECT %s FROM %s LIMIT %d", strings.Join(values, ", "), local.From("t"), MaxSentRows+1), func(row Row) error {
		literals := make([]string, len(values))
		for i := range literals {
			if literals[i] = expr.Quote(row.Text(i)); row.IsNull(i) {
				literals[i] = "NULL"
			}
		}
		rows = append(rows, "("+strings.Join(literals, ",")+")")
		if size += len(rows[len(rows)-1]); len(rows) > MaxSentRows || size > MaxSentBytes {
			return fmt.Errorf("%s is too large to send to %s with each query, which is for up to %d rows and %d KB of values; load it into a table, and name that with `table`",
				local.Label, e.Dialect.Name, MaxSentRows, MaxSentBytes/1000)
		}
		return nil
	})
	return rows, err
}

// keepFaults refuses the readings that the file's own column does, in its words, which name the line.
func (c *Column) keepFaults(local *Column, whole error) {
	c.Note, c.fault = local.Note, whole
	for t, r := range local.readings {
		if r.fault != nil && t != c.Type {
			c.readings[t] = r
		}
	}
	if local.id.fault != nil {
		c.id = local.id
	}
}
