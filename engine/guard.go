package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/noctua-metrics/noctua/engine/warehouse"
	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/packed"
)

// guard is a condition that a column's values must meet to be read in some way. Queries test it on
// every row that they read and only say that it failed; the place is looked up afterwards.
type guard struct {
	column       *Column
	holds        string
	problem, fix string
}

// guard returns a reading that gives value, of a type, where holds is true, and otherwise stops the query.
func (c *Column) guard(value, sqlType, holds, problem, fix string) reading {
	message := fmt.Sprintf("%s: a value in column %q %s", c.table.Label, c.Name, problem)
	c.table.engine.guards.Store(message, guard{c, holds, problem, fix})
	fail := c.table.engine.Dialect.Fail.Of(expr.Quote(message), sqlType, c.stored)
	return reading{sql: fmt.Sprintf("CASE WHEN %s OR %s IS NULL THEN %s ELSE %s END", holds, c.stored, value, fail)}
}

func (c *Column) guardFinite(number, sqlType string) reading {
	return c.guard(number, sqlType, c.table.engine.Dialect.IsFinite.Of(number), "is not a finite number", "correct it or make it null")
}

func (g guard) locate(ctx context.Context) (fault error) {
	table := g.column.table
	sql := withAlias(fmt.Sprintf("SELECT %s, substr(CAST(%s AS VARCHAR), 1, 60) FROM %s WHERE %[2]s IS NOT NULL AND NOT coalesce(%[4]s, false) LIMIT 1",
		table.place, g.column.stored, table.From(rowAlias), g.holds), "t")
	err := table.engine.Rows(ctx, sql, func(row Row) error {
		fault = fmt.Errorf("%s: column %q: %q %s; %s", row.Text(0), g.column.Name, row.Text(1), g.problem, g.fix)
		return nil
	})
	if err != nil {
		return err
	}
	return fault
}

// duckNoise is what DuckDB puts around a message: its class, and an excerpt of SQL that the user never wrote.
var duckNoise = regexp.MustCompile(`(?s)^[A-Za-z ]+ Error: |\n+LINE \d+:.*$`)

var duckDiskFull = regexp.MustCompile(`^IO Error: .*(No space left on device|Dis[ck] quota exceeded)`)

// explain turns an error from the backend, in running a statement, into one for the user.
func (e *Engine) explain(ctx context.Context, statement string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, warehouse.ErrTooComplex):
		return err // its parts may run
	case errors.As(err, new(*warehouse.Error)):
		e.noteFailure()
	case !e.IsEmbedded() || !duckNoise.MatchString(err.Error()):
		return err
	case isOutOfMemory(err) && strings.Contains(err.Error(), "max_temp_directory_size") && !e.options.NoSpill:
		return packed.FullError{Dir: e.writable} // DuckDB stops at 90% of the free space
	case isOutOfMemory(err):
		return ErrMemory
	case duckDiskFull.MatchString(err.Error()):
		return fmt.Errorf("write in %s: %w", e.writable, cache.ErrFull)
	default:
		err = errors.New(duckNoise.ReplaceAllString(err.Error(), ""))
	}
	if ctx.Value(searching{}) == nil && !e.IsOwn(ctx, err) {
		ctx = context.WithValue(ctx, searching{}, true)
		if fault := e.tripped(ctx, statement, err.Error()); fault != nil {
			return fault
		}
		if fault := e.findCulprit(ctx, statement); fault != nil {
			return fault
		}
	}
	if e.IsEmbedded() {
		return errors.New(strings.ReplaceAll(err.Error(), e.options.Dir+string(filepath.Separator), ""))
	}
	return err
}

// tripped returns the fault behind a message that a guard raised.
func (e *Engine) tripped(ctx context.Context, statement, message string) error {
	var raised string
	for key := range e.guards.Range {
		if own := key.(string); len(own) > len(raised) && strings.Contains(message, own) {
			raised = own
		}
	}
	found, ok := e.guards.Load(raised)
	if !ok {
		return nil
	}
	failed := found.(guard)
	fault := failed.locate(ctx)
	if fault == nil || e.IsOwn(ctx, fault) {
		return fault
	}
	return e.blameReader(statement, failed.column, fault)
}
