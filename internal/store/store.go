// Package store keeps what cannot be derived again: the history of runs, and what they published.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/noctua-metrics/noctua/internal/cache"
)

// FileName is the database's name in a project's state folder.
const FileName = "state.db"

//go:embed migrations/*.sql
var migrations embed.FS

// Format returns the number of the format that this version writes.
func Format() int {
	files, _ := migrations.ReadDir("migrations") // it is embedded
	return len(files)
}

// Store is an open database. Several processes can have one open at once.
type Store struct {
	db  *sql.DB
	dir string
}

// Open opens the database in dir, making it or bringing it up to date.
func Open(ctx context.Context, dir string) (*Store, error) {
	path := filepath.Join(dir, FileName)
	s, err := open(ctx, dir, path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func open(ctx context.Context, dir, path string) (*Store, error) {
	s := &Store{dir: dir}
	release, err := s.WaitForLease(ctx, "migrations")
	if err != nil {
		return nil, err
	}
	defer release()
	if !cache.IsWritable(dir) { // where SQLite's journal goes, even to read
		return nil, fs.ErrPermission
	}
	// It holds published figures, so it is private. SQLite gives its journal the same permissions.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if s.db, err = s.Connections(); err != nil {
		return nil, err
	}
	s.db.SetMaxOpenConns(1)
	if err := s.migrate(ctx); err != nil {
		return nil, errors.Join(err, s.db.Close())
	}
	return s, nil
}

// Connections opens a further pool on the database, for a package that keeps tables of its own there.
func (s *Store) Connections() (*sql.DB, error) {
	dsn := url.URL{Scheme: "file", Path: filepath.Join(s.dir, FileName), RawQuery: "_pragma=busy_timeout(30000)&_pragma=journal_mode(wal)&_pragma=foreign_keys(on)&_txlock=immediate"}
	return sql.Open("sqlite", dsn.String())
}

func (s *Store) migrate(ctx context.Context) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, s.db, files)
	if err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > known {
		return fmt.Errorf("it was written by a later Noctua (format %d, where this one knows %d); upgrade Noctua", current, known)
	}
	_, err = provider.Up(ctx)
	return err
}

// Advice says what to do about an error of the database, or is "".
func Advice(err error) string {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return ""
	}
	switch failure.Code() & 0xff { // the rest refines it
	case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
		return FileName + " is damaged; stop Noctua, move " + FileName + "* away, and put a backup in its place or go on with no history"
	case codes.SQLITE_FULL:
		return cache.ErrFull.Error()
	case codes.SQLITE_IOERR:
		return FileName + " cannot be read or written; check that its disk has room"
	case codes.SQLITE_READONLY, codes.SQLITE_CANTOPEN:
		return FileName + " cannot be written; run this as its owner"
	}
	return ""
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// write runs statements as one transaction. It is not cancelled with ctx: what has happened must be recorded.
func (s *Store) write(ctx context.Context, statements func(context.Context, *sql.Tx) error) error {
	ctx = context.WithoutCancel(ctx)
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := statements(ctx, tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func (s *Store) exec(ctx context.Context, query string, args ...any) error {
	_, err := s.db.ExecContext(context.WithoutCancel(ctx), query, args...)
	return err
}

// collect reads all of a query's rows.
func collect[T any](ctx context.Context, s *Store, scan func(*sql.Rows, *T) error, query string, args ...any) ([]*T, error) {
	rows, err := s.db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	var all []*T
	for rows.Next() && err == nil {
		all = append(all, new(T))
		err = scan(rows, all[len(all)-1])
	}
	return all, errors.Join(err, rows.Err(), rows.Close())
}

// Moment is a time that is stored as seconds, with 0 for none.
type Moment struct{ time.Time }

// Scan reads the seconds.
func (m *Moment) Scan(value any) error {
	if seconds, _ := value.(int64); seconds != 0 {
		m.Time = time.Unix(seconds, 0).UTC()
	}
	return nil
}

func (m Moment) seconds() int64 {
	if m.IsZero() {
		return 0
	}
	return m.Unix()
}

// SaveDefinitions keeps the project's YAML, for when an edit breaks it.
func (s *Store) SaveDefinitions(ctx context.Context, snapshot []byte) error {
	return s.exec(ctx, "INSERT INTO last_good_definitions VALUES (1, ?1) ON CONFLICT DO UPDATE SET snapshot = ?1 WHERE snapshot <> ?1", snapshot)
}

// Definitions returns what SaveDefinitions last kept, or nil.
func (s *Store) Definitions(ctx context.Context) (snapshot []byte, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT snapshot FROM last_good_definitions").Scan(&snapshot)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return snapshot, err
}
