// Package warehouse runs SQL on Trino and PostgreSQL.
//
// Queries only read, are limited in time and in number, are stopped on the server when their
// context ends, and are sent again after a passing fault.
package warehouse

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

const (
	// firstPause comes before the first retry. Each later one is four times as long, up to longestPause.
	firstPause   = 500 * time.Millisecond
	longestPause = 30 * time.Second
	// cancelTimeout is how long a server is given to stop a query.
	cancelTimeout = 3 * time.Second
)

// Warehouse is a Trino cluster or a PostgreSQL database. It is safe for concurrent use.
type Warehouse struct {
	address     *address
	driver      driver
	slots       chan struct{}
	firstPause  time.Duration
	resultLimit int
	// isUp says that the server answered lately, so that a refused connection may be a restart.
	isUp  atomic.Bool
	meter meter
}

// driver makes one attempt at a job.
type driver interface {
	query(ctx context.Context, sql string, into *result) error
	describe(ctx context.Context, query string) ([]Field, error)
	exec(ctx context.Context, statements []string) error
	// explain returns nil for an error that is not the server's own.
	explain(err error) *Error
}

// Field is a column of a query's result. Type is in the embedded engine's names where it has the
// type, and otherwise the warehouse's own name in upper case. Native is the type as a cast names it,
// on engines whose stored columns can have other types than their queries'.
type Field struct{ Name, Type, Native string }

// Counts is the work that a warehouse has been given by this process.
type Counts struct {
	Queries int64 // statements sent, with descriptions and retries
	Retries int64
	// RowsScanned and BytesScanned are what Trino read from tables. PostgreSQL does not say.
	RowsScanned, BytesScanned int64
}

type meter struct{ queries, retries, rows, bytes atomic.Int64 }

var opened = struct {
	sync.Mutex
	byURL map[string]*Warehouse
}{byURL: map[string]*Warehouse{}}

// Open returns the warehouse at a URL, without connecting. Equal URLs give the same Warehouse, so
// that a process has one pool and one bound for it. Errors never hold the URL's secrets.
func Open(url string) (*Warehouse, error) {
	opened.Lock()
	defer opened.Unlock()
	if w := opened.byURL[url]; w != nil {
		return w, nil
	}
	a, err := parseAddress(url)
	if err != nil {
		return nil, err
	}
	w := &Warehouse{address: a, slots: make(chan struct{}, a.maxQueries), firstPause: firstPause, resultLimit: resultLimit}
	if w.driver, err = a.product.open(a, &w.meter); err != nil {
		return nil, err
	}
	opened.byURL[url] = w
	return w, nil
}

// Kind returns "trino" or "postgres".
func (w *Warehouse) Kind() string { return w.address.product.kind }

// String returns the URL without its password and options, which is safe to show.
func (w *Warehouse) String() string { return w.address.String() }

// MaxQueries returns how many statements run at once. Others wait their turn.
func (w *Warehouse) MaxQueries() int { return cap(w.slots) }

// Counts returns the work so far. Subtract two readings to measure a job.
func (w *Warehouse) Counts() Counts {
	m := &w.meter
	return Counts{Queries: m.queries.Load(), Retries: m.retries.Load(), RowsScanned: m.rows.Load(), BytesScanned: m.bytes.Load()}
}

// Query runs one query and calls each for every batch of its rows, in order. The result is whole
// before the first call, so each sees every row once or none at all, and may itself run queries.
func (w *Warehouse) Query(ctx context.Context, sql string, each func(arrow.RecordBatch) error) error {
	if !isQuery(sql) {
		return errNotQuery
	}
	var rows *result
	err := w.run(ctx, w.address.retries, func(ctx context.Context) error {
		rows = &result{limit: w.resultLimit}
		return w.driver.query(ctx, sql, rows)
	})
	if err != nil {
		return err
	}
	for _, batch := range rows.finish() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := each(batch); err != nil {
			return err
		}
	}
	return nil
}

// Describe returns the columns of a query without running it.
func (w *Warehouse) Describe(ctx context.Context, query string) ([]Field, error) {
	if !isQuery(query) {
		return nil, errNotQuery
	}
	var fields []Field
	err := w.run(ctx, w.address.retries, func(ctx context.Context) (err error) {
		fields, err = w.driver.describe(ctx, query)
		return err
	})
	return fields, err
}

// Exec runs statements that write, in order, and stops at the first failure. On PostgreSQL they are
// one transaction; on Trino each stands alone. They are never sent twice, since a lost answer does
// not say whether they took effect.
func (w *Warehouse) Exec(ctx context.Context, statements ...string) error {
	return w.run(ctx, 0, func(ctx context.Context) error { return w.driver.exec(ctx, statements) })
}

// run waits for a slot and makes attempts until one succeeds or fails for good. The time-out covers
// the attempts and not the wait.
func (w *Warehouse) run(caller context.Context, retries int, attempt func(context.Context) error) error {
	select {
	case w.slots <- struct{}{}:
		defer func() { <-w.slots }()
	case <-caller.Done():
		return caller.Err()
	}
	ctx, cancel := context.WithTimeout(caller, w.address.queryTimeout)
	defer cancel()
	for attempts, pause := 1, w.firstPause; ; attempts, pause = attempts+1, min(4*pause, longestPause) {
		err := attempt(ctx)
		switch {
		case err == nil:
			w.isUp.Store(true)
			return nil
		case caller.Err() != nil:
			return caller.Err()
		case ctx.Err() != nil:
			return w.address.timedOut()
		}
		fault := w.explain(err)
		if !fault.passing || attempts > retries || !sleep(ctx, pause*3/4+rand.N(pause/2)) {
			if caller.Err() != nil {
				return caller.Err()
			}
			w.isUp.Store(!errors.Is(fault, ErrUnreachable))
			if attempts > 1 {
				fault.message += fmt.Sprintf(" (tried %d times)", attempts)
			}
			return fault
		}
		w.meter.retries.Add(1)
	}
}

// sleep reports whether the pause ended before the context.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

var firstWord = regexp.MustCompile(`^(?:[\s(]|--[^\r\n]*[\r\n]|/\*(?:[^*]|\*+[^*/])*\*+/)*(\w+)`)

// isQuery reports whether a statement is of a kind that only reads. It is all that stands between
// Query and a write on Trino, whose grammar has no write inside a query.
func isQuery(sql string) bool {
	found := firstWord.FindStringSubmatch(sql)
	if found == nil {
		return false
	}
	switch strings.ToUpper(found[1]) {
	case "SELECT", "WITH", "VALUES", "TABLE", "SHOW":
		return true
	case "EXPLAIN": // with no ANALYZE, which would run the statement
		return isQuery(sql[len(found[0]):])
	}
	return false
}

// withoutRows returns a query with the same columns, which both engines plan and check but do not run.
func withoutRows(query string) string {
	return "SELECT * FROM (" + strings.TrimRight(query, "; \t\r\n") + "\n) AS described LIMIT 0"
}
