package sqlport

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// selection returns the SELECT that a DECLARE holds, and any other statement as it is.
func selection(s pgsql.Statement) pgsql.Statement {
	if declare := s.Tree.GetDeclareCursorStmt(); declare != nil {
		s.Tree = declare.Query
	}
	return s
}

// declare opens a cursor, which is a portal that SQL can name.
func (c *session) declare(ctx context.Context, from *portal) error {
	const binary, scroll, withHold = 0x1, 0x2, 0x20
	n := from.Tree.GetDeclareCursorStmt()
	if n.Options&(binary|scroll|withHold) != 0 {
		return pgsql.Errorf(pgsql.NotSupported, "a cursor here cannot be BINARY, SCROLL or WITH HOLD")
	} else if c.status == idle {
		return pgsql.Errorf(pgsql.NoTransaction, "DECLARE CURSOR can only be used in transaction blocks")
	}
	cursor := &portal{statement: &statement{Statement: selection(from.Statement)}, args: from.args, describes: true}
	cursor.ctx, cursor.cancel = context.WithCancelCause(ctx)
	err := c.open(cursor)
	if err == nil {
		err = c.addPortal(n.Portalname, cursor)
	}
	if cursor.describes, cursor.isCursor = false, true; err != nil {
		cursor.close()
	}
	return err
}

func (c *session) prepareFetch(view *app.View, n *pg.FetchStmt) (*pgsql.Prepared, error) {
	cursor := c.portals[n.Portalname]
	if cursor == nil || !cursor.isCursor {
		return nil, pgsql.Errorf(pgsql.UndefinedPortal, "cursor %q does not exist", n.Portalname)
	} else if n.Ismove || n.Direction != pg.FetchDirection_FETCH_FORWARD || n.HowMany < 1 {
		return nil, pgsql.Errorf(pgsql.NotSupported, "a cursor here can only FETCH FORWARD")
	} else if err := cursor.checkAccess(view); err != nil {
		return nil, err
	}
	return &pgsql.Prepared{Columns: cursor.columns, Run: func(ctx context.Context, _ []any) pgsql.Rows {
		return func(yield func([]any, error) bool) {
			defer context.AfterFunc(ctx, func() { cursor.cancel(context.Cause(ctx)) })()
			for range n.HowMany {
				if row, err, more := cursor.next(); !more || !yield(row, err) {
					return
				}
			}
		}
	}}, nil
}
