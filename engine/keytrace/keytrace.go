// Package keytrace finds the tables under a query that can lose some keys' rows without changing the
// query's rows for any other key. It reads DuckDB's syntax tree, and leaves whole whatever it cannot prove.
package keytrace

import (
	"slices"
	"strings"
)

// node is a part of the syntax tree.
type node map[string]any

func (n node) text(key string) string {
	value, _ := n[key].(string)
	return strings.ToLower(value)
}

func (n node) child(key string) node {
	value, _ := n[key].(map[string]any)
	return value
}

func (n node) items(key string) []any {
	value, _ := n[key].([]any)
	return value
}

func (n node) children(key string) (nodes []node) {
	for _, item := range n.items(key) {
		child, _ := item.(map[string]any)
		nodes = append(nodes, child)
	}
	return nodes
}

func (n node) texts(key string) (texts []string) {
	for _, item := range n.items(key) {
		text, _ := item.(string)
		texts = append(texts, strings.ToLower(text))
	}
	return texts
}

func walk(tree any, visit func(node)) {
	switch tree := tree.(type) {
	case []any:
		for _, child := range tree {
			walk(child, visit)
		}
	case map[string]any:
		visit(tree)
		for _, child := range tree {
			walk(child, visit)
		}
	}
}

type tracer struct {
	// columns are the names, in lower case, of each table's and WITH table's columns.
	columns map[string][]string
	// keyed has, for each use of a table that needs only the kept keys, the position of its key.
	keyed map[string][]int
}

// Trace takes a SELECT's tree, the position of its key, and the columns of the tables that it may name, in
// lower case. It returns the position of the key in each table that needs only the rows with a kept
// key or with none.
func Trace(query map[string]any, key int, tables map[string][]string) map[string]int {
	t := tracer{columns: map[string][]string{}, keyed: map[string][]int{}}
	for name, columns := range tables {
		t.columns[name] = columns
	}
	uses, defined := map[string]int{}, 0
	walk(query, func(n node) {
		if defined += len(n.child("cte_map").items("map")); n.text("type") == "base_table" {
			uses[n.text("table_name")]++
		}
	})
	with := node(query).child("cte_map").children("map")
	if defined > len(with) { // an inner WITH could give a name another meaning
		return nil
	}
	for _, entry := range with {
		if _, hides := t.columns[entry.text("key")]; hides {
			return nil
		}
		if body := entry.child("value"); len(body.items("aliases")) == 0 {
			t.columns[entry.text("key")] = t.outputs(body.child("query_node"))
		}
	}
	// A table is defined once, so all of its uses must agree.
	agreed := func(name string) bool {
		keys := t.keyed[name]
		return len(keys) > 0 && len(keys) == uses[name] && slices.Min(keys) == slices.Max(keys)
	}
	t.trace(query, key)
	for _, entry := range slices.Backward(with) {
		if name := entry.text("key"); agreed(name) {
			t.trace(entry.child("value").child("query_node"), t.keyed[name][0])
		}
	}
	found := map[string]int{}
	for name := range tables {
		if agreed(name) {
			found[name] = t.keyed[name][0]
		}
	}
	return found
}

// outputs returns the names of a query's columns, or nil if they are not known.
func (t *tracer) outputs(query node) []string {
	if query.text("type") == "set_operation_node" && query.text("setop_type") != "union_by_name" && len(query.items("children")) > 0 {
		return t.outputs(query.children("children")[0])
	}
	if s, ok := t.scopeOf(query); ok {
		return s.names
	}
	return nil
}

// trace follows one of a query's columns down to the tables.
func (t *tracer) trace(query node, key int) {
	if query.text("type") == "set_operation_node" {
		// Rows that a set operation matches are equal in every column, and so in the key.
		if t.outputs(query) != nil && !slices.ContainsFunc(query.children("modifiers"), func(m node) bool { return m.text("type") != "order_modifier" }) {
			for _, part := range query.children("children") {
				t.trace(part, key)
			}
		}
		return
	}
	s, ok := t.scopeOf(query)
	if !ok || key >= len(s.origins) {
		return
	}
	origin := s.origins[key]
	if origin == nowhere || s.tables[origin.table].optional {
		return
	}
	keys := s.equalTo(origin)
	// Where a table is optional its key can be null, which would put different subjects together.
	if !s.keepsApart(query, func(e node) bool {
		c := s.resolve(e)
		if path := e.texts("column_names"); len(path) == 1 {
			if at := slices.Index(s.names, path[0]); at >= 0 && s.origins[at] != c {
				return false // it may mean the selected item of that name
			}
		}
		return slices.Contains(keys, c) && !s.tables[c.table].optional
	}) {
		return
	}
	for _, c := range keys {
		if from := s.tables[c.table]; from.query != nil {
			t.trace(from.query, c.position)
		} else {
			t.keyed[from.name] = append(t.keyed[from.name], c.position)
		}
	}
}

// keepsApart reports whether none of a SELECT's rows depends on the rows of another key. A plain column can
// be selected beside aggregates only if it is grouped by, so one set of groups needs no test.
func (s *scope) keepsApart(query node, isKey func(node) bool) bool {
	apart := len(query.items("group_sets")) <= 1 && query["sample"] == nil
	for _, modifier := range query.children("modifiers") {
		on := modifier.children("distinct_on_targets")
		apart = apart && (modifier.text("type") == "order_modifier" || modifier.text("type") == "distinct_modifier" && (len(on) == 0 || slices.ContainsFunc(on, isKey)))
	}
	walk([]any{query["select_list"], query["qualify"], query["modifiers"], query["having"]}, func(n node) {
		apart = apart && (n.text("class") != "window" || slices.ContainsFunc(n.children("partitions"), isKey))
	})
	return apart
}
