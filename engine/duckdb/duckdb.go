// Package duckdb runs SQL on an embedded, in-memory DuckDB and hands the rows over as Arrow.
//
// It uses the C bindings directly, because the driver's Arrow interface needs a build tag and
// holds the whole result in memory.
package duckdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	api "github.com/duckdb/duckdb-go-bindings"
)

// DB is a database. It is safe for concurrent use: each statement has its own connection.
type DB struct {
	handle api.Database
	// Ready waits until it has started and been set up, as each statement does.
	Ready func() error
}

// Open starts a database, and runs the setup statements on it.
func Open(ctx context.Context, setup ...string) (*DB, error) {
	db := Start()
	db.SetUp(ctx, func() []string { return setup })
	if err := db.Ready(); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// Start returns at once with a database that never downloads an extension. Starting one takes as long as a small query.
func Start() *DB {
	db := &DB{}
	db.Ready = inBackground(db.start)
	return db
}

func inBackground(work func() error) (wait func() error) {
	wait = sync.OnceValue(work)
	go wait() //nolint:errcheck // those who wait are told
	return wait
}

func (db *DB) start() error {
	var config api.Config
	if api.CreateConfig(&config) == api.StateError {
		return errors.New("start DuckDB: out of memory")
	}
	defer api.DestroyConfig(&config)
	for _, option := range []string{"autoinstall_known_extensions", "autoload_known_extensions"} {
		if api.SetConfig(config, option, "false") == api.StateError {
			return fmt.Errorf("start DuckDB: it has no option %s", option)
		}
	}
	var message string
	if api.OpenExt(":memory:", &db.handle, config, &message) == api.StateError {
		return fmt.Errorf("start DuckDB: %s", message)
	}
	started := DB{db.handle, func() error { return nil }}
	return started.connect(context.Background(), func(conn api.Connection) error {
		// The first statement also compiles the grammar.
		return errors.Join(registerSink(conn), registerGroup(conn), started.Exec(context.Background(), "SELECT 1"))
	})
}

// SetUp has statements run before any other, and returns at once. Nothing else may be using the database yet.
func (db *DB) SetUp(ctx context.Context, setup func() []string) {
	started := db.Ready
	db.Ready = inBackground(func() error {
		statements := setup()
		if err := started(); err != nil {
			return err
		}
		unset := DB{db.handle, started}
		for _, statement := range statements {
			if err := unset.Exec(context.WithoutCancel(ctx), statement); err != nil {
				return fmt.Errorf("start DuckDB: %w", err)
			}
		}
		return nil
	})
}

// Close frees the database. No statement may be running.
func (db *DB) Close() {
	_ = db.Ready() // one that never started has nothing to free
	api.Close(&db.handle)
}

// Version returns the version of the linked DuckDB.
func Version() string { return api.LibraryVersion() }

// connect lends use a connection, whose work ends when ctx does.
func (db *DB) connect(ctx context.Context, use func(api.Connection) error) error {
	if err := cmp.Or(db.Ready(), ctx.Err()); err != nil {
		return err
	}
	var conn api.Connection
	if api.Connect(db.handle, &conn) == api.StateError {
		return errors.New("connect to DuckDB")
	}
	defer api.Disconnect(&conn)

	done, stopped := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(stopped)
		// DuckDB forgets an interrupt that arrives before a statement starts, so repeat it.
		for {
			api.Interrupt(conn)
			select {
			case <-done:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	})
	err := use(conn)
	if close(done); !stop() {
		<-stopped
		return ctx.Err()
	}
	return err
}

func (db *DB) prepare(ctx context.Context, sql string, use func(api.PreparedStatement) error) error {
	return db.connect(ctx, func(conn api.Connection) error {
		var statement api.PreparedStatement
		defer api.DestroyPrepare(&statement)
		if api.Prepare(conn, sql, &statement) == api.StateError {
			return errors.New(api.PrepareError(statement))
		}
		return use(statement)
	})
}

// Exec runs one statement and discards its rows.
func (db *DB) Exec(ctx context.Context, sql string) error {
	return db.connect(ctx, func(conn api.Connection) error {
		var result api.Result
		defer api.DestroyResult(&result)
		if api.Query(conn, sql, &result) == api.StateError {
			return errors.New(api.ResultError(&result))
		}
		return nil
	})
}

// Query streams a query's rows in order. A batch is valid only until each returns.
func (db *DB) Query(ctx context.Context, sql string, each func(arrow.RecordBatch) error) error {
	return db.prepare(ctx, sql, func(statement api.PreparedStatement) error {
		var result api.Result
		defer api.DestroyResult(&result)
		if api.ExecutePreparedStreaming(statement, &result) == api.StateError {
			return errors.New(api.ResultError(&result))
		}
		var reader chunkReader
		for i := range api.ColumnCount(&result) {
			if err := reader.addColumn(api.ColumnName(&result, i), api.ColumnType(&result, i)); err != nil {
				return err
			}
		}
		for {
			chunk := api.FetchChunk(result)
			if chunk.Ptr == nil {
				// A failure in mid-stream looks like the end of the rows.
				if message := api.ResultError(&result); message != "" {
					return errors.New(message)
				}
				return nil
			}
			err := each(reader.read(chunk))
			api.DestroyDataChunk(&chunk)
			if err != nil {
				return err
			}
		}
	})
}
