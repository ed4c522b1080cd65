// Package sqlport is the door for BI tools: a read-only port that speaks PostgreSQL's protocol.
package sqlport

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
	"golang.org/x/net/netutil"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgcatalog"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
	"github.com/noctua-metrics/noctua/internal/sqlport/plan"
)

// Options configure the port.
type Options struct {
	Log *slog.Logger
	// TLS, if set, is offered to every client. Away from loopback it is required.
	TLS    *tls.Config
	Limits Limits
}

// Limits bound what connections can hold. The service's own bound their work on data.
type Limits struct {
	Connections int
	// SignIn is how long a client has to say who it is, Idle how long it can then stay silent, and
	// Stalled how long it can leave an answer unread.
	SignIn, Idle, Stalled time.Duration
}

// DefaultLimits are set above real use.
var DefaultLimits = Limits{Connections: 200, SignIn: 10 * time.Second, Idle: time.Hour, Stalled: 2 * time.Minute}

const (
	maxMessageBytes = 1 << 20
	maxSecretBytes  = 1 << 10
	// shutdownTime is how long the statements under way have to finish.
	shutdownTime = 10 * time.Second
)

type server struct {
	Options
	service  *app.Service
	catalog  *pgcatalog.Catalog
	schemas  *plan.Schemas
	stopping context.Context
	seats    chan struct{}
	lastID   atomic.Uint32
	sessions sync.Map // by process id
}

// Serve answers connections until ctx ends, and then closes the listener and waits for them.
func Serve(ctx context.Context, listener net.Listener, service *app.Service, options Options) error {
	ctx, stop := context.WithCancel(ctx)
	working, abandon := context.WithCancel(context.WithoutCancel(ctx))
	s := &server{Options: options, service: service, catalog: pgcatalog.New(), schemas: plan.NewSchemas(), stopping: ctx, seats: make(chan struct{}, options.Limits.Connections)}
	var connections sync.WaitGroup
	defer func() {
		stop()
		timer := time.AfterFunc(shutdownTime, abandon)
		connections.Wait()
		timer.Stop()
		abandon()
		s.catalog.Close()
	}()
	// The room beyond the seats is for requests to cancel, and for telling others that there is none.
	listener = netutil.LimitListener(listener, 2*options.Limits.Connections+16)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			connections.Go(func() { s.serve(working, conn) })
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default: // such as having too many files open, which passes
			s.Log.Warn("accept a connection to the SQL port", "error", err)
			time.Sleep(100 * time.Millisecond)
		}
	}
}

func (s *server) serve(ctx context.Context, conn net.Conn) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	c := &session{server: s, conn: conn, status: idle, types: pgtype.NewMap(), statements: map[string]*statement{}, portals: map[string]*portal{}}
	defer func() {
		if fault := recover(); fault != nil {
			s.Log.Error("internal error on the SQL port", "error", fault, "stack", string(debug.Stack()))
		}
	}()
	_ = conn.SetDeadline(time.Now().Add(s.Limits.SignIn)) // on a closed connection the next read fails too
	startup, err := c.greet(ctx)
	if startup == nil {
		c.sayLast(err)
		return
	}
	// Reading ahead is how a client that has left is noticed, and its work cancelled.
	ahead, feed := io.Pipe()
	defer ahead.Close() //nolint:errcheck // a pipe always closes
	go func() {
		_, err := io.Copy(feed, c.conn)
		if feed.CloseWithError(err); !isTimeout(err) {
			hangUp()
		}
	}()
	c.wire = pgproto3.NewBackend(ahead, c.conn)
	if err := c.signIn(ctx, startup); err != nil {
		c.sayLast(err)
		return
	}
	select {
	case s.seats <- struct{}{}:
		defer func() { <-s.seats }()
	default:
		c.sayLast(pgsql.Errorf(pgsql.TooManyConnections, "%d connections are open, which is the limit; close some, or make the client's pool smaller", s.Limits.Connections))
		return
	}
	c.id, c.secret = s.lastID.Add(1), make([]byte, 4)
	_, _ = rand.Read(c.secret) // it never fails
	s.sessions.Store(c.id, c)
	defer s.sessions.Delete(c.id)
	defer c.closePortals()
	defer context.AfterFunc(s.stopping, func() { _ = ahead.Close() })()
	c.sayLast(c.converse(ctx))
}

func isTimeout(err error) bool {
	failure, ok := errors.AsType[net.Error](err)
	return ok && failure.Timeout()
}
