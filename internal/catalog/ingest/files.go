package ingest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/cache"
)

// label names a file in messages.
func (b *batch) label(path string) string {
	if within, err := filepath.Rel(b.Dir, path); err == nil && filepath.IsLocal(within) {
		return within
	}
	return path
}

func (b *batch) fileFault(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &Fault{b.label(path), err}
}

// walk visits a file, or the files under a folder in order of name, less the hidden ones.
func walk(root string, visit func(path string, info fs.FileInfo)) error {
	info, err := os.Stat(root)
	if err != nil {
		return err
	} else if !info.IsDir() {
		visit(root, info)
		return nil
	}
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case !strings.HasPrefix(entry.Name(), ".") && !strings.HasPrefix(entry.Name(), "~$") && entry.Type().IsRegular():
			if info, err = entry.Info(); err == nil {
				visit(filepath.Join(root, name), info)
			}
		}
		return err
	})
}

// Fingerprint changes when the files of an import do.
func Fingerprint(r Request) string {
	parts, paths := []any{}, []string{r.Path}
	if r.Kind == "dbt" { // beside which stands a file for every model
		manifest, described := dbtFiles(r.Path)
		paths = []string{manifest, described}
	}
	for _, path := range paths {
		err := walk(path, func(path string, info fs.FileInfo) {
			parts = append(parts, path, info.Size(), info.ModTime().UnixNano())
		})
		parts = append(parts, err != nil)
	}
	return cache.Key(parts...)
}

// files returns the request's file, or those under its folder that have one of some endings, gzipped or not.
func (b *batch) files(endings ...string) (paths []string, err error) {
	root := b.request.Path
	err = walk(root, func(path string, info fs.FileInfo) {
		if ending := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")); info.Mode().IsRegular() && (path == root || slices.Contains(endings, ending)) {
			paths = append(paths, path)
		}
	})
	if err == nil && paths == nil {
		err = fmt.Errorf("there is no file here that ends in %s", strings.Join(endings, ", "))
	}
	if err != nil {
		return nil, b.fileFault(root, err)
	}
	return paths, nil
}

// open reads a file as a stream.
func (b *batch) open(path string, read func(*stream) error) error {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() { // opening a pipe would wait for ever
		err = errors.New("it is not a regular file")
	} else if err == nil && info.Size() > maxFileBytes {
		err = fmt.Errorf("it is larger than %d GB, %w; split it", maxFileBytes>>30, ErrTooLarge)
	}
	if err != nil {
		return b.fileFault(path, err)
	}
	file, err := os.Open(path)
	if err != nil {
		return b.fileFault(path, err)
	}
	defer file.Close() //nolint:errcheck // only read
	task := "Reading " + filepath.Base(path)
	s, err := newStream(b.ctx, b.label(path), &meter{Reader: file, report: func(done int64) { b.progress(task, done, info.Size()) }}, maxFileBytes)
	if err != nil {
		return err
	}
	return read(s)
}

type meter struct {
	io.Reader
	done   int64
	report func(done int64)
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.done += int64(n)
	m.report(m.done)
	return n, err
}

func readWhole(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("it is larger than %d MB, %w", limit>>20, ErrTooLarge)
	}
	return data, err
}
