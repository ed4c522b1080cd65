package warehouse

import (
	"cmp"
	"slices"
	"strings"
)

// Location returns the database or catalog, and the schema, that complete a table's name. Either may be empty.
func (w *Warehouse) Location() (database, schema string) {
	path := append(slices.Clone(w.address.path), "", "")
	if w.address.product == trinoProduct {
		return path[0], path[1]
	}
	schema = "public"
	for name := range strings.SplitSeq(w.address.options["search_path"], ",") {
		if name = strings.TrimSpace(name); name != "" && !strings.Contains(name, "$user") { // whose schema seldom exists
			if schema = strings.Trim(name, `"`); schema == name {
				schema = strings.ToLower(name)
			}
			break
		}
	}
	return cmp.Or(path[0], w.address.user), schema
}
