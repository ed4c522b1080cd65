package catalog

import (
	"strings"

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

// Parts returns the database, schema and name of a warehouse's table, as the warehouse spells them.
func (id ID) Parts() []string {
	_, path, name := id.place()
	return append(path, name)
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
