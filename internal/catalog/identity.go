package catalog

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// ID names a node for good: its kind, a colon and a key, as in "metric:gbv" or "table:postgres/shop.public.orders".
// It may hold any character, so a URL must escape it.
type ID string

// NewID returns the ID of anything but a table, a column or a person. What the project defines has just its
// name as the path. What another tool does starts with that tool: NewID(Chart, "superset", uuid).
// Case does not matter.
func NewID(kind Kind, path ...string) ID {
	return ID(string(kind) + ":" + fold(strings.Join(path, "/")))
}

// PersonID returns the ID for an e-mail address, a login or a name. Where that is an alias of a person, or a
// team's name, it leads there.
func PersonID(name string) ID {
	return NewID(Person, strings.TrimPrefix(strings.TrimSpace(name), "@"))
}

// ColumnID returns the ID of a column of a table or a source.
func ColumnID(table ID, name string) ID { return columnID(table, fold(name)) }

var columnEscapes = strings.NewReplacer("%", "%25", "#", "%23")

func columnID(table ID, key string) ID {
	return ID(string(ColumnKind) + ":" + string(table) + "#" + columnEscapes.Replace(key))
}

func fold(name string) string { return strings.ToLower(norm.NFC.String(strings.TrimSpace(name))) }

// Kind returns the kind of node that an ID names.
func (id ID) Kind() Kind {
	kind, _, _ := strings.Cut(string(id), ":")
	return Kind(kind)
}

// Key returns what follows the kind.
func (id ID) Key() string {
	_, key, _ := strings.Cut(string(id), ":")
	return key
}

// Holder returns a column's table, and any other ID as it is.
func (id ID) Holder() ID {
	if at := strings.LastIndexByte(id.Key(), '#'); id.Kind() == ColumnKind && at >= 0 {
		return ID(id.Key()[:at])
	}
	return id
}

func (id ID) isPeople() bool { return id.Kind() == Person || id.Kind() == Team }

// casing is how a platform reads the case of a table's name.
type casing int

const (
	keepsCase   casing = iota // and so does an unknown platform: two nodes for one table do less harm than one for two
	ignoresCase               // even in quotes
	lowersBare                // what is not in quotes
	uppersBare
	namesFiles // a name is a path, with no parts
)

var casings = map[string]casing{
	"postgres": lowersBare, "cockroachdb": lowersBare, "materialize": lowersBare, "cassandra": lowersBare,
	"snowflake": uppersBare, "oracle": uppersBare, "db2": uppersBare, "exasol": uppersBare,
	"duckdb": ignoresCase, "trino": ignoresCase, "hive": ignoresCase, "spark": ignoresCase, "databricks": ignoresCase,
	"athena": ignoresCase, "glue": ignoresCase, "redshift": ignoresCase, "sqlite": ignoresCase, "sqlserver": ignoresCase,
	"impala": ignoresCase, "vertica": ignoresCase, "teradata": ignoresCase,
	"file": namesFiles, "s3": namesFiles, "gs": namesFiles, "hdfs": namesFiles, "abfss": namesFiles, "wasbs": namesFiles,
	"dbfs": namesFiles, "kafka": namesFiles,
}

var platformSpellings = map[string]string{
	"postgresql": "postgres", "presto": "trino", "awsathena": "athena", "mssql": "sqlserver", "s3a": "s3", "s3n": "s3", "gcs": "gs",
}

// Platform returns the one spelling of a platform's name, given that or a URL: postgres for "postgresql+psycopg2://host".
func Platform(name string) string {
	name = fold(name)
	if end := strings.IndexAny(name, ":+/"); end >= 0 {
		name = name[:end]
	}
	if usual, ok := platformSpellings[name]; ok {
		return usual
	}
	return name
}

// TableID returns the ID of a table, given its name as that platform's SQL would have it: as fully qualified as
// is known, and quoted or not. Two spellings get one ID exactly where the platform takes them for one table.
// The cluster is no part of it, so copies are one node. On the platforms file, s3, gs and the like, a name is a path.
func TableID(platform, name string) ID {
	platform, name = Platform(platform), norm.NFC.String(strings.TrimSpace(name))
	rule := casings[platform]
	if rule == namesFiles {
		return ID(string(Table) + ":" + platform + "/" + name)
	}
	if platform == "bigquery" { // backticks may hold a whole path
		name = strings.NewReplacer("`", "", `"`, "").Replace(name)
	}
	var parts []string
	for _, part := range splitName(name) {
		text := part.text
		switch {
		case rule == ignoresCase, rule == lowersBare && !part.isQuoted:
			text = strings.ToLower(text)
		case rule == uppersBare && !part.isQuoted:
			text = strings.ToUpper(text)
		}
		if strings.ContainsAny(text, ".\"`[") || text != strings.TrimSpace(text) {
			text = Quote(text)
		}
		parts = append(parts, text)
	}
	return ID(string(Table) + ":" + platform + "/" + strings.Join(parts, "."))
}

// Quote joins names that are spelt as a warehouse stores them, as its own catalog gives them, into one for
// TableID. It leaves out those that are empty.
func Quote(parts ...string) string {
	var quoted []string
	for _, part := range parts {
		if part != "" {
			quoted = append(quoted, `"`+strings.ReplaceAll(part, `"`, `""`)+`"`)
		}
	}
	return strings.Join(quoted, ".")
}

type namePart struct {
	text     string
	isQuoted bool
}

// splitName cuts a name at the dots that are outside quotes.
func splitName(name string) (parts []namePart) {
	for name != "" {
		var part namePart
		name = strings.TrimLeftFunc(name, unicode.IsSpace)
		if opener := strings.IndexAny(name, "\"`["); opener == 0 {
			closer := strings.Replace(name[:1], "[", "]", 1)
			part.isQuoted = true
			for isOpen := true; isOpen; {
				var text string
				text, name, _ = strings.Cut(name[1:], closer)
				if isOpen = strings.HasPrefix(name, closer); isOpen { // doubled, it stands for itself
					text += closer
				}
				part.text += text
			}
		}
		var bare string
		bare, name, _ = strings.Cut(name, ".")
		if part.text += strings.TrimSpace(bare); part.text != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// place takes an ID apart: for a table into its platform, the catalog and schema, and its own name.
func (id ID) place() (platform string, path []string, name string) {
	platform, name, isQualified := strings.Cut(id.Key(), "/")
	if !isQualified || id.isPeople() {
		return "", nil, id.Key()
	}
	if id.Kind() == Table && casings[platform] != namesFiles {
		for _, part := range splitName(name) {
			path = append(path, part.text)
		}
	} else {
		path = strings.FieldsFunc(name, func(r rune) bool { return r == '/' })
	}
	if len(path) == 0 {
		return platform, nil, id.Key()
	}
	return platform, path[:len(path)-1], path[len(path)-1]
}
