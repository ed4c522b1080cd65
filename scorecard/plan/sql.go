package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// The names of the parts that a statement's rows belong to. docs/experiments.md describes them.
const (
	partOverall  = "overall"
	partSegment  = "segment"
	partHistory  = "history"
	partConflict = "multiple_variants"
	partUnknown  = "unknown_variant"
	partInactive = "inactive"
	partWaiting  = "waiting"
	partBlank    = "blank"
	partCompany  = "company"
	partLatest   = "latest"
	partRepeated = "repeated_key"
)

const (
	sqlDouble  = "DOUBLE PRECISION"
	sqlInteger = "BIGINT"
	sqlText    = "VARCHAR"
	sqlDate    = "DATE"
)

// statement is the SQL of some experiments: the union of a few pipelines, in which each table is used
// once, because Trino works a table out anew wherever it is named.
type statement struct {
	plan        *Plan
	experiments []*Experiment
	// shifted subtracts a common value from each cell's totals before they are added up. It costs a sort.
	shifted bool

	tables     []string
	tableNames names
	parts      []part
	outputs    []output
	outputAt   map[string]int
	widest     int // select list

	// Rows say what they are of by these labels.
	experimentLabels labels[*Experiment]
	feedLabels       labels[Feed]
	moments          map[*Experiment]*pipeline
	percentiles      map[*Experiment]*pipeline
}

type output struct{ name, sqlType string }

var fixedOutputs = []output{
	{"experiment", sqlText}, {"part", sqlText}, {"column", sqlText}, {"dimension", sqlText}, {"segment", sqlText}, {"period", sqlInteger}, {"stratum", sqlText},
	{"day", sqlDate}, {"until", sqlDate}, {"entered", sqlDate}, {"variant", sqlText}, {"pool", sqlText}, {"subjects", sqlInteger}, {"value", sqlDouble},
}

// part is one SELECT of the final union.
type part struct {
	values map[string]string // by output; the others are null
	from   string
}

func newStatement(p *Plan, experiments []*Experiment, shifted bool) *statement {
	s := &statement{
		plan: p, experiments: experiments, shifted: shifted, tableNames: names{}, outputAt: map[string]int{},
		moments: map[*Experiment]*pipeline{}, percentiles: map[*Experiment]*pipeline{},
	}
	for _, out := range fixedOutputs {
		s.output(out.name, out.sqlType)
	}
	type kind struct {
		subject string
		daily   bool
	}
	for _, together := range groupBy(experiments, func(e *Experiment) kind { return kind{e.Subject, e.isRestatedDaily()} }) {
		s.addMoments(together)
	}
	ranked := slices.DeleteFunc(slices.Clone(experiments), func(e *Experiment) bool { return len(e.Percentiles) == 0 })
	for _, together := range groupBy(ranked, func(e *Experiment) string { return e.Subject }) {
		s.addPercentiles(together)
	}
	s.addSourceTotals()
	s.addKeyChecks()
	s.widest = max(s.widest, len(s.outputs))
	return s
}

func (s *statement) String() string {
	selects, taken := make([]string, len(s.parts)), names{}
	for i, p := range s.parts {
		items := make([]string, len(s.outputs))
		for j, out := range s.outputs {
			value, ok := p.values[out.name]
			if items[j] = value; !ok {
				items[j] = null(out.sqlType)
			}
			if i == 0 {
				items[j] += " AS " + engine.Identifier(taken.add(out.name))
			}
		}
		selects[i] = "SELECT " + wrapped(items) + "\nFROM " + p.from
	}
	return "WITH " + strings.Join(s.tables, ",\n") + "\n" + strings.Join(selects, "\nUNION ALL\n") + "\nORDER BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11"
}

// output adds a column to the result, unless it has it, and returns its name.
func (s *statement) output(name, sqlType string) string {
	if _, ok := s.outputAt[name]; !ok {
		s.outputAt[name], s.outputs = len(s.outputs), append(s.outputs, output{name, sqlType})
	}
	return name
}

func (s *statement) label(e *Experiment) string { return s.experimentLabels.of(e, e.Name) }

func (s *statement) feedLabel(feed Feed) string { return s.feedLabels.of(feed, feed.Source.Name) }

// table is a query of the WITH clause.
type table struct {
	name    string
	columns []string
}

// item is a column of a table.
type item struct{ name, sql string }

// selectList prints items, and notes how many there are.
func (s *statement) selectList(items []item) string {
	s.widest = max(s.widest, len(items))
	printed := make([]string, len(items))
	for i, it := range items {
		if printed[i] = it.sql; it.sql != "s."+it.name {
			printed[i] += " AS " + it.name
		}
	}
	return "SELECT " + wrapped(printed)
}

// define adds a query with the given columns to the WITH clause.
func (s *statement) define(name, comment string, columns []item, query string) table {
	t := table{name: engine.Identifier(s.tableNames.add(name))}
	for _, it := range columns {
		t.columns = append(t.columns, it.name)
	}
	s.tables = append(s.tables, fmt.Sprintf("%s AS ( -- %s\n  %s\n)", t.name, comment, query))
	return t
}

// table adds a query that selects items, with whatever follows its FROM.
func (s *statement) table(name, comment string, items []item, from string) table {
	return s.define(name, comment, items, s.selectList(items)+"\n  FROM "+from)
}

// extend adds a query with all the columns of a table, which is s in it, and with more.
func (s *statement) extend(t table, name, comment string, more []item, rest string) table {
	if len(more) == 0 {
		return t
	}
	all := append(kept(t.columns...), more...)
	s.widest = max(s.widest, len(all))
	return s.define(name, comment, all, fmt.Sprintf("SELECT s.*, %s\n  FROM %s AS s%s", strings.TrimPrefix(s.selectList(more), "SELECT "), t.name, rest))
}

// kept returns the columns of s that a table passes on as they are.
func kept(columns ...string) []item {
	items := make([]item, len(columns))
	for i, name := range columns {
		items[i] = item{name, "s." + name}
	}
	return items
}

func groupedBy(keys []item) string {
	sql := make([]string, len(keys))
	for i, key := range keys {
		sql[i] = key.sql
	}
	return "\n  GROUP BY " + wrapped(sql)
}

// scan is a read of a source, with each expression that is needed of it once.
type scan struct {
	*Source
	items []item
	bySQL map[string]string
	taken names
}

func newScan(source *Source) *scan {
	return &scan{Source: source, bySQL: map[string]string{}, taken: names{}}
}

// column returns the name, under the alias r, of an expression over the source.
func (r *scan) column(sql, name string) string {
	if r.bySQL[sql] == "" {
		r.bySQL[sql] = engine.Identifier(r.taken.add(name))
		r.items = append(r.items, item{r.bySQL[sql], sql})
	}
	return "r." + r.bySQL[sql]
}

// read adds a scan, once all of its columns have been asked for, and returns it as r.
func (s *statement) read(r *scan, comment string) string {
	from := r.From
	if r.Where != "" {
		from += "\n  WHERE " + r.Where
	}
	return s.table(r.Name+"_rows", comment, r.items, from+s.plan.Dialect.Fence).name + " AS r"
}

func (s *statement) id(r *scan, feed Feed, subject string) string {
	if s.plan.HasTextIDs(subject) {
		return r.column(feed.ID.Text(), "id")
	}
	return r.column(feed.ID.SQL, "id")
}

// names hands out names that differ, even to an engine that ignores their case and cuts them at 63 bytes.
type names map[string]bool

func (taken names) add(name string) string {
	const longest = 48 // which leaves room for a number and a prefix
	if len(name) > longest {
		name = strings.ToValidUTF8(name[:longest], "")
	}
	for base, n := name, 2; taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprintf("%s_%d", base, n)
	}
	taken[strings.ToLower(name)] = true
	return name
}

// labels tells things apart in a result's rows, though their names may be the same.
type labels[T comparable] struct {
	byThing map[T]string
	things  map[string]T
}

func (l *labels[T]) of(thing T, name string) string {
	if l.things == nil {
		l.byThing, l.things = map[T]string{}, map[string]T{}
	}
	for label, n := name, 2; l.byThing[thing] == ""; label, n = fmt.Sprintf("%s#%d", name, n), n+1 {
		if _, taken := l.things[label]; !taken {
			l.byThing[thing], l.things[label] = label, thing
		}
	}
	return l.byThing[thing]
}

// groupBy returns the things with equal keys, in the order of each group's first.
func groupBy[T any, K comparable](things []T, key func(T) K) [][]T {
	var groups [][]T
	at := map[K]int{}
	for _, thing := range things {
		k := key(thing)
		if _, ok := at[k]; !ok {
			at[k], groups = len(groups), append(groups, nil)
		}
		groups[at[k]] = append(groups[at[k]], thing)
	}
	return groups
}

// wrapped joins a list, breaking lines where they grow long.
func wrapped(items []string) string {
	const width = 110
	var list strings.Builder
	lineStart := 0
	for i, item := range items {
		switch {
		case i == 0:
		case list.Len()-lineStart+len(item) > width:
			lineStart = list.Len()
			list.WriteString(",\n    ")
		default:
			list.WriteString(", ")
		}
		list.WriteString(item)
	}
	return list.String()
}

// values returns a table of the given rows, under an alias that names its columns.
func values(rows []string, alias string) string {
	return "(VALUES " + wrapped(rows) + ") AS " + alias
}

func cast(sql, sqlType string) string { return "CAST(" + sql + " AS " + sqlType + ")" }

func null(sqlType string) string { return cast("NULL", sqlType) }

func double(value float64) string { return cast(strconv.FormatFloat(value, 'e', -1, 64), sqlDouble) }

// when returns a value where all the conditions hold, and else null. An empty condition always holds.
func when(value string, conditions ...string) string {
	return expr.OnlyIf(expr.And(conditions...), value)
}

func plus(sql string, offset int64) string {
	switch {
	case offset > 0:
		return fmt.Sprintf("%s + %d", sql, offset)
	case offset < 0:
		return fmt.Sprintf("%s - %d", sql, -offset)
	}
	return sql
}

// quantile returns SQL for an exact percentile of the values in the window named cell, which are
// ranked from 0. It interpolates as stats.Rank does.
func quantile(value, rank, count, share string) string {
	position := fmt.Sprintf("%s * (%s - 1)", share, count)
	below := atOrBelow(value, rank, count, share)
	return fmt.Sprintf("%s + (%s - floor(%[2]s))\n      * (min(%s) OVER cell - %[1]s)", below, position, when(value, rank+" >= "+position))
}

// atOrBelow returns SQL for the value from which quantile interpolates.
func atOrBelow(value, rank, count, share string) string {
	return "max(" + when(value, fmt.Sprintf("%s <= %s * (%s - 1)", rank, share, count)) + ") OVER cell"
}
