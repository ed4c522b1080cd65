package scaffold

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/engine/textfile"
)

// part is one file, opened by itself to see which others it belongs with.
type part struct {
	path  string // absolute
	files engine.Files
	table *engine.Table
	taken bool
}

// gather makes a source of each set of files that are parts of one table, and of each other file.
func (d *drafter) gather() error {
	if len(d.Patterns) == 0 {
		return nil
	}
	parts, err := d.openParts()
	if err != nil {
		return err
	}
	// Files that are named one by one wait for their siblings, since the shell may have expanded a glob.
	for _, pattern := range filter(d.Patterns, func(pattern string) bool {
		return !slices.ContainsFunc(parts, func(p *part) bool { return p.files.Pattern == pattern })
	}) {
		if err := d.join(parts, pattern, 1); err != nil {
			return err
		}
	}
	tried := map[string]bool{}
	for _, p := range parts {
		if err := d.place(parts, p, tried); err != nil {
			return err
		}
	}
	order := func(s *source) float64 {
		return -float64(slices.IndexFunc(parts, func(p *part) bool { return p.path == s.paths[0] }))
	}
	d.sources = ranked(d.sources, order)
	return nil
}

func (d *drafter) openParts() ([]*part, error) {
	var parts []*part
	for _, pattern := range d.Patterns {
		data, others, err := d.engine.List(engine.Files{Dir: d.Dir, Pattern: pattern})
		if missing, ok := errors.AsType[*engine.MissingError](err); ok && len(missing.Nearby) > 0 {
			err = fmt.Errorf("%w; %s", err, configs.Suggest(pattern, "files there", missing.Nearby))
		}
		if err != nil {
			return nil, err
		}
		if len(data) == 0 {
			data = others[:1] // whose opening says which kinds can be read
		}
		for _, file := range data {
			written := file
			if relative, err := filepath.Rel(d.Dir, file); err == nil && !filepath.IsAbs(pattern) {
				written = relative
			}
			if !slices.ContainsFunc(parts, func(p *part) bool { return p.path == file }) {
				parts = append(parts, &part{path: file, files: d.filesOf(filepath.ToSlash(written))})
			}
		}
	}
	var faults []error
	for _, p := range parts {
		err := d.open(p, len(parts) > 1)
		named := slices.ContainsFunc(d.Patterns, func(pattern string) bool { return path.Clean(pattern) == p.files.Pattern })
		// Folders hold licences and settings too, with endings that a table can also have.
		if err != nil && !named && slices.Contains([]string{"", ".txt", ".json"}, ending(p.path)) {
			d.cautions, p.table = append(d.cautions, "Left out: "+withFlags(err).Error()), nil
		} else if err != nil {
			faults = append(faults, withFlags(err))
		}
	}
	if parts = filter(parts, func(p *part) bool { return p.table != nil }); len(parts)+len(faults) == 0 {
		faults = append(faults, errors.New(strings.Join(append(d.cautions, "none of the files holds a table"), "\n")))
	}
	return parts, errors.Join(faults...)
}

func ending(file string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(file), ".gz"))
}

// filesOf gives a file the reading options that its format has a use for.
func (d *drafter) filesOf(file string) engine.Files {
	files := engine.Files{Dir: d.Dir, Pattern: file, Options: d.Reading}
	switch {
	case !textfile.Handles(file):
		files.Options = textfile.Options{Zone: d.Reading.Zone}
	case strings.HasPrefix(ending(file), ".xls"):
		files.Encoding = ""
	default:
		files.Sheet = ""
	}
	return files
}

func (d *drafter) open(p *part, amongOthers bool) (err error) {
	if p.files.Encoding != "" && amongOthers {
		// The encoding may be meant for another file, and would garble this one if it is UTF-8.
		plain := p.files
		plain.Encoding = ""
		if p.table, err = d.engine.OpenFiles(d.ctx, plain); err == nil {
			p.files = plain
			return nil
		}
	}
	p.table, err = d.engine.OpenFiles(d.ctx, p.files)
	return err
}

var readingKey = regexp.MustCompile("`(encoding|date_order|decimal|sheet)[`:]")

// withFlags adds, to a fault that asks for a source's key, the flag that stands for the key here.
func withFlags(fault error) error {
	if key := readingKey.FindStringSubmatch(fault.Error()); key != nil {
		return fmt.Errorf("%w (with `noctua init`, add --%s)", fault, strings.ReplaceAll(key[1], "_", "-"))
	}
	return fault
}

// varying matches what differs between the names of a table's parts: numbers, dates and UUIDs.
var varying = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d+([-_.]\d+)*`)

// numbered returns a glob for the file and those that are named as it is but for their numbers.
func numbered(file string) string {
	dir, name := path.Split(file)
	return dir + varying.ReplaceAllString(name, "*")
}

// place finds a file its source: its folder, its numbered siblings, or itself.
func (d *drafter) place(parts []*part, p *part, tried map[string]bool) error {
	var folders []string
	for folder := path.Dir(p.files.Pattern); d.wasAskedFor(folder); folder = path.Dir(folder) {
		if folders = append(folders, folder); folder == path.Dir(folder) {
			break
		}
	}
	slices.Reverse(folders)
	for _, pattern := range append(folders, numbered(p.files.Pattern)) {
		if p.taken || tried[pattern] {
			continue
		}
		tried[pattern] = true
		if err := d.join(parts, pattern, 2); err != nil {
			return err
		}
	}
	if !p.taken {
		p.taken, d.sources = true, append(d.sources, &source{files: p.files, paths: []string{p.path}, table: p.table})
	}
	return nil
}

// wasAskedFor reports whether a folder is, or is inside, one that the user named.
func (d *drafter) wasAskedFor(folder string) bool {
	return slices.ContainsFunc(d.Patterns, func(pattern string) bool { return isWithin(pattern, folder) })
}

// join makes one source of a pattern, if it names enough files and all are free parts of one table.
func (d *drafter) join(parts []*part, pattern string, fewest int) error {
	if d.takesInProject(pattern) {
		return nil
	}
	list := func() (data, others []string) {
		data, others, _ = d.engine.List(engine.Files{Dir: d.Dir, Pattern: pattern}) // a pattern that names nothing joins nothing
		slices.Sort(data)
		return data, others
	}
	data, others := list()
	if len(others) > 0 && len(data) > 0 && d.isFolder(pattern) {
		pattern = path.Join(pattern, "**", "*"+filepath.Ext(data[0]))
		if narrowed, _ := list(); len(narrowed) == len(data) {
			others = nil
		}
	}
	members := filter(parts, func(p *part) bool { _, listed := slices.BinarySearch(data, p.path); return listed && !p.taken })
	if len(others) > 0 || len(members) < max(len(data), fewest) || slices.ContainsFunc(members, func(p *part) bool { return !p.belongsWith(members[0]) }) {
		return nil
	}
	// A folder that holds one table today may hold another tomorrow.
	if len(members) == 1 && d.isFolder(pattern) && !varying.MatchString(filepath.Base(data[0])) {
		return nil
	}
	s := &source{files: members[0].files, paths: data}
	s.files.Pattern = pattern
	for _, p := range members {
		p.taken = true
	}
	var err error
	if s.table, err = d.engine.OpenFiles(d.ctx, s.files); err != nil {
		return withFlags(err)
	}
	d.sources = append(d.sources, s)
	return nil
}

func (d *drafter) absolute(pattern string) string {
	if filepath.IsAbs(pattern) {
		return pattern
	}
	return filepath.Join(d.Dir, pattern)
}

// takesInProject reports whether a pattern would come to name the project's own files.
func (d *drafter) takesInProject(pattern string) bool {
	file := filepath.Join(d.Dir, configs.FileName)
	matches, _ := doublestar.PathMatch(d.absolute(pattern), file) // a malformed glob matches nothing
	return matches || isWithin(d.absolute(pattern), file)
}

func isWithin(folder, file string) bool {
	relative, err := filepath.Rel(folder, file)
	return err == nil && filepath.IsLocal(relative)
}

func (d *drafter) isFolder(pattern string) bool {
	info, err := os.Stat(d.absolute(pattern))
	return err == nil && info.IsDir()
}

// belongsWith reports whether two files have the same columns or, being named alike, one has only gained some.
func (p *part) belongsWith(other *part) bool {
	if ending(p.path) != ending(other.path) || p.files.Options != other.files.Options {
		return false
	}
	fewer, more := covers(other.table, p.table), covers(p.table, other.table)
	return fewer && more || (fewer || more) && numbered(filepath.Base(p.path)) == numbered(filepath.Base(other.path))
}

// covers reports whether a table has all of another's columns.
func covers(table, other *engine.Table) bool {
	return !slices.ContainsFunc(other.Columns, func(c *engine.Column) bool { _, has := table.Column(c.Name); return !has })
}
