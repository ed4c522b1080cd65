package warehouse

import (
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// mockPostgres calls serve for each connection that has said who it is, and returns its address.
func mockPostgres(t *testing.T, serve func(*pgproto3.Backend, net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				backend := pgproto3.NewBackend(conn, conn)
				switch message, _ := backend.ReceiveStartupMessage(); message.(type) {
				case *pgproto3.SSLRequest:
					_, _ = conn.Write([]byte("N"))
				case *pgproto3.StartupMessage:
					serve(backend, conn)
					_ = backend.Flush()
				}
				_ = conn.Close()
			}()
		}
	}()
	return listener.Addr().String()
}

func TestPostgresRetriesOnlyPassingFaults(t *testing.T) {
	for _, test := range []struct {
		code     string
		kind     error
		attempts int64
	}{
		{"57P03", ErrUnreachable, 4}, {"53300", ErrBusy, 4}, {"40001", ErrBusy, 4}, {"40P01", ErrBusy, 4}, {"08006", ErrUnreachable, 4},
		{"28P01", ErrSignIn, 1}, {"53200", ErrOutOfMemory, 1}, {"53100", nil, 1}, {"22012", nil, 1},
	} {
		var attempts atomic.Int64
		address := mockPostgres(t, func(backend *pgproto3.Backend, _ net.Conn) {
			attempts.Add(1)
			backend.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: test.code, Message: "not with opensesame"})
		})
		wantFault(t, open(t, "postgres://ann:opensesame@"+address+"/shop"), "SELECT 1", test.kind, "PostgreSQL: not with (hidden)")
		if attempts.Load() != test.attempts {
			t.Errorf("%s: %d attempts, want %d", test.code, attempts.Load(), test.attempts)
		}
	}
}

func TestPostgresThatCannotBeReached(t *testing.T) {
	hangsUp := mockPostgres(t, func(*pgproto3.Backend, net.Conn) {})
	wantFault(t, open(t, "postgres://ann:opensesame@"+hangsUp), "SELECT 1", ErrUnreachable, "the connection was lost (tried 4 times)")
	wantFault(t, open(t, "postgres://ann:opensesame@"+hangsUp+"?sslmode=verify-full"), "SELECT 1", ErrUnreachable, "does not offer TLS")
	wantFault(t, open(t, "postgres://ann@"+hangsUp), "SELECT '\x00'", nil, "U+0000")
	silent := mockPostgres(t, func(_ *pgproto3.Backend, conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	wantFault(t, open(t, "postgres://ann@"+silent+"?connect_timeout=100ms"), "SELECT 1", ErrUnreachable, "did not answer in time; check")
}

func TestNoPasswordGoesInClearToAnotherMachine(t *testing.T) {
	for _, request := range []pgproto3.BackendMessage{&pgproto3.AuthenticationCleartextPassword{}, &pgproto3.AuthenticationMD5Password{}} {
		received := make(chan []byte, 1)
		address := mockPostgres(t, func(backend *pgproto3.Backend, conn net.Conn) {
			backend.Send(request)
			_ = backend.Flush()
			all, _ := io.ReadAll(conn)
			received <- all
		})
		// The settings for another machine, with every connection going to the mock.
		w := open(t, "postgres://ann:opensesame@db.example/shop?sslmode=disable&connect_timeout=2")
		config := w.driver.(*postgres).pool.Config().ConnConfig.Config
		config.Password = "opensesame"
		config.LookupFunc = func(context.Context, string) ([]string, error) { return []string{"127.0.0.1"}, nil }
		config.DialFunc = func(context.Context, string, string) (net.Conn, error) { return net.Dial("tcp", address) }
		_, err := pgconn.ConnectConfig(t.Context(), &config)
		if sent := <-received; len(sent) > 0 || !errors.Is(w.explain(err), ErrSignIn) {
			t.Errorf("%T: sent %q, and got %v", request, sent, err)
		}
	}
}
