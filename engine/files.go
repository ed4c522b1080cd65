package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/noctua-metrics/noctua/engine/textfile"
)

// Files names a table's files, and settles what they cannot say for themselves.
type Files struct {
	// Pattern is a file, a folder or a glob, relative to Dir unless it is absolute.
	Dir, Pattern string
	textfile.Options
}

// MissingError says that a pattern names no file.
type MissingError struct {
	Pattern string
	Nearby  []string // the data files in the folder where it looked
}

func (e *MissingError) Error() string { return fmt.Sprintf("no file matches %q", e.Pattern) }

func isParquet(name string) bool {
	// Hive and Trino write Parquet with no ending.
	return slices.Contains([]string{".parquet", ".parq", ".pq", ""}, strings.ToLower(filepath.Ext(name)))
}

func isData(name string) bool { return isParquet(name) || textfile.Handles(name) }

// isBookkeeping reports whether a path leads through something that tools leave beside data:
// _SUCCESS, _temporary/, .crc files, a spreadsheet's lock file.
func isBookkeeping(relative string) bool {
	parts := strings.Split(relative, "/")
	for i, part := range parts {
		namedAsData := i == len(parts)-1 && path.Ext(part) != "" && isData(part) || strings.Contains(part, "=")
		if strings.HasPrefix(part, ".") || strings.HasPrefix(part, "~$") || strings.HasPrefix(part, "_") && !namedAsData {
			return true
		}
	}
	return false
}

// Fingerprint returns a key that changes whenever the files do, or which of them there are. It is ""
// while they cannot be read.
func (f Files) Fingerprint() string {
	listed, err := new(Engine).list(f)
	if err != nil {
		return ""
	}
	fingerprint, _ := fingerprintOf(listed)
	return fingerprint
}

// Modified returns when the newest of the files was written, or the zero time.
func (f Files) Modified() (latest time.Time) {
	listed, _ := new(Engine).list(f) // with a fault there are none
	for _, file := range listed {
		if info, err := os.Stat(file.Path); err == nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
	}
	return latest
}

// RealPaths returns the files as they are now, each by the one path that all links to it lead to.
func (f Files) RealPaths() map[string]bool {
	paths := map[string]bool{}
	listed, _ := new(Engine).list(f) // what cannot be listed cannot be read
	for _, file := range listed {
		if target, err := filepath.EvalSymlinks(file.Path); err == nil {
			paths[target] = true
		}
	}
	return paths
}

// list returns the files that a pattern names, in order.
func (e *Engine) list(files Files) ([]textfile.File, error) {
	absolute := func(name string) string {
		if filepath.IsAbs(name) {
			return filepath.Clean(name)
		}
		return filepath.Join(files.Dir, name)
	}
	base, glob := doublestar.SplitPattern(filepath.ToSlash(files.Pattern))
	info, err := os.Stat(absolute(files.Pattern))
	isFolder := err == nil && info.IsDir()
	switch {
	case isFolder:
		base, glob = files.Pattern, "**"
	case err == nil:
		return []textfile.File{e.file(absolute(files.Pattern), files.Pattern)}, nil
	}
	matches, err := doublestar.Glob(&listedOnce{os.DirFS(absolute(base)), map[string][]fs.DirEntry{}}, glob, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list %s: %w", files.Pattern, err)
	}
	slices.Sort(matches)
	var listed []textfile.File
	for _, match := range matches {
		if !isBookkeeping(match) && (isData(match) || !isFolder || !strings.HasSuffix(strings.ToLower(match), ".md")) {
			listed = append(listed, e.file(filepath.Join(absolute(base), match), path.Join(base, match)))
		}
	}
	if len(listed) == 0 {
		missing := &MissingError{Pattern: files.Pattern}
		entries, _ := os.ReadDir(absolute(base)) // only for the hint
		for _, entry := range entries {
			if isData(entry.Name()) && !isBookkeeping(entry.Name()) {
				missing.Nearby = append(missing.Nearby, path.Join(base, entry.Name()))
			}
		}
		return nil, missing
	}
	return listed, nil
}

// listedOnce reads each folder once, where a `**` would twice.
type listedOnce struct {
	fs.FS
	known map[string][]fs.DirEntry
}

func (l *listedOnce) Stat(name string) (fs.FileInfo, error) { return fs.Stat(l.FS, name) }

func (l *listedOnce) ReadDir(name string) (entries []fs.DirEntry, err error) {
	if entries = l.known[name]; entries == nil {
		if entries, err = fs.ReadDir(l.FS, name); err == nil {
			l.known[name] = entries
		}
	}
	return entries, err
}

// file describes the file at an absolute path. Hive-style folders count only in the part of the
// path that the user wrote, not in those that happen to hold the project.
func (e *Engine) file(absolute, written string) textfile.File {
	file := textfile.File{Path: absolute, Label: e.label(absolute), Constants: partitionsOf(written)}
	if textfile.IsLog(absolute) {
		file.Listed, _ = os.Stat(absolute) // reading it reports any failure
	}
	return file
}

func partitionsOf(file string) (constants []textfile.Constant) {
	for folder := range strings.SplitSeq(path.Dir(filepath.ToSlash(file)), "/") {
		name, value, ok := strings.Cut(folder, "=")
		if !ok || name == "" {
			continue
		}
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		constants = append(constants, textfile.Constant{Name: name, Value: value})
	}
	return constants
}

func (e *Engine) label(absolute string) string {
	if relative, err := filepath.Rel(e.options.Dir, absolute); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return absolute
}

// escapeGlob keeps DuckDB from taking a file's name for a pattern.
var escapeGlob = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace
