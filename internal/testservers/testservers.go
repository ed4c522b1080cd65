//go:build integration

// Package testservers runs Trino and PostgreSQL on loopback for tests. A server ends, and its
// folder goes, when it is stopped or when the process that started it dies. `make servers`
// installs the programs.
//
// Trino takes 20 s to start, so tests share a pair through [URL]. To keep one while you work, run
//
//	go run -tags integration ./internal/testservers/with
//
// in another terminal, and paste the line that it prints into the one where you test.
package testservers

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"           // for database/sql
	_ "github.com/trinodb/trino-go-client/trino" // for database/sql
)

// The kinds of server, which are also the schemes of their URLs.
const (
	Trino    = "trino"
	Postgres = "postgres"
)

// Kinds lists them.
var Kinds = []string{Trino, Postgres}

// Variable names the environment variable that holds the URL of a shared server.
func Variable(kind string) string { return "NOCTUA_TEST_" + strings.ToUpper(kind) }

// Start starts a server with the usual settings.
func Start(kind string) (*Server, error) {
	if kind == Trino {
		return StartTrino(TrinoOptions{})
	}
	return StartPostgres()
}

var own = map[string]func() (*Server, error){
	Trino:    sync.OnceValues(func() (*Server, error) { return Start(Trino) }),
	Postgres: sync.OnceValues(func() (*Server, error) { return Start(Postgres) }),
}

// URL returns the `engine:` URL of the shared server of a kind. Where the environment names none,
// it starts one for the rest of the process. Other tests use it too, so keep to a schema of your own.
func URL(t testing.TB, kind string) string {
	t.Helper()
	if shared := os.Getenv(Variable(kind)); shared != "" {
		return shared
	}
	server, err := own[kind]()
	if err != nil {
		t.Fatal(err)
	}
	return server.URL
}

// Connect opens a server's own driver, which may write, unlike an engine.
func Connect(engineURL string) (*sql.DB, error) {
	u, err := url.Parse(engineURL)
	if err != nil {
		return nil, err
	}
	if u.Scheme == Trino {
		return sql.Open("trino", fmt.Sprintf("http://%s@%s?catalog=hive", u.User, u.Host))
	}
	return sql.Open("pgx", engineURL)
}

// Exec runs statements on a server, in order.
func Exec(ctx context.Context, engineURL string, statements ...string) error {
	db, err := Connect(engineURL)
	if err != nil {
		return err
	}
	defer db.Close() //nolint:errcheck // the statements have ended
	for _, statement := range statements {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%.300s: %w", statement, err)
		}
	}
	return nil
}
