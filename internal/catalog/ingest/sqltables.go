package ingest

import (
	"regexp"
	"slices"
	"strings"
)

// Statement is the tables that one statement names, each as written: shop."Orders".
type Statement struct {
	Reads []string
	// Writes is the table that it fills or defines, if any. IsTemporary is set where that ends with the session.
	Writes      string
	IsTemporary bool
	// IsNew is set where none of the table's earlier rows stay.
	IsNew bool
}

// tokensOf leaves out comments and the contents of strings. A query log holds any dialect, templates and
// statements that were cut short, and no one parser takes those; the tables show in the tokens alone.
func tokensOf(sql string) []string {
	tokens := cutIntoTokens(sql, false)
	// Some dialects escape a quote with a backslash. Read the standard way, the rest of that string would pass for SQL.
	if strings.Contains(sql, `\`) && slices.ContainsFunc(tokens, isMisread) {
		return cutIntoTokens(sql, true)
	}
	return tokens
}

// isMisread reports a backslash outside any string, or a string that never ends.
func isMisread(token string) bool {
	return token == `\` || (token[0] == '\'' || token[0] == '"') && strings.Count(token, token[:1])%2 == 1
}

func cutIntoTokens(sql string, hasEscapes bool) (tokens []string) {
	through := func(from int, closer string) int {
		if at := strings.Index(sql[from:], closer); at >= 0 {
			return from + at + len(closer)
		}
		return len(sql)
	}
	for sql = strings.TrimSpace(sql); sql != ""; {
		end, isKept := 1, true
		switch two := sql[:min(2, len(sql))]; {
		case skipped[two] != "":
			end, isKept = through(2, skipped[two]), false
		case two == "{{":
			end = through(2, "}}")
		case two == "E'" || two == "e'":
			end = len(escapedString.FindString(sql))
		case strings.HasPrefix(sql, `"""`) && len(sql) > 3 && sql[3] != '"' && strings.Contains(sql[3:], `"""`): // BigQuery's
			end, isKept = through(3, `"""`), false
		case hasEscapes && (sql[0] == '\'' || sql[0] == '"'):
			end = len(backslashedString.FindString(sql))
		case sql[0] == '\'' || sql[0] == '"' || sql[0] == '`':
			for end = through(1, sql[:1]); end < len(sql) && sql[end] == sql[0]; {
				end = through(end+1, sql[:1])
			}
		case sql[0] == '$':
			if tag := dollarTag.FindString(sql); tag != "" {
				end = through(len(tag), tag)
			}
		case isWordByte(sql[0]):
			for end < len(sql) && isWordByte(sql[end]) {
				end++
			}
		}
		if isKept {
			tokens = append(tokens, sql[:end])
		}
		sql = strings.TrimLeft(sql[end:], " \t\r\n\f")
	}
	return tokens
}

var (
	skipped           = map[string]string{"--": "\n", "/*": "*/", "{%": "%}", "{#": "#}"}
	escapedString     = regexp.MustCompile(`(?s)^.'(?:[^'\\]|\\.|'')*'?`)
	backslashedString = regexp.MustCompile(`(?s)^(?:'(?:[^'\\]|\\.|'')*'?|"(?:[^"\\]|\\.|"")*"?)`)
	dollarTag         = regexp.MustCompile(`^\$[\pL_]*\$`)
)

func isWordByte(b byte) bool {
	return (b|0x20)-'a' < 26 || b-'0' <= 9 || b == '_' || b == '$' || b >= 0x80
}

// Statements finds the tables in each statement of a text.
func Statements(sql string) (statements []Statement) {
	for tokens := tokensOf(sql); len(tokens) > 0; {
		end := slices.Index(tokens, ";")
		if end < 0 {
			end = len(tokens)
		}
		if s := (&sqlWalk{tokens: tokens[:end]}).statement(); s.Writes != "" || s.Reads != nil {
			statements = append(statements, s)
		}
		tokens = tokens[min(end+1, len(tokens)):]
	}
	return statements
}

type sqlWalk struct {
	tokens []string
	at     int
}

func (w *sqlWalk) word(offset int) string {
	if at := w.at + offset; at >= 0 && at < len(w.tokens) {
		return strings.ToLower(w.tokens[at])
	}
	return ""
}

func (w *sqlWalk) is(offset int, words ...string) bool { return slices.Contains(words, w.word(offset)) }

// skip reports whether it passed any of some keywords. A word before a dot is a schema, whatever it is called.
func (w *sqlWalk) skip(words ...string) bool {
	from := w.at
	for w.is(0, words...) && w.word(1) != "." {
		w.at++
	}
	return w.at > from
}

var namePart = regexp.MustCompile("^(?:[\\pL_][\\pL\\pN_$]*|\".+\"|`.+`)$")

// name reads a dotted name, or returns "" where there is none or a template makes a part of it.
func (w *sqlWalk) name() string {
	var parts []string
	for namePart.MatchString(w.word(0)) {
		part := w.tokens[w.at]
		if part[0] == '`' { // BigQuery's may hold the dots too
			part = `"` + strings.ReplaceAll(strings.Trim(part, "`"), ".", `"."`) + `"`
		}
		if end := w.hyphenated(); end > 0 && parts == nil {
			part, w.at = `"`+strings.Join(w.tokens[w.at:w.at+end], "")+`"`, w.at+end-1
		}
		parts = append(parts, part)
		if w.at++; strings.HasPrefix(w.word(0), "{{") {
			break
		} else if w.word(0) != "." {
			return strings.Join(parts, ".")
		}
		w.at++
	}
	return ""
}

// hyphenated counts the tokens of a BigQuery project such as my-shop-12, which needs no quotes, or returns 0.
func (w *sqlWalk) hyphenated() int {
	end := 1
	for w.word(end) == "-" {
		end += 2
	}
	if end == 1 || w.word(end) != "." {
		return 0
	}
	return end
}

// definesTables tells, just after a WITH, one that defines tables from the likes of WITH TIME ZONE.
func (w *sqlWalk) definesTables() bool {
	isDefinition := w.word(1) == "(" || w.word(1) == "as" && w.is(2, "(", "materialized", "not")
	return w.word(0) != "(" && (isDefinition || !w.is(0, "ordinality", "offset", "time", "no", "data"))
}

// startsWrite reports whether the word just read comes before the table that is written. INTO can be left out.
func (w *sqlWalk) startsWrite() bool {
	switch w.word(-1) {
	case "insert", "merge":
		return w.at == 1
	case "overwrite":
		return w.word(-2) == "insert"
	case "update":
		return !w.is(-2, "for", "do", "then", "key", "on")
	case "delete":
		return w.word(0) == "from"
	}
	return w.word(-1) == "into"
}

// level is what stands inside one pair of parentheses or brackets.
type level struct {
	isQuery, inFrom, inWith bool
	// defined are its WITH tables. pending is the one being defined, whose own query may read a table of the same name.
	defined     []string
	pending     string
	isRecursive bool
}

var (
	statementStarts = []string{"select", "with", "insert", "update", "delete", "merge", "create", "table", "copy", "declare", "from", "("}
	clauseStarts    = []string{"where", "group", "having", "order", "limit", "offset", "fetch", "window", "qualify", "union", "intersect", "except", "for", "set", "returning", "when", "do"}
	createModifiers = []string{"or", "replace", "global", "local", "temp", "temporary", "unlogged", "materialized", "external", "transient", "recursive", "secure"}
)

func (w *sqlWalk) statement() (s Statement) {
	if !w.is(0, statementStarts...) {
		return s
	}
	switch w.word(0) {
	case "create":
		w.at++
		w.skip(createModifiers...)
		if w.word(0) != "table" && w.word(0) != "view" {
			return s
		}
		s.IsTemporary = strings.HasPrefix(w.word(-1), "temp")
		w.at++
		s.IsNew = w.word(0) != "if"
		w.skip("if", "not", "exists")
		s.Writes = w.name()
	case "copy":
		if w.at++; w.word(0) != "(" {
			if name := w.name(); name != "" && slices.ContainsFunc(w.tokens, func(t string) bool { return strings.EqualFold(t, "to") }) {
				s.Reads = []string{name}
			}
			return s
		}
	}
	levels, wantsTable := []*level{{}}, false
	for w.at < len(w.tokens) {
		here, word, wanted := levels[len(levels)-1], w.word(0), wantsTable
		w.at, wantsTable = w.at+1, false
		switch {
		case word == "(":
			defines := here.pending != "" && (w.word(-2) == "as" || w.word(-2) == "materialized")
			levels, wantsTable = append(levels, &level{isQuery: wanted || defines, inFrom: wanted}), wanted
		case (word == ")" || word == "]") && len(levels) > 1:
			levels = levels[:len(levels)-1]
			if outer := levels[len(levels)-1]; here.isQuery && outer.pending != "" {
				outer.defined, outer.pending = append(outer.defined, outer.pending), ""
			}
		case w.word(-2) == "." && !isDigits(w.word(-3)): // a column, whatever it is called
		case word == "with" && w.definesTables(), word == "," && here.inWith:
			here.inWith, here.inFrom, here.isRecursive = true, false, here.isRecursive || w.word(0) == "recursive"
			w.skip("recursive")
			if here.pending = plainName(w.name()); here.isRecursive {
				here.defined = append(here.defined, here.pending)
			}
		case word == "select" || word == "values":
			here.isQuery, here.inFrom, here.inWith = true, false, false
		case w.startsWrite():
			if word == "into" && w.skip("temp", "temporary") {
				s.IsTemporary = true
			}
			w.skip("overwrite", "into", "from", "only", "unlogged", "table")
			here.isQuery, here.inWith, s.Writes = true, false, w.name()
		case word == "from" && (here.isQuery || w.at == 1) && w.word(-2) != "distinct", word == "join", word == "using" && s.Writes != "" && !here.inFrom && here.isQuery,
			word == "table" && w.word(0) != "(" && w.is(-2, "", "(", "as", "union", "intersect", "except", "all"):
			here.isQuery, here.inFrom, wantsTable = true, true, true
		case word == "," && here.inFrom, wanted && (word == "only" || word == "lateral"):
			wantsTable = true
		case word == "[": // the commas of an array are none of a FROM's
			levels = append(levels, &level{})
		case slices.Contains(clauseStarts, word) && w.word(-2) != "with": // as in UNNEST(x) WITH OFFSET
			here.inFrom = false
		case wanted:
			w.at--
			from := w.at
			name := w.name()
			w.at = max(w.at, from+1)
			isOwn := slices.ContainsFunc(levels, func(l *level) bool { return slices.Contains(l.defined, plainName(name)) })
			if name != "" && w.word(0) != "(" && !isOwn && !slices.Contains(s.Reads, name) {
				s.Reads = append(s.Reads, name)
			}
		}
	}
	return s
}

func isDigits(word string) bool { return strings.Trim(word, "0123456789") == "" }

func plainName(name string) string { return strings.ToLower(strings.Trim(name, `"`)) }
