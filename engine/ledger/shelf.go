package ledger

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// shelf holds parts and records by name.
type shelf interface {
	// prepare makes the place, if it is not there.
	prepare(ctx context.Context) error
	list(ctx context.Context, prefix string) ([]string, error)
	load(ctx context.Context, record string) ([]byte, error)
	// save replaces a record in one step.
	save(ctx context.Context, record string, content []byte) error
	create(ctx context.Context, part, query string) error
	seal(ctx context.Context, part string) (string, error)
	// table returns a part as an item of a FROM clause.
	table(part string) string
	drop(ctx context.Context, name string) error
	// patience returns how long a part stays that another machine may be writing, and one that was replaced.
	patience() (unnamed, retired time.Duration)
}

// folder is the shelf in the cache.
type folder struct{ engine *engine.Engine }

const (
	folderName    = "built"
	parquetEnding = ".parquet"
)

// Records matches the files in the cache that change with every build.
const Records = folderName + "/*" + recordEnding

func (f folder) dir() string { return filepath.Join(f.engine.CacheDir(), folderName) }

func (f folder) path(name string) string {
	if !strings.HasSuffix(name, recordEnding) {
		name += parquetEnding
	}
	return filepath.Join(f.dir(), name)
}

// It holds copies of the data, so it is private.
func (f folder) prepare(context.Context) error { return os.MkdirAll(f.dir(), 0o700) }

func (f folder) list(_ context.Context, prefix string) (names []string, err error) {
	entries, err := os.ReadDir(f.dir())
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) { // another user's are private
		return nil, nil
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			names = append(names, strings.TrimSuffix(entry.Name(), parquetEnding))
		}
	}
	return names, err
}

func (f folder) load(_ context.Context, record string) ([]byte, error) {
	return os.ReadFile(f.path(record))
}

// A power cut may lose the record, which only means building again.
func (f folder) save(ctx context.Context, record string, content []byte) error {
	return cache.WriteScrap(ctx, f.path(record), content)
}

func (f folder) create(ctx context.Context, part, query string) error {
	return f.engine.Exec(ctx, fmt.Sprintf("COPY (%s\n) TO %s (FORMAT parquet, USE_TMP_FILE false)", query, expr.Quote(f.path(part))))
}

func (f folder) seal(ctx context.Context, part string) (string, error) {
	return f.engine.Checksum(ctx, f.path(part))
}

func (f folder) table(part string) string { return engine.ParquetSQL(f.path(part)) }

func (f folder) drop(_ context.Context, name string) error {
	if err := os.Remove(f.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f folder) patience() (unnamed, retired time.Duration) { return 0, 0 }

// schema is the shelf on a warehouse. A record is a view of one constant, since replacing a view is
// the one change that PostgreSQL, Iceberg and Hive all make in one step.
type schema struct {
	engine *engine.Engine
	sql    string
	// catalog is SQL that ends in a dot, or is empty. name is the schema's own, as text.
	catalog, name string
}

func newSchema(e *engine.Engine, written string) (schema, error) {
	parts, err := engine.SchemaSQL(written)
	if err != nil {
		return schema{}, err
	}
	own := parts[len(parts)-1]
	s := schema{engine: e, sql: strings.Join(parts, "."), name: strings.ReplaceAll(own[1:len(own)-1], `""`, `"`)}
	s.catalog = strings.TrimSuffix(s.sql, own)
	return s, nil
}

func (s schema) texts(ctx context.Context, sql string) (texts []string, err error) {
	err = s.engine.Rows(ctx, sql, func(row engine.Row) error {
		texts = append(texts, row.Text(0))
		return nil
	})
	return texts, err
}

// prepare looks first, since even IF NOT EXISTS takes the right to make schemas.
func (s schema) prepare(ctx context.Context) error {
	found, err := s.texts(ctx, fmt.Sprintf("SELECT CAST(schema_name AS VARCHAR) FROM %sinformation_schema.schemata WHERE schema_name = %s", s.catalog, expr.Quote(s.name)))
	if err != nil || len(found) > 0 {
		return err
	}
	return s.engine.Exec(ctx, "CREATE SCHEMA IF NOT EXISTS "+s.sql)
}

func (s schema) list(ctx context.Context, prefix string) ([]string, error) {
	return s.texts(ctx, fmt.Sprintf("SELECT CAST(table_name AS VARCHAR) FROM %sinformation_schema.tables WHERE table_schema = %s AND strpos(table_name, %s) = 1",
		s.catalog, expr.Quote(s.name), expr.Quote(prefix)))
}

func (s schema) load(ctx context.Context, record string) ([]byte, error) {
	texts, err := s.texts(ctx, "SELECT record FROM "+s.table(record))
	if err != nil {
		return nil, err
	}
	return base64.StdEncoding.DecodeString(strings.Join(texts, ""))
}

func (s schema) save(ctx context.Context, record string, content []byte) error {
	return s.engine.Exec(ctx, fmt.Sprintf("CREATE OR REPLACE VIEW %s AS SELECT CAST('%s' AS VARCHAR) AS record", s.table(record), base64.StdEncoding.EncodeToString(content)))
}

func (s schema) create(ctx context.Context, part, query string) error {
	return s.engine.Exec(ctx, "CREATE TABLE "+s.table(part)+" AS "+query)
}

func (s schema) seal(ctx context.Context, part string) (string, error) {
	texts, err := s.texts(ctx, "SELECT CAST(count(*) AS VARCHAR) FROM "+s.table(part))
	return strings.Join(texts, ""), err
}

func (s schema) table(name string) string { return s.sql + "." + engine.Identifier(name) }

func (s schema) drop(ctx context.Context, name string) error {
	if strings.HasSuffix(name, recordEnding) {
		return s.engine.Exec(ctx, "DROP VIEW IF EXISTS "+s.table(name))
	}
	return s.engine.Exec(ctx, "DROP TABLE IF EXISTS "+s.table(name))
}

func (s schema) patience() (unnamed, retired time.Duration) {
	if s.engine.Dialect.DropsUnderReaders {
		return time.Hour, time.Hour
	}
	return time.Hour, 0
}
