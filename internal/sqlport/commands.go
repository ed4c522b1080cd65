package sqlport

import (
	"context"
	"maps"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// command carries out a statement that gives no rows, and returns its tag. Each concerns only the connection.
func (c *session) command(ctx context.Context, p *portal) (string, error) {
	switch n := p.Tree.Node.(type) {
	case *pg.Node_DeclareCursorStmt:
		return "DECLARE CURSOR", c.declare(ctx, p)
	case *pg.Node_TransactionStmt:
		return c.transaction(n.TransactionStmt)
	case *pg.Node_VariableSetStmt:
		return c.settings.apply(n.VariableSetStmt)
	case *pg.Node_DiscardStmt:
		if n.DiscardStmt.Target == pg.DiscardMode_DISCARD_ALL {
			c.closePortals()
			c.forgetStatements()
			c.settings.reset()
		}
		return strings.ReplaceAll(n.DiscardStmt.Target.String(), "_", " "), nil
	case *pg.Node_DeallocateStmt:
		if n.DeallocateStmt.Isall {
			c.forgetStatements()
			return "DEALLOCATE ALL", nil
		}
		_, err := c.statement(n.DeallocateStmt.Name)
		delete(c.statements, n.DeallocateStmt.Name)
		return "DEALLOCATE", err
	case *pg.Node_ClosePortalStmt:
		if n.ClosePortalStmt.Portalname == "" {
			c.closePortals()
		}
		c.closePortal(n.ClosePortalStmt.Portalname)
		return "CLOSE CURSOR", nil
	case *pg.Node_UnlistenStmt:
		return "UNLISTEN", nil
	case *pg.Node_ExplainStmt:
		return "", pgsql.Errorf(pgsql.NotSupported, "this port has no EXPLAIN; `noctua query --explain` shows the SQL behind a query")
	case *pg.Node_PrepareStmt, *pg.Node_ExecuteStmt, *pg.Node_CopyStmt:
		return "", pgsql.Errorf(pgsql.NotSupported, "this port has no PREPARE or COPY; send the SELECT itself, whose rows are streamed")
	}
	return "", pgsql.Errorf(pgsql.ReadOnly, "this port is read-only; it takes SELECT, SHOW, SET and the statements of transactions")
}

func (c *session) forgetStatements() {
	maps.DeleteFunc(c.statements, func(name string, _ *statement) bool { return name != "" })
}

var savepointTags = map[pg.TransactionStmtKind]string{
	pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT: "SAVEPOINT", pg.TransactionStmtKind_TRANS_STMT_RELEASE: "RELEASE", pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO: "ROLLBACK",
}

func (c *session) transaction(n *pg.TransactionStmt) (string, error) {
	switch n.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		tag := "COMMIT"
		if n.Kind == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK || c.status == aborted {
			tag = "ROLLBACK"
			c.settings.rollBack()
		}
		c.settings.commit()
		c.closePortals()
		if c.status = idle; n.Chain {
			c.status = begun
		}
		return tag, nil
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN, pg.TransactionStmtKind_TRANS_STMT_START:
		if c.status == aborted {
			return "", errAborted
		}
		c.status = begun
		return "BEGIN", nil
	}
	tag, ok := savepointTags[n.Kind]
	switch {
	case !ok:
		return "", pgsql.Errorf(pgsql.NotSupported, "this port is read-only, and has no two-phase commit")
	case c.status == idle:
		return "", pgsql.Errorf(pgsql.NoTransaction, "savepoints can only be used in transaction blocks")
	case c.status == aborted && tag != "ROLLBACK":
		return "", errAborted
	}
	c.status = begun
	return tag, nil
}
