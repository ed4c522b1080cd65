package engine

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/internal/expr"
)

const namePart = `"(?:[^"\x00]|"")+"|[\pL\pN_$-]+`

var (
	namePartPattern  = regexp.MustCompile(namePart)
	tableNamePattern = regexp.MustCompile(`^(?:` + namePart + `)(?:\.(?:` + namePart + `)){1,2}$`)
)

// ErrTableName is a table's name that is not schema.name or catalog.schema.name. A bare one could be
// taken for a table that a query defines for itself.
var ErrTableName = errors.New("this is not a table's full name")

// TableSQL returns a table's name as SQL, in which two spellings of one name are equal. As in SQL, case
// counts only inside double quotes.
func TableSQL(name string) (string, error) {
	if name = strings.TrimSpace(name); !tableNamePattern.MatchString(name) {
		return "", ErrTableName
	}
	return namePartPattern.ReplaceAllStringFunc(name, func(part string) string {
		if strings.HasPrefix(part, `"`) {
			return part
		}
		return Identifier(strings.ToLower(part))
	}), nil
}

// MayBeOneTable reports whether two names could be of one table. One with no catalog could be in any, and
// Trino ignores case even in quotes.
func MayBeOneTable(a, b string) bool {
	x, y := namePartPattern.FindAllString(a, -1), namePartPattern.FindAllString(b, -1)
	shared := min(len(x), len(y))
	return slices.EqualFunc(x[len(x)-shared:], y[len(y)-shared:], func(p, q string) bool { return strings.EqualFold(strings.Trim(p, `"`), strings.Trim(q, `"`)) })
}

// OpenTable opens a warehouse's table or view, whose timestamps with no zone are in the one given.
func (e *Engine) OpenTable(ctx context.Context, name string, zone *time.Location) (*Table, error) {
	sql, err := TableSQL(name)
	if err != nil {
		return nil, err
	}
	table := &Table{engine: e, Label: strings.TrimSpace(name), sql: sql}
	table.leaveUnnumbered()
	return table, table.describe(ctx, zone)
}

// leaveUnnumbered is for a warehouse's rows, which have no place. Their ids hold only within one scan.
func (t *Table) leaveUnnumbered() { t.rowID, t.place = "row_number() OVER ()", expr.Quote(t.Label) }
