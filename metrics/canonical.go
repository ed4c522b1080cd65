package metrics

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/noctua-metrics/noctua/internal/cache"
)

// A rollup is matched with a query by the SQL that both print, and not by their YAML. So whatever decides
// a value, from a column's type to the rows of a joined source, has to agree without being listed anywhere.

// token is a piece of SQL. Its meaning is its text, except where it is a field, whose alias says nothing.
type token struct {
	text, meaning string
	isField       bool
}

type phrase []token

const quotedName = `"(?:[^"]|"")*"`

var tokenPattern = regexp.MustCompile(`(?s)(` + quotedName + `)\.(` + quotedName + `|\w+)|'(?:[^']|'')*'|` + quotedName + `|\w+|.`)

// phrase cuts SQL over the rows into tokens.
func (r *Rows) phrase(sql string) (phrase, error) { return r.phraseIn(nil, sql) }

// phraseIn is phrase for the condition of one of the joins.
func (r *Rows) phraseIn(own *relation, sql string) (p phrase, err error) {
	for _, match := range tokenPattern.FindAllStringSubmatch(sql, -1) {
		t, alias, field := token{match[0], match[0], match[1] != ""}, match[1], match[2]
		switch at := slices.IndexFunc(r.joins, func(j *relation) bool { return j.alias == alias }); {
		case !t.isField:
		case alias == r.root.alias:
			t.meaning = "\x00" + field + r.root.table.FieldType(field)
		case at >= 0 && r.joins[at] == own:
			t.meaning = "\x00" + field
		case at >= 0:
			if t.meaning, err = r.joinedField(r.joins[at], field); err != nil {
				return nil, err
			}
		}
		p = append(p, t)
	}
	return p, nil
}

func (r *Rows) joinedField(join *relation, field string) (string, error) {
	if at, err := strconv.Atoi(strings.TrimPrefix(field, "c")); err == nil {
		field = join.exposed[at]
	}
	on, err := r.phraseIn(join, join.on)
	if err != nil {
		return "", err
	}
	parts := []any{field, join.key.SQL, on.meaning()}
	if join.interval != nil {
		parts = append(parts, join.interval.start, join.interval.end)
	}
	rows, err := r.model.printOf(r.ctx, join)
	return "\x00" + cache.Key(append(parts, rows)...), err
}

func (p phrase) meaning() string {
	var all strings.Builder
	for _, t := range p {
		all.WriteString(t.meaning)
	}
	return all.String()
}

func (p phrase) sql() string {
	var all strings.Builder
	for _, t := range p {
		all.WriteString(t.text)
	}
	return all.String()
}

func (p phrase) hasFields() bool {
	return slices.ContainsFunc(p, func(t token) bool { return t.isField })
}

func (p phrase) startsWith(other phrase) bool {
	return len(other) <= len(p) && slices.EqualFunc(p[:len(other)], other, func(a, b token) bool { return a.meaning == b.meaning })
}

var nesting = map[string]int{"(": 1, "[": 1, "CASE": 1, ")": -1, "]": -1, "END": -1}

// conditions undoes And.
func (p phrase) conditions() (conditions []phrase) {
	start, depth := 0, 0
	for i, t := range p {
		if depth += nesting[t.text]; depth == 0 && t.text == "AND" {
			conditions, start = append(conditions, p[start:i-1]), i+2
		}
	}
	if start < len(p) {
		conditions = append(conditions, p[start:])
	}
	return conditions
}

// rewrite writes SQL over a rollup's keys, and lists those that it uses. It fails if that needs any other field.
// Whatever is printed for a value stands as one operand, so where its tokens occur they are that value.
func (p phrase) rewrite(keys []keyColumn) (sql string, uses []string, ok bool) {
	var all strings.Builder
	for len(p) > 0 {
		var longest keyColumn
		for _, key := range keys {
			if len(key.value) > len(longest.value) && p.startsWith(key.value) {
				longest = key
			}
		}
		switch {
		case longest.value != nil:
			all.WriteString(longest.name)
			p, uses = p[len(longest.value):], append(uses, longest.name)
		case p[0].isField:
			return "", nil, false
		default:
			all.WriteString(p[0].text)
			p = p[1:]
		}
	}
	return all.String(), uses, true
}
