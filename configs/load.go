package configs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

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
