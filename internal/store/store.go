// Package store keeps what cannot be derived again: runs and what they published, builds, incidents, notices, tokens and sign-ins.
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
