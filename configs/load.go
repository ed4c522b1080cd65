package configs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/noctua-metrics/noctua/calendar"
)

// Find returns the folder, dir or one above it, that holds noctua.yaml.
func Find(dir string) (string, error) {
	start, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	// A mistyped folder must not open the project above it.
	if info, err := os.Stat(start); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder that can be opened; name the one that holds %s", printable(start), FileName)
	}
	for dir = start; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, FileName)); err == nil {
			return dir, nil
		}
		for _, name := range []string{"noctua.yml", FileName + ".txt"} {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
				return "", fmt.Errorf("found %s, but a project's file is named %s; rename it", printable(filepath.Join(dir, name)), FileName)
			}
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("no %s in %s or any folder above it; write one from your data with `noctua init FILE`, or try a sample project with `noctua demo`", FileName, printable(start))
		}
	}
}

// Load reads the project in dir. Where it has faults the error is Problems, and the project holds
// what could be read, with the faulty definitions and those that rest on them marked Broken.
// The project is nil only if noctua.yaml itself cannot be read or parsed.
func Load(dir string) (*Project, error) {
	path := filepath.Join(dir, FileName)
	data, err := readFile(path)
	if err != nil {
		return nil, Problems{{At: Place{File: path}, Message: "cannot be read: " + reason(err), Hint: "check the file, or write one with `noctua init FILE`"}}
	}
	return Parse(dir, data)
}

// Parse is Load with the text of noctua.yaml given.
func Parse(dir string, yaml []byte) (*Project, error) {
	return parse(dir, Snapshot{Files: map[string][]byte{FileName: yaml}, Includes: map[string][]string{}}, false)
}

func parse(dir string, snapshot Snapshot, restoring bool) (*Project, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	main, problem := parseFile(FileName, dir, snapshot.Files[FileName])
	if problem != nil {
		return nil, Problems{problem}
	}
	l := &loader{
		project:   &Project{Dir: dir, Timezone: time.UTC, Calendar: calendar.Default, Snapshot: snapshot},
		restoring: restoring,
		sections:  map[string][]value{},
		visited:   map[string]bool{identity(filepath.Join(dir, FileName)): true},
		unread:    map[string]bool{},
		writers:   map[string]*Definition{},
		reported:  map[faultKey]bool{},
	}
	l.collect(main)
	// Each kind refers only to itself and to those before it.
	l.readSettings()
	l.readOwners()
	l.eachDefinition("sources", readSource)
	l.readMetrics()
	l.readKeyMetrics()
	l.eachDefinition("experiments", readExperiment)
	l.readHoldout()
	l.eachDefinition("reports", readReport)
	l.eachDefinition("rollups", readRollup)
	l.eachDefinition("imports", readImport)
	return l.project, l.problems.Err()
}

type loader struct {
	project   *Project
	restoring bool                   // files come from the project's snapshot, and not from the disk
	sections  map[string][]value     // what stands under each top-level key, in all files
	visited   map[string]bool        // files, by identity
	unread    map[string]bool        // top-level keys of which a part could not be read
	writers   map[string]*Definition // by the file that each is delivered to
	owners    map[string][]Delivery  // where each hears of anomalies, by folded name

	problems    Problems
	reported    map[faultKey]bool
	comparisons int // made so far to suggest names
}

type faultKey struct {
	at      Place
	offset  int
	message string
}

var (
	settingKeys = []string{"timezone", "calendar", "engine", "scratch", "cache_for", "holdout", "key_metrics", "owners", "server", "catalog"}
	sectionKeys = []string{"sources", "metrics", "experiments", "reports", "rollups", "imports"}
	topKeys     = slices.Concat(settingKeys, []string{"include"}, sectionKeys)
)

// collect gathers the sections of a file's documents, and of the files that they include.
func (l *loader) collect(file *yamlFile) {
	for _, node := range file.documents {
		root := value{&scope{loader: l, file: file, definition: &Definition{}}, file.name, node, resolved(node)}
		entries, ok := root.entries("metrics: {orders: {source: orders, agg: count}}")
		// Keys that start with x- are a home for anchors.
		entries = slices.DeleteFunc(entries, func(entry value) bool { return strings.HasPrefix(fold(entry.key), "x-") })
		f := root.fieldsOf(entries, ok, topKeys)
		if !ok || slices.Contains(f.excused, "include") {
			l.markUnread(sectionKeys...)
		}
		l.markUnread(f.excused...)
		for key, v := range f.byKey {
			if slices.Contains(settingKeys, key) && file.name != FileName {
				v.refuse(fmt.Sprintf("`%s` holds for the whole project", key), "move it to "+FileName)
				continue
			}
			l.sections[key] = append(l.sections[key], v)
		}
		for _, item := range f.get("include").items() {
			if !item.include() {
				l.markUnread(sectionKeys...)
			}
		}
	}
}

func (l *loader) markUnread(keys ...string) {
	for _, key := range keys {
		l.unread[key] = true
	}
}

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

func (l *loader) eachDefinition(key string, read func(entry value)) {
	for _, section := range l.sections[key] {
		entries, ok := section.entries(key + ": {NAME: {…}, OTHER_NAME: {…}}")
		if !ok {
			l.markUnread(key)
		}
		for _, entry := range entries {
			read(entry)
		}
	}
}
