package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"
)

// querier is the database, or a transaction on it.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// eachRow scans each of a query's rows into some variables, and then calls visit.
func eachRow(ctx context.Context, q querier, query string, args, into []any, visit func() error) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(into...); err == nil {
			err = visit()
		}
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

// scope is a condition on a table's `node` column.
type scope struct {
	where  string
	args   []any
	isList bool
}

var (
	allNodes   = scope{where: "true"}
	peopleOnly = scope{where: "(node >= 'person:' AND node < 'person;' OR node >= 'team:' AND node < 'team;')"}
)

func only(ids ...ID) scope {
	return scope{"node IN (SELECT value FROM json_each(?))", []any{jsonList(ids)}, true}
}

func jsonList[T ~string](texts []T) string {
	list, _ := json.Marshal(append([]T{}, texts...)) // texts always encode
	return string(list)
}

// writer runs statements in a transaction. It keeps the first error, and does nothing after it.
type writer struct {
	ctx      context.Context
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
	err      error
}

// exec returns how many rows a statement changed, and the ID of the last that was inserted.
func (w *writer) exec(query string, args ...any) (changed, id int64) {
	if w.err == nil && w.prepared[query] == nil {
		w.prepared[query], w.err = w.tx.PrepareContext(w.ctx, query)
	}
	if w.err != nil {
		return 0, 0
	}
	var result sql.Result
	if result, w.err = w.prepared[query].ExecContext(w.ctx, args...); w.err == nil {
		changed, _ = result.RowsAffected() // SQLite always knows both
		id, _ = result.LastInsertId()
	}
	return changed, id
}

// write runs statements as one transaction, which once begun is not cancelled.
func (c *Catalog) write(ctx context.Context, statements func(*writer)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	tx, err := c.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	w := &writer{ctx: ctx, tx: tx, prepared: map[string]*sql.Stmt{}}
	if statements(w); w.err != nil {
		_ = tx.Rollback() // the first fault is the one to tell
		return w.err
	}
	return tx.Commit()
}

// A long job holds the database for a turn at a time. SQLite keeps no queue: another writer polls, ever less
// often, up to every 100 ms. So the job must leave gaps for those polls to fall in.
const (
	turn = 100 * time.Millisecond
	gap  = 30 * time.Millisecond
)

// inTurns calls step until it reports that no more is left, in many short transactions.
func (c *Catalog) inTurns(ctx context.Context, step func(*writer) (more bool)) error {
	for more := true; more; {
		err := c.write(ctx, func(w *writer) {
			for start := time.Now(); more && w.err == nil && time.Since(start) < turn; {
				more = step(w)
			}
		})
		if err != nil {
			return err
		}
		if more {
			time.Sleep(gap)
		}
	}
	return nil
}

// purge repeats a statement, which limits how many rows it changes, until it changes none.
func (c *Catalog) purge(ctx context.Context, statement string, args ...any) error {
	return c.inTurns(ctx, func(w *writer) bool {
		changed, _ := w.exec(statement, args...)
		return changed > 0
	})
}

// reading runs queries on one state of the database.
func (c *Catalog) reading(ctx context.Context, queries func(querier) error) error {
	tx, err := c.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it wrote nothing
	return queries(tx)
}
