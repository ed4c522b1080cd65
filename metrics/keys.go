package metrics

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/dialect"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// keyed is a dimension source's rows, as far as a query uses them.
type keyed struct {
	source      *configs.Source
	subject     string
	tables      []*engine.Table
	from, place string
	key         engine.ID
	values      []string
	interval    *interval
}

// uniqueRows returns a query for a joined source that has at most one row for a subject at any time.
func (r *Rows) uniqueRows(join *relation) (string, error) {
	inner := join.innerAlias()
	k := keyed{
		join.source, join.path[len(join.path)-1].Subject, []*engine.Table{join.table},
		join.table.From(inner), join.table.Place(inner), join.key, join.exposed, join.interval,
	}
	repeats, err := r.checkKey(k)
	if err != nil {
		return "", err
	}
	from, err := r.joinedRows(join)
	switch {
	case join.interval != nil:
		return join.disjointRows(from), err
	case repeats:
		return "SELECT DISTINCT " + join.selectList() + " FROM " + from, err
	}
	return "SELECT " + join.selectList() + " FROM " + from, err
}

// CheckDescribes fails if the source has two rows for one subject, at one time, that differ in any of the values.
func (r *Rows) CheckDescribes(subject string, values []string) (err error) {
	k := keyed{source: r.root.source, subject: subject, place: r.root.table.Place(r.root.alias), values: values}
	if k.key, err = r.Described(subject); err != nil {
		return err
	}
	if k.source.Valid != nil {
		if k.interval, err = r.interval(); err != nil {
			return err
		}
	}
	if k.from, err = r.From(); err != nil {
		return err
	}
	k.tables = r.tables()
	_, err = r.checkKey(k)
	return err
}

// clash is two rows of one subject that cannot both be true.
type clash struct{ ID, Place, OtherPlace string }

// checkKey reports whether any key has several rows, and fails if some of those contradict each other.
func (r *Rows) checkKey(k keyed) (repeats bool, err error) {
	sql := fmt.Sprintf("SELECT count(%s) - count(DISTINCT %[1]s) FROM %s", k.key.SQL, k.from)
	repeats, err = fact(r.ctx, r.model, sql, k.tables, func(repeats *bool, row engine.Row) { *repeats = row.Int(0) > 0 })
	if err != nil || !repeats || len(k.values) == 0 {
		return repeats, err
	}
	items, differs, overlaps := []string{k.key.SQL + " AS id"}, []string{}, ""
	for i, value := range k.values {
		items, differs = append(items, fmt.Sprintf("%s AS v%d", value, i)), append(differs, fmt.Sprintf("a.v%d IS DISTINCT FROM b.v%[1]d", i))
	}
	fix := "keep one row for each, or give the rows `valid` intervals"
	if k.interval != nil {
		items = append(items, k.interval.items()...)
		overlaps = " AND a.valid_from < b.valid_to AND b.valid_from < a.valid_to AND a.valid_from < a.valid_to AND b.valid_from < b.valid_to"
		fix = "end each row's `valid` interval where the next begins"
	}
	sql = fmt.Sprintf(`WITH versions AS (SELECT %s, min(%s) AS place FROM %s GROUP BY %s)
SELECT CAST(a.id AS VARCHAR), a.place, b.place FROM versions AS a JOIN versions AS b
ON a.id = b.id AND (%s) AND (length(a.place), a.place) >= (length(b.place), b.place)%s`,
		strings.Join(items, ", "), k.place, k.from, positions(len(items)), strings.Join(differs, " OR "), overlaps)
	found, err := fact(r.ctx, r.model, sql+" LIMIT 1", k.tables, func(found *clash, row engine.Row) { *found = clash{row.Text(0), row.Text(1), row.Text(2)} })
	if err == nil && found.Place != "" {
		other := " at " + found.OtherPlace
		if found.OtherPlace == found.Place { // a warehouse's rows have no places of their own
			other = ""
		}
		err = k.tables[0].Blame(fmt.Errorf("%s: %s %q has another, different row%s; source %q describes %[2]s, so %[6]s", found.Place, k.subject, found.ID, other, k.source.Name, fix))
	}
	return repeats, err
}

// positions lists the first items of a select list, to group by.
func positions(count int) string {
	numbers := make([]string, count)
	for i := range numbers {
		numbers[i] = strconv.Itoa(i + 1)
	}
	return strings.Join(numbers, ", ")
}

// interval is when each of a source's rows holds: from its start, and up to but not including its end.
type interval struct {
	from, to engine.Clock
	// start and end are those times in the type that they are compared in, with the ends of time for a blank.
	start, end string
}

func (r *Rows) interval() (*interval, error) {
	valid := r.root.source.Valid
	from, err := r.clock(valid.From)
	if err != nil {
		return nil, err
	}
	to, err := r.clock(valid.To)
	if err != nil {
		return nil, err
	}
	// A column of blanks and midnights is taken for dates, which must not round the other end.
	if from.DatesOnly != to.DatesOnly {
		for _, end := range []*engine.Clock{&from, &to} {
			if end.DatesOnly {
				*end = r.model.Engine.ExpressionClock(end.SQL, expr.Timestamp, r.model.Project.Timezone)
			}
		}
	}
	i := &interval{from: from, to: to}
	i.compareWith(r)
	table := r.root.table
	sql := fmt.Sprintf("SELECT %s FROM %s WHERE %s > %s AND %s IS NOT NULL AND %s IS NOT NULL LIMIT 1", table.Place(r.root.alias), table.From(r.root.alias), i.start, i.end, from.SQL, to.SQL)
	place, err := fact(r.ctx, r.model, sql, []*engine.Table{table}, func(place *string, row engine.Row) { *place = row.Text(0) })
	if err == nil && place != "" {
		err = table.Blame(fmt.Errorf("%s: %s is after %s; correct the row, or leave the end blank while it still holds", place, valid.From.Value, valid.To.Value))
	}
	return i, err
}

// compareWith sets the interval's ends to the type that suits the times, and returns those in that type.
func (i *interval) compareWith(r *Rows, times ...engine.Clock) []string {
	sql, earliest, latest := engine.Comparable(r.model.Project.Timezone, append([]engine.Clock{i.from, i.to}, times...)...)
	i.start, i.end = "coalesce("+sql[0]+", "+earliest+")", "coalesce("+sql[1]+", "+latest+")"
	return sql[2:]
}

func (i *interval) items() []string {
	return []string{i.start + " AS valid_from", i.end + " AS valid_to"}
}

// disjointRows trims each interval to begin where the earlier ones of its subject end. Those that
// overlap were found to agree, so nothing is lost, and no event can match twice.
func (rel *relation) disjointRows(from string) string {
	names := "id"
	for i := range rel.exposed {
		names += fmt.Sprintf(", c%d", i)
	}
	return fmt.Sprintf(`SELECT %s, valid_to, greatest(valid_from, coalesce(max(valid_to) OVER (PARTITION BY id ORDER BY valid_from, valid_to ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), valid_from)) AS valid_from
  FROM (SELECT %s, %s FROM %s) AS versions`, names, rel.selectList(), strings.Join(rel.interval.items(), ", "), from)
}

// asOf returns the condition that picks a joined source's row as of the event. Rows with no time of
// their own get the current one.
func (r *Rows) asOf(join *relation) (string, error) {
	zone := r.model.Project.Timezone
	clock := r.model.Engine.ExpressionClock("DATE '"+r.model.Today().String()+"'", expr.Date, zone)
	if r.daily || r.root.source.Time.IsSet() {
		var err error
		if clock, err = r.Clock(); err != nil {
			return "", err
		}
	}
	at := join.interval.compareWith(r, clock)[0]
	return fmt.Sprintf("%s >= %s.valid_from AND %[1]s < %[2]s.valid_to", at, join.alias), nil
}

const dayAlias = "present_days"

// dailyJoin repeats each row for the wanted days at whose close it holds.
func (r *Rows) dailyJoin() (string, error) {
	i, err := r.interval()
	if err != nil {
		return "", err
	}
	clock, _ := r.Clock()
	day := i.compareWith(r, clock)[0]
	var runs []string
	for _, days := range r.days {
		for first := days.From; first <= days.To; first += dialect.MaxSeries {
			runs = append(runs, fmt.Sprintf("(DATE '%s', %d)", first, min(days.To-first, dialect.MaxSeries-1)))
		}
	}
	d := r.dialect()
	return fmt.Sprintf("\nJOIN (SELECT %s AS day FROM (VALUES %s) AS runs(first_day, more) CROSS JOIN %s AS steps(step)) AS %s ON %s >= %s AND %[5]s < %[7]s",
		d.AddDays.Of("first_day", "CAST(step AS INTEGER)"), strings.Join(runs, ", "), d.Series.Of("0", "more"), dayAlias, day, i.start, i.end), nil
}
