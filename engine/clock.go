package engine

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/dialect"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// Clock is SQL for a row's time, with what it takes to read it. Ranges and days are worked out in
// Go and put to the column as constants, which lets the engine skip whole blocks of rows and spares
// it a time zone look-up on each one.
type Clock struct {
	SQL string
	// DatesOnly is set where rows have a day and no time of day.
	DatesOnly bool
	// Zone is the zone of the wall clock that the column shows.
	Zone *time.Location
	// Partition, if set, narrows every filter on the time.
	Partition *Partition

	text    *Partition // the column itself, where it holds times as text
	timed   string     // SQL for whether a row has a time of day, where it was only assumed that none has
	sqlType string     // DATE, TIMESTAMP or TIMESTAMPTZ
	dialect *dialect.Dialect
}

func (e *Engine) newClock(sql, sqlType string, zone *time.Location) Clock {
	if sqlType == "TIMESTAMP WITH TIME ZONE" {
		sqlType, zone = "TIMESTAMPTZ", time.UTC
	}
	return Clock{SQL: sql, DatesOnly: sqlType == "DATE", Zone: zone, sqlType: sqlType, dialect: e.Dialect}
}

// ExpressionClock returns the clock of an expression, whose timestamps are on the project's clock.
func (e *Engine) ExpressionClock(sql string, t expr.Type, zone *time.Location) Clock {
	return e.newClock("CAST("+sql+" AS "+t.SQLName()+")", strings.ToUpper(string(t)), zone)
}

// Clock returns the column as the time of its table's rows.
func (c *Column) Clock(ctx context.Context, alias string) (Clock, error) {
	return c.SampledClock(ctx, alias, nil)
}

// SampledClock is Clock for a table that is too large to search, and may have rows on some likely days. It takes
// timestamps for midnights unseen, which the caller has to hold against Timed.
func (c *Column) SampledClock(ctx context.Context, alias string, likely []calendar.Date) (Clock, error) {
	clock := c.clock
	var err error
	switch {
	case c.fault != nil:
		return Clock{}, c.blame(c.fault)
	case clock.SQL != "":
	case c.stored == "":
		return Clock{}, c.blame(c.readings[expr.Date].fault)
	case c.Type == expr.Text:
		if clock, err = c.isoClock(ctx, alias, likely); err != nil {
			return Clock{}, err
		}
	default:
		return Clock{}, fmt.Errorf("%s: column %q holds no dates or timestamps; convert it in a `sql:` source, for instance with to_timestamp(seconds)", c.table.Label, c.Name)
	}
	// Many tools store a date as its midnight. An instant at midnight in UTC is that only where days are UTC's.
	if clock.sqlType == "TIMESTAMP" && c.stored != "" || clock.sqlType == "TIMESTAMPTZ" && c.table.engine.options.Zone.String() == "UTC" {
		// Real timestamps end this search in the first block.
		timed := fmt.Sprintf("%s %% %d <> 0", clock.dialect.Micros.Of(clock.SQL), microsInDay)
		if clock.dialect.HasInfinity {
			timed = "isfinite(" + clock.SQL + ") AND " + timed
		}
		sql := fmt.Sprintf("SELECT 1 FROM %s WHERE %s LIMIT 1", c.table.From(rowAlias), timed)
		if likely != nil {
			clock.SQL, clock.timed, clock.DatesOnly = withAlias(clock.SQL, alias), withAlias(timed, alias), true
			return clock, nil
		}
		clock.DatesOnly, err = Remember(ctx, sql, []*Table{c.table}, func() (midnights bool, err error) {
			tries := []string{sql}
			if files := len(c.table.files); files >= manyFiles { // one file usually settles it, and spares opening the rest
				tries = []string{strings.Replace(sql, c.table.sql, c.table.Only(ctx, []int{files - 1}).sql, 1), sql}
			}
			for midnights = true; midnights && err == nil && len(tries) > 0; tries = tries[1:] {
				err = c.table.engine.Rows(ctx, withAlias(tries[0], alias), func(Row) error {
					midnights = false
					return nil
				})
			}
			return midnights, err
		})
	}
	clock.SQL = withAlias(clock.SQL, alias)
	return clock, err
}

// Timed returns SQL for whether a row has a time of day, if DatesOnly was only assumed, and else "".
func (c Clock) Timed() string {
	if !c.DatesOnly {
		return ""
	}
	return c.timed
}

const microsInDay = int64(24 * time.Hour / time.Microsecond)

const (
	isoDate   = `\d{4}-\d\d-\d\d`
	isoTime   = `[T ]\d\d:\d\d(:\d\d(\.\d+)?)?`
	isoOffset = ` ?(Z|UTC|[+-]\d\d(:?\d\d)?)`
)

// realTime matches the dates and times that there are, for an engine whose cast would stop at 30 February.
const realTime = `^(([1-9]\d{3}|0[1-9]\d\d|00[1-9]\d|000[1-9])-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|` +
	`(\d\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)-02-29)` +
	`([T ](([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?|24:00(:00(\.0+)?)?)( ?(Z|UTC|[+-](0\d|1[0-5])(:?[0-5]\d)?))?)?$`

// isoClock reads times that Parquet holds as text. All must have an offset, or none.
func (c *Column) isoClock(ctx context.Context, alias string, likely []calendar.Date) (Clock, error) {
	text, d := c.readings[expr.Text].sql, c.table.engine.Dialect
	kind, sqlType, pattern := "TIMESTAMP", expr.Timestamp.SQLName(), isoDate+"("+isoTime+")?"
	var itself *Partition
	var onLikelyDays []string
	if c.storesText {
		itself = &Partition{fields: []partitionField{{sql: withAlias(c.stored, alias), isText: true}}, layout: time.DateOnly, grain: calendar.Day}
		for _, day := range likely {
			onLikelyDays = append(onLikelyDays, itself.holding(calendar.Range{From: day, To: day}))
		}
		itself.early, itself.late = 2, 2 // two zones are at most 26 hours apart
	}
	first, err := c.table.sample(ctx, alias, withAlias(text, alias), withAlias(text, alias)+" <> ''", onLikelyDays)
	if first != nil && regexp.MustCompile(isoTime+isoOffset+"$").MatchString(*first) {
		kind, sqlType, pattern = "TIMESTAMP WITH TIME ZONE", d.InstantType, isoDate+isoTime+isoOffset
	}
	pattern = "^" + pattern + "$"
	value := d.TryCast.Of(d.TimeText.Of(text), sqlType, pattern)
	holds := fmt.Sprintf("%s = '' OR %s AND %s IS NOT NULL", text, d.Matches.Of(text, pattern), d.TryCast.Of(d.TimeText.Of(text), sqlType, realTime))
	guarded := c.guard(value, sqlType, holds, "is not an ISO date or time like the column's first", "store the column as dates or timestamps, or convert it in a `sql:` source")
	clock := c.table.engine.newClock(guarded.sql, kind, c.clock.Zone)
	clock.text = itself
	return clock, err
}

// instant returns a timestamp as one with a zone.
func (c Clock) instant() string {
	if c.sqlType == "TIMESTAMP" {
		return c.dialect.Instant.Of(c.SQL, expr.Quote(c.Zone.String()))
	}
	return c.SQL
}

// Local returns the time as a wall clock in zone shows it.
func (c Clock) Local(zone *time.Location) string {
	switch {
	case c.DatesOnly && c.sqlType != "TIMESTAMPTZ", c.sqlType == "TIMESTAMP" && c.Zone.String() == zone.String():
		return c.SQL
	case zone.String() == "UTC":
		return c.dialect.WallInUTC.Of(c.instant())
	}
	return c.dialect.Wall.Of(c.instant(), expr.Quote(zone.String()))
}

// DayNumber returns the time's day in zone as days since 1970. Day is quicker, where the days are known.
func (c Clock) DayNumber(zone *time.Location) string {
	if c.sqlType == dayNumbers {
		return c.SQL
	}
	return c.dialect.DayNumber("CAST(" + c.Local(zone) + " AS DATE)")
}

// constant writes a wall time as the column's type.
func (c Clock) constant(wall time.Time) string {
	const layout = time.DateTime + ".999999"
	switch c.sqlType {
	case dayNumbers:
		return fmt.Sprint(int(calendar.DateOf(wall, time.UTC)))
	case "DATE":
		return "DATE '" + wall.Format(time.DateOnly) + "'"
	case "TIMESTAMPTZ":
		return c.dialect.InstantLiteral.Of(wall.Format(layout))
	}
	return "TIMESTAMP '" + wall.Format(layout) + "'"
}

// DayStart returns a constant to compare the column with: where a day begins in zone.
func (c Clock) DayStart(day calendar.Date, zone *time.Location) string {
	if !c.DatesOnly && c.Zone.String() != zone.String() {
		return c.constant(day.Start(zone).In(c.Zone))
	}
	return c.constant(day.Midnight())
}

// Micros returns the time as microseconds since 1970 in UTC, exact on the given days. A date
// stands for its first instant in zone.
func (c Clock) Micros(days calendar.Range, zone *time.Location) string {
	if !c.DatesOnly {
		zone = c.Zone
	}
	moment := c.SQL
	if c.sqlType == "DATE" {
		moment = "CAST(" + moment + " AS " + expr.Timestamp.SQLName() + ")"
	}
	// A wall time that is skipped or repeated takes the offset from before the change.
	return shifted(c.dialect.Micros.Of(moment), -1, days, zone, func(before, after int) int { return max(before, after) })
}

// Stamp returns a timestamp that already holds the number that Micros gives, or "" if the clock has none.
func (c Clock) Stamp(days calendar.Range, zone *time.Location) string {
	if c.Micros(days, zone) != c.dialect.Micros.Of(c.SQL) {
		return ""
	}
	return c.SQL
}

// Day returns the time's day in zone as days since 1970, exact on the given days.
func (c Clock) Day(days calendar.Range, zone *time.Location) string {
	if c.DatesOnly || c.Zone.String() == zone.String() {
		return c.DayNumber(zone)
	}
	return c.floor(shifted(c.Micros(days, zone), +1, days, zone, func(int, int) int { return 0 }), microsInDay)
}

// floor divides microseconds into whole days or parts of one, rounding down before 1970 too.
func (c Clock) floor(micros string, unit int64) string {
	const shift = 1_000_000 * microsInDay
	return fmt.Sprintf("(%s - %d)", c.dialect.Quotient.Of(fmt.Sprintf("(%s + %d)", micros, shift), unit), shift/unit)
}

// shifted adds a zone's offset to SQL for microseconds, or takes it away. Each change of the offset
// applies from its instant plus the seconds that lag gives.
func shifted(micros string, sign int64, days calendar.Range, zone *time.Location, lag func(before, after int) int) string {
	at, last := (days.From - 2).Start(zone), (days.To + 2).Start(zone)
	_, offset := at.Zone()
	var changes strings.Builder
	for next := zoneEnd(at); !next.IsZero() && next.Before(last); next = zoneEnd(next) {
		_, after := next.Zone()
		fmt.Fprintf(&changes, " WHEN %s < %d THEN %d", micros, (next.Unix()+int64(lag(offset, after)))*1e6, sign*int64(offset)*1e6)
		offset = after
	}
	switch {
	case changes.Len() > 0:
		return fmt.Sprintf("(%s + CASE%s ELSE %d END)", micros, &changes, sign*int64(offset)*1e6)
	case offset != 0:
		return fmt.Sprintf("(%s + (%d))", micros, sign*int64(offset)*1e6)
	}
	return micros
}

// zoneEnd returns when a time's offset may next change. Past a zone's table, Go ends a leap year's last
// zone a day early, and gives that same end all through the day.
func zoneEnd(at time.Time) time.Time {
	_, end := at.ZoneBounds()
	if !end.IsZero() && !end.After(at) {
		return end.Add(24 * time.Hour)
	}
	return end
}

// Comparable returns the times as SQL of one type. If any has only dates, all become their days in zone.
// It also returns that type's values for the beginning and the end of time.
func Comparable(zone *time.Location, clocks ...Clock) (sql []string, earliest, latest string) {
	dates := slices.ContainsFunc(clocks, func(c Clock) bool { return c.DatesOnly })
	alike := !slices.ContainsFunc(clocks, func(c Clock) bool {
		return c.sqlType != clocks[0].sqlType || c.Zone.String() != clocks[0].Zone.String()
	})
	sql = make([]string, len(clocks))
	common := clocks[0]
	for i, c := range clocks {
		switch {
		case dates:
			sql[i], common.sqlType = "CAST("+c.Local(zone)+" AS DATE)", "DATE"
		case alike:
			sql[i] = c.SQL
		default:
			sql[i], common.sqlType = c.Local(time.UTC), "TIMESTAMP"
		}
	}
	return sql, common.constant(time.Time{}), common.constant(time.Date(10_000, 1, 1, 0, 0, 0, -1000, time.UTC))
}

// Buckets returns SQL for a BIGINT that is coarse enough to group by and never spans two days in
// zone, and the function that gives a bucket's day.
func (c Clock) Buckets(zone *time.Location) (string, func(int64) calendar.Date) {
	if c.DatesOnly || c.Zone.String() == zone.String() {
		return c.DayNumber(zone), func(day int64) calendar.Date { return calendar.Date(day) }
	}
	// Every zone's offset is a whole number of quarter hours.
	const quarterHour = 15 * 60
	return c.floor(c.dialect.Micros.Of(c.SQL), quarterHour*1e6), func(bucket int64) calendar.Date {
		wall := time.Unix(bucket*quarterHour, 0).UTC()
		return calendar.DateOf(time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, c.Zone), zone)
	}
}
