package warehouse

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

// open returns a warehouse that is the test's own, and quick to retry.
func open(t testing.TB, url string) *Warehouse {
	t.Helper()
	w, err := Open(url)
	if err != nil {
		t.Fatal(err)
	}
	w.firstPause = time.Millisecond
	t.Cleanup(func() {
		opened.Lock()
		defer opened.Unlock()
		delete(opened.byURL, url)
		if p, ok := w.driver.(*postgres); ok {
			p.pool.Close()
		}
	})
	return w
}

// read returns all that each was given: values between bars, and rows between semicolons.
func read(ctx context.Context, w *Warehouse, sql string) (string, error) {
	var rows []string
	err := w.Query(ctx, sql, func(batch arrow.RecordBatch) error {
		for row := range int(batch.NumRows()) {
			var values []string
			for _, column := range batch.Columns() {
				values = append(values, column.ValueStr(row))
			}
			rows = append(rows, strings.Join(values, "|"))
		}
		return nil
	})
	return strings.Join(rows, ";"), err
}

func wantRows(t *testing.T, w *Warehouse, sql, want string) {
	t.Helper()
	if got, err := read(t.Context(), w, sql); err != nil || got != want {
		t.Errorf("%.200s:\ngot  %s, %v\nwant %s", sql, got, err, want)
	}
}

// wantFault checks that a query gives no row, and an error of a kind (if not nil) that has the words.
func wantFault(t *testing.T, w *Warehouse, sql string, kind error, words string) {
	t.Helper()
	rows, err := read(t.Context(), w, sql)
	fault, ok := errors.AsType[*Error](err)
	if !ok || rows != "" || !errors.Is(fault.kind, kind) || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "sesame") {
		t.Errorf("%.200s:\ngot  %.40q, %v\nwant %v with %q", sql, rows, err, kind, words)
	}
}

func eventually(t *testing.T, what string, isSo func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !isSo(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

func TestOnlyQueriesAreSent(t *testing.T) {
	for sql, want := range map[string]bool{
		"select 1": true, "\n (( WITH a AS (SELECT 1) TABLE a))": true, "-- why\n/* a * b **/ VALUES 1": true, "EXPLAIN SELECT 1": true,
		"": false, "DELETE FROM t": false, "/* SELECT */ DROP TABLE t": false, "-- SELECT\rDROP TABLE t": false, "-- SELECT": false,
		"/* a */ DROP /* b */ SELECT": false, "selected": false, "CALL system.flush()": false, "SET SESSION a = 1": false,
		"EXPLAIN ANALYZE DELETE FROM t": false, "EXECUTE IMMEDIATE 'DELETE FROM t'": false,
	} {
		if got := isQuery(sql); got != want {
			t.Errorf("%q: got %v", sql, got)
		}
	}
}
