package pgsql

import (
	"errors"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/pganalyze/pg_query_go/v6/parser"

	"github.com/noctua-metrics/noctua/internal/expr"
)

// Parse reads the statements of one message.
func Parse(text string) ([]Statement, error) {
	if err := CheckText(text); err != nil {
		return nil, err
	}
	if len(text) > expr.MaxTokens { // or else it cannot have that many
		scanned, err := pg.Scan(text)
		if err != nil {
			return nil, syntaxError(err, text)
		}
		if expr.IsTooLong(scanned.Tokens) {
			return nil, Errorf(TooComplex, "the SQL is too long; the limit is %d tokens, with a list of values counted as one", expr.MaxTokens)
		}
	}
	tree, err := pg.Parse(text)
	if err != nil {
		return nil, syntaxError(err, text)
	}
	statements := make([]Statement, len(tree.Stmts))
	for i, raw := range tree.Stmts {
		statements[i] = Statement{Text: text, Tree: raw.Stmt}
	}
	return statements, nil
}

// CheckText refuses what PostgreSQL would not take for text.
func CheckText(text string) error {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return Errorf(BadEncoding, "this holds bytes that are not UTF-8 text; set the client's encoding to UTF8")
	}
	return nil
}

func syntaxError(err error, text string) error {
	fault := Errorf(Syntax, "%.300s", err)
	if failure, ok := errors.AsType[*parser.Error](err); ok && failure.Cursorpos > 0 {
		characters := []rune(text)
		fault.Position = len(string(characters[:min(failure.Cursorpos-1, len(characters))])) + 1
	}
	return fault
}
