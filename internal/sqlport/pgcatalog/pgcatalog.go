// Package pgcatalog answers the statements with which clients look at PostgreSQL's catalog.
//
// They run on a DuckDB of their own, which holds only the names of what one visitor may see. None of
// a client's text reaches it: the SQL is printed anew from the tree, by a printer that knows only the
// allowed relations, functions, types and operators.
package pgcatalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/noctua-metrics/noctua/engine/duckdb"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// Limits on a statement, set above what browsing takes.
const (
	maxStatementBytes = 64 << 10
	maxResultBytes    = 64 << 20
	maxTime           = 20 * time.Second
	maxRunning        = 4
	maxKept           = 8
)

// Catalog answers each SELECT that names no virtual table, and that the port cannot answer by itself. It is safe for concurrent use.
type Catalog struct {
	seats chan struct{}
	// idle holds the databases that no statement is using, the least recent first.
	idle chan []database
}

type database struct {
	*duckdb.DB
	key [3]string
}

// New returns a catalog, which starts nothing until it is asked.
func New() *Catalog {
	c := &Catalog{seats: make(chan struct{}, maxRunning), idle: make(chan []database, 1)}
	c.idle <- nil
	return c
}

// Close frees the databases. No statement may be running.
func (c *Catalog) Close() {
	for _, db := range <-c.idle {
		db.Close()
	}
	c.idle <- nil
}

// Prepare checks a statement, and finds its parameters and columns. It is called again for each run.
func (c *Catalog) Prepare(ctx context.Context, session *pgsql.Session, statement pgsql.Statement) (*pgsql.Prepared, error) {
	if len(statement.Text) > maxStatementBytes {
		return nil, pgsql.Errorf(pgsql.TooComplex, "a statement about the catalog can have %d bytes", maxStatementBytes)
	}
	sql, params, err := translate(session, statement.Tree, statement.Params, nil)
	if err != nil {
		return nil, err
	}
	described, err := c.query(ctx, session, "SELECT column_name, column_type FROM (DESCRIBE "+sql+")")
	if err != nil {
		return nil, err
	}
	prepared := &pgsql.Prepared{Params: params}
	names := columnNames(statement.Tree.GetSelectStmt())
	var outputs, aliases []string
	for i, found := range described {
		column := pgsql.Column{Name: found[0].(string), Type: cmp.Or(resultTypes[found[1].(string)], pgsql.Text)}
		if len(names) == len(described) && !slices.Contains(names, "") {
			column.Name = names[i]
		}
		alias := fmt.Sprint("c", i)
		prepared.Columns, aliases, outputs = append(prepared.Columns, column), append(aliases, alias), append(outputs, output(alias, column.Type))
	}
	run := func(ctx context.Context, args []any) ([][]any, error) {
		sql, _, err := translate(session, statement.Tree, params, args)
		if err != nil {
			return nil, err
		}
		return c.query(ctx, session, fmt.Sprintf("SELECT %s FROM (%s) AS result(%s)", strings.Join(outputs, ", "), sql, strings.Join(aliases, ", ")))
	}
	prepared.Run = func(ctx context.Context, args []any) pgsql.Rows {
		return func(yield func([]any, error) bool) {
			rows, err := run(ctx, args)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, row := range rows {
				if !yield(row, nil) {
					return
				}
			}
		}
	}
	return prepared, nil
}

// output casts a column to what its Go value is read from.
func output(column string, t pgsql.Type) string {
	switch t {
	case pgsql.Bool, pgsql.Float:
		return column
	case pgsql.Int4, pgsql.Int8:
		return column + "::BIGINT"
	case pgsql.Date, pgsql.Timestamp:
		return column + "::TIMESTAMP"
	case pgsql.Text:
		return column + "::VARCHAR"
	}
	const element = `CASE WHEN e IS NULL THEN 'NULL' WHEN regexp_matches(e, '(?i)^(null)?$|[\s{},"\\]') THEN '"' || regexp_replace(e, '["\\]', '\\\0', 'g') || '"' ELSE e END`
	return fmt.Sprintf("'{' || array_to_string(list_transform(%s::VARCHAR[], lambda e: %s), ',') || '}'", column, element)
}

// query reads a whole result, so that a slow client holds no database.
func (c *Catalog) query(ctx context.Context, session *pgsql.Session, sql string) (rows [][]any, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxTime, pgsql.Errorf(pgsql.Cancelled, "a statement about the catalog can take %s", maxTime))
	defer cancel()
	size := 0
	err = c.borrow(ctx, session, func(db *duckdb.DB) error {
		return engineFault(db.Query(ctx, sql, func(batch arrow.RecordBatch) error {
			for i := range int(batch.NumRows()) {
				row := make([]any, batch.NumCols())
				for j, column := range batch.Columns() {
					row[j] = value(column, i)
					text, _ := row[j].(string)
					size += 32 + len(text)
				}
				if rows = append(rows, row); size > maxResultBytes {
					return pgsql.Errorf(pgsql.OverLimit, "a result from the catalog can have %d MB; add a WHERE or a LIMIT", maxResultBytes>>20)
				}
			}
			return nil
		}))
	})
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return rows, err
}

// borrow lends a database with the session's catalog to one statement.
func (c *Catalog) borrow(ctx context.Context, session *pgsql.Session, use func(*duckdb.DB) error) (err error) {
	select {
	case c.seats <- struct{}{}:
		defer func() { <-c.seats }()
	case <-ctx.Done():
		return ctx.Err()
	}
	db := database{key: [3]string{session.TablesKey, session.User, session.Database}}
	idle := <-c.idle
	if i := slices.IndexFunc(idle, func(kept database) bool { return kept.key == db.key }); i >= 0 {
		db = idle[i]
		idle = slices.Delete(idle, i, i+1)
	}
	if c.idle <- idle; db.DB == nil {
		if db.DB, err = openDatabase(ctx, session); err != nil {
			return err
		}
	}
	defer func() {
		idle := append(<-c.idle, db)
		if len(idle) > maxKept {
			idle[0].Close()
			idle = idle[1:]
		}
		c.idle <- idle
	}()
	return use(db.DB)
}

func value(column arrow.Array, i int) any {
	if column.IsNull(i) {
		return nil
	}
	switch column := column.(type) {
	case *array.Boolean:
		return column.Value(i)
	case *array.Int64:
		return column.Value(i)
	case *array.Float64:
		return column.Value(i)
	case *array.Timestamp:
		return column.Value(i).ToTime(arrow.Microsecond)
	}
	return strings.Clone(column.ValueStr(i))
}

// engineFault keeps the first line of DuckDB's message. The others quote SQL that the client did not write.
func engineFault(err error) error {
	if _, ours := errors.AsType[*pgsql.Error](err); ours || err == nil {
		return err
	}
	message, _, _ := strings.Cut(err.Error(), "\n")
	state := pgsql.DataFault
	if strings.HasPrefix(message, "Binder Error") {
		state = pgsql.NotSupported
	}
	return pgsql.Errorf(state, "the catalog cannot answer this: %.300s", message)
}
