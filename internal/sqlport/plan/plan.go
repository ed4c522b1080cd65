// Package plan turns a SELECT over the virtual tables into metric queries, and works out the rest of
// it over their rows. No part of a statement's text reaches an engine: filters become ranges of days
// and lists of labels.
//
// A failure deep in a tree or in a stream of rows unwinds as a panic, which Prepare and Run turn back into an error.
package plan

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// Limits on one statement.
const (
	maxParams    = 65535
	maxColumns   = 1664
	maxBindSteps = 300_000
	maxExprSize  = 100_000
	// maxHeld is how many values can be kept to sort, group or join. Rows that only pass through do not count.
	maxHeld = 10_000_000
	// maxReserved is the same for all statements together, and counts the results that they are sending too.
	maxReserved = 4 * maxHeld
	// maxWork is in evaluations of one node, and is about a minute's worth.
	maxWork      = 2_000_000_000
	maxTextBytes = 64 << 10
	maxRowBytes  = 16 << 20
	// bytesPerWork is how much text can be copied or compared for the cost of one evaluation.
	bytesPerWork = 16
)

// ErrElsewhere says that a statement is not about the virtual tables, and may be about the catalog.
var ErrElsewhere = errors.New("the statement names no virtual table")

type (
	row  = []any
	rows = iter.Seq[row] // a row is valid only until the next
)

// planner binds one statement, and then runs it.
type planner struct {
	view    *app.View
	schema  *Schema
	session *pgsql.Session
	params  []pgsql.Type
	steps   int
	// isOurs is set once a table has been named that cannot be the catalog's.
	isOurs bool

	ctx                  context.Context
	args                 []any
	held, reserved, work int
	noted                map[string]bool
}

type failure struct{ error }

const nowhere = -1

func fail(state pgsql.State, at int32, format string, args ...any) {
	panic(failure{pgsql.Errorf(state, format, args...).At(at)})
}

func unsupported(at int32, what string) {
	fail(pgsql.NotSupported, at, "this port does not support %s; docs/sql.md lists what it does", what)
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func try(work func()) (err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case failure:
			err = fault.error
		default:
			panic(fault)
		}
	}()
	work()
	return nil
}

// Prepare plans a SELECT. It reads no data.
func Prepare(view *app.View, schema *Schema, session *pgsql.Session, statement pgsql.Statement) (*pgsql.Prepared, error) {
	p := &planner{view: view, schema: schema, session: session, params: slices.Clone(statement.Params), noted: map[string]bool{}}
	var result *source
	err := try(func() {
		result = p.closed(p.query(statement.Tree.GetSelectStmt(), nil))
		for i, t := range p.params {
			if t.Native() == pgsql.Unknown {
				p.params[i] = pgsql.Text
			}
		}
		if !slices.Equal(p.params, statement.Params) { // a type that was learnt late may change earlier ones
			result = p.closed(p.query(statement.Tree.GetSelectStmt(), nil))
		}
	})
	if fault, ok := errors.AsType[*pgsql.Error](err); ok && !p.isOurs && fault.State != pgsql.ReadOnly && fault.State != pgsql.TooComplex {
		return nil, ErrElsewhere
	} else if err != nil {
		return nil, err
	}
	prepared := &pgsql.Prepared{Params: p.params, Run: func(ctx context.Context, args []any) pgsql.Rows {
		return func(yield func(row, error) bool) {
			p.ctx, p.args = ctx, args
			defer func() { reserved.Add(-int64(p.reserved)) }()
			if err := try(func() { p.rowsOf(result)(func(r row) bool { return yield(r, nil) }) }); err != nil {
				yield(nil, err)
			}
		}
	}}
	for _, c := range result.columns {
		prepared.Columns = append(prepared.Columns, pgsql.Column{Name: c.name, Type: p.typed(c.expr).t})
	}
	return prepared, nil
}

// step counts the work of binding, which a subquery that is named many times can multiply.
func (p *planner) step(count int) {
	if p.steps += count; p.steps > maxBindSteps {
		fail(pgsql.TooComplex, nowhere, "the statement is too complex; nest fewer subqueries, or list fewer values")
	}
}

func (p *planner) spend(work int) {
	const checkedEvery = 1 << 14
	before := p.work
	if p.work += work; p.work/checkedEvery != before/checkedEvery {
		check(p.ctx.Err())
	}
	if p.work > maxWork {
		fail(pgsql.OverLimit, nowhere, "the statement needs too much work on its rows; join or compute over fewer")
	}
}

// hold returns a copy of a row to keep.
func (p *planner) hold(r row) row {
	size := len(r) + 2
	for _, value := range r {
		size += textBytes(value) / 32
	}
	p.keep(size)
	return slices.Clone(r)
}

func (p *planner) keep(values int) {
	p.held += values
	if p.held > maxHeld {
		fail(pgsql.OverLimit, nowhere, "sorting, grouping or joining these rows would hold more than %d values, which is the limit; ask for fewer, or leave out ORDER BY", maxHeld)
	}
	p.reserve(values)
}

// reserved counts the values that the process's statements hold.
var reserved atomic.Int64

func (p *planner) reserve(values int) {
	// A small statement goes through whatever the large ones hold.
	const small = 100_000
	p.reserved += values
	if all := int(reserved.Add(int64(values))); all > maxReserved && p.reserved > small && all > p.reserved {
		fail(pgsql.Busy, nowhere, "other large results are being worked on or sent; try again shortly")
	}
}

func (p *planner) collect(from rows) (kept []row) {
	for r := range from {
		kept = append(kept, p.hold(r))
	}
	return kept
}

func (p *planner) note(notes ...string) {
	for _, note := range notes {
		if !p.noted[note] {
			p.noted[note] = true
			p.session.Notice(note)
		}
	}
}

// lazily returns a function that works its value out when first asked.
func lazily[T any](compute func() T) func() T {
	var value T
	known := false
	return func() T {
		if !known {
			value, known = compute(), true
		}
		return value
	}
}
