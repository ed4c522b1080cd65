package plan

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

const secondsPerDay = 24 * 60 * 60

func dayOf(moment time.Time) calendar.Date { return calendar.DateOf(moment, time.UTC) }

func timeOfDay(moment time.Time) time.Duration { return moment.Sub(dayOf(moment).Midnight()) }

func seconds(i pgtype.Interval) float64 {
	return (float64(i.Months)*30+float64(i.Days))*secondsPerDay + float64(i.Microseconds)/1e6
}

// now is on the project's clock, which decides where a day ends.
func (p *planner) now(t pgsql.Type, at int32) *expr {
	if t == pgsql.Date {
		return constant(t, p.view.Today().Midnight(), at)
	}
	return constant(t, pgsql.WallClock(p.view.Now, p.view.Project.Timezone).Truncate(time.Microsecond), at)
}

func (p *planner) clock(n *pg.SQLValueFunction) *expr {
	switch name := n.Op.String(); {
	case n.Op == pg.SQLValueFunctionOp_SVFOP_CURRENT_DATE:
		return p.now(pgsql.Date, n.Location)
	case !strings.Contains(name, "TIMESTAMP"):
		unsupported(n.Location, strings.TrimPrefix(name, "SVFOP_"))
	}
	return p.now(pgsql.Timestamp, n.Location)
}

// agreesWithSQL reports whether a calendar's periods are those that SQL means.
func agreesWithSQL(c calendar.Calendar, grain calendar.Grain) bool {
	switch grain {
	case calendar.Day:
		return true
	case calendar.Week:
		return c.WeekStart == time.Monday
	}
	months := map[calendar.Grain]time.Month{calendar.Month: 1, calendar.Quarter: 3, calendar.Year: 12}[grain]
	return c.Retail == calendar.Retail{} && (c.YearStart-time.January)%months == 0
}

// truncate goes by the project's calendar, so that a week here is the week of its reports. Tools shift a
// column to make weeks and years of their own from SQL's, which must not be shifted a second time.
func (p *planner) truncate(of *expr) func([]any) any {
	c := p.view.Project.Calendar
	if of = withoutTimeCasts(of); of.varies && (of.op == "+" || of.op == "-") {
		c = calendar.Default
	}
	return func(v []any) any { return p.startOf(c, strings.ToLower(v[0].(string)), v[1].(time.Time)) }
}

func (p *planner) startOf(c calendar.Calendar, unit string, moment time.Time) time.Time {
	if size, ok := map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour}[unit]; ok {
		return moment.Truncate(size)
	} else if !slices.Contains(app.Grains, unit) {
		fail(pgsql.BadParameter, nowhere, "date_trunc has no unit %.40q; the units are %s", unit, strings.Join(app.Grains, ", "))
	}
	if !agreesWithSQL(c, calendar.Grain(unit)) {
		p.note(fmt.Sprintf("date_trunc('%s', …) follows the project's calendar, whose %[1]ss are not those of standard SQL.", unit))
	}
	return c.Containing(calendar.Grain(unit), dayOf(moment)).From.Midnight()
}

func extract(v []any) any {
	moment := v[1].(time.Time)
	isoYear, week := moment.ISOWeek()
	part := slices.Index([]string{"year", "quarter", "month", "week", "day", "dow", "isodow", "doy", "isoyear", "hour", "minute", "second", "epoch"}, strings.ToLower(v[0].(string)))
	if part < 0 {
		fail(pgsql.BadParameter, nowhere, "a time has no part %.40q; try year, quarter, month, week, day, dow, doy or epoch", v[0])
	}
	weekday := int(moment.Weekday())
	return float64([]int{
		moment.Year(), (int(moment.Month()) + 2) / 3, int(moment.Month()), week, moment.Day(), weekday, (weekday+6)%7 + 1, moment.YearDay(), isoYear,
		moment.Hour(), moment.Minute(), moment.Second(), int(moment.Unix()),
	}[part])
}

func makeDate(v []any) any {
	day, err := time.Parse("2006-1-2", fmt.Sprintf("%04d-%d-%d", v...))
	if err != nil {
		fail(pgsql.BadTime, nowhere, "there is no day %d-%d-%d", v...)
	}
	return day
}

var (
	// SSSS and DDD are parts of their own, which must not be read as SS and DD.
	formatParts = regexp.MustCompile(`(?i:SSSS|DDD)|YYYY|yyyy|HH24|hh24|Mon|MM|mm|DD|dd|Dy|MI|mi|SS|ss|\.US|\.MS|"T"|(?s).`)
	layouts     = map[string]string{"YYYY": "2006", "MM": "01", "MON": "Jan", "DD": "02", "DY": "Mon", "HH24": "15", "MI": "04", "SS": "05", ".US": ".000000", ".MS": ".000", `"T"`: "T"}
)

// layout returns Go's form of one of to_char's formats.
func layout(format string) string {
	return formatParts.ReplaceAllStringFunc(bounded(format, nowhere), func(part string) string {
		if known, ok := layouts[strings.ToUpper(part)]; ok {
			return known
		} else if strings.Trim(part, "-/:., ") != "" {
			fail(pgsql.NotSupported, nowhere, "the format %.40q has a part that this port lacks; it has YYYY, MM, Mon, DD, Dy, HH24, MI, SS, .MS and .US", format)
		}
		return part
	})
}

func formatTime(v []any) any { return v[0].(time.Time).Format(layout(v[1].(string))) }

func readTime(v []any) time.Time {
	// Go reads a fraction after the seconds, of any length, where the layout has none.
	moment, err := time.Parse(layout(strings.TrimSuffix(strings.TrimSuffix(v[1].(string), ".US"), ".MS")), v[0].(string))
	if err != nil {
		fail(pgsql.BadTime, nowhere, "%.60q does not fit the format %.60q", v...)
	}
	return moment
}

func shift(moment time.Time, by pgtype.Interval, at int32) time.Time {
	if math.Abs(seconds(by)) < 10_000*366*secondsPerDay {
		day := dayOf(moment).AddMonths(int(by.Months)).Midnight().AddDate(0, 0, int(by.Days))
		if moment = time.UnixMicro(day.Add(timeOfDay(moment)).UnixMicro() + by.Microseconds).UTC(); moment.Year() >= 1 && moment.Year() <= 9999 {
			return moment
		}
	}
	fail(pgsql.BadTime, at, "the date is out of range")
	return moment
}

func scale(i pgtype.Interval, factor float64, at int32) pgtype.Interval {
	if factor != math.Trunc(factor) {
		unsupported(at, "fractions of intervals")
	}
	whole := func(part int32) int32 { return int32(toInteger(float64(part)*factor, pgsql.Int4, at)) }
	return pgtype.Interval{Months: whole(i.Months), Days: whole(i.Days), Microseconds: toInteger(float64(i.Microseconds)*factor, pgsql.Int8, at), Valid: true}
}

func (p *planner) timeArithmetic(symbol string, at int32, left, right *expr) *expr {
	if symbol == "+" && isTime(right.t) || symbol == "*" && right.t == pgsql.Interval {
		left, right = right, left
	}
	sign, adds := map[string]float64{"+": 1, "-": -1}[symbol]
	if right.t == pgsql.Unknown && adds {
		right = right.settle(map[bool]pgsql.Type{true: pgsql.Int4, false: pgsql.Interval}[left.t == pgsql.Date && right.op == "param"])
	}
	switch {
	case symbol == "*" && left.t == pgsql.Interval:
		return strict(symbol, left.t, at, func(v []any) any { return scale(v[0].(pgtype.Interval), v[1].(float64), at) }, left, p.coerce(right, pgsql.Float))
	case adds && left.t == pgsql.Date && isInteger(right.t):
		return strict(symbol, left.t, at, func(v []any) any {
			return shift(v[0].(time.Time), scale(pgtype.Interval{Days: 1}, sign*float64(v[1].(int64)), at), at)
		}, left, right)
	case adds && isTime(left.t) && right.t == pgsql.Interval:
		return strict(symbol, pgsql.Timestamp, at, func(v []any) any { return shift(v[0].(time.Time), scale(v[1].(pgtype.Interval), sign, at), at) }, left, right)
	case symbol == "-" && left.t == pgsql.Date && right.t == pgsql.Date:
		return strict(symbol, pgsql.Int4, at, func(v []any) any { return int64(dayOf(v[0].(time.Time)) - dayOf(v[1].(time.Time))) }, left, right)
	}
	fail(pgsql.UndefinedFunction, at, "there is no operator %s %s %s; add or subtract whole days or an INTERVAL", left.t, symbol, right.t)
	return nil
}
