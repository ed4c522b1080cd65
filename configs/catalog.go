package configs

import (
	"net/url"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
)

// ImportKinds are the formats that the catalog reads.
var ImportKinds = []string{"dbt", "openlineage", "superset", "querylog", "posts", "csv"}

// Import is another tool's files, which the catalog keeps reading.
type Import struct {
	Definition
	Kind string
	Path string // absolute
	// Slots is nil for an import that runs whenever its files change.
	Slots *calendar.Schedule
	// URL is where the tool's pages are, for links to them.
	URL string
	// These say where the tables are, in place of what the files say or leave out.
	Platform, Database, Schema string
}

// Catalog says what the catalog takes from the warehouse, and gives back.
type Catalog struct {
	// Schemas are patterns for those to list. With none, all are listed.
	Schemas []string
	// Profile are patterns for the schemas whose tables' values may be shown, beside the sources'.
	Profile       []string
	Refresh       time.Duration
	WriteComments bool
}

const usualCatalogRefresh = 6 * time.Hour

func (v value) catalog() Catalog {
	f := v.fields("catalog: {schemas: [analytics], write_comments: true}", "schemas", "profile", "refresh", "write_comments")
	c := Catalog{Schemas: f.get("schemas").words(), Profile: f.get("profile").words(), Refresh: usualCatalogRefresh, WriteComments: f.get("write_comments").isTrue()}
	if length, t := f.get("refresh").duration(); t.IsSet() {
		if c.Refresh = length; length < time.Minute {
			v.invalid(t, "a time between two listings", "write a minute or more, such as 6h")
		}
	}
	if v.given() && !v.project.Engine.IsSet() {
		v.refuse("`catalog` says what to take from a warehouse", "name one with `engine`; other tools' files go under `imports`")
	}
	return c
}

var importKeys = definitionKeys("kind", "path", "schedule", "url", "platform", "database", "schema")

func readImport(entry value) {
	i := &Import{}
	f := define(&entry.project.Imports, i, "import", entry.keyText(), entry).definitionFields("{kind: dbt, path: ../dbt/target}", importKeys)
	i.Kind = f.need("kind", "say which format the files have, such as dbt").keyword("kind of import", ImportKinds...).Value
	path, _ := f.need("path", "name the file or the folder to read").path()
	i.Path, i.Database, i.Schema = path.Value, f.get("database").text().Value, f.get("schema").text().Value
	i.Platform = f.get("platform").text().Value
	_, i.Slots = f.schedule()
	if t := f.get("url").text(); t.IsSet() {
		if i.URL = t.Value; !IsWebAddress(t.Value) {
			f.get("url").invalid(t, "a web address", "write one like https://superset.example.com")
		}
	}
}

// IsWebAddress reports whether a text is a URL that a page may link to.
func IsWebAddress(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.User == nil
}
