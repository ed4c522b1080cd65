package warehouse

// Location returns the database or catalog, and the schema, that complete a table's name. Either may be empty.
func (w *Warehouse) Location() (database, schema string) {
	path := append(w.address.path[:len(w.address.path):len(w.address.path)], "", "")
	if w.address.product == trinoProduct {
		return path[0], path[1]
	}
	if path[0] == "" {
		return w.address.user, "public"
	}
	return path[0], "public"
}
