package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/noctua-metrics/noctua/internal/catalog"
)

// dbtFiles returns the manifest that a path means, and the catalog that may stand beside it.
func dbtFiles(path string) (manifest, described string) {
	existing := func(dir string, names ...string) string {
		for _, name := range names {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
				return filepath.Join(dir, name)
			}
		}
		return ""
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = cmp.Or(existing(path, "manifest.json", "manifest.json.gz", "target/manifest.json"), filepath.Join(path, "manifest.json"))
	}
	return path, existing(filepath.Dir(path), "catalog.json", "catalog.json.gz")
}

// dbtEntry is anything in a manifest that others can depend on. One with no kind only passes lineage on.
type dbtEntry struct {
	catalog.Node
	kind                       catalog.Kind
	relation, group, inPackage string
	dependsOn                  []string
}

type dbtProject struct {
	*batch
	adapter string
	entries map[string]*dbtEntry
	order   []*dbtEntry
	groups  map[string][]catalog.ID // their owners
	tests   map[string]int
}

func extractDbt(b *batch) error {
	d := &dbtProject{batch: b, entries: map[string]*dbtEntry{}, groups: map[string][]catalog.ID{}, tests: map[string]int{}}
	manifest, described := dbtFiles(b.request.Path)
	err := d.readArtifact(manifest, "manifest", []string{"nodes", "sources", "metrics", "semantic_models", "exposures", "groups"}, d.readEntry)
	if described = cmp.Or(b.request.CatalogFile, described); err == nil && described != "" {
		err = d.readArtifact(described, "catalog", []string{"nodes", "sources"}, d.readDescribed)
	}
	if err != nil {
		return err
	}
	for key, count := range d.tests {
		if e := d.entries[key]; e != nil && e.kind == catalog.Table {
			e.Properties["dbt tests"] = strconv.Itoa(count)
		}
	}
	for _, e := range d.order {
		if e.kind == catalog.Table {
			e.ID = b.table(Home{Platform: d.adapter}, e.relation)
		} else if e.kind != "" {
			e.ID, e.Platform = catalog.NewID(e.kind, "dbt", e.inPackage, e.Name), "dbt"
		}
	}
	// A model and a source can be one table. The later node wins, and the model has more to say.
	slices.SortStableFunc(d.order, func(x, y *dbtEntry) int { return min(len(x.Definition), 1) - min(len(y.Definition), 1) })
	for _, e := range d.order {
		if e.kind == "" {
			continue
		}
		if e.Owners == nil {
			e.Owners = d.groups[e.group]
		}
		d.linkInputs(e.ID, e, map[*dbtEntry]bool{})
		if err := b.add(e.Node); err != nil {
			return b.fileFault(manifest, err)
		}
	}
	return nil
}

func (d *dbtProject) linkInputs(id catalog.ID, e *dbtEntry, seen map[*dbtEntry]bool) {
	for _, key := range e.dependsOn {
		if input := d.entries[key]; input != nil && !seen[input] {
			if seen[input] = true; input.kind == "" {
				d.linkInputs(id, input, seen)
			}
			d.edge(id, catalog.DerivedFrom, input.ID)
		}
	}
}

// readArtifact streams some sections of a file. Macros are most of a manifest, and are passed over.
func (d *dbtProject) readArtifact(path, what string, sections []string, each func(section, key string, entry gjson.Result) error) error {
	return d.open(path, func(s *stream) error {
		j, version, hasNodes := s.json(), "", false
		isOther := func() error {
			return fmt.Errorf("this is not dbt's %s.json; name that file, or the target folder that holds it", what)
		}
		err := j.within('{', func(section string) error {
			if section == "metadata" {
				metadata, err := j.object()
				d.adapter, d.usualName = cmp.Or(d.adapter, text(metadata.Get("adapter_type"))), cmp.Or(d.usualName, text(metadata.Get("project_name")))
				if version = text(metadata.Get("dbt_schema_version")); err == nil && version != "" && !strings.Contains(version, "/"+what+"/") {
					return isOther()
				}
				return err
			}
			if hasNodes = hasNodes || section == "nodes"; !slices.Contains(sections, section) {
				return j.skip()
			}
			return j.within('{', func(key string) error {
				entry, err := j.object()
				if err == nil {
					if err = each(section, key, entry); err != nil {
						err = fmt.Errorf("%s, which ends here: %w", key, err)
					}
				}
				return err
			})
		})
		if err == nil && !hasNodes {
			return d.fileFault(path, isOther())
		} else if err == nil {
			err = j.end()
		}
		return err
	})
}

func (d *dbtProject) readEntry(section, key string, entry gjson.Result) error {
	field := entry.Map()
	config, resource := field["config"].Map(), text(field["resource_type"])
	if section == "groups" {
		d.groups[text(field["name"])] = dbtOwners(field["owner"])
		return nil
	}
	e := &dbtEntry{dependsOn: texts(field["depends_on"].Get("nodes")), group: text(field["group"]), inPackage: text(field["package_name"])}
	e.Name, e.Label, e.Description, e.File = text(field["name"]), text(field["label"]), text(field["description"]), text(field["original_file_path"])
	e.Tags, e.Owners = slices.Compact(slices.Sorted(slices.Values(append(texts(field["tags"]), texts(config["tags"])...)))), dbtOwners(field["meta"].Get("owner"), config["meta"].Get("owner"), field["source_meta"].Get("owner"), field["owner"])
	switch {
	case resource == "test":
		d.tests[text(field["attached_node"])]++
		return nil
	case section == "metrics":
		e.kind, e.Definition = catalog.Metric, dbtFormula(field)
		d.found["metrics"]++
	case section == "exposures":
		e.kind, e.URL, e.Properties = catalog.Dashboard, text(field["url"]), properties("Type", text(field["type"]), "Maturity", text(field["maturity"]))
		d.found["exposures"]++
	case section == "sources" || slices.Contains([]string{"model", "seed", "snapshot"}, resource):
		resource = cmp.Or(resource, "source")
		if d.found[resource+"s"]++; config["materialized"].Str != "ephemeral" {
			d.readTable(e, resource, field)
			e.Properties = properties("In dbt", key, "Materialised as", text(config["materialized"]))
		}
	}
	if e.kind != "" && e.Name == "" {
		return errors.New("it has no `name`")
	}
	d.entries[key], d.order = e, append(d.order, e)
	return nil
}

func (d *dbtProject) readTable(e *dbtEntry, resource string, field map[string]gjson.Result) {
	name := cmp.Or(text(field["alias"]), text(field["identifier"]), e.Name)
	if name != e.Name && resource == "model" {
		e.Label = e.Name
	}
	e.kind, e.Name = catalog.Table, name
	parts := slices.DeleteFunc([]string{text(field["database"]), text(field["schema"]), name}, func(part string) bool { return part == "" })
	e.relation = cmp.Or(text(field["relation_name"]), strings.Join(parts, "."))
	// Compiled code differs from one run to the next.
	e.Definition = text(field["raw_code"])
	if e.Definition == "" {
		e.Definition = text(field["raw_sql"])
	}
	if end, err := moment(text(field["deprecation_date"]), d.Zone); err == nil {
		e.Status, e.StatusNote = catalog.Deprecated, "dbt gives "+end.Format("2006-01-02")+" as its last day"
	}
	field["columns"].ForEach(func(key, column gjson.Result) bool {
		c := catalog.Column{Name: strings.Trim(text(key), "\"`")}
		column.ForEach(func(key, value gjson.Result) bool {
			switch key.Str {
			case "description":
				c.Description = text(value)
			case "data_type":
				c.Type = text(value)
			case "tags":
				c.Tags = texts(value)
			}
			return true
		})
		if c.Name != "" {
			e.Columns = append(e.Columns, c)
		}
		return true
	})
}

// dbtOwners reads the first that is given: a name, a list of them, or an object with an address and a name.
func dbtOwners(values ...gjson.Result) []catalog.ID {
	for _, value := range values {
		names := texts(value)
		if value.IsObject() {
			if names = texts(value.Get("email")); names == nil {
				names = texts(value.Get("name"))
			}
		}
		if ids := people(names...); ids != nil {
			return ids
		}
	}
	return nil
}

func dbtFormula(field map[string]gjson.Result) string {
	params := field["type_params"]
	var lines []string
	for _, part := range [][2]string{
		{"agg", "metric_aggregation_params.agg"}, {"measure", "measure.name"}, {"expr", "expr"}, {"numerator", "numerator.name"}, {"denominator", "denominator.name"}, {"of", "cumulative_type_params.metric.name"},
	} {
		if value := text(params.Get(part[1])); value != "" {
			lines = append(lines, part[0]+": "+value)
		}
	}
	for _, filter := range texts(field["filter"].Get("where_filters.#.where_sql_template")) {
		lines = append(lines, "filter: "+strings.TrimSpace(filter))
	}
	return strings.Join(append([]string{"type: " + text(field["type"])}, lines...), "\n")
}

// readDescribed adds what the warehouse said of a table. A model that was never built has no such entry.
func (d *dbtProject) readDescribed(_, key string, entry gjson.Result) error {
	e, field := d.entries[key], entry.Map()
	if e == nil || e.kind != catalog.Table {
		return nil
	}
	declared := make(map[string]catalog.Column, len(e.Columns))
	for _, column := range e.Columns {
		declared[strings.ToLower(column.Name)] = column
	}
	type placed struct {
		catalog.Column
		index int64
	}
	var columns []placed
	field["columns"].ForEach(func(name, value gjson.Result) bool {
		c := declared[strings.ToLower(name.Str)]
		c.Name, c.Type, c.Description = text(name), text(value.Get("type")), cmp.Or(c.Description, text(value.Get("comment")))
		if c.Name != "" {
			columns = append(columns, placed{c, value.Get("index").Int()})
		}
		return true
	})
	if slices.SortStableFunc(columns, func(x, y placed) int { return cmp.Compare(x.index, y.index) }); columns != nil {
		e.Columns, e.AllColumns = make([]catalog.Column, len(columns)), true
	}
	for i, column := range columns {
		e.Columns[i] = column.Column
	}
	e.Description = cmp.Or(e.Description, text(field["metadata"].Get("comment")))
	for _, name := range []string{"row_count", "num_rows", "rows"} { // Snowflake's, BigQuery's and Redshift's
		if count := field["stats"].Get(name + ".value"); count.Type == gjson.Number {
			e.Rows = new(count.Int())
		}
	}
	return nil
}
