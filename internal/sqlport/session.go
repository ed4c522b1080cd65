package sqlport

import (
	"context"
	"errors"
	"io"
	"net"
	"runtime/debug"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// The states of a transaction, as the protocol spells them. Nothing can be written, so one only
// decides how long portals and settings last.
const (
	idle    byte = 'I'
	begun   byte = 'T'
	aborted byte = 'E'
)

// session is one connection. Only interrupt may be called from another goroutine.
type session struct {
	*server
	conn  net.Conn
	wire  *pgproto3.Backend
	types *pgtype.Map
	// unsent is about how many bytes wait to be flushed.
	unsent int
	// lost is why nothing more can be sent.
	lost error

	id                             uint32
	secret                         []byte
	token, visitor, user, database string
	settings                       settings
	status                         byte
	statements                     map[string]*statement
	portals                        map[string]*portal
	// text is the SQL that the message in hand is about.
	text    string
	running atomic.Pointer[context.CancelCauseFunc]
}

var errInterrupted = pgsql.Errorf(pgsql.Cancelled, "canceling statement due to user request")

func (c *session) interrupt() {
	if cancel := c.running.Load(); cancel != nil {
		(*cancel)(errInterrupted)
	}
}

// converse answers messages until the connection is to end, and returns why.
func (c *session) converse(ctx context.Context) error {
	c.wire.Send(&pgproto3.AuthenticationOk{})
	c.wire.Send(&pgproto3.BackendKeyData{ProcessID: c.id, SecretKey: c.secret})
	c.ready()
	skipping := false // after an error, up to the next Sync
	for c.lost == nil {
		message, err := c.receive()
		if err != nil {
			return err
		}
		_, isQuery := message.(*pgproto3.Query)
		switch message.(type) {
		case *pgproto3.Terminate:
			return nil
		case *pgproto3.Sync:
			skipping = false
			c.ready()
			continue
		case *pgproto3.Flush:
			c.flush()
			continue
		}
		if skipping {
			continue
		}
		if err := c.handle(ctx, message); err != nil {
			fault := c.explain(err)
			if fault.State == pgsql.BadPassword {
				return fault
			}
			c.wire.Send(c.response("ERROR", fault))
			if skipping = !isQuery; c.status == begun {
				c.status = aborted
			}
		}
		if isQuery {
			c.ready()
		} else {
			c.sent(256)
		}
	}
	return nil
}

func (c *session) receive() (pgproto3.FrontendMessage, error) {
	_ = c.conn.SetReadDeadline(time.Now().Add(c.Limits.Idle)) // on a closed connection the read fails too
	message, err := c.wire.Receive()
	_ = c.conn.SetReadDeadline(time.Time{})
	_, tooLong := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err)
	switch {
	case c.stopping.Err() != nil:
		return nil, pgsql.Errorf(pgsql.Shutdown, "the server is stopping; connect again shortly")
	case err == nil, errors.Is(err, io.ErrUnexpectedEOF):
		return message, err
	case tooLong:
		return nil, pgsql.Errorf(pgsql.OverLimit, "the statement or its parameters are too long; the limit is %d bytes", maxMessageBytes)
	case isTimeout(err):
		return nil, pgsql.Errorf(pgsql.IdleTooLong, "the connection was idle for %s, which is the limit; connect again", c.Limits.Idle)
	}
	return nil, pgsql.Errorf(pgsql.ProtocolViolation, "%v", err)
}

func (c *session) handle(ctx context.Context, message pgproto3.FrontendMessage) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = app.Errorf(app.Internal, "internal error: %v\n%s", fault, debug.Stack())
		}
	}()
	switch m := message.(type) {
	case *pgproto3.Query:
		return c.query(ctx, m.String)
	case *pgproto3.Parse:
		return c.parse(ctx, m)
	case *pgproto3.Bind:
		return c.bind(m)
	case *pgproto3.Describe:
		return c.describe(m)
	case *pgproto3.Execute:
		p, err := c.portal(m.Portal)
		if err != nil {
			return err
		}
		return c.execute(ctx, p, int64(m.MaxRows))
	case *pgproto3.Close:
		if m.ObjectType == 'S' {
			delete(c.statements, m.Name)
		} else {
			c.closePortal(m.Name)
		}
		c.wire.Send(&pgproto3.CloseComplete{})
		return nil
	}
	c.sayLast(pgsql.Errorf(pgsql.ProtocolViolation, "this port takes no %T", message))
	return nil
}

func (c *session) ready() {
	if c.status == idle {
		c.closePortals()
		c.settings.commit()
	}
	for name, value := range c.settings.unreported() {
		c.wire.Send(&pgproto3.ParameterStatus{Name: name, Value: value})
	}
	c.wire.Send(&pgproto3.ReadyForQuery{TxStatus: c.status})
	c.flush()
}

// sent keeps what waits to be flushed small, which is what bounds the memory of a long answer.
func (c *session) sent(bytes int) {
	if c.unsent += bytes; c.unsent >= 64<<10 {
		c.flush()
	}
}

func (c *session) flush() {
	_ = c.conn.SetWriteDeadline(time.Now().Add(c.Limits.Stalled)) // on a closed connection the write fails too
	if c.unsent = 0; c.lost == nil {
		c.lost = c.wire.Flush()
	}
}

// sayLast tells the client why the connection ends, where that is not its own doing.
func (c *session) sayLast(err error) {
	if fault, ok := errors.AsType[*pgsql.Error](err); ok {
		c.wire.Send(c.response("FATAL", fault))
		c.flush()
	}
	c.lost = net.ErrClosed
}

func (c *session) notice(text string) {
	c.wire.Send(&pgproto3.NoticeResponse{Severity: "NOTICE", SeverityUnlocalized: "NOTICE", Code: "00000", Message: text})
}

func (c *session) response(severity string, fault *pgsql.Error) *pgproto3.ErrorResponse {
	response := &pgproto3.ErrorResponse{Severity: severity, SeverityUnlocalized: severity, Code: string(fault.State), Message: fault.Message}
	if fault.Position > 0 {
		response.Position = int32(utf8.RuneCountInString(c.text[:min(fault.Position-1, len(c.text))]) + 1)
	}
	return response
}

var states = map[app.Code]pgsql.State{
	app.Invalid: pgsql.BadParameter, app.Unauthenticated: pgsql.BadPassword, app.Forbidden: pgsql.Forbidden, app.NotFound: pgsql.UndefinedObject,
	app.TooLarge: pgsql.OverLimit, app.Busy: pgsql.Busy, app.TimedOut: pgsql.Cancelled, app.Cancelled: pgsql.Cancelled, app.Failed: pgsql.DataFault,
}

// explain returns an error as the client may see it.
func (c *session) explain(err error) *pgsql.Error {
	if fault, ok := errors.AsType[*pgsql.Error](err); ok {
		return fault
	}
	if state, ok := states[app.CodeOf(err)]; ok {
		return pgsql.Errorf(state, "%s", app.Message(err))
	}
	c.Log.Error("internal error on the SQL port", "error", err)
	return pgsql.Errorf(pgsql.Internal, "Noctua has a fault; the server's log has the details")
}

// view checks the token anew, so that one which was revoked stops working on an open connection.
func (c *session) view(ctx context.Context) (*app.View, error) {
	visitor, err := c.service.Identify(ctx, app.Credentials{Token: c.token})
	if err != nil {
		return nil, err
	}
	c.visitor = visitor.Name
	return c.service.View(ctx, visitor)
}
