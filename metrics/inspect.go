package metrics

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// Inspection learns facts about a source's rows on some days, and reads no others.
type Inspection struct {
	Model  *Model
	Source *configs.Source
	// Days is AllTime for the whole source.
	Days calendar.Range
}

// NoDay stands for the day of a row with no time, and of every row where the whole source is inspected.
var NoDay = AllTime.From

// Filling is how many rows there are, and how many of them have a value for each of some columns.
type Filling struct {
	Rows   int64
	Filled []int64
}

// scope returns SQL for a row's day, and for whether the row is inspected.
func (in Inspection) scope(r *Rows) (day, where string, clock engine.Clock, err error) {
	if in.Days == AllTime {
		return fmt.Sprintf("CAST(%d AS BIGINT)", NoDay), "true", clock, nil
	}
	if clock, err = r.Clock(); err != nil || in.Days.Days() <= 0 {
		return "CAST(0 AS BIGINT)", "false", clock, err
	}
	zone := in.Model.Project.Timezone
	return "CAST(" + clock.Day(in.Days, zone) + " AS BIGINT)", clock.Within(in.Days, zone), clock, nil
}

// Fillings counts the rows and values of each day that has any. Rows with no time count only if the time is among the columns.
func (in Inspection) Fillings(ctx context.Context, columns []configs.Text) (map[calendar.Date]Filling, error) {
	r, err := in.Model.Rows(ctx, in.Source)
	if err != nil {
		return nil, err
	}
	day, where, clock, err := in.scope(r)
	if err != nil {
		return nil, err
	}
	items := []string{day, "count(*)"}
	for _, column := range columns {
		present, err := r.present(column)
		if err != nil {
			return nil, err
		}
		items = append(items, "count(CASE WHEN "+present+" THEN 1 END)")
		if in.Days != AllTime && in.Days.Days() > 0 && engine.FoldName(column.Value) == engine.FoldName(in.Source.Time.Value) {
			where = expr.And(clock.Around([]calendar.Range{in.Days}, in.Model.Project.Timezone), "("+where+" OR "+clock.SQL+" IS NULL)")
		}
	}
	from, err := r.From()
	if err != nil {
		return nil, err
	}
	type counted struct {
		Day int32
		Filling
	}
	sql := fmt.Sprintf("SELECT %s FROM %s WHERE %s GROUP BY 1", strings.Join(items, ", "), from, where)
	found, err := fact(ctx, in.Model, sql, r.tables(), func(found *[]counted, row engine.Row) {
		c := counted{int32(NoDay), Filling{Rows: row.Int(1)}}
		if !row.IsNull(0) {
			c.Day = int32(row.Int(0))
		}
		for i := range columns {
			c.Filled = append(c.Filled, row.Int(2+i))
		}
		*found = append(*found, c)
	})
	byDay := map[calendar.Date]Filling{}
	for _, c := range found {
		byDay[calendar.Date(c.Day)] = c.Filling
	}
	return byDay, err
}

// Repeats says how many keys have more than one row, with the key that has most.
type Repeats struct {
	Keys, ExampleRows int64
	Example           []string
}

// Repeats looks for keys with several rows, on days other than those excepted. A key that is all blank is none.
func (in Inspection) Repeats(ctx context.Context, key []configs.Text, except []calendar.Range) (Repeats, error) {
	r, err := in.Model.Rows(ctx, in.Source)
	if err != nil {
		return Repeats{}, err
	}
	_, where, clock, err := in.scope(r)
	if err != nil {
		return Repeats{}, err
	}
	for _, days := range except {
		if days.Intersection(in.Days).Days() > 0 {
			where += " AND NOT (" + clock.Within(days, in.Model.Project.Timezone) + ")"
		}
	}
	var items, names, texts, given []string
	for i, column := range key {
		value, err := r.distinctKey(column)
		if err != nil {
			return Repeats{}, err
		}
		name := fmt.Sprint("k", i)
		items, names = append(items, value+" AS "+name), append(names, name)
		texts, given = append(texts, "coalesce(CAST("+name+" AS VARCHAR), '')"), append(given, name+" IS NOT NULL")
	}
	from, err := r.From()
	if err != nil {
		return Repeats{}, err
	}
	sql := fmt.Sprintf(`SELECT count(*) OVER (), count(*), %s FROM (SELECT %s FROM %s WHERE %s) AS keyed
WHERE %s GROUP BY %s HAVING count(*) > 1 ORDER BY 2 DESC, %[6]s LIMIT 1`,
		strings.Join(texts, ", "), strings.Join(items, ", "), from, where, strings.Join(given, " OR "), strings.Join(names, ", "))
	return fact(ctx, in.Model, sql, r.tables(), func(found *Repeats, row engine.Row) {
		found.Keys, found.ExampleRows = row.Int(0), row.Int(1)
		for i := range key {
			found.Example = append(found.Example, row.Text(2+i))
		}
	})
}

// Latest returns the time of the latest row, or the zero time. A date stands for its end. Days must not be AllTime.
func (in Inspection) Latest(ctx context.Context) (time.Time, error) {
	r, err := in.Model.Rows(ctx, in.Source)
	if err != nil {
		return time.Time{}, err
	}
	_, where, clock, err := in.scope(r)
	if err != nil {
		return time.Time{}, err
	}
	from, err := r.From()
	if err != nil {
		return time.Time{}, err
	}
	zone := in.Model.Project.Timezone
	sql := fmt.Sprintf("SELECT CAST(max(%s) AS BIGINT) FROM %s WHERE %s", clock.Micros(in.Days, zone), from, where)
	latest, err := fact(ctx, in.Model, sql, r.tables(), func(latest *time.Time, row engine.Row) {
		if !row.IsNull(0) {
			*latest = time.UnixMicro(row.Int(0))
		}
	})
	if clock.DatesOnly && !latest.IsZero() {
		latest = (calendar.DateOf(latest, zone) + 1).Start(zone)
	}
	return latest, err
}
