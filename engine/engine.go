// Package engine runs SQL over a project's files or its warehouse's tables, and returns Arrow record batches.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/noctua-metrics/noctua/engine/duckdb"
	"github.com/noctua-metrics/noctua/engine/textfile"
	"github.com/noctua-metrics/noctua/engine/warehouse"
	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/dialect"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// Options configure an engine.
type Options struct {
	// Warehouse is the URL of the Trino or PostgreSQL that runs the queries. With none, they run in this process.
	Warehouse string
	// Dir is the folder that messages name files from.
	Dir string
	// CacheDir holds converted text files, and rows that a query spills. If it cannot be written, a temporary folder does.
	CacheDir string
	// Zone is the clock that expressions see timestamps on.
	Zone *time.Location
	// Readable lists the only files, beside the cache, that queries can read.
	Readable []Files
	// Memory is the most bytes that the process should hold, and 0 for all that the machine or container has.
	// All engines that are given the same share it, and spill to the cache folder to stay within it.
	Memory int64
	// NoSpill makes DuckDB fail instead.
	NoSpill bool
	// NoCache reads every file anew, whatever the cache holds.
	NoCache bool
	// Spare, if set, has a database started ahead of time.
	Spare *Spare
	// Progress, if set, hears how far a long task has come, from any goroutine.
	Progress Progress
	// Opening, if set, hears of files and their Fingerprint before they are read, from any goroutine.
	Opening func(files Files, fingerprint string)
	// Failing, if set, hears of each failure on a warehouse, where nothing tells when it has been mended.
	Failing func()
}

// Progress reports that done of a task's total units are finished. A total of 0 is unknown.
type Progress func(task string, done, total int64)

// Engine is the embedded DuckDB or a warehouse. It is safe for concurrent use.
type Engine struct {
	Dialect *dialect.Dialect

	options Options
	backend Backend
	// local is the embedded engine, which is this one or stands beside a warehouse.
	local    *Engine
	db       *duckdb.DB
	budget   *budget
	limit    int64 // the database's part of the budget, whose mutex guards it
	spillDir string
	writable string // the cache folder or, where that cannot be written, spillDir
	tidied   sync.Once
	closed   sync.Once
	guards   sync.Map                  // by the message that each raises
	listed   map[Files][]textfile.File // the Parquet that it was opened with, which is all that it may read
	listedAt time.Time
	named    sync.Map // the tables that are sources
	stamps   sync.Map // by path, of each source file when it was first opened
	// These hold what each piece of SQL reads: Parquet source files, and the path of a conversion.
	readers, conversions sync.Map
}

// Open starts an engine.
func Open(ctx context.Context, options Options) (*Engine, error) {
	if options.Warehouse == "" {
		return openEmbedded(ctx, options)
	}
	remote, err := warehouse.Open(options.Warehouse)
	if err != nil {
		return nil, err
	}
	local, err := openEmbedded(ctx, options)
	if err != nil {
		return nil, err
	}
	return &Engine{Dialect: dialect.Named(remote.Kind()), options: local.options, backend: remote, local: local}, nil
}

// IsEmbedded reports whether queries run in this process, so that their rows can be scanned in Go.
func (e *Engine) IsEmbedded() bool { return e.local == e }

func openEmbedded(ctx context.Context, options Options) (*Engine, error) {
	if options.Progress == nil {
		options.Progress = func(string, int64, int64) {}
	}
	if err := os.MkdirAll(options.CacheDir, 0o777); err != nil {
		return nil, fmt.Errorf("make the cache folder: %w", err)
	}
	cacheDir, err := filepath.EvalSymlinks(options.CacheDir)
	if err != nil {
		return nil, err
	}
	options.CacheDir = cacheDir
	e := &Engine{Dialect: dialect.DuckDB, options: options, spillDir: filepath.Join(cacheDir, fmt.Sprintf(spillPrefix+"%d-%d", os.Getpid(), time.Now().UnixNano()))}
	if e.writable = cacheDir; !cache.IsWritable(cacheDir) {
		if e.spillDir, err = os.MkdirTemp("", "noctua-"); err != nil {
			return nil, fmt.Errorf("%s cannot be written, and nor can the temporary folder; name one that can with TMPDIR: %w", cacheDir, err)
		}
		e.writable = e.spillDir
	}
	e.budget = budgetOf(options.Memory)
	e.limit = e.budget.duckDB
	limits := []string{setLimit(e.limit), "SET allowed_configs = ['memory_limit']"}
	if options.NoSpill {
		limits = append(limits, "SET max_temp_directory_size = '0 B'")
	}
	e.db = options.Spare.take() // which starts while the files are listed, and is set up while the work is planned
	readable := e.listReadable()
	e.db.SetUp(ctx, func() []string {
		return append(limits,
			"SET GLOBAL TimeZone = 'UTC'",
			"SET GLOBAL Calendar = 'gregorian'", // or ICU takes both from the environment
			fmt.Sprintf("SET threads = %d", runtime.GOMAXPROCS(0)),
			"SET temp_directory = "+expr.Quote(e.spillDir),
			"SET GLOBAL parquet_metadata_cache = true",
			"SET enable_external_file_cache = false", // the system already caches local files
			"SET allowed_directories = "+sqlList(slices.Compact([]string{cacheDir, e.writable})),
			"SET allowed_paths = "+pathList(pathsOf(readable)),
			"SET enable_external_access = false",
			"SET lock_configuration = true",
		)
	})
	e.local, e.backend = e, embedded{e.db}
	return e, nil
}

func (e *Engine) listReadable() (all []textfile.File) {
	e.listed, e.listedAt = map[Files][]textfile.File{}, time.Now()
	for _, files := range e.options.Readable {
		listed, _ := e.list(files) // a source's faults are reported when it is opened
		if all = append(all, listed...); len(listed) > 0 && isParquet(listed[0].Path) {
			e.listed[files] = listed
		}
	}
	return all
}

// pathsOf returns every path by which DuckDB may come to the files.
func pathsOf(files []textfile.File) (paths []string) {
	links := map[string]bool{}
	for _, file := range files {
		if paths = append(paths, file.Path, escapeGlob(file.Path)); !isLinked(file.Path, links) {
			continue
		}
		if target, err := filepath.EvalSymlinks(file.Path); err == nil {
			paths = append(paths, target)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// isLinked reports whether a path leads through a symbolic link, looking at each folder once.
func isLinked(path string, known map[string]bool) bool {
	linked, ok := known[path]
	if !ok && path != filepath.Dir(path) {
		info, err := os.Lstat(path)
		linked = err != nil || info.Mode()&os.ModeSymlink != 0 || isLinked(filepath.Dir(path), known)
		known[path] = linked
	}
	return linked
}

// listOnce is list, but does not look for Parquet again just after the engine was opened.
func (e *Engine) listOnce(files Files) ([]textfile.File, error) {
	if listed, ok := e.listed[files]; ok && time.Since(e.listedAt) < time.Second {
		return listed, nil
	}
	return e.list(files)
}

func (e *Engine) opening(files Files) {
	if e.options.Opening != nil {
		listed, _ := e.listOnce(files) // opening them reports it
		e.openingListed(files, listed)
	}
}

// openingListed returns the files' prints, if it had to take them.
func (e *Engine) openingListed(files Files, listed []textfile.File) []string {
	if e.options.Opening == nil {
		return nil
	}
	prints, err := printsOf(listed, nil)
	if err != nil || listed == nil { // opening them reports it
		e.options.Opening(files, "")
		return nil
	}
	e.options.Opening(files, joinPrints(prints))
	return prints
}

// Close frees the engine. No query may be running.
func (e *Engine) Close() { e.local.closed.Do(e.local.close) }

func (e *Engine) close() {
	free := func() {
		e.db.Close()
		e.options.Spare.refill()
	}
	if _, err := os.Stat(e.spillDir); err != nil {
		go free() // it has only memory, for which no answer need wait
		return
	}
	free()
	_ = os.RemoveAll(e.spillDir) // it is scratch space
}

// Progress passes on how far a task has come.
func (e *Engine) Progress(task string, done, total int64) { e.options.Progress(task, done, total) }

// Query streams a query's rows in order. A batch is valid only until each returns, and each must run no statement.
func (e *Engine) Query(ctx context.Context, sql string, each func(arrow.RecordBatch) error) error {
	var late error
	err := e.inTurn(ctx, func(ctx context.Context) error {
		begun := false
		err := e.backend.Query(ctx, sql, func(batch arrow.RecordBatch) error {
			begun = true
			return each(batch)
		})
		if begun { // rows cannot be taken back, so it must not run again
			late, err = err, nil
		}
		return err
	})
	return e.conclude(ctx, sql, cmp.Or(err, late))
}

// Consumer takes the batches of one thread of a scan. A batch is valid only until it returns.
type Consumer = duckdb.Consumer

// Scan evaluates the columns over the rows of from, which is all that follows FROM, in no order and
// on all cores. It calls newConsumer once for each thread that has rows, never concurrently. Only the
// embedded engine can, within InSpace.
func (e *Engine) Scan(ctx context.Context, columns []string, from string, newConsumer func() Consumer) error {
	if !e.IsEmbedded() {
		return errors.New("internal error: rows must not leave a warehouse")
	}
	return e.conclude(ctx, strings.Join(columns, ", ")+" FROM "+from, e.db.Scan(ctx, columns, from, newConsumer))
}

// Identifier quotes a name for SQL.
func Identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func sqlList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = expr.Quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// pathList is sqlList as one literal, which is quicker to parse. No clean path holds its separator.
func pathList(paths []string) string {
	if len(paths) < manyFiles {
		return sqlList(paths)
	}
	return "string_split(" + expr.Quote(strings.Join(paths, "/./")) + ", '/./')"
}
