package sqlport

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// portal is a statement with its parameters, and then its place in the rows.
type portal struct {
	*statement
	args    []any
	formats formats
	// describes is set in the simple protocol, where the columns go out with the rows.
	describes bool
	isCursor  bool

	// These are set once it has started.
	ctx    context.Context
	cancel context.CancelCauseFunc
	next   func() ([]any, error, bool)
	stop   func()
	// sources are those that the visitor could see then.
	sources []string
}

// checkAccess refuses more rows once a source has been hidden, since they are read only when asked for.
func (p *portal) checkAccess(view *app.View) error {
	for _, name := range p.sources {
		if _, ok := view.Project.Sources.Get(name); !ok {
			return pgsql.Errorf(pgsql.Forbidden, "the sources that you can see have changed since this result was opened; run the statement again")
		}
	}
	return nil
}

func (p *portal) close() {
	if p.cancel != nil {
		p.cancel(nil)
	}
	if p.stop != nil {
		p.stop()
	}
}

func (c *session) portal(name string) (*portal, error) {
	if p := c.portals[name]; p != nil {
		c.text = p.Text
		return p, nil
	}
	return nil, pgsql.Errorf(pgsql.UndefinedPortal, "portal %q does not exist", name)
}

func (c *session) addPortal(name string, p *portal) error {
	switch {
	case name == "":
		c.closePortal("")
	case c.portals[name] != nil:
		return pgsql.Errorf(pgsql.DuplicatePortal, "portal %q already exists", name)
	case len(c.portals) >= maxPortals:
		return pgsql.Errorf(pgsql.OverLimit, "a connection can have %d results open; close some, or end the transaction", maxPortals)
	}
	c.portals[name] = p
	return nil
}

func (c *session) closePortal(name string) {
	if p := c.portals[name]; p != nil {
		p.close()
		delete(c.portals, name)
	}
}

func (c *session) closePortals() {
	for name := range c.portals {
		c.closePortal(name)
	}
}

// execute sends a portal's next rows, up to a limit. At 0 there is none.
func (c *session) execute(ctx context.Context, p *portal, limit int64) error {
	if c.status == aborted && p.Tree.GetTransactionStmt() == nil {
		return errAborted
	}
	if !p.givesRows() { // the others have their token checked with their view
		if _, err := c.service.Identify(ctx, app.Credentials{Token: c.token}); err != nil {
			return err
		}
	}
	if p.Tree == nil {
		c.wire.Send(&pgproto3.EmptyQueryResponse{})
		return nil
	}
	if !p.givesRows() {
		tag, err := c.command(ctx, p)
		if err == nil {
			c.wire.Send(&pgproto3.CommandComplete{CommandTag: []byte(tag)})
		}
		return err
	}
	started := time.Now()
	count, err := c.fetch(ctx, p, limit)
	state := pgsql.State("00000")
	switch {
	case err != nil:
		fault := c.explain(err)
		state, err = fault.State, fault
	case limit > 0 && count == limit:
		c.wire.Send(&pgproto3.PortalSuspended{})
	case p.Tree.GetFetchStmt() != nil:
		c.wire.Send(&pgproto3.CommandComplete{CommandTag: fmt.Appendf(nil, "FETCH %d", count)})
	case p.Tree.GetSelectStmt() == nil:
		c.wire.Send(&pgproto3.CommandComplete{CommandTag: []byte("SHOW")})
	default:
		c.wire.Send(&pgproto3.CommandComplete{CommandTag: fmt.Appendf(nil, "SELECT %d", count)})
	}
	c.Log.Info("sql", "state", state, "rows", count, "ms", time.Since(started).Milliseconds(), "visitor", c.visitor)
	return err
}

var errAborted = pgsql.Errorf(pgsql.FailedTransaction, "current transaction is aborted, commands ignored until end of transaction block")

func (c *session) fetch(ctx context.Context, p *portal, limit int64) (count int64, err error) {
	if p.ctx == nil {
		p.ctx, p.cancel = context.WithCancelCause(ctx)
	}
	c.running.Store(&p.cancel)
	defer c.running.Store(nil)
	if timeout := c.settings.timeout(); timeout > 0 {
		defer time.AfterFunc(timeout, func() { p.cancel(pgsql.Errorf(pgsql.Cancelled, "canceling statement due to statement timeout")) }).Stop()
	}
	defer func() {
		if err != nil && p.ctx.Err() != nil {
			err = context.Cause(p.ctx)
		}
	}()
	if err := c.open(p); err != nil {
		return 0, err
	}
	encoder := c.newEncoder(p)
	for ; limit == 0 || count < limit; count++ {
		row, err, more := p.next()
		if err != nil {
			return count, err
		}
		if p.describes {
			p.describes = false
			c.sendColumns(p)
		}
		if !more {
			break
		}
		if err := encoder.send(row); err != nil {
			return count, err
		}
		if c.lost != nil || p.ctx.Err() != nil {
			return count, context.Canceled
		}
	}
	return count, nil
}

// open starts a portal, or checks that one which has started may go on.
func (c *session) open(p *portal) error {
	view, err := c.view(p.ctx)
	if err != nil {
		return err
	} else if p.next != nil {
		return p.checkAccess(view)
	}
	prepared, err := c.prepare(p.ctx, view, p.Statement)
	switch {
	case err != nil:
		return err
	case len(prepared.Params) > len(p.args):
		return pgsql.Errorf(pgsql.UndefinedParameter, "there is no parameter $%d", len(prepared.Params))
	case p.describes:
		p.columns = prepared.Columns
	case !slices.EqualFunc(p.columns, prepared.Columns, func(a, b pgsql.Column) bool { return a.Name == b.Name && a.Type == b.Type }):
		// Drivers know these words, and prepare the statement again.
		return pgsql.Errorf(pgsql.NotSupported, "cached plan must not change result type")
	}
	p.sources = view.Project.Sources.Names()
	p.next, p.stop = iter.Pull2(prepared.Run(p.ctx, p.args))
	return nil
}
