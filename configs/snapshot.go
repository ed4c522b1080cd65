package configs

import (
	"bytes"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
)

// Snapshot is a project's YAML as it was read, before the environment was. Names are relative to the project.
type Snapshot struct {
	Files map[string][]byte `json:"files"`
	// Includes holds the files that each pattern matched, by the including file's name and the pattern.
	Includes map[string][]string `json:"includes"`
}

var comment = regexp.MustCompile(`(?:^|\s)#[^\r\n]*`)

// MarshalJSON leaves out the secrets of URLs in comments. A sound project's settings hold none.
func (s Snapshot) MarshalJSON() ([]byte, error) {
	type plain Snapshot
	stored := plain{Files: map[string][]byte{}, Includes: s.Includes}
	for name, data := range s.Files {
		stored.Files[name] = comment.ReplaceAllFunc(data, func(text []byte) []byte { return []byte(withoutSecrets(string(text))) })
	}
	return json.Marshal(stored)
}

// Restore loads a project from a snapshot, whatever its files hold now.
func Restore(dir string, snapshot Snapshot) (*Project, error) {
	return parse(dir, snapshot, true)
}

// IsCurrent reports whether loading the project again would read the same YAML.
func (p *Project) IsCurrent() bool {
	for name, data := range p.Snapshot.Files {
		if !fileHolds(absolute(p.Dir, name), data) {
			return false
		}
	}
	return !slices.ContainsFunc(p.includes, func(i include) bool {
		paths, err := matchFiles(i.dir, i.pattern)
		return err != nil || !slices.Equal(paths, i.paths)
	})
}

// fileHolds compares a piece at a time, since a server asks at each request and the YAML may be megabytes.
func fileHolds(path string, data []byte) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(data)) {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // only read
	const size = 32 << 10
	now := make([]byte, min(len(data), size))
	for piece := range slices.Chunk(data, size) {
		if _, err := io.ReadFull(file, now[:len(piece)]); err != nil || !bytes.Equal(now[:len(piece)], piece) {
			return false
		}
	}
	return true
}

// include is what a pattern matched when the project was loaded.
type include struct {
	dir, pattern string
	paths        []string
}

// match returns the paths that an include pattern names.
func (l *loader) match(from *yamlFile, pattern string) (paths []string, err error) {
	key, includes := from.name+": "+pattern, l.project.Snapshot.Includes
	if l.restoring {
		for _, name := range includes[key] {
			paths = append(paths, absolute(l.project.Dir, name))
		}
		return paths, nil
	}
	paths, err = matchFiles(from.dir, pattern)
	includes[key], l.project.includes = nil, append(l.project.includes, include{from.dir, pattern, slices.Clone(paths)})
	for _, path := range paths {
		includes[key] = append(includes[key], l.nameOf(path))
	}
	return paths, err
}

func (l *loader) read(path string) (data []byte, err error) {
	files := l.project.Snapshot.Files
	if !l.restoring {
		files[l.nameOf(path)], err = readFile(path)
	}
	data, ok := files[l.nameOf(path)]
	if !ok {
		err = fs.ErrNotExist
	}
	return data, err
}
