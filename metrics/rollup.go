package metrics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/engine/ledger"
	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// rollupFormat changes when the same SQL would be stored in another way.
const rollupFormat = 1

// RollupKind is the kind of a rollup's nodes in the ledger.
const RollupKind = "rollup"

// RollupNode names a rollup's table of events or, with daily, of the rows that are present on each day.
func RollupNode(rollup *configs.Rollup, daily bool) ledger.Node {
	if daily {
		return ledger.Node{Kind: RollupKind, Name: rollup.Name + " (daily)"}
	}
	return ledger.Node{Kind: RollupKind, Name: rollup.Name}
}

// Ledger opens the record of what has been built.
func (m *Model) Ledger() (*ledger.Ledger, error) {
	l, err := ledger.Open(m.Engine, m.Project.Scratch.Value)
	if errors.Is(err, engine.ErrSchemaName) {
		err = m.Project.Scratch.Problem(-1, err.Error(), "write schema or catalog.schema")
	}
	return l, err
}

// WithoutRollups returns a model that reads only the sources themselves.
func (m *Model) WithoutRollups() *Model {
	raw := *m
	raw.noRollups, raw.noCopies = true, true
	return &raw
}

func (m *Model) rollupsOf(source *configs.Source) (rollups []*configs.Rollup) {
	for _, rollup := range m.Project.Rollups.All() {
		if !rollup.Broken && strings.EqualFold(rollup.Source.Value, source.Name) {
			rollups = append(rollups, rollup)
		}
	}
	return rollups
}

// hasRollups reports whether rollups may stand in for a source.
func (m *Model) hasRollups(source *configs.Source) bool {
	return !m.noRollups && len(m.rollupsOf(source)) > 0
}

// layout is what a rollup's rows are grouped by. Each of its columns is named by a hash of what decides
// its values, so one that was built before a change is simply not found, and the others still serve.
type layout struct {
	rollup *configs.Rollup
	rows   *Rows
	clock  engine.Clock
	// timed is the rows with only the joins that their time needs.
	timed Rows
	// basis is a hash of what decides which rows each day has.
	basis string
	keys  []keyColumn
}

// keyColumn is a dimension as text, or as another type that a filter may read it as.
type keyColumn struct {
	name  string
	value phrase
}

func columnName(prefix string, parts ...any) string { return prefix + cache.Key(parts...)[:20] }

func (m *Model) newLayout(ctx context.Context, rollup *configs.Rollup, daily bool) (*layout, error) {
	source, ok := m.Project.Sources.Get(rollup.Source.Value)
	if !ok || rollup.Broken {
		return nil, ErrBroken
	}
	return m.layoutOf(ctx, rollup, source, daily)
}

func (m *Model) layoutOf(ctx context.Context, rollup *configs.Rollup, source *configs.Source, daily bool) (*layout, error) {
	rows, err := m.Rows(ctx, source)
	if err != nil {
		return nil, err
	}
	l := &layout{rollup: rollup, rows: rows, clock: m.Engine.ExpressionClock("NULL", expr.Date, m.Project.Timezone)}
	if rows.daily = daily; daily || source.Time.IsSet() {
		if l.clock, err = rows.Clock(); err != nil {
			return nil, err
		}
	}
	l.timed = *rows
	time := l.clock.SQL
	if daily {
		if time, err = rows.presence(); err != nil {
			return nil, err
		}
	}
	timePhrase, err := rows.phrase(time)
	l.basis = cache.Key(rollupFormat, timePhrase.meaning(), l.clock.DatesOnly, l.clock.Zone.String(), m.Project.Timezone.String(), rows.root.table.Shape())
	faults := []error{err}
	for _, name := range rollup.Dimensions {
		faults = append(faults, l.addDimension(name))
	}
	return l, errors.Join(faults...)
}

// presence returns the SQL that decides on which days a row with a `valid` interval is present.
func (r *Rows) presence() (string, error) {
	i, err := r.interval()
	if err != nil {
		return "", err
	}
	clock, _ := r.Clock()
	i.compareWith(r, clock)
	return i.start + ", " + i.end, nil
}

func (l *layout) addDimension(name configs.Text) error {
	r := l.rows
	dimension, found, err := r.model.FindDimension(r.root.source, name)
	if err != nil {
		return err
	}
	if !found {
		return UnknownDimension(name, fmt.Sprintf("source %q", r.root.source.Name), r)
	}
	value, err := r.dimension(r.root, dimension)
	if err != nil {
		return err
	}
	label, err := value.Label(r.dialect())
	if err != nil {
		return err
	}
	readings := []string{label}
	column, isColumn := l.columnOf(dimension)
	for _, t := range []expr.Type{expr.Number, expr.Boolean, expr.Date} {
		// Another reading could stop the build at a value that no query reads in that way.
		if isColumn && column.Keeps(t) || !isColumn && t == value.Type && t != expr.Number {
			if sql, err := value.As(t); err == nil {
				readings = append(readings, sql)
			}
		}
	}
	if sql, err := value.As(expr.Number); err == nil && !isColumn && value.Type == expr.Number {
		if sqlType, err := r.typeOf(sql); err == nil && engine.IsStorable(sqlType) {
			readings = append(readings, sql)
		}
	}
	for _, sql := range readings {
		p, err := r.phrase(sql)
		if err != nil {
			return err
		}
		key := keyColumn{columnName("k", p.meaning()), p}
		if p.hasFields() && !slices.ContainsFunc(l.keys, func(k keyColumn) bool { return k.name == key.name }) {
			l.keys = append(l.keys, key)
		}
	}
	return nil
}

// typeOf returns the engine's type for SQL over the rows.
func (r *Rows) typeOf(sql string) (string, error) {
	typed := *r
	typed.days = []calendar.Range{{}}
	from, err := typed.From()
	if err != nil {
		return "", err
	}
	sql = "SELECT " + sql + " FROM " + from
	return engine.Remember(r.ctx, "type of "+sql, r.tables(), func() (string, error) { return r.model.Engine.TypeOf(r.ctx, sql) })
}

func (l *layout) columnOf(dimension Dimension) (*engine.Column, bool) {
	end, err := l.rows.follow(l.rows.root, dimension.Path)
	if err != nil {
		return nil, false
	}
	return end.table.Column(dimension.Definition.Expr.Value)
}

// measure is a column of totals.
type measure struct {
	name string
	agg  configs.Agg
	Operand
}

// rowCount is the measure that every rollup has.
var rowCount = measure{name: columnName("m", configs.Count, []string(nil), ""), agg: configs.Count}

// split returns the column that an aggregate of some rows comes from. What its filter asks of the keys
// is left to be asked of the rollup's rows, so that metrics which differ only in that share a column.
// With no keys, the column is the aggregate's own.
func (r *Rows) split(keys []keyColumn, agg configs.Agg, operand Operand) (m measure, onKeys string, uses []string, err error) {
	filter, err := r.phrase(operand.Filter)
	if err != nil {
		return m, "", nil, err
	}
	m.agg, m.Value = agg, operand.Value
	var meanings []string
	for _, condition := range filter.conditions() {
		if sql, used, ok := condition.rewrite(keys); ok {
			onKeys, uses = expr.And(onKeys, sql), append(uses, used...)
		} else {
			m.Filter, meanings = expr.And(m.Filter, condition.sql()), append(meanings, condition.meaning())
		}
	}
	value, err := r.phrase(operand.Value)
	m.name = columnName("m", agg, meanings, value.meaning())
	return m, onKeys, uses, err
}

// sizeOf returns SQL for the size of a sum's value, which tells rounding from a small sum.
func sizeOf(value string) string { return "abs(" + value + ")" }
