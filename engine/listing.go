package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/noctua-metrics/noctua/internal/dialect"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// Schema names one of a warehouse's schemas. On Trino, Database is a catalog.
type Schema struct{ Database, Name string }

func (s Schema) fill(form dialect.Form) string {
	return form.Of(Identifier(s.Database), expr.Quote(s.Database), expr.Quote(s.Name))
}

// TableSQL returns the full name of one of its tables.
func (s Schema) TableSQL(table string) string {
	return Identifier(s.Database) + "." + Identifier(s.Name) + "." + Identifier(table)
}

// Listed is a table or a view as its warehouse describes it.
type Listed struct {
	Name, Kind, Comment string
	// Rows is the warehouse's estimate, if it has one.
	Rows    *int64
	SQL     string
	Columns []ListedColumn
}

// ListedColumn is a column of a Listed.
type ListedColumn struct{ Name, Type, Comment string }

// Databases lists a warehouse's databases that one connection can query.
func (e *Engine) Databases(ctx context.Context) (names []string, err error) {
	err = e.Rows(ctx, e.Dialect.Listing.Databases, func(row Row) error {
		names = append(names, row.Text(0))
		return nil
	})
	return names, err
}

// Schemas lists those of a database, less the warehouse's own.
func (e *Engine) Schemas(ctx context.Context, database string) (schemas []Schema, err error) {
	err = e.Rows(ctx, Schema{Database: database}.fill(e.Dialect.Listing.Schemas), func(row Row) error {
		schemas = append(schemas, Schema{database, row.Text(0)})
		return nil
	})
	return schemas, err
}

// Tables lists those of a schema's tables and views that the engine's user may read.
func (e *Engine) Tables(ctx context.Context, schema Schema) (tables []*Listed, err error) {
	byName := map[string]*Listed{}
	err = e.Rows(ctx, schema.fill(e.Dialect.Listing.Tables), func(row Row) error {
		table := &Listed{Name: row.Text(0), Kind: row.Text(1), Comment: row.Text(2), SQL: row.Text(4)}
		if !row.IsNull(3) {
			table.Rows = new(row.Int(3))
		}
		tables, byName[table.Name] = append(tables, table), table
		return nil
	})
	if err != nil || tables == nil {
		return nil, err
	}
	return tables, e.Rows(ctx, schema.fill(e.Dialect.Listing.Columns), func(row Row) error {
		if table := byName[row.Text(0)]; table != nil { // it may have been made in between
			table.Columns = append(table.Columns, ListedColumn{row.Text(1), row.Text(2), row.Text(3)})
		}
		return nil
	})
}

// Comment sets the comment of a warehouse's table or view. An empty one removes it.
func (e *Engine) Comment(ctx context.Context, schema Schema, table, comment string) error {
	kind := ""
	err := e.Rows(ctx, "SELECT kind FROM ("+schema.fill(e.Dialect.Listing.Tables)+") AS listed WHERE name = "+expr.Quote(table), func(row Row) error {
		kind = row.Text(0)
		return nil
	})
	if err != nil {
		return err
	} else if kind == "" {
		return fmt.Errorf("the warehouse has no table %s", schema.TableSQL(table))
	}
	text := "NULL"
	if comment != "" {
		text = expr.Quote(comment)
	}
	return e.Exec(ctx, fmt.Sprintf("COMMENT ON %s %s IS %s", kind, schema.TableSQL(table), text))
}

// TypeName returns a column's type for people: its own, or what a text file's values look like.
func (c *Column) TypeName() string {
	for _, field := range c.table.fields {
		if field.Name == c.Name {
			return strings.ToLower(cmp.Or(field.Native, field.Type))
		}
	}
	return string(c.Type)
}
