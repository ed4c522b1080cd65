package engine

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// Definition is a hash of all that decides a table's rows but the data, whichever copies are read.
func (t *Table) Definition() string {
	d := t.derivation
	if d == nil {
		return cache.Key(t.selectList("t"), t.types, t.family, t.Shape())
	}
	parts := []any{d.sql, d.zone.String(), t.engine.options.Zone.String(), t.types}
	for _, name := range slices.Sorted(maps.Keys(d.inputs)) {
		parts = append(parts, name, d.inputs[name].Definition())
	}
	return cache.Key(parts...)
}

// Over returns a query's own rows, and never a copy's, with other tables for some of its inputs.
func (t *Table) Over(ctx context.Context, others map[string]*Table) (*Table, error) {
	inputs := maps.Clone(t.derivation.inputs)
	maps.Copy(inputs, others)
	return t.engine.OpenQuery(ctx, t.Label, t.derivation.sql, t.derivation.zone, inputs)
}

// Where returns the table as the input of a query that is to see only some of its rows.
func (t *Table) Where(alias, condition string) *Table {
	some := *t
	some.plain = "SELECT " + t.selectList(alias) + " FROM " + t.From(alias) + " WHERE " + condition
	return &some
}

// StatedClock returns the column as a time, if its type says that it is one. Unlike Clock, it reads no row.
func (c *Column) StatedClock(alias string) (Clock, bool) {
	clock := c.clock
	clock.SQL = withAlias(clock.SQL, alias)
	return clock, clock.SQL != ""
}

// CopiedColumn is how a copy holds a column, so that it comes back as it was.
type CopiedColumn struct{ Name, Write, read string }

// Copied lists the columns of a copy of a query's rows.
func (t *Table) Copied(alias string) (columns []CopiedColumn) {
	fragile := regexp.MustCompile(t.engine.Dialect.Fragile)
	for i, field := range t.fields[:len(t.Columns)] {
		c := CopiedColumn{Name: fmt.Sprint("c", i), Write: alias + "." + Identifier(field.Name)}
		switch c.read = c.Name; {
		case field.Native == "":
		case field.Native == "HUGEINT": // which every sum of integers is, and Parquet would round
			c.Write = "CAST(" + c.Write + " AS DECIMAL(38, 0))"
		case fragile.MatchString(field.Native):
			c.Write = "CAST(" + c.Write + " AS VARCHAR)"
		}
		if field.Native != "" && field.Native != `"NULL"` {
			c.read = "CAST(" + c.Name + " AS " + field.Native + ")"
		}
		c.read += " AS " + Identifier(field.Name)
		columns = append(columns, c)
	}
	return columns
}

// ReadCopy makes a query's table, which nothing has read yet, take its rows from a copy. query selects a
// list from the copy's parts, in which day numbers each row's day.
func (t *Table) ReadCopy(ctx context.Context, day string, query func(list string) string) error {
	var items []string
	for _, column := range t.Copied("") {
		items = append(items, column.read)
	}
	if t.engine.IsEmbedded() { // a day is in one file
		items = append(items, fmt.Sprintf("(%s - (%d)) * 1099511627776 + file_row_number + 1 AS %s", day, Undated, rowNumberColumn))
	}
	sql := "(" + query(strings.Join(items, ", ")) + ")"
	fields, err := t.engine.backend.Describe(ctx, "SELECT * FROM "+sql+" AS t")
	if err != nil {
		return t.engine.explain(ctx, "", err)
	}
	for i, column := range t.Columns {
		if fields[i].Type != t.fields[i].Type {
			return fmt.Errorf("column %q is %s, and a copy gives it back as %s; cast it to a plainer type", column.Name, t.fields[i].Type, fields[i].Type)
		}
	}
	t.fingerprint = func() (string, error) { return cache.Key(sql), nil } // parts never change
	if t.sql, t.isCopy, t.inputs = sql, true, nil; t.engine.IsEmbedded() {
		t.place = expr.Quote(t.Label+", row ") + " || (" + t.rowID + " % 1099511627776)"
	}
	return nil
}

// IsCopy reports whether the rows come from a copy.
func (t *Table) IsCopy() bool { return t.isCopy }

// Digest returns aggregates that tell two sets of rows apart: a checksum of the columns that are exact, and
// the others as finite numbers, since the order of adding changes their last digits.
func (t *Table) Digest(alias string) (checksum string, inexact []Inexact) {
	exact, d := []string{"1"}, t.engine.Dialect
	for i, column := range t.Columns {
		field, sqlType := withAlias(column.stored, alias), t.fields[i].Type
		switch {
		case column.floating:
			sql := fmt.Sprintf("CASE WHEN %s THEN CAST(%s AS %s) END", d.IsFinite.Of(field), field, double)
			inexact = append(inexact, Inexact{sql, map[string]float64{"FLOAT": 1e-5, "DOUBLE": 1e-10}[sqlType]})
			exact = append(exact, d.IsFinite.Of(field))
		case !strings.Contains(sqlType, "DOUBLE"):
			exact = append(exact, field)
		}
	}
	return d.Checksum.Of(strings.Join(exact, ", ")), inexact
}

// Inexact is a floating-point value, and the share of its size that rounding can account for.
type Inexact struct {
	SQL       string
	Tolerance float64
}

var (
	called = regexp.MustCompile(`([\pL_][\pL\pN_]*)"?\s*\(`)
	// A collation decides what is equal, and is not kept in a file.
	collated = regexp.MustCompile(`(?i)\bcollate\b`)
)

// Uncopiable returns what in a query could make its rows differ from an earlier copy's, or "".
func (e *Engine) Uncopiable(ctx context.Context, sql string) (found string, err error) {
	if found = Varying(sql); found == "" && e.IsEmbedded() {
		found = collated.FindString(sql)
	}
	var names []string
	for _, match := range called.FindAllStringSubmatch(strings.ToLower(sql), -1) {
		names = append(names, expr.Quote(match[1]))
	}
	if found != "" || names == nil || e.Dialect.Unsteady == "" {
		return found, nil
	}
	err = e.Rows(ctx, e.Dialect.Unsteady.Of(strings.Join(names, ", ")), func(row Row) error {
		found = row.Text(0)
		return nil
	})
	return found, err
}
