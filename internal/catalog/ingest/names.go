package ingest

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/catalog"
)

// Home is where a table is, as far as its name does not say.
type Home struct{ Platform, Database, Schema string }

// twoPartPlatforms have no level above the schema, whatever they call that.
var twoPartPlatforms = []string{"mysql", "mariadb", "hive", "spark", "clickhouse", "impala", "sqlite", "teradata", "cassandra"}

var anyPart = regexp.MustCompile("\"(?:[^\"]|\"\")*\"|`[^`]*`|[^.]+")

// Table returns the ID of a table, given its name as SQL has it, and whether that could be made a full one.
func (h Home) Table(name string) (id catalog.ID, isFull bool) {
	platform := catalog.Platform(cmp.Or(h.Platform, "sql"))
	above := []string{h.Database, h.Schema}
	if slices.Contains(twoPartPlatforms, platform) {
		above = []string{cmp.Or(h.Schema, h.Database)}
	}
	if platform == "bigquery" {
		name = strings.ReplaceAll(name, "`", "")
	}
	for level := len(above) - len(anyPart.FindAllString(name, -1)); level >= 0; level-- {
		if above[level] == "" {
			return catalog.TableID(platform, name), false
		}
		name = partSQL(platform, above[level]) + "." + name
	}
	return catalog.TableID(platform, name), h.Platform != ""
}

// partSQL spells a database's or a schema's name. Where capitals are the rule, tools write it in small letters.
func partSQL(platform, name string) string {
	if catalog.TableID(platform, "a") == catalog.TableID(platform, `"A"`) && name == strings.ToLower(name) {
		name = strings.ToUpper(name)
	}
	return catalog.Quote(name)
}

// FileID returns the ID of a file or a pattern. One inside the project goes by its path from there.
func FileID(projectDir, path string) catalog.ID {
	if within, err := filepath.Rel(projectDir, path); err == nil && filepath.IsLocal(within) {
		path = within
	}
	return catalog.TableID("file", filepath.ToSlash(path))
}

// names turns what other tools call things into IDs.
type names struct {
	graph       *catalog.Graph
	lookupFault error
	tables      map[tableName]catalog.ID
	resolved    map[reference]catalog.ID
	own         map[string][]catalog.ID // the batch's nodes, by folded name
	firstPlaces map[reference]string
}

type tableName struct {
	home Home
	name string
}

// known returns the catalog as it is, or nil. Loading it takes a while, so only a name that is in doubt asks.
func (b *batch) known() *catalog.Graph {
	if b.graph == nil && b.lookupFault == nil {
		b.graph, b.lookupFault = b.Catalog.For(b.ctx, catalog.Access{})
	}
	if b.lookupFault != nil {
		return nil
	}
	return b.graph
}

func (b *batch) named(kind catalog.Kind, name string) (ids []catalog.ID) {
	if graph := b.known(); graph != nil {
		var found []catalog.Summary
		found, b.lookupFault = graph.Named(b.ctx, kind, name)
		for _, summary := range found {
			ids = append(ids, summary.ID)
		}
	}
	return ids
}

// home completes what a file says of a table's whereabouts, from the request and then from the project's engine.
func (b *batch) home(stated Home) Home {
	asked := b.request.Home
	h := Home{catalog.Platform(cmp.Or(asked.Platform, stated.Platform, b.Engine.Platform)), cmp.Or(asked.Database, stated.Database), cmp.Or(stated.Schema, asked.Schema)}
	if h.Platform == b.Engine.Platform && (h.Database == "" || h.Database == b.Engine.Database) {
		h.Database, h.Schema = b.Engine.Database, cmp.Or(h.Schema, b.Engine.Schema)
	}
	if h.Platform == "postgres" {
		h.Schema = cmp.Or(h.Schema, "public")
	}
	return h
}

// table returns the ID of a table whose name is as SQL has it. A name that cannot be completed is taken for the
// only table that the catalog knows by it.
func (b *batch) table(stated Home, name string) catalog.ID {
	if id, ok := b.tables[tableName{stated, name}]; ok {
		return id
	}
	h := b.home(stated)
	id, isFull := h.Table(name)
	if !isFull {
		others := slices.DeleteFunc(b.named(catalog.Table, name), func(other catalog.ID) bool {
			return other == id || h.Platform != "" && !strings.HasPrefix(other.Key(), h.Platform+"/")
		})
		if len(others) == 1 {
			id = others[0]
		}
	}
	if b.tables == nil {
		b.tables = map[tableName]catalog.ID{}
	}
	b.tables[tableName{stated, strings.Clone(name)}] = id // and not the whole text that it was cut from
	return id
}

// looseTable is table for a tool that drops the quotes of a name, so that its case may or may not count.
func (b *batch) looseTable(stated Home, name string) catalog.ID {
	id := b.table(stated, name)
	if strings.ContainsAny(name, "\"`") {
		return id
	}
	if exact, _ := b.home(stated).Table(catalog.Quote(strings.Split(name, ".")...)); exact != id && b.known() != nil && b.graph.Has(exact) && !b.graph.Has(id) {
		return exact
	}
	return id
}

// reference is a name that a person wrote. Its kind may be empty.
type reference struct {
	kind catalog.Kind
	name string
}

var resourceKinds = []catalog.Kind{catalog.Metric, catalog.Table, catalog.Source, catalog.Dimension, catalog.Experiment, catalog.Report, catalog.Dashboard, catalog.Chart, catalog.Post, catalog.Job}

// refer reads "metric:gbv", an ID, or a bare name of the kind given.
func refer(kind catalog.Kind, text string) reference {
	if prefix, name, ok := strings.Cut(text, ":"); ok && slices.Contains(resourceKinds, catalog.Kind(strings.ToLower(prefix))) {
		return reference{catalog.Kind(strings.ToLower(prefix)), strings.TrimSpace(name)}
	}
	return reference{kind, strings.TrimSpace(text)}
}

// resolve returns what a reference means, in the batch or else in the catalog. What is in neither gets a note.
func (b *batch) resolve(r reference, place string) (catalog.ID, error) {
	if id, ok := b.resolved[r]; ok {
		return id, nil
	}
	if b.resolved == nil {
		b.resolved, b.own = map[reference]catalog.ID{}, map[string][]catalog.ID{}
		for _, node := range b.Nodes {
			for _, name := range slices.Compact([]string{strings.ToLower(node.Name), strings.ToLower(node.ID.Key())}) {
				b.own[name] = append(b.own[name], node.ID)
			}
		}
	}
	var found []catalog.ID
	for _, kind := range resourceKinds {
		if r.kind == kind || r.kind == "" {
			found = append(found, b.candidates(kind, r.name)...)
		}
	}
	switch place = cmp.Or(place, b.firstPlaces[r]); len(found) {
	case 0:
		b.resolved[r] = ""
		b.notef("%s: the catalog has no %s %q, so this was left out.", place, cmp.Or(string(r.kind), "resource"), r.name)
	case 1:
		b.resolved[r] = found[0]
	default:
		return "", &Fault{place, fmt.Errorf("%q could be %s or %s; write one of those", r.name, found[0], found[1])}
	}
	return b.resolved[r], nil
}

// presumed returns the ID that a reference would have, were it the whole name.
func (b *batch) presumed(r reference) catalog.ID {
	switch platform, rest, isID := strings.Cut(r.name, "/"); {
	case r.name == "":
		return ""
	case r.kind != catalog.Table:
		return catalog.NewID(cmp.Or(r.kind, catalog.Metric), r.name)
	case isID:
		return catalog.TableID(platform, rest)
	}
	return b.looseTable(Home{}, r.name)
}

func (b *batch) candidates(kind catalog.Kind, name string) []catalog.ID {
	exact := b.presumed(reference{kind, name})
	if b.known() != nil && b.graph.Has(exact) {
		return []catalog.ID{exact}
	}
	own := slices.DeleteFunc(slices.Clone(b.own[strings.ToLower(name)]), func(id catalog.ID) bool { return id.Kind() != kind })
	if len(own) > 0 {
		return slices.Compact(slices.Sorted(slices.Values(own)))
	}
	return b.named(kind, name)
}

func people(names ...string) (ids []catalog.ID) {
	for _, name := range names {
		if strings.Trim(name, " @") != "" {
			ids = append(ids, catalog.PersonID(name))
		}
	}
	return ids
}
