package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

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

// sentField is a value of a file's rows: its quoted name on the warehouse, and its SQL and type on the embedded engine.
type sentField struct{ name, sql, sqlType string }

// sendFiles reads small files in this process, and makes a warehouse's table of their values.
func (e *Engine) sendFiles(ctx context.Context, files Files) (*Table, error) {
	local, err := e.local.OpenFiles(ctx, files)
	if err != nil {
		return nil, err
	}
	table := &Table{engine: e, Label: local.Label, Notes: local.Notes}
	table.leaveUnnumbered()
	if local.texts == nil {
		return table, table.sendParquet(ctx, local, files.Zone)
	}
	// Every reading of a text file's column goes, since 1.10 and Yes are labels as well as a number and a truth.
	var fields []sentField
	for _, name := range slices.Sorted(maps.Keys(local.types)) {
		fields = append(fields, sentField{name, "t." + name, local.types[name]})
	}
	table.types = local.types
	table.setTexts(local.texts, files.Zone)
	table.sql, err = e.sentRows(ctx, local, fields)
	return table, err
}

func (t *Table) sendParquet(ctx context.Context, local *Table, zone *time.Location) error {
	values, faults := make([]string, len(local.Columns)), make([]error, len(local.Columns))
	for i, column := range local.Columns {
		if values[i], faults[i] = column.natural("t"); faults[i] != nil {
			values[i] = "NULL"
		} else if column.single {
			values[i] = "CAST(" + values[i] + " AS REAL)"
		}
	}
	described, err := local.engine.backend.Describe(ctx, "SELECT "+strings.Join(values, ", ")+" FROM "+local.From("t"))
	if err != nil {
		return local.engine.explain(ctx, "", err)
	}
	fields := make([]sentField, len(values))
	for i, column := range local.Columns {
		fields[i] = sentField{Identifier(column.Name), values[i], described[i].Type}
	}
	if t.sql, err = t.engine.sentRows(ctx, local, fields); err != nil {
		return err
	}
	if err := t.describe(ctx, zone); err != nil {
		return err
	}
	for i, column := range t.Columns {
		column.keepFaults(local.Columns[i], faults[i])
	}
	return nil
}

// sentRows returns a subquery that holds the fields' values. Fields that are written alike share them.
func (e *Engine) sentRows(ctx context.Context, local *Table, fields []sentField) (string, error) {
	literals, err := e.local.literals(ctx, local, fields)
	if err != nil {
		return "", err
	}
	// A row of nulls, which is then left out, stands for a list that may not be empty.
	where := ""
	if len(literals[0]) == 0 {
		literals, where = slices.Repeat([][]string{{"NULL"}}, len(fields)), " WHERE false"
	}
	var items, names []string
	cells := make([][]string, len(literals[0]))
	for i, field := range fields {
		first := slices.IndexFunc(literals, func(other []string) bool { return slices.Equal(other, literals[i]) })
		items = append(items, e.received(fmt.Sprint("c", first), field.sqlType)+" AS "+field.name)
		if first == i {
			names = append(names, fmt.Sprint("c", i))
			for row, literal := range literals[i] {
				cells[row] = append(cells[row], literal)
			}
		}
	}
	rows, size := make([]string, len(cells)), 0
	for i, row := range cells {
		rows[i] = "(" + strings.Join(row, ",") + ")"
		size += len(rows[i])
	}
	if len(rows) > MaxSentRows || size > MaxSentBytes {
		return "", fmt.Errorf("%s is too large to send to %s with each query, which is for up to %d rows and %d KB of values; load it into a table, and name that with `table`",
			local.Label, e.Dialect.Name, MaxSentRows, MaxSentBytes/1000)
	}
	return fmt.Sprintf("(SELECT %s FROM (VALUES %s) AS sent (%s)%s)", strings.Join(items, ", "), strings.Join(rows, ", "), strings.Join(names, ", "), where), nil
}

// literals returns each field's values as quoted text, for up to one row more than can be sent.
func (e *Engine) literals(ctx context.Context, table *Table, fields []sentField) ([][]string, error) {
	texts := make([]string, len(fields))
	for i, field := range fields {
		switch texts[i] = "CAST(" + field.sql + " AS VARCHAR)"; {
		case strings.HasPrefix(field.sqlType, "TIMESTAMP"):
			texts[i] = "CAST(CAST(" + field.sql + " AS TIMESTAMP) AS VARCHAR)"
		case field.sqlType == "DOUBLE":
			texts[i] = e.Dialect.Label.Of(field.sql)
		}
	}
	literals := make([][]string, len(fields))
	err := e.Rows(ctx, fmt.Sprintf("SELECT %s FROM %s LIMIT %d", strings.Join(texts, ", "), table.From("t"), MaxSentRows+1), func(row Row) error {
		for i := range literals {
			literal := "NULL"
			if !row.IsNull(i) {
				literal = expr.Quote(row.Text(i))
			}
			literals[i] = append(literals[i], literal)
		}
		return nil
	})
	return literals, err
}

// received returns the warehouse's SQL for reading text back as a type of the embedded engine.
func (e *Engine) received(text, sqlType string) string {
	cast := func(to string) string { return "CAST(" + text + " AS " + to + ")" }
	switch {
	case sqlType == "TIMESTAMP WITH TIME ZONE":
		return e.Dialect.Instant.Of(cast("TIMESTAMP(6)"), "'UTC'")
	case strings.HasPrefix(sqlType, "TIMESTAMP"):
		return cast("TIMESTAMP(6)")
	case strings.HasPrefix(sqlType, "DECIMAL"):
		return cast(sqlType)
	case sentTypes[sqlType] != "":
		return cast(sentTypes[sqlType])
	}
	return e.Dialect.Bytewise.Of(cast("VARCHAR"))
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
