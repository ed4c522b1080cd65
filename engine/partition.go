package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// Partition is the columns by which a table's rows are filed in time. Engines skip partitions only for
// a comparison of the bare column with a constant, in the column's own collation. So constants are
// written just as its values are, and then sort alike in any collation.
type Partition struct {
	fields []partitionField // one for a whole date, or the year, month and day
	layout string           // of the fields' labels, joined by spaces
	grain  calendar.Grain
	// A row is filed at most so many days before and after its time.
	early, late calendar.Date
}

type partitionField struct {
	sql, label string
	clock      Clock // of dates and timestamps
	isText     bool
}

// ErrPartition is a column that cannot be a partition in time.
var ErrPartition = errors.New("cannot be a partition")

// zoneSlack is how far a row's day can differ between the project's zone and that of its partitions.
const zoneSlack = 1

var partitionLayouts = []string{
	"2006", "200601", "2006-01", "2006/01", "20060102", time.DateOnly, "2006/01/02",
	"2006010215", "2006-01-02-15", "2006-01-02 15", "2006-01-02T15", "2006/01/02/15", time.DateTime,
}

// Partition returns the columns as the table's partition. A grain says that a date stands for more than its day.
// A value is looked for on the likely days first.
func (t *Table) Partition(ctx context.Context, alias string, columns []*Column, grain calendar.Grain, early, late int, likely []calendar.Date) (*Partition, error) {
	p := &Partition{layout: time.DateOnly, early: calendar.Date(early + zoneSlack), late: calendar.Date(late + zoneSlack)}
	for _, column := range columns {
		field, err := column.partitionField(alias)
		if err == nil && len(columns) > 1 && field.clock.SQL != "" {
			err = fmt.Errorf("column %q holds whole dates, so with other columns it %w", column.Name, ErrPartition)
		}
		if err != nil {
			return nil, err
		}
		p.fields = append(p.fields, field)
	}
	var err error
	switch first := p.fields[0]; {
	case len(columns) > 1:
		p.layout = "2006 1 2"[:2+2*len(columns)]
	case first.clock.SQL == "":
		err = p.findLayout(ctx, t, alias, columns[0].Name, likely)
	}
	switch {
	case grain == calendar.Year || p.layout == "2006":
		p.grain = calendar.Year
	case grain == calendar.Month || len(p.layout) < len("20060102"):
		p.grain = calendar.Month
	default:
		p.grain = calendar.Day
	}
	return p, err
}

// findLayout tells from one value how a column of text or integers writes its dates.
func (p *Partition) findLayout(ctx context.Context, t *Table, alias, name string, likely []calendar.Date) error {
	field := p.fields[0]
	var spellings []string
	for _, p.layout = range partitionLayouts {
		if field.isText || !strings.ContainsAny(p.layout, "-/") {
			for _, day := range likely {
				spellings = append(spellings, field.sql+" = "+p.constant(day))
			}
		}
	}
	sample, err := t.sample(ctx, alias, field.label, field.sql+" IS NOT NULL", spellings)
	if p.layout = "20060102"; sample == nil || err != nil { // with no values, any will do
		return err
	}
	for _, p.layout = range partitionLayouts {
		if _, ok := p.parse(*sample); ok {
			return nil
		}
	}
	return fmt.Errorf("column %q %w: it holds %.60q, which is not a date like 2026-03-01, 20260301, 2026-03 or 2026", name, ErrPartition, *sample)
}

// sample returns a text of some row that meets a condition, or nil. It first tries those that meet one of the
// likely conditions, since Trino opens hundreds of files before a LIMIT stops it.
func (t *Table) sample(ctx context.Context, alias, text, condition string, likely []string) (found *string, err error) {
	tries := []string{condition}
	if len(likely) > 0 {
		tries = []string{anyOf(likely), condition}
	}
	for i := 0; i < len(tries) && found == nil && err == nil; i++ {
		err = t.engine.Rows(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %s LIMIT 1", text, t.From(alias), tries[i]), func(row Row) error {
			found = new(row.Text(0))
			return nil
		})
	}
	return found, err
}

func (c *Column) partitionField(alias string) (partitionField, error) {
	f, err := partitionField{}, c.fault
	switch {
	case c.Type == expr.Date || c.Type == expr.Timestamp:
		f.clock = c.clock
		f.sql = withAlias(cmp.Or(c.stored, c.clock.SQL), alias)
		f.label = "CAST(CAST(" + f.sql + " AS DATE) AS VARCHAR)"
		return f, err
	case c.Type == expr.Text:
		f.sql, f.isText = withAlias(c.plainText(), alias), true
	case c.IsInteger():
		f.sql = withAlias(cmp.Or(c.stored, c.id.sql), alias)
	case c.stored == "" && c.Type == expr.Number: // a text file's 03
		f.sql, f.isText = withAlias(c.plainText(), alias), true
	default:
		err = fmt.Errorf("column %q %w: it holds neither dates, text nor integers", c.Name, ErrPartition)
	}
	f.label = "CAST(" + f.sql + " AS VARCHAR)"
	return f, err
}

// plainText returns a column of text with no cast or collation, where it needs none.
func (c *Column) plainText() string {
	if c.storesText {
		return c.stored
	}
	return c.readings[expr.Text].sql
}

// Labels returns SQL for the partition's columns as text.
func (p *Partition) Labels() []string {
	labels := make([]string, len(p.fields))
	for i, field := range p.fields {
		labels[i] = field.label
	}
	return labels
}

func (p *Partition) parse(label string) (calendar.Date, bool) {
	at, err := time.Parse(p.layout, label)
	return calendar.DateOf(at, time.UTC), err == nil && (len(p.fields) > 1 || at.Format(p.layout) == label)
}

// Strays returns by how many days a row's partition is later than its day or, below 0, earlier, and
// whether that is further than promised. The label is that of Labels, joined by spaces.
func (p *Partition) Strays(label string, day calendar.Date) (days int, tooFar bool, err error) {
	first, ok := p.parse(label)
	if !ok {
		return 0, true, fmt.Errorf("the partition %.60q is not a date like %s", label, calendar.NewDate(2026, 3, 1).Midnight().Format(p.layout))
	}
	filed := calendar.Default.Containing(p.grain, first)
	distance := max(filed.From-day, 0) - max(day-filed.To, 0)
	return int(distance), distance > p.late || -distance > p.early, nil
}

// holding returns SQL for the partitions that may hold rows of some days.
func (p *Partition) holding(days calendar.Range) string {
	from := calendar.Default.Containing(p.grain, days.From-p.early).From
	to := calendar.Default.Containing(p.grain, days.To+p.late).To
	hasStart, hasEnd := days.From > FirstDate+p.early, days.To < LastDate-p.late-366
	if len(p.fields) > 1 {
		return p.byParts(from, to, hasStart, hasEnd)
	}
	var conditions []string
	if hasStart {
		conditions = append(conditions, p.fields[0].sql+" >= "+p.constant(from))
	}
	if hasEnd {
		conditions = append(conditions, p.fields[0].sql+" < "+p.constant(to+1))
	}
	return all(conditions)
}

func (p *Partition) constant(day calendar.Date) string {
	field, text := p.fields[0], day.Midnight().Format(p.layout)
	switch {
	case field.clock.SQL != "":
		return field.clock.constant(day.Midnight())
	case field.isText:
		return expr.Quote(text)
	}
	return text
}

// byParts spells the days out as whole years, whole months and the days left over, which prunes at each level.
func (p *Partition) byParts(from, to calendar.Date, hasStart, hasEnd bool) string {
	year := func(comparison string, day calendar.Date) string {
		number := fmt.Sprintf("%04d", day.Midnight().Year())
		if p.fields[0].isText {
			number = expr.Quote(number)
		}
		return p.fields[0].sql + " " + comparison + " " + number
	}
	var parts, years []string
	// add takes in days that are within one year.
	add := func(days calendar.Range) {
		for days.Days() > 0 {
			part := days.Intersection(calendar.Default.Containing(calendar.Month, days.From))
			first, last := part.From.Midnight(), part.To.Midnight()
			sql := year("=", part.From) + " AND " + p.fields[1].among(int(first.Month()), int(first.Month()))
			if part == calendar.Default.Containing(calendar.Month, part.From) {
				part.To = calendar.Default.Containing(calendar.Month, days.To+1).From - 1
				sql = year("=", part.From) + " AND " + p.fields[1].among(int(first.Month()), int(part.To.Midnight().Month()))
			} else {
				sql += " AND " + p.fields[2].among(first.Day(), last.Day())
			}
			parts, days.From = append(parts, sql), part.To+1
		}
	}
	firstYear, lastYear := calendar.Default.Containing(calendar.Year, from), calendar.Default.Containing(calendar.Year, to)
	if hasStart && hasEnd && firstYear == lastYear {
		add(calendar.Range{From: from, To: to})
		return anyOf(parts)
	}
	if hasStart {
		add(calendar.Range{From: from, To: firstYear.To})
		years = append(years, year(">", from))
	}
	if hasEnd {
		add(calendar.Range{From: lastYear.From, To: to})
		years = append(years, year("<", to))
	}
	if !hasStart || !hasEnd || firstYear.To+1 < lastYear.From {
		parts = append(parts, all(years))
	}
	return anyOf(parts)
}

// among lists months or days. As text they may or may not have a leading zero.
func (f partitionField) among(first, last int) string {
	var values []string
	for n := first; n <= last; n++ {
		if f.isText {
			values = append(values, fmt.Sprintf("'%d'", n), fmt.Sprintf("'%02d'", n))
		} else {
			values = append(values, strconv.Itoa(n))
		}
	}
	return f.sql + " IN (" + strings.Join(slices.Compact(values), ", ") + ")"
}

// Holding returns SQL for the partitions that may hold rows of any of the days. The null one always may.
func (p *Partition) Holding(runs ...calendar.Range) string {
	var nulls []string
	for _, field := range p.fields {
		nulls = append(nulls, field.sql+" IS NULL")
	}
	return anyOf(append(each(runs, p.holding), all(nulls)))
}

func each(runs []calendar.Range, condition func(calendar.Range) string) []string {
	conditions := make([]string, len(runs))
	for i, days := range runs {
		conditions[i] = condition(days)
	}
	return conditions
}

func all(conditions []string) string { return cmp.Or(strings.Join(conditions, " AND "), "true") }

func anyOf(conditions []string) string {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return "(" + strings.Join(conditions, " OR ") + ")"
}
