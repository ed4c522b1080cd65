package configs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// include collects the files that a pattern matches, and reports whether all could be read.
func (v value) include() bool {
	pattern := v.text()
	if !pattern.IsSet() {
		return false
	}
	paths, err := v.match(v.file, pattern.Value)
	if err != nil {
		v.fault(pattern, 0, "the pattern cannot be searched: "+reason(err), "write it like metrics/*.yaml")
		return false
	}
	if len(paths) == 0 {
		v.fault(pattern, 0, fmt.Sprintf("no file matches %q", pattern.Value), "name files, like metrics/*.yaml, from the folder of "+v.file.name)
		return false
	}
	complete := true
	for _, path := range paths {
		if id := identity(path); !v.visited[id] {
			v.visited[id] = true
			complete = v.includeFile(pattern, path) && complete
		}
	}
	return complete
}

// nameOf returns a path as messages give it: from the project's folder.
func (l *loader) nameOf(path string) string {
	name, err := filepath.Rel(l.project.Dir, path)
	if err != nil {
		name = path
	}
	return filepath.ToSlash(name)
}

func (v value) includeFile(pattern Text, path string) bool {
	name := v.nameOf(path)
	data, err := v.read(path)
	if err != nil {
		v.fault(pattern, 0, fmt.Sprintf("%s cannot be read: %s", name, reason(err)), "check the file, or narrow the pattern")
		return false
	}
	file, problem := parseFile(name, filepath.Dir(path), data)
	if problem != nil {
		v.problems = append(v.problems, problem)
		return false
	}
	v.collect(file)
	return true
}

// matchFiles returns, in order of name, the files that a pattern matches. The folder is never read as a pattern.
func matchFiles(dir, pattern string) ([]string, error) {
	if info, err := os.Stat(absolute(dir, pattern)); err == nil && !info.IsDir() {
		return []string{absolute(dir, pattern)}, nil
	}
	base, glob := doublestar.SplitPattern(filepath.ToSlash(pattern))
	base = absolute(dir, base)
	// Editors and archives leave hidden files, such as ._orders.yaml, beside the real ones.
	paths, err := doublestar.Glob(os.DirFS(base), glob, doublestar.WithFilesOnly(), doublestar.WithNoHidden(), doublestar.WithFailOnIOErrors())
	for i, path := range paths {
		paths[i] = filepath.Join(base, path)
	}
	slices.Sort(paths)
	return paths, err
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// identity returns one name for all the paths that lead to a file.
func identity(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// readFile reads no more of a file than it takes to see that it is too large.
func readFile(path string) ([]byte, error) {
	// Opening a pipe would wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	return data, errors.Join(err, file.Close())
}

// reason returns an error's text without the path, which the message already has.
func reason(err error) string {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err.Error()
	}
	return err.Error()
}
