package sqlport

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
	"github.com/noctua-metrics/noctua/internal/sqlport/plan"
)

// Limits on what one connection keeps.
const (
	maxStatements     = 2000
	maxStatementBytes = 2 << 20
	maxPortals        = 32
)

// statement is what a client has prepared. It is planned anew for each run, under the definitions and the access then in force.
type statement struct {
	pgsql.Statement
	columns []pgsql.Column
}

// query runs the simple protocol's message.
func (c *session) query(ctx context.Context, text string) error {
	c.text = text
	statements, err := pgsql.Parse(text)
	if err == nil && len(statements) == 0 {
		c.wire.Send(&pgproto3.EmptyQueryResponse{})
	}
	for _, parsed := range statements {
		p := &portal{statement: &statement{Statement: parsed}, describes: true}
		err := c.execute(ctx, p, 0)
		if p.close(); err != nil {
			return err
		}
	}
	return err
}

// prepare plans a statement that gives rows. It reads no data.
func (c *session) prepare(ctx context.Context, view *app.View, s pgsql.Statement) (*pgsql.Prepared, error) {
	if show := s.Tree.GetVariableShowStmt(); show != nil {
		return c.settings.show(show.Name)
	}
	if fetch := s.Tree.GetFetchStmt(); fetch != nil {
		return c.prepareFetch(view, fetch)
	}
	schema := c.schemas.Of(view)
	session := &pgsql.Session{
		User: c.user, Database: c.database, ProcessID: c.id, Tables: schema.Tables, TablesKey: schema.Key,
		Settings: c.settings.now, Zone: c.settings.zone(), Notice: c.notice,
	}
	prepared, err := plan.Prepare(view, schema, session, s)
	if errors.Is(err, plan.ErrElsewhere) {
		return c.catalog.Prepare(ctx, session, s)
	}
	return prepared, err
}

func (s *statement) givesRows() bool {
	return s.Tree.GetSelectStmt() != nil || s.Tree.GetVariableShowStmt() != nil || s.Tree.GetFetchStmt() != nil
}

func (c *session) parse(ctx context.Context, m *pgproto3.Parse) error {
	c.text = m.Query
	delete(c.statements, "")
	if err := c.checkRoom(m); err != nil {
		return err
	}
	parsed, err := pgsql.Parse(m.Query)
	if err != nil {
		return err
	}
	s := &statement{}
	if len(parsed) > 1 {
		return pgsql.Errorf(pgsql.Syntax, "cannot insert multiple commands into a prepared statement")
	} else if len(parsed) == 1 {
		s.Statement = parsed[0]
	}
	for _, oid := range m.ParameterOIDs {
		s.Params = append(s.Params, pgsql.Type(oid))
	}
	if s.givesRows() || s.Tree.GetDeclareCursorStmt() != nil {
		view, err := c.view(ctx)
		if err != nil {
			return err
		}
		prepared, err := c.prepare(ctx, view, selection(s.Statement))
		if err != nil {
			return err
		}
		s.Params, s.columns = prepared.Params, prepared.Columns
	}
	c.statements[m.Name] = s
	c.wire.Send(&pgproto3.ParseComplete{})
	return nil
}

func (c *session) checkRoom(m *pgproto3.Parse) error {
	if c.statements[m.Name] != nil {
		return pgsql.Errorf(pgsql.DuplicateStatement, "prepared statement %q already exists", m.Name)
	}
	if m.Name == "" {
		return nil
	}
	bytes := len(m.Name) + len(m.Query)
	for name, s := range c.statements {
		bytes += len(name) + len(s.Text) + 4*len(s.Params)
	}
	if len(c.statements) >= maxStatements || bytes > maxStatementBytes {
		return pgsql.Errorf(pgsql.OverLimit, "a connection can keep %d prepared statements, of %d bytes in all; close some", maxStatements, maxStatementBytes)
	}
	return nil
}

func (c *session) statement(name string) (*statement, error) {
	if s := c.statements[name]; s != nil {
		c.text = s.Text
		return s, nil
	}
	return nil, pgsql.Errorf(pgsql.UndefinedStatement, "prepared statement %q does not exist", name)
}

func (c *session) bind(m *pgproto3.Bind) error {
	s, err := c.statement(m.PreparedStatement)
	if err != nil {
		return err
	}
	if len(m.Parameters) != len(s.Params) {
		return pgsql.Errorf(pgsql.ProtocolViolation, "the statement needs %d parameters, and was given %d", len(s.Params), len(m.Parameters))
	}
	p := &portal{statement: s, args: make([]any, len(s.Params)), formats: slices.Clone(m.ResultFormatCodes)}
	if !formats(m.ParameterFormatCodes).fit(len(s.Params)) || s.givesRows() && !p.formats.fit(len(s.columns)) {
		return pgsql.Errorf(pgsql.ProtocolViolation, "the formats must be text or binary, with one for all values or one for each")
	}
	for i, raw := range m.Parameters {
		if p.args[i], err = c.decode(s.Params[i], formats(m.ParameterFormatCodes).of(i), raw); err != nil {
			fault := c.explain(err)
			return pgsql.Errorf(fault.State, "parameter $%d: %s", i+1, fault.Message)
		}
	}
	if err := c.addPortal(m.DestinationPortal, p); err != nil {
		return err
	}
	c.wire.Send(&pgproto3.BindComplete{})
	return nil
}

func (c *session) describe(m *pgproto3.Describe) (err error) {
	p := &portal{}
	if m.ObjectType != 'S' {
		p, err = c.portal(m.Name)
	} else if p.statement, err = c.statement(m.Name); err == nil {
		description := &pgproto3.ParameterDescription{}
		for _, t := range p.Params {
			description.ParameterOIDs = append(description.ParameterOIDs, uint32(t))
		}
		c.wire.Send(description)
		c.sent(4 * len(p.Params))
	}
	switch {
	case err != nil:
	case p.givesRows():
		c.sendColumns(p)
	default:
		c.wire.Send(&pgproto3.NoData{})
	}
	return err
}
