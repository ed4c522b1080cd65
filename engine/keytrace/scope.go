package keytrace

import (
	"cmp"
	"slices"
)

// scope is the tables that one SELECT joins, and what it selects from them.
type scope struct {
	tables []table
	// merged are the names that USING makes one column of.
	merged []string
	where  node

	names   []string
	origins []column
}

type table struct {
	name, alias string
	query       node // of a subquery
	columns     []string
	// join is what adds the table to those before it. Of an optional one, a row's absence shows in the result.
	join     node
	optional bool
}

type column struct{ table, position int }

var nowhere = column{-1, -1}

func (t *tracer) scopeOf(query node) (*scope, bool) {
	s := &scope{where: query.child("where_clause")}
	if query.text("type") != "select_node" || !t.addTables(s, query.child("from_table")) {
		return nil, false
	}
	for _, item := range query.children("select_list") {
		if item.text("class") == "star" {
			if !s.expand(item) {
				return nil, false
			}
			continue
		}
		// These make several columns of one item, which would move those after it.
		spreads := false
		walk(map[string]any(item), func(n node) {
			spreads = spreads || n["columns"] == true || n.text("function_name") == "unnest" || n.text("function_name") == "unlist"
		})
		if spreads {
			return nil, false
		}
		name := item.text("alias")
		if path := item.texts("column_names"); name == "" && len(path) > 0 {
			name = path[len(path)-1]
		}
		s.names, s.origins = append(s.names, name), append(s.origins, s.resolve(item))
	}
	return s, true
}

func (t *tracer) addTables(s *scope, from node) bool {
	if from["sample"] != nil || len(from.items("column_name_alias")) > 0 {
		return false
	}
	var added table
	switch from.text("type") {
	case "join":
		kind, way := from.text("join_type"), from.text("ref_type")
		if !slices.Contains([]string{"inner", "left", "semi", "anti"}, kind) || !slices.Contains([]string{"regular", "cross", "asof"}, way) ||
			from.text("alias") != "" || from.child("right").text("type") == "join" || !t.addTables(s, from.child("left")) || !t.addTables(s, from.child("right")) {
			return false
		}
		right := &s.tables[len(s.tables)-1]
		right.join, right.optional = from, kind != "inner" || way == "asof"
		s.merged = append(s.merged, from.texts("using_columns")...)
		return true
	case "base_table":
		if added.name = from.text("table_name"); from.text("schema_name") == "" {
			added.columns = t.columns[added.name]
		}
	case "subquery":
		added.query = from.child("subquery").child("node")
		added.columns = t.outputs(added.query)
	}
	added.alias = cmp.Or(from.text("alias"), added.name)
	s.tables = append(s.tables, added)
	return added.columns != nil
}

// expand selects all the columns of one table.
func (s *scope) expand(star node) bool {
	for _, change := range []string{"exclude_list", "qualified_exclude_list", "replace_list", "rename_list"} {
		if len(star.items(change)) > 0 {
			return false
		}
	}
	alias := star.text("relation_name")
	at := slices.IndexFunc(s.tables, func(t table) bool { return t.alias == alias && alias != "" || alias == "" && len(s.tables) == 1 })
	if at < 0 || star["columns"] == true {
		return false
	}
	for position, name := range s.tables[at].columns {
		s.names, s.origins = append(s.names, name), append(s.origins, column{at, position})
	}
	return true
}

// resolve returns the column that an expression is, if it is nothing more.
func (s *scope) resolve(expression node) column {
	switch path := expression.texts("column_names"); len(path) {
	case 1:
		return s.find("", path[0])
	case 2:
		return s.find(path[0], path[1])
	}
	return nowhere
}

func (s *scope) find(alias, name string) column {
	var found []column
	for i, t := range s.tables {
		if position := slices.Index(t.columns, name); position >= 0 && (alias == "" || alias == t.alias) {
			found = append(found, column{i, position})
		}
	}
	if len(found) == 1 || len(found) > 1 && slices.Contains(s.merged, name) {
		return found[0]
	}
	return nowhere
}

// equalities returns the pairs of columns that a condition needs to be equal.
func (s *scope) equalities(condition node) (pairs [][2]column) {
	switch condition.text("type") {
	case "conjunction_and":
		for _, part := range condition.children("children") {
			pairs = append(pairs, s.equalities(part)...)
		}
	case "compare_equal":
		pairs = append(pairs, [2]column{s.resolve(condition.child("left")), s.resolve(condition.child("right"))})
	}
	return pairs
}

// equalTo returns a key, and at most one column of each other table that the joins hold equal to it.
func (s *scope) equalTo(key column) []column {
	keys := []column{key}
	// The condition of an optional table's join narrows only that table, and no other condition does.
	follow := func(pairs [][2]column, only int) {
		for _, pair := range pairs {
			for side, to := range pair {
				if to != nowhere && slices.Contains(keys, pair[1-side]) && !slices.ContainsFunc(keys, func(c column) bool { return c.table == to.table }) &&
					(to.table == only || only < 0 && !s.tables[to.table].optional) {
					keys = append(keys, to)
				}
			}
		}
	}
	for range s.tables {
		follow(s.equalities(s.where), -1)
		for i, t := range s.tables {
			pairs, using := s.equalities(t.join.child("condition")), t.join.texts("using_columns")
			if t.join.text("ref_type") == "asof" && len(using) > 0 {
				using = using[:len(using)-1] // the last is the time, which need not be equal
			}
			for _, name := range using {
				if position := slices.Index(t.columns, name); position >= 0 {
					pairs = append(pairs, [2]column{s.find("", name), {i, position}})
				}
			}
			if t.optional {
				follow(pairs, i)
			} else {
				follow(pairs, -1)
			}
		}
	}
	return keys
}
