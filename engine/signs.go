package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/noctua-metrics/noctua/engine/textfile"
	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/dialect"
	"github.com/noctua-metrics/noctua/internal/expr"
)

var (
	// ErrChanged says that data changed while a result was being worked out from them.
	ErrChanged = textfile.ErrChanged
	// ErrNoSign says that nothing short of reading a table tells whether it has changed.
	ErrNoSign = errors.New("has no sure sign of change")
)

// sign is what a probe found of a warehouse's table.
type sign struct {
	version, shape string
	stamp          dialect.Form
}

// WatchTable gives a warehouse's table a fingerprint, where it has a sign of change that is sure. Facts
// about it are then cached as those of files are.
func (t *Table) WatchTable(ctx context.Context) {
	t.sign = sync.OnceValues(func() (sign, error) { return t.probeSign(ctx, t.engine.Dialect.Signs) })
	t.fingerprint = func() (string, error) {
		s, err := t.sign()
		return cache.Key(fmt.Sprint(t.engine.backend), t.sql, s.version, s.shape), err
	}
}

func (t *Table) probeSign(ctx context.Context, signs []dialect.Sign) (found sign, err error) {
	for _, s := range signs {
		sql := s.Probe.Of(t.sql, expr.Quote(t.sql), strings.TrimSuffix(t.sql, `"`))
		// It fails, or has no row, for another kind of table.
		err := t.engine.backend.Query(ctx, sql, func(batch arrow.RecordBatch) error {
			if row := (Row{batch, 0}); batch.NumRows() == 1 {
				found = sign{row.Text(0), row.Text(1), s.Stamp}
			}
			return nil
		})
		if t.engine.IsOwn(ctx, err) || err == nil && found.version != "" {
			return found, err
		}
	}
	return sign{}, ErrNoSign
}

// varying matches what can give a query other rows from the same data.
var varying = regexp.MustCompile(`(?i)\b(rand|random\w*|shuffle|setseed|uuid\w*|gen_random_uuid|now|today|age|ago|nextval|currval|getenv|getvariable|\w*timestamp|txid_current)\s*\(|` +
	`\b(current_(date|time|timestamp|local\w+|user|role|groups|schema|catalog|database|setting|query\w*)|session_user|get_current_\w+|localtime|localtimestamp|tablesample|using\s+sample)\b|` +
	`\b(date|timestamp|timestamptz|zone)\s+'(now|today|yesterday|tomorrow)'|'(now|today|yesterday|tomorrow)'(\s*::\s*|\s+as\s+)(date|time)`)

// Varying returns the first thing in a query that depends on the clock or on chance, or "".
func Varying(sql string) string {
	for _, match := range varying.FindAllString(strings.ToLower(sql), -1) {
		if name := strings.TrimRight(match, "( \t\r\n"); !slices.Contains([]string{"to_timestamp", "make_timestamp", "timestamp", "from_iso8601_timestamp"}, name) {
			return name
		}
	}
	return ""
}

// WatchQuery tells the changes of a query over nothing but its inputs by theirs, if it has the same rows for
// as long as they do. On a warehouse any function may be somebody's own, so the caller must see to those.
func (t *Table) WatchQuery(ctx context.Context) {
	if Varying(t.derivation.sql) != "" {
		return
	}
	inputs := t.sortedInputs()
	t.prints = sync.OnceValues(func() (prints []string, err error) {
		prints = make([]string, len(inputs))
		for i := 0; i < len(inputs) && err == nil; i++ {
			prints[i], err = inputs[i].Print(ctx)
		}
		return prints, err
	})
	if !t.engine.IsEmbedded() {
		return
	}
	t.inputs = inputs
	t.fingerprint = sync.OnceValues(func() (string, error) {
		parts := []any{t.Definition()}
		for _, input := range inputs {
			fingerprint, err := input.Fingerprint()
			if parts = append(parts, fingerprint); err != nil {
				return "", err
			}
		}
		return cache.Key(parts...), nil
	})
}

func (t *Table) sortedInputs() (inputs []*Table) {
	for _, name := range slices.Sorted(maps.Keys(t.derivation.inputs)) {
		inputs = append(inputs, t.derivation.inputs[name])
	}
	return inputs
}

// InputsStillPrint is StillPrints for all that a watched query reads.
func (t *Table) InputsStillPrint(ctx context.Context) error {
	prints, err := t.prints()
	for i, input := range t.sortedInputs() {
		if err == nil {
			err = input.StillPrints(ctx, prints[i])
		}
	}
	return err
}

// Fingerprint returns a key that changes when the rows do, and may change when they do not; or ErrNoSign.
func (t *Table) Fingerprint() (string, error) {
	if t.fingerprint == nil {
		return "", ErrNoSign
	}
	return t.fingerprint()
}

// Unchanged fails with ErrChanged if the rows may no longer be those of the Fingerprint.
func (t *Table) Unchanged(ctx context.Context) error {
	_, err := t.Fingerprint()
	same := err == nil && t.engine.stillHeld(unprinted(t.files)) == nil
	for _, input := range t.inputs {
		same = same && input.Unchanged(ctx) == nil
	}
	if same && t.sign != nil {
		then, _ := t.sign()
		now, err := t.probeSign(ctx, t.engine.Dialect.Signs)
		same = err == nil && now == then
	}
	if !same {
		return fmt.Errorf("%s %w", t.Label, ErrChanged)
	}
	return nil
}

// Stamp returns SQL for an aggregate whose text, with their count, changes when any of a group's rows does.
func (t *Table) Stamp(alias string) string {
	if t.sign != nil {
		if s, err := t.sign(); err == nil && s.stamp != "" {
			return s.stamp.Of(alias)
		}
	}
	var fields []string
	for _, field := range slices.Sorted(maps.Keys(t.types)) {
		fields = append(fields, alias+"."+field)
	}
	return t.engine.Dialect.Checksum.Of(strings.Join(fields, ", "))
}

// Shape is what stamps do not show: which table it is, and what its values stand for.
func (t *Table) Shape() string {
	switch {
	case t.engine.IsEmbedded():
		return ""
	case t.derivation != nil:
		return t.Definition()
	case t.sign == nil:
		return t.sql
	}
	s, _ := t.sign() // with none there is no more to it
	return t.sql + s.shape
}

// FieldType tells a field, by its quoted name, from another that once had that name.
func (t *Table) FieldType(field string) string { return t.types[field] }

// Print returns a key that changes when the rows do, and seldom otherwise. It reads a table that has no better sign.
func (t *Table) Print(ctx context.Context) (string, error) {
	if t.prints != nil {
		prints, err := t.prints()
		return cache.Key(t.Definition(), prints), err
	}
	if fingerprint, err := t.Fingerprint(); err == nil && t.sign == nil {
		return cache.Key(t.family, fingerprint), nil
	}
	return Remember(ctx, "print", []*Table{t}, func() (string, error) { return t.stampAll(ctx) })
}

// StillPrints fails with ErrChanged unless the table has the rows that it had when Print was called.
func (t *Table) StillPrints(ctx context.Context, then string) error {
	if t.prints != nil && !t.isCopy {
		return t.InputsStillPrint(ctx)
	}
	changed := t.Unchanged(ctx)
	if _, err := t.Fingerprint(); changed == nil || err == nil && t.sign == nil {
		return changed
	}
	if now, err := t.stampAll(ctx); err != nil || now == then {
		return err
	}
	return changed
}

func (t *Table) stampAll(ctx context.Context) (stamp string, err error) {
	err = t.engine.Rows(ctx, fmt.Sprintf("SELECT count(*), %s FROM %s", t.Stamp("t"), t.From("t")), func(row Row) error {
		stamp = cache.Key(t.Shape(), t.types, row.Int(0), row.Text(1))
		return nil
	})
	return stamp, err
}
