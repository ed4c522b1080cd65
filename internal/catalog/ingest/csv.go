package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/catalog"
)

// listKind is one of the tables that people keep by hand. Its columns tell which a file is.
type listKind struct {
	noun    string
	fits    func(record) bool
	columns []string
	add     func(b *batch, r record, dir string) error
}

var (
	readerColumns   = []string{"person", "user", "email"}
	resourceColumns = []string{"resource", "dashboard", "chart", "table", "metric", "report", "experiment", "post"}
	dayColumns      = []string{"date", "day", "time", "at"}
	countColumns    = []string{"count", "reads", "views"}
)

var listKinds = []listKind{
	{"usage rows", func(r record) bool { return r.has(resourceColumns...) && r.has(readerColumns...) && !r.has("url") },
		slices.Concat(readerColumns, resourceColumns, dayColumns, countColumns, []string{"kind"}), (*batch).addUsage},
	{"teams", func(r record) bool { return r.has("members", "pins") || r.has("team") && !r.has("name", "login") },
		[]string{"team", "name", "description", "email", "members", "pins", "aliases", "url"}, (*batch).addTeam},
	{"people", func(r record) bool { return r.has("email", "login") },
		[]string{"name", "email", "login", "aliases", "team", "teams", "title", "manager", "location", "description", "url", "left", "active"}, (*batch).addPerson},
	{"resources", func(r record) bool { return r.has("name", "dashboard") },
		[]string{"name", "dashboard", "kind", "id", "platform", "url", "description", "owner", "owners", "created_by", "tags", "status", "status_note", "updated", "thumbnail",
			"uses", "tables", "sources", "metrics", "experiments", "reports", "dashboards", "charts"}, (*batch).addResource},
}

func extractCSV(b *batch) error {
	paths, err := b.files(".csv", ".tsv", ".xlsx", ".jsonl")
	b.usualName, b.firstPlaces = filepath.Base(b.request.Path), map[reference]string{}
	for i := 0; i < len(paths) && err == nil; i++ {
		var kind *listKind
		err = b.records(paths[i], func(r record) error {
			if kind == nil {
				at := slices.IndexFunc(listKinds, func(k listKind) bool { return k.fits(r) })
				if at < 0 {
					return errors.New("the columns fit no list; people need `email` or `login`, teams `team`, dashboards `name`, and usage `person`, `resource` and `date`")
				}
				kind = &listKinds[at]
				for _, column := range r.columns {
					if !slices.Contains(kind.columns, column) {
						b.notef("%s: left out the column %q of these %s; %s", b.label(paths[i]), column, kind.noun, configs.Suggest(column, "columns", kind.columns))
					}
				}
			}
			b.found[kind.noun]++
			return kind.add(b, r, filepath.Dir(paths[i]))
		})
		if err == nil && kind == nil && !b.request.Force { // as a failed export would be
			err = b.fileFault(paths[i], errors.New("it has no rows; if the list is really empty, use --force"))
		}
	}
	return err
}

func (b *batch) addPerson(r record, _ string) error {
	node := catalog.Node{Name: r.get("name"), Email: r.get("email"), Description: r.get("description"), Aliases: append(splitList(r.get("login")), splitList(r.get("aliases"))...)}
	key := cmp.Or(node.Email, append(node.Aliases, node.Name)[0])
	if strings.Trim(key, " @") == "" {
		return errors.New("this person has no `email`, `login` or `name`")
	}
	node.ID, node.Properties = catalog.PersonID(key), properties("Title", r.get("title"), "Manager", r.get("manager"), "Location", r.get("location"))
	left, active := r.get("left"), r.get("active")
	if day, err := moment(left, b.Zone); err == nil {
		node.Left = !day.After(b.Now)
	} else if node.Left = isYes(left) || isNo(active); left != "" && !isYes(left) && !isNo(left) {
		return fmt.Errorf("`left` is %q; write yes, no or a date like 2026-03-01", left)
	} else if active != "" && !isYes(active) && !isNo(active) {
		return fmt.Errorf("`active` is %q; write yes or no", active)
	}
	for _, team := range splitList(r.get("teams", "team")) {
		id := catalog.NewID(catalog.Team, team)
		b.Nodes = append(b.Nodes, catalog.Node{ID: id, Name: team})
		b.edge(node.ID, catalog.MemberOf, id)
	}
	return b.addLinked(node, r)
}

func (b *batch) addLinked(node catalog.Node, r record) error {
	if node.URL = r.get("url"); node.URL != "" && !configs.IsWebAddress(node.URL) {
		return fmt.Errorf("`url` is %.80q; write a whole address that starts with https://", node.URL)
	}
	return b.add(node)
}

func (b *batch) addTeam(r record, _ string) error {
	name := r.get("team", "name")
	if name == "" {
		return errors.New("this team has no name in `team`")
	}
	node := catalog.Node{ID: catalog.NewID(catalog.Team, name), Name: name, Description: r.get("description"), Email: r.get("email"), Aliases: splitList(r.get("aliases"))}
	for _, member := range people(splitList(r.get("members"))...) {
		b.edge(member, catalog.MemberOf, node.ID)
	}
	for _, pin := range splitList(r.get("pins")) {
		b.links = append(b.links, link{node.ID, catalog.Pins, refer("", pin), r.Place()})
	}
	return b.addLinked(node, r)
}

func kindOf(r record, usual catalog.Kind, allowed ...catalog.Kind) (catalog.Kind, error) {
	kind := catalog.Kind(strings.ToLower(r.get("kind")))
	if kind != "" && !slices.Contains(allowed, kind) {
		return "", fmt.Errorf("`kind` is %q; write one of %v", kind, allowed)
	}
	return cmp.Or(kind, usual), nil
}

func (b *batch) addResource(r record, dir string) error {
	kind, err := kindOf(r, catalog.Dashboard, catalog.Dashboard, catalog.Chart, catalog.Post, catalog.Job, catalog.Table)
	node := catalog.Node{
		Name: r.get("name", "dashboard"), Platform: strings.ToLower(r.get("platform")), Description: r.get("description"), Tags: splitList(r.get("tags")),
		Owners: people(splitList(r.get("owners", "owner"))...), Status: catalog.Status(strings.ToLower(r.get("status"))), StatusNote: r.get("status_note"),
	}
	switch {
	case err != nil:
		return err
	case node.Name == "":
		return fmt.Errorf("this %s has no `name`", kind)
	case node.Status != "" && node.Status != catalog.Certified && node.Status != catalog.Deprecated:
		return fmt.Errorf("`status` is %q; write certified or deprecated, or leave it blank", node.Status)
	case kind == catalog.Table:
		node.ID, node.Name, node.Platform = b.looseTable(Home{Platform: node.Platform}, node.Name), "", ""
	default:
		node.ID = catalog.NewID(kind, cmp.Or(node.Platform, "other"), cmp.Or(r.get("id"), node.Name))
	}
	own := reference{"listed", string(node.ID)}
	if first := b.firstPlaces[own]; first != "" {
		return fmt.Errorf("%s is also at %s; remove one, or tell them apart with a column `id`", node.ID, first)
	}
	b.firstPlaces[own] = r.Place()
	if updated := r.get("updated"); updated != "" {
		if node.Updated, err = moment(updated, b.Zone); err != nil {
			return fmt.Errorf("`updated`: %w", err)
		}
	}
	if name := r.get("thumbnail"); name != "" {
		if node.Thumbnail, err = readThumbnail(dir, name); err != nil {
			return fmt.Errorf("the thumbnail %s: %w", name, err)
		}
	}
	for _, author := range people(splitList(r.get("created_by"))...) {
		b.edge(node.ID, catalog.CreatedBy, author)
	}
	for _, subject := range subjectKeys {
		for _, name := range splitList(r.get(subject.key)) {
			b.links = append(b.links, link{node.ID, catalog.DerivedFrom, refer(subject.kind, name), r.Place()})
		}
	}
	return b.addLinked(node, r)
}

const maxThumbnailBytes = 1 << 20

// readThumbnail keeps to the list's own folder, since whoever edits a list must not get at the server's other files.
func readThumbnail(dir, name string) ([]byte, error) {
	if name = filepath.FromSlash(strings.ReplaceAll(name, `\`, "/")); strings.Contains(name, ":") || !filepath.IsLocal(name) {
		return nil, errors.New("nothing is fetched from elsewhere; save the image in the list's folder or under it, and give its path from there")
	}
	if info, err := os.Stat(filepath.Join(dir, name)); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("there is no such file; give its path from the list's folder")
	}
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	image, err := readWhole(file, maxThumbnailBytes)
	if err == nil && !catalog.IsImage(image) {
		err = errors.New("it is not a PNG, JPEG, GIF or WebP image")
	}
	return image, err
}

// wholeNumber takes groups of three, and a fraction that is 0 and cannot be taken for such a group.
var wholeNumber = regexp.MustCompile(`^(\d{1,9}|[1-9]\d{0,2}(?:[,.'’\s\x{a0}\x{202f}]\d{3}){1,2})(?:[.,]00?)?$`)

func (b *batch) addUsage(r record, _ string) error {
	kind, err := kindOf(r, "", resourceKinds...)
	if err != nil {
		return err
	}
	var key readKey
	for _, column := range resourceColumns {
		if name := r.get(column); name != "" {
			if key.named = refer(kind, name); column != "resource" {
				key.named = refer(catalog.Kind(column), name)
			}
			break
		}
	}
	if key.named.name == "" || r.get(dayColumns...) == "" {
		return errors.New("a row of usage needs a `resource` and a `date`")
	}
	at, err := moment(r.get(dayColumns...), b.Zone)
	if err != nil {
		return err
	}
	written := cmp.Or(r.get(countColumns...), "1")
	if number, err := strconv.ParseFloat(written, 64); err == nil && strings.ContainsAny(written, "eE") {
		written = strings.TrimSuffix(fmt.Sprintf("%f", number), ".000000")
	}
	digits := wholeNumber.FindStringSubmatch(written)
	if digits == nil {
		return fmt.Errorf("the count is %q; write a whole number", r.get(countColumns...))
	}
	count, _ := strconv.Atoi(strings.Join(strings.FieldsFunc(digits[1], func(r rune) bool { return r < '0' || r > '9' }), ""))
	if readers := people(r.get(readerColumns...)); readers != nil {
		key.person = readers[0]
	}
	if b.firstPlaces[key.named] == "" {
		b.firstPlaces[key.named] = r.Place()
	}
	if count > 0 {
		b.read(key, at, count)
	}
	return nil
}
