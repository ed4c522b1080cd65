package expr

import (
	"errors"
	"fmt"
	"sort"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/pganalyze/pg_query_go/v6/parser"
)

// Limits on one expression. The parser recurses in C, where a long chain of operators would
// overflow the stack and end the process.
const (
	MaxTokens = 2000 // a list of literals counts as one
	MaxBytes  = 1 << 20
)

// grammarWords are the only keywords that cannot be bare names.
var grammarWords = wordSet("and or not in is null true false like ilike between case when then else end cast as distinct from")

// literalTypes are keywords only in front of a string: date '2026-03-01'.
var literalTypes = wordSet("date timestamp interval")

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// statement is an expression wrapped for PostgreSQL's parser. Each name is swapped for a
// placeholder, which frees it from keywords, case folding and the cut at 63 bytes.
type statement struct {
	text   string
	sql    string
	tokens []token
	names  map[string]string // by placeholder
}

type token struct {
	*pg.ScanToken
	text  string
	inSQL int
}

func (t token) isName() bool {
	return t.Token == pg.Token_IDENT || t.KeywordKind != pg.KeywordKind_NO_KEYWORD && !grammarWords[strings.ToLower(t.text)]
}

// IsTooLong reports whether tokens are more than can be parsed safely.
func IsTooLong(tokens []*pg.ScanToken) bool {
	isValue := func(t *pg.ScanToken) bool {
		return t.Token == pg.Token_SCONST || t.Token == pg.Token_ICONST || t.Token == pg.Token_FCONST || t.Token == pg.Token_PARAM
	}
	count := 0
	var last, beforeLast *pg.ScanToken
	for _, t := range tokens {
		if t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT {
			continue
		}
		if count++; beforeLast != nil && isValue(t) && last.Token == pg.Token_ASCII_44 && isValue(beforeLast) {
			count -= 2
		}
		if last, beforeLast = t, last; count > MaxTokens {
			return true
		}
	}
	return false
}

func newStatement(text string) (*statement, error) {
	tokens, err := scan(text)
	if err != nil {
		return nil, err
	}
	s := &statement{text: text, tokens: tokens, names: map[string]string{}}
	sql := []byte("SELECT WHERE (")
	for i, t := range tokens {
		tokens[i].inSQL = len(sql)
		word := t.text
		if t.isName() && !s.staysKeyword(i) {
			word = fmt.Sprintf("n%d", i)
			s.names[word] = unquoteName(t.text)
		}
		sql = append(append(sql, word...), ' ')
	}
	s.sql = string(sql) + ")"
	return s, nil
}

// staysKeyword reports whether the word at i is syntax there, and not a name.
func (s *statement) staysKeyword(i int) bool {
	word := func(i int) string {
		if i < 0 || i >= len(s.tokens) {
			return ""
		}
		return strings.ToLower(s.tokens[i].text)
	}
	switch {
	case word(i-1) == "::", word(i-1) == "as", word(i) == "precision" && word(i-1) == "double":
		return true
	case word(i) == "extract":
		return word(i+1) == "("
	}
	return literalTypes[word(i)] && strings.HasPrefix(word(i+1), "'")
}

func unquoteName(text string) string {
	if strings.HasPrefix(text, `"`) {
		return strings.ReplaceAll(text[1:len(text)-1], `""`, `"`)
	}
	return text
}

// offset maps a byte offset in the wrapped statement back to the expression.
func (s *statement) offset(inSQL int) int {
	if inSQL >= len(s.sql)-1 {
		return len(s.text)
	}
	after := sort.Search(len(s.tokens), func(i int) bool { return s.tokens[i].inSQL > inSQL })
	return int(s.tokens[max(after-1, 0)].Start)
}

// scan splits the text into tokens, and refuses what could be more than one expression.
func scan(text string) ([]token, error) {
	if len(text) > MaxBytes {
		return nil, &Error{0, "the expression is too long", fmt.Sprintf("the limit is %d bytes", MaxBytes)}
	}
	if at := strings.IndexByte(text, 0); at >= 0 || text != strings.ToValidUTF8(text, "") {
		return nil, &Error{max(at, 0), "the expression holds bytes that are not text", "retype it"}
	}
	scanned, err := pg.Scan(text)
	if err != nil {
		message, _, _ := strings.Cut(err.Error(), " at or near")
		return nil, &Error{cursor(err, text), message, `put text in 'single quotes', and names with spaces or punctuation in "double quotes"`}
	}
	if IsTooLong(scanned.Tokens) {
		return nil, &Error{0, "the expression is too long", fmt.Sprintf("the limit is %d tokens; split it into several definitions", MaxTokens)}
	}
	var tokens []token
	depth := 0
	for _, st := range scanned.Tokens {
		t := token{ScanToken: st, text: text[st.Start:st.End]}
		switch {
		case st.Token == pg.Token_SQL_COMMENT || st.Token == pg.Token_C_COMMENT:
			continue
		case t.text == "(":
			depth++
		case t.text == ")":
			depth--
		case t.text == ";":
			return nil, &Error{int(st.Start), `unexpected ";"`, "a value is exactly one expression"}
		}
		if depth < 0 {
			return nil, &Error{int(st.Start), `this ")" closes nothing`, "remove it"}
		}
		tokens = append(tokens, t)
	}
	switch {
	case len(tokens) == 0:
		return nil, &Error{0, "the expression is empty", "write a column or an expression"}
	case depth > 0:
		return nil, &Error{len(text), `a "(" is never closed`, `add the ")"`}
	}
	return tokens, nil
}

// cursor returns the byte offset of a parser error, which counts characters from 1.
func cursor(err error, text string) int {
	if failure, ok := errors.AsType[*parser.Error](err); ok {
		characters := 0
		for offset := range text {
			if characters++; characters >= failure.Cursorpos {
				return offset
			}
		}
	}
	return len(text)
}

func (s *statement) syntaxError(err error) error {
	at := s.offset(cursor(err, s.sql))
	for i, t := range s.tokens {
		if int(t.Start) != at {
			continue
		}
		hint := "see docs/expressions.md for the syntax"
		switch {
		case i > 0 && t.isName() && s.tokens[i-1].isName():
			hint = fmt.Sprintf(`double-quote a name with spaces: "%s %s"`, s.tokens[i-1].text, t.text)
		case grammarWords[strings.ToLower(t.text)]:
			hint = fmt.Sprintf(`if %s is a name, double-quote it: "%[1]s"`, t.text)
		}
		return &Error{at, fmt.Sprintf("unexpected %q", t.text), hint}
	}
	return &Error{at, "the expression stops too soon", "finish it, or remove the last operator"}
}
