package catalog

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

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

// NamesFiles reports whether a platform's tables go by paths, as on s3.
func NamesFiles(platform string) bool { return casings[Platform(platform)] == namesFiles }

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
