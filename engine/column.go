package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/engine/textfile"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// Column is a column of a table, and the SQL that reads it as each type that it allows.
type Column struct {
	Name string
	// Type is what the column is or, in a text file, looks like.
	Type expr.Type
	// Note is a caveat for results that use the column.
	Note string

	table      *Table
	folded     string
	stored     string // the column as it is, where it has a type of its own
	readings   map[expr.Type]reading
	id         reading
	integerID  bool
	floating   bool
	single     bool // of 32 bits
	isCode     bool
	storesText bool
	fault      error // of every reading
	clock      Clock // of a column of times
}

// reading is SQL over rowAlias, or why there can be none.
type reading struct {
	sql   string
	fault error
}

func (r reading) with(alias string) (string, error) { return withAlias(r.sql, alias), r.fault }

// Value returns the column for use in an expression.
func (c *Column) Value(alias string) expr.Value {
	var inputs func() string
	if c.stored != "" && c.Type != expr.Text { // its readings may have guards
		inputs = func() string { return "(" + withAlias(c.stored, alias) + " IS NOT NULL)" }
	}
	return expr.Value{Type: c.Type, Whole: c.IsInteger(), Single: c.single, Inputs: inputs, Read: func(t expr.Type) (string, error) {
		if c.fault != nil {
			return "", c.blame(c.fault)
		}
		sql, err := c.readings[t].with(alias)
		return sql, c.blame(err)
	}}
}

// Label returns the column as text for people.
func (c *Column) Label(alias string) (string, error) {
	return c.Value(alias).Label(c.table.engine.Dialect)
}

// IDValue is Value for an expression that gives an id, in which the column's text is its own id's.
func (c *Column) IDValue(alias string) expr.Value {
	return expr.Value{Type: c.Type, Read: func(t expr.Type) (string, error) {
		if t != expr.Text {
			return c.Value(alias).Read(t)
		}
		id, err := c.ID(alias)
		return id.Text(), err
	}}
}

// natural returns the column as a `sql:` source sees it.
func (c *Column) natural(alias string) (string, error) {
	switch {
	case c.fault != nil:
		return "", c.fault
	case c.Type == expr.Number && c.stored != "":
		return c.Value(alias).Widened(c.table.engine.Dialect).As(expr.Number)
	case c.clock.sqlType == "TIMESTAMP" && c.clock.Zone.String() != c.table.engine.options.Zone.String():
		// As an instant it keeps its source's zone, which the query's own source may not share.
		return withAlias(c.clock.instant(), alias), nil
	case c.stored != "":
		return withAlias(c.stored, alias), nil
	case c.clock.SQL != "" && (c.Type == expr.Date || c.Type == expr.Timestamp):
		return withAlias(c.clock.SQL, alias), nil
	case c.isCode:
		return c.id.with(alias)
	}
	return c.Value(alias).As(c.Type)
}

// ID returns the column as a subject's id.
func (c *Column) ID(alias string) (ID, error) {
	sql, err := c.id.with(alias)
	return ID{SQL: sql, Integer: c.integerID}, c.blame(cmp.Or(c.fault, err))
}

// MayBeInfinite reports whether the column is of a type of time that has infinities.
func (c *Column) MayBeInfinite() bool {
	return c.stored != "" && c.clock.SQL != "" && c.table.engine.Dialect.HasInfinity
}

// IsInteger reports whether the column holds whole numbers that its ID gives exactly.
func (c *Column) IsInteger() bool { return c.integerID && !c.floating }

func (t *Table) newColumn(name string) *Column {
	return &Column{Name: name, folded: FoldName(name), table: t, readings: map[expr.Type]reading{}}
}

// setClock records the field that holds the column's times, and the readings that follow from it.
func (c *Column) setClock(field, sqlType string, zone *time.Location) expr.Type {
	c.clock = c.table.engine.newClock(field, sqlType, zone)
	local := c.clock.Local(c.table.engine.options.Zone)
	if c.clock.DatesOnly {
		c.readings[expr.Date] = reading{sql: local}
		return expr.Date
	}
	c.readings[expr.Timestamp] = reading{sql: local}
	return expr.Timestamp
}

func (t *Table) textColumn(from textfile.Column, zone *time.Location) *Column {
	field := func(r textfile.Reading) reading {
		if r.Fault != "" {
			return reading{fault: errors.New(r.Fault)}
		}
		return reading{sql: rowAlias + "." + Identifier(r.Field)}
	}
	c := t.newColumn(from.Name)
	c.isCode = from.IsCode
	c.id, c.integerID = field(from.ID), t.types[Identifier(from.ID.Field)] == "BIGINT"
	c.readings[expr.Text], c.readings[expr.Number], c.readings[expr.Boolean] = field(from.Text), field(from.Number), field(from.Boolean)
	if c.integerID && from.Number.Fault == "" && from.Kind == textfile.Number {
		c.readings[expr.Number] = c.id // exact beyond 2^53
	}
	timeType := expr.Date
	if times := field(from.Time); times.fault != nil {
		c.readings[expr.Date], c.readings[expr.Timestamp] = times, times
	} else {
		timeType = c.setClock(times.sql, t.types[Identifier(from.Time.Field)], zone)
	}
	c.Type = map[textfile.Kind]expr.Type{
		textfile.Text: expr.Text, textfile.Number: expr.Number, textfile.Boolean: expr.Boolean, textfile.Time: timeType,
	}[from.Kind]
	return c
}

const (
	double = "DOUBLE PRECISION"
	// The exponent is one that a DOUBLE has room for.
	numberPattern = `^\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?0*([12]?\d\d?|30[0-7]))?\s*$`
)

func (t *Table) typedColumn(name, sqlType string, zone *time.Location) *Column {
	c, d := t.newColumn(name), t.engine.Dialect
	field := rowAlias + "." + Identifier(name)
	cast := func(to string) string { return "CAST(" + field + " AS " + to + ")" }
	c.stored, c.id.sql = field, t.engine.TextID(cast("VARCHAR")).SQL
	switch kind, _, _ := strings.Cut(sqlType, "("); kind {
	case "BIGINT":
		c.Type, c.readings[expr.Number] = expr.Number, reading{sql: field}
		c.id.sql, c.integerID = field, true
	case "TINYINT", "SMALLINT", "INTEGER", "UTINYINT", "USMALLINT", "UINTEGER":
		c.Type, c.readings[expr.Number] = expr.Number, reading{sql: cast("BIGINT")}
		c.id.sql, c.integerID = cast("BIGINT"), true
	case "UBIGINT", "HUGEINT", "UHUGEINT":
		c.Type, c.readings[expr.Number] = expr.Number, reading{sql: cast("HUGEINT")}
	case "MONEY":
		field = cast("NUMERIC")
		fallthrough
	case "DECIMAL":
		c.Type, c.readings[expr.Number] = expr.Number, reading{sql: field}
		if d.HasDecimalNaN {
			c.readings[expr.Number] = c.guardFinite(field, "NUMERIC")
		}
		c.id.sql = `regexp_replace(` + cast("VARCHAR") + `, '\.0+$', '')`
	case "FLOAT", "DOUBLE":
		c.Type, c.floating, c.single = expr.Number, true, kind == "FLOAT"
		c.readings[expr.Number] = c.guardFinite(field, map[string]string{"FLOAT": "REAL", "DOUBLE": double}[kind])
		exact := map[string]string{"FLOAT": "16777216", "DOUBLE": "9007199254740992"}[kind]
		c.id, c.integerID = c.guard(cast("BIGINT"), "BIGINT", fmt.Sprintf("%s AND abs(%s) <= %s AND %[2]s = floor(%[2]s)", d.IsFinite.Of(field), field, exact),
			"cannot be an exact id, being floating-point", "export the ids as integers or text"), true
	case "BOOLEAN":
		c.Type, c.readings[expr.Boolean] = expr.Boolean, reading{sql: field}
	case "DATE", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE":
		c.Type = c.setClock(field, kind, zone)
	case "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS":
		c.Type = c.setClock(d.Coarsen.Of(field), "TIMESTAMP", zone)
	case "INTERVAL":
		c.Type, c.readings[expr.Interval] = expr.Interval, reading{sql: field}
	default:
		c.Type, c.clock.Zone, c.storesText = expr.Text, zone, kind == "VARCHAR" || kind == "CHAR"
		if kind != "VARCHAR" {
			field = cast("VARCHAR")
		}
		if kind == "CHAR" { // which is padded
			field = "rtrim(" + field + ")"
		}
		if field = d.Bytewise.Of(field); t.collates {
			field = "(" + field + ` COLLATE "binary")`
		}
		c.id.sql, c.readings[expr.Text] = t.engine.TextID(field).SQL, reading{sql: field}
		number := d.TryCast.Of(field, double, numberPattern)
		c.readings[expr.Number] = c.guard(number, double, field+" = '' OR "+d.IsFinite.Of(number), "is not a number", "correct it or make it null")
	}
	if c.Type == expr.Number {
		c.readings[expr.Boolean] = c.guard("("+field+" = 1)", "BOOLEAN", field+" IN (0, 1)", "is neither 0 nor 1", "compare the column with something")
	}
	return c
}
