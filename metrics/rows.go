package metrics

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/dialect"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Rows writes SQL over one source's rows, and gathers the joins that the SQL needs. Ask it for every
// expression first, and for From last.
type Rows struct {
	ctx   context.Context // for opening the sources that expressions turn out to need
	model *Model
	root  *relation
	joins []*relation
	notes []string
	// daily repeats each row for every day of its `valid` interval that is in days.
	daily bool
	// days are the only ones that the SQL has to be right for, if they are known.
	days        []calendar.Range
	conversions []*conversionJoin
	// known is the clock, for the rows that are counted to settle it.
	known *engine.Clock
	// resolving holds the definitions being expanded, to catch one that needs itself.
	resolving []configs.Text
	// sample is set where only some subjects are read, and narrowed is then the table to read them from.
	sample   *sampledRows
	narrowed *engine.Table
}

// Rows starts on a source.
func (m *Model) Rows(ctx context.Context, source *configs.Source) (*Rows, error) {
	r := &Rows{ctx: ctx, model: m}
	var err error
	r.root, err = r.open(source, engine.Identifier(source.Name))
	return r, err
}

// RowsOf starts on an aggregate's source, as the aggregate sees it.
func (m *Model) RowsOf(ctx context.Context, aggregate Aggregate) (*Rows, error) {
	r, err := m.Rows(ctx, aggregate.Source)
	r.daily = aggregate.IsDaily()
	return r, err
}

// Over says which days the SQL has to be right for. Until then, From leaves out what conversions need.
func (r *Rows) Over(days calendar.Range) { r.days = []calendar.Range{days} }

func (r *Rows) dialect() *dialect.Dialect { return r.model.Engine.Dialect }

// Source returns the source whose rows these are.
func (r *Rows) Source() *configs.Source { return r.root.source }

// Notes returns the caveats of the tables and columns used so far.
func (r *Rows) Notes() []string { return r.notes }

func (r *Rows) note(notes ...string) { r.notes = grid.AppendNew(r.notes, notes...) }

// From returns the FROM clause's items, having made sure that no join can multiply a row.
func (r *Rows) From() (string, error) { return r.fromWith(r.joins) }

func (r *Rows) fromWith(joins []*relation) (string, error) {
	from := cmp.Or(r.narrowed, r.root.table).From(r.root.alias)
	if r.daily {
		days, err := r.dailyJoin()
		if err != nil {
			return "", err
		}
		from += days
	}
	joined, err := r.printJoins(joins)
	if from += joined; err != nil || len(r.days) == 0 {
		return from, err
	}
	for _, conversion := range r.conversions {
		join, err := conversion.print(r)
		if err != nil {
			return "", err
		}
		from += join
	}
	return from, nil
}

func (r *Rows) printJoins(joins []*relation) (sql string, err error) {
	for _, join := range joins {
		rows, err := r.uniqueRows(join)
		if err != nil {
			return "", err
		}
		sql += "\nLEFT JOIN (" + rows + ") AS " + join.alias + " ON " + join.on
	}
	return sql, nil
}

// tables returns all that the FROM clause reads, but for conversions.
func (r *Rows) tables() []*engine.Table {
	tables := []*engine.Table{r.root.table}
	for _, join := range r.joins {
		tables = append(tables, join.table)
	}
	return tables
}

// Filter returns SQL for whether all the filters hold, and "" if there are none.
func (r *Rows) Filter(filters ...configs.Text) (string, error) {
	sql, _, err := r.filter(filters)
	return sql, err
}

func (r *Rows) filter(filters []configs.Text) (_ string, _ expr.Choice, err error) {
	values, conditions := make([]expr.Value, len(filters)), make([]string, len(filters))
	for i, filter := range filters {
		if values[i], conditions[i], err = r.typed(filter, dimensionsFirst, expr.Boolean); err != nil {
			return "", expr.Choice{}, err
		}
	}
	return expr.And(conditions...), expr.Conjunction(values, conditions), nil
}

// Label returns a column or expression as text, with null for blank.
func (r *Rows) Label(text configs.Text) (string, error) {
	value, err := r.evaluate(r.root, text, columnsFirst)
	if err != nil {
		return "", err
	}
	return value.Label(r.dialect())
}

// Segment returns SQL for a dimension's value as text. Both null and the empty text mean blank.
func (r *Rows) Segment(dimension Dimension) (string, error) {
	value, err := r.dimension(r.root, dimension)
	if err != nil {
		return "", err
	}
	return value.Label(r.dialect())
}

// Subject returns the id of the named subject, if the source has it.
func (r *Rows) Subject(subject string) (id engine.ID, found bool, err error) {
	key, found := subjectKey(r.root.source, subject)
	if found {
		id, err = r.id(r.root, key)
	}
	return id, found, err
}

// Linked returns the id of one of the subjects that the source links.
func (r *Rows) Linked(key configs.Key) (engine.ID, error) { return r.id(r.root, key.Column) }

// RowID returns an id that makes each row its own subject.
func (r *Rows) RowID() engine.ID { return r.root.table.RowID(r.root.alias) }

// SubjectNames lists the subjects that a source's rows have.
func SubjectNames(source *configs.Source) []string {
	var names []string
	for _, key := range slices.Concat(source.Subjects, source.Describes) {
		names = append(names, key.Subject)
	}
	return names
}

func subjectKey(source *configs.Source, subject string) (configs.Text, bool) {
	for _, key := range slices.Concat(source.Subjects, source.Describes) {
		if strings.EqualFold(key.Subject, strings.TrimSpace(subject)) {
			return key.Column, true
		}
	}
	return configs.Text{}, false
}

// Operand is what an aggregate takes from each row.
type Operand struct {
	// Filter says which rows count; "" for all.
	Filter string
	// Value is "" for a count, a BIGINT or VARCHAR for a distinct count, and otherwise a DOUBLE.
	// Rows where it is null do not count.
	Value string
	// Choice is the filter in another form, if it has a Key.
	Choice expr.Choice
}

// Operand returns the SQL that feeds an aggregate of these rows.
func (r *Rows) Operand(aggregate Aggregate) (Operand, error) {
	filter, choice, err := r.filter(aggregate.Where)
	if err == nil && aggregate.Subject.IsSet() {
		return r.conversionOperand(aggregate, filter)
	}
	if err != nil || !aggregate.Of.IsSet() {
		return Operand{Filter: filter, Choice: choice}, err
	}
	switch aggregate.Agg {
	case configs.Count:
		present, err := r.present(aggregate.Of)
		return Operand{Filter: expr.And(filter, present), Choice: choice.And(present)}, err
	case configs.Distinct:
		key, err := r.distinctKey(aggregate.Of)
		return Operand{filter, key, choice}, err
	}
	_, number, err := r.typed(aggregate.Of, columnsFirst, expr.Number)
	return Operand{filter, "CAST(" + number + " AS DOUBLE PRECISION)", choice}, err
}

// present returns SQL for whether a row has a value.
func (r *Rows) present(of configs.Text) (string, error) {
	value, err := r.evaluate(r.root, of, columnsFirst)
	if err != nil {
		return "", err
	}
	return value.Present(r.dialect())
}

// filled is present for counting a column's days, which takes in rows that the metric leaves out. Once some value
// has failed to be worked out, it leniently asks only for the columns that the value needs.
func (r *Rows) filled(of configs.Text, leniently bool) (string, error) {
	value, err := r.evaluate(r.root, of, columnsFirst)
	if err != nil {
		return "", err
	}
	if _, isColumn := r.root.table.Column(of.Value); isColumn || leniently {
		return value.Supplied(r.dialect()), nil
	}
	return value.Present(r.dialect())
}

func (r *Rows) distinctKey(of configs.Text) (string, error) {
	column, isColumn := r.column(r.root, of.Value)
	for _, key := range slices.Concat(r.root.source.Subjects, r.root.source.Describes) {
		if isColumn && engine.FoldName(key.Column.Value) == engine.FoldName(of.Value) || !isColumn && strings.EqualFold(key.Subject, of.Value) {
			id, err := r.id(r.root, key.Column)
			return id.SQL, err
		}
	}
	if isColumn && column.IsInteger() {
		id, err := column.ID(r.root.alias)
		return id.SQL, err
	}
	label, err := r.Label(of)
	return "nullif(" + label + ", '')", err
}

// Values returns the commonest values of SQL for text, other than blank.
func (r *Rows) Values(label string, limit int) ([]string, error) {
	from, err := r.From()
	if err != nil {
		return nil, err
	}
	var values []string
	sql := fmt.Sprintf("SELECT %s FROM %s WHERE %[1]s <> '' GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT %[3]d", label, from, limit)
	err = r.model.Engine.Rows(r.ctx, sql, func(row engine.Row) error {
		values = append(values, row.Text(0))
		return nil
	})
	return values, err
}

// UnknownDimension explains that none of the sources can be cut by the name.
func UnknownDimension(name configs.Text, whose string, sources ...*Rows) error {
	var known []string
	for _, r := range sources {
		known = append(known, r.model.DimensionNames(r.root.source)...)
	}
	hint := dimensionHint(name.Value, slices.Compact(slices.Sorted(slices.Values(known))))
	for _, r := range sources {
		if _, isColumn := r.root.table.Column(name.Value); isColumn {
			hint = fmt.Sprintf("it is a column: add it to the `dimensions` of source %q", r.root.source.Name)
		}
	}
	return name.Problem(0, fmt.Sprintf("%s cannot be cut by %q", whose, name.Value), hint)
}

// dimensionHint lists the dimensions that can be used, after the nearest if one is near.
func dimensionHint(name string, known []string) string {
	const listed = 40
	hint := configs.Suggest(name, "dimensions", known)
	if len(known) == 0 {
		return "its sources share no dimension; list some under their `dimensions`"
	}
	list := "it can be cut by " + strings.Join(known[:min(len(known), listed)], ", ")
	if len(known) > listed {
		list += fmt.Sprintf(" and %d more, which `noctua metrics NAME` lists", len(known)-listed)
	}
	if strings.HasPrefix(hint, "did you mean") {
		return hint + " Otherwise " + list
	}
	return list
}
