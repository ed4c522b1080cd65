// Package pgsql holds what the parts of the SQL port share: PostgreSQL's types and errors, the
// virtual tables as data, and the form in which a statement is prepared.
package pgsql

import (
	"context"
	"iter"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	pg "github.com/pganalyze/pg_query_go/v6"
)

// Where the virtual tables are, and which PostgreSQL the port passes for.
const (
	Database      = "noctua"
	Schema        = "public"
	Version       = "16.4"
	VersionNumber = "160004"
)

// Type is the OID of one of PostgreSQL's types.
type Type uint32

// The types that have a value of their own in Go. A value of any other type, such as an array, is a
// string in PostgreSQL's text form. Null is nil.
const (
	Unknown   Type = 0
	Bool      Type = pgtype.BoolOID      // bool
	Int4      Type = pgtype.Int4OID      // int64
	Int8      Type = pgtype.Int8OID      // int64
	Float     Type = pgtype.Float8OID    // float64
	Text      Type = pgtype.TextOID      // string
	Date      Type = pgtype.DateOID      // time.Time: a wall clock, held in UTC
	Timestamp Type = pgtype.TimestampOID // the same
	Interval  Type = pgtype.IntervalOID  // pgtype.Interval
)

var typeNames = map[Type]string{
	Unknown: "unknown", Bool: "boolean", Int4: "integer", Int8: "bigint", Float: "double precision", Text: "text",
	Date: "date", Timestamp: "timestamp without time zone", Interval: "interval",
}

func (t Type) String() string { return typeNames[t] }

// Native returns the type whose Go values stand for this one's.
func (t Type) Native() Type {
	switch t {
	case pgtype.Int2OID, pgtype.OIDOID:
		return Int8
	case pgtype.Float4OID, pgtype.NumericOID:
		return Float
	case pgtype.TimestamptzOID:
		return Timestamp
	case pgtype.UnknownOID:
		return Unknown
	}
	if _, ok := typeNames[t]; ok {
		return t
	}
	return Text
}

// Column is a column of a table or of a result.
type Column struct {
	Name        string
	Type        Type
	Description string
}

// Table is a virtual table.
type Table struct {
	Name, Description string
	Columns           []Column
}

// Session is a connection as it stands at one statement.
type Session struct {
	User, Database string
	ProcessID      uint32
	// Tables are all that the visitor may see, in Schema. TablesKey differs whenever they do.
	Tables    []Table
	TablesKey string
	// Settings are what SHOW gives, by names in lower case.
	Settings map[string]string
	Zone     *time.Location
	// Notice sends a note to the client.
	Notice func(string)
}

// Statement is one statement, parsed.
type Statement struct {
	// Text is the whole message that it came in, which the tree's locations count the bytes of.
	Text string
	// Tree is kept for later runs, so it must not be changed.
	Tree *pg.Node
	// Params are the types of $1, $2 and so on, as far as they are known.
	Params []Type
}

// Rows gives rows until the first error. A row is valid only until the next is asked for.
type Rows = iter.Seq2[[]any, error]

// Prepared is a statement that is ready to run. It is run at most once.
type Prepared struct {
	// Params has a type, other than Unknown, for each parameter.
	Params  []Type
	Columns []Column
	Run     func(ctx context.Context, args []any) Rows
}
