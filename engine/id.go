package engine

import (
	"fmt"

	"github.com/noctua-metrics/noctua/engine/duckdb"
)

// ID is SQL for a subject's id. Ids are equal when their text is, a trailing .0 aside.
type ID struct {
	SQL     string
	Integer bool // BIGINT, or else VARCHAR
}

// Text returns the id as text, which every id can be compared as.
func (id ID) Text() string {
	if id.Integer {
		return "CAST(" + id.SQL + " AS VARCHAR)"
	}
	return id.SQL
}

// Equals returns SQL for whether two ids are the same.
func (id ID) Equals(other ID) string {
	if id.Integer && other.Integer {
		return id.SQL + " = " + other.SQL
	}
	return id.Text() + " = " + other.Text()
}

// TextID returns the id that text stands for. Blank text is no id.
func (e *Engine) TextID(text string) ID {
	return ID{SQL: fmt.Sprintf(`CASE WHEN %s LIKE '%%.0' THEN %s WHEN %[1]s <> '' THEN %[1]s END`, text, e.Dialect.KeepGroup.Of(text, `^(-?\d+)\.0$`))}
}

// Group returns SQL that puts each id in one of so many groups, from 0, as if at random and alike on every engine.
func (e *Engine) Group(id ID, groups int, seed uint64) string {
	if !id.Integer {
		return fmt.Sprintf("(%s %% %d)", e.Dialect.Digest.Of(fmt.Sprintf("'%d:' || %s", seed, id.SQL)), groups)
	}
	// A random cubic modulo a prime makes any four ids independent, and no product overflows.
	cubic := duckdb.NewCubic(seed)
	hash := fmt.Sprint(cubic[0])
	for _, coefficient := range cubic[1:] {
		hash = fmt.Sprintf("(%s * (%s %% %d) + %d) %% %[3]d", hash, id.SQL, duckdb.GroupPrime, coefficient)
	}
	return fmt.Sprintf("(abs(%s) %% %d)", hash, groups)
}
