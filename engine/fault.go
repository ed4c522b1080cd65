package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/engine/warehouse"
	"github.com/noctua-metrics/noctua/internal/cache"
)

// Fault is a failure that lies in one source's data, and not in what was asked or in the engine.
type Fault struct {
	Source string
	// Column is set where the source's other columns can still be read.
	Column string
	Err    error
}

func (f *Fault) Error() string { return f.Err.Error() }

// Unwrap returns the cause, as the only fault to report.
func (f *Fault) Unwrap() []error { return []error{f.Err} }

// Name says which source the table is, and so whom its faults are laid on.
func (t *Table) Name(source string) {
	t.source = source
	t.engine.named.Store(t, true)
}

// Blame makes an error a Fault of the table's source.
func (t *Table) Blame(err error) error {
	t.engine.noteFailure()
	return t.blame("", err)
}

func (c *Column) blame(err error) error { return c.table.blame(c.Name, err) }

func (t *Table) blame(column string, err error) error {
	if _, known := err.(*Fault); known || err == nil || t.source == "" { //nolint:errorlint // only its own kind is left as it is
		return err
	}
	return &Fault{t.source, column, err}
}

// Without returns the table with every reading of the fault's column refused.
func (t *Table) Without(fault *Fault) *Table {
	rest := *t
	rest.Columns = slices.Clone(t.Columns)
	for i, column := range t.Columns {
		if column.Name == fault.Column {
			refused := *column
			refused.fault, rest.Columns[i] = fault, &refused
		}
	}
	return &rest
}

// searching marks the context of a search for a fault, whose own failures start no other.
type searching struct{}

// findCulprit reads alone each source of a statement that failed, and returns the fault of the first that
// fails so too. Where none does, the failure lay in the statement, or has passed.
func (e *Engine) findCulprit(ctx context.Context, statement string) error {
	for _, t := range e.tablesIn(statement) {
		e.Progress("Looking for a fault in "+t.source, 0, 0)
		if err := e.Rows(ctx, t.probe(statement), func(Row) error { return nil }); e.IsOwn(ctx, err) {
			return nil
		} else if err != nil {
			return t.Blame(fmt.Errorf("source %q cannot be read: %w", t.source, err))
		}
	}
	return nil
}

// blameReader lays a fault in a column's values on the source through which a statement read them.
func (e *Engine) blameReader(statement string, column *Column, err error) error {
	for _, t := range e.tablesIn(statement) {
		if t.sql == column.table.sql {
			return t.blame(column.Name, err)
		} else if strings.Contains(t.sql, column.table.From("")) {
			return t.Blame(err)
		}
	}
	return column.blame(err)
}

// tablesIn returns the sources that a statement reads. Each stands there under its own name.
func (e *Engine) tablesIn(statement string) (tables []*Table) {
	for table := range e.named.Range {
		if t := table.(*Table); strings.Contains(statement, t.From(Identifier(t.source))) {
			tables = append(tables, t)
		}
	}
	slices.SortFunc(tables, func(a, b *Table) int { return strings.Compare(a.source, b.source) })
	return tables
}

// probe returns a query that reads every value of those of the table's columns that a statement names.
func (t *Table) probe(statement string) string {
	alias, items := Identifier(t.source), []string{"count(*)"}
	for _, column := range t.Columns {
		if stored := withAlias(column.stored, alias); stored != "" && strings.Contains(statement, stored) {
			items = append(items, t.engine.Dialect.Evaluate.Of(stored))
		}
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM " + t.From(alias)
}

// ownFailures are those of an engine as a whole, of how much was asked of it, or of when.
var ownFailures = []error{
	ErrMemory, ErrChanged, cache.ErrFull, warehouse.ErrUnreachable, warehouse.ErrSignIn, warehouse.ErrBusy,
	warehouse.ErrTimeout, warehouse.ErrOutOfMemory, warehouse.ErrTooComplex, warehouse.ErrResultTooLarge,
}

// IsOwn reports whether a failure is the engine's or the caller's, and so says nothing of any source.
func (e *Engine) IsOwn(ctx context.Context, err error) bool {
	return err != nil && ctx.Err() != nil || slices.ContainsFunc(ownFailures, func(own error) bool { return errors.Is(err, own) })
}

// MayBeOfARow reports whether a failure may have come of working a value out, and so might not in fewer rows.
func (e *Engine) MayBeOfARow(ctx context.Context, err error) bool {
	fault, isFault := errors.AsType[*Fault](err)
	return err != nil && !e.IsOwn(ctx, err) && (!isFault || fault.Column != "")
}

// IsOutage reports whether a failure would meet any other query too.
func IsOutage(err error) bool {
	return errors.Is(err, warehouse.ErrUnreachable) || errors.Is(err, warehouse.ErrSignIn)
}

func (e *Engine) noteFailure() {
	if !e.IsEmbedded() && e.options.Failing != nil {
		e.options.Failing()
	}
}
